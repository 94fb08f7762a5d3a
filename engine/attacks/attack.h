#pragma once

#include "attacks/ball.h"
#include "attacks/victim.h"
#include "core/settings.h"

#include <functional>

namespace jostle {

/// One image to attack. What it refers to must outlive the search.
struct Problem {
    Victim& victim;
    std::span<const float> original;
    Norm norm;
    bool bounded;
    SettingValues settings;
    RandomKey key;

    /// Curves stop at the first success; an image that is shown gets the full run.
    bool stopAtSuccess;

    Ball ball(double eps) const { return {norm, original, static_cast<float>(eps), bounded}; }
};

/// Called between steps with the share that is done. It throws to stop the attack.
using StepHook = std::function<void(double done)>;

/// An attack on one image. It keeps whatever one ε can share with the next.
class Search {
public:
    explicit Search(Problem problem) : problem_(std::move(problem)) {}
    virtual ~Search() = default;

    /// Always starts from the original. The result is in the ball, whatever the attack did.
    void run(double eps, std::span<float> result, const StepHook& onStep);

protected:
    virtual void search(const Ball& ball, std::span<float> result, const StepHook& onStep) = 0;

    const Problem problem_;
};

struct Attack {
    std::string name;
    std::string title;
    std::string help;
    std::vector<Setting> settings;

    /// It searches the whole ball, so an image that breaks at one ε counts as broken at every larger one.
    bool iterative;

    std::unique_ptr<Search> (*start)(Problem problem);
};

const std::vector<Attack>& allAttacks();
const Attack& attackNamed(std::string_view name);

/// An attack as the user has set it up.
struct AttackChoice {
    std::string name = "fgsm";
    Norm norm = Norm::Linf;
    SettingValues settings;
    Precision precision = Precision::Fp32; ///< Of the search. Its results are judged in fp32.

    /// With the defaults filled in. Refuses what doesn't fit.
    SettingValues allSettings() const;

    /// "PGD L∞"
    std::string title() const;

    bool operator==(const AttackChoice&) const = default;
};

/// Refuses a negative ε, and one past the whole pixel range, which is usually meant in 255ths.
void checkEps(double eps, Norm norm, bool bounded);

Attack fgsmAttack();
Attack pgdAttack();

} // namespace jostle
