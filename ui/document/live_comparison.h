#pragma once

#include "document/document.h"
#include "figures/triptych.h"

namespace jostle {

/// Keeps the comparison of the current image up with the document. Unlike a `LiveExperiment` it runs in the
/// foreground, and keeps its explorer from one request to the next, so that a drag redoes as little as it
/// can.
class LiveComparison : public QObject {
    Q_OBJECT

public:
    struct Result {
        std::shared_ptr<const Study> study;
        Comparison comparison;
        ExplanationRequest explained;
        Triptych triptych;
        double milliseconds = 0;
    };

    explicit LiveComparison(Document& document);

    /// Returns null if there is nothing to show. The result may lag the document while a job runs.
    const std::shared_ptr<const Result>& result() const { return result_; }
    const QString& failure() const { return failure_; }
    bool isBusy() const { return worker_.isBusy(); }
    /// Returns what an experiment file keeps of it.
    std::vector<Experiment> experiments() const;

Q_SIGNALS:
    void changed();

    /// An iterative attack has done this share of its steps.
    void progressed(double done);

private:
    struct Bench;

    void refresh();
    void show(std::shared_ptr<const Result> result, const QString& failure = {});

    Document& document_;
    std::shared_ptr<Bench> bench_;
    std::optional<ComparisonRequest> requested_;
    ExplanationRequest explained_;
    std::shared_ptr<const Result> result_;
    QString failure_;
    Worker worker_{Worker::Priority::Foreground};
};

} // namespace jostle
