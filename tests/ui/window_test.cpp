#include "io/files.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/support.h"
#include "ui/driver.h"
#include "widgets/plot_view.h"
#include "widgets/triptych_view.h"

#include <QAbstractButton>
#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QLineEdit>
#include <QListView>
#include <QMenuBar>
#include <QSettings>
#include <QSignalSpy>
#include <QSlider>

using namespace jostle;
using namespace jostle::testing;
using State = LiveJob::State;

class WindowTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const StudyRequest few_{.limit = 12};

    /// Three classes, on colour images of 16×16.
    std::string otherModel() const {
        OnnxBuilder net({-1, 3, 16, 16});
        net.dense(net.node("Flatten", {"x"}), 768, 3);
        return net.save(scratch_.path("other.onnx"));
    }

    static bool showsWhatAFreshRunGives(Driver& ui) {
        const Comparison fresh = Explorer(*ui.window.document().study()).compare(ui.view());
        return ui.shown().request == ui.view() && ui.shown().attacked == fresh.attacked &&
               ui.shown().adversarial->pixels == fresh.adversarial->pixels;
    }

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void theFirstImageIsFooledAtTheStart() {
        Driver ui({});
        QVERIFY(ui.shown().verdict == Verdict::Fooled);
    }

    void opensOnASampleWithEverythingDrawn() {
        Driver ui({.limit = 40});
        QVERIFY(ui.settle(true));
        QVERIFY(ui.shown().verdict == Verdict::Fooled);
        QCOMPARE(ui.messages(), QString());
        QCOMPARE(ui.window.size(), QSize(1280, 720));
        const Study& study = *ui.window.document().study();
        const Curve expected = attackCurve(study, {{}, ui.window.document().epsScale().grid});
        QVERIFY(std::ranges::equal(ui.find<PlotView>("attackPlot")->plot().series[0].curve.points,
                                   expected.points, {}, &CurvePoint::value, &CurvePoint::value));
        QCOMPARE(ui.find<PlotView>("noisePlot")->plot().series[0].curve.samples, 40U);
        for (const QWidget* widget : ui.window.centralWidget()->findChildren<QWidget*>())
            if (widget->isVisible() && (widget->focusPolicy() & Qt::TabFocus) != 0 &&
                widget->focusProxy() == nullptr)
                QVERIFY2(!widget->accessibleName().isEmpty(), widget->metaObject()->className());
    }

    void slidersUpdateWhileDragged() {
        Driver ui(few_);
        for (const char* name : {"epsSlider", "noiseSlider"}) {
            auto* slider = ui.find<QSlider>(name);
            const QImage before = ui.find("panes")->grab().toImage();
            QTest::mousePress(slider, Qt::LeftButton, {}, {slider->width() / 4, 10});
            QTest::mouseMove(slider, {slider->width() * 4 / 5, 10});
            QVERIFY(ui.settle() && slider->isSliderDown());
            QVERIFY(showsWhatAFreshRunGives(ui) && ui.find("panes")->grab().toImage() != before);
            QTest::mouseRelease(slider, Qt::LeftButton);
        }
        QVERIFY(ui.shown().change.weights > 0);
        QCOMPARE(ui.find<PlotView>("noisePlot")->cursorValue(), ui.view().level);
        const Prediction drawn = ui.shown().attacked;
        ui.click("redraw");
        QVERIFY(ui.settle() && ui.shown().attacked != drawn);

        QTest::keyClick(ui.find("epsSlider"), Qt::Key_End);
        QVERIFY(ui.view().eps >= 64.0 / 255);
        QTest::keyClick(ui.find("epsSlider"), Qt::Key_Home);
        QTest::keyClick(ui.find("noiseSlider"), Qt::Key_Home);
        QVERIFY(ui.settle() && ui.shown().attacked == ui.shown().clean);
        QTest::keyClick(ui.find("epsSlider"), Qt::Key_Right);
        QCOMPARE(ui.view().eps, ui.window.document().epsScale().smallest());
    }

    void aBurstOfMovesEndsOnTheRightResult() {
        Driver ui(few_);
        for (const char* attack : {"FGSM", "PGD"}) {
            ui.choose("attack", attack);
            const QSignalSpy moves(ui.find<QSlider>("epsSlider"), &QSlider::valueChanged);
            ui.drag("epsSlider", 0.05, 0.9, 200);
            ui.drag("noiseSlider", 0.9, 0.3, 200);
            QVERIFY(moves.count() >= 200 && ui.settle());
            QVERIFY(showsWhatAFreshRunGives(ui));
        }
    }

    void fieldsTakeFractionsAndCatchSlips() {
        Driver ui(few_);
        ui.type("epsField", "3/255");
        QCOMPARE(ui.view().eps, 3.0 / 255);
        ui.type("epsField", "50");
        VERIFY_CONTAINS(ui.messages(), "did you mean 50/255?");
        QCOMPARE(ui.find<QLineEdit>("epsField")->text(), "3/255");
        ui.applyRemedy();
        QCOMPARE(ui.view().eps, 50.0 / 255);
        ui.type("epsField", "0,9");
        QVERIFY(ui.view().eps == 0.9 && ui.window.document().epsScale().largest() == 0.9);
        ui.type("noiseField", "lots");
        VERIFY_CONTAINS(ui.messages(), "not a number");
        ui.type("noiseField", "5%");
        QCOMPARE(ui.view().level, 0.05);
        QCOMPARE(ui.messages(), QString());
    }

    void optionsReachTheAttackAndTheNoise() {
        Driver ui(few_);
        ui.choose("attack", "PGD");
        ui.choose("norm", "L2");
        ui.type("epsField", "5");
        ui.type("target", "8");
        ui.click("optionsButton");
        ui.type("steps", "25");
        if (ui.find("bf16")->isEnabled()) {
            QTest::keyClick(ui.find("bf16"), Qt::Key_Space);
            QVERIFY(ui.view().attack.precision == Precision::Bf16);
        }
        ui.type("tensors", "nothing*");
        VERIFY_CONTAINS(ui.find<QLabel>("optionsProblem")->text(), "No tensor matches");
        ui.type("tensors", "conv1.weight");
        ui.type("noiseField", "1%");
        QVERIFY(ui.settle() && ui.find("options")->isVisible());
        QCOMPARE(ui.shown().request.attack.settings.at("steps"), 25.0);
        QCOMPARE(ui.window.work().comparison.result()->triptych.attackedBars[0].label, "Bag");
        QCOMPARE(ui.shown().change.weights, 144U);
    }

    void thumbnailsPickAndPanesZoomTogether() {
        Driver ui(few_);
        auto* list = ui.find<QListView>("thumbnails");
        QTest::mouseClick(list->viewport(), Qt::LeftButton, {},
                          list->visualRect(list->model()->index(5, 0)).center());
        QTest::keyClick(list, Qt::Key_Right);
        QVERIFY(ui.settle());
        QCOMPARE(ui.shown().request.sample, 6U);

        auto* panes = ui.find<TriptychView>("panes");
        QWheelEvent wheel(panes->rect().center(), {}, {}, {0, 360}, Qt::NoButton, {}, Qt::NoScrollPhase,
                          false);
        QApplication::sendEvent(panes, &wheel);
        const QRectF zoomed = panes->visiblePart();
        ui.drag("panes", 0.5, 0.47, 3);
        QVERIFY(zoomed.width() < 0.6 && panes->visiblePart().left() > zoomed.left());
        QTest::mouseDClick(panes, Qt::LeftButton);
        QCOMPARE(panes->visiblePart(), QRectF(0, 0, 1, 1));
    }

    void plotsMoveTheSliderAndKeepPins() {
        Driver ui(few_);
        QVERIFY(ui.settle(true));
        auto* plot = ui.find<PlotView>("attackPlot");
        const QRectF area = plot->plotLayout().area;
        QTest::mouseClick(
            plot, Qt::LeftButton, {},
            QPointF(area.left() + area.width() * plot->plot().axis.positionOf(2.0 / 255), area.center().y())
                .toPoint());
        QCOMPARE(ui.find<QLineEdit>("epsField")->text(), "2/255");
        QCOMPARE(plot->marks().hovered.value(), 2.0 / 255);
        QTest::keyClick(plot, Qt::Key_Left);
        QCOMPARE(ui.view().eps, 1.0 / 255);

        ui.click("attackPlotPin");
        ui.choose("attack", "PGD");
        ui.choose("attack", "FGSM");
        QCOMPARE(ui.window.work().live<CurveKind>().state(), State::Done);
        ui.trigger("Fashion CNN, PGD-trained");
        QVERIFY(ui.settle());
        QCOMPARE(plot->plot().series.size(), 2U);
        QCOMPARE(plot->plot().series[1].curve.samples, 12U);
        ui.click("attackPlotUnpin");
        QCOMPARE(plot->plot().series.size(), 1U);
    }

    void exportsAreReadBack() {
        Driver ui(few_);
        const std::string path = scratch_.path("adversarial.png");
        QTest::keyClick(&ui.window, Qt::Key_E, Qt::ControlModifier);
        ui.answerDialog(path);
        QVERIFY(ui.waitForMessage("it fools the model"));
        QVERIFY(relativeError(readImage(path).pixels, ui.shown().adversarial->pixels) < 1e-6);

        QVERIFY(ui.settle(true));
        QVERIFY(ui.find("attackPlotExport")->isEnabled());
        const std::tuple<const char*, const char*, const char*, const char*> exports[] = {
            {"Perturbation…", "", "change.png", "\x89PNG"},
            {"Three panes…", "", "panes.png", "\x89PNG"},
            {"Save figure…", "accuracy-vs-eps", "plot.svg", "<?xml"},
            {"Save figure…", "accuracy-vs-noise", "plot.pdf", "%PDF"},
            {"Save table…", "accuracy-vs-noise", "plot.csv", "level,accuracy"}};
        for (const auto& [entry, menu, name, start] : exports) {
            ui.trigger(entry, menu);
            if (QString(name).startsWith("panes") || QString(entry) == "Save figure…")
                ui.click("figureSave");
            ui.answerDialog(scratch_.path(name));
            QVERIFY(ui.waitForMessage(QString("Saved ") + name));
            QVERIFY(readFile(scratch_.path(name)).starts_with(start));
        }
        ui.trigger("Copy figure", "accuracy-vs-eps");
        QVERIFY(ui.waitForMessage("Copied"));
        QCOMPARE(QApplication::clipboard()->image().size(), QSize(1280, 800));
    }

    void anAttackLostToRoundingOffersAnEpsThatSurvives() {
        // Falls at a quarter of a grey level.
        OnnxBuilder net({-1, 1, 8, 8});
        const auto mean = net.node("Flatten", {net.node("GlobalAveragePool", {"x"})});
        net.node("Sigmoid", {net.node("Sub", {mean, net.weight("edge", {{}, {99.75F / 255}})})});
        Driver ui(
            {.model = net.save(scratch_.path("edge.onnx")),
             .preprocess = "unit",
             .data = {scratch_.write("flat.png", Image{8, 8, 1, std::vector<float>(64, fromLevel(100))})}});
        ui.type("epsField", "0.4/255");
        QVERIFY(ui.settle() && ui.shown().success);
        ui.trigger("Adversarial image…");
        ui.answerDialog(scratch_.path("lost.png"));
        QVERIFY(ui.waitForMessage("No 8-bit image within ε"));
        ui.applyRemedy();
        QCOMPARE(ui.view().eps, 1.0 / 255);
    }

    void opensByDialogDropPasteAndRecentFiles() {
        Driver ui(few_);
        ui.trigger("Open model…");
        ui.answerDialog(otherModel());
        QVERIFY(ui.settle() && !ui.window.work().comparison.result() && !ui.find("epsSlider")->isEnabled());

        for (uint64_t i = 0; i < 3; ++i)
            scratch_.write(fmt::format("dropped/{}.png", i), randomImage(20, 30, 3, i));
        ui.drop({scratch_.path("dropped")});
        QVERIFY(ui.settle(true) && showsWhatAFreshRunGives(ui));
        QCOMPARE(ui.find<QLabel>("imageCount")->text(), "3 images, no labels");
        VERIFY_CONTAINS(ui.find<PlotView>("attackPlot")->plot().subtitle, "clean predictions");
        VERIFY_CONTAINS(ui.messages(), "is a guess");
        ui.choose("preprocessing", "Mean and std");
        QVERIFY(ui.settle());
        ui.type("mean", "0.1, 0.2, 0.3");
        QVERIFY(ui.settle() && ui.messages().isEmpty() && !ui.find("guess")->isVisible());
        QCOMPARE(ui.window.document().study()->classifier.preprocessing.mean[2], 0.3F);

        QImage red(10, 10, QImage::Format_RGB32);
        red.fill(Qt::red);
        QApplication::clipboard()->setImage(red);
        ui.trigger("Paste image or file");
        QVERIFY(ui.settle(true));
        QVERIFY(ui.shown().original->pixels[0] == 1 && ui.shown().original->pixels[1] == 0);
        QVERIFY(ui.window.work().live<CurveKind>().run<CurveKind>().resultSoFar().measure ==
                Curve::Measure::Probability);

        Q_EMIT ui.window.findChild<QMenuBar*>()->actions()[0]->menu()->aboutToShow();
        for (QAction* recent : ui.find<QMenu>("recent")->actions())
            if (recent->text().endsWith("dropped"))
                recent->trigger();
        QVERIFY(ui.settle());
        QCOMPARE(ui.window.document().study()->samples.size(), 3U);
    }

    void aBrokenFileLeavesWhatWasOpen() {
        Driver ui(few_);
        const auto study = ui.window.document().study();
        for (const char* name : {"broken.onnx", "broken.png"}) {
            ui.drop({scratch_.write(name, "<b>nonsense</b>")});
            QVERIFY(ui.waitForMessage(name));
            QCOMPARE(ui.window.document().study().get(), study.get());
        }
        ui.drag("epsSlider", 0.2, 0.4, 5);
        QVERIFY(ui.settle() && showsWhatAFreshRunGives(ui));

        Driver fresh({.model = scratch_.path("broken.onnx")});
        VERIFY_CONTAINS(fresh.messages(), "broken.onnx");
        QVERIFY(fresh.window.work().comparison.result());
    }

    void jobsCanBeStoppedReplacedOrClosedOn() {
        auto ui = std::make_unique<Driver>(StudyRequest());
        ui->choose("attack", "PGD");
        QTRY_VERIFY_WITH_TIMEOUT(
            ui->window.work().live<CurveKind>().run<CurveKind>().resultSoFar().samples > 0, 240000);
        VERIFY_CONTAINS(ui->find<QLabel>("status")->text(), "of 1,000 images");
        ui->click("stop");
        QVERIFY(ui->settle(true));
        QCOMPARE(ui->window.work().live<CurveKind>().state(), State::Stopped);
        QVERIFY(!ui->window.work().live<CurveKind>().run<CurveKind>().resultSoFar().points.empty());

        ui->click("stop");
        QCOMPARE(ui->window.work().live<CurveKind>().state(), State::Running);
        ui->drop({otherModel(), scratch_.write("one.png", randomImage(16, 16, 3, 0))});
        QVERIFY(ui->settle(true) && showsWhatAFreshRunGives(*ui));
        QCOMPARE(ui->window.work().live<CurveKind>().run<CurveKind>().resultSoFar().samples, 1U);

        ui->trigger("Fashion CNN");
        QVERIFY(ui->settle());
        ui->click("optionsButton");
        QSignalSpy progress(&ui->window.work().comparison, &LiveComparison::progressed);
        ui->type("steps", "100000");
        QVERIFY(progress.wait(240000) && ui->window.work().comparison.isBusy());
        QVERIFY(ui->window.close());
        ui.reset();
        QCoreApplication::processEvents();
    }
};

JOSTLE_SUITE(window, WindowTest, QApplication)
#include "window_test.moc"
