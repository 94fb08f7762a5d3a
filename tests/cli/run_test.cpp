#include "cli/terminal.h"
#include "io/files.h"
#include "project/project_file.h"
#include "support/suite.h"
#include "support/toy_training.h"

#include <QRegularExpression>

#include <csignal>
#include <filesystem>

using namespace jostle;
using namespace jostle::testing;
namespace fs = std::filesystem;

class RunTest : public QObject, Terminal {
    Q_OBJECT

    QString text(const std::string& name) const {
        return QString::fromStdString(readFile(scratch_.path(name)));
    }

    /// With ' for ", which C++ makes easier to read.
    void writeJson(const std::string& name, QString json) const {
        scratch_.write(name, json.replace('\'', '"').toStdString());
    }

    void copyFixture(const std::string& folder) const {
        fs::copy(fixture("experiment-1"), scratch_.path(folder), fs::copy_options::recursive);
    }

    static QString each(const Result& result, const QString& key) {
        QStringList values;
        for (const auto& part : result.json["parts"].toArray())
            values << part.toObject()[key].toVariant().toString();
        return values.join(' ');
    }

private Q_SLOTS:
    void aVersionFiveFileOpensWholeAndIsReproduced() {
        fs::copy(fixture("experiment-5"), scratch_.path("five"));
        const Result result = run("run five/study.jostle --json --threads 1");
        QVERIFY2(result.status == 0, qPrintable(result.error));
        QCOMPARE(each(result, "reproduced"), "true");
        VERIFY_CONTAINS(run("run five/study.jostle --keep").out, "δ = 1e-05");
        QCOMPARE(run("run five/study.jostle --keep --save five/again.jostle").status, 0);
        QCOMPARE(text("five/again.jostle"), text("five/study.jostle"));

        fs::copy(fixture("server-1"), scratch_.path("server"));
        QCOMPARE(run("run server/run.jostle --keep --save server/again.jostle").status, 0);
        // The server leaves out the hashes, since it replaces the model in each round.
        const Json stored = Json::parse(readFile(scratch_.path("server/run.jostle")))["parts"][0];
        const Json again = Json::parse(readFile(scratch_.path("server/again.jostle")))["parts"][0];
        QCOMPARE(stored["result"]["stages"].size(), 3U);
        QVERIFY(again["settings"] == stored["settings"]);
        QVERIFY(again["result"] == stored["result"]);
    }

    void aVersionFourFileOpensWholeAndIsReproduced() {
        fs::copy(fixture("experiment-4"), scratch_.path("four"));
        const Result result = run("run four/study.jostle --json --threads 1 --report four.html");
        QVERIFY2(result.status == 0, qPrintable(result.error));
        for (const char* kind : {"corrupt", "certify", "bit-map", "fewest-bits", "train"})
            VERIFY_CONTAINS(each(result, "kind"), kind);
        QVERIFY2(!each(result, "reproduced").contains("false"),
                 qPrintable(each(result, "largest_difference")));

        QCOMPARE(run("run four/study.jostle --keep --save four/again.jostle").status, 0);
        QCOMPARE(text("four/again.jostle"), text("four/study.jostle"));
    }

    void aVersionThreeFileOpensWholeAndIsReproduced() {
        fs::copy(fixture("experiment-3"), scratch_.path("three"));
        const Result result =
            run("run three/study.jostle --json --figure compare --plot three.svg --report three.html");
        QVERIFY2(result.status == 0, qPrintable(result.error));
        for (const char* kind : {"transfer", "check"})
            VERIFY_CONTAINS(each(result, "kind"), kind);
        QVERIFY2(!each(result, "reproduced").contains("false"),
                 qPrintable(each(result, "largest_difference")));
        QVERIFY(!warningsOf(result).contains("changed"));
        VERIFY_CONTAINS(text("three.svg"), "width=\"82.55mm\"");
        VERIFY_CONTAINS(text("three.svg"), "PGD · Fashion CNN, PGD-trained");
        QCOMPARE(run("check three/study.jostle").status, 3);

        QCOMPARE(run("run three/study.jostle --keep --save three/again.jostle").status, 0);
        QCOMPARE(text("three/again.jostle"), text("three/study.jostle"));
    }
    void aVersionOneFileOpensWholeAndIsReproduced() {
        copyFixture("one");
        const Result result = run("run one/study.jostle --json --csv all.csv --plot all.svg");
        QVERIFY2(result.status == 0, qPrintable(result.error));
        for (const char* kind :
             {"attack", "curve", "noise", "gallery", "layers", "grid", "landscape", "federate"})
            VERIFY_CONTAINS(each(result, "kind"), kind);
        QVERIFY2(!each(result, "reproduced").contains("false"),
                 qPrintable(each(result, "largest_difference")));
        QCOMPARE(each(result, "reproduced").count("true"), result.json["parts"].toArray().size());
        QVERIFY(!warningsOf(result).contains("changed"));

        // Every line of it is still written, whatever later releases add.
        QCOMPARE(run("run one/study.jostle --keep --save one/again.jostle").status, 0);
        const QStringList again = text("one/again.jostle").remove(',').split('\n');
        auto at = again.begin();
        for (const QString& line : text("one/study.jostle").remove(',').split('\n')) {
            at = line.contains("\"version\"") ? at : std::find(at, again.end(), line);
            QVERIFY2(at != again.end(), qPrintable(line));
        }
    }

