#include "document/loading.h"

#include "data/labels/labels_beside.h"
#include "document/confirmed_choices.h"
#include "formats/state_dict.h"
#include "project/reopening.h"
#include "study/on_hardware.h"

#include <algorithm>

namespace jostle {

Scale placeholderScale() {
    return {{0, 0.01, 0.1, 1}};
}

StudyRequest withModel(const StudyRequest& current, const std::string& model) {
    StudyRequest request{.model = model, .threads = current.threads, .cacheBytes = current.cacheBytes};
    if (!isSampleName(model)) {
        request.data = current.data;
        request.offset = current.data.empty() ? 0 : current.offset;
        request.limit = current.data.empty() ? std::nullopt : current.limit;
        request.clientColumn = current.clientColumn;
        request.clientFolders = current.clientFolders;
        request.reading = current.reading;
        request.sample = current.data.empty() ? std::nullopt : current.sample;
        request.sampleSeed = current.sampleSeed;
    }
    return request;
}

StudyRequest withWeights(StudyRequest request, const std::string& weights) {
    request.weights = weights;
    request.weightsKey.clear();
    return request;
}

void setData(StudyRequest& request, std::vector<std::string> paths) {
    request.data = std::move(paths);
    request.labelColumns.clear();
    request.labelOffset.reset();
    request.labelClasses.clear();
    request.bounds.clear();
    request.clientColumn.clear();
    request.clientFolders = false;
    request.offset = 0;
    request.limit.reset();
    request.sample.reset();
    request.folderOrder.clear();
    request.reading = {};
    takeLabelsFile(request.data, request.reading);
}

bool Load::changesOnlyHardware() const {
    if (!sameFiles || !lender || isConfirmed || request.hardware == lender->request.hardware)
        return false;
    StudyRequest rest = request;
    rest.hardware = lender->request.hardware;
    return rest == lender->request;
}

Loaded openFiles(Load load, const Control& control) {
    if (load.changesOnlyHardware()) {
        auto study = std::make_shared<const Study>(onHardware(*load.lender, load.request.hardware, control));
        const std::optional<View> view = load.setup ? std::optional(load.setup(*study, {})) : std::nullopt;
        return {.study = std::move(study), .view = view, .onlyHardwareChanged = true};
    }
    if (!load.picture.isNull() && !load.picture.save(QString::fromStdString(load.request.data.front())))
        refuse("Can't keep the pasted image: the temporary folder is full or read-only.");
    const auto open = [&] { return openStudy(load.request, control, load.lender.get()); };
    Study study;
    try {
        study = open();
    } catch (const WeightsOnly& asModel) {
        if (!load.asWeights)
            throw;
        load.request = *load.asWeights;
        try {
            study = open();
        } catch (const InputError& asWeights) {
            refuse("{} {}", asModel.what(), asWeights.what());
        }
    } catch (const InputError& error) {
        if (!load.imagesAreOptional || load.request.data.empty())
            throw;
        setData(load.request, {});
        study = open();
        study.warnings.push_back({"images-closed", fmt::format("The images were closed. {}", error.what())});
    }

    Loaded loaded{.project = load.project};
    if (load.isConfirmed)
        rememberChoices(study);
    // An experiment states all that it needs, and a model that stays open keeps the settings that it has.
    if (!load.project && !load.lender && isRemembered(study)) {
        try {
            if (const StudyRequest remembered = withRememberedChoices(study); remembered != study.request) {
                Study reopened = openStudy(remembered, control, &study);
                std::ranges::copy_if(study.warnings, std::back_inserter(reopened.warnings),
                                     [](const Warning& warning) { return warning.code == "images-closed"; });
                study = std::move(reopened);
                loaded.asRemembered = true;
            }
        } catch (const InputError& error) {
            study.warnings.push_back(
                {"choices-unused",
                 fmt::format("What you confirmed for this model before is not used. {}", error.what())});
        }
    }
    if (load.project) {
        for (Warning change : prepareToShow(*load.project, study, control)) {
            change.message += " The results are computed again; the stored curves are pinned beside them.";
            study.warnings.push_back(change);
            loaded.changedSinceStored = true;
        }
        loaded.view = load.project->view;
    }
    if (load.project && load.project->ranges) {
        loaded.epsScales = load.project->ranges->eps;
        loaded.noiseScale = load.project->ranges->gaussian;
    } else {
        loaded.epsScales = suggestEpsScales(study, control);
        const auto& weights = study.network().graph().weights;
        const bool hasKernels = std::ranges::count(weights, Role::Kernel, &WeightInfo::role) > 0;
        loaded.noiseScale = hasKernels ? suggestNoiseScale(study, {}, control) : placeholderScale();
    }
    if (load.setup)
        loaded.view = load.setup(study, loaded.epsScales);
    loaded.study = std::make_shared<const Study>(std::move(study));
    return loaded;
}

} // namespace jostle
