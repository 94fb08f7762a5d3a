#pragma once

#include "figures/chart.h"

#include <QTabWidget>

class QFormLayout;
class QListWidget;

namespace jostle {

/// Has a control for each setting that a chart takes.
class FigureForm : public QTabWidget {
    Q_OBJECT

public:
    /// The chart must outlive the form.
    FigureForm(const Chart& chart, const FigureSettings& settings);

    /// Refuses what is typed if it is no valid set of settings.
    FigureSettings settings() const;
    void clearSettings();

    /// Shows in the empty fields what the figure has chosen for itself.
    void showOutcome(const Figure& figure);
    /// Writes a length in the chosen unit, without that unit.
    QString lengthText(double inches) const;
    const QString& unit() const { return unit_; }

Q_SIGNALS:
    void changed();

private:
    void addPage(const QString& title, std::initializer_list<FigureSetting::Group> groups);
    void addPresetRows(QFormLayout& form);
    void addSeriesList(QFormLayout& form);
    QWidget* makeControl(const FigureSetting& setting);
    QWidget* makeLine(const FigureSetting& setting);
    QWidget* makeChoice(const FigureSetting& setting);
    QWidget* makeSwitch(const FigureSetting& setting);

    /// The setting of a series is that of the one that is selected.
    std::string nameOf(const FigureSetting& setting) const;
    std::optional<QString> valueOf(const std::string& name) const;
    QString ownText(const FigureSetting& setting) const;
    void change(const std::string& name, const std::optional<QString>& value);
    void changeUnit(const QString& unit);
    void refresh();

    const Chart& chart_;
    const std::vector<Series> series_;
    const FigureSettings first_;
    FigureSettings::Values typed_;
    QString unit_ = "in";
    QListWidget* seriesList_ = nullptr;
    std::vector<std::function<void()>> refreshers_;
};

} // namespace jostle
