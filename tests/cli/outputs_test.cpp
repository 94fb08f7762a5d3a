#include "cli/terminal.h"
#include "support/suite.h"

#include <QProcess>

#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <utility>

using namespace jostle;
using namespace jostle::testing;

class OutputsTest : public QObject, Terminal {
    Q_OBJECT

    bool isWritten(const std::string& name) const { return std::filesystem::exists(scratch_.path(name)); }

    /// A device that is always full passes every check, and fails only when it is written to.
    void linkToFullDisk(const std::string& name) const {
        std::filesystem::create_symlink("/dev/full", scratch_.path(name));
    }

private Q_SLOTS:
    void initTestCase() {
        for (const char* name : {"folder.csv", "folder.png", "folder.onnx", "folder.html"})
            scratch_.write(std::string(name) + "/inside", "");
        std::filesystem::create_directory_symlink(".", scratch_.path("here"));
        for (const char* name : {"full.csv", "full.png", "full.onnx", "full.jostle", "full.html"})
            linkToFullDisk(name);
    }

    void aTargetThatWouldFailIsRefusedBeforeTheWork_data() {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("cause");
        const std::pair<const char*, const char*> rows[] = {
            {"curve --limit 2 --plot early.png --csv folder.csv", "names a folder"},
            {"curve --limit 2 --plot early.png --csv new/", "names a folder"},
            {"curve --limit 2 --plot folder.png", "names a folder"},
            {"curve --limit 2 --plot early.png --csv here/early.png", "named for two results"},
            {"attack --out early.png --perturbation folder.png", "names a folder"},
            {"attack --out early.png --perturbation change.jpg", "saved as .png"},
            {"attack --out change.tif --perturbation early.png", "saved as .png or .jpg"},
            {"noise --limit 2 --level 0.1 --plot early.png --save folder.onnx", "names a folder"},
            {"train --limit 8 --epochs 1 --plot early.png --save folder.onnx", "names a folder"},
            {"train --limit 8 --epochs 1 --plot early.png --checkpoint folder.csv", "names a folder"},
            {"gallery --limit 2 --plot early.png --out folder.png", "not an empty folder"},
            {"run none.jostle --report folder.html", "names a folder"}};
        for (const auto& [line, cause] : rows)
            QTest::addRow("%s", line) << QString(line) << QString(cause);
    }

    void aTargetThatWouldFailIsRefusedBeforeTheWork() {
        QFETCH(QString, line);
        QFETCH(QString, cause);
        const Result result = run(line);
        VERIFY_CONTAINS(result.error, cause);
        QCOMPARE(result.status, 2);
        QCOMPARE(result.out, QString());
        QVERIFY(!isWritten("early.png"));
    }

    void oneFailedOutputCostsNeitherTheResultNorTheOthers_data() {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("written");
        QTest::addColumn<int>("status");
        QTest::newRow("table") << "curve --limit 2 --csv full.csv --plot a.png" << "a.png" << 2;
        QTest::newRow("image") << "attack --out full.png --csv full.csv --perturbation b.png" << "b.png" << 2;
        QTest::newRow("perturbation") << "attack --perturbation full.png --csv c.csv" << "c.csv" << 2;
        QTest::newRow("model") << "noise --limit 2 --level 0.1 --save full.onnx --csv d.csv" << "d.csv" << 2;
        QTest::newRow("trained") << "train --limit 8 --epochs 1 --save full.onnx --csv full.csv --plot e.png"
                                 << "e.png" << 1;
        QTest::newRow("experiment")
            << QString("run --keep \"%1\" --save full.jostle --report full.html --csv f.csv")
                   .arg(fixture("experiment-1/study.jostle").c_str())
            << "f.csv" << 1;
    }

    void oneFailedOutputCostsNeitherTheResultNorTheOthers() {
        QFETCH(QString, line);
        QFETCH(QString, written);
        QFETCH(int, status);
        const Result result = run(line + " --json");
        QVERIFY(result.json["settings"].isObject());
        QVERIFY(!result.json["saved"].isObject());
        QVERIFY(isWritten(written.toStdString()));
        QCOMPARE(result.error.count("No space left"), line.count(" full."));
        QCOMPARE(result.status, status);
    }

    void aSetThatCantBeWrittenStillGivesItsResult() {
        const QString line = "gallery --limit 6 --eps 0.1 --json";
        const Result result = run(line + " --out set", {"/bin/sh", "-c", R"(ulimit -f 0 && exec "$0" "$@")",
                                                        program("jostle-cli")});
        VERIFY_CONTAINS(result.error, "File too large");
        QCOMPARE(result.status, 2);
        QCOMPARE(result.json["images"].toArray().size(), 6);
        QCOMPARE(result.json["accuracy"], run(line).json["accuracy"]);
    }

    void theFilesAreWrittenThoughThePipeHasClosed() {
        QProcess process;
        process.setChildProcessModifier([] {
            std::signal(SIGPIPE, SIG_DFL);
            std::array<int, 2> ends{};
            if (::pipe(ends.data()) != 0 || ::dup2(ends[1], STDOUT_FILENO) < 0)
                ::_exit(99);
            ::close(ends[0]);
        });
        start(process, "curve --limit 3 --limit 2 --csv piped.csv --plot piped.png");
        const Result result = finish(process);
        VERIFY_CONTAINS(result.error, "Can't write to standard output.");
        VERIFY_CONTAINS(result.error, "warning: --limit");
        QCOMPARE(result.status, 1);
        QVERIFY(isWritten("piped.csv"));
        QVERIFY(isWritten("piped.png"));
    }

    void theLastOfARepeatedFlagWinsWithAWarning() {
        const Result result =
            run("curve --limit 9 --eps 0.1 --limit 2 --set attack.steps=2 --set attack.random-start=0 "
                "--attack pgd --json --json");
        QCOMPARE(result.json["settings"]["limit"].toInt(), 2);
        QCOMPARE(warningsOf(result).count("repeated-flag"), 1);
        VERIFY_CONTAINS(result.out, "--limit is given 2 times. Only the last value, 2, is used.");
    }
};

JOSTLE_SUITE(outputs, OutputsTest)
#include "outputs_test.moc"
