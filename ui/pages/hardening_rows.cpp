#include "pages/hardening_rows.h"

#include "figures/theme.h"
#include "io/text.h"
#include "widgets/controls.h"
#include "widgets/explained_combo.h"
#include "widgets/number_box.h"
#include "widgets/settings_form.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>

#include <algorithm>
#include <map>

namespace jostle {
namespace {

/// Returns a level to start from, at which the noise does some harm to most models.
double firstTrainingLevel(const LevelUnit& unit) {
    constexpr double usualShare = 0.05;
    return unit.grid.empty() ? usualShare : unit.grid[unit.grid.size() * 2 / 3];
}

bool namesAugmentation(const std::string& text, const std::string& name) {
    return text == name || text.starts_with(name + ':');
}

} // namespace

HardeningRows::HardeningRows(TrainingSetup& setup, QString longestLabel, int spacing)
    : setup_(setup), longestLabel_(std::move(longestLabel)), form_(new QFormLayout(this)),
      refusal_(makeLabel()) {
    form_->setContentsMargins(0, 0, 0, 0);
    form_->setVerticalSpacing(spacing);
    addNoise();
    addAugmentation();
    addCertified();
    refusal_->setObjectName("hardeningRefusal");
    refusal_->setWordWrap(true);
    form_->addRow(refusal_);
    whenChanged([this] { form_->setRowVisible(refusal_, !refusal_->text().isEmpty()); });
}

void HardeningRows::whenChanged(const std::function<void()>& refresh) {
    connect(&setup_, &TrainingSetup::changed, this, refresh);
    refresh();
}

void HardeningRows::addRow(const QString& title, QWidget* control) {
    QLabel* label = labelFor(control, title);
    alignLabel(label, longestLabel_);
    control->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    form_->addRow(label, control);
}

QLineEdit* HardeningRows::makeCheckedField(const QString& name, const QString& spokenName,
                                           const std::function<void(TrainingRequest&, const QString&)>& enter,
                                           const std::function<QString()>& text) {
    QLineEdit* field = makeField(name, spokenName, [this, enter](const QString& typed) {
        refusal_->clear();
        try {
            setup_.change([&](TrainingChoices& choices) { enter(choices.request, typed); });
        } catch (const InputError& error) {
            refusal_->setText(qt(error.what()));
        }
        form_->setRowVisible(refusal_, !refusal_->text().isEmpty());
    });
    whenChanged([field, text] {
        if (!field->isModified())
            field->setText(text());
    });
    return field;
}

void HardeningRows::addNoise() {
    QComboBox* model =
        makeCombo("trainingNoise", "The weight noise to train under", [this](const QString& name) {
            setup_.changeApproach([&](TrainingRequest& each) {
                TrainingNoise& noise = each.weightNoise;
                if (name.isEmpty()) {
                    noise = {};
                } else if (!noise.isOn() || noise.choice.name != name.toStdString()) {
                    noise.choice = {name.toStdString(), {}, noise.choice.tensors};
                    noise.level = firstTrainingLevel(noise.choice.model().unit);
                }
            });
        });
    model->addItem("None", QString());
    for (const NoiseModel& each : allNoiseModels())
        addExplainedItem(model, qt(each.title), qt(each.name), qt(each.help));
    ignoreIdleWheel(model);
    addRow("Weight noise", model);

    const auto unit = [this]() -> const LevelUnit& { return request().weightNoise.choice.model().unit; };
    QLineEdit* level = makeCheckedField(
        "trainingLevel", "The level of the weight noise",
        [unit](TrainingRequest& each, QString text) {
            each.weightNoise.level = unit().parse(text.replace(',', '.').toStdString());
            if (!each.weightNoise.isOn())
                each.weightNoise = {};
        },
        [this, unit] { return qt(unit().format(request().weightNoise.level)); });
    addRow("Level", level);

    QLineEdit* tensors = makeCheckedField(
        "trainingTensors", "The tensors that get the weight noise",
        [](TrainingRequest& each, const QString& text) {
            std::vector<std::string>& patterns = each.weightNoise.choice.tensors;
            patterns.clear();
            for (const QString& pattern : text.split(',', Qt::SkipEmptyParts))
                patterns.push_back(pattern.trimmed().toStdString());
        },
        [this] { return qt(join(request().weightNoise.choice.tensors)); });
    tensors->setPlaceholderText("all kernels");
    tensors->setToolTip("Names or patterns between commas, such as conv1.*, role:bias");
    addRow("On tensors", tensors);

    auto* settings = new SettingsForm;
    settings->setObjectName("trainingNoiseSettings");
    settings->fitInto(longestLabel_, form_->verticalSpacing());
    connect(settings, &SettingsForm::edited, this, [this](const std::string& name, double value) {
        setup_.change(
            [&](TrainingChoices& choices) { choices.request.weightNoise.choice.settings[name] = value; });
    });
    form_->addRow(settings);

    whenChanged([=, this] {
        const TrainingNoise& noise = request().weightNoise;
        const NoiseModel& chosen = noise.choice.model();
        selectItem(model, noise.isOn() ? qt(noise.choice.name) : QString());
        level->setToolTip(qt(chosen.unit.symbol + ": " + chosen.unit.meaning));
        settings->showSettings(chosen.settings, noise.choice.allSettings());
        form_->setRowVisible(level, noise.isOn());
        form_->setRowVisible(tensors, noise.isOn());
        // The worst case has no settings in training, where it is one step on the batch.
        form_->setRowVisible(settings, noise.isOn() && chosen.draw != nullptr && !chosen.settings.empty());
    });
}

void HardeningRows::addCertified() {
    const auto enterEps = [](TrainingRequest& each, const QString& text) {
        const double eps = text.trimmed().isEmpty() ? 0 : typedNumber(text);
        checkEps(eps, linfNorm(), false);
        each.certified.eps = eps;
    };
    QLineEdit* eps = makeCheckedField("certifiedEps", "Certified ε", enterEps, [this] {
        return request().certified.isOn() ? qt(linfNorm()->format(request().certified.eps)) : QString();
    });
    eps->setPlaceholderText("off");
    eps->setToolTip("Train for certificates within this L∞ distance, on IBP's bounds.");
    addRow("Certified ε", eps);

    const auto enterShare = [](TrainingRequest& each, const QString& text) {
        const double share = typedNumber(text);
        if (share < 0 || share > 1)
            refuse("The share of the bounds' loss runs from 0 to 1.");
        each.certified.share = share;
    };
    QLineEdit* share = makeCheckedField("certifiedShare", "Share of the bounds' loss", enterShare,
                                        [this] { return QString::number(request().certified.share); });
    share->setToolTip(
        "The rest is the adversarial loss. A larger share gives more proofs, and less accuracy.");
    addRow("Bounds' share", share);
    whenChanged([this, share] { form_->setRowVisible(share, request().certified.isOn()); });
}

void HardeningRows::addAugmentation() {
    QLineEdit* field = makeCheckedField(
        "augment", "Augmentation",
        [](TrainingRequest& each, const QString& text) {
            each.augment = augmentationTexts({text.toStdString()});
        },
        [this] { return qt(join(request().augment)); });
    field->setPlaceholderText("none");
    field->setToolTip("Names between commas, each with a level if you like, such as flip, crop:2, fog:3");

    QPushButton* choose = makeButton("chooseAugmentation", "Augment", "Choose flips, crops and corruptions");
    auto* menu = new QMenu(choose);
    menu->setObjectName("augmentMenu");
    choose->setMenu(menu);
    const auto addChoice = [this](QMenu* parent, const std::string& name, const QString& title) {
        const auto isOwn = [name](const std::string& text) { return namesAugmentation(text, name); };
        QAction* action = parent->addAction(title, this, [this, name, isOwn] {
            setup_.change([&](TrainingChoices& choices) {
                if (std::erase_if(choices.request.augment, isOwn) == 0)
                    choices.request.augment.push_back(name);
            });
        });
        action->setCheckable(true);
        whenChanged(
            [this, action, isOwn] { action->setChecked(std::ranges::any_of(request().augment, isOwn)); });
    };
    addChoice(menu, "flip", "Flip left to right");
    addChoice(menu, "crop", "Crop at random");
    addChoice(menu, std::string(Augmentation::all), "All 15 corruptions");
    menu->addSeparator();
    std::map<std::string, QMenu*> families;
    for (const Corruption& corruption : allCorruptions()) {
        if (!families.contains(corruption.family))
            families[corruption.family] = menu->addMenu(qt(corruption.family));
        addChoice(families.at(corruption.family), corruption.name, qt(corruption.title));
    }
    field->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    form_->addRow(choose, field);
}

} // namespace jostle
