#pragma once

#include "document/workspace.h"
#include "widgets/graph_view.h"

namespace jostle {

/// The graph of the open model. Its layers are coloured by their sensitivity, and a click chooses a layer's
/// tensors for the noise.
class LayerGraph : public GraphView {
    Q_OBJECT

public:
    explicit LayerGraph(Workspace& work);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    HeatMap sensitivity() const;
    void choose(size_t box, bool adds);

    Document& document_;
    const LiveExperiment& kernels_;
    bool hasDiagram_ = false;
    std::optional<size_t> followedTensor_;
};

} // namespace jostle
