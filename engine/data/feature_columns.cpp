#include "data/feature_columns.h"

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
        for (const std::string& choice : needs_.labelColumns)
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
        while (const auto column = find([&](size_t each) { return isId(each); })) {
            leftOut_.push_back(fmt::format("the id in \"{}\"", table_.nameOf(*column)));
            set_.warnings.push_back(
                {"id-column",
                 fmt::format("The column \"{}\" is taken as an id, and left out.", table_.nameOf(*column))});
            std::erase(features_, *column);
        }
        if (set_.labels.empty())
            guessLabels();
        if (clients)
            takeLabels(*clients, table_.nameOf(*clients));
        if (features_.size() != needs_.input.count())
            refuse("It has {}{}, but the model takes {}.", counted(features_.size(), "feature column"),
                   leftOut_.empty() ? "" : " besides " + join(leftOut_, " and "), needs_.input.count());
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

    bool isId(size_t column) const {
        if (nameIs(column, "id") || nameIs(column, "unnamed: 0"))
            return true;
        const std::string name = table_.nameOf(column);
        const bool namedLikeOne = matchesGlob("*_id", lowerCase(name)) ||
                                  matchesGlob("* id", lowerCase(name)) || name.ends_with("Id") ||
                                  name.ends_with("ID");
        if (namedLikeOne && hasSpare() &&
            2 * distinctValues(column) > std::min(table_.rows(), 2 * needs_.classes + 2))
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
        return (whole || isText(0)) && distinctValues(0) == table_.rows() && table_.rows() > needs_.classes &&
               (roomForLabels || table_.rows() > 20);
    }

    bool holdsClassNumbers(size_t column) const {
        for (size_t row = 0; row < table_.rows(); ++row)
            if (const float value = table_.at(row, column);
                !std::isnan(value) &&
                (value != std::round(value) || value < 0 || value > static_cast<float>(needs_.classes)))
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
            if (needs_.classes > 0 && likelihood(*column) == 0)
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
        set_.warnings.push_back(
            {"label-column-guessed",
             fmt::format("The labels are taken from \"{}\". Choose another column if that is wrong.",
                         table_.nameOf(*column))});
    }

    void takeLabels(size_t column, const std::string& name) {
        if (std::erase(features_, column) > 0)
            leftOut_.push_back(fmt::format("the labels in \"{}\"", table_.nameOf(column)));
        LabelColumn& labels = set_.labels.emplace_back(LabelColumn{name, {}});
        for (size_t row = 0; row < table_.rows(); ++row)
            labels.cells.push_back(table_.text(row, column));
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
