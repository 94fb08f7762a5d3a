#include "sites/coordinator.h"

#include "core/threads.h"
#include "io/text.h"
#include "kernels/kernels.h"
#include "sites/secret_random.h"
#include "sites/server_record.h"

#include <cmath>

namespace jostle {
namespace {

bool isScored(const Stage& stage) {
    return std::ranges::any_of(stage.heads, [](const HeadResult& head) { return head.samples > 0; });
}

void widenSpread(std::map<std::string, Interval>& ranges, const HeadResult& result) {
    for (const auto& [name, value] : result.values) {
        Interval& range = ranges.try_emplace(name, Interval{value, value}).first->second;
        range = {std::fmin(range.low, value), std::fmax(range.high, value)};
    }
}

class Coordinator {
public:
    Coordinator(const ServerPlan& plan, const SiteLink& link, const Control& control)
        : plan_(plan), link_(link), control_(control), record_(plan),
          heads_(plan.study.classifier.heads.size()) {}

    TrainingResult run() {
        begin();
        while (true) {
            // The weights are stored before any site sees them, so that a restart never makes a second set of
            // the same round, which would spend privacy unaccounted.
            record_.store(state_);
            if (!isScored(state_.stages.back())) {
                score();
                record_.store(state_);
            }
            TrainingResult now = result();
            record_.publish(state_.values, now);
            link_.log(describeRound(now));
            if (round() == plan_.federation.rounds)
                return now;
            control_.checkpoint();
            train();
        }
    }

private:
    size_t round() const { return state_.stages.size() - 1; }

    void begin() {
        if (std::optional<TrainingState> stored = record_.load()) {
            state_ = std::move(*stored);
            link_.log(fmt::format("Resumed after round {}.", round()));
        } else {
            state_.values =
                plan_.recipe.reinitialize
                    ? plan_.parameters->fresh(RandomKey(plan_.request.training.seed).with("fresh"))
                    : plan_.parameters->loaded();
            state_.stages = {{.heads = std::vector<HeadResult>(heads_)}};
        }
        if (!plan_.privacy)
            return;
        warn({"privacy-scope",
              "ε covers the weights alone, for those who don't run the server. It doesn't cover "
              "the metrics, which the sites measure, nor which sites failed."});
        for (const Warning& warning : plan_.privacy->warningsFor(plan_.request.sites.size()))
            warn(warning);
    }

    void warn(const Warning& warning) {
        if (std::ranges::count(warnings_, warning) > 0)
            return;
        warnings_.push_back(warning);
        link_.log("Warning: " + warning.message);
    }

    std::vector<std::string> chooseSites(size_t number) const {
        const std::vector<std::string>& all = plan_.request.sites;
        std::vector<std::string> chosen;
        if (plan_.privacy)
            std::ranges::copy_if(all, std::back_inserter(chosen), [this](const std::string&) {
                return secretChance(plan_.federation.values.at("fraction"));
            });
        else
            for (const size_t site : plan_.federation.participants(all.size(), number))
                chosen.push_back(all[site]);
        return chosen;
    }

    /// Calls `take` with each site's answer, in the order of the sites, and returns how many it took. A site
    /// whose answer `take` refuses is left out like one that failed.
    size_t ask(const std::vector<std::string>& sites, SiteOrder::Task task, size_t number,
               const std::function<void(const std::string&, SiteAnswer)>& take) {
        std::map<std::string, SiteReply> replies;
        if (!sites.empty())
            replies = link_.exchange(sites, plan_.orderFor(task, number, state_.values));
        const bool trains = task == SiteOrder::Task::Train;
        size_t taken = 0;
        for (const std::string& site : sites) {
            try {
                if (!replies.contains(site))
                    refuse("It didn't answer.");
                if (!replies[site].failure.empty())
                    throw InputError(replies[site].failure);
                take(site, decodeAnswer(replies[site].answer));
                ++taken;
            } catch (const InputError& error) {
                ++state_.outvoted[fmt::format("{} from the {}", site, trains ? "training" : "metrics")];
                causes_[site] = error.what();
                link_.log(fmt::format("Round {}: the site {} is left out of the {}. {}", number, site,
                                      trains ? "training" : "metrics", error.what()));
            }
        }
        return taken;
    }

    [[noreturn]] void giveUp(size_t number) const {
        std::vector<std::string> causes;
        causes.reserve(causes_.size());
        for (const auto& [site, cause] : causes_)
            causes.push_back(fmt::format("{}: {}", site, cause));
        refuse("No site could take part in round {}. Run again to go on from there. {}", number,
               join(causes, " "));
    }

