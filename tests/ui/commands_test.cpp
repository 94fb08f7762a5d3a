#include "files/experiment_files.h"
#include "io/files.h"
#include "support/suite.h"
#include "support/support.h"
#include "support/toy_training.h"
#include "ui/driver.h"
#include "widgets/plot_view.h"

#include <QApplication>
#include <QClipboard>
#include <QFile>
#include <QLabel>
#include <QProcess>
#include <QTabBar>
#include <QTest>

#include <set>

using namespace jostle;
using namespace jostle::testing;

/// Runs the lines of "Copy as command" in a shell, and compares their numbers with those on screen.
class CommandsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    std::set<std::string_view> comparedKinds_;

    static QStringList copied(const Driver& ui) {
        QApplication::clipboard()->clear();
        ui.trigger("Copy as command");
        return QApplication::clipboard()->text().split('\n');
    }

    Json run(const QString& command) const {
        QProcess shell;
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert("PATH", QCoreApplication::applicationDirPath() + "/../bin");
        shell.setProcessEnvironment(environment);
        shell.setWorkingDirectory(scratch_.path().c_str());
        shell.start("/bin/sh", {"-c", command + " --json"});
        if (command.isEmpty() || !shell.waitForFinished(300000) || shell.exitCode() != 0)
            throw std::runtime_error(command.toStdString() + ": " +
                                     shell.readAllStandardError().toStdString());
        return Json::parse(shell.readAllStandardOutput().toStdString());
    }

    /// Names the first value of `shown` that `printed` lacks or has otherwise, or returns an empty text.
    static QString firstDifference(const Json& shown, const Json& printed) {
        const Json expected = Json::parse(shown.dump()).flatten();
        const Json actual = printed.flatten();
        if (expected.size() < 5)
            return "There is nothing on screen to compare.";
        for (const auto& [path, value] : expected.items()) {
            const Json other = actual.value(path, Json("(missing)"));
            const bool isSame = value.is_number() && other.is_number()
                                    ? std::abs(value.get<double>() - other.get<double>()) <= 1e-5
                                    : value == other;
            if (!isSame && path != "/samples_per_second")
                return qt(fmt::format("{} is {} on screen, and {} in the command.", path, value.dump(),
                                      other.dump()));
        }
        // A list that goes on past the one on screen is another result too.
        for (const auto& [key, value] : shown.items())
            if (value.is_array() && printed.at(key).size() != value.size())
                return qt(key + " has another length.");
        return {};
    }

    QString differenceOf(const QString& command, const Experiment& shown, const Study& study) {
        std::visit([this]<class Kind>(const Run<Kind>&) { comparedKinds_.insert(Kind::name); }, shown.run);
        const QString difference = firstDifference(shown.json(study), run(command));
        return difference.isEmpty() ? difference : difference + ' ' + command;
    }

    QString differenceOf(const QString& command, const LiveExperiment& live) {
        return differenceOf(command, live.shown(), *live.study());
    }

    /// Visits Explore, the gallery and the tabs of Weights that show an experiment.
    void compareEveryPage(Driver& ui) {
        Workspace& work = ui.window.work();
        ui.trigger("Explore");
        QVERIFY(ui.settle(true));
        const QStringList lines = copied(ui);
        QVERIFY2(lines.size() == 3, qPrintable(ui.messages()));
        QCOMPARE(differenceOf(lines[0], work.comparison.experiments().at(0), *work.document.study()), "");
        QCOMPARE(differenceOf(lines[1], work.live<CurveKind>()), "");
        QCOMPARE(differenceOf(lines[2], work.live<NoiseKind>()), "");

        ui.trigger("Gallery");
        QVERIFY(ui.settle(true));
        QCOMPARE(differenceOf(copied(ui).front(), work.live<GalleryKind>()), "");

        ui.trigger("Weights");
        const std::array onTabs{&work.live<NoiseKind>(), &work.live<LayersKind>(), &work.live<GridKind>(),
                                &work.live<LandscapeKind>()};
        for (size_t tab = 0; tab < onTabs.size(); ++tab) {
            ui.find<QTabBar>("weightViews")->setCurrentIndex(static_cast<int>(tab) + 1);
            QVERIFY(ui.settle(true));
            QCOMPARE(differenceOf(copied(ui).front(), *onTabs[tab]), "");
        }
    }

    /// `members` is the JSON after the file's format and version, with ' for ".
    bool openProject(Driver& ui, QString members) const {
        members.prepend("{'format': 'jostle-experiment', 'version': 1, ").append('}').replace('\'', '"');
        ui.drop({scratch_.write("by-hand.jostle", members.toStdString())});
        return QTest::qWaitFor([&] { return ui.window.document().stored() != nullptr; }, 240000) &&
               ui.settle(true);
    }

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void everyKindsCommandGivesTheNumbersOnScreenWhateverTheFileIsCalled() {
        const Scratch folder;
        const std::string model = folder.path("it's $(echo x) `y` ; *.onnx");
        QVERIFY(QFile::copy(twoHeadLearner(folder).c_str(), model.c_str()));
        learnablePictures(folder, "toy/train", 12);
        Driver ui({.model = model,
                   .head = "side",
                   .data = {learnablePictures(folder, "toy/test", 14)},
                   .offset = 2,
                   .limit = 9});
        Workspace& work = ui.window.work();
        work.document.changeView([](View& view) { view.comparison.sample = 3; });
        work.document.changeView([](View& view) {
            view.comparison.attack = {.name = "pgd", .settings = {{"steps", 3}}};
            view.comparison.eps = 11.0 / 255;
            view.comparison.target = 0;
            view.comparison.noise.tensors = {"role:kernel", "role:bias"};
            view.comparison.level = 0.3;
            view.comparison.trial = 2;
            view.comparison.attackerSeesNoise = true;
            view.comparison.seed = UINT64_MAX;
            view.trials = view.mapTrials = 2;
        });
        compareEveryPage(ui);
        if (QTest::currentTestFailed())
            return;

        ui.trigger("Explore");
        ui.click("showImage");
        QVERIFY(ui.settle(true));
        VERIFY_CONTAINS(copied(ui).value(0), "--eps 11/255");
        QCOMPARE(differenceOf(copied(ui).at(1), work.imageCurve()), "");

        ui.click("showSet");
        work.document.changeView([](View& view) {
            view.proves = true;
            view.proof.method = ProofChoice::Method::Ibp;
        });
        QVERIFY(ui.settle(true));
        QCOMPARE(differenceOf(copied(ui).at(3), work.live<CertifyKind>()), "");
        QCOMPARE(differenceOf(copied(ui).at(4), work.imageProofs()), "");
        work.document.changeView([](View& view) { view.comparison.corruption = {"rotate", 12.5, true}; });
        QVERIFY(ui.settle(true));
        QCOMPARE(differenceOf(copied(ui).at(0), work.comparison.experiments().at(0), *work.document.study()),
                 "");
        QCOMPARE(differenceOf(copied(ui).at(1), work.live<CorruptionKind>()), "");
        ui.click("showProfile");
        QVERIFY(ui.settle(true));
        QCOMPARE(differenceOf(copied(ui).at(0), work.live<GalleryKind>()), "");
        QCOMPARE(differenceOf(copied(ui).at(1), work.corruptionProfile()), "");
        work.document.changeView([](View& view) { view.comparison.corruption = {}; });

        work.document.changeHardware([](Hardware& hardware) {
            hardware = {.rules = {"role:bias=gaussian:0.2"}, .activationBits = 6};
        });
        work.document.changeView([](View& view) {
            view.quantisesByChannel = true;
            view.mostFlips = 2;
        });
        ui.trigger("Weights");
        ui.find<QTabBar>("weightViews")->setCurrentIndex(6);
        const std::array ofBits{&work.live<BitMapKind>(), &work.live<FewestBitsKind>(),
                                &work.live<WorstBitsKind>()};
        for (size_t tab = 0; tab < ofBits.size(); ++tab) {
            ui.find<QTabBar>("bitViews")->setCurrentIndex(static_cast<int>(tab));
            QVERIFY(ui.settle(true));
            VERIFY_CONTAINS(copied(ui).front(), "--rule role:bias=gaussian:0.2");
            QCOMPARE(differenceOf(copied(ui).front(), *ofBits[tab]), "");
        }
        ui.click("clearRules");
        QVERIFY(ui.settle());

        ui.trigger("Train");
        work.trainingSetup.change([](TrainingChoices& choices) {
            // This rate is SGD's default, but not Adam's.
            choices.request.training = {{"optimizer", 1}, {"lr", 0.01}};
            choices.request.federation = {{"rounds", 2}, {"clients", 3}};
            choices.request.partition = Partition::parse("dirichlet:0.3");
            choices.request.strategy = "fedprox";
            choices.request.heads["bright"].weight = 0.5;
            choices.request.seed = 4;
        });
        QVERIFY(ui.settle());
        const QStringList beforeStart = copied(ui);
        ui.click("startTraining");
        QVERIFY(ui.settle(true));
        QCOMPARE(copied(ui), beforeStart);
        ui.type("rounds", "3");
        QVERIFY(ui.settle());
        const QStringList afterEdit = copied(ui);
        QCOMPARE(afterEdit.size(), 2);
        VERIFY_CONTAINS(afterEdit[1], "--rounds 3");
        QCOMPARE(differenceOf(afterEdit[0], work.training.experiments().at(0), work.training.job()->study()),
                 "");

        work.document.changeView(
            [](View& view) { view.requirements = {"clean>=0%", "class:noise:gaussian@30%>=0"}; });
        ui.click("check");
        ui.click("runCheck");
        QVERIFY(ui.settle(true));
        ui.click("copyCheck");
        QCOMPARE(differenceOf(QApplication::clipboard()->text(), work.live<CheckKind>()), "");

        ui.trigger("Results");
        const std::shared_ptr<const Study> study = work.document.study();
        StudyRequest rescaled = study->request;
        rescaled.preprocess = "symmetric";
        const auto pgd = [](const Study&) {
            return std::vector<AnyRun>{Run<CurveKind>{{{"pgd"}, {0, 0.1}, 9}}};
        };
        work.queue.add({{{.study = study->request}, {.study = rescaled}}, pgd, true}, true);
        QTRY_COMPARE(work.runs.all().size(), 4U);
        QVERIFY(ui.settle(true));
        const Json compared = run(copied(ui).front());
        QCOMPARE(firstDifference(work.runs.all()[1].json(*study), compared["runs"][1]), "");
        // The command gives the transfer from each model in turn.
        work.runs.remove({work.runs.idAt(0), work.runs.idAt(1)});
        Json transfers = work.runs.all()[0].json(*study);
        for (const Json second = work.runs.all()[1].json(*study); const Json& cell : second["transfer"])
            transfers["transfer"].push_back(cell);
        QCOMPARE(firstDifference(transfers, run(copied(ui).front())), "");
        comparedKinds_.insert(TransferKind::name);

        QCOMPARE(comparedKinds_.size(), std::variant_size_v<AnyRun>);
    }

    void aStoredExperimentGivesItsOwnCommandAndCaptions() {
        Driver ui({.limit = 2});
        QVERIFY(openProject(
            ui, "'study': {'limit': 12}, 'parts': ["
                "{'kind': 'curve', 'settings': {'attack': {'name': 'pgd', 'norm': 'l2', 'settings': "
                "{'steps': 3}}, 'eps': [0, 0.3, 1], 'seed': 5}},"
                "{'kind': 'noise', 'settings': {'noise': {'name': 'quantize'}, 'levels': [8, 3, 2], "
                "'trials': 2}},"
                "{'kind': 'gallery', 'settings': {'attack': {'name': 'mifgsm', 'settings': {'steps': 2}}, "
                "'eps': 0.02}},"
                "{'kind': 'layers', 'settings': {'noise': {'tensors': ['conv*weight']}, 'levels': [0.9], "
                "'trials': 2}},"
                "{'kind': 'grid', 'settings': {'eps': [0, 0.01], 'levels': [0.5], 'trials': 1, "
                "'attacker_sees_noise': true}},"
                "{'kind': 'landscape', 'settings': {'span': 1, 'points': 5, 'two_dimensions': false}}]"));
        QCOMPARE(ui.view().attack.name, "fgsm");
        VERIFY_CONTAINS(copied(ui).value(1),
                        "--attack pgd --norm l2 --set attack.steps=3 --eps 0,0.3,1 --seed 5");
        compareEveryPage(ui);
        if (QTest::currentTestFailed())
            return;
        QCOMPARE(ui.window.work().live<LandscapeKind>().run<LandscapeKind>().resultSoFar().points.size(), 5U);

        // The slider is still in Gaussian noise, whose unit is a share.
        ui.find<QTabBar>("weightViews")->setCurrentIndex(1);
        VERIFY_CONTAINS(ui.find<QLabel>("losses")->text(), "bits");
        auto* plot = ui.find<PlotView>("noisePlot");
        QVERIFY(!plot->cursorValue());
        Q_EMIT plot->picked(3);
        QCOMPARE(ui.view().noise.name, "quantize");
        QCOMPARE(ui.view().level, 3);
    }

    void labelsThatTheWindowSetAsideAreSetAsideByTheCommand() {
        for (const char* name : {"pets/cat/a.png", "pets/dog/b.png", "pets/dog/c.png"})
            scratch_.write(name, randomImage(28, 28, 1, std::hash<std::string>()(name)));
        Driver ui({.data = {scratch_.path("pets")}});
        QVERIFY(hasWarning(ui.window.document().study()->warnings, "labels-ignored"));
        QVERIFY(ui.settle(true));
        QCOMPARE(differenceOf(copied(ui).at(1), ui.window.work().live<CurveKind>()), "");
    }

    void theWorstCaseOfATensorIsThatOfAllChosenTensors() {
        Driver ui({.limit = 6});
        Workspace& work = ui.window.work();
        work.document.changeView([](View& view) { view.comparison.sample = 4; });
        work.document.changeView([](View& view) { view.comparison.noise = {"worst-case", {{"steps", 2}}}; });
        work.document.changeView([](View& view) { view.comparison.level = 0.05; });
        QVERIFY(ui.settle());
        // The ascent climbs the loss on the whole set, so the command has to keep the samples ahead of this
        // one.
        QCOMPARE(differenceOf(copied(ui).at(0), work.comparison.experiments().at(0), *work.document.study()),
                 "");

        ui.trigger("Weights");
        QVERIFY(ui.settle());
        const Json printed = run(copied(ui).front());
        const LiveWeights::Result& shown = *work.weights.result();
        QCOMPARE(printed["weights_changed"].get<size_t>(), shown.change.weights);
        VERIFY_NEAR(printed["after"]["mean"].get<double>(), statisticsOf(*shown.panel.after).mean, 1e-7);
    }

    void trainingWithoutTestDataSaysSo() {
        Driver ui({.limit = 4});
        ui.trigger("Train");
        ui.window.work().trainingSetup.change([](TrainingChoices& choices) {
            choices.testData = "";
            choices.request.federation = {{"rounds", 0}};
        });
        QVERIFY(ui.settle());
        const Json printed = run(copied(ui).front());
        QVERIFY(printed["settings"]["test_data"].is_null());
        QCOMPARE(printed["test_samples"].get<int>(), printed["samples"].get<int>());
    }

    void aPastedImageHasNoCommand() {
        Driver ui({.limit = 4});
        QImage picture(28, 28, QImage::Format_RGB32);
        picture.fill(Qt::gray);
        ui.window.document().openPicture(picture);
        QVERIFY(ui.settle());
        QCOMPARE(copied(ui).front(), "");
        QVERIFY(ui.waitForMessage("not a file yet"));
    }
};

JOSTLE_SUITE(commands, CommandsTest, QApplication)

#include "commands_test.moc"
