#include "files/experiment_files.h"

#include "project/project_file.h"

#include "exports/file_dialogs.h"
#include "files/arrangement.h"
#include "io/files.h"
#include "report/html_report.h"
#include "study/source_files.h"
#include "widgets/controls.h"
#include "widgets/messages.h"

#include <QMenu>
#include <QSettings>

namespace jostle {
namespace {

const QString experimentTopic = "experiment";
const QString recoveryTopic = "recovery";
const QString federationTopic = "federation";
const QString experimentFilter = "Jostle experiments (*.jostle)";
const QString offeredKey = "offeredDraft";

QString timeOf(const QFileInfo& draft) {
    return QLocale(QLocale::English).toString(draft.lastModified(), "d MMMM, HH:mm");
}

void writeReport(const std::string& path, const std::string& title, const Project& project,
                 const Snapshot& snapshot) {
    checkReportPath(path);
    protectSources(*snapshot.study, path);
    std::vector<ReportSection> sections;
    Warnings warnings;
    for (const Experiment& experiment : project.experiments) {
        // A training run is shown on its own study, once that has been opened.
        const Study* study = experiment.study == project.study ? snapshot.study.get() : nullptr;
        if (const auto* training = experiment.as<TrainingKind>())
            study = training->request.job ? &training->request.job->study() : nullptr;

        if (!experiment.pin.empty())
            continue;
        if (experiment.hasResult() && study != nullptr)
            sections.push_back(sectionOf(project, experiment, *study));
        else
            warnings.push_back(
                {"unfinished",
                 fmt::format("The part \"{}\" has no result yet, and is left out.", experiment.command())});
    }
    std::ranges::move(sectionsOfKeptRuns(project), std::back_inserter(sections));
    writeFile(path, htmlReport(title, project, *snapshot.study, warnings, sections));
}

} // namespace

ExperimentFiles::ExperimentFiles(Workspace& work, Messages& messages, QWidget& window)
    : work_(work), messages_(messages), window_(window), autosave_(work, window), follower_(work) {
    connect(&follower_, &FederationFollower::advanced, this, &ExperimentFiles::offerNewerModel);
    connect(&work.document, &Document::opened, this, &ExperimentFiles::followDocument);
    connect(&work.document, &Document::leaving, this, [this](bool forExperiment) {
        // Whoever goes on with the model that they have trained has not left their work.
        if (autosave_.setAside(isWorthKeeping(forExperiment)) && !work_.training.isHandingOver())
            messages_.post(
                recoveryTopic,
                {Notice::Level::Info, "The earlier work was not saved. File → Open unsaved work has it."});
    });
    connect(&autosave_, &Autosave::changed, this, &ExperimentFiles::changed);
    connect(&autosave_, &Autosave::failed, this, [this](const QString& message) {
        messages_.post(experimentTopic, {Notice::Level::Error, message});
    });
    connect(&reader_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        if (outcome == Worker::Outcome::Failed)
            Q_EMIT openFailed(message);
    });
    // The Train page has its choices only once its samples are read.
    connect(
        &work.training, &LiveJob::changed, this,
        [this] {
            if (!lateArrangement_ || !work_.trainingSetup.job() ||
                work_.training.state() == LiveJob::State::Running)
                return;
            auto wanted = arrangementOf(window_);
            for (const auto late = std::exchange(lateArrangement_, {}); const auto& [name, entry] : *late)
                if (name.starts_with("headValue") || name == "mixHead")
                    wanted[name] = entry;
            arrange(window_, wanted);
        },
        Qt::QueuedConnection);
}

void ExperimentFiles::addOpeningActionsTo(QMenu* file) {
    file->addSeparator();
    file->addAction("Open e&xperiment…", QKeySequence("Ctrl+Shift+O"), this, [this] {
        askToOpen(&window_, "Open an experiment", QFileDialog::ExistingFile, {experimentFilter},
                  [this](const QStringList& paths) { work_.document.openPaths(paths); });
    });
    QMenu* drafts = file->addMenu("Open &unsaved work");
    drafts->setObjectName("drafts");
    connect(file, &QMenu::aboutToShow, this, [this, drafts] { fillDrafts(drafts); });
}

