#pragma once

#include "document/workspace.h"

#include <QDateTime>
#include <QTimer>

namespace jostle {

/// Keeps the row of a federation across real machines up with the experiment file that its server writes.
class FederationFollower : public QObject {
    Q_OBJECT

public:
    explicit FederationFollower(Workspace& work);

    /// Call this when the document has opened other files. It follows `path` if that is the open experiment,
    /// and has such a run that isn't finished.
    void follow(const QString& path);

Q_SIGNALS:
    /// The run has more rounds. The document's model is still that of `openRound`.
    void advanced(const QString& path, const jostle::Experiment& run, size_t openRound);

private:
    void look();
    void take(const Experiment& run);

    Workspace& work_;
    QString path_;
    size_t openRound_ = 0;
    QDateTime seen_;
    /// The file is looked at by the clock, since a network's file system tells of no changes.
    QTimer timer_;
    Worker reader_{Worker::Priority::Background};
};

} // namespace jostle
