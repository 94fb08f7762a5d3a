#include "core/random.h"
#include "core/threads.h"
#include "experiments/common/scales.h"
#include "io/binary_numbers.h"
#include "io/files.h"
#include "io/text.h"
#include "kernels/kernels.h"
#include "study/statistics.h"
#include "support/suite.h"
#include "support/support.h"

#include <QDir>
#include <QStringEncoder>

#include <zlib.h>

#include <atomic>
#include <cmath>

using namespace jostle;
using namespace jostle::testing;

class CoreTest : public QObject {
    Q_OBJECT

    static std::string gzipped(const std::string& bytes) {
        const Scratch scratch;
        const std::string path = scratch.path("packed");
        gzFile file = gzopen(path.c_str(), "wb");
        gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
        gzclose(file);
        return readFile(path);
    }

private Q_SLOTS:
    void numbersMayBeFractionsOrPercentages() {
        QCOMPARE(parseNumber(" 8 / 255 ").value(), 8.0 / 255);
        QCOMPARE(parseNumber("5%").value(), 0.05);
        QCOMPARE(parseNumber("+1e-3").value(), 0.001);
        for (const char* bad : {"", "1/0", "nan", "inf", "1/2/3", "0x10", "1 2", "%"})
            QVERIFY2(!parseNumber(bad), bad);
    }

    void shownEpsReadsBackAsItself() {
        for (const double levels : {0.005, 0.13, 0.5, 1.0, 2.5, 8.0, 51.0, 64.0, 255.0})
            QCOMPARE(parseNumber(linfNorm()->format(levels / 255)).value(), levels / 255);
        QCOMPARE(linfNorm()->format(8.0 / 255), "8/255");
        QCOMPARE(linfNorm()->format(0.3), "0.3");
    }

    void namesSortByTheirNumbers() {
        std::vector<std::string> names{"10", "a10b", "2", "a9", "02", "a"};
        std::ranges::sort(names, naturalLess);
        QCOMPARE(join(names, " "), "02 2 10 a a9 a10b");
    }

    void globsCrossSlashesAndDots() {
        QVERIFY(matchesGlob("conv*", "conv1/a.weight"));
        QVERIFY(matchesGlob("*.w?ight*", "a.b.weight"));
        QVERIFY(!matchesGlob("conv*t", "conv1.bias"));
    }

    void halfFloatsKeepTheirEdgeCases() {
        const auto values = unpackNumbers<float>(std::string_view("\x00\x3c\x01\x00\xff\xfb\x00\x7c", 8),
                                                 NumberType::Float16);
        QVERIFY(values == (std::vector<float>{1, 0x1p-24F, -65504, INFINITY}));
    }

    void drawsDependOnTheKeyAlone() {
        std::vector<float> many(1001);
        std::vector<float> few(77);
        RandomKey(3).with("a").fillNormal(many);
        RandomKey(3).with("a").fillNormal(few);
        QVERIFY(std::equal(few.begin(), few.end(), many.begin()));
        RandomKey(3).with("b").fillNormal(few);
        QVERIFY(few[0] != many[0]);
    }

    void normalsAreNormal() {
        std::vector<float> values(200000);
        RandomKey(1).fillNormal(values);
        double neighbours = 0;
        for (size_t i = 1; i < values.size(); ++i)
            neighbours += values[i] * values[i - 1];
        const auto count = static_cast<double>(values.size());
        VERIFY_NEAR(neighbours / count, 0, 4 / std::sqrt(count));
        // Kolmogorov-Smirnov at the 0.1% level.
        std::ranges::sort(values);
        for (size_t i = 0; i < values.size(); ++i)
            VERIFY_NEAR(0.5 * std::erfc(-values[i] / std::sqrt(2.0)), static_cast<double>(i) / count,
                        1.95 / std::sqrt(count));
    }

    void vectorKernelsMatchPlainLoopsAtEveryLength() {
        for (const int64_t length : {1, 3, 4, 7, 16, 17, 63, 64, 100, 1024, 2051}) {
            const auto a = randomTensor({length}, 1).values;
            const auto b = randomTensor({length}, 2).values;
            std::vector<uint8_t> mask(kernels::maskBytes(a.size()) + 8);
            std::vector<float> masked(a.size());
            kernels::storeMask(a.data(), 0, 0.5F, mask.data(), a.size());
            kernels::applyMask(b.data(), mask.data(), masked.data(), a.size());
            std::vector<uint8_t> levels(a.size());
            std::vector<float> back(a.size());
            kernels::toLevels(a, levels);
            kernels::fromLevels(levels, back);
            double squares = 0;
            for (size_t i = 0; i < a.size(); ++i) {
                QCOMPARE(masked[i], a[i] > 0 && a[i] < 0.5F ? b[i] : 0);
                QVERIFY(back[i] == fromLevel(toLevel(a[i])));
                squares += std::pow(a[i] - b[i], 2);
            }
            VERIFY_NEAR(kernels::difference(a, b).sumOfSquares, squares, 1e-5 * squares);
            QCOMPARE(kernels::difference(a, b).count, a.size());
        }
    }

