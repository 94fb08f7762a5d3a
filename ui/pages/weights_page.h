#pragma once

#include "pages/page.h"

class QTabWidget;

namespace jostle {

class NoiseControls;

/// The model's tensors, and what noise on them does.
class WeightsPage : public Page {
    Q_OBJECT

public:
    explicit WeightsPage(const Context& context);

    QStringList commands() const override;

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void addTools();
    /// The experiment runs only while its tab is in view, unless another page needs it too.
    void addTab(const QString& title, QWidget* content, LiveExperiment* experiment = nullptr);
    QWidget* makeTensorTab();
    QWidget* makeAccuracyTab(NoiseControls* controls);
    QWidget* makeLayersTab();
    QWidget* makeGridTab();
    QWidget* makeLandscapeTab();
    void watch(bool visible);
    QString noteFor(const LiveJob& job) const;

    QTabWidget* tabs_;
    std::vector<LiveExperiment*>
        experiments_; ///< This has the experiment of each tab, or null for the tensor.
};

} // namespace jostle
