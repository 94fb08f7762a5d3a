#include "project/project.h"

#include "study/hub_models.h"

#include <filesystem>

namespace jostle {
namespace {

bool isAbsent(const std::string& path) {
    std::error_code ignored;
    // A checkpoint goes by the stem of its files.
    return !std::filesystem::exists(path, ignored) && !std::filesystem::exists(path + ".index", ignored);
}

std::string firstAbsentPath(Project project) {
    std::string missing;
    project.forEachPath([&](const std::string& path) {
        if (missing.empty() && isAbsent(path))
            missing = path;
    });
    return missing;
}

} // namespace

bool namesAFile(const std::string& path) {
    return !path.empty() && !isSampleName(path) && !isHubName(path);
}

void Project::forEachPath(const PathVisit& visit) {
    const PathVisit visitIfFile = [&](std::string& path) {
        if (namesAFile(path))
            visit(path);
    };
    jostle::forEachPath(fieldsOf(study), visitIfFile);
    for (std::optional<std::string>* path : {&training.data, &training.testData})
        if (*path)
            visitIfFile(**path);
    for (Experiment& experiment : experiments) {
        jostle::forEachPath(fieldsOf(experiment.study), visitIfFile);
        jostle::forEachPath(experiment.fields(), visitIfFile);
    }
}

std::string Project::missingPath() const {
    Project needed{.study = study};
    for (const Experiment& experiment : experiments) {
        // A training run of another model is only carried along, and becomes a pin if its files are gone.
        const bool isCarriedAlong = experiment.as<TrainingKind>() != nullptr && experiment.hasResult() &&
                                    experiment.study.model != study.model;
        if (experiment.pin.empty() && !isCarriedAlong)
            needed.experiments.push_back(experiment.withoutResult());
    }
    return firstAbsentPath(std::move(needed));
}

void Project::relocate(const std::string& from, const std::string& to) {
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

void Project::useMachineOf(const StudyRequest& request) {
    const auto use = [threads = request.threads, bytes = request.cacheBytes](StudyRequest& each) {
        each.threads = threads;
        each.cacheBytes = bytes;
    };
    use(study);
    for (Experiment& experiment : experiments)
        use(experiment.study);
}

std::string missingPathOf(const Experiment& experiment) {
    return firstAbsentPath({.experiments = {experiment.withoutResult()}});
}

} // namespace jostle
