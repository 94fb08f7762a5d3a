#pragma once

#include "document/document.h"
#include "experiments/tensor/tensor_request.h"
#include "figures/tensor_panel.h"

namespace jostle {

/// Keeps the perturbed weights up with the document, while they are watched. It needs no samples.
class LiveWeights : public QObject {
    Q_OBJECT

public:
    struct Answer {
        size_t sample = 0;
        QString text;
    };

    struct Result {
        TensorRequest request;
        WeightChange change;
        TensorPanel panel;
        /// This says what the current sample is taken for, as loaded and with these weights. It may be empty.
        QString prediction;
        std::shared_ptr<const std::vector<TensorStatistics>> statistics; ///< These are of the loaded tensors.
        std::optional<Answer> loadedAnswer;
    };

    explicit LiveWeights(Document& document);

    void setWatched(bool watched);
    /// Returns null if there is nothing to show. The result may lag the document while a job runs.
    const std::shared_ptr<const Result>& result() const { return result_; }
    const QString& failure() const { return failure_; }
    bool isBusy() const { return worker_.isBusy(); }
    /// Returns the set's accuracy without the hardware, which is measured once some hardware is on.
    std::optional<double> loadedAccuracy() const { return loadedAccuracy_; }

Q_SIGNALS:
    void changed();
    void loadedAccuracyChanged();

private:
    struct Bench;

    void reopen();
    void refresh();
    void measureLoadedAccuracy();
    void show(std::shared_ptr<const Result> result, const QString& failure = {});

    Document& document_;
    bool watched_ = false;
    std::shared_ptr<Bench> bench_;
    std::optional<std::pair<TensorRequest, size_t>> requested_; ///< It is paired with the current sample.
    std::shared_ptr<const Result> result_;
    QString failure_;
    std::optional<double> loadedAccuracy_;
    Worker worker_{Worker::Priority::Foreground};
    Worker measurer_{Worker::Priority::Background};
};

} // namespace jostle
