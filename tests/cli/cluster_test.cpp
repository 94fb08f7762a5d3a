#include "cli/terminal.h"
#include "io/files.h"
#include "support/suite.h"

#include <QDir>

#include <csignal>
#include <filesystem>

using namespace jostle;
using namespace jostle::testing;

class ClusterTest : public QObject, Terminal {
    Q_OBJECT

    const QString slowCurve_ =
        "curve --attack pgd --steps 400 --eps 0,0.001,0.01 --limit 60 --threads 1 --json ";

    static QStringList ranks(int count) {
        return {JOSTLE_MPIRUN, "-n", QString::number(count), program("jostle-mpi")};
    }

    /// A second rank with its own arguments, for the end of a line.
    static QString andARank(const QString& line) {
        return " : -n 1 \"" + program("jostle-mpi") + "\" " + line;
    }

    /// All but the times and the number of ranks.
    static QJsonObject numbersOf(const Result& result) {
        QJsonObject json = result.json.toObject();
        for (const char* key :
             {"seconds", "samples_per_second", "settings", "resumed_units", "resumed_after", "models"})
            json.remove(key);
        return json;
    }

    static QList<pid_t> childrenOf(const QProcess& process) {
        QList<pid_t> children;
        for (const QString& name : QDir("/proc").entryList({"[0-9]*"}, QDir::Dirs)) {
            QFile status("/proc/" + name + "/status");
            if (status.open(QIODevice::ReadOnly) &&
                status.readAll().contains("PPid:\t" + QByteArray::number(process.processId()) + '\n'))
                children << name.toInt();
        }
        std::ranges::sort(children);
        return children;
    }

    static qsizetype messagesIn(const Result& result) { return result.error.count("jostle-mpi: "); }

private Q_SLOTS:
    void initTestCase() {
        // CI runs as root, on fewer cores than ranks, and its ranks talk within this machine.
        for (const char* name : {"OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
                                 "OMPI_MCA_rmaps_base_oversubscribe"})
            qputenv(name, "1");
        qputenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe");
        qputenv("OMPI_MCA_pml", "ob1");
        qputenv("OMPI_MCA_btl", "self,vader");
    }

    void aFailedCheckIsTheJobsExitStatus() {
        QCOMPARE(run("check --limit 20 --require fgsm@0.3>=0.9", ranks(2)).status, 3);
    }

    void anyNumberOfRanksGivesTheNumbersOfOneThread_data() {
        QTest::addColumn<QString>("line");
        for (const char* line :
             {"curve --limit 150", "curve --attack pgd,square --steps 30 --limit 25 --eps 0,0.01,0.05,0.1",
              "noise --limit 150 --trials 3", "layers --limit 40 --trials 2", "gallery --limit 40",
              "grid --limit 20 --trials 2 --eps 0,0.02 --level 0,0.3 --attacker noisy --attack pgd",
              "landscape --limit 20 --points 5", "bits --limit 60 --search-samples 40 --most 2 --trials 2",
              "fewest-bits --limit 16 --tensors conv1.weight --rule dense*=gaussian:5% --activation-bits 6",
              "certify --limit 6 --eps 0.001,0.1 --timeout 0",
              "corrupt --limit 20 --corruption fog,shot-noise --severity 5",
              "check --limit 40 --trials 2 --require fgsm@0.01>=0 --require class:noise:gaussian@50%>=0",
              ("compare --model sample:fashion --model sample:fashion-robust --limit 20 --noise gaussian "
               "--trials 2 --transfer"),
              ("federate --model sample:fashion-two-heads --limit 400 --clients 7 --rounds 2 "
               "--partition dirichlet:0.5")})
            QTest::addRow("%s", line) << QString(line) + " --threads 1 --json";
    }

    void anyNumberOfRanksGivesTheNumbersOfOneThread() {
        QFETCH(QString, line);
        const Result alone = run(line);
        QVERIFY2(alone.status == 0 && numbersOf(alone).size() > 3, qPrintable(alone.error));
        for (const int count : {1, 2, 3}) {
            const Result shared = run(line, ranks(count));
            QVERIFY2(shared.status == 0, qPrintable(shared.error));
            QCOMPARE(shared.json["settings"]["ranks"].toInt(), count);
            QCOMPARE(numbersOf(shared), numbersOf(alone));
        }
    }

    void theTrainedModelIsTheSameBitForBit() {
        const QString line = "federate --limit 300 --clients 40 --rounds 2 --strategy fedadam --weight-noise "
                             "10% --augment flip,fog --threads 1 --save ";
        QCOMPARE(run(line + "alone.onnx").status, 0);
        QCOMPARE(run(line + "shared.onnx", ranks(3)).status, 0);
        QVERIFY(readFile(scratch_.path("alone.onnx")) == readFile(scratch_.path("shared.onnx")));
    }

    void anExperimentFileRunsOnRanks() {
        const QString file = QString("run \"%1\" --json").arg(fixture("experiment-1/study.jostle").c_str());
        const Result shared = run(file + " --threads 1 --save shared.jostle", ranks(3));
        QVERIFY2(shared.status == 0, qPrintable(shared.error));
        QCOMPARE(run(file + " --threads 1 --save alone.jostle").status, 0);
        QVERIFY(readFile(scratch_.path("alone.jostle")) == readFile(scratch_.path("shared.jostle")));
    }

