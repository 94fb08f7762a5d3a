#include "study/labelling.h"

#include "io/files.h"
#include "io/text.h"
#include "model/metadata.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

constexpr size_t imageNetClasses = 1000;

const LabelColumn* columnNamed(const Dataset& dataset, std::string_view name) {
    const auto found = std::ranges::find(dataset.columns, lowerCase(trim(name)),
                                         [](const LabelColumn& column) { return lowerCase(column.name); });
    return found == dataset.columns.end() ? nullptr : &*found;
}

const LabelColumn* guessColumn(Study& study, const Dataset& dataset) {
    for (const char* usual : {"label", "labels", "class", "target", "category", "y"})
        if (const LabelColumn* column = columnNamed(dataset, usual))
            return column;
    std::vector<const LabelColumn*> others;
    for (const LabelColumn& column : dataset.columns)
        if (&column !=
            columnNamed(dataset, study.request.clientColumn.empty() ? "client" : study.request.clientColumn))
            others.push_back(&column);
    if (others.empty() && !dataset.columns.empty() && study.request.clientColumn.empty())
        return dataset.columns.data();
    if (others.size() > 1)
        study.warnings.push_back(
            {"label-column-guessed",
             fmt::format("The labels are taken from the column \"{}\". Choose another if that is wrong.",
                         others[0]->name)});
    return others.empty() ? nullptr : others[0];
}

std::vector<const LabelColumn*> chooseColumns(Study& study, const Dataset& dataset) {
    const std::vector<Head>& heads = study.classifier.heads;
    std::vector<const LabelColumn*> columns;
    columns.reserve(heads.size());
    for (const Head& head : heads)
        columns.push_back(columnNamed(dataset, head.name));

    for (const std::string& choice : study.request.labelColumns) {
        const size_t equals = columnNamed(dataset, choice) != nullptr ? std::string::npos : choice.rfind('=');
        const std::string headName =
            equals == std::string::npos ? study.head().name : choice.substr(0, equals);
        const std::string columnName = choice.substr(equals + 1);
        const auto head = std::ranges::find(heads, headName, &Head::name);
        if (head == heads.end())
            refuse("The label column \"{}\" is for the head \"{}\", which the model doesn't have.",
                   columnName, headName);
        const LabelColumn* column = columnNamed(dataset, columnName);
        columns[static_cast<size_t>(head - heads.begin())] = column;
        if (column == nullptr)
            refuse("The set has no column \"{}\". It has: {}.", columnName,
                   dataset.columns.empty() ? "none" : join(study.samples.allColumns));
    }
    if (std::ranges::count(columns, nullptr) == std::ssize(columns))
        columns[study.headIndex] = guessColumn(study, dataset);
    return columns;
}

void clearLabels(Study& study) {
    const size_t heads = study.classifier.heads.size();
    study.samples.labels.assign(heads, {});
    study.samples.labelColumns.assign(heads, {});
    study.samples.labelOffsets.assign(heads, 0);
    study.samples.sortedNames.assign(heads, {});
}

/// `base`, if there is one, has the offsets.
std::vector<int> mapColumns(Study& study, const Dataset& dataset, const Study* base = nullptr) {
    std::vector<const LabelColumn*> columns = chooseColumns(study, dataset);
    for (size_t index = 0; base != nullptr && index < columns.size(); ++index)
        if (const LabelColumn* same = columnNamed(dataset, base->samples.labelColumns[index]))
            columns[index] = same;
    std::vector<int> open{0};
    for (size_t index = 0; index < columns.size(); ++index) {
        const Head& head = study.classifier.heads[index];
        if (columns[index] == nullptr)
            continue;
        const bool chosen = index == study.headIndex;
        std::optional<int> offset;
        if (base != nullptr && base->samples.isLabelled(index))
            offset = base->samples.labelOffsets[index];
        else if (chosen)
            offset = study.request.labelOffset;
        MappedLabels mapped;
        try {
            if (head.kind == Head::Kind::Regression)
                mapped = {parseTargetValues(*columns[index])};
            else if (chosen && !study.request.labelClasses.empty())
                mapped = mapChosenLabels(*columns[index], head.classes, dataset.labelsAreFolders,
                                         study.request.labelOffset.value_or(0), study.request.labelClasses);
            else
                mapped = mapClassLabels(*columns[index], head.classes, dataset.labelsAreFolders, offset);
        } catch (const InputError& error) {
            refuse("The labels in \"{0}\" don't fit the head \"{1}\". {2}{3}", columns[index]->name,
                   head.name, error.what(),
                   dataset.columns.size() > 1
                       ? fmt::format(" Another column can be chosen (--label-column {}=NAME).", head.name)
                       : "");
        }
        for (const auto& [spelling, name] : study.request.labelClasses)
            if (chosen && base == nullptr && std::ranges::count(columns[index]->cells, spelling) == 0)
                mapped.warnings.push_back(
                    {"unused-setting", fmt::format("No sample has the label \"{}\".", spelling)});
        // A table's own names say more than numbers do.
        if (study.samples.areFeatures && head.classes.areNumbers() && !mapped.sortedNames.empty())
            study.classifier.heads[index].classes = ClassNames(mapped.sortedNames);
        study.samples.labels[index] = std::move(mapped.values);
        study.samples.sortedNames[index] = mapped.sortedNames;
        study.samples.labelColumns[index] = columns[index]->name;
        study.warnings.insert(study.warnings.end(), mapped.warnings.begin(), mapped.warnings.end());
        if (chosen && base == nullptr)
            open = mapped.offsets;
        else
            shiftLabels(study, index, mapped.offsets.front());
    }
    return open;
}

} // namespace

