#include "pages/options_dialog.h"

#include "experiments/common/shared_fields.h"
#include "figures/theme.h"
#include "model/feature_maps.h"
#include "widgets/controls.h"
#include "widgets/field_rows.h"
#include "widgets/settings_form.h"

#include <QCheckBox>
#include <QCompleter>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QGroupBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include <QComboBox>
#include <QStringListModel>

#include <ranges>

namespace jostle {

OptionsDialog::OptionsDialog(Document& document, QWidget* parent)
    : QDialog(parent), document_(document), classNames_(new QStringListModel(this)) {
    setObjectName("options");
    setWindowTitle("Options");
    auto* form = new QFormLayout(this);
    form->setSizeConstraint(QLayout::SetFixedSize);
    form->addRow(makeAttackGroup());
    form->addRow(makeNoiseGroup());
    auto* proofs = new QGroupBox("Certificates");
    addFields(new QFormLayout(proofs), proofHeading);
    form->addRow(proofs);
    connect(&document, &Document::viewChanged, this,
            [this, form, proofs] { form->setRowVisible(proofs, document_.view().proves); });
    addLayerRow(form);
    addFields(form, "Running");
    problem_ = makeLabel(true);
    problem_->setObjectName("optionsProblem");
    problem_->setWordWrap(true);
    form->addRow(problem_);
    problem_->hide();

    auto* buttons = new QDialogButtonBox;
    // Not the default button: Enter applies a field, and must not close the dialog too.
    auto* close = new QPushButton("&Close");
    close->setAutoDefault(false);
    buttons->addButton(close, QDialogButtonBox::RejectRole);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    form->addRow(buttons);

    connect(&document, &Document::opened, this, [this] {
        QStringList names;
        const ClassNames& classes = document_.study()->head().classes;
        for (size_t index = 0; index < classes.size(); ++index)
            names << qt(classes[index]);
        classNames_->setStringList(names);
    });
    connect(&document, &Document::viewChanged, this, &OptionsDialog::refresh);
}

void OptionsDialog::addLayerRow(QFormLayout* form) {
    QComboBox* layer = makeCombo("explainLayer", "Grad-CAM's layer", [this](const QString& name) {
        attempt([&](View& view) { view.explanation.layer = name.toStdString(); });
    });
    layer->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    form->addRow("Grad-CAM at", layer);
    connect(&document_, &Document::opened, layer, &QComboBox::clear);
    connect(&document_, &Document::viewChanged, layer, [this, form, layer] {
        const ExplanationRequest& explanation = document_.view().explanation;
        const bool isShown = explanation.method == ExplanationRequest::Method::GradCam;
        if (isShown && layer->count() == 0) {
            const Study& study = *document_.study();
            layer->addItem("The last block", QString());
            const std::vector<FeatureMap> maps = featureMapsOf(study.network().graph(), study.headIndex);
            for (const FeatureMap& map : std::views::reverse(maps))
                if (layer->findData(qt(map.name())) < 0)
                    layer->addItem(qt(fmt::format("{}×{}  {}", map.height, map.width, map.name())),
                                   qt(map.name()));
        }
        selectItem(layer, qt(explanation.layer));
        form->setRowVisible(layer, isShown);
    });
}

QLineEdit* OptionsDialog::makeLabelField() {
    const auto choose = [this](const QString& text) {
        attempt([&](View& view) {
            view.comparison.label =
                text.isEmpty()
                    ? std::nullopt
                    : std::optional(findClass(document_.study()->head().classes, text.toStdString()));
        });
    };
    QLineEdit* field = makeField("label", "True class of this image", choose);
    auto* completer = new QCompleter(classNames_, field);
    completer->setCaseSensitivity(Qt::CaseInsensitive);
    completer->setFilterMode(Qt::MatchContains);
    field->setCompleter(completer);
    field->setMinimumWidth(16 * fontMetrics().height());
    connect(completer, qOverload<const QString&>(&QCompleter::activated), this, choose);
    return field;
}

QWidget* OptionsDialog::makeAttackGroup() {
    auto* group = new QGroupBox("Attack");
    auto* form = new QFormLayout(group);

    addFields(form, attackHeading);
    label_ = makeLabelField();
    label_->setPlaceholderText("Its label, else its prediction");
    form->addRow("T&rue class", label_);
    attackSettings_ = new SettingsForm;
    connect(attackSettings_, &SettingsForm::edited, this, [this](const std::string& name, double value) {
        attempt([&](View& view) { view.comparison.attack.settings[name] = value; });
    });
    form->addRow(attackSettings_);

    bf16_ = new QCheckBox("Search in &bf16");
    nameControl(bf16_, "bf16", "Search in bf16");
    bf16_->setEnabled(usablePrecision(Precision::Bf16) == Precision::Bf16);
    bf16_->setToolTip(bf16_->isEnabled() ? "Faster on large models. Every result is still judged in fp32."
                                         : "This processor has no bf16.");
    connect(bf16_, &QCheckBox::clicked, this, [this](bool on) {
        attempt(
            [&](View& view) { view.comparison.attack.precision = on ? Precision::Bf16 : Precision::Fp32; });
    });
    form->addRow(bf16_);
    return group;
}

void OptionsDialog::addFields(QFormLayout* form, const std::string& heading) {
    const auto edit = [this](const FieldRows::Change& change) {
        attempt([&](View& view) {
            change(fieldsOf(view));
            // Choosing the tensors refuses a pattern that matches none.
            if (!view.comparison.noise.tensors.empty())
                view.comparison.noise.select(document_.study()->network().graph());
        });
    };
    View defaults;
    fieldRows_.push_back(new FieldRows(form, fieldsOf(defaults), heading, edit));
}

QWidget* OptionsDialog::makeNoiseGroup() {
    auto* group = new QGroupBox("Weight noise");
    auto* form = new QFormLayout(group);
    addFields(form, noiseHeading);

    noiseSettings_ = new SettingsForm;
    connect(noiseSettings_, &SettingsForm::edited, this, [this](const std::string& name, double value) {
        attempt([&](View& view) { view.comparison.noise.settings[name] = value; });
    });
    form->addRow(noiseSettings_);
    return group;
}

void OptionsDialog::attempt(const std::function<void(View&)>& change) {
    try {
        View changed = document_.view();
        change(changed);
        problem_->hide();
        document_.changeView([&](View& view) { view = changed; });
    } catch (const InputError& error) {
        problem_->setText(qt(error.what()));
        problem_->show();
    }
}

void OptionsDialog::refresh() {
    if (!document_.study())
        return;
    const ComparisonRequest& view = document_.view().comparison;
    const QString label =
        view.label ? qt(document_.study()->head().classes[static_cast<size_t>(*view.label)]) : QString();
    // Setting the text would drop what is being typed.
    if (!label_->isModified() && label_->text() != label)
        label_->setText(label);
    View current = document_.view();
    const Fields fields = fieldsOf(current);
    for (FieldRows* rows : fieldRows_)
        rows->showFields(fields, *document_.study());

    bf16_->setChecked(view.attack.precision == Precision::Bf16);

    attackSettings_->showSettings(attackNamed(view.attack.name).settings, view.attack.allSettings());
    noiseSettings_->showSettings(noiseModelNamed(view.noise.name).settings, view.noise.allSettings());
}

} // namespace jostle