void ExperimentFiles::addSavingActionsTo(QMenu* file, QMenu* exports) {
    QList<QAction*> writing{file->addAction("Sa&ve experiment", QKeySequence::Save, this,
                                            [this] { path_.isEmpty() ? askToSaveAs() : save(path_); }),
                            file->addAction("Save experiment &as…", QKeySequence("Ctrl+Shift+S"), this,
                                            &ExperimentFiles::askToSaveAs)};
    writing << new QAction("&HTML report…", exports);
    writing.back()->setShortcut(QKeySequence("Ctrl+Shift+R"));
    connect(writing.back(), &QAction::triggered, this, &ExperimentFiles::askForReport);
    exports->insertSeparator(exports->actions().front());
    exports->insertAction(exports->actions().front(), writing.back());
    for (QAction* action : writing) {
        setExcuse(action, "No model is open yet.");
        connect(&work_.document, &Document::opened, action, [action] { setExcuse(action, {}); });
    }
}

void ExperimentFiles::open(const QString& path, const StudyRequest& machine) {
    read({QFileInfo(path).absoluteFilePath()}, machine);
}

void ExperimentFiles::read(const Opening& opening, const StudyRequest& machine) {
    relocated_ = false;
    reader_.submit([=, this, folder = work_.document.temporaryPath("attached")](const JobContext& context) {
        Project project = readProject(opening.path.toStdString(), folder);
        project.useMachineOf(machine);
        context.deliver([=, this] { show(opening, project); });
    });
}

void ExperimentFiles::show(const Opening& opening, const Project& project) {
    messages_.dismiss(experimentTopic);
    if (const std::string missing = project.missingPath(); !missing.empty()) {
        const QString text =
            QString("%1 needs %2, which is no longer in %3.")
                .arg(opening.isDraft ? "The unsaved work" : QFileInfo(opening.path).fileName(),
                     qt(fileName(missing)), QFileInfo(qt(missing)).path());
        messages_.post(experimentTopic, {Notice::Level::Error, text, "Find it…",
                                         [=, this] { askWhereItIs(opening, project, missing); }});
        if (!work_.document.study() && !work_.document.isLoading())
            work_.document.open({.threads = project.study.threads, .cacheBytes = project.study.cacheBytes});
        return;
    }
    opening_ = opening;
    work_.document.openProject(project);
}

void ExperimentFiles::askWhereItIs(const Opening& opening, const Project& project,
                                   const std::string& missing) {
    const bool isFolder = fileExtension(missing).empty() && !fileName(missing).ends_with("ubyte");
    askToOpen(&window_, qt("Where is " + fileName(missing) + " now?"),
              isFolder ? QFileDialog::Directory : QFileDialog::ExistingFile, {},
              [=, this](const QStringList& paths) {
                  Project found = project;
                  found.relocate(missing, paths.front().toStdString());
                  relocated_ = true;
                  show(opening, found);
              });
}

void ExperimentFiles::followDocument(bool sameFiles) {
    if (sameFiles)
        return;
    const Project* stored = work_.document.stored();
    const std::optional<Opening> opening = std::exchange(opening_, {});
    // Other files make another project, which Save mustn't put in this one's place.
    path_ = stored != nullptr && opening && !opening->isDraft ? opening->path : QString();
    messages_.dismiss(federationTopic);
    follower_.follow(path_);
    lateArrangement_.reset();
    if (stored != nullptr) {
        lateArrangement_ = stored->screen;
        QTimer::singleShot(0, this, [this, screen = stored->screen] { arrange(window_, screen); });
        if (path_.isEmpty() || relocated_ || work_.document.hasChangedSinceStored())
            autosave_.markUnsaved();
        else
            autosave_.markOpened();
    }
    if (!path_.isEmpty())
        Q_EMIT used(path_);
    Q_EMIT changed();
}

