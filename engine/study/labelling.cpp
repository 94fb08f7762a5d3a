#include "study/labelling.h"

#include "data/labels/label_columns.h"
#include "data/sets/derived_sources.h"
#include "data/tables/feature_columns.h"
#include "io/text.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

const LabelColumn* columnNamed(const Dataset& dataset, std::string_view name) {
    const auto found = std::ranges::find(dataset.columns, lowerCase(trim(name)),
                                         [](const LabelColumn& column) { return lowerCase(column.name); });
    return found == dataset.columns.end() ? nullptr : &*found;
}

/// Adds the column that joins a column for each class, where the set has those.
void joinColumnPerClass(Study& study, Dataset& dataset) {
    const ClassNames classes = study.head().byLabel().classes;
    const bool isStated = std::ranges::count(study.request.labelColumns, columnPerClass) > 0;
    if (classes.size() < 2 || dataset.columns.size() < classes.size() ||
        columnNamed(dataset, study.head().name) != nullptr)
        return;
    std::vector<const LabelColumn*> columns(classes.size(), nullptr);
    std::vector<const LabelColumn*> inOrder;
    for (const LabelColumn& column : dataset.columns) {
        if (isUsualLabelName(column.name) && !isStated)
            return;
        if (const std::optional<int> index = classes.find(column.name))
            columns[static_cast<size_t>(*index)] = &column;
        if (lowerCase(column.name) != "client")
            inOrder.push_back(&column);
    }
    const bool areNamed = std::ranges::count(columns, nullptr) == 0;
    if (!areNamed && (inOrder.size() != classes.size() || study.classifier.heads.size() > 1))
        return;
    // Of two columns of yes and no, the first is as likely to be the label itself.
    const bool hasTwoSigmoids = study.head().width == 2 && study.head().kind != Head::Kind::Softmax;
    if (!areNamed && !isStated && classes.size() == 2 && !hasTwoSigmoids)
        return;
    std::optional<LabelColumn> joined = joinClassColumns(areNamed ? columns : inOrder);
    if (!joined && (isStated || (areNamed && study.request.labelColumns.empty())))
        refuse("The labels have a column for each class, but these hold other values than 0 and 1.");
    if (!joined)
        return;
    dataset.columns.push_back(std::move(*joined));
    if (areNamed || !study.request.labelColumns.empty())
        return;
    dataset.assumptions.push_back(settled(
        {.name = "label-column",
         .value = columnPerClass,
         .source = Assumption::Source::Evidence,
         .evidence = "There are as many columns of 0 and 1 as classes. They are taken in their order."}));
    study.warnings.push_back({"label-column-guessed",
                              dataset.assumptions.back().evidence + " Give a class list if that is wrong."});
}

