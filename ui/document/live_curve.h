#pragma once

#include "document/document.h"
#include "figures/curve_plots.h"

#include <variant>

namespace jostle {

/// Keeps one of the two curves up with the document, and holds the curves pinned beside it.
class LiveCurve : public QObject {
    Q_OBJECT

public:
    enum class Kind { Attack, Noise };
    enum class State { Empty, Running, Done, Stopped, Failed };

    LiveCurve(Document& document, Kind kind);

    Kind kind() const { return kind_; }
    State state() const { return state_; }
    const Curve& curve() const { return curve_; }
    const QString& failure() const { return failure_; }

    /// The current curve, and the pinned ones that share its axes.
    Plot plot() const;
    Table table() const;

    /// None until there is enough to go on.
    std::optional<double> secondsLeft() const;

    void stop() { worker_.stop(); }
    void restart();

    bool canPin() const;
    bool hasPins() const { return !pins_.empty(); }
    void pin();
    void clearPins();

Q_SIGNALS:
    void changed();

private:
    using Request = std::variant<AttackCurveRequest, NoiseCurveRequest>;

    struct Job {
        StudyRequest study;
        Request request;

        bool operator==(const Job&) const = default;
    };

    struct Pin {
        Job job;
        Series series;
    };

    Request wanted() const;
    void refresh();
    void finish(Worker::Outcome outcome, const QString& message);

    Document& document_;
    Kind kind_;
    State state_ = State::Empty;
    std::optional<Job> job_;
    Curve curve_;
    QString failure_;
    Stopwatch running_;
    std::deque<std::pair<Job, Curve>> finished_;
    std::vector<Pin> pins_;
    Worker worker_{Worker::Priority::Background};
};

} // namespace jostle
