#pragma once

#include "attacks/search.h"

#include <memory>

namespace jostle {

struct Attack {
    enum class Kind {
        OneStep,    ///< Need not be monotone in ε.
        Iterative,  ///< Searches the whole ball, so an image that breaks at one ε is broken at all larger
                    ///< ones.
        MinimumNorm ///< Gives each image's breaking ε in one run.
    };

    std::string name;
    std::string title;
    std::string help;
    std::vector<Setting> settings;
    Kind kind;
    std::unique_ptr<Search> (*start)(Problem problem);
    std::vector<Norm> norms{Norm::Linf, Norm::L2}; ///< The usual one first.
    bool usesGradient = true;
    bool usesDlr = false;

    bool hasSetting(std::string_view setting) const;
    bool takes(Norm norm) const;
};

template <class Kind>
std::unique_ptr<Search> startSearch(Problem problem) {
    return std::make_unique<Kind>(std::move(problem));
}

/// The setting that --steps stands for.
Setting stepsSetting(int defaultValue);

const std::vector<Attack>& allAttacks();
const Attack& attackNamed(std::string_view name);

/// An attack as the user has set it up.
struct AttackChoice {
    std::string name = "fgsm";
    Norm norm = Norm::Linf;
    SettingValues settings;
    Precision precision = Precision::Fp32; ///< Of the search. Its results are judged in fp32.
    bool allHeads = false;                 ///< Every head with classes must be wrong at once.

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
Attack miFgsmAttack();
Attack apgdCeAttack();
Attack apgdTargetedAttack();
Attack fabAttack();
Attack squareAttack();
Attack autoAttack();
Attack deepFoolAttack();
Attack carliniWagnerAttack();
Attack fmnAttack();
Attack randomAttack();

} // namespace jostle
