#include "document/document.h"

#include "document/confirmed_choices.h"
#include "document/loading.h"
#include "project/project_file.h"
#include "study/assumptions.h"
#include "study/hub_models.h"

#include <QDir>
#include <QImage>
#include <QTemporaryDir>

#include <algorithm>

namespace jostle {

namespace {

/// Takes in a typed value past the end, unless that would squeeze the useful range into a corner.
void widen(Scale& scale, double value) {
    if (value > scale.largest() && value <= 1e5 * scale.smallest())
        scale.grid.push_back(value);
}

} // namespace

Document::Document() {
    noiseScale_ = placeholderScale();
    for (const Norm* norm : allNorms())
        epsScales_.byNorm[norm] = placeholderScale();
    connect(&loader_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        wanted_ = study_ ? study_->request : StudyRequest();
        Q_EMIT loadingChanged();
        if (outcome == Worker::Outcome::Failed)
            Q_EMIT openFailed(message);
    });
    connect(&downloader_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        if (outcome != Worker::Outcome::Done)
            wanted_ = study_ ? study_->request : StudyRequest();
        if (outcome == Worker::Outcome::Failed)
            Q_EMIT openFailed(message);
        else if (outcome == Worker::Outcome::Stopped)
            Q_EMIT downloadStopped();
        Q_EMIT loadingChanged();
    });
}

bool Document::canExplore() const {
    return study_ && study_->samples.size() > 0 && study_->head().classCount() > 0;
}

QString Document::whyNotExplore() const {
    if (!study_)
        return "No model is open yet.";
    if (study_->samples.size() == 0)
        return study_->classifier.input().isImage ? "Open some images first." : "Open a table of data first.";
    return canExplore() ? "" : "This head gives a raw number, and not classes.";
}

void Document::open(const StudyRequest& request, const Setup& setup) {
    start({.request = request, .setup = setup});
}

void Document::openProject(const Project& project) {
    auto own = std::make_shared<Project>(project);
    for (Experiment& experiment : own->experiments)
        if (experiment.study == own->study)
            experiment.study.dropUnfitLabels = true;
    own->study.dropUnfitLabels = true;
    start({.request = own->study, .project = own});
}

Ranges Document::ranges() const {
    if (!knowsNoiseScale_)
        return {epsScales_, gaussianScale()};
    return {epsScales_, gaussianScale(), suggestedNoiseScale_, noiseScale_};
}

void Document::openPaths(const QStringList& paths) {
    if (std::ranges::any_of(paths, [](const QString& path) { return isProjectPath(path.toStdString()); })) {
        if (paths.size() == 1)
            Q_EMIT experimentWanted(paths.front());
        else
            Q_EMIT openFailed("An experiment names its own model and images, so it is opened alone.");
        return;
    }
    std::vector<std::string> models;
    std::vector<std::string> images;
    for (const QString& each : paths) {
        const std::string path = each.toStdString();
        if (namesAModel(path))
            models.push_back(path);
        else
            images.push_back(path);
    }
    if (models.size() > 1) {
        Q_EMIT openFailed("Open one model at a time. To compare models, queue them on the Results page.");
        return;
    }
    Load load{.request = models.empty() ? wanted_ : withModel(wanted_, models.front()),
              .lender = models.empty() ? study_ : nullptr,
              .imagesAreOptional = images.empty()};
    if (!images.empty())
        setData(load.request, images);
    else if (study_ && !models.empty())
        load.asWeights = withWeights(wanted_, models.front());
    start(std::move(load));
}

void Document::openModel(const QString& path) {
    Load load{.request = withModel(wanted_, path.toStdString()), .imagesAreOptional = true};
    if (study_)
        load.asWeights = withWeights(wanted_, path.toStdString());
    start(std::move(load));
}

void Document::openWeights(const QString& path) {
    start({.request = withWeights(wanted_, path.toStdString())});
}

std::string Document::temporaryFolder() const {
    return temporary_ && temporary_->isValid() ? temporary_->path().toStdString() + '/' : "";
}

bool Document::isTemporary(const QString& path) const {
    return temporary_ && path.startsWith(temporary_->path());
}

std::string Document::temporaryPath(const QString& name) {
    if (!temporary_)
        temporary_ = std::make_shared<QTemporaryDir>();
    const QString folder = temporary_->filePath(QString::number(++temporaryCount_));
    QDir().mkdir(folder);
    return QDir(folder).filePath(name).toStdString();
}

void Document::openPicture(const QImage& picture) {
    Load load{.request = wanted_, .lender = study_, .picture = picture};
    setData(load.request, {temporaryPath(QString("pasted-%1.png").arg(temporaryCount_ + 1))});
    start(std::move(load));
}

