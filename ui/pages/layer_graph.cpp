#include "pages/layer_graph.h"

#include "pages/tensor_choice.h"
#include "widgets/controls.h"

#include <QToolButton>

#include <algorithm>
#include <cmath>

namespace jostle {

LayerGraph::LayerGraph(Workspace& work) : document_(work.document), kernels_(work.atLevel().kernels) {
    nameControl(this, "modelGraph", "The graph of the model");
    QToolButton* all = makeTool("allKernels", "All kernels", "Choose every kernel for the noise again");
    all->setEnabled(false);
    addTool(all);
    connect(all, &QToolButton::clicked, this, [this] {
        setFocus();
        document_.changeView([](View& view) { view.comparison.noise.tensors.clear(); });
    });
    connect(&document_, &Document::viewChanged, all, [this, all] {
        const bool hasKernels = std::ranges::count(document_.study()->network().graph().weights, Role::Kernel,
                                                   &WeightInfo::role) > 0;
        all->setEnabled(hasKernels && !document_.view().comparison.noise.tensors.empty());
    });
    connect(this, &GraphView::picked, this, &LayerGraph::choose);
    connect(&document_, &Document::opened, this, [this] { hasDiagram_ = false; });
    connect(&document_, &Document::viewChanged, this, &LayerGraph::refresh);
    connect(&kernels_, &LiveJob::changed, this, [this] {
        // While other files are being opened, the job is told before the view is.
        if (hasDiagram_ && kernels_.study() == document_.study())
            refresh();
    });
}

void LayerGraph::showEvent(QShowEvent*) {
    refresh();
}

HeatMap LayerGraph::sensitivity() const {
    HeatMap map = kernels_.chart<HeatMap>({});
    if (!document_.canExplore())
        map.subtitle = "Open some data to colour the layers by their sensitivity.";
    else if (map.cells.empty() || kernels_.state() == LiveJob::State::Failed)
        map.subtitle = kernels_.note();
    else
        map.subtitle.prepend("One kernel at a time · ");
    map.title = map.columns.isEmpty() ? "Layer sensitivity" : "Layer sensitivity at " + map.columns.front();
    if (!map.cells.empty() && document_.view().comparison.level == 0)
        map.subtitle += " · a suggested level, as the slider is off";
    return map;
}

void LayerGraph::refresh() {
    if (!isVisible() || !document_.study())
        return;
    const Network& network = *document_.study()->loadedNetwork();
    if (!std::exchange(hasDiagram_, true)) {
        ModelDiagram laidOut = diagramOf(network);
        layOut(laidOut);
        showDiagram(std::move(laidOut));
        followedTensor_.reset();
    }

    HeatMap map = sensitivity();
    const View& view = document_.view();
    const std::vector<size_t> chosen = chosenTensors(document_);
    const std::vector<ModelDiagram::Box>& boxes = diagram().boxes;
    std::vector<BoxMarks> marks(boxes.size());
    for (size_t box = 0; box < boxes.size(); ++box) {
        marks[box].isChosen = std::ranges::any_of(
            boxes[box].tensors, [&](size_t tensor) { return std::ranges::binary_search(chosen, tensor); });
        HeatMap::Cell& worst = marks[box].measured;
        for (const size_t kernel : boxes[box].kernels) {
            const qsizetype row = map.rows.indexOf(qt(network.graph().weights[kernel].name));
            if (row >= 0 && (std::isnan(worst.share) || map.at(row, 0).share < worst.share))
                worst = map.at(row, 0);
        }
    }
    showMarks(std::move(marks), std::move(map));

    if (std::exchange(followedTensor_, view.tensor) == view.tensor)
        return;
    const auto holdsTensor = [&](const ModelDiagram::Box& box) {
        return std::ranges::count(box.tensors, view.tensor) > 0;
    };
    const auto holder = std::ranges::find_if(boxes, holdsTensor);
    if (holder != boxes.end() && !(current() && holdsTensor(boxes[*current()])))
        setCurrent(static_cast<size_t>(holder - boxes.begin()));
}

void LayerGraph::choose(size_t box, bool adds) {
    const ModelDiagram::Box& layer = diagram().boxes[box];
    const std::vector<size_t> before = adds ? chosenTensors(document_) : std::vector<size_t>();
    std::set<size_t> tensors(before.begin(), before.end());
    // Ctrl+click takes a chosen layer out again, unless it is the last one.
    const size_t removed =
        std::erase_if(tensors, [&](size_t tensor) { return std::ranges::count(layer.tensors, tensor) > 0; });
    if (removed == 0 || tensors.empty())
        tensors.insert(layer.tensors.begin(), layer.tensors.end());
    document_.changeView([&](View& view) {
        view.comparison.noise.tensors = patternsFor(document_.study()->network().graph(), tensors);
        view.tensor = layer.kernels.empty() ? layer.tensors.front() : layer.kernels.front();
    });
}

} // namespace jostle
