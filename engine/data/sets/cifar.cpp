#include "data/sets/cifar.h"

#include "data/labels/class_names.h"
#include "io/files.h"
#include "io/pickle.h"
#include "io/text.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace jostle {
namespace {

constexpr int64_t cifarSide = 32;
constexpr size_t cifarPlane = cifarSide * cifarSide;
constexpr size_t cifarImageBytes = 3 * cifarPlane;

/// One of the labels that each image has, and the places that the two forms keep it in.
struct CifarLabel {
    std::string column;
    std::string key;
    int64_t classes;
    size_t byte;
    std::string namesColumn;
    std::string namesText;
    std::string namesPickle;
    std::string namesKey;
};

const std::vector<CifarLabel> cifar10Labels{
    {"label", "labels", 10, 0, "label_name", "batches.meta.txt", "batches.meta", "label_names"}};
const std::vector<CifarLabel> cifar100Labels{
    {"label", "fine_labels", 100, 1, "label_name", "fine_label_names.txt", "meta", "fine_label_names"},
    {"coarse_label", "coarse_labels", 20, 0, "coarse_label_name", "coarse_label_names.txt", "meta",
     "coarse_label_names"}};

struct CifarBatch {
    const std::vector<CifarLabel>* kind = &cifar10Labels;
    std::string levels;
    /// This has the numbers of all images for each of the kind's labels.
    std::vector<std::vector<int64_t>> labels;
};

class CifarImages final : public SampleSource {
public:
    explicit CifarImages(std::string levels) : levels_(std::move(levels)) {}

    size_t size() const override { return levels_.size() / cifarImageBytes; }
    std::string name(size_t index) const override { return fmt::format("image {}", index); }

    Image read(size_t index) const override {
        Image image{.height = cifarSide,
                    .width = cifarSide,
                    .channels = 3,
                    .pixels = std::vector<float>(cifarImageBytes),
                    .eightBit = true};
        // The file has all of red, then all of green, and then all of blue.
        for (size_t at = 0; at < cifarImageBytes; ++at)
            image.pixels[at % cifarPlane * 3 + at / cifarPlane] =
                fromLevel(static_cast<uint8_t>(levels_[index * cifarImageBytes + at]));
        return image;
    }

private:
    std::string levels_;
};

bool hasCifar10Name(const std::string& name) {
    return matchesGlob("data_batch_?", name) || matchesGlob("data_batch_?.bin", name) ||
           name == "test_batch" || name == "test_batch.bin";
}

bool hasCifar100Name(const std::string& name) {
    return name == "train" || name == "test" || name == "train.bin" || name == "test.bin";
}

CifarBatch binaryBatch(std::string_view bytes, const std::string& name) {
    const bool fitsTen = bytes.size() % (cifarImageBytes + 1) == 0;
    const bool isHundred = !hasCifar10Name(name) && !fitsTen;
    CifarBatch batch{.kind = isHundred ? &cifar100Labels : &cifar10Labels};
    const size_t labels = batch.kind->size();
    const size_t record = labels + cifarImageBytes;
    if (bytes.empty() || bytes.size() % record != 0)
        refuse("It is cut short: its {} are no whole number of records of {}.", counted(bytes.size(), "byte"),
               record);
    batch.labels.resize(labels);
    for (size_t at = 0; at < bytes.size(); at += record) {
        for (size_t label = 0; label < labels; ++label)
            batch.labels[label].push_back(static_cast<uint8_t>(bytes[at + (*batch.kind)[label].byte]));
        batch.levels += bytes.substr(at + labels, cifarImageBytes);
    }
    return batch;
}

/// Python 3 writes bytes as a call under protocol 2, and that goes for keys and names too.
std::string pickledText(const pickle::Value& value) {
    return value.isString() ? std::string(value.asString()) : value.asBytes();
}

const pickle::Value* findEntry(const pickle::Value& dict, std::string_view key) {
    for (const auto& [name, value] : dict.entries)
        if (pickledText(*name) == key)
            return value;
    return nullptr;
}

const pickle::Value& entryOf(const pickle::Value& dict, std::string_view key) {
    const pickle::Value* value = findEntry(dict, key);
    if (value == nullptr)
        refuse("It has no \"{}\".", key);
    return *value;
}

/// NumPy pickles an array as an empty one with a state, or from protocol 5 on as a call with its bytes.
std::string pickledLevels(const pickle::Value& array) {
    const bool hasState = array.text.ends_with("._reconstruct") && array.state != nullptr;
    if (array.kind != pickle::Value::Kind::Object || (!hasState && !array.text.ends_with("._frombuffer")))
        refuse("Its \"data\" is not an array.");
    const Shape shape = (hasState ? array.state->item(1) : array.item(2)).asIntegers();
    const pickle::Value& type = hasState ? array.state->item(2) : array.item(1);
    const bool isByRows = hasState ? array.state->item(3).asInteger() == 0 : array.item(3).asString() == "C";
    if (type.item(0).asString() != "u1" || !isByRows || shape.size() != 2 || shape[0] < 1 ||
        shape[1] != int64_t{cifarImageBytes})
        refuse("Its \"data\" does not have a row of {} bytes for each image.", cifarImageBytes);
    std::string levels = (hasState ? array.state->item(4) : array.item(0)).asBytes();
    if (levels.size() % cifarImageBytes != 0 ||
        levels.size() / cifarImageBytes != static_cast<size_t>(shape[0]))
        refuse("Its \"data\" does not have the {} values of its shape.", describe(shape));
    return levels;
}

CifarBatch pickledBatch(std::string_view bytes) {
    const pickle::Pickle file(bytes,
                              {"numpy.core.multiarray._reconstruct", "numpy._core.multiarray._reconstruct",
                               "numpy.core.numeric._frombuffer", "numpy._core.numeric._frombuffer",
                               "numpy.ndarray", "numpy.dtype", "_codecs.encode"});
    CifarBatch batch{.kind =
                         findEntry(file.root(), "fine_labels") != nullptr ? &cifar100Labels : &cifar10Labels,
                     .levels = pickledLevels(entryOf(file.root(), "data"))};
    for (const CifarLabel& label : *batch.kind) {
        const std::vector<int64_t>& numbers =
            batch.labels.emplace_back(entryOf(file.root(), label.key).asIntegers());
        if (numbers.size() != batch.levels.size() / cifarImageBytes)
            refuse("It has {} for {}.", counted(numbers.size(), "label"),
                   counted(batch.levels.size() / cifarImageBytes, "image"));
    }
    return batch;
}

CifarBatch readBatch(const std::string& path) {
    const std::string bytes = readFile(path);
    try {
        CifarBatch batch = pickle::probe(bytes) ? pickledBatch(bytes) : binaryBatch(bytes, fileName(path));
        for (size_t label = 0; label < batch.labels.size(); ++label)
            for (const int64_t number : batch.labels[label])
                if (const int64_t classes = (*batch.kind)[label].classes; number < 0 || number >= classes)
                    refuse("It has the label {}, where there are {} classes.", number, classes);
        return batch;
    } catch (const InputError& error) {
        refuse("Can't read {} as a batch of CIFAR. {}", fileName(path), error.what());
    }
}

/// Returns no names if the folder has no file of them.
std::vector<std::string> cifarClassNames(const std::filesystem::path& folder, const CifarLabel& label) {
    std::error_code ignored;
    const bool isText = std::filesystem::is_regular_file(folder / label.namesText, ignored);
    const std::string path = folder / (isText ? label.namesText : label.namesPickle);
    if (!std::filesystem::is_regular_file(path, ignored))
        return {};
    std::vector<std::string> names = isText ? readClassList(path) : std::vector<std::string>();
    try {
        if (!isText) {
            const std::string bytes = readFile(path);
            const pickle::Pickle file(bytes, {"_codecs.encode"});
            for (const pickle::Value* name : entryOf(file.root(), label.namesKey).items)
                names.push_back(pickledText(*name));
        }
        if (std::ssize(names) != label.classes)
            refuse("It has {} for {} classes.", counted(names.size(), "name"), label.classes);
    } catch (const InputError& error) {
        refuse("Can't read the names of the classes in {}. {}", fileName(path), error.what());
    }
    return names;
}

} // namespace

