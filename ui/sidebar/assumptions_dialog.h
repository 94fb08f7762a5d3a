#pragma once

#include "document/document.h"
#include "experiments/curve/preprocessing_scores.h"

#include <QDialog>

class QGridLayout;
class QLabel;
class QPushButton;
class QScrollArea;
class QTableWidget;

namespace jostle {

class FieldRows;

/// The one place to see, confirm and change all that was assumed about the model and the data.
class AssumptionsDialog : public QDialog {
    Q_OBJECT

public:
    AssumptionsDialog(Document& document, QWidget* parent);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    QWidget* makeEvidence();
    QWidget* makeReadings();
    void showProblem(const QString& message);
    void fitToScreen();
    void keepOnScreen();
    void refresh();
    void showRows(const Study& study);
    void addRow(QGridLayout* grid, const Study& study, const Assumption& assumption);
    void lookAtEvidence();
    void showScores(const PreprocessingScores& scores);

    Document& document_;
    QScrollArea* body_;
    QWidget* rows_ = nullptr;
    QLabel* picture_ = nullptr;
    QLabel* pictureFacts_ = nullptr;
    QLabel* scoresTitle_ = nullptr;
    QTableWidget* scores_ = nullptr;
    QWidget* readings_ = nullptr;
    FieldRows* readingRows_ = nullptr;
    QLabel* problem_;
    QPushButton* confirmAll_;
    QPushButton* forget_;
    Worker worker_{Worker::Priority::Foreground};
};

} // namespace jostle
