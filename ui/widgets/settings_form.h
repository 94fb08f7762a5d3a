#pragma once

#include "settings/setting.h"

#include <QWidget>

class QFormLayout;

namespace jostle {

/// Controls for a list of setting descriptions.
class SettingsForm : public QWidget {
    Q_OBJECT

public:
    explicit SettingsForm(QWidget* parent = nullptr);

    /// `settings` must outlive the form, as the registered lists do.
    void showSettings(const std::vector<Setting>& settings, const SettingValues& values);

    /// Lines its rows up with those of a surrounding form.
    void fitInto(int labelWidth, int spacing);

Q_SIGNALS:
    void edited(const std::string& name, double value);

private:
    void addRow(const Setting& setting);

    QFormLayout* form_;
    int labelWidth_ = 0;
    const std::vector<Setting>* shown_ = nullptr;
    std::map<std::string, std::function<void(double)>> setters_;
};

} // namespace jostle
