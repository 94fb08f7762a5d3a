#include "pages/explore_controls.h"

#include "figures/curve_plots.h"
#include "pages/options_dialog.h"
#include "widgets/banners.h"
#include "widgets/controls.h"
#include "widgets/scale_slider.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

const QString typingTopic = "typing";

double roundPlainly(double value) {
    return roundToDigits(value, 2);
}

/// To two digits of grey levels, and to a whole level where one is near, since those survive saving.
double roundToLevels(double eps) {
    const double levels = 255 * eps;
    const bool nearWhole = std::abs(levels - std::round(levels)) < 0.04 * levels;
    return (nearWhole ? std::round(levels) : roundPlainly(levels)) / 255;
}

bool isInLevels(const Document& document) {
    return document.view().comparison.attack.norm == Norm::Linf && document.study() &&
           document.study()->classifier.preprocessing.bounded;
}

QLabel* labelFor(QWidget* buddy, const QString& text) {
    auto* label = new QLabel(text);
    label->setBuddy(buddy);
    return label;
}

} // namespace

ExploreControls::ExploreControls(Document& document, Banners& banners)
    : document_(document), banners_(banners) {
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(4, 2, 0, 0);
    grid->setVerticalSpacing(3);
    grid->setColumnStretch(4, 1);
    addAttackRow(grid);
    addNoiseRow(grid);
    for (QLineEdit* field : {epsField_, levelField_}) {
        field->setAlignment(Qt::AlignRight);
        field->setFixedWidth(fontMetrics().horizontalAdvance("0.00055/255") + 12);
    }
    connect(&document, &Document::viewChanged, this, &ExploreControls::refresh);
    refresh();
}

void ExploreControls::addAttackRow(QGridLayout* grid) {
    attack_ = makeCombo("attack", "Attack", [this](const QString& name) {
        document_.changeView([&](View& view) {
            if (AttackChoice& attack = view.comparison.attack; attack.name != name.toStdString())
                attack = {name.toStdString(), attack.norm, {}, attack.precision};
        });
    });
    for (const Attack& attack : allAttacks()) {
        attack_->addItem(qt(attack.title), qt(attack.name));
        attack_->setItemData(attack_->count() - 1, qt(attack.help), Qt::ToolTipRole);
    }
    norm_ = makeCombo("norm", "Norm", [this](const QString& name) {
        document_.changeView(
            [&](View& view) { view.comparison.attack.norm = normNamed(name.toStdString()); });
    });
    norm_->addItem("L∞", "linf");
    norm_->addItem("L2", "l2");
    norm_->setToolTip("L∞ bounds the change to each pixel; L2 bounds the length of the whole change.");
    epsSlider_ = new ScaleSlider;
    nameControl(epsSlider_, "epsSlider", "Attack strength ε");
    connect(epsSlider_, &ScaleSlider::amountMoved, this, &ExploreControls::setEps);
    epsField_ = makeField("epsField", "ε as a number", [this](const QString& text) { enterEps(text); });
    epsField_->setToolTip("In pixels of 0..1, such as 8/255 or 0.03.");

    auto* options = new QPushButton("&Options…");
    nameControl(options, "optionsButton", "Options");
    auto* dialog = new OptionsDialog(document_, this);
    connect(options, &QPushButton::clicked, dialog, [this, dialog] {
        // Over the sidebar, so that the effect of a change stays in view.
        if (!dialog->testAttribute(Qt::WA_Moved))
            dialog->move(window()->geometry().topLeft() + QPoint(8, 32));
        dialog->show();
        dialog->activateWindow();
    });
    int column = 0;
    for (QWidget* widget :
         std::initializer_list<QWidget*>{labelFor(attack_, "&Attack"), attack_, norm_,
                                         labelFor(epsSlider_, "ε"), epsSlider_, epsField_, options})
        grid->addWidget(widget, 0, column++);
}

