#include "data/sets/image_store.h"

#include "kernels/kernels.h"

#include <algorithm>
#include <utility>

namespace jostle {

/// An 8-bit image keeps its pixels as `levels`, at a quarter of the size.
struct ImageStore::Entry {
    Image image;
    std::vector<uint8_t> levels;

    size_t bytes() const {
        return sizeof(Entry) + levels.size() + sizeof(float) * (image.pixels.size() + image.alpha.size());
    }

    void copyTo(std::span<float> pixels) const {
        if (image.eightBit)
            kernels::fromLevels(levels, pixels);
        else
            std::ranges::copy(image.pixels, pixels.begin());
    }
};

ImageStore::ImageStore(std::shared_ptr<const SampleSource> source, InputSpec input, Fit fit,
                       size_t budgetBytes)
    : source_(std::move(source)), input_(std::move(input)), fit_(fit), budget_(budgetBytes) {}

std::shared_ptr<const ImageStore::Entry> ImageStore::fetch(size_t index) const {
    {
        const std::scoped_lock lock(mutex_);
        if (const auto found = entries_.find(index); found != entries_.end())
            return found->second;
    }
    auto entry = std::make_shared<Entry>(Entry{fitImage(source_->read(index), input_, fit_), {}});
    if (entry->image.eightBit) {
        entry->levels.resize(entry->image.pixels.size());
        kernels::toLevels(entry->image.pixels, entry->levels);
        entry->image.pixels = std::vector<float>(); // Unlike clear(), this frees the memory.
    }

    const std::scoped_lock lock(mutex_);
    if (entries_.emplace(index, entry).second) {
        oldestFirst_.push_back(index);
        held_ += entry->bytes();
    }
    while (held_ > budget_) {
        const size_t oldest = oldestFirst_.front();
        held_ -= entries_.at(oldest)->bytes();
        entries_.erase(oldest);
        oldestFirst_.pop_front();
    }
    return entry;
}

Image ImageStore::image(size_t index) const {
    const auto entry = fetch(index);
    Image image = entry->image;
    image.pixels.resize(input_.count());
    entry->copyTo(image.pixels);
    return image;
}

void ImageStore::readPixels(size_t index, std::span<float> pixels) const {
    fetch(index)->copyTo(pixels);
}

size_t ImageStore::capacity() const {
    const size_t largest =
        sizeof(Entry) + sizeof(float) * (input_.count() + static_cast<size_t>(input_.height * input_.width));
    return std::max<size_t>(budget_ / largest, 1);
}

size_t ImageStore::bytesHeld() const {
    const std::scoped_lock lock(mutex_);
    return held_;
}

} // namespace jostle
