#include "document/training_setup.h"

#include "experiments/training/checkpoint.h"
#include "figures/theme.h"
#include "io/files.h"

#include <filesystem>

namespace jostle {
namespace {

/// Somebody who looks at test/ trains on the train/ beside it.
std::vector<std::string> withItsOtherPart(const std::vector<std::string>& data) {
    if (data.size() != 1 || isSampleName(data.front()))
        return data;
    std::filesystem::path path = std::filesystem::absolute(data.front()).lexically_normal();
    if (!path.has_filename() || path.filename() == "labels.csv")
        path = path.parent_path();
    const auto split = splitOf(path.parent_path());
    return split && (isSameFile(split->training, path) || isSameFile(split->test, path))
               ? std::vector{path.parent_path().string()}
               : data;
}

TrainingSources sourcesOf(const Study& start, const TrainingChoices& choices) {
    StudyRequest request = start.request;
    request.offset = 0;
    request.limit.reset();
    request.sample.reset();
    request.reading.split.clear();
    request.data = choices.data ? std::vector{*choices.data} : withItsOtherPart(request.data);
    if (choices.data) {
        request.labelColumns.clear();
        request.labelOffset.reset();
        request.labelClasses.clear();
        request.bounds.clear();
        request.folderOrder.clear();
        request.reading = {};
    }
    for (const auto& [head, column] : choices.labelColumns)
        request.labelColumns.push_back(fmt::format("{}={}", head, column));
    TrainingSources sources =
        trainingSources(request, choices.testData.value_or(""),
                        choices.request.federated ? choices.request.partition : Partition());
    if (choices.testData == "")
        sources.test.clear();
    return sources;
}

} // namespace

TrainingSetup::TrainingSetup(Document& document) : document_(document) {
    connect(&document, &Document::opened, this, &TrainingSetup::follow);
    connect(&worker_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        if (outcome == Worker::Outcome::Failed)
            ready_ = {.problem = message};
        Q_EMIT changed();
    });
}

void TrainingSetup::startFrom(std::shared_ptr<const Study> study) {
    passOver(document_.study()->request);
    start_ = std::move(study);
    suited_ = TrainingStart::of(*start_);
    ready_ = {};
    prepare();
}

void TrainingSetup::follow(bool sameFiles) {
    std::shared_ptr<const Study> opened = document_.study();
    if (const auto handed = handedOver_.find(opened->request.model); handed != handedOver_.end()) {
        if (handed->second == opened->request.data)
            return;
        handed->second = opened->request.data;
        Study original = *start_;
        original.request.data = opened->request.data;
        original.request.labelColumns = opened->request.labelColumns;
        original.request.labelOffset = opened->request.labelOffset;
        original.request.labelClasses = opened->request.labelClasses;
        opened = std::make_shared<const Study>(std::move(original));
    }
    const StudyRequest& now = opened->request;
    const std::shared_ptr<const Study> before = std::exchange(start_, opened);
    TrainingRequest& request = choices_.request;
    const bool wasSuggested = hasSuggestedRecipe(request, suited_);
    const TrainingStart earlier = std::exchange(suited_, TrainingStart::of(*opened));
    if (before && before->request.data == now.data)
        suited_.samples = earlier.samples;
    const bool isOtherModel = !before || before->request.model != now.model;
    // The user's own recipe stays while they compare models that are alike.
    const bool startsOver =
        !before || earlier.isSample != suited_.isSample || earlier.isUntrained != suited_.isUntrained;
    if (isOtherModel) {
        request.heads.clear();
        request.frozen.clear();
        choices_.labelColumns.clear();
    }
    // The samples are trained already, so they would have little to show.
    if (startsOver)
        request.training = suited_.isSample ? SettingValues{{"reinitialize", 1}} : SettingValues();
    if (startsOver || wasSuggested)
        suggestRecipe(request, suited_);
    if (before && before->request.data != now.data)
        choices_ = {request};
    if (const uint64_t seed = document_.view().comparison.seed; seed != viewSeed_) {
        viewSeed_ = seed;
        request.seed = seed;
    }
    if (!sameFiles)
        choicesAreStored_ = document_.stored() != nullptr;
    if (!sameFiles && document_.stored() != nullptr)
        choices_ = document_.stored()->training;
    ready_ = {};
    prepare();
}

