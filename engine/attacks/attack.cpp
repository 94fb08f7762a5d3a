#include "attacks/attack.h"

#include "core/text.h"

#include <algorithm>

namespace jostle {

const std::vector<Attack>& allAttacks() {
    static const std::vector<Attack> attacks = {fgsmAttack(), pgdAttack()};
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

void Search::run(double eps, std::span<float> result, const StepHook& onStep) {
    std::ranges::copy(problem_.original, result.begin());
    if (eps == 0)
        return;
    const Ball ball = problem_.ball(eps);
    search(ball, result, onStep);
    ball.project(result);
}

SettingValues AttackChoice::allSettings() const {
    const Attack& attack = attackNamed(name);
    return completeSettings(attack.settings, settings, attack.title);
}

std::string AttackChoice::title() const {
    return attackNamed(name).title + (norm == Norm::Linf ? " L∞" : " L2") +
           (precision == Precision::Bf16 ? " in bf16" : "");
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
