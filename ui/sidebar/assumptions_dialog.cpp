#include "sidebar/assumptions_dialog.h"

#include "document/confirmed_choices.h"
#include "figures/pictures.h"
#include "figures/theme.h"
#include "io/text.h"
#include "presenters/presenters.h"
#include "study/assumptions.h"
#include "study/on_hardware.h"
#include "widgets/controls.h"
#include "widgets/field_rows.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QGridLayout>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QScreen>
#include <QScrollArea>
#include <QScrollBar>
#include <QTableWidget>

#include <algorithm>

namespace jostle {
namespace {

constexpr int pictureSide = 144;

QString titleOfAssumption(const Assumption& assumption) {
    QString title = qt(assumption.name).replace('-', ' ');
    title[0] = title[0].toUpper();
    return title;
}

QString standingOf(const Study& study, const Assumption& assumption) {
    if (assumption.isGuess())
        return "⚠ A guess. " + qt(assumption.evidence);
    if (assumption.source == Assumption::Source::User && isRemembered(study, assumption.flag))
        return "✓ Confirmed, and remembered for this model.";
    return "✓ " + qt(assumption.evidence);
}

/// An image after its resizing, with its channels in the model's order.
struct ModelsView {
    QImage picture;
    QString facts;
};

ModelsView asTheModelGetsIt(const Study& study, size_t sample) {
    Image image = study.samples.image(sample);
    const Preprocessing& preprocessing = study.classifier.preprocessing;
    const auto channels = static_cast<size_t>(image.channels);
    std::vector<float> values;
    values.reserve(image.pixels.size());
    for (size_t at = 0; at < image.pixels.size(); ++at)
        values.push_back((image.pixels[at] - preprocessing.mean[at % channels]) /
                         preprocessing.deviation[at % channels]);
    const auto [least, most] = std::ranges::minmax(values);
    const std::string facts = fmt::format("{}×{}, {}\nValues from {:.3g} to {:.3g}", image.height,
                                          image.width, counted(channels, "channel"), least, most);
    if (!preprocessing.bounded)
        for (float& pixel : image.pixels = values)
            pixel = (pixel - least) / std::max(most - least, 1e-30F);
    const QImage picture = toPicture(image);
    const bool isSwapped = preprocessing.blueFirst && channels == 3;
    return {isSwapped ? picture.rgbSwapped() : picture,
            qt(facts) + (isSwapped ? "\nBlue comes first" : "\n")};
}

/// Returns the part of the screen that is left inside a window's frame.
QRect roomOn(const QScreen* screen) {
    return screen->availableGeometry().adjusted(10, 40, -10, -10);
}

} // namespace

AssumptionsDialog::AssumptionsDialog(Document& document, QWidget* parent)
    : QDialog(parent), document_(document), body_(new QScrollArea), rows_(new QWidget),
      problem_(makeLabel(true)),
      confirmAll_(makePrimaryButton("confirmAll", "Confirm &all", "Accept every guess as it stands.")),
      forget_(makeButton("forgetConfirmed", "&Forget",
                         "Forget what you have confirmed for this model, and let it be guessed again.")) {
    setObjectName("assumptions");
    setWindowTitle("Assumptions");
    problem_->setObjectName("assumptionProblem");
    problem_->setWordWrap(true);
    problem_->hide();
    auto* buttons = new QDialogButtonBox;
    buttons->addButton(forget_, QDialogButtonBox::ResetRole);
    buttons->addButton(confirmAll_, QDialogButtonBox::ActionRole);
    buttons->addButton(makeButton("closeAssumptions", "&Close", {}), QDialogButtonBox::RejectRole);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(forget_, &QPushButton::clicked, &document, &Document::forgetConfirmed);
    connect(confirmAll_, &QPushButton::clicked, this,
            [this] { document_.confirm(guessesAmong(document_.study()->assumptions)); });

    auto* content = new QWidget;
    auto* parts = new QVBoxLayout(content);
    parts->setContentsMargins(0, 0, 0, 0);
    parts->setSpacing(14);
    parts->addWidget(rows_);
    parts->addWidget(makeEvidence());
    parts->addWidget(makeReadings());
    parts->addStretch();
    body_->setWidget(content);
    body_->setWidgetResizable(true);
    body_->setFrameShape(QFrame::NoFrame);
    body_->setFocusPolicy(Qt::NoFocus);

    auto* column = new QVBoxLayout(this);
    column->setSpacing(12);
    column->addWidget(body_, 1);
    column->addWidget(problem_);
    column->addWidget(buttons);

    connect(&document, &Document::opened, this, [this] {
        problem_->hide();
        refresh();
        if (isVisible())
            keepOnScreen();
    });
    connect(&document, &Document::openFailed, this, &AssumptionsDialog::showProblem);
    connect(&worker_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        if (outcome == Worker::Outcome::Failed)
            scoresTitle_->setText(message);
    });
}

