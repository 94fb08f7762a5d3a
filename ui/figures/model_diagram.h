#pragma once

#include "model/network.h"

#include <QPolygonF>
#include <QStringList>

namespace jostle {

/// A model's graph as boxes from top to bottom. All lengths are in lines of text.
struct ModelDiagram {
    /// A node of the graph, with the ops after it that have no weights of their own.
    struct Box {
        QStringList ops;
        QString name; ///< Only a box with tensors has one.
        Shape shape;  ///< This is the shape of the last op's output, for a batch of one.
        /// Running statistics are left out, since they are not learned.
        std::vector<size_t> tensors;
        std::vector<size_t> kernels;
        std::vector<size_t> inputs; ///< These boxes all come earlier in the list.
        bool isEnd = false;         ///< It is the model's input or one of its heads.
        QRectF place;
    };

    struct Edge {
        size_t from = 0;
        size_t to = 0;
        /// The edge runs straight down between points with the same x, and bends between the others.
        QPolygonF path;
    };

    std::vector<Box> boxes;
    std::vector<Edge> edges;
    QRectF bounds;
};

/// The boxes have no places yet, and there are no edges.
ModelDiagram diagramOf(const Network& network);

/// The longest path runs straight down at x = 0, and branches and shortcuts pass beside it.
void layOut(ModelDiagram& diagram);

} // namespace jostle
