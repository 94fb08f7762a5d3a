#include "attacks/attack.h"

#include "io/text.h"

#include <algorithm>

namespace jostle {

const std::vector<Attack>& allAttacks() {
    static const std::vector<Attack> attacks = {fgsmAttack(),          pgdAttack(),          miFgsmAttack(),
                                                apgdCeAttack(),        apgdTargetedAttack(), fabAttack(),
                                                squareAttack(),        autoAttack(),         deepFoolAttack(),
                                                carliniWagnerAttack(), fmnAttack(),          randomAttack()};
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

bool Attack::hasSetting(std::string_view setting) const {
    return std::ranges::count(settings, setting, &Setting::name) > 0;
}

bool Attack::takes(Norm norm) const {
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

SettingValues AttackChoice::allSettings() const {
    const Attack& attack = attackNamed(name);
    if (!attack.takes(norm))
        refuse("{} works in the norm {} only.", attack.title, nameOf(attack.norms.front()));
    return completeSettings(attack.settings, settings, attack.title);
}

std::string AttackChoice::title() const {
    return attackNamed(name).title + (norm == Norm::Linf ? " L∞" : " L2") +
           (precision == Precision::Bf16 ? " in bf16" : "") + (allHeads ? " on all heads" : "");
}

void checkEps(double eps, Norm norm, bool bounded) {
    constexpr double largest = 1e9;
    if (eps < 0)
        refuse("ε can't be negative.");
    if (eps > 1 && norm == Norm::Linf && bounded)
        refuse("Pixels run from 0 to 1, so ε = {:g} is too large{}", eps,
               eps <= 255 ? fmt::format(": did you mean {:g}/255?", eps) : ".");
    if (eps > largest)
        refuse("ε = {:g} is too large.", eps);
}

} // namespace jostle
