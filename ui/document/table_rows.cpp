#include "document/table_rows.h"

#include "figures/feature_bars.h"
#include "io/text.h"
#include "study/features.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jostle {
namespace {

constexpr int numberColumn = 0;

/// The label's column, if there is one, lies between the number's and this one.
int firstFeatureColumn(const Study& study) {
    return study.isLabelled() ? 2 : 1;
}

float featureInColumn(const Study& study, size_t sample, int column) {
    return study.samples.source(sample).pixels[static_cast<size_t>(column - firstFeatureColumn(study))];
}

QString textOfCell(const Study& study, size_t sample, int column) {
    if (column == numberColumn)
        return qt(study.samples.name(sample)).remove("row ");
    if (column >= firstFeatureColumn(study))
        return formatFeature(featureInColumn(study, sample, column));
    const std::optional<float> label = study.samples.label(study.headIndex, sample);
    if (!label)
        return {};
    if (study.head().classCount() == 0)
        return formatFeature(*label);
    return qt(study.head().classes[static_cast<size_t>(*label)]);
}

/// Returns each class's place in the order of the names.
std::vector<double> placesByName(const Head& head) {
    std::vector<size_t> classes(head.classCount());
    std::iota(classes.begin(), classes.end(), 0);
    std::ranges::sort(classes, naturalLess, [&](size_t index) { return std::string(head.classes[index]); });
    std::vector<double> places(classes.size());
    for (size_t place = 0; place < classes.size(); ++place)
        places[classes[place]] = static_cast<double>(place);
    return places;
}

/// Equal values keep the set's order, and rows without a label go last either way.
std::vector<size_t> samplesInOrder(const Study& study, int column, Qt::SortOrder order,
                                   const Control& control) {
    const double sign = order == Qt::AscendingOrder ? 1 : -1;
    const std::vector<double> places = placesByName(study.head());
    std::vector<double> keys(study.samples.size(), INFINITY);
    for (size_t sample = 0; sample < keys.size(); ++sample) {
        control.checkpoint();
        if (column == numberColumn)
            keys[sample] = sign * static_cast<double>(sample);
        else if (column >= firstFeatureColumn(study))
            keys[sample] = sign * featureInColumn(study, sample, column);
        else if (const std::optional<float> label = study.samples.label(study.headIndex, sample))
            keys[sample] = sign * (places.empty() ? *label : places[static_cast<size_t>(*label)]);
    }
    std::vector<size_t> samples(keys.size());
    std::iota(samples.begin(), samples.end(), 0);
    std::ranges::stable_sort(samples, {}, [&](size_t sample) { return keys[sample]; });
    return samples;
}

} // namespace

TableRows::TableRows(Document& document) {
    connect(&document, &Document::opened, this, [this, &document] {
        beginResetModel();
        sorter_.discard();
        study_ = document.study()->samples.areFeatures ? document.study() : nullptr;
        samples_.resize(study_ ? study_->samples.size() : 0);
        std::iota(samples_.begin(), samples_.end(), 0);
        findRows();
        endResetModel();
    });
}

int TableRows::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(samples_.size());
}

int TableRows::columnCount(const QModelIndex& parent) const {
    if (parent.isValid() || !study_)
        return 0;
    return firstFeatureColumn(*study_) + static_cast<int>(study_->classifier.input().count());
}

QVariant TableRows::data(const QModelIndex& index, int role) const {
    if (role == Qt::DisplayRole)
        return textOfCell(*study_, sampleAt(index.row()), index.column());
    if (role == Qt::TextAlignmentRole)
        return headerData(index.column(), Qt::Horizontal, role);
    return {};
}

QVariant TableRows::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || !study_)
        return {};
    const int feature = section - firstFeatureColumn(*study_);
    const bool isLabel = section != numberColumn && feature < 0;
    if (role == Qt::TextAlignmentRole)
        return (Qt::AlignVCenter | (isLabel ? Qt::AlignHCenter : Qt::AlignRight)).toInt();
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
        return {};
    QString name = "Row";
    if (isLabel)
        name = "Label";
    else if (feature >= 0)
        name = qt(featureName(*study_, static_cast<size_t>(feature)));
    return role == Qt::ToolTipRole ? "<nobr>Sort by " + name.toHtmlEscaped() + "</nobr>" : name;
}

void TableRows::sort(int column, Qt::SortOrder order) {
    if (column < 0 || column >= columnCount({}))
        return;
    sorter_.submit([this, study = study_, column, order](const JobContext& job) {
        job.deliver(
            [this, samples = samplesInOrder(*study, column, order, job.control)] { arrange(samples); });
    });
}

void TableRows::arrange(std::vector<size_t> samples) {
    Q_EMIT layoutAboutToBeChanged({}, VerticalSortHint);
    const std::vector<size_t> before = std::exchange(samples_, std::move(samples));
    findRows();
    // The selection is among these, and so stays on its sample.
    const QModelIndexList kept = persistentIndexList();
    QModelIndexList moved;
    for (const QModelIndex& old : kept)
        moved << index(rowOf(before[static_cast<size_t>(old.row())]), old.column());
    changePersistentIndexList(kept, moved);
    Q_EMIT layoutChanged({}, VerticalSortHint);
}

void TableRows::findRows() {
    rows_.resize(samples_.size());
    for (size_t row = 0; row < samples_.size(); ++row)
        rows_[samples_[row]] = static_cast<int>(row);
}

} // namespace jostle
