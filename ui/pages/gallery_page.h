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

    QStringList commands() const override { return {commandOf(document_, live_)}; }

Q_SIGNALS:
    /// It is the document's current image now.
    void imageChosen();

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    /// A cell of the confusion matrix or a row of the list of classes, which filters the pairs.
    struct Pick {
        Confusion places; ///< These say which classes "others" left out at the time.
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

    LiveExperiment& live_;
    /// The last setting's result stays here until the first pairs of the next arrive, so that a drag doesn't
    /// flicker.
    Run<GalleryKind> shown_;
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
