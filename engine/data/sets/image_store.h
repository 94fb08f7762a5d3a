#pragma once

#include "data/sets/dataset.h"

#include <deque>
#include <mutex>
#include <span>
#include <unordered_map>

namespace jostle {

/// A source's images at a model's size. It keeps as many as fit its budget, and reads the others again.
/// It is safe to use from any thread.
class ImageStore {
public:
    ImageStore(std::shared_ptr<const SampleSource> source, InputSpec input, Fit fit, size_t budgetBytes);

    const SampleSource& source() const { return *source_; }
    const Fit& fit() const { return fit_; }

    Image image(size_t index) const;
    void readPixels(size_t index, std::span<float> pixels) const;

    /// How many images surely fit the budget.
    size_t capacity() const;
    size_t bytesHeld() const;

private:
    struct Entry;

    std::shared_ptr<const Entry> fetch(size_t index) const;

    std::shared_ptr<const SampleSource> source_;
    InputSpec input_;
    Fit fit_;
    size_t budget_;

    mutable std::mutex mutex_;
    mutable std::unordered_map<size_t, std::shared_ptr<const Entry>> entries_;
    mutable std::deque<size_t> oldestFirst_;
    mutable size_t held_ = 0;
};

} // namespace jostle
