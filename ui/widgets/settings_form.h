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
    void fitInto(const QString& longestLabel, int spacing);

Q_SIGNALS:
    void edited(const std::string& name, double value);

private:
    void addRow(const Setting& setting);

    QFormLayout* form_;
    QString longestLabel_;
    const std::vector<Setting>* shown_ = nullptr;
    std::map<std::string, std::function<void(double)>> setters_;
};

/// Keeps a label as wide as `longest` would be, so that the rows of several forms line up.
void alignLabel(QWidget* label, const QString& longest);

} // namespace jostle