void Document::changeStudy(const std::function<void(StudyRequest&)>& change) {
    StudyRequest request = wanted_;
    change(request);
    if (request != wanted_)
        start({.request = request,
               .lender = study_,
               .sameFiles = study_ && request.model == study_->request.model &&
                            request.weights == study_->request.weights &&
                            request.data == study_->request.data});
}

void Document::changeHardware(const std::function<void(Hardware&)>& change) {
    changeStudy([&](StudyRequest& request) {
        Hardware& hardware = request.hardware;
        change(hardware);
        // Without a seed of its own, a copied command would draw the rules with the seed of the attack.
        hardware.seed = hardware.isRandom() ? std::optional(hardware.seed.value_or(0)) : std::nullopt;
    });
}

void Document::confirm(const Assumptions& assumptions, const std::optional<std::string>& value) {
    StudyRequest request = study_->request;
    const Preprocessing& preprocessing = study_->classifier.preprocessing;
    const int64_t channels = study_->classifier.input().channels;
    for (const Assumption& each : assumptions) {
        const bool keepsPreprocessing = each.flag == "preprocess" && value.value_or(each.value) == each.value;
        if (keepsPreprocessing && preprocessing.name == "custom") {
            request.mean.assign(preprocessing.mean.begin(), preprocessing.mean.begin() + channels);
            request.deviation.assign(preprocessing.deviation.begin(),
                                     preprocessing.deviation.begin() + channels);
        } else {
            stateAssumption(request, each, value.value_or(each.value));
        }
        // Confirming must not change the numbers, and a preset's name doesn't have a channel order that was
        // guessed.
        if (keepsPreprocessing && preprocessing.blueFirst != (preprocessing.name == "caffe"))
            request.channels = preprocessing.blueFirst ? "bgr" : "rgb";
    }
    start({.request = request, .lender = study_, .sameFiles = true, .isConfirmed = true});
}

void Document::forgetConfirmed() {
    const StudyRequest request = withoutRememberedChoices(*study_);
    forgetChoices(*study_);
    start({.request = request, .lender = study_, .sameFiles = true});
}

void Document::start(Load load) {
    load.request.dropUnfitLabels = true;
    // Otherwise a copied command would draw the sample with the seed of the attack.
    if (load.request.sample && !load.request.sampleSeed && !load.project)
        load.request.sampleSeed = 0;
    wanted_ = load.request;
    downloader_.discard();
    if (!isHubName(load.request.model) || (study_ && study_->request.model == load.request.model)) {
        startLoading(std::move(load));
        return;
    }
    // On its own worker, since curves and training wait for the loader.
    loader_.discard();
    download_ = {"Looking for " + QString::fromStdString(load.request.model).remove("hub:") + "…", 0};
    downloader_.submit([this, load = std::move(load)](const JobContext& job) {
        const auto shouldStop = [&] {
            job.control.checkpoint();
            return false;
        };
        const auto report = [&](const std::string& activity, double done) {
            job.deliver([=, this] {
                download_ = {QString::fromStdString(activity), done};
                Q_EMIT loadingChanged();
            });
        };
        fetchHubModel(load.request.model, Control(shouldStop, report));
        job.deliver([this, load] { startLoading(load); });
    });
    Q_EMIT loadingChanged();
}

void Document::startLoading(Load load) {
    loader_.submit([this, load = std::move(load)](const JobContext& job) {
        job.deliver([this, loaded = openFiles(load, job.control), sameFiles = load.sameFiles] {
            adopt(loaded, sameFiles);
        });
    });
    Q_EMIT loadingChanged();
}

