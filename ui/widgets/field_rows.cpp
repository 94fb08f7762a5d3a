#include "widgets/field_rows.h"

#include "core/error.h"
#include "exports/file_dialogs.h"
#include "figures/theme.h"
#include "io/text.h"
#include "widgets/controls.h"
#include "widgets/icons.h"
#include "widgets/number_box.h"

#include <QAction>
#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

/// Turns the key "map_trials", or the flag "all-heads", into "mapTrials" or "allHeads".
QString objectNameOf(const Field& field) {
    QStringList words = qt(field.key.empty() ? field.flag : field.key).replace('-', '_').split('_');
    for (qsizetype i = 1; i < words.size(); ++i)
        words[i][0] = words[i][0].toUpper();
    return words.join(QString());
}

QString plainTitle(const Field& field) {
    return qt(field.title).remove('&');
}

Words typedWords(const Field& field, const QString& text) {
    if (field.form != Field::Form::Repeated)
        return {text.toStdString()};
    Words words;
    for (const QString& part : text.split(',', Qt::SkipEmptyParts))
        words.push_back(part.trimmed().toStdString());
    return words;
}

void addFileChooser(QLineEdit* line, const QString& title,
                    const std::function<void(const QString&)>& chosen) {
    QAction* choose = line->addAction(iconNamed("open"), QLineEdit::TrailingPosition);
    choose->setText("Choose a file…");
    QObject::connect(choose, &QAction::triggered, line, [=] {
        askToOpen(line, title, QFileDialog::ExistingFile, {"All files (*)"},
                  [chosen](const QStringList& paths) { chosen(paths.front()); });
    });
}

} // namespace

FieldRows::FieldRows(QFormLayout* form, const Fields& defaults, const std::string& heading, Edit edit)
    : QObject(form), form_(form), edit_(std::move(edit)) {
    for (const Field& field : defaults) {
        if (field.title.empty() || (!heading.empty() && field.heading != heading))
            continue;
        QWidget* control = makeControl(field);
        nameControl(control, objectNameOf(field), plainTitle(field));
        control->setToolTip(qt(field.help));
        if (qobject_cast<QCheckBox*>(control) != nullptr)
            form->addRow(control);
        else
            form->addRow(qt(field.title), control);
        rows_.push_back({field.flag, control});
    }
}

QWidget* FieldRows::makeControl(const Field& described) {
    const Json defaultValue = described.store();
    // The control outlives the request that the field is bound to, so it keeps the description alone.
    const Field identity{.flag = described.flag, .title = described.title};

    if (defaultValue.is_boolean()) {
        auto* box = new QCheckBox(qt(described.title));
        connect(box, &QCheckBox::clicked, this, [this, identity](bool on) {
            editField(identity, [on](const Field& field) { field.load(on, field.flag); });
        });
        return box;
    }
    if (defaultValue.is_number() && std::isfinite(described.maximum)) {
        const bool isWhole = described.form == Field::Form::Integer;
        auto* spin = new NumberBox({.kind = isWhole ? Setting::Kind::Integer : Setting::Kind::Real,
                                    .defaultValue = defaultValue.get<double>(),
                                    .minimum = described.minimum,
                                    .maximum = described.maximum});
        connect(spin, &NumberBox::valueChanged, this, [this, identity](double value) {
            editField(identity, [&](const Field& field) { field.parse({fmt::format("{}", value)}, study_); });
        });
        return spin;
    }
    const auto enter = [this, identity, defaultValue](const QString& text) {
        editField(identity, [&](const Field& field) {
            if (text.isEmpty())
                field.load(defaultValue, field.flag);
            else
                field.parse(typedWords(field, text), study_);
        });
    };
    if (!described.choices.empty() && described.form == Field::Form::Text) {
        QComboBox* combo = makeCombo({}, {}, enter);
        for (const std::string& choice : described.choices)
            combo->addItem(qt(choice), qt(choice));
        return combo;
    }
    QLineEdit* line = makeField({}, {}, enter);
    if (described.form == Field::Form::Repeated)
        line->setPlaceholderText("Put commas between several");
    if (described.namesInput)
        addFileChooser(line, plainTitle(described), enter);
    return line;
}

void FieldRows::editField(const Field& described, const std::function<void(const Field&)>& change) {
    edit_([&](const Fields& fields) {
        try {
            change(*std::ranges::find(fields, described.flag, &Field::flag));
        } catch (const InputError& error) {
            // A form has titles where the command line has flags.
            throw InputError(
                qt(error.what()).replace(qt("--" + described.flag), plainTitle(described)).toStdString());
        }
    });
}

bool FieldRows::showsAny() const {
    return std::ranges::any_of(rows_, [this](const Row& row) { return form_->isRowVisible(row.control); });
}

void FieldRows::showFields(const Fields& fields, const Study& study) {
    study_ = &study;
    for (const Row& row : rows_) {
        const Field& field = *std::ranges::find(fields, row.flag, &Field::flag);
        const QSignalBlocker quiet(row.control);
        if (auto* box = qobject_cast<QCheckBox*>(row.control)) {
            box->setChecked(field.store().get<bool>());
        } else if (auto* spin = qobject_cast<QDoubleSpinBox*>(row.control)) {
            spin->setValue(field.store().get<double>());
        } else if (auto* combo = qobject_cast<QComboBox*>(row.control)) {
            selectItem(combo, qt(join(field.spell(&study))));
        } else if (auto* line = qobject_cast<QLineEdit*>(row.control)) {
            // Setting the text would drop what is being typed.
            const QString text = qt(join(field.spell(&study)));
            if (!line->isModified() && line->text() != text)
                line->setText(text);
        }
        form_->setRowVisible(row.control, !field.appliesTo || field.appliesTo(study));
    }
}

} // namespace jostle
