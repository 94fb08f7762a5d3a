#pragma once

#include "document/document.h"

#include <QAbstractTableModel>

namespace jostle {

/// The rows of the open table, each with its number, its label and its features. It is empty while images are
/// open. A worker sorts it.
class TableRows : public QAbstractTableModel {
    Q_OBJECT

public:
    explicit TableRows(Document& document);

    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

    size_t sampleAt(int row) const { return samples_.at(static_cast<size_t>(row)); }
    int rowOf(size_t sample) const { return rows_.at(sample); }

private:
    void arrange(std::vector<size_t> samples);
    void findRows();

    std::shared_ptr<const Study> study_;
    std::vector<size_t> samples_; ///< The sample that each row shows.
    std::vector<int> rows_;       ///< The row that shows each sample.
    Worker sorter_{Worker::Priority::Foreground};
};

} // namespace jostle
