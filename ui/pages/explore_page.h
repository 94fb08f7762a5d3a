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

private:
    QWidget* makeEpsPlots(AttackControls* controls);
    QWidget* makeFindButton();
    void addExplanationTools();
    void addMaskTools();
    void showImagePlot(bool shown);
    void showComparison();
    void pickClass(int index);

    TriptychView* panes_;
    QStackedWidget* epsPlots_ = nullptr;
    Worker maskReader_{Worker::Priority::Foreground};
};

} // namespace jostle
