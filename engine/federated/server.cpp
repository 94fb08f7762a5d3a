#include "federated/server.h"

#include "core/memory.h"
#include "core/threads.h"
#include "io/digest.h"
#include "io/text.h"
#include "kernels/kernels.h"
#include "work/packing.h"
#include "work/ranks.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

/// The first class becomes the last, and so on; a target value is mirrored within its range.
Examples withFlippedLabels(Examples examples, const std::vector<HeadTask>& tasks) {
    for (size_t head = 0; head < tasks.size(); ++head) {
        float least = INFINITY;
        float most = -INFINITY;
        for (const float label : examples.labels[head]) {
            least = std::fmin(least, label);
            most = std::fmax(most, label);
        }
        const size_t classes = tasks[head].head.classCount();
        for (float& label : examples.labels[head])
            label = (classes > 0 ? static_cast<float>(classes - 1) : least + most) - label;
    }
    return examples;
}

} // namespace

Server::Server(const TrainingContext& context, const Examples& examples, const std::vector<Client>& clients,
               const Federation& federation, const Strategy& strategy, SettingValues settings, int threads,
               const Control& control)
    : control_(control), context_(context), examples_(examples), clients_(clients), federation_(federation),
      strategy_(strategy), settings_(std::move(settings)), threads_(threads),
      faulty_(federation.faultyClients(clients.size())),
      flipped_(withFlippedLabels(examples, context.tasks)) {
    const size_t asked = federation.askedOf(clients.size());
    if (strategy.keepsAllUpdates && ranksOf(control).leads())
        requireMemory(
            static_cast<double>(asked * context.parameters.size() * sizeof(float)),
            fmt::format("Holding the updates of {} for {}", counted(asked, "client"), strategy.title));
    const size_t ranks = ranksOf(control).count();
    const size_t workers = std::min((asked + ranks - 1) / ranks, static_cast<size_t>(threads));
    const size_t mostSamples = std::ranges::max_element(clients, {}, [](const Client& client) {
                                   return client.samples.size();
                               })->samples.size();
    for (size_t worker = 0; worker < workers; ++worker)
        trainers_.push_back(
            std::make_unique<Trainer>(context, mostSamples, threads / static_cast<int>(workers)));
    values_.resize(workers);
    // More clients in a wave keep the cores busy to its end, and cost memory.
    constexpr size_t valuesForEachWorker = 16 << 20;
    waveSize_ = ranks * workers * std::clamp<size_t>(valuesForEachWorker / context.parameters.size(), 2, 16);
}

/// Trains one client. The packed result holds why it diverged if it did, its losses, the size of its change
/// and its values.
std::string Server::trainClient(size_t client, size_t round, size_t worker, std::span<const float> global,
                                const std::function<void(size_t)>& onStep) {
    const bool flips = faulty_[client] && federation_.fault == Federation::Fault::Flip;
    const size_t epochs = context_.recipe.epochs;
    const Lesson lesson{flips ? flipped_ : examples_,
                        clients_[client].samples,
                        client,
                        (round - 1) * epochs,
                        epochs,
                        settings_.contains("mu") ? settings_.at("mu") : 0,
                        onStep};
    std::vector<float>& values = values_[worker];
    values.assign(global.begin(), global.end());
    std::vector<LossSum> losses;
    double change = 0;
    std::string divergence;
    try {
        Moments moments;
        losses = trainers_[worker]->train(values, moments, lesson, control_);
        const size_t learned = context_.parameters.learnedSize();
        federation_.deliver(std::span(values).first(learned), global.first(learned), faulty_[client], client,
                            round);
        change = kernels::difference(values, global).sumOfSquares;
        if (!std::isfinite(kernels::sumOfSquares(values)))
            throw Diverged("its update is not finite");
    } catch (const Diverged& cause) {
        divergence = fmt::format("on client {}, {}", clients_[client].name, cause.what());
    }
    return Packer().add(divergence).add(losses).add(change).add(values).release();
}

