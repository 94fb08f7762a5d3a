#include "experiments/common/curve.h"
#include "experiments/curve/attack_curve.h"
#include "experiments/evaluation/evaluation.h"
#include "exports/saved_model.h"
#include "io/files.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/toy_studies.h"
#include "support/toy_training.h"
#include "training/trainer.h"

#include <numeric>

using namespace jostle;
using namespace jostle::testing;

namespace {

HeadResult resultOf(const Head& head, const std::vector<std::string>& metrics,
                    const std::vector<std::vector<float>>& logits, const std::vector<float>& labels) {
    const HeadTask task(head, {.metrics = metrics});
    HeadOutcomes outcomes(task, labels.size());
    for (size_t place = 0; place < labels.size(); ++place)
        outcomes.record(place, logits[place], labels[place]);
    return outcomes.result(0, labels.size());
}

/// One full-batch step at a rate of 1: its loss, and the values that it leads to.
std::pair<double, std::vector<float>> stepFrom(const TrainingJob& job, std::vector<float> values,
                                               size_t samples, size_t room) {
    Trainer trainer(job.context, room, 2);
    Moments moments;
    const auto sums = trainer.train(values, moments,
                                    {job.data->training.examples, std::span(job.samples).first(samples)}, {});
    double loss = 0;
    for (size_t head = 0; head < sums.size(); ++head)
        loss += job.context.tasks[head].weight * sums[head].loss / static_cast<double>(sums[head].samples);
    return {loss, values};
}

} // namespace

class TrainingTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    std::shared_ptr<const TrainingData> plain_ = toyTrainingData(scratch_);
    std::shared_ptr<const TrainingData> normed_ = toyTrainingData(scratch_, 2, true);

