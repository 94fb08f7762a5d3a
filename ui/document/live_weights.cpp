#include "document/live_weights.h"

#include "experiments/evaluation/evaluation.h"
#include "study/on_hardware.h"

namespace jostle {

namespace {

QString describeAnswer(const Head& head, std::span<const float> logits) {
    const int predicted = head.predictedClass(logits);
    if (predicted < 0)
        return qt(head.answerName(logits));
    return qt(
        fmt::format("{} {:.1f}%", head.answerName(logits), 100 * head.probabilityOf(logits, predicted)));
}

} // namespace

/// Only the worker touches it.
struct LiveWeights::Bench {
    std::shared_ptr<const Study> study;
    std::shared_ptr<const std::vector<TensorStatistics>> statistics;
    std::optional<Perturber> perturber;
    std::optional<Session> session;
    double level = NAN;
    WeightSet weights;
    WeightChange change;
    std::optional<Answer> loadedAnswer;

    int threads() const { return study->network().threadsForOneSample(study->threads); }

    QString predict(size_t sample) {
        const Head& head = study->head();
        if (sample >= study->samples.size() || head.classCount() == 0)
            return {};
        Image image;
        try {
            image = study->samples.image(sample);
        } catch (const InputError&) {
            return {}; // Explore reports it.
        }
        const PlanOptions options{.threads = threads()};
        if (!loadedAnswer || loadedAnswer->sample != sample) {
            Session loaded(study->classifier, study->loadedNetwork()->compiled(options), options);
            loadedAnswer = {sample, describeAnswer(head, loaded.predict(image.pixels)[study->headIndex])};
        }
        QString text = qt(fmt::format("This {}: ", study->samples.noun())) + loadedAnswer->text;
        if (level == 0 && !study->request.hardware.isOn())
            return text;
        if (!session)
            session.emplace(study->classifier, options);
        session->setWeights(weights, change.mayOverflow());
        return text + " → " + describeAnswer(head, session->predict(image.pixels)[study->headIndex]);
    }

    Result look(const TensorRequest& request, size_t tensor, size_t sample, const Control& control) {
        const Network& loaded = *study->loadedNetwork();
        if (!statistics) {
            auto all = std::make_shared<std::vector<TensorStatistics>>();
            for (const TensorPtr& each : loaded.weights())
                all->push_back(statisticsOf(*each));
            statistics = all;
        }
        if (!perturber || !perturber->isFor(request.noise, request.seed, request.trial)) {
            perturber.emplace(*study, request.noise, request.seed, request.trial, threads());
            level = NAN;
        }
        if (level != request.level) {
            weights = perturber->at(request.level, [&](double) { control.checkpoint(); });
            change = measureChange(loaded.weights(), weights);
            level = request.level;
        }
        const QString prediction = predict(sample);
        return {request,    change,     makeTensorPanel(loaded, tensor, weights[tensor]),
                prediction, statistics, loadedAnswer};
    }
};

LiveWeights::LiveWeights(Document& document) : document_(document) {
    connect(&document, &Document::opened, this, &LiveWeights::reopen);
    connect(&document, &Document::viewChanged, this, &LiveWeights::refresh);
    connect(&worker_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        if (outcome == Worker::Outcome::Failed)
            show(nullptr, message);
    });
}

void LiveWeights::reopen() {
    worker_.discard();
    bench_ = std::make_shared<Bench>();
    bench_->study = document_.study();
    requested_.reset();
    if (!document_.onlyHardwareChanged()) {
        measurer_.discard();
        loadedAccuracy_.reset();
        Q_EMIT loadedAccuracyChanged();
    }
    // The tensor stays in view through an edit, so that the table keeps its place.
    if (document_.onlyHardwareChanged() && watched_ && result_) {
        bench_->statistics = result_->statistics;
        bench_->loadedAnswer = result_->loadedAnswer;
    } else {
        show(nullptr, bench_->study->network().weights().empty() ? "This model has no weights." : "");
    }
}

void LiveWeights::measureLoadedAccuracy() {
    const std::shared_ptr<const Study> study = document_.study();
    if (!watched_ || !document_.canExplore() || !study->request.hardware.isOn()) {
        measurer_.discard();
        return;
    }
    if (loadedAccuracy_ || measurer_.isBusy() || !study->isLabelled() || study->samples.size() == 1)
        return;
    measurer_.submit([this, study](const JobContext& context) {
        const Evaluation evaluation = evaluate(onHardware(*study, {}), context.control);
        context.deliver([this, accuracy = evaluation.heads[study->headIndex].metrics.at("accuracy")] {
            loadedAccuracy_ = accuracy;
            Q_EMIT loadedAccuracyChanged();
        });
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
    measureLoadedAccuracy();
    const ComparisonRequest& view = document_.view().comparison;
    const size_t tensor = document_.view().tensor;
    const TensorRequest request{.noise = view.noise,
                                .shown = bench_->study->network().graph().weights.at(tensor).name,
                                .level = view.level,
                                .trial = view.trial,
                                .seed = view.seed};
    const size_t sample = view.sample;
    if (requested_ == std::pair(request, sample))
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
    requested_ = {request, sample};
    const auto job = [this, bench = bench_, request, tensor, sample](const JobContext& context) {
        context.deliver([this, result = std::make_shared<const Result>(
                                   bench->look(request, tensor, sample, context.control))] { show(result); });
    };
    worker_.submit(job, Worker::Order::Follow);
}

} // namespace jostle
