#include "data/tables/feature_set.h"

#include "data/labels/label_columns.h"
#include "data/labels/labels_beside.h"
#include "data/sets/archived_set.h"
#include "data/sets/cifar.h"
#include "data/tables/csv.h"
#include "data/tables/feature_columns.h"
#include "data/tables/npy.h"
#include "data/tables/row_layout.h"
#include "data/tables/workbook.h"
#include "io/archive.h"
#include "io/files.h"
#include "io/text.h"
#include "io/unpacked_archive.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace jostle {
namespace {

class Rows final : public SampleSource {
public:
    Rows(Tensor rows, InputSpec input, bool eightBit, std::string path)
        : rows_(std::move(rows)), input_(std::move(input)), eightBit_(eightBit), path_(std::move(path)) {}

    size_t size() const override { return static_cast<size_t>(rows_.shape[0]); }
    std::string name(size_t index) const override {
        return size() == 1 ? fileName(path_) : fmt::format("row {}", index);
    }
    std::string path(size_t) const override { return size() == 1 ? path_ : ""; }

    Image read(size_t index) const override {
        const auto first = rows_.values.begin() + static_cast<ptrdiff_t>(index) * rows_.shape[1];
        Image image = fromModelLayout({first, first + rows_.shape[1]}, input_);
        image.eightBit = eightBit_;
        if (eightBit_)
            for (float& value : image.pixels)
                value = fromLevel(static_cast<int>(value));
        return image;
    }

private:
    Tensor rows_;
    InputSpec input_;
    bool eightBit_;
    std::string path_;
};

Shape withoutUnitAxes(Shape shape) {
    std::erase(shape, 1);
    return shape;
}

bool isOneSample(const Shape& shape, const InputSpec& input) {
    const Shape wanted = withoutUnitAxes(input.shape);
    return elementCount(shape) == elementCount(input.shape) &&
           (withoutUnitAxes(shape) == wanted || wanted.size() <= 1);
}

/// Returns "chw" or "hwc" if the shape is that of one image in this layout, and otherwise an empty text.
std::string layoutOfShape(const Shape& shape, const InputSpec& input) {
    const Shape sides = withoutUnitAxes(shape);
    const bool first = sides == Shape{input.channels, input.height, input.width};
    const bool last = sides == Shape{input.height, input.width, input.channels};
    if (first == last)
        return {};
    return first ? "chw" : "hwc";
}

bool fitsInput(const Shape& shape, const InputSpec& input) {
    return isOneSample(shape, input) || !layoutOfShape(shape, input).empty();
}

/// Whether the array is a stack of samples, each an image in either layout, in the model's own shape, or
/// flat.
bool holdsSamples(const NpyArray& array, const InputSpec& input) {
    const Shape& shape = array.tensor.shape;
    return array.texts.empty() && shape.size() > 1 && shape[0] > 0 &&
           (fitsInput({shape.begin() + 1, shape.end()}, input) ||
            (shape.size() == 2 && shape[1] == elementCount(input.shape)));
}

FeatureSet fromArray(NpyArray array, const TableNeeds& needs) {
    const Shape shape = array.tensor.shape;
    const auto count = static_cast<int64_t>(needs.input.count());
    FeatureSet set;
    const bool isStack = holdsSamples(array, needs.input);
    if (isStack || fitsInput(shape, needs.input))
        set.rows = {{elementCount(shape) / count, count}, std::move(array.tensor.values)};
    else if (shape.size() == 2 && shape[0] > 0 && shape[1] > count && shape[1] <= count + 2)
        set = splitColumns({.width = static_cast<size_t>(shape[1]), .values = std::move(array.tensor.values)},
                           needs);
    else
        refuse("It has the shape {}, but the model takes {}.", describe(shape), describe(needs.input.shape));
    if (const auto odd =
            std::ranges::find_if_not(set.rows.values, [](float value) { return std::isfinite(value); });
        odd != set.rows.values.end())
        refuse("Its row {} holds values that are not finite.", (odd - set.rows.values.begin()) / count);
    set.storedAsBytes = array.storedAsBytes;
    settleLayout(set, needs, layoutOfShape({shape.begin() + (isStack ? 1 : 0), shape.end()}, needs.input));
    return set;
}

enum class Part { Test, Validation, Training, Whole };

Part partOf(const std::string& name) {
    const auto has = [lower = "_" + lowerCase(name) + "_"](std::string_view word) {
        return lower.find(word) != std::string::npos;
    };
    if (has("test"))
        return Part::Test;
    if (has("_val_") || has("valid"))
        return Part::Validation;
    if (has("train"))
        return Part::Training;
    return Part::Whole;
}

std::string partName(Part part) {
    constexpr const char* names[] = {"test", "validation", "train", "whole"};
    return names[static_cast<size_t>(part)];
}

/// Returns the name of the array to take the samples from.
std::string chooseArray(const std::vector<std::string>& candidates, const TableNeeds& needs,
                        FeatureSet& notes) {
    if (const std::string& named = needs.reading.array; !named.empty()) {
        if (std::ranges::count(candidates, named) == 0)
            refuse("It has no array \"{}\" that fits the model. These do: {}.", named, join(candidates));
        notes.assumptions.push_back(settled({.name = "array", .alternatives = candidates}, named));
        return named;
    }
    std::string chosen = std::ranges::min(candidates, {}, partOf);
    const std::string& stated = needs.reading.split;
    std::vector<std::string> parts;
    for (const std::string& name : candidates)
        if (const Part part = partOf(name);
            part != Part::Whole && std::ranges::count(parts, partName(part)) == 0)
            parts.push_back(partName(part));
    if (parts.size() > 1 || (!parts.empty() && !stated.empty())) {
        notes.assumptions.push_back(choosePart(parts, stated));
        chosen = *std::ranges::find(candidates, notes.assumptions.back().value,
                                    [](const std::string& name) { return partName(partOf(name)); });
    }
    const bool hasRival = std::ranges::count(candidates, partOf(chosen), partOf) > 1;
    if (hasRival)
        notes.assumptions.push_back(
            settled({.name = "array",
                     .value = chosen,
                     .evidence = "Several arrays fit the model, and this is the first by name.",
                     .alternatives = candidates}));
    if (hasRival || (candidates.size() > 1 && stated.empty()))
        notes.warnings.push_back(
            {"set-chosen", fmt::format("Of the arrays {}, {} is used.", join(candidates), chosen)});
    return chosen;
}

bool isNamedLikeLabels(const std::string& name) {
    const std::string lower = lowerCase(name);
    return isUsualLabelName(name) || lower.starts_with("y_") || lower.ends_with("_y") ||
           matchesGlob("*label*", lower) || matchesGlob("*target*", lower);
}

/// Takes labels from the arrays that are named after the samples' part of the set, or after no part. The
/// likeliest come first.
void addLabels(FeatureSet& set, const std::map<std::string, NpyArray>& arrays, Part part,
               const TableNeeds& needs) {
    Warnings unusable;
    for (const auto& [name, array] : arrays) {
        const bool chosen = std::ranges::count(needs.labelColumns, name) > 0;
        if (!chosen && partOf(name) != part && partOf(name) != Part::Whole)
            continue;
        if (auto column =
                labelsInArray(name, array, static_cast<size_t>(set.rows.shape[0]), needs.classes.size())) {
            set.labels.push_back(std::move(*column));
            continue;
        }
        const std::string why =
            fmt::format("The array {} can't be the labels. {}", name,
                        array.fault.empty() ? fmt::format("It has the shape {}, for {} rows that each need a "
                                                          "class, or clear marks for the classes.",
                                                          describe(array.tensor.shape), set.rows.shape[0])
                                            : array.fault);
        if (chosen)
            throw InputError(why);
        if (isNamedLikeLabels(name) || !array.fault.empty())
            unusable.push_back({"labels-ignored", why});
    }
    std::ranges::stable_partition(set.labels, isNamedLikeLabels, &LabelColumn::name);
    if (set.labels.empty())
        append(set.warnings, unusable);
}

FeatureSet fromArchive(std::map<std::string, NpyArray> arrays, const TableNeeds& needs) {
    std::vector<std::string> candidates;
    std::vector<std::string> described;
    for (const auto& [name, array] : arrays) {
        described.push_back(
            fmt::format("{} ({})", name, array.fault.empty() ? describe(array.tensor.shape) : array.fault));
        if (holdsSamples(array, needs.input) && !isNamedLikeLabels(name))
            candidates.push_back(name);
    }
    if (candidates.empty() && arrays.size() == 1 && !arrays.begin()->second.tensor.values.empty())
        return fromArray(std::move(arrays.begin()->second), needs);
    if (candidates.empty())
        refuse("None of its arrays has rows of the shape {} that the model takes. It has: {}.",
               describe(needs.input.shape), described.empty() ? "none" : joinSome(described, 8));

    FeatureSet notes;
    const std::string chosen = chooseArray(candidates, needs, notes);
    FeatureSet set = fromArray(std::move(arrays.extract(chosen).mapped()), needs);
    append(set.warnings, notes.warnings);
    std::ranges::copy(notes.assumptions, std::back_inserter(set.assumptions));
    for (const std::string& name : candidates)
        arrays.erase(name);
    addLabels(set, arrays, partOf(chosen), needs);
    return set;
}

/// Returns the text of the sheet that the user named, or else that of the first.
std::string chooseSheet(const std::string& path, const std::string& named, FeatureSet& notes) {
    std::vector<Sheet> sheets = readSheets(path);
    std::vector<std::string> names;
    std::ranges::transform(sheets, std::back_inserter(names), &Sheet::name);
    const auto chosen = named.empty() ? sheets.begin() : std::ranges::find(sheets, named, &Sheet::name);
    if (chosen == sheets.end())
        refuse("{} has no sheet \"{}\" with values. It has: {}.", fileName(path), named, join(names));
    if (sheets.size() > 1 || !named.empty())
        notes.assumptions.push_back(settled({.name = "sheet",
                                             .value = chosen->name,
                                             .evidence = "It is the first sheet that has values.",
                                             .alternatives = names,
                                             .flag = "array"},
                                            named));
    if (sheets.size() > 1 && named.empty())
        notes.warnings.push_back(
            {"set-chosen", fmt::format("Of the sheets {}, {} is used. Choose another with --array.",
                                       join(names), chosen->name)});
    return std::move(chosen->text);
}

} // namespace

