#pragma once

#include "files/autosave.h"
#include "files/federation_follower.h"

class QMenu;

namespace jostle {

class Messages;

/// Opens and saves experiments, writes their report, and offers unsaved work back.
class ExperimentFiles : public QObject {
    Q_OBJECT

public:
    ExperimentFiles(Workspace& work, Messages& messages, QWidget& window);

    void addOpeningActionsTo(QMenu* file);
    void addSavingActionsTo(QMenu* file, QMenu* exports);
    /// The experiment's file; empty if it has none.
    const QString& path() const { return path_; }
    bool hasUnsavedWork() const { return autosave_.hasUnsavedWork(); }
    bool isBusy() const { return reader_.isBusy() || autosave_.isBusy(); }

    /// `machine` has the threads and the cache.
    void open(const QString& path, const StudyRequest& machine);
    /// Of a window that crashed, or was closed with work that took time.
    void offerRecovery();
    void close();

    void askForReport();

Q_SIGNALS:
    void changed();
    /// A file was opened or saved.
    void used(const QString& path);
    void openFailed(const QString& message);

private:
    struct Opening {
        QString path;
        bool isDraft = false;
    };

    void read(const Opening& opening, const StudyRequest& machine);
    void show(const Opening& opening, const Project& project);
    void askWhereItIs(const Opening& opening, const Project& project, const std::string& missing);
    void followDocument(bool sameFiles);
    void offerNewerModel(const QString& path, const Experiment& run, size_t openRound);
    void recover(const QString& draft);
    void fillDrafts(QMenu* menu);
    void save(const QString& path);
    void askToSaveAs();

    QString suggestedName() const;
    bool isWorthKeeping(bool losesAll);

    Workspace& work_;
    Messages& messages_;
    QWidget& window_;
    QString path_;
    std::optional<Opening> opening_;
    bool relocated_ = false;
    std::optional<std::map<std::string, std::string>> lateArrangement_;
    Autosave autosave_;
    FederationFollower follower_;
    Worker reader_{Worker::Priority::Foreground};
};

} // namespace jostle
