#include "results/run_plan.h"

#include "experiments/common/result_json.h"
#include "experiments/common/scales.h"
#include "io/text.h"
#include "results/paired_difference.h"
#include "results/run_names.h"

#include <algorithm>
#include <numeric>

namespace jostle {
namespace {

using Lists = std::vector<std::vector<double>>;

/// Returns one list of points that spans those of all the models.
std::vector<double> spanning(const Lists& lists) {
    if (std::ranges::count(lists, lists.front()) == std::ssize(lists))
        return lists.front();
    std::vector<double> all;
    for (const std::vector<double>& list : lists)
        all.insert(all.end(), list.begin(), list.end());
    std::ranges::sort(all);
    all.erase(std::ranges::unique(all).begin(), all.end());
    constexpr size_t mostPoints = 24;
    return thinned(all, mostPoints);
}

class Planner {
public:
    Planner(RunPlan plan, std::span<const Experiment> kept) : plan_(std::move(plan)), kept_(kept) {
        nameModels(plan_.models);
    }

    std::vector<Experiment> run(StudyCache& studies, const Control& control) {
        for (const NamedModel& model : plan_.models) {
            try {
                addModel(*studies.open(model.study, control), model, control);
            } catch (const InputError& error) {
                if (plan_.models.size() == 1)
                    throw;
                refuse("{}: {}", modelTitle(model.study), error.what());
            }
        }
        shareSuggestions();
        if (plan_.transfers)
            addTransfers();
        nameRuns();
        return std::move(runs_);
    }

private:
    /// A field that was left open, by the place of its run among a model's and by its key.
    using OpenField = std::pair<size_t, std::string>;

    void addModel(const Study& study, const NamedModel& model, const Control& control) {
        const std::string& name = model.name;
        study.requireSamples();
        const Listing listing = listingOf(study);
        if (!runs_.empty() && listing.sampleNames != runs_.front().listing->sampleNames)
            refuse("It would be scored on other samples than {}. A random sample keeps the shares of each "
                   "model's own classes, so use the whole set or its first samples.",
                   plan_.models.front().name);
        inputs_.push_back(study.classifier.input());
        if (plan_.transfers)
            validateTransfer(inputs_.front(), inputs_.back(), name);

        const std::vector<AnyRun> asked = plan_.runsFor(study);
        variants_ = asked.size();
        for (size_t variant = 0; variant < asked.size(); ++variant) {
            Experiment run{.study = model.study, .run = asked[variant], .listing = listing};
            run.assumptions = study.assumptions;
            run.listing->look.isPinned = false;
            if (plan_.models.size() > 1)
                run.listing->modelName = name;
            for (const Field& field : run.fields()) {
                if (field.suggest && field.store() == Json::array()) {
                    field.suggest(study, control);
                    suggested_[{variant, field.key}].push_back(field.store().get<std::vector<double>>());
                }
            }
            run.load(study, control);
            run.validate(study);
            requireOneTarget(study, run, variant);
            titles_.push_back(titleAmongOthers(study, run));
            runs_.push_back(run.lightened());
        }
    }

    /// A class's number may stand for other samples in another model, as in one with a class for the
    /// background.
    void requireOneTarget(const Study& study, const Experiment& run, size_t variant) {
        const auto* curve = run.as<CurveKind>();
        if (curve == nullptr || curve->request.target.value_or(leastLikelyClass) == leastLikelyClass)
            return;
        const int target = *curve->request.target;
        std::string meaning;
        for (size_t sample = 0; sample < study.samples.size(); ++sample)
            if (study.samples.label(study.headIndex, sample) == target)
                meaning += fmt::format("{} ", sample);
        // Where no sample is of that class, its name has to tell.
        if (const std::string name = className(study, target); meaning.empty())
            meaning = parseDecimal(name) ? fmt::format("{} of {}", name, study.head().classCount()) : name;
        if (targets_.try_emplace(variant, meaning).first->second != meaning)
            refuse("The target is another class here than in {}. Give the models class names, and the target "
                   "by its name.",
                   plan_.models.front().name);
    }

    /// The attacks of one plot share their norm, which its axis names.
    static std::string titleAmongOthers(const Study& study, const Experiment& run) {
        std::string title = runTitle(run);
        if (const auto* curve = run.as<CurveKind>()) {
            const std::string norm = ' ' + curve->request.attack.norm->title();
            title.erase(title.find(norm), norm.size());
            title += describeTarget(study, curve->request.target);
        }
        return title;
    }

    void shareSuggestions() {
        for (const auto& [open, lists] : suggested_)
            for (size_t run = open.first; run < runs_.size(); run += variants_)
                fieldWithKey(runs_[run].fields(), open.second).load(spanning(lists), open.second);
    }