    void aFileWrittenByHandGivesTheCommandsNumbers() {
        writeJson("hand.jostle",
                  "{'format': 'jostle-experiment', 'version': 1, 'study': {'limit': 50}, 'parts': ["
                  "{'kind': 'curve', 'settings': {'attack': {'name': 'pgd', 'settings': {'steps': 4}},"
                  " 'eps': [0, 0.01, 0.03], 'seed': 3}},"
                  "{'kind': 'noise', 'settings': {'levels': [0.3, 0.6], 'trials': 2}}]}");
        const Result result = run("run hand.jostle --json --save hand.jostle");
        QVERIFY2(result.status == 0, qPrintable(result.error));
        QCOMPARE(
            result.json["parts"][0]["points"],
            run("curve --limit 50 --attack pgd --steps 4 --eps 0,0.01,0.03 --seed 3 --json").json["points"]);
        QCOMPARE(result.json["parts"][1]["points"],
                 run("noise --limit 50 --level 0.3,0.6 --trials 2 --json").json["points"]);
        QCOMPARE(each(run("run hand.jostle --json --threads 1"), "reproduced"), "true true");
        QCOMPARE(each(run("run hand.jostle --json --keep"), "computed"), "false false");

        scratch_.write("hand.jostle",
                       text("hand.jostle").replace("\"value\": 0.", "\"value\": 0.0").toStdString());
        VERIFY_CONTAINS(warningsOf(run("run hand.jostle --json")), "not-reproduced");
    }

    void everyStoredNumberIsCompared() {
        copyFixture("doctored");
        Project project = readProject(scratch_.path("doctored/study.jostle"), {});
        std::erase_if(project.experiments,
                      [](const Experiment& each) { return !each.pin.empty() || each.command() == "attack"; });
        for (Experiment& experiment : project.experiments) {
            if (auto* curve = experiment.as<CurveKind>())
                curve->result.value().breaking[0] = 0.77;
            if (auto* noise = experiment.as<NoiseKind>())
                noise->result.value().points[1].heads["bright"] = 0.77;
            if (auto* gallery = experiment.as<GalleryKind>())
                gallery->result.value().pairs[0].entry.attacked = 2;
            if (auto* layers = experiment.as<LayersKind>())
                layers->result.value().cells.back() = Spread{0.77};
            if (auto* grid = experiment.as<GridKind>())
                grid->result.value().cells.back() = Spread{0.77};
            if (auto* landscape = experiment.as<LandscapeKind>())
                landscape->result.value().points[0].value().accuracy = 0.77;
            if (auto* training = experiment.as<TrainingKind>()) {
                TensorPtr& first = training->result.value().weights[0];
                first = std::make_shared<const Tensor>(Tensor::filled(first->shape, 0));
            }
        }
        writeProject(project, scratch_.path("doctored/study.jostle"));
        QCOMPARE(each(run("run doctored/study.jostle --json"), "reproduced"),
                 "false false false false false false false");
    }

