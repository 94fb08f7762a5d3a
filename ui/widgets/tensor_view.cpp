#include "widgets/tensor_view.h"

#include "widgets/card.h"
#include "widgets/controls.h"
#include "widgets/enlarge_tool.h"

#include <QHeaderView>
#include <QTableView>
#include <QToolButton>

namespace jostle {

class TensorView::Canvas : public QWidget {
public:
    Canvas() : tools(makeCard(*this)) {
        nameControl(this, "tensorPanel", "The tensor before and after the noise");
        tools->addWidget(makeEnlargeTool(*this));
    }

    QSize minimumSizeHint() const override {
        return {16 * fontMetrics().height(), 13 * fontMetrics().height()};
    }

    QHBoxLayout* tools;
    std::optional<TensorPanel> panel;
    QString note;

protected:
    void paintEvent(QPaintEvent*) override {
        QPainter painter(this);
        const Theme theme = paintCard(painter, *this);
        painter.setPen(theme.muted());
        if (panel)
            paintTensorPanel(painter, rect(), *panel, theme, tools->sizeHint().width());
        else
            painter.drawText(rect().adjusted(30, 0, -30, 0), Qt::AlignCenter | Qt::TextWordWrap, note);
    }
};

/// A row for each place along the first axis, and a column for each along the others.
class TensorView::Values : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void show(const TensorPtr& before, const TensorPtr& after) {
        const bool same = before == before_;
        if (!same)
            beginResetModel();
        before_ = before;
        after_ = after;
        if (!same)
            endResetModel();
        else if (before)
            Q_EMIT dataChanged(index(0, 0), index(rowCount({}) - 1, columnCount({}) - 1));
    }

    int rowCount(const QModelIndex&) const override {
        if (!before_)
            return 0;
        return before_->shape.empty() ? 1 : static_cast<int>(before_->shape[0]);
    }
    int columnCount(const QModelIndex&) const override {
        const auto rows = static_cast<size_t>(rowCount({}));
        return rows > 0 ? static_cast<int>(before_->values.size() / rows) : 0;
    }

    QVariant data(const QModelIndex& cell, int role) const override {
        if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
            return role == Qt::TextAlignmentRole ? QVariant(Qt::AlignCenter) : QVariant();
        const size_t at = static_cast<size_t>(cell.row()) * static_cast<size_t>(columnCount({})) +
                          static_cast<size_t>(cell.column());
        const auto text = [&](const TensorPtr& tensor) {
            return QString::number(tensor->values[at], 'g', role == Qt::DisplayRole ? 4 : 9);
        };
        return before_->values[at] == after_->values[at] ? text(before_)
                                                         : text(before_) + " → " + text(after_);
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (role != Qt::DisplayRole || !before_)
            return {};
        if (orientation == Qt::Vertical)
            return section;
        QStringList place;
        for (size_t axis = before_->shape.size(); axis > 1;
             section /= static_cast<int>(before_->shape[--axis]))
            place.prepend(QString::number(section % before_->shape[axis - 1]));
        return place.isEmpty() ? "Value" : "[·, " + place.join(", ") + ']';
    }

private:
    TensorPtr before_;
    TensorPtr after_;
};

TensorView::TensorView(QWidget* parent) : QWidget(parent), canvas_(new Canvas), values_(new Values(this)) {
    auto* table = new QTableView;
    nameControl(table, "tensorValues", "The tensor's values, before and after");
    table->setModel(values_);
    table->setTabKeyNavigation(false);
    table->setWordWrap(false);
    table->verticalHeader()->setMinimumSectionSize(1);
    followFont(table, [table] {
        table->horizontalHeader()->setDefaultSectionSize(
            table->fontMetrics().horizontalAdvance("-0.008888 → -0.008888") + 10);
        table->verticalHeader()->setDefaultSectionSize(table->fontMetrics().height() + 4);
    });
    table->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(canvas_, 7);
    column->addWidget(table, 3);
}

void TensorView::addTool(QWidget* tool) {
    insertTool(*canvas_->tools, canvas_->tools->count() - 1, tool);
}

void TensorView::showPanel(std::optional<TensorPanel> panel, const QString& note) {
    values_->show(panel ? panel->before : nullptr, panel ? panel->after : nullptr);
    canvas_->setAccessibleDescription(panel ? panel->title + ": " + panel->subtitle : note);
    canvas_->panel = std::move(panel);
    canvas_->note = note;
    canvas_->update();
}

} // namespace jostle
