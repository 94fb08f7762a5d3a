#include "core/threads.h"
#include "experiments/common/loss_gradient.h"
#include "experiments/common/variant_pass.h"
#include "experiments/noise/noise_curve.h"
#include "experiments/worst_bits/steepest_bits.h"
#include "experiments/worst_bits/worst_bits.h"
#include "io/text.h"
#include "noise/number_format.h"
#include "study/statistics.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace jostle {
namespace {

/// The search's share of the progress. The random flips have the rest.
constexpr double searchShare = 0.9;

WeightSet withValue(WeightSet weights, size_t tensor, size_t index, float value) {
    Tensor changed = *weights[tensor];
    changed.values[index] = value;
    weights[tensor] = std::make_shared<const Tensor>(std::move(changed));
    return weights;
}

/// What one candidate does to one of the search's samples.
struct FlipOutcome {
    float loss = 0;
    float score = 0; ///< It is 1 if the sample is right, and else 0.
};

/// This goes by sample, and then by candidate.
using FlipOutcomes = std::map<size_t, std::vector<FlipOutcome>>;

/// Returns the place of the candidate with the highest loss.
size_t leaderAmong(const FlipOutcomes& bySample, size_t candidates) {
    std::vector<double> losses(candidates);
    for (const auto& [sample, outcomes] : bySample)
        for (size_t place = 0; place < candidates; ++place)
            losses[place] += outcomes.at(place).loss;
    return static_cast<size_t>(std::ranges::max_element(losses) - losses.begin());
}

/// Removes the candidates whose loss is so far behind the leader's that further samples won't make it up.
void dropHopeless(std::vector<BitCandidate>& candidates, FlipOutcomes& bySample) {
    constexpr double standardErrors = 5;
    const size_t leader = leaderAmong(bySample, candidates.size());
    std::vector<std::vector<double>> shortfalls(candidates.size());
    for (const auto& [sample, outcomes] : bySample)
        for (size_t place = 0; place < candidates.size(); ++place)
            shortfalls[place].push_back(outcomes[leader].loss - outcomes[place].loss);
    for (auto place = std::ssize(candidates) - 1; place >= 0; --place) {
        const Spread spread = spreadOf(shortfalls[place]);
        if (spread.mean >
            standardErrors * spread.deviation / std::sqrt(static_cast<double>(bySample.size()))) {
            candidates.erase(candidates.begin() + place);
            for (auto& [sample, outcomes] : bySample)
                outcomes.erase(outcomes.begin() + place);
        }
    }
}

/// The model with one candidate flipped.
struct FlippedModel {
    size_t candidate = 0;
    size_t firstStep = 0;
    std::shared_ptr<const Binding> binding;
};

class BitSearch {
public:
    BitSearch(const Study& study, const WorstBitsRequest& request, const Control& control,
              const Observer<WorstBits>& observer)
        : study_(study), request_(request), control_(control),
          tensors_(request.randomFlips().select(study.network().graph())), runner_(study, control),
          weights_(weightsAfter(study, request, {})), reporter_(observer, [this] { return result_; }) {}

    WorstBits run() {
        reporter_.during([&] {
            begin();
            search();
            if (request_.trials > 0 && !result_.flips.empty())
                flipAtRandom();
        });
        result_.done = 1;
        result_.curve.done = 1;
        return result_;
    }

private:
    void begin() {
        clean_ = runner_.scoreClean();
        std::vector<size_t> inOrder = clean_.samples;
        std::ranges::sort(inOrder);
        const auto split =
            inOrder.begin() + static_cast<ptrdiff_t>(std::min(request_.searchSamples, inOrder.size()));
        searched_.assign(inOrder.begin(), split);
        others_.assign(split, inOrder.end());
        result_ = {.curve = {.measure = measureOf(study_, std::nullopt),
                             .samples = inOrder.size(),
                             .clean = clean_.accuracy},
                   .samples = inOrder.size(),
                   .warnings = clean_.warnings};
        std::vector<float> scores(study_.samples.size(), NAN);
        score(inOrder, scores, 0);
        addPoint(std::move(scores));
    }