bool isFeatureFile(const std::string& path, const InputSpec& input) {
    const std::string extension = fileExtension(path);
    if (extension == ".npy" || extension == ".npz")
        return true;
    if (!isTableFile(path))
        return false;
    if (!input.isImage)
        return true;
    // A table that names images has a few columns; one of pixels has one for each.
    constexpr size_t mostLabelColumns = 48;
    const std::string text = isWorkbookName(path) ? readSheets(path).front().text : readTextFile(path);
    const size_t end = text.find_last_not_of(" \n,;\t");
    const size_t start = text.rfind('\n', end) + 1;
    const std::vector<CsvRow> last = text.find('"', start) == std::string::npos
                                         ? parseCsv(std::string_view(text).substr(start))
                                         : std::vector<CsvRow>();
    if (last.empty())
        return std::count(text.begin() + static_cast<ptrdiff_t>(start), text.end(), '"') >
               static_cast<ptrdiff_t>(2 * mostLabelColumns);
    // A tiny image has fewer pixels than that, and a set with a column for each class may have more columns.
    const size_t cells = last.front().cells.size();
    const auto numbers = static_cast<size_t>(std::ranges::count_if(
        last.front().cells, [](const std::string& cell) { return parseDecimal(cell).has_value(); }));
    const bool namesAnImage = std::ranges::count(imageExtensions(), fileExtension(last.front().cells[0])) > 0;
    return !namesAnImage && (cells > mostLabelColumns || numbers >= input.count());
}

