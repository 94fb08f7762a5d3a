#pragma once

#include "document/live_job.h"
#include "figures/curve_plots.h"

#include <deque>

namespace jostle {

/// A curve, and the curves pinned beside it.
class LiveCurve : public LiveJob {
    Q_OBJECT

public:
    /// `Image` follows the current image's classes along ε.
    enum class Kind { Attack, Noise, Image };

    LiveCurve(Document& document, Kind kind);

    Kind kind() const { return kind_; }
    const Curve& curve() const { return curve_; }
    /// The current curve, the pinned ones that share its axes, and their worst case.
    Plot plot() const;
    Table table() const;

    double done() const override { return curve_.done; }
    QString progressText() const override;
    Warnings warnings() const override { return state() == State::Running ? Warnings() : curve_.warnings; }
    void restart() override;
    std::vector<Part> parts() const override;

    bool canPin() const;
    bool hasPins() const { return !pins_.empty(); }
    void pin();
    void clearPins();

private:
    struct Job {
        StudyRequest study;
        Question request;

        bool operator==(const Job&) const = default;
    };

    bool isOwnPin(const Part& part) const;
    Question wanted() const;
    void refresh() override;
    void forget(bool sameFiles) override;
    void finished() override;

    Kind kind_;
    std::optional<Job> job_;
    Curve curve_;
    std::deque<std::pair<Job, Curve>> finished_;
    std::vector<Part> pins_;
};

} // namespace jostle
