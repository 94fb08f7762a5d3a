#include "experiments/fewest_bits/fewest_bits.h"
#include "study/set_runner.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace jostle {
namespace {

struct SampleOutcome {
    double loss = 0;
    bool isRight = false;
};

/// The outcomes go by sample, and those of the samples that were not run stay blank.
using SampleOutcomes = std::vector<SampleOutcome>;

/// What rounding has done on one part of the samples.
struct Harm {
    WidthScore score;
    /// This is the lost accuracy plus its standard error, so that the search doesn't fit its own samples.
    double cautiousLoss = 0;
    /// This is the mean change of a sample's loss, up or down. Unlike accuracy, it tells small harms apart.
    double drift = 0;
};

Harm harmOf(std::span<const size_t> samples, const SampleOutcomes& before, const SampleOutcomes& after) {
    Harm harm{.score = {.samples = samples.size()}};
    std::vector<double> lost;
    lost.reserve(samples.size());
    double changed = 0;
    for (const size_t sample : samples) {
        const double wasRight = before[sample].isRight ? 1 : 0;
        const double isRight = after[sample].isRight ? 1 : 0;
        harm.score.before += wasRight;
        harm.score.after += isRight;
        lost.push_back(wasRight - isRight);
        changed += std::abs(wasRight - isRight);
        if (const double change = std::abs(after[sample].loss - before[sample].loss); std::isfinite(change))
            harm.drift += change;
    }
    const auto count = static_cast<double>(samples.size());
    harm.cautiousLoss = (harm.score.before - harm.score.after + std::sqrt(changed)) / count;
    harm.drift /= count;
    harm.score.before /= count;
    harm.score.after /= count;
    harm.score.loss = pairedInterval(lost);
    return harm;
}

/// One tensor's next step down.
struct Narrowing {
    bool isOpen = true;
    double cost = -INFINITY;  ///< This is the drift that it added for each weight, when it was last tried.
    std::optional<Harm> harm; ///< It is known only until another tensor takes a step.
};

class WidthSearch {
public:
    WidthSearch(const Study& study, const FewestBitsRequest& request, const Control& control,
                const Observer<BitWidths>& observer)
        : study_(study), request_(request), tensors_(request.noise().select(study.network().graph())),
          runner_(study, control), weights_(study.network().weights()), steps_(tensors_.size()),
          reporter_(observer, [this] { return result_; }) {}

    BitWidths run() {
        reporter_.during([&] {
            clean_ = runner_.scoreClean();
            splitSamples();
            unrounded_ = outcomesOf(study_.network().weights(), searched_);
            if (start())
                narrow();
            const SampleOutcomes before = outcomesOf(study_.network().weights(), heldOut_);
            result_.confirmation = harmOf(heldOut_, before, outcomesOf(weights_, heldOut_)).score;
        });
        result_.done = 1;
        result_.warnings = clean_.warnings;
        warnOfDoubt();
        return result_;
    }

private:
    void splitSamples() {
        constexpr size_t mostSearched = 2000;
        if (clean_.samples.size() < 2)
            refuse("The search needs some samples for itself and others to confirm its answer on.");
        const size_t searchCount = std::min(clean_.samples.size() / 2, mostSearched);
        for (const size_t place :
             RandomKey(request_.seed).with("widths").permutation(clean_.samples.size())) {
            std::vector<size_t>& part = searched_.size() < searchCount ? searched_ : heldOut_;
            part.push_back(clean_.samples[place]);
        }
    }

    SampleOutcomes outcomesOf(const WeightSet& weights, std::span<const size_t> samples) {
        const Head& head = study_.head();
        const auto bind = [&] {
            for (size_t worker = 0; worker < runner_.workers(); ++worker)
                runner_.session(worker).setWeights(weights);
        };
        const auto measure = [&](std::span<const size_t> rows, Session& session, size_t, Packer& packed) {
            session.forward();
            for (size_t row = 0; row < rows.size(); ++row) {
                const std::span<const float> logits = session.logits(study_.headIndex, row);
                const int label = clean_.classes[rows[row]];
                packed.add(rows[row]).add(head.loss(logits, static_cast<float>(label)));
                packed.add(head.predictedClass(logits));
            }
        };
        SampleOutcomes outcomes(study_.samples.size());
        const auto take = [&](Unpacker& packed) {
            const auto sample = packed.take<size_t>();
            outcomes.at(sample).loss = packed.take<double>();
            outcomes[sample].isRight = packed.take<int>() == clean_.classes[sample];
        };
        runner_.shareBatches({.name = fmt::format("widths {}", passes_++), .prepare = bind}, samples, measure,
                             take);
        return outcomes;
    }