    void search() {
        SteepestBits steepest(study_, tensors_, searched_, clean_.classes, control_);
        // Sets are often sorted by class, so the first heat takes samples from all along the search's.
        constexpr size_t fewestInAHeat = 16;
        const size_t stride = std::clamp<size_t>(searched_.size() / fewestInAHeat, 1, 4);
        std::vector<size_t> firstHeat;
        std::vector<size_t> secondHeat;
        for (size_t place = 0; place < searched_.size(); ++place) {
            std::vector<size_t>& heat = place % stride == 0 ? firstHeat : secondHeat;
            heat.push_back(searched_[place]);
        }
        while (result_.flips.size() < request_.most && !result_.reaches(request_.until)) {
            std::vector<BitCandidate> candidates = findCandidates(steepest);
            if (candidates.empty()) {
                result_.warnings.push_back(
                    {"zero-gradient",
                     fmt::format("The loss has no gradient in these tensors after {}, so the "
                                 "search ended there. That doesn't show that the model is safe.",
                                 counted(result_.flips.size(), "flip"))});
                return;
            }
            FlipOutcomes outcomes = tryEach(candidates, firstHeat, "first");
            if (!secondHeat.empty()) {
                dropHopeless(candidates, outcomes);
                outcomes.merge(tryEach(candidates, secondHeat, "second"));
            }
            keepWorst(candidates, outcomes);
        }
    }

    /// The gradient is too large to send, so one rank computes it and the others get its candidates.
    std::vector<BitCandidate> findCandidates(SteepestBits& steepest) {
        std::vector<BitCandidate> candidates;
        share({.name = fmt::format("candidates for flip {}", result_.flips.size() + 1),
               .list = {0},
               .compute = [&](size_t, size_t) { return Packer().add(steepest.find(weights_)).release(); },
               .take =
                   [&](size_t, const std::string& bytes) {
                       candidates = Unpacker(bytes).takeList<BitCandidate>();
                   }},
              control_);
        for (const BitCandidate& candidate : candidates)
            if (candidate.tensor >= weights_.size() ||
                candidate.index >= weights_[candidate.tensor]->values.size())
                refuse("A stored result is for another model.");
        return candidates;
    }

    void bindWeights() {
        forEachUnit(runner_.workers(), study_.threads,
                    [this](size_t worker, size_t) { runner_.session(worker).setWeights(weights_); });
    }

    /// Returns the models in the order of the first step that their flip reaches.
    std::vector<FlippedModel> modelsOf(const std::vector<BitCandidate>& candidates) {
        bindWeights();
        const Executor& present = runner_.session(0).executor();
        std::vector<FlippedModel> models(candidates.size());
        forEachUnit(models.size(), study_.threads, [&](size_t place, size_t) {
            const BitCandidate& candidate = candidates[place];
            const WeightSet flipped = withValue(weights_, candidate.tensor, candidate.index, candidate.after);
            models[place] = {place, present.plan().firstStepUsing(candidate.tensor),
                             present.plan().bind(flipped, present.binding().get())};
        });
        std::ranges::stable_sort(models, {}, &FlippedModel::firstStep);
        return models;
    }

    FlipOutcome outcomeOf(const Session& session, size_t row, size_t sample) const {
        const std::span<const float> logits = session.logits(study_.headIndex, row);
        const int predicted = study_.head().predictedClass(logits);
        // A model that overflows has failed as badly as it can.
        if (predicted < 0)
            return {INFINITY, 0};
        const int label = clean_.classes[sample];
        return {static_cast<float>(crossEntropy(study_.head(), logits, label)),
                predicted == label ? 1.0F : 0.0F};
    }

    FlipOutcomes tryEach(const std::vector<BitCandidate>& candidates, const std::vector<size_t>& heat,
                         std::string_view ordinal) {
        std::vector<FlippedModel> models;
        const auto measure = [&](std::span<const size_t> samples, Session& session, size_t, Packer& result) {
            std::vector outcomes(samples.size(), std::vector<FlipOutcome>(candidates.size()));
            forEachVariant(session.executor(), models, control_, [&](const FlippedModel& model) {
                for (size_t row = 0; row < samples.size(); ++row)
                    outcomes[row][model.candidate] = outcomeOf(session, row, samples[row]);
            });
            for (size_t row = 0; row < samples.size(); ++row)
                result.add(samples[row]).add(outcomes[row]);
        };
        FlipOutcomes bySample;
        runner_.shareBatches({.name = fmt::format("{} heat for flip {}", ordinal, result_.flips.size() + 1),
                              .prepare = [&] { models = modelsOf(candidates); }},
                             heat, measure, [&](Unpacker& result) {
                                 const auto sample = result.take<size_t>();
                                 bySample[sample] = result.takeList<FlipOutcome>();
                             });
        return bySample;
    }