TrainingSources TrainingSetup::chosenSources() const {
    return sourcesOf(*start_, choices_);
}

void TrainingSetup::change(const std::function<void(TrainingChoices&)>& edit) {
    const TrainingChoices before = choices_;
    edit(choices_);
    if (choices_.data != before.data)
        choices_.labelColumns.clear();
    if (choices_ != before)
        prepare();
}

void TrainingSetup::changeApproach(const std::function<void(TrainingRequest&)>& edit) {
    change([&](TrainingChoices& choices) {
        const bool wasSuggested = hasSuggestedRecipe(choices.request, suited_);
        edit(choices.request);
        if (wasSuggested)
            suggestRecipe(choices.request, suited_);
    });
}

void TrainingSetup::choose(const TrainingPreset& preset) {
    change([&](TrainingChoices& choices) { choices.request = preset.appliedTo(choices.request, suited_); });
}

const TrainingPreset* TrainingSetup::preset() const {
    for (const TrainingPreset& each : trainingPresets())
        if (each.matches(choices_.request, suited_))
            return &each;
    return nullptr;
}

void TrainingSetup::restore(const TrainingChoices& choices) {
    if (choices == choices_)
        return;
    choices_ = choices;
    prepare();
}

void TrainingSetup::setWatched(bool watched) {
    watched_ = watched;
    if (stale_)
        prepare();
    else
        Q_EMIT changed();
}

void TrainingSetup::prepare() {
    stale_ = !watched_ || !start_;
    if (stale_) {
        worker_.discard();
    } else {
        std::optional<TrainingStart> refitFor;
        if (!choicesAreStored_ && hasSuggestedRecipe(choices_.request, suited_))
            refitFor = suited_;
        worker_.submit([this, refitFor, start = start_, choices = choices_,
                        before = ready_](const JobContext& context) {
            context.deliver([this, ready = makeReady(*start, choices, refitFor, before, context.control)] {
                adopt(ready);
            });
        });
    }
    Q_EMIT changed();
}

void TrainingSetup::adopt(Ready ready) {
    ready_ = std::move(ready);
    if (!ready_.data)
        return;
    choicesAreStored_ = false;
    suited_.samples = ready_.data->training.samples.size();
    if (ready_.refitted)
        choices_.request = *ready_.refitted;
}

TrainingSetup::Ready TrainingSetup::makeReady(const Study& start, const TrainingChoices& choices,
                                              std::optional<TrainingStart> refitFor, const Ready& before,
                                              const Control& control) {
    Ready ready{sourcesOf(start, choices)};
    try {
        ready.data = before.data && before.sources == ready.sources
                         ? before.data
                         : loadTrainingData(openStudy(ready.sources.training, control, &start),
                                            ready.sources.test, control);
        ready.opened = {ready.data, &ready.data->study};
        if (refitFor) {
            refitFor->samples = ready.data->training.samples.size();
            if (!hasSuggestedRecipe(choices.request, *refitFor))
                suggestRecipe(ready.refitted.emplace(choices.request), *refitFor);
        }
        ready.job = std::make_shared<const TrainingJob>(ready.data, ready.refitted.value_or(choices.request));
        ready.storedStage = Checkpoints(*ready.job, {.enabled = true}).storedStage();
    } catch (const InputError& error) {
        ready.problem = qt(error.what());
    }
    if (ready.opened)
        return ready;
    // The columns are needed to choose a better one.
    try {
        StudyRequest lenient = ready.sources.training;
        lenient.dropUnfitLabels = true;
        ready.opened = std::make_shared<const Study>(openStudy(lenient, control, &start));
    } catch (const InputError&) {
        ready.opened.reset();
    }
    return ready;
}

} // namespace jostle
