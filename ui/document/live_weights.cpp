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

    Result look(const TensorRequest& request, size_t tensor, const Control& control) {
        const Network& network = study->network();
        if (!statistics) {
            statistics = std::make_shared<std::vector<TensorStatistics>>();
            for (const TensorPtr& each : network.weights())
                statistics->push_back(statisticsOf(*each));
        }
        if (!perturber || !perturber->isFor(request.noise, request.seed, request.trial)) {
            perturber.emplace(*study, request.noise, request.seed, request.trial,
                              network.threadsForOneSample(study->threads));
            level = NAN;
        }
        if (level != request.level) {
            weights = perturber->at(request.level, [&](double) { control.checkpoint(); });
            change = measureChange(network.weights(), weights);
            level = request.level;
        }
        return {request, change, makeTensorPanel(network, tensor, weights[tensor]), statistics};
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
    if (!bench_ || bench_->study->network().weights().empty())
        return;
    const ComparisonRequest& view = document_.view().comparison;
    const size_t tensor = document_.view().tensor;
    const TensorRequest request{.noise = view.noise,
                                .shown = bench_->study->network().graph().weights.at(tensor).name,
                                .level = view.level,
                                .trial = view.trial,
                                .seed = view.seed};
    if (requested_ == request)
        return;
    if (!watched_) {
        // Else the menu would export a tensor as it no longer is.
        worker_.discard();
        if (requested_) {
            requested_.reset();
            show(nullptr);
        }
        return;
    }
    requested_ = request;
    const auto job = [this, bench = bench_, request, tensor](const JobContext& context) {
        context.deliver([this, result = std::make_shared<const Result>(
                                   bench->look(request, tensor, context.control))] { show(result); });
    };
    worker_.submit(job, Worker::Order::Follow);
}

} // namespace jostle
