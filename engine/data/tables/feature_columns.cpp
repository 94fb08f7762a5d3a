#include "data/tables/feature_columns.h"

#include "data/labels/label_columns.h"
#include "data/sets/derived_sources.h"
#include "io/text.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace jostle {
namespace {

class ColumnSorter {
public:
    ColumnSorter(const NumberTable& table, const TableNeeds& needs)
        : table_(table), needs_(needs), features_(table.width) {
        std::iota(features_.begin(), features_.end(), 0);
    }

    FeatureSet sort() {
        set_.table = SetTable::OfNumbers;
        set_.assumptions = table_.assumptions;
        set_.warnings = table_.warnings;
        for (const std::string& name : needs_.reading.dropColumns)
            std::erase(features_, columnNamed(name));
        for (const std::string& choice : needs_.labelColumns)
            if (choice != columnPerClass && needs_.reading.labelsFile.empty())
                takeLabels(columnNamed(choice), choice);
        for (const std::string& head : needs_.heads)
            if (const auto column = find([&](size_t each) { return nameIs(each, head); }))
                takeLabels(*column, head);
        const auto clients = find([&](size_t each) {
            return needs_.clientColumn.empty() ? nameIs(each, "client") && hasSpare()
                                               : nameIs(each, needs_.clientColumn);
        });
        if (clients) {
            leftOut_.push_back(fmt::format("the clients in \"{}\"", table_.nameOf(*clients)));
            std::erase(features_, *clients);
        }
        const auto parts = find(
            [&](size_t each) { return namesTheSplit(table_.nameOf(each)) && isText(each) && hasSpare(); });
        if (parts)
            std::erase(features_, *parts);
        while (const auto column = find([&](size_t each) { return isId(each); })) {
            leftOut_.push_back(fmt::format("the id in \"{}\"", table_.nameOf(*column)));
            set_.warnings.push_back(
                {"id-column",
                 fmt::format("The column \"{}\" is taken as an id, and left out.", table_.nameOf(*column))});
            if (!isSurelyId(*column))
                set_.assumptions.push_back(settled(
                    {.name = "id-column",
                     .value = table_.nameOf(*column),
                     .source = Assumption::Source::Evidence,
                     .evidence = "The model has no input to spare for it, and its values hardly repeat.",
                     .flag = "drop-column"}));
            std::erase(features_, *column);
        }
        if (set_.labels.empty() && needs_.reading.labelsFile.empty() && !takeColumnPerClass())
            guessLabels();
        if (clients)
            takeLabels(*clients, table_.nameOf(*clients));
        if (parts)
            takeLabels(*parts, table_.nameOf(*parts));
        if (features_.size() != needs_.input.count())
            refuse("It has {}{}, but the model takes {}.{}", counted(features_.size(), "feature column"),
                   leftOut_.empty() ? "" : " besides " + join(leftOut_, " and "), needs_.input.count(),
                   hasSpare() ? " Name those that are not features (--drop-column)." : "");
        copyFeatures();
        return std::move(set_);
    }

private:
    template <class Test>
    std::optional<size_t> find(Test test) const {
        const auto found = std::ranges::find_if(features_, test);
        return found == features_.end() ? std::nullopt : std::optional(*found);
    }

    bool hasSpare() const { return features_.size() > needs_.input.count(); }
    bool nameIs(size_t column, std::string_view name) const {
        return lowerCase(table_.nameOf(column)) == lowerCase(trim(name));
    }

    size_t columnNamed(const std::string& name) const {
        std::vector<std::string> names;
        for (const std::string& spelling : {name, "column " + name})
            for (size_t column = 0; column < table_.width; ++column)
                if (nameIs(column, spelling))
                    return column;
        names.reserve(table_.width);
        for (size_t column = 0; column < table_.width; ++column)
            names.push_back(table_.nameOf(column));
        refuse("It has no column \"{}\". It has: {}.", name, joinSome(names, 12));
    }

