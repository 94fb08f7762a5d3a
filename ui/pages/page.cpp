#include "pages/page.h"

#include "exports/exporter.h"
#include "widgets/controls.h"
#include "widgets/plot_view.h"

#include <QGridLayout>
#include <QMenu>
#include <QToolButton>

namespace jostle {

Page::Page(const Context& context)
    : context_(context), work_(context.work), document_(work_.document), tools_(new QWidget) {
    (new QHBoxLayout(tools_))->setContentsMargins(0, 0, 0, 0);
    toolRow()->addStretch();
}

QHBoxLayout* Page::toolRow() const {
    return static_cast<QHBoxLayout*>(tools_->layout());
}

QGridLayout* Page::makeSliderGrid() {
    auto* grid = new QGridLayout;
    grid->setContentsMargins(4, 2, 0, 0);
    grid->setVerticalSpacing(3);
    grid->setColumnStretch(4, 1);
    return grid;
}

QToolButton* Page::makeExportButton(const QString& objectName, const QString& menuName) {
    QToolButton* button = makeTool(objectName, "Export…", "Save or copy this plot");
    QMenu* menu = context_.exporter.submenu(menuName);
    connect(button, &QToolButton::clicked, menu,
            [=] { menu->popup(button->mapToGlobal(button->rect().bottomLeft())); });
    connect(menu->menuAction(), &QAction::changed, button, [=] { button->setEnabled(menu->isEnabled()); });
    button->setEnabled(menu->isEnabled());
    return button;
}

PlotView* Page::makePlot(const QString& name, LiveCurve& curve) {
    auto* plot = new PlotView;
    plot->setObjectName(name);
    QToolButton* clear = makeTool(name + "Unpin", "Unpin", "Remove the pinned curves");
    QToolButton* pin = makeTool(name + "Pin", "Pin", "Keep this curve, to compare attacks or models");
    for (QToolButton* tool : {clear, pin, makeExportButton(name + "Export", Exporter::fileNameOf(curve))})
        plot->addTool(tool);
    connect(clear, &QToolButton::clicked, &curve, &LiveCurve::clearPins);
    connect(pin, &QToolButton::clicked, &curve, &LiveCurve::pin);

    const auto refresh = [=, &curve] {
        const bool failed = curve.state() == LiveJob::State::Failed;
        plot->showPlot(curve.plot(), failed || curve.curve().points.empty() ? curve.note() : "");
        clear->setVisible(curve.hasPins());
        pin->setEnabled(curve.canPin());
    };
    connect(&curve, &LiveJob::changed, plot, refresh);
    connect(&document_, &Document::viewChanged, plot, [this, plot, &curve] {
        const ComparisonRequest& view = document_.view().comparison;
        plot->setCursorAt(curve.kind() == LiveCurve::Kind::Noise ? view.level : view.eps);
    });
    refresh();
    return plot;
}

} // namespace jostle
