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

    std::vector<Shown> shown() const override;

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void addTools();
    QWidget* makeTensorTab();
    QWidget* makeAccuracyTab(NoiseControls* controls);
    QWidget* makeLayersTab();
    QWidget* makeGridTab();
    QWidget* makeLandscapeTab();
    void watch(bool visible);
    QString noteFor(const LiveJob& job) const;

    QTabWidget* tabs_;
};

} // namespace jostle
