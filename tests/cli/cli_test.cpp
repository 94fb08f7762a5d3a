#include "cli/terminal.h"
#include "io/files.h"
#include "support/suite.h"

#include <csignal>

using namespace jostle;
using namespace jostle::testing;

class CliTest : public QObject, Terminal {
    Q_OBJECT

    /// Whether the dotted path leads to a value, through any element of the arrays on the way.
    /// A null doesn't count, because that is what a NaN turns into.
    static bool has(const QJsonValue& value, const QString& path) {
        if (path.isEmpty())
            return !value.isUndefined() && !value.isNull();
        if (!value.isArray())
            return has(value[path.section('.', 0, 0)], path.section('.', 1));
        const QJsonArray elements = value.toArray();
        return std::any_of(elements.begin(), elements.end(),
                           [&](const QJsonValue& element) { return has(element, path); });
    }

private Q_SLOTS:
    void initTestCase() {
        scratch_.write("in.png", randomImage(40, 50, 3, 0));
        scratch_.write("bad.onnx", "nonsense");
        scratch_.write("three.txt", "a\nb\nc\n");
    }

    void guessesTravelWithTheResultAndStrictRefusesThem() {
        const QString line = "curve --model sample:fashion-two-heads --sample 10 --eps 0.1 ";
        const Result guessed = run(line + "--json --plot guessed.svg");
        const QJsonValue head = guessed.json["assumptions"][1];
        QCOMPARE(head["name"].toString(), "head");
        QCOMPARE(head["source"].toString(), "convention");
        QCOMPARE(head["alternatives"].toArray(), QJsonArray{"is_top"});
        VERIFY_CONTAINS(readFile(scratch_.path("guessed.svg")).c_str(), "head: garment");

        const Result refused = run(line + "--strict");
        QCOMPARE(refused.status, 2);
        VERIFY_CONTAINS(refused.error, "--head, or choose from: is_top");
        QCOMPARE(run(line + "--strict --head garment --plot stated.svg").status, 0);
        QVERIFY(readFile(scratch_.path("stated.svg")).find("Guessed") == std::string::npos);
    }

    void aKilledRunResumesToTheSameResult() {
        const QString line = "federate --limit 400 --rounds 12 --clients 4 --strategy fedyogi --json ";
        QProcess process;
        start(process, line + "--checkpoint killed.checkpoint");
        QVERIFY(QTest::qWaitFor([&] { return QFile::exists(scratch_.path("killed.checkpoint").c_str()); },
                                60000));
        process.kill();
        process.waitForFinished();
        const Result resumed =
            run(line + "--checkpoint killed.checkpoint --resume --save resumed.onnx --plot rounds.png");
        QVERIFY2(resumed.status == 0 && resumed.json["resumed_after"].toInt() > 0, qPrintable(resumed.error));
        QCOMPARE(resumed.json["rounds"], run(line + "--save whole.onnx").json["rounds"]);
        QVERIFY(readFile(scratch_.path("resumed.onnx")) == readFile(scratch_.path("whole.onnx")));
    }

    void aDivergedRunFailsButKeepsItsResults() {
        const Result result =
            run("federate --limit 200 --clients 2 --lr 1e6 --weight-decay 1000 --save good.onnx --json");
        QVERIFY(result.status == 1 && result.json["diverged"].toBool() && has(result.json, "rounds.heads"));
        VERIFY_CONTAINS(result.error, "diverged in round 1");
        QVERIFY(!QFile::exists(scratch_.path("good.onnx").c_str()));

        const Result later = run("federate --limit 200 --clients 2 --lr 1 --batch full --weight-decay 100 "
                                 "--save good.onnx --json");
        const QJsonArray rounds = later.json["rounds"].toArray();
        QVERIFY(later.status == 1 && rounds.size() > 1);
        QCOMPARE(run("evaluate --model good.onnx --data sample:fashion --json").json["accuracy"],
                 rounds.last()["heads"]["garment"]["accuracy"]);
    }

