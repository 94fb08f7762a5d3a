#include "study/calibration.h"

#include "io/text.h"
#include "study/contest.h"
#include "study/preprocessing_choice.h"

#include <algorithm>

namespace jostle {
namespace {

/// How many samples one reading can be tried on in about a second.
size_t affordableSamples(const Study& study) {
    return static_cast<size_t>(std::clamp(2e10 / (study.network().multiplyAdds() + 1), 32.0, 256.0));
}

/// A saved guess stands, so that the file gives what was shown when it was saved.
bool preprocessingIsOpen(const Study& study) {
    return study.classifier.preprocessing.bounded &&
           (study.preprocessingOrigin == Study::Origin::Convention ||
            study.preprocessingOrigin == Study::Origin::Graph);
}

/// One for each offset, and then the text order if that is in doubt.
std::vector<Labels> labelsFor(const Study& study, const LabelDoubts& doubts) {
    std::vector<Labels> all;
    for (const int offset : doubts.offsets)
        for (float& label : all.emplace_back(study.samples.labels[study.headIndex]))
            label += static_cast<float>(offset);
    if (doubts.inTextOrder)
        all.push_back(doubts.inTextOrder->values);
    return all;
}

std::vector<Reading> readingsFor(const Study& study, const std::vector<Labels>& labels) {
    std::vector<Preprocessing> choices{study.classifier.preprocessing};
    if (preprocessingIsOpen(study))
        for (const Preprocessing& other : plausiblePreprocessings(study))
            if (other != choices.front())
                choices.push_back(other);
    std::vector<Reading> readings;
    for (const Preprocessing& choice : choices)
        for (const Labels& each : labels)
            readings.push_back({choice, &each});
    return readings;
}

void offer(Study& study, const std::string& flags, const ContestResult& result) {
    study.warnings.push_back(
        {"other-reading",
         fmt::format(
             "With {}, the model is right on {:.0f}% of the samples tried, in place of {:.0f}%. An attacked "
             "set or a broken model looks like that too, so the score doesn't decide.",
             flags, 100 * result.accuracies[*result.offered], 100 * result.accuracies[0])});
}

void settleLabels(Study& study, const LabelDoubts& doubts, size_t chosen, bool byScore) {
    const bool inTextOrder = chosen == doubts.offsets.size();
    const int offset = inTextOrder ? 0 : doubts.offsets[chosen];
    const auto source = byScore ? Assumption::Source::Evidence : Assumption::Source::Convention;
    const std::string byAnswers = "The model's answers fit this reading far better than the other.";
    if (doubts.inTextOrder)
        study.assumptions.push_back(settled(
            {.name = "class-order",
             .value = inTextOrder ? "text" : "numeric",
             .source = source,
             .evidence = byScore ? byAnswers : "A numbered folder usually holds the class of that number.",
             .alternatives = {"numeric", "text"},
             .flag = "folder-order"}));
    if (inTextOrder) {
        study.samples.labels[study.headIndex] = doubts.inTextOrder->values;
        study.samples.sortedNames[study.headIndex] = doubts.inTextOrder->sortedNames;
        study.warnings.push_back(
            {"labels-sorted",
             "The folders are taken in text order (0, 1, 10, 2), as Keras and torchvision number "
             "them, since that fits the model far better. Say so if it is wrong (--folder-order)."});
        return;
    }
    shiftLabels(study, study.headIndex, offset);
    const std::optional<int>& stated = study.request.labelOffset;
    if (doubts.offsets.size() == 1 && offset == 0 && !stated)
        return;
    Assumption record{.name = "label-offset", .value = std::to_string(offset), .source = source};
    if (doubts.offsets.size() == 1) {
        record.source = Assumption::Source::Evidence;
        record.evidence = "Only then are all the labels classes of the model.";
    } else if (byScore && offset == 0) {
        record.source = Assumption::Source::File;
        record.evidence = "The labels fit the model's answers as they are written.";
    } else if (byScore) {
        record.evidence = byAnswers;
    } else {
        record.evidence = offset == 0 ? "No label is 0, but class numbers usually count from 0."
                                      : "Labels for ImageNet usually leave out the background class.";
    }
    for (const int other : stated ? std::vector{0, -1, 1} : doubts.offsets)
        record.alternatives.push_back(std::to_string(other));
    study.assumptions.push_back(settled(record, stated ? record.value : ""));
}

/// Tries the other order of the colours. It replaces only a guess; against a stated preprocessing it is a
/// doubt.
void calibrateChannels(Study& study, bool isAttacked, const Control& control) {
    constexpr double cheapMultiplyAdds = 5e7;
    const bool isOpen = preprocessingIsOpen(study) || study.preprocessingOrigin == Study::Origin::Labels;
    const bool isDoubtful = study.preprocessingOrigin == Study::Origin::User &&
                            study.network().multiplyAdds() < cheapMultiplyAdds;
    if (study.classifier.input().channels != 3 || !study.request.channels.empty() || isAttacked ||
        !(isOpen || isDoubtful))
        return;
    Preprocessing swapped = study.classifier.preprocessing;
    swapped.blueFirst = !swapped.blueFirst;
    const Labels* labels = &study.samples.labels[study.headIndex];
    const ContestResult result =
        holdContest(study, {{study.classifier.preprocessing, labels}, {swapped, labels}},
                    std::min<size_t>(affordableSamples(study), 64), false, control);
    if (result.winner == 0)
        return;
    const std::string better = swapped.blueFirst ? "bgr" : "rgb";
    const std::string usual = swapped.blueFirst ? "rgb" : "bgr";
    const std::string evidence =
        fmt::format("The model is right on {:.0f}% of the samples tried with {}, and on {:.0f}% with {}.",
                    100 * result.accuracies[1], better, 100 * result.accuracies[0], usual);
    if (isOpen)
        study.classifier.preprocessing = swapped;
    const Assumption& order = study.assumptions.emplace_back(
        settled({.name = "channel-order",
                 .value = isOpen ? better : usual,
                 .source = isOpen ? Assumption::Source::Evidence : Assumption::Source::Convention,
                 .evidence = evidence,
                 .alternatives = {"rgb", "bgr"},
                 .flag = "channels"}));
    study.warnings.push_back({"channels-guessed", fmt::format("{} It gets {}; state its order (--channels).",
                                                              evidence, order.value)});
}

} // namespace

void calibrate(Study& study, const LabelDoubts& doubts, bool isAttacked, const Control& control) {
    if (!study.isLabelled() || study.head().kind == Head::Kind::Regression)
        return;
    const std::vector<Labels> labels = labelsFor(study, doubts);
    const std::vector<Reading> readings = readingsFor(study, labels);
    const ContestResult result = holdContest(study, readings, affordableSamples(study), isAttacked, control);

    const Preprocessing usual = study.classifier.preprocessing;
    const Reading& winner = readings[result.winner];
    const bool confirmsConvention =
        result.preprocessingIsClear && study.preprocessingOrigin == Study::Origin::Convention;
    if (preprocessingIsOpen(study) && (winner.preprocessing != usual || confirmsConvention))
        study.preprocessingOrigin = Study::Origin::Labels;
    study.classifier.preprocessing = winner.preprocessing;
    settleLabels(study, doubts, result.winner % labels.size(), result.labelsAreClear);

    if (result.offered) {
        std::vector<std::string> flags;
        if (const Preprocessing& other = readings[*result.offered].preprocessing; other != usual)
            flags.push_back("--preprocess " + other.name);
        const size_t otherLabels = *result.offered % labels.size();
        if (otherLabels == doubts.offsets.size())
            flags.emplace_back("--folder-order text");
        else if (otherLabels > 0)
            flags.push_back(fmt::format("--label-offset={}", doubts.offsets[otherLabels]));
        offer(study, join(flags, " and "), result);
    }
    calibrateChannels(study, isAttacked, control);
}

} // namespace jostle
