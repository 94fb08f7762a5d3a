#include "study/study_request.h"

#include "io/text.h"
#include "settings/stored_json.h"
#include "study/study.h"

#include <cmath>
#include <filesystem>

namespace jostle {

template <class Io>
void storedKeys(Io& io, ImageSize& size) {
    io("height", size.height);
    io("width", size.width);
}

namespace {

std::string modelHelp() {
    std::vector<std::string> names;
    for (const SampleModel& sample : sampleModels())
        names.push_back(sample.name);
    return fmt::format("A file or folder (ONNX, PyTorch, Keras, TensorFlow, TensorFlow.js, safetensors),\n"
                       "hub:OWNER/NAME, or one of: {}.",
                       join(names));
}

std::string presetsHelp() {
    std::vector<std::string> lines;
    for (const PreprocessingPreset& preset : preprocessingPresets())
        lines.push_back(fmt::format("{} ({})", preset.values.name, preset.help));
    return join(lines, "\n");
}

ImageSize parseSize(const std::string& text) {
    constexpr double largest = 8192;
    std::vector<int64_t> sides;
    const std::vector<std::string> parts = split(lowerCase(text), 'x');
    for (const std::string& part : parts) {
        const auto side = parseDecimal(part);
        if (parts.size() > 2 || !side || *side < 1 || *side > largest || *side != std::round(*side))
            refuse("--input-size takes HEIGHTxWIDTH, each from 1 to {}, not \"{}\".", largest, text);
        sides.push_back(static_cast<int64_t>(*side));
    }
    return {sides.front(), sides.back()};
}

Field inputSizeField(std::optional<ImageSize>& size) {
    return storedField(
        size, {.key = "input_size",
               .flag = "input-size",
               .help = "The image size, for a model that leaves it open.",
               .placeholder = "HxW",
               .parse = [&size](const Words& words, const Study*) { size = parseSize(words.back()); },
               .spell =
                   [&size](const Study*) {
                       return size ? Words{fmt::format("{}x{}", size->height, size->width)} : Words();
                   }});
}

Field resizeField(std::optional<Resize>& resize) {
    const auto get = [&resize] { return resize ? 1 + static_cast<size_t>(*resize) : 0; };
    const auto set = [&resize](size_t place) {
        resize = place == 0 ? std::nullopt : std::optional(static_cast<Resize>(place - 1));
    };
    return choiceField(get, set,
                       {.key = "resize",
                        .help = "How images get the model's size.",
                        .choices = {"automatic", "stretch", "crop"}});
}

Field dataField(std::vector<std::string>& paths) {
    Field data =
        field(paths, {.key = "data",
                      .help = "Class folders, a folder with labels.csv, IDX files, CIFAR's batches, plain "
                              "images, a zip or tar of those, or a table as .csv, .xlsx, .npy or .npz.",
                      .placeholder = "PATH",
                      .namesInput = true});
    data.form = Field::Form::Text;
    return data;
}

Field labelClassesField(std::map<std::string, std::string>& classes) {
    const auto parse = [&classes](const Words& words, const Study*) {
        for (const std::string& pair : words) {
            const size_t equals = pair.rfind('=');
            if (equals == std::string::npos || equals == 0)
                refuse("--map-label takes LABEL=CLASS, or LABEL= to leave it out, not \"{}\".", pair);
            classes[pair.substr(0, equals)] = pair.substr(equals + 1);
        }
    };
    const auto spell = [&classes](const Study*) {
        Words words;
        for (const auto& [label, name] : classes)
            words.push_back(fmt::format("{}={}", label, name));
        return words;
    };
    return storedField(classes, {.key = "label_classes",
                                 .flag = "map-label",
                                 .help = "The class of a label or folder, or nothing to leave it out.",
                                 .placeholder = "LABEL=CLASS",
                                 .form = Field::Form::Repeated,
                                 .parse = parse,
                                 .spell = spell});
}

bool hasLoneOutput(const Study& study) {
    return study.network().heads()[study.headIndex].kind == Head::Kind::Regression;
}

/// Arrays and IDX files, such as EMNIST's, are where images come transposed.
bool hasImagesInOneFile(const Study& study) {
    const SampleSet& set = study.samples;
    return set.size() > 0 && !set.areFeatures && !study.request.data.empty() && set.path(0).empty();
}

bool hasImages(const Study& study) {
    return study.samples.size() > 0 && !study.samples.areFeatures;
}

/// Folders, arrays, tables of numbers and IDX files can have their labels in another file.
bool takesLabelsFile(const Study& study) {
    const std::vector<std::string>& data = study.request.data;
    if (data.empty() || isSampleName(data.front()) || study.samples.size() == 0)
        return false;
    std::error_code ignored;
    return study.samples.path(0).empty() || std::filesystem::is_directory(data.front(), ignored);
}

// A setting that has a value keeps its control, so that it can be cleared.

bool takesFileColumn(const Study& study) {
    return study.samples.table == SetTable::OfFiles || !study.request.reading.fileColumn.empty();
}

bool takesDroppedColumns(const Study& study) {
    return study.samples.table != SetTable::None || !study.request.reading.dropColumns.empty();
}

bool takesInterpolation(const Study& study) {
    if (!study.request.interpolation.empty())
        return true;
    if (!hasImages(study))
        return false;
    // Image files may each have a size of their own, but the images in one file share theirs.
    if (!study.samples.path(0).empty())
        return true;
    const Image first = study.samples.source(0);
    const InputSpec& input = study.classifier.input();
    return first.height != input.height || first.width != input.width;
}

Fields modelFields(StudyRequest& request) {
    return {
        field(request.model, {.key = "model",
                              .help = modelHelp(),
                              .placeholder = "PATH",
                              .namesInput = true,
                              .isAlwaysCopied = true}),
        field(request.head,
              {.key = "head", .help = "The output to work on. Default: the first.", .placeholder = "NAME"}),
        field(request.classesFile, {.key = "classes",
                                    .help = "Class names, one a line.",
                                    .placeholder = "FILE",
                                    .namesInput = true}),
        field(request.loneLogit,
              {.key = "lone_logit",
               .title = "A yes-or-no logit",
               .help = "Read a single raw output as a yes-or-no logit, not as a regression.",
               .appliesTo = hasLoneOutput}),
        inputSizeField(request.inputSize),
        field(request.inputNode, {.key = "input_node",
                                  .help = "Where a TensorFlow graph begins, when the guess is wrong.",
                                  .placeholder = "NAME"}),
        field(request.outputNodes, {.key = "output_nodes",
                                    .flag = "output-node",
                                    .help = "Where a TensorFlow graph has its scores.",
                                    .placeholder = "NAME"}),
        field(request.step,
              {.key = "step", .help = "The step of a TensorFlow checkpoint. Default: the latest."}),
        field(request.preprocess, {.key = "preprocess", .help = presetsHelp(), .placeholder = "NAME"}),
        field(request.mean, {.key = "mean",
                             .help = "The model gets (pixel - mean) / std, with pixels in 0..1.",
                             .placeholder = "A[,B,C]"}),
        field(request.deviation, {.key = "std", .help = "See --mean.", .placeholder = "A[,B,C]"})};
}

Fields dataFields(StudyRequest& request) {
    return {
        resizeField(request.resize),
        field(request.cropFraction, {.key = "crop_fraction",
                                     .help = "The share of the centre crop to keep, such as 0.875.",
                                     .minimum = 0.05,
                                     .maximum = 1}),
        dataField(request.data),
        field(request.labelColumns, {.key = "label_columns",
                                     .flag = "label-column",
                                     .help = "Where the labels are, when the guess is wrong.",
                                     .placeholder = "[HEAD=]NAME"}),
        field(request.labelOffset, {.key = "label_offset",
                                    .help = "Add N to numeric labels, when the guess is wrong.",
                                    .minimum = -1e6,
                                    .maximum = 1e6}),
        labelClassesField(request.labelClasses),
        field(request.clientColumn,
              {.key = "client_column",
               .help = "A column that names clients, and so is neither a feature nor a label.",
               .placeholder = "NAME"}),
        field(request.clientFolders,
              {.key = "client_folders",
               .help = "The data has a folder for each client, and these are pooled."}),
        field(request.bounds,
              {.key = "bounds",
               .help = "What attacks keep a table's features within; data is each one's range in the table.",
               .placeholder = "LOW,HIGH|data"}),
        field(request.offset, {.key = "offset", .help = "Use samples N onward."}),
        field(request.limit, {.key = "limit", .help = "Use at most N samples.", .minimum = 1}),
        field(request.dropUnfitLabels,
              {.key = "drop_unfit_labels",
               .help = "Go on without labels that don't fit the model, with a warning."})};
}

/// These settle what would otherwise be guessed about the model.
Fields modelReadingFields(StudyRequest& request) {
    return {
        wordField(
            request.channels,
            {.key = "channels",
             .help = "The order of the model's colours. --mean and --std stay in the order red, green, blue.",
             .choices = {"rgb", "bgr"}}),
        wordField(request.activation, {.key = "activation",
                                       .help = "What the head's scores mean, where the model doesn't say.",
                                       .choices = {"softmax", "sigmoid", "multi-label", "regression"}}),
        wordField(request.classNames, {.key = "class_names",
                                       .help = "The names for 1,000 or 1,001 classes that have none.",
                                       .choices = {"imagenet", "numbers"}}),
        wordField(
            request.inputLayout,
            {.key = "input_layout",
             .help = "Whether the model's channels come first or last, where its input doesn't show it.",
             .choices = {"chw", "hwc"}})};
}

Fields weightsFields(StudyRequest& request) {
    return {
        field(request.weights,
              {.key = "weights",
               .title = "Weights",
               .help = "A file of weights to put into the model, by name and shape.",
               .placeholder = "FILE",
               .namesInput = true,
               .appliesTo = [](const Study& study) { return !study.request.weights.empty(); }}),
        field(request.weightsKey, {.key = "weights_key",
                                   .help = "The weights to take from a PyTorch checkpoint that has several.",
                                   .placeholder = "KEY"}),
        field(request.architecture,
              {.key = "architecture",
               .help = "The forward pass of a file of weights alone, when the guess is wrong.",
               .placeholder = "NAME"})};
}

/// These settle what would otherwise be guessed about the data.
Fields dataReadingFields(StudyRequest& request) {
    DataReading& reading = request.reading;
    return {
        field(request.sample, {.key = "sample",
                               .help = "Draw N samples at random, and keep the classes' shares.",
                               .minimum = 1}),
        field(request.sampleSeed, {.key = "sample_seed", .help = "The seed of that draw. Default: --seed."}),
        wordField(reading.split, {.key = "split",
                                  .help = "The part to use, of a set that has several.",
                                  .choices = {"train", "validation", "test", "all"}}),
        field(reading.array,
              {.key = "array",
               .help = "The array of an .npz file, or the sheet of an .xlsx file, that has the samples.",
               .placeholder = "NAME"}),
        field(reading.labelsFile,
              {.key = "labels",
               .title = "Labels file",
               .help = "A table that names the folder's images, or one label for each row of an array.",
               .placeholder = "FILE",
               .namesInput = true,
               .appliesTo = takesLabelsFile}),
        field(reading.fileColumn, {.key = "file_column",
                                   .title = "Column of file names",
                                   .help = "The column that names the images.",
                                   .placeholder = "NAME",
                                   .appliesTo = takesFileColumn}),
        field(reading.dropColumns, {.key = "drop_columns",
                                    .flag = "drop-column",
                                    .title = "Columns to leave out",
                                    .help = "A column that is neither a feature nor a label.",
                                    .placeholder = "NAME",
                                    .appliesTo = takesDroppedColumns}),
        wordField(request.folderOrder, {.key = "folder_order",
                                        .help = "Whether a numbered folder is the class of that number, or "
                                                "has its place in the order 0, 1, 10, 2.",
                                        .choices = {"numeric", "text"}}),
        wordField(
            reading.header,
            {.key = "header", .help = "Whether a table of numbers has a header.", .choices = {"yes", "no"}}),
        wordField(reading.comma, {.key = "comma",
                                  .help = "What a comma inside a number marks.",
                                  .choices = {"decimal", "thousands"}}),
        wordField(reading.layout, {.key = "data_layout",
                                   .help = "Whether the channels of arrays and rows come first or last.",
                                   .choices = {"chw", "hwc"}}),
        field(reading.transpose, {.key = "transpose",
                                  .title = "Swap height and width",
                                  .help = "Swap each image's height and width.",
                                  .appliesTo = hasImagesInOneFile}),
        field(reading.invert, {.key = "invert",
                               .title = "Take each image's negative",
                               .help = "Take each image's negative, as for black digits on white.",
                               .appliesTo = hasImages}),
        wordField(reading.background,
                  {.key = "background",
                   .help = "What shows through a transparent image. With none, the alpha channel is dropped.",
                   .choices = {"none", "white", "black"}}),
        field(reading.bits, {.key = "bits",
                             .help = "How many bits the images use, such as 12 in a 16-bit file.",
                             .minimum = 1,
                             .maximum = 16}),
        wordField(request.interpolation, {.key = "interpolation",
                                          .title = "Resizing filter",
                                          .help = "The filter that resizes images.",
                                          .choices = {"bilinear", "bicubic"},
                                          .appliesTo = takesInterpolation})};
}

Fields sinceVersion(int version, Fields fields) {
    for (Field& field : fields)
        field.sinceVersion = version;
    return fields;
}

} // namespace

Fields fieldsOf(StudyRequest& request) {
    return joined(
        {underHeading("Model", joined({modelFields(request), sinceVersion(2, modelReadingFields(request)),
                                       sinceVersion(3, weightsFields(request))})),
         underHeading("Data", joined({dataFields(request), sinceVersion(2, dataReadingFields(request))})),
         underHeading("Hardware", sinceVersion(4, fieldsOf(request.hardware))), machineFieldsOf(request)});
}

Fields machineFieldsOf(StudyRequest& request) {
    constexpr int bytesToMebibytes = 20;
    const auto parseCache = [&request](const Words& words, const Study*) {
        size_t mebibytes = 0;
        field(mebibytes, {.flag = "cache-mb", .maximum = 1e9}).parse(words, nullptr);
        request.cacheBytes = mebibytes << bytesToMebibytes;
    };
    const auto spellCache = [&request](const Study*) {
        return Words{std::to_string(request.cacheBytes >> bytesToMebibytes)};
    };
    const auto spellThreads = [&request](const Study*) {
        return request.threads == 0 ? Words() : Words{std::to_string(request.threads)};
    };
    return underHeading("Running", {field(request.threads, {.flag = "threads",
                                                            .help = "Default: all cores.",
                                                            .minimum = 1,
                                                            .maximum = 1024,
                                                            .spell = spellThreads}),
                                    {.flag = "cache-mb",
                                     .help = "How many MiB of decoded images to keep.",
                                     .placeholder = "N",
                                     .parse = parseCache,
                                     .spell = spellCache}});
}

} // namespace jostle
