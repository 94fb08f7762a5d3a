#include "core/parallel.h"
#include "core/text.h"
#include "experiments/curve.h"
#include "experiments/set_runner.h"

#include <algorithm>

namespace jostle {
namespace {

/// Scores summed over samples, for each head.
struct Tally {
    std::vector<double> sums;
    std::vector<size_t> counts;
    size_t notFinite = 0;

    explicit Tally(size_t heads) : sums(heads, 0), counts(heads, 0) {}

    void add(const Tally& other) {
        for (size_t head = 0; head < sums.size(); ++head) {
            sums[head] += other.sums[head];
            counts[head] += other.counts[head];
        }
        notFinite += other.notFinite;
    }
};

/// Goes through the set in chunks that stay in the image cache, and tries every trial and level on each.
class NoiseSweep {
public:
    NoiseSweep(const Study& study, const NoiseCurveRequest& request, const Control& control,
               const CurveObserver& observer)
        : study_(study), request_(request), runner_(study, control),
          reporter_(observer, [this] { return snapshot(); }), clean_(heads()), draws_(runner_.workers()),
          references_(study.samples.size()) {
        for (const double level : request.levels)
            if (level != 0 && std::ranges::count(levels_, level) == 0)
                levels_.push_back(level);
        tallies_.assign(request.trials * levels_.size(), Tally(heads()));
        changes_.resize(levels_.size());
    }

    Curve run() {
        const std::vector<size_t> order =
            request_.subject ? std::vector{request_.subject->sample} : study_.samples.spreadOrder();
        work_ = static_cast<double>(order.size() * (tallies_.size() + 1));
        const size_t capacity = study_.samples.store->capacity();
        // Each chunk pays for packing every weight set again, so they start small only on request.
        const auto affordable =
            static_cast<size_t>(std::clamp(1e9 / (study_.network().multiplyAdds() + 1), 8.0, 128.0));
        size_t size = request_.quickStart ? affordable : capacity;
        reporter_.during([&] {
            for (size_t at = 0; at < order.size(); at += size, size *= 8) {
                size = std::min({size, capacity, order.size() - at});
                sweep(scoreClean(std::span(order).subspan(at, size)));
            }
        });

        Curve curve = snapshot();
        curve.done = 1;
        const Warnings aboutTheSet =
            runner_.finish(static_cast<size_t>(clean_.sums[study_.headIndex]), curve.samples);
        if (!request_.subject)
            curve.warnings = aboutTheSet;
        Tally total(heads());
        for (const Tally& tally : tallies_)
            total.add(tally);
        if (total.notFinite > 0)
            curve.warnings.push_back(
                {"non-finite-output", fmt::format("The noisy model overflowed in {}, each counted as wrong.",
                                                  counted(total.notFinite, "prediction"))});
        return curve;
    }

private:
    size_t heads() const { return study_.classifier.heads.size(); }

    void score(Tally& tally, size_t sample, const Session& session, size_t row) const {
        for (size_t index = 0; index < heads(); ++index) {
            const Head& head = study_.classifier.heads[index];
            const bool chosen = index == study_.headIndex;
            const std::optional<float> label =
                chosen ? std::optional<float>(references_[sample]) : study_.samples.label(index, sample);
            if (!label || head.classCount() == 0 || (request_.subject && !chosen))
                continue;
            const std::span<const float> logits = session.logits(index, row);
            const int predicted = head.predictedClass(logits);
            tally.sums[index] += request_.subject ? head.probabilities(logits)[static_cast<size_t>(*label)]
                                 : predicted == static_cast<int>(*label) ? 1
                                                                         : 0;
            ++tally.counts[index];
            tally.notFinite += chosen && predicted < 0 ? 1 : 0;
        }
    }

    /// Returns the samples that can be scored.
    std::vector<size_t> scoreClean(std::span<const size_t> samples) {
        std::vector<size_t> scored;
        for (size_t worker = 0; worker < runner_.workers(); ++worker)
            runner_.session(worker).setWeights(study_.network().weights());
        runner_.forEachSample(samples, [&](size_t sample, const Session& session, size_t row, size_t) {
            const std::span<const float> logits = session.logits(study_.headIndex, row);
            std::optional<int> reference = request_.subject ? request_.subject->label : std::nullopt;
            if (!reference)
                reference = runner_.referenceClass(sample, logits);
            if (!reference && request_.subject)
                reference = std::max(study_.head().predictedClass(logits), 0);
            const auto lock = runner_.lock();
            ++finished_;
            if (reference) {
                references_[sample] = *reference;
                scored.push_back(sample);
                score(clean_, sample, session, row);
            }
        });
        return scored;
    }

