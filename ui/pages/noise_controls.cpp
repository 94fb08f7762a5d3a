#include "pages/noise_controls.h"

#include "figures/sweep_axes.h"
#include "figures/theme.h"
#include "io/text.h"
#include "widgets/controls.h"
#include "widgets/explained_combo.h"
#include "widgets/messages.h"
#include "widgets/scale_slider.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace jostle {
namespace {

double roundLevel(const LevelUnit& unit, double level) {
    if (unit.kind == LevelUnit::Kind::Bits)
        return std::round(level);
    if (unit.kind == LevelUnit::Kind::Count)
        return std::round(roundToDigits(level, 2));
    // A time is what its own short text says.
    return unit.kind == LevelUnit::Kind::Seconds ? unit.parse(unit.format(level)) : roundToDigits(level, 2);
}

QString describeTensors(const std::vector<std::string>& patterns) {
    if (patterns.empty())
        return "all kernels";
    if (patterns.size() > 1)
        return "chosen tensors";
    return patterns.front() == "*" ? "all tensors" : qt(patterns.front());
}

} // namespace

void useNoise(Document& document, const NoiseChoice& noise) {
    if (noise.name != document.view().comparison.noise.name)
        document.changeView([&](View& view) { view.comparison.noise = noise; });
}

NoiseControls::NoiseControls(Document& document, Messages& messages, QGridLayout* grid, int row)
    : QObject(grid), document_(document), messages_(messages), slider_(new ScaleSlider),
      redraw_(makeButton("redraw", "&Redraw", "Take another draw of the weight noise.", "redraw")) {
    noise_ = makeCombo("noise", "Weight noise", [this](const QString& name) {
        document_.changeView([&](View& view) {
            if (NoiseChoice& noise = view.comparison.noise; noise.name != name.toStdString())
                noise = {name.toStdString(), {}, noise.tensors};
        });
    });
    for (const NoiseModel& model : allNoiseModels())
        addExplainedItem(noise_, qt(model.title), qt(model.name), qt(model.help));
    nameControl(slider_, "noiseSlider", "Weight noise level");
    connect(slider_, &ScaleSlider::amountMoved, this, &NoiseControls::setLevel);
    symbol_ = labelFor(slider_, "σ");
    field_ = makeNumberField("noiseField", "The noise level as a number",
                             [this](const QString& text) { enterLevel(text); });

    connect(redraw_, &QPushButton::clicked, this,
            [this] { document_.changeView([](View& view) { ++view.comparison.trial; }); });

    grid->addWidget(labelFor(noise_, "Weight &noise"), row, 0);
    tensors_ = new QLabel;
    tensors_->setObjectName("noisyTensors");
    tensors_->setTextFormat(Qt::PlainText);
    tensors_->setToolTip("The Weights page chooses the tensors.");
    followFont(tensors_, [this] { tensors_->setFixedWidth(9 * tensors_->fontMetrics().height()); });
    auto* choice = new QHBoxLayout;
    choice->setSpacing(6);
    choice->addWidget(noise_, 1);
    choice->addWidget(tensors_);
    grid->addLayout(choice, row, 1, 1, 2);
    int column = 3;
    for (QWidget* widget : std::initializer_list<QWidget*>{symbol_, slider_, field_, redraw_})
        grid->addWidget(widget, row, column++);
    connect(&document, &Document::viewChanged, this, &NoiseControls::refresh);
    refresh();
}

void NoiseControls::setLevel(double level) {
    document_.changeView([&](View& view) { view.comparison.level = level; });
}

void NoiseControls::pickLevel(const NoiseChoice& noise, double level) {
    useNoise(document_, noise);
    setLevel(std::ranges::count(document_.noiseScale().grid, level) > 0
                 ? level
                 : roundLevel(document_.view().comparison.noise.model().unit, level));
}

void NoiseControls::enterLevel(const QString& text) {
    messages_.dismiss("typing");
    try {
        const LevelUnit& unit = document_.view().comparison.noise.model().unit;
        const double level = text.isEmpty() ? 0 : unit.parse(QString(text).replace(',', '.').toStdString());
        if (unit.kind == LevelUnit::Kind::Share && !text.endsWith('%') && level >= 1 &&
            level > 2 * document_.noiseScale().largest())
            messages_.post(
                "typing",
                {Notice::Level::Info,
                 QString("A level of %1 is %2%, far past where this model breaks: did you mean %1%?")
                     .arg(level)
                     .arg(100 * level),
                 QString("Use %1%").arg(level), [this, level] { setLevel(level / 100); }});
        else
            setLevel(level);
    } catch (const InputError& error) {
        messages_.post("typing", {Notice::Level::Info, qt(error.what())});
    }
    refresh();
}

void NoiseControls::refresh() {
    const ComparisonRequest& view = document_.view().comparison;
    for (QWidget* widget : std::initializer_list<QWidget*>{noise_, slider_, field_})
        setExcuse(widget, document_.study() ? "" : "No model is open yet.");
    selectItem(noise_, qt(view.noise.name));
    const LevelUnit& unit = view.noise.model().unit;
    const Axis axis = noiseAxis(document_.noiseScale().grid, unit);
    slider_->setAxis(axis, [&unit](double level) { return roundLevel(unit, level); }, 0);
    symbol_->setText(qt(unit.symbol));
    const QString tensors = describeTensors(view.noise.tensors);
    tensors_->setText(
        "on " + tensors_->fontMetrics().elidedText(tensors, Qt::ElideMiddle, tensors_->width() * 5 / 6));
    field_->setToolTip(qt(unit.symbol + ": " + unit.meaning + ". Or off."));
    slider_->showAmount(view.level);
    if (const QString text = axis.format(view.level); field_->text() != text)
        field_->setText(text);
    slider_->setAccessibleDescription(field_->text());
    noise_->setToolTip("<p>" + qt(view.noise.model().help));
    if (!view.noise.model().isRandom)
        setExcuse(redraw_, "This change to the weights is not random, so there is no other draw.");
    else
        setExcuse(redraw_, view.level == 0 ? "The weight noise is off. Drag its slider first." : "");
}

} // namespace jostle