QWidget* AssumptionsDialog::makeEvidence() {
    picture_ = new QLabel;
    nameControl(picture_, "modelsView", "The image as the model gets it");
    picture_->setFixedSize(pictureSide, pictureSide);
    picture_->setAlignment(Qt::AlignTop | Qt::AlignLeft);
    // The facts arrive later, and their three lines are kept free until then.
    pictureFacts_ = new QLabel("\n\n");
    pictureFacts_->setObjectName("modelsViewFacts");
    QLabel* pictureTitle = makeLabel(true);
    pictureTitle->setText("As the model gets it");
    scoresTitle_ = makeLabel(true);
    scoresTitle_->setObjectName("scoresTitle");

    scores_ = new QTableWidget(0, 3);
    nameControl(scores_, "preprocessingScores", "The accuracy under each preprocessing");
    scores_->setHorizontalHeaderLabels({"Preprocessing", "Clean", "Attacked"});
    scores_->setToolTip("Double-click a preprocessing to use it.");
    scores_->setEditTriggers(QAbstractItemView::NoEditTriggers);
    scores_->setSelectionBehavior(QAbstractItemView::SelectRows);
    scores_->setSelectionMode(QAbstractItemView::SingleSelection);
    scores_->setTabKeyNavigation(false);
    scores_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    scores_->verticalHeader()->hide();
    followFont(scores_, [this] {
        scores_->verticalHeader()->setDefaultSectionSize(scores_->fontMetrics().height() * 3 / 2);
    });
    scores_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    connect(scores_, &QTableWidget::cellActivated, this, [this](int row) {
        const Assumptions& all = document_.study()->assumptions;
        document_.confirm({*std::ranges::find(all, "preprocess", &Assumption::flag)},
                          scores_->item(row, 0)->text().toStdString());
    });

    auto* evidence = new QWidget;
    auto* grid = new QGridLayout(evidence);
    grid->setContentsMargins(0, 0, 0, 0);
    grid->setHorizontalSpacing(20);
    grid->addWidget(pictureTitle, 0, 0);
    grid->addWidget(picture_, 1, 0);
    grid->addWidget(pictureFacts_, 2, 0, Qt::AlignTop);
    grid->addWidget(scoresTitle_, 0, 1);
    grid->addWidget(scores_, 1, 1, 2, 1);
    grid->setColumnStretch(1, 1);
    return evidence;
}

QWidget* AssumptionsDialog::makeReadings() {
    readings_ = new QWidget;
    readings_->setObjectName("readings");
    auto* form = new QFormLayout(readings_);
    form->setContentsMargins(0, 0, 0, 0);
    form->setHorizontalSpacing(12);
    QLabel* title = makeLabel(true);
    title->setText("More ways to read the data");
    form->addRow(title);
    StudyRequest defaults;
    readingRows_ = new FieldRows(form, fieldsOf(defaults), "Data", [this](const FieldRows::Change& change) {
        try {
            document_.changeStudy([&](StudyRequest& request) { change(fieldsOf(request)); });
        } catch (const InputError& error) {
            showProblem(qt(error.what()));
        }
    });
    return readings_;
}

void AssumptionsDialog::showProblem(const QString& message) {
    problem_->setText(message);
    if (!isVisible())
        return;
    problem_->show();
    refresh();
    keepOnScreen();
}

void AssumptionsDialog::fitToScreen() {
    QWidget* content = body_->widget();
    content->layout()->activate();
    const QSize around(layout()->contentsMargins().left() + layout()->contentsMargins().right() +
                           body_->verticalScrollBar()->sizeHint().width(),
                       layout()->sizeHint().height() - body_->sizeHint().height());
    // What doesn't fit is scrolled to.
    resize((content->sizeHint() + around).boundedTo(roomOn(screen()).size()));
}

void AssumptionsDialog::keepOnScreen() {
    const QRect room = roomOn(screen());
    QRect place = geometry();
    place.moveBottomRight({std::min(place.right(), room.right()), std::min(place.bottom(), room.bottom())});
    place.moveTopLeft({std::max(place.left(), room.left()), std::max(place.top(), room.top())});
    if (place != geometry())
        setGeometry(place);
}

void AssumptionsDialog::showEvent(QShowEvent* event) {
    // QDialog centres itself here, so its size must be known first.
    refresh();
    QDialog::showEvent(event);
    keepOnScreen();
}

void AssumptionsDialog::hideEvent(QHideEvent* event) {
    QDialog::hideEvent(event);
    worker_.discard();
}

void AssumptionsDialog::refresh() {
    if (!isVisible() || !document_.study())
        return;
    const Study& study = *document_.study();
    showRows(study);
    confirmAll_->setEnabled(!guessesAmong(study.assumptions).empty());
    forget_->setEnabled(isRemembered(study));
    StudyRequest request = study.request;
    readingRows_->showFields(fieldsOf(request), study);
    readings_->setVisible(readingRows_->showsAny());
    lookAtEvidence();
    fitToScreen();
}