    void jsonHasTheKeysThatScriptsRelyOn_data() {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("keys");
        QTest::newRow("inspect")
            << "inspect"
            << "input.shape heads.name heads.kind heads.classes tensors.name tensors.shape tensors.role";
        QTest::newRow("train")
            << "train --limit 64 --epochs 1 --batch full --loss garment=categorical --loss-weight garment=2 "
               "--metrics garment=f1,confusion --optimizer adam --reinitialize"
            << "epochs.epoch epochs.heads.garment.loss epochs.heads.garment.accuracy "
               "epochs.heads.garment.metrics.f1 start.heads.garment.metrics.confusion";
        QTest::newRow("federate")
            << "federate --model sample:fashion-two-heads --limit 64 --clients 4 --fraction 1/2 --rounds 1 "
               "--partition dirichlet:0.5 --strategy fedavgm --set strategy.momentum=0.5"
            << "rounds.round rounds.heads.garment.loss rounds.heads.is_top.accuracy "
               "rounds.heads.is_top.metrics.auc clients.labels.garment settings.strategy_settings.momentum";
        QTest::newRow("predict")
            << "predict --input in.png"
            << "heads.name heads.top.index heads.top.label heads.top.probability heads.output";
        QTest::newRow("evaluate")
            << "evaluate --data sample:fashion --limit 50"
            << "samples accuracy heads.garment.accuracy heads.garment.loss heads.garment.metrics";
        QTest::newRow("attack")
            << "attack --input in.png --attack pgd --norm l2 --eps 1 --steps 5 --label 2 --target Bag --out "
               "a.png --size model"
            << "success linf l2 clean.heads.top adversarial.heads.output saved.success saved.linf";
        QTest::newRow("curve") << "curve --limit 20"
                               << "samples points.eps points.accuracy points.low points.high";
        QTest::newRow("explained")
            << "attack --find-eps --target least-likely --attack pgd --explain gradcam --explain-class Bag "
               "--mask in.png"
            << "smallest_eps explanation.layer explanation.original explanation.adversarial settings.target";
        QTest::newRow("jpeg") << "attack --input in.png --eps 0.1 --out a.jpg --size source --quality 80"
                              << "saved.success saved.linf saved.encoder_linf";
        QTest::newRow("minimum norm")
            << "curve --limit 20 --attack cw --steps 30" << "median_distance points.accuracy";
        QTest::newRow("attacks")
            << "curve --limit 20 --attack fgsm,fmn,square --steps 20 --set attack.first-share=0.5"
            << "points.accuracy attacks.name attacks.points.accuracy";
        QTest::newRow("one image") << "curve --input in.png"
                                   << "points.probability rivals.label rivals.probabilities";
        QTest::newRow("gallery")
            << "gallery --limit 30 --sort breaking --only fooled --plot g.png"
            << "samples accuracy classes.accuracy confusion.count images.verdict images.breaking_eps";
        QTest::newRow("noise")
            << "noise --limit 20 --trials 2 --tensors conv* --tensors *bias"
            << "samples points.level points.accuracy points.std points.trials points.heads.garment.accuracy";
        QTest::newRow("saved model") << "noise --limit 20 --noise bitflip --set noise.format=fp16 --level "
                                        "off,0,1e-4 --trials 2 --save m.onnx"
                                     << "points.snr_db losses.level saved.weights_changed";
        QTest::newRow("layers") << "layers --limit 20 --trials 2 --plot l.png"
                                << "tensors.name tensors.accuracy tensors.std";
        QTest::newRow("grid") << "grid --limit 10 --trials 2 --noise quantize --attacker noisy --plot g.svg"
                              << "cells.eps cells.level cells.accuracy";
        QTest::newRow("landscape") << "landscape --limit 10 --points 5 --plot s.png"
                                   << "points.x points.y points.loss points.accuracy";
        QTest::newRow("rules")
            << "attack --limit 10 --rule conv*=quantize:4 --edit dense1.bias[0]=0 --activation-bits 4"
            << "settings.rule settings.edit settings.activation_bits";
        QTest::newRow("bit map") << "bit-map --limit 8 --trials 1 --tensors conv* --plot b.png"
                                 << "format tensors.name tensors.bits.bit tensors.bits.accuracy";
        QTest::newRow("fewest bits")
            << "fewest-bits --limit 8 --by-channel --tensors conv*.weight --plot f.png"
            << "tensors.bits rules bytes confirmed confirmation.loss";
        QTest::newRow("tensor") << "tensor --tensors conv1.weight --noise pcm --level 1d --plot t.png"
                                << "before.std after.std histogram.after snr_db";
        QTest::newRow("bench") << "bench --seconds 0" << "forward_ms gradient_ms gradient_ms_per_image";
    }

