#include "kernels/winograd_kernels.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/winograd_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace jostle::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

/// Input channels are transformed and stored in chunks of this many.
constexpr int64_t chunk = 16;
using Tag = hn::CappedTag<float, chunk>;
using Vector = hn::Vec<Tag>;
constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(Tag()));

constexpr int64_t tileSide = 4;
constexpr int64_t side = 6;
constexpr int64_t points = side * side;
constexpr int64_t taps = 9;
constexpr int64_t mostRows = 6;
constexpr int64_t fewTiles = 4;
constexpr int64_t mostChunks = 4;

// Along an axis, the points are 0, ±a, ±b and infinity. These round far less than the usual ±1 and ±2, and
// since b is 1/a, the kernel's transform at ±b is that of its reversed taps at ±a.
constexpr float a = 0.625F;
constexpr float b = 1 / a;

HWY_INLINE Vector plusTimes(Vector sum, float factor, Vector value) {
    return hn::MulAdd(hn::Set(Tag(), factor), value, sum);
}

HWY_INLINE Vector times(float factor, Vector value) {
    return hn::Mul(hn::Set(Tag(), factor), value);
}

HWY_INLINE void transformInputs(const Vector (&x)[side], Vector (&out)[side]) {
    const Vector evenAtA = plusTimes(x[4], -b * b, x[2]);
    const Vector oddAtA = plusTimes(x[3], -b * b, x[1]);
    const Vector evenAtB = plusTimes(x[4], -a * a, x[2]);
    const Vector oddAtB = plusTimes(x[3], -a * a, x[1]);
    out[0] = plusTimes(plusTimes(x[4], -a * a - b * b, x[2]), a * a * b * b, x[0]);
    out[1] = plusTimes(evenAtA, a, oddAtA);
    out[2] = plusTimes(evenAtA, -a, oddAtA);
    out[3] = plusTimes(evenAtB, b, oddAtB);
    out[4] = plusTimes(evenAtB, -b, oddAtB);
    out[5] = plusTimes(plusTimes(x[5], -a * a - b * b, x[3]), a * a * b * b, x[1]);
}

/// This also divides by the constants of Lagrange's polynomials, which keeps the kernel's transform short.
HWY_INLINE void transformSums(const Vector (&sums)[side], Vector (&out)[tileSide]) {
    constexpr float atZero = 1 / (a * a * b * b);
    constexpr float atA = 1 / (2 * a * a * (a * a - b * b));
    constexpr float atB = 1 / (2 * (b * b - a * a));
    const Vector evenAtA = hn::Add(sums[1], sums[2]);
    const Vector oddAtA = hn::Sub(sums[1], sums[2]);
    const Vector evenAtB = hn::Add(sums[3], sums[4]);
    const Vector oddAtB = hn::Sub(sums[3], sums[4]);
    out[0] = plusTimes(plusTimes(times(atZero, sums[0]), atA, evenAtA), atB, evenAtB);
    out[1] = plusTimes(times(atA * a, oddAtA), atB * b, oddAtB);
    out[2] = plusTimes(times(atA * a * a, evenAtA), atB * b * b, evenAtB);
    out[3] = plusTimes(plusTimes(sums[5], atA * a * a * a, oddAtA), atB * b * b * b, oddAtB);
}

int64_t dividedUp(int64_t count, int64_t divisor) {
    return (count + divisor - 1) / divisor;
}

// These odd lengths keep the points of one value out of the same set of the cache.
constexpr int64_t inputStrideOf(int64_t tiles) {
    return (tiles | 1) * chunk;
}

constexpr int64_t kernelStride(int64_t panel) {
    return mostChunks * chunk * panel + chunk;
}

struct Tile {
    int64_t sample;
    int64_t top;
    int64_t left;
};