void Document::adopt(const Loaded& loaded, bool sameFiles) {
    if (study_ && !sameFiles)
        Q_EMIT leaving(loaded.project != nullptr);
    const std::shared_ptr<const Study> before = std::exchange(study_, loaded.study);
    openedAsRemembered_ = loaded.asRemembered;
    onlyHardwareChanged_ = loaded.onlyHardwareChanged;
    if (!onlyHardwareChanged_) {
        epsScales_ = loaded.epsScales;
        noiseScales_ = {{{}, loaded.noiseScale}};
    }

    // The sliders stay put where that helps to compare: on the same kind of input, with images to look at.
    ComparisonRequest& view = view_.comparison;
    const bool comparable =
        before && before->samples.size() > 0 && before->classifier.input() == study_->classifier.input() &&
        before->classifier.preprocessing.bounded == study_->classifier.preprocessing.bounded;
    if (!comparable) {
        view.eps = epsScale().start;
        view.level = 0;
    }
    const std::vector<WeightInfo>& weights = study_->network().graph().weights;
    if (!before || before->request.model != study_->request.model ||
        !std::ranges::equal(
            before->network().graph().weights, weights,
            [](const WeightInfo& a, const WeightInfo& b) { return a.name == b.name && a.role == b.role; })) {
        view.noise.tensors.clear();
        view_.tensor = weights.size();
        view_.explanation.layer.clear();
    }
    if (!before || before->request.model != study_->request.model || before->headIndex != study_->headIndex ||
        before->head().classCount() != study_->head().classCount() || study_->head().labelSets)
        view.target = view.label = view_.explanation.classIndex = std::nullopt;
    if (!comparable || before->request.data != study_->request.data ||
        before->request.sample != study_->request.sample)
        view.mask.reset();
    if (study_->classifier.heads.size() == 1)
        view.attack.allHeads = false;
    if (!before || before->request.data != study_->request.data ||
        before->request.sample != study_->request.sample || view.sample >= study_->samples.size()) {
        view.sample = 0;
        view.label.reset();
    }
    if (loaded.view)
        view_ = *loaded.view;
    if ((loaded.view && !sameFiles && !loaded.project) || view_.tensor >= weights.size())
        view_.tensor = static_cast<size_t>(std::ranges::find(weights, Role::Kernel, &WeightInfo::role) -
                                           weights.begin()) %
                       std::max<size_t>(weights.size(), 1);
    if (!whyNoCorruptions(*study_).empty())
        view.corruption = {};
    if (study_->samples.areFeatures)
        view_.explanation.method = ExplanationRequest::Method::None;
    const std::optional<Ranges> ranges = loaded.project ? loaded.project->ranges : std::nullopt;
    if (ranges && ranges->suggestedNoise)
        noiseScales_.emplace_back(view.noise, *ranges->suggestedNoise);
    findNoiseScale();
    if (ranges && ranges->noise)
        noiseScale_ = *ranges->noise;

    widenScales();
    if (!sameFiles) {
        stored_ = loaded.project;
        changedSinceStored_ = loaded.changedSinceStored;
    }
    if (loaded.project)
        loaded.project->view = view_;
    Q_EMIT opened(sameFiles);
    Q_EMIT viewChanged();
}

void Document::widenScales() {
    widen(epsScales_.byNorm.at(view_.comparison.attack.norm), view_.comparison.eps);
    if (view_.comparison.noise.model().unit.kind != LevelUnit::Kind::Bits)
        widen(noiseScale_, view_.comparison.level);
}

void Document::findNoiseScale() {
    const NoiseChoice noise = view_.comparison.noise;
    const auto known = std::ranges::find(noiseScales_, noise, &std::pair<NoiseChoice, Scale>::first);
    scaler_.discard();
    knowsNoiseScale_ = known != noiseScales_.end() || !noise.model().unit.grid.empty();
    if (knowsNoiseScale_) {
        noiseScale_ = suggestedNoiseScale_ =
            known != noiseScales_.end() ? known->second : suggestNoiseScale(*study_, noise);
        return;
    }
    if (noiseScale_.largest() < noiseScale_.smallest())
        noiseScale_ = gaussianScale();
    scaler_.submit([this, noise, study = study_, fallback = gaussianScale()](const JobContext& job) {
        Scale scale;
        try {
            scale = suggestNoiseScale(*study, noise, job.control);
        } catch (const InputError&) {
            scale = fallback; // The curve says what is wrong.
        }
        job.deliver([=, this] {
            noiseScales_.emplace_back(noise, scale);
            noiseScale_ = suggestedNoiseScale_ = scale;
            knowsNoiseScale_ = true;
            widenScales();
            Q_EMIT viewChanged();
        });
    });
}

void Document::changeView(const std::function<void(View&)>& change) {
    const View before = view_;
    change(view_);
    ComparisonRequest& view = view_.comparison;
    if (view.sample != before.comparison.sample) {
        view.label.reset();
        view.mask.reset();
        view_.explanation.classIndex.reset();
    }
    if (view.attack.norm != before.comparison.attack.norm)
        view.eps = epsScale().start;
    if (view.noise.name != before.comparison.noise.name)
        view.level = 0;
    announce(before);
}

void Document::restore(const StudyRequest& request, const View& view) {
    if (request == study_->request && !isLoading())
        announce(std::exchange(view_, view));
    else
        start({.request = request,
               .setup = [view](const Study&, const EpsScales&) { return view; },
               .lender = study_,
               .sameFiles = true});
}

void Document::announce(const View& before) {
    if (view_ == before)
        return;
    if (view_.comparison.noise != before.comparison.noise)
        findNoiseScale();
    widenScales();
    Q_EMIT viewChanged();
}

} // namespace jostle
