#pragma once

#include "document/snapshot.h"
#include "files/drafts.h"

#include <QTimer>

namespace jostle {

/// Knows whether the work is saved, and keeps a draft of it while it isn't. It has the one worker that writes
/// experiments, so that saves and drafts come in order.
class Autosave : public QObject {
    Q_OBJECT

public:
    Autosave(Workspace& work, QWidget& window);

    bool hasUnsavedWork() const;
    /// Runs `write` on the worker with the work as it is now, and then `written` here, unless it refuses.
    void keep(const std::function<void(const Project&, const Snapshot&)>& write,
              const std::function<void()>& written = {});
    /// The same, and the work counts as saved from then on.
    void save(const std::string& path, const std::function<void()>& written);
    /// What has just been opened is all in its file.
    void markOpened();
    /// Another program has put this state of a kept run into the open file.
    void markInFile(const Experiment& run);
    /// What has just been opened is in no file of the user's.
    void markUnsaved();
    /// Ends the draft. Unsaved work stays in it, if it is `worthKeeping`; returns whether any did.
    bool setAside(bool worthKeeping);
    bool isBusy() const { return worker_.isBusy(); }

Q_SIGNALS:
    void changed();
    void failed(const QString& message);

private:
    /// How far an experiment has come, without its result.
    struct Progress {
        Experiment experiment;
        double done;

        bool isPin() const { return !experiment.pin.empty(); }
        bool operator==(const Progress& other) const {
            return done == other.done && experiment.pin == other.experiment.pin &&
                   experiment.listing == other.experiment.listing &&
                   experiment.hasSameRequest(other.experiment);
        }
    };

    /// What tells one state of the work from another.
    struct Stamp {
        StudyRequest study;
        View view;
        TrainingChoices training;
        std::vector<Progress> results;
        bool isInAFile = false;
    };

    static Stamp stampOf(const Project& project);
    Snapshot snapshot() const;
    void noteHashes();
    void update();
    void writeDraftWhenDue();
    void writeDraft();
    void removeDraft();
    std::function<void(const Project&, const Snapshot&)> writerTo(const std::string& path) const;

    Workspace& work_;
    QWidget& window_;
    std::optional<Stamp> saved_;
    std::shared_ptr<Draft> draft_;
    QTimer settled_;
    Stopwatch sinceUpdate_;
    bool needsDraft_ = false;
    QTimer rested_;
    Stopwatch sinceDraft_;
    double draftSeconds_ = 0;
    bool draftFailed_ = false;
    std::shared_ptr<const TrainingData> hashedTraining_;
    HashBook hashes_; ///< The worker's.
    std::atomic<int> opened_ = 0;
    Worker worker_{Worker::Priority::Background};
};

} // namespace jostle
