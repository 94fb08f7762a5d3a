#include "widgets/controls.h"

#include "core/error.h"
#include "figures/theme.h"
#include "io/text.h"
#include "widgets/icons.h"

#include <QComboBox>
#include <QEvent>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QToolButton>

namespace jostle {

namespace {

class FontFollower final : public QObject {
public:
    FontFollower(QWidget* widget, std::function<void()> resize)
        : QObject(widget), resize_(std::move(resize)) {}

    bool eventFilter(QObject* /*widget*/, QEvent* event) override {
        if (event->type() == QEvent::FontChange)
            resize_();
        return false;
    }

private:
    std::function<void()> resize_;
};

} // namespace

void keepRoomWhenHidden(QWidget* widget) {
    QSizePolicy policy = widget->sizePolicy();
    policy.setRetainSizeWhenHidden(true);
    widget->setSizePolicy(policy);
}

void followFont(QWidget* widget, const std::function<void()>& resize) {
    widget->installEventFilter(new FontFollower(widget, resize));
    resize();
}

void setExcuse(QObject* control, const QString& reason) {
    control->setProperty("enabled", reason.isEmpty());
    control->setProperty("excuse", reason);
}

QString excuseOf(const QObject* control) {
    return control->property("excuse").toString();
}

void nameControl(QWidget* control, const QString& objectName, const QString& spokenName) {
    control->setObjectName(objectName);
    control->setAccessibleName(spokenName);
}

QLabel* makeLabel(bool heading) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    if (heading)
        label->setFont(boldFont(label->font()));
    return label;
}

QLabel* labelFor(QWidget* buddy, const QString& text) {
    auto* label = new QLabel(text);
    label->setBuddy(buddy);
    return label;
}

QPushButton* makeButton(const QString& objectName, const QString& text, const QString& tip,
                        const QString& icon) {
    auto* button = new QPushButton(text);
    nameControl(button, objectName, QString(text).remove('&'));
    button->setToolTip(tip);
    button->setAutoDefault(false);
    if (!icon.isEmpty())
        button->setIcon(iconNamed(icon));
    return button;
}

QPushButton* makePrimaryButton(const QString& objectName, const QString& text, const QString& tip,
                               const QString& icon) {
    QPushButton* button = makeButton(objectName, text, tip);
    button->setProperty("primary", true);
    if (!icon.isEmpty())
        button->setIcon(iconNamed(icon, Qt::white));
    return button;
}

QToolButton* makeIconTool(const QString& objectName, const QString& icon, const QString& tip) {
    QToolButton* button = makeTool(objectName, {}, tip);
    button->setIcon(iconNamed(icon));
    followFont(button, [button] { button->setIconSize(QSize(1, 1) * (button->fontMetrics().height() + 1)); });
    return button;
}

QToolButton* makeTool(const QString& objectName, const QString& text, const QString& tip) {
    auto* button = new QToolButton;
    nameControl(button, objectName, tip);
    button->setText(text);
    button->setToolTip(tip);
    button->setAutoRaise(true);
    return button;
}

QComboBox* makeCombo(const QString& objectName, const QString& spokenName,
                     const std::function<void(const QString&)>& chosen) {
    auto* combo = new QComboBox;
    nameControl(combo, objectName, spokenName);
    QObject::connect(combo, &QComboBox::activated, combo,
                     [combo, chosen] { chosen(combo->currentData().toString()); });
    return combo;
}

void selectItem(QComboBox* combo, const QString& data) {
    combo->setCurrentIndex(combo->findData(data));
}

QLineEdit* makeField(const QString& objectName, const QString& spokenName,
                     const std::function<void(const QString&)>& entered) {
    auto* field = new QLineEdit;
    nameControl(field, objectName, spokenName);
    QObject::connect(field, &QLineEdit::editingFinished, field, [field, entered] {
        if (field->isModified()) {
            field->setModified(false);
            entered(field->text().trimmed());
        }
    });
    return field;
}

QLineEdit* makeNumberField(const QString& objectName, const QString& spokenName,
                           const std::function<void(const QString&)>& entered) {
    QLineEdit* field = makeField(objectName, spokenName, entered);
    field->setAlignment(Qt::AlignRight);
    followFont(field,
               [field] { field->setFixedWidth(field->fontMetrics().horizontalAdvance("0.00055/255") + 12); });
    return field;
}

double typedNumber(const QString& text) {
    const auto number = parseNumber(QString(text).replace(',', '.').toStdString());
    if (!number)
        refuse("\"{}\" is not a number. Write 0.03, 8/255 or 3%.", text.toStdString());
    return *number + 0.0; // Turns −0 into 0.
}

std::vector<double> typedNumbers(const QString& text) {
    const bool decimalCommas =
        !text.contains('.') && (text.contains(QRegularExpression("[;\\s]")) || text.count(',') == 1);
    std::vector<double> numbers;
    for (const QString& part :
         text.split(QRegularExpression(decimalCommas ? ",?[;\\s]+" : "[,;\\s]+"), Qt::SkipEmptyParts))
        numbers.push_back(typedNumber(part));
    return numbers;
}

} // namespace jostle
