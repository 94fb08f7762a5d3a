#include "experiments/training/training_data.h"

#include "core/threads.h"
#include "data/tables/feature_set.h"
#include "io/digest.h"
#include "io/text.h"
#include "study/source_files.h"

namespace jostle {
namespace {

LabelledSet readOnce(const Study& study, std::string_view purpose, Warnings& warnings,
                     const Control& control) {
    const SampleSet& set = study.samples;
    std::vector<Digest> digests(set.size());
    std::vector<std::string> failures(set.size());
    std::vector<std::vector<float>> pixels(static_cast<size_t>(study.threads),
                                           std::vector<float>(study.classifier.input().count()));
    forEachUnit(set.size(), study.threads, [&](size_t sample, size_t worker) {
        control.checkpoint();
        try {
            set.readPixels(sample, pixels[worker]);
            digests[sample].add(pixels[worker]);
        } catch (const InputError& error) {
            failures[sample] = error.what();
        }
    });

    LabelledSet result{{set.store, set.labels, set.lows, set.highs}};
    Digest digest;
    std::vector<std::string> unreadable;
    for (size_t sample = 0; sample < set.size(); ++sample) {
        if (failures[sample].empty())
            result.samples.push_back(set.first + sample);
        else
            unreadable.push_back(set.name(sample));
        digest.add(digests[sample].value());
    }
    for (const Labels& labels : set.labels)
        digest.add(labels.empty() ? std::span<const float>()
                                  : std::span(labels).subspan(set.first, set.size()));
    result.digest = digest.add(set.first).add(set.lows).add(set.highs).hex();
    if (result.samples.empty())
        throw InputError(failures.front());
    if (!unreadable.empty())
        warnings.push_back(
            {"unreadable-images", fmt::format("Left out {} that can't be read: {}.",
                                              counted(unreadable.size(), fmt::format("{} image", purpose)),
                                              joinSome(unreadable, 5))});
    return result;
}

} // namespace

TrainingSources trainingSources(StudyRequest request, std::string test, const Partition& partition) {
    std::optional<DataSplit> split;
    const bool takesTrainingPart = request.reading.split.empty() || request.reading.split == "train";
    if (request.data.empty()
            ? isSampleName(request.model)
            : request.data.front() == "sample:fashion" || request.data.front() == sampleTrainingData)
        split = {sampleTrainingData, "sample:fashion"};
    else if (request.data.size() == 1 && takesTrainingPart)
        split = splitOf(request.data.front());
    if (split && takesTrainingPart)
        request.reading.split.clear();
    // One archive, or one file of labels, may cover both parts.
    const bool labelsCoverBoth = split && !request.reading.labelsFile.empty();
    if (request.data.size() == 1 && takesTrainingPart &&
        (labelsCoverBoth || holdsTrainingAndTest(request.data.front()))) {
        split = {request.data.front(), request.data.front()};
        request.reading.split = "train";
    }
    if (split)
        request.data = {split->training};
    if (test.empty() && split)
        test = split->test;
    else if (const auto both = splitOf(test))
        test = both->test;
    request.clientColumn = partition.isGiven() ? partition.column : "";
    request.clientFolders = partition.kind == Partition::Kind::Folders;
    request.dropUnfitLabels = false;
    return {std::move(request), std::move(test)};
}

std::shared_ptr<const TrainingData> loadTrainingData(Study study, const std::string& test,
                                                     const Control& control) {
    if (study.samples.size() == 0)
        refuse("There are no samples to train on. Name a labelled set.");
    if (const Hardware& hardware = study.request.hardware; hardware.isOn())
        refuse("Training can't run under rules, and these are on: {}. Turn them off, and put them on the "
               "trained model.",
               hardware.summary());
    // Training gives the classes the meaning that the labels have.
    for (size_t head = 0; head < study.classifier.heads.size(); ++head)
        if (!study.samples.sortedNames[head].empty())
            study.classifier.heads[head].classes = ClassNames(study.samples.sortedNames[head]);

    // The same file has no test part if it turns out to have no parts.
    const bool lacksItsParts = !study.request.reading.split.empty() &&
                               study.request.data == std::vector{test} &&
                               std::ranges::count(study.assumptions, "split", &Assumption::name) == 0;
    TrainingData data{.testPath = lacksItsParts ? "" : test, .warnings = study.warnings};
    data.scoredStudy = study.request;
    data.training = readOnce(study, "training", data.warnings, control);
    if (data.testPath.empty()) {
        data.warnings.push_back({"no-test-data", "There is no test data, so the results are measured on the "
                                                 "training data, which flatters them."});
    } else {
        try {
            Study beside = openBeside(study, test);
            // The test data may have sets of labels that the training data lacks.
            for (size_t head = 0; head < study.classifier.heads.size(); ++head)
                if (beside.classifier.heads[head].labelSets && !study.classifier.heads[head].labelSets)
                    refuse("It gives a sample several classes, and the training data doesn't. Say that the "
                           "head is multi-label (--activation).");
            study.classifier.heads = beside.classifier.heads;
            if (holdsTrainingAndTest(test))
                std::erase_if(beside.warnings,
                              [](const Warning& warning) { return warning.code == "set-chosen"; });
            append(data.warnings, beside.warnings);
            for (Assumption guess : beside.assumptions) {
                // Test data is expected to come from the test part.
                if (!guess.isGuess() || guess.name == "split" ||
                    std::ranges::count(study.assumptions, guess) > 0)
                    continue;
                guess.name.insert(0, "test-");
                data.testGuesses.push_back(guess);
            }
            data.test = readOnce(beside, "test", data.warnings, control);
            data.scoredStudy = beside.request;
            data.scoredStudy.labelOffset = study.samples.labelOffsets[study.headIndex];
        } catch (const InputError& error) {
            refuse("Can't use the test data. {}", error.what());
        }
    }
    data.study = std::move(study);
    return std::make_shared<const TrainingData>(std::move(data));
}

void protectTestData(const TrainingData& data, const std::string& path) {
    if (!data.test)
        return;
    Study test = data.study;
    test.request.data = {data.testPath};
    test.samples.store = data.test->examples.store;
    test.samples.drawnFrom.reset();
    protectSources(test, path);
}

Fingerprint fingerprintOf(const TrainingData& data, const Control& control) {
    Fingerprint print = fingerprintOf(data.study, control);
    if (data.test) {
        const Examples& test = data.test->examples;
        print.test = hashOfSamples(test.store->source(), test.labels, data.study.threads, control);
    }
    return print;
}

} // namespace jostle
