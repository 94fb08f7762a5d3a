#include "exports/cell_grid.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

double cellSide(double height, double width, const InputSpec& input) {
    constexpr double mostCells = 2e6;
    constexpr double fewestAlongInputPixel = 4;
    const double wanted = std::ceil(std::sqrt(height * width / mostCells));
    const double shrinking =
        std::min(height / static_cast<double>(input.height), width / static_cast<double>(input.width));
    return std::max(1.0, std::min(wanted, std::floor(shrinking / fewestAlongInputPixel)));
}

/// A pixel belongs to the cell that its centre lies in.
int64_t cellOf(int64_t pixel, int64_t pixels, int64_t cells) {
    return (2 * pixel + 1) * cells / (2 * pixels);
}

} // namespace

CellGrid::CellGrid(const Image& image, const InputSpec& input)
    : CellGrid(image, static_cast<int64_t>(cellSide(static_cast<double>(image.height),
                                                    static_cast<double>(image.width), input))) {}

CellGrid::CellGrid(const Image& image, int64_t side)
    : height_(image.height), width_(image.width), channels_(image.channels), side_(side),
      cellsDown_((height_ + side - 1) / side), cellsAcross_((width_ + side - 1) / side) {
    for (int64_t column = 0; column < width_; ++column)
        for (int64_t channel = 0; channel < channels_; ++channel)
            placesInRow_.push_back(cellOf(column, width_, cellsAcross_) * channels_ + channel);
}

Image CellGrid::shrink(const Image& image) const {
    const InputSpec size{.height = cellsDown_, .width = cellsAcross_, .channels = channels_};
    return {.height = cellsDown_,
            .width = cellsAcross_,
            .channels = channels_,
            .pixels = Resampler(image, size, {}).apply(image.pixels)};
}

std::span<const float> CellGrid::spreadRow(std::span<const float> cells, int64_t row,
                                           std::vector<float>& buffer) const {
    const int64_t length = cellsAcross_ * channels_;
    const std::span<const float> own = cells.subspan(cellOf(row, height_, cellsDown_) * length, length);
    if (!isCoarse())
        return own;
    buffer.resize(placesInRow_.size());
    std::ranges::transform(placesInRow_, buffer.begin(), [own](size_t place) { return own[place]; });
    return buffer;
}

double bytesForStoring(double height, double width, const InputSpec& input) {
    // The source and one rounded copy are floats, and the codec holds the pixels and the file as bytes.
    constexpr double bytesForPixel = 2 * 12 + 8;
    // The attack, its bounds and the search for a rounding hold about a dozen arrays of floats.
    constexpr double bytesForCell = 12 * 12;
    const double side = cellSide(height, width, input);
    return height * width * (bytesForPixel + bytesForCell / (side * side));
}

} // namespace jostle
