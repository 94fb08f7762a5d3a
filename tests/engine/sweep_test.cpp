#include "experiments/common/accuracy_map.h"
#include "experiments/common/curve.h"
#include "experiments/common/explorer.h"
#include "experiments/curve/attack_curve.h"
#include "experiments/evaluation/evaluation.h"
#include "experiments/grid/attack_noise_grid.h"
#include "experiments/landscape/landscape.h"
#include "experiments/layers/layer_sensitivity.h"
#include "experiments/noise/noise_curve.h"
#include "exports/saved_model.h"
#include "io/files.h"
#include "ops/roles.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/toy_studies.h"

#include <QTest>

using namespace jostle;
using namespace jostle::testing;

/// The experiments on many weight sets, each against a plainer way to the same numbers.
class SweepTest : public QObject {
    Q_OBJECT

    const Study fashion_ = openStudy({.limit = 70});

    /// Residual sums, a concatenation and two heads: much is alive across each layer.
    static Study branchingStudy(const Scratch& scratch) {
        OnnxBuilder net({-1, 1, 8, 8});
        const OnnxBuilder::Attributes same{{"pads", Shape{1, 1, 1, 1}}};
        const std::string stem = net.node("Relu", {net.batchNorm(net.conv("x", {4, 1, 3, 3}, same), 4)});
        const std::string early = net.dense(net.node("Flatten", {stem}), 256, 7);
        const std::string inner =
            net.conv(net.node("Relu", {net.conv(stem, {4, 4, 3, 3}, same)}), {4, 4, 1, 1});
        const std::string joined = net.node(
            "Concat", {net.node("Add", {inner, stem}), net.conv(stem, {2, 4, 1, 1})}, {{"axis", int64_t{1}}});
        const std::string late = net.dense(net.node("Flatten", {joined}), 384, 9);
        return openStudy({.model = net.save(scratch.path("branches.onnx"), {late, early}),
                          .preprocess = "symmetric",
                          .data = {randomPictures(scratch, 50)}});
    }

private Q_SLOTS:
    void eachLayerScoresAsAWholeRunWithItAlonePerturbed() {
        const Scratch scratch;
        Study branching = branchingStudy(scratch);
        for (const size_t head : {0, 1}) {
            branching.headIndex = head;
            const LayerRequest request{{.tensors = {"role:kernel", "role:bias", "role:scale"}},
                                       {0.7, 0, head == 0 ? 2.0 : 9.0},
                                       3,
                                       5};
            const AccuracyMap map = layerSensitivity(branching, request);
            size_t hurt = 0;
            for (size_t row = 0; const size_t tensor : request.noise.select(branching.network().graph())) {
                const Curve curve = noiseCurve(
                    branching,
                    {{.tensors = {branching.network().graph().weights[tensor].name}}, request.levels, 3, 5});
                for (size_t column = 0; column < 3; ++column)
                    QVERIFY(map.at(row, column)->mean == curve.points[column].value &&
                            map.at(row, column)->deviation == curve.points[column].deviation);
                hurt += map.at(row++, 2)->mean < 1 ? 1 : 0;
            }
            QVERIFY(hurt >= 4 && map.samples == 50);
        }
    }

    void theGridsCellsAreWhatTheSlidersShow() {
        for (const bool seesNoise : {false, true}) {
            for (const char* attack : {"fgsm", "pgd"}) {
                const GridRequest request{{attack}, {0.02, 0, 0.01}, {}, {0, 0.5}, 2, seesNoise};
                const AccuracyMap map = attackNoiseGrid(fashion_, request);
                Explorer explorer(fashion_);
                for (size_t cell = 0; cell < 6; ++cell) {
                    int held = 0;
                    for (size_t run = 0; run < 140; ++run) {
                        ComparisonRequest one{.sample = run % 70,
                                              .attack = {attack},
                                              .level = request.levels[cell % 2],
                                              .trial = run / 70,
                                              .attackerSeesNoise = seesNoise};
                        const bool right = !explorer.compare(one).success;
                        one.eps = request.eps[cell / 2];
                        held += right && !explorer.compare(one).success ? 1 : 0;
                    }
                    VERIFY_NEAR(map.cells[cell]->mean, held / 140.0, 1e-9);
                }
            }
        }
    }

