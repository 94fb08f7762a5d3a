#include "window/headline.h"

#include "figures/theme.h"
#include "io/text.h"
#include "widgets/controls.h"

#include <QLocale>
#include <QPainter>

#include <algorithm>

namespace jostle {
namespace {

constexpr double headlineScale = 1.6;
constexpr double captionScale = 0.92;
// These widths are in lines of text. The usual captions fit them, so that the cells hold still during a drag.
constexpr double cleanWidth = 6.2;
constexpr double answerWidth = 8.8;
constexpr double basisWidth = 10;

QString withSeparators(size_t count) {
    return QLocale(QLocale::English).toString(static_cast<qulonglong>(count));
}

QString valueText(const std::optional<Score>& score) {
    if (!score)
        return "…";
    if (score->samples == 0)
        return QString("≈%1%").arg(qRound(100 * score->value));
    return QString::number(100 * score->value, 'f', 1) + '%';
}

/// Says what was measured, and on how many samples. `scored` is 0 if the numbers have no count in common.
QString basisOf(const Study& study, size_t scored) {
    const SampleSet& set = study.samples;
    if (set.size() == 1)
        return qt(fmt::format("Probability\nof the {}'s class", set.noun()));
    QString count = qt(counted(set.size(), set.noun()));
    if (scored > 0 && scored < set.size())
        count.prepend(withSeparators(scored) + " of ");
    QString measure = study.isLabelled() ? "Accuracy" : "Agreement";
    if (study.classifier.heads.size() > 1)
        measure += " of " + qt(study.head().name);
    return measure + (study.isLabelled() ? "\n" : " (no labels)\n") + count;
}

} // namespace

Headline::Headline(Workspace& work) : work_(work) {
    nameControl(this, "headline", "The accuracy at the current settings");
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    setToolTip(
        "<p>The set's accuracy at the sliders. The attack on a set is untargeted, and noise gives the "
        "mean of "
        "its trials. With both, the attack is made on the loaded weights unless Options says otherwise, so "
        "noise can blunt it. A number with ≈ is read off the curve, until the slider rests and it has been "
        "measured.");
    // This comes after the jobs have let go of the earlier study's results.
    connect(&work.document, &Document::opened, this, [this] {
        clean_.reset();
        refresh();
    });
    for (const LiveJob* job : work.jobs())
        connect(job, &LiveJob::changed, this, &Headline::refresh);
}

void Headline::showAnswers(const std::vector<LiveAnswer::Under>& wanted) {
    shown_.clear();
    for (LiveAnswer& answer : work_.answers()) {
        const bool isWanted = std::ranges::count(wanted, answer.under()) > 0;
        if (isWanted)
            shown_.push_back(&answer);
        answer.setWatched(isWanted);
    }
    updateGeometry();
    refresh();
}

/// Keeps the clean score of the most samples so far, since another attack starts its curve afresh.
void Headline::updateCleanScore() {
    // The score of a lone image depends on the class that it is given.
    if (!work_.document.canExplore() || work_.document.study()->samples.size() == 1)
        clean_.reset();
    for (const Curve* curve : {&work_.live<NoiseKind>().run<NoiseKind>().resultSoFar(),
                               &work_.live<CurveKind>().run<CurveKind>().resultSoFar(),
                               &work_.live<CorruptionKind>().run<CorruptionKind>().resultSoFar().overall}) {
        const std::optional<Score> score = scoreAt(*curve, 0);
        const bool isOfTheSet =
            curve->measure != Curve::Measure::Probability || work_.document.study()->samples.size() == 1;
        if (score && isOfTheSet && score->samples >= clean_.value_or(Score()).samples)
            clean_ = score;
    }
}

QString Headline::captionOf(const LiveAnswer& answer) const {
    const ComparisonRequest& sliders = work_.document.view().comparison;
    if (answer.under() == LiveAnswer::Under::Attack && sliders.corruption.isOn())
        return qt(sliders.corruption.description()).remove("severity ");
    if (answer.under() == LiveAnswer::Under::Attack)
        return qt(fmt::format("{} at {}", attackNamed(sliders.attack.name).title,
                              sliders.attack.norm->format(sliders.eps)));
    if (answer.under() == LiveAnswer::Under::Both)
        return "Attack and noise";
    return sliders.level == 0 ? "Weight noise off"
                              : qt("Weight noise " + sliders.noise.model().unit.format(sliders.level));
}

std::optional<Score> Headline::scoreOf(const LiveAnswer& answer) const {
    if (!answer.applies())
        return clean_;
    // The gallery attacks every image in full, so the headline counts its very tiles once it has them all.
    const LiveExperiment& gallery = work_.live<GalleryKind>();
    const ComparisonRequest& sliders = work_.document.view().comparison;
    if (answer.under() == LiveAnswer::Under::Attack && gallery.state() == LiveJob::State::Done &&
        work_.document.study()->samples.size() > 1) {
        const Run<GalleryKind>& run = gallery.run<GalleryKind>();
        if (run.request == GalleryRequest::of(sliders))
            return Score{run.result->accuracy(), run.result->pairs.size()};
    }
    return answer.score();
}

void Headline::refresh() {
    std::vector<std::pair<QString, std::optional<Score>>> scores;
    updateCleanScore();
    const std::optional<Score> clean = clean_;
    if (work_.document.canExplore() && !shown_.empty()) {
        scores.emplace_back(work_.document.study()->request.hardware.isOn() ? "Under rules" : "Clean", clean);
        for (const LiveAnswer* answer : shown_)
            if (answer->under() != LiveAnswer::Under::Both || answer->applies())
                scores.emplace_back(captionOf(*answer), scoreOf(*answer));
    }
    const size_t cleanCount = clean ? clean->samples : 0;
    const bool countsDiffer = std::ranges::any_of(scores, [&](const auto& each) {
        return each.second && each.second->samples > 0 && each.second->samples != cleanCount;
    });

    std::vector<Cell> cells;
    QStringList spoken;
    for (const auto& [caption, score] : scores) {
        const bool isMeasured = score && score->samples > 0;
        cells.push_back(
            {.caption = caption,
             .value = valueText(score),
             .footnote = isMeasured && countsDiffer ? " of " + withSeparators(score->samples) : QString(),
             .isMeasured = isMeasured,
             .isLoss = score && clean && score->value < clean->value - 0.01});
        spoken << caption + ": " + cells.back().value + cells.back().footnote;
    }
    const QString basis =
        cells.empty() ? QString() : basisOf(*work_.document.study(), countsDiffer ? 0 : cleanCount);
    if (cells == cells_ && basis == basis_)
        return;
    cells_ = cells;
    basis_ = basis;
    spoken << QString(basis).replace('\n', ' ');
    setAccessibleDescription(spoken.join(". "));
    update();
}

QSize Headline::sizeHint() const {
    const double lines = cleanWidth + answerWidth * static_cast<double>(shown_.size()) + basisWidth;
    return {shown_.empty() ? 0 : qRound(lines * fontMetrics().height()),
            qRound((headlineScale + captionScale) * fontMetrics().height())};
}

QSize Headline::minimumSizeHint() const {
    // The last cell's caption can be cut short.
    return sizeHint() - QSize(qRound(basisWidth / 2 * fontMetrics().height()), 0);
}

void Headline::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme = Theme::of(palette());
    const QFont large = boldFont(scaledFont(font(), headlineScale));
    const QFont small = scaledFont(font(), captionScale);
    const QFontMetricsF ofLarge(large);
    const QFontMetricsF ofSmall(small);
    const double line = fontMetrics().height();
    const double baseline = height() - ofLarge.descent() + 1;

