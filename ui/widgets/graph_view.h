#pragma once

#include "figures/diagram_painting.h"

#include <QWidget>

class QHBoxLayout;

namespace jostle {

/// A model's graph that can be zoomed, panned and walked by keys, with an overview at its side.
class GraphView : public QWidget {
    Q_OBJECT

public:
    explicit GraphView(QWidget* parent = nullptr);

    /// Starts at the top, at a size that can be read.
    void showDiagram(ModelDiagram diagram);
    /// There is one mark for each box. `scale` gives the subtitle and the colour key.
    void showMarks(std::vector<BoxMarks> marks, HeatMap scale);
    /// Outlines the box, and brings it into view.
    void setCurrent(size_t box);
    void addTool(QWidget* tool);

    const ModelDiagram& diagram() const { return diagram_; }
    const std::vector<BoxMarks>& marks() const { return marks_; }
    std::optional<size_t> current() const { return current_; }
    /// Returns where the box is in the widget, which may be out of view.
    QRectF placeOf(size_t box) const;
    QSize minimumSizeHint() const override;

Q_SIGNALS:
    /// A box that has tensors was clicked. With `adds`, Ctrl was held.
    void picked(size_t box, bool adds);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    enum class Drag { None, Undecided, Pan, Overview };

    QRectF canvas() const;
    QRectF overview() const;
    /// Returns the pixels that one line of the diagram takes.
    double pitch() const;
    /// Returns the diagram's point that is in the middle of the canvas.
    QPointF centre() const;
    QTransform transform() const;
    std::optional<size_t> boxAt(QPointF point) const;
    QStringList describeBox(size_t box) const;
    /// Returns the nearest box in a direction from the current one.
    std::optional<size_t> neighbour(QPoint direction) const;

    void centreOn(QPointF point);
    double fittingZoom() const;
    /// The point `fixed` of the widget stays where it is.
    void zoomTo(double zoom, QPointF fixed);
    void zoomAtCurrent(double zoom);
    void pick(size_t box, Qt::KeyboardModifiers modifiers);

    ModelDiagram diagram_;
    std::vector<BoxMarks> marks_;
    HeatMap scale_;
    std::optional<size_t> current_;
    double zoom_ = 1;
    QPointF wantedCentre_;
    Drag drag_ = Drag::None;
    QPointF lastPointer_;
    QHBoxLayout* tools_;
};

} // namespace jostle
