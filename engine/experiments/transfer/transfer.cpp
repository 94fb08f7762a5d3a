#include "experiments/transfer/transfer.h"

#include "experiments/common/attacker.h"
#include "experiments/common/eps_sweep.h"
#include "io/text.h"
#include "study/assumptions.h"
#include "study/set_runner.h"

#include <algorithm>

namespace jostle {
namespace {

/// One model that scores the images, as one worker uses it.
class Judge {
public:
    Judge(const Study& study, const InputSpec& source)
        : study_(study), session_(study.classifier, {.threads = 1}),
          resampler_({.height = source.height, .width = source.width, .channels = source.channels},
                     study.classifier.input(), {.interpolation = study.samples.store->fit().interpolation}) {}

    /// Takes up a sample, and says whether the model is right on it. Returns nothing if it has no label.
    std::optional<bool> begin(size_t sample, std::span<const float> pixels, bool allHeads) {
        if (study_.isLabelled() && !study_.samples.label(study_.headIndex, sample))
            return std::nullopt;
        const Prediction clean = predict(pixels);
        goal_ = goalFor(study_, sample, clean, allHeads);
        isRightWhenClean_ =
            !goal_.aims.front().isMetBy(study_.head().predictedClass(clean[study_.headIndex]));
        return isRightWhenClean_;
    }

    bool holdsOn(std::span<const float> pixels) {
        return isRightWhenClean_ && !goal_.isMetBy(study_.classifier.heads, predict(pixels));
    }

private:
    Prediction predict(std::span<const float> pixels) { return session_.predict(resampler_.apply(pixels)); }

    const Study& study_;
    Session session_;
    Resampler resampler_;
    Goal goal_;
    bool isRightWhenClean_ = false;
};

/// One worker's attacker and judges.
class TransferWorker {
public:
    /// For each model, this says whether it holds when clean and then at each ε. It is empty for a model that
    /// has no label for the sample.
    using Holds = std::vector<std::vector<uint8_t>>;

    TransferWorker(const Study& study, const TransferRequest& request)
        : study_(study), request_(request), attacker_(study, 1, request.attack.precision) {
        for (const Study& model : *request.opened)
            judges_.push_back(std::make_unique<Judge>(model, study.classifier.input()));
    }

    Holds run(size_t sample, const Prediction& clean, const std::vector<double>& ascending,
              const Control& control) {
        const auto original = std::make_shared<const Image>(study_.samples.image(sample));
        Holds holds(judges_.size());
        for (size_t model = 0; model < judges_.size(); ++model)
            if (const auto right = judges_[model]->begin(sample, original->pixels, request_.attack.allHeads))
                holds[model].push_back(*right ? 1 : 0);

        Search& search = attacker_.begin({original, request_.attack,
                                          goalFor(study_, sample, clean, request_.attack.allHeads),
                                          attackKey(study_, request_.seed, sample)});
        std::vector<float> adversarial(original->pixels.size());
        for (const double eps : ascending) {
            search.run(eps, adversarial, [&](double) { control.checkpoint(); });
            for (size_t model = 0; model < judges_.size(); ++model)
                if (!holds[model].empty())
                    holds[model].push_back(judges_[model]->holdsOn(adversarial) ? 1 : 0);
        }
        return holds;
    }

