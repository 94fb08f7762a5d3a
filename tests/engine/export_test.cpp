#include "experiments/evaluation/evaluation.h"
#include "exports/cell_grid.h"
#include "exports/image_rounding.h"
#include "exports/saved_set.h"
#include "io/files.h"
#include "kernels/kernels.h"
#include "study/mask.h"
#include "support/suite.h"
#include "support/toy_files.h"
#include "support/toy_studies.h"

#include <QFile>
#include <QTest>

using namespace jostle;
using namespace jostle::testing;

class ExportTest : public QObject {
    Q_OBJECT

    const Study fashion_ = openStudy({.limit = 30});

    /// A garment as a larger colour picture with alpha.
    Study enlarged(const Scratch& scratch, size_t sample) const {
        Image picture = fitImage(fashion_.samples.image(sample), {{}, 70, 90, 3}, {});
        picture.alpha = randomImage(70, 90, 1, sample).pixels;
        return openStudy({.resize = Resize::Crop, .data = {scratch.write("large.png", picture)}});
    }

    static bool foolsAFreshStudy(const Study& study, const std::string& path, int label) {
        StudyRequest request = study.request;
        request.data = {path};
        const Study fresh = openStudy(request);
        return Explorer(fresh).compare({.label = label}).success;
    }

private Q_SLOTS:
    void pullingBackIsTheTransposeOfResampling() {
        for (uint64_t seed = 0; seed < 40; ++seed) {
            const auto pick = [&](uint64_t index, int most) {
                return 1 + static_cast<int64_t>(RandomKey(seed).uniform(index) * most);
            };
            const Image source = randomImage(pick(0, 30), pick(1, 30), 2 * pick(2, 2) - 1, seed);
            const InputSpec input{{}, pick(3, 20), pick(4, 20), 2 * pick(5, 2) - 1};
            const Resampler resampler(source, input, {seed % 2 == 0 ? Resize::Crop : Resize::Stretch, 0.8});
            const std::vector<float> gradient =
                randomTensor({static_cast<int64_t>(input.count())}, seed + 1).values;
            std::vector<float> pulled(source.pixels.size());
            resampler.pullBack(gradient, pulled);
            VERIFY_NEAR(kernels::dot(resampler.apply(source.pixels), gradient),
                        kernels::dot(source.pixels, pulled), 1e-4);
        }
    }

    void savedImagesAreJudgedAsReadBack() {
        const Scratch scratch;
        const std::string path = scratch.path("out.png");
        // Breaks at 2.3 grey levels, so whole levels need 3.
        const Study study = linearStudy(scratch, 64 * 2.3F / 255);
        Explorer explorer(study);
        const SavedImage lost = saveAdversarial(explorer, explorer.compare({.eps = 2.4 / 255}), path);
        QVERIFY(!lost.success && lost.undone && hasWarning(lost.warnings, "lost-on-saving"));
        QCOMPARE(lost.survivingEps.value(), 3.0 / 255);

        const SavedImage kept = saveAdversarial(explorer, explorer.compare({.eps = 3.0 / 255}), path);
        QVERIFY(kept.success && kept.warnings.empty());
        VERIFY_NEAR(kept.distance.linf, 3.0 / 255, 1e-7);
        QVERIFY(readImage(path).alpha == randomImage(8, 8, 1, 0).pixels);
        QVERIFY(
            saveAdversarial(explorer, explorer.compare({.eps = 2.4 / 255}), scratch.path("out.npy")).success);
        VERIFY_REFUSED(saveAdversarial(explorer, explorer.compare({}), scratch.path("grey.png")),
                       "being studied");
        VERIFY_REFUSED(saveAdversarial(explorer, explorer.compare({}), scratch.path("out.npy"), {true}),
                       "own shape");
    }

    void theGridIsSearchedWhereRoundingWouldUndoTheAttack() {
        const Scratch scratch;
        Explorer explorer(fashion_);
        int rescued = 0;
        for (size_t sample = 0; sample < 8; ++sample) {
            for (const Norm* norm : {linfNorm(), l2Norm()}) {
                const double eps = norm == l2Norm() ? 2 : 0.2;
                const Comparison nearest =
                    explorer.compare({.sample = sample, .attack = {"fmn", norm}, .eps = eps});
                const Image rounded = roundWithinEps(*nearest.original, *nearest.adversarial, norm, eps);
                rescued += nearest.goal.isMetBy(fashion_.classifier.heads, explorer.predict(rounded)) ? 0 : 1;
                const SavedImage saved = saveAdversarial(explorer, nearest, scratch.path("out.png"));
                QVERIFY(saved.success &&
                        foolsAFreshStudy(fashion_, scratch.path("out.png"), nearest.label()));
                QVERIFY((norm == l2Norm() ? saved.distance.l2 : saved.distance.linf) <= eps + 1e-6);
                // It stays near the image that was shown, however much of the budget is left.
                QVERIFY(norm == l2Norm() ? saved.distance.l2 <= 1.7 * nearest.distance.l2 + 0.02
                                         : saved.distance.linf <= 1.7 * nearest.distance.linf + 1.0 / 255);
            }
        }
        QVERIFY(rescued > 0);
    }

