#pragma once

#include "figures/chart.h"
#include "study/study.h"

#include <QDialog>

class QLabel;
class QPushButton;

namespace jostle {

class FigureForm;
class FigurePreview;

/// Shows a chart as its file will have it, beside the settings that shape it.
class FigureDialog : public QDialog {
    Q_OBJECT

public:
    /// The guesses among `assumptions` are named under the figure.
    FigureDialog(QWidget* parent, Chart chart, const FigureSettings& settings, Assumptions assumptions);

    // These are the last settings that were valid, and their figure.
    const FigureSettings& settings() const { return settings_; }
    const Figure& figure() const { return figure_; }

Q_SIGNALS:
    void saveWanted();
    void copyWanted();

private:
    void redraw();

    const Chart chart_;
    const Assumptions assumptions_;
    FigureSettings settings_;
    Figure figure_;
    FigureForm* form_;
    FigurePreview* preview_;
    QLabel* size_;
    QLabel* note_;
    QPushButton* copy_;
    QPushButton* save_;
};

} // namespace jostle