    bool gradientFailed() { return attacker_.victim().gradientFailed(); }

private:
    const Study& study_;
    const TransferRequest& request_;
    Attacker attacker_;
    std::vector<std::unique_ptr<Judge>> judges_;
};

/// How many samples one model has scored, and how many of them hold at each ε.
struct TransferTally {
    size_t scored = 0;
    std::map<double, size_t> holding;
};

Warnings resizingWarnings(const Study& study, const TransferRequest& request) {
    std::vector<std::string> names;
    for (size_t model = 0; model < request.models.size(); ++model) {
        const Study& other = (*request.opened)[model];
        const InputSpec& from = study.classifier.input();
        const InputSpec& to = other.classifier.input();
        const bool hasOtherSize = to.height != from.height || to.width != from.width;
        const Fit& fit = other.samples.store->fit();
        const Fit& own = study.samples.store->fit();
        if (hasOtherSize || fit.resize != own.resize || fit.cropFraction != own.cropFraction)
            names.push_back(request.models[model].name);
    }
    if (names.empty())
        return {};
    return {{"transfer-resized",
             fmt::format("The images of {} keep that model's crop, and are stretched to the size of {}. The "
                         "accuracy at ε = 0 can therefore differ from that of a run alone.",
                         request.models[request.source].name, join(names, " and "))}};
}

Warnings guessWarnings(const TransferRequest& request) {
    Warnings warnings;
    for (size_t model = 0; model < request.models.size(); ++model)
        if (const std::string guesses = listGuesses((*request.opened)[model].assumptions);
            !guesses.empty() && model != request.source)
            warnings.push_back({"transfer-guessed", fmt::format("The scores of {} rest on a guess – {}.",
                                                                request.models[model].name, guesses)});
    return warnings;
}

} // namespace

Transfer transferAttack(const Study& study, const TransferRequest& request, const Control& control,
                        const Observer<Transfer>& observer) {
    TransferKind::validate(study, request);
    const std::vector<double> ascending = positiveAscending(request.eps);
    std::vector<TransferTally> tallies(request.models.size());
    size_t scored = 0;
    size_t withoutGradient = 0;
    const auto snapshot = [&] {
        Transfer transfer{.samples = scored,
                          .done = static_cast<double>(scored) / static_cast<double>(study.samples.size())};
        if (std::ranges::count(tallies, 0U, &TransferTally::scored) > 0)
            return transfer;
        for (size_t model = 0; model < tallies.size(); ++model) {
            const TransferTally& tally = tallies[model];
            Curve& curve = transfer.curves.emplace_back(
                Curve{.measure = measureOf((*request.opened)[model], std::nullopt), .samples = tally.scored});
            curve.done = transfer.done;
            for (const double eps : request.eps)
                curve.points.push_back(shareAt(eps, tally.holding.at(eps), tally.scored));
        }
        return transfer;
    };

    SetRunner runner(study, control, true);
    Reporter<Transfer> reporter(observer, snapshot);
    std::vector<std::unique_ptr<TransferWorker>> workers(runner.workers());
    const auto measure = [&](std::span<const size_t> samples, Session& session, size_t worker,
                             Packer& result) {
        session.forward();
        if (samples.empty() || !runner.referenceClass(samples[0], session.logits(study.headIndex)))
            return;
        if (!workers[worker])
            workers[worker] = std::make_unique<TransferWorker>(study, request);
        for (const auto& holds : workers[worker]->run(samples[0], session.prediction(), ascending, control))
            result.add(holds);
        result.add(static_cast<uint8_t>(workers[worker]->gradientFailed()));
    };
    const auto take = [&](Unpacker& result) {
        for (TransferTally& tally : tallies) {
            const auto holds = result.takeList<uint8_t>();
            for (size_t place = 0; place < holds.size(); ++place)
                tally.holding[place == 0 ? 0 : ascending.at(place - 1)] += holds[place];
            tally.scored += holds.empty() ? 0 : 1;
        }
        withoutGradient += result.take<uint8_t>();
        ++scored;
        reporter.progress();
    };
    reporter.during([&] { runner.shareBatches({"transfer"}, study.samples.spreadOrder(), measure, take); });

    Transfer transfer = snapshot();
    transfer.warnings = runner.finish(tallies[request.source].holding[0], scored);
    if (transfer.isEmpty())
        refuse("One of the models has a label for none of these samples.");
    transfer.done = 1;
    for (Curve& curve : transfer.curves)
        curve.done = 1;
    if (withoutGradient > 0)
        transfer.warnings.push_back(zeroGradientWarning(counted(withoutGradient, study.samples.noun())));
    append(transfer.warnings, resizingWarnings(study, request));
    append(transfer.warnings, guessWarnings(request));
    append(transfer.warnings, adaptationWarnings(study, request.attack));
    return transfer;
}

} // namespace jostle
