#include "runs/run_table.h"

#include "figures/series_look.h"
#include "presenters/results.h"
#include "study/assumptions.h"
#include "widgets/icons.h"

#include <QPainter>
#include <QTextDocument>
#include <QWidget>

namespace jostle {

QPixmap swatchOf(const Look& look, const QWidget& widget) {
    const int height = widget.fontMetrics().height();
    const QSize size(2 * height, height);
    QPixmap swatch(size * widget.devicePixelRatioF());
    swatch.setDevicePixelRatio(widget.devicePixelRatioF());
    swatch.fill(Qt::transparent);
    const Theme theme = Theme::of(widget.palette());
    SeriesLook drawn{
        .colour = theme.series(look.colour), .marker = look.colour % Theme::seriesCount, .line = look.line};
    if (look.line > 0)
        drawn.hollow = theme.background;
    QPainter painter(&swatch);
    painter.setRenderHint(QPainter::Antialiasing);
    // Without a ground of its own, a blue line would vanish in a selected row.
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme.background);
    painter.drawRoundedRect(QRectF(QPointF(), size), 3, 3);
    painter.setPen(drawn.pen());
    painter.drawLine(QLineF(1, height / 2.0, size.width() - 1, height / 2.0));
    drawn.paintMarker(painter, QRectF(QPointF(), size).center());
    return swatch;
}

RunTable::RunTable(RunList& runs, const RunQueue& queue, QWidget* view)
    : QAbstractTableModel(view), runs_(runs), queue_(queue), view_(view) {
    connect(&runs, &RunList::changed, this, &RunTable::followRows);
    connect(&runs, &RunList::replaced, this, &RunTable::followRows);
    connect(&queue, &LiveJob::changed, this, [this] { announce(State, Samples); });
}

void RunTable::followRows() {
    std::vector<RunList::Id> ids;
    std::ranges::transform(runs_.rows(), std::back_inserter(ids), &RunList::Row::id);
    if (ids == ids_) {
        announce(Name, Model);
        return;
    }
    beginResetModel();
    ids_ = std::move(ids);
    settings_ = differingSettings(runs_.all());
    endResetModel();
}

void RunTable::announce(Column first, Column last) {
    if (!ids_.empty())
        Q_EMIT dataChanged(index(0, first), index(rowCount() - 1, last));
}

void RunTable::setPoints(const std::map<RunList::Id, double>& points) {
    if (std::exchange(points_, points) != points)
        announce(Numbers, Numbers);
}

int RunTable::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(ids_.size());
}

int RunTable::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : FirstSetting + static_cast<int>(settings_.names.size());
}

QString RunTable::textOf(const Experiment& run, const QModelIndex& index) const {
    const RunList::Id id = idAt(index.row());
    switch (index.column()) {
    case Name:
        return qt(run.pin);
    case State:
        return queue_.stateOf(id);
    case Numbers:
        return mainNumbersOf(run, points_.contains(id) ? std::optional(points_.at(id)) : std::nullopt);
    case Samples:
        return run.hasResult() ? qt(describeSamples(run)) : QString();
    case Model:
        return qt(modelTitle(run.study));
    default:
        return qt(settings_.values[static_cast<size_t>(index.row())]
                                  [static_cast<size_t>(index.column() - FirstSetting)]);
    }
}

QStringList RunTable::warningsOf(const Experiment& run, RunList::Id id) const {
    QStringList warnings{queue_.failureOf(id), qt(run.failure())};
    for (const Warning& warning : run.warnings())
        warnings << qt(warning.message);
    warnings.removeAll(QString());
    return warnings;
}

QString RunTable::doubtsOf(const Experiment& run, RunList::Id id) const {
    QStringList doubts = warningsOf(run, id);
    if (const std::string guesses = listGuesses(run.assumptions); !guesses.empty())
        doubts << "Guessed, not confirmed – " + qt(guesses) + '.';

    return doubts.join('\n');
}

QVariant RunTable::data(const QModelIndex& index, int role) const {
    const RunList::Id id = idAt(index.row());
    const Experiment* run = runs_.find(id);
    if (run == nullptr)
        return {};
    const Look& look = run->listing.value().look;
    const int column = index.column();
    if (role == Qt::DisplayRole || role == Qt::EditRole)
        return textOf(*run, index);
    if (role == Qt::CheckStateRole && column == Name)
        return look.isHidden ? Qt::Unchecked : Qt::Checked;
    if (role == Qt::ForegroundRole && look.isHidden)
        return Theme::of(view_->palette()).muted();
    if (role == Qt::DecorationRole && column == Name)
        return swatchOf(look, *view_);
    if (role == Qt::DecorationRole && column == State && !doubtsOf(*run, id).isEmpty())
        return iconNamed("warning");
    if (role == Qt::DecorationRole && column == Numbers && look.isPinned)
        return iconNamed("pin");
    if (role == warningsRole)
        return warningsOf(*run, id);
    if (role == Qt::ToolTipRole) {
        QString tip = column == Model ? qt(run->study.model) : textOf(*run, index);
        if (column == State)
            tip += '\n' + doubtsOf(*run, id);
        // A tip that looks like markup would be shown as that.
        return Qt::convertFromPlainText(tip.trimmed(), Qt::WhiteSpaceNormal);
    }
    return {};
}

QVariant RunTable::headerData(int section, Qt::Orientation orientation, int role) const {
    if (role != Qt::DisplayRole || orientation != Qt::Horizontal)
        return {};
    constexpr const char* titles[] = {"Run", "State", "Main numbers", "Samples", "Model"};
    if (section < FirstSetting)
        return titles[section];
    const QString name = qt(settings_.names[static_cast<size_t>(section - FirstSetting)]);
    return QString(name.left(1).toUpper() + name.mid(1));
}

Qt::ItemFlags RunTable::flags(const QModelIndex& index) const {
    const Qt::ItemFlags usual = QAbstractTableModel::flags(index);
    return index.column() == Name ? usual | Qt::ItemIsEditable | Qt::ItemIsUserCheckable : usual;
}

bool RunTable::setData(const QModelIndex& index, const QVariant& value, int role) {
    const RunList::Id id = idAt(index.row());
    if (role == Qt::CheckStateRole)
        runs_.restyle({id}, [&](Look& look) { look.isHidden = value.toInt() == Qt::Unchecked; });
    else
        runs_.rename(id, value.toString().simplified().toStdString());
    return true;
}

} // namespace jostle
