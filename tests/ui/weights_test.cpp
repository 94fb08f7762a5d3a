#include "experiments/evaluation/evaluation.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/toy_studies.h"
#include "ui/driver.h"
#include "widgets/graph_view.h"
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

    static size_t boxNamed(const ModelDiagram& diagram, const QString& name) {
        return static_cast<size_t>(std::ranges::find(diagram.boxes, name, &ModelDiagram::Box::name) -
                                   diagram.boxes.begin());
    }

    static QString textOf(const std::optional<Spread>& cell) { return qt(percent(cell.value().mean)); }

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
        VERIFY_CONTAINS(ui.find<QLabel>("chosenCount")->text(), "No tensor matches");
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

    void aTypedLevelIsMeasuredBesideTheColumnsWhichStay() {
        Driver ui(few_);
        Workspace& work = ui.window.work();
        const Study& study = *work.document.study();
        showTab(ui, 2);
        QVERIFY(ui.settle(true));
        int runs = 0;
        const QObject guard;
        connect(&work.live<LayersKind>(), &LiveJob::changed, &guard, [&runs] { ++runs; });
        ui.type("noiseField", "137%");
        QVERIFY(ui.settle(true));
        QCOMPARE(runs, 0);
        const AccuracyMap alone = layerSensitivity(study, {.levels = {1.37}, .trials = 3});
        const HeatMap& layers = ui.find<HeatMapView>("layerMap")->map();
        QCOMPARE(layers.columns.back(), "▸137%");
        for (size_t row = 0; row < 4; ++row)
            QCOMPARE(
                layers.at(QPoint(static_cast<int>(layers.columns.size()) - 1, static_cast<int>(row))).text,
                textOf(alone.at(row, 0)));
        const size_t worst = rankRows(alone, 0).front();
        VERIFY_CONTAINS(ui.find<ShareList>("layerBars")->item(0)->data(Qt::AccessibleTextRole).toString(),
                        layers.rows[static_cast<qsizetype>(worst)] + ": " + textOf(alone.at(worst, 0)));

        // This level lies beyond the end of the slider, which grows to hold it.
        showTab(ui, 3);
        QVERIFY(ui.settle(true));
        runs = 0;
        connect(&work.live<GridKind>(), &LiveJob::changed, &guard, [&runs] { ++runs; });
        ui.type("noiseField", "4100%");
        QVERIFY(ui.settle(true));
        QCOMPARE(runs, 0);
        GridRequest request = work.live<GridKind>().run<GridKind>().request;
        const auto last = static_cast<int>(request.levels.size());
        request.levels = {41};
        const AccuracyMap column = attackNoiseGrid(study, request);
        for (size_t row = 0; row < request.eps.size(); ++row)
            QCOMPARE(ui.find<HeatMapView>("gridMap")->map().at(QPoint(last, static_cast<int>(row))).text,
                     textOf(column.at(row, 0)));
    }

    void theGraphChoosesLayersAndKeepsItsColours() {
        Driver ui(few_);
        showTab(ui, 5);
        ui.type("noiseField", "137%");
        QVERIFY(ui.settle(true));
        auto* graph = ui.find<GraphView>("modelGraph");
        const size_t conv = boxNamed(graph->diagram(), "conv2");
        const size_t dense = boxNamed(graph->diagram(), "dense1");
        const AccuracyMap alone =
            layerSensitivity(*ui.window.document().study(), {.levels = {1.37}, .trials = 3});
        QCOMPARE(graph->marks().at(conv).measured.text, textOf(alone.at(1, 0)));

        QTest::keyClick(graph, Qt::Key_0);
        QTest::mouseClick(graph, Qt::LeftButton, {}, graph->placeOf(conv).center().toPoint());
        QCOMPARE(ticked(ui), (std::vector<size_t>{2, 3}));
        QCOMPARE(ui.window.document().view().tensor, 2U);
        QCOMPARE(graph->marks().at(dense).measured.text, textOf(alone.at(2, 0)));
        QVERIFY(graph->marks()[conv].isChosen);
        QVERIFY(!graph->marks()[dense].isChosen);
        QTest::mouseClick(graph, Qt::LeftButton, Qt::ControlModifier,
                          graph->placeOf(dense).center().toPoint());
        QCOMPARE(ticked(ui), (std::vector<size_t>{2, 3, 4, 5}));
        QTest::keyClick(graph, Qt::Key_Space, Qt::ControlModifier);
        QCOMPARE(ticked(ui), (std::vector<size_t>{2, 3}));

        QTest::keyClick(graph, Qt::Key_End);
        QTest::keyClick(graph, Qt::Key_Up);
        QTest::keyClick(graph, Qt::Key_Space);
        QCOMPARE(ticked(ui), (std::vector<size_t>{6, 7}));

        // With the noise off, the colours have a level of their own, which a choice doesn't move either.
        ui.click("reset");
        QVERIFY(ui.settle(true));
        const LayerRequest before = ui.window.work().atLevel().kernels.run<LayersKind>().request;
        ui.click("allKernels");
        QVERIFY(ui.settle());
        QVERIFY(ui.view().noise.tensors.empty());
        QVERIFY(ui.window.work().atLevel().kernels.run<LayersKind>().request == before);
    }

    void branchesAndShortcutsPassBesideTheBoxes() {
        OnnxBuilder net({-1, 3});
        const auto layer = [&](const std::string& from, const std::string& name) {
            return net.node("MatMul", {from, net.weight(name + ".weight", randomTensor({3, 3}, 0))});
        };
        const std::string stem = layer("x", "stem");
        const std::string trunk = layer(net.node("Relu", {layer(stem, "first")}), "second");
        const std::string sum = net.node("Add", {trunk, layer(stem, "side")});
        const std::string joined = net.node("Add", {sum, stem});
        layer(net.node("Mul", {joined, net.node("Sigmoid", {joined})}), "last");
        const Study study = openStudy({.model = net.save(scratch_.path("branches.onnx"))});
        ModelDiagram diagram = diagramOf(study.network());
        layOut(diagram);
        const auto box = [&](const QString& name) { return diagram.boxes.at(boxNamed(diagram, name)); };
        QCOMPARE(box("first").ops, QStringList({"MatMul", "Relu"}));
        QCOMPARE(diagram.boxes[box("last").inputs.at(0)].ops, QStringList({"Add", "Sigmoid", "Mul"}));
        QCOMPARE(box("second").place.left(), box("stem").place.left());
        QVERIFY(box("side").place.left() > box("first").place.right());
        QCOMPARE(diagram.edges.size(), diagram.boxes.size() + 1);
        for (const ModelDiagram::Edge& edge : diagram.edges) {
            for (qsizetype point = 1; point < edge.path.size(); ++point) {
                const QRectF stretch =
                    QRectF(edge.path[point - 1], edge.path[point]).normalized().adjusted(-0.1, 0, 0.1, 0);
                for (const ModelDiagram::Box& each : diagram.boxes)
                    QVERIFY(!stretch.intersects(each.place.adjusted(0, 0.01, 0, -0.01)));
            }
        }
    }

    void anEnlargedChartFillsThePageAndLeavesTheSlider() {
        Driver ui(few_);
        showTab(ui, 2);
        QWidget* map = ui.find("layerMap");
        QCoreApplication::processEvents();
        const QSize before = map->size();
        const auto enlarge = [map] {
            QTest::mouseClick(map->findChild<QWidget*>("enlarge"), Qt::LeftButton);
        };
        enlarge();
        QTRY_VERIFY(map->width() > 1.3 * before.width());
        QVERIFY(ui.find("noiseSlider")->isVisible());
        QTest::keyClick(ui.find("noiseSlider"), Qt::Key_Escape);
        QTRY_COMPARE(map->size(), before);

        enlarge();
        QVERIFY(!ui.find("tensorTree")->isVisible());
        ui.trigger("Explore");
        ui.trigger("Weights");
        QVERIFY(ui.find("tensorTree")->isVisible());
        QVERIFY(ui.find("layerBars")->isVisible());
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
