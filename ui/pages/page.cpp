#include "pages/page.h"

#include "exports/exporter.h"
#include "pages/attack_controls.h"
#include "pages/corruption_controls.h"
#include "pages/noise_controls.h"
#include "widgets/controls.h"
#include "widgets/icons.h"
#include "widgets/plot_view.h"

#include <QGridLayout>
#include <QMenu>
#include <QToolButton>

namespace jostle {

namespace {

QString whyNotPin(const LiveExperiment& curve) {
    if (curve.state() == LiveJob::State::Running)
        return "The curve is still being measured. Stop it to pin it as it is.";
    return curve.hasResult() ? "This curve is pinned already." : "There is no curve to pin yet.";
}

QString plotNote(const LiveExperiment& curve) {
    const bool hasPoints = curve.hasResult() && curve.state() != LiveJob::State::Failed;
    return hasPoints ? QString() : curve.note();
}

} // namespace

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

QToolButton* Page::makeExportButton(const QString& objectName, QMenu* menu) {
    QToolButton* button = makeIconTool(objectName, "export", "Save or copy this plot");

    connect(button, &QToolButton::clicked, menu,
            [=] { menu->popup(button->mapToGlobal(button->rect().bottomLeft())); });
    const auto enable = [=] {
        setExcuse(button, menu->menuAction()->isEnabled() ? "" : "There is no result to export yet.");
    };
    connect(menu->menuAction(), &QAction::changed, button, enable);
    enable();
    return button;
}

PlotView* Page::makePlot(const QString& name, LiveExperiment& curve, QMenu* exports) {
    auto* plot = new PlotView;
    plot->setObjectName(name);
    QToolButton* clear =
        makeTool(name + "Unpin", "Unpin", "Take the pinned curves off this plot. Results keeps them.");
    QToolButton* pin = makeIconTool(name + "Pin", "pin", "Pin this curve, and keep it in Results");
    keepRoomWhenHidden(clear);
    for (QToolButton* tool : {clear, pin, makeExportButton(name + "Export", exports)})
        plot->addTool(tool);
    connect(clear, &QToolButton::clicked, &curve, &LiveExperiment::unpin);
    connect(pin, &QToolButton::clicked, &curve, &LiveExperiment::pin);
    const auto enable = [=, &curve] {
        clear->setVisible(curve.hasPins());
        setExcuse(pin, curve.canPin() ? "" : whyNotPin(curve));
    };
    connect(&curve, &LiveJob::changed, plot, enable);
    enable();
    return plot;
}

PlotView* Page::makeEpsPlot(const QString& name, LiveExperiment& curve, QMenu* exports,
                            AttackControls* controls) {
    PlotView* plot = makePlot(name, curve, exports);
    // A curve from a file may be in another norm, where the slider's ε has no place.
    const auto isOnSlider = [this, &curve] {
        return curve.run<CurveKind>().request.attack.norm == document_.view().comparison.attack.norm;
    };
    const auto moveCursor = [=, this] {
        plot->setCursorAt(isOnSlider() ? std::optional(document_.view().comparison.eps) : std::nullopt);
    };
    const auto refresh = [=, this, &curve] {
        auto chart = curve.chart<Plot>("Accuracy vs ε");
        // One image's curve has more points than the axis has room to mark.
        if (curve.hasRequest() && curve.run<CurveKind>().request.subject && isOnSlider())
            std::erase_if(chart.axis.ticks, [this](double tick) {
                return std::ranges::count(document_.epsScale().grid, tick) == 0;
            });
        plot->showPlot(std::move(chart), plotNote(curve));
        moveCursor();
    };
    connect(&curve, &LiveJob::changed, plot, refresh);
    connect(&document_, &Document::viewChanged, plot, moveCursor);
    connect(plot, &PlotView::picked, controls, [controls, &curve](double eps) {
        if (curve.hasRequest())
            controls->pickEps(curve.run<CurveKind>().request.attack, eps);
    });
    refresh();
    return plot;
}

PlotView* Page::makeCorruptionPlot(const QString& name, LiveExperiment& curve, QMenu* exports) {
    PlotView* plot = makePlot(name, curve, exports);
    // A curve from a file may be of another corruption, where the slider's level has no place.
    const auto moveCursor = [=, this, &curve] {
        const CorruptionChoice& chosen = document_.view().comparison.corruption;
        const bool isOnSlider = curve.run<CorruptionKind>().request.leading().name == chosen.name;
        plot->setCursorAt(isOnSlider ? std::optional(chosen.level) : std::nullopt);
    };
    const auto refresh = [=, &curve] {
        auto chart = curve.chart<Plot>("Accuracy vs severity");
        // One image's curve has more points than the axis has room to mark.
        if (const CorruptionRequest& request = curve.run<CorruptionKind>().request; request.subject)
            chart.axis.ticks = CorruptionKind::sliderLevels({request.leading().name, chart.axis.largest});
        plot->showPlot(std::move(chart), plotNote(curve));
        moveCursor();
    };
    connect(&curve, &LiveJob::changed, plot, refresh);
    connect(&document_, &Document::viewChanged, plot, moveCursor);
    connect(plot, &PlotView::picked, this, [this, &curve](double level) {
        if (curve.hasRequest())
            pickCorruptionLevel(document_, CorruptionRequest(curve.run<CorruptionKind>().request), level);
    });
    refresh();
    return plot;
}

PlotView* Page::makeNoisePlot(NoiseControls* controls) {
    LiveExperiment& curve = work_.live<NoiseKind>();
    PlotView* plot = makePlot("noisePlot", curve,
                              context_.exporter.addChart<Plot>(curve, "&Noise plot", "accuracy-vs-noise"));
    // A curve from a file may be of another noise, where the slider's level has no place.
    const auto moveCursor = [=, this, &curve] {
        const ComparisonRequest& view = document_.view().comparison;
        const bool isOnSlider = curve.run<NoiseKind>().request.noise.name == view.noise.name;
        plot->setCursorAt(isOnSlider ? std::optional(view.level) : std::nullopt);
    };
    const auto refresh = [=, &curve] {
        plot->showPlot(curve.chart<Plot>("Accuracy vs weight noise"), plotNote(curve));
        moveCursor();
    };
    connect(&curve, &LiveJob::changed, plot, refresh);
    connect(&document_, &Document::viewChanged, plot, moveCursor);
    connect(plot, &PlotView::picked, controls, [controls, &curve](double level) {
        if (curve.hasRequest())
            controls->pickLevel(curve.run<NoiseKind>().request.noise, level);
    });
    refresh();
    return plot;
}

} // namespace jostle
