#include "document/live_weights.h"

namespace jostle {

/// Only the worker touches it.
struct LiveWeights::Bench {
    std::shared_ptr<const Study> study;
    std::optional<Perturber> perturber;
    double level = NAN;
    WeightSet weights;
    WeightChange change;
    std::shared_ptr<std::vector<TensorStatistics>> statistics;

    Result look(const Request& request, const Control& control) {
        const auto& [noise, seed, trial, wantedLevel, tensor] = request;
        const Network& network = study->network();
        if (!statistics) {
            statistics = std::make_shared<std::vector<TensorStatistics>>();
            for (const TensorPtr& each : network.weights())
                statistics->push_back(statisticsOf(*each));
        }
        if (!perturber || !perturber->isFor(noise, seed, trial)) {
            perturber.emplace(*study, noise, seed, trial, network.threadsForOneSample(study->threads));
            level = NAN;
        }
        if (level != wantedLevel) {
            weights = perturber->at(wantedLevel, [&](double) { control.checkpoint(); });
            change = measureChange(network.weights(), weights);
            level = wantedLevel;
        }
        return {change, makeTensorPanel(network, tensor, weights[tensor]), statistics};
    }
};

LiveWeights::LiveWeights(Document& document) : document_(document) {
    connect(&document, &Document::opened, this, [this] {
        worker_.discard();
        bench_ = std::make_shared<Bench>();
        bench_->study = document_.study();
        requested_.reset();
        show(nullptr, bench_->study->network().weights().empty() ? "This model has no weights." : "");
    });
    connect(&document, &Document::viewChanged, this, &LiveWeights::refresh);
    connect(&worker_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        if (outcome == Worker::Outcome::Failed)
            show(nullptr, message);
    });
}

void LiveWeights::setWatched(bool watched) {
    watched_ = watched;
    refresh();
}

void LiveWeights::show(std::shared_ptr<const Result> result, const QString& failure) {
    result_ = std::move(result);
    failure_ = failure;
    Q_EMIT changed();
}

void LiveWeights::refresh() {
    const ComparisonRequest& view = document_.view().comparison;
    const Request request{view.noise, view.seed, view.trial, view.level, document_.view().tensor};
    if (!bench_ || bench_->study->network().weights().empty() || requested_ == request)
        return;
    if (!watched_) {
        // Else the menu would export a tensor as it no longer is.
        worker_.discard();
        if (std::exchange(requested_, std::nullopt))
            show(nullptr);
        return;
    }
    requested_ = request;
    const auto job = [this, bench = bench_, request](const JobContext& context) {
        context.deliver([this, result = std::make_shared<const Result>(
                                   bench->look(request, context.control))] { show(result); });
    };
    worker_.submit(job, Worker::Order::Follow);
}

} // namespace jostle
