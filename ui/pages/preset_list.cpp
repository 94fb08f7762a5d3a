#include "pages/preset_list.h"

#include "figures/theme.h"
#include "widgets/controls.h"

#include <QBoxLayout>
#include <QLabel>
#include <QRadioButton>

namespace jostle {

PresetList::PresetList(TrainingSetup& setup) {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(2, 0, 0, 0);
    column->setSpacing(2);
    const auto addButton = [column](const QString& name, const QString& title) {
        auto* button = new QRadioButton(title);
        nameControl(button, name + "Preset", title);
        column->addWidget(button);
        return button;
    };
    std::map<const TrainingPreset*, QRadioButton*> buttons;
    for (const TrainingPreset& preset : trainingPresets()) {
        QRadioButton* button = addButton(qt(preset.name), qt(preset.title));
        button->setToolTip(qt(preset.explanation));
        connect(button, &QRadioButton::clicked, this, [&setup, &preset] { setup.choose(preset); });
        buttons[&preset] = button;
    }
    QRadioButton* custom = addButton("custom", "Custom");
    buttons[nullptr] = custom;

    QLabel* explanation = makeLabel();
    explanation->setObjectName("presetExplanation");
    explanation->setWordWrap(true);
    explanation->setAlignment(Qt::AlignTop);
    // Its height stays the same for every text, so that the buttons below it never move.
    followFont(explanation, [explanation] {
        explanation->setFixedHeight(2 * explanation->fontMetrics().lineSpacing() + 2);
    });
    column->addSpacing(4);
    column->addWidget(explanation);

    const auto refresh = [&setup, buttons, custom, explanation] {
        const TrainingPreset* preset = setup.preset();
        buttons.at(preset)->setChecked(true);
        // Custom reports a state, and there is nothing in it to choose.
        custom->setEnabled(preset == nullptr);
        explanation->setText(preset != nullptr ? qt(preset->explanation)
                                               : "The settings below differ from those of every preset.");
    };
    connect(&setup, &TrainingSetup::changed, this, refresh);
    refresh();
}

} // namespace jostle