    void keepWorst(const std::vector<BitCandidate>& candidates, const FlipOutcomes& bySample) {
        const size_t place = leaderAmong(bySample, candidates.size());
        const BitCandidate& worst = candidates[place];
        const BitFlip flip{study_.network().graph().weights[worst.tensor].name, worst.index, worst.bit,
                           weights_[worst.tensor]->values[worst.index], worst.after};
        weights_ = withValue(weights_, worst.tensor, worst.index, worst.after);

        std::vector<float> scores(study_.samples.size(), NAN);
        for (const auto& [sample, outcomes] : bySample)
            scores.at(sample) = outcomes[place].score;
        score(others_, scores, result_.flips.size() + 1);
        result_.flips.push_back(flip);
        addPoint(std::move(scores));
    }

    /// Fills in the scores of these samples under the present weights, which have this many flips.
    void score(const std::vector<size_t>& samples, std::vector<float>& scores, size_t flips) {
        const auto measure = [&](std::span<const size_t> rows, Session& session, size_t, Packer& result) {
            session.forward();
            for (size_t row = 0; row < rows.size(); ++row)
                result.add(rows[row]).add(outcomeOf(session, row, rows[row]).score);
        };
        runner_.shareBatches(
            {.name = fmt::format("accuracy after flip {}", flips), .prepare = [this] { bindWeights(); }},
            samples, measure, [&](Unpacker& result) {
                const auto sample = result.take<size_t>();
                scores.at(sample) = result.take<float>();
            });
    }

    void addPoint(std::vector<float> scores) {
        const auto flips = static_cast<double>(result_.flips.size());
        CurvePoint point =
            shareAt(flips, static_cast<size_t>(std::ranges::count(scores, 1.0F)), result_.samples);
        point.scores = sharedScores(std::move(scores));
        result_.curve.points.push_back(point);
        // Nobody knows how many flips are left, so the nearer of the two ends gives the progress.
        const double start = result_.curve.points.front().value;
        const double fallen = start > request_.until ? (start - point.value) / (start - request_.until) : 1;
        const double share = std::min(std::max(fallen, flips / static_cast<double>(request_.most)), 1.0);
        result_.done = std::max(result_.done, searchShare * share);
        reporter_.progress();
    }

    void flipAtRandom() {
        constexpr int points = 4;
        std::set<double> counts;
        for (int point = 1; point <= points; ++point)
            counts.insert(std::ceil(static_cast<double>(result_.flips.size()) * point / points));
        const auto take = [this](const Curve& curve) {
            result_.random = curve;
            result_.random.points.insert(result_.random.points.begin(), result_.curve.points.front());
            result_.random.forgetScores();
            result_.random.warnings.clear();
            result_.done = std::lerp(searchShare, 0.99, curve.done);
            reporter_.progress();
        };
        take(noiseCurve(
            study_, {request_.randomFlips(), {counts.begin(), counts.end()}, request_.trials, request_.seed},
            control_, take));
    }

    const Study& study_;
    const WorstBitsRequest& request_;
    const Control& control_;
    std::vector<size_t> tensors_;
    SetRunner runner_;
    CleanScores clean_;
    std::vector<size_t> searched_; ///< The loss is taken on these samples.
    std::vector<size_t> others_;
    WeightSet weights_;
    WorstBits result_;
    Reporter<WorstBits> reporter_;
};

} // namespace

WeightSet weightsAfter(const Study& study, const WorstBitsRequest& request, std::span<const BitFlip> flips) {
    WeightSet weights = study.network().weights();
    for (const size_t tensor : request.randomFlips().select(study.network().graph())) {
        Tensor stored = *weights[tensor];
        const WordCodec codec(NumberFormat::Int8, stored);
        for (float& value : stored.values)
            value = codec.decode(codec.encode(value));
        weights[tensor] = std::make_shared<const Tensor>(std::move(stored));
    }
    for (const BitFlip& flip : flips)
        weights = withValue(weights, tensorOf(study, flip), flip.index, flip.after);
    return weights;
}

WorstBits worstBits(const Study& study, const WorstBitsRequest& request, const Control& control,
                    const Observer<WorstBits>& observer) {
    WorstBitsKind::validate(study, request);
    return BitSearch(study, request, control, observer).run();
}

} // namespace jostle