    void addTransfers() {
        if (plan_.models.size() < 2)
            refuse("A transfer needs two or more models.");
        std::vector<NamedModel> models = plan_.models;
        for (NamedModel& model : models) {
            // These belong to the machine, and would make two equal requests differ.
            model.study.threads = StudyRequest().threads;
            model.study.cacheBytes = StudyRequest().cacheBytes;
        }
        const size_t alone = runs_.size();
        for (size_t index = 0; index < alone; ++index) {
            const auto* curve = runs_[index].as<CurveKind>();
            if (curve == nullptr)
                continue;
            const AttackCurveRequest request = curve->request;
            if (request.target)
                refuse("A transfer is measured for untargeted attacks, so it takes no target.");
            Experiment transfer = runs_[index];
            transfer.run =
                Run<TransferKind>{{request.attack, request.eps, request.seed, models, index / variants_}};
            runs_.push_back(std::move(transfer));
            transferred_.push_back(index);
        }
        if (runs_.size() == alone)
            refuse("A transfer needs an attack.");
    }

    /// With several models and several runs of each, the colour says which run and the line says which model.
    void nameRuns() {
        const size_t models = plan_.models.size();
        std::vector<Experiment> taken;
        std::ranges::transform(kept_, std::back_inserter(taken), &Experiment::withoutResult);
        for (size_t index = 0; index < runs_.size(); ++index) {
            Experiment& run = runs_[index];
            const std::vector<size_t> colours = leastUsedColours(run, kept_);
            Look& look = run.listing->look;
            std::string name;
            if (const auto* transfer = run.as<TransferKind>()) {
                const size_t source = transfer->request.source;
                name = fmt::format("{} transfer from {}", titles_[transferred_[index - titles_.size()]],
                                   plan_.models[source].name);
                look.colour = colours[source % runColours];
            } else {
                const size_t model = index / variants_;
                name = models == 1 ? titles_[index]
                                   : fmt::format("{} · {}", titles_[index], plan_.models[model].name);
                look.colour = colours[(variants_ == 1 ? model : index % variants_) % runColours];
                look.line = variants_ == 1 ? 0 : model;
            }
            run.pin = distinctName(name, run, taken);
            taken.push_back(run);
        }
    }

    RunPlan plan_;
    std::span<const Experiment> kept_;
    std::vector<Experiment> runs_;
    std::vector<std::string> titles_; ///< There is one for each run but the transfers.
    std::vector<size_t> transferred_; ///< This has, for each transfer, the run whose attack it makes.
    std::vector<InputSpec> inputs_;
    size_t variants_ = 0; ///< Each model has this many runs.
    std::map<OpenField, Lists> suggested_;
    std::map<size_t, std::string> targets_; ///< This says what each run's target means to the first model.
};

} // namespace

std::shared_ptr<const Study> StudyCache::open(const StudyRequest& request, const Control& control) {
    for (const auto& [known, study] : recent_)
        if (known == request || study->request == request)
            return study;
    if (recent_.size() == 2)
        recent_.erase(recent_.begin());
    return recent_.emplace_back(request, std::make_shared<const Study>(open_(request, control))).second;
}

bool isOfAModel(const Field& field) {
    // These are about the data, but what they should be depends on the model.
    const Words fitting{"resize", "crop-fraction", "interpolation", "label-offset", "map-label"};
    return field.heading == "Model" || field.heading == "Hardware" ||
           std::ranges::count(fitting, field.flag) > 0;
}

StudyRequest onSameSamples(StudyRequest request, StudyRequest other) {
    StudyRequest both{.threads = request.threads, .cacheBytes = request.cacheBytes};
    const Fields ofData = fieldsOf(request);
    const Fields ofModel = fieldsOf(other);
    const Fields own = fieldsOf(both);
    for (size_t place = 0; place < own.size(); ++place)
        if (const Field& given = isOfAModel(own[place]) ? ofModel[place] : ofData[place]; isStored(given))
            own[place].load(given.store(), given.key);
    if (both.data.empty() && !(isSampleName(request.model) && isSampleName(both.model)))
        both.data = dataPathsOf(request);
    return both;
}

void choosePreset(StudyRequest& request, const std::string& preset) {
    request.preprocess = preset;
    request.mean.clear();
    request.deviation.clear();
}

std::vector<size_t> leastUsedColours(const Experiment& run, std::span<const Experiment> kept) {
    std::vector<size_t> uses(runColours);
    for (const Experiment& other : kept)
        if (other.listing && shareAPlot(run, other))
            ++uses[other.listing->look.colour % runColours];
    std::vector<size_t> colours(runColours);
    std::iota(colours.begin(), colours.end(), 0);
    std::ranges::stable_sort(colours, {}, [&](size_t colour) { return uses[colour]; });
    return colours;
}

std::vector<Experiment> plannedRuns(RunPlan plan, StudyCache& studies, std::span<const Experiment> kept,
                                    const Control& control) {
    return Planner(std::move(plan), kept).run(studies, control);
}

} // namespace jostle
