#pragma once

#include "pages/page.h"
#include "presenters/results.h"

#include <QTimer>

class QComboBox;
class QLabel;
class QStackedWidget;

namespace jostle {

class DifferencePanel;
class HeatMapView;
class RunView;

/// Lists the kept runs, and plots the current one with all the others that can share its plot.
class ResultsPage : public Page {
    Q_OBJECT

public:
    explicit ResultsPage(const Context& context);

    QStringList commands() const override;

Q_SIGNALS:
    /// The charts in view are others, or have other numbers.
    void changed();
    /// The run's model and settings are being opened, and belong on the page for its kind.
    void reopened(const jostle::Experiment& run);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void addTools();
    void addExports();
    QWidget* makeCharts();
    /// Returns the runs on the plot. They last until the list changes.
    Runs shownGroup() const;
    std::optional<double> pointOf(const Runs& group) const;
    std::vector<NamedChart> shownCharts() const;
    void refresh();
    void showCharts();
    void showDoubts();
    void pickPoint(double x);
    void reopen(RunList::Id id);

    RunView* runs_;
    QLabel* doubts_;
    PlotView* plot_;
    QComboBox* plotChoice_;
    QStackedWidget* side_;
    DifferencePanel* difference_;
    HeatMapView* matrix_;
    std::optional<double> pickedPoint_;
    QTimer progressed_; ///< A run's progress is drawn a few times a second.
};

} // namespace jostle