    void aSourceFinerThanTheBudgetIsWarnedOf() {
        const Scratch scratch;
        const Study study = openStudy(
            {.data = {scratch.write("fine.pgm", "P5 28 28 1000\n" + std::string(2 * 784, '\x01'))}});
        Explorer explorer(study);
        QVERIFY(hasWarning(
            saveAdversarial(explorer, explorer.compare({.eps = 1e-4}), scratch.path("out.png")).warnings,
            "over-budget"));
    }

    void aFailedAttackIsNotStrengthenedOnTheQuiet() {
        const Scratch scratch;
        Explorer explorer(fashion_);
        const SavedImage saved = saveAdversarial(
            explorer, explorer.compare({.attack = {"random"}, .eps = 0.1}), scratch.path("out.png"));
        QVERIFY(!saved.success && saved.warnings.empty());
    }

    void theSourceKeepsItsSizeAlphaAndMargins() {
        for (size_t sample = 0; sample < 4; ++sample) {
            const Scratch scratch;
            const Study study = enlarged(scratch, sample);
            Explorer explorer(study);
            const Comparison comparison = explorer.compare({.attack = {"pgd"}, .eps = 24.0 / 255});
            const SavedImage saved = saveAdversarial(explorer, comparison, scratch.path("out.png"), {true});
            QVERIFY(saved.success && foolsAFreshStudy(study, scratch.path("out.png"), comparison.label()));
            const Image source = study.samples.source(0);
            const Image written = readImage(scratch.path("out.png"));
            QVERIFY(written.width == 90 && written.height == 70 && written.alpha == source.alpha);
            VERIFY_NEAR(distanceBetween(written.pixels, source.pixels).linf, 24.0 / 255, 1e-6);
            // What the crop leaves out is not touched.
            QVERIFY(std::equal(source.pixels.begin(), source.pixels.begin() + 15, written.pixels.begin()));

            const SavedImage jpeg =
                saveAdversarial(explorer, comparison, scratch.path("out.jpg"), {true, 60});
            QVERIFY(jpeg.success && foolsAFreshStudy(study, scratch.path("out.jpg"), comparison.label()));
            QVERIFY(jpeg.encoderDistance->linf <= 24.0 / 255 + 1e-6 &&
                    hasWarning(jpeg.warnings, "alpha-dropped"));
            QCOMPARE(jpeg.distance.linf,
                     distanceBetween(readImage(scratch.path("out.jpg")).pixels, source.pixels).linf);
        }
    }

    void aLargeSourceIsAttackedCellByCell() {
        const Scratch scratch;
        // Neither side is a whole number of cells.
        const Image large = fitImage(fashion_.samples.image(0), {{}, 1301, 1603, 1}, {});
        QVERIFY(CellGrid(large, fashion_.classifier.input()).isCoarse());
        QVERIFY(!CellGrid(large, {{}, 512, 512, 1}).isCoarse());
        const Study study = openStudy({.resize = Resize::Crop, .data = {scratch.write("large.png", large)}});
        Explorer explorer(study);
        const std::string path = scratch.path("out.png");
        for (const Norm* norm : {linfNorm(), l2Norm()}) {
            const double eps = norm == l2Norm() ? 100 : 24.0 / 255;
            const Comparison comparison =
                explorer.compare({.attack = {"pgd", norm, {{"steps", 8}}}, .eps = eps});
            QVERIFY(saveAdversarial(explorer, comparison, path, {true}).success);
            QVERIFY(foolsAFreshStudy(study, path, comparison.label()));
            const Image written = readImage(path);
            QCOMPARE(written.pixels.size(), large.pixels.size());
            const double distance = norm->distance(written.pixels, large.pixels);
            QVERIFY(distance <= eps + 1e-6);
            QVERIFY(distance > 0.9 * eps);
            // What the crop leaves out is not touched.
            QVERIFY(std::equal(large.pixels.begin(), large.pixels.begin() + 100, written.pixels.begin()));
        }
    }

