#include "attacks/attack.h"

#include "io/text.h"

#include <algorithm>
#include <cmath>

namespace jostle {

const std::vector<Attack>& allAttacks() {
    static const std::vector<Attack> attacks = {
        fgsmAttack(), pgdAttack(),    miFgsmAttack(),    apgdCeAttack(),   apgdTargetedAttack(),
        fabAttack(),  squareAttack(), autoAttack(),      deepFoolAttack(), carliniWagnerAttack(),
        fmnAttack(),  pdpgdAttack(),  sigmaZeroAttack(), randomAttack()};
    return attacks;
}

const Attack& attackNamed(std::string_view name) {
    std::vector<std::string> names;
    for (const Attack& attack : allAttacks()) {
        if (attack.name == name)
            return attack;
        names.push_back(attack.name);
    }
    refuse("There is no attack \"{}\". Choose from: {}.", name, join(names));
}

std::vector<const Attack*> attacksIn(const Norm* norm) {
    std::vector<const Attack*> attacks;
    for (const Attack& attack : allAttacks())
        if (attack.takes(norm))
            attacks.push_back(&attack);
    return attacks;
}

bool Attack::hasSetting(std::string_view setting) const {
    return std::ranges::count(settings, setting, &Setting::name) > 0;
}

bool Attack::takes(const Norm* norm) const {
    return std::ranges::count(norms, norm) > 0;
}

Setting stepsSetting(int defaultValue) {
    return {"steps",
            "Steps",
            "How many gradient steps to take.",
            Setting::Kind::Integer,
            static_cast<double>(defaultValue),
            1,
            100000};
}

void AttackChoice::validate() const {
    const Attack& attack = attackNamed(name);
    if (!attack.takes(norm)) {
        std::vector<std::string> others;
        std::ranges::transform(attacksIn(norm), std::back_inserter(others), &Attack::name);
        refuse("{} works in the norm {} only. The attacks in {} are: {}.", attack.title,
               join(namesOf(attack.norms), " or "), norm->name(), join(others));
    }
    validateSettings(attack.settings, settings, attack.title);
}

SettingValues AttackChoice::allSettings() const {
    validate();
    const Attack& attack = attackNamed(name);
    return completeSettings(attack.settings, settings, attack.title);
}

std::string AttackChoice::description() const {
    std::string text = title();
    for (const Setting& setting : attackNamed(name).settings)
        if (const double value = valueOf(setting, settings); value != setting.defaultValue)
            text += fmt::format(", {} {:g}", lowerCase(setting.title), value);
    return text;
}

std::string AttackChoice::title() const {
    std::string text = attackNamed(name).title + ' ' + norm->title();
    if (precision == Precision::Bf16)
        text += " in bf16";
    if (allHeads)
        text += " on all heads";
    return text;
}

void checkEps(double eps, const Norm* norm, bool bounded) {
    constexpr double largest = 1e9;
    if (eps < 0)
        refuse("ε can't be negative.");
    if (eps > 1 && norm->boundsEachValue() && bounded)
        refuse("Pixels run from 0 to 1, so ε = {:g} is too large{}", eps,
               eps <= 255 ? fmt::format(": did you mean {:g}/255?", eps) : ".");
    if (norm->countsValues() && eps != std::floor(eps))
        refuse("In {}, ε is a count of values, so it must be a whole number, not {:g}.", norm->title(), eps);
    if (eps > largest)
        refuse("ε = {:g} is too large.", eps);
}

} // namespace jostle
