#pragma once

#include "document/workspace.h"

#include <QAbstractListModel>
#include <QListView>

namespace jostle {

/// The gallery's pairs as tiles, filtered and sorted. Only those in view are painted.
class PairList : public QListView {
    Q_OBJECT

public:
    enum class Order { Set, WeakestFirst, StrongestFirst };
    using Filter = std::function<bool(const GalleryEntry&)>;

    /// `shown` must outlive the list.
    PairList(Workspace& work, const Run<GalleryKind>& shown);

    /// Whether the set's certificates cover the entry at the gallery's ε.
    bool isProven(const GalleryEntry& entry) const;

    /// Call it again whenever the gallery or the ε curve has changed.
    void arrange(const Filter& filter, Order order);
    const GalleryEntry& entryAt(int row) const;

Q_SIGNALS:
    void chosen(size_t sample);

private:
    class Model;
    class Tiles;

    Model* model_;
};

} // namespace jostle
