#pragma once

#include "document/live_comparison.h"
#include "document/live_curve.h"

#include <QTimer>
#include <QWidget>

class QMenu;

namespace jostle {

class Banners;
class ExploreControls;
class PlotView;
class TriptychView;

/// The three panes, the two sliders and the two curves.
class ExplorePage : public QWidget {
    Q_OBJECT

public:
    struct CurveWithMenu {
        LiveCurve& curve;
        QMenu* exportMenu;
    };

    ExplorePage(Document& document, LiveComparison& comparison, CurveWithMenu attack, CurveWithMenu noise,
                Banners& banners);

    TriptychView& panes() { return *panes_; }

private:
    PlotView* makePlot(const QString& name, CurveWithMenu source);
    void showComparison();
    void showWarnings();

    Document& document_;
    LiveComparison& comparison_;
    std::vector<LiveCurve*> curves_;
    Banners& banners_;
    TriptychView* panes_;
    ExploreControls* controls_;
    QTimer settled_;
    Warnings posted_;
};

} // namespace jostle
