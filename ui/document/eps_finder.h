#pragma once

#include "document/live_job.h"

namespace jostle {

/// On request, moves ε to where the current image breaks. Any other change ends the search.
class EpsFinder : public LiveJob {
    Q_OBJECT

public:
    explicit EpsFinder(Document& document) : LiveJob(document, true) {}

    double done() const override { return done_; }
    QString progressText() const override { return "Finding the smallest ε"; }
    Warnings warnings() const override { return {}; }
    void restart() override;

Q_SIGNALS:
    /// There is no ε if the image held at every ε that was tried.
    void found(std::optional<double> eps);

private:
    void refresh() override;
    void reopened(bool sameFiles) override;

    std::optional<ComparisonRequest> request_;
    double done_ = 0;
};

} // namespace jostle
