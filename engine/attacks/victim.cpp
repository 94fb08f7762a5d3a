#include "attacks/victim.h"

#include "kernels/kernels.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jostle {

Victim::Reading Victim::read(Session& session, std::span<const float> point, const Objective& objective) {
    if (setup_.lens != nullptr)
        point = seen_ = setup_.lens->apply(point);
    session.setInput(0, point);
    session.forward();
    logits_.resize(setup_.heads.size());
    for (const Aim& aim : setup_.goal.aims)
        logits_[aim.head].assign(session.logits(aim.head).begin(), session.logits(aim.head).end());
    success_ = setup_.goal.isMetBy(setup_.heads, logits_);
    if (success_ && setup_.refereed && &session != &setup_.judge)
        success_ = setup_.goal.isMetBy(setup_.heads, setup_.judge.predict(point));
    return {turnTo(objective), success_};
}

Victim::Reading Victim::evaluate(std::span<const float> point, const Objective& objective) {
    return read(setup_.search, point, objective);
}

Victim::Reading Victim::query(std::span<const float> point, const Objective& objective) {
    return read(setup_.judge, point, objective);
}

double Victim::turnTo(const Objective& objective) {
    return measureObjective(setup_.heads, setup_.goal, objective, logits_, slopes_);
}

void Victim::gradient(std::span<float> result) {
    const std::span<float> atModel = setup_.lens != nullptr ? std::span(seen_) : result;
    setup_.search.backward(slopes_, atModel);
    if (!gradientFailed_)
        gradientFailed_ = !std::isnormal(kernels::sumOfSquares(atModel));
    if (setup_.lens != nullptr)
        setup_.lens->pullBack(seen_, result);
    setup_.box.keepMovable(result);
}

double Victim::safeMargin() const {
    float largest = 0;
    for (const Aim& aim : setup_.goal.aims)
        for (const float logit : logits_[aim.head])
            largest = std::max(largest, std::abs(logit) / aim.logitScale);
    return 2e-5 * (1 + largest);
}

bool Victim::isSafeSuccess() {
    // An output that isn't finite has no margin, and is wrong all the same.
    return success_ && std::ranges::none_of(setup_.goal.aims, [this](const Aim& aim) {
               return measureObjective(setup_.heads, {{aim}}, {Objective::Loss::Margin}, logits_,
                                       unusedSlopes_) < safeMargin();
           });
}

std::vector<int> Victim::rivals(size_t most) const {
    const Aim& aim = setup_.goal.aims.front();
    if (aim.target)
        return {*aim.target};
    if (const auto& sets = setup_.heads[aim.head].labelSets) {
        const std::vector<double> errors = sets->errors(logits_[aim.head], aim.label);
        std::vector<int> labels(errors.size());
        std::iota(labels.begin(), labels.end(), 0);
        std::ranges::stable_sort(labels, std::greater(),
                                 [&](int label) { return errors[static_cast<size_t>(label)]; });
        labels.resize(std::min(labels.size(), most));
        return labels;
    }
    std::vector<int> classes = setup_.heads[aim.head].ranking(logits_[aim.head], most + 1);
    std::erase(classes, aim.label);
    classes.resize(std::min(classes.size(), most));
    return classes;
}

} // namespace jostle
