#include "experiments/check/check.h"
#include "experiments/corruption/corruption_profile.h"
#include "exports/saved_set.h"
#include "io/files.h"
#include "project/project_format.h"
#include "results/paired_difference.h"
#include "support/suite.h"
#include "support/toy_studies.h"

#include <QTest>

using namespace jostle;
using namespace jostle::testing;

/// The experiments that take corruptions. The corruptions themselves have a suite of their own.
class CorruptionProfileTest : public QObject {
    Q_OBJECT

    Study study_ = openStudy({.limit = 24, .threads = 2});

    /// Counts with one plain forward pass for each image, and none of the experiment's code.
    size_t countRight(const std::function<std::vector<Image>(size_t)>& variantsOf) const {
        Session session(study_.classifier, {});
        size_t right = 0;
        for (size_t sample = 0; sample < study_.samples.size(); ++sample) {
            const auto isRight = [&](const Image& image) {
                return study_.head().predictedClass(session.predict(image.pixels)[0]) ==
                       study_.samples.label(0, sample);
            };
            right += std::ranges::all_of(variantsOf(sample), isRight) ? 1 : 0;
        }
        return right;
    }

private Q_SLOTS:
    void aPointIsTheShareThatIsRightWhenCorrupted() {
        const CorruptionRequest request{
            .corruptions = {"fog", "impulse-noise"}, .severities = {5, 0, 2.5}, .seed = 7};
        const CorruptionProfile profile = corruptionProfile(study_, request);
        double sum = 0;
        for (size_t place = 0; place < 2; ++place) {
            const Corruption& corruption = request.corruption(place);
            for (const double level : request.severities) {
                const size_t right = countRight([&](size_t sample) {
                    return std::vector{corrupt(study_.samples.image(sample), corruption, level,
                                               corruptionKey(study_, 7, sample, corruption))};
                });
                QCOMPARE(pointAt(profile.curves[place], level)->value, right / 24.0);
                sum += level > 0 ? right / 24.0 : 0;
            }
        }
        QCOMPARE(profile.mean(), sum / 4);
        QCOMPARE(profile.overall.points[2].value,
                 (profile.curves[0].points[2].value + profile.curves[1].points[2].value) / 2);
        QVERIFY(profile.overall.points[2].value < profile.overall.points[0].value);
        QVERIFY(scoresAt(profile.overall, profile.overall.points[2]) != nullptr);
    }

    void theWorstCaseNeedsTheWholeGrid() {
        const Corruption& shift = corruptionNamed("shift");
        const size_t right = countRight([&](size_t sample) {
            std::vector<Image> images;
            images.reserve(shift.gridPoints);
            for (size_t point = 0; point < shift.gridPoints; ++point)
                images.push_back(corruptAt(study_.samples.image(sample), shift, 2, point));
            return images;
        });
        const CorruptionProfile worst =
            corruptionProfile(study_, CorruptionRequest::of("shift", true, {2}, 0));
        QCOMPARE(worst.mean(), right / 24.0);
        QVERIFY(worst.mean() <
                corruptionProfile(study_, CorruptionRequest::of("shift", false, {2}, 0)).mean());
        QCOMPARE(attackGallery(study_, {.corruption = {"shift", 2, true}}, nullptr).accuracy(), worst.mean());
    }

    void everyCorruptionGivesOneResultOnAnyThreadsAndStartsClean() {
        CorruptionRequest request{.corruptions = {}, .severities = {0, 3.5}, .levels = {0, 0.5}, .seed = 3};
        std::ranges::transform(allCorruptions(), std::back_inserter(request.corruptions), &Corruption::name);
        const CorruptionProfile one = corruptionProfile(openStudy({.limit = 9, .threads = 1}), request);
        const CorruptionProfile three = corruptionProfile(openStudy({.limit = 9, .threads = 3}), request);
        QCOMPARE(CorruptionKind::numbers(one).values, CorruptionKind::numbers(three).values);
        for (const Curve& curve : one.curves)
            QCOMPARE(curve.points.front().value, one.overall.points.front().value);
        QVERIFY(hasWarning(one.warnings, "own-frost"));
    }

