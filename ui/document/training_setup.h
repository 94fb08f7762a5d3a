#pragma once

#include "document/document.h"
#include "experiments/training/training_job.h"

namespace jostle {

/// Keeps the next training run ready: its data loaded, its settings checked and its clients drawn.
class TrainingSetup : public QObject {
    Q_OBJECT
public:
    explicit TrainingSetup(Document& document);

    const TrainingChoices& choices() const { return choices_; }
    void change(const std::function<void(TrainingChoices&)>& edit);
    /// Unlike a change, it resets nothing.
    void restore(const TrainingChoices& choices);
    /// Nothing is loaded until somebody looks.
    void setWatched(bool watched);
    bool isWatched() const { return watched_; }
    /// Looks for the job's checkpoint again.
    void prepare();
    /// Opening this model leaves the setup as it is, so that the next run starts where the last one did.
    void passOver(const StudyRequest& request) { handedOver_[request.model] = request.data; }

    /// The open model was trained from this one, which the next run starts from too.
    void startFrom(std::shared_ptr<const Study> study);

    /// The model that training starts from; null until one is open.
    const std::shared_ptr<const Study>& start() const { return start_; }
    bool isBusy() const { return worker_.isBusy(); }
    /// Null if there is a problem.
    const std::shared_ptr<const TrainingJob>& job() const { return ready_.job; }
    const QString& problem() const { return ready_.problem; }
    const TrainingSources& sources() const { return ready_.sources; }
    /// The training samples with their columns, even where those don't fit; null if they can't be opened.
    const std::shared_ptr<const Study>& opened() const { return ready_.opened; }
    /// The round or epoch of the job's checkpoint; 0 if it has none.
    size_t storedStage() const { return ready_.storedStage; }

Q_SIGNALS:
    void changed();

private:
    struct Ready {
        TrainingSources sources;
        std::shared_ptr<const Study> opened;
        std::shared_ptr<const TrainingData> data;
        std::shared_ptr<const TrainingJob> job;
        size_t storedStage = 0;
        QString problem;
    };

    static Ready makeReady(const Study& start, const TrainingChoices& choices, const Ready& before,
                           const Control& control);
    void follow(bool sameFiles);

    Document& document_;
    std::shared_ptr<const Study> start_;
    std::map<std::string, std::vector<std::string>> handedOver_; ///< With the data that each is open on.
    uint64_t viewSeed_ = 0;
    TrainingChoices choices_;
    Ready ready_;
    bool watched_ = false;
    bool stale_ = false;
    Worker worker_{Worker::Priority::Background};
};

} // namespace jostle
