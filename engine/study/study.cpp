#include "study/study.h"

#include "core/threads.h"
#include "data/feature_set.h"
#include "data/npy.h"
#include "io/files.h"
#include "io/text.h"
#include "model/metadata.h"
#include "study/calibration.h"
#include "study/features.h"
#include "study/fingerprint.h"
#include "study/hub_models.h"
#include "study/labelling.h"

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
    std::optional<ImageSize> size;
};

void requireSample(const std::string& name) {
    std::vector<std::string> names;
    for (const SampleModel& sample : sampleModels())
        names.push_back(sample.name);
    if (std::ranges::count(names, name) == 0)
        refuse("There is no {}. The samples are: {}.", name, join(names));
}

ImageSize sizeOfFirstImage(const SampleSource& source, size_t offset) {
    constexpr size_t mostTried = 50;
    for (size_t tried = 0;; ++tried) {
        try {
            const Image image = source.read((offset + tried) % source.size());
            return {image.height, image.width};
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
    if (isSampleName(paths.front()))
        data.dataset = openSampleData(paths.front(), network);
    else if (request.clientFolders)
        data.dataset = openClientFolders(paths.front());
    else
        data.dataset = openDataset(paths);
    // A camera's full size is never what a classifier was trained on.
    constexpr int64_t largestLikelySide = 640;
    if (const ImageSize size = sizeOfFirstImage(*data.dataset.source, request.offset);
        std::max(size.height, size.width) <= largestLikelySide && paths.front() != samplePhotos)
        data.size = size;
    return data;
}

std::shared_ptr<const Network> openNetwork(const StudyRequest& request, ImageSize size, const Study* previous,
                                           const Control& control) {
    if (previous != nullptr && previous->request.model == request.model &&
        previous->request.inputSize == request.inputSize && previous->request.step == request.step &&
        previous->request.inputNode == request.inputNode &&
        previous->request.outputNodes == request.outputNodes && !previous->network().file().freeSize)
        return previous->classifier.network;
    std::string path = request.model;
    if (isSampleName(path)) {
        requireSample(path);
        path = samplePath(path);
    }
    if (isHubName(path)) {
        path = fetchHubModel(path, control);
        control.report("Opening " + modelTitle(request.model), 0);
    }
    ModelFile file = readModel(
        path, {size, request.inputSize.has_value(), request.inputNode, request.outputNodes, request.step});
    try {
        return std::make_shared<const Network>(std::move(file), request.inputSize);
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
    if (!asked && study.network().file().freeSize)
        study.warnings.push_back(
            {"input-size-guessed", fmt::format("The model leaves its image size open; {}×{} is used. Set the "
                                               "input size that it was trained on.",
                                               input.height, input.width)});
}

void chooseHead(Study& study) {
    std::vector<std::string> names;
    for (Head& head : study.classifier.heads) {
        names.push_back(head.name);
        if (study.request.loneLogit && head.kind == Head::Kind::Regression) {
            head.kind = Head::Kind::Sigmoid;
            head.classes = ClassNames::numbered(2);
        }
    }
    const auto found =
        study.request.head.empty() ? names.begin() : std::ranges::find(names, study.request.head);
    if (found == names.end())
        refuse("The model has no head \"{}\". It has: {}.", study.request.head, join(names));
    study.headIndex = static_cast<size_t>(found - names.begin());
}

void requireImageInput(const Study& study) {
    if (!study.classifier.input().isImage)
        refuse("The model takes values of shape {}, not images. Give it a table as .csv, .npy or .npz.",
               describe(study.classifier.input().shape));
}

void takeSamples(Study& study, const Dataset& dataset) {
    const StudyRequest& request = study.request;
    const InputSpec& input = study.classifier.input();
    const size_t total = dataset.source->size();
    if (request.offset >= total)
        refuse("The offset {} is past the end: the set has {}.", request.offset, counted(total, "sample"));
    if (request.limit == size_t{0})
        refuse("The limit must be at least 1.");
    if (request.cropFraction < 0.05 || request.cropFraction > 1)
        refuse("The crop fraction runs from 0.05 to 1; {:g} is outside.", request.cropFraction);

    // Models for photographs are trained on crops; digits, signs and lines of text fill their frame.
    const bool forPhotos = input.height == input.width && input.height >= 96;
    Fit fit{request.resize.value_or(forPhotos || request.cropFraction < 1 ? Resize::Crop : Resize::Stretch),
            request.cropFraction};
    if (!request.resize && request.cropFraction == 1)
        fit = statedFit(study.network()).value_or(fit);
    study.samples.store = std::make_shared<const ImageStore>(dataset.source, input, fit, request.cacheBytes);
    study.samples.first = request.offset;
    study.samples.count = std::min(total - request.offset, request.limit.value_or(total));
    study.warnings.insert(study.warnings.end(), dataset.warnings.begin(), dataset.warnings.end());
}

void choosePreprocessing(Study& study) {
    const StudyRequest& request = study.request;
    const InputSpec& input = study.classifier.input();
    Preprocessing& preprocessing = study.classifier.preprocessing;
    if (!request.preprocess.empty())
        preprocessing = presetNamed(request.preprocess, input.channels);
    if (!request.mean.empty() || !request.deviation.empty()) {
        if (preprocessing.name != "unit" && preprocessing.name != "none")
            refuse("The preprocessing \"{}\" has its own mean and std. Give the preset or the numbers, not "
                   "both.",
                   request.preprocess);
        preprocessing.bounded = preprocessing.bounded && input.isImage;
        preprocessing = customised(preprocessing, request.mean, request.deviation, input.channels);
    } else if (request.preprocess.empty()) {
        const auto stated = statedPreprocessing(study.network());
        preprocessing = stated ? *stated : conventionalPreprocessing(study.network());
        if (!stated)
            study.preprocessingOrigin = Study::Origin::Convention;
        else if (statesAGuess(study.network()))
            study.preprocessingOrigin = Study::Origin::SavedGuess;
        else
            study.preprocessingOrigin = Study::Origin::Metadata;
    }
}

} // namespace

void Study::requireSamples() const {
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
        if (const auto size = features ? sizeOfArray(request.data.front()) : data.size;
            size && size != usualSize)
            network = openNetwork(request, *size, previous, control);
    }
    control.checkpoint();
    static std::atomic<uint64_t> openings = 0;
    study.serial = ++openings;
    study.modelHash = previous != nullptr && previous->classifier.network == network
                          ? previous->modelHash
                          : hashOfModel(network->file(), control);
    study.classifier.heads = study.network().heads();
    study.warnings = study.network().file().warnings;
    checkInputSize(study);
    chooseHead(study);
    nameClasses(study);
    if (!request.classesFile.empty())
        study.classesHash = hashOfFile(request.classesFile, control);
    choosePreprocessing(study);

    if (features)
        data.dataset = openFeatures(study);
    else if (data.dataset.source)
        requireImageInput(study);
    if (data.dataset.source) {
        takeSamples(study, data.dataset);
        calibrate(study, attachLabels(study, data.dataset), control);
    }
    checkBoundsAreUsed(study);
    if (study.preprocessingIsGuessed())
        study.warnings.push_back(guessWarning(study));
    return study;
}

Study openBeside(const Study& base, const std::string& data) {
    Study study{base.request, base.classifier, Study::Origin::User, base.headIndex, {}, base.threads, {}};
    study.request.data = {data};
    study.request.offset = 0;
    study.request.limit.reset();
    study.request.bounds.clear();
    // Test data may be kept by client too, and is then pooled.
    study.request.clientFolders =
        base.request.clientFolders && holdsClientFolders(data, base.request.data.front());
    if (std::error_code ignored; !isSampleName(data) && !std::filesystem::exists(data, ignored))
        refuse("Can't read {}: there is no such file or folder.", data);
    const bool features = isFeatureFile(data, study.classifier.input());
    if (!features)
        requireImageInput(study);
    const Dataset dataset = features ? openFeatures(study) : openData(study.request, study.network()).dataset;
    const std::vector<std::string>& names = study.samples.featureNames;
    const std::vector<std::string>& wanted = base.samples.featureNames;
    if (const auto [own, other] = std::ranges::mismatch(names, wanted, {}, lowerCase, lowerCase);
        own != names.end() && other != wanted.end())
        refuse("It has the feature \"{}\" where the training data has \"{}\". Give both the same columns in "
               "the same order.",
               *own, *other);
    takeSamples(study, dataset);
    attachLabelsLike(base, study, dataset);
    return study;
}

const std::vector<SampleModel>& sampleModels() {
    static const std::vector<SampleModel> samples = {{"sample:fashion", "Fashion CNN"},
                                                     {"sample:fashion-robust", "Fashion CNN, PGD-trained"},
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
           looksLikeModel(path);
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
    return name == "model.json" || name == "model.safetensors" || name == "checkpoint" ? folder : name;
}

} // namespace jostle