    void intervalsMatchTheTables() {
        VERIFY_NEAR(wilsonInterval(81, 263).low, 0.2553, 1e-4);
        VERIFY_NEAR(wilsonInterval(81, 263).high, 0.3662, 1e-4);
        VERIFY_NEAR(wilsonInterval(0, 20).high, 0.1611, 1e-4);
        const Spread spread = spreadOf(std::vector{1.0, 2.0, 3.0, 6.0});
        VERIFY_NEAR(spread.deviation, std::sqrt(14.0 / 3), 1e-12);
        VERIFY_NEAR(spread.interval.high, 3 + 3.182 * spread.deviation / 2, 1e-3);
        QVERIFY(spreadOf(std::vector(10, 0.1)).mean == 0.1);
    }

    void everyUnitRunsOnceAndFailuresComeBack() {
        std::vector<std::atomic<int>> runs(500);
        forEachUnit(runs.size(), 4, [&](size_t unit, size_t) { ++runs[unit]; });
        QVERIFY(std::ranges::all_of(runs, [](const auto& count) { return count == 1; }));
        const auto failing = [](size_t unit, size_t) {
            if (unit == 7)
                refuse("unit seven");
        };
        VERIFY_REFUSED(forEachUnit(100, 4, failing), "unit seven");
    }

    void writesReplaceWholeFilesAndLeaveNothingBehind() {
        const Scratch scratch;
        scratch.write("a.txt", "a long first text");
        QCOMPARE(readFile(scratch.write("a.txt", "short")), "short");
        VERIFY_REFUSED(writeFile(scratch.path("none/a.txt"), ""), "No such file");
        QCOMPARE(QDir(scratch.path().c_str()).entryList(QDir::Files | QDir::Hidden), QStringList{"a.txt"});
    }

    void aTargetIsCheckedWithoutBeingTouched() {
        const Scratch scratch;
        const std::string old = scratch.write("old.txt", "old");
        requireWritable(old);
        requireWritable(scratch.path("new.txt"));
        VERIFY_REFUSED(requireWritable(scratch.path()), "names a folder");
        VERIFY_REFUSED(requireWritable(scratch.path("new") + "/"), "names a folder");
        VERIFY_REFUSED(requireWritable(scratch.path("none/a.txt")), "No such file");
        VERIFY_REFUSED(requireWritable(scratch.path(std::string(300, 'a'))), "too long");
        QCOMPARE(readFile(old), "old");
        QCOMPARE(QDir(scratch.path().c_str()).entryList(QDir::Files | QDir::Hidden), QStringList{"old.txt"});
    }

    void textIsReadInEachEncoding_data() {
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QString>("text");
        for (const QString text : {"a\n", "café\n", "niño\npiña\n", "the cat and the dog\nthe café\n"}) {
            const auto row = [&](const char* encoding, const QByteArray& bytes) {
                QTest::addRow("%s, %d letters", encoding, static_cast<int>(text.size())) << bytes << text;
            };
            const QByteArray little = QStringEncoder(QStringEncoder::Utf16LE).encode(text);
            const QByteArray big = QStringEncoder(QStringEncoder::Utf16BE).encode(text);
            row("UTF-8", text.toUtf8());
            row("UTF-8 with BOM", "\xef\xbb\xbf" + text.toUtf8());
            row("UTF-16LE with BOM", "\xff\xfe" + little);
            row("UTF-16BE with BOM", "\xfe\xff" + big);
            row("Latin-1", text.toLatin1());
        }
        QTest::newRow("Windows-1252") << QByteArray("\x80\r\n\xa3\r\n") << "€\n£\n";
        QTest::newRow("UTF-32 with BOM") << QByteArray("\xff\xfe\0\0\xe9\0\0\0", 8) << "é";
        QTest::newRow("empty") << QByteArray() << "";
    }

    void textIsReadInEachEncoding() {
        QFETCH(QByteArray, bytes);
        QFETCH(QString, text);
        const Scratch scratch;
        QCOMPARE(readTextFile(scratch.write("a.txt", bytes.toStdString())), text.toStdString());
        QCOMPARE(readTextFile(scratch.write("a.txt.gz", gzipped(bytes.toStdString()))), text.toStdString());
    }

    void textInAnotherEncodingIsRefusedWithItsRemedy() {
        const Scratch scratch;
        const auto read = [&](const QByteArray& bytes) {
            return readTextFile(scratch.write("a.txt", bytes.toStdString()));
        };
        for (const auto encoding : {QStringEncoder::Utf16LE, QStringEncoder::Utf16BE})
            VERIFY_REFUSED(read(QStringEncoder(encoding).encode(QString("café\n"))),
                           "UTF-16 without a byte-order mark. If so, save it as UTF-8");
        // Windows-1252 has no letter for this byte.
        VERIFY_REFUSED(read("a\x81\n"), "save it as UTF-8");
    }

    void aGzippedTextIsReadWholeOrRefused() {
        const Scratch scratch;
        const auto read = [&](const std::string& bytes) {
            return readTextFile(scratch.write("a.gz", bytes));
        };
        const std::string many(300000, 'a');
        const std::string packed = gzipped(many);
        QVERIFY(read(packed + gzipped("b") + std::string(9, '\0')) == many + "b");
        VERIFY_REFUSED(read(packed.substr(0, packed.size() - 1)), "damaged or cut short");
        VERIFY_REFUSED(read(packed + "more"), "damaged or cut short");
        std::string changed = packed;
        changed[changed.size() - 6] ^= 1;
        VERIFY_REFUSED(read(changed), "damaged or cut short");
    }
};

JOSTLE_SUITE(core, CoreTest)
#include "core_test.moc"
