#include "presenters/gallery_pictures.h"

#include "figures/feature_bars.h"
#include "io/text.h"

#include <QBuffer>
#include <QImageReader>

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

constexpr int largestPairSide = 128;

/// The note is a text of this name in a PNG, and a comment after the first line in a PPM.
constexpr const char* noteKey = "jostle.changes";
constexpr std::string_view notedPpmStart = "P6\n#";

/// How the pictures of a whole set are kept.
struct PairFormat {
    const char* name;
    double budgetBytes;
};

constexpr PairFormat forScreen{"PPM", 192 << 20};
constexpr PairFormat forFiles{"PNG", 32 << 20};
constexpr PairFormat forExamples{"PNG", INFINITY};

bool isForScreen(const std::string& picture) {
    return picture.starts_with("P6");
}

QImage shrunkToFit(QImage picture, size_t samples, double budgetBytes) {
    constexpr double bytesPerPixelOfPair = 6;
    const double affordable = std::sqrt(budgetBytes / (bytesPerPixelOfPair * static_cast<double>(samples)));
    const auto side = static_cast<int>(std::clamp<double>(affordable, 16, largestPairSide));
    if (std::max(picture.width(), picture.height()) > side)
        picture = picture.scaled(picture.size().scaled(side, side, Qt::KeepAspectRatio).expandedTo({1, 1}),
                                 Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    return picture.convertToFormat(QImage::Format_RGB888);
}

std::string packPair(const Study& study, const QImage& original, const QImage& adversarial,
                     const std::string& note, const PairFormat& format) {
    const std::array halves{shrunkToFit(original, study.samples.size(), format.budgetBytes),
                            shrunkToFit(adversarial, study.samples.size(), format.budgetBytes)};
    QImage both(2 * halves[0].width(), halves[0].height(), QImage::Format_RGB888);
    for (int row = 0; row < both.height(); ++row) {
        uchar* next = both.scanLine(row);
        for (const QImage& half : halves)
            next = std::copy_n(half.constScanLine(row), 3 * half.width(), next);
    }
    if (!note.empty())
        both.setText(noteKey, qt(note));
    QBuffer file;
    both.save(&file, format.name);
    std::string picture = file.data().toStdString();
    if (!note.empty() && isForScreen(picture))
        picture.insert(notedPpmStart.size() - 1, '#' + note + '\n');
    return picture;
}

/// Lists a feature's place, value and change between commas, and the features between semicolons.
std::string noteOfChanges(const Comparison& comparison) {
    const std::vector<float>& original = comparison.original->pixels;
    std::vector<float> changes = comparison.adversarial->pixels;
    std::ranges::transform(changes, original, changes.begin(), std::minus());
    std::vector<size_t> features = mostChangedFirst(changes);
    features.resize(std::min(features.size(), mostNotedChanges));
    std::vector<std::string> entries;
    entries.reserve(features.size());
    for (const size_t feature : features)
        entries.push_back(fmt::format("{},{},{}", feature, original[feature], changes[feature]));
    return join(entries, ";");
}

std::string pictureOf(const Study& study, const Comparison& comparison, const PairFormat& format) {
    return packPair(study, samplePicture(*comparison.original, study.samples.areFeatures),
                    samplePicture(*comparison.adversarial, study.samples.areFeatures),
                    study.samples.areFeatures ? noteOfChanges(comparison) : "", format);
}

std::string noteIn(const std::string& picture) {
    if (picture.starts_with(notedPpmStart))
        return picture.substr(notedPpmStart.size(),
                              picture.find('\n', notedPpmStart.size()) - notedPpmStart.size());
    if (isForScreen(picture))
        return {};
    QBuffer file;
    file.setData(picture.data(), static_cast<int>(picture.size()));
    return QImageReader(&file, forFiles.name).text(noteKey).toStdString();
}

} // namespace

std::string shownPicture(const Study& study, const Comparison& comparison) {
    return pictureOf(study, comparison, forScreen);
}

std::string storedPicture(const Study& study, const Comparison& comparison) {
    return pictureOf(study, comparison, forFiles);
}

std::string examplePicture(const Study& study, const Comparison& comparison) {
    return pictureOf(study, comparison, forExamples);
}

void compressPictures(const Study& study, Gallery& gallery) {
    for (GalleryPair& pair : gallery.pairs) {
        if (!pair.picture || !isForScreen(*pair.picture))
            continue;
        const auto [original, adversarial] = unpackPair(*pair.picture);
        pair.picture = std::make_shared<const std::string>(
            packPair(study, original, adversarial, noteIn(*pair.picture), forFiles));
    }
}

std::vector<FeatureChange> notedChanges(const std::string& picture) {
    std::vector<FeatureChange> changes;
    for (const QString& entry : qt(noteIn(picture)).split(';')) {
        const QStringList parts = entry.split(',');
        if (parts.size() == 3 && changes.size() < mostNotedChanges)
            changes.push_back({parts[0].toUInt(), parts[1].toFloat(), parts[2].toFloat()});
    }
    return changes;
}

std::pair<QImage, QImage> unpackPair(const std::string& picture) {
    QBuffer file;
    file.setData(picture.data(), static_cast<int>(picture.size()));
    QImageReader reader(&file, isForScreen(picture) ? forScreen.name : forFiles.name);
    reader.setAutoDetectImageFormat(false);
    // An experiment file can be edited, so the size in the header is checked before memory is taken for it.
    const QSize size = reader.size();
    const bool isPair =
        size.width() >= 2 && size.width() <= 2 * largestPairSide && size.height() <= largestPairSide;
    const QImage both = isPair ? reader.read().convertToFormat(QImage::Format_RGB888) : QImage();
    if (both.isNull())
        return {};
    const int width = both.width() / 2;
    return {both.copy(0, 0, width, both.height()), both.copy(width, 0, width, both.height())};
}

} // namespace jostle
