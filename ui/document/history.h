#pragma once

#include "document/run_list.h"
#include "document/training_setup.h"

namespace jostle {

/// Undo and redo of every setting, and of the rows of the Results page. It starts again when other files are
/// opened.
class History : public QObject {
    Q_OBJECT

public:
    History(Document& document, TrainingSetup& training, RunList& runs);

    /// Makes one step of all that has changed since the last.
    void endStep();

    bool canUndo() const { return at_ > 0 || hasOpenStep(); }
    bool canRedo() const { return at_ + 1 < steps_.size() && !hasOpenStep(); }
    void undo();
    void redo();

Q_SIGNALS:
    void changed();

private:
    struct State {
        StudyRequest study;
        View view;
        TrainingChoices training;
        std::vector<RunList::Row> rows;

        bool operator==(const State&) const = default;
    };

    State now() const {
        return {document_.study()->request, document_.view(), training_.choices(), runs_.rows()};
    }
    bool hasOpenStep() const { return !steps_.empty() && !reloading_ && now() != steps_[at_]; }
    void goTo(size_t step);

    Document& document_;
    TrainingSetup& training_;
    RunList& runs_;
    std::vector<State> steps_;
    size_t at_ = 0;
    bool reloading_ = false;
};

} // namespace jostle
