#include "runtime/batch_norm_steps.h"

#include "core/threads.h"
#include "kernels/training_kernels.h"

#include <algorithm>
#include <cmath>

namespace jostle::steps {
namespace {

/// A value as a matrix with a column for each channel, and room for one kernel's figures on each.
class Channels {
public:
    explicit Channels(const Value& value)
        : count(static_cast<size_t>(value.shape[1])), rows(value.count() / count), zeros(count), sums(count),
          products(count), scales(count), slopes(count), shifts(count), parts_(2 * pieces * count) {}

    size_t filledRows(float share) const {
        return static_cast<size_t>(std::llround(static_cast<double>(share) * static_cast<double>(rows)));
    }

    /// Sums the columns in a fixed number of pieces, so that threads don't change the rounding.
    void sum(kernels::Centred first, kernels::Centred second, size_t filled) {
        splitRange(pieces, filled * count / pieces, [&](size_t begin, size_t end) {
            for (size_t piece = begin; piece < end; ++piece) {
                const size_t row = filled * piece / pieces;
                float* part = &parts_[2 * piece * count];
                kernels::columnSums({first.values + row * count, first.centres},
                                    {second.values + row * count, second.centres},
                                    filled * (piece + 1) / pieces - row, count, part, part + count);
            }
        });
        for (size_t channel = 0; channel < count; ++channel) {
            sums[channel] = products[channel] = 0;
            for (size_t piece = 0; piece < pieces; ++piece) {
                sums[channel] += parts_[2 * piece * count + channel];
                products[channel] += parts_[(2 * piece + 1) * count + channel];
            }
        }
    }

    /// out = first · scales + second · slopes + shifts
    void combine(const float* first, kernels::Centred second, size_t filled, float* out) const {
        splitRange(filled, count, [&](size_t begin, size_t end) {
            const size_t at = begin * count;
            kernels::columnAffine(first + at, scales.data(), {second.values + at, second.centres},
                                  slopes.data(), shifts.data(), end - begin, count, out + at);
        });
    }

    size_t count;
    size_t rows;
    std::vector<float> zeros;
    std::vector<float> sums;
    std::vector<float> products;
    std::vector<float> scales;
    std::vector<float> slopes;
    std::vector<float> shifts;

private:
    static constexpr size_t pieces = 16;
    std::vector<float> parts_;
};

BatchNormGradients emitGradients(Builder& builder, const Value& input, const Value& gain, const Value& filled,
                                 const Value& statistics, const Value& gradient) {
    BatchNormGradients out{builder.derive(input.shape, input.strides, {gradient}),
                           builder.derive(gain.shape, {1}, {gradient}),
                           builder.derive(gain.shape, {1}, {gradient})};
    builder.emit({"batch norm gradient",
                  {gradient.buffer, input.buffer, gain.buffer, filled.buffer, statistics.buffer},
                  {out.input.buffer, out.gain.buffer, out.bias.buffer},
                  [=, each = Channels(input)](const Frame& frame) mutable {
                      const size_t rows = each.filledRows(*frame[filled]);
                      const kernels::Centred centred{frame[input], frame[statistics]};
                      each.sum({frame[gradient], each.zeros.data()}, centred, rows);
                      for (size_t c = 0; c < each.count; ++c) {
                          const float inverse = frame[statistics][2 * each.count + c];
                          frame[out.bias][c] = each.sums[c];
                          frame[out.gain][c] = each.products[c] * inverse;
                          each.scales[c] = frame[gain][c] * inverse;
                          const float share = -each.scales[c] / static_cast<float>(rows);
                          each.slopes[c] = share * frame[out.gain][c] * inverse;
                          each.shifts[c] = share * each.sums[c];
                      }
                      each.combine(frame[gradient], centred, rows, frame[out.input]);
                      std::fill(frame[out.input] + rows * each.count,
                                frame[out.input] + each.rows * each.count, 0.0F);
                  },
                  gradient.buffer});
    return out;
}

} // namespace

BatchNorm normaliseBatch(Builder& builder, const Value& input, const Value& gain, const Value& bias,
                         const Value& filled, float epsilon) {
    const Value result = builder.derive(input.shape, input.strides, {input, gain, bias});
    const Value statistics = builder.derive({3, input.shape[1]}, {input.shape[1], 1}, {input});
    builder.emit({"batch norm",
                  {input.buffer, gain.buffer, bias.buffer, filled.buffer},
                  {result.buffer, statistics.buffer},
                  [=, each = Channels(input)](const Frame& frame) mutable {
                      const size_t rows = each.filledRows(*frame[filled]);
                      const auto count = static_cast<float>(rows);
                      float* means = frame[statistics];
                      const kernels::Centred raw{frame[input], each.zeros.data()};
                      const kernels::Centred centred{frame[input], means};
                      each.sum(raw, raw, rows);
                      for (size_t c = 0; c < each.count; ++c)
                          means[c] = each.sums[c] / count;
                      each.sum(centred, centred, rows);
                      for (size_t c = 0; c < each.count; ++c) {
                          const float inverse = 1 / std::sqrt(each.products[c] / count + epsilon);
                          means[each.count + c] = each.products[c] / std::max(count - 1, 1.0F);
                          means[2 * each.count + c] = inverse;
                          each.slopes[c] = frame[gain][c] * inverse;
                          each.shifts[c] = frame[bias][c];
                      }
                      each.combine(frame[input], centred, each.rows, frame[result]);
                  }});
    return {result, statistics, [=, &builder](const Value& gradient) {
                return emitGradients(builder, input, gain, filled, statistics, gradient);
            }};
}

} // namespace jostle::steps
