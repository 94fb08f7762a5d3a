#pragma once

#include "jobs/worker.h"
#include "project/project.h"

class QImage;
class QTemporaryDir;

namespace jostle {

struct Load;
struct Loaded;

/// What is open and how it is being looked at. Everything on screen follows from this.
class Document : public QObject {
    Q_OBJECT

public:
    /// Makes the first view, on the worker. It may refuse, like the files themselves.
    using Setup = std::function<View(const Study&, const EpsScales&)>;

    Document();

    /// These load on a worker. If that fails, what was open stays open.
    void open(const StudyRequest& request, const Setup& setup = {});
    void openPaths(const QStringList& paths);
    void openModel(const QString& path);
    /// Puts a file of weights into the open model.
    void openWeights(const QString& path);
    void openPicture(const QImage& picture);
    void openProject(const Project& project);

    /// Opens the same files with other settings.
    void changeStudy(const std::function<void(StudyRequest&)>& change);
    /// Changes the rules, the edits or the activations, for which no file is read again.
    void changeHardware(const std::function<void(Hardware&)>& change);
    /// Whether the study differs from the one before it in nothing but its hardware.
    bool onlyHardwareChanged() const { return onlyHardwareChanged_; }

    /// States each assumption's present value, or `value` for a single one, and remembers for this model all
    /// that is
    /// then stated about it.
    void confirm(const Assumptions& assumptions, const std::optional<std::string>& value = {});
    /// Forgets what was confirmed about this model, and lets it be guessed again.
    void forgetConfirmed();
    /// Whether the model was opened with choices that had been confirmed for it earlier.
    bool openedAsRemembered() const { return openedAsRemembered_; }

    void changeView(const std::function<void(View&)>& change);

    /// Goes back to settings that the open files have had. Unlike a change, it resets nothing.
    void restore(const StudyRequest& request, const View& view);

    /// Returns null until something is open.
    const std::shared_ptr<const Study>& study() const { return study_; }
    const View& view() const { return view_; }
    const Scale& epsScale() const { return epsScales_.of(view_.comparison.attack.norm); }
    /// It depends on the noise and its tensors, and is provisional while a worker finds it.
    const Scale& noiseScale() const { return noiseScale_; }
    bool knowsNoiseScale() const { return knowsNoiseScale_; }
    /// The same, before any typed level widened it.
    const Scale& suggestedNoiseScale() const { return suggestedNoiseScale_; }
    /// Returns the scale of the default noise.
    const Scale& gaussianScale() const { return noiseScales_.front().second; }

    Ranges ranges() const;

    /// Returns the experiment file that the open files came from, as it was first shown, or else null.
    const Project* stored() const { return stored_.get(); }
    bool hasChangedSinceStored() const { return changedSinceStored_; }

    /// Whether there are images, and classes to attack.
    bool canExplore() const;
    /// Says what is lacking for that, or returns an empty text.
    QString whyNotExplore() const;
    /// A new place for a pasted image or a trained model, which lasts as long as the document.
    std::string temporaryPath(const QString& name);
    /// Returns the folder with its slash, or an empty text while there is none.
    std::string temporaryFolder() const;
    bool isTemporary(const QString& path) const;
    bool isLoading() const { return loader_.isBusy() || isDownloading(); }
    bool isDownloading() const { return downloader_.isBusy(); }
    /// What the download is at, and the share of it that is done.
    const std::pair<QString, double>& download() const { return download_; }
    /// What has arrived is kept for the next try.
    void stopDownload() { downloader_.stop(); }

Q_SIGNALS:
    void loadingChanged();
    /// Other files are about to replace those that are open, whose results are still there.
    void leaving(bool forExperiment);
    void opened(bool sameFiles);
    void openFailed(const QString& message);
    void downloadStopped();
    void viewChanged();
    /// `openPaths` was given an experiment, which it leaves to whoever keeps those.
    void experimentWanted(const QString& path);

private:
    void start(Load load);
    void startLoading(Load load);
    void adopt(const Loaded& loaded, bool sameFiles);
    void announce(const View& before);
    void widenScales();
    void findNoiseScale();

    std::shared_ptr<const Study> study_;
    StudyRequest wanted_; ///< What is being loaded, or else what is open.
    std::shared_ptr<Project> stored_;
    bool changedSinceStored_ = false;
    bool openedAsRemembered_ = false;
    bool onlyHardwareChanged_ = false;
    View view_;
    EpsScales epsScales_;
    Scale noiseScale_;
    Scale suggestedNoiseScale_;
    bool knowsNoiseScale_ = true;
    std::vector<std::pair<NoiseChoice, Scale>> noiseScales_;
    std::shared_ptr<QTemporaryDir> temporary_;
    int temporaryCount_ = 0;
    Worker loader_{Worker::Priority::Foreground};
    Worker scaler_{Worker::Priority::Foreground};
    std::pair<QString, double> download_;
    Worker downloader_{Worker::Priority::Background};
};

} // namespace jostle
