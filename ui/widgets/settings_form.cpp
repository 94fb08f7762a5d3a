#include "widgets/settings_form.h"

#include "figures/theme.h"
#include "widgets/controls.h"
#include "widgets/number_box.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QFormLayout>

namespace jostle {

SettingsForm::SettingsForm(QWidget* parent) : QWidget(parent), form_(new QFormLayout(this)) {
    form_->setContentsMargins(0, 0, 0, 0);
}

void alignLabel(QWidget* label, const QString& longest) {
    followFont(label, [=] { label->setFixedWidth(label->fontMetrics().horizontalAdvance(longest)); });
}

void SettingsForm::fitInto(const QString& longestLabel, int spacing) {
    longestLabel_ = longestLabel;
    form_->setVerticalSpacing(spacing);
}

void SettingsForm::addRow(const Setting& setting) {
    QWidget* control = nullptr;
    if (setting.kind == Setting::Kind::Flag) {
        auto* box = new QCheckBox(qt(setting.title));
        connect(box, &QCheckBox::toggled, this,
                [this, &setting](bool on) { Q_EMIT edited(setting.name, on ? 1 : 0); });
        setters_[setting.name] = [box](double value) { box->setChecked(value != 0); };
        form_->addRow(control = box);
    } else if (setting.kind == Setting::Kind::Choice) {
        auto* combo = new QComboBox;
        for (const std::string& choice : setting.choices)
            combo->addItem(qt(choice));
        connect(combo, &QComboBox::activated, this,
                [this, &setting](int place) { Q_EMIT edited(setting.name, place); });
        setters_[setting.name] = [combo](double value) { combo->setCurrentIndex(static_cast<int>(value)); };
        form_->addRow(qt(setting.title), control = combo);
    } else {

        auto* spin = new NumberBox(setting);
        connect(spin, &QDoubleSpinBox::valueChanged, this,
                [this, &setting](double value) { Q_EMIT edited(setting.name, value); });
        setters_[setting.name] = [spin](double value) {
            // Setting it would drop what is being typed.
            if (!spin->hasFocus() || spin->value() != value)
                spin->setValue(value);
        };
        form_->addRow(qt(setting.title), control = spin);
    }
    if (QWidget* label = form_->labelForField(control); label != nullptr && !longestLabel_.isEmpty()) {
        alignLabel(label, longestLabel_);
        control->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    }
    ignoreIdleWheel(control);
    control->setObjectName(qt(setting.name));
    control->setAccessibleName(qt(setting.title));
    control->setToolTip(qt(setting.help));
}

void SettingsForm::showSettings(const std::vector<Setting>& settings, const SettingValues& values) {
    const QSignalBlocker quiet(this);
    if (std::exchange(shown_, &settings) != &settings) {
        setters_.clear();
        while (form_->rowCount() > 0)
            form_->removeRow(0);
        for (const Setting& setting : settings)
            addRow(setting);
        if (parentWidget() != nullptr || settings.empty())
            setVisible(!settings.empty());
    }
    for (const auto& [name, value] : values)
        setters_.at(name)(value);
}

} // namespace jostle
