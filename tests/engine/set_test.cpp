#include "data/tables/npy.h"
#include "experiments/curve/attack_curve.h"
#include "experiments/training/training_data.h"
#include "support/suite.h"
#include "support/toy_files.h"
#include "support/toy_studies.h"

#include <QTest>

#include <filesystem>
#include <set>

using namespace jostle;
using namespace jostle::testing;

/// Every file, row and value of a set is used once, or is named.
class SetTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const std::string pixels_ = pixelModel(scratch_, 3);
    const std::string features_ = featureModel(scratch_, {3, 8, 2});

    Study openImages(const std::string& path, const DataReading& reading = {}) const {
        return openStudy(
            {.model = pixels_, .preprocess = "unit", .data = {scratch_.path(path)}, .reading = reading});
    }

    Study openTable(const std::string& text, const DataReading& reading = {},
                    const std::string& name = "t.csv") const {
        return openStudy({.model = features_, .data = {scratch_.write(name, text)}, .reading = reading});
    }

    void writeClassFolders(const std::string& name, const std::vector<int>& counts) const {
        for (int label = 0; label < std::ssize(counts); ++label)
            for (int index = 0; index < counts[static_cast<size_t>(label)]; ++index)
                scratch_.write(fmt::format("{}/{}/{}.png", name, label, index), imageWithBright({label}));
    }

    /// A smooth image whose channels differ.
    static Image slopes(int64_t channels) {
        Image image{8, 8, channels};
        for (int64_t at = 0; at < 64 * channels; ++at) {
            const int64_t pixel = at / channels;
            const int64_t level = pixel / 8 + 2 * (pixel % 8) + 50 * (at % channels);
            image.pixels.push_back(static_cast<float>(level) / 256);
        }
        return image;
    }

    std::string channelModel(int64_t channels) const {
        OnnxBuilder net({-1, channels, 8, 8});
        net.node("Flatten", {net.node("GlobalAveragePool", {"x"})});
        return net.save(scratch_.path("channels.onnx"));
    }

