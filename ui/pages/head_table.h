#pragma once

#include "document/training_setup.h"

#include <QTableWidget>

namespace jostle {

/// A row for each head, with its labels, loss, weight and metrics.
class HeadTable : public QTableWidget {
    Q_OBJECT
public:
    explicit HeadTable(TrainingSetup& setup);

private:
    void refresh();
    void fitToFont();
    void addRow(int row, const Head& head);
    void refreshRow(int row, const Head& head);
    QWidget* makeMetricsButton(int row, const Head& head);
    void edit(const std::string& head, const std::function<void(HeadChoice&)>& change);

    TrainingSetup& setup_;
    std::shared_ptr<const Study> shown_;
};

} // namespace jostle