    bool isText(size_t column) const {
        size_t texts = 0;
        for (size_t row = 0; row < table_.rows() && !table_.texts.empty(); ++row)
            texts += std::isnan(table_.at(row, column)) && table_.texts.contains(row * table_.width + column)
                         ? 1
                         : 0;
        return 2 * texts > table_.rows();
    }

    size_t distinctValues(size_t column) const {
        std::set<std::string> values;
        for (size_t row = 0; row < table_.rows(); ++row)
            values.insert(table_.text(row, column));
        return values.size();
    }

    bool isSurelyId(size_t column) const { return nameIs(column, "id") || nameIs(column, "unnamed: 0"); }

    bool isId(size_t column) const {
        if (isSurelyId(column))
            return true;
        const std::string name = table_.nameOf(column);
        const bool namedLikeOne = matchesGlob("*_id", lowerCase(name)) ||
                                  matchesGlob("* id", lowerCase(name)) || name.ends_with("Id") ||
                                  name.ends_with("ID");
        if (namedLikeOne && hasSpare() &&
            2 * distinctValues(column) > std::min(table_.rows(), 2 * needs_.classes.size() + 2))
            return true;
        if (column != 0 || !hasSpare())
            return false;
        if (nameIs(0, "index") || (!table_.header.empty() && table_.header[0].empty()))
            return true;
        // An unnamed id has a different value in each row, and more values than there are classes.
        bool whole = true;
        for (size_t row = 0; row < table_.rows(); ++row)
            whole = whole && table_.at(row, 0) == std::round(table_.at(row, 0));
        const bool roomForLabels = features_.size() > needs_.input.count() + (set_.labels.empty() ? 1 : 0);
        return (whole || isText(0)) && distinctValues(0) == table_.rows() &&
               table_.rows() > needs_.classes.size() && (roomForLabels || table_.rows() > 20);
    }

    bool holdsClassNumbers(size_t column) const {
        for (size_t row = 0; row < table_.rows(); ++row)
            if (const float value = table_.at(row, column);
                !std::isnan(value) && (value != std::round(value) || value < 0 ||
                                       value > static_cast<float>(needs_.classes.size())))
                return false;
        return true;
    }

    /// A table that is one feature short would otherwise pass its labels off as one.
    void doubtTheLastFeature() {
        if (features_.size() < 2 || !holdsClassNumbers(features_.back()) ||
            distinctValues(features_.back()) < 2 || holdsClassNumbers(features_[features_.size() - 2]))
            return;
        set_.warnings.push_back(
            {"label-column-guessed", fmt::format("The model needs every column, so \"{}\" is taken as a "
                                                 "feature, though it looks like labels.",
                                                 table_.nameOf(features_.back()))});
    }

    /// Takes the columns that are named as the classes are, or else just as many spare ones at the end.
    bool takeColumnPerClass() {
        const size_t classes = needs_.classes.size();
        if (classes < 2 || features_.size() != needs_.input.count() + classes)
            return false;
        std::vector<size_t> chosen;
        for (size_t index = 0; index < classes && !needs_.classes.areNumbers(); ++index)
            if (const auto column = find([&](size_t each) { return nameIs(each, needs_.classes[index]); }))
                chosen.push_back(*column);
        const bool areNamed = chosen.size() == classes;
        if (!areNamed)
            chosen.assign(features_.end() - static_cast<ptrdiff_t>(classes), features_.end());

        std::vector<LabelColumn> columns;
        std::vector<const LabelColumn*> inOrder;
        columns.reserve(classes);
        inOrder.reserve(classes);
        for (const size_t column : chosen)
            inOrder.push_back(&columns.emplace_back(cellsOf(column, {})));
        std::optional<LabelColumn> joined = joinClassColumns(inOrder);
        if (!joined)
            return false;
        set_.labels.push_back(std::move(*joined));
        for (const size_t column : chosen)
            std::erase(features_, column);
        if (!areNamed && needs_.labelColumns.empty())
            noteGuessedLabels(
                columnPerClass,
                fmt::format("The last {} columns hold only 0 and 1, one for each class.", classes));
        return true;
    }

