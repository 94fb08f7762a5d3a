#include "experiments/experiment.h"

#include "experiments/experiment_file.h"
#include "experiments/hub_models.h"
#include "io/digest.h"

#include <filesystem>

namespace jostle {
namespace {

bool isAbsent(const std::string& path) {
    std::error_code ignored;
    // A checkpoint goes by the stem of its files.
    return !std::filesystem::exists(path, ignored) && !std::filesystem::exists(path + ".index", ignored);
}

struct NumberList {
    std::vector<double> values;
    std::vector<double> optional;            ///< What a pin may have left out.
    std::vector<std::array<int, 3>> answers; ///< They differ by the share that is not the same.

    void operator()(std::monostate) {}
    void operator()(const AttackedImage& attacked) {
        values.assign(attacked.image->pixels.begin(), attacked.image->pixels.end());
    }
    void operator()(const Curve& curve) {
        for (const CurvePoint& point : curve.points) {
            values.push_back(point.value);
            values.insert(values.end(), point.trials.begin(), point.trials.end());
            for (const auto& [head, accuracy] : point.heads)
                values.push_back(accuracy);
        }
        for (const Rival& rival : curve.rivals)
            values.insert(values.end(), rival.probabilities.begin(), rival.probabilities.end());
        optional = curve.breaking;
    }
    void operator()(const Gallery& gallery) {
        for (const GalleryEntry& entry : gallery.entries()) {
            values.push_back(entry.cleanProbability);
            answers.push_back({entry.clean, entry.attacked, static_cast<int>(entry.verdict)});
        }
    }
    void operator()(const AccuracyMap& map) {
        for (const auto& cell : map.cells)
            values.push_back(cell ? cell->mean : NAN);
    }
    void operator()(const Landscape& landscape) {
        for (const auto& point : landscape.points)
            values.insert(values.end(), {point ? point->loss : NAN, point ? point->accuracy : NAN});
    }
    void operator()(const Trained& trained) {
        for (const Stage& stage : trained.run.stages)
            for (const HeadResult& head : stage.heads)
                for (const auto& [name, value] : head.values)
                    values.push_back(value);
        for (const TensorPtr& tensor : trained.run.weights)
            if (tensor)
                optional.insert(optional.end(), tensor->values.begin(), tensor->values.end());
    }
};

} // namespace

std::string_view Part::kind() const {
    constexpr std::string_view kinds[] = {"attack", "curve", "noise",    "gallery",
                                          "layers", "grid",  "landscape"};
    if (const auto* order = std::get_if<TrainingOrder>(&question))
        return order->request.federated ? "federate" : "train";
    return kinds[question.index()];
}

double Part::done() const {
    return std::visit(
        []<class Result>(const Result& result) -> double {
            if constexpr (std::is_same_v<Result, Trained>)
                return result.run.divergence.empty() ? result.run.done : 1;
            else if constexpr (requires { result.done; })
                return result.done;
            else
                return std::is_same_v<Result, AttackedImage> ? 1 : 0;
        },
        answer);
}

void Experiment::forEachPath(const std::function<void(std::string&)>& visit) {
    const auto ifFile = [&](std::string& path) {
        if (!path.empty() && !isSampleName(path) && !isHubName(path))
            visit(path);
    };
    const auto inStudy = [&](StudyRequest& request) {
        ifFile(request.model);
        ifFile(request.classesFile);
        std::ranges::for_each(request.data, ifFile);
    };
    inStudy(study);
    for (std::optional<std::string>* path : {&training.data, &training.testData})
        if (*path)
            ifFile(**path);
    for (Part& part : parts) {
        inStudy(part.study);
        if (auto* order = std::get_if<TrainingOrder>(&part.question))
            ifFile(order->test);
    }
}

std::string Experiment::missingPath() const {
    Experiment needed{.study = study};
    for (const Part& part : parts)
        if (part.pin.empty() && !part.isRunOfAnother(study))
            needed.parts.push_back({part.study, part.question});
    std::string missing;
    needed.forEachPath([&](const std::string& path) {
        if (missing.empty() && isAbsent(path))
            missing = path;
    });
    return missing;
}

void Experiment::relocate(const std::string& from, const std::string& to) {
    namespace fs = std::filesystem;
    forEachPath([&, old = fs::path(from), now = fs::path(to)](std::string& path) {
        if (path == old) {
            path = now;
        } else if (isAbsent(path)) {
            const fs::path inside = fs::path(path).lexically_relative(old);
            const fs::path beside = fs::path(path).lexically_relative(old.parent_path());
            for (const fs::path& guess : {now / inside, now.parent_path() / beside})
                if (isAbsent(path) && !beside.empty() && !isAbsent(guess.lexically_normal()))
                    path = guess.lexically_normal();
        }
    });
}

void Experiment::useMachineOf(const StudyRequest& request) {
    const auto use = [threads = request.threads, bytes = request.cacheBytes](StudyRequest& each) {
        each.threads = threads;
        each.cacheBytes = bytes;
    };
    use(study);
    for (Part& part : parts)
        use(part.study);
}

Trained trainedOf(const TrainingJob& job, TrainingRun run) {
    for (size_t index = 0; index < run.weights.size(); ++index)
        if (run.weights[index] == job.study().network().weights()[index])
            run.weights[index] = nullptr;
    Trained trained{{}, std::move(run)};
    for (const HeadTask& task : job.context.tasks)
        trained.heads.push_back(task.head.name);
    return trained;
}

TrainingRun runOf(const TrainingJob& job, const Trained& trained) {
    TrainingRun run = trained.run;
    const WeightSet& loaded = job.study().network().weights();
    bool fits = trained.heads == trainedOf(job, {}).heads && run.weights.size() == loaded.size();
    for (size_t index = 0; fits && index < loaded.size(); ++index) {
        if (!run.weights[index])
            run.weights[index] = loaded[index];
        fits = run.weights[index]->shape == loaded[index]->shape;
    }
    if (!fits)
        refuse("The stored training run doesn't fit the model.");
    return run;
}

double differenceBetween(const Answer& first, const Answer& second) {
    NumberList one;
    NumberList other;
    std::visit(one, first);
    std::visit(other, second);
    if (!one.optional.empty() && !other.optional.empty())
        for (NumberList* list : {&one, &other})
            list->values.insert(list->values.end(), list->optional.begin(), list->optional.end());
    if (one.values.size() != other.values.size())
        return INFINITY;
    size_t differing = 0;
    for (size_t i = 0; i < std::min(one.answers.size(), other.answers.size()); ++i)
        differing += one.answers[i] != other.answers[i] ? 1 : 0;
    double largest =
        static_cast<double>(differing) / static_cast<double>(std::max<size_t>(one.answers.size(), 1));
    for (size_t i = 0; i < one.values.size(); ++i) {
        const double a = one.values[i];
        const double b = other.values[i];
        if (a != b && !(std::isnan(a) && std::isnan(b)))
            largest = std::isnan(a - b) ? INFINITY : std::max(largest, std::abs(a - b));
    }
    return largest;
}

Identity identityOf(const StudyRequest& study, const Fingerprint& hashes, const Question& question) {
    Experiment placeless{.parts = {{study, question}}};
    placeless.forEachPath([](std::string& path) { path = "a file"; });
    placeless.parts[0].study.dropUnfitLabels = false;
    Digest settings;
    settings.add(encodeExperiment(placeless));
    for (const auto& [name, value] : hashes.reading)
        settings.add(value);
    return {{"model", hashes.model},
            {"data", hashes.data + hashes.test},
            {"class list", hashes.classes},
            {"settings", settings.hex()}};
}

} // namespace jostle
