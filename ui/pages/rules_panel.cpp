#include "pages/rules_panel.h"

#include "graph/selection.h"
#include "noise/edits.h"
#include "pages/rule_dialog.h"
#include "widgets/controls.h"
#include "widgets/elided_label.h"
#include "widgets/messages.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>
#include <QShortcut>
#include <QToolButton>

#include <algorithm>

namespace jostle {
namespace {

QString describeRule(const std::string& text) {
    const NoiseRule rule = NoiseRule::parse(text);
    return qt(rule.noise.tensors.front() + ": " + rule.title());
}

QString describeEdit(const std::string& text) {
    const WeightEdit edit = WeightEdit::parse(text);
    const std::string slice = text.substr(0, text.rfind("]=") + 1);
    if (!edit.flippedBit)
        return qt(fmt::format("{} = {}", slice, edit.value));
    return qt(fmt::format("{}: bit {} of {} flipped", slice, *edit.flippedBit, nameOf(edit.format)));
}

} // namespace

RulesPanel::RulesPanel(Workspace& work, Messages& messages)
    : work_(work), document_(work.document), messages_(messages),
      loaded_(new ElidedLabel(ElidedLabel::Look::Muted)), list_(new QListWidget) {
    loaded_->setObjectName("loadedAccuracy");
    nameControl(list_, "ruleList", "The rules and the edits, in their order");
    list_->setTextElideMode(Qt::ElideMiddle);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    connect(list_, &QListWidget::activated, this,
            [this](const QModelIndex& index) { pick(static_cast<size_t>(index.row())); });
    new QShortcut(QKeySequence::Delete, list_, this, &RulesPanel::removeCurrent, Qt::WidgetShortcut);

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 4, 0, 2);
    column->setSpacing(4);
    column->addLayout(makeHeadingRow());
    column->addWidget(list_);
    column->addLayout(makeActivationRow());

    connect(&document_, &Document::opened, this, &RulesPanel::refresh);
    connect(&document_, &Document::openFailed, this, &RulesPanel::refresh);
    connect(&work.weights, &LiveWeights::loadedAccuracyChanged, this, &RulesPanel::showLoadedAccuracy);
    followFont(list_, [this] { fitList(); });
    refresh();
}

QLayout* RulesPanel::makeHeadingRow() {
    QLabel* heading = makeLabel(true);
    heading->setText("Rules");
    heading->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
    add_ = makeButton("addRule", "Add r&ule…",
                      "<p>Give the current tensor a noise and a level of its own, which stay on under the "
                      "slider and in every experiment.",
                      "chip");
    remove_ = makeIconTool("removeRule", "remove", "Remove the marked rule or edit (Delete)");
    clear_ = makeTool("clearRules", "Clear", "Turn off every rule and edit, and the activations' changes");
    connect(add_, &QPushButton::clicked, this, &RulesPanel::newRuleWanted);
    connect(remove_, &QToolButton::clicked, this, &RulesPanel::removeCurrent);
    connect(clear_, &QToolButton::clicked, this,
            [this] { document_.changeHardware([](Hardware& hardware) { hardware = {}; }); });
    auto* row = new QHBoxLayout;
    row->addWidget(heading);
    row->addWidget(loaded_, 1);
    for (QWidget* tool : std::initializer_list<QWidget*>{remove_, clear_, add_})
        row->addWidget(tool);
    return row;
}

QLayout* RulesPanel::makeActivationRow() {
    bits_ = makeCombo("activationBits", "The bits of each activation", [this](const QString& bits) {
        document_.changeHardware([&](Hardware& hardware) {
            hardware.activationBits = bits.isEmpty() ? std::nullopt : std::optional(bits.toInt());
        });
    });
    bits_->setToolTip(
        "<p>Round each hidden activation to even levels, over its range on the first 256 samples.");
    bits_->addItem("Not rounded", QString());
    for (int bits = 16; bits > 0; --bits)
        bits_->addItem(QString(bits == 1 ? "%1 bit" : "%1 bits").arg(bits), QString::number(bits));
    noise_ = makeNumberField("activationNoise", "The noise on the activations",
                             [this](const QString& text) { enterActivationNoise(text); });
    noise_->setToolTip("<p>Normal noise on each hidden activation, with σ as a share of its RMS. Or off.");
    auto* row = new QHBoxLayout;
    row->addWidget(labelFor(bits_, "Activations"));
    row->addWidget(bits_, 1);
    row->addWidget(labelFor(noise_, "noise"));
    row->addWidget(noise_);
    return row;
}

