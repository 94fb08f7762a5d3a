#include "federated/server.h"

#include "core/kernels.h"
#include "core/parallel.h"
#include "core/threads.h"

#include <algorithm>
#include <numeric>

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

Server::Server(const Course& course, const Examples& examples, const std::vector<Client>& clients,
               const Federation& federation, const Strategy& strategy, SettingValues settings, int threads)
    : course_(course), examples_(examples), clients_(clients), federation_(federation), strategy_(strategy),
      settings_(std::move(settings)), threads_(threads), faulty_(federation.faultyClients(clients.size())),
      flipped_(withFlippedLabels(examples, course.tasks)) {
    const size_t asked = federation.askedOf(clients.size());
    const size_t workers = std::min(asked, static_cast<size_t>(threads));
    const size_t mostSamples = std::ranges::max_element(clients, {}, [](const Client& client) {
                                   return client.samples.size();
                               })->samples.size();
    for (size_t worker = 0; worker < workers; ++worker)
        trainers_.push_back(
            std::make_unique<Trainer>(course, mostSamples, threads / static_cast<int>(workers)));
    // More clients in a wave keep the cores busy to its end, and cost memory.
    constexpr size_t valuesForEachWorker = 16 << 20;
    results_.resize(
        std::min(asked, workers * std::clamp<size_t>(valuesForEachWorker / course.parameters.size(), 2, 16)));
}

void Server::trainClient(size_t client, size_t round, size_t worker, Result& result,
                         std::span<const float> global, const std::function<void(size_t)>& onStep,
                         const Control& control) {
    const bool flips = faulty_[client] && federation_.fault == Federation::Fault::Flip;
    const size_t epochs = course_.recipe.epochs;
    const Lesson lesson{flips ? flipped_ : examples_,
                        clients_[client].samples,
                        client,
                        (round - 1) * epochs,
                        epochs,
                        settings_.contains("mu") ? settings_.at("mu") : 0,
                        onStep};
    result.values.assign(global.begin(), global.end());
    result.divergence.clear();
    try {
        Moments moments;
        result.losses = trainers_[worker]->train(result.values, moments, lesson, control);
        const size_t learned = course_.parameters.learnedSize();
        federation_.deliver(std::span(result.values).first(learned), global.first(learned), faulty_[client],
                            client, round);
        result.change = kernels::difference(result.values, global).sumOfSquares;
        if (!std::isfinite(kernels::sumOfSquares(result.values)))
            throw Diverged("its update is not finite");
    } catch (const Diverged& cause) {
        result.divergence = fmt::format("on client {}, {}", clients_[client].name, cause.what());
    }
}

std::vector<LossSum> Server::runRound(size_t round, std::span<const size_t> participants,
                                      std::span<float> global, RuleMemory& memory,
                                      const std::function<void(size_t)>& onStep, const Control& control) {
    std::vector<LossSum> losses(course_.tasks.size());
    if (participants.empty())
        return losses;
    double largest = -1;
    const std::unique_ptr<Rule> rule = strategy_.start({settings_, course_.parameters.learnedSize(), round});
    for (size_t first = 0; first < participants.size(); first += results_.size()) {
        const std::span<const size_t> wave =
            participants.subspan(first, std::min(results_.size(), participants.size() - first));
        std::vector<size_t> largestFirst(wave.size());
        std::iota(largestFirst.begin(), largestFirst.end(), 0);
        std::ranges::stable_sort(largestFirst, std::greater(),
                                 [&](size_t place) { return clients_[wave[place]].samples.size(); });
        forEachUnit(wave.size(), static_cast<int>(trainers_.size()), [&](size_t unit, size_t worker) {
            const size_t place = largestFirst[unit];
            trainClient(wave[place], round, worker, results_[place], global, onStep, control);
        });
        for (size_t place = 0; place < wave.size(); ++place) {
            const Result& result = results_[place];
            if (!result.divergence.empty())
                throw Diverged(result.divergence);
            if (result.change > largest) {
                largest = result.change;
                largestFrom_ = clients_[wave[place]].name;
            }
            rule->add(result.values, clients_[wave[place]].samples.size());
            for (size_t head = 0; head < losses.size(); ++head)
                losses[head] += result.losses[head];
        }
    }
    const ThreadScope scope(threads_);
    rule->finish(global, memory);
    if (!std::isfinite(kernels::sumOfSquares(global)))
        throw Diverged("on the server, the weights are not finite" + suspect());
    return losses;
}

} // namespace jostle
