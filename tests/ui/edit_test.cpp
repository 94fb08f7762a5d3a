#include "support/suite.h"
#include "support/support.h"
#include "ui/driver.h"

#include <QApplication>
#include <QClipboard>
#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLineEdit>
#include <QProcess>
#include <QSplitter>
#include <QTabBar>
#include <QTest>

using namespace jostle;
using namespace jostle::testing;

class EditTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    static QStringList copied(const Driver& ui) {
        QApplication::clipboard()->clear();
        ui.trigger("Copy as command");
        return QApplication::clipboard()->text().split('\n');
    }

    QJsonObject run(const QString& command) const {
        QProcess shell;
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert("PATH", QCoreApplication::applicationDirPath() + "/../bin");
        shell.setProcessEnvironment(environment);
        shell.setWorkingDirectory(scratch_.path().c_str());
        shell.start("/bin/sh", {"-c", command + " --json"});
        if (!shell.waitForFinished(300000) || shell.exitCode() != 0)
            throw std::runtime_error(command.toStdString() + ": " +
                                     shell.readAllStandardError().toStdString());
        return QJsonDocument::fromJson(shell.readAllStandardOutput()).object();
    }

    static std::vector<double> column(const QJsonValue& rows, const QString& key) {
        std::vector<double> values;
        for (const auto& row : rows.toArray())
            values.push_back(row.toObject()[key].toDouble());
        return values;
    }

    static std::vector<double> valuesOf(const Curve& curve) {
        std::vector<double> values;
        values.reserve(curve.points.size());
        for (const auto& point : curve.points)
            values.push_back(point.value);
        return values;
    }

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void aDragIsOneStepAndANewChangeEndsRedo() {
        Driver ui({.limit = 4});
        QVERIFY(ui.settle());
        const double start = ui.view().eps;
        ui.drag("epsSlider", 0.3, 0.9, 20);
        const double dragged = ui.view().eps;
        ui.drag("noiseSlider", 0.1, 0.7, 20);
        const double level = ui.view().level;
        QVERIFY(dragged != start && level > 0);

        ui.trigger("Undo");
        QVERIFY(ui.view().eps == dragged && ui.view().level == 0);
        ui.trigger("Undo");
        QVERIFY(ui.settle());
        QCOMPARE(ui.shown().request.eps, start);
        ui.trigger("Redo");
        ui.trigger("Redo");
        QVERIFY(ui.view().eps == dragged && ui.view().level == level);

        ui.trigger("Undo");
        ui.type("epsField", "3/255");
        QTest::keyClick(ui.find("epsField"), Qt::Key_Y, Qt::ControlModifier);
        QCOMPARE(ui.view().level, 0);
        QTest::keyClick(ui.find("epsField"), Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(ui.view().eps, dragged);
    }

    void undoBringsBackWhatAChangeReset() {
        Driver ui({.model = "sample:fashion-two-heads", .limit = 4});
        QVERIFY(ui.settle());
        ui.window.document().changeView([](View& view) {
            view.comparison.target = 7;
            view.tensor = 3;
        });
        const View before = ui.window.document().view();
        ui.choose("head", "is_top");
        QVERIFY(ui.settle() && !ui.view().target);
        ui.trigger("Undo");
        QVERIFY(ui.settle());
        QCOMPARE(ui.window.document().study()->head().name, "garment");
        QVERIFY(ui.window.document().view() == before);
        ui.trigger("Redo");
        QVERIFY(ui.settle());
        QCOMPARE(ui.window.document().study()->head().name, "is_top");

        ui.window.document().open({.limit = 3});
        QVERIFY(ui.settle());
        QTest::keyClick(&ui.window, Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(ui.settle());
        QCOMPARE(ui.window.document().study()->samples.size(), 3U);
    }

    void copiedCommandsGiveTheNumbersOnScreenWhateverTheFileIsCalled() {
        const std::string model = scratch_.path("it's $(echo x) `y` ; *.onnx");
        QVERIFY(QFile::copy(samplePath("sample:fashion").c_str(), model.c_str()));
        Driver ui({.model = model, .data = {"sample:fashion"}, .offset = 5, .limit = 12});
        QVERIFY(ui.settle());
        Workspace& work = ui.window.work();
        work.document.changeView([](View& view) { view.comparison.sample = 3; });
        work.document.changeView([](View& view) {
            view.comparison.attack = {.name = "pgd", .settings = {{"steps", 3}}};
            view.comparison.eps = 11.0 / 255;
            view.comparison.target = 0;
            view.comparison.noise.tensors = {"role:kernel", "role:bias"};
            view.comparison.level = 0.3;
            view.comparison.trial = 2;
            view.comparison.seed = 9;
            view.trials = view.mapTrials = 2;
        });
        QVERIFY(ui.settle(true));
        const QStringList lines = copied(ui);
        QCOMPARE(lines.size(), 3);
        VERIFY_CONTAINS(lines[0], "--eps 11/255");
        const QJsonValue top = run(lines[0])["adversarial"].toObject()["heads"][0]["top"][0];
        const std::vector<float>& logits = ui.shown().attacked.front();
        double odds = 0;
        for (const float logit : logits)
            odds += std::exp(logit - logits.at(static_cast<size_t>(top["index"].toInt())));
        QVERIFY(std::abs(top["probability"].toDouble() - 1 / odds) < 1e-5);
        QCOMPARE(column(run(lines[1])["points"], "accuracy"), valuesOf(work.attackCurve.curve()));
        QCOMPARE(column(run(lines[2])["points"], "accuracy"), valuesOf(work.noiseCurve.curve()));

        ui.trigger("Gallery");
        QCOMPARE(run(copied(ui).front())["images"].toArray().size(), 12);
        ui.trigger("Weights");
        for (const auto& [tab, key] :
             {std::pair(0, "histogram"), {1, "losses"}, {2, "tensors"}, {3, "cells"}, {4, "points"}}) {
            ui.find<QTabBar>("weightViews")->setCurrentIndex(tab);
            QVERIFY2(run(copied(ui).front()).contains(key), key);
        }
    }

    void theCopiedTrainingIsTheSameRun() {
        Driver ui({.model = "sample:fashion-two-heads"});
        QVERIFY(ui.settle());
        Workspace& work = ui.window.work();
        ui.trigger("Train");
        work.trainingSetup.change([](TrainingChoices& choices) {
            choices.request.federation = {{"rounds", 1}, {"clients", 20}, {"fraction", 0.1}};
            choices.request.partition = Partition::parse("dirichlet:0.3");
            choices.request.strategy = "fedprox";
            choices.request.heads["is_top"].weight = 0.5;
            choices.request.seed = 4;
        });
        QVERIFY(QTest::qWaitFor([&] { return !work.trainingSetup.isBusy(); }, 60000));
        const QString command = copied(ui).front();
        ui.click("startTraining");
        QVERIFY(QTest::qWaitFor([&] { return work.training.state() == LiveJob::State::Done; }, 300000));
        const double loss = run(command)["rounds"]
                                .toArray()
                                .last()
                                .toObject()["heads"]
                                .toObject()["garment"]
                                .toObject()["loss"]
                                .toDouble();
        QVERIFY(std::abs(loss - work.training.run().stages.back().heads[0].value("loss")) < 1e-5);
    }

    void aPastedImageHasNoCommand() {
        Driver ui({.limit = 4});
        QVERIFY(ui.settle());
        QImage picture(28, 28, QImage::Format_RGB32);
        picture.fill(Qt::gray);
        ui.window.document().openPicture(picture);
        QVERIFY(ui.settle());
        QVERIFY(copied(ui).front().isEmpty() && ui.waitForBanner("not a file yet"));
    }

    void theDividersStayWhereTheyWerePut() {
        QList<int> sizes;
        {
            Driver ui({.limit = 4});
            auto* splitter = ui.find<QSplitter>("sidebarDivider");
            splitter->setSizes({splitter->sizes()[0] + 40, splitter->sizes()[1] - 40});
            sizes = splitter->sizes();
            ui.window.close();
        }
        const Driver ui({.limit = 4});
        QCOMPARE(ui.find<QSplitter>("sidebarDivider")->sizes().front(), sizes.front());
    }
};

JOSTLE_SUITE(edit, EditTest, QApplication)
#include "edit_test.moc"
