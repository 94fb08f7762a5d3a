#include "pages/weights_page.h"

#include "exports/exporter.h"
#include "figures/sweep_axes.h"
#include "graph/selection.h"
#include "pages/attack_controls.h"
#include "pages/bit_views.h"
#include "pages/layer_graph.h"
#include "pages/noise_controls.h"
#include "pages/rule_dialog.h"
#include "pages/rules_panel.h"
#include "pages/tensor_tree.h"
#include "pages/worst_bits_view.h"
#include "presenters/accuracy_maps.h"
#include "presenters/curves.h"
#include "widgets/controls.h"
#include "widgets/heat_map_view.h"
#include "widgets/messages.h"
#include "widgets/plot_view.h"
#include "widgets/share_list.h"
#include "widgets/tensor_view.h"
#include "widgets/values_table.h"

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

/// Returns the first column in which some tensor costs ten points.
size_t firstHarmfulColumn(const AccuracyMap& map) {
    size_t column = 0;
    while (column + 1 < map.columns &&
           map.at(rankRows(map, column).front(), column).value_or(Spread{1}).mean > map.clean - 0.1)
        ++column;
    return column;
}

std::optional<int> placeIn(const auto& values, const auto& value) {
    const auto found = std::ranges::find(values, value);
    return found == values.end() ? std::nullopt : std::optional(static_cast<int>(found - values.begin()));
}

/// The job and the column of its map that have the slider's level.
struct SliderColumn {
    const LiveExperiment* job = nullptr; ///< This is null if neither has it.
    int column = 0;
    QString label;
};

template <class Kind>
SliderColumn findSliderColumn(const LiveExperiment& map, const LiveExperiment& beside, const View& view) {
    const ComparisonRequest& slider = view.comparison;
    // A map from a file may be of another noise, where the slider's level has no place.
    if (map.run<Kind>().request.noise.name != slider.noise.name)
        return {};
    const QString label = qt(slider.noise.model().unit.format(slider.level));
    for (const LiveExperiment* job : {&map, &beside})
        if (const std::optional<int> column = placeIn(job->run<Kind>().request.levels, slider.level))
            return {job, *column, label};
    return {.label = label};
}

HeatMap mapWithSlider(const LiveExperiment& map, const QString& bareTitle, const SliderColumn& slider) {
    HeatMap own = map.chart<HeatMap>(bareTitle);
    const HeatMap source = slider.job != nullptr ? slider.job->chart<HeatMap>({}) : HeatMap();
    own = withSliderColumn(std::move(own), slider.label, source, slider.column);
    // The two jobs may have got through different numbers of samples.
    if (!source.cells.empty() && source.subtitle != own.subtitle)
        own.subtitle += " · ▸ " + source.subtitle.section(" · ", -1);
    return own;
}

/// Layers are ranked at the slider's level. With that at Off, they are ranked where they first differ much.
SliderColumn columnToRank(const LiveExperiment& layers, const SliderColumn& slider) {
    if (slider.job != nullptr || !layers.hasResult())
        return slider;
    const Run<LayersKind>& run = layers.run<LayersKind>();
    const size_t column = firstHarmfulColumn(*run.result);
    return {&layers, static_cast<int>(column),
            qt(run.request.noise.model().unit.format(run.request.levels[column]))};
}

/// A new value takes the place of the last edit's for the same weights, and a second flip undoes the first.
void addEdit(std::vector<std::string>& edits, const WeightEdit& edit) {
    if (!edits.empty()) {
        const WeightEdit last = WeightEdit::parse(edits.back());
        const bool undoes = edit.flippedBit && last.text() == edit.text();
        if (undoes || (!edit.flippedBit && last.tensor == edit.tensor && last.index == edit.index))
            edits.pop_back();
        if (undoes)
            return;
    }
    edits.push_back(edit.text());
}

} // namespace

