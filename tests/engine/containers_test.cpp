#include "data/labels/labels_beside.h"
#include "data/tables/npy.h"
#include "data/tables/workbook.h"
#include "experiments/training/training_data.h"
#include "io/files.h"
#include "study/features.h"
#include "support/suite.h"
#include "support/toy_files.h"

#include <archive.h>
#include <archive_entry.h>

#include <filesystem>

using namespace jostle;
using namespace jostle::testing;

/// Checks the forms of data that come in other programs' containers.
class ContainersTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    /// The name chooses the format. A content that starts with "->" makes a link.
    std::string pack(const std::string& name,
                     const std::vector<std::pair<std::string, std::string>>& files) const {
        archive* writer = archive_write_new();
        archive_write_set_format_filter_by_ext(writer, name.c_str());
        archive_write_open_filename(writer, scratch_.path(name).c_str());
        for (const auto& [path, bytes] : files) {
            archive_entry* entry = archive_entry_new();
            const bool isLink = bytes.starts_with("->");
            archive_entry_set_pathname(entry, path.c_str());
            archive_entry_set_mode(entry, (isLink ? AE_IFLNK : AE_IFREG) | 0644);
            if (isLink)
                archive_entry_set_symlink(entry, bytes.substr(2).c_str());
            else
                archive_entry_set_size(entry, std::ssize(bytes));
            archive_write_header(writer, entry);
            if (!isLink)
                archive_write_data(writer, bytes.data(), bytes.size());
            archive_entry_free(entry);
        }
        archive_write_free(writer);
        return scratch_.path(name);
    }

    static std::string png(int bright) { return encodePng(imageWithBright({bright})); }

    /// The levels are those of the first image in the pickled fixture.
    static std::string cifarRecord(std::string labels) {
        for (int at = 0; at < 3072; ++at)
            labels += static_cast<char>(at % 251);
        return labels;
    }

    static QString cellsOf(const Dataset& dataset, const std::string& column) {
        QStringList cells;
        for (const LabelColumn& each : dataset.columns)
            for (const std::string& cell : each.cells)
                if (each.name == column)
                    cells << QString::fromStdString(cell);
        return cells.join(' ');
    }

    std::string denseModel(const Shape& input) const {
        OnnxBuilder net(input);
        const int64_t width = elementCount({input.begin() + 1, input.end()});
        net.node("MatMul", {net.node("Flatten", {"x"}), net.weight("w", randomTensor({width, 2}, 1))});
        return net.save(scratch_.path("dense.onnx"));
    }