bool isCifarBatch(const std::string& path) {
    std::error_code error;
    const uint64_t size = std::filesystem::file_size(path, error);
    if (error)
        return false;
    const std::string name = fileName(path);
    if (hasCifar10Name(name))
        return true;
    // A file that can't be read is refused by whoever opens it, and not here.
    std::string start(128, '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    if (pickle::probe(start))
        return hasCifar100Name(name) || start.find("batch_label") != std::string::npos ||
               start.find("filenames") != std::string::npos;
    // A binary batch has no mark of its own, but an odd size, and a small number first.
    const bool hasWholeRecords =
        size > 0 && (size % (cifarImageBytes + 1) == 0 || size % (cifarImageBytes + 2) == 0);
    return fileExtension(path) == ".bin" &&
           (hasCifar100Name(name) ||
            (hasWholeRecords && static_cast<uint8_t>(start[0]) < cifar100Labels.back().classes));
}

std::map<std::string, std::vector<std::string>> cifarBatchesIn(const std::string& folder) {
    std::map<std::string, std::vector<std::string>> parts;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder, ignored))
        if (const std::string name = entry.path().filename();
            (hasCifar10Name(name) || hasCifar100Name(name)) && isCifarBatch(entry.path()))
            parts[name.starts_with("test") ? "test" : "train"].push_back(entry.path());
    return parts;
}

Dataset openCifar(std::vector<std::string> paths) {
    std::ranges::sort(paths, naturalLess);
    CifarBatch all = readBatch(paths.front());
    for (size_t index = 1; index < paths.size(); ++index) {
        const CifarBatch batch = readBatch(paths[index]);
        if (batch.kind != all.kind)
            refuse("Of {} and {}, one is from CIFAR-10 and one from CIFAR-100.", fileName(paths.front()),
                   fileName(paths[index]));
        if (paths[index] == paths[index - 1] + ".bin")
            refuse(
                "{} is there in both its forms. Keep the binary and the pickled batches in separate folders.",
                fileName(paths[index - 1]));
        all.levels += batch.levels;
        for (size_t label = 0; label < all.labels.size(); ++label)
            std::ranges::copy(batch.labels[label], std::back_inserter(all.labels[label]));
    }

    Dataset dataset{std::make_shared<CifarImages>(std::move(all.levels))};
    for (size_t index = 0; index < all.labels.size(); ++index) {
        const CifarLabel& label = (*all.kind)[index];
        const std::vector<std::string> names =
            cifarClassNames(std::filesystem::absolute(paths.front()).parent_path(), label);
        LabelColumn byNumber{label.column, {}};
        LabelColumn byName{label.namesColumn, {}};
        for (const int64_t number : all.labels[index]) {
            byNumber.cells.push_back(std::to_string(number));
            if (!names.empty())
                byName.cells.push_back(names[static_cast<size_t>(number)]);
        }
        dataset.columns.push_back(std::move(byNumber));
        if (!names.empty())
            dataset.columns.push_back(std::move(byName));
    }
    return dataset;
}

} // namespace jostle