WeightsPage::WeightsPage(const Context& context)
    : Page(context), tabs_(makeTabs("weightViews", "Views of the weights")) {
    QGridLayout* slider = makeSliderGrid();
    auto* splitter = new QSplitter;
    splitter->setObjectName("tensorsDivider");
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addLayout(slider);
    column->addWidget(splitter, 1);

    auto* controls = new NoiseControls(document_, context.messages, slider, 0);
    QPushButton* reset =
        makeButton("reset", "Rese&t", "Turn the slider's noise off. The rules stay on.", "reset");
    setExcuse(reset, "No model is open yet.");
    connect(reset, &QPushButton::clicked, this,
            [this] { document_.changeView([](View& view) { view.comparison.level = 0; }); });
    connect(&document_, &Document::viewChanged, reset, [this, reset] {
        setExcuse(reset, document_.view().comparison.level == 0 ? "The slider's noise is off." : "");
    });
    slider->addWidget(reset, 0, 7);

    splitter->setChildrenCollapsible(false);
    splitter->addWidget(makeTreeColumn());
    splitter->addWidget(tabs_);
    splitter->setStretchFactor(1, 1);
    splitter->setSizes({430, 590});
    addTab(tabs_, "Tensor", makeTensorTab());
    addTab(tabs_, "Accuracy", makeAccuracyTab(controls), {&work_.live<NoiseKind>()});
    addTab(tabs_, "Layers", makeLayersTab(), {&work_.live<LayersKind>(), &work_.atLevel().layers});
    addTab(tabs_, "ε × noise", makeGridTab(), {&work_.live<GridKind>(), &work_.atLevel().grid});
    addTab(tabs_, "Landscape", makeLandscapeTab(), {&work_.live<LandscapeKind>()});
    addTab(tabs_, "Graph", new LayerGraph(work_), {&work_.atLevel().kernels});
    tabs_->addTab(makeBitsTab(), "Bits");
    addTools();
}

QWidget* WeightsPage::makeTreeColumn() {
    auto* tree = new TensorTree(work_);
    auto* rules = new RulesPanel(work_, context_.messages);
    connect(rules, &RulesPanel::newRuleWanted, this,
            [this, tree] { RuleDialog::add(document_, tree->currentPattern(), this); });
    connect(rules, &RulesPanel::editPicked, this, &WeightsPage::reveal);
    return boxOf(QBoxLayout::TopToBottom, {{tree, 1}, {rules, 0}});
}

QTabWidget* WeightsPage::makeTabs(const QString& objectName, const QString& spokenName) {
    auto* tabs = new QTabWidget;
    tabs->setDocumentMode(true);
    tabs->tabBar()->setDrawBase(false);
    nameControl(tabs->tabBar(), objectName, spokenName);
    connect(tabs, &QTabWidget::currentChanged, this, [this] { watch(isVisible()); });
    return tabs;
}

void WeightsPage::addTab(QTabWidget* tabs, const QString& title, QWidget* content,
                         std::vector<LiveExperiment*> experiments) {
    tabs->addTab(content, title);
    views_.push_back({content, std::move(experiments)});
}

void WeightsPage::reveal(const std::string& tensor, size_t place) {
    const size_t index = selectWeights(document_.study()->network().graph(), {tensor}).front();
    tabs_->setCurrentWidget(tensorView_);
    document_.changeView([index](View& view) { view.tensor = index; });
    tensorView_->values().reveal(qt(tensor), place);
}

void WeightsPage::addTools() {
    QLabel* change = makeLabel();
    change->setObjectName("weightChange");
    change->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    connect(&work_.weights, &LiveWeights::changed, change, [this, change] {
        const auto& result = work_.weights.result();
        change->setText(result ? describeChange(result->change) : "");
    });
    QPushButton* save =
        makeButton("saveModel", "Save &model…", "Save the model with the rules and this noise in it", "save");
    connect(save, &QPushButton::clicked, &context_.exporter, &Exporter::askForModel);
    setExcuse(save, "No model is open yet.");
    connect(&document_, &Document::opened, save, [save] { setExcuse(save, {}); });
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
    for (const Tab& tab : views_)
        for (LiveExperiment* experiment : tab.experiments)
            if (experiment != &work_.live<NoiseKind>())
                experiment->setWatched(visible && tab.content->isVisibleTo(this));
}