const LabelColumn* guessColumn(Study& study, const Dataset& dataset) {
    if (const LabelColumn* joined = columnNamed(dataset, columnPerClass))
        return joined;
    for (const char* usual : {"label", "labels", "class", "target", "category", "y"})
        if (const LabelColumn* column = columnNamed(dataset, usual))
            return column;
    std::vector<const LabelColumn*> others;
    const bool hasParts = std::ranges::count(study.assumptions, "split", &Assumption::name) > 0;
    for (const LabelColumn& column : dataset.columns)
        if (!(hasParts && namesTheSplit(column.name)) &&
            &column != columnNamed(dataset, study.request.clientColumn.empty() ? "client"
                                                                               : study.request.clientColumn))
            others.push_back(&column);
    if (others.empty() && !dataset.columns.empty() && study.request.clientColumn.empty() &&
        !namesTheSplit(dataset.columns[0].name))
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

/// Makes the head multi-label, unless the sets have one class at most and nothing else says that it is.
Labels mapSets(Head& head, const LabelColumn& column, const std::string& activation) {
    const ClassNames classes = head.byLabel().classes;
    const std::vector<std::optional<LabelSet>> cells = mapLabelSets(column, classes);
    const bool listsSeveral =
        std::ranges::any_of(cells, [](const auto& set) { return set && set->size() > 1; });
    const bool isExclusive =
        head.kind == Head::Kind::Softmax && (head.ending != Head::Ending::None || activation == "softmax");
    if (listsSeveral && isExclusive)
        refuse("They give a sample several classes, but a softmax answers with one.");
    Labels labels;
    if (!listsSeveral && head.kind == Head::Kind::Softmax) {
        for (const std::optional<LabelSet>& set : cells)
            labels.push_back(set && !set->empty() ? static_cast<float>(set->front()) : NAN);
        return labels;
    }
    LabelSets sets = head.labelSets ? *head.labelSets : LabelSets(classes);
    for (const std::optional<LabelSet>& set : cells)
        labels.push_back(set ? static_cast<float>(sets.add(*set)) : NAN);
    head.makeMultiLabel(std::move(sets));
    return labels;
}

MappedLabels mapColumn(Study& study, size_t index, const Dataset& dataset, const LabelColumn& column,
                       std::optional<int> offset) {
    const StudyRequest& request = study.request;
    Head& head = study.classifier.heads[index];
    const bool chosen = index == study.headIndex;
    if (head.kind == Head::Kind::Regression)
        return {parseTargetValues(column)};
    if (head.labelSets ||
        (head.width > 1 && !dataset.labelsAreFolders && listsClasses(column, head.classes))) {
        if (chosen && (request.labelOffset || !request.labelClasses.empty()))
            refuse("They are lists of classes, to which --label-offset and --map-label don't apply.");
        return {mapSets(head, column, chosen ? request.activation : "")};
    }
    if (chosen && !request.labelClasses.empty())
        return mapChosenLabels(column, head.classes, dataset.labelsAreFolders,
                               request.labelOffset.value_or(0), request.labelClasses);
    if (!chosen || request.folderOrder != "text")
        return mapClassLabels(column, head.classes, dataset.labelsAreFolders, offset);
    const std::optional<MappedLabels> inTextOrder = mapInTextOrder(column, head.classCount());
    if (!inTextOrder)
        refuse("The text order needs one folder or label for each of the {}.",
               counted(head.classCount(), "class"));
    return *inTextOrder;
}

/// Records how the chosen head's labels were matched, and returns what only the model's answers can settle.
LabelDoubts doubtsAbout(Study& study, const Dataset& dataset, const LabelColumn& column,
                        const MappedLabels& mapped) {
    const StudyRequest& request = study.request;
    LabelDoubts doubts{mapped.offsets};
    if (!mapped.sortedNames.empty() || !request.folderOrder.empty()) {
        const bool areNumbers = parseDecimal(column.cells.front()).has_value();
        study.assumptions.push_back(
            settled({.name = "class-order",
                     .value = "text",
                     .evidence = "No label is a class's name or number. Keras and torchvision number such "
                                 "labels in sorted order.",
                     .alternatives = areNumbers ? std::vector<std::string>{"numeric", "text"}
                                                : std::vector<std::string>(),
                     .flag = "folder-order"},
                    request.folderOrder));
    } else if (dataset.labelsAreFolders && request.labelClasses.empty() && !request.labelOffset &&
               study.head().classCount() > 10) {
        const bool areNumbered = std::ranges::all_of(column.cells, [&](const std::string& cell) {
            return cell.empty() || (parseDecimal(cell) && !study.head().classes.find(cell));
        });
        doubts.inTextOrder = areNumbered ? mapInTextOrder(column, study.head().classCount()) : std::nullopt;
        // Names such as "00" and "01" have one order only.
        const auto byValue = [](const std::string& name) { return parseDecimal(name); };
        if (doubts.inTextOrder && std::ranges::is_sorted(doubts.inTextOrder->sortedNames, {}, byValue))
            doubts.inTextOrder.reset();
    }
    return doubts;
}

/// `base`, if there is one, has the offsets.
LabelDoubts mapColumns(Study& study, const Dataset& dataset, const Study* base = nullptr) {
    std::vector<const LabelColumn*> columns = chooseColumns(study, dataset);
    for (size_t index = 0; base != nullptr && index < columns.size(); ++index)
        if (const LabelColumn* same = columnNamed(dataset, base->samples.labelColumns[index]))
            columns[index] = same;
    LabelDoubts doubts;
    for (size_t index = 0; index < columns.size(); ++index) {
        const Head& head = study.classifier.heads[index];
        if (columns[index] == nullptr)
            continue;
        const bool chosen = index == study.headIndex;
        std::optional<int> offset = dataset.isExported ? std::optional(0) : std::nullopt;
        if (base != nullptr && base->samples.isLabelled(index) && !dataset.isExported)
            offset = base->samples.labelOffsets[index];
        else if (chosen && study.request.labelOffset)
            offset = study.request.labelOffset;
        MappedLabels mapped;
        try {
            mapped = mapColumn(study, index, dataset, *columns[index], offset);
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
        if (chosen && base == nullptr)
            doubts = doubtsAbout(study, dataset, *columns[index], mapped);
        // A table's own names say more than numbers do.
        if (study.samples.areFeatures && head.classes.areNumbers() && !mapped.sortedNames.empty())
            study.classifier.heads[index].classes = ClassNames(mapped.sortedNames);
        study.samples.labels[index] = std::move(mapped.values);
        study.samples.sortedNames[index] = mapped.sortedNames;
        study.samples.labelColumns[index] = columns[index]->name;
        study.warnings.insert(study.warnings.end(), mapped.warnings.begin(), mapped.warnings.end());
        if (!chosen || base != nullptr)
            shiftLabels(study, index, mapped.offsets.front());
    }
    return doubts;
}

/// Where all images lie under one folder that is no class, as in data/images/cats, the classes are the first
/// level below it that has several folders. Returns false if there is no such level.
bool takeFoldersFurtherDown(Dataset& dataset) {
    std::vector<std::string>& cells = dataset.columns[0].cells;
    for (size_t depth = 1;; ++depth) {
        std::vector<std::string> below;
        for (size_t index = 0; index < cells.size(); ++index) {
            const std::vector<std::string> parts = split(dataset.source->name(index), '/');
            if (depth + 1 >= parts.size() || lowerCase(parts[depth]).starts_with("train"))
                return false;
            below.push_back(parts[depth]);
        }
        if (std::ranges::adjacent_find(below, std::not_equal_to()) != below.end()) {
            cells = std::move(below);
            return true;
        }
    }
}

/// Records which column has the chosen head's labels, where there was a choice.
void noteLabelColumn(Study& study) {
    const SampleSet& set = study.samples;
    const std::string& name = set.labelColumns[study.headIndex];
    if (name.empty())
        return;
    const auto known = std::ranges::find(study.assumptions, "label-column", &Assumption::name);
    if (known != study.assumptions.end()) {
        known->alternatives = set.allColumns;
        *known = settled(*known);
        return;
    }
    if (set.allColumns.size() < 2)
        return;
    Assumption record{.name = "label-column",
                      .value = name,
                      .source = Assumption::Source::File,
                      .evidence = "Its name says that it holds this head's labels.",
                      .alternatives = set.allColumns};
    if (std::ranges::count(study.warnings, "label-column-guessed", &Warning::code) > 0) {
        record.source = Assumption::Source::Convention;
        record.evidence = "No column has a usual name for labels, so the first is taken.";
    }
    const bool isStated = std::ranges::any_of(study.request.labelColumns, [&](const std::string& choice) {
        return lowerCase(choice).ends_with(lowerCase(name));
    });
    study.assumptions.push_back(settled(record, isStated ? name : ""));
}

LabelDoubts attachFoldersFurtherDown(Study& study, Dataset dataset) {
    if (!takeFoldersFurtherDown(dataset))
        return {};
    try {
        LabelDoubts doubts = mapColumns(study, dataset);
        study.samples.columns = std::make_shared<const std::vector<LabelColumn>>(dataset.columns);
        return doubts;
    } catch (const InputError&) {
        // Those folders are no classes either, so the images have no labels.
        clearLabels(study);
        return {};
    }
}

} // namespace

LabelDoubts attachLabels(Study& study, Dataset& dataset) {
    SampleSet& samples = study.samples;
    joinColumnPerClass(study, dataset);
    std::ranges::copy(dataset.assumptions, std::back_inserter(study.assumptions));
    clearLabels(study);
    samples.columns = std::make_shared<const std::vector<LabelColumn>>(dataset.columns);
    for (const LabelColumn& column : dataset.columns)
        if (std::ranges::count(samples.allColumns, column.name) == 0)
            samples.allColumns.push_back(column.name);
    try {
        LabelDoubts doubts = mapColumns(study, dataset);
        noteLabelColumn(study);
        return doubts;
    } catch (const InputError& error) {
        clearLabels(study);
        // One folder that is no class, such as "images", is only where the files are kept.
        if (dataset.labelsAreFolders && study.request.labelClasses.empty() &&
            std::ranges::adjacent_find(dataset.columns[0].cells, std::not_equal_to()) ==
                dataset.columns[0].cells.end())
            return attachFoldersFurtherDown(study, dataset);
        if (!study.request.dropUnfitLabels)
            throw;
        study.warnings.push_back(
            {"labels-ignored", fmt::format("The labels are not used. {}", error.what())});
        return {};
    }
}

void attachLabelsLike(const Study& base, Study& study, Dataset& dataset) {
    joinColumnPerClass(study, dataset);
    clearLabels(study);
    for (const LabelColumn& column : dataset.columns)
        study.samples.allColumns.push_back(column.name);
    mapColumns(study, dataset, &base);
}

std::vector<LabelMatch> labelMatches(const Study& study) {
    const SampleSet& set = study.samples;
    if (!set.columns || study.head().classCount() == 0 || study.head().labelSets)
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
