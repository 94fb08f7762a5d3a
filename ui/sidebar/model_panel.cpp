#include "sidebar/model_panel.h"

#include "figures/theme.h"
#include "io/files.h"
#include "io/text.h"
#include "results/run_plan.h"
#include "sidebar/sidebar_heading.h"
#include "widgets/controls.h"
#include "widgets/elided_label.h"
#include "widgets/field_rows.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>

namespace jostle {
namespace {

const QString custom = "custom";

QString listOf(const std::vector<float>& values, int64_t channels) {
    QStringList parts;
    for (int64_t channel = 0; channel < channels; ++channel)
        parts << qt(fmt::format("{}", values[static_cast<size_t>(channel)]));
    return parts.count(parts.front()) == parts.size() ? parts.front() : parts.join(", ");
}

QString roughCount(size_t count) {
    const auto value = static_cast<double>(count);
    if (count >= 1000000)
        return qt(fmt::format("{:.1f}M", value / 1e6));
    return qt(count >= 1000 ? fmt::format("{:.0f}k", value / 1e3) : std::to_string(count));
}

} // namespace

ModelPanel::ModelPanel(Document& document)
    : document_(document), form_(new QFormLayout(this)), name_(new ElidedLabel),
      facts_(new ElidedLabel(ElidedLabel::Look::Muted)) {
    name_->setObjectName("modelName");
    form_->setContentsMargins(0, 0, 0, 0);
    form_->setVerticalSpacing(5);
    form_->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    form_->addRow(makeSidebarHeading("Model"));
    form_->addRow(name_);
    form_->addRow(facts_);
    addPreprocessingRows();
    addModelRows();
    addGraphRows();
    for (QComboBox* combo : {preprocessing_, resize_, head_}) {
        combo->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        combo->setMinimumContentsLength(6);
    }
    connect(&document, &Document::opened, this, &ModelPanel::refresh);
    connect(&document, &Document::openFailed, this, &ModelPanel::refresh);
    refresh();
}

void ModelPanel::addPreprocessingRows() {
    preprocessing_ = makeCombo("preprocessing", "Preprocessing",
                               [this](const QString& name) { choosePreprocessing(name); });
    form_->addRow("&Preprocess", preprocessing_);
    guess_ = makeLabel();
    guess_->setObjectName("guess");
    guess_->setText("⚠ This is a guess");
    form_->addRow(QString(), guess_);
    mean_ = makeField("mean", "Mean", [this](const QString&) { applyCustom(); });
    deviation_ = makeField("std", "Standard deviation", [this](const QString&) { applyCustom(); });
    form_->addRow("Mean", mean_);
    form_->addRow("Std", deviation_);

    resize_ = makeCombo("resize", "Resizing", [this](const QString& fraction) {
        document_.changeStudy([&](StudyRequest& request) {
            request.resize = fraction.isEmpty() ? Resize::Stretch : Resize::Crop;
            request.cropFraction = fraction.isEmpty() ? 1 : fraction.toDouble();
        });
    });
    resize_->setToolTip("How images of another size get the model's.");
    resize_->addItem("Stretch", QString());
    resize_->addItem("Centre crop", "1");
    resize_->addItem("Crop to 87.5%", "0.875");
    form_->addRow("Resi&ze", resize_);
    bounds_ = makeField("bounds", "Bounds of the features", [this](const QString& text) {
        // Beside a semicolon, a comma is a decimal mark.
        const QString plain = text.contains(';') ? QString(text).replace(',', '.').replace(';', ',') : text;
        document_.changeStudy([&](StudyRequest& request) { request.bounds = plain.toStdString(); });
    });
    bounds_->setPlaceholderText("None");
    bounds_->setToolTip("What attacks keep the features within: two numbers such as 0, 10, or \"data\" for "
                        "each one's range in the table.");
    form_->addRow("&Bounds", bounds_);
}

void ModelPanel::addModelRows() {
    size_ =
        makeField("inputSize", "Input height and width", [this](const QString& text) { enterSize(text); });
    size_->setToolTip("Height × width. This model leaves them open.");
    form_->addRow("Size", size_);
    head_ = makeCombo("head", "Head", [this](const QString& name) {
        document_.changeStudy([&](StudyRequest& request) {
            request.head = name.toStdString();
            request.classesFile.clear();
            request.labelOffset.reset();
            request.labelClasses.clear();
        });
    });
    form_->addRow("Head", head_);
    StudyRequest defaults;
    fieldRows_ = new FieldRows(form_, fieldsOf(defaults), "Model", [this](const FieldRows::Change& change) {
        try {
            document_.changeStudy([&](StudyRequest& request) { change(fieldsOf(request)); });
        } catch (const InputError& error) {
            Q_EMIT refused(qt(error.what()));
        }
    });
    classes_ = makeButton("classes", "Load class names", "Load a list of class names, one a line.");
    connect(classes_, &QPushButton::clicked, this, &ModelPanel::classListWanted);
    form_->addRow("&Classes", classes_);
}

void ModelPanel::addGraphRows() {
    QComboBox* step = makeCombo("step", "The checkpoint's step", [this](const QString& number) {
        document_.changeStudy([&](StudyRequest& request) { request.step = number.toLongLong(); });
    });
    QLineEdit* from = makeField("inputNode", "The graph's input node", [this](const QString& name) {
        document_.changeStudy([&](StudyRequest& request) { request.inputNode = name.toStdString(); });
    });
    QLineEdit* to = makeField("outputNodes", "The graph's output nodes", [this](const QString& names) {
        document_.changeStudy([&](StudyRequest& request) {
            request.outputNodes.clear();
            for (const QString& name : names.split(',', Qt::SkipEmptyParts))
                request.outputNodes.push_back(name.trimmed().toStdString());
            request.head.clear();
        });
    });
    from->setToolTip("The node that takes the input. Empty it to have it guessed.");
    to->setToolTip("The nodes with the scores, between commas. Empty it to have them guessed.");
    form_->addRow("Step", step);
    form_->addRow("From", from);
    form_->addRow("To", to);
    const auto show = [=, this] {
        if (!document_.study())
            return;
        const ModelFile& file = document_.study()->network().stored();
        step->clear();
        for (const int64_t number : file.steps)
            step->addItem(QString::number(number), QString::number(number));
        selectItem(step, QString::number(file.step));
        from->setText(qt(file.graph.input));
        to->setText(qt(join(file.outputNames)));
        form_->setRowVisible(step, !file.steps.empty());
        form_->setRowVisible(from, file.hasChoosableEnds);
        form_->setRowVisible(to, file.hasChoosableEnds);
    };
    connect(&document_, &Document::opened, this, show);
    connect(&document_, &Document::openFailed, this, show);
}

void ModelPanel::choosePreprocessing(const QString& name) {
    if (name == custom) {
        form_->setRowVisible(mean_, true);
        form_->setRowVisible(deviation_, true);
        mean_->setFocus();
        mean_->selectAll();
        applyCustom();
        return;
    }
    document_.changeStudy([&](StudyRequest& request) { choosePreset(request, name.toStdString()); });
}

void ModelPanel::applyCustom() {
    try {
        const std::vector<double> mean = typedNumbers(mean_->text());
        const std::vector<double> deviation = typedNumbers(deviation_->text());
        document_.changeStudy([&](StudyRequest& request) {
            request.preprocess.clear();
            request.mean = mean.empty() ? std::vector{0.0} : mean;
            request.deviation = deviation;
        });
    } catch (const InputError& error) {
        Q_EMIT refused(qt(error.what()));
    }
}

void ModelPanel::enterSize(const QString& text) {
    const auto match = QRegularExpression(R"(^([1-9]\d{0,3})(?:\s*[x×X*, ]\s*([1-9]\d{0,3}))?$)").match(text);
    if (!match.hasMatch()) {
        Q_EMIT refused("Write the size as height × width, such as 48x192.");
        return;
    }
    document_.changeStudy([&](StudyRequest& request) {
        request.inputSize = {match.captured(1).toInt(), match.captured(match.lastCapturedIndex()).toInt()};
    });
}

void ModelPanel::refreshPreprocessing(const Study& study) {
    const Preprocessing& current = study.classifier.preprocessing;
    const int64_t channels = study.classifier.input().channels;
    const bool chosen = study.preprocessingOrigin == Study::Origin::User;
    const bool areRows = !study.classifier.input().isImage;
    preprocessing_->setToolTip(
        areRows ? "Preprocessing: what is done to a row's features before the model gets them."
                : "Preprocessing: what is done to pixels of 0..1 before the model gets them.");
    preprocessing_->clear();
    preprocessing_->addItem(chosen ? "Automatic" : qt("Auto: " + current.name), QString());
    for (const PreprocessingPreset& preset : preprocessingPresets()) {
        if (preset.needsColour && channels != 3)
            continue;
        preprocessing_->addItem(qt(preset.values.name), qt(preset.values.name));
        preprocessing_->setItemData(preprocessing_->count() - 1, qt(preset.help), Qt::ToolTipRole);
    }
    preprocessing_->addItem("Mean and std", custom);
    selectItem(preprocessing_, chosen ? qt(current.name) : QString());
    form_->setRowVisible(guess_, study.preprocessingIsGuessed());
    for (const auto& [field, values] :
         {std::pair(mean_, current.mean), std::pair(deviation_, current.deviation)}) {
        field->setToolTip(
            areRows
                ? "The model gets (feature − mean) / std."
                : "The model gets (pixel − mean) / std. One number, or one each for red, green and blue.");
        if (!field->isModified()) {
            field->setText(listOf(values, channels));
            field->setCursorPosition(0);
            if (field->hasFocus())
                field->selectAll();
        }
        form_->setRowVisible(field, chosen && qt(current.name) == custom);
    }

    const Fit fit = study.samples.store ? study.samples.store->fit() : Fit();
    const QString fraction = fit.resize == Resize::Crop ? QString::number(fit.cropFraction) : QString();
    if (resize_->findData(fraction) < 0)
        resize_->addItem(QString("Crop to %1%").arg(100 * fit.cropFraction), fraction);
    selectItem(resize_, fraction);
    form_->setRowVisible(resize_, study.samples.store != nullptr && !study.samples.areFeatures);
    bounds_->setText(qt(study.request.bounds));
    form_->setRowVisible(bounds_,
                         !study.request.bounds.empty() || (study.samples.areFeatures && !current.bounded));
}

void ModelPanel::refresh() {
    const Study* study = document_.study().get();
    setVisible(study != nullptr);
    if (study == nullptr)
        return;
    const InputSpec& input = study->classifier.input();
    const Head& head = study->head();
    name_->setText(qt(modelTitle(study->request.model)));
    name_->setToolTip("<nobr>" + qt(study->request.model).toHtmlEscaped() + "</nobr>");
    const std::string takes = input.isImage ? describe(input.shape) : counted(input.count(), "feature");
    facts_->setText(qt(takes) + " · " + roughCount(study->network().parameterCount()) + " weights");
    refreshPreprocessing(*study);

    size_->setText(QString("%1×%2").arg(input.height).arg(input.width));
    form_->setRowVisible(size_, std::ranges::count(study->assumptions, "input-size", &Assumption::flag) > 0);
    head_->clear();
    for (const Head& each : study->classifier.heads)
        head_->addItem(qt(each.name), qt(each.name));
    head_->setCurrentIndex(static_cast<int>(study->headIndex));
    form_->setRowVisible(head_, head_->count() > 1);
    StudyRequest request = study->request;
    fieldRows_->showFields(fieldsOf(request), *study);
    const ClassNames classes = head.byLabel().classes;
    classes_->setText(QLocale(QLocale::English).toString(static_cast<qulonglong>(classes.size())) +
                      (classes.areNumbers() ? ", unnamed…" : ", named…"));
    form_->setRowVisible(classes_, head.classCount() > 0);
}

} // namespace jostle