QStringList WeightsPage::commands() const {
    std::vector<LiveExperiment*> inView;
    for (const Tab& tab : views_)
        if (tab.content->isVisibleTo(this))
            inView = tab.experiments;
    if (inView.empty())
        return {commandOf(document_, work_.weights)};
    QStringList lines;
    for (const LiveExperiment* experiment : inView)
        if (experiment == inView.front() || experiment->hasRequest())
            lines << commandOf(document_, *experiment);
    return lines;
}

QWidget* WeightsPage::makeTensorTab() {
    tensorView_ = new TensorView;
    tensorView_->addTool(makeExportButton("tensorExport", context_.exporter.addTensor()));
    connect(&work_.weights, &LiveWeights::changed, tensorView_, [this] {
        const auto& result = work_.weights.result();
        tensorView_->showPanel(result ? std::optional(result->panel) : std::nullopt, work_.weights.failure());
        tensorView_->values().showPrediction(result ? result->prediction : QString());
    });
    connect(&tensorView_->values(), &ValuesTable::edited, this, [this](const WeightEdit& edit) {
        document_.changeHardware([&](Hardware& hardware) { addEdit(hardware.edits, edit); });
    });
    connect(&tensorView_->values(), &ValuesTable::refused, this, [this](const QString& message) {
        context_.messages.post("typing", {Notice::Level::Info, message});
    });
    return tensorView_;
}

QWidget* WeightsPage::makeBitsTab() {
    QTabWidget* tabs = makeTabs("bitViews", "Views of the bits");
    Exporter& exporter = context_.exporter;
    LiveExperiment& map = work_.live<BitMapKind>();
    QWidget* mapExport =
        makeExportButton("bitMapExport", exporter.addChart<HeatMap>(map, "Bit positions", "bit-map"));
    addTab(tabs, "Bit positions", new BitMapView(work_, context_.messages, mapExport), {&map});

    LiveExperiment& search = work_.live<FewestBitsKind>();
    auto* fewest = new FewestBitsView(
        work_, context_.messages,
        makeExportButton("widthsExport", exporter.addChart<Figure>(search, "Fewest bits", "fewest-bits")));
    addTab(tabs, "Fewest bits", fewest, {&search});
    // Left in view, the search would start again on top of its own answer.
    connect(fewest, &FewestBitsView::takenOver, this, [this] { tabs_->setCurrentWidget(tensorView_); });

    LiveExperiment& flips = work_.live<WorstBitsKind>();
    auto* worst = new WorstBitsView(
        work_, makePlot("flipsPlot", flips, exporter.addChart<Plot>(flips, "Worst bits", "worst-bits")));
    addTab(tabs, "Worst bits", worst, {&flips});
    connect(worst, &WorstBitsView::weightPicked, this, &WeightsPage::reveal);
    bitTabs_ = tabs;
    worstBits_ = worst;
    return tabs;
}

void WeightsPage::showWorstBits() {
    bitTabs_->setCurrentWidget(worstBits_);
    tabs_->setCurrentWidget(bitTabs_);
}

