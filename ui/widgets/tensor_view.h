#pragma once

#include "figures/tensor_panel.h"

#include <QWidget>

namespace jostle {

class ValuesTable;

/// One tensor's pictures and histogram, above its values.
class TensorView : public QWidget {
    Q_OBJECT

public:
    explicit TensorView(QWidget* parent = nullptr);

    /// `note` stands in for a missing panel.
    void showPanel(std::optional<TensorPanel> panel, const QString& note = {});
    void addTool(QWidget* tool);
    ValuesTable& values() const { return *values_; }

private:
    class Canvas;

    Canvas* canvas_;
    ValuesTable* values_;
};

} // namespace jostle