    void jsonHasTheKeysThatScriptsRelyOn() {
        QFETCH(QString, line);
        QFETCH(QString, keys);
        const Result result = run(line + " --json");
        QVERIFY2(result.status == 0, qPrintable(result.error));
        for (const QString& key : (keys + " version settings warnings seconds").split(' '))
            QVERIFY2(has(result.json, key), qPrintable(key));
        const Result table = run(line + " --csv table.csv");
        QVERIFY(table.status == 0 && table.out.count('\n') >= 3 && !table.out.startsWith('{'));
        QVERIFY(QString::fromStdString(readFile(scratch_.path("table.csv"))).count('\n') >= 3);
    }

    void aSavedImageFoolsAFreshRun() {
        const Result attack = run("attack --eps 16/255 --attack pgd --out fooled.png --json");
        QVERIFY(attack.json["success"].toBool() && attack.json["saved"]["success"].toBool());
        VERIFY_NEAR(attack.json["saved"]["linf"].toDouble(), 16.0 / 255, 1e-6);
        const QJsonValue top = run("predict --input fooled.png --json").json["heads"][0]["top"][0];
        QCOMPARE(top, attack.json["saved"]["heads"][0]["top"][0]);
        QVERIFY(top["label"] != attack.json["clean"]["heads"][0]["top"][0]["label"]);
    }

    void aSavedSetCanBeTriedOnAnotherModel() {
        const Result saved = run("gallery --limit 40 --attack mifgsm --eps 16/255 --out set/ --json");
        QCOMPARE(saved.json["saved"]["images"].toInt(), 40);
        const double own = run("evaluate --data set --json").json["accuracy"].toDouble(-1);
        VERIFY_NEAR(own, 1 - saved.json["saved"]["successes"].toDouble() / 40, 1e-9);
        QVERIFY(run("evaluate --data set --model sample:fashion-robust --json").json["accuracy"].toDouble() >
                own + 0.3);
        const Result again = run("gallery --out set");
        QCOMPARE(again.status, 2);
        VERIFY_CONTAINS(again.error, "not an empty folder");
    }

    void theSavedModelIsTheFirstTrialOfTheLastLevel() {
        const Result noise = run("noise --limit 300 --level 0.1,0.8 --trials 2 --save noisy.onnx --json");
        const Result again = run("evaluate --model noisy.onnx --data sample:fashion --limit 300 --json");
        QVERIFY2(again.json["accuracy"].isDouble(), qPrintable(again.error));
        QCOMPARE(again.json["accuracy"], noise.json["points"][1]["trials"][0]);
        QCOMPARE(again.json["warnings"].toArray().size(), 0);
        VERIFY_CONTAINS(run("noise --model noisy.onnx --level 0.1 --save ./noisy.onnx").error,
                        "being studied");
        QCOMPARE(run("noise --model noisy.onnx --noise prune --level 50% --save pruned.onnx").status, 0);
    }

    void listsTakeFractionsAndSeedsMatter() {
        const Result curve = run("curve --eps 0,8/255,10% --offset 10 --limit 40 --threads 1 --json");
        QCOMPARE(curve.json["points"][1]["eps"].toDouble(), 8.0 / 255);
        QCOMPARE(curve.json["points"][0]["accuracy"].toDouble(-1),
                 run("evaluate --offset 10 --limit 40 --json").json["accuracy"].toDouble(-2));
        const auto trials = [&](const QString& seed) {
            return run("noise --level 1 --limit 200 --trials 3 --json --seed " + seed)
                .json["points"][0]["trials"];
        };
        QCOMPARE(trials("1"), trials("1"));
        QVERIFY(trials("1") != trials("2"));
        QCOMPARE(run("attack --attack pgd --set attack.random-start=off --json")
                     .json["settings"]["attack.random-start"]
                     .toDouble(-1),
                 0.0);
    }

    void figuresNeedNoDisplay() {
        for (const auto& [name, start] :
             {std::pair("f.png", "\x89PNG"), std::pair("f.svg", "<?xml"), std::pair("f.pdf", "%PDF")}) {
            for (const char* command : {"curve --limit 10", "attack"}) {
                QFile::remove(scratch_.path(name).c_str());
                const Result result = run(QString("%1 --plot %2").arg(command, name));
                QVERIFY2(result.status == 0 && result.error.isEmpty(), qPrintable(result.error));
                QVERIFY(readFile(scratch_.path(name)).starts_with(start));
            }
        }
    }

