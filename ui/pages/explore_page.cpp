#include "pages/explore_page.h"

#include "pages/explore_controls.h"
#include "widgets/banners.h"
#include "widgets/controls.h"
#include "widgets/plot_view.h"
#include "widgets/triptych_view.h"

#include <QBoxLayout>
#include <QMenu>
#include <QToolButton>

#include <algorithm>

namespace jostle {
namespace {

QToolButton* addTool(PlotView* plot, const QString& name, const QString& text, const QString& tip) {
    auto* button = new QToolButton;
    nameControl(button, plot->objectName() + name, tip);
    button->setText(text);
    button->setToolTip(tip);
    button->setAutoRaise(true);
    plot->addTool(button);
    return button;
}

QString whyNothingIsShown(const Document& document) {
    const Study* study = document.study().get();
    if (study == nullptr)
        return "Opening…";
    if (!study->classifier.input().isImage)
        return QString("This model takes values of shape %1, not images.\nThe command line can attack one "
                       "sample given as a .npy file.")
            .arg(qt(describe(study->classifier.input().shape)));
    if (study->head().classCount() == 0)
        return "This head gives one raw number, not classes.\nIf that is a yes-or-no logit, tick the box on "
               "the left.";
    if (study->samples.size() == 0)
        return "The model is ready.\nOpen, drop or paste some images to see how it breaks.";
    return "Working…";
}

} // namespace

ExplorePage::ExplorePage(Document& document, LiveComparison& comparison, CurveWithMenu attack,
                         CurveWithMenu noise, Banners& banners)
    : document_(document), comparison_(comparison), curves_{&attack.curve, &noise.curve}, banners_(banners),
      panes_(new TriptychView), controls_(new ExploreControls(document, banners)) {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(panes_, 8);
    column->addWidget(controls_);
    auto* plots = new QHBoxLayout;
    column->addLayout(plots, 5);
    PlotView* attackPlot = makePlot("attackPlot", attack);
    PlotView* noisePlot = makePlot("noisePlot", noise);
    plots->addWidget(attackPlot, 1);
    plots->addWidget(noisePlot, 1);

    connect(attackPlot, &PlotView::picked, controls_, &ExploreControls::pickEps);
    connect(noisePlot, &PlotView::picked, controls_, &ExploreControls::pickLevel);
    connect(&document, &Document::viewChanged, this, [this, attackPlot, noisePlot] {
        attackPlot->setCursorAt(document_.view().comparison.eps);
        noisePlot->setCursorAt(document_.view().comparison.level);
    });
    connect(&comparison, &LiveComparison::changed, this, &ExplorePage::showComparison);
    connect(&comparison, &LiveComparison::progressed, panes_, &TriptychView::showProgress);

    // Banners move the page, so they wait until the sliders rest.
    settled_.setSingleShot(true);
    settled_.setInterval(250);
    connect(&settled_, &QTimer::timeout, this, &ExplorePage::showWarnings);
    showComparison();
}

PlotView* ExplorePage::makePlot(const QString& name, CurveWithMenu source) {
    LiveCurve& curve = source.curve;
    auto* plot = new PlotView;
    plot->setObjectName(name);
    QToolButton* clear = addTool(plot, "Unpin", "Unpin", "Remove the pinned curves");
    QToolButton* pin = addTool(plot, "Pin", "Pin", "Keep this curve, to compare attacks or models");
    QToolButton* save = addTool(plot, "Export", "Export…", "Save or copy this plot");
    connect(clear, &QToolButton::clicked, &curve, &LiveCurve::clearPins);
    connect(pin, &QToolButton::clicked, &curve, &LiveCurve::pin);
    connect(save, &QToolButton::clicked, this,
            [save, menu = source.exportMenu] { menu->popup(save->mapToGlobal(save->rect().bottomLeft())); });

    const auto refresh = [=, this, &curve] {
        using enum LiveCurve::State;
        const bool empty = curve.curve().points.empty();
        plot->showPlot(curve.plot(), curve.state() == Failed             ? curve.failure()
                                     : empty && curve.state() == Running ? "Measuring…"
                                                                         : "");
        clear->setVisible(curve.hasPins());
        pin->setEnabled(curve.canPin());
        save->setEnabled(!empty);
        if (curve.state() != Running)
            settled_.start();
    };
    connect(&curve, &LiveCurve::changed, this, refresh);
    refresh();
    return plot;
}

void ExplorePage::showComparison() {
    if (const auto& result = comparison_.result())
        panes_->showTriptych(result->triptych);
    else
        panes_->showMessage(comparison_.failure().isEmpty() ? whyNothingIsShown(document_)
                                                            : comparison_.failure());
    settled_.start();
}

void ExplorePage::showWarnings() {
    if (controls_->isDragging()) {
        settled_.start();
        return;
    }
    Warnings current = comparison_.result() ? comparison_.result()->comparison.warnings : Warnings();
    for (const LiveCurve* curve : curves_)
        for (const Warning& warning : curve->curve().warnings)
            // The plots and the list of images already say when there are no labels.
            if (warning.code != "unlabelled" &&
                std::ranges::count(current, warning.code, &Warning::code) == 0)
                current.push_back(warning);

    QStringList topics;
    for (const Warning& warning : current) {
        topics << "result/" + qt(warning.code);
        // One that was dismissed stays so.
        if (std::ranges::count(posted_, warning) == 0)
            banners_.post(topics.back(), {Notice::Level::Warning, qt(warning.message)});
    }
    banners_.dismissAll("result/", topics);
    posted_ = current;
}

} // namespace jostle
