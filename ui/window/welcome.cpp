#include "window/welcome.h"

#include "figures/theme.h"
#include "study/hub_models.h"
#include "widgets/controls.h"

#include <QGridLayout>
#include <QKeyEvent>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QSettings>
#include <QToolButton>

namespace jostle {
namespace {

const QString welcomedKey = "welcomed";

} // namespace

Welcome::Welcome(QWidget* host) : QFrame(host) {
    setObjectName("welcome");
    const auto choose = [this](QAbstractButton* button, Choice choice) {
        connect(button, &QAbstractButton::clicked, this, [this, choice] {
            hide();
            Q_EMIT chosen(choice);
        });
    };

    QLabel* title = makeLabel(true);
    title->setText("Jostle shows how a trained classifier breaks. Where would you like to start?");
    QToolButton* manual = makeTool("welcomeManual", "Read the first steps", "Open the manual");
    choose(manual, Choice::Manual);
    QToolButton* close =
        makeIconTool("closeWelcome", "close", "Close the welcome. The Help menu opens it again.");
    connect(close, &QToolButton::clicked, this, &QWidget::hide);

    auto* jobs = new QGridLayout;
    jobs->setHorizontalSpacing(14);
    int column = 0;
    const auto addJob = [&](QPushButton* button, Choice choice, const QString& explanation) {
        QLabel* text = makeLabel();
        text->setText(explanation);
        text->setWordWrap(true);
        text->setAlignment(Qt::AlignTop);
        // With this, Enter presses the button that has the focus.
        button->setAutoDefault(true);
        choose(button, choice);
        jobs->addWidget(button, 0, column);
        jobs->addWidget(text, 1, column);
        jobs->setColumnStretch(column++, 1);
    };
    addJob(makePrimaryButton("welcomePhoto", "Fool MobileNet on a photo", {}, "download"), Choice::Photo,
           QString("Download the model once (%1\u00a0MB), and attack a cat's photo.")
               .arg(offeredModels().front().megabytes));
    addJob(makeButton("welcomeAttack", "Attack an image", {}, "image"), Choice::Attack,
           "Drag ε, and watch the image and the model's answer change.");
    addJob(makeButton("welcomeWeights", "Perturb weights", {}, "layers"), Choice::Weights,
           "Add noise to the tensors that you choose, and find the layers that matter.");
    addJob(makeButton("welcomeTrain", "Federate a model", {}, "train"), Choice::Train,
           "Train a model with two outputs across ten clients.");

    auto* top = new QHBoxLayout;
    top->addWidget(title, 1);
    top->addWidget(manual);
    top->addWidget(close);
    auto* whole = new QVBoxLayout(this);
    whole->setContentsMargins(16, 10, 16, 14);
    whole->addLayout(top);
    whole->addLayout(jobs);

    host->installEventFilter(this);
    hide();
}

bool Welcome::isFirstStart() {
    const QSettings settings;
    return !settings.contains(welcomedKey) && !settings.contains("geometry");
}

void Welcome::greet() {
    QSettings().setValue(welcomedKey, true);
    show();
    place();
    window()->setAttribute(Qt::WA_KeyboardFocusChange);
    findChild<QWidget*>("welcomePhoto")->setFocus();
}

void Welcome::place() {
    const int line = fontMetrics().height();
    const int wide = std::min(62 * line, parentWidget()->width() - 2 * line);
    const int high = heightForWidth(wide);
    setGeometry((parentWidget()->width() - wide) / 2, parentWidget()->height() - high - 3 * line, wide, high);
    raise();
}

bool Welcome::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::Resize && !isHidden())
        place();
    return false;
}

void Welcome::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Escape)
        hide();
    else
        QFrame::keyPressEvent(event);
}

void Welcome::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme = Theme::of(palette());
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme.good(), 1.5));
    painter.setBrush(theme.mixed(theme.good(), 0.08));
    painter.drawRoundedRect(QRectF(rect()).adjusted(1, 1, -1, -1), 8, 8);
}

} // namespace jostle