private Q_SLOTS:
    void filesThatAreLeftOutAreNamedAndFoldersAreVisitedOnce() {
        writeClassFolders("odd", {1, 1, 1});
        scratch_.write("odd/0/a/b/c/d/e/f/g/deep.png", imageWithBright({0}));
        for (const char* name : {"odd/1/b.psd", "odd/2/IMG_1", "odd/README.md", "odd/2/Thumbs.db"})
            scratch_.write(name, "something");
        std::filesystem::create_directory_symlink("..", scratch_.path("odd/1/up"));
        std::filesystem::create_directory_symlink("../2", scratch_.path("odd/0/beside"));
        const Study study = openImages("odd");
        QCOMPARE(study.samples.size(), 4U);
        QCOMPARE(accuracyOf(study), 1.0);
        VERIFY_CONTAINS(warningText(study.warnings, "files-left-out"), "Left out 2 files");
        VERIFY_CONTAINS(warningText(study.warnings, "files-left-out"), ": 1/b.psd, 2/IMG_1.");
    }

    void imagesWithNoRowOrWithTwoAreNamed() {
        labelledFolder(scratch_, "rows", {0, 1, 2}, {0, 1, 2});
        scratch_.write("rows/labels.csv", "i0.png,0\ni1.png,1\ni1.png,1\n");
        const Study study = openImages("rows");
        VERIFY_CONTAINS(warningText(study.warnings, "files-left-out"), "i2.png");
        VERIFY_CONTAINS(warningText(study.warnings, "repeated-files"), "i1.png");
    }

    void labelsComeInManyForms_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("text");
        QTest::newRow("a list") << "val.txt" << "i0.png 0\ni1.png 2\ni2.png 1\n";
        QTest::newRow("no extension") << "index" << "i0.png\t0\ni1.png\t2\ni2.png\t1\n";
        QTest::newRow("links") << "a.csv"
                               << "Id,URL,label\ni0,https://a.invalid/x.jpg,0\ni1,https://a.invalid/"
                                  "y.jpg,2\ni2,https://a.invalid/z.jpg,1\n";
        QTest::newRow("a column for each class")
            << "b.csv" << "image,p,q,r\ni0,1.0,0,0\ni1,0,0,1\ni2,0,1,0\n";
        QTest::newRow("letter case")
            << "c.csv" << "file,label\ni0.png,ash\ni1.png,cedar\ni2.png,birch\ni0.png,ASH\ni0.png,ash\n";
    }

    void labelsComeInManyForms() {
        QFETCH(QString, name);
        QFETCH(QString, text);
        labelledFolder(scratch_, "forms", {0, 2, 1}, {1, 1, 1});
        scratch_.write("forms/" + name.toStdString(), text.toStdString());
        QCOMPARE(accuracyOf(openImages("forms/" + name.toStdString())), 1.0);
        const std::string apart = scratch_.write("apart.csv", text.toStdString());
        QCOMPARE(accuracyOf(openImages("forms", {.labelsFile = apart})), 1.0);
    }

    void theFileColumnCanBeChosen() {
        labelledFolder(scratch_, "pairs", {0, 1}, {0, 1});
        scratch_.write("pairs/labels.csv", "mask,photo,label\ni1.png,i0.png,0\ni0.png,i1.png,1\n");
        QCOMPARE(accuracyOf(openImages("pairs", {.fileColumn = "Photo"})), 1.0);
        VERIFY_REFUSED(openImages("pairs", {.fileColumn = "path"}), "no column \"path\"");
    }

    void theOddLabelIsNamedFirst() {
        VERIFY_REFUSED(openTable("a,b,c,label\n1,2,3,no\n1,2,3,no\n1,2,3,yes\n1,2,3,yes\n1,2,3,yse\n"),
                       "number: \"yse\"");
    }

    void labelsMayLieApartFromAnArray() {
        const std::string rows = encodeNpy(randomTensor({3, 3}, 1));
        const std::vector<std::string> files{scratch_.write("y.npy", encodeNpy({{3}, {1, 0, 1}})),
                                             scratch_.write("y.txt", "1\n0\n1\n"),
                                             scratch_.write("y.csv", "label\n1\n0\n1\n")};
        for (const std::string& file : files)
            QCOMPARE(openTable(rows, {.labelsFile = file}, "x.npy").samples.labels[0], (Labels{1, 0, 1}));
        VERIFY_REFUSED(openTable(rows, {.labelsFile = scratch_.write("y.txt", "1\n0\n1\n1\n")}, "x.npy"),
                       "4 labels, but the data has 3");
    }

    void aTableIsNeverCalledADamagedImage() {
        QCOMPARE(openTable("1,2,3,0\n4,5,6,1\n", {}, "rows.data").samples.size(), 2U);
        scratch_.write("wrong.dat", "1.5,2,3\n4,5,6\n");
        VERIFY_REFUSED(openImages("wrong.dat"), "Can't use wrong.dat");
    }

    void aColumnCanBeDropped() {
        const std::string text = "a,Notes,b,c,label\n1,,2,3,0\n4,check this,5,6,1\n";
        VERIFY_REFUSED(openTable(text), "--drop-column");
        QCOMPARE(openTable(text, {.dropColumns = {"notes"}}).samples.image(1).pixels,
                 (std::vector{4.0F, 5.0F, 6.0F}));
    }

    void idsStayText() {
        const Study study =
            openTable("client,a,b,c,label\n100000001,1,2,3,0\n100000002,1,2,3,1\n007,1,2,3,0\n7,1,2,3,1\n");
        QCOMPARE(study.samples.columns->back().cells,
                 (std::vector<std::string>{"100000001", "100000002", "007", "7"}));
    }

    void aHeaderOfNumbersIsAStatedGuess() {
        const std::string rows = "1.5,2,3,0\n4,5.5,1,1\n2,1,3,0\n";
        const Study years = openTable("2019,2020,2021,2022\n" + rows);
        QCOMPARE(years.samples.size(), 3U);
        QCOMPARE(assumed(years, "header"), "yes (evidence)");
        const Study apart = openTable("400,550,700,1\n" + rows);
        QCOMPARE(assumed(apart, "header"), "no (evidence)");
        QCOMPARE(openTable("400,550,700,1\n" + rows, {.header = "yes"}).samples.size(), 3U);
        QCOMPARE(assumed(openTable(rows), "header"), "none");
    }

    void aCommaIsReadByWhatTheNumbersShow_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<float>("first");
        QTest::addColumn<QString>("assumption");
        QTest::newRow("small numbers without one") << "5,100\t200\t3\n900\t1,400\t4\n"
                                                   << 5100.0F << "thousands (evidence)";
        QTest::newRow("with a point") << "\"5,100.5\",2,3\n1,2,3\n" << 5100.5F << "thousands (file)";
        QTest::newRow("twice") << "5,100;1,200,000;3\n1;2;3\n" << 5100.0F << "thousands (file)";
        QTest::newRow("three decimals") << "5,100;2,250;3,000\n4,900;1,000;2,125\n"
                                        << 5.1F << "decimal (convention)";
        QTest::newRow("plain decimals") << "5,1;2;3\n4,900;1;2\n" << 5.1F << "none";
    }

    void aCommaIsReadByWhatTheNumbersShow() {
        QFETCH(QString, text);
        const Study study = openTable(text.toStdString());
        QTEST(study.samples.image(0).pixels[0], "first");
        QTEST(assumed(study, "number-format"), "assumption");
    }

    void rowsInTheOtherLayoutGiveTheSameImage() {
        const Image image = slopes(3);
        const auto open = [&](const Shape& shape, const std::string& layout) {
            return openStudy({.model = channelModel(3),
                              .preprocess = "unit",
                              .data = {scratch_.write("rows.npy", encodeNpy({shape, image.pixels}))},
                              .reading = {.layout = layout}});
        };
        const Study flat = open({1, 192}, "");
        QCOMPARE(flat.samples.image(0).pixels, image.pixels);
        QCOMPARE(assumed(flat, "data-layout"), "hwc (evidence)");
        QCOMPARE(open({1, 8, 8, 3}, "").samples.image(0).pixels, image.pixels);
        QVERIFY(open({1, 192}, "chw").samples.image(0).pixels != image.pixels);
        VERIFY_REFUSED(open({1, 8, 8, 3}, "chw"), "layout hwc");
    }

    void aModelMayHaveAnyNumberOfChannels() {
        for (const int64_t channels : {2, 4, 5}) {
            std::vector<double> mean(static_cast<size_t>(channels), 0);
            mean.back() = 0.5;
            StudyRequest request{.model = channelModel(channels),
                                 .mean = mean,
                                 .data = {scratch_.write(
                                     "bands.npy", encodeNpy({{8, 8, channels}, slopes(channels).pixels}))}};
            const Study study = openStudy(request);
            const std::vector<float> logits =
                Session(study.classifier, {}).predict(study.samples.image(0).pixels)[0];
            for (size_t channel = 0; channel < logits.size(); ++channel)
                VERIFY_NEAR(logits[channel],
                            (10.5 + 50.0 * static_cast<double>(channel)) / 256 - mean[channel], 1e-6);
            QCOMPARE(attackCurve(study, {{"square"}, {0.5}}).points[0].value, 0.0);
            request.data = {scratch_.write("colour.png", randomImage(8, 8, 3, 0))};
            VERIFY_REFUSED(openStudy(request).samples.image(0), "the image has 3");
        }
    }

    void heightAndWidthCanBeSwapped() {
        scratch_.write("turned.png", imageWithBright({16}));
        QCOMPARE(openImages("turned.png", {.transpose = true}).samples.image(0).pixels,
                 imageWithBright({2}).pixels);
    }

    void aDrawingInTheAlphaChannelCanBePutOnABackground() {
        Image drawing{8, 8, 1, std::vector<float>(64, 0), std::vector<float>(64, 0), true};
        drawing.alpha[1] = 1;
        scratch_.write("drawing.png", drawing);
        QVERIFY(hasWarning(openImages("drawing.png").warnings, "transparent-image"));
        const Study study = openImages("drawing.png", {.background = "white"});
        QCOMPARE(study.samples.image(0).pixels[0], 1.0F);
        QCOMPARE(study.samples.image(0).pixels[1], 0.0F);
        QCOMPARE(study.warnings.size(), 0U);
    }

    void twelveBitsInSixteenAreNoticedAndCanBeStated() {
        std::string pixels;
        for (int index = 0; index < 64; ++index)
            pixels += index == 0 ? "\x0f\xff" : "\x03\x33";
        scratch_.write("twelve.pgm", "P5 8 8 65535\n" + pixels);
        VERIFY_CONTAINS(warningText(openImages("twelve.pgm").warnings, "low-bits"), "low 12 bits");
        const Image image = openImages("twelve.pgm", {.bits = 12}).samples.image(0);
        QCOMPARE(image.pixels[0], 1.0F);
        QCOMPARE(image.pixels[1], 0.2F);
        VERIFY_REFUSED(openImages("twelve.pgm", {.bits = 10}).samples.image(0), "4095");
    }

    void bicubicResizingIsPillows() {
        const Image row{1, 6, 1, {0.2F, 0.9F, 0.1F, 0.5F, 0.7F, 0.3F}};
        const Image resized = fitImage(row, {.width = 4}, {.interpolation = Interpolation::Bicubic});
        // Pillow gives these for an image of floats.
        QVERIFY(relativeError(resized.pixels, std::vector{0.4768608F, 0.4039816F, 0.5306278F, 0.4508091F}) <
                1e-5);
    }

    void aStatedCropLiesWhereItsLibraryPutsIt() {
        Image source{7, 12, 1};
        for (int at = 0; at < 84; ++at)
            source.pixels.push_back(static_cast<float>(at * 37 % 64) / 128 + 0.25F);
        const auto cropped = [&](CropOffset offset) {
            const Fit fit{.resize = Resize::Crop,
                          .cropFraction = 0.6,
                          .interpolation = Interpolation::Bicubic,
                          .offset = offset};
            return fitImage(source, {.height = 2, .width = 2}, fit).pixels;
        };
        // Pillow has resized it to 3×5. The crops start at its columns 2 and 1.
        QVERIFY(relativeError(cropped(CropOffset::RoundedToEven),
                              std::vector{0.551363F, 0.487940F, 0.496094F, 0.520990F}) < 1e-5);
        QVERIFY(relativeError(cropped(CropOffset::RoundedDown),
                              std::vector{0.461986F, 0.551363F, 0.471197F, 0.496094F}) < 1e-5);
    }

    void aSquashedCropKeepsItsShareOfEachSide() {
        Image wide{4, 8, 1};
        for (int at = 0; at < 32; ++at)
            wide.pixels.push_back(static_cast<float>(at % 8) / 8);
        const InputSpec input{.height = 2, .width = 2};
        // The middle four columns become two, where a plain crop would take the middle two.
        VERIFY_NEAR(
            fitImage(wide, input, {.resize = Resize::Crop, .cropFraction = 0.5, .squashes = true}).pixels[0],
            2.5 / 8, 1e-6);
        VERIFY_NEAR(fitImage(wide, input, {.resize = Resize::Crop, .cropFraction = 0.5}).pixels[0], 3.0 / 8,
                    1e-6);
    }

    void aSampleKeepsTheSharesOfTheClasses() {
        writeClassFolders("shares", {20, 10, 10});
        StudyRequest request{
            .model = pixels_, .preprocess = "unit", .data = {scratch_.path("shares")}, .sample = 8};
        std::set<std::string> seen;
        for (uint64_t seed = 0; seed < 40; ++seed) {
            request.sampleSeed = seed;
            const Study study = openStudy(request);
            QCOMPARE(study.samples.labels[0], (Labels{0, 0, 0, 0, 1, 1, 2, 2}));
            QCOMPARE(accuracyOf(study), 1.0);
            QCOMPARE(openStudy(request).samples.name(5), study.samples.name(5));
            for (size_t sample = 0; sample < 8; ++sample)
                seen.insert(study.samples.name(sample));
        }
        QCOMPARE(seen.size(), 40U);
        request.sample.reset();
        request.limit = 25;
        VERIFY_CONTAINS(warningText(openStudy(request).warnings, "classes-left-out"),
                        "1 of its 3 classes. --sample 25");
        QVERIFY(!hasWarning(openStudy({.limit = 5}).warnings, "classes-left-out"));
    }

    void trainingTakesAnArchivesTrainingPartAndTestsOnTheOther() {
        const std::string path = writeArchive(scratch_, "both.npz",
                                              {{"x_train", randomTensor({4, 3}, 1)},
                                               {"y_train", {{4}, {0, 1, 0, 1}}},
                                               {"x_test", randomTensor({2, 3}, 2)},
                                               {"y_test", {{2}, {1, 0}}}});
        StudyRequest request{.model = features_, .data = {path}};
        QCOMPARE(assumed(openStudy(request), "split"), "test (convention)");
        for (const std::string& test : {std::string(), path}) {
            const TrainingSources sources = trainingSources(request, test, {});
            const auto data = loadTrainingData(openStudy(sources.training), sources.test);
            QCOMPARE(data->training.samples.size(), 4U);
            QCOMPARE(data->test->samples.size(), 2U);
        }
        request.reading.split = "validation";
        VERIFY_REFUSED(openStudy(request), "no part \"validation\"");
    }

    void aColumnCanPutTheSamplesIntoParts() {
        const std::string text = "a,b,c,Split,kind\n1,2,3,train,0\n4,5,6,Test,1\n7,8,9,train,1\n";
        const Study all = openTable(text);
        QCOMPARE(all.samples.labels[0], (Labels{0, 1, 1}));
        QCOMPARE(assumed(all, "split"), "all (convention)");
        VERIFY_CONTAINS(warningText(all.warnings, "parts-mixed"), "1 test, 2 train");
        const auto data = loadTrainingData(openTable(text, {.split = "train"}), scratch_.path("t.csv"));
        QCOMPARE(data->training.examples.labels[0], (Labels{0, 1}));
        QCOMPARE(data->test->examples.store->image(0).pixels, (std::vector{4.0F, 5.0F, 6.0F}));
        QCOMPARE(data->test->samples.size(), 1U);
    }

    void oneFileOfLabelsMayCoverBothParts() {
        for (const char* name : {"flat/train/0.png", "flat/train/1.png", "flat/test/0.png"})
            scratch_.write(name, imageWithBright({0}));
        for (const std::string testRow : {"test/0.png,2\n", ""}) {
            const std::string labels =
                scratch_.write("flat.csv", "file,label\ntrain/0.png,0\ntrain/1.png,1\n" + testRow);
            const TrainingSources sources = trainingSources(
                {.model = pixels_, .data = {scratch_.path("flat")}, .reading = {.labelsFile = labels}}, {},
                {});
            const auto data = loadTrainingData(openStudy(sources.training), sources.test);
            QCOMPARE(data->training.examples.labels[0], (Labels{0, 1}));
            QCOMPARE(data->test ? data->test->examples.labels[0] : Labels(),
                     testRow.empty() ? Labels() : Labels{2});
        }
    }

    void guessesAboutTheTestDataAreKept() {
        const auto data = loadTrainingData(openTable("a,b,c,label\n1.5,2,3,0\n4.5,5,6,1\n"),
                                           scratch_.write("bare.csv", "1.5,2,3,0\n4.5,5,6,1\n"));
        QCOMPARE(data->testGuesses.at(0).name, "test-label-column");
    }

    void oneOfSeveralArraysIsAGuessUntilItIsNamed() {
        StudyRequest request{
            .model = features_,
            .data = {writeArchive(scratch_, "two.npz",
                                  {{"x", randomTensor({2, 3}, 1)}, {"x_adv", randomTensor({4, 3}, 2)}})}};
        QCOMPARE(assumed(openStudy(request), "array"), "x (convention)");
        request.reading.array = "x_adv";
        QCOMPARE(openStudy(request).samples.size(), 4U);
    }

    void anArraysLevelsMayHaveAnyNumberOfBitsAndMayBeNegatives() {
        scratch_.write("levels.npy", encodeNpy(Tensor::filled({2, 64}, 3)));
        VERIFY_REFUSED(openImages("levels.npy"), "--bits");
        QCOMPARE(openImages("levels.npy", {.bits = 4}).samples.image(1).pixels[9], 0.2F);
        QCOMPARE(openImages("levels.npy", {.invert = true, .bits = 4}).samples.image(1).pixels[9], 0.8F);
        VERIFY_REFUSED(openImages("levels.npy", {.bits = 1}), "don't hold");
    }

    void classFoldersAreFoundBelowFoldersThatOnlyHoldThem() {
        writeClassFolders("nested/data/images", {2, 1, 1});
        QCOMPARE(openImages("nested").samples.labels[0], (Labels{0, 0, 1, 2}));
        scratch_.write("nested/train.csv", "a,b\n");
        VERIFY_CONTAINS(warningText(openImages("nested").warnings, "labels-unread"), "train.csv");
    }

    void aSettingThatTheDataHasNoUseForIsNamed() {
        const auto unused = [](const Study& study) { return warningText(study.warnings, "unused-setting"); };
        writeClassFolders("tableless", {1, 1, 1});
        VERIFY_CONTAINS(unused(openImages("tableless", {.fileColumn = "file"})), "--file-column");
        VERIFY_CONTAINS(unused(openImages("tableless", {.dropColumns = {"note"}})), "--drop-column");
        scratch_.write("bare.npy", encodeNpy(Tensor::filled({2, 64}, 0.5F)));
        VERIFY_CONTAINS(unused(openImages("bare.npy", {.dropColumns = {"1"}})), "--drop-column");
        VERIFY_CONTAINS(unused(openImages("bare.npy", {.background = "white"})), "--background");

        StudyRequest request{
            .model = features_,
            .data = {scratch_.write("noted.csv", "a,b,c,note,label\n1,2,3,x,0\n4,5,6,y,1\n")},
            .reading = {.dropColumns = {"note"}}};
        QCOMPARE(unused(openStudy(request)), "");
        request.reading.fileColumn = "note";
        VERIFY_CONTAINS(unused(openStudy(request)), "--file-column");
    }

    void aFoldersPartCanBeChosen() {
        writeClassFolders("parts/train", {3, 3, 3});
        writeClassFolders("parts/val", {2, 2, 2});
        writeClassFolders("parts/test", {1, 1, 1});
        QCOMPARE(openImages("parts").samples.size(), 3U);
        QCOMPARE(openImages("parts", {.split = "validation"}).samples.size(), 6U);
        VERIFY_CONTAINS(warningText(openImages("parts/val", {.split = "test"}).warnings, "unused-setting"),
                        "--split");
    }
};

JOSTLE_SUITE(set, SetTest)

#include "set_test.moc"
