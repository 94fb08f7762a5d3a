#include "cli/terminal.h"
#include "io/files.h"
#include "study/study.h"
#include "support/suite.h"

#include <QXmlStreamReader>

#include <filesystem>

using namespace jostle;
using namespace jostle::testing;

/// The commands "compare" and "check", and "federate" with a list.
class CompareTest : public QObject, Terminal {
    Q_OBJECT

    QString text(const std::string& name) const {
        return QString::fromStdString(readFile(scratch_.path(name)));
    }

    /// Lists each test case's name with the elements inside it.
    QStringList testCasesIn(const std::string& name) const {
        QStringList cases;
        QXmlStreamReader xml(text(name));
        while (!xml.atEnd()) {
            if (xml.readNext() != QXmlStreamReader::StartElement)
                continue;
            if (xml.name() == u"testcase")
                cases << xml.attributes().value("name").toString();
            else if (xml.name() == u"failure" || xml.name() == u"error")
                cases.back() += ' ' + xml.name().toString();
        }
        return xml.hasError() ? QStringList(xml.errorString()) : cases;
    }

private Q_SLOTS:
    void aComparedRunEqualsTheSameRunAlone() {
        const QString shared = " --limit 40 --eps 0,0.02,0.1 --steps 5 --seed 3 --json";
        const Result all = run("compare --preprocess unit --model sample:fashion --model "
                               "sample:fashion-robust --preprocess mnist "
                               "--name Odd --attack fgsm,pgd --transfer --csv all.csv --plot all.svg" +
                               shared);
        QVERIFY2(all.status == 0, qPrintable(all.error));
        QVERIFY(!warningsOf(all).contains("repeated-flag"));
        const QStringList models{"sample:fashion --preprocess unit",
                                 "sample:fashion-robust --preprocess mnist"};
        for (int place = 0; place < 4; ++place) {
            const QJsonValue compared = all.json["runs"][place];
            const Result alone = run("curve --model " + models[place / 2] + " --attack " +
                                     compared["attack"].toString() + shared);
            QCOMPARE(compared["points"], alone.json["points"]);
            QCOMPARE(compared["model_index"], place / 2);
        }
        QCOMPARE(all.json["runs"][3]["name"], "PGD, steps 5 · Odd");
        QCOMPARE(all.json["differences"].toArray().size(), 2);
        QCOMPARE(all.json["differences"][1]["second"], 3);

        // FGSM has no early stop, so its transfer to its own model is its curve.
        QCOMPARE(all.json["transfer"].toArray().size(), 24);
        const QJsonValue cell = all.json["transfer"][2];
        QCOMPARE(cell["source"], cell["target"]);
        QCOMPARE(cell["accuracy"], all.json["runs"][0]["points"][2]["accuracy"]);
        VERIFY_CONTAINS(text("all.svg"), "Fashion CNN → Odd");
        VERIFY_CONTAINS(text("all.csv"), "run,state,eps,accuracy,low,high,samples,source,target");
    }

    void noisesAndStrategiesAreComparedToo() {
        const QString noise = " --limit 30 --trials 2 --level 0.5 --json";
        const Result noises = run("compare --noise gaussian,prune" + noise);
        QCOMPARE(noises.json["runs"][1]["points"], run("noise --noise prune" + noise).json["points"]);
        QCOMPARE(noises.json["differences"][0]["points"][0]["level"], 0.5);

        const QString federate = "federate --limit 200 --rounds 2 --clients 4 --json --strategy ";
        const Result both = run(federate + "fedavg,fedprox --set strategy.mu=1");
        QVERIFY2(both.status == 0, qPrintable(both.error));
        const Result alone = run(federate + "fedprox --set strategy.mu=1");
        QCOMPARE(both.json["runs"][1]["rounds"], alone.json["rounds"]);
        const auto lastAccuracy = [&](int place) {
            return both.json["runs"][place]["rounds"][2]["heads"]
                .toObject()
                .begin()
                ->toObject()["accuracy"]
                .toDouble();
        };
        VERIFY_NEAR(both.json["differences"][0]["points"][0]["difference"].toDouble(),
                    lastAccuracy(0) - lastAccuracy(1), 1e-9);
        VERIFY_CONTAINS(run(federate + "fedavg,median --save a.onnx").error, "one run");
    }

