#include "experiments/common/validation.h"

#include "experiments/common/kind.h"

#include <utility>

namespace jostle {

bool isClassOf(const Study& study, std::optional<int> index, int lowest) {
    return !index || (*index >= lowest && std::cmp_less(*index, study.head().classCount()));
}

bool hasInputSize(const Study& study, const Image& image, int64_t channels) {
    const InputSpec& input = study.classifier.input();
    return image.height == input.height && image.width == input.width && image.channels == channels;
}

void validateSubject(const Study& study, size_t sample, std::optional<int> label, std::optional<int> target,
                     const Image* mask) {
    study.requireSamples();
    if (sample >= study.samples.size())
        refuse("There is no {} {}: the set runs from 0 to {}.", study.samples.noun(), sample,
               study.samples.size() - 1);
    requireFit(isClassOf(study, label) && isClassOf(study, target, leastLikelyClass), "class");
    if (study.head().labelSets && (label == LabelSets::anyOther || target == LabelSets::anyOther))
        refuse("\"other labels\" is no one set of labels. Choose a set that the data has.");
    requireFit(mask == nullptr || hasInputSize(study, *mask, 1), "mask");
}

void validateAttack(const Study& study, const AttackChoice& attack, const std::vector<double>& eps) {
    study.requireSamples();
    study.requireClasses();
    attack.validate();
    requireFit(!eps.empty(), "list of ε");
    for (const double each : eps)
        checkEps(each, attack.norm, study.classifier.preprocessing.bounded);
}

void validateNoise(const Study& study, const NoiseChoice& noise, const std::vector<double>& levels,
                   size_t trials) {
    const NoiseModel& model = noise.model();
    validateSettings(model.settings, noise.settings, model.title + " noise");
    // Choosing the tensors refuses a pattern that matches none.
    noise.select(study.network().graph());
    requireFit(!levels.empty(), "list of levels");
    for (const double level : levels)
        model.unit.check(level);
    if (trials == 0 || trials > mostTrials)
        refuse("The number of trials runs from 1 to {}.", mostTrials);
}

} // namespace jostle
