#pragma once

#include "document/document.h"
#include "experiments/training/presets.h"

namespace jostle {

/// Keeps the next training run ready: its data loaded, its settings checked and its clients drawn.
class TrainingSetup : public QObject {
    Q_OBJECT
public:
    explicit TrainingSetup(Document& document);

    const TrainingChoices& choices() const { return choices_; }
    void change(const std::function<void(TrainingChoices&)>& edit);
    /// Makes a change that calls for another recipe, which follows unless the user has set their own.
    void changeApproach(const std::function<void(TrainingRequest&)>& edit);
    void choose(const TrainingPreset& preset);
    /// Returns the preset that the choices match, or null.
    const TrainingPreset* preset() const;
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
    /// Returns the sources of the present choices, even while nobody watches. It may refuse them.
    TrainingSources chosenSources() const;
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
        /// This has the request with another recipe, if the data turned out to be of another size.
        std::optional<TrainingRequest> refitted;
    };

    /// `refitFor` is empty if the recipe must stay as it is.
    static Ready makeReady(const Study& start, const TrainingChoices& choices,
                           std::optional<TrainingStart> refitFor, const Ready& before,
                           const Control& control);
    void follow(bool sameFiles);
    void adopt(Ready ready);

    Document& document_;
    std::shared_ptr<const Study> start_;
    std::map<std::string, std::vector<std::string>> handedOver_; ///< With the data that each is open on.
    uint64_t viewSeed_ = 0;
    TrainingChoices choices_;
    TrainingStart suited_;          ///< The recipe is suggested for this.
    bool choicesAreStored_ = false; ///< They are a file's, and its data has yet to be read.
    Ready ready_;
    bool watched_ = false;
    bool stale_ = false;
    Worker worker_{Worker::Priority::Background};
};

} // namespace jostle
