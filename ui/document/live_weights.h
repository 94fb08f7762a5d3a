#pragma once

#include "document/document.h"
#include "figures/tensor_panel.h"

namespace jostle {

/// Keeps the perturbed weights up with the document, while they are watched. It needs no samples.
class LiveWeights : public QObject {
    Q_OBJECT

public:
    struct Result {
        WeightChange change;
        TensorPanel panel;
        std::shared_ptr<const std::vector<TensorStatistics>> statistics; ///< Of the loaded tensors.
    };

    explicit LiveWeights(Document& document);

    void setWatched(bool watched);
    /// Null if there is nothing to show. It may lag the document while a job runs.
    const std::shared_ptr<const Result>& result() const { return result_; }
    const QString& failure() const { return failure_; }
    bool isBusy() const { return worker_.isBusy(); }

Q_SIGNALS:
    void changed();

private:
    struct Bench;
    using Request = std::tuple<NoiseChoice, uint64_t, uint64_t, double, size_t>;

    void refresh();
    void show(std::shared_ptr<const Result> result, const QString& failure = {});

    Document& document_;
    bool watched_ = false;
    std::shared_ptr<Bench> bench_;
    std::optional<Request> requested_;
    std::shared_ptr<const Result> result_;
    QString failure_;
    Worker worker_{Worker::Priority::Foreground};
};

} // namespace jostle
