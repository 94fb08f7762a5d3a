#include "core/error.h"
#include "ops/families.h"
#include "ops/functions.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace jostle {
namespace {

/// The share that one element of the input has in one of the output.
struct Tap {
    int64_t from;
    int64_t to;
    float share;
};

/// ONNX's rules for resizing one axis.
class Resampling {
public:
    Resampling(const Node& node, int64_t before)
        : node_(node), before_(static_cast<double>(before)),
          after_(static_cast<double>(node.integer("extent"))),
          scale_(node.has("scale") ? node.real("scale") : after_ / before_) {}

    std::vector<Tap> taps() const {
        std::vector<Tap> taps;
        const bool takesNearest = node_.text("mode") == "nearest";
        for (int64_t to = 0; to < node_.integer("extent"); ++to) {
            const double place = placeOf(static_cast<double>(to));
            if (takesNearest)
                taps.push_back({withinInput(nearestTo(place)), to, 1});
            else
                addFiltered(place, to, taps);
        }
        return taps;
    }

private:
    /// Runtimes divide in single precision, in which 3 / 0.6 is exactly 5. That decides which element is
    /// nearest.
    double unscaled(double length) const { return static_cast<float>(length / scale_); }

    /// Where an element of the output lies in the input.
    double placeOf(double index) const {
        const std::string rule = node_.text("coordinate_transformation_mode");
        if (rule == "asymmetric")
            return unscaled(index);
        if (rule == "align_corners")
            return after_ == 1 ? 0 : index * (before_ - 1) / (after_ - 1);
        if (rule == "pytorch_half_pixel" && after_ == 1)
            return 0;
        const double offset = rule == "half_pixel_symmetric" ? (before_ - after_ / scale_) / 2 : 0;
        return offset + unscaled(index + 0.5) - 0.5;
    }

    double nearestTo(double place) const {
        const std::string rule = node_.text("nearest_mode");
        if (rule == "floor")
            return std::floor(place);
        if (rule == "ceil")
            return std::ceil(place);
        return rule == "round_prefer_ceil" ? std::floor(place + 0.5) : std::ceil(place - 0.5);
    }

    int64_t withinInput(double index) const {
        return static_cast<int64_t>(std::clamp(index, 0.0, before_ - 1));
    }

    /// Keys's cubic filter, which is zero from a distance of 2.
    double cubic(double distance) const {
        const double a = node_.real("cubic_coeff_a", -0.75F);
        if (distance <= 1)
            return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
        return a * (((distance - 5) * distance + 8) * distance - 4);
    }

    void addFiltered(double place, int64_t to, std::vector<Tap>& taps) const {
        const bool isCubic = node_.text("mode") == "cubic";
        const double stretch = node_.integer("antialias") != 0 ? std::max(1 / scale_, 1.0) : 1;
        const double reach = (isCubic ? 2 : 1) * stretch;
        const bool staysInside = node_.integer("exclude_outside") != 0;
        const size_t first = taps.size();
        double total = 0;
        const auto last = static_cast<int64_t>(std::floor(place + reach));
        for (auto from = static_cast<int64_t>(std::ceil(place - reach)); from <= last; ++from) {
            const auto index = static_cast<double>(from);
            const double distance = std::abs(index - place) / stretch;
            const double share = isCubic ? cubic(distance) : 1 - distance;
            if (share == 0 || (staysInside && withinInput(index) != from))
                continue;
            taps.push_back({withinInput(index), to, static_cast<float>(share)});
            total += share;
        }
        for (Tap& tap : std::span(taps).subspan(first))
            tap.share = static_cast<float>(tap.share / total);
    }

    const Node& node_;
    double before_;
    double after_;
    double scale_;
};

/// Emits the sums that `taps` describe, along one axis of a row-major value.
Value applyTaps(Builder& builder, const Value& input, size_t axis, const std::vector<Tap>& taps,
                const Shape& shape) {
    Value result = builder.derive(shape, rowMajorStrides(shape), {input});
    const int64_t inner = result.strides[axis];
    const int64_t inputBlock = input.shape[axis] * inner;
    const int64_t outputBlock = shape[axis] * inner;
    const int64_t blocks = elementCount(shape) / outputBlock;
    builder.emit({"resize", {input.buffer}, {result.buffer}, [=](const Frame& frame) {
                      for (int64_t block = 0; block < blocks; ++block) {
                          const float* from = frame[input] + block * inputBlock;
                          float* to = frame[result] + block * outputBlock;
                          std::fill_n(to, outputBlock, 0.0F);
                          for (const Tap& tap : taps)
                              for (int64_t i = 0; i < inner; ++i)
                                  to[tap.to * inner + i] += tap.share * from[tap.from * inner + i];
                      }
                  }});
    return result;
}

/// Resizes one `axis` to `extent`. A `scale` says that the extent was rounded down from a multiple of the
/// input's. The other attributes are ONNX's.
class Resize final : public AxisOp {
public:
    int64_t extentFrom(const Node& node, int64_t before) const override {
        constexpr int64_t longestAxis = 1 << 20;
        if (std::max(before, node.integer("extent")) > longestAxis)
            refuse("It can't resize an axis of more than {}.", longestAxis);
        return node.integer("extent");
    }

    Value lower(const Lowering& lowering) const override {
        Builder& builder = lowering.builder;
        const Value input = functions::rowMajor(builder, lowering.inputs[0]);
        const size_t axis = resolveAxis(lowering.node.integer("axis"), input.rank());
        std::vector<Tap> taps = Resampling(lowering.node, input.shape[axis]).taps();
        Value result = applyTaps(builder, input, axis, taps, lowering.shape);
        for (Tap& tap : taps)
            std::swap(tap.from, tap.to);
        builder.onBackward(result, [=, &builder](const Value& gradient) {
            builder.addGradient(input, applyTaps(builder, gradient, axis, taps, input.shape));
        });
        return result;
    }
};

} // namespace

void addResizeOps(OpTable& table) {
    table["Resize"] = std::make_shared<Resize>();
}

} // namespace jostle