QWidget* WeightsPage::makeAccuracyTab(NoiseControls* controls) {
    PlotView* plot = makeNoisePlot(controls);
    const LiveExperiment& curve = work_.live<NoiseKind>();
    QLabel* losses = makeLabel();
    losses->setObjectName("losses");
    connect(&curve, &LiveJob::changed, losses, [this, losses, &curve] {
        losses->setText(curve.hasResult() ? describeLosses(curve.run<NoiseKind>())
                                          : noteOf(document_, curve));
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
    const auto slider = [this, &layers] {
        return findSliderColumn<LayersKind>(layers, work_.atLevel().layers, document_.view());
    };
    const auto ranking = [=, &layers] {
        const SliderColumn ranked = columnToRank(layers, slider());
        if (ranked.job == nullptr)
            return std::vector<size_t>();
        return rankRows(ranked.job->run<LayersKind>().resultSoFar(), static_cast<size_t>(ranked.column));
    };
    const auto show = [=, this, &layers] {
        map->showMap(mapWithSlider(layers, "Layer sensitivity", slider()), noteOf(document_, layers));
        const SliderColumn ranked = columnToRank(layers, slider());
        if (map->map().cells.empty()) {
            title->setText("The most sensitive first");
            bars->clear();
            return;
        }
        const std::vector<size_t> order = ranking();
        std::vector<ShareList::Row> rows;
        for (const size_t row : order) {
            const AccuracyMap& result = *ranked.job->run<LayersKind>().result;
            const auto& cell = result.at(row, static_cast<size_t>(ranked.column));
            rows.push_back({map->map().rows.value(static_cast<qsizetype>(row)), cell ? result.clean : 0,
                            cell ? cell->mean : 0, describeCell(cell)});
        }
        title->setText("The most sensitive first, at " + ranked.label +
                       (rows.empty() ? ". " + ranked.job->note() : ""));
        bars->showRows(rows);
        const std::optional<int> row = placeIn(tensors(), document_.view().tensor);
        const int column =
            ranked.job == &layers ? ranked.column : static_cast<int>(map->map().columns.size()) - 1;
        map->mark(row ? std::optional(QPoint(column, *row)) : std::nullopt);
        bars->mark(row ? placeIn(order, static_cast<size_t>(*row)).value_or(-1) : -1);
    };
    connect(&layers, &LiveJob::changed, map, show);
    connect(&work_.atLevel().layers, &LiveJob::changed, map, show);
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
            if (cell.x() < std::ssize(request.levels))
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

    const auto show = [=, this, &grid] {
        const ComparisonRequest& view = document_.view().comparison;
        selectItem(attacker, view.attackerSeesNoise ? "noisy" : "original");
        const SliderColumn level = findSliderColumn<GridKind>(grid, work_.atLevel().grid, document_.view());
        map->showMap(mapWithSlider(grid, "ε × noise", level), noteOf(document_, grid));
        const GridRequest& request = grid.run<GridKind>().request;
        const std::optional<int> row = placeIn(request.eps, view.eps);
        const int column = level.job == &grid ? level.column : static_cast<int>(request.levels.size());
        const bool isOnMap = request.attack.norm == view.attack.norm && row && level.job != nullptr;
        map->mark(isOnMap ? std::optional(QPoint(column, *row)) : std::nullopt);
    };
    connect(&grid, &LiveJob::changed, map, show);
    connect(&work_.atLevel().grid, &LiveJob::changed, map, show);
    connect(&document_, &Document::viewChanged, map, show);
    connect(map, &HeatMapView::picked, this, [this, &grid](QPoint cell) {
        const GridRequest request = grid.run<GridKind>().request;
        useNorm(document_, request.attack);
        useNoise(document_, request.noise);
        document_.changeView([&](View& view) {
            view.comparison.eps = request.eps[static_cast<size_t>(cell.y())];
            if (cell.x() < std::ssize(request.levels))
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
                       landscape.hasResult() ? "" : noteOf(document_, landscape));
        const bool hasOneDirection = !landscape.run<LandscapeKind>().request.twoDimensions;
        map->showMap(findChart<HeatMap>(charts).value_or(HeatMap{.title = "Loss over two directions"}),
                     hasOneDirection ? "The stored landscape has one direction."
                                     : noteOf(document_, landscape));
    });
    return boxOf(QBoxLayout::TopToBottom, {{plot, 2}, {map, 3}});
}

} // namespace jostle