void nameClasses(Study& study) {
    for (size_t index = 0; index < study.classifier.heads.size(); ++index) {
        Head& head = study.classifier.heads[index];
        const size_t count = head.classCount();
        const bool fromUser = index == study.headIndex && !study.request.classesFile.empty();
        std::vector<std::string> names =
            fromUser ? readClassList(study.request.classesFile) : statedClasses(study.network(), index);
        if (count == imageNetClasses + 1 && (names.empty() || names.size() == imageNetClasses)) {
            study.warnings.push_back(
                {"background-class", "The model has 1,001 classes; the first is taken as the background."});
            if (!names.empty())
                names.insert(names.begin(), "background");
        }
        if (names.size() == count)
            head.classes = ClassNames(names);
        else if (fromUser)
            refuse("{} has {}, one a line, but the head \"{}\" has {}.", fileName(study.request.classesFile),
                   counted(names.size(), "name"), head.name, counted(count, "class"));
        else if (count == imageNetClasses || count == imageNetClasses + 1)
            head.classes = ClassNames::imageNet(count);
    }
}

std::vector<int> attachLabels(Study& study, const Dataset& dataset) {
    SampleSet& samples = study.samples;
    clearLabels(study);
    samples.columns = std::make_shared<const std::vector<LabelColumn>>(dataset.columns);
    for (const LabelColumn& column : dataset.columns)
        if (std::ranges::count(samples.allColumns, column.name) == 0)
            samples.allColumns.push_back(column.name);
    try {
        return mapColumns(study, dataset);
    } catch (const InputError& error) {
        clearLabels(study);
        // One folder that is no class, such as "images", is only where the files are kept.
        if (dataset.labelsAreFolders && study.request.labelClasses.empty() &&
            std::ranges::adjacent_find(dataset.columns[0].cells, std::not_equal_to()) ==
                dataset.columns[0].cells.end())
            return {0};
        if (!study.request.dropUnfitLabels)
            throw;
        study.warnings.push_back(
            {"labels-ignored", fmt::format("The labels are not used. {}", error.what())});
        return {0};
    }
}

void attachLabelsLike(const Study& base, Study& study, const Dataset& dataset) {
    clearLabels(study);
    for (const LabelColumn& column : dataset.columns)
        study.samples.allColumns.push_back(column.name);
    mapColumns(study, dataset, &base);
}

std::vector<LabelMatch> labelMatches(const Study& study) {
    const SampleSet& set = study.samples;
    if (!set.columns || study.head().classCount() == 0)
        return {};
    const Dataset dataset{.columns = *set.columns};
    const LabelColumn* column = nullptr;
    try {
        Study scratch = study;
        column = chooseColumns(scratch, dataset)[study.headIndex];
    } catch (const InputError&) {
        return {};
    }
    std::map<std::string, LabelMatch> bySpelling;
    for (size_t sample = 0; column != nullptr && sample < column->cells.size(); ++sample) {
        LabelMatch& match = bySpelling[column->cells[sample]];
        match.spelling = column->cells[sample];
        ++match.samples;
        if (study.isLabelled() && !std::isnan(set.labels[study.headIndex][sample]))
            match.index = static_cast<int>(set.labels[study.headIndex][sample]);
    }
    std::vector<LabelMatch> matches;
    for (const auto& [spelling, match] : bySpelling)
        if (!spelling.empty())
            matches.push_back(match);
    std::ranges::stable_sort(matches, naturalLess, &LabelMatch::spelling);
    return matches;
}

void shiftLabels(Study& study, size_t head, int offset) {
    study.samples.labelOffsets[head] = offset;
    if (offset == 0)
        return;
    for (float& label : study.samples.labels[head])
        label += static_cast<float>(offset);
    if (head != study.headIndex || !study.request.labelOffset)
        study.warnings.push_back(
            {"labels-shifted",
             offset < 0 ? "The labels count from 1, so 1 is taken off each."
                        : "The labels leave out the model's background class, so 1 is added to each."});
}

} // namespace jostle