    void noteGuessedLabels(const std::string& name, const std::string& evidence) {
        set_.assumptions.push_back(settled({.name = "label-column",
                                            .value = name,
                                            .source = Assumption::Source::Evidence,
                                            .evidence = evidence}));
        set_.warnings.push_back(
            {"label-column-guessed",
             fmt::format("The labels are taken from \"{}\". Choose another column if that is wrong.", name)});
    }

    LabelColumn cellsOf(size_t column, const std::string& name) const {
        LabelColumn labels{name, {}};
        for (size_t row = 0; row < table_.rows(); ++row)
            labels.cells.push_back(table_.text(row, column));
        return labels;
    }

    void guessLabels() {
        std::optional<size_t> column = find([&](size_t each) {
            return isUsualLabelName(table_.nameOf(each)) && (hasSpare() || !nameIs(each, "y"));
        });
        if (column) {
            takeLabels(*column, table_.nameOf(*column));
            return;
        }
        column = find([&](size_t each) { return isText(each); });
        if (!column && features_.size() == needs_.input.count() + 1) {
            const auto likelihood = [&](size_t each) {
                if (!holdsClassNumbers(each))
                    return 0;
                return distinctValues(each) > 1 ? 2 : 1;
            };
            column = likelihood(features_.front()) > likelihood(features_.back()) ? features_.front()
                                                                                  : features_.back();
            if (needs_.classes.size() > 0 && likelihood(*column) == 0)
                refuse("It has {} and the model takes {}, but neither the first nor the last holds class "
                       "numbers. Name the label column, or "
                       "take one column out.",
                       counted(features_.size(), "column"), needs_.input.count());
        }
        if (!column) {
            doubtTheLastFeature();
            return;
        }
        takeLabels(*column, table_.nameOf(*column));
        noteGuessedLabels(table_.nameOf(*column), isText(*column)
                                                      ? "It is the first column of text."
                                                      : "The model has no input to spare for it.");
    }

    void takeLabels(size_t column, const std::string& name) {
        if (std::erase(features_, column) > 0)
            leftOut_.push_back(fmt::format("the labels in \"{}\"", table_.nameOf(column)));
        set_.labels.push_back(cellsOf(column, name));
    }

    void copyFeatures() {
        set_.rows.shape = {static_cast<int64_t>(table_.rows()), std::ssize(features_)};
        set_.rows.values.reserve(table_.rows() * features_.size());
        for (size_t row = 0; row < table_.rows(); ++row) {
            for (const size_t column : features_) {
                if (!std::isfinite(table_.at(row, column))) {
                    const std::string cell = table_.text(row, column);
                    refuse("{} of \"{}\" {}, and every feature must be a number.",
                           table_.lines.empty() ? fmt::format("Row {}", row)
                                                : fmt::format("Line {}", table_.lines[row]),
                           table_.nameOf(column), cell.empty() ? "is empty" : "holds \"" + cell + "\"");
                }
                set_.rows.values.push_back(table_.at(row, column));
            }
        }
        for (size_t i = 0; i < features_.size() && !table_.header.empty(); ++i)
            set_.featureNames.push_back(table_.nameOf(features_[i]));
        // In a wide table, only the feature columns near the ends are offered as labels.
        constexpr size_t near = 25;
        for (size_t column = 0; column < table_.width && !set_.labels.empty(); ++column)
            if (column < near || column + near >= table_.width ||
                !std::ranges::binary_search(features_, column))
                set_.columnNames.push_back(table_.nameOf(column));
    }

    const NumberTable& table_;
    const TableNeeds& needs_;
    std::vector<size_t> features_;
    std::vector<std::string> leftOut_;
    FeatureSet set_;
};

} // namespace

bool isUsualLabelName(std::string_view name) {
    static const std::set<std::string> usual = {"label", "labels", "class", "target", "category", "y"};
    return usual.contains(lowerCase(name));
}

FeatureSet splitColumns(const NumberTable& table, const TableNeeds& needs) {
    return ColumnSorter(table, needs).sort();
}

} // namespace jostle
