#include "figures/triptych.h"

#include "experiments/common/scales.h"
#include "exports/saved_image.h"
#include "figures/colour_maps.h"
#include "figures/pictures.h"
#include "io/text.h"
#include "study/features.h"

#include <QLocale>
#include <QPainter>

#include <cmath>

namespace jostle {
namespace {

/// Under a corruption, the norm of the attack that is set aside means nothing.
bool isSparse(const ComparisonRequest& request) {
    return request.attack.norm->isSparse() && !request.corruption.isOn();
}

std::string verdictSentence(const Study& study, const Comparison& comparison) {
    const Head& head = study.head();
    const auto called = [&](int index) {
        return index < 0 ? "not finite" : "“" + head.classes[static_cast<size_t>(index)] + "”";
    };
    const auto answer = [&](const Prediction& prediction) {
        const std::vector<float>& logits = prediction[study.headIndex];
        return head.predictedClass(logits) < 0 ? "not finite" : "“" + head.answerName(logits) + "”";
    };
    const int before = head.predictedClass(comparison.clean[study.headIndex]);
    const int after = head.predictedClass(comparison.attacked[study.headIndex]);
    const std::optional<int> target = comparison.target();
    std::string aim = !target            ? ""
                      : after == *target ? ", the target"
                                         : ", not the target " + called(*target);
    const std::vector<Aim>& aims = comparison.goal.aims;
    if (aims.size() > 1)
        aim += fmt::format("; {} of {} heads fooled",
                           std::ranges::count_if(aims,
                                                 [&](const Aim& each) {
                                                     return Goal{{each}}.isMetBy(study.classifier.heads,
                                                                                 comparison.attacked);
                                                 }),
                           aims.size());
    switch (comparison.verdict) {
    case Verdict::Fooled:
        return fmt::format("{} became {}{}.", answer(comparison.clean), answer(comparison.attacked), aim);
    case Verdict::NoiseAlone:
        return fmt::format("The weight noise alone changes the answer; it is now {}{}.",
                           answer(comparison.attacked), aim);
    case Verdict::AlreadyWrong:
        return fmt::format("The model takes this {} for {} before any {}.", called(comparison.label()),
                           answer(comparison.clean),
                           comparison.request.corruption.isOn() ? "corruption" : "attack");
    case Verdict::Held:
        break;
    }
    return fmt::format("The answer is {} {}{}.", after == before ? "still" : "now",
                       answer(comparison.attacked), aim);
}

std::vector<std::pair<QString, QString>> measuresOf(const Study& study, const Comparison& comparison) {
    const Distance& distance = comparison.distance;
    const bool pixels = study.classifier.preprocessing.bounded;
    const std::string linf = pixels && distance.linf > 0 ? fmt::format("{:.3g}/255", 255 * distance.linf)
                                                         : fmt::format("{:.3g}", distance.linf);
    const bool isPicture = pixels && !study.samples.areFeatures;
    std::vector<std::pair<QString, QString>> rows;
    if (isSparse(comparison.request)) {
        rows = {{"L0", qt(counted(distance.l0, "value"))}, {"L1", qt(l1Norm()->format(distance.l1))}};
        if (isPicture)
            rows.emplace_back("L∞", qt(linf));
    } else {
        rows = {{"L∞", qt(linf)}, {"L2", qt(fmt::format("{:.3g}", distance.l2))}};
        if (isPicture)
            rows.emplace_back(
                "PSNR", std::isfinite(distance.psnr) ? qt(fmt::format("{:.1f} dB", distance.psnr)) : "∞");
    }
    if (comparison.request.level != 0) {
        rows.emplace_back(
            "Weights changed",
            QLocale(QLocale::English).toString(static_cast<qulonglong>(comparison.change.weights)));
        const double snr = comparison.change.snr();
        const QString endless = snr > 0 ? "∞" : "−∞";
        rows.emplace_back("Weight SNR", std::isfinite(snr) ? qt(fmt::format("{:.1f} dB", snr)) : endless);
    }
    return rows;
}

std::string captionOf(const Study& study, const Comparison& comparison) {
    const ComparisonRequest& request = comparison.request;
    std::vector<std::string> parts{
        modelTitle(study.request), study.samples.name(request.sample),
        fmt::format("{}, ε = {}", request.attack.title(), request.attack.norm->format(request.eps))};
    if (request.corruption.isOn())
        parts.back() = request.corruption.description();
    else if (request.mask)
        parts.emplace_back("within a mask");
    if (request.level != 0)
        parts.push_back(fmt::format(
            "weight noise: {}, {}{}", request.noise.title(), request.noise.model().unit.format(request.level),
            request.attackerSeesNoise && !request.corruption.isOn() ? ", seen by the attacker" : ""));

    return join(parts, " · ");
}

std::vector<Bar> barsOf(const Study& study, const Comparison& comparison, const Prediction& prediction,
                        std::optional<int> explained) {
    const std::vector<Head>& heads = study.classifier.heads;
    const size_t count = topCount - std::min<size_t>(heads.size() - 1, 2);
    std::vector<Bar> bars = topBars(study.head(), prediction[study.headIndex], comparison.label(),
                                    explained ? explained : comparison.target(), count);
    for (Bar& bar : bars) {
        // The head comes last, since the end of a long label is cut off.
        if (heads.size() > 1)
            bar.label += qt(" · " + study.head().name);
        // The bars of a multi-label head are labels, and no classes.
        if (bar.classIndex)
            bar.mark = QString(bar.classIndex == comparison.target() ? " ◎" : "") +
                       (bar.classIndex == explained ? " ◀" : "");
    }
    const Goal all = goalFor(study, comparison.request.sample, comparison.clean, true);
    for (size_t head = 0; head < heads.size(); ++head)
        if (const auto aim = std::ranges::find(all.aims, head, &Aim::head); head != study.headIndex)
            bars.push_back(headBar(heads[head], prediction[head],
                                   aim == all.aims.end() ? std::nullopt : std::optional(aim->label)));
    return bars;
}

void showExplanation(Triptych& triptych, const Study& study, const Explanation& explanation) {
    const bool cam = explanation.method == ExplanationRequest::Method::GradCam;
    std::vector<float> values = explanation.original.values;
    values.insert(values.end(), explanation.adversarial.values.begin(), explanation.adversarial.values.end());
    // One scale for both maps. A few pixels of a gradient dwarf the rest, so there the top hundredth
    // saturates.
    const auto top = values.end() - 1 - (cam ? 0 : std::ssize(values) / 100);
    std::ranges::nth_element(values, top);
    const float full = *top > 0 ? *top : std::max(std::ranges::max(values), 1e-30F);

    Tensor change = explanation.adversarial;
    std::ranges::transform(change.values, explanation.original.values, change.values.begin(), std::minus());
    const QImage original = triptych.pictures[0];
    triptych.pictures = {
        mapPicture(explanation.original, 0, full, heatColour, cam ? original : QImage()),
        mapPicture(change, -full, full, divergingColour, cam ? original : QImage()),
        mapPicture(explanation.adversarial, 0, full, heatColour, cam ? triptych.pictures[2] : QImage())};
    const QString name = qt(study.head().classes[static_cast<size_t>(explanation.classIndex)]);
    triptych.titles[0] = QString("%1 of “%2”").arg(cam ? "Grad-CAM" : "Saliency", name);
    triptych.titles[1] = "Blue lost, orange gained";
    triptych.caption += QString(" · %1").arg(triptych.titles[0]);
}

void showFeatures(Triptych& triptych, const Study& study, const std::vector<float>& before,
                  const std::vector<float>& after) {
    triptych.pictures = {};
    triptych.titles[1] = "Change";
    if (const std::optional<SignalShape> shape = signalShapeOf(study.classifier.input().shape)) {
        triptych.signal = compareSignals(*shape, before, after);
        return;
    }
    std::vector<float> change = after;
    std::ranges::transform(change, before, change.begin(), std::minus());
    QStringList names;
    for (size_t i = 0; i < before.size(); ++i)
        names << qt(featureName(study, i));
    const auto [least, most] = std::ranges::minmax({std::ranges::min(before), std::ranges::max(before),
                                                    std::ranges::min(after), std::ranges::max(after), 0.0F});
    const auto reach = static_cast<float>(linfNorm()->length(change));
    const std::vector<size_t> order = mostChangedFirst(change);
    triptych.features = {{{names, before, least, most, false, order},
                          {names, change, -reach, reach, true, order},
                          {names, after, least, most, false, order}}};
}

/// Returns the size of each pane's picture or list of features.
QSize paneSizeIn(const QSizeF& room, const Triptych& triptych, const QFont& font) {
    const double line = QFontMetricsF(font).height();
    if (triptych.signal)
        return room.boundedTo({room.width(), room.width()}).expandedTo({1, line}).toSize();
    if (!triptych.showsFeatures()) {
        const QSizeF shape =
            triptych.pictures[0].isNull() ? QSizeF(1, 1) : QSizeF(triptych.pictures[0].size());
        return shape.scaled(room, Qt::KeepAspectRatio).expandedTo({1, line}).toSize();
    }
    // One column is easiest to read, so more are used only where the height runs out.
    const FeatureBars& bars = triptych.features[0];
    const double oneColumn = featureBarsHeight(bars, 0, font);
    const double width = std::floor(std::min(room.width(), (oneColumn <= room.height() ? 16 : 26) * line));
    return QSizeF(width, std::min(oneColumn, room.height())).expandedTo({1, line}).toSize();
}

void paintMeasuresInALine(QPainter& painter, const QRectF& frame, const Triptych& triptych,
                          const Theme& theme) {
    const QFontMetricsF metrics(painter.font());
    const double gap = metrics.height();
    double width = -gap;
    for (const auto& [name, value] : triptych.measures)
        width += metrics.horizontalAdvance(name + ' ' + value) + gap;
    QRectF rest = frame;
    rest.setLeft(frame.center().x() - width / 2);
    for (const auto& [name, value] : triptych.measures) {
        painter.setPen(theme.muted());
        painter.drawText(rest, Qt::AlignVCenter, name);
        rest.setLeft(rest.left() + metrics.horizontalAdvance(name + ' '));
        painter.setPen(theme.text);
        painter.drawText(rest, Qt::AlignVCenter, value);
        rest.setLeft(rest.left() + metrics.horizontalAdvance(value) + gap);
    }
}

void paintMeasures(QPainter& painter, const QRectF& frame, const Triptych& triptych, const Theme& theme) {
    const double pitch = barsHeight(painter.font(), 1);
    const double width = std::min(frame.width(), 11.5 * pitch);
    QRectF row(frame.center().x() - width / 2, frame.top(), width, pitch - 2);
    for (const auto& [name, value] : triptych.measures) {
        painter.setPen(theme.muted());
        painter.drawText(row, Qt::AlignVCenter, name);
        painter.setPen(theme.text);
        painter.drawText(row, Qt::AlignVCenter | Qt::AlignRight, value);
        row.translate(0, pitch);
    }
}

/// Returns the room that it takes at the right of `row`.
double paintVerdict(QPainter& painter, const QRectF& row, const Triptych& triptych, const Theme& theme) {
    const QColor colours[] = {theme.good(), theme.bad(), theme.caution(), theme.muted()};
    const QColor colour = colours[static_cast<size_t>(triptych.verdict)];
    painter.save();
    painter.setFont(boldFont(scaledFont(painter.font(), 0.9)));
    const QFontMetricsF metrics(painter.font());
    QRectF badge(0, 0, metrics.horizontalAdvance(triptych.verdictWord) + metrics.height(),
                 1.35 * metrics.height());
    badge.moveCenter(row.center());
    badge.moveRight(row.right());
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawRoundedRect(badge, 4, 4);
    painter.setPen(qGray(colour.rgb()) > 135 ? Qt::black : Qt::white);
    painter.drawText(badge, Qt::AlignCenter, triptych.verdictWord);
    painter.restore();
    return badge.width() + 6;
}

TriptychLayout layOutWithBarsBelow(const Triptych& triptych, const QRectF& frame, const QFont& font) {
    const double line = QFontMetricsF(font).height();
    const double titleHeight = std::ceil(1.8 * line);
    // A row has no PSNR, so its measures take a line less.
    const size_t rows =
        std::max(triptych.showsPictures() ? topCount : topCount - 1, triptych.cleanBars.size());
    const double detailsHeight = barsHeight(font, rows) + std::ceil(0.5 * line);
    const double smallestGap = 2.2 * line;
    const QSizeF room((frame.width() - 2 * smallestGap) / 3,
                      std::max(frame.height() - titleHeight - detailsHeight, 1.0));
    const QSize picture = paneSizeIn(room, triptych, font);
    // Columns are as wide as the pictures, unless the class names need more.
    const double column = std::floor(std::min(room.width(), std::max<double>(picture.width(), 13 * line)));
    const double gap = std::min((frame.width() - 3 * column) / 2, 5 * line);
    const QPointF origin =
        frame.center() - QPointF(3 * column + 2 * gap, titleHeight + picture.height() + detailsHeight) / 2;

    TriptychLayout layout;
    for (size_t i = 0; i < 3; ++i) {
        const double left = std::round(origin.x() + static_cast<double>(i) * (column + gap));
        layout.titles[i] = {left, std::round(origin.y()), column, titleHeight};
        layout.pictures[i] = {
            QPointF(left + std::floor((column - picture.width()) / 2), layout.titles[i].bottom()),
            QSizeF(picture)};
        layout.details[i] = {left, layout.pictures[i].bottom() + std::ceil(0.5 * line), column,
                             barsHeight(font, rows)};
    }
    return layout;
}

/// In a wide and low frame, this leaves more room for the pictures.
TriptychLayout layOutWithBarsBeside(const Triptych& triptych, const QRectF& frame, const QFont& font) {
    const double line = QFontMetricsF(font).height();
    const double titleHeight = std::ceil(1.8 * line);
    const double measuresHeight = std::ceil(1.5 * line);
    const double gap = std::ceil(2 * line);
    const double margin = std::ceil(0.6 * line);
    const double leastBarsWidth = 11.5 * line;
    const QSizeF room((frame.width() - 2 * (gap + margin + leastBarsWidth)) / 3,
                      frame.height() - titleHeight - measuresHeight);
    const QSize picture = paneSizeIn(room.expandedTo({1, 1}), triptych, font);
    const double across = 3 * picture.width() + 2 * gap;
    const double barsWidth = std::floor(std::min((frame.width() - across) / 2 - margin, 15 * line));
    const double left = std::round(frame.center().x() - across / 2);
    const double top = std::round(frame.center().y() - (titleHeight + picture.height() + measuresHeight) / 2);

    TriptychLayout layout{.hasBarsBeside = true};
    for (size_t i = 0; i < 3; ++i) {
        layout.titles[i] = {left + static_cast<double>(i) * (picture.width() + gap), top,
                            1.0 * picture.width(), titleHeight};
        layout.pictures[i] = {layout.titles[i].bottomLeft(), QSizeF(picture)};
    }
    const QSizeF bars(barsWidth, barsHeight(font, std::max(topCount, triptych.cleanBars.size())));
    layout.details[0] = {layout.pictures[0].topLeft() - QPointF(margin + barsWidth, 0), bars};
    layout.details[1] = {frame.left(), layout.pictures[1].bottom() + 2, frame.width(), measuresHeight};
    layout.details[2] = {layout.pictures[2].topRight() + QPointF(margin, 0), bars};
    layout.titles[2].setRight(layout.details[2].right());
    return layout;
}

} // namespace

Triptych makeTriptych(const Study& study, const Comparison& comparison,
                      const std::optional<Explanation>& explanation) {
    const auto explained = explanation ? std::optional(explanation->classIndex) : std::nullopt;
    constexpr const char* words[] = {"HELD", "FOOLED", "NOISE ALONE", "ALREADY WRONG"};
    const auto [perturbation, magnification] = perturbationOf(comparison);
    Triptych triptych{.pictures = {toPicture(*comparison.original), toPicture(perturbation),
                                   toPicture(*comparison.adversarial)},
                      .cleanBars = barsOf(study, comparison, comparison.clean, explained),
                      .attackedBars = barsOf(study, comparison, comparison.attacked, explained),
                      .measures = measuresOf(study, comparison),
                      .verdict = comparison.verdict,
                      .verdictWord = words[static_cast<size_t>(comparison.verdict)],
                      .verdictSentence = qt(verdictSentence(study, comparison)),
                      .caption = qt(captionOf(study, comparison))};
    if (comparison.request.corruption.isOn())
        triptych.titles = {"Original", "Change", "Corrupted"};
    if (comparison.distance.linf > 0)
        triptych.titles[1] += qt(fmt::format(" ×{:g}", magnification));
    if (comparison.labelIsPrediction)
        triptych.titles[0] += " (no label)";
    if (explanation)
        showExplanation(triptych, study, *explanation);
    else if (isSparse(comparison.request) && !study.samples.areFeatures)
        triptych.marks = markChanges(*comparison.original, *comparison.adversarial);
    if (study.samples.areFeatures)
        showFeatures(triptych, study,
                     explanation ? explanation->original.values : comparison.original->pixels,
                     explanation ? explanation->adversarial.values : comparison.adversarial->pixels);
    return triptych;
}

TriptychLayout layOut(const Triptych& triptych, const QRectF& frame, const QFont& font) {
    const TriptychLayout below = layOutWithBarsBelow(triptych, frame, font);
    const TriptychLayout beside = layOutWithBarsBeside(triptych, frame, font);
    // Features need the width for their names, and many heads need the height for their bars.
    const bool fitsBeside =
        !triptych.showsFeatures() && beside.details[0].height() <= beside.pictures[0].height();
    // A signal's channels need the height.
    if (triptych.signal)
        return fitsBeside && beside.pictures[0].height() > 1.3 * below.pictures[0].height() ? beside : below;
    return fitsBeside && beside.pictures[0].width() > below.pictures[0].width() ? beside : below;
}

void paintTriptych(QPainter& painter, const TriptychLayout& layout, const Triptych& triptych,
                   const Theme& theme, const QRectF& visible, size_t skippedFeatures) {
    const QFont font = painter.font();
    const double badge = paintVerdict(painter, layout.titles[2], triptych, theme);
    for (size_t i = 0; i < 3; ++i) {
        const QRectF title = layout.titles[i].adjusted(0, 0, i == 2 ? -badge : 0, 0);
        painter.setFont(boldFont(font));
        painter.setPen(theme.text);
        painter.drawText(
            title, Qt::AlignVCenter,
            QFontMetricsF(painter.font()).elidedText(triptych.titles[i], Qt::ElideRight, title.width()));
        painter.fillRect(layout.pictures[i].adjusted(-1, -1, 1, 1), theme.mixed(theme.text, 0.2));
        painter.setFont(font);
        if (triptych.signal)
            paintSignalLines(painter, layout.pictures[i], (*triptych.signal)[i], theme);
        else if (triptych.showsFeatures())
            paintFeatureBars(painter, layout.pictures[i], triptych.features[i], theme, skippedFeatures);
        else
            paintPicture(painter, layout.pictures[i], triptych.pictures[i], visible);
        if (i == 1)
            paintChangeMarks(painter, layout.pictures[i], triptych.marks, visible);
        if (i > 0) {
            painter.setFont(scaledFont(font, 1.8));
            painter.setPen(theme.muted());
            painter.drawText(QRectF(layout.pictures[i - 1].topRight(), layout.pictures[i].bottomLeft()),
                             Qt::AlignCenter, i == 1 ? "+" : "=");
        }
    }
    painter.setFont(font);
    paintBars(painter, layout.details[0], triptych.cleanBars, theme);
    if (layout.hasBarsBeside)
        paintMeasuresInALine(painter, layout.details[1], triptych, theme);
    else
        paintMeasures(painter, layout.details[1], triptych, theme);
    paintBars(painter, layout.details[2], triptych.attackedBars, theme);
}

Figure figureOf(const Triptych& triptych) {
    int paneHeight = triptych.pictures[0].size().scaled(280, 280, Qt::KeepAspectRatio).height();
    if (triptych.showsFeatures())
        paneHeight = 20 * static_cast<int>(std::clamp<size_t>(triptych.features[0].values.size(), 4, 20));
    else if (triptych.signal)
        paneHeight = 120 + 10 * static_cast<int>(triptych.signal->front().shape.channels);
    const QSize size(960, paneHeight + 216);
    const auto paint = [=](QPainter& painter, const QRectF& whole) {
        const Theme theme;
        const QRectF frame = whole.adjusted(24, 10, -24, -62);
        paintTriptych(painter, layOut(triptych, frame, painter.font()), triptych, theme);
        QRectF row(frame.left(), frame.bottom() + 8, frame.width(), 22);
        for (const QString* text : {&triptych.verdictSentence, &triptych.caption}) {
            painter.setPen(text == &triptych.caption ? theme.muted() : theme.text);
            painter.drawText(row, Qt::AlignCenter,
                             QFontMetricsF(painter.font()).elidedText(*text, Qt::ElideMiddle, row.width()));
            row.translate(0, row.height());
        }
    };
    // Pictures keep their shape, and each has a third of the width.
    return {.size = size,
            .paint = paint,
            .heightPerWidth = triptych.showsPictures() ? paneHeight / (3.0 * 280) : 0};
}

} // namespace jostle
