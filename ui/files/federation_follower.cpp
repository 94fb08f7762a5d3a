#include "files/federation_follower.h"

#include "project/project_file.h"

#include <QFileInfo>

namespace jostle {
namespace {

bool isRunOfSites(const Experiment& run) {
    const auto* training = run.as<TrainingKind>();
    return training != nullptr && training->result && !training->request.sites.empty();
}

size_t roundsOf(const Experiment& run) {
    return run.as<TrainingKind>()->result->stages.size() - 1;
}

} // namespace

FederationFollower::FederationFollower(Workspace& work) : work_(work) {
    timer_.setInterval(500);
    connect(&timer_, &QTimer::timeout, this, &FederationFollower::look);
}

void FederationFollower::follow(const QString& path) {
    timer_.stop();
    reader_.discard();
    path_ = path;
    seen_ = {};
    if (path.isEmpty())
        return;
    for (const Experiment& run : work_.document.stored()->experiments) {
        if (isRunOfSites(run) && run.done() < 1) {
            openRound_ = roundsOf(run);
            timer_.start();
        }
    }
}

void FederationFollower::look() {
    const QDateTime changed = QFileInfo(path_).lastModified();
    if (reader_.isBusy() || std::exchange(seen_, changed) == changed)
        return;
    reader_.submit([this, path = path_.toStdString(),
                    folder = work_.document.temporaryPath("followed")](const JobContext& context) {
        for (const Experiment& run : readProject(path, folder).experiments)
            if (isRunOfSites(run) && run.listing)
                context.deliver([this, run] { take(run); });
    });
}

void FederationFollower::take(const Experiment& run) {
    RunList& runs = work_.runs;
    for (size_t row = 0; row < runs.all().size(); ++row) {
        const Experiment& own = runs.all()[row];
        if (!isRunOfSites(own) || own.study.model != run.study.model || roundsOf(own) >= roundsOf(run))
            continue;
        runs.update(runs.idAt(row), run, true);
        if (run.done() >= 1)
            timer_.stop();
        Q_EMIT advanced(path_, run, openRound_);
    }
}

} // namespace jostle