/// Cuts a layer's tiles into blocks whose transforms stay in a core's own cache, and lays out the scratch.
struct Tiling {
    explicit Tiling(const Winograd& layer)
        : across(dividedUp(layer.outputWidth, tileSide)), down(dividedUp(layer.outputHeight, tileSide)),
          tiles(layer.samples * across * down) {
        // AVX-512 has the registers for 24 vectors of sums, and the others for 12.
        if (lanes == 16 && tiles == fewTiles)
            panel = lanes;
        else if (lanes == 16 && layer.outputChannels % (4 * lanes) == 0)
            panel = 4 * lanes;
        constexpr int64_t cachedValues = 200 << 10;
        // Each block transforms the kernel again, which costs too much below the one size and little above
        // the other.
        constexpr int64_t smallBlock = 16;
        constexpr int64_t largeBlock = 30;
        const int64_t fitting = cachedValues / (points * (layer.inputChannels + panel));
        blocks = dividedUp(tiles, std::clamp(fitting, smallBlock, largeBlock));
        const int64_t largest = dividedUp(tiles, blocks);
        inputStride = inputStrideOf(largest);
        sumStride = largest * panel + chunk;
        sumsAt = layer.inputChannels / chunk * points * inputStride;
        kernelAt = sumsAt + points * sumStride;
        zerosAt = kernelAt + side * kernelStride(panel);
        scratch = zerosAt + layer.inputChannels;
    }

    Tile tile(int64_t index) const {
        return {index / (across * down), index / across % down * tileSide, index % across * tileSide};
    }

    int64_t across;
    int64_t down;
    int64_t tiles;
    int64_t panel = 2 * lanes;
    int64_t blocks;
    int64_t
        inputStride;   ///< The transformed inputs' axes are chunk, point, tile and channel within the chunk.
    int64_t sumStride; ///< The sums' axes are point, tile and channel within the panel.
    int64_t sumsAt;
    int64_t kernelAt;
    int64_t zerosAt;
    int64_t scratch;
};

void transformTile(const Winograd& layer, const float* input, const Tile& tile, const float* zeros,
                   int64_t stride, float* out) {
    const float* pixels[side][side];
    for (int64_t row = 0; row < side; ++row) {
        for (int64_t column = 0; column < side; ++column) {
            const int64_t y = tile.top + row - layer.padTop;
            const int64_t x = tile.left + column - layer.padLeft;
            const bool inside = y >= 0 && y < layer.inputHeight && x >= 0 && x < layer.inputWidth;
            const int64_t pixel = (tile.sample * layer.inputHeight + y) * layer.inputWidth + x;
            // Mirroring a tile here and again in `finishTile` is the same as mirroring the kernel.
            const float*& place =
                layer.mirrored ? pixels[side - 1 - row][side - 1 - column] : pixels[row][column];
            place = inside ? input + pixel * layer.inputChannels : zeros;
        }
    }
    for (int64_t channel = 0; channel < layer.inputChannels; channel += lanes) {
        Vector rows[side][side];
        Vector line[side];
#pragma GCC unroll 6
        for (int64_t row = 0; row < side; ++row) {
#pragma GCC unroll 6
            for (int64_t column = 0; column < side; ++column)
                line[column] = hn::LoadU(Tag(), pixels[row][column] + channel);
            transformInputs(line, rows[row]);
        }
        float* first = out + channel / chunk * points * stride + channel % chunk;
#pragma GCC unroll 6
        for (int64_t column = 0; column < side; ++column) {
#pragma GCC unroll 6
            for (int64_t row = 0; row < side; ++row)
                line[row] = rows[row][column];
            Vector transformed[side];
            transformInputs(line, transformed);
#pragma GCC unroll 6
            for (int64_t row = 0; row < side; ++row)
                hn::Store(transformed[row], Tag(), first + (row * side + column) * stride);
        }
    }
}

/// Makes one row of a kernel's points. Those are the values of the polynomial whose coefficients are the
/// taps.
template <int64_t Row, int64_t Panel>
HWY_INLINE void transformKernelRow(const float* weights, Vector (&out)[side]) {
    constexpr int64_t firstTap = Row < 3 ? 0 : 6;
    constexpr float point = Row % 2 == 1 ? a : -a;
    Vector line[3];
#pragma GCC unroll 3
    for (int64_t column = 0; column < 3; ++column) {
        const float* top = weights + column * Panel;
        line[column] = hn::Load(Tag(), top + firstTap * Panel);
        if constexpr (Row > 0 && Row < side - 1) {
            const Vector rest = plusTimes(hn::Load(Tag(), top + 3 * Panel), point,
                                          hn::Load(Tag(), top + (6 - firstTap) * Panel));
            line[column] = plusTimes(line[column], point, rest);
        }
    }
    const Vector evenAtA = plusTimes(line[0], a * a, line[2]);
    const Vector evenAtB = plusTimes(line[2], a * a, line[0]);
    out[0] = line[0];
    out[1] = plusTimes(evenAtA, a, line[1]);
    out[2] = plusTimes(evenAtA, -a, line[1]);
    out[3] = plusTimes(evenAtB, a, line[1]);
    out[4] = plusTimes(evenAtB, -a, line[1]);
    out[5] = line[2];
}

