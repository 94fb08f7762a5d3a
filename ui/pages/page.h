#pragma once

#include "document/workspace.h"
#include "exports/command_text.h"

#include <QWidget>

class QGridLayout;
class QHBoxLayout;
class QMenu;
class QToolButton;

namespace jostle {

class AttackControls;
class Messages;
class Exporter;
class NoiseControls;
class PlotView;

/// One tab of the window.
class Page : public QWidget {
    Q_OBJECT

public:
    /// What every page works with. It outlives them.
    struct Context {
        Workspace& work;
        Messages& messages;
        Exporter& exporter;
    };

    /// These are shown beside the tabs while this page is.
    QWidget* tools() const { return tools_; }
    /// Returns the `jostle-cli` lines that give the numbers in view. Refuses if one of them can't be made.
    virtual QStringList commands() const = 0;

protected:
    explicit Page(const Context& context);

    QHBoxLayout* toolRow() const;
    /// Makes the grid for the rows of `AttackControls` and `NoiseControls`.
    static QGridLayout* makeSliderGrid();
    /// Makes an empty plot with the experiment's Pin and Export buttons.
    PlotView* makePlot(const QString& name, LiveExperiment& curve, QMenu* exports);
    /// Makes the plot of a curve along ε, with its Pin and Export buttons. A click on it moves the slider.
    PlotView* makeEpsPlot(const QString& name, LiveExperiment& curve, QMenu* exports,
                          AttackControls* controls);
    /// Makes the same for a curve along a corruption.
    PlotView* makeCorruptionPlot(const QString& name, LiveExperiment& curve, QMenu* exports);
    /// Makes the same for the curve along the weight noise.
    PlotView* makeNoisePlot(NoiseControls* controls);

    /// Makes a button that opens one of the exporter's menus.
    static QToolButton* makeExportButton(const QString& objectName, QMenu* menu);

    const Context context_;
    Workspace& work_;
    Document& document_;

private:
    QWidget* tools_;
};

} // namespace jostle