FeatureSet readFeatureSet(const std::string& path, const TableNeeds& needs) {
    const std::string extension = fileExtension(path);
    NpyArray array = extension == ".npy" ? readNpy(path) : NpyArray();
    auto arrays = extension == ".npz" ? readNpz(path) : std::map<std::string, NpyArray>();
    FeatureSet notes;
    std::string text;
    if (isWorkbookName(path))
        text = chooseSheet(path, needs.reading.array, notes);
    else if (!extension.starts_with(".np"))
        text = readTableText(path);
    FeatureSet set;
    try {
        if (extension == ".npy") {
            set = fromArray(std::move(array), needs);
        } else if (extension == ".npz") {
            set = fromArchive(std::move(arrays), needs);
        } else {
            set = splitColumns(parseNumberTable(text, needs.reading), needs);
            set.fromText = true;
            settleLayout(set, needs, {});
        }
    } catch (const InputError& error) {
        refuse("Can't use {}. {}", fileName(path), error.what());
    }
    if (!needs.reading.labelsFile.empty())
        set.labels = readLabelsInOrder(needs.reading, static_cast<size_t>(set.rows.shape[0]));
    else if (set.labels.empty() && set.rows.shape[0] > 1)
        append(set.warnings, noteLabelsBeside(path));
    append(set.warnings, notes.warnings);
    std::ranges::copy(notes.assumptions, std::back_inserter(set.assumptions));
    return set;
}

bool holdsTrainingAndTest(const std::string& path) {
    if (isArchiveName(path)) {
        const std::string folder = unpackedFolderOf(path);
        return splitOf(folder) || holdsTrainingAndTest(folder);
    }
    if (fileExtension(path) != ".npz")
        return cifarBatchesIn(path).size() > 1;
    const Archive archive(path);
    std::set<Part> parts;
    for (const std::string& name : archive.isOpen() ? archive.names() : std::vector<std::string>())
        parts.insert(partOf(name.substr(0, name.rfind('.'))));
    return parts.contains(Part::Training) && (parts.contains(Part::Test) || parts.contains(Part::Validation));
}

std::shared_ptr<const SampleSource> rowsAsSamples(Tensor rows, const InputSpec& input, bool eightBit,
                                                  const std::string& path) {
    return std::make_shared<Rows>(std::move(rows), input, eightBit, path);
}

} // namespace jostle
