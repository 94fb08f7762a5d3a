#pragma once

#include "pages/page.h"

class QStackedWidget;

namespace jostle {

class AttackControls;
class TriptychView;

/// The three panes, the two sliders and the two curves.
class ExplorePage : public Page {
    Q_OBJECT

public:
    explicit ExplorePage(const Context& context);

    TriptychView& panes() { return *panes_; }
    QStringList commands() const override;

Q_SIGNALS:
    void profileWanted();

private:
    bool isCorrupted() const { return document_.view().comparison.corruption.isOn(); }
    QWidget* makeImagePlots(AttackControls* controls);
    QStackedWidget* stackPlots(PlotView* ofSet, PlotView* ofImage, const QString& prefix);
    void addButtons(QGridLayout* sliders);
    QWidget* makeFindButton();
    void addExplanationTools();
    void addMaskTools();
    void showImagePlot(bool shown);
    void showComparison();
    void pickClass(int index);

    TriptychView* panes_;
    // Each has the plot of the set and that of one image, and both show the same of the two.
    QStackedWidget* epsPlots_ = nullptr;
    QStackedWidget* corruptionPlots_ = nullptr;
    Worker maskReader_{Worker::Priority::Foreground};
};

} // namespace jostle
