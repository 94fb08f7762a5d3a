#include "document/live_comparison.h"

#include "core/stopwatch.h"

namespace jostle {

/// Only the worker touches the explorer.
struct LiveComparison::Bench {
    std::shared_ptr<const Study> study;
    std::optional<Explorer> explorer;
    std::optional<Explainer> explainer;

    /// A map that can't be made leaves the images, with a warning.
    std::optional<Explanation> explain(Comparison& comparison, const ExplanationRequest& request) {
        if (request.method == ExplanationRequest::Method::None)
            return std::nullopt;
        if (!explainer)
            explainer.emplace(*explorer);
        try {
            return explainer->explain(comparison, request);
        } catch (const InputError& error) {
            comparison.warnings.push_back({"no-explanation", error.what()});
            return std::nullopt;
        }
    }
};

LiveComparison::LiveComparison(Document& document) : document_(document) {
    connect(&document, &Document::opened, this, [this](bool sameFiles) {
        worker_.discard();
        bench_ = std::make_shared<Bench>();
        bench_->study = document_.study();
        requested_.reset();
        if (!sameFiles || !document_.canExplore())
            show(nullptr);
    });
    connect(&document, &Document::viewChanged, this, &LiveComparison::refresh);
    connect(&worker_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        if (outcome == Worker::Outcome::Failed)
            show(nullptr, message);
    });
}

void LiveComparison::show(std::shared_ptr<const Result> result, const QString& failure) {
    result_ = std::move(result);
    failure_ = failure;
    Q_EMIT changed();
}

std::vector<Experiment> LiveComparison::experiments() const {
    if (!document_.canExplore() || !failure_.isEmpty())
        return {};
    Run<AttackKind> run{document_.view().comparison};
    if (result_ && result_->study == document_.study() && result_->comparison.request == run.request)
        run.result = AttackResult::of(result_->comparison);
    return {{.study = document_.study()->request,
             .run = std::move(run),
             .studySerial = document_.study()->serial}};
}

void LiveComparison::refresh() {
    const ComparisonRequest request = document_.view().comparison;
    const ExplanationRequest explained = document_.view().explanation;
    if (!document_.canExplore() || (requested_ == request && explained_ == explained))
        return;
    explained_ = explained;
    ComparisonRequest dragged = requested_.value_or(request);
    dragged.eps = request.eps;
    dragged.level = request.level;
    dragged.corruption.level = request.corruption.level;
    dragged.mask = request.mask;
    requested_ = request;

    std::optional<AttackedImage> known;
    if (const Project* stored = document_.stored();
        stored != nullptr && stored->study == document_.study()->request) {
        for (const Experiment& experiment : stored->experiments) {
            const Run<AttackKind>* run = experiment.as<AttackKind>();
            if (run != nullptr && run->result && experiment.study == stored->study && run->request == request)
                known = run->result->attacked;
        }
    }

    const auto job = [this, bench = bench_, request, explained, known](const JobContext& context) {
        const Stopwatch watch;
        Stopwatch sinceProgress;
        if (!bench->explorer)
            bench->explorer.emplace(*bench->study);
        if (known)
            bench->explorer->remember(request, *known);
        Comparison comparison = bench->explorer->compare(request, [&](double done) {
            context.control.checkpoint();
            if (constexpr double frame = 30; sinceProgress.milliseconds() > frame) {
                sinceProgress.restart();
                context.deliver([this, done] { Q_EMIT progressed(done); });
            }
        });
        const std::optional<Explanation> explanation = bench->explain(comparison, explained);
        auto result = std::make_shared<Result>(Result{bench->study, comparison,
                                                      explanation ? explained : ExplanationRequest(),
                                                      makeTriptych(*bench->study, comparison, explanation)});
        result->milliseconds = watch.milliseconds();
        context.deliver([this, result] { show(result); });
    };
    worker_.submit(job, dragged == request ? Worker::Order::Follow : Worker::Order::Replace);
}

} // namespace jostle
