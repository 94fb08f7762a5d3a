#include "figures/part_plots.h"

#include "figures/feature_bars.h"

#include <QBuffer>

#include <algorithm>

namespace jostle {
namespace {

constexpr int largestPairSide = 128;
constexpr double storedPairsBudget = 32 << 20;

bool shareAnAxis(const Question& first, const Question& second) {
    if (first.index() != second.index())
        return false;
    if (const auto* attack = std::get_if<AttackCurveRequest>(&first))
        return attack->attack.norm == std::get<AttackCurveRequest>(second).attack.norm;
    return std::get<NoiseCurveRequest>(first).noise.model().unit.kind ==
           std::get<NoiseCurveRequest>(second).noise.model().unit.kind;
}

void addWorstCase(Plot& plot, const Study& study, const Part& part, const Curve& own,
                  std::span<const Part> pins) {
    const AttackChoice& attack = std::get<AttackCurveRequest>(part.question).attack;
    std::vector<Curve> curves{own};
    for (const Part& pin : pins)
        if (shareAnAxis(pin.question, part.question) && pin.study == part.study &&
            pin.hashes.model == study.modelHash && pin.question != part.question &&
            std::get<AttackCurveRequest>(pin.question).attack.allHeads == attack.allHeads &&
            std::get<Curve>(pin.answer).breaking.size() == own.breaking.size())
            curves.push_back(std::get<Curve>(pin.answer));
    if (curves.size() > 1 && !own.breaking.empty())
        addSeries(plot, {"Worst case", worstCase(curves), Series::Style::WorstCase});
}

QImage shrunkToFit(QImage picture, size_t samples, double budget) {
    const auto side = static_cast<int>(
        std::clamp<double>(std::sqrt(budget / (6.0 * static_cast<double>(samples))), 16, largestPairSide));
    if (std::max(picture.width(), picture.height()) > side)
        picture = picture.scaled(picture.size().scaled(side, side, Qt::KeepAspectRatio).expandedTo({1, 1}),
                                 Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    return picture.convertToFormat(QImage::Format_RGB888);
}

} // namespace

Plot curvePlot(const Study& study, const Part& part, std::span<const Part> pins) {
    const Curve curve = std::holds_alternative<Curve>(part.answer) ? std::get<Curve>(part.answer) : Curve();
    const auto* attack = std::get_if<AttackCurveRequest>(&part.question);
    const auto* noise = std::get_if<NoiseCurveRequest>(&part.question);
    Plot plot = attack != nullptr ? attackPlot(study, *attack, curve) : noisePlot(study, *noise, curve);

    using enum Curve::Measure;
    const bool ofOneImage = (attack != nullptr ? attack->subject : noise->subject).has_value();
    const Curve::Measure measure = ofOneImage ? Probability : study.isLabelled() ? Accuracy : Agreement;
    for (const Part& pin : pins)
        if (shareAnAxis(pin.question, part.question) && std::get<Curve>(pin.answer).measure == measure)
            addSeries(plot, {qt(pin.pin), std::get<Curve>(pin.answer)});
    if (attack != nullptr && !ofOneImage)
        addWorstCase(plot, study, part, curve, pins);
    return plot;
}

Plot trainingPlot(const TrainingJob& job, const TrainingRun& run, size_t head, const std::string& value,
                  std::span<const Part> pins) {
    Plot plot = trainingPlot(job, run, head, value);
    for (const Part& pin : pins)
        if (const auto* trained = std::get_if<Trained>(&pin.answer))
            if (const auto same = std::ranges::find(trained->heads, job.context.tasks[head].head.name);
                same != trained->heads.end())
                addRun(plot, {qt(pin.pin),
                              trainingCurve(trained->run.stages,
                                            static_cast<size_t>(same - trained->heads.begin()), value)});
    return plot;
}

Table galleryTable(const Study& study, std::vector<GalleryEntry> entries) {
    const auto called = [&](int index) {
        return index < 0 ? "(not finite)" : study.head().classes[static_cast<size_t>(index)];
    };
    std::ranges::sort(entries, {}, &GalleryEntry::sample);
    Table table{{"image", "label", "clean", "adversarial", "verdict"}};
    for (const GalleryEntry& entry : entries)
        table.push_back({study.samples.name(entry.sample), called(entry.label), called(entry.clean),
                         called(entry.attacked), std::string(nameOf(entry.verdict))});
    return table;
}

QImage galleryPicture(const Study& study, const Image& image, double budget) {
    return shrunkToFit(samplePicture(image, study.samples.areFeatures), study.samples.size(), budget);
}

std::string packPair(const Study& study, const QImage& original, const QImage& adversarial) {
    const std::array halves{shrunkToFit(original, study.samples.size(), storedPairsBudget),
                            shrunkToFit(adversarial, study.samples.size(), storedPairsBudget)};
    QImage both(2 * halves[0].width(), halves[0].height(), QImage::Format_RGB888);
    for (int row = 0; row < both.height(); ++row)
        for (uchar* next = both.scanLine(row); const QImage& half : halves)
            next = std::copy_n(half.constScanLine(row), 3 * half.width(), next);
    QBuffer png;
    both.save(&png, "PNG");
    return png.data().toStdString();
}

std::pair<QImage, QImage> unpackPair(const std::string& png) {
    // The width and the height are two 32-bit numbers in the header, and no pair is larger than these allow.
    const bool isSmall = png.size() > 24 && png.compare(16, 2, "\0\0", 2) == 0 &&
                         static_cast<uint8_t>(png[18]) <= 1 && png.compare(20, 3, "\0\0\0", 3) == 0;
    const QImage both = isSmall ? QImage::fromData(QByteArrayView(png), "PNG") : QImage();
    const int width = both.width() / 2;
    if (width == 0)
        return {};
    return {both.copy(0, 0, width, both.height()).convertToFormat(QImage::Format_RGB888),
            both.copy(width, 0, width, both.height()).convertToFormat(QImage::Format_RGB888)};
}

std::string pairPicture(const Study& study, const Comparison& comparison) {
    return packPair(study, galleryPicture(study, *comparison.original, storedPairsBudget),
                    galleryPicture(study, *comparison.adversarial, storedPairsBudget));
}

} // namespace jostle
