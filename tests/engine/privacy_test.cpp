#include "experiments/training/training_kind.h"
#include "kernels/kernels.h"
#include "project/project_format.h"
#include "support/suite.h"
#include "support/toy_training.h"

using namespace jostle;
using namespace jostle::testing;

class PrivacyTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    std::shared_ptr<const TrainingData> plain_ = toyTrainingData(scratch_);

    static TrainingRequest requestWith(SettingValues federation, double rate = 0.2) {
        federation.insert({{"rounds", 1}, {"clients", 4}, {"clip", 0.5}, {"dp-noise", 1}});
        return {.training = {{"lr", rate}, {"batch", 0}}, .federated = true, .federation = federation};
    }

    /// Returns how far a whole run moves each weight.
    static std::vector<float> changeOf(const TrainingJob& job) {
        const TrainingRun run = runTraining(job);
        std::vector<float> change;
        for (const Parameters::Slot& slot : job.context.parameters.learned())
            for (size_t i = 0; i < slot.count; ++i)
                change.push_back(run.weights[slot.weight]->values[i] -
                                 job.study().network().weights()[slot.weight]->values[i]);
        return change;
    }

private Q_SLOTS:
    void initTestCase() { qputenv("XDG_CACHE_HOME", scratch_.path("cache").c_str()); }

    /// The lower figures are those of privacy loss distributions, and the upper ones those of Rényi DP, both
    /// by Google's dp-accounting.
    void epsilonLiesBetweenThePublicAccountants() {
        const double sampled = Accountant(0.1, 1).epsilonAfter(50, 1e-5);
        QCOMPARE_GT(sampled, 5.1483);
        QCOMPARE_LT(sampled, 5.8854 * 1.002);
        const double whole = Accountant(1, 4).epsilonAfter(20, 1e-5);
        QCOMPARE_GT(whole, 4.9833);
        QCOMPARE_LT(whole, 5.3777 * 1.002);
        VERIFY_NEAR(Accountant(1 - 1e-9, 4).epsilonAfter(20, 1e-5), whole, 1e-6);
    }

    void epsilonGrowsWithExposureAndTheNoiseForItIsTheLeast() {
        for (uint64_t seed = 0; seed < 3; ++seed) {
            const RandomKey key(seed);
            const double share = std::pow(10, -3 * key.uniform(0)) / 2;
            const double noise = 0.6 + 4 * key.uniform(1);
            const auto rounds = static_cast<size_t>(1 + 500 * key.uniform(2));
            const double epsilon = Accountant(share, noise).epsilonAfter(rounds, 1e-5);
            QCOMPARE_GT(Accountant(share, noise).epsilonAfter(2 * rounds, 1e-5), epsilon);
            QCOMPARE_GT(Accountant(share, noise).epsilonAfter(rounds, 1e-7), epsilon);
            QCOMPARE_GT(Accountant(2 * share, noise).epsilonAfter(rounds, 1e-5), epsilon);
            const double found = noiseFor(epsilon, share, rounds, 1e-5).value();
            QCOMPARE_GE(found, noise);
            QCOMPARE_LT(found, 1.012 * noise);
        }
        QVERIFY(!noiseFor(1e-9, 1, 100, 1e-10));
    }

    void eachClientJoinsByItsOwnChance() {
        const Federation federation({{"dp-noise", 1}, {"fraction", 0.1}}, 0);
        constexpr double rounds = 2000;
        double sum = 0;
        double squares = 0;
        for (size_t round = 1; round <= static_cast<size_t>(rounds); ++round) {
            const auto count = static_cast<double>(federation.participants(50, round).size());
            sum += count;
            squares += count * count;
        }
        VERIFY_NEAR(sum / rounds, 5, 0.2);
        VERIFY_NEAR(squares / rounds - std::pow(sum / rounds, 2), 4.5, 0.6);
    }

    void theSumIsClippedAndDividedByTheExpectedClients() {
        const Federation federation({{"dp-noise", 3}, {"clip", 5}, {"fraction", 0.25}}, 0);
        const std::vector<float> global{1, 2};
        PrivateMean mean(federation, Privacy::of(federation, strategyNamed("fedavg")).value(), 8, global);
        mean.add(std::vector<float>{1 + 30, 2 + 40});
        mean.add(std::vector<float>{0, 2});
        mean.add(global);
        QCOMPARE(mean.release(std::vector<float>{0, 1}), (std::vector<float>{1 + 2.0F / 2, 2 + 19.0F / 2}));
    }

    void aRoundHasItsNoiseEvenIfNobodyTakesPart() {
        for (const double dropOut : {0.0, 1.0}) {
            const std::vector<float> change = changeOf(TrainingJob(
                plain_, requestWith({{"fraction", 0.5}, {"dp-noise", 2}, {"drop-out", dropOut}}, 0)));
            VERIFY_NEAR(std::sqrt(kernels::sumOfSquares(change) / static_cast<double>(change.size())),
                        2 * 0.5 / (0.5 * 4), 0.08);
        }
    }

    void withLittleNoiseItIsFedAvgOfEqualClients() {
        const TrainingJob open(plain_, requestWith({{"clip", 0.01}, {"dp-noise", 0}}));
        const TrainingJob covered(plain_, requestWith({{"clip", 0.01}, {"dp-noise", 1e-7}}));
        VERIFY_NEAR(relativeError(changeOf(covered), changeOf(open)), 0, 1e-3);
    }

    void settingsThatWouldVoidItAreRefused() {
        VERIFY_REFUSED(TrainingJob(plain_, requestWith({{"clip", 0}})), "--clip");
        VERIFY_REFUSED(TrainingJob(plain_, requestWith({{"update-noise", 0.1}})), "--update-noise");
        VERIFY_REFUSED(TrainingJob(plain_, requestWith({{"dp-epsilon", 3}})), "either");
        for (const Strategy& strategy : robustStrategies()) {
            TrainingRequest request = requestWith({});
            request.strategy = strategy.name;
            VERIFY_REFUSED(TrainingJob(plain_, request), "one by one");
        }
        QVERIFY(hasWarning(TrainingJob(plain_, requestWith({{"dp-delta", 0.25}})).warnings, "weak-delta"));
    }

    void allElseThatLeavesAClientIsWithheldOrNamed() {
        const TrainingJob job(toyTrainingData(scratch_, 1, true), requestWith({}));
        const TrainingRun run = runTraining(job);
        const Network& network = job.study().network();
        for (size_t index = 0; index < run.weights.size(); ++index)
            if (network.graph().weights[index].role == Role::Statistic)
                QCOMPARE(run.weights[index], network.weights()[index]);
        QVERIFY(run.stages.back().spread.empty());
        QVERIFY(run.stages.back().trainingLosses.empty());
        QVERIFY(hasWarning(run.warnings, "statistics-withheld"));
        QVERIFY(hasWarning(run.warnings, "privacy-scope"));
    }

    void aChosenEpsilonIsReachedAndStored() {
        const auto job = std::make_shared<const TrainingJob>(
            plain_, requestWith({{"dp-noise", 0}, {"dp-epsilon", 8}, {"rounds", 3}}));
        const Experiment run{
            .study = job->study().request,
            .run = Run<TrainingKind>{TrainingRunRequest::of(job), resultOf(*job, runTraining(*job))}};
        const Json json = run.json(job->study());
        QCOMPARE_LE(json["privacy"]["epsilon"].get<double>(), 8.0);
        QCOMPARE_GT(json["privacy"]["epsilon"].get<double>(), 7.9);
        QCOMPARE(json["rounds"][0]["epsilon"].get<double>(), 0.0);
        QCOMPARE(run.table(job->study())[0].back(), "epsilon");

        const std::string text = encodeProject({.study = run.study, .experiments = {run}});
        QCOMPARE(Json::parse(text)["version"].get<int>(), 5);
        QCOMPARE(decodeProject(text).first.experiments[0].as<TrainingKind>()->result->privacy->epsilons,
                 run.as<TrainingKind>()->result->privacy->epsilons);
    }

    void aResumedRunCountsItsEarlierRounds() {
        const Checkpointing file{
            .enabled = true, .path = scratch_.path("private.checkpoint"), .resume = true};
        runTraining(TrainingJob(plain_, requestWith({{"rounds", 2}})), file);
        const TrainingRun longer = runTraining(TrainingJob(plain_, requestWith({{"rounds", 4}})), file);
        QCOMPARE(longer.resumedAfter, 2U);
        QCOMPARE(longer.privacy->epsilons.back(), Accountant(1, 1).epsilonAfter(4, 1e-5));
        VERIFY_REFUSED(runTraining(TrainingJob(plain_, requestWith({{"rounds", 5}, {"dp-noise", 9}})), file),
                       "privacy noise");
    }
};

JOSTLE_SUITE(privacy, PrivacyTest)
#include "privacy_test.moc"