    QPainter painter(this);
    double left = 4;
    for (const Cell& cell : cells_) {
        const double valueWidth = ofLarge.horizontalAdvance(cell.value);
        painter.setFont(large);
        painter.setPen(cell.isLoss ? theme.bad() : theme.text);
        painter.setOpacity(cell.isMeasured ? 1 : 0.6);
        painter.drawText(QPointF(left, baseline), cell.value);
        painter.setOpacity(1);
        painter.setFont(small);
        painter.setPen(theme.muted());
        painter.drawText(QPointF(left, ofSmall.ascent()), cell.caption);
        painter.drawText(QPointF(left + valueWidth, baseline), cell.footnote);

        const double least = (&cell == cells_.data() ? cleanWidth : answerWidth) * line;
        const double needed = std::max(ofSmall.horizontalAdvance(cell.caption),
                                       valueWidth + ofSmall.horizontalAdvance(cell.footnote));
        left += std::max(least, needed + 0.8 * line);
    }
    painter.setFont(small);
    painter.setPen(theme.muted());
    painter.drawText(QPointF(left, ofSmall.ascent()),
                     ofSmall.elidedText(basis_.section('\n', 0, 0), Qt::ElideRight, width() - left));
    painter.setPen(theme.text);
    painter.drawText(QPointF(left, baseline), basis_.section('\n', 1));
}

} // namespace jostle
