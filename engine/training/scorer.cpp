#include "training/scorer.h"

#include "core/threads.h"

namespace jostle {

Scorer::Scorer(const Classifier& classifier, const std::vector<HeadTask>& tasks, int threads)
    : classifier_(classifier), tasks_(tasks), sessions_(static_cast<size_t>(threads)) {}

std::vector<HeadOutcomes> Scorer::run(const WeightSet& weights, const Examples& examples,
                                      std::span<const size_t> samples, const Control& control) {
    std::vector<HeadOutcomes> outcomes;
    outcomes.reserve(tasks_.size());
    for (const HeadTask& task : tasks_)
        outcomes.emplace_back(task, samples.size());
    const auto batch = static_cast<size_t>(classifier_.network->streamBatch());
    forEachUnit(
        (samples.size() + batch - 1) / batch, static_cast<int>(sessions_.size()),
        [&](size_t unit, size_t worker) {
            control.checkpoint();
            std::unique_ptr<Session>& session = sessions_[worker];
            if (!session)
                session =
                    std::make_unique<Session>(classifier_, PlanOptions{.batch = static_cast<int64_t>(batch)});
            session->setWeights(weights);
            const size_t first = unit * batch;
            const size_t rows = std::min(batch, samples.size() - first);
            std::vector<float> pixels(classifier_.input().count());
            for (size_t row = 0; row < rows; ++row) {
                examples.store->readPixels(samples[first + row], pixels);
                session->setInput(row, pixels);
            }
            session->forward();
            for (size_t head = 0; head < tasks_.size(); ++head)
                for (size_t row = 0; row < rows; ++row)
                    if (const float label = examples.label(head, samples[first + row]); !std::isnan(label))
                        outcomes[head].record(first + row, session->logits(head, row), label);
        });
    return outcomes;
}

std::vector<HeadResult> Scorer::score(const WeightSet& weights, const Examples& examples,
                                      std::span<const size_t> samples, const Control& control) {
    std::vector<HeadResult> results;
    for (const HeadOutcomes& outcomes : run(weights, examples, samples, control))
        results.push_back(outcomes.result(0, samples.size()));
    return results;
}

} // namespace jostle
