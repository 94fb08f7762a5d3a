#include "data/feature_set.h"

#include "data/csv.h"
#include "data/feature_columns.h"
#include "data/npy.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>
#include <cmath>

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

/// Whether the array is a stack of samples, each in the model's own shape or flat.
bool holdsSamples(const NpyArray& array, const InputSpec& input) {
    const Shape& shape = array.tensor.shape;
    return array.texts.empty() && shape.size() > 1 && shape[0] > 0 &&
           (isOneSample({shape.begin() + 1, shape.end()}, input) ||
            (shape.size() == 2 && shape[1] == elementCount(input.shape)));
}

FeatureSet fromArray(NpyArray array, const TableNeeds& needs) {
    const Shape shape = array.tensor.shape;
    const auto count = static_cast<int64_t>(needs.input.count());
    FeatureSet set;
    if (isOneSample(shape, needs.input) || holdsSamples(array, needs.input))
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
    return set;
}

/// Reads one label for each row: a number, a name, or the place of the 1 in a one-hot row.
std::optional<LabelColumn> labelsIn(const std::string& name, const NpyArray& array, int64_t rows,
                                    size_t classes) {
    const Tensor& tensor = array.tensor;
    const int64_t width =
        !tensor.shape.empty() && tensor.shape[0] == rows ? elementCount(tensor.shape) / rows : 0;
    if (width != 1 && (width != static_cast<int64_t>(classes) || width == 0 || !array.texts.empty()))
        return std::nullopt;
    LabelColumn column{name, array.texts};
    for (auto row = tensor.values.begin(); row != tensor.values.end(); row += width)
        column.cells.push_back(width == 1 ? fmt::format("{}", *row)
                                          : std::to_string(std::max_element(row, row + width) - row));
    return column;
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
        if (auto column = labelsIn(name, array, set.rows.shape[0], needs.classes)) {
            set.labels.push_back(std::move(*column));
            continue;
        }
        const std::string why =
            fmt::format("The array {} can't be the labels. {}", name,
                        array.fault.empty() ? fmt::format("It has the shape {}, for {} rows.",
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

    const std::string chosen = std::ranges::min(candidates, {}, partOf);
    FeatureSet set = fromArray(std::move(arrays.extract(chosen).mapped()), needs);
    if (candidates.size() > 1)
        set.warnings.push_back(
            {"set-chosen", fmt::format("Of the arrays {}, {} is used.", join(candidates), chosen)});
    for (const std::string& name : candidates)
        arrays.erase(name);
    addLabels(set, arrays, partOf(chosen), needs);
    return set;
}

} // namespace

bool isFeatureFile(const std::string& path, const InputSpec& input) {
    const std::string extension = fileExtension(path);
    if (extension != ".csv" && extension != ".tsv" && extension != ".txt")
        return extension == ".npy" || extension == ".npz";
    if (!input.isImage)
        return true;
    // A table that names images has a few columns; one of pixels has one for each.
    constexpr size_t mostLabelColumns = 48;
    const std::string text = readTextFile(path);
    const size_t end = text.find_last_not_of(" \n,;\t");
    const size_t start = text.rfind('\n', end) + 1;
    const std::vector<CsvRow> last = text.find('"', start) == std::string::npos
                                         ? parseCsv(std::string_view(text).substr(start))
                                         : std::vector<CsvRow>();
    if (last.empty())
        return std::count(text.begin() + static_cast<ptrdiff_t>(start), text.end(), '"') >
               static_cast<ptrdiff_t>(2 * mostLabelColumns);
    return last.front().cells.size() > mostLabelColumns &&
           std::ranges::count(imageExtensions(), fileExtension(last.front().cells[0])) == 0;
}

FeatureSet readFeatureSet(const std::string& path, const TableNeeds& needs) {
    const std::string extension = fileExtension(path);
    NpyArray array = extension == ".npy" ? readNpy(path) : NpyArray();
    auto arrays = extension == ".npz" ? readNpz(path) : std::map<std::string, NpyArray>();
    const std::string text = extension.starts_with(".np") ? "" : readTextFile(path);
    try {
        if (extension.starts_with(".np"))
            return extension == ".npy" ? fromArray(std::move(array), needs)
                                       : fromArchive(std::move(arrays), needs);
        FeatureSet set = splitColumns(parseNumberTable(text), needs);
        set.fromText = true;
        return set;
    } catch (const InputError& error) {
        refuse("Can't use {}. {}", fileName(path), error.what());
    }
}

std::shared_ptr<const SampleSource> rowsAsSamples(Tensor rows, const InputSpec& input, bool eightBit,
                                                  const std::string& path) {
    return std::make_shared<Rows>(std::move(rows), input, eightBit, path);
}

} // namespace jostle
