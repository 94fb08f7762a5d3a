#pragma once

#include "data/labels/labels.h"
#include "data/sets/image_store.h"

namespace jostle {

/// The samples of a study, at the model's size and with their labels matched to its heads.
struct SampleSet {
    std::shared_ptr<const ImageStore> store;     ///< Null if no images are open.
    std::shared_ptr<const ImageStore> drawnFrom; ///< If `store` has a random sample, this has the whole set.
    size_t first = 0;
    size_t count = 0;

    /// By head, for the whole source; empty where a head has none.
    std::vector<Labels> labels;
    std::vector<std::string> labelColumns; ///< By head.
    std::vector<std::string> allColumns;
    /// By head: what was added to its numeric labels, and their names if they were taken in sorted order.
    std::vector<int> labelOffsets;
    std::vector<std::vector<std::string>> sortedNames;
    std::shared_ptr<const std::vector<LabelColumn>> columns; ///< As the set spells them.
    SetTable table = SetTable::None;
    // Of a table of numbers.
    bool areFeatures = false;
    std::vector<std::string> featureNames; ///< Empty if it has no header.
    std::vector<float> lows;               ///< What attacks keep each value within; empty if nothing.
    std::vector<float> highs;

    /// "image" or "row".
    std::string_view noun() const { return areFeatures ? "row" : "image"; }

    /// The set as it was opened, before any limit or draw.
    const SampleSource& wholeSource() const { return (drawnFrom ? drawnFrom : store)->source(); }

    size_t size() const { return count; }
    std::string name(size_t sample) const { return store->source().name(first + sample); }
    std::string path(size_t sample) const { return store->source().path(first + sample); }
    Image image(size_t sample) const { return store->image(first + sample); }
    /// At its own size, and with its own channels.
    Image source(size_t sample) const { return store->source().read(first + sample); }
    void readPixels(size_t sample, std::span<float> pixels) const {
        store->readPixels(first + sample, pixels);
    }

    bool isLabelled(size_t head) const { return head < labels.size() && !labels[head].empty(); }
    std::optional<float> label(size_t head, size_t sample) const;

    /// Every sample once, spread so that any start of the list stands for the whole set, even where
    /// the set is sorted by class.
    std::vector<size_t> spreadOrder() const;
};

} // namespace jostle
