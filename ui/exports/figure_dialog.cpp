#include "exports/figure_dialog.h"

#include "exports/figure_form.h"
#include "exports/figure_preview.h"
#include "presenters/presenters.h"
#include "widgets/controls.h"

#include <QCheckBox>
#include <QGridLayout>
#include <QLabel>
#include <QPushButton>

namespace jostle {

FigureDialog::FigureDialog(QWidget* parent, Chart chart, const FigureSettings& settings,
                           Assumptions assumptions)
    : QDialog(parent), chart_(std::move(chart)), assumptions_(std::move(assumptions)),
      form_(new FigureForm(chart_, settings)), preview_(new FigurePreview), size_(makeLabel()),
      note_(makeLabel()), copy_(makeButton("figureCopy", "&Copy", "Copy the figure as a picture")),
      save_(makePrimaryButton("figureSave", "&Save…", "Save the figure as PDF, SVG or PNG")) {
    setObjectName("figureDialog");
    setWindowTitle("Save the figure");
    setAttribute(Qt::WA_DeleteOnClose);
    size_->setObjectName("figureSize");
    note_->setObjectName("figureNote");
    note_->setWordWrap(true);
    note_->setAlignment(Qt::AlignTop);
    followFont(note_, [this] { note_->setFixedHeight(4 * note_->fontMetrics().lineSpacing()); });
    followFont(form_, [this] { form_->setMinimumWidth(19 * form_->fontMetrics().height()); });

    auto* grey = new QCheckBox("Gr&eyscale preview");
    nameControl(grey, "figureGrey", "Greyscale preview");
    grey->setToolTip("Shows how it prints in black and white. The file keeps its colours.");
    QPushButton* reset = makeButton("figureReset", "&Reset", "Leave every setting to the figure");
    QPushButton* cancel = makeButton("figureCancel", "Cancel", "Close, and forget these changes");

    auto* side = new QVBoxLayout;
    side->addWidget(form_, 1);
    side->addWidget(note_);
    auto* top = new QHBoxLayout;
    top->addWidget(preview_, 1);
    top->addLayout(side);
    auto* bottom = new QHBoxLayout;
    bottom->addWidget(grey);
    bottom->addSpacing(12);
    bottom->addWidget(size_, 1);
    for (QPushButton* button : {reset, cancel, copy_, save_})
        bottom->addWidget(button);
    auto* column = new QVBoxLayout(this);
    column->addLayout(top, 1);
    column->addLayout(bottom);
    save_->setDefault(true);

    connect(grey, &QCheckBox::toggled, preview_, &FigurePreview::setGrey);
    connect(reset, &QPushButton::clicked, form_, &FigureForm::clearSettings);
    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(copy_, &QPushButton::clicked, this, &FigureDialog::copyWanted);
    connect(save_, &QPushButton::clicked, this, &FigureDialog::saveWanted);
    connect(form_, &FigureForm::changed, this, &FigureDialog::redraw);
    redraw();
    findChild<QWidget*>("figurePreset")->setFocus();
}

void FigureDialog::redraw() {
    QString problem;
    try {
        settings_ = form_->settings();
    } catch (const InputError& error) {
        problem = QString(error.what()).remove("figure.");
        problem.front() = problem.front().toUpper();
    }
    const Figure bare = figureOf(chart_, settings_);
    figure_ = withGuesses(bare, assumptions_);
    preview_->showFigure(figure_);
    form_->showOutcome(figure_);
    size_->setText(QString("%1 × %2 %3, text of %4 pt")
                       .arg(form_->lengthText(figure_.inches().width()),
                            form_->lengthText(figure_.inches().height()), form_->unit(),
                            QString::number(fontSizeOf(chart_, figure_), 'g', 3)));
    const bool hasFootnote = !footnoteOf(bare, assumptions_).isEmpty();
    note_->setFont(problem.isEmpty() ? font() : boldFont(font()));
    note_->setText(problem.isEmpty() && hasFootnote
                       ? "The footnote names what Jostle had to guess. It goes away once you "
                         "confirm that under View → Assumptions."
                       : problem);
    for (QPushButton* button : {copy_, save_})
        setExcuse(button, problem);
}

} // namespace jostle
