#include "pages/corruption_controls.h"

#include "figures/sweep_axes.h"
#include "figures/theme.h"
#include "widgets/controls.h"
#include "widgets/messages.h"
#include "widgets/scale_slider.h"

#include <QCheckBox>
#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>

#include <cmath>

namespace jostle {
namespace {

/// Rounds to a decimal place that gives the slider some hundred stops or more, and to a mark where one is
/// near.
double roundLevel(const std::vector<double>& marks, double level) {
    for (const double mark : marks)
        if (std::abs(level - mark) < 0.008 * marks.back())
            return mark;
    const double perUnit = std::pow(10, std::ceil(std::log10(100 / marks.back())));
    return std::round(level * perUnit) / perUnit;
}

} // namespace

void pickCorruptionLevel(Document& document, const CorruptionRequest& request, double level) {
    const Corruption& corruption = request.leading();
    CorruptionChoice choice{corruption.name, std::clamp(level, 0.0, corruption.scale.highest),
                            request.worst && corruption.isGeometric()};
    if (std::ranges::count(request.levelsOf(corruption), level) == 0)
        choice.level = roundLevel(CorruptionKind::sliderLevels(choice), choice.level);
    document.changeView([&](View& view) { view.comparison.corruption = choice; });
}

CorruptionControls::CorruptionControls(Document& document, Messages& messages, QGridLayout* grid, int row)
    : QObject(grid), document_(document), messages_(messages),
      last_{allCorruptions().front().name, usualLevel(allCorruptions().front())},
      worst_(new QCheckBox("Worst")), slider_(new ScaleSlider) {
    corruption_ = makeCombo("corruption", "Corruption",
                            [this](const QString& name) { choose(corruptionNamed(name.toStdString())); });
    std::string family = allCorruptions().front().family;
    for (const Corruption& corruption : allCorruptions()) {
        if (std::exchange(family, corruption.family) != corruption.family)
            corruption_->insertSeparator(corruption_->count());
        corruption_->addItem(qt(corruption.title), qt(corruption.name));
        corruption_->setItemData(corruption_->count() - 1, qt(corruption.help), Qt::ToolTipRole);
    }
    corruption_->setMaxVisibleItems(corruption_->count());

    nameControl(worst_, "worstCase", "Worst case over a grid");
    worst_->setToolTip("Try a grid of values up to the slider's, and take the worst for each image.");
    connect(worst_, &QCheckBox::clicked, this, [this](bool on) {
        document_.changeView([&](View& view) { view.comparison.corruption.worst = on; });
    });
    nameControl(slider_, "severitySlider", "Strength of the corruption");
    connect(slider_, &ScaleSlider::amountMoved, this, [this](double level) {
        document_.changeView([&](View& view) { view.comparison.corruption.level = level; });
    });
    field_ = makeNumberField("severityField", "The corruption's strength as a number",
                             [this](const QString& text) { enterLevel(text); });

    auto* choices = new QWidget;
    auto* line = new QHBoxLayout(choices);
    line->setContentsMargins(0, 0, 0, 0);
    line->addWidget(corruption_, 1);
    line->addWidget(worst_);
    cells_ = {choices, labelFor(slider_, "at"), slider_, field_};
    for (int column = 2; QWidget * cell : cells_) {
        keepRoomWhenHidden(cell);
        grid->addWidget(cell, row, column++);
    }
    connect(&document, &Document::viewChanged, this, &CorruptionControls::refresh);
    refresh();
}

void CorruptionControls::turnOn() {
    if (const std::string obstacle = whyNoCorruptions(*document_.study()); !obstacle.empty())
        messages_.post("excuse", {Notice::Level::Info, qt(obstacle)});
    else
        document_.changeView([this](View& view) { view.comparison.corruption = last_; });
}

/// The level stays where it means the same, so that the list can be stepped through at one severity.
void CorruptionControls::choose(const Corruption& corruption) {
    CorruptionChoice choice{corruption.name, last_.level, last_.worst && corruption.isGeometric()};
    if (corruption.scale.name != last_.corruption().scale.name)
        choice.level = usualLevel(corruption);
    document_.changeView([&](View& view) { view.comparison.corruption = choice; });
}

void CorruptionControls::enterLevel(const QString& text) {
    messages_.dismiss("typing");
    try {
        const Corruption& corruption = last_.corruption();
        const double level = typedNumber(QString(text).remove(qt(corruption.scale.unit).trimmed()));
        validateLevel(corruption, level);
        document_.changeView([&](View& view) { view.comparison.corruption.level = level; });
    } catch (const InputError& error) {
        messages_.post("typing", {Notice::Level::Info, qt(error.what())});
    }
    refresh();
}

void CorruptionControls::refresh() {
    const CorruptionChoice& chosen = document_.view().comparison.corruption;
    for (QWidget* cell : cells_)
        cell->setVisible(chosen.isOn());
    if (!chosen.isOn())
        return;
    const Corruption& corruption = chosen.corruption();
    // A range that a typed level has widened stays while the slider is dragged back.
    if (chosen.name != last_.name)
        reach_ = 0;
    reach_ = std::max(reach_, chosen.level);
    last_ = chosen;
    for (QWidget* widget : std::initializer_list<QWidget*>{corruption_, slider_, field_})
        setExcuse(widget, document_.whyNotExplore());
    setExcuse(worst_, corruption.isGeometric() ? document_.whyNotExplore()
                                               : "Only rotation, shift and scale have a worst case.");
    selectItem(corruption_, qt(chosen.name));
    corruption_->setToolTip("<p>" + qt(corruption.help));
    worst_->setChecked(chosen.worst);

    const std::vector<double> marks = CorruptionKind::sliderLevels({chosen.name, reach_});
    const Axis axis = corruptionAxis(marks, corruption.scale);
    slider_->setAxis(axis, [marks](double level) { return roundLevel(marks, level); }, 0);
    slider_->showAmount(chosen.level);
    if (const QString text = axis.format(chosen.level); field_->text() != text)
        field_->setText(text);
    field_->setToolTip(
        qt(fmt::format("From 0 to {:g} ({}).", corruption.scale.highest, corruption.scale.name)));
    slider_->setAccessibleDescription(field_->text());
}

} // namespace jostle
