#pragma once

#include "document/document.h"
#include "experiments/tensor/tensor_request.h"
#include "figures/tensor_panel.h"

namespace jostle {

/// Keeps the perturbed weights up with the document, while they are watched. It needs no samples.
class LiveWeights : public QObject {
    Q_OBJECT

public:
    struct Result {
        TensorRequest request;
        WeightChange change;
        TensorPanel panel;
        std::shared_ptr<const std::vector<TensorStatistics>> statistics; ///< These are of the loaded tensors.
    };

    explicit LiveWeights(Document& document);

    void setWatched(bool watched);
    /// Returns null if there is nothing to show. The result may lag the document while a job runs.
    const std::shared_ptr<const Result>& result() const { return result_; }
    const QString& failure() const { return failure_; }
    bool isBusy() const { return worker_.isBusy(); }

Q_SIGNALS:
    void changed();

private:
    struct Bench;

    void refresh();
    void show(std::shared_ptr<const Result> result, const QString& failure = {});

    Document& document_;
    bool watched_ = false;
    std::shared_ptr<Bench> bench_;
    std::optional<TensorRequest> requested_;
    std::shared_ptr<const Result> result_;
    QString failure_;
    Worker worker_{Worker::Priority::Foreground};
};

} // namespace jostle
