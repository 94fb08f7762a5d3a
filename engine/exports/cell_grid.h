#pragma once

#include "data/images/fit.h"
#include "data/images/image.h"

#include <cstdint>
#include <span>
#include <vector>

namespace jostle {

/// Cuts an image into cells whose pixels all get the same change. An attack keeps many arrays of the size
/// that it works at, and a model that shrinks a large photo can't tell neighbouring pixels apart anyway.
class CellGrid {
public:
    /// Each pixel is a cell.
    explicit CellGrid(const Image& image) : CellGrid(image, 1) {}
    /// The cells are as small as keeps them to two million, and stay much smaller than the input's pixels.
    CellGrid(const Image& image, const InputSpec& input);

    bool isCoarse() const { return side_ > 1; }
    size_t mostPixelsInCell() const { return static_cast<size_t>(side_ * side_); }

    /// Returns the image with one pixel for each cell.
    Image shrink(const Image& image) const;

    /// Given the values of all cells, returns those of one row of pixels. The result may lie in `buffer`.
    std::span<const float> spreadRow(std::span<const float> cells, int64_t row,
                                     std::vector<float>& buffer) const;

private:
    CellGrid(const Image& image, int64_t side);

    int64_t height_;
    int64_t width_;
    int64_t channels_;
    int64_t side_;
    int64_t cellsDown_;
    int64_t cellsAcross_;
    /// For each value in a row of pixels, this has the place of its value in a row of cells.
    std::vector<size_t> placesInRow_;
};

/// Estimates the most memory that storing an adversarial image of this size takes, in bytes.
double bytesForStoring(double height, double width, const InputSpec& input);

} // namespace jostle
