#include "io/files.h"
#include "io/text.h"
#include "kernels/kernels.h"
#include "project/project_file.h"
#include "sites/secret_random.h"
#include "support/suite.h"
#include "support/toy_sites.h"
#include "support/toy_training.h"

#include <filesystem>

using namespace jostle;
using namespace jostle::testing;

class SitesTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    static QString warningsOf(const TrainingResult& result) {
        QString all;
        for (const Warning& warning : result.warnings)
            all += QString::fromStdString(warning.message + '\n');
        return all;
    }

    std::string modelOf(const std::string& name) const { return readFile(scratch_.path(name + "/run.onnx")); }

private Q_SLOTS:
    void initTestCase() { qputenv("XDG_CACHE_HOME", scratch_.path("cache").c_str()); }

    void sitesGiveTheSimulationsNumbers() {
        for (const char* strategy : {"fedavg", "fedprox", "fedyogi", "median"}) {
            ToySites toy(scratch_, strategy);
            toy.request.training.strategy = strategy;
            toy.request.training.heads["side"].metrics = {"accuracy", "f1", "auc", "confusion"};
            const TrainingResult real = toy.run(2);

            TrainingRequest simulated = toy.request.training;
            simulated.partition = Partition::parse("column:client");
            const Study study = openStudy({.model = toy.request.study.model,
                                           .data = {scratch_.path("toy/train")},
                                           .clientColumn = "client"});
            const TrainingRun expected =
                runTraining(TrainingJob(loadTrainingData(study, scratch_.path("toy/test")), simulated));
            QCOMPARE(real.stages.size(), 3U);
            for (size_t head = 0; head < 2; ++head) {
                const HeadResult& pooled = real.stages.back().heads[head];
                const HeadResult& whole = expected.stages.back().heads[head];
                QCOMPARE(pooled.samples, 30U);
                QCOMPARE(pooled.confusion, whole.confusion);
                QCOMPARE(pooled.values.size(), whole.values.size());
                for (const auto& [name, value] : whole.values)
                    VERIFY_NEAR(pooled.value(name), value, name == "auc" ? 0.005 : 1e-5);
                VERIFY_NEAR(real.stages.back().trainingLosses[head],
                            expected.stages.back().trainingLosses[head], 1e-5);
            }
        }
    }

    void theSentModelTrainsAsItsOwnFileDoes() {
        ToySites toy(scratch_, "normed");
        toy.request.study.model = twoHeadLearner(scratch_, true);
        const ServerPlan plan(toy.request, scratch_.path("normed"), {});
        const Parameters own(openStudy(toy.request.study).classifier.network, {});
        QCOMPARE(plan.parameters->size(), own.size());
        QCOMPARE(plan.parameters->planOptions(4, 1).trainingNodes.size(), 2U);
        QCOMPARE(plan.parameters->norms()[0].momentum, own.norms()[0].momentum);
    }

    void aFailingSiteIsNamedAndTheRoundGoesOn() {
        ToySites toy(scratch_, "failing");
        toy.sites.erase("west");
        toy.sites["east"].study.data = {
            scratch_.write("toy/train/unfit.csv", "file,bright,side\n0.png,0,7\n")};
        const TrainingResult result = toy.run(2);
        QCOMPARE(result.stages.back().clients, 1U);
        VERIFY_CONTAINS(warningsOf(result), "west from the training of 2 rounds");
        VERIFY_CONTAINS(warningsOf(result), "The site east: The labels in \"side\" don't fit");
        VERIFY_CONTAINS(QString::fromStdString(join(toy.log)), "Round 1: the site west is left out");
    }

    void aSiteDoesNotNumberClassesByItself() {
        ToySites toy(scratch_, "named");
        toy.sites["east"].study.data = {
            scratch_.write("toy/train/named.csv", "file,bright,side\n0.png,0,l\n1.png,0,m\n2.png,1,r\n")};
        toy.sites["west"].study.data = {
            scratch_.write("toy/train/from1.csv", "file,bright,side\n0.png,0,1\n1.png,0,2\n2.png,1,3\n")};
        const QString warnings = warningsOf(toy.run(1));
        VERIFY_CONTAINS(warnings, "east: Its labels for \"side\" (l, m, r) are not the model's class names");
        VERIFY_CONTAINS(warnings, "west: Its labels for \"side\" seem to count from 1");
    }

    void aDamagedAnswerCostsOnlyItsSite() {
        const std::vector<std::function<void(std::string&)>> damages{
            [](std::string& answer) { answer.resize(answer.size() / 2); },
            [](std::string& answer) { answer = "Jostle federation 2\n"; },
            [](std::string& answer) { answer = encodeAnswer({.samples = 3, .values = {1}}); },
            [](std::string& answer) {
                SiteAnswer wild = decodeAnswer(answer);
                std::ranges::fill(wild.values, NAN);
                answer = encodeAnswer(wild);
            }};
        for (size_t index = 0; index < damages.size(); ++index) {
            ToySites toy(scratch_, fmt::format("damaged{}", index));
            toy.onAnswer = [&](const std::string& site, std::string& answer) {
                if (site == "east")
                    damages[index](answer);
            };
            const TrainingResult result = toy.run(1);
            QCOMPARE(result.stages.back().clients, 2U);
            QVERIFY(std::isfinite(result.stages.back().heads[0].value("loss")));
        }
    }

    void aRestartedServerEndsWhereAnUnbrokenOneDoes() {
        ToySites unbroken(scratch_, "unbroken");
        unbroken.request.training.strategy = "fedavgm";
        unbroken.run(3);
        // The first server loses its sites while they train, and the second while they score.
        for (const int answers : {9, 12}) {
            const std::string name = fmt::format("broken{}", answers);
            ToySites toy(scratch_, name);
            toy.request.training.strategy = "fedavgm";
            toy.onAnswer = [left = answers](const std::string&, std::string&) mutable {
                if (left-- <= 0)
                    refuse("The power is off.");
            };
            VERIFY_REFUSED(toy.run(3), "No site could take part in round 2");
            toy.onAnswer = [](auto&&...) {};
            QCOMPARE(toy.run(3).stages[2].heads[0].samples, 30U);
            QVERIFY(modelOf(name) == modelOf("unbroken"));
        }
        unbroken.request.training.training["lr"] = 0.1;
        VERIFY_REFUSED(unbroken.run(4), "training/lr");
        std::filesystem::remove(scratch_.path("unbroken/run.checkpoint"));
        VERIFY_REFUSED(unbroken.run(4), "is there already");
    }

    void aServerResumesFromTheFilesOfVersionOne() {
        std::filesystem::copy(fixture("server-1"), scratch_.path("stored"));
        std::vector<std::vector<float>> ends;
        for (const std::string name : {"stored", "anew"}) {
            ToySites toy(scratch_, name);
            toy.request.training.strategy = "fedyogi";
            toy.request.training.heads["side"].metrics = {"accuracy", "f1", "auc", "confusion"};
            toy.run(3);
            QCOMPARE(toy.log.front() == "Resumed after round 2.", name == "stored");
            const Study trained = openStudy({.model = scratch_.path(name + "/run.onnx")});
            ends.push_back(Parameters(trained.classifier.network, {}).loaded());
        }
        VERIFY_NEAR(std::sqrt(kernels::difference(ends[0], ends[1]).sumOfSquares), 0, 1e-3);
    }

    void theExperimentHasTheRunAndOpensTheTrainedModel() {
        ToySites toy(scratch_, "published");
        const TrainingResult result = toy.run(1);
        Project project = readProject(toy.request.experimentPath, scratch_.path("unpacked"));
        QVERIFY(!sameWeights(openStudy(project.study).network().weights(),
                             openStudy(toy.request.study).network().weights()));
        Experiment& run = project.experiments.at(0);
        QCOMPARE(run.as<TrainingKind>()->request.sites, toy.request.sites);
        QCOMPARE(run.as<TrainingKind>()->result->stages[1].heads[1].values, result.stages[1].heads[1].values);
        VERIFY_REFUSED(run.load(openStudy(project.study), {}), "trained at the sites");
    }

    void privateNoiseIsSecretAndHasItsSize() {
        for (const char* name : {"first", "second"}) {
            ToySites toy(scratch_, name);
            toy.request.training.training["lr"] = 0;
            toy.request.training.federation = {{"dp-noise", 2}, {"clip", 0.3}};
            const TrainingResult result = toy.run(1);
            QCOMPARE(result.privacy->epsilons[1], Accountant(1, 2).epsilonAfter(1, 1e-5));
            QVERIFY(result.stages[1].trainingLosses.empty());
            const auto valuesOf = [](const std::string& model) {
                return Parameters(openStudy({.model = model}).classifier.network, {}).loaded();
            };
            const std::vector<float> before = valuesOf(toy.request.study.model);
            const std::vector<float> after = valuesOf(scratch_.path(std::string(name) + "/run.onnx"));
            // The draws have no seed, so the margin is seven standard errors.
            VERIFY_NEAR(std::sqrt(kernels::difference(before, after).sumOfSquares /
                                  static_cast<double>(before.size())),
                        2 * 0.3 / 3, 0.065);
        }
        QVERIFY(modelOf("first") != modelOf("second"));
        int joined = 0;
        for (int draw = 0; draw < 2000; ++draw)
            joined += secretChance(0.25) ? 1 : 0;
        VERIFY_NEAR(joined, 500, 140);
    }

    void settingsOfASimulationAreRefused() {
        ToySites toy(scratch_, "simulated");
        toy.request.training.federation["faulty"] = 0.2;
        VERIFY_REFUSED(toy.run(1), "belongs to a simulation");
    }
};

JOSTLE_SUITE(sites, SitesTest)
#include "sites_test.moc"
