#include "experiments/study.h"

#include "core/files.h"
#include "core/parallel.h"
#include "core/text.h"
#include "data/npy.h"
#include "experiments/calibration.h"
#include "experiments/labelling.h"
#include "model/metadata.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

constexpr std::string_view samplePrefix = "sample:";

/// One sample that is already in memory.
class OneSample final : public SampleSource {
public:
    OneSample(std::string path, Image image) : path_(std::move(path)), image_(std::move(image)) {}
    size_t size() const override { return 1; }
    std::string name(size_t) const override { return fileName(path_); }
    std::string path(size_t) const override { return path_; }
    Image read(size_t) const override { return image_; }

private:
    std::string path_;
    Image image_;
};

/// The data as opened, before the model is known.
struct OpenedData {
    Dataset dataset;
    std::optional<NpyArray> array;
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

OpenedData openData(const StudyRequest& request) {
    std::vector<std::string> paths = request.data;
    if (paths.empty() && isSampleName(request.model))
        paths = {request.model};
    if (paths.empty())
        return {};
    if (isSampleName(paths.front())) {
        requireSample(paths.front());
        paths = {resourcePath("samples/fashion-images-idx3-ubyte.gz")};
    }
    OpenedData data;
    if (paths.size() == 1 && fileExtension(paths.front()) == ".npy") {
        data.array = readNpy(paths.front());
        Shape extents = data.array->tensor.shape;
        std::erase(extents, 1);
        if (extents.size() == 3 && (extents[0] == 3 || extents[2] == 3))
            extents.erase(extents[0] == 3 ? extents.begin() : extents.end() - 1);
        if (extents.size() == 2)
            data.size = {extents[0], extents[1]};
        return data;
    }
    data.dataset = openDataset(paths);
    // A camera's full size is never what a classifier was trained on.
    constexpr int64_t largestLikelySide = 640;
    if (const ImageSize size = sizeOfFirstImage(*data.dataset.source, request.offset);
        std::max(size.height, size.width) <= largestLikelySide)
        data.size = size;
    return data;
}

std::shared_ptr<const Network> openNetwork(const StudyRequest& request, ImageSize size,
                                           const Study* previous) {
    if (previous != nullptr && previous->request.model == request.model &&
        previous->request.inputSize == request.inputSize && !previous->network().file().freeSize)
        return previous->classifier.network;
    std::string path = request.model;
    if (isSampleName(path)) {
        requireSample(path);
        path = resourcePath("samples/" + path.substr(samplePrefix.size()) + ".onnx");
    }
    ModelFile file = readModel(path, size);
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

void takeArray(Study& study, OpenedData& data) {
    const StudyRequest& request = study.request;
    const InputSpec& input = study.classifier.input();
    Tensor& tensor = data.array->tensor;
    const std::string name = fileName(request.data.front());
    const auto wide = [](Shape shape) {
        std::erase(shape, 1);
        return shape;
    };
    if (tensor.values.size() != input.count() ||
        (wide(tensor.shape) != wide(input.shape) && wide(input.shape).size() > 1))
        refuse("{} has the shape {}, but the model takes {}.", name, describe(tensor.shape),
               describe(input.shape));
    if (!std::ranges::all_of(tensor.values, [](float value) { return std::isfinite(value); }))
        refuse("{} holds values that are not finite.", name);

    Preprocessing& preprocessing = study.classifier.preprocessing;
    const bool levels = data.array->storedAsBytes && preprocessing.bounded;
    for (float& value : tensor.values)
        value = levels ? fromLevel(static_cast<int>(value)) : value;
    const auto [least, most] = std::ranges::minmax(tensor.values);
    if (preprocessing.bounded && (least < 0 || most > 1)) {
        if (!study.preprocessingIsGuessed())
            refuse("{} has values from {:g} to {:g}, but pixels run from 0 to 1. Choose the preprocessing "
                   "\"none\" to feed it as it is.",
                   name, least, most);
        preprocessing = presetNamed("none", input.channels);
    }
    Image image = fromModelLayout(tensor.values, input);
    image.eightBit = levels;
    data.dataset = {std::make_shared<OneSample>(request.data.front(), std::move(image))};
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
    const Fit fit{
        request.resize.value_or(forPhotos || request.cropFraction < 1 ? Resize::Crop : Resize::Stretch),
        request.cropFraction};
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
        study.preprocessingOrigin = stated ? Study::Origin::Metadata : Study::Origin::Convention;
    }
}

} // namespace

void Study::requireSamples() const {
    if (samples.size() == 0)
        refuse("There are no images to work on. Name an image or a set.");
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
    OpenedData data = openData(request);
    control.checkpoint();
    study.classifier.network =
        openNetwork(request, request.inputSize.value_or(data.size.value_or(usualSize)), previous);
    control.checkpoint();
    study.classifier.heads = study.network().heads();
    study.warnings = study.network().file().warnings;
    checkInputSize(study);
    chooseHead(study);
    nameClasses(study);
    choosePreprocessing(study);

    if (data.array)
        takeArray(study, data);
    else if (data.dataset.source && !study.classifier.input().isImage)
        refuse("The model takes values of shape {}, not images. Give it one sample as a .npy file.",
               describe(study.classifier.input().shape));
    if (data.dataset.source) {
        takeSamples(study, data.dataset);
        calibrate(study, attachLabels(study, data.dataset), control);
    }
    if (study.preprocessingIsGuessed())
        study.warnings.push_back(guessWarning(study));
    return study;
}

const std::vector<SampleModel>& sampleModels() {
    static const std::vector<SampleModel> samples = {{"sample:fashion", "Fashion CNN"},
                                                     {"sample:fashion-robust", "Fashion CNN, PGD-trained"}};
    return samples;
}

bool isSampleName(const std::string& name) {
    return name.starts_with(samplePrefix);
}

std::string modelTitle(const std::string& model) {
    const auto sample = std::ranges::find(sampleModels(), model, &SampleModel::name);
    return sample != sampleModels().end() ? sample->title : fileName(model);
}

} // namespace jostle
