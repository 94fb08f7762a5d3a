#pragma once

#include "figures/heat_map.h"

#include <QWidget>

class QHBoxLayout;

namespace jostle {

/// A heat map whose cells can be picked, by mouse or arrow keys. Cells are (column, row).
class HeatMapView : public QWidget {
    Q_OBJECT

public:
    explicit HeatMapView(QWidget* parent = nullptr);

    /// `note` stands in the middle while there are no cells.
    void showMap(HeatMap map, const QString& note = {});
    void mark(std::optional<QPoint> cell);
    /// To the right of the title.
    void addTool(QWidget* tool);

    const HeatMap& map() const { return map_; }
    QPoint centreOf(QPoint cell) const;
    QSize minimumSizeHint() const override;

Q_SIGNALS:
    void picked(QPoint cell);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    std::optional<QPoint> cellAt(QPointF position) const;
    bool has(QPoint cell) const;

    HeatMap map_;
    QString note_;
    std::optional<QPoint> marked_;
    QHBoxLayout* tools_;
};

} // namespace jostle
