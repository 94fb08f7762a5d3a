#include "bounds/bound_rules.h"
#include "experiments/certify/certificates.h"
#include "experiments/check/check.h"
#include "results/false_proofs.h"
#include "support/graph_checks.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/toy_studies.h"
#include "training/interval_graph.h"

#include <QTest>

using namespace jostle;
using namespace jostle::testing;

class CertifyTest : public QObject {
    Q_OBJECT

    using Method = ProofChoice::Method;
    Scratch scratch_;

    Study rows(int threads) const {
        std::string text = "a,b,c\n";
        for (uint64_t row = 0; row < 12; ++row)
            text += fmt::format("{}\n", fmt::join(randomTensor({3}, row).values, ","));
        return openStudy({.model = featureModel(scratch_, {3, 12, 8, 4}),
                          .data = {scratch_.write("rows.csv", text)},
                          .threads = threads});
    }

private Q_SLOTS:
    void aLoneSigmoidIsProvenUpToItsBreakingPoint() {
        // 64 weights of ±1 take a margin of 2 away at ε = 1/32 in L∞, and at 1/4 in L2.
        const Study study = linearStudy(scratch_, 2);
        const Certificates linf = certify(study, {.eps = {0.032, 0, 0.031}});
        QCOMPARE(linf.provenUpTo[0], 0.031);
        QCOMPARE(linf.brokenFrom[0], 0.032);
        QCOMPARE(linf.proven.points[0].value, 0);
        const Certificates l2 =
            certify(study, {.norm = l2Norm(), .eps = {0.249, 0.251}, .proof = {Method::Crown}});
        QCOMPARE(l2.decisionOn(0, 0.249), Decision::Certified);
        QCOMPARE(l2.decisionOn(0, 0.251), Decision::Undecided);

        auto mask = std::make_shared<Image>(Image{8, 8, 1, std::vector<float>(64, 0)});
        std::fill_n(mask->pixels.begin(), 16, 1);
        const Certificates masked =
            certify(study, {.eps = {0.124, 0.126}, .subject = CurveSubject{.mask = mask}});
        QCOMPARE(masked.provenUpTo[0], 0.124);
        QCOMPARE(masked.brokenFrom[0], 0.126);
    }

    void smoothingALinearModelFindsNearlyItsDistance() {
        const Study study = linearStudy(scratch_, 2);
        const Certificates votes = certify(
            study,
            {.norm = l2Norm(), .eps = {0.1, 0.26}, .proof = {.method = Method::Smoothing, .draws = 2000}});
        QVERIFY(votes.provenUpTo[0] > 0.2);
        QVERIFY(votes.provenUpTo[0] < 0.25);
        QVERIFY(hasWarning(votes.warnings, "smoothed-classifier"));
        VERIFY_REFUSED(certify(study, {.eps = {0.1}, .proof = {Method::Smoothing}}), "L2 alone");
    }

    void eachMethodProvesAtLeastWhatTheLastDidAndNoAttackBreaksIt() {
        const Study study = rows(2);
        const std::vector<double> eps{0, 0.05, 0.2, 0.5, 1.5};
        const Curve attacked = attackCurve(study, {{"apgd-ce"}, eps});
        std::vector<double> totals;
        for (const Method method : {Method::Ibp, Method::Crown, Method::Alpha, Method::Complete}) {
            const CertifyRequest request{.eps = eps, .proof = {.method = method, .timeout = 600}};
            const Certificates certificates = certify(study, request);
            QCOMPARE(findFalseProof(study, linfNorm(), attacked, certificates), "");
            totals.push_back(0);
            for (const CurvePoint& point : certificates.proven.points) {
                totals.back() += point.value;
                if (method == Method::Complete)
                    QCOMPARE(certificates.shareOf(Decision::Undecided, point.x), 0);
            }
            QCOMPARE(certify(rows(1), request).provenUpTo, certificates.provenUpTo);
        }
        QVERIFY(std::ranges::is_sorted(totals));
        QVERIFY(totals.front() < totals.back());
    }

    void aProofThatAnAttackBreaksIsAFault() {
        const Study study = linearStudy(scratch_, 2);
        Certificates forged = certify(study, {.eps = {0.01, 0.1}});
        forged.provenUpTo[0] = 0.1;
        VERIFY_CONTAINS(
            QString::fromStdString(findFalseProof(study, linfNorm(), {.breaking = {0.1}}, forged)),
            "a fault in Jostle");
        const std::vector<Experiment> runs{{.run = Run<CertifyKind>{{}, forged}},
                                           {.run = Run<CurveKind>{{}, Curve{.breaking = {0.1}}}}};
        VERIFY_CONTAINS(QString::fromStdString(findFalseProof(runs)), "sample 0 within its proven");
    }

