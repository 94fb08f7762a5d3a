#pragma once

#include "pages/page.h"

class QTabWidget;

namespace jostle {

class NoiseControls;
class TensorView;

/// The model's tensors, and what noise on them does.
class WeightsPage : public Page {
    Q_OBJECT

public:
    explicit WeightsPage(const Context& context);

    QStringList commands() const override;
    /// Shows the tensor of this name, with the weight at this place in row-major order as the current one.
    void reveal(const std::string& tensor, size_t place);
    void showWorstBits();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    struct Tab {
        QWidget* content;
        std::vector<LiveExperiment*> experiments;
    };

    void addTools();
    QWidget* makeTreeColumn();
    QTabWidget* makeTabs(const QString& objectName, const QString& spokenName);
    /// The experiments run only while their tab is in view, unless another page needs them too.
    void addTab(QTabWidget* tabs, const QString& title, QWidget* content,
                std::vector<LiveExperiment*> experiments = {});
    QWidget* makeTensorTab();
    QWidget* makeAccuracyTab(NoiseControls* controls);
    QWidget* makeLayersTab();
    QWidget* makeGridTab();
    QWidget* makeLandscapeTab();
    QWidget* makeBitsTab();
    void watch(bool visible);

    QTabWidget* tabs_;
    TensorView* tensorView_ = nullptr;
    QTabWidget* bitTabs_ = nullptr;
    QWidget* worstBits_ = nullptr;
    std::vector<Tab> views_;
};

} // namespace jostle
