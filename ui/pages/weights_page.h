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
    /// The experiments run only while their tab is in view, unless another page needs them too.
    void addTab(const QString& title, QWidget* content, std::vector<LiveExperiment*> experiments = {});
    QWidget* makeTensorTab();
    QWidget* makeAccuracyTab(NoiseControls* controls);
    QWidget* makeLayersTab();
    QWidget* makeGridTab();
    QWidget* makeLandscapeTab();
    void watch(bool visible);
    QString noteFor(const LiveJob& job) const;

    QTabWidget* tabs_;
    std::vector<std::vector<LiveExperiment*>> experiments_; ///< This has those of each tab.
};

} // namespace jostle