void ExperimentFiles::offerNewerModel(const QString& path, const Experiment& run, size_t openRound) {
    autosave_.markInFile(run);
    const size_t round = run.as<TrainingKind>()->result->stages.size() - 1;
    const QString text = QString("The federation has finished %1. The open model is that of round %2.")
                             .arg(run.done() >= 1 ? "its last round" : QString("round %1").arg(round))
                             .arg(openRound);
    // A notice that faded would leave the user attacking an old model unawares.
    const Notice notice{Notice::Level::Warning, text, "Open the newest",
                        [this, path] { open(path, work_.document.study()->request); }};
    // Only the end is worth interrupting the user for.
    if (run.done() >= 1)
        messages_.post(federationTopic, notice);
    else
        messages_.file(federationTopic, notice);
}

QString ExperimentFiles::suggestedName() const {
    return QFileInfo(path_.isEmpty() ? qt(work_.document.study()->request.model).remove("sample:") : path_)
        .completeBaseName();
}

void ExperimentFiles::askToSaveAs() {
    askToSave(&window_, "Save the experiment", suggestedName(), {experimentFilter},
              [this](const std::string& path) { save(qt(isProjectPath(path) ? path : path + ".jostle")); });
}

void ExperimentFiles::save(const QString& path) {
    messages_.dismiss(experimentTopic);
    autosave_.save(path.toStdString(), [this, path, study = work_.document.study()] {
        if (study->request.model == work_.document.study()->request.model)
            path_ = path;
        messages_.post(experimentTopic,
                       {Notice::Level::Info, QString("Saved %1.").arg(QFileInfo(path).fileName())});
        Q_EMIT used(path);
    });
}

void ExperimentFiles::askForReport() {
    askToSave(&window_, "Export the report", suggestedName(), {"Web page (*.html)"},
              [this](const std::string& path) {
                  const std::string title = path_.isEmpty()
                                                ? modelTitle(work_.document.study()->request.model)
                                                : suggestedName().toStdString();
                  messages_.dismiss(experimentTopic);
                  autosave_.keep(
                      [=](const Project& project, const Snapshot& snapshot) {
                          writeReport(path, title, project, snapshot);
                      },
                      [this, path] {
                          messages_.post(experimentTopic,
                                         {Notice::Level::Info, QString("Saved %1.").arg(qt(fileName(path)))});
                      });
              });
}

void ExperimentFiles::recover(const QString& draft) {
    messages_.dismiss(recoveryTopic);
    read({draft, true}, work_.document.study() ? work_.document.study()->request : StudyRequest());
}

void ExperimentFiles::offerRecovery() {
    const QFileInfoList drafts = Draft::abandoned();
    if (drafts.isEmpty() || drafts.front().lastModified() <= QSettings().value(offeredKey).toDateTime())
        return;
    QSettings().setValue(offeredKey, drafts.front().lastModified());
    messages_.post(recoveryTopic,
                   {Notice::Level::Info,
                    QString("There is unsaved work from %1.").arg(timeOf(drafts.front())), "Restore it",
                    [this, path = drafts.front().filePath()] { recover(path); }});
}

void ExperimentFiles::fillDrafts(QMenu* menu) {
    menu->clear();
    for (const QFileInfo& draft : Draft::abandoned())
        menu->addAction(timeOf(draft), this, [this, path = draft.filePath()] { recover(path); });
    menu->setEnabled(!menu->isEmpty());
}

/// A slider that was moved is not; a file's changes and a long wait are. Kept runs and a trained model are
/// too, but they outlast a change of model or images.
bool ExperimentFiles::isWorthKeeping(bool losesAll) {
    const auto tookLong = [&](const LiveJob* job) {
        return job != &work_.training && job != &work_.queue && job->secondsTaken() > 30;
    };

    return !path_.isEmpty() || work_.document.stored() != nullptr ||
           std::ranges::any_of(work_.jobs(), tookLong) ||
           (losesAll && (work_.training.hasTrained() || !work_.runs.all().empty()));
}

void ExperimentFiles::close() {
    if (work_.document.study())
        autosave_.setAside(isWorthKeeping(true));
}

} // namespace jostle
