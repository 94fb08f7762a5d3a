#pragma once

#include "experiments/common/curve_results.h"

namespace jostle {

/// No search flips more bits than this.
constexpr double mostWorstBits = 10000;

struct WorstBitsRequest {
    std::vector<std::string> tensors; ///< If this is empty, all kernels are searched.
    double until = 0.2;
    size_t most = 50;
    size_t searchSamples = 128;
    size_t trials = 5; ///< With 0, there is no curve of random flips.
    uint64_t seed = 0;

    /// Returns the noise that stores the same tensors in the same way, and flips their bits at random.
    NoiseChoice randomFlips() const { return {"bitflip-count", {}, tensors}; }

    bool operator==(const WorstBitsRequest&) const = default;
};

Fields fieldsOf(WorstBitsRequest& request);

/// One bit of one weight that is stored as int8.
struct BitFlip {
    std::string tensor;
    size_t index = 0; ///< This is the weight's place in row-major order.
    int bit = 0;      ///< Bit 0 is the lowest, and bit 7 is the sign.
    float before = 0;
    float after = 0;
};

struct WorstBits {
    std::vector<BitFlip> flips;
    /// Point n is the accuracy after n flips. Its `clean` is that of the weights before they became int8.
    Curve curve;
    Curve random; ///< This has a few of the same numbers of flips.
    size_t samples = 0;
    double done = 0;
    Warnings warnings;

    bool isEmpty() const { return curve.isEmpty(); }
    void forgetScores() { curve.forgetScores(); }
    bool reaches(double accuracy) const { return curve.points.back().value <= accuracy; }
};

template <class Io>
void storedKeys(Io& io, BitFlip& flip) {
    io("tensor", flip.tensor);
    io("index", flip.index);
    io("bit", flip.bit);
    io("before", flip.before);
    io("after", flip.after);
}

template <class Io>
void storedKeys(Io& io, WorstBits& result) {
    storeProgress(io, result);
    io("samples", result.samples);
    io("flips", result.flips);
    io("curve", result.curve);
    io("random", result.random);
}

/// Runs the progressive bit search of Rakin et al.
WorstBits worstBits(const Study& study, const WorstBitsRequest& request, const Control& control = {},
                    const Observer<WorstBits>& observer = {});

/// Returns the study's weights with the searched tensors on their int8 levels, and then with these flips.
WeightSet weightsAfter(const Study& study, const WorstBitsRequest& request, std::span<const BitFlip> flips);

/// Returns the index of the flipped tensor among the study's weights, and refuses a flip that doesn't fit.
size_t tensorOf(const Study& study, const BitFlip& flip);

/// Returns the weight's place along each axis of its tensor.
Shape positionOf(const Study& study, const BitFlip& flip);

struct WorstBitsKind : KindDefaults {
    using Request = WorstBitsRequest;
    using Result = WorstBits;
    static constexpr std::string_view name = "bits";
    static constexpr std::string_view title = "Worst bits";
    static constexpr std::string_view help = "Find the few bits of the int8 weights that break the model";

    static std::optional<Request> requestFor(const Study& study, const View& view, const Ranges& ranges);
    static void validate(const Study& study, const Request& request);
    static void validateResult(const Study& study, const Request& request, const Result& result);
    static Result compute(const Study& study, const Request& request, const RunContext& context,
                          const Observer<Result>& observer);
    static Table table(const Study& study, const Request& request, const Result& result);
    static Json json(const Study& study, const Request& request, const Result& result);
    static ComparedNumbers numbers(const Result& result);

    static void validatePin(const Result& result);
    static std::string pinTitle(const Request& request);
    static Table pinTable(const Request& request, const Result& result);
};

} // namespace jostle
