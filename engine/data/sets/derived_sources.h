#pragma once

#include "data/sets/dataset.h"

/// Sources that are made from other sources.
namespace jostle {

/// Keeps the values at these indices. An empty list stays empty.
template <class Value>
void keepOnly(std::vector<Value>& values, const std::vector<size_t>& indices) {
    if (values.empty())
        return;
    std::vector<Value> kept;
    kept.reserve(indices.size());
    for (const size_t index : indices)
        kept.push_back(std::move(values[index]));
    values = std::move(kept);
}

/// Has the samples of `source` at these indices.
std::shared_ptr<const SampleSource> someOf(std::shared_ptr<const SampleSource> source,
                                           std::vector<size_t> indices);

/// Gives each image the background, the range, the polarity and the transposition that `reading` states.
std::shared_ptr<const SampleSource> readAs(std::shared_ptr<const SampleSource> source,
                                           const DataReading& reading);

/// Whether a column of this name may say which part of the set each sample is in.
bool namesTheSplit(std::string_view columnName);

/// Where a column puts the samples into parts, such as "train" and "test", keeps the `stated` part. Without
/// one, it keeps all, or with `prefersTest` the part that is best suited to testing.
void takePartByColumn(Dataset& dataset, const std::string& stated, bool prefersTest);

/// Looks at some of the images for a picture that lies in the alpha channel, and for one that uses only the
/// low bits of its 16. `first` is one of them that has been read already.
void doubtPixels(Dataset& dataset, const Image& first, const DataReading& reading);

} // namespace jostle
