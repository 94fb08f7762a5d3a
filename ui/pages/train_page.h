#pragma once

#include "pages/page.h"

namespace jostle {

/// Trains the model, in one place or across clients.
class TrainPage : public Page {
    Q_OBJECT
public:
    explicit TrainPage(const Context& context);

    QStringList commands() const override { return trainingCommands(work_); }

Q_SIGNALS:
    void modelHandedOver();
    /// The curves before and after the run now have their rows in Results.
    void comparisonQueued();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    QLayout* makeSettings();
    QLayout* makeRunButtons();
    QWidget* makeHeads();
    QWidget* makeLabelMix();
    void addTools();
    void relayComparisons();
    void reportEnd();
    void warnOfTrainingData();
    void holdOtherJobs();

    TrainingSetup& setup_;
    LiveTraining& training_;
    size_t mixHead_ = 0;
    bool awaitsComparison_ = false;
};

} // namespace jostle