    Harm tryWeights(const WeightSet& weights) {
        return harmOf(searched_, unrounded_, outcomesOf(weights, searched_));
    }

    bool isAllowed(const Harm& harm) const { return harm.cautiousLoss <= request_.allowedLoss + 1e-9; }

    /// Returns the present weights, with the tensor at this place rounded afresh.
    WeightSet withWidth(size_t place, int bits) const {
        const Network& network = study_.network();
        NoiseChoice alone = request_.noise();
        alone.tensors = {network.graph().weights[tensors_[place]].name};
        WeightSet weights = weights_;
        weights[tensors_[place]] =
            NoiseTrial(network.graph(), network.weights(), alone, 0, 0).at(bits)[tensors_[place]];
        return weights;
    }

    /// Gives all the tensors one width, and returns whether any that it tried is within the allowed loss.
    bool start() {
        const Network& network = study_.network();
        const NoiseTrial rounding(network.graph(), network.weights(), request_.noise(), 0, 0);
        for (const int bits : {8, 12, BitWidths::most}) {
            firstWidth_ = bits;
            weights_ = rounding.at(bits);
            harm_ = tryWeights(weights_);
            result_.bits.assign(tensors_.size(), bits);
            result_.search = harm_.score;
            if (isAllowed(harm_))
                return true;
        }
        return false;
    }

    /// A step's cost seldom falls as others are taken, so only the step that looks cheapest is tried again.
    void narrow() {
        while (std::ranges::any_of(steps_, &Narrowing::isOpen)) {
            const auto cheapest = std::ranges::min_element(
                steps_, {}, [](const Narrowing& step) { return std::pair(!step.isOpen, step.cost); });
            const auto place = static_cast<size_t>(cheapest - steps_.begin());
            const WeightSet narrower = withWidth(place, result_.bits[place] - 1);
            if (cheapest->harm) {
                takeStep(place, narrower, *cheapest->harm);
            } else {
                const Harm harm = tryWeights(narrower);
                const auto count = static_cast<double>(narrower[tensors_[place]]->values.size());
                *cheapest = {isAllowed(harm), (harm.drift - harm_.drift) / count, harm};
            }
            result_.done = shareDone();
            reporter_.progress();
        }
    }

    void takeStep(size_t place, const WeightSet& narrower, Harm harm) {
        weights_ = narrower;
        harm_ = harm;
        result_.search = harm.score;
        --result_.bits[place];
        steps_[place].isOpen = result_.bits[place] > BitWidths::fewest;
        for (Narrowing& step : steps_)
            step.harm.reset();
    }

    double shareDone() const {
        double left = 0;
        for (size_t place = 0; place < steps_.size(); ++place)
            if (steps_[place].isOpen)
                left += result_.bits[place] - BitWidths::fewest;
        // The rest is the confirmation's.
        constexpr double searchShare = 0.95;
        return searchShare *
               (1 - left / static_cast<double>(steps_.size()) / (firstWidth_ - BitWidths::fewest));
    }

    void warnOfDoubt() {
        const WidthScore& score = result_.confirmation.value();
        if (!isAllowed(harm_))
            result_.warnings.push_back(
                {"no-width", "Even 16 bits lose more than is allowed on the search's samples."});
        if (!result_.isConfirmed(request_.allowedLoss))
            result_.warnings.push_back(
                {"widths-not-confirmed",
                 fmt::format(
                     "On the samples that the search didn't use, these widths lose {:.2f} points, which "
                     "is more than is allowed. Give it more samples, or allow a smaller loss.",
                     100 * (score.before - score.after))});
    }

    const Study& study_;
    const FewestBitsRequest& request_;
    std::vector<size_t> tensors_;
    SetRunner runner_;
    CleanScores clean_;
    std::vector<size_t> searched_;
    std::vector<size_t> heldOut_;
    SampleOutcomes unrounded_;
    WeightSet weights_;
    Harm harm_;
    std::vector<Narrowing> steps_;
    int firstWidth_ = 0;
    size_t passes_ = 0;
    BitWidths result_;
    Reporter<BitWidths> reporter_;
};

} // namespace

BitWidths findFewestBits(const Study& study, const FewestBitsRequest& request, const Control& control,
                         const Observer<BitWidths>& observer) {
    FewestBitsKind::validate(study, request);
    return WidthSearch(study, request, control, observer).run();
}

} // namespace jostle
