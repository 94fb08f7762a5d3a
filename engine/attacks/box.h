#pragma once

#include <span>
#include <vector>

namespace jostle {

namespace kernels {
struct Limits;
}

/// The range that each value of a sample must stay in.
class Box {
public:
    /// Pixels stay within 0..1, and other values are unbounded.
    explicit Box(bool pixels);
    /// Gives each value bounds of its own.
    Box(std::vector<float> lows, std::vector<float> highs);

    /// Pins the values of every pixel whose entry in `mask` is under a half.
    void pinOutside(std::span<const float> mask, std::span<const float> original);

    /// Whether `low` and `high` say it all.
    bool isUniform() const { return lows_.empty(); }
    float low() const { return low_; }
    float high() const { return high_; }
    std::vector<float> lows(size_t count) const { return isUniform() ? std::vector(count, low_) : lows_; }
    std::vector<float> highs(size_t count) const { return isUniform() ? std::vector(count, high_) : highs_; }
    /// The result refers to this box.
    kernels::Limits limits() const;
    /// Returns the width of each value's range. Where that is endless or nothing, it is the size of the value
    /// in `sample`, and at least 1.
    std::vector<float> widths(std::span<const float> sample) const;
    bool isPinned(size_t index) const { return !movable_.empty() && movable_[index] == 0; }

    void confine(std::span<float> point) const;
    /// Zeroes a direction where values are pinned.
    void keepMovable(std::span<float> direction) const;

private:
    float low_;
    float high_;
    std::vector<float> lows_;
    std::vector<float> highs_;
    std::vector<float> movable_; ///< Each is 1 or 0. The list is empty if nothing is pinned.
};

} // namespace jostle
