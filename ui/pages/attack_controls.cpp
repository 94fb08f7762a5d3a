#include "pages/attack_controls.h"

#include "figures/sweep_axes.h"
#include "figures/theme.h"
#include "io/text.h"
#include "pages/corruption_controls.h"
#include "widgets/controls.h"
#include "widgets/explained_combo.h"
#include "widgets/messages.h"
#include "widgets/scale_slider.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

const QString corruptionEntry = "corruption";

double roundPlainly(double value) {
    return roundToDigits(value, 2);
}

/// Rounds to two digits of grey levels, and to a whole level where one is near, since those survive saving.
double roundToLevels(double eps) {
    const double levels = 255 * eps;
    const bool nearWhole = std::abs(levels - std::round(levels)) < 0.04 * levels;
    return (nearWhole ? std::round(levels) : roundPlainly(levels)) / 255;
}

void chooseAttack(AttackChoice& choice, const Attack& attack) {
    if (choice.name == attack.name)
        return;
    choice.name = attack.name;
    choice.settings.clear();
    if (!attack.takes(choice.norm))
        choice.norm = attack.norms.front();
}

} // namespace

void useNorm(Document& document, const AttackChoice& attack) {
    if (attack.norm != document.view().comparison.attack.norm)
        document.changeView([&](View& view) { view.comparison.attack = attack; });
}

AttackControls::AttackControls(Document& document, Messages& messages, QGridLayout* grid, int row,
                               Offer offer)
    : QObject(grid), document_(document), messages_(messages), besideAttack_(new QHBoxLayout),
      slider_(new ScaleSlider) {
    const bool offersCorruptions = offer == Offer::AttacksAndCorruptions;
    attack_ = makeCombo("attack", offersCorruptions ? "Attack or corruption" : "Attack",
                        [this](const QString& name) { choose(name); });
    if (offersCorruptions)
        addExplainedItem(attack_, "Corruption", corruptionEntry,
                         "No adversary, but noise, blur, weather, JPEG or rotation.");
    for (const Attack& attack : allAttacks())
        addExplainedItem(attack_, qt(attack.title), qt(attack.name), qt(attack.help));
    norm_ =
        makeCombo("norm", "Norm", [this](const QString& name) { chooseNorm(normNamed(name.toStdString())); });
    QStringList meanings;
    for (const Norm* norm : allNorms()) {
        norm_->addItem(qt(norm->title()), qt(norm->name()));
        meanings << qt(fmt::format("In {}, ε is {}.", norm->title(), norm->meaning("pixel")));
    }
    norm_->setToolTip(meanings.join('\n'));

    nameControl(slider_, "epsSlider", "Attack strength ε");
    connect(slider_, &ScaleSlider::amountMoved, this, &AttackControls::setEps);
    field_ = makeNumberField("epsField", "ε as a number", [this](const QString& text) { enterEps(text); });
    field_->setToolTip("In pixels of 0..1, such as 8/255 or 0.03.");

    grid->addWidget(labelFor(attack_, offersCorruptions ? "Im&age" : "&Attack"), row, 0);
    grid->addWidget(attack_, row, 1);
    auto* beside = new QWidget;
    beside->setLayout(besideAttack_);
    besideAttack_->setContentsMargins(0, 0, 0, 0);
    besideAttack_->setSpacing(6);
    besideAttack_->addWidget(norm_);
    cells_ = {beside, labelFor(slider_, "ε"), slider_, field_};
    for (int column = 2; QWidget * cell : cells_) {
        keepRoomWhenHidden(cell);
        grid->addWidget(cell, row, column++);
    }
    if (offersCorruptions)
        corruptions_ = new CorruptionControls(document, messages, grid, row);
    connect(&document, &Document::viewChanged, this, &AttackControls::refresh);
    refresh();
}

void AttackControls::addBesideAttack(QWidget* control) {
    besideAttack_->addWidget(control);
    if (control->focusPolicy() != Qt::NoFocus)
        QWidget::setTabOrder(norm_, control);
}

bool AttackControls::isInLevels() const {
    return document_.view().comparison.attack.norm->boundsEachValue() && document_.study() &&
           document_.study()->classifier.preprocessing.bounded;
}

double AttackControls::rounded(double eps) const {
    if (isInLevels())
        return roundToLevels(eps);
    return roundPlainly(document_.view().comparison.attack.norm->countsValues() ? std::round(eps) : eps);
}

void AttackControls::chooseNorm(const Norm* norm) {
    const Attack& before = attackNamed(document_.view().comparison.attack.name);
    const std::vector<const Attack*> able = attacksIn(norm);
    const Attack& after = before.takes(norm) ? before : *able.front();
    document_.changeView([&](View& view) {
        chooseAttack(view.comparison.attack, after);
        view.comparison.attack.norm = norm;
    });
    if (&after == &before)
        return;
    std::vector<std::string> titles;
    std::ranges::transform(able, std::back_inserter(titles), &Attack::title);
    messages_.post("norm", {Notice::Level::Info,
                            qt(fmt::format("{} doesn't work in {}, so the attack is now {}. These do: {}.",
                                           before.title, norm->title(), after.title, join(titles)))});
}

void AttackControls::choose(const QString& name) {
    if (name == corruptionEntry) {
        corruptions_->turnOn();
        refresh();
        return;
    }
    document_.changeView([&](View& view) {
        chooseAttack(view.comparison.attack, attackNamed(name.toStdString()));
        if (corruptions_ != nullptr)
            view.comparison.corruption = {};
    });
}

void AttackControls::setEps(double eps) {
    document_.changeView([&](View& view) { view.comparison.eps = eps; });
}

void AttackControls::pickEps(const AttackChoice& attack, double eps) {
    useNorm(document_, attack);
    const bool isMeasured = std::ranges::count(document_.epsScale().grid, eps) > 0;
    if (isMeasured)
        setEps(eps);
    else
        setEps(rounded(eps));
}

void AttackControls::enterEps(const QString& text) {
    messages_.dismiss("typing");
    double eps = 0;
    try {
        eps = typedNumber(text);
        checkEps(eps, document_.view().comparison.attack.norm,
                 document_.study()->classifier.preprocessing.bounded);
        setEps(eps);
    } catch (const InputError& error) {
        Notice notice{Notice::Level::Info, qt(error.what())};
        if (isInLevels() && eps > 1 && eps <= 255) {
            notice.remedy = QString("Use %1/255").arg(eps);
            notice.apply = [this, eps] { setEps(eps / 255); };
        }
        messages_.post("typing", notice);
    }
    refresh();
}

void AttackControls::refresh() {
    const ComparisonRequest& view = document_.view().comparison;
    for (QWidget* widget : std::initializer_list<QWidget*>{attack_, norm_, slider_, field_})
        setExcuse(widget, document_.whyNotExplore());
    const bool isCorrupted = corruptions_ != nullptr && view.corruption.isOn();
    selectItem(attack_, isCorrupted ? corruptionEntry : qt(view.attack.name));
    attack_->setToolTip("<p>" + attack_->currentData(Qt::ToolTipRole).toString());
    for (QWidget* cell : cells_)
        cell->setVisible(!isCorrupted);
    selectItem(norm_, qt(view.attack.norm->name()));

    const Axis axis = epsAxis(document_.epsScale().grid, view.attack.norm);
    slider_->setAxis(axis, [this](double eps) { return rounded(eps); }, isInLevels() ? 1.0 / 255 : 0);
    slider_->showAmount(view.eps);
    if (const QString text = axis.format(view.eps); field_->text() != text)
        field_->setText(text);
    slider_->setAccessibleDescription(field_->text());
}

} // namespace jostle