    void theGalleryTheCheckAndTheSavedSetAgreeWithTheCurve() {
        const Study study = openStudy({.limit = 60});
        const CorruptionChoice choice{"elastic-transform", 1};
        const double value =
            corruptionProfile(study, CorruptionRequest::of(choice.name, false, {1}, 5)).mean();
        const GalleryRequest request{.seed = 5, .corruption = choice};
        const Gallery gallery = attackGallery(study, request, nullptr);
        QCOMPARE(gallery.accuracy(), value);
        // The set has an image that only the corruption makes right, which an attack's rule would not count.
        QVERIFY(std::ranges::any_of(gallery.entries(), [](const GalleryEntry& entry) {
            return entry.verdict == Verdict::Held && entry.clean != entry.label;
        }));

        const Check check =
            runCheck(study, {.requirements = {gaugeText(choice) + ">=0", "corruption:fog@5>=1"}, .seed = 5},
                     {.examplePicture = [](const Study&, const Comparison& shown) {
                         return encodePng(*shown.adversarial);
                     }});
        QCOMPARE(check.findings.at(0).value, value);
        QVERIFY(!check.examples.empty());

        const Scratch scratch;
        saveAdversarialSet(study, request, scratch.path("set"), ".png", {});
        const Study saved = openStudy({.data = {scratch.path("set")}});
        QCOMPARE(corruptionProfile(saved, CorruptionRequest::of("fog", false, {0}, 0)).mean(), value);
        VERIFY_REFUSED(
            saveAdversarialSet(study, request, scratch.path("large"), ".png", {.sourceSize = true}),
            "at the model's size");
    }

    void aCorruptionSetsTheAttackAsideAndMeetsTheNoisyWeights() {
        Explorer explorer(study_);
        const ComparisonRequest plain{.sample = 2, .corruption = {"motion-blur", 4}};
        ComparisonRequest armed = plain;
        armed.attack = {"pgd"};
        armed.eps = 0.3;
        armed.target = 0;
        const Comparison first = explorer.compare(plain);
        QCOMPARE(explorer.compare(armed).adversarial->pixels, first.adversarial->pixels);
        QVERIFY(!explorer.compare(armed).target());
        armed.level = 0.5;
        QCOMPARE(explorer.compare(armed).adversarial->pixels, first.adversarial->pixels);
        QVERIFY(explorer.compare(armed).attacked != first.attacked);
        armed.corruption.level = 0;
        QCOMPARE(explorer.compare(armed).adversarial->pixels, first.original->pixels);
    }

    void onlyAFileWithACorruptionNeedsVersionFour() {
        const auto versionOf = [](const Project& project) {
            return Json::parse(encodeProject(project))["version"].get<int>();
        };
        QCOMPARE(versionOf({.experiments = {{.run = Run<GalleryKind>()}, {.run = Run<AttackKind>()}}}), 1);
        QCOMPARE(versionOf({.experiments = {{.run = Run<CorruptionKind>()}}}), 4);
        QCOMPARE(versionOf({.view = {.comparison = {.corruption = {"fog", 1}}}}), 4);
    }

    void runsShareAPlotOnlyOnOneScale() {
        const auto runOf = [this](const std::string& name) {
            return Experiment{study_.request, Run<CorruptionKind>{CorruptionRequest::of(name, false, {}, 0)}};
        };
        QVERIFY(shareAPlot(runOf("fog"), runOf("all")));
        QVERIFY(!shareAPlot(runOf("fog"), runOf("rotate")));
        QVERIFY(!shareAPlot(runOf("shift"), runOf("rotate")));
    }

    void whatCannotBeMeasuredIsRefusedByName() {
        const Scratch scratch;
        const Study table = openStudy(
            {.model = featureModel(scratch, {2, 2}), .data = {scratch.write("rows.csv", "a,b\n1,2\n3,4\n")}});
        VERIFY_REFUSED(corruptionProfile(table, {}), "Corruptions are for images");
        VERIFY_REFUSED(Explorer(table).compare({.corruption = {"fog", 1}}), "Corruptions are for images");
        VERIFY_REFUSED(corruptionProfile(study_, {.severities = {6}}), "from 0 to 5");
        VERIFY_REFUSED(corruptionProfile(study_, {.worst = true}), "Only rotate, shift and scale");
        VERIFY_REFUSED(Requirement::parse("corruption:fog>=0.5"), "how strong");
        VERIFY_REFUSED(Requirement::parse("corruption:mist@1>=0.5"), "\"mist\"");
        VERIFY_REFUSED(Requirement::parse("corruption:fog:worst@1>=0.5"), "Only rotate, shift and scale");
        QCOMPARE(Requirement::parse("corruption:rotate:worst@30°>=0.5").description(),
                 "At least 50% under Worst rotation up to 30°");
    }
};

JOSTLE_SUITE(corruption_profile, CorruptionProfileTest)

#include "corruption_profile_test.moc"