private Q_SLOTS:
    void anArchiveOpensAsTheFolderThatItWraps() {
        for (const char* name : {"set.zip", "set.tar", "set.tar.gz"}) {
            const std::string path = pack(name, {{"README.md", "notes"},
                                                 {"__MACOSX/set/._a.png", "fork"},
                                                 {"set/train/0/a.png", png(0)},
                                                 {"set/train/1/b.png", png(1)},
                                                 {"set/test/0/c.png", png(0)},
                                                 {"set/test/1/d.png", png(1)},
                                                 {"set/test/2/e.png", png(0)}});
            const Study study = openStudy({.model = pixelModel(scratch_, 3), .data = {path}});
            QCOMPARE(study.samples.name(2), "2/e.png");
            QCOMPARE(accuracyOf(study), 2.0 / 3);
            const TrainingSources sources = trainingSources(study.request, {}, {});
            QCOMPARE(openStudy(sources.training).samples.size(), 2U);
            QCOMPARE(sources.test, path);
        }
    }

    void nothingLeavesAnArchive() {
        const std::string outside = scratch_.write("outside.png", png(0));
        VERIFY_REFUSED(openDataset({pack("up.tar", {{"a/../../b.png", png(0)}})}), "leads out");
        VERIFY_REFUSED(openDataset({pack("root.zip", {{scratch_.path("made.png"), png(0)}})}), "leads out");
        VERIFY_REFUSED(openDataset({pack("table.zip", {{"labels.csv", "file,label\n" + outside + ",0\n"}})}),
                       "outside the archive");
        const Dataset linked = openDataset({pack("links.tar", {{"a", "->" + scratch_.path()},
                                                               {"a/made.png", png(0)},
                                                               {"b/c.png", "->" + outside},
                                                               {"b/d.png", png(1)}})});
        QCOMPARE(linked.source->size(), 2U);
        VERIFY_CONTAINS(warningText(linked.warnings, "files-left-out"), "a, b/c.png");
        QVERIFY(!std::filesystem::exists(scratch_.path("made.png")));
    }

    void aBrokenArchiveIsRefused() {
        for (const std::string name : {"whole.zip", "whole.tar.gz"}) {
            const std::string bytes = readFile(
                pack(name, {{"0/a.png", png(0)}, {"1/b.png", encodePng(randomImage(32, 32, 3, 1))}}));
            VERIFY_REFUSED(openDataset({scratch_.write("cut-" + name, bytes.substr(0, 2000))}), "cut short");
        }
        // The first file has one block for its header and one for its bytes.
        const std::string tar = readFile(pack("whole.tar", {{"0/a.png", png(0)}, {"1/b.png", png(1)}}));
        VERIFY_REFUSED(openDataset({scratch_.write("between.tar", tar.substr(0, 1024))}),
                       "the mark that ends");
        VERIFY_REFUSED(openDataset({pack("twice.tar", {{"a.png", png(0)}, {"./a.png", png(1)}})}), "twice");
        VERIFY_REFUSED(openDataset({pack("none.zip", {{"a.bin", "b"}})}),
                       "The folder none.zip holds no images");
    }

    void anArchivesFilesGoAwayWithItsSamples() {
        std::optional<Dataset> first = openDataset({pack("first.zip", {{"a.png", png(0)}})});
        const std::string file = first->source->path(0);
        openDataset({pack("second.zip", {{"a.png", png(1)}})});
        QCOMPARE(first->source->read(0).pixels, decodeImage(png(0), {}).pixels);
        first.reset();
        QVERIFY(!std::filesystem::exists(file));
    }

    void cifarsTwoFormsGiveTheSameImages() {
        const std::string archive = fixture("data/cifar-pickled.tar.gz");
        const Dataset test = openDataset({archive});
        QCOMPARE(cellsOf(test, "label"), "3 9");
        QCOMPARE(cellsOf(test, "label_name"), "d j");
        const Dataset training = openDataset({archive}, {.split = "train"});
        QCOMPARE(cellsOf(training, "label"), "0 1 2 4");

        const Image image = test.source->read(0);
        // The pixel in row 1 and column 2 is the 34th of each colour's plane.
        for (const int channel : {0, 1, 2})
            QCOMPARE(image.pixels[3 * 34 + channel], fromLevel((1024 * channel + 34) % 251));
        QCOMPARE(training.source->read(2).pixels, image.pixels);
        const std::string ten =
            scratch_.write("ten/data_batch_1.bin", cifarRecord("\x08") + cifarRecord("\x01"));
        QCOMPARE(openDataset({ten}).source->read(1).pixels, image.pixels);
        QCOMPARE(cellsOf(openDataset({ten}), "label"), "8 1");
        QVERIFY(!namesAModel(ten));
        const Dataset hundred = openDataset({scratch_.write("hundred/test.bin", cifarRecord("\x13\x63"))});
        QCOMPARE(hundred.source->read(0).pixels, image.pixels);
        QCOMPARE(cellsOf(hundred, "label"), "99");
        QCOMPARE(cellsOf(hundred, "coarse_label"), "19");
    }

    void cifar100sPicklesHaveBothLabels() {
        const std::string archive = fixture("data/cifar-100-pickled.tar.gz");
        const Dataset test = openDataset({archive});
        QCOMPARE(cellsOf(test, "label"), "99 7");
        QCOMPARE(cellsOf(test, "label_name"), "fine99 fine7");
        QCOMPARE(cellsOf(test, "coarse_label"), "19 2");
        QCOMPARE(cellsOf(test, "coarse_label_name"), "coarse19 coarse2");
        QCOMPARE(
            test.source->read(0).pixels,
            openDataset({scratch_.write("binary/test.bin", cifarRecord("\x13\x63"))}).source->read(0).pixels);
        QCOMPARE(cellsOf(openDataset({archive}, {.split = "train"}), "label"), "40 41");
    }

    void aBrokenBatchIsRefused() {
        VERIFY_REFUSED(openDataset({scratch_.write("a/test_batch.bin", cifarRecord("\x01").substr(0, 3000))}),
                       "cut short");
        VERIFY_REFUSED(openDataset({scratch_.write("b/test_batch.bin", cifarRecord("\x0a"))}),
                       "the label 10");
        VERIFY_REFUSED(openDataset({scratch_.write("c/test_batch", "\x80\x02"
                                                                   "cfractions\nFraction\n)R.")}),
                       "fractions.Fraction");
    }

    void aWorkbookIsReadCellByCell() {
        const std::string path = fixture("data/two-sheets.xlsx");
        const std::vector<Sheet> sheets = readSheets(path);
        QCOMPARE(sheets.size(), 2U);
        QCOMPARE(sheets[0].text,
                 "\na\t\"b, c\"\td\te\tlabel\n1.5\t-2\t0.001\tTRUE\t\"big cat\"\n\n4\t5\t6\t7\tdög\n");
        const Study study = openStudy({.model = denseModel({-1, 4}), .data = {path}});
        QCOMPARE(study.samples.source(0).pixels, (std::vector{1.5F, -2.0F, 0.001F, 1.0F}));
        QCOMPARE(assumed(study, "sheet"), "Rows (convention)");
        const Study other =
            openStudy({.model = denseModel({-1, 4}), .data = {path}, .reading = {.array = "Other"}});
        QCOMPARE(other.samples.source(0).pixels, (std::vector<float>{9, 8, 7, 6}));
        VERIFY_REFUSED(readTableText(path), "several sheets");
        VERIFY_REFUSED(readSheets(scratch_.write("cut.xlsx", readFile(path, 0, 3000))), "damaged");
    }

    void heicAndAvifAreDecodedUpright() {
        // The left half is red and the right half blue. The second file says to turn that clockwise.
        for (const auto& [name, width] :
             {std::pair("halves.heic", 32), std::pair("halves-turned.avif", 16)}) {
            const std::string bytes = readFile(fixture(std::string("data/") + name));
            const Image image = decodeImage(bytes, name);
            QCOMPARE(image.width, width);
            VERIFY_NEAR(image.pixels.front(), 200.0 / 255, 0.02);
            VERIFY_NEAR(image.pixels.back(), 200.0 / 255, 0.02);
            VERIFY_NEAR(image.pixels[2], 30.0 / 255, 0.02);
            VERIFY_REFUSED(decodeImage(bytes.substr(0, bytes.size() - 30), name), "HEIC or AVIF");
        }
    }

    void otherFormatsAreRefusedByName() {
        const std::string zeros(128, '\0');
        const std::string parquet = scratch_.write("rows.parquet", "PAR1\x15" + zeros);
        VERIFY_REFUSED(openStudy({.model = denseModel({-1, 4}), .data = {parquet}}),
                       "read_parquet(\"rows.parquet\")");
        VERIFY_REFUSED(readTableText(scratch_.write("y.mat", "MATLAB 5.0 MAT-file" + zeros)),
                       "a MATLAB file");
        scratch_.write("scans/a/1.dcm", zeros + "DICM");
        VERIFY_REFUSED(openDataset({scratch_.path("scans")}), "1.dcm is a DICOM file");
    }

    void aSignalHasItsLabelsInASecondFile() {
        const std::string labels = scratch_.write("y_test.txt", "0\n1\n1\n");
        StudyRequest request{.model = denseModel({-1, 20, 3}),
                             .data = {scratch_.write("X_test.npy", encodeNpy(randomTensor({3, 20, 3}, 2)))}};
        VERIFY_CONTAINS(warningText(openStudy(request).warnings, "labels-unread"), "y_test.txt");
        request.data.insert(request.data.begin(), labels);
        takeLabelsFile(request.data, request.reading);
        const Study study = openStudy(request);
        QVERIFY(study.isLabelled());
        QVERIFY(study.samples.areFeatures);
        QCOMPARE(featureName(study, 7), "step 3, channel 2");
    }
};

JOSTLE_SUITE(containers, ContainersTest)

#include "containers_test.moc"
