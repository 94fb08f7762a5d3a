#include "pages/rule_dialog.h"

#include "figures/theme.h"
#include "io/text.h"
#include "widgets/controls.h"
#include "widgets/explained_combo.h"
#include "widgets/settings_form.h"

#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include <algorithm>

namespace jostle {
namespace {

const QString longestRuleLabel = "Highest bit ";

double usualRuleLevel(const LevelUnit& unit) {
    constexpr double fivePercent = 0.05;
    return unit.grid.empty() ? fivePercent : unit.grid[unit.grid.size() / 2];
}

/// The short text is shown unless it would round the level.
QString exactLevelText(const LevelUnit& unit, double level) {
    const std::string text = unit.format(level);
    return qt(unit.parse(text) == level ? text : fmt::format("{}", level));
}

} // namespace

void RuleDialog::change(Document& document, size_t place, QWidget* parent) {
    const NoiseRule rule = NoiseRule::parse(document.study()->request.hardware.rules.at(place));
    (new RuleDialog(document, rule, place, parent))->open();
}

void RuleDialog::setFor(Document& document, const std::string& pattern, QWidget* parent) {
    const std::vector<std::string>& rules = document.study()->request.hardware.rules;
    for (size_t place = rules.size(); place > 0; --place) {
        if (NoiseRule::parse(rules[place - 1]).noise.tensors.front() == pattern) {
            change(document, place - 1, parent);
            return;
        }
    }
    add(document, pattern, parent);
}

void RuleDialog::add(Document& document, const std::string& pattern, QWidget* parent) {
    // The last rule is a good start, since layer after layer tends to get the same kind.
    const std::vector<std::string>& rules = document.study()->request.hardware.rules;
    NoiseRule rule = rules.empty() ? NoiseRule{{"quantize"}, 4} : NoiseRule::parse(rules.back());
    rule.noise.tensors = {pattern};
    (new RuleDialog(document, rule, std::nullopt, parent))->open();
}

RuleDialog::RuleDialog(Document& document, NoiseRule rule, std::optional<size_t> place, QWidget* parent)
    : QDialog(parent), document_(document), rule_(std::move(rule)), place_(place),
      tensors_(new QLineEdit(qt(rule_.noise.tensors.front()))),
      noise_(makeCombo("ruleNoise", "The rule's noise",
                       [this](const QString& name) { chooseNoise(name.toStdString()); })),
      level_(new QLineEdit), settings_(new SettingsForm), verdict_(makeLabel()),
      apply_(makePrimaryButton("applyRule", place ? "Change rule" : "Add rule", {})) {
    setObjectName("ruleDialog");
    setWindowTitle("Rule");
    setAttribute(Qt::WA_DeleteOnClose);
    nameControl(tensors_, "ruleTensors", "The rule's tensors");
    tensors_->setToolTip("A name, a pattern such as conv*.weight, or role:kernel");
    nameControl(level_, "ruleLevel", "The rule's level");
    for (const NoiseModel& model : allNoiseModels())
        if (model.draw != nullptr)
            addExplainedItem(noise_, qt(model.title), qt(model.name), qt(model.help));
    verdict_->setObjectName("ruleVerdict");
    verdict_->setWordWrap(true);
    verdict_->setAlignment(Qt::AlignTop);
    followFont(verdict_, [this] {
        const int line = verdict_->fontMetrics().height();
        verdict_->setFixedSize(24 * line, 4 * line);
    });

    auto* form = new QFormLayout;
    form->addRow("&Tensors", tensors_);
    form->addRow("&Noise", noise_);
    form->addRow("&Level", level_);
    alignLabel(form->labelForField(tensors_), longestRuleLabel);
    settings_->fitInto(longestRuleLabel, form->verticalSpacing());
    QPushButton* cancel = makeButton("cancelRule", "Cancel", {});
    apply_->setDefault(true);
    auto* buttons = new QHBoxLayout;
    buttons->addStretch();
    buttons->addWidget(cancel);
    buttons->addWidget(apply_);
    auto* column = new QVBoxLayout(this);
    column->setSizeConstraint(QLayout::SetFixedSize);
    column->addLayout(form);
    column->addWidget(settings_);
    column->addWidget(verdict_);
    column->addLayout(buttons);

    connect(tensors_, &QLineEdit::textChanged, this, &RuleDialog::check);
    connect(level_, &QLineEdit::textChanged, this, &RuleDialog::check);
    connect(settings_, &SettingsForm::edited, this, [this](const std::string& name, double value) {
        rule_.noise.settings[name] = value;
        check();
    });
    connect(cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(apply_, &QPushButton::clicked, this, &RuleDialog::apply);
    connect(&document, &Document::opened, this, &QDialog::reject);
    showNoise();
    level_->setFocus();
    level_->selectAll();
}

void RuleDialog::chooseNoise(const std::string& name) {
    if (name == rule_.noise.name)
        return;
    const LevelUnit& unit = noiseModelNamed(name).unit;
    if (unit.meaning != rule_.noise.model().unit.meaning)
        rule_.level = usualRuleLevel(unit);
    rule_.noise = {name, {}, rule_.noise.tensors};
    showNoise();
}

void RuleDialog::showNoise() {
    const NoiseModel& model = rule_.noise.model();
    selectItem(noise_, qt(model.name));
    settings_->showSettings(model.settings, rule_.noise.allSettings());
    level_->setText(exactLevelText(model.unit, rule_.level));
    check();
}

void RuleDialog::check() {
    const Graph& graph = document_.study()->network().graph();
    const LevelUnit& unit = rule_.noise.model().unit;
    try {
        rule_.noise.tensors = {tensors_->text().trimmed().toStdString()};
        const std::vector<size_t> tensors = rule_.noise.select(graph);
        rule_.level = unit.parse(level_->text().replace(',', '.').toStdString());
        size_t weights = 0;
        for (const size_t tensor : tensors)
            weights += static_cast<size_t>(elementCount(graph.weights[tensor].shape));
        verdict_->setText(qt(fmt::format("The level is {}.\nThe rule reaches {} in {}.", unit.meaning,
                                         counted(weights, "weight"), counted(tensors.size(), "tensor"))));
        apply_->setEnabled(true);
    } catch (const InputError& error) {
        verdict_->setText(qt(error.what()));
        apply_->setEnabled(false);
    }
}

void RuleDialog::apply() {
    document_.changeHardware([this](Hardware& hardware) {
        if (place_ && *place_ < hardware.rules.size())
            hardware.rules[*place_] = rule_.text();
        else
            hardware.rules.push_back(rule_.text());
    });
    accept();
}

} // namespace jostle