    void aJobThatLosesARankResumesWithAnyNumber() {
        const Result whole = run(slowCurve_);
        QProcess process;
        start(process, slowCurve_ + "--journal lost", ranks(3));
        QVERIFY(waitForFile("lost", 1500));
        QCOMPARE(childrenOf(process).size(), 3);
        ::kill(childrenOf(process).back(), SIGKILL);
        const Result lost = finish(process);
        QVERIFY(lost.status > 0 && lost.out.isEmpty());

        std::filesystem::copy_file(scratch_.path("lost"), scratch_.path("copy"));
        const Result onTwo = run(slowCurve_ + "--journal lost --resume", ranks(2));
        const Result alone = run(slowCurve_ + "--journal copy --resume");
        QCOMPARE(numbersOf(onTwo), numbersOf(whole));
        QCOMPARE(numbersOf(alone), numbersOf(whole));
        const int all = run(slowCurve_ + "--journal copy --resume").json["resumed_units"].toInt();
        QVERIFY(onTwo.json["resumed_units"].toInt() > 0 && onTwo.json["resumed_units"].toInt() < all);
    }

    void aFederationPastItsTimeLimitResumes() {
        const QString line =
            "federate --limit 1500 --rounds 8 --clients 5 --strategy fedyogi --threads 1 --json ";
        QProcess process;
        start(process, line + "--checkpoint cut.checkpoint", ranks(2));
        QVERIFY(waitForFile("cut.checkpoint", 0));
        process.terminate();
        QVERIFY(finish(process).status != 0);
        const Result resumed = run(line + "--checkpoint cut.checkpoint --resume", ranks(3));
        QVERIFY2(resumed.json["resumed_after"].toInt() > 0, qPrintable(resumed.error));
        QCOMPARE(resumed.json["rounds"], run(line).json["rounds"]);
    }

    void anErrorOnAnyRankEndsTheJobWithOneMessage_data() {
        QTest::addColumn<QString>("first");
        QTest::addColumn<QString>("second");
        QTest::addColumn<QString>("cause");
        QTest::newRow("all") << "--model gone.onnx" << "--model gone.onnx" << "jostle-mpi: Can't";
        QTest::newRow("leader") << "--plot no/f.png" << "" << "no folder";
        QTest::newRow("worker") << "" << "--data gone" << "Rank 1 failed.";
        QTest::newRow("flag") << "" << "--wrong" << "--wrong";
        QTest::newRow("model") << "" << "--model sample:fashion-robust" << "differs from rank 0 in its model";
        QTest::newRow("data") << "" << "--offset 1" << "differs from rank 0 in its data";
        QTest::newRow("settings") << "" << "--seed 1" << "differs from rank 0 in its settings";
    }

    void anErrorOnAnyRankEndsTheJobWithOneMessage() {
        QFETCH(QString, first);
        QFETCH(QString, second);
        QFETCH(QString, cause);
        const Result result = run(slowCurve_ + first + andARank(slowCurve_ + second), ranks(1));
        QCOMPARE(result.status, 2);
        VERIFY_CONTAINS(result.error, cause);
        QCOMPARE(messagesIn(result), 1);
        QCOMPARE(result.out, QString());
    }

    void ranksThatDisagreeOnAPinDoNotHang() {
        for (const char* folder : {"with", "without"})
            scratch_.write(folder + std::string("/s.jostle"),
                           QByteArray("{'format': 'jostle-experiment', 'version': 1, 'study': {'limit': 9}, "
                                      "'parts': [{'kind': 'curve', 'pin': 'A',"
                                      "'study': {'model': 'm.onnx', 'data': ['sample:fashion'], 'limit': 9}, "
                                      "'settings': {'eps': [0.1]},"
                                      "'result': {'done': 1, 'points': [{'x': 0.1}]}}]}")
                               .replace('\'', '"')
                               .toStdString());
        std::filesystem::copy_file(program("../share/jostle/samples/fashion.onnx").toStdString(),
                                   scratch_.path("with/m.onnx"));
        const Result result = run("run with/s.jostle" + andARank("run without/s.jostle"), ranks(1));
        VERIFY_CONTAINS(result.error, "differs from rank 0 in its parts to compute");
        // This leader needs no help, and may be done before it hears of the difference.
        const int status = run("run without/s.jostle" + andARank("run with/s.jostle"), ranks(1)).status;
        QVERIFY(status == 0 || status == 2);
    }

    void aRunThatDivergesEndsOnAllRanks() {
        const Result result =
            run("federate --limit 200 --clients 4 --lr 1e6 --weight-decay 1000 --json", ranks(3));
        QVERIFY(result.status == 1 && result.json["diverged"].toBool());
        QCOMPARE(messagesIn(result), 1);
    }

    void theLeaderAloneSpeaks() {
        QCOMPARE(run("--version", ranks(2)).out.count('\n'), 1);
        QCOMPARE(warningsOf(run("evaluate --limit 5 --json", ranks(2))), "ranks-unused");
    }

    void onlyJostleMpiLinksMpi() {
        QVERIFY(readFile(program("jostle-mpi").toStdString()).find("libmpi.so") != std::string::npos);
        const Result others = run("", {"ldd", program("jostle-cli"), program("jostle")});
        QCOMPARE(others.status, 0);
        QVERIFY(!others.out.contains("libmpi.so"));
    }
};

JOSTLE_SUITE(cluster, ClusterTest)
#include "cluster_test.moc"