void AssumptionsDialog::showRows(const Study& study) {
    auto* rows = new QWidget;
    auto* grid = new QGridLayout(rows);
    grid->setContentsMargins(0, 0, 0, 0);
    grid->setHorizontalSpacing(12);
    grid->setColumnStretch(2, 1);
    for (const Assumption& assumption : study.assumptions)
        if (assumption.name != hardwareAssumption)
            addRow(grid, study, assumption);
    const QString focused = focusWidget() != nullptr ? focusWidget()->objectName() : QString();
    delete body_->widget()->layout()->replaceWidget(rows_, rows);
    // One of the old controls may be in the middle of its signal.
    rows_->hide();
    rows_->deleteLater();
    rows_ = rows;
    rows_->show();
    if (auto* same = rows_->findChild<QComboBox*>(QString(focused).replace("confirm-", "assume-"));
        same != nullptr && !focused.isEmpty())
        same->setFocus();
}

void AssumptionsDialog::addRow(QGridLayout* grid, const Study& study, const Assumption& assumption) {
    const int row = grid->rowCount();
    const QString title = titleOfAssumption(assumption);
    QComboBox* choice =
        makeCombo("assume-" + qt(assumption.name), title, [this, assumption](const QString& value) {
            document_.confirm({assumption}, value.toStdString());
        });
    // The order stays the same whichever is chosen, so that the arrow keys reach them all.
    std::vector<std::string> values = assumption.alternatives;
    values.push_back(assumption.value);
    std::ranges::sort(values, naturalLess);
    for (const std::string& value : values)
        choice->addItem(qt(value), qt(value));
    selectItem(choice, qt(assumption.value));
    choice->setFixedWidth(10 * fontMetrics().height());
    choice->setToolTip("On the command line, this is --" + qt(assumption.flag) + '.');

    auto* standing = new QLabel(standingOf(study, assumption));
    standing->setObjectName("standing-" + qt(assumption.name));
    standing->setTextFormat(Qt::PlainText);
    standing->setWordWrap(true);
    standing->setFixedWidth(26 * fontMetrics().height());

    QPushButton* confirm = makeButton("confirm-" + qt(assumption.name), "Confirm", {});
    connect(confirm, &QPushButton::clicked, this, [this, assumption] { document_.confirm({assumption}); });
    QSizePolicy keepsItsPlace = confirm->sizePolicy();
    keepsItsPlace.setRetainSizeWhenHidden(true);
    confirm->setSizePolicy(keepsItsPlace);

    grid->addWidget(labelFor(choice, title), row, 0);
    grid->addWidget(choice, row, 1);
    grid->addWidget(standing, row, 2, Qt::AlignLeft);
    grid->addWidget(confirm, row, 3);
    confirm->setHidden(!assumption.isGuess());
}

void AssumptionsDialog::lookAtEvidence() {
    const std::shared_ptr<const Study> study = document_.study();
    const bool hasImages = study->samples.size() > 0 && !study->samples.areFeatures;
    picture_->parentWidget()->setVisible(hasImages);
    scores_->setRowCount(0);
    scores_->setVisible(canScorePreprocessings(*study));
    scoresTitle_->setText(scores_->isHidden() ? "With labelled images, each preprocessing is scored here."
                                              : "Trying each preprocessing…");
    worker_.discard();
    if (!hasImages)
        return;
    worker_.submit([this, study, sample = document_.view().comparison.sample](const JobContext& job) {
        job.deliver([this, view = asTheModelGetsIt(*study, sample)] {
            const bool isSmall = view.picture.width() < pictureSide / 2;
            picture_->setPixmap(QPixmap::fromImage(
                view.picture.scaled(picture_->size(), Qt::KeepAspectRatio,
                                    isSmall ? Qt::FastTransformation : Qt::SmoothTransformation)));
            pictureFacts_->setText(view.facts);
        });
        const auto deliver = [&](const PreprocessingScores& scores) {
            job.deliver([this, scores] { showScores(scores); });
        };
        if (canScorePreprocessings(*study))
            deliver(scorePreprocessings(*study, job.control, deliver));
    });
}

void AssumptionsDialog::showScores(const PreprocessingScores& scores) {
    scoresTitle_->setText(
        qt(fmt::format("Accuracy under each preprocessing, on {}", counted(scores.samples, "image"))));
    scores_->setHorizontalHeaderLabels(
        {"Preprocessing", "Clean",
         qt(fmt::format("{} at {}", scores.attack, linfNorm()->format(scores.eps)))});
    scores_->setRowCount(static_cast<int>(scores.scores.size()));
    for (int row = 0; row < scores_->rowCount(); ++row) {
        const PreprocessingScore& score = scores.scores[static_cast<size_t>(row)];
        const QStringList cells{qt(score.name), qt(percent(score.clean)), qt(percent(score.attacked))};
        for (int column = 0; column < cells.size(); ++column) {
            auto* item = new QTableWidgetItem(cells[column]);
            item->setTextAlignment(Qt::AlignCenter);
            item->setFont(row == 0 ? boldFont(font()) : font());
            scores_->setItem(row, column, item);
        }
    }
}

} // namespace jostle
