#include "experiments/grid/attack_noise_grid.h"
#include "support/suite.h"
#include "support/support.h"
#include "ui/driver.h"
#include "widgets/plot_view.h"

#include <QLabel>
#include <QPushButton>
#include <QTest>

using namespace jostle;
using namespace jostle::testing;

class AnswerTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    static QString headline(const Driver& ui) { return ui.find("headline")->accessibleDescription(); }
    static QString percentText(double share) { return QString::number(100 * share, 'f', 1) + '%'; }

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void typedValuesAreMeasuredBesideTheCleanOne() {
        Driver ui({.limit = 24});
        ui.type("epsField", "7/255");
        ui.type("noiseField", "83%");
        QVERIFY(ui.settle(true));

        const Study& study = *ui.window.document().study();
        const Curve attacked = attackCurve(study, {.eps = {0, 7.0 / 255}});
        const Curve noisy = noiseCurve(study, {.levels = {0.83}});
        const AccuracyMap both =
            attackNoiseGrid(study, {.eps = {7.0 / 255}, .levels = {0.83}, .trials = View().mapTrials});
        const QString clean = "Clean: " + percentText(attacked.points[0].value);
        const QString underAttack = "FGSM at 7/255: " + percentText(attacked.points[1].value);
        const QString underNoise = "Weight noise 83%: " + percentText(noisy.points[0].value);
        const QString underBoth = "Attack and noise: " + percentText(both.at(0, 0).value().mean);
        const QString basis = "Accuracy 24 images";
        QCOMPARE(headline(ui), QStringList({clean, underAttack, underNoise, underBoth, basis}).join(". "));

        ui.trigger("Gallery");
        QVERIFY(ui.settle(true));
        QCOMPARE(headline(ui), QStringList({clean, underAttack, basis}).join(". "));
        ui.trigger("Weights");
        QCOMPARE(headline(ui), QStringList({clean, underNoise, basis}).join(". "));
        ui.trigger("Train");
        QCOMPARE(headline(ui), QString());
    }

    void aValueThatIsNotMeasuredYetIsMarkedAsAnEstimate() {
        Driver ui({.limit = 12});
        QVERIFY(ui.settle(true));
        ui.type("epsField", "7/255");
        VERIFY_CONTAINS(headline(ui), "FGSM at 7/255: ≈");
        QVERIFY(ui.settle(true));
        QVERIFY(!headline(ui).contains("≈"));

        // The curve on screen is of FGSM, and says nothing about another attack.
        ui.choose("attack", "PGD");
        VERIFY_CONTAINS(headline(ui), "PGD at 7/255: …");
    }

    void aLongCurvePausesOnASampleAndOffersTheRest() {
        Driver ui({.limit = 60});
        QVERIFY(ui.settle(true));
        ui.window.work().setSampleSeconds(0);
        const LiveExperiment& curve = ui.window.work().live<CurveKind>();
        ui.choose("attack", "PGD");
        QVERIFY(ui.settle(true));

        QCOMPARE(curve.state(), LiveJob::State::Sampled);
        QVERIFY(curve.run<CurveKind>().resultSoFar().samples < 60);
        VERIFY_CONTAINS(ui.find<PlotView>("attackPlot")->plot().subtitle, "A first sample");
        VERIFY_CONTAINS(ui.find<QLabel>("status")->text(), "of 60 images");
        VERIFY_CONTAINS(ui.find<QPushButton>("measureRest")->text(), "Measure the rest (about ");

        ui.click("measureRest");
        QVERIFY(ui.settle(true));
        QCOMPARE(curve.state(), LiveJob::State::Done);
        QVERIFY(!ui.find("measureRest")->isVisible());
        const Curve uninterrupted = attackCurve(*curve.study(), curve.run<CurveKind>().request);
        QCOMPARE(curve.run<CurveKind>().resultSoFar().breaking, uninterrupted.breaking);
    }

    void aPausedCurveCanBeReplacedOrClosedOn() {
        Driver ui({.limit = 60});
        ui.window.work().setSampleSeconds(0);
        const LiveExperiment& curve = ui.window.work().live<CurveKind>();
        ui.choose("attack", "PGD");
        QVERIFY(ui.settle(true));
        ui.choose("norm", "L2");
        QVERIFY(ui.settle(true));
        QCOMPARE(curve.state(), LiveJob::State::Sampled);
        QCOMPARE(curve.run<CurveKind>().request.attack.norm->name(), "l2");
    }
};

JOSTLE_SUITE(answer, AnswerTest, QApplication)
#include "answer_test.moc"
