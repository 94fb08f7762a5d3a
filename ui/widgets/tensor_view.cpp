#include "widgets/tensor_view.h"

#include "widgets/card.h"
#include "widgets/controls.h"
#include "widgets/enlarge_tool.h"
#include "widgets/values_table.h"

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

TensorView::TensorView(QWidget* parent) : QWidget(parent), canvas_(new Canvas), values_(new ValuesTable) {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(canvas_, 3);
    column->addWidget(values_, 2);
}

void TensorView::addTool(QWidget* tool) {
    insertTool(*canvas_->tools, canvas_->tools->count() - 1, tool);
}

void TensorView::showPanel(std::optional<TensorPanel> panel, const QString& note) {
    values_->showValues(panel ? &*panel : nullptr);
    canvas_->setAccessibleDescription(panel ? panel->title + ": " + panel->subtitle : note);
    canvas_->panel = std::move(panel);
    canvas_->note = note;
    canvas_->update();
}

} // namespace jostle