    void directionsHaveEachFiltersLength() {
        const Tensor tensor = randomTensor({3, 5}, 1);
        for (const size_t axis : {0, 1}) {
            const Tensor direction = filterNormalisedDirection(tensor, axis, RandomKey(2));
            std::vector<double> excess(5, 0);
            for (size_t i = 0; i < 15; ++i)
                excess[axis == 0 ? i / 5 : i % 5] +=
                    std::pow(direction.values[i], 2) - std::pow(tensor.values[i], 2);
            for (const double each : excess)
                VERIFY_NEAR(each, 0, 1e-5);
        }
        const Scratch scratch;
        OnnxBuilder net({-1, 6});
        net.node("MatMul", {net.dense("x", 6, 4), net.randomWeight({4, 3})});
        const Graph graph = readModel(net.save(scratch.path("two.onnx")), {}).graph;
        for (const size_t index : NoiseChoice().select(graph))
            QCOMPARE(filterAxisOf(graph, index), graph.weights[index].shape == (Shape{4, 6}) ? 0U : 1U);
    }

    void theLandscapeHasTheLoadedModelInItsMiddle() {
        const Landscape surface = lossLandscape(fashion_, {.points = 5});
        VERIFY_NEAR(surface.points[12]->loss, evaluate(fashion_).heads[0].loss, 1e-6);
        QVERIFY(surface.points[0]->loss > 3 * surface.points[12]->loss &&
                surface.points[2]->loss != surface.points[10]->loss);
        const Landscape line = lossLandscape(fashion_, {.points = 5, .twoDimensions = false});
        for (size_t i = 0; i < 5; ++i)
            VERIFY_NEAR(line.points[i]->loss, surface.points[10 + i]->loss, 1e-5);
        VERIFY_REFUSED(lossLandscape(fashion_, {.points = 4}), "odd");
    }

    void aStoppedMapReportsItsFinishedPart() {
        const Study study = openStudy({.limit = 300, .threads = 1});
        int checkpoints = 0;
        AccuracyMap last;
        QVERIFY_THROWS_EXCEPTION(Stopped, layerSensitivity(study, {{}, {0.5}},
                                                           Control([&] { return ++checkpoints > 80; }),
                                                           [&](const AccuracyMap& map) { last = map; }));
        QVERIFY(last.samples > 0 && last.done < 1 && last.at(3, 0));
    }

    void aSavedModelKeepsItsNamesPreprocessingAndClasses() {
        const Scratch scratch;
        StudyRequest request = twoHeadRequest(scratch, 1);
        request.head = "mood";
        request.classesFile = scratch.write("moods.txt", "calm\nglad\ncross\n");
        for (const bool guessed : {false, true}) {
            request.preprocess = "";
            request.mean = guessed ? std::vector<double>() : std::vector{0.1307};
            const Study study = openStudy(request);
            Explorer explorer(study);
            const Prediction shown = explorer.compare({.level = 0.3}).attacked;
            saveModel(study, explorer.weights(), scratch.path("saved.onnx"));

            const Study again =
                openStudy({.model = scratch.path("saved.onnx"), .head = "mood", .data = request.data});
            QVERIFY(Explorer(again).compare({}).clean == shown &&
                    again.classifier.preprocessing == study.classifier.preprocessing);
            QCOMPARE(hasWarning(again.warnings, "preprocessing-guessed"), guessed);
            QVERIFY(again.head().classes[2] == "cross" &&
                    again.classifier.heads[0].ending == Head::Ending::Sigmoid);
            QVERIFY(std::ranges::equal(again.network().graph().weights, study.network().graph().weights, {},
                                       &WeightInfo::name, &WeightInfo::name));
            VERIFY_REFUSED(saveModel(study, explorer.weights(), request.model), "being studied");
        }
        OnnxBuilder split({-1, 3});
        split.node("MatMul",
                   {"x", split.weight("w", randomTensor({3, 2}, 0), OnnxBuilder::Storage::External)});
        VERIFY_REFUSED(checkModelPath(openStudy({.model = split.save(scratch.path("split.onnx"))}),
                                      scratch.path("weights.bin")),
                       "being studied");
        VERIFY_REFUSED(saveModel(fashion_, fashion_.network().weights(), samplePath("sample:fashion")),
                       "being studied");
    }
};

JOSTLE_SUITE(sweep, SweepTest)
#include "sweep_test.moc"