std::map<size_t, std::string> Server::trainWave(size_t round, std::vector<size_t> wave,
                                                std::span<const float> global,
                                                const std::function<void(size_t)>& onStep) {
    std::ranges::stable_sort(wave, std::greater(),
                             [&](size_t client) { return clients_[client].samples.size(); });
    std::map<size_t, std::string> results;
    std::vector<uint8_t> trainedHere(clients_.size(), 0);
    const auto compute = [&](size_t client, size_t worker) {
        trainedHere[client] = 1;
        return trainClient(client, round, worker, global, onStep);
    };
    const auto take = [&](size_t client, std::string result) {
        if (trainedHere[client] == 0)
            onStep(context_.recipe.epochs * clients_[client].samples.size());
        results[client] = std::move(result);
    };
    // Another kind of processor, or another release, may have reached this round with other values.
    share({.name = fmt::format("round {} from {}", round, start_),
           .list = std::move(wave),
           .threads = static_cast<int>(trainers_.size()),
           .compute = compute,
           .take = take,
           .bulky = true,
           .leaderOnly = true},
          control_);
    return results;
}

void Server::serve() {
    std::vector<float> global;
    std::string order;
    while (true) {
        ranksOf(control_).broadcast(order);
        // The leader dismisses the other ranks with an empty order.
        if (order.empty())
            return;
        Unpacker parts(order);
        const auto round = parts.take<size_t>();
        const auto wave = parts.takeList<size_t>();
        if (!parts.atEnd()) {
            global = parts.takeList<float>();
            start_ = Digest().add(global).hex();
        }
        trainWave(round, wave, global, [](size_t) {});
    }
}

void Server::dismiss() {
    std::string nothing;
    ranksOf(control_).broadcast(nothing);
}

void Server::announceWave(size_t round, std::span<const size_t> wave,
                          std::span<const float> newGlobal) const {
    Ranks& ranks = ranksOf(control_);
    if (ranks.count() == 1)
        return;
    Packer order;
    order.add(round).add(wave);
    if (!newGlobal.empty())
        order.add(newGlobal);
    std::string bytes = order.release();
    ranks.broadcast(bytes);
}

RoundOutcome Server::runRound(size_t round, std::span<const size_t> participants,
                              const std::optional<Privacy>& privacy, std::span<float> global,
                              RuleMemory& memory, const RoundHooks& hooks) {
    RoundOutcome outcome{.losses = std::vector<LossSum>(context_.tasks.size())};
    // Under privacy an empty round gets its noise too, or the weights would show that nobody took part.
    if (participants.empty() && !privacy)
        return outcome;
    std::optional<PrivateMean> mean;
    if (privacy)
        mean.emplace(federation_, *privacy, clients_.size(), global);
    start_ = Digest().add(global).hex();
    double largest = -1;
    const std::unique_ptr<Rule> rule =
        strategy_.start({settings_, context_.parameters.learnedSize(), round, hooks.onCombining});
    for (size_t first = 0; first < participants.size(); first += waveSize_) {
        const auto wave = participants.subspan(first, std::min(waveSize_, participants.size() - first));
        // The other ranks keep the global values from the round's first wave.
        announceWave(round, wave, first == 0 ? global : std::span<float>());
        for (const auto& [client, bytes] :
             trainWave(round, {wave.begin(), wave.end()}, global, hooks.onStep)) {
            Unpacker result(bytes);
            if (const std::string_view divergence = result.takeText(); !divergence.empty()) {
                if (outcome.outvoted.size() == rule->mostOutvoted(participants.size()))
                    throw Diverged(std::string(divergence) + describeOthers(outcome.outvoted));
                outcome.outvoted.push_back(client);
                rule->add(std::vector<float>(global.size(), INFINITY), clients_[client].samples.size());
                continue;
            }
            const auto own = result.takeList<LossSum>();
            for (size_t head = 0; head < outcome.losses.size(); ++head)
                outcome.losses[head] += own.at(head);
            if (const auto change = result.take<double>(); change > largest) {
                largest = change;
                largestFrom_ = clients_[client].name;
            }
            std::vector<float> values = result.takeList<float>();
            values.resize(global.size());
            if (mean)
                mean->add(values);
            else
                rule->add(values, clients_[client].samples.size());
        }
    }
    if (mean) {
        std::vector<float> draws(global.size());
        federation_.key.with("privacy").with(round).fillNormal(draws);
        rule->add(mean->release(draws), 1);
    }
    const ThreadScope scope(threads_);
    rule->finish(global, memory);
    if (!std::isfinite(kernels::sumOfSquares(global)))
        throw Diverged("on the server, the weights are not finite" + suspect());
    return outcome;
}

std::string Server::describeOthers(const std::vector<size_t>& diverged) const {
    if (diverged.empty())
        return {};
    std::vector<std::string> names;
    names.reserve(diverged.size());
    for (const size_t client : diverged)
        names.push_back(clients_[client].name);
    return fmt::format(", and {} can't outvote it as well as {}", strategy_.title, joinSome(names));
}

} // namespace jostle