private Q_SLOTS:
    void metricsHaveTheirUsualValues() {
        const Head lone{"lone", Head::Kind::Sigmoid, Head::Ending::Sigmoid, 1};
        const HeadResult binary = resultOf(lone, {}, {{2}, {1}, {1}, {-1}, {-2}, {-3}}, {1, 1, 0, 1, 1, 0});
        VERIFY_NEAR(binary.value("accuracy"), 3.0 / 6, 1e-12);
        VERIFY_NEAR(binary.value("precision"), 2.0 / 3, 1e-12);
        VERIFY_NEAR(binary.value("recall"), 2.0 / 4, 1e-12);
        VERIFY_NEAR(binary.value("f1"), 4.0 / 7, 1e-12);
        VERIFY_NEAR(binary.value("auc"), (2 + 1.5 + 1 + 1) / 8, 1e-12);
        QVERIFY(std::isnan(resultOf(lone, {}, {{1}, {2}}, {1, 1}).value("auc")));

        // The fourth class never occurs, so it is no part of the means.
        const HeadResult macro =
            resultOf({"four", Head::Kind::Softmax, {}, 4}, {"precision", "recall", "auc", "confusion"},
                     {{3, 0, 0, 0}, {0, 2, 0, 0}, {0, 3, 0, 0}, {1, 0, 0, 0}}, {0, 0, 1, 2});
        VERIFY_NEAR(macro.value("precision"), (0.5 + 0.5 + 0) / 3, 1e-12);
        VERIFY_NEAR(macro.value("recall"), (0.5 + 1 + 0) / 3, 1e-12);
        VERIFY_NEAR(macro.value("auc"), (0.75 + 1 + 1) / 3, 1e-12);
        QCOMPARE(macro.confusion, (std::vector<size_t>{1, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0}));
        const HeadResult values = resultOf({"age", Head::Kind::Regression, {}, 1}, {}, {{1}, {5}}, {2, 2});
        QCOMPARE(values.value("mae"), 2);
        QCOMPARE(values.value("loss"), 5);
    }

    void everyLossHasItsGradient() {
        using enum Head::Kind;
        for (const Head& head : {Head{"a", Softmax, {}, 4}, Head{"b", Sigmoid, {}, 1},
                                 Head{"c", Sigmoid, {}, 3}, Head{"d", Regression, {}, 1}}) {
            for (const Loss loss : lossesFor(head)) {
                const HeadTask task(head, {std::string(nameOf(loss))});
                for (uint64_t seed = 0; seed < 20; ++seed) {
                    const std::vector<float> logits =
                        randomTensor({static_cast<int64_t>(head.width)}, seed, 3).values;
                    const auto label = static_cast<float>(seed % std::max<size_t>(head.width, 2));
                    std::vector<float> gradient(head.width);
                    VERIFY_NEAR(task.lossOf(logits, label, gradient, 2), task.lossOf(logits, label), 1e-5);
                    for (size_t i = 0; i < head.width; ++i) {
                        std::vector<float> above = logits;
                        std::vector<float> below = logits;
                        above[i] += 0.01F;
                        below[i] -= 0.01F;
                        VERIFY_NEAR(gradient[i] / 2,
                                    (task.lossOf(above, label) - task.lossOf(below, label)) / 0.02, 1e-3);
                    }
                }
            }
        }
    }

    void stepsFollowFiniteDifferences_data() {
        QTest::addColumn<bool>("normed");
        QTest::newRow("in parts") << false;
        QTest::newRow("batch norm and dropout") << true;
    }

    void stepsFollowFiniteDifferences() {
        QFETCH(bool, normed);
        const auto data =
            loadTrainingData(openStudy({.model = twoHeadLearner(scratch_, normed),
                                        .data = {learnablePictures(scratch_, "gaps", 45, true)}}),
                             "");
        const TrainingJob job(data,
                              {.training = {{"batch", 0}, {"lr", 1}}, .heads = {{"bright", {.weight = 3}}}});
        QVERIFY(hasWarning(job.warnings, "missing-labels") && job.samples.size() == 45);
        const std::vector<float> start = job.context.parameters.loaded();
        const std::vector<float> moved = stepFrom(job, start, 41, 41).second;
        for (const Parameters::Slot& slot : job.context.parameters.learned()) {
            for (const size_t i : {slot.offset, slot.offset + slot.count / 2, slot.offset + slot.count - 1}) {
                std::vector<float> above = start;
                std::vector<float> below = start;
                above[i] += 0.004F;
                below[i] -= 0.004F;
                VERIFY_NEAR(start[i] - moved[i],
                            (stepFrom(job, above, 41, 41).first - stepFrom(job, below, 41, 41).first) / 0.008,
                            2e-3);
            }
        }
        // The spare rows of a larger plan change nothing, not even the running statistics.
        VERIFY_NEAR(relativeError(stepFrom(job, start, 41, 60).second, moved), 0, 1e-5);
    }

    void batchesInLanesGiveTheGradientsOfSingleSamples() {
        for (uint64_t seed = 0; seed < 40; ++seed) {
            auto next = [key = RandomKey(seed), draw = uint64_t{0}](int64_t least, int64_t most) mutable {
                return least +
                       static_cast<int64_t>(key.uniform(draw++) * static_cast<double>(most - least + 1));
            };

            const Shape channels{next(1, 3), next(1, 14), next(1, 20)};
            OnnxBuilder net({-1, channels[0], next(11, 14), next(11, 14)});
            std::string value = net.conv("x", {channels[1], channels[0], next(2, 3), next(2, 4)},
                                         {{"strides", Shape{next(1, 2), 1}},
                                          {"dilations", Shape{1, next(1, 2)}},
                                          {"pads", Shape{next(0, 1), next(0, 1), next(0, 1), 0}}});
            value = net.node("MaxPool", {net.node(seed % 2 == 0 ? "Relu" : "Tanh", {value})},
                             {{"kernel_shape", Shape{next(2, 3), 2}},
                              {"strides", Shape{2, next(1, 2)}},
                              {"pads", Shape{next(0, 1), 0, 0, next(0, 1)}}});
            net.conv(value, {channels[2], channels[1], next(1, 2), 2});
            const ModelFile model = readModel(net.save(scratch_.path("lanes.onnx")), {});
            const auto runner = [&](int64_t batch) {
                const auto plan =
                    compile(model.graph, {.batch = batch, .inputGradient = true, .weightGradients = true});
                return Executor(plan, plan->bind(model.weights));
            };
            const size_t batch = seed % 3 == 0 ? 64 : 32;
            Executor all = runner(static_cast<int64_t>(batch));
            Executor one = runner(1);
            QVERIFY(std::ranges::any_of(all.plan().program().forwardSteps, [](const Step& step) {
                return step.name == "pool in lanes" || step.name.starts_with("convolution in lanes");
            }));
            RandomKey(seed).fillSymmetric(all.input());
            RandomKey(seed + 1).fillSymmetric(all.outputGradient(0));
            all.forward();
            all.backward();
            std::vector<std::vector<float>> sums(model.weights.size());
            for (size_t row = 0; row < batch; ++row) {
                const auto rowOf = [&](auto values) {
                    return values.subspan(row * values.size() / batch, values.size() / batch);
                };
                std::ranges::copy(rowOf(all.input()), one.input().begin());
                std::ranges::copy(rowOf(all.outputGradient(0)), one.outputGradient(0).begin());
                one.forward();
                one.backward();
                VERIFY_NEAR(relativeError(rowOf(all.output(0)), one.output(0)), 0, 1e-5);
                VERIFY_NEAR(relativeError(rowOf(all.inputGradient()), one.inputGradient()), 0, 1e-5);
                for (size_t weight = 0; weight < sums.size(); ++weight) {
                    sums[weight].resize(one.weightGradient(weight).size());
                    std::ranges::transform(sums[weight], one.weightGradient(weight), sums[weight].begin(),
                                           std::plus());
                }
            }
            for (size_t weight = 0; weight < sums.size(); ++weight)
                VERIFY_NEAR(relativeError(all.weightGradient(weight), sums[weight]), 0, 1e-4);
        }
    }

    void runningStatisticsFollowTheBatch() {
        OnnxBuilder net({-1, 2});
        net.dense(net.batchNorm("x", 2), 2, 2);
        const std::string table = scratch_.write("rows.csv", "a,b,label\n1,10,0\n2,10,1\n6,40,1\n");
        const auto data =
            loadTrainingData(openStudy({.model = net.save(scratch_.path("rows.onnx")), .data = {table}}), "");
        const TrainingJob job(data, {.training = {{"epochs", 1}}});
        const Parameters::Norm& norm = job.context.parameters.norms().at(0);
        const WeightSet& before = data->study.network().weights();
        const WeightSet after = runTraining(job).weights;
        VERIFY_NEAR(after[norm.mean.weight]->values[1], 0.9 * before[norm.mean.weight]->values[1] + 0.1 * 20,
                    1e-5);
        VERIFY_NEAR(after[norm.variance.weight]->values[0],
                    0.9 * before[norm.variance.weight]->values[0] + 0.1 * 7, 1e-5);
        VERIFY_REFUSED(runTraining(TrainingJob(data, {.training = {{"batch", 1}}})), "two or more samples");
        const TrainingRun frozen = runTraining(TrainingJob(data, {.frozen = {"role:statistic"}}));
        QCOMPARE(frozen.weights[norm.mean.weight], before[norm.mean.weight]);
    }

    void dropoutKeepsTheMeanAndIsOffInTests() {
        OnnxBuilder net({-1, 1});
        net.node("MatMul", {net.node("Dropout", {"x", net.weight("ratio", {{}, {0.25F}})}),
                            net.weight("w", {{1, 1}, {1}})});
        std::string rows = "a,label\n";
        for (int row = 0; row < 4000; ++row)
            rows += "1,1\n";
        const auto data = loadTrainingData(openStudy({.model = net.save(scratch_.path("drop.onnx")),
                                                      .data = {scratch_.write("ones.csv", rows)}}),
                                           "");
        const Stage stage =
            runTraining(TrainingJob(data, {.training = {{"epochs", 1}, {"lr", 0}}})).stages.back();
        VERIFY_NEAR(stage.trainingLosses[0], 0.25 * 1 + 0.75 / 9, 0.02);
        QCOMPARE(stage.heads[0].value("loss"), 0);
    }

    void bothHeadsLearnAndTheSavedModelScoresTheSame() {
        for (const SettingValues& settings :
             {SettingValues{{"lr", 0.1}, {"momentum", 0.8}},
              SettingValues{{"optimizer", 1}, {"lr", 0.03}, {"schedule", 1}}}) {
            TrainingRequest request{settings};
            request.training.insert({{"epochs", 25}, {"batch", 16}, {"reinitialize", 1}});
            const TrainingJob job(normed_, request);
            const TrainingRun run = runTraining(job);
            QVERIFY(run.stages.front().heads[1].value("accuracy") < 0.8);
            saveTrained(job, run.weights, scratch_.path("trained.onnx"));
            const Evaluation reopened =
                evaluate(openStudy({.model = scratch_.path("trained.onnx"), .data = {normed_->testPath}}));
            for (size_t head = 0; head < 2; ++head) {
                QCOMPARE(run.stages.back().heads[head].value("accuracy"), 1);
                VERIFY_NEAR(reopened.heads[head].loss, run.stages.back().heads[head].value("loss"), 1e-6);
            }
        }
    }

    void threadsDontChangeTheResult() {
        const TrainingRequest request{
            {{"batch", 50}, {"epochs", 3}, {"adversarial-eps", 0.05}, {"adversarial-steps", 2}}};
        const WeightSet two = runTraining(TrainingJob(plain_, request)).weights;
        for (const int threads : {1, 3})
            QVERIFY(sameWeights(runTraining(TrainingJob(toyTrainingData(scratch_, threads), request)).weights,
                                two));
    }

    void frozenTensorsStayEvenWithFreshWeights() {
        const Network& network = plain_->study.network();
        const WeightSet weights =
            runTraining(TrainingJob(plain_, {.training = {{"reinitialize", 1}},
                                             .frozen = {network.graph().weights[0].name}}))
                .weights;
        QCOMPARE(weights[0], network.weights()[0]);
        for (size_t index = 1; index < weights.size(); ++index)
            QVERIFY(weights[index]->values != network.weights()[index]->values);
    }

    void adversarialTrainingHardens() {
        const auto data =
            loadTrainingData(openStudy({.data = {sampleTrainingData}, .limit = 1500}), "sample:fashion");
        const auto underAttack = [&](double eps) {
            const TrainingJob job(data, {{{"epochs", 4},
                                          {"reinitialize", 1},
                                          {"optimizer", 1},
                                          {"lr", 0.003},
                                          {"adversarial-eps", eps},
                                          {"adversarial-steps", 3}}});
            saveTrained(job, runTraining(job).weights, scratch_.path("hard.onnx"));
            return attackCurve(
                       openStudy(
                           {.model = scratch_.path("hard.onnx"), .data = {"sample:fashion"}, .limit = 100}),
                       {{"pgd"}, {0.1}})
                .points[0]
                .value;
        };
        QVERIFY(underAttack(0.1) > underAttack(0) + 0.25);
    }

    void whatDoesntFitIsRefusedWithItsHeadAndRemedy() {
        const auto refusal = [&](const TrainingRequest& request) {
            return refusalOf([&] { TrainingJob(plain_, request); });
        };
        VERIFY_CONTAINS(refusal({.heads = {{"side", {"binary"}}}}),
                        "head \"side\", which is a softmax over 3 classes. Choose categorical");
        VERIFY_CONTAINS(refusal({.heads = {{"side", {.metrics = {"mae"}}}}}),
                        "metric \"mae\" doesn't fit the head \"side\"");
        VERIFY_CONTAINS(refusal({.heads = {{"mood", {}}}}), "It has: bright, side");
        VERIFY_CONTAINS(refusal({.heads = {{"side", {.weight = 0}}, {"bright", {.weight = 0}}}}),
                        "nothing to learn");
        VERIFY_CONTAINS(refusal({.frozen = {"*"}}), "Every tensor is frozen");
        VERIFY_CONTAINS(refusal({.training = {{"adversarial-eps", 8}}}), "8/255");
        QCOMPARE(refusal({.heads = {{"bright", {"binary_crossentropy", 1, {"binary_accuracy"}}}}}),
                 "(not refused)");

        StudyRequest request = plain_->study.request;
        request.labelColumns = {"bright=client"};
        VERIFY_REFUSED(openStudy(request), "The labels in \"client\" don't fit the head \"bright\"");
        scratch_.write("one/a.png", randomImage(8, 8, 1, 0));
        scratch_.write("one/labels.csv", "file,side\na.png,1\n");
        const auto partly =
            loadTrainingData(openStudy({.model = request.model, .data = {scratch_.path("one")}}), "");
        VERIFY_REFUSED(TrainingJob(partly, {}), "\"bright\" has no labels in the training data");
        QCOMPARE(runTraining(TrainingJob(partly, {.heads = {{"bright", {.weight = 0}}}})).stages.size(), 6);
        VERIFY_REFUSED(TrainingJob(loadTrainingData(plain_->study, scratch_.path("one")), {}),
                       "\"bright\" has no labels in the test data");
    }

    void testLabelsAreReadLikeTheTrainingLabels() {
        const std::string model = featureModel(scratch_, {2, 3});
        const auto testLabels = [&](const std::string& training, const std::string& test) {
            const Study study =
                openStudy({.model = model, .data = {scratch_.write("a.csv", "p,q,label\n" + training)}});
            return loadTrainingData(study, scratch_.write("b.csv", "p,q,label\n" + test))
                ->test->examples.labels[0];
        };
        QCOMPARE(testLabels("1,2,1\n1,2,2\n1,2,3\n", "1,2,1\n1,2,2\n"), (Labels{0, 1}));
        QCOMPARE(testLabels("1,2,owl\n1,2,ant\n1,2,cat\n", "1,2,owl\n1,2,cat\n"), (Labels{2, 1}));
        const Study study = openStudy({.model = model, .data = {scratch_.path("a.csv")}});
        VERIFY_REFUSED(loadTrainingData(study, scratch_.write("c.csv", "q,p,label\n1,2,owl\n")),
                       "\"q\" where the training data has \"p\"");
        VERIFY_REFUSED(loadTrainingData(study, scratch_.path("nowhere")), "no such file");
    }

    void unreadableImagesAreLeftOutBeforeTraining() {
        const std::string folder = learnablePictures(scratch_, "torn", 9);
        scratch_.write("torn/4.png", "no image");
        const TrainingJob job(
            loadTrainingData(openStudy({.model = plain_->study.request.model, .data = {folder}}), ""), {});
        QVERIFY(job.samples.size() == 8 && hasWarning(job.warnings, "unreadable-images") &&
                hasWarning(job.warnings, "no-test-data"));
        QCOMPARE(runTraining(job).stages.back().heads[0].samples, 8);
    }
};

JOSTLE_SUITE(training, TrainingTest)
#include "training_test.moc"
