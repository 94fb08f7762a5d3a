#pragma once

#include "document/live_job.h"
#include "document/run_list.h"
#include "presenters/presenters.h"

#include <deque>

namespace jostle {

/// Keeps an experiment of any kind up with the view, and shows its result as it grows. It starts only while
/// it is watched.
class LiveExperiment : public LiveJob {
    Q_OBJECT

public:
    /// Returns what the view asks for, or nothing while that isn't known.
    using Wish = std::function<std::optional<AnyRun>(const Study&, const View&, const Ranges&)>;

    /// `blank` is what is shown while there is no request, and gives the kind.
    LiveExperiment(Document& document, RunList& runs, AnyRun blank, Wish wish);

    /// Says which of an experiment file's results is this job's.
    enum class Filing {
        FirstInItsPlace,
        SameRequest, ///< It comes after another job's result, which has the same place.
        None
    };
    void setFiling(Filing filing) { filing_ = filing; }

    /// While the view proves, the charts have the certificates of this job too, and a pin keeps them.
    void setFloor(LiveExperiment& proofs);

    /// This is `setWatched` for a costly job that the user has turned on or off. It drops unfinished work.
    void setWanted(bool wanted);

    bool hasRequest() const { return study_ != nullptr; }
    bool hasResult() const { return shown_.hasResult(); }

    /// This is what is on screen. It can differ from the controls, as when it comes from a file, so captions,
    /// tables and commands are made from it alone.
    const Experiment& shown() const { return shown_; }
    template <class Kind>
    const Run<Kind>& run() const {
        return std::get<Run<Kind>>(shown_.run);
    }
    /// Returns the study of what is shown, which is null while there is no request.
    const std::shared_ptr<const Study>& study() const { return study_; }

    /// Returns the presenter's charts with the pins, or none while there is no request.
    Charts charts() const;
    /// Returns the chart of that shape, or one with nothing but this title.
    template <class Shape>
    Shape chart(const QString& bareTitle) const {
        return findChart<Shape>(charts()).value_or(Shape{.title = bareTitle});
    }
    Table table() const;

    bool canPin() const;
    bool hasPins() const { return hasRequest() && runs_.hasPinsBeside(shown_); }
    void pin();
    void unpin() { runs_.unpinBeside(shown_); }

    double done() const override { return shown_.done(); }
    QString progressText() const override;
    Warnings warnings() const override;
    std::vector<Experiment> experiments() const override;
    void restart() override;

private:
    void refresh() override;
    void reopened(bool sameFiles) override;
    void finished() override;

    const Experiment* storedFor(const Experiment& wanted);
    Scene scene() const;
    void show(Experiment experiment);
    void clear();

    RunList& runs_;
    const AnyRun blank_;
    const Wish wish_;
    Filing filing_ = Filing::FirstInItsPlace;
    LiveExperiment* floor_ = nullptr;
    std::shared_ptr<const Study> study_;
    Experiment shown_;
    std::deque<Experiment> recent_;
    /// The view asked for this when the experiment file was opened.
    std::optional<Experiment> firstWanted_;
    /// The file's experiment that takes the place of what the view asks for, or null.
    const Experiment* standIn_ = nullptr;
};

} // namespace jostle
