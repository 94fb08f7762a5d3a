#include "data/labels/labels.h"
#include "data/sets/image_store.h"
#include "data/tables/csv.h"
#include "data/tables/npy.h"
#include "io/files.h"
#include "io/text.h"
#include "support/suite.h"
#include "support/support.h"

using namespace jostle;
using namespace jostle::testing;
using namespace std::string_literals;

namespace {

std::string listing(const Dataset& dataset) {
    std::vector<std::string> rows;
    rows.reserve(dataset.source->size());
    for (size_t i = 0; i < dataset.source->size(); ++i)
        rows.push_back(dataset.source->name(i) +
                       (dataset.columns.empty() ? "" : "=" + dataset.columns[0].cells[i]));
    return join(rows, " ");
}

MappedLabels map(const std::vector<std::string>& cells, const ClassNames& classes) {
    return mapClassLabels({"label", cells}, classes, false, {});
}

std::string utf16(std::string_view ascii) {
    std::string bytes = "\xff\xfe";
    for (const char letter : ascii)
        bytes += {letter, '\0'};
    return bytes;
}

} // namespace

class DataTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void gifsAndGreyPngsKeepTheirTransparency() {
        // Pillow wrote both: levels that rise by one along each row of 16, with the level 17 transparent.
        for (const char* name : {"interlaced.gif", "grey-key.png"}) {
            const std::string bytes = readFile(fixture(std::string("images/") + name));
            const Image image = decodeImage(bytes, name);
            QVERIFY(image.height == 16 && image.width == 16 && image.alpha.size() == 256);
            for (int at = 0; at < 256; ++at)
                QVERIFY(image.pixels[at * image.channels] == fromLevel(at) &&
                        image.alpha[at] == (at == 17 ? 0 : 1));
            for (size_t size = 0; size + 8 < bytes.size(); ++size)
                VERIFY_REFUSED(decodeImage(bytes.substr(0, size), name), "damaged");
        }
    }

    void aFolderWithBothSetsGivesItsTestSet() {
        const Scratch scratch;
        for (const char* name : {"Train/a/1.png", "Train/b/2.png", "val/b/3.png"})
            scratch.write(name, randomImage(2, 2, 1, 0));
        const Dataset set = openDataset({scratch.path()});
        QVERIFY(set.source->size() == 1 && set.columns[0].cells[0] == "b" &&
                hasWarning(set.warnings, "set-chosen"));
    }

    void pngKeepsPixelsAndAlpha() {
        const Scratch scratch;
        for (const int64_t channels : {1, 3}) {
            Image image = randomImage(5, 7, channels, 1);
            QVERIFY(readImage(scratch.write("a.png", image)).pixels == image.pixels);
            image.alpha = randomImage(5, 7, 1, 2).pixels;
            const Image back = fitImage(readImage(scratch.write("a.png", image)), {{}, 5, 7, channels}, {});
            QVERIFY(back.pixels == image.pixels && back.alpha == image.alpha);
        }
    }

    void redComesFirst() {
        const Scratch scratch;
        QVERIFY(readImage(scratch.write("red.ppm", "P6 1 1 255\n\xff\x00\x00"s)).pixels ==
                (std::vector<float>{1, 0, 0}));
    }

    void netpbmFilesSayWhatWhiteIs() {
        const Scratch scratch;
        for (const std::string& file :
             {"P5 # 9\n2 1 15\n\x03\x0f"s, "P2 2 1 15 3 15\n"s, "P5 2 1 1000\n\x00\xc8\x03\xe8"s})
            QVERIFY(readImage(scratch.write("a.pgm", file)).pixels == (std::vector<float>{0.2F, 1}));
    }

    void aTiffsStripMayClaimMoreRowsThanItHas() {
        const std::vector<float> levels = {0, 1, 1, 0, 0.2F, 1};
        for (const bool bigEndian : {false, true}) {
            for (const uint32_t rows : {3U, 4U, 65536U, 0x7fffffffU, 0xffffffffU}) {
                const std::string tiff = greyTiff({{256, 2}, {257, 3}, {278, rows}},
                                                  std::string("\0\xff\xff\0\x33\xff", 6), bigEndian);
                QCOMPARE(decodeImage(tiff, "rows.tif").pixels, levels);
            }
        }
    }

    void pngIsTurnedUpright() {
        const Scratch scratch;
        std::string png = encodePng({1, 2, 1, {0, 1}});
        // Orientation 8: the first row is the left side, from the bottom up.
        png.insert(33, "\0\0\0\x1a"
                       "eXIfMM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x08\0\0\0\0\0\0"
                       "crc!"s);
        const Image image = readImage(scratch.write("a.png", png));
        QVERIFY(image.height == 2 && image.pixels == (std::vector<float>{1, 0}));
    }

    void damagedImagesAreRefused() {
        const Scratch scratch;
        std::string png = encodePng(randomImage(20, 20, 3, 0));
        VERIFY_REFUSED(readImage(scratch.write("cut.png", png.substr(0, 300))), "cut.png");
        png[200] ^= 1;
        VERIFY_REFUSED(readImage(scratch.write("flipped.png", png)), "damaged");
        VERIFY_REFUSED(readImage(scratch.write("empty.jpg", "")), "damaged");
    }

    void resizingIsAnAntialiasedTriangle() {
        const auto resized = [](std::vector<float> row, int64_t width, Fit fit = {}) {
            const int64_t length = std::ssize(row);
            return fitImage({1, length, 1, std::move(row)}, {{}, 1, width, 1}, fit).pixels;
        };
        VERIFY_NEAR(relativeError(resized({0, 0, 1, 0, 0, 0, 0, 1}, 4),
                                  std::vector<float>{1.0F / 7, 0.375F, 0, 3.0F / 7}),
                    0, 1e-6);
        VERIFY_NEAR(relativeError(resized({0, 1}, 4), std::vector<float>{0, 0.25F, 0.75F, 1}), 0, 1e-6);
        QVERIFY(resized({0.1F, 0.2F, 0.3F, 0.4F, 0.5F}, 2, {Resize::Crop}) ==
                (std::vector<float>{0.2F, 0.3F}));
        QVERIFY(resized({0.1F, 0.2F}, 2, {Resize::Crop, 0.5}) == (std::vector<float>{0.1F, 0.2F}));
    }

    void npyFilesReadInEveryOrder() {
        const Scratch scratch;
        const Tensor tensor = randomTensor({2, 3}, 0);
        QVERIFY(readNpy(scratch.write("a.npy", encodeNpy(tensor))).tensor.values == tensor.values);
        const std::string header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n";
        const std::string start = "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header;
        QVERIFY(readNpy(scratch.write("a.npy", start + "\0\1\0\4\0\2\0\5\0\3\1\0"s)).tensor.values ==
                (std::vector<float>{1, 2, 3, 4, 5, 256}));
        VERIFY_REFUSED(readNpy(scratch.write("a.npy", start + "12")), "cut short");
    }

    void labelsFilesReadAsPeopleSaveThem_data() {
        QTest::addColumn<QByteArray>("text");
        const auto row = [](const char* name, const std::string& text) {
            QTest::newRow(name) << QByteArray::fromStdString(text);
        };
        row("plain", "file,label\na.png,1\nsub/b.png,2\n");
        row("no header", "a.png,1\nsub/b.png,2");
        row("Excel", "\xef\xbb\xbfsep=;\r\nFile;Label;\r\na.png;1;\r\n;;\r\nsub\\b.png;2;\r\n");
        row("UTF-16 with tabs", utf16("file\tlabel\r\na.png\t1\r\nsub/b.png\t2\r\n"));
        row("title and quotes",
            "My set, 2 images\n\n\"file\",\"label\"\n \"a.png\" , 1\n\"./sub/b.png\",\"2\"\n");
        row("loose names", "id,class\nA,1\nB.PNG,2\n");
        row("pandas index", ",file,label\n0,a.png,1\n1,sub/b.png,2\n");
        row("label first", "label,file\n1,a.png\n2,sub/b.png\n");
        row("spaces", "a.png 1\nsub/b.png  2\n");
    }

    void labelsFilesReadAsPeopleSaveThem() {
        QFETCH(QByteArray, text);
        const Scratch scratch;
        scratch.write("a.png", randomImage(2, 2, 1, 0));
        scratch.write("sub/b.png", randomImage(2, 2, 1, 0));
        scratch.write("labels.csv", text.toStdString());
        const Dataset dataset = openDataset({scratch.path()});
        QCOMPARE(listing(dataset).c_str(), "a.png=1 sub/b.png=2");
        QVERIFY(dataset.warnings.empty());
    }

    void labelsFilesSayWhatIsWrong() {
        const Scratch scratch;
        scratch.write("a.png", randomImage(2, 2, 1, 0));
        const auto open = [&](const std::string& text) {
            return openDataset({scratch.write("labels.csv", text)});
        };
        VERIFY_CONTAINS(open("file,label\ngone.png,1\na.png,1\n").warnings.at(0).message.c_str(),
                        "\"gone.png\" on line 2");
        VERIFY_REFUSED(open("file,label\na.png,tench, Tinca\n"), "Line 2 has 3 cells");
        VERIFY_REFUSED(open("1,2\n3,4\n"), "names no image");
        VERIFY_REFUSED(open("file,label\na.png,\"1\na.png,2\n"), "line 2 is never closed");
        VERIFY_REFUSED(open("file,label\n"), "no rows");

        scratch.write("0.png", randomImage(2, 2, 1, 0));
        scratch.write("1.png", randomImage(2, 2, 1, 0));
        QCOMPARE(listing(open(",id,label\n0,1,7\n1,0,8\n")).c_str(), "1.png=7 0.png=8");
    }

    void foldersAreClassesAndJunkIsPassedOver() {
        const Scratch scratch;
        for (const char* name : {"10/a.png", "2/B.PNG", "2/._B.PNG", ".cache/c.png"})
            scratch.write(name, randomImage(2, 2, 1, 0));
        scratch.write("2/Thumbs.db", "x");
        const Dataset dataset = openDataset({scratch.path()});
        QCOMPARE(listing(dataset).c_str(), "2/B.PNG=2 10/a.png=10");
        QVERIFY(mapClassLabels(dataset.columns[0], ClassNames::numbered(11), true, {}).values ==
                (Labels{2, 10}));
        QVERIFY(openDataset({scratch.path("2")}).columns.empty());
    }

    void idxFilesFindTheirLabels() {
        const Scratch scratch;
        const std::string header = "\0\0\x08\x03\0\0\0\2\0\0\0\1\0\0\0\2"s;
        const auto images = scratch.write("t10k-images-idx3-ubyte", header + "\0\1\xff\x33"s);
        const auto labels = scratch.write("t10k-labels-idx1-ubyte", "\0\0\x08\x01\0\0\0\2\7\3"s);
        for (const std::string& path : {images, labels, scratch.path()}) {
            const Dataset dataset = openDataset({path});
            QCOMPARE(listing(dataset).c_str(), "image 0=7 image 1=3");
            QVERIFY(dataset.source->read(1).pixels == (std::vector<float>{1, 0.2F}));
        }
        VERIFY_REFUSED(openDataset({scratch.write("cut-images-idx3-ubyte", header + "1")}), "cut short");
    }

    void labelsMatchByNameNumberOrSynset() {
        const ClassNames imageNet = ClassNames::imageNet(1000);
        QVERIFY(map({"n01443537", "Great_White_Shark", "tench"}, imageNet).values == (Labels{1, 2, 0}));
        QVERIFY(map({"3.0", "007", "0"}, imageNet).values == (Labels{3, 7, 0}));
        QVERIFY(std::isnan(map({"1", "NA"}, imageNet).values[1]));
        VERIFY_REFUSED(map({"crane"}, imageNet), "both class 134 and class 517");
        VERIFY_REFUSED(map({"tench", "unicorn"}, imageNet), "\"unicorn\"");
        VERIFY_REFUSED(map({"0", "1000"}, imageNet), "from 0 to 1000");
        QCOMPARE(map({"1", "1000"}, imageNet).offsets, std::vector{-1});
        QCOMPARE(map({"0", "999"}, ClassNames::imageNet(1001)).offsets, (std::vector{1, 0}));

        const MappedLabels sorted = map({"dog", "cat", "dog"}, ClassNames::numbered(2));
        QVERIFY(sorted.values == (Labels{1, 0, 1}) && hasWarning(sorted.warnings, "labels-sorted"));
    }

    void classListsLoseTheirNumbering() {
        const Scratch scratch;
        for (const std::string& text :
             {"cat\n3 wheeler\n"s, "0: cat\r\n\r\n1: '3 wheeler'\r\n"s, utf16("1 cat\n2 3 wheeler")})
            QCOMPARE(join(readClassList(scratch.write("classes.txt", text)), "|").c_str(), "cat|3 wheeler");
    }

    void writtenCellsStayText() {
        QCOMPARE(formatCsvRow({"=SUM(A1)", "-1.5", "a,\"b\""}).c_str(), "'=SUM(A1),-1.5,\"a,\"\"b\"\"\"\n");
    }

    void theStoreStaysWithinItsBudget() {
        const Dataset dataset = openDataset({resourcePath("samples")});
        constexpr size_t budget = 20000;
        const ImageStore store(dataset.source, {{}, 28, 28, 1}, {}, budget);
        for (size_t i = 0; i < 300; ++i) {
            QVERIFY(store.image(i * 7 % 100).pixels == dataset.source->read(i * 7 % 100).pixels);
            QVERIFY(store.bytesHeld() > 0 && store.bytesHeld() <= budget);
        }
    }
};

JOSTLE_SUITE(data, DataTest)
#include "data_test.moc"
