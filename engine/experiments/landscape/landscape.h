#pragma once

#include "experiments/common/kind.h"

namespace jostle {

struct LandscapeRequest {
    std::vector<std::string> tensors;
    double span = 1;
    size_t points = 15;
    bool twoDimensions = true;
    uint64_t seed = 0;
    uint64_t trial = 0;
    /// The window sketches the whole landscape from a few images first.
    bool quickStart = false;

    bool operator==(const LandscapeRequest&) const = default;
};

Fields fieldsOf(LandscapeRequest& request);

/// The loss around the loaded weights, along random directions.
struct Landscape {
    struct Point {
        double loss;
        double accuracy;
    };

    std::vector<double> steps;
    /// There is a row for each step along the second direction, or else one row. A point is empty until it is
    /// measured.
    std::vector<std::optional<Point>> points;
    size_t samples = 0;
    double done = 0;
    Warnings warnings;

    bool isEmpty() const { return samples == 0; }
    size_t rows() const { return steps.empty() ? 0 : points.size() / steps.size(); }
    double xOf(size_t place) const { return steps[place % steps.size()]; }
    double yOf(size_t place) const { return rows() > 1 ? steps[place / steps.size()] : 0; }
};

template <class Io>
void storedKeys(Io& io, Landscape::Point& point) {
    io("loss", point.loss);
    io("accuracy", point.accuracy);
}

template <class Io>
void storedKeys(Io& io, Landscape& landscape) {
    storeProgress(io, landscape);
    io("samples", landscape.samples);
    io("steps", landscape.steps);
    io("points", landscape.points);
}

/// Returns normal noise in which each filter has the length of the tensor's own, as in Li et al. A tensor
/// with one axis is one filter.
Tensor filterNormalisedDirection(const Tensor& tensor, size_t filterAxis, const RandomKey& key);

Landscape lossLandscape(const Study& study, const LandscapeRequest& request, const Control& control = {},
                        const Observer<Landscape>& observer = {});

struct LandscapeKind : KindDefaults {
    using Request = LandscapeRequest;
    using Result = Landscape;
    static constexpr std::string_view name = "landscape";
    static constexpr std::string_view title = "Landscape";
    static constexpr std::string_view help = "Measure the loss along random directions in the weights";

    static std::optional<Request> requestFor(const Study& study, const View& view, const Ranges& ranges);
    static void validate(const Study& study, const Request& request);
    static void validateResult(const Study& study, const Request& request, const Landscape& landscape);
    static Landscape compute(const Study& study, const Request& request, const RunContext& context,
                             const Observer<Landscape>& observer);
    static Table table(const Study& study, const Request& request, const Landscape& landscape);
    static Json json(const Study& study, const Request& request, const Landscape& landscape);
    static ComparedNumbers numbers(const Landscape& landscape);
};

} // namespace jostle