/// Stores one row of points for `channels` input channels of a panel, with `stride` between the points.
template <int64_t Row, int64_t Panel>
HWY_NOINLINE void storeKernelRow(const float* weights, int64_t channels, float* out) {
    for (int64_t channel = 0; channel < channels; ++channel, weights += taps * Panel, out += Panel) {
#pragma GCC unroll 4
        for (int64_t at = 0; at < Panel; at += lanes) {
            Vector row[side];
            transformKernelRow<Row, Panel>(weights + at, row);
#pragma GCC unroll 6
            for (int64_t column = 0; column < side; ++column)
                hn::Store(row[column], Tag(), out + column * kernelStride(Panel) + at);
        }
    }
}

/// Sums one row of points for `fewTiles` tiles and one vector of output channels. With so few tiles to serve,
/// the kernel's points are not worth storing, and are used as they are made.
template <int64_t Row>
HWY_NOINLINE void sumRowOfFewTiles(const float* weights, const float* inputs, int64_t channels,
                                   const float* upcoming, int64_t sumStride, float* out) {
    constexpr int64_t stride = inputStrideOf(fewTiles);
    Vector sums[side * fewTiles];
#pragma GCC unroll 24
    for (Vector& sum : sums)
        sum = hn::Zero(Tag());
    inputs += Row * side * stride;
    upcoming += Row * channels * taps * lanes / side;
    for (int64_t first = 0; first < channels; first += chunk, inputs += points * stride) {
        for (int64_t channel = 0; channel < chunk; ++channel, weights += taps * lanes) {
            __builtin_prefetch(upcoming, 0, 2);
            __builtin_prefetch(upcoming + lanes, 0, 2);
            upcoming += taps * lanes / side;
            Vector row[side];
            transformKernelRow<Row, lanes>(weights, row);
#pragma GCC unroll 24
            for (int64_t i = 0; i < side * fewTiles; ++i) {
                const float input = inputs[i / fewTiles * stride + i % fewTiles * chunk + channel];
                sums[i] = plusTimes(sums[i], input, row[i / fewTiles]);
            }
        }
    }
#pragma GCC unroll 24
    for (int64_t i = 0; i < side * fewTiles; ++i)
        hn::Store(sums[i], Tag(), out + (Row * side + i / fewTiles) * sumStride + i % fewTiles * lanes);
}

void sumPanelOfFewTiles(const Winograd& layer, const Tiling& tiling, const WinogradArrays& arrays,
                        int64_t panel) {
    const int64_t length = layer.inputChannels * taps * lanes;
    const float* weights = arrays.weights + panel * length;
    const float* upcoming = (panel + 1) * lanes < layer.outputChannels ? weights + length : weights;
    for (const auto sumRow : {sumRowOfFewTiles<0>, sumRowOfFewTiles<1>, sumRowOfFewTiles<2>,
                              sumRowOfFewTiles<3>, sumRowOfFewTiles<4>, sumRowOfFewTiles<5>})
        sumRow(weights, arrays.scratch, layer.inputChannels, upcoming, tiling.sumStride,
               arrays.scratch + tiling.sumsAt);
}

/// One point's product of a few tiles' inputs with a few chunks of the kernel.
struct Product {
    const float* inputs;
    int64_t chunkStride;
    int64_t chunks;
    const float* kernel;
    const float* upcoming; ///< These weights are fetched meanwhile, so that the next piece finds them.
    bool starts;
    float* sums;
};

