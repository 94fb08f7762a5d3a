#pragma once

#include "pages/page.h"

class QComboBox;
class QLabel;
class QTabWidget;

namespace jostle {

class HeatMapView;
class PairList;
class ShareList;

/// The whole set at the image's slider: its pairs, its classes, its confusion matrix and its profile of
/// corruptions.
class GalleryPage : public Page {
    Q_OBJECT

public:
    explicit GalleryPage(const Context& context);

    QStringList commands() const override;
    void showProfile();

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
    QWidget* makeSummaries();
    QWidget* makeProfile();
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
    QTabWidget* views_ = nullptr;
    QWidget* profile_ = nullptr;
    QComboBox* verdict_ = nullptr;
    QComboBox* order_ = nullptr;
    QToolButton* clearPick_ = nullptr;
    Confusion confusion_;
    std::vector<ClassScore> scores_;
    std::optional<Pick> pick_;
};

} // namespace jostle
