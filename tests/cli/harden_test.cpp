#include "cli/terminal.h"
#include "io/files.h"
#include "support/suite.h"

using namespace jostle;
using namespace jostle::testing;

/// Training under weight noise and with augmentation, and its comparison with the original.
class HardenTest : public QObject, Terminal {
    Q_OBJECT

private Q_SLOTS:
    void oneCommandTrainsAndPlotsBeforeAndAfter() {
        const Result result = run("train --limit 64 --epochs 1 --noise quantize --weight-noise 3 --compare "
                                  "--save hard.onnx --plot both.svg --json");
        QVERIFY2(result.status == 0, qPrintable(result.error));
        QCOMPARE(result.json["settings"]["weight_noise"].toDouble(), 3.0);
        QCOMPARE(result.json["settings"]["noise"].toString(), "quantize");
        const QJsonValue runs = result.json["runs"];
        QCOMPARE(runs.toArray().size(), 2);
        // Both curves are on the whole test set, and start where the training started and ended.
        QCOMPARE(runs[0]["points"][0]["accuracy"], result.json["start"]["heads"]["garment"]["accuracy"]);
        QCOMPARE(runs[1]["points"][0]["accuracy"], result.json["epochs"][0]["heads"]["garment"]["accuracy"]);
        QCOMPARE(runs[1]["noise"].toString(), "quantize");
        const QString figure = QString::fromStdString(readFile(scratch_.path("both.svg")));
        VERIFY_CONTAINS(figure, "· before");
        VERIFY_CONTAINS(figure, "· after");
    }

    void whatCantBeDoneIsRefusedBeforeTraining() {
        const auto errorOf = [this](const QString& line) {
            const Result result = run(line);
            return result.status == 2 ? result.error : QString("(not refused)");
        };
        VERIFY_CONTAINS(errorOf("train --compare"), "--save FILE.onnx");
        VERIFY_CONTAINS(errorOf("federate --augment flip,hail"), "no augmentation \"hail\"");
        VERIFY_CONTAINS(errorOf("train --noise quantize --weight-noise 1"), "2");
    }
};

JOSTLE_SUITE(harden, HardenTest)
#include "harden_test.moc"
