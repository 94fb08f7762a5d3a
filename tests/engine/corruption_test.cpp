#include "corruptions/corruption.h"
#include "support/image_distance.h"
#include "support/suite.h"
#include "support/support.h"

#include <algorithm>
#include <cmath>
#include <numeric>

using namespace jostle;
using namespace jostle::testing;

namespace {

Image flatImage(int64_t side, int level) {
    return {side, side, 1, std::vector<float>(side * side, fromLevel(level)), {}, true};
}

/// Returns a black 9 × 9 image with one white pixel.
Image dotAt(size_t row, size_t column) {
    Image image = flatImage(9, 0);
    image.pixels[row * 9 + column] = 1;
    return image;
}

double varianceAbout(const Image& image, double mean) {
    double total = 0;
    for (const float value : image.pixels)
        total += std::pow(value - mean, 2);
    return total / static_cast<double>(image.pixels.size());
}

void addCorruptionRows() {
    QTest::addColumn<QString>("name");
    for (const Corruption& corruption : allCorruptions())
        QTest::newRow(corruption.name.c_str()) << QString::fromStdString(corruption.name);
}

} // namespace

class CorruptionTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void anyImageKeepsItsShapeRangeAndBits_data() { addCorruptionRows(); }

    void anyImageKeepsItsShapeRangeAndBits() {
        QFETCH(QString, name);
        const Corruption& corruption = corruptionNamed(name.toStdString());
        const auto isOnALevel = [](float value) { return value == fromLevel(toLevel(value)); };
        for (const Image& clean : {randomImage(1, 1, 1, 1), randomImage(1, 1, 3, 2), randomImage(2, 3, 3, 3),
                                   randomImage(28, 28, 1, 4), randomImage(5, 70, 3, 5),
                                   randomImage(40, 1, 1, 6), flatImage(4, 0)}) {
            QCOMPARE(corrupt(clean, corruption, 0, RandomKey(1)).pixels, clean.pixels);
            for (const double share : {0.1, 0.7, 1.0}) {
                const Image image =
                    corrupt(clean, corruption, share * corruption.scale.highest, RandomKey(1));
                QCOMPARE(image.height, clean.height);
                QCOMPARE(image.width, clean.width);
                QCOMPARE(image.channels, clean.channels);
                QCOMPARE(image.pixels.size(), clean.pixels.size());
                QVERIFY(image.eightBit);
                QVERIFY(std::ranges::all_of(image.pixels, isOnALevel));
            }
        }
    }

    void theKeyAloneDecidesTheDraws_data() { addCorruptionRows(); }

    void theKeyAloneDecidesTheDraws() {
        QFETCH(QString, name);
        const Corruption& corruption = corruptionNamed(name.toStdString());
        const Image clean = randomImage(34, 36, 3, 1);
        const double level = corruption.scale.standard[2];
        const Image first = corrupt(clean, corruption, level, RandomKey(1));
        QVERIFY(levelsApart(first, clean) > 1);
        QCOMPARE(corrupt(clean, corruption, level, RandomKey(2)).pixels != first.pixels, corruption.isRandom);
        QCOMPARE(corrupt(clean, corruption, level, RandomKey(1)).pixels, first.pixels);
    }

    void picturesChangeSmoothly_data() { addCorruptionRows(); }

    void picturesChangeSmoothly() {
        QFETCH(QString, name);
        const Corruption& corruption = corruptionNamed(name.toStdString());
        for (const Image& clean : {randomImage(16, 16, 3, 1), randomImage(33, 20, 1, 2)}) {
            const auto at = [&](double level) { return corrupt(clean, corruption, level, RandomKey(3)); };
            double below = 0;
            Image milder = clean;
            for (const double level : corruption.scale.standard) {
                const Image standard = at(level);
                // A hundredth of the way may move a tenth as far, and a level more for the cut to 8 bits.
                const double step = (level - below) / 100;
                const double allowed = 1 + levelsApart(milder, standard) / 10;
                const double middle = std::midpoint(below, level);
                VERIFY_NEAR(levelsApart(milder, at(below + step)), 0, allowed);
                VERIFY_NEAR(levelsApart(at(middle), at(middle + step)), 0, allowed);
                VERIFY_NEAR(levelsApart(at(level - step), standard), 0, allowed);
                below = level;
                milder = standard;
            }
        }
    }

    void noiseHasItsStatedSizeOnEachSideOf32Pixels() {
        const double grey = fromLevel(128);
        const auto variance = [&](const char* name, int64_t side) {
            return varianceAbout(corrupt(flatImage(side, 128), corruptionNamed(name), 2, RandomKey(1)), grey);
        };
        // The variance of 1,024 draws has a relative error of 4.4%.
        VERIFY_NEAR(variance("gaussian-noise", 33) / (0.12 * 0.12), 1, 0.15);
        VERIFY_NEAR(variance("gaussian-noise", 32) / (0.06 * 0.06), 1, 0.15);
        VERIFY_NEAR(variance("shot-noise", 33) / (grey / 25), 1, 0.15);
        VERIFY_NEAR(variance("shot-noise", 32) / (grey / 250), 1, 0.15);
        VERIFY_NEAR(variance("impulse-noise", 100) / (0.06 / 4), 1, 0.15);
    }

    void brightnessKeepsTheHueAndContrastTheMean() {
        const Image two{1, 2, 3, {fromLevel(100), fromLevel(50), 0, 0, 0, 0}, {}, true};
        const auto levelsOf = [&](const char* name, double severity) {
            std::vector<int> levels;
            for (const float value : corrupt(two, corruptionNamed(name), severity, RandomKey(1)).pixels)
                levels.push_back(toLevel(value));
            return levels;
        };
        QCOMPARE(levelsOf("brightness", 4), (std::vector{151, 75, 0, 51, 51, 51}));
        QCOMPARE(levelsOf("contrast", 3), (std::vector{70, 35, 0, 30, 15, 0}));
    }

    void geometryMovesADotAsStated() {
        const RandomKey key(1);
        const Corruption& rotate = corruptionNamed("rotate");
        QCOMPARE(corrupt(dotAt(4, 7), rotate, 90, key).pixels, dotAt(1, 4).pixels);
        QCOMPARE(corruptAt(dotAt(4, 7), rotate, 90, 0).pixels, dotAt(7, 4).pixels);
        const Corruption& shift = corruptionNamed("shift");
        QCOMPARE(corrupt(dotAt(4, 4), shift, 2, key).pixels, dotAt(6, 6).pixels);
        QCOMPARE(corruptAt(dotAt(4, 4), shift, 2, 3).pixels, dotAt(2, 5).pixels);
        const Corruption& scale = corruptionNamed("scale");
        QCOMPARE(corrupt(dotAt(4, 6), scale, 1, key).pixels[4 * 9 + 8], 1.0F);
        QCOMPARE(corruptAt(dotAt(4, 8), scale, 1, 0).pixels, dotAt(4, 6).pixels);
    }

    void everyGridHasTheIdentityOnce() {
        const Image clean = randomImage(12, 9, 3, 1);
        for (const auto& [name, points] : {std::pair("rotate", 31U), {"shift", 25U}, {"scale", 11U}}) {
            const Corruption& corruption = corruptionNamed(name);
            QCOMPARE(corruption.gridPoints, points);
            int unchanged = 0;
            for (size_t point = 0; point < points; ++point)
                if (corruptAt(clean, corruption, corruption.scale.standard.back(), point).pixels ==
                    clean.pixels)
                    ++unchanged;
            QCOMPARE(unchanged, 1);
        }
    }

    void badRequestsAreRefused() {
        VERIFY_REFUSED(corruptionNamed("rain"), "motion-blur");
        const Corruption& fog = corruptionNamed("fog");
        for (const double level : {-0.1, 5.1, std::nan("")})
            VERIFY_REFUSED(validateLevel(fog, level), "from 0 to 5");
        VERIFY_REFUSED(corrupt(randomImage(4, 4, 2, 1), fog, 1, RandomKey(1)), "2 channels");
        VERIFY_REFUSED(corrupt(randomImage(1, 40000, 1, 1), fog, 1, RandomKey(1)), "pixels a side");
    }
};

JOSTLE_SUITE(corruption, CorruptionTest)
#include "corruption_test.moc"
