#pragma once

#include "settings/setting.h"

#include <QDoubleSpinBox>

namespace jostle {

/// A spin box for a setting. It shows numbers in their shortest form, and takes them as the fields do.
class NumberBox : public QDoubleSpinBox {
public:
    explicit NumberBox(const Setting& setting);

    QSize sizeHint() const override;
    QSize minimumSizeHint() const override { return sizeHint(); }

private:
    QString textFromValue(double value) const override;
    double valueFromText(const QString& text) const override;
    QValidator::State validate(QString& text, int& position) const override;
    std::optional<double> parse(const QString& text) const;

    Setting setting_;
};

/// In a form that scrolls, the wheel changes a control only once it has the focus.
void ignoreIdleWheel(QWidget* control);

} // namespace jostle
