#include "document/history.h"

namespace jostle {

History::History(Document& document, TrainingSetup& training, RunList& runs)
    : document_(document), training_(training), runs_(runs) {
    connect(&document, &Document::opened, this, [this](bool sameFiles) {
        if (sameFiles)
            return;
        steps_ = {now()};
        at_ = 0;
    });
    connect(&document, &Document::loadingChanged, this, [this] {
        // If the files no longer open that way, the step becomes what stayed open.
        if (!document_.isLoading() && std::exchange(reloading_, false))
            steps_[at_] = now();
        Q_EMIT changed();
    });
    connect(&document, &Document::viewChanged, this, &History::changed);
    connect(&training, &TrainingSetup::changed, this, &History::changed);
    connect(&runs, &RunList::changed, this, &History::changed);
}

void History::endStep() {
    constexpr size_t remembered = 500;
    if (!hasOpenStep())
        return;
    steps_.resize(at_ + 1);
    steps_.push_back(now());
    if (steps_.size() > remembered)
        steps_.erase(steps_.begin());
    at_ = steps_.size() - 1;
}

void History::undo() {
    endStep();
    if (canUndo())
        goTo(at_ - 1);
}

void History::redo() {
    if (canRedo())
        goTo(at_ + 1);
}

void History::goTo(size_t step) {
    // Other files are on their way, and going back would cancel them.
    if (document_.isLoading() && !reloading_)
        return;
    at_ = step;
    const State state = steps_[step];
    runs_.restore(state.rows);
    training_.restore(state.training);
    document_.restore(state.study, state.view);
    reloading_ = document_.isLoading();
    Q_EMIT changed();
}

} // namespace jostle