template <int64_t Rows, int64_t Panel>
void multiply(const Product& given) {
    // A copy can't be overwritten by the stores, so its members stay in registers.
    const Product product = given;
    constexpr int64_t vectors = Panel / lanes;
    Vector sums[Rows * vectors];
#pragma GCC unroll 24
    for (int64_t i = 0; i < Rows * vectors; ++i)
        sums[i] = product.starts ? hn::Zero(Tag()) : hn::Load(Tag(), product.sums + i * lanes);
    const float* kernel = product.kernel;
    const float* upcoming = product.upcoming;
    for (int64_t part = 0; part < product.chunks; ++part) {
        const float* inputs = product.inputs + part * product.chunkStride;
#pragma GCC unroll 2
        for (int64_t channel = 0; channel < chunk; ++channel, kernel += Panel, upcoming += Panel / 4) {
            __builtin_prefetch(upcoming, 0, 2);
            Vector weights[vectors];
#pragma GCC unroll 4
            for (int64_t v = 0; v < vectors; ++v)
                weights[v] = hn::Load(Tag(), kernel + v * lanes);
#pragma GCC unroll 6
            for (int64_t row = 0; row < Rows; ++row) {
                const Vector value = hn::Set(Tag(), inputs[row * chunk + channel]);
#pragma GCC unroll 4
                for (int64_t v = 0; v < vectors; ++v)
                    sums[row * vectors + v] = hn::MulAdd(value, weights[v], sums[row * vectors + v]);
            }
        }
    }
#pragma GCC unroll 24
    for (int64_t i = 0; i < Rows * vectors; ++i)
        hn::Store(sums[i], Tag(), product.sums + i * lanes);
}

template <int64_t Panel>
void multiplyTiles(Product product, int64_t tiles) {
    static constexpr decltype(&multiply<1, Panel>) byRows[mostRows] = {
        multiply<1, Panel>, multiply<2, Panel>, multiply<3, Panel>,
        multiply<4, Panel>, multiply<5, Panel>, multiply<6, Panel>};
    // The last two pieces share their rows evenly, because a thin piece can't keep the multipliers busy.
    while (tiles > 0) {
        int64_t rows = std::min(tiles, mostRows);
        if (tiles > mostRows && tiles < 2 * mostRows)
            rows = tiles / 2;
        byRows[rows - 1](product);
        product.inputs += rows * chunk;
        product.sums += rows * Panel;
        tiles -= rows;
    }
}

/// Sums one panel over all input channels, for each point of the `tiles` whose inputs are in the scratch.
template <int64_t Panel>
void sumPanel(const Winograd& layer, const Tiling& tiling, const WinogradArrays& arrays, int64_t panel,
              int64_t tiles) {
    static constexpr decltype(&storeKernelRow<0, Panel>) storeRow[side] = {
        storeKernelRow<0, Panel>, storeKernelRow<1, Panel>, storeKernelRow<2, Panel>,
        storeKernelRow<3, Panel>, storeKernelRow<4, Panel>, storeKernelRow<5, Panel>};
    constexpr int64_t pieceChannels = mostChunks * chunk;
    const int64_t weightCount = layer.outputChannels * layer.inputChannels * taps;
    float* kernel = arrays.scratch + tiling.kernelAt;
    for (int64_t first = 0; first < layer.inputChannels; first += pieceChannels) {
        const int64_t channels = std::min(pieceChannels, layer.inputChannels - first);
        const int64_t start = (panel * layer.inputChannels + first) * taps * Panel;
        const int64_t length = channels * taps * Panel;
        const float* next = arrays.weights + std::min(start + length, weightCount - length);
        for (int64_t row = 0; row < side; ++row) {
            storeRow[row](arrays.weights + start, channels, kernel);
            for (int64_t column = 0; column < side; ++column) {
                const int64_t point = row * side + column;
                multiplyTiles<Panel>(
                    {.inputs = arrays.scratch + (first / chunk * points + point) * tiling.inputStride,
                     .chunkStride = points * tiling.inputStride,
                     .chunks = channels / chunk,
                     .kernel = kernel + column * kernelStride(Panel),
                     .upcoming = next + point * (length / points),
                     .starts = first == 0,
                     .sums = arrays.scratch + tiling.sumsAt + point * tiling.sumStride},
                    tiles);
            }
        }
    }
}

