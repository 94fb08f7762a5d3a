#include "pages/weights_page.h"

#include "exports/exporter.h"
#include "figures/sweep_axes.h"
#include "pages/attack_controls.h"
#include "pages/noise_controls.h"
#include "pages/tensor_tree.h"
#include "presenters/accuracy_maps.h"
#include "presenters/curves.h"
#include "widgets/controls.h"
#include "widgets/heat_map_view.h"
#include "widgets/plot_view.h"
#include "widgets/share_list.h"
#include "widgets/tensor_view.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QPushButton>
#include <QSplitter>
#include <QTabBar>
#include <QTabWidget>
#include <QToolButton>

namespace jostle {
namespace {

QWidget* boxOf(QBoxLayout::Direction direction, std::initializer_list<std::pair<QWidget*, int>> parts) {
    auto* box = new QWidget;
    auto* layout = new QBoxLayout(direction, box);
    layout->setContentsMargins(0, 0, 0, 0);
    for (const auto& [widget, stretch] : parts)
        layout->addWidget(widget, stretch);
    return box;
}

/// Returns the column nearest to the slider. With that at Off, it returns the first in which some tensor
/// costs ten points.
size_t columnToRank(const Run<LayersKind>& layers, double level) {
    const std::vector<double>& levels = layers.request.levels;
    const AccuracyMap& map = *layers.result;
    if (level > 0)
        return static_cast<size_t>(
            std::ranges::min_element(
                levels, {}, [&](double each) { return std::abs(std::log(each) - std::log(level)); }) -
            levels.begin());
    size_t column = 0;
    while (column + 1 < levels.size() &&
           map.at(rankRows(map, column).front(), column).value_or(Spread{1}).mean > map.clean - 0.1)
        ++column;
    return column;
}

std::optional<int> placeIn(const auto& values, const auto& value) {
    const auto found = std::ranges::find(values, value);
    return found == values.end() ? std::nullopt : std::optional(static_cast<int>(found - values.begin()));
}

} // namespace

WeightsPage::WeightsPage(const Context& context) : Page(context), tabs_(new QTabWidget) {
    QGridLayout* slider = makeSliderGrid();
    auto* splitter = new QSplitter;
    splitter->setObjectName("tensorsDivider");
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addLayout(slider);
    column->addWidget(splitter, 1);

    auto* controls = new NoiseControls(document_, context.messages, slider, 0);
    auto* reset = new QPushButton("R&eset");
    nameControl(reset, "reset", "Reset the weights");
    reset->setToolTip("Turn the noise off, which gives the loaded weights exactly.");
    connect(reset, &QPushButton::clicked, this,
            [this] { document_.changeView([](View& view) { view.comparison.level = 0; }); });
    connect(&document_, &Document::viewChanged, reset,
            [this, reset] { reset->setEnabled(document_.view().comparison.level != 0); });
    slider->addWidget(reset, 0, 7);

    splitter->setChildrenCollapsible(false);
    splitter->addWidget(new TensorTree(work_));
    splitter->addWidget(tabs_);
    splitter->setStretchFactor(1, 1);
    splitter->setSizes({430, 590});
    tabs_->setDocumentMode(true);
    tabs_->tabBar()->setDrawBase(false);
    nameControl(tabs_->tabBar(), "weightViews", "Views of the weights");
    addTab("Tensor", makeTensorTab());
    addTab("Accuracy", makeAccuracyTab(controls), &work_.live<NoiseKind>());
    addTab("Layers", makeLayersTab(), &work_.live<LayersKind>());
    addTab("ε × noise", makeGridTab(), &work_.live<GridKind>());
    addTab("Landscape", makeLandscapeTab(), &work_.live<LandscapeKind>());
    connect(tabs_, &QTabWidget::currentChanged, this, [this] { watch(isVisible()); });
    addTools();
}

void WeightsPage::addTab(const QString& title, QWidget* content, LiveExperiment* experiment) {
    tabs_->addTab(content, title);
    experiments_.push_back(experiment);
}

void WeightsPage::addTools() {
    QLabel* change = makeLabel();
    change->setObjectName("weightChange");
    change->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    connect(&work_.weights, &LiveWeights::changed, change, [this, change] {
        const auto& result = work_.weights.result();
        change->setText(result ? describeChange(result->change) : "");
    });
    auto* save = new QPushButton("Save &model…");
    nameControl(save, "saveModel", "Save the perturbed model");
    connect(save, &QPushButton::clicked, &context_.exporter, &Exporter::askForModel);
    save->setEnabled(false);
    connect(&document_, &Document::opened, save, [save] { save->setEnabled(true); });
    toolRow()->addWidget(change, 100);
    toolRow()->addWidget(save);
}

void WeightsPage::showEvent(QShowEvent*) {
    watch(true);
}

void WeightsPage::hideEvent(QHideEvent*) {
    watch(false);
}

void WeightsPage::watch(bool visible) {
    work_.weights.setWatched(visible);
    const LiveExperiment* inView =
        visible ? experiments_.at(static_cast<size_t>(tabs_->currentIndex())) : nullptr;
    for (LiveExperiment* experiment : experiments_)
        if (experiment != nullptr && experiment != &work_.live<NoiseKind>())
            experiment->setWatched(experiment == inView);
}

QString WeightsPage::noteFor(const LiveJob& job) const {
    return document_.canExplore() ? job.note() : "Open some images or a table to measure this.";
}

QStringList WeightsPage::commands() const {
    const LiveExperiment* inView = experiments_.at(static_cast<size_t>(tabs_->currentIndex()));
    return {inView != nullptr ? commandOf(document_, *inView) : commandOf(document_, work_.weights)};
}

QWidget* WeightsPage::makeTensorTab() {
    auto* view = new TensorView;
    view->addTool(makeExportButton("tensorExport", context_.exporter.addTensor()));
    connect(&work_.weights, &LiveWeights::changed, view, [this, view] {
        const auto& result = work_.weights.result();
        view->showPanel(result ? std::optional(result->panel) : std::nullopt, work_.weights.failure());
    });
    return view;
}

QWidget* WeightsPage::makeAccuracyTab(NoiseControls* controls) {
    PlotView* plot = makeNoisePlot(controls);
    const LiveExperiment& curve = work_.live<NoiseKind>();
    QLabel* losses = makeLabel();
    losses->setObjectName("losses");
    connect(&curve, &LiveJob::changed, losses, [this, losses, &curve] {
        losses->setText(curve.hasResult() ? describeLosses(curve.run<NoiseKind>()) : noteFor(curve));
    });
    return boxOf(QBoxLayout::TopToBottom, {{plot, 1}, {losses, 0}});
}

QWidget* WeightsPage::makeLayersTab() {
    LiveExperiment& layers = work_.live<LayersKind>();
    auto* map = new HeatMapView;
    map->setObjectName("layerMap");
    map->addTool(makeExportButton(
        "layersExport", context_.exporter.addChart<HeatMap>(layers, "&Layer sensitivity", "layers")));
    auto* bars = new ShareList;
    nameControl(bars, "layerBars", "The tensors, from the most sensitive");
    bars->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    QLabel* title = makeLabel(true);

    const auto tensors = [this, &layers] {
        return layers.run<LayersKind>().request.noise.select(layers.study()->network().graph());
    };
    const auto ranking = [this, &layers] {
        const Run<LayersKind>& run = layers.run<LayersKind>();
        return rankRows(*run.result, columnToRank(run, document_.view().comparison.level));
    };
    const auto show = [=, this, &layers] {
        map->showMap(layers.chart<HeatMap>("Layer sensitivity"), noteFor(layers));
        std::vector<ShareList::Row> rows;
        title->setText("The most sensitive first");
        if (layers.hasResult()) {
            const Run<LayersKind>& run = layers.run<LayersKind>();
            const size_t column = columnToRank(run, document_.view().comparison.level);
            for (const size_t row : ranking()) {
                const auto& cell = run.result->at(row, column);
                rows.push_back({map->map().rows[static_cast<qsizetype>(row)], run.result->clean,
                                cell ? cell->mean : 0, describeCell(cell)});
            }
            title->setText(title->text() + ", at " + map->map().columns[static_cast<qsizetype>(column)]);
            bars->showRows(rows);
            const std::optional<int> row = placeIn(tensors(), document_.view().tensor);
            map->mark(row ? std::optional(QPoint(static_cast<int>(column), *row)) : std::nullopt);
            bars->mark(row ? placeIn(ranking(), static_cast<size_t>(*row)).value_or(-1) : -1);
        } else {
            bars->clear();
        }
    };
    connect(&layers, &LiveJob::changed, map, show);
    connect(&document_, &Document::viewChanged, map, [=, &layers] {
        if (layers.hasResult())
            show();
    });
    connect(map, &HeatMapView::picked, this, [=, this, &layers](QPoint cell) {
        const LayerRequest request = layers.run<LayersKind>().request;
        const size_t tensor = tensors()[static_cast<size_t>(cell.y())];
        useNoise(document_, request.noise);
        document_.changeView([&](View& view) {
            view.tensor = tensor;
            view.comparison.level = request.levels[static_cast<size_t>(cell.x())];
        });
    });
    connect(bars, &ShareList::picked, this, [=, this](int place) {
        document_.changeView(
            [&](View& view) { view.tensor = tensors()[ranking()[static_cast<size_t>(place)]]; });
    });
    return boxOf(QBoxLayout::TopToBottom, {{map, 5}, {title, 0}, {bars, 2}});
}

QWidget* WeightsPage::makeGridTab() {
    LiveExperiment& grid = work_.live<GridKind>();
    auto* top = new QWidget;
    QGridLayout* slider = makeSliderGrid();
    top->setLayout(slider);
    new AttackControls(document_, context_.messages, slider, 0);
    QComboBox* attacker =
        makeCombo("attacker", "The weights that the attacker sees", [this](const QString& name) {
            document_.changeView([&](View& view) { view.comparison.attackerSeesNoise = name == "noisy"; });
        });
    attacker->addItem("The attacker sees the original weights", "original");
    attacker->addItem("The attacker sees the noisy weights", "noisy");
    slider->addWidget(attacker, 1, 1, 1, 4, Qt::AlignLeft);
    auto* map = new HeatMapView;
    map->setObjectName("gridMap");
    map->addTool(makeExportButton(
        "gridExport", context_.exporter.addChart<HeatMap>(grid, "ε × n&oise map", "eps-by-noise")));

    const auto mark = [=, this, &grid] {
        const ComparisonRequest& view = document_.view().comparison;
        selectItem(attacker, view.attackerSeesNoise ? "noisy" : "original");
        const GridRequest& request = grid.run<GridKind>().request;
        const bool isOnSliders =
            request.attack.norm == view.attack.norm && request.noise.name == view.noise.name;
        const std::optional<int> row = placeIn(request.eps, view.eps);
        const std::optional<int> column = placeIn(request.levels, view.level);
        const bool isOnMap = grid.hasResult() && isOnSliders && row && column;
        map->mark(isOnMap ? std::optional(QPoint(*column, *row)) : std::nullopt);
    };
    connect(&grid, &LiveJob::changed, map, [=, this, &grid] {
        map->showMap(grid.chart<HeatMap>("ε × noise"), noteFor(grid));
        mark();
    });
    connect(&document_, &Document::viewChanged, map, mark);
    connect(map, &HeatMapView::picked, this, [this, &grid](QPoint cell) {
        const GridRequest request = grid.run<GridKind>().request;
        useNorm(document_, request.attack);
        useNoise(document_, request.noise);
        document_.changeView([&](View& view) {
            view.comparison.eps = request.eps[static_cast<size_t>(cell.y())];
            view.comparison.level = request.levels[static_cast<size_t>(cell.x())];
        });
    });
    return boxOf(QBoxLayout::TopToBottom, {{top, 0}, {map, 1}});
}

QWidget* WeightsPage::makeLandscapeTab() {
    LiveExperiment& landscape = work_.live<LandscapeKind>();
    auto* plot = new PlotView;
    plot->setObjectName("lossLines");
    QToolButton* redraw = makeTool("newDirections", "New directions", "Take another draw of the directions");
    connect(redraw, &QToolButton::clicked, this,
            [this] { document_.changeView([](View& view) { ++view.comparison.trial; }); });
    plot->addTool(redraw);
    plot->addTool(makeExportButton(
        "lossLinesExport",
        context_.exporter.addChart<Plot>(landscape, "Loss along a &direction", "loss-lines")));
    auto* map = new HeatMapView;
    map->setObjectName("lossSurface");
    map->addTool(makeExportButton("lossSurfaceExport", context_.exporter.addChart<HeatMap>(
                                                           landscape, "Loss s&urface", "loss-surface")));
    connect(map, &HeatMapView::picked, map, &HeatMapView::mark);
    connect(plot, &PlotView::picked, plot, &PlotView::setCursorAt);
    connect(&landscape, &LiveJob::changed, map, [=, this, &landscape] {
        const Charts charts = landscape.charts();
        plot->showPlot(findChart<Plot>(charts).value_or(Plot{.title = "Loss along a direction", .top = 1}),
                       landscape.hasResult() ? "" : noteFor(landscape));
        const bool hasOneDirection = !landscape.run<LandscapeKind>().request.twoDimensions;
        map->showMap(findChart<HeatMap>(charts).value_or(HeatMap{.title = "Loss over two directions"}),
                     hasOneDirection ? "The stored landscape has one direction." : noteFor(landscape));
    });
    return boxOf(QBoxLayout::TopToBottom, {{plot, 2}, {map, 3}});
}

} // namespace jostle
