#include "exports/saved_model.h"
#include "project/project_format.h"
#include "results/before_and_after.h"
#include "support/suite.h"
#include "support/toy_studies.h"
#include "support/toy_training.h"

#include <algorithm>
#include <set>

using namespace jostle;
using namespace jostle::testing;

namespace {

TrainingRequest hardenedRequest(double epochs) {
    return {.training = {{"epochs", epochs}, {"batch", 16}},
            .weightNoise = {.level = 0.2},
            .augment = {"flip", "crop:1", "rotate", "fog:2.5", "gaussian-noise"}};
}

/// Returns what one step on all samples at a rate of 1 subtracts from each tensor.
std::vector<float> fullStepOf(const TrainingJob& job) {
    const WeightSet after = runTraining(job).weights;
    std::vector<float> step;
    for (size_t tensor = 0; tensor < after.size(); ++tensor)
        std::ranges::transform(job.study().network().weights()[tensor]->values, after[tensor]->values,
                               std::back_inserter(step), std::minus());
    return step;
}

std::vector<float> augmented(const std::vector<std::string>& texts, const Image& image, uint64_t seed) {
    std::vector<float> pixels = image.pixels;
    Augmentation(texts).apply(
        pixels, {.height = image.height, .width = image.width, .channels = image.channels}, RandomKey(seed));
    return pixels;
}

} // namespace

class HardeningTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    std::shared_ptr<const TrainingData> data_ = toyTrainingData(scratch_);
    const SettingValues oneFullStep_{{"epochs", 1}, {"batch", 0}, {"lr", 1}};

    /// Returns the toy's training data under the same model with other weights.
    std::shared_ptr<const TrainingData> dataWith(const WeightSet& weights, const std::string& name) const {
        StudyRequest request = data_->study.request;
        request.model = scratch_.path(name);
        saveModel(data_->study, weights, request.model);
        return loadTrainingData(openStudy(request), data_->testPath);
    }

