#pragma once

#include "figures/heat_map.h"
#include "figures/model_diagram.h"

#include <QTransform>

namespace jostle {

/// What a box of a diagram shows besides the model itself.
struct BoxMarks {
    /// This is the accuracy when its most sensitive kernel is perturbed, and is blank until that is measured.
    HeatMap::Cell measured;
    bool isChosen = false;
};

/// Paints what `view` takes into `area`. It maps the diagram's lines of text to the painter's units.
void paintDiagram(QPainter& painter, const QRectF& area, const QTransform& view, const ModelDiagram& diagram,
                  const std::vector<BoxMarks>& marks, std::optional<size_t> current, const Theme& theme);

/// Paints the whole diagram squeezed into a strip, with a frame around the part that is `visible`.
void paintOverview(QPainter& painter, const QRectF& strip, const QRectF& visible, const ModelDiagram& diagram,
                   const std::vector<BoxMarks>& marks, const Theme& theme);

/// Explains the colours, which are those of the map `scale`, and the mark of a chosen box.
void paintDiagramKey(QPainter& painter, const QRectF& row, const HeatMap& scale, const Theme& theme);

} // namespace jostle
