#include "experiments/training/training_run.h"

#include "experiments/training/chance_warning.h"
#include "experiments/training/checkpoint.h"
#include "federated/server.h"
#include "io/text.h"
#include "training/scorer.h"
#include "work/ranks.h"

#include <algorithm>
#include <mutex>

namespace jostle {
namespace {

class Runner {
public:
    Runner(const TrainingJob& job, const Checkpointing& checkpointing, const Control& control,
           const Observer<TrainingRun>& observer)
        : job_(job), control_(control), observer_(observer), checkpoints_(job, checkpointing),
          scorer_(job.context.classifier, job.context.tasks, job.study().threads),
          reporter_(observer, [this] { return snapshot(); }) {
        if (job.request.federated)
            server_.emplace(job.context, job.data->training.examples, job.clients, job.federation,
                            job.strategy(), job.strategySettings, job.study().threads, control);
        if (!job.request.federated || job.federation.baseline)
            central_.emplace(job.context, job.samples.size(), job.study().threads);
    }

    TrainingRun run() {
        begin();
        reporter_.during([&] {
            try {
                while (state_.stages.size() <= job_.length())
                    advance();
            } catch (const Diverged& cause) {
                const size_t number = state_.stages.size();
                run_.divergence = fmt::format(
                    "Training diverged in {} {}: {}. The weights {} are kept. Try a lower learning rate{}.",
                    job_.stageNoun(), number, cause.what(),
                    number == 1 ? "of the start" : fmt::format("of {} {}", job_.stageNoun(), number - 1),
                    server_ && job_.federation.values.at("faulty") > 0 ? ", clipping, or a robust strategy"
                                                                       : "");
                if (job_.context.weightNoise.isOn())
                    run_.divergence += " The weight noise may be the cause: lower its level, or spare the "
                                       "exponent's bits with noise.highest_bit.";
            }
        });
        if (server_)
            server_->dismiss();
        // A run that resumed at its end has scored nothing yet.
        if (run_.scores.empty())
            run_.scores = scoreEach(run_.weights).bySample;
        return snapshot();
    }

private:
    struct Scored {
        std::vector<HeadResult> heads;
        std::vector<SampleScores> bySample;
    };

    void begin() {
        const Parameters& parameters = job_.context.parameters;
        if (auto stored = checkpoints_.load()) {
            state_ = std::move(*stored);
            run_.resumedAfter = state_.stages.size() - 1;
        } else {
            state_.values = job_.context.recipe.reinitialize
                                ? parameters.fresh(RandomKey(job_.request.seed).with("fresh"))
                                : parameters.loaded();
            state_.stages = {{score(parameters.weightsWith(state_.values))}};
            if (server_ && central_) {
                state_.baseline = state_.values;
                state_.stages[0].baseline = state_.stages[0].heads;
            }
        }
        run_.weights = parameters.weightsWith(state_.values);
        account();
        watch_.restart();
        announce();
    }

    void account() {
        if (job_.privacy)
            job_.privacy->account(state_.stages.size() - 1, run_.privacy);
    }

    /// Returns how many samples could be trained in the time that the rule takes for these clients.
    size_t samplesWorthOfCombining(size_t clients) const {
        if (!server_ || !job_.strategy().comparesAllPairs)
            return 0;
        // A step takes three passes, at about a third of the pace of a large matrix product.
        constexpr double passesForEachSample = 9;
        const double multiplyAdds =
            std::pow(static_cast<double>(clients), 2) / 2 * static_cast<double>(state_.values.size());
        return static_cast<size_t>(
            multiplyAdds / std::max(passesForEachSample * job_.study().network().multiplyAdds(), 1.0));
    }