private Q_SLOTS:
    void theGradientOfTheNoisyWeightsMovesTheCleanOnes() {
        const Network& network = data_->study.network();
        const TrainingNoise threeBits{{"quantize"}, 3};
        const WeightSet rounded =
            NoiseTrial(network.graph(), network.weights(), threeBits.choice, 0, 0).at(3);
        // A frozen tensor stays as it is, but has its noise too.
        const std::vector<std::string> frozen{
            network.graph().weights[threeBits.choice.select(network.graph())[0]].name};
        const std::vector<float> noisy =
            fullStepOf({data_, {.training = oneFullStep_, .frozen = frozen, .weightNoise = threeBits}});
        const TrainingRequest plain{.training = oneFullStep_, .frozen = frozen};
        VERIFY_NEAR(relativeError(noisy, fullStepOf({dataWith(rounded, "rounded.onnx"), plain})), 0, 1e-4);
        QCOMPARE_GT(relativeError(noisy, fullStepOf({data_, plain})), 0.01);
    }

    void theWorstCaseClimbsTheGradientFirst() {
        const Network& network = data_->study.network();
        const TrainingRequest plain{.training = oneFullStep_};
        const WeightSet stepped = runTraining({data_, plain}).weights;
        WeightSet climbed = network.weights();
        for (const size_t tensor : NoiseChoice().select(network.graph())) {
            Tensor up = *climbed[tensor];
            WeightSet alone = network.weights();
            alone[tensor] = stepped[tensor];
            const auto factor = static_cast<float>(0.1 / measureChange(network.weights(), alone).relative);
            for (size_t i = 0; i < up.values.size(); ++i)
                up.values[i] += factor * (up.values[i] - stepped[tensor]->values[i]);
            climbed[tensor] = std::make_shared<const Tensor>(up);
        }
        const TrainingJob job(data_, {.training = oneFullStep_, .weightNoise = {{"worst-case"}, 0.1}});
        VERIFY_NEAR(relativeError(fullStepOf(job), fullStepOf({dataWith(climbed, "climbed.onnx"), plain})), 0,
                    1e-3);
        QCOMPARE(runTraining(job).samplesTrained, job.samples.size());
    }

    void everyNoiseModelTrains() {
        const WeightSet plain = runTraining({data_, {.training = oneFullStep_}}).weights;
        for (const NoiseModel& model : allNoiseModels()) {
            const double level = model.unit.grid.empty() ? 0.1 : model.unit.grid[model.unit.grid.size() / 2];
            const TrainingRun run =
                runTraining({data_, {.training = oneFullStep_, .weightNoise = {{model.name}, level}}});
            QCOMPARE(run.divergence, "");
            QVERIFY2(!sameWeights(run.weights, plain), model.name.c_str());
        }
    }

    void eachStepDrawsFreshNoise() {
        // At a rate of 0 the weights stay, so only the noise can make one epoch's loss differ from the
        // next's.
        const TrainingRun run = runTraining(
            {data_, {.training = {{"epochs", 2}, {"batch", 0}, {"lr", 0}}, .weightNoise = {.level = 0.5}}});
        QVERIFY(sameWeights(run.weights, data_->study.network().weights()));
        QCOMPARE_GT(std::abs(run.stages[1].trainingLosses[1] - run.stages[2].trainingLosses[1]), 1e-3);
    }

    void neitherThreadsNorResumingChangeTheResult() {
        const WeightSet whole = runTraining({data_, hardenedRequest(2)}).weights;
        QVERIFY(sameWeights(runTraining({toyTrainingData(scratch_, 1), hardenedRequest(2)}).weights, whole));
        TrainingRequest plainer = hardenedRequest(2);
        plainer.augment.clear();
        QVERIFY(!sameWeights(runTraining({data_, plainer}).weights, whole));

        const Checkpointing file{.enabled = true, .path = scratch_.path("hardened"), .resume = true};
        runTraining({data_, hardenedRequest(1)}, file);
        VERIFY_REFUSED(runTraining({data_, plainer}, file), "differs in: augmentation");
        const TrainingRun resumed = runTraining({data_, hardenedRequest(2)}, file);
        QCOMPARE(resumed.resumedAfter, 1U);
        QVERIFY(sameWeights(resumed.weights, whole));

        const Checkpointing other{.enabled = true, .path = scratch_.path("plain"), .resume = true};
        runTraining({data_, {.training = hardenedRequest(1).training}}, other);
        VERIFY_REFUSED(runTraining({data_, plainer}, other), "differs in: weight noise");
    }

    void flipsAndCropsMovePixelsWhole() {
        const Image wide{1, 2, 3, {1, 2, 3, 4, 5, 6}};
        const Image square{2, 2, 1, {1, 2, 3, 4}};
        std::set<std::vector<float>> flips;
        std::set<std::vector<float>> crops;
        for (uint64_t seed = 0; seed < 100; ++seed) {
            flips.insert(augmented({"flip"}, wide, seed));
            crops.insert(augmented({"crop:1"}, square, seed));
        }
        QVERIFY(flips == (std::set<std::vector<float>>{wide.pixels, {4, 5, 6, 1, 2, 3}}));
        const std::set<std::vector<float>> windows{{0, 0, 0, 1}, {0, 0, 1, 2}, {0, 0, 2, 0},
                                                   {0, 1, 0, 3}, {1, 2, 3, 4}, {2, 0, 4, 0},
                                                   {0, 3, 0, 0}, {3, 4, 0, 0}, {4, 0, 0, 0}};
        QVERIFY(crops == windows);
    }

    void halfOfTheImagesGetACorruptionUpToItsLevel() {
        const Image black{1, 1, 1, {0}};
        std::map<int, int> counts;
        for (uint64_t seed = 0; seed < 400; ++seed)
            ++counts[toLevel(augmented({"brightness:2"}, black, seed).front())];
        // The two severities add 5% and 10%.
        QCOMPARE(counts.size(), 3U);
        VERIFY_NEAR(counts[0], 200, 30);
        VERIFY_NEAR(counts[12], 100, 30);
        VERIFY_NEAR(counts[25], 100, 30);
        QCOMPARE(Augmentation({"all", "fog:2"}).degradations().size(), 15U);
    }

    void whatCantBeDoneIsRefused() {
        const auto augmentWith = [this](const std::string& text) { TrainingJob(data_, {.augment = {text}}); };
        VERIFY_REFUSED(augmentWith("rain"), "flip, crop, all, gaussian-noise");
        VERIFY_REFUSED(augmentWith("fog:6"), "from 0 to 5");
        VERIFY_REFUSED(augmentWith("fog:"), "a number above 0");
        VERIFY_REFUSED(augmentWith("flip:1"), "has no level");
        VERIFY_REFUSED(augmentWith("crop:1.5"), "whole number");
        VERIFY_REFUSED(augmentWith("crop:8"), "could leave nothing");
        VERIFY_REFUSED(TrainingJob(data_, {.weightNoise = {{.tensors = {"none*"}}, 0.1}}), "none*");
        VERIFY_REFUSED(TrainingJob(data_, {.weightNoise = {{"worst-case", {{"steps", 3}}}, 0.1}}),
                       "one step");
        QVERIFY(hasWarning(TrainingJob(data_, {.weightNoise = {{"quantize"}}}).warnings, "unused-setting"));
    }

    void aTableCantBeAugmented() {
        const auto table =
            loadTrainingData(openStudy({.model = featureModel(scratch_, {2, 2}),
                                        .data = {scratch_.write("rows.csv", "a,b,label\n0,1,0\n1,0,1\n")}}),
                             "");
        VERIFY_REFUSED(TrainingJob(table, {.augment = {"flip"}}), "can't be augmented");
        QCOMPARE(runTraining({table, {.weightNoise = {.level = 0.1}}}).stages.size(), 6U);
    }

    void onlyAHardenedRunNeedsTheNewVersion() {
        const auto versionOf = [](const TrainingRequest& request) {
            Project project;
            project.training.request = request;
            return Json::parse(encodeProject(project))["version"].get<int>();
        };
        QCOMPARE(versionOf({}), 1);
        QCOMPARE(versionOf({.weightNoise = {.level = 0.1}}), 4);
        QCOMPARE(versionOf({.augment = {"flip"}}), 4);
    }

    void theComparisonRunsAlongWhatWasTrainedAgainst() {
        const auto commandsFor = [this](const TrainingRequest& request) {
            std::vector<std::string> commands;
            for (const AnyRun& run : beforeAndAfter({data_, request}, "after.onnx").runsFor(data_->study))
                commands.emplace_back(Experiment{.run = run}.command());
            return commands;
        };
        using Names = std::vector<std::string>;
        QCOMPARE(commandsFor({}), Names{"noise"});
        QCOMPARE(commandsFor({.training = {{"adversarial-eps", 0.1}}}), Names{"curve"});
        QCOMPARE(commandsFor({.augment = {"flip"}}), Names{"corrupt"});
        QCOMPARE(commandsFor(hardenedRequest(1)), (Names{"noise", "corrupt", "corrupt"}));
        for (const NamedModel& model : beforeAndAfter({data_, {}}, "after.onnx").models)
            QCOMPARE(model.study.data, Names{data_->testPath});
    }
};

JOSTLE_SUITE(hardening, HardeningTest)
#include "hardening_test.moc"