/// Transforms one tile's sums for the channels from `first` to `end`, and stores the pixels that exist.
HWY_NOINLINE void finishTile(const Winograd& layer, const WinogradArrays& arrays, const Tile& tile,
                             int64_t first, int64_t end, const float* sums, int64_t stride) {
    int64_t places[tileSide][tileSide];
    for (int64_t row = 0; row < tileSide; ++row) {
        for (int64_t column = 0; column < tileSide; ++column) {
            const int64_t y = tile.top + (layer.mirrored ? tileSide - 1 - row : row);
            const int64_t x = tile.left + (layer.mirrored ? tileSide - 1 - column : column);
            const int64_t pixel = (tile.sample * layer.outputHeight + y) * layer.outputWidth + x;
            const bool inside = y < layer.outputHeight && x < layer.outputWidth;
            places[row][column] = inside ? pixel * layer.outputChannels : -1;
        }
    }
    const Vector low = hn::Set(Tag(), layer.low);
    const Vector high = hn::Set(Tag(), layer.high);
    const float* addend = arrays.addend;
    float* result = arrays.result;
    for (int64_t channel = first; channel < end; channel += lanes, sums += lanes) {
        const Vector bias =
            arrays.bias == nullptr ? hn::Zero(Tag()) : hn::LoadU(Tag(), arrays.bias + channel);
        Vector columns[side][tileSide];
        Vector line[side];
#pragma GCC unroll 6
        for (int64_t column = 0; column < side; ++column) {
#pragma GCC unroll 6
            for (int64_t row = 0; row < side; ++row)
                line[row] = hn::Load(Tag(), sums + (row * side + column) * stride);
            transformSums(line, columns[column]);
        }
#pragma GCC unroll 4
        for (int64_t row = 0; row < tileSide; ++row) {
#pragma GCC unroll 6
            for (int64_t column = 0; column < side; ++column)
                line[column] = columns[column][row];
            Vector pixels[tileSide];
            transformSums(line, pixels);
#pragma GCC unroll 4
            for (int64_t column = 0; column < tileSide; ++column) {
                if (places[row][column] < 0)
                    continue;
                const int64_t at = places[row][column] + channel;
                Vector value = hn::Add(pixels[column], bias);
                if (addend != nullptr)
                    value = hn::Add(value, hn::LoadU(Tag(), addend + at));
                hn::StoreU(hn::Min(high, hn::Max(low, value)), Tag(), result + at);
            }
        }
    }
}

} // namespace

int64_t winogradPanel(const Winograd& layer) {
    return Tiling(layer).panel;
}

size_t winogradScratch(const Winograd& layer) {
    return static_cast<size_t>(Tiling(layer).scratch);
}

void convolveWinograd(const Winograd& layer, const WinogradArrays& arrays, int64_t share, int64_t shares) {
    const Tiling tiling(layer);
    const int64_t panels = layer.outputChannels / tiling.panel;
    const int64_t begin = tiling.blocks * panels * share / shares;
    const int64_t end = tiling.blocks * panels * (share + 1) / shares;
    float* zeros = arrays.scratch + tiling.zerosAt;
    std::fill_n(zeros, layer.inputChannels, 0.0F);
    for (int64_t item = begin; item < end; ++item) {
        const int64_t block = item / panels;
        const int64_t panel = item % panels;
        const int64_t firstTile = tiling.tiles * block / tiling.blocks;
        const int64_t tiles = tiling.tiles * (block + 1) / tiling.blocks - firstTile;
        if (item == begin || panel == 0)
            for (int64_t tile = 0; tile < tiles; ++tile)
                transformTile(layer, arrays.input, tiling.tile(firstTile + tile), zeros, tiling.inputStride,
                              arrays.scratch + tile * chunk);
        if (tiling.panel == 2 * lanes)
            sumPanel<2 * lanes>(layer, tiling, arrays, panel, tiles);
        if constexpr (lanes == 16) {
            if (tiling.panel == 4 * lanes)
                sumPanel<4 * lanes>(layer, tiling, arrays, panel, tiles);
            if (tiling.panel == lanes)
                sumPanelOfFewTiles(layer, tiling, arrays, panel);
        }
        for (int64_t tile = 0; tile < tiles; ++tile)
            finishTile(layer, arrays, tiling.tile(firstTile + tile), panel * tiling.panel,
                       (panel + 1) * tiling.panel, arrays.scratch + tiling.sumsAt + tile * tiling.panel,
                       tiling.sumStride);
    }
}

} // namespace jostle::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace jostle::kernels {

HWY_EXPORT(winogradPanel);
int64_t winogradPanel(const Winograd& layer) {
    return HWY_DYNAMIC_DISPATCH(winogradPanel)(layer);
}

HWY_EXPORT(winogradScratch);
size_t winogradScratch(const Winograd& layer) {
    return HWY_DYNAMIC_DISPATCH(winogradScratch)(layer);
}

HWY_EXPORT(convolveWinograd);
void convolveWinograd(const Winograd& layer, const WinogradArrays& arrays, int64_t share, int64_t shares) {
    HWY_DYNAMIC_DISPATCH(convolveWinograd)(layer, arrays, share, shares);
}

} // namespace jostle::kernels
#endif
