#include "widgets/number_box.h"

#include "figures/theme.h"
#include "io/text.h"

#include <QEvent>

#include <cmath>

namespace jostle {
namespace {

class IdleWheelFilter final : public QObject {
public:
    using QObject::QObject;

    bool eventFilter(QObject* control, QEvent* event) override {
        if (event->type() != QEvent::Wheel || static_cast<QWidget*>(control)->hasFocus())
            return false;
        event->ignore();
        return true;
    }
};

} // namespace

NumberBox::NumberBox(const Setting& setting) : setting_(setting) {
    const bool whole = setting.kind == Setting::Kind::Integer;
    setDecimals(whole ? 0 : 14);
    setSingleStep(whole                      ? 1
                  : setting.defaultValue > 0 ? setting.defaultValue / 5
                  : setting.maximum == 1     ? 0.1
                                             : 0.01);
    setRange(setting.minimum, setting.maximum);
    setKeyboardTracking(false);
}

QSize NumberBox::sizeHint() const {
    return {fontMetrics().horizontalAdvance("0.0000001") + 2 * fontMetrics().height(),
            QDoubleSpinBox::sizeHint().height()};
}

QString NumberBox::textFromValue(double value) const {
    return value == 0 && !setting_.zeroWord.empty() ? qt(setting_.zeroWord) : QString::number(value, 'g', 10);
}

std::optional<double> NumberBox::parse(const QString& text) const {
    if (!setting_.zeroWord.empty() && text.trimmed().toLower() == qt(setting_.zeroWord))
        return 0;
    const auto number = parseNumber(QString(text).replace(',', '.').toStdString());
    const bool fits = number && *number >= minimum() && *number <= maximum() &&
                      (setting_.kind == Setting::Kind::Real || *number == std::round(*number));
    return fits ? number : std::nullopt;
}

double NumberBox::valueFromText(const QString& text) const {
    return parse(text).value_or(value());
}

QValidator::State NumberBox::validate(QString& text, int&) const {
    return parse(text) ? QValidator::Acceptable : QValidator::Intermediate;
}

void ignoreIdleWheel(QWidget* control) {
    control->setFocusPolicy(Qt::StrongFocus);
    control->installEventFilter(new IdleWheelFilter(control));
}

} // namespace jostle
