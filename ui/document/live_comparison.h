#pragma once

#include "document/document.h"
#include "figures/triptych.h"

namespace jostle {

/// Keeps the comparison of the current image up with the document.
class LiveComparison : public QObject {
    Q_OBJECT

public:
    struct Result {
        std::shared_ptr<const Study> study;
        Comparison comparison;
        Triptych triptych;
        double milliseconds = 0;
    };

    explicit LiveComparison(Document& document);

    /// Null if there is nothing to show. It may lag the document while a job runs.
    const std::shared_ptr<const Result>& result() const { return result_; }
    const QString& failure() const { return failure_; }
    bool isBusy() const { return worker_.isBusy(); }

Q_SIGNALS:
    void changed();

    /// Of an iterative attack, from 0 to 1.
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
