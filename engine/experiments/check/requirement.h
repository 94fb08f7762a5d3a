#pragma once

#include "experiments/common/explorer.h"
#include "experiments/common/kind.h"
#include "experiments/common/sample_scores.h"
#include "study/statistics.h"

namespace jostle {

/// What all the requirements of one check are measured with.
struct Measuring {
    const Study& study;
    uint64_t seed = 0;
    size_t trials = defaultTrials;
    Control control;
    /// This gets the share of the one measurement that is done.
    std::function<void(double)> onProgress;
};

struct Measurement {
    double value = 0;
    Interval interval; ///< This is the 95% interval.
    size_t samples = 0;
    std::string detail; ///< This names the class or the tensor that the value belongs to, if there is one.
    Warnings warnings;
    /// The attack had nothing to go on for this many samples, so they may hold only by that.
    size_t untested = 0;
    SampleScores scores; ///< They are null unless the experiment scores each sample.
    /// This shows a sample as the requirement sees it, if a picture can.
    std::optional<ComparisonRequest> example;
    /// If the scores are proofs about the model itself, they hold in this norm up to this ε.
    std::optional<std::pair<const Norm*, double>> provenWithin;
};

struct ClassShare {
    int index = 0;
    size_t samples = 0;
    double share = 0;
    Interval interval;
};

/// Averages the scores of a labelled set over each class that has samples, in the order of the classes.
std::vector<ClassShare> sharesByClass(const Study& study, const std::vector<float>& scores);

/// The left side of a requirement, as one kind of experiment supplies it.
struct Gauge {
    /// This follows a share, as "under PGD L∞ at ε = 2/255" does.
    std::string description;
    /// Refuses what doesn't suit the study, without any work.
    std::function<void(const Study&)> validate;
    std::function<Measurement(const Measuring&)> measure;
};

/// One way to write a left side.
struct GaugeForm {
    std::string example;
    std::string help;
    /// Returns nothing for a text of another form, and refuses a wrong one of its own.
    std::optional<Gauge> (*read)(const std::string& text);
};

/// Reads "bits@N", in which ":tensors=PATTERN" may follow the name.
std::optional<Gauge> worstBitsGauge(const std::string& text);

/// The forms are tried in this order.
const std::vector<GaugeForm>& gaugeForms();
Gauge readGauge(const std::string& text);

// These three write the left side that `readGauge` reads.
std::string gaugeText(const AttackChoice& attack, double eps);
std::string gaugeText(const NoiseChoice& noise, double level);
std::string gaugeText(const CorruptionChoice& corruption);

/// Reads corruption:NAME[:worst]@LEVEL, as a `GaugeForm` does.
std::optional<Gauge> corruptionGauge(const std::string& text);
/// Reads certified[:NORM][:SETTING=VALUE…]@EPS likewise.
std::optional<Gauge> certifiedGauge(const std::string& text);

struct Requirement {
    Gauge gauge;
    double share = 0;

    /// Reads WHAT>=SHARE, and refuses any other text by quoting it.
    static Requirement parse(const std::string& text);

    /// Returns a sentence such as "At least 80% under PGD L∞ at ε = 2/255".
    std::string description() const;
    bool isMetBy(double value) const;
    bool isCloseTo(const Interval& interval) const { return interval.low <= share && share <= interval.high; }
};

/// Returns a starting point that depends on the model's input and classes, but never on how well it does.
std::vector<std::string> standardRequirements(const Study& study);

} // namespace jostle
