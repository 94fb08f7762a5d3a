#include "study/calibration.h"

#include "study/labelling.h"
#include "study/set_runner.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

struct Candidate {
    Preprocessing preprocessing;
    int offset;
    std::vector<bool> right;

    ptrdiff_t score() const { return std::count(right.begin(), right.end(), true); }
};

/// A sign test on the images where the two differ.
bool clearlyBeats(const Candidate& leader, const Candidate& other) {
    constexpr double standardErrors = 2.5;
    double disagreements = 0;
    for (size_t i = 0; i < leader.right.size(); ++i)
        disagreements += leader.right[i] != other.right[i] ? 1 : 0;
    const auto lead = static_cast<double>(leader.score() - other.score());
    // Other labels must do much better, or a poor model would get them by luck.
    const bool enough = leader.offset == other.offset || leader.score() > 3 * other.score();
    return enough && lead > standardErrors * std::sqrt(disagreements);
}

/// Whether the leader does clearly better than always answering with the commonest label. An untrained model
/// doesn't, and says nothing about preprocessing or labels.
bool knowsTheTask(const Candidate& leader, const Study& study, std::span<const size_t> samples) {
    std::map<float, double> counts;
    double most = 0;
    for (const size_t sample : samples)
        most = std::max(most, ++counts[*study.samples.label(study.headIndex, sample)]);
    // A set of one class leaves nothing to beat.
    const auto size = static_cast<double>(samples.size());
    return most > 0.8 * size ||
           static_cast<double>(leader.score()) > most + std::sqrt(most * (1 - most / size));
}

std::vector<Candidate> candidatesFor(const Study& study, const std::vector<int>& offsets) {
    std::vector<Preprocessing> choices{study.classifier.preprocessing};
    // A saved guess stands, so that the file gives what was shown when it was saved.
    const bool open = study.preprocessingOrigin == Study::Origin::Convention && choices.front().bounded;
    for (const PreprocessingPreset& preset : preprocessingPresets())
        if (open && preset.values.bounded && preset.values != choices.front() &&
            (!preset.needsColour || study.classifier.input().channels == 3))
            choices.push_back(preset.values);
    std::vector<Candidate> candidates;
    for (const Preprocessing& choice : choices)
        for (const int offset : offsets)
            candidates.push_back({choice, offset, {}});
    return candidates;
}

void tryOn(Study probe, std::span<const size_t> samples, std::vector<Candidate>& candidates,
           const Control& control) {
    std::map<size_t, int> predicted;
    for (size_t i = 0; i < candidates.size(); ++i) {
        Candidate& candidate = candidates[i];
        if (i == 0 || candidate.preprocessing != candidates[i - 1].preprocessing) {
            probe.classifier.preprocessing = candidate.preprocessing;
            SetRunner runner(probe, control);
            runner.forEachSample(samples, [&](size_t sample, const Session& session, size_t row, size_t) {
                const auto lock = runner.lock();
                predicted[sample] = probe.head().predictedClass(session.logits(probe.headIndex, row));
            });
        }
        for (const size_t sample : samples)
            candidate.right.push_back(predicted.contains(sample) &&
                                      predicted[sample] ==
                                          static_cast<int>(*probe.samples.label(probe.headIndex, sample)) +
                                              candidate.offset);
    }
}

} // namespace

Preprocessing conventionalPreprocessing(const Network& network) {
    const InputSpec& input = network.input();
    const bool forPhotos = input.channels == 3 && std::min(input.height, input.width) >= 64;
    const bool tensorFlow = network.file().fromTensorFlow || !input.channelsFirst;
    if (!input.isImage)
        return presetNamed("none", input.channels);
    if (network.file().takesBytes || network.file().rescalesLevels)
        return presetNamed("bytes", input.channels);
    if (!forPhotos)
        return presetNamed("unit", input.channels);
    return presetNamed(tensorFlow ? "symmetric" : "imagenet", input.channels);
}

void calibrate(Study& study, const std::vector<int>& offsets, const Control& control) {
    if (!study.isLabelled() || study.head().kind == Head::Kind::Regression)
        return;
    // The whole source, so that the choice doesn't change with the offset and limit.
    Study probe = study;
    probe.samples.first = 0;
    probe.samples.count = study.samples.store->source().size();
    std::vector<size_t> order = probe.samples.spreadOrder();
    std::erase_if(order, [&](size_t sample) { return !probe.samples.label(probe.headIndex, sample); });
    constexpr size_t round = 32;
    const double affordable = std::clamp(2e10 / (study.network().multiplyAdds() + 1), 32.0, 256.0);
    order.resize(std::min(order.size(), static_cast<size_t>(affordable)));

    std::vector<Candidate> candidates = candidatesFor(study, offsets);
    for (size_t at = 0; at < order.size() && candidates.size() > 1; at += round) {
        tryOn(probe, std::span(order).subspan(at, std::min(round, order.size() - at)), candidates, control);
        const Candidate leader = *std::ranges::max_element(candidates, {}, &Candidate::score);
        if (knowsTheTask(leader, probe, std::span(order).first(leader.right.size())))
            std::erase_if(candidates, [&](const Candidate& other) { return clearlyBeats(leader, other); });
    }

    const Preprocessing usual = study.classifier.preprocessing;
    const Candidate& chosen = *std::ranges::max_element(candidates, {}, [&](const Candidate& candidate) {
        return std::tuple(candidate.offset == offsets.front(), candidate.preprocessing == usual,
                          candidate.score());
    });
    const bool alone = std::ranges::all_of(
        candidates, [&](const Candidate& other) { return other.preprocessing == chosen.preprocessing; });
    if (study.preprocessingOrigin == Study::Origin::Convention && usual.bounded &&
        (alone || chosen.preprocessing != usual))
        study.preprocessingOrigin = Study::Origin::Labels;
    study.classifier.preprocessing = chosen.preprocessing;
    shiftLabels(study, study.headIndex, chosen.offset);
}

Warning guessWarning(const Study& study) {
    const char* source = "usual for such a model";
    if (study.preprocessingOrigin == Study::Origin::Labels)
        source = "best on these labels";
    else if (study.preprocessingOrigin == Study::Origin::SavedGuess)
        source = "made when this model was saved";
    return {
        "preprocessing-guessed",
        fmt::format(
            "The preprocessing \"{}\" is a guess ({}). Set the one used in training: results depend on it.",
            study.classifier.preprocessing.name, source)};
}

} // namespace jostle