    void badInputGetsOneMessageAndStatusTwo_data() {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("cause");
        const std::pair<const char*, const char*> rows[] = {
            {"", "Name a command"},
            {"frobnicate", "frobnicate"},
            {"curve --wrong", "--wrong"},
            {"inspect --model bad.onnx", "bad.onnx"},
            {"inspect --model sample:none", "sample:fashion"},
            {"predict --input bad.onnx", "bad.onnx"},
            {"evaluate --data nowhere", "nowhere"},
            {"attack --eps 50", "did you mean 50/255?"},
            {"curve --eps 0.1,abc", "\"abc\" is not a number"},
            {"attack --target 12", "0 to 9"},
            {"attack --out a.gif", ".png"},
            {"attack --input in.png --out in.png", "being studied"},
            {"curve --plot no/f.png", "no folder"},
            {"curve --plot f.bmp", ".svg"},
            {"noise --tensors zz*", "No tensor matches"},
            {"noise --trials 0", "--trials"},
            {"evaluate --offset 1000", "past the end"},
            {"evaluate --limit -1", "--limit"},
            {"predict --classes three.txt", "3 names"},
            {"predict --head eye", "garment"},
            {"curve --set steps=3", "attack.NAME"},
            {"curve --map-label 3", "LABEL=CLASS"},
            {"curve --map-label 3=unicorn", "unicorn"},
            {"curve --journal three.txt", "not a journal"},
            {"run three.txt", "not valid JSON"},
            {"predict --preprocess odd", "symmetric"}};
        for (const auto& [line, cause] : rows)
            QTest::addRow("jostle-cli %s", line) << QString(line) << QString(cause);
    }

    void badInputGetsOneMessageAndStatusTwo() {
        QFETCH(QString, line);
        QFETCH(QString, cause);
        const Result result = run(line);
        QCOMPARE(result.status, 2);
        VERIFY_CONTAINS(result.error, cause);
        QCOMPARE(result.error.count('\n'), 1);
        QCOMPARE(result.out, QString());
    }

    void anInterruptKeepsTheFinishedPart() {
        QProcess process;
        process.setReadChannel(QProcess::StandardError);
        // No bound lets the attack skip a sample in L1, so this takes minutes.
        start(process, "curve --attack pgd --norm l1 --steps 20000 --eps 0,0.001 --json");
        // The first line of progress shows that there is a finished part.
        QVERIFY(process.waitForReadyRead(300000));
        ::kill(static_cast<pid_t>(process.processId()), SIGINT);
        const Result result = finish(process);
        QCOMPARE(result.status, 130);
        QVERIFY(result.json["samples"].toInt() > 0);
        QCOMPARE(result.json["warnings"][0]["code"].toString(), "interrupted");
    }

    void labelsCanBeGivenOtherClasses() {
        for (const char* name : {"mine/left/a.png", "mine/right/b.png", "mine/junk/c.png"})
            scratch_.write(name, randomImage(28, 28, 1, 0));
        const QString said =
            run("predict --input mine/left/a.png --json").json["heads"][0]["top"][0]["label"].toString();
        VERIFY_CONTAINS(run("evaluate --data mine").error, "--map-label");
        const QString flags =
            QString(" --data mine --map-label \"left=%1\" --map-label right=%2 --map-label junk= --json")
                .arg(said, said == "Bag" ? "Coat" : "Bag");
        const Result scored = run("evaluate" + flags);
        QVERIFY2(scored.status == 0, qPrintable(scored.error));
        QCOMPARE(scored.json["samples"].toInt(), 2);
        QCOMPARE(scored.json["accuracy"].toDouble(), 0.5);
        QCOMPARE(run("inspect" + flags).json["labels"][1]["class"].toString(), said);
    }

    void helpListsTheSettings() {
        VERIFY_CONTAINS(run("--help").out, "attack.first-step");
        VERIFY_CONTAINS(run("curve --help").out, "--preprocess");
    }
};

JOSTLE_SUITE(cli, CliTest)
#include "cli_test.moc"