    void aComparisonIsRefusedBeforeAnyWork() {
        VERIFY_CONTAINS(run("compare --model sample:fashion --model sample:fashion").error, "twice");
        VERIFY_CONTAINS(run("compare --transfer --plot a.pdf --set figure.height=2in").error, "--figure");
        VERIFY_CONTAINS(run("compare --transfer").error, "two or more models");
        const Result missing =
            run("compare --attack autoattack --model sample:fashion --model gone.onnx --journal j");
        QCOMPARE(missing.status, 2);
        VERIFY_CONTAINS(missing.error, "gone.onnx");
        QVERIFY(!std::filesystem::exists(scratch_.path("j")));
    }

    void checkExitsByItsVerdictAndWritesItsFiles() {
        const QString line =
            "check --limit 60 --json --junit check.xml --report check.html --require clean>=50% ";
        const Result passed = run(line);
        QVERIFY2(passed.status == 0, qPrintable(passed.error));
        QCOMPARE(passed.json["passed"], true);

        const Result failed = run(line + "--require pgd@0.1>=0.8");
        QCOMPARE(failed.status, 3);
        QCOMPARE(failed.json["passed"], false);
        QCOMPARE(failed.json["requirements"][1]["value"],
                 run("curve --limit 60 --attack pgd --eps 0.1 --json").json["points"][0]["accuracy"]);
        QCOMPARE(testCasesIn("check.xml"), QStringList({"clean>=50%", "pgd@0.1>=0.8 failure"}));
        const QString opening = text("check.html").section("<nav>", 0, 0);
        for (const char* part : {"<b>Failed</b>", "At least 80% under PGD", "Weakest classes",
                                 "data:image/png", "What was assumed"})
            VERIFY_CONTAINS(opening, part);

        QCOMPARE(run(line + "--require pgd@0.1").status, 2);
        QCOMPARE(run("check --data sample:photos --require clean>=0").status, 2);
    }

    void checkTakesItsRequirementsFromAFileAndItsModelFromTheLine() {
        scratch_.write("gate.jostle", R"({"format": "jostle-experiment", "version": 3, "study": {"limit": 60},
                                          "view": {"requirements": ["pgd@0.08>=40%"]}})");
        QCOMPARE(run("check gate.jostle").status, 3);
        const Result robust =
            run("check gate.jostle --model sample:fashion-robust --require clean>=0.5 --json");
        QCOMPARE(robust.status, 0);
        QCOMPARE(robust.json["requirements"].toArray().size(), 2);
        QCOMPARE(robust.json["requirements"][0]["samples"], 60);
    }

    void checkLosesNoRequirementOfAFileAndNoWeightsOfANewModel() {
        const std::string start = R"({"format": "jostle-experiment", "version": 3, "study": {"limit": 60)";
        scratch_.write("two.jostle", start + R"(}, "view": {"requirements": ["clean>=0"]}, "parts": [
            {"kind": "check", "settings": {"requirements": ["clean>=1%"]}},
            {"kind": "check", "settings": {"requirements": ["fgsm@0.3>=90%"]}}]})");
        const Result both = run("check two.jostle --json");
        QCOMPARE(both.status, 3);
        QCOMPARE(both.json["requirements"].toArray().size(), 3);
        QCOMPARE(run("run two.jostle --report two.html").status, 0);
        VERIFY_CONTAINS(text("two.html"), "<b>Failed</b>");

        scratch_.write("robust.onnx", readFile(samplePath("sample:fashion-robust")));
        scratch_.write("filled.jostle",
                       start +
                           R"(, "weights": "robust.onnx"}, "view": {"requirements": ["pgd@0.08>=40%"]}})");
        QCOMPARE(run("check filled.jostle").status, 0);
        QCOMPARE(run("check filled.jostle --model sample:fashion").status, 3);
    }

    void requirementsOfOneKindDoNotShareTheirJournal() {
        const QString line =
            "check --limit 30 --json --journal check.journal --require fgsm@0.01>=0 --require fgsm@0.2>=0";
        const Result first = run(line);
        const Result resumed = run(line + " --resume");
        QVERIFY(resumed.json["resumed_units"].toInt() > 0);
        QCOMPARE(resumed.json["requirements"], first.json["requirements"]);
        QVERIFY(first.json["requirements"][0]["value"] != first.json["requirements"][1]["value"]);
    }
};

JOSTLE_SUITE(compare, CompareTest)
#include "compare_test.moc"