void RulesPanel::enterActivationNoise(const QString& text) {
    messages_.dismiss("typing");
    try {
        const double share = text.isEmpty() || text.toLower() == "off" ? 0 : typedNumber(text);
        document_.changeHardware([&](Hardware& hardware) {
            hardware.activationNoise = share == 0 ? std::nullopt : std::optional(share);
        });
    } catch (const InputError& error) {
        messages_.post("typing", {Notice::Level::Info, qt(error.what())});
    }
    if (!document_.isLoading())
        refresh();
}

void RulesPanel::pick(size_t row) {
    const Hardware& hardware = document_.study()->request.hardware;
    if (row < hardware.rules.size()) {
        RuleDialog::change(document_, row, this);
        return;
    }
    const WeightEdit edit = WeightEdit::parse(hardware.edits.at(row - hardware.rules.size()));
    const Graph& graph = document_.study()->network().graph();
    const WeightInfo& weight = graph.weights[selectWeights(graph, {edit.tensor}).front()];
    const Shape strides = rowMajorStrides(weight.shape);
    int64_t place = 0;
    for (size_t axis = 0; axis < edit.index.size(); ++axis)
        place += edit.index[axis].value_or(0) * strides[axis];
    Q_EMIT editPicked(weight.name, static_cast<size_t>(place));
}

void RulesPanel::removeCurrent() {
    // While a change is on its way, the rows are not yet those of the hardware that would be changed.
    if (list_->currentRow() < 0 || document_.isLoading())
        return;
    document_.changeHardware([row = list_->currentRow()](Hardware& hardware) {
        if (row < std::ssize(hardware.rules))
            hardware.rules.erase(hardware.rules.begin() + row);
        else
            hardware.edits.erase(hardware.edits.begin() + (row - std::ssize(hardware.rules)));
    });
}

void RulesPanel::refresh() {
    const Study* study = document_.study().get();
    const Hardware hardware = study != nullptr ? study->request.hardware : Hardware();
    QStringList lines;
    std::ranges::transform(hardware.rules, std::back_inserter(lines), describeRule);
    std::ranges::transform(hardware.edits, std::back_inserter(lines), describeEdit);
    // A new line is marked, and otherwise the mark stays where it was.
    int marked = std::min(list_->currentRow(), static_cast<int>(lines.size()) - 1);
    for (int row = 0; row < lines.size(); ++row)
        if (list_->findItems(lines[row], Qt::MatchExactly).isEmpty())
            marked = row;
    list_->clear();
    list_->addItems(lines);
    fitList();
    list_->setCurrentRow(marked);

    const bool hasWeights = study != nullptr && !study->network().weights().empty();
    setExcuse(add_, hasWeights ? "" : "No model with weights is open.");
    setExcuse(remove_, lines.isEmpty() ? "There is no rule or edit to remove." : "");
    setExcuse(clear_, hardware.isOn() ? "" : "No rule is on.");
    const bool hasSamples = study != nullptr && study->samples.size() > 0;
    for (QWidget* control : std::initializer_list<QWidget*>{bits_, noise_})
        setExcuse(control, hasSamples ? "" : "The activations are measured on samples. Open some first.");
    selectItem(bits_, hardware.activationBits ? QString::number(*hardware.activationBits) : QString());
    noise_->setText(qt(LevelUnit().format(hardware.activationNoise.value_or(0))));
    showLoadedAccuracy();
}

void RulesPanel::showLoadedAccuracy() {
    const std::optional<double> accuracy = work_.weights.loadedAccuracy();
    if (!document_.study() || !document_.study()->request.hardware.isOn())
        loaded_->setText("none");
    else
        loaded_->setText(accuracy ? qt(percent(*accuracy) + " without them") : QString());
}

void RulesPanel::fitList() {
    // The height doesn't follow the number of lines, so that the buttons above stay under the pointer.
    constexpr int rows = 4;
    list_->setHidden(list_->count() == 0);
    const int pitch = std::max(list_->sizeHintForRow(0), list_->fontMetrics().height());
    list_->setFixedHeight(rows * pitch + 2 * list_->frameWidth() + 2);
}

} // namespace jostle