    WeightSet noisyWeights(size_t worker, size_t trial, double level) {
        auto& [drawnTrial, draw] = draws_[worker];
        if (!draw || drawnTrial != trial) {
            draw.emplace(study_.network().graph(), study_.network().weights(), request_.noise, request_.seed,
                         trial);
            drawnTrial = trial;
        }
        return draw->at(level);
    }

    void sweep(std::span<const size_t> samples) {
        // With few weight sets, the samples are split too, so that every core has work.
        const size_t parts =
            std::min(samples.size(), 1 + 2 * runner_.workers() / std::max<size_t>(tallies_.size(), 1));
        forEachUnit(tallies_.size() * parts, study_.threads, [&](size_t unit, size_t worker) {
            const size_t cell = unit / parts;
            const size_t begin = samples.size() * (unit % parts) / parts;
            const size_t end = samples.size() * (unit % parts + 1) / parts;
            const WeightSet weights =
                noisyWeights(worker, cell / levels_.size(), levels_[cell % levels_.size()]);
            runner_.session(worker).setWeights(weights);
            Tally tally(heads());
            runner_.runOn(worker, samples.subspan(begin, end - begin),
                          [&](size_t sample, const Session& session, size_t row, size_t) {
                              score(tally, sample, session, row);
                          });
            const WeightChange change =
                cell < levels_.size() ? measureChange(study_.network().weights(), weights) : WeightChange();

            const auto lock = runner_.lock();
            tallies_[cell].add(tally);
            if (cell < levels_.size())
                changes_[cell] = change;
            finished_ += end - begin;
            reporter_.progress();
        });
    }

    std::optional<CurvePoint> pointAt(double level) const {
        const auto column = static_cast<size_t>(std::ranges::find(levels_, level) - levels_.begin());
        CurvePoint point{.x = level, .change = level == 0 ? WeightChange() : changes_[column]};
        for (size_t head = 0; head < heads(); ++head) {
            std::vector<double> trials;
            for (size_t trial = 0; trial < request_.trials; ++trial)
                if (const Tally& tally = level == 0 ? clean_ : tallies_[trial * levels_.size() + column];
                    tally.counts[head] > 0)
                    trials.push_back(tally.sums[head] / static_cast<double>(tally.counts[head]));
            if (trials.empty())
                continue;
            const Spread spread = spreadOf(trials);
            point.heads[study_.classifier.heads[head].name] = spread.mean;
            if (head == study_.headIndex) {
                point.value = spread.mean;
                point.deviation = spread.deviation;
                point.band = {std::max(spread.interval.low, 0.0), std::min(spread.interval.high, 1.0)};
                // The interval of two or three trials is too wild to show while more are on their way.
                if (trials.size() < std::min<size_t>(request_.trials, 4))
                    point.band = {spread.mean, spread.mean};
                point.trials = trials;
            }
        }
        return point.trials.empty() ? std::nullopt : std::optional(point);
    }

    Curve snapshot() const {
        using enum Curve::Measure;
        Curve curve{request_.subject      ? Probability
                    : study_.isLabelled() ? Accuracy
                                          : Agreement,
                    {},
                    clean_.counts[study_.headIndex],
                    static_cast<double>(finished_) / work_};
        for (const Tally& tally : tallies_)
            if (const size_t count = tally.counts[study_.headIndex]; count > 0)
                curve.samples = std::min(curve.samples, count);
        for (const double level : request_.levels)
            if (const auto point = pointAt(level))
                curve.points.push_back(*point);
        return curve;
    }

    const Study& study_;
    const NoiseCurveRequest& request_;
    SetRunner runner_;
    CurveReporter reporter_;
    std::vector<double> levels_; ///< Without 0, which is the clean model.
    Tally clean_;
    std::vector<Tally> tallies_; ///< By trial, then level.
    std::vector<WeightChange> changes_;
    std::vector<std::pair<size_t, std::optional<NoiseTrial>>> draws_; ///< By worker.
    std::vector<int> references_;
    size_t finished_ = 0;
    double work_ = 1;
};

} // namespace

Curve noiseCurve(const Study& study, const NoiseCurveRequest& request, const Control& control,
                 const CurveObserver& observer) {
    constexpr size_t mostTrials = 100000;
    study.requireClasses();
    // These refuse bad choices before any work.
    request.noise.allSettings();
    request.noise.select(study.network().graph());
    std::ranges::for_each(request.levels, checkNoiseLevel);
    if (request.trials == 0 || request.trials > mostTrials)
        refuse("The number of trials runs from 1 to {}.", mostTrials);
    return NoiseSweep(study, request, control, observer).run();
}

} // namespace jostle