    void aMaskHoldsAtTheSourcesSize() {
        const Scratch scratch;
        const Study study = enlarged(scratch, 0);
        Image half{70, 90, 1, std::vector<float>(6300, 0)};
        std::fill(half.pixels.begin() + 3150, half.pixels.end(), 1.0F);
        Explorer explorer(study);
        const auto mask = readMask(study, scratch.write("mask.png", half));
        const Comparison comparison = explorer.compare({.attack = {"pgd"}, .eps = 0.2, .mask = mask});
        QVERIFY(saveAdversarial(explorer, comparison, scratch.path("out.png"), {true}).distance.linf > 0.1);
        const Image source = study.samples.source(0);
        QVERIFY(std::equal(source.pixels.begin(), source.pixels.begin() + 3 * 3150,
                           readImage(scratch.path("out.png")).pixels.begin()));
        VERIFY_REFUSED(readMask(study, scratch.write("black.png", Image{2, 2, 1, {0, 0, 0, 0}})), "no white");
    }

    void aSavedSetOpensAgainWithItsLabels() {
        const Scratch scratch;
        for (const std::string extension : {".png", ".jpg"}) {
            const std::string folder = scratch.path("set" + extension + ".d");
            const SavedSet set = saveAdversarialSet(fashion_, {{"pgd"}, 4.0 / 255}, folder, extension, {});
            const Study again = openStudy({.data = {folder}});
            QVERIFY(set.images == 30 && set.successes > 3 && set.successes < 30 && again.warnings.empty());
            for (size_t sample = 0; sample < 30; ++sample)
                QVERIFY(again.samples.label(0, sample) == fashion_.samples.label(0, sample));
            VERIFY_NEAR(evaluate(again).heads[0].metrics.at("accuracy"),
                        1 - static_cast<double>(set.successes) / 30, 1e-9);
            VERIFY_REFUSED(saveAdversarialSet(fashion_, {}, folder, extension, {}), "not an empty folder");
        }
    }

    void aSavedSetRecordsItsPreprocessingForItsOwnModel() {
        const Scratch scratch;
        const StudyRequest plain{.model = pixelModel(scratch, 3),
                                 .data = {labelledFolder(scratch, "set", {0, 1, 2}, {0, 1, 2})}};
        const auto exported = [&](const StudyRequest& request, const std::string& name) {
            saveAdversarialSet(openStudy(request), {.eps = 0.1}, scratch.path(name), ".png", {});
            return StudyRequest{.model = request.model, .data = {scratch.path(name)}};
        };
        QCOMPARE(assumed(openStudy(exported(plain, "guessed")), "preprocessing"), "unit (convention)");

        StudyRequest stated = plain;
        stated.mean = {0.3};
        StudyRequest again = exported(stated, "stated");
        QCOMPARE(assumed(openStudy(again), "preprocessing"), "custom (file)");
        QCOMPARE(openStudy(again).classifier.preprocessing, openStudy(stated).classifier.preprocessing);
        QCOMPARE(assumed(openStudy({.model = pixelModel(scratch, 4), .data = again.data}), "preprocessing"),
                 "unit (convention)");

        const std::string record = scratch.write("stated/jostle-set.json", "{");
        VERIFY_REFUSED(openStudy(again), "Delete that file");
        QVERIFY(QFile::remove(record.c_str()));
        QCOMPARE(assumed(openStudy(again), "preprocessing"), "unit (convention)");
    }

    void aSetRecordOfVersion1IsRead() {
        const Study study = openStudy({.model = fixture("set-1/model.onnx"), .data = {fixture("set-1/set")}});
        QCOMPARE(assumed(study, "preprocessing"), "custom (file)");
        QCOMPARE(study.classifier.preprocessing.mean[0], 0.25F);
        QCOMPARE(study.samples.size(), 2U);
    }

    void aStoppedSetKeepsItsFinishedPart() {
        const Scratch scratch;
        std::atomic<size_t> saved = 0;
        QVERIFY_THROWS_EXCEPTION(Stopped, saveAdversarialSet(fashion_, {{}, 0.1}, scratch.path("set"), ".png",
                                                             {}, Control([&] { return saved >= 5; }),
                                                             [&](Explorer&, const Comparison&) { ++saved; }));
        QCOMPARE(openStudy({.data = {scratch.path("set")}}).samples.size(), saved.load());
    }
};

JOSTLE_SUITE(export, ExportTest)
#include "export_test.moc"
