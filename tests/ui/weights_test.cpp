#include "experiments/evaluation/evaluation.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/toy_studies.h"
#include "ui/driver.h"
#include "widgets/heat_map_view.h"
#include "widgets/plot_view.h"
#include "widgets/share_list.h"

#include <QApplication>
#include <QLabel>
#include <QTabBar>
#include <QTableView>
#include <QTest>
#include <QTreeWidget>

using namespace jostle;
using namespace jostle::testing;

class WeightsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const StudyRequest few_{.limit = 12};

    static void showTab(Driver& ui, int tab) {
        ui.trigger("Weights");
        auto* bar = ui.find<QTabBar>("weightViews");
        QTest::mouseClick(bar, Qt::LeftButton, {}, bar->tabRect(tab).center());
    }

    static const LiveWeights::Result& weights(Driver& ui) { return *ui.window.work().weights.result(); }
    static std::vector<size_t> ticked(Driver& ui) {
        return ui.view().noise.select(ui.window.document().study()->network().graph());
    }

    static void pressSpace(Driver& ui, const QString& name) {
        auto* tree = ui.find<QTreeWidget>("tensorTree");
        tree->setCurrentItem(tree->findItems(name, Qt::MatchRecursive).front());
        QTest::keyClick(tree, Qt::Key_Space);
        QTest::qWait(1);
    }

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void tensorsAreChosenByTickSearchAndRole() {
        Driver ui(few_);
        showTab(ui, 0);
        QCOMPARE(ui.window.size(), QSize(1280, 720));
        pressSpace(ui, "conv1.");
        QCOMPARE(ticked(ui), (std::vector<size_t>{0, 1, 2, 4, 6}));
        ui.trigger("Biases");
        QCOMPARE(ticked(ui), (std::vector<size_t>{1, 3, 5, 7}));
        ui.type("tensorSearch", "CONV*.weight");
        ui.trigger("Only those found");
        QCOMPARE(ticked(ui), (std::vector<size_t>{0, 2}));
        ui.type("tensorSearch", "bias");
        pressSpace(ui, "conv1.");
        pressSpace(ui, "conv1.");
        QCOMPARE(ticked(ui), (std::vector<size_t>{0, 2}));
        ui.type("tensorSearch", "nothing");
        VERIFY_CONTAINS(ui.find<QLabel>("tickCount")->text(), "No tensor matches");
        ui.type("tensorSearch", "");
        pressSpace(ui, "weight");
        QCOMPARE(ticked(ui), std::vector<size_t>{2});

        // The choice drives Explore's slider too.
        ui.type("noiseField", "20%");
        QVERIFY(ui.settle(true) && ui.shown().change.tensors == 1 &&
                weights(ui).change.weights == ui.shown().change.weights);
        VERIFY_CONTAINS(ui.find<QLabel>("weightChange")->text(), "in 1 tensor; signal-to-noise ratio 1");
    }

    void everyNoiseHasItsSliderAndResetIsExact() {
        Driver ui(few_);
        showTab(ui, 0);
        for (const NoiseModel& model : allNoiseModels()) {
            ui.choose("noise", qt(model.title));
            QVERIFY(ui.settle() && ui.view().level == 0);
            ui.drag("noiseSlider", 0.5, 0.9, 2);
            QVERIFY2(ui.settle() && weights(ui).change.weights > 0 &&
                         weights(ui).panel.after != weights(ui).panel.before,
                     model.name.c_str());
            QCOMPARE(ui.find("redraw")->isEnabled(), model.isRandom);
            if (model.isRandom) {
                const std::vector<float> drawn = weights(ui).panel.after->values;
                ui.click("redraw");
                QVERIFY(ui.settle() && weights(ui).panel.after->values != drawn);
            }
            ui.click("reset");
            QVERIFY(ui.settle() && weights(ui).panel.after == weights(ui).panel.before &&
                    ui.shown().change.weights == 0);
        }
        ui.choose("noise", "Quantise");
        QTest::keyClick(ui.find("noiseSlider"), Qt::Key_End);
        QVERIFY(ui.settle() && ui.view().level == 2);
        VERIFY_CONTAINS(ui.find<QTableView>("tensorValues")->model()->index(0, 0).data().toString(), " → ");
        ui.type("noiseField", "40");
        QVERIFY(ui.waitForMessage("bits from 2 to 16"));

        showTab(ui, 1);
        QVERIFY(ui.settle(true));
        VERIFY_CONTAINS(ui.find<QLabel>("losses")->text(), "10 at ");
        QTest::keyClick(ui.find("noisePlot"), Qt::Key_Left);
        QCOMPARE(ui.view().level, 3.0);
    }

    void layersAreRankedAndCellsSetTheSliders() {
        Driver ui(few_);
        showTab(ui, 2);
        QVERIFY(ui.settle(true));
        auto* layers = ui.find<HeatMapView>("layerMap");
        QCOMPARE(layers->map().rows.size(), 4);
        QTest::mouseClick(layers, Qt::LeftButton, {}, layers->centreOf({3, 1}));
        const Run<LayersKind>& run = ui.window.work().live<LayersKind>().run<LayersKind>();
        QCOMPARE(ui.view().level, run.request.levels[3]);
        QCOMPARE(ui.window.document().view().tensor, 2U);
        QCOMPARE(ui.find<ShareList>("layerBars")->item(0)->text(),
                 layers->map().rows[static_cast<qsizetype>(rankRows(*run.result, 3).front())]);

        showTab(ui, 3);
        ui.choose("attacker", "The attacker sees the noisy weights");
        QVERIFY(ui.settle(true));
        auto* grid = ui.find<HeatMapView>("gridMap");
        VERIFY_CONTAINS(grid->map().title, "sees the noisy weights");
        QTest::mouseClick(grid, Qt::LeftButton, {}, grid->centreOf({2, 4}));
        const GridRequest& request = ui.window.work().live<GridKind>().run<GridKind>().request;
        QVERIFY(ui.view().eps == request.eps[4] && ui.view().level == request.levels[2] &&
                ui.window.work().live<GridKind>().state() == LiveJob::State::Done);

        showTab(ui, 4);
        QVERIFY(ui.settle(true) && ui.find<HeatMapView>("lossSurface")->map().cells.size() == 225);
        QCOMPARE(ui.find<PlotView>("lossLines")->plot().series[1].curve.points.size(), 15U);
        QCOMPARE(ui.window.size(), QSize(1280, 720));
        ui.trigger("Save table…", "loss-surface");
        ui.answerDialog(scratch_.path("surface.csv"));
        QVERIFY(ui.waitForMessage("Saved surface.csv"));
    }

    void theSavedModelIsTheOneOnScreen() {
        Driver ui(few_);
        showTab(ui, 0);
        ui.type("noiseField", "0.5");
        ui.click("redraw");
        ui.click("saveModel");
        ui.answerDialog(scratch_.path("noisy.onnx"));
        QVERIFY(ui.waitForMessage("Saved noisy.onnx") && ui.settle());
        const Study saved = openStudy({.model = scratch_.path("noisy.onnx"), .data = {"sample:fashion"}});
        QVERIFY(Explorer(saved).predict(*ui.shown().adversarial) == ui.shown().attacked);

        // A model without samples still shows its weights.
        ui.drop({scratch_.path("noisy.onnx")});
        QVERIFY(ui.settle() && !ui.window.document().canExplore() &&
                weights(ui).panel.title == "conv1.weight");
    }

    void aModelThatChangedOnDiskLosesItsTicks() {
        const std::string path = scratch_.path("changing.onnx");
        const auto write = [&](const std::string& name) {
            OnnxBuilder net({-1, 3});
            net.node("MatMul", {net.node("MatMul", {"x", net.weight(name, randomTensor({3, 3}, 0))}),
                                net.weight("last", randomTensor({3, 2}, 1))});
            return net.save(path);
        };
        Driver ui({.model = write("old")});
        showTab(ui, 0);
        pressSpace(ui, "last");
        QCOMPARE(ui.view().noise.tensors, std::vector<std::string>{"old"});
        ui.drop({write("new")});
        QVERIFY(ui.settle() && ui.view().noise.tensors.empty() && weights(ui).panel.title == "new");
    }

    void aTableIsShownAsBars() {
        Driver ui({.model = featureModel(scratch_, {3, 8, 2})});
        ui.drop({scratch_.write("rows.csv", "depth,mass,age,kind\n1,20,3,a\n4,50,6,b\n7,80,9,a\n")});
        QVERIFY(ui.settle(true) && ui.waitForMessage("taken from \"kind\""));
        ui.type("epsField", "2");
        ui.type("bounds", "data");
        QVERIFY(ui.settle());
        const auto& bars = ui.window.work().comparison.result()->triptych.features;
        QVERIFY(bars[0].names == QStringList({"depth", "mass", "age"}) &&
                bars[0].values == std::vector<float>({1, 20, 3}));
        for (const float change : bars[1].values)
            QVERIFY(change == 0 || change == 2);
        ui.trigger("Gallery");
        QVERIFY(ui.settle(true) &&
                ui.window.work().live<GalleryKind>().run<GalleryKind>().resultSoFar().pairs.size() == 3);
    }
};

JOSTLE_SUITE(weights, WeightsTest, QApplication)
#include "weights_test.moc"
