#pragma once

#include "document/document.h"

#include <QAbstractListModel>
#include <QCache>
#include <QIcon>
#include <QTimer>

namespace jostle {

/// Returns the sample's name, and its class if it has a label.
QString describeSample(const Study& study, size_t sample);

/// The open images as list items, of which a table has none. Only those that a view asks for are read, on a
/// worker.
class Thumbnails : public QAbstractListModel {
    Q_OBJECT

public:
    static constexpr int side = 48;

    explicit Thumbnails(Document& document);

    int rowCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;

private:
    void fetch();
    void store(int row, const QImage& picture);

    std::shared_ptr<const Study> study_;
    QCache<int, QIcon> icons_{2000};
    QIcon blank_;
    mutable QList<int> wanted_;
    mutable QTimer soon_;
    Worker worker_{Worker::Priority::Foreground};
};

} // namespace jostle
