#pragma once

#include "document/workspace.h"
#include "exports/command_text.h"

#include <QWidget>

class QGridLayout;
class QHBoxLayout;
class QToolButton;

namespace jostle {

class Banners;
class Exporter;
class PlotView;

/// One tab of the window.
class Page : public QWidget {
    Q_OBJECT

public:
    /// What every page works with. It outlives them.
    struct Context {
        Workspace& work;
        Banners& banners;
        Exporter& exporter;
    };

    /// Shown beside the tabs while this page is.
    QWidget* tools() const { return tools_; }
    virtual std::vector<Shown> shown() const = 0;

protected:
    explicit Page(const Context& context);

    QHBoxLayout* toolRow() const;
    /// For the rows of `AttackControls` and `NoiseControls`.
    static QGridLayout* makeSliderGrid();
    /// With its Pin and Export buttons.
    PlotView* makePlot(const QString& name, LiveCurve& curve);
    /// A button that opens the exporter's menu of that name.
    QToolButton* makeExportButton(const QString& objectName, const QString& menuName);

    const Context context_;
    Workspace& work_;
    Document& document_;

private:
    QWidget* tools_;
};

} // namespace jostle
