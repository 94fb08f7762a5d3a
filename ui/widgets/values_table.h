#pragma once

#include "figures/tensor_panel.h"
#include "noise/edits.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QMenu;
class QTableView;

namespace jostle {

/// A tensor's values before and after, under the tools that edit a weight, its filter or its channel.
class ValuesTable : public QWidget {
    Q_OBJECT

public:
    explicit ValuesTable(QWidget* parent = nullptr);

    /// A null panel empties the table.
    void showValues(const TensorPanel* panel);
    /// Shows the text that stands beside the tools.
    void showPrediction(const QString& text);
    /// Makes the weight at this place in row-major order the current one, as soon as its tensor is shown.
    void reveal(const QString& tensor, size_t place);

Q_SIGNALS:
    void edited(const jostle::WeightEdit& edit);
    /// What was typed is no number.
    void refused(const QString& message);

private:
    class Values;

    QMenu* makeFlipMenu();
    /// Returns the index of the current weight, its filter or its channel.
    WeightEdit::Index chosenIndex() const;
    void send(WeightEdit edit);
    void showChosen();

    Values* values_;
    QTableView* table_;
    QComboBox* scope_;
    QLabel* prediction_;
    QWidget* tools_;
    QString tensor_;
    size_t filterAxis_ = 0;
    size_t inputAxis_ = 0;
    std::optional<std::pair<QString, size_t>> toReveal_;
};

} // namespace jostle