    void resultsNeverOutliveAnEditOfTheirSettings() {
        copyFixture("edited");
        const auto edited = [&](const QString& from, const QString& to) {
            scratch_.write("edited/copy.jostle", text("edited/study.jostle").replace(from, to).toStdString());
            return run("run edited/copy.jostle --keep --json");
        };
        const Result scaled = edited("\"preprocess\": \"\"", "\"preprocess\": \"bytes\"");
        VERIFY_CONTAINS(warningsOf(scaled), "reading-changed");
        QVERIFY(scaled.json["parts"][1]["computed"].toBool());
        QCOMPARE(each(edited("\"span\": 1.0", "\"span\": 2"), "computed").count("true"), 1);
        QCOMPARE(each(edited("\"span\": 1.0", "\"span\": 1"), "computed").count("true"), 0);
        VERIFY_CONTAINS(edited("\"samples\": 9", "\"samples\": 0").error, "doesn't fit");
    }

    void movedFilesAreAskedForAndChangedOnesNamed() {
        copyFixture("moved");
        fs::rename(scratch_.path("moved/learner.onnx"), scratch_.path("elsewhere.onnx"));
        const Result missing = run("run moved/study.jostle");
        QCOMPARE(missing.status, 2);
        VERIFY_CONTAINS(missing.error, "learner.onnx, which is not there. Say where it is now with --model");
        const Result found =
            run("run moved/study.jostle --model elsewhere.onnx --json --save moved/study.jostle");
        QVERIFY2(found.status == 0 && !warningsOf(found).contains("changed"), qPrintable(found.error));
        VERIFY_CONTAINS(text("moved/study.jostle"), "\"../elsewhere.onnx\"");

        scratch_.write("moved/toy/test/0.png", randomImage(8, 8, 1, 1));
        const Result changed = run("run moved/study.jostle --keep --json");
        VERIFY_CONTAINS(warningsOf(changed), "data-changed");
        VERIFY_CONTAINS(warningsOf(changed), "pin-kept");
        QVERIFY(!warningsOf(changed).contains("model-changed") &&
                changed.json["parts"][0]["computed"].toBool());
        fs::rename(twoHeadLearner(scratch_, true), scratch_.path("elsewhere.onnx"));
        VERIFY_CONTAINS(warningsOf(run("run moved/study.jostle --keep --json")), "model-changed");
    }

    void aFileOfVersionTwoGivesItsStoredResult() {
        const Result result =
            run(QString("run \"%1\" --json").arg(fixture("experiment-2/study.jostle").c_str()));
        QCOMPARE(result.json["parts"][0]["reproduced"].toBool(), true);
        QCOMPARE(result.json["parts"][0]["samples"].toInt(), 6);
        QCOMPARE(result.json["settings"]["sample_seed"].toInt(), 3);
        QVERIFY(!warningsOf(result).contains("changed"));
    }

