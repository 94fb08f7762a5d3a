#pragma once

#include "attacks/search.h"

#include <memory>

namespace jostle {

struct Attack {
    enum class Kind {
        /// The attack may succeed at one ε and fail at a larger one.
        OneStep,
        /// The attack searches the whole ball, so an image that breaks at one ε is broken at all larger ones.
        Iterative,
        /// One run gives the ε at which an image breaks.
        MinimumNorm
    };

    std::string name;
    std::string title;
    std::string help;
    std::vector<Setting> settings;
    Kind kind;
    std::unique_ptr<Search> (*start)(Problem problem);
    /// The usual norm comes first. An attack that needs more than `Norm` offers lists those that it knows.
    std::vector<const Norm*> norms = allNorms();
    bool usesGradient = true;
    bool usesDlr = false;

    bool hasSetting(std::string_view setting) const;
    bool takes(const Norm* norm) const;
};

template <class Kind>
std::unique_ptr<Search> startSearch(Problem problem) {
    return std::make_unique<Kind>(std::move(problem));
}

/// The setting that --steps stands for.
Setting stepsSetting(int defaultValue);

const std::vector<Attack>& allAttacks();
const Attack& attackNamed(std::string_view name);
/// Returns the attacks that work in this norm, in the order of `allAttacks`.
std::vector<const Attack*> attacksIn(const Norm* norm);

/// An attack as the user has set it up.
struct AttackChoice {
    std::string name = "fgsm";
    const Norm* norm = linfNorm();
    SettingValues settings;
    Precision precision = Precision::Fp32; ///< Only the search uses it; results are judged in fp32.
    bool allHeads = false;                 ///< Every head with classes must be wrong at once.

    /// Refuses a norm or a setting that the attack doesn't take.
    void validate() const;
    /// Returns a value for every setting, with the defaults filled in.
    SettingValues allSettings() const;
    /// Returns a title such as "PGD L∞".
    std::string title() const;
    /// Adds the settings that are not at their defaults to the title.
    std::string description() const;
    bool operator==(const AttackChoice&) const = default;
};

/// Refuses a negative ε, a count that is not whole, and an ε past the whole pixel range, which is usually
/// meant in 255ths.
void checkEps(double eps, const Norm* norm, bool bounded);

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
Attack pdpgdAttack();
Attack sigmaZeroAttack();
Attack randomAttack();

} // namespace jostle
