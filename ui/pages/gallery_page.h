#pragma once

#include "pages/page.h"

class QComboBox;
class QLabel;

namespace jostle {

class HeatMapView;
class PairList;
class ShareList;

/// The whole set at the current ε: its pairs, its classes and its confusion matrix.
class GalleryPage : public Page {
    Q_OBJECT

public:
    explicit GalleryPage(const Context& context);

    std::vector<Shown> shown() const override { return {Shown::Gallery}; }

Q_SIGNALS:
    /// It is the document's current image now.
    void imageChosen();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    /// Of the confusion matrix or the list of classes.
    struct Pick {
        Confusion places; ///< As they were then: which classes "others" leaves out.
        size_t row;
        std::optional<size_t> column;
        QString text;

        bool admits(const GalleryEntry& entry) const;
    };

    void addTools();
    QLayout* makeSummaries();
    void setPick(std::optional<Pick> pick);
    void showSummaries();
    void showPairs();

    PairList* pairs_;
    HeatMapView* matrix_;
    ShareList* classes_;
    QLabel* classesTitle_;
    QComboBox* verdict_ = nullptr;
    QComboBox* order_ = nullptr;
    QToolButton* clearPick_ = nullptr;
    Confusion confusion_;
    std::vector<ClassScore> scores_;
    std::optional<Pick> pick_;
};

} // namespace jostle