    void aTrainingThatWasWrittenByHandTakesTheTrainingPart() {
        const std::string folder = fixture("experiment-1");
        scratch_.write("hand.jostle", fmt::format(R"({{"format": "jostle-experiment", "version": 1,
        "study": {{"model": "{0}/learner.onnx", "data": ["{0}/toy"]}}, "parts": [{{"kind": "training"}}]}})",
                                                  folder));
        const QJsonValue part = run("run hand.jostle --json").json["parts"][0];
        QCOMPARE(part["samples"].toInt(), 12);
        QCOMPARE(part["test_samples"].toInt(), 9);
    }

    void faultsInTheFileAreNamed_data() {
        QTest::addColumn<QString>("json");
        QTest::addColumn<QString>("cause");
        const QString start = "{'format': 'jostle-experiment', 'version': 1, ";
        const auto part = [&](const QString& kind, const QString& settings) {
            return start + QString("'parts': [{'kind': '%1', 'settings': {%2}}]}").arg(kind, settings);
        };
        QTest::newRow("newer") << "{'format': 'jostle-experiment', 'version': 99, 'parts': 7}"
                               << "newer version";
        QTest::newRow("foreign") << "{'version': 1}" << "not a Jostle experiment";
        QTest::newRow("cut") << start << "cut short";
        QTest::newRow("nested") << QString(100000, '[') << "nested more than 100";
        QTest::newRow("empty") << start + "'parts': []}" << "no parts";
        QTest::newRow("kind") << part("dance", "") << "kind";
        QTest::newRow("misspelt") << part("noise", "'levels': [0.1], 'trails': 2") << "trails";
        QTest::newRow("type") << part("curve", "'eps': 'many'") << "eps";
        QTest::newRow("attack") << part("curve", "'eps': [0.1], 'attack': {'name': 'magic'}") << "magic";
        QTest::newRow("sample") << part("attack", "'sample': 5000") << "\"attack\"";
    }

    void faultsInTheFileAreNamed() {
        QFETCH(QString, json);
        QFETCH(QString, cause);
        writeJson("bad.jostle", json);
        const Result result = run("run bad.jostle");
        QCOMPARE(result.status, 2);
        VERIFY_CONTAINS(result.error, cause);
        QCOMPARE(result.error.count('\n'), 1);
    }

    void theReportStandsAloneAndNamesStayText() {
        copyFixture("named");
        scratch_.write("named/classes.txt", "<script>alert(1)</script>\n=1+2\n\"><img src=x>\n");
        Project project = readProject(scratch_.path("named/study.jostle"), scratch_.path("attached"));
        project.study.classesFile = scratch_.path("named/classes.txt");
        std::erase_if(project.experiments,
                      [](const Experiment& each) { return each.command() == "federate"; });
        for (Experiment& experiment : project.experiments) {
            experiment.study = project.study;
            if (!experiment.pin.empty())
                experiment.pin = "<script>";
        }
        writeProject(project, scratch_.path("named/<b>.jostle"));
        const Result result = run("run named/<b>.jostle --report r.html --plot r.svg --csv r.csv");
        QVERIFY2(result.status == 0, qPrintable(result.error));

        const QString page = text("r.html");
        for (const char* part :
             {"learner.onnx (hash ", "<h1>&lt;b&gt;</h1>", "&lt;script&gt;", "Settings", "Numbers"})
            QVERIFY2(page.contains(part), part);
        QVERIFY(page.count("src=\"data:image/png") >= 7);
        QVERIFY(!page.contains(QRegularExpression("<script|<img src=x|src=\"[^d]|href=\"[^#]|/tmp/")));
        VERIFY_CONTAINS(text("r.svg"), "&lt;script&gt;");
        QVERIFY(!text("r.svg").contains("<script"));
        QVERIFY(text("r.csv").contains("'=1+2") && !text("r.csv").contains(",=1+2"));
    }

    void aKilledOrInterruptedCommandResumes_data() {
        QTest::addColumn<int>("signal");
        QTest::addColumn<QString>("line");
        QTest::newRow("curve") << SIGKILL << "curve --attack pgd --steps 400 --eps 0,0.001 --limit 60";
        QTest::newRow("noise") << SIGINT << "noise --level 0.1,0.2,0.4 --trials 30";
    }

    void aKilledOrInterruptedCommandResumes() {
        QFETCH(int, signal);
        QFETCH(QString, line);
        const std::string journal = QTest::currentDataTag();
        line += QString(" --json --journal %1 ").arg(journal.c_str());
        QProcess process;
        start(process, line + "--threads 1");
        QVERIFY(waitForFile(journal, 1000));
        ::kill(static_cast<pid_t>(process.processId()), signal);
        QCOMPARE(finish(process).status, signal == SIGINT ? 130 : -1);
        const Result resumed = run(line + "--resume --threads 2 --cache-mb 1");
        QVERIFY2(resumed.json["resumed_units"].toInt() > 0, qPrintable(resumed.error));
        QCOMPARE(resumed.json["points"], run(line).json["points"]);
        VERIFY_CONTAINS(warningsOf(run(line + "--resume --seed 1 --offset 995")), "nothing-to-resume");
    }

    void aVersionOneJournalResumes() {
        copyFixture("journalled");
        fs::copy(fixture("journal-1/study.journal"), scratch_.path("old.journal"));
        const auto size = fs::file_size(scratch_.path("old.journal"));
        const Result result = run("run journalled/study.jostle --resume --journal old.journal --json");
        QVERIFY2(result.json["resumed_units"].toInt() > 20, qPrintable(result.error));
        QVERIFY(!each(result, "reproduced").contains("false"));
        QCOMPARE(fs::file_size(scratch_.path("old.journal")), size);
        // Training keeps its checkpoints beside the journal.
        fs::remove_all(scratch_.path("cache"));
        QVERIFY(run("run journalled/study.jostle --resume --journal old.journal --json")
                    .json["resumed_units"]
                    .toInt() > result.json["resumed_units"].toInt());
    }
};

JOSTLE_SUITE(run, RunTest)
#include "run_test.moc"