void ExploreControls::addNoiseRow(QGridLayout* grid) {
    noise_ = makeCombo("noise", "Weight noise", [this](const QString& name) {
        document_.changeView([&](View& view) {
            if (NoiseChoice& noise = view.comparison.noise; noise.name != name.toStdString())
                noise = {name.toStdString(), {}, noise.tensors};
        });
    });
    for (const NoiseModel& model : allNoiseModels()) {
        noise_->addItem(qt(model.title), qt(model.name));
        noise_->setItemData(noise_->count() - 1, qt(model.help), Qt::ToolTipRole);
    }
    levelSlider_ = new ScaleSlider;
    nameControl(levelSlider_, "noiseSlider", "Weight noise level σ");
    connect(levelSlider_, &ScaleSlider::amountMoved, this, &ExploreControls::setLevel);
    levelField_ = makeField("noiseField", "σ as a number", [this](const QString& text) { enterLevel(text); });
    levelField_->setToolTip("A share of each tensor's root mean square, such as 5% or 0.05.");
    auto* redraw = new QPushButton("&Redraw");
    nameControl(redraw, "redraw", "Redraw the noise");
    redraw->setToolTip("Take another draw of the weight noise.");
    connect(redraw, &QPushButton::clicked, this,
            [this] { document_.changeView([](View& view) { ++view.comparison.trial; }); });
    redraw_ = redraw;

    grid->addWidget(labelFor(noise_, "&Noise"), 1, 0);
    grid->addWidget(noise_, 1, 1, 1, 2);
    int column = 3;
    for (QWidget* widget :
         std::initializer_list<QWidget*>{labelFor(levelSlider_, "σ"), levelSlider_, levelField_, redraw})
        grid->addWidget(widget, 1, column++);
}

bool ExploreControls::isDragging() const {
    return epsSlider_->isSliderDown() || levelSlider_->isSliderDown();
}

void ExploreControls::setEps(double eps) {
    document_.changeView([&](View& view) { view.comparison.eps = eps; });
}

void ExploreControls::setLevel(double level) {
    document_.changeView([&](View& view) { view.comparison.level = level; });
}

void ExploreControls::pickEps(double eps) {
    const bool measured = std::ranges::count(document_.epsScale().grid, eps) > 0;
    setEps(measured ? eps : isInLevels(document_) ? roundToLevels(eps) : roundPlainly(eps));
}

void ExploreControls::pickLevel(double level) {
    setLevel(std::ranges::count(document_.noiseScale().grid, level) > 0 ? level : roundPlainly(level));
}

void ExploreControls::enterEps(const QString& text) {
    banners_.dismiss(typingTopic);
    double eps = 0;
    try {
        eps = typedNumber(text);
        checkEps(eps, document_.view().comparison.attack.norm,
                 document_.study()->classifier.preprocessing.bounded);
        setEps(eps);
    } catch (const InputError& error) {
        Notice notice{Notice::Level::Warning, qt(error.what())};
        if (eps > 1 && eps <= 255) {
            notice.remedy = QString("Use %1/255").arg(eps);
            notice.apply = [this, eps] { setEps(eps / 255); };
        }
        banners_.post(typingTopic, notice);
    }
    refresh();
}

void ExploreControls::enterLevel(const QString& text) {
    banners_.dismiss(typingTopic);
    try {
        const double level =
            text.isEmpty() || text.compare("off", Qt::CaseInsensitive) == 0 ? 0 : typedNumber(text);
        checkNoiseLevel(level);
        if (!text.endsWith('%') && level >= 1 && level > 2 * document_.noiseScale().largest())
            banners_.post(
                typingTopic,
                {Notice::Level::Warning,
                 QString("A level of %1 is %2%, far past where this model breaks: did you mean %1%?")
                     .arg(level)
                     .arg(100 * level),
                 QString("Use %1%").arg(level), [this, level] { setLevel(level / 100); }});
        else
            setLevel(level);
    } catch (const InputError& error) {
        banners_.post(typingTopic, {Notice::Level::Warning, qt(error.what())});
    }
    refresh();
}

void ExploreControls::refresh() {
    const ComparisonRequest& view = document_.view().comparison;
    setEnabled(document_.canExplore());
    selectItem(attack_, qt(view.attack.name));
    selectItem(norm_, qt(nameOf(view.attack.norm)));
    selectItem(noise_, qt(view.noise.name));

    const Axis eps = epsAxis(document_.epsScale().grid, view.attack.norm);
    const Axis levels = noiseAxis(document_.noiseScale().grid);
    const bool inLevels = isInLevels(document_);
    epsSlider_->setAxis(eps, inLevels ? roundToLevels : roundPlainly, inLevels ? 1.0 / 255 : 0);
    epsSlider_->showAmount(view.eps);
    levelSlider_->setAxis(levels, roundPlainly, 0);
    levelSlider_->showAmount(view.level);
    for (const auto& [field, text] :
         {std::pair(epsField_, eps.format(view.eps)), std::pair(levelField_, levels.format(view.level))})
        if (field->text() != text)
            field->setText(text);
    epsSlider_->setAccessibleDescription(epsField_->text());
    levelSlider_->setAccessibleDescription(levelField_->text());
    redraw_->setEnabled(view.level > 0);
}

} // namespace jostle