    void train() {
        const size_t number = round() + 1;
        const size_t learned = plan_.parameters->learnedSize();
        std::vector<float>& global = state_.values;
        const std::unique_ptr<Rule> rule = plan_.strategy().start({plan_.strategySettings, learned, number});
        std::optional<PrivateMean> mean;
        if (plan_.privacy)
            mean.emplace(plan_.federation, *plan_.privacy, plan_.request.sites.size(), global);
        std::vector<LossSum> losses(heads_);
        size_t place = 0;
        const auto take = [&](const std::string&, SiteAnswer answer) {
            if (answer.values.size() != global.size() || answer.losses.size() != heads_ ||
                answer.samples == 0)
                refuse("Its update doesn't fit the model.");
            plan_.federation.deliver(std::span(answer.values).first(learned),
                                     std::span(global).first(learned), false, place++, number);
            if (!std::isfinite(kernels::sumOfSquares(answer.values)))
                refuse("Its update is not finite.");
            if (mean)
                mean->add(answer.values);
            else
                rule->add(answer.values, answer.samples);
            for (size_t head = 0; head < heads_; ++head)
                losses[head] += answer.losses[head];
        };
        const size_t taken = ask(chooseSites(number), SiteOrder::Task::Train, number, take);

        Stage stage{.heads = std::vector<HeadResult>(heads_)};
        if (mean) {
            // Who took part and how they fared would weaken the guarantee, so neither is kept.
            rule->add(mean->release(secretNormals(global.size())), 1);
        } else if (taken == 0) {
            giveUp(number);
        } else {
            stage.clients = taken;
            for (const LossSum& sum : losses)
                stage.trainingLosses.push_back(
                    sum.samples == 0 ? NAN : sum.loss / static_cast<double>(sum.samples));
        }
        const ThreadScope scope(plan_.study.threads);
        rule->finish(global, state_.memory);
        if (!std::isfinite(kernels::sumOfSquares(global)))
            refuse("Training diverged in round {}: the server's weights are not finite. Round {} is kept.",
                   number, number - 1);
        state_.stages.push_back(std::move(stage));
    }

    void score() {
        std::vector<HeadCounts> pooled;
        std::vector<std::map<std::string, Interval>> spread(heads_);
        const auto take = [&](const std::string& site, const SiteAnswer& answer) {
            if (answer.counts.size() != heads_ ||
                (!pooled.empty() && !std::ranges::equal(pooled, answer.counts, &HeadCounts::hasLayoutOf)))
                refuse("Its labels are of another kind than those of the sites before it.");
            if (pooled.empty())
                pooled = answer.counts;
            else
                for (size_t head = 0; head < heads_; ++head)
                    pooled[head] += answer.counts[head];
            for (size_t head = 0; head < heads_; ++head)
                widenSpread(spread[head], answer.counts[head].result());
            if (answer.scoredOnTrainingData)
                warn({"no-test-data",
                      fmt::format("The site {} has no test data, so it measures on its training "
                                  "data, which flatters the results.",
                                  site)});
            if (!answer.guesses.empty())
                warn({"site-guessed", fmt::format("The site {} guessed: {}.", site, answer.guesses)});
        };
        if (ask(plan_.request.sites, SiteOrder::Task::Score, round(), take) == 0)
            giveUp(round());
        Stage& stage = state_.stages.back();
        std::ranges::transform(pooled, stage.heads.begin(), &HeadCounts::result);
        if (!plan_.privacy)
            stage.spread = std::move(spread);
    }

    TrainingResult result() const {
        TrainingResult result;
        result.stages = state_.stages;
        result.done = plan_.federation.rounds == 0
                          ? 1
                          : static_cast<double>(round()) / static_cast<double>(plan_.federation.rounds);
        for (const Head& head : plan_.study.classifier.heads)
            result.heads.push_back(head.name);
        result.scores.resize(heads_);
        if (plan_.privacy)
            plan_.privacy->account(round(), result.privacy);
        result.warnings = warnings_;
        for (const auto& [absence, rounds] : state_.outvoted)
            result.warnings.push_back({"site-left-out", fmt::format("Left out the site {} of {}.", absence,
                                                                    counted(rounds, "round"))});
        for (const auto& [site, cause] : causes_)
            result.warnings.push_back({"site-failed", fmt::format("The site {}: {}", site, cause)});
        return result;
    }

    std::string describeRound(const TrainingResult& result) const {
        std::vector<std::string> parts;
        for (size_t head = 0; head < heads_; ++head) {
            const HeadResult& scored = result.stages.back().heads[head];
            if (scored.samples == 0)
                continue;
            const double accuracy = scored.value("accuracy");
            parts.push_back(
                fmt::format("{} has loss {:.4f}{} on {}", result.heads[head], scored.value("loss"),
                            std::isnan(accuracy) ? "" : fmt::format(" and {:.1f}%", 100 * accuracy),
                            counted(scored.samples, "sample")));
        }
        if (result.privacy)
            parts.push_back(fmt::format("ε = {:.4g} at δ = {:g}", result.privacy->epsilons.back(),
                                        result.privacy->delta));
        return fmt::format("Round {} of {}: {}.", round(), plan_.federation.rounds, join(parts, "; "));
    }

    const ServerPlan& plan_;
    const SiteLink& link_;
    const Control& control_;
    ServerRecord record_;
    size_t heads_;
    TrainingState state_;
    Warnings warnings_;
    std::map<std::string, std::string> causes_; ///< This has the last failure of each site that had one.
};

} // namespace

TrainingResult coordinate(const ServerPlan& plan, const SiteLink& link, const Control& control) {
    return Coordinator(plan, link, control).run();
}

} // namespace jostle