    void anAttackThatSkipsWhatIsProvenGivesTheSameCurve() {
        const Study study = rows(2);
        const AttackChoice attack{"apgd-t", linfNorm(), {{"steps", 10}}};
        const Curve curve = attackCurve(study, {attack, {0.01, 0.3}});
        for (const CurvePoint& point : curve.points)
            QCOMPARE(point.value, attackGallery(study, {attack, point.x}, nullptr).accuracy());
        QVERIFY(certify(study, {.eps = {0.01}, .proof = {Method::Crown}}).proven.points[0].value > 0.5);
    }

    void aRequirementCountsOnlyWhatIsProven() {
        const Study study = openStudy({.limit = 3});
        const Check check = runCheck(
            study, {.requirements = {"certified:method=ibp@1e-5>=0", "certified:method=ibp@0.1>=0"}}, {});
        QVERIFY(check.findings[0].value > 0.5);
        QCOMPARE(check.findings[1].value, 0);
        VERIFY_REFUSED(Requirement::parse("certified:steps=3@0.1>=0"), "no setting \"steps\"");
        VERIFY_REFUSED(Requirement::parse("certified>=0.5"), "up to which ε");
    }

    void theGraphOfCertifiedTrainingGivesTheMarginsOfIbpAndTheirGradients() {
        OnnxBuilder model({1, 2, 4, 4});
        const std::string first = model.node("Relu", {model.batchNorm(model.conv("x", {3, 2, 3, 3}), 3)});
        const std::string pooled =
            model.node("MaxPool", {first}, {{"kernel_shape", Shape{2, 1}}, {"strides", Shape{1, 1}}});
        model.dense(model.node("Tanh", {model.dense(model.node("Flatten", {pooled}), 6, 5)}), 5, 3);
        const Study study =
            openStudy({.model = model.save(scratch_.path("small.onnx")), .preprocess = "unit"});
        const IntervalGraph intervals = intervalGraphOf(study.network().graph(), study.network().weights());
        const ModelFile carrier{.graph = intervals.graph, .weights = intervals.weights};

        const std::vector<float> sample = randomImage(4, 4, 2, 1).pixels;
        const Region region =
            Region::around(sample, 0.03, false, std::vector(32, 0.0F), std::vector(32, 1.0F));
        std::vector<float> corners = region.lows;
        corners.insert(corners.end(), region.highs.begin(), region.highs.end());
        const std::vector<std::vector<float>> outputs = runGraph(carrier, corners);
        const auto layers = layerModel(study.classifier, 0);
        const Control control;
        const std::vector<double> margins =
            Prover(*layers, control).bound(region, marginsOf(*layers, study.head(), 0), BoundMethod::Ibp);
        for (size_t other = 1; other < 3; ++other) {
            QVERIFY(outputs[1][other] > 0.001);
            VERIFY_NEAR(outputs[0][0] - outputs[0][other] - outputs[1][other], margins[other - 1], 1e-4);
        }
        QCOMPARE(checkWeightGradients(carrier, corners), "");
    }

    void theCertifiedSampleHasANarrowBand() {
        const Study study = openStudy({.model = "sample:fashion-certified", .limit = 150});
        QVERIFY(certify(study, {.eps = {0.1}, .proof = {Method::Ibp}}).proven.points[0].value >= 0.65);
    }

    void aModelWithoutBoundsIsOfferedSmoothing() {
        OnnxBuilder model({1, 2});
        model.dense(model.node("Elu", {model.dense("x", 2, 3)}), 3, 2);
        const Study study = openStudy({.model = model.save(scratch_.path("elu.onnx")),
                                       .data = {scratch_.write("two.csv", "a,b\n1,2\n3,4\n")}});
        VERIFY_REFUSED(certify(study, {.eps = {0.1}}), "op Elu. Randomised smoothing");
        QCOMPARE(certify(study,
                         {.norm = l2Norm(), .eps = {0}, .proof = {.method = Method::Smoothing, .draws = 100}})
                     .samples,
                 2U);
    }
};

JOSTLE_SUITE(certify, CertifyTest)

#include "certify_test.moc"
