#include "exports/figure_form.h"

#include "widgets/controls.h"

#include <QCheckBox>
#include <QColorDialog>
#include <QComboBox>

#include <QFormLayout>
#include <QLineEdit>
#include <QListWidget>
#include <QShortcut>

namespace jostle {
namespace {

struct SizePreset {
    const char* title;
    double width;
    std::optional<double> height;
    int points;
};

constexpr SizePreset sizePresets[] = {
    {"One column", 3.25, {}, 8}, {"Two columns", 6.75, {}, 9}, {"Slide", 13.33, 7.5, 20}};
const QString otherColour = "other";

QString controlName(const std::string& setting) {
    return "figure-" + qt(setting);
}

QString spokenTitle(const FigureSetting& setting) {
    return qt(setting.title).remove('&');
}

void addColour(QComboBox& combo, int place, const QColor& colour) {
    QPixmap swatch(combo.iconSize());
    swatch.fill(colour);
    combo.insertItem(place, swatch, colour.name(), colour.name());
}

void addChoices(QComboBox& combo, const FigureSetting& setting) {
    combo.addItem("Automatic", QString());
    if (setting.kind == FigureSetting::Kind::Colour) {
        for (size_t index = 0; index < Theme::seriesCount; ++index)
            addColour(combo, combo.count(), Theme().series(index));
        combo.addItem("Another colour…", otherColour);
    } else if (setting.kind == FigureSetting::Kind::Font) {
        for (const QString& family : fontFamilies())
            combo.addItem(family, family);
    }
    for (const std::string& choice : setting.choices) {
        const QString words = qt(choice).replace('-', ' ');
        combo.addItem(words.front().toUpper() + words.mid(1), qt(choice));
    }
}

std::optional<double> inchesOf(const QString& length) {
    FigureSettings settings;
    try {
        settings.set("height", length.toStdString());
    } catch (const InputError&) {
        return std::nullopt;
    }
    return settings.number("height");
}

} // namespace

FigureForm::FigureForm(const Chart& chart, const FigureSettings& settings)
    : chart_(chart), series_(seriesOf(chart)), first_(settings), typed_(settings.values()) {
    using Group = FigureSetting::Group;
    nameControl(this, "figureForm", "Settings of the figure");
    setUsesScrollButtons(false);
    if (const QString width = valueOf("width").value_or(""); width.endsWith("mm") || width.endsWith("cm"))
        unit_ = "mm";
    addPage("Size", {Group::Paper});
    if (plotsOf(chart).empty()) {
        addPage("Titles", {Group::Titles, Group::AxisTitles, Group::Notes});
    } else {
        addPage("Titles", {Group::Titles, Group::AxisTitles});
        addPage("Axes and legend", {Group::Axes, Group::Marks, Group::Notes});
    }
    if (!series_.empty())
        addPage("Series", {Group::Series});
    // A combo box would keep these keys from the tabs.
    for (const auto& [keys, step] : {std::pair("Ctrl+Tab", 1), std::pair("Ctrl+Shift+Tab", count() - 1)})
        new QShortcut(QKeySequence(keys), this,
                      [this, by = step] { setCurrentIndex((currentIndex() + by) % count()); });
    refresh();
}

FigureSettings FigureForm::settings() const {
    FigureSettings settings;
    for (const auto& [name, value] : typed_)
        settings.set(name, value);
    settings.validate();
    return settings;
}

void FigureForm::clearSettings() {
    typed_.clear();
    refresh();
    Q_EMIT changed();
}

QString FigureForm::lengthText(double inches) const {
    return QString::number(unit_ == "mm" ? inches * FigureSettings::millimetresPerInch : inches, 'g', 4);
}

void FigureForm::showOutcome(const Figure& figure) {
    const std::pair<const char*, QString> outcomes[] = {
        {"width", lengthText(figure.inches().width())},
        {"height", lengthText(figure.inches().height())},
        {"font-size", QString::number(fontSizeOf(chart_, figure), 'g', 3)},
        {"dpi", QString::number(figure.paper.dpi)}};
    for (const auto& [name, text] : outcomes)
        findChild<QLineEdit*>(controlName(name))->setPlaceholderText("Automatic: " + text);
}

void FigureForm::addPage(const QString& title, std::initializer_list<FigureSetting::Group> groups) {
    auto* page = new QWidget;
    auto* form = new QFormLayout(page);
    if (*groups.begin() == FigureSetting::Group::Paper)
        addPresetRows(*form);
    if (*groups.begin() == FigureSetting::Group::Series)
        addSeriesList(*form);
    for (const FigureSetting& setting : allFigureSettings()) {
        // The ticks in the list of series say which are shown.
        if (std::ranges::count(groups, setting.group) == 0 || !takesSetting(chart_, setting) ||
            setting.name == "show")
            continue;
        QWidget* control = makeControl(setting);
        nameControl(control, controlName(setting.name), spokenTitle(setting));
        control->setToolTip(qt(setting.help));
        form->addRow(setting.kind == FigureSetting::Kind::Switch ? QString() : qt(setting.title), control);
    }
    addTab(page, title);
}

void FigureForm::addPresetRows(QFormLayout& form) {
    QComboBox* presets = makeCombo("figurePreset", "Preset", [this](const QString& title) {
        for (const char* name : {"width", "height", "font-size"})
            typed_.erase(name);
        for (const SizePreset& preset : sizePresets) {
            if (title != preset.title)
                continue;
            typed_["width"] = (lengthText(preset.width) + unit_).toStdString();
            typed_["font-size"] = std::to_string(preset.points);
            if (preset.height)
                typed_["height"] = (lengthText(*preset.height) + unit_).toStdString();
        }
        refresh();
        Q_EMIT changed();
    });
    presets->setPlaceholderText("Custom");
    presets->addItem("Default", "Default");
    for (const SizePreset& preset : sizePresets)
        presets->addItem(preset.title, preset.title);
    const auto showPreset = [this, presets] {
        const std::optional<QString> width = valueOf("width");
        selectItem(presets, width ? "" : "Default");
        for (const SizePreset& preset : sizePresets)
            if (std::abs(inchesOf(width.value_or("")).value_or(0) - preset.width) < 0.005)
                selectItem(presets, preset.title);
    };
    refreshers_.emplace_back(showPreset);
    connect(this, &FigureForm::changed, presets, showPreset);
    form.addRow("&Preset", presets);

    QComboBox* units = makeCombo("figureUnit", "Unit", [this](const QString& unit) { changeUnit(unit); });
    units->addItem("Inches", "in");
    units->addItem("Millimetres", "mm");
    selectItem(units, unit_);
    form.addRow("Un&it", units);
}

void FigureForm::changeUnit(const QString& unit) {
    unit_ = unit;
    for (const char* side : {"width", "height"})
        if (const std::optional<double> inches = inchesOf(valueOf(side).value_or("")))
            typed_[side] = (lengthText(*inches) + unit_).toStdString();
    refresh();
    Q_EMIT changed();
}

void FigureForm::addSeriesList(QFormLayout& form) {
    seriesList_ = new QListWidget;
    nameControl(seriesList_, "figureSeries", "Series; the space bar shows or hides one");
    seriesList_->setTextElideMode(Qt::ElideMiddle);
    seriesList_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    for (const Series& series : series_)
        (new QListWidgetItem(series.name, seriesList_))->setToolTip(series.name.toHtmlEscaped());
    seriesList_->setCurrentRow(0);
    const auto showName = [this](int row) {
        return seriesSettingName(first_, "show", series_, static_cast<size_t>(row));
    };
    refreshers_.emplace_back([this, showName] {
        const QSignalBlocker quiet(seriesList_);
        for (int row = 0; row < seriesList_->count(); ++row)
            seriesList_->item(row)->setCheckState(valueOf(showName(row)) == "off" ? Qt::Unchecked
                                                                                  : Qt::Checked);
    });
    connect(seriesList_, &QListWidget::itemChanged, this, [this, showName](const QListWidgetItem* item) {
        change(showName(seriesList_->row(item)),
               item->checkState() == Qt::Checked ? std::nullopt : std::optional<QString>("off"));
    });
    connect(seriesList_, &QListWidget::currentRowChanged, this, &FigureForm::refresh);
    form.addRow(seriesList_);
}

QWidget* FigureForm::makeControl(const FigureSetting& setting) {
    using Kind = FigureSetting::Kind;
    if (setting.kind == Kind::Switch)
        return makeSwitch(setting);
    if (setting.kind == Kind::Choice || setting.kind == Kind::Font || setting.kind == Kind::Colour)
        return makeChoice(setting);
    return makeLine(setting);
}

QWidget* FigureForm::makeLine(const FigureSetting& setting) {
    using Kind = FigureSetting::Kind;
    auto* line = new QLineEdit;
    line->setClearButtonEnabled(true);
    line->setPlaceholderText(setting.kind == Kind::Text ? "None" : "Automatic; or from, to");
    connect(line, &QLineEdit::textEdited, this, [this, &setting](QString text) {
        if (text == ownText(setting)) {
            change(nameOf(setting), std::nullopt);
            return;
        }
        if (setting.kind == Kind::Length || setting.kind == Kind::Number)
            text = text.trimmed().replace(',', '.');
        if (setting.kind == Kind::Length && !text.isEmpty() && !text.back().isLetter())
            text += unit_;
        change(nameOf(setting), text);
    });
    refreshers_.emplace_back([this, &setting, line] {
        const QString text = valueOf(nameOf(setting)).value_or(ownText(setting));
        const std::optional<double> inches = setting.kind == Kind::Length ? inchesOf(text) : std::nullopt;
        line->setText(inches ? lengthText(*inches) : text);
        line->setCursorPosition(0);
    });
    return line;
}

QWidget* FigureForm::makeChoice(const FigureSetting& setting) {
    QComboBox* combo = makeCombo({}, {}, [this, &setting](const QString& value) {
        const std::string name = nameOf(setting);
        if (value != otherColour || setting.kind != FigureSetting::Kind::Colour) {
            change(name, value.isEmpty() ? std::nullopt : std::optional(value));
            return;
        }
        auto* dialog = new QColorDialog(QColor(valueOf(name).value_or("#000000")), this);
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        connect(dialog, &QDialog::finished, this, [this, dialog, name](int result) {
            if (result == QDialog::Accepted)
                change(name, dialog->currentColor().name());
            refresh();
        });
        dialog->open();
    });
    combo->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    addChoices(*combo, setting);
    refreshers_.emplace_back([this, &setting, combo] {
        const QString value = valueOf(nameOf(setting)).value_or("");
        if (combo->findData(value) < 0 && setting.kind == FigureSetting::Kind::Colour)
            addColour(*combo, 1, QColor(value));
        else if (combo->findData(value) < 0)
            combo->insertItem(1, value + " (not installed)", value);
        selectItem(combo, value);
    });
    return combo;
}

QWidget* FigureForm::makeSwitch(const FigureSetting& setting) {
    auto* box = new QCheckBox(qt(setting.title));
    connect(box, &QCheckBox::clicked, this, [this, &setting](bool isOn) {
        change(setting.name, isOn ? std::nullopt : std::optional<QString>("off"));
    });
    refreshers_.emplace_back([this, &setting, box] { box->setChecked(valueOf(setting.name) != "off"); });
    return box;
}

std::string FigureForm::nameOf(const FigureSetting& setting) const {
    if (setting.group != FigureSetting::Group::Series)
        return setting.name;
    return seriesSettingName(first_, setting.name, series_,
                             static_cast<size_t>(std::max(seriesList_->currentRow(), 0)));
}

std::optional<QString> FigureForm::valueOf(const std::string& name) const {
    return typed_.contains(name) ? std::optional(qt(typed_.at(name))) : std::nullopt;
}

/// Returns what the field shows while the setting is left to the figure.
QString FigureForm::ownText(const FigureSetting& setting) const {
    if (setting.name == "label")
        return series_[static_cast<size_t>(std::max(seriesList_->currentRow(), 0))].name;
    return titleOf(chart_, setting.name);
}

void FigureForm::change(const std::string& name, const std::optional<QString>& value) {
    if (value)
        typed_[name] = value->toStdString();
    else
        typed_.erase(name);
    Q_EMIT changed();
}

void FigureForm::refresh() {
    for (const auto& refresher : refreshers_)
        refresher();
}

} // namespace jostle