    /// Works on copies, so that a stop or a divergence leaves the last stage whole.
    void advance() {
        const size_t number = state_.stages.size();
        TrainingState next{
            {}, state_.values, state_.memory, state_.baseline, state_.moments, state_.outvoted};
        const std::vector<size_t> participants =
            server_ ? job_.federation.participants(job_.clients.size(), number) : std::vector<size_t>{0};
        const size_t epochs = server_ ? job_.context.recipe.epochs : 1;
        planned_ = next.baseline.empty() ? 0 : epochs * job_.samples.size();
        for (const size_t client : participants)
            planned_ += epochs * job_.clients[client].samples.size();
        const auto onStep = [this](size_t samples) {
            const std::scoped_lock lock(mutex_);
            stepped_ += samples;
            run_.samplesTrained += samples;
            reporter_.progress();
        };
        const size_t trained = planned_ - (next.baseline.empty() ? 0 : epochs * job_.samples.size());
        const size_t combining = samplesWorthOfCombining(participants.size());
        planned_ += combining;
        const auto onCombining = [&](double done) {
            control_.checkpoint();
            const std::scoped_lock lock(mutex_);
            stepped_ = trained + static_cast<size_t>(done * static_cast<double>(combining));
            reporter_.progress();
        };
        const Lesson pooled{
            job_.data->training.examples, job_.samples, 0, (number - 1) * epochs, epochs, 0, onStep};

        Stage stage{.clients = participants.size()};
        RoundOutcome outcome;
        if (server_)
            outcome = server_->runRound(number, participants, job_.privacy, next.values, next.memory,
                                        {onStep, onCombining});
        else
            outcome.losses = central_->train(next.values, next.moments, pooled, control_);
        for (const size_t client : outcome.outvoted)
            ++next.outvoted[job_.clients[client].name];
        // Privacy withholds what is measured on the clients' own samples.
        if (job_.privacy)
            outcome.losses.clear();
        for (const LossSum& sum : outcome.losses)
            stage.trainingLosses.push_back(sum.samples == 0 ? NAN
                                                            : sum.loss / static_cast<double>(sum.samples));
        const WeightSet weights = job_.context.parameters.weightsWith(next.values);
        Scored scored = scoreEach(weights);
        stage.heads = std::move(scored.heads);
        for (size_t head = 0; head < stage.heads.size(); ++head)
            if (job_.context.tasks[head].weight > 0 && !std::isfinite(stage.heads[head].value("loss")))
                throw Diverged("the loss on the test data is not finite" +
                               (server_ ? server_->suspect() : ""));
        if (server_ && !job_.privacy)
            stage.spread = spreadOver(participants, weights);
        if (!next.baseline.empty())
            stage.baseline = trainBaseline(next, pooled);

        next.stages = std::move(state_.stages);
        next.stages.push_back(std::move(stage));
        state_ = std::move(next);
        run_.weights = weights;
        account();
        run_.scores = std::move(scored.bySample);
        stepped_ = 0;
        checkpoints_.store(state_);
        announce();
    }

    std::vector<HeadResult> trainBaseline(TrainingState& state, const Lesson& lesson) {
        try {
            central_->train(state.baseline, state.moments, lesson, control_);
            return score(job_.context.parameters.weightsWith(state.baseline));
        } catch (const Diverged&) {
            state.baseline.clear();
            return {};
        }
    }

    Scored scoreEach(const WeightSet& weights) {
        const LabelledSet& set = job_.scoredSet();
        Scored scored;
        for (const HeadOutcomes& outcomes : scorer_.run(weights, set.examples, set.samples, control_)) {
            scored.heads.push_back(outcomes.result(0, set.samples.size()));
            scored.bySample.push_back(sharedScores(outcomes.rightness()));
        }
        return scored;
    }

    std::vector<HeadResult> score(const WeightSet& weights) {
        return scorer_.score(weights, job_.scoredSet().examples, job_.scoredSet().samples, control_);
    }

