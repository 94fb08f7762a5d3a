#include "cli/terminal.h"
#include "support/suite.h"

#include <filesystem>

using namespace jostle;
using namespace jostle::testing;

/// The command "corrupt", and corruptions in the other commands.
class CorruptTest : public QObject, Terminal {
    Q_OBJECT

private Q_SLOTS:
    void byDefaultItMeasuresTheFifteenAtFiveSeverities() {
        const Result result = run("corrupt --limit 6 --json --plot map.svg");
        QVERIFY2(result.status == 0, qPrintable(result.error));
        const QJsonArray corruptions = result.json["corruptions"].toArray();
        QCOMPARE(corruptions.size(), 15);
        double sum = 0;
        for (const QJsonValue corruption : corruptions) {
            QCOMPARE(corruption["points"].toArray().size(), 5);
            QCOMPARE(corruption["points"][4]["severity"], 5);
            for (const QJsonValue point : corruption["points"].toArray())
                sum += point["accuracy"].toDouble();
        }
        VERIFY_NEAR(result.json["mean_accuracy"].toDouble(), sum / 75, 1e-12);
        QCOMPARE(result.json["clean_accuracy"], run("evaluate --limit 6 --json").json["accuracy"]);
    }

    void writtenSetsGiveTheirAccuracyAgain() {
        const Result result = run(
            "corrupt --limit 20 --corruption snow,rotate --severity 5 --level 30 --worst --out sets/ --json");
        QVERIFY2(result.status == 0, qPrintable(result.error));
        QCOMPARE(result.json["saved"]["images"], 40);
        const QJsonValue rotated = result.json["corruptions"][1]["points"][0];
        QVERIFY(rotated["severity"].isNull());
        QCOMPARE(run("evaluate --data sets/rotate/30 --json").json["accuracy"], rotated["accuracy"]);

        const Result compared = run("compare --model sample:fashion --model sample:fashion-robust --limit 20 "
                                    "--corruption snow,rotate --severity 5 --level 30 --worst --json");
        QVERIFY2(compared.status == 0, qPrintable(compared.error));
        QCOMPARE(compared.json["runs"][0]["corruptions"][0], result.json["corruptions"][0]);
        QCOMPARE(compared.json["runs"][1]["corruptions"][0], result.json["corruptions"][1]);
        QCOMPARE(compared.json["differences"].toArray().size(), 2);
    }

    void aFlagThatWouldBePassedOverIsRefused_data() {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("cause");
        QTest::newRow("level") << "corrupt --corruption fog --level 2" << "--severity";
        QTest::newRow("severity") << "corrupt --corruption rotate --severity 2" << "--level";
        QTest::newRow("twice") << "corrupt --corruption all,fog" << "named twice";
        QTest::newRow("eps") << "attack --corruption fog --eps 0.1" << "no --eps";
        QTest::newRow("amount") << "gallery --corruption shift --severity 2" << "--amount";
        QTest::newRow("noise's level") << "attack --corruption rotate --level 30" << "takes --amount";
        QTest::newRow("alone") << "attack --severity 2" << "needs a --corruption";
    }

    void aFlagThatWouldBePassedOverIsRefused() {
        QFETCH(QString, line);
        QFETCH(QString, cause);
        const Result result = run(line);
        QCOMPARE(result.status, 2);
        VERIFY_CONTAINS(result.error, cause);
    }
};

JOSTLE_SUITE(corrupt, CorruptTest)

#include "corrupt_test.moc"
