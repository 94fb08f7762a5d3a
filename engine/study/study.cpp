#include "study/study.h"

#include "core/threads.h"
#include "data/sets/cifar.h"
#include "data/sets/derived_sources.h"
#include "data/tables/feature_set.h"
#include "data/tables/npy.h"
#include "io/files.h"
#include "io/text.h"
#include "model/given_weights.h"
#include "model/metadata.h"
#include "study/assumptions.h"
#include "study/calibration.h"
#include "study/features.h"
#include "study/fingerprint.h"
#include "study/heads.h"
#include "study/hub_models.h"
#include "study/labelling.h"
#include "study/on_hardware.h"
#include "study/preprocessing_choice.h"
#include "study/sampling.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <filesystem>

namespace jostle {
namespace {

constexpr std::string_view samplePrefix = "sample:";

/// The data as opened, before the model is known.
struct OpenedData {
    Dataset dataset;
    std::optional<ImageSize> size; ///< This is the first image's size.
    bool sizeSuitsAModel = false;
    bool areRows = false;
};

void requireSample(const std::string& name) {
    std::vector<std::string> names;
    for (const SampleModel& sample : sampleModels())
        names.push_back(sample.name);
    if (std::ranges::count(names, name) == 0)
        refuse("There is no {}. The samples are: {}.", name, join(names));
}

Image firstImage(const SampleSource& source, size_t offset) {
    constexpr size_t mostTried = 50;
    for (size_t tried = 0;; ++tried) {
        try {
            return source.read((offset + tried) % source.size());
        } catch (const InputError&) {
            if (tried + 1 == std::min(source.size(), mostTried))
                throw;
        }
    }
}

/// The height and width of a .npy file that holds one image.
std::optional<ImageSize> sizeOfArray(const std::string& path) {
    Shape extents = fileExtension(path) == ".npy" ? readNpy(path).tensor.shape : Shape();
    std::erase(extents, 1);
    if (extents.size() == 3 && (extents[0] == 3 || extents[2] == 3))
        extents.erase(extents[0] == 3 ? extents.begin() : extents.end() - 1);
    return extents.size() == 2 ? std::optional(ImageSize{extents[0], extents[1]}) : std::nullopt;
}

Dataset openSampleData(const std::string& name, const Network& network) {
    if (name == samplePhotos)
        return openDataset({resourcePath("photos")});
    if (name != sampleTrainingData)
        requireSample(name);
    Dataset dataset =
        openDataset({resourcePath(name == sampleTrainingData ? "samples/fashion-train-images-idx3-ubyte.gz"
                                                             : "samples/fashion-images-idx3-ubyte.gz")});
    if (std::ranges::count(network.heads(), "is_top", &Head::name) == 0)
        return dataset;
    // The two-head sample's second label follows from the first: T-shirt, pullover, coat or shirt.
    LabelColumn tops{"is_top", {}};
    for (const std::string& garment : dataset.columns[0].cells)
        tops.cells.emplace_back(garment == "0" || garment == "2" || garment == "4" || garment == "6" ? "1"
                                                                                                     : "0");
    dataset.columns[0].name = "garment";
    dataset.columns.push_back(std::move(tops));
    return dataset;
}

OpenedData openData(const StudyRequest& request, const Network& network) {
    std::vector<std::string> paths = request.data;
    if (paths.empty() && isSampleName(request.model))
        paths = {request.model};
    if (paths.empty() && isHubName(request.model) && network.input().isImage)
        paths = {samplePhotos};
    if (paths.empty())
        return {};
    OpenedData data;
    if (isSampleName(paths.front()) && !request.reading.labelsFile.empty())
        refuse("--labels goes with --data. The bundled images have their own labels.");
    if (isSampleName(paths.front()))
        data.dataset = openSampleData(paths.front(), network);
    else if (request.clientFolders)
        data.dataset = openClientFolders(paths.front(), request.reading);
    else
        data.dataset = openDataset(paths, request.reading);
    const Image first = firstImage(*data.dataset.source, request.offset);
    doubtPixels(data.dataset, first, request.reading);
    data.size = request.reading.transpose ? ImageSize{first.width, first.height}
                                          : ImageSize{first.height, first.width};
    // A camera's full size is never what a classifier was trained on.
    constexpr int64_t largestLikelySide = 640;
    data.sizeSuitsAModel =
        std::max(first.height, first.width) <= largestLikelySide && paths.front() != samplePhotos;
    return data;
}

std::shared_ptr<const Network> openNetwork(const StudyRequest& request, ImageSize size, const Study* previous,
                                           const Control& control) {
    if (previous != nullptr && previous->request.model == request.model &&
        previous->request.inputSize == request.inputSize && previous->request.step == request.step &&
        previous->request.weights == request.weights && previous->request.weightsKey == request.weightsKey &&
        previous->request.architecture == request.architecture &&
        previous->request.inputNode == request.inputNode &&
        previous->request.inputLayout == request.inputLayout &&
        previous->request.outputNodes == request.outputNodes && !previous->network().file().freeSize)
        return previous->loadedNetwork();
    std::string path = request.model;
    if (isSampleName(path)) {
        requireSample(path);
        path = samplePath(path);
    }
    if (isHubName(path)) {
        path = fetchHubModel(path, control);
        control.report("Opening " + modelTitle(request.model), 0);
    }
    ModelFile file = readModel(path, {.size = size,
                                      .sizeIsChosen = request.inputSize.has_value(),
                                      .input = request.inputNode,
                                      .outputs = request.outputNodes,
                                      .step = request.step,
                                      .architecture = request.architecture,
                                      .weightsKey = request.weights.empty() ? request.weightsKey : ""});
    if (!request.weights.empty())
        putWeights(request.weights, request.weightsKey, file);
    try {
        return std::make_shared<const Network>(std::move(file),
                                               InputChoice{request.inputSize, request.inputLayout});
    } catch (const InputError& error) {
        refuse("Can't open {}. {}", fileName(path), error.what());
    }
}

void checkInputSize(Study& study) {
    const InputSpec& input = study.classifier.input();
    const auto& asked = study.request.inputSize;
    if (asked && *asked != ImageSize{input.height, input.width})
        refuse("The model's input is fixed at {}, so it can't take {}×{}.", describe(input.shape),
               asked->height, asked->width);
    if (study.network().file().freeSize) {
        const std::string size = fmt::format("{}x{}", input.height, input.width);
        study.assumptions.push_back(
            settled({.name = "input-size",
                     .value = size,
                     .evidence = "The model leaves it open, so it is the data's size, or a usual one.",
                     .alternatives = {"32x32", "128x128", "224x224", "299x299", "384x384"}},
                    asked ? size : ""));
    }
    if (!asked && study.network().file().freeSize)
        study.warnings.push_back(
            {"input-size-guessed", fmt::format("The model leaves its image size open; {}×{} is used. Set the "
                                               "input size that it was trained on.",
                                               input.height, input.width)});
}

void requireImageInput(const Study& study) {
    if (!study.classifier.input().isImage)
        refuse(
            "The model takes values of shape {}, not images. Give it a table as .csv, .xlsx, .npy or .npz.",
            describe(study.classifier.input().shape));
}

/// `size` is that of the first image, if the samples have sizes of their own.
Fit chooseFit(Study& study, std::optional<ImageSize> size) {
    const StudyRequest& request = study.request;
    const InputSpec& input = study.classifier.input();
    if (request.cropFraction < 0.05 || request.cropFraction > 1)
        refuse("The crop fraction runs from 0.05 to 1; {:g} is outside.", request.cropFraction);
    // Models for photographs are trained on crops; digits, signs and lines of text fill their frame.
    const bool forPhotos = input.height == input.width && input.height >= 96;
    Fit fit{request.resize.value_or(forPhotos || request.cropFraction < 1 ? Resize::Crop : Resize::Stretch),
            request.cropFraction};
    const bool isChosen = request.resize || request.cropFraction != 1;
    const std::optional<Fit> stated = statedFit(study.network());
    if (!isChosen && stated)
        fit = *stated;
    fit.interpolation = statedInterpolation(study.network()).value_or(Interpolation::Bilinear);
    if (!request.interpolation.empty())
        fit.interpolation =
            request.interpolation == "bicubic" ? Interpolation::Bicubic : Interpolation::Bilinear;

    // Stretching and cropping are the same where the image has the model's proportions.
    if (size && size->height * input.width != size->width * input.height) {
        const std::string name = fit.resize == Resize::Crop ? "crop" : "stretch";
        study.assumptions.push_back(
            settled({.name = "resize",
                     .value = name,
                     .source = stated ? Assumption::Source::File : Assumption::Source::Convention,
                     .evidence = stated ? "The model's files state it."
                                        : "It is usual for a model of this input size.",
                     .alternatives = {"stretch", "crop"}},
                    isChosen ? name : ""));
    }
    return fit;
}

void takeSamples(Study& study, const OpenedData& data) {
    const Dataset& dataset = data.dataset;
    const StudyRequest& request = study.request;
    const InputSpec& input = study.classifier.input();
    const size_t total = dataset.source->size();
    if (request.offset >= total)
        refuse("The offset {} is past the end: the set has {}.", request.offset, counted(total, "sample"));
    if (request.limit == size_t{0})
        refuse("The limit must be at least 1.");
    DataReading reading = request.reading;
    if ((reading.transpose || reading.invert) && !input.isImage)
        refuse("--transpose and --invert are for images, and the model takes a row of features.");
    // Rows got their range when they were read.
    if (data.areRows)
        reading.bits.reset();
    study.samples.store = std::make_shared<const ImageStore>(readAs(dataset.source, reading), input,
                                                             chooseFit(study, data.size), request.cacheBytes);
    study.samples.table = dataset.table;
    study.samples.first = request.offset;
    study.samples.count = std::min(total - request.offset, request.limit.value_or(total));
    study.warnings.insert(study.warnings.end(), dataset.warnings.begin(), dataset.warnings.end());
}

} // namespace

void Study::requireSamples() const {
    if (samples.size() == 0 && !classifier.input().isImage)
        refuse("There are no rows to work on. Name a table.");
    if (samples.size() == 0)
        refuse("There are no images to work on. Name an image, a set or a table.");
}

void Study::requireClasses() const {
    if (head().kind == Head::Kind::Regression)
        refuse("The head \"{}\" gives one raw number, not classes. If that is a yes-or-no logit, read it as "
               "one (--lone-logit).",
               head().name);
}

Study openStudy(const StudyRequest& request, const Control& control, const Study* previous) {
    constexpr ImageSize usualSize{224, 224};
    Study study{.request = request, .threads = request.threads > 0 ? request.threads : availableCores()};
    std::shared_ptr<const Network>& network = study.classifier.network;
    network = openNetwork(request, request.inputSize.value_or(usualSize), previous, control);
    control.checkpoint();
    // Only the model can tell whether a table holds features or names images.
    const bool features = request.data.size() == 1 && isFeatureFile(request.data.front(), network->input());
    OpenedData data = features ? OpenedData() : openData(request, *network);
    if (network->file().freeSize && !request.inputSize) {
        std::optional<ImageSize> size = data.sizeSuitsAModel ? data.size : std::nullopt;
        if (features)
            size = sizeOfArray(request.data.front());
        if (size && size != usualSize)
            network = openNetwork(request, *size, previous, control);
    }
    control.checkpoint();
    static std::atomic<uint64_t> openings = 0;
    study.serial = ++openings;
    study.modelHash = previous != nullptr && previous->loadedNetwork() == network
                          ? previous->modelHash
                          : hashOfModel(network->file(), control);
    study.classifier.heads = study.network().heads();
    study.warnings = study.network().file().warnings;
    study.assumptions = study.network().file().assumptions;
    checkInputSize(study);
    chooseHead(study);
    nameClasses(study);
    applyActivation(study);
    if (!request.classesFile.empty())
        study.classesHash = hashOfFile(request.classesFile, control);
    choosePreprocessing(study);

    if (features)
        data = {.dataset = openFeatures(study), .areRows = true};
    else if (data.dataset.source)
        requireImageInput(study);
    if (data.dataset.source) {
        takePartByColumn(data.dataset, request.reading.split, false);
        takeSamples(study, data);
        calibrate(study, attachLabels(study, data.dataset), data.dataset.isExported, control);
        doubtLimit(study);
        drawSample(study);
        addPredictedSets(study, control);
    }
    checkBoundsAreUsed(study);
    notePreprocessing(study);
    noteActivation(study);
    noteUnusedReadings(study);
    // The preprocessing and the labels were settled on the loaded model, so a rule can't sway them.
    return request.hardware.isOn() ? onHardware(std::move(study), request.hardware, control) : study;
}

Study openBeside(const Study& base, const std::string& data) {
    Study study{base.request, base.classifier, Study::Origin::User, base.headIndex, {}, base.threads, {}};
    study.request.data = {data};
    study.request.offset = 0;
    study.request.limit.reset();
    study.request.bounds.clear();
    study.request.folderOrder.clear();
    study.request.reading.split.clear();
    study.request.reading.array.clear();
    if (study.request.data != base.request.data)
        study.request.reading.labelsFile.clear();
    // Test data may be kept by client too, and is then pooled.
    study.request.clientFolders =
        base.request.clientFolders && holdsClientFolders(data, base.request.data.front());
    if (std::error_code ignored; !isSampleName(data) && !std::filesystem::exists(data, ignored))
        refuse("Can't read {}: there is no such file or folder.", data);
    const bool features = isFeatureFile(data, study.classifier.input());
    if (!features)
        requireImageInput(study);
    OpenedData opened = features ? OpenedData{.dataset = openFeatures(study), .areRows = true}
                                 : openData(study.request, study.network());
    const std::vector<std::string>& names = study.samples.featureNames;
    const std::vector<std::string>& wanted = base.samples.featureNames;
    if (const auto [own, other] = std::ranges::mismatch(names, wanted, {}, lowerCase, lowerCase);
        own != names.end() && other != wanted.end())
        refuse("It has the feature \"{}\" where the training data has \"{}\". Give both the same columns in "
               "the same order.",
               *own, *other);
    takePartByColumn(opened.dataset, {}, true);
    study.assumptions = opened.dataset.assumptions;
    takeSamples(study, opened);
    attachLabelsLike(base, study, opened.dataset);
    return study;
}

const std::vector<SampleModel>& sampleModels() {
    static const std::vector<SampleModel> samples = {
        {"sample:fashion", "Fashion CNN"},
        {"sample:fashion-robust", "Fashion CNN, PGD-trained"},
        {"sample:fashion-certified", "Fashion CNN, trained for proofs"},
        {"sample:fashion-two-heads", "Fashion CNN, two heads"}};
    return samples;
}

std::string samplePath(const std::string& name) {
    return resourcePath("samples/" + name.substr(samplePrefix.size()) + ".onnx");
}

bool isSampleName(const std::string& name) {
    return name.starts_with(samplePrefix);
}

bool namesAModel(const std::string& path) {
    return (isSampleName(path) && path != samplePhotos && path != sampleTrainingData) || isHubName(path) ||
           (looksLikeModel(path) && !isCifarBatch(path));
}

std::string modelTitle(const std::string& model) {
    if (const auto sample = std::ranges::find(sampleModels(), model, &SampleModel::name);
        sample != sampleModels().end())
        return sample->title;
    if (const auto offered = std::ranges::find(offeredModels(), model, &HubModel::name);
        offered != offeredModels().end())
        return offered->title;
    // Such names say nothing, and their folders' do.
    const std::string name = fileName(model);
    const std::string folder = fileName(std::filesystem::absolute(model).parent_path());
    return name == "model.json" || name == "model.safetensors" || name == "pytorch_model.bin" ||
                   name == "checkpoint"
               ? folder
               : name;
}

std::string modelTitle(const StudyRequest& request) {
    std::string title = modelTitle(request.model);
    if (!request.weights.empty())
        title += " + " + modelTitle(request.weights);
    return request.hardware.isOn() ? title + " with " + request.hardware.summary() : title;
}

} // namespace jostle