    /// On evenly spaced picks of the clients and of their samples, so that it costs little beside the
    /// training.
    std::vector<std::map<std::string, Interval>> spreadOver(const std::vector<size_t>& participants,
                                                            const WeightSet& weights) {
        const size_t clients = std::min<size_t>(participants.size(), 50);
        std::vector<size_t> samples;
        std::vector<size_t> ends{0};
        for (size_t pick = 0; pick < clients; ++pick) {
            const std::vector<size_t>& own =
                job_.clients[participants[pick * participants.size() / clients]].samples;
            const size_t count = std::min({own.size(), size_t{500}, 5000 / clients});
            for (size_t index = 0; index < count; ++index)
                samples.push_back(own[index * own.size() / count]);
            ends.push_back(samples.size());
        }
        std::vector<std::map<std::string, Interval>> spread;
        for (const HeadOutcomes& outcomes :
             scorer_.run(weights, job_.data->training.examples, samples, control_)) {
            auto& ranges = spread.emplace_back();
            for (size_t pick = 0; pick < clients; ++pick) {
                for (const auto& [name, value] : outcomes.result(ends[pick], ends[pick + 1]).values) {
                    Interval& range = ranges.try_emplace(name, Interval{value, value}).first->second;
                    range = {std::fmin(range.low, value), std::fmax(range.high, value)};
                }
            }
        }
        return spread;
    }

    TrainingRun snapshot() const {
        TrainingRun run = run_;
        run.stages = state_.stages;
        run.seconds = watch_.seconds();
        const double within =
            static_cast<double>(stepped_) / static_cast<double>(std::max<size_t>(planned_, 1));
        const size_t wanted = job_.length() - run.resumedAfter;
        run.done = wanted == 0 ? 1
                               : (static_cast<double>(run.stages.size() - 1 - run.resumedAfter) + within) /
                                     static_cast<double>(wanted);
        run.warnings = job_.warnings;
        append(run.warnings, checkpoints_.warnings());
        if (server_ && central_ && state_.baseline.empty())
            run.warnings.push_back(
                {"baseline-diverged", "The centralised baseline diverged, so its curve ends early."});
        if (!state_.outvoted.empty())
            run.warnings.push_back(outvotedWarning());
        if (const std::optional<Warning> warning = chanceWarning(job_, run.stages))
            run.warnings.push_back(*warning);
        return run;
    }

    Warning outvotedWarning() const {
        constexpr size_t mostNamed = 10;
        std::vector<std::string> clients;
        clients.reserve(state_.outvoted.size());
        for (const auto& [name, rounds] : state_.outvoted)
            clients.push_back(fmt::format("client {} in {}", name, counted(rounds, "round")));
        return {"client-diverged",
                fmt::format("{} outvoted updates that diverged: {}. The training loss leaves them out.",
                            job_.strategy().title, joinSome(clients, mostNamed))};
    }

    void announce() {
        // Each report copies all stages.
        if (state_.stages.size() > 64)
            reporter_.progress();
        else if (observer_)
            observer_(snapshot());
    }

    const TrainingJob& job_;
    const Control& control_;
    const Observer<TrainingRun>& observer_;
    Checkpoints checkpoints_;
    Scorer scorer_;
    std::optional<Server> server_;
    std::optional<Trainer> central_;
    TrainingState state_;
    TrainingRun run_;
    Stopwatch watch_;
    std::mutex mutex_;
    Reporter<TrainingRun> reporter_;
    size_t planned_ = 0; ///< The samples of the running stage.
    size_t stepped_ = 0;
};

} // namespace

TrainingRun runTraining(const TrainingJob& job, const Checkpointing& checkpointing, const Control& control,
                        const Observer<TrainingRun>& observer) {
    if (ranksOf(control).leads())
        return Runner(job, checkpointing, control, observer).run();
    if (job.request.federated)
        Server(job.context, job.data->training.examples, job.clients, job.federation, job.strategy(),
               job.strategySettings, job.study().threads, control)
            .serve();
    return {};
}

} // namespace jostle
