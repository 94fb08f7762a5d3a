#include "experiments/training/checkpoint.h"
#include "experiments/training/checkpoint_format.h"
#include "federated/krum.h"
#include "io/digest.h"
#include "io/files.h"
#include "kernels/kernels.h"
#include "support/suite.h"
#include "support/toy_studies.h"
#include "support/toy_training.h"

#include <atomic>
#include <filesystem>
#include <numeric>

using namespace jostle;
using namespace jostle::testing;

namespace {

std::unique_ptr<Rule> ruleOf(const std::string& name, size_t learned, size_t round) {
    const Strategy& strategy = strategyNamed(name);
    return strategy.start({completeSettings(strategy.settings, {}, name), learned, round});
}

TrainingRequest federated(SettingValues federation, const std::string& strategy = "fedavg") {
    return {.training = {{"lr", 0.2}, {"batch", 4}},
            .federated = true,
            .federation = std::move(federation),
            .strategy = strategy};
}

} // namespace

class FederationTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    std::shared_ptr<const TrainingData> plain_ = toyTrainingData(scratch_);
    std::shared_ptr<const TrainingData> normed_ = toyTrainingData(scratch_, 1, true);

private Q_SLOTS:
    void initTestCase() { qputenv("XDG_CACHE_HOME", scratch_.path("cache").c_str()); }

    void everyStrategyMatchesFlower() {
        const std::map<std::string, std::vector<double>> flower = {
#include "flower_values.inc"
        };
        for (const Strategy& strategy : allStrategies()) {
            std::vector<float> global(6);
            for (size_t i = 0; i < global.size(); ++i)
                global[i] = std::cos(static_cast<float>(i));
            RuleMemory memory;
            for (int round = 1; round <= 4; ++round) {
                const auto rule = ruleOf(strategy.name, global.size(), round);
                for (int client = 0; client < 7; ++client) {
                    std::vector<float> own = global;
                    for (int i = 0; i < 6; ++i)
                        own[i] += 0.1 * (1 + client % 3) *
                                  std::sin(1 + round + 2.3 * client + 0.7 * i * (client + 1));
                    rule->add(own, 5 + 3 * client);
                }
                rule->finish(global, memory);
            }
            for (size_t i = 0; i < global.size(); ++i)
                VERIFY_NEAR(global[i], flower.at(strategy.name)[i], 3e-6);
        }
    }

    void krumOfManyClientsPicksWhatItsDefinitionDoes() {
        // The first has several blocks of rows, and the second several of columns.
        for (const auto& [count, length] : {std::pair<size_t, int64_t>{530, 5}, {40, 2100}}) {
            const std::vector<float> centre = randomTensor({length}, 0, 100).values;
            std::vector<std::vector<float>> clients(count, centre);
            for (size_t client = 0; client < count; ++client)
                kernels::addScaled(centre, 1, randomTensor({length}, 1 + client, 0.01F).values,
                                   clients[client]);
            std::ranges::fill(clients[0], INFINITY);
            clients[1][0] = 1e30F;
            const size_t neighbours = count / 2;
            std::vector<double> scores(count, INFINITY);
            for (size_t client = 2; client < count; ++client) {
                std::vector<double> distances;
                for (size_t other = 2; other < count; ++other)
                    distances.push_back(kernels::difference(clients[client], clients[other]).sumOfSquares);
                std::ranges::sort(distances);
                scores[client] = std::accumulate(distances.begin(), distances.begin() + 1 + neighbours, 0.0);
            }
            std::vector<double> progress;
            QCOMPARE(mostCentral(clients, centre, neighbours, [&](double done) { progress.push_back(done); }),
                     static_cast<size_t>(std::ranges::min_element(scores) - scores.begin()));
            QCOMPARE(progress.size(), 2U);
            QCOMPARE_LT(progress[0], 1.0);
            QCOMPARE(progress[1], 1.0);
        }
    }

    void runningStatisticsBypassTheServersOptimiser() {
        for (const std::string name : {"fedavgm", "fedadam", "fedyogi"}) {
            std::vector<float> global{1, 1};
            RuleMemory memory;
            for (size_t round = 1; round <= 3; ++round) {
                const auto rule = ruleOf(name, 1, round);
                rule->add(std::vector{0.0F, 0.0F}, 3);
                rule->add(std::vector{0.5F, 0.5F}, 1);
                rule->finish(global, memory);
            }
            QVERIFY(global[0] != 0.125F && global[1] == 0.125F);
        }
    }

    void everySplitGivesEachSampleToOneClient() {
        for (uint64_t seed = 0; seed < 40; ++seed) {
            std::vector<size_t> samples(200 + 7 * seed);
            std::iota(samples.begin(), samples.end(), 5);
            std::vector<int> classes;
            classes.reserve(samples.size());
            for (const size_t sample : samples)
                classes.push_back(static_cast<int>(sample % 10) - 1);
            const Federation federation({{"clients", 1 + seed % 12}, {"min-samples", 3}}, seed);
            for (const char* text : {"iid", "dirichlet:0.3", "shards:2"}) {
                const std::vector<Client> clients =
                    splitSamples(samples, classes, Partition::parse(text), federation);
                QCOMPARE(clients.size(), federation.clients);
                std::vector<size_t> all;
                for (const Client& client : clients) {
                    QVERIFY(client.samples.size() >= 3);
                    all.insert(all.end(), client.samples.begin(), client.samples.end());
                }
                std::ranges::sort(all);
                QCOMPARE(all, samples);
            }
        }
    }

    void dirichletSharesHaveTheirVarianceAndShardsFewClasses() {
        std::vector<size_t> samples(200000);
        std::iota(samples.begin(), samples.end(), 0);
        std::vector<int> classes;
        classes.reserve(samples.size());
        for (const size_t sample : samples)
            classes.push_back(static_cast<int>(sample / 500));
        for (const double alpha : {0.1, 0.5, 5.0}) {
            std::vector<double> shares(4000);
            const auto clients =
                splitSamples(samples, classes, {Partition::Kind::Dirichlet, alpha}, Federation({}, 1));
            for (size_t client = 0; client < 10; ++client)
                for (const size_t sample : clients[client].samples)
                    shares[400 * client + sample / 500] += 1.0 / 500;
            VERIFY_NEAR(std::pow(spreadOf(shares).deviation, 2) / (0.09 / (10 * alpha + 1)), 1, 0.08);
        }
        for (const Client& client :
             splitSamples(samples, classes, Partition::parse("shards:2"), Federation({{"clients", 200}}, 0)))
            QCOMPARE(std::ranges::count_if(client.samples, [](size_t sample) { return sample % 500 == 0; }),
                     2);
    }

    void impossibleSplitsAreExplained() {
        TrainingRequest request = federated({{"clients", 61}});
        VERIFY_REFUSED(TrainingJob(plain_, request), "60 samples can't be shared among 61 clients");
        request = federated({{"clients", 30}});
        request.partition = Partition::parse("dirichlet:0.01");
        VERIFY_REFUSED(TrainingJob(plain_, request), "Use a larger α");
        request.partition = Partition::parse("column:site");
        VERIFY_REFUSED(TrainingJob(plain_, request), "It has: bright, side, client");
        for (const char* text : {"dirichlet", "dirichlet:0", "shards:1.5", "column:", "random"})
            VERIFY_REFUSED(Partition::parse(text), "The partition is iid");
    }

    void settingsThatDoNothingAreNamed() {
        for (const TrainingRequest& request : {federated({{"drop-out", 1}}), federated({{"fault", 1}}),
                                               federated({{"clients", 4}}, "trimmed-mean")})
            QVERIFY(hasWarning(TrainingJob(plain_, request).warnings, "unused-setting"));
        QVERIFY(!hasWarning(TrainingJob(plain_, federated({}, "trimmed-mean")).warnings, "unused-setting"));
    }

    void clientsComeFromAColumnOrFolders() {
        const auto sizes = [](const StudyRequest& study, const char* partition) {
            TrainingRequest request = federated({});
            request.partition = Partition::parse(partition);
            const TrainingSources sources = trainingSources(study, "", request.partition);
            std::string text;
            for (const Client& client :
                 TrainingJob(loadTrainingData(openStudy(sources.training), sources.test), request).clients)
                text += fmt::format("{}:{} ", client.name, client.samples.size());
            return text;
        };
        const std::string model = plain_->study.request.model;
        QCOMPARE(sizes({.model = model, .data = {scratch_.path("toy")}}, "column:Client"),
                 "east:16 north:36 west:8 ");
        learnablePictures(scratch_, "sites/site10", 4);
        learnablePictures(scratch_, "sites/site2", 7);
        QCOMPARE(sizes({.model = model, .data = {scratch_.path("sites")}}, "folders"), "site2:7 site10:4 ");
        learnablePictures(scratch_, "both/train/a", 5);
        learnablePictures(scratch_, "both/test/a", 3);
        QCOMPARE(sizes({.model = model, .data = {scratch_.path("both")}}, "folders"), "a:5 ");
        const std::string table = scratch_.write("sites.csv", "ward,p,q,kind\nb,1,2,0\na,3,4,1\nb,5,6,1\n");
        QCOMPARE(sizes({.model = featureModel(scratch_, {2, 2}), .data = {table}}, "column:ward"),
                 "a:1 b:2 ");
    }

    void oneClientWithAllTheDataIsPlainTraining() {
        for (const auto& data : {plain_, normed_}) {
            TrainingRequest request = federated({{"clients", 1}, {"rounds", 2}});
            request.training["epochs"] = 3;
            const WeightSet together = runTraining(TrainingJob(data, request)).weights;
            request.federated = false;
            request.training["epochs"] = 6;
            QVERIFY(sameWeights(runTraining(TrainingJob(data, request)).weights, together));
        }
    }

    void clientsCountByTheirSamples() {
        // One full-batch step on each client is then one on all samples, which is what the baseline takes.
        TrainingRequest request = federated({{"rounds", 3}, {"baseline", 1}});
        request.training["batch"] = 0;
        request.partition = Partition::parse("column:client");
        const Stage last = runTraining(TrainingJob(plain_, request)).stages.back();
        for (size_t head = 0; head < 2; ++head) {
            VERIFY_NEAR(last.heads[head].value("loss"), last.baseline[head].value("loss"), 1e-6);
            QVERIFY(last.spread[head].at("loss").low < last.spread[head].at("loss").high);
        }
    }

    void threadsDontChangeTheResult() {
        const TrainingRequest request = federated(
            {{"clients", 50}, {"rounds", 2}, {"fraction", 0.9}, {"drop-out", 0.1}, {"update-noise", 0.01}});
        const TrainingRun two = runTraining(TrainingJob(plain_, request));
        QVERIFY(two.stages[1].clients > 32 && two.stages[1].clients < 45);
        for (const int threads : {1, 3})
            QVERIFY(sameWeights(runTraining(TrainingJob(toyTrainingData(scratch_, threads), request)).weights,
                                two.weights));
        QVERIFY(sameWeights(runTraining(TrainingJob(plain_, federated({{"drop-out", 1}}))).weights,
                            plain_->study.network().weights()));
    }

    void updatesAreCorruptedThenClippedThenNoised() {
        const std::vector<float> global = randomTensor({10000}, 1).values;
        const std::vector<float> honest = randomTensor({10000}, 2).values;
        const double length = std::sqrt(kernels::difference(honest, global).sumOfSquares);
        const auto distance = [&](const SettingValues& settings, const std::vector<float>& from) {
            std::vector<float> values = honest;
            Federation(settings, 0).deliver(values, global, true, 0, 1);
            return std::sqrt(kernels::difference(values, from).sumOfSquares);
        };
        VERIFY_NEAR(distance({{"fault", 1}, {"fault-scale", 2}}, honest) / length, 3, 1e-4);
        VERIFY_NEAR(distance({{"fault", 2}, {"fault-scale", 2}}, honest) / length, 2, 0.05);
        VERIFY_NEAR(distance({{"fault", 1}, {"clip", 0.5}}, global), 0.5, 1e-4);
        VERIFY_NEAR(distance({{"clip", 1e4}}, honest), 0, 1e-4);
        VERIFY_NEAR(distance({{"clip", 1e-6}, {"update-noise", 0.1}}, global), 10, 0.25);
    }

    void robustRulesSurviveWhatBreaksTheMean() {
        const auto accuracy = [&](const std::string& strategy, double share, double fault) {
            const TrainingRequest request = federated(
                {{"clients", 5}, {"rounds", 25}, {"faulty", share}, {"fault", fault}, {"fault-scale", 8}},
                strategy);
            return runTraining(TrainingJob(plain_, request)).stages.back().heads[1].value("accuracy");
        };
        QCOMPARE(accuracy("fedavg", 0, 0), 1);
        VERIFY_NEAR(accuracy("fedavg", 1, 0), 1.0 / 3, 1e-9); // Flipping leaves the middle class right.
        QVERIFY(accuracy("fedavg", 0.2, 1) < 0.7);
        for (const char* robust : {"median", "trimmed-mean", "krum"})
            QCOMPARE(accuracy(robust, 0.2, 1), 1);
    }

    void divergenceNamesItsPlaceAndKeepsTheLastGoodWeights() {
        const std::string table =
            scratch_.write("steep.csv", "p,q,client,label\n0.1,0.2,calm,1\n300,100,wild,2\n");
        TrainingRequest request = federated({{"rounds", 50}});
        request.partition = Partition::parse("column:client");
        request.training["epochs"] = 3;
        const auto data =
            loadTrainingData(openStudy({.model = featureModel(scratch_, {2, 1}), .data = {table}}), "");
        const TrainingRun run = runTraining(TrainingJob(data, request));
        QVERIFY(run.stages.size() > 1);
        VERIFY_CONTAINS(run.divergence.c_str(),
                        QString("in round %1: on client wild").arg(run.stages.size()));
        request.federation["rounds"] = static_cast<double>(run.stages.size() - 1);
        QVERIFY(sameWeights(runTraining(TrainingJob(data, request)).weights, run.weights));
    }

    void aDivergedClientRanksAboveAllOthers() {
        const std::map<std::string, float> expected = {{"median", 3}, {"trimmed-mean", 4}, {"krum", 2}};
        for (const auto& [name, value] : expected) {
            const auto rule = ruleOf(name, 1, 1);
            for (const float own : {INFINITY, 1.0F, 2.0F, 3.0F, 7.0F})
                rule->add(std::vector{own}, 1);
            std::vector<float> global{0};
            RuleMemory memory;
            rule->finish(global, memory);
            QCOMPARE(global[0], value);
        }
    }

    void aRobustRuleOutvotesAndNamesClientsThatDiverge() {
        const auto jobWith = [&](size_t wild, const std::string& strategy, double rounds) {
            std::string table = "p,q,client,label\n";
            for (size_t client = 0; client < 5; ++client)
                table += client < wild ? fmt::format("3e8,1e8,wild{},2\n", client)
                                       : fmt::format("0.{},0.2,calm{},1\n", client, client);
            TrainingRequest request = federated({{"rounds", rounds}}, strategy);
            request.partition = Partition::parse("column:client");
            request.training["epochs"] = 6;
            const Study study = openStudy(
                {.model = featureModel(scratch_, {2, 1}), .data = {scratch_.write("wild.csv", table)}});
            return TrainingJob(loadTrainingData(study, scratch_.write("calm.csv", "p,q,label\n0.3,0.2,1\n")),
                               request);
        };
        const auto warningOf = [](const TrainingRun& run) {
            const auto found = std::ranges::find(run.warnings, "client-diverged", &Warning::code);
            return QString(found == run.warnings.end() ? "" : found->message.c_str());
        };
        const std::map<std::string, size_t> mostWild = {{"median", 2}, {"trimmed-mean", 1}, {"krum", 2}};
        for (const auto& [strategy, most] : mostWild) {
            const TrainingRun run = runTraining(jobWith(most, strategy, 4));
            QCOMPARE(run.divergence, "");
            QVERIFY(run.stages.at(4).heads[0].value("loss") < run.stages[0].heads[0].value("loss") / 100);
            QVERIFY(std::isfinite(run.stages[4].trainingLosses[0]));
            VERIFY_CONTAINS(warningOf(run), "client wild0 in 4 rounds");
            QVERIFY(!warningOf(run).contains("calm"));
            VERIFY_CONTAINS(runTraining(jobWith(most + 1, strategy, 4)).divergence.c_str(),
                            "can't outvote it as well as wild0");
        }

        const std::string path = scratch_.path("wild.checkpoint");
        runTraining(jobWith(1, "median", 2), {true, path});
        const TrainingRun resumed = runTraining(jobWith(1, "median", 3), {true, path, true});
        QCOMPARE(resumed.resumedAfter, 2);
        VERIFY_CONTAINS(warningOf(resumed), "client wild0 in 3 rounds");
    }

    void twoRunsDontShareACheckpointUnnoticed() {
        const TrainingJob job(plain_, federated({{"rounds", 1}, {"clients", 3}}));
        const std::string path = scratch_.path("shared/run.checkpoint");
        std::filesystem::create_directory(scratch_.path("shared"));
        std::filesystem::create_directory_symlink("shared", scratch_.path("alias"));
        {
            const Checkpoints named(job, {true, path});
            VERIFY_REFUSED(runTraining(job, {true, path}), "still running");
            VERIFY_REFUSED(runTraining(job, {true, scratch_.path("alias/run.checkpoint"), true}),
                           "still running");
            const Checkpoints cached(job, {true});
            QVERIFY(hasWarning(runTraining(job, {true}).warnings, "checkpoint-failed"));
        }
        QVERIFY(std::filesystem::is_empty(scratch_.path("shared")));
        QCOMPARE(runTraining(job, {true, "", true}).resumedAfter, 0);
        QCOMPARE(runTraining(job, {true, "", true}).resumedAfter, 1);
        QVERIFY(!hasWarning(runTraining(job, {true, path}).warnings, "checkpoint-failed"));
    }

    void aStoppedRunResumesToTheSameResult() {
        TrainingRequest plain{{{"optimizer", 1}, {"epochs", 6}, {"batch", 8}, {"schedule", 1}}};
        TrainingRequest withMemory =
            federated({{"clients", 4}, {"rounds", 6}, {"fraction", 0.5}, {"baseline", 1}}, "fedadam");
        withMemory.training["momentum"] = 0.5;
        for (const TrainingRequest& request : {plain, withMemory}) {
            const TrainingJob job(normed_, request);
            const TrainingRun whole = runTraining(job);
            std::atomic<int> left = -1;
            const Control control([&] { return left >= 0 && left.fetch_sub(1) == 0; });
            QVERIFY_THROWS_EXCEPTION(Stopped, runTraining(job, {true}, control, [&](const TrainingRun& run) {
                                         if (run.stages.size() == 4 && left < 0)
                                             left = 3;
                                     }));
            const TrainingRun resumed = runTraining(job, {true, "", true});
            QCOMPARE(resumed.resumedAfter, 3);
            QVERIFY(sameWeights(resumed.weights, whole.weights));
            QCOMPARE(encodeStages(resumed.stages), encodeStages(whole.stages));
        }
    }

    void checkpointsOfOtherRunsAreRefused() {
        const std::string path = scratch_.path("run.checkpoint");
        const auto run = [&](const SettingValues& settings, bool resume) {
            return runTraining(TrainingJob(plain_, federated(settings)), {true, path, resume});
        };
        QVERIFY(hasWarning(run({{"rounds", 2}}, true).warnings, "nothing-to-resume"));
        VERIFY_REFUSED(run({{"rounds", 2}}, false), "is there already");
        VERIFY_REFUSED(run({{"rounds", 1}}, true), "past the 1 asked for");
        VERIFY_REFUSED(run({{"clip", 2}}, true), "differs in: clip");
        QCOMPARE(run({{"rounds", 3}}, true).resumedAfter, 2);
        std::string bytes = readFile(path);
        writeFile(path, bytes.substr(0, bytes.size() - 1));
        VERIFY_REFUSED(run({}, true), "damaged or cut short");
        for (const char opening : {'\x81', '\x9f', '\x7f'}) {
            const std::string nested(1'000'000, opening);
            writeFile(path, "Jostle checkpoint 1\n" + Digest().add(nested).hex() + '\n' + nested);
            VERIFY_REFUSED(run({}, true), "damaged");
        }
        for (const std::string key : {"steps", "clients", "samples"}) {
            std::string body = bytes.substr(bytes.find('\n', bytes.find('\n') + 1) + 1);
            const size_t at = body.rfind(key) + key.size();
            const size_t width = body[at] < 24 ? 1 : 1 + (size_t{1} << (body[at] - 24));
            body.replace(at, width, "\xfa\x7f\x7f\xff\xff"); // The largest float, in CBOR.
            VERIFY_REFUSED(decodeCheckpoint("Jostle checkpoint 1\n" + Digest().add(body).hex() + '\n' + body),
                           "It is damaged.");
        }
        bytes[bytes.find('1')] = '2';
        writeFile(path, bytes);
        VERIFY_REFUSED(run({}, true), "newer version");
        QVERIFY(hasWarning(
            runTraining(TrainingJob(plain_, federated({{"rounds", 1}})), {true, scratch_.path("no/folder")})
                .warnings,
            "checkpoint-failed"));
    }

    void aVersionOneCheckpointStillResumes() {
        const std::string folder = fixture("checkpoint-1");
        const std::string path = scratch_.write("old.checkpoint", readFile(folder + "/run.checkpoint"));
        const auto data = loadTrainingData(
            openStudy({.model = folder + "/model.onnx", .data = {folder + "/rows.csv"}}), "");
        const TrainingJob job(data, federated({{"clients", 2}, {"rounds", 4}, {"baseline", 1}}, "fedyogi"));
        const TrainingRun resumed = runTraining(job, {true, path, true});
        QCOMPARE(resumed.resumedAfter, 2);
        VERIFY_NEAR(relativeError(resumed.weights[0]->values, runTraining(job).weights[0]->values), 0, 1e-5);
    }
};

JOSTLE_SUITE(federation, FederationTest)
#include "federation_test.moc"
