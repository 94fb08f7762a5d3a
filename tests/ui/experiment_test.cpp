#include "exports/saved_model.h"
#include "files/experiment_files.h"
#include "io/files.h"
#include "project/project_file.h"
#include "style/appearance.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/toy_training.h"
#include "ui/driver.h"

#include <QAbstractButton>
#include <QApplication>
#include <QComboBox>
#include <QDir>
#include <QLabel>
#include <QSettings>
#include <QSplitter>
#include <QTabBar>
#include <QTableWidget>

#include <filesystem>

using namespace jostle;
using namespace jostle::testing;
namespace fs = std::filesystem;

class ExperimentTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    static bool rest(Driver& ui) {
        return QTest::qWaitFor([&] { return !ui.window.experiments().isBusy(); }, 240000) && ui.settle(true);
    }

    static bool open(Driver& ui, const std::string& path) {
        ui.drop({path});
        return rest(ui);
    }

    static bool save(Driver& ui, const std::string& path) {
        ui.trigger("Save experiment as…");
        ui.answerDialog(path);
        return ui.waitForMessage(QString("Saved %1.").arg(fileName(path).c_str())) && rest(ui);
    }

    static QImage picture(Driver& ui, const char* page) {
        ui.window.activateWindow();
        ui.trigger(page);
        if (!QTest::qWaitForWindowActive(&ui.window) || !ui.settle(true))
            refuse("The window didn't settle.");
        ui.window.messages().dismissAll({});
        if (QWidget* focused = ui.window.focusWidget())
            focused->clearFocus();

        QTest::qWait(100);
        return ui.window.centralWidget()->grab().toImage();
    }

    static bool visitEveryPage(Driver& ui) {
        bool settled = true;
        for (const char* page : {"Explore", "Gallery", "Train", "Weights"}) {
            ui.trigger(page);
            settled = ui.settle(true) && settled;
        }
        for (const int tab : {0, 1, 2, 4, 3}) {
            ui.find<QTabBar>("weightViews")->setCurrentIndex(tab);
            settled = ui.settle(true) && settled;
        }
        return settled;
    }

    std::string copyOfFixture(const std::string& folder) const {
        fs::copy(fixture("experiment-1"), scratch_.path(folder), fs::copy_options::recursive);
        return scratch_.path(folder + "/study.jostle");
    }

    QStringList drafts() const {
        return QDir(scratch_.path("settings/jostle/unsaved").c_str()).entryList({"*.jostle"});
    }

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }
    void init() { fs::remove_all(scratch_.path("settings/jostle/unsaved")); }

    void allThatIsOnScreenComesBackWithoutComputing() {
        const Scratch folder;
        learnablePictures(folder, "toy/train", 12);
        const TrainingJob lesson(toyTrainingData(scratch_), {.training = {{"lr", 0.1}, {"batch", 4}}});
        saveTrained(lesson, runTraining(lesson).weights, folder.path("learner.onnx"));
        Driver ui({.model = folder.path("learner.onnx"),
                   .head = "side",
                   .data = {learnablePictures(folder, "toy/test", 9)}});
        Workspace& work = ui.window.work();
        QVERIFY(ui.settle(true));
        work.live<CurveKind>().pin();
        work.live<NoiseKind>().pin();
        work.document.changeView([](View& view) { view.comparison.sample = 2; });
        work.document.changeView([](View& view) {
            view.comparison.attack = {.name = "pgd", .settings = {{"steps", 3}}};
            view.comparison.eps = 11.0 / 255;
            view.comparison.target = 0;
            view.comparison.mask = std::make_shared<const Image>(Image{8, 8, 1, std::vector<float>(64, 1)});
            view.comparison.noise.tensors = {"role:kernel", "role:bias"};
            view.comparison.level = 0.3;
            view.comparison.seed = 9;
            view.trials = view.mapTrials = 2;
        });
        ui.trigger("Train");
        QVERIFY(ui.settle());
        ui.click("clientsSection");
        ui.type("clients", "3");
        ui.click("clientsSection");
        ui.type("rounds", "2");
        for (const char* button : {"startTraining", "pinRun", "startTraining"}) {
            QVERIFY(ui.settle(true));
            ui.click(button);
            QVERIFY(ui.settle(true));
            if (button == QString("pinRun"))
                ui.choose("strategy", "FedAvgM");
        }
        ui.choose("headValue0", "Loss");
        QVERIFY(visitEveryPage(ui) && save(ui, folder.path("study.jostle")));
        QCOMPARE(ui.window.windowTitle(), "study.jostle – learner.onnx – Jostle");

        // The folder moves as a whole.
        fs::copy(folder.path(), scratch_.path("carried"), fs::copy_options::recursive);
        Driver next({.limit = 2});
        QVERIFY(next.settle(true));
        QStringList started;
        // Training reads its samples again.
        auto jobs = next.window.work().jobs();
        std::erase(jobs, &next.window.work().training);
        // The accuracy at the sliders is not stored, and the pictures below show that it comes out the same.
        for (LiveAnswer& answer : next.window.work().answers())
            std::erase(jobs, &answer);

        for (const LiveJob* job : jobs)
            connect(job, &LiveJob::changed, job, [&, job] {
                if (job->state() == LiveJob::State::Running)
                    started << job->progressText();
            });
        QVERIFY(open(next, scratch_.path("carried/study.jostle")));
        QVERIFY(next.view().attack == ui.view().attack && next.view().mask->pixels == ui.view().mask->pixels);
        QCOMPARE(next.find<QTabBar>("weightViews")->currentIndex(), 3);
        QVERIFY(next.find("weightViews")->isVisible());
        // The thumbnails come in their own time.
        for (const char* page : {"Weights", "Explore", "Gallery", "Train"})
            QVERIFY2(QTest::qWaitFor([&] { return picture(ui, page) == picture(next, page); }, 20000), page);
        QVERIFY(visitEveryPage(next));
        QCOMPARE(started.join('\n'), QString());
        QCOMPARE(next.window.work().training.run().samplesTrained, 0U);
        QVERIFY(sameWeights(next.window.work().training.run().weights, work.training.run().weights));
        QVERIFY(!next.window.experiments().hasUnsavedWork());
        QVERIFY(save(next, scratch_.path("carried/again.jostle")));
        QVERIFY(readFile(scratch_.path("carried/again.jostle")) == readFile(folder.path("study.jostle")));

        next.trigger("Explore");
        next.type("epsField", "0.2");
        QVERIFY(
            QTest::qWaitFor([&] { return next.window.windowTitle().startsWith("again.jostle*"); }, 60000));
        next.trigger("Save experiment");
        QVERIFY(rest(next) && next.window.windowTitle().startsWith("again.jostle –"));
        QCOMPARE(readProject(scratch_.path("carried/again.jostle"), {}).view.comparison.eps, 0.2);
    }

    void aVersionOneFileOpensAndMakesAReport() {
        Driver ui({.limit = 2});
        const std::string path = copyOfFixture("one");
        // No computing could give this probability.
        scratch_.write("one/study.jostle", QByteArray::fromStdString(readFile(path))
                                               .replace("\"clean_probability\": ", "\"clean_probability\": -")
                                               .toStdString());
        QVERIFY(open(ui, path) && visitEveryPage(ui));
        Workspace& work = ui.window.work();
        QVERIFY(work.live<GalleryKind>().run<GalleryKind>().resultSoFar().entries().at(0).cleanProbability <
                0);
        QVERIFY(ui.view().attack.name == "pgd" && ui.view().eps == 11.0 / 255 && ui.view().mask &&
                ui.view().seed == 9);
        QVERIFY(work.live<CurveKind>().hasPins() && work.live<NoiseKind>().hasPins() &&
                work.training.run().stages.size() == 3);
        QVERIFY(!ui.window.experiments().hasUnsavedWork() && !ui.messages().contains("changed"));
        ui.trigger("HTML report…");
        ui.answerDialog(scratch_.path("report.html"));
        QVERIFY(ui.waitForMessage("Saved report.html"));
        const QString page = QString::fromStdString(readFile(scratch_.path("report.html")));
        QVERIFY(page.count("<h2") >= 11 && page.count("data:image/png") >= 10 && page.contains("FedAvgM"));
    }

    void movedFilesAreAskedForAndChangedOnesNamed() {
        const std::string path = copyOfFixture("moved");
        fs::rename(scratch_.path("moved/learner.onnx"), scratch_.path("found.onnx"));
        Driver ui({.limit = 2});
        QVERIFY(open(ui, path) && ui.waitForMessage("needs learner.onnx"));
        QCOMPARE(ui.window.document().study()->samples.size(), 2U);
        ui.applyRemedy();
        ui.answerDialog(scratch_.path("found.onnx"));
        QVERIFY(rest(ui) && ui.window.windowTitle().startsWith("study.jostle* – found.onnx"));
        QVERIFY(!ui.messages().contains("changed"));
        ui.trigger("Save experiment");
        QVERIFY(rest(ui));

        scratch_.write("moved/toy/test/0.png", randomImage(8, 8, 1, 1));
        QVERIFY(open(ui, path) && ui.waitForMessage("The data in test has changed"));
        ui.trigger("Explore");
        QVERIFY(ui.settle(true));
        QVERIFY(std::ranges::any_of(ui.window.work().live<CurveKind>().chart<Plot>({}).series,
                                    [](const auto& series) { return series.name.contains("As saved"); }));

        QVERIFY(
            open(ui, scratch_.write("newer.jostle", "{\"format\": \"jostle-experiment\", \"version\": 9}")));
        QVERIFY(ui.waitForMessage("newer version") && ui.window.windowTitle().startsWith("study.jostle"));
    }

    void resultsKeepTheHashOfTheModelThatMadeThem() {
        const Scratch folder;
        Driver ui({.model = twoHeadLearner(folder), .data = {learnablePictures(folder, "set", 6)}});
        Document& document = ui.window.document();
        QVERIFY(ui.settle(true));
        ui.window.work().live<CurveKind>().pin();
        const std::string first = document.study()->modelHash;
        fs::rename(twoHeadLearner(folder, true), folder.path("learner.onnx"));
        document.changeStudy([](StudyRequest& request) { request.preprocess = "unit"; });
        QVERIFY(ui.settle(true) && save(ui, folder.path("lent.jostle")));
        QCOMPARE(readProject(folder.path("lent.jostle"), {}).hashes.model, first);

        document.openModel(folder.path("learner.onnx").c_str());
        QVERIFY(ui.settle());
        ui.choose("attack", "PGD");
        QVERIFY(ui.settle(true) && save(ui, folder.path("fresh.jostle")));
        for (const Experiment& experiment : readProject(folder.path("fresh.jostle"), {}).experiments)
            QCOMPARE(experiment.hashes.model == first, !experiment.pin.empty());
        QCOMPARE(ui.window.work().live<CurveKind>().chart<Plot>({}).series.size(),
                 2U); // No worst case of two models.
    }

    void aCurveThatIsRunningIsSavedAsFarAsItHasCome() {
        Driver ui({});
        ui.window.document().changeView(
            [](View& view) { view.comparison.attack = {.name = "pgd", .settings = {{"steps", 200}}}; });
        const LiveExperiment& live = ui.window.work().live<CurveKind>();
        QVERIFY(QTest::qWaitFor([&] { return live.run<CurveKind>().resultSoFar().samples > 0; }, 240000));
        ui.trigger("Save experiment as…");
        ui.answerDialog(scratch_.path("running.jostle"));
        QVERIFY(ui.waitForMessage("Saved running"));
        const Experiment saved = readProject(scratch_.path("running.jostle"), {}).experiments.at(1);
        QVERIFY(saved.done() > 0);
        QVERIFY(saved.done() < 1);
        QVERIFY(saved.as<CurveKind>()->resultSoFar().samples > 0);
    }

    void anotherModelSetsUnsavedWorkAsideAndNeedsNoneOfItsFiles() {
        Driver ui({.limit = 2});
        QVERIFY(open(ui, copyOfFixture("left")));
        ui.window.document().changeView([](View& view) { view.comparison.eps = 0.123; });
        ui.window.document().openModel(twoHeadLearner(scratch_, true).c_str());
        QVERIFY(ui.waitForMessage("The earlier work was not saved") && rest(ui));
        QVERIFY(save(ui, scratch_.path("other.jostle")));
        const Project draft = readProject(Draft::abandoned().at(0).filePath().toStdString(), {});
        QVERIFY(draft.study.model.ends_with("learner.onnx") && draft.view.comparison.eps == 0.123);

        fs::remove(scratch_.path("left/learner.onnx"));
        Driver next({.limit = 2});
        QVERIFY(open(next, scratch_.path("other.jostle")));
        VERIFY_CONTAINS(next.window.windowTitle(), "normed.onnx");
    }

    void aPastedImageTravelsInsideTheFile() {
        std::vector<float> pixels;
        {
            Driver ui({.limit = 2});
            QImage pasted(28, 28, QImage::Format_RGB32);
            pasted.fill(Qt::darkGray);
            ui.window.document().openPicture(pasted);
            QVERIFY(ui.settle(true) && save(ui, scratch_.path("pasted.jostle")));
            pixels = ui.window.document().study()->samples.store->image(0).pixels;
        }
        Driver ui({.limit = 2});
        QVERIFY(open(ui, scratch_.path("pasted.jostle")));
        QVERIFY(ui.window.document().study()->samples.store->image(0).pixels == pixels);
        QVERIFY(!ui.messages().contains("changed"));
    }

    void unsavedWorkIsOfferedBackAfterACrash() {
        {
            Driver crashed({.limit = 3});
            crashed.type("epsField", "0.123");
            QVERIFY(QTest::qWaitFor([&] { return !drafts().isEmpty(); }, 60000));
            Driver beside({.limit = 2});
            beside.window.experiments().offerRecovery();
            QVERIFY(!beside.messages().contains("unsaved"));
        } // Without a close event.
        Driver ui({.limit = 2});
        ui.window.experiments().offerRecovery();
        VERIFY_CONTAINS(ui.messages(), "There is unsaved work");
        ui.applyRemedy();
        QVERIFY(rest(ui));
        QCOMPARE(ui.view().eps, 0.123);
        QCOMPARE(ui.window.document().study()->samples.size(), 3U);
    }

    void theSettingsAndDraftsOfTheFirstReleaseComeBack() {
        const QSettings stored(fixture("window-1/jostle.conf").c_str(), QSettings::IniFormat);
        for (const QString& key : stored.allKeys())
            QSettings().setValue(key, stored.value(key));
        QSettings().remove("offeredDraft");
        fs::create_directories(scratch_.path("settings/jostle/unsaved"));
        fs::copy(fixture("window-1/draft.jostle"), scratch_.path("settings/jostle/unsaved/0.jostle"));
        Driver ui({.limit = 2});
        QCOMPARE(storedAppearance(), "dark");
        // The sidebar's own width is 248.
        QVERIFY(ui.find<QSplitter>("sidebarDivider")->sizes().front() > 300);
        QSettings().clear();
        ui.window.experiments().offerRecovery();
        ui.applyRemedy();
        QVERIFY(rest(ui));
        QCOMPARE(ui.view().eps, 0.123);
        QCOMPARE(ui.window.document().study()->samples.size(), 4U);
        QVERIFY(ui.window.work().live<CurveKind>().hasPins());
    }

    void closingKeepsOnlyWorkThatIsWorthIt() {
        for (const bool pins : {false, true}) {
            {
                Driver ui({.limit = 3});
                ui.type("epsField", "0.123");
                QVERIFY(ui.settle(true));
                if (pins)
                    ui.window.work().live<CurveKind>().pin();
                ui.window.close();
            }
            QCOMPARE(drafts().size(), pins ? 1 : 0);
        }
    }

    void foldersCanBeGivenOtherClasses() {
        for (const char* name : {"mine/Bag/a.png", "mine/Coat/b.png", "mine/Coat/c.png"})
            scratch_.write(name, randomImage(28, 28, 1, 0));
        Driver ui({.data = {scratch_.path("mine")}});
        const auto labels = [&] { return ui.window.document().study()->samples.labels[0]; };
        ui.click("labelMapping");
        auto* table = ui.find<QTableWidget>("labelTable");
        QCOMPARE(table->item(1, 0)->text() + ' ' + table->item(1, 1)->text() + ' ' +
                     table->item(1, 2)->text(),
                 "Coat 2 Coat (4)");
        table->setCurrentCell(1, 2);
        ui.choose("labelClass", "Shirt (6)");
        ui.click("applyLabels");
        QVERIFY(ui.settle() && labels() == (Labels{8, 6, 6}));
        ui.trigger("Undo");
        QVERIFY(ui.settle() && labels() == (Labels{8, 4, 4}));
    }

    void numbersMayBeTypedUnderAGermanLocale() {
        QLocale::setDefault(QLocale(QLocale::German));
        const auto restore = qScopeGuard([] { QLocale::setDefault(QLocale::system()); });
        Driver ui({.limit = 2});
        for (const auto& [typed, value] :
             {std::pair("0,03", 0.03), {"0.04", 0.04}, {"2,5%", 0.025}, {"0,5/255", 0.5 / 255}}) {
            ui.type("epsField", typed);
            QCOMPARE(ui.view().eps, value);
        }
        ui.type("noiseField", "0,25");
        QVERIFY(ui.settle(true) && save(ui, scratch_.path("german.jostle")));
        QCOMPARE(readProject(scratch_.path("german.jostle"), {}).view.comparison.level, 0.25);
    }

    void namesFromFilesAreNeverMarkup() {
        const std::string mark = "<img src=x>";
        OnnxBuilder net({-1, 1, 8, 8});
        const std::string flat = net.node("Flatten", {"x"});
        for (const char* head : {"a", "b"})
            net.node("Softmax",
                     {net.node("MatMul", {flat, net.weight(mark + head, randomTensor({64, 2}, 0))})}, {},
                     mark + "head " + head);
        for (const char* name : {"1", "2"})
            scratch_.write(fmt::format("{0}/{0}{1}/{0}.png", mark, name), randomImage(8, 8, 1, 0));
        Driver ui({.model = net.save(scratch_.path(mark + ".onnx"), {mark + "head a", mark + "head b"}),
                   .classesFile = scratch_.write(mark + ".txt", mark + "1\n" + mark + "2\n"),
                   .data = {scratch_.path(mark)}});
        QVERIFY(visitEveryPage(ui));
        ui.drop({scratch_.write(mark + "broken.onnx", "x")});
        QVERIFY(ui.waitForMessage("broken.onnx"));
        int seen = 0;
        QStringList markup;
        const auto check = [&](const QString& text, bool isRich) {
            seen += text.contains("img src") ? 1 : 0;
            if (isRich && text.contains(mark.c_str()))
                markup << text;
        };
        for (const QWidget* widget : ui.window.findChildren<QWidget*>()) {
            check(widget->toolTip(), true);
            if (const auto* label = qobject_cast<const QLabel*>(widget))
                check(label->text(), label->textFormat() != Qt::PlainText);
            const auto* view = qobject_cast<const QAbstractItemView*>(widget);
            if (view != nullptr && view->model() != nullptr && view->model()->hasIndex(0, 0))
                for (const QModelIndex& index :
                     view->model()->match(view->model()->index(0, 0), Qt::ToolTipRole, "img src", -1,
                                          Qt::MatchContains | Qt::MatchRecursive))
                    check(index.data(Qt::ToolTipRole).toString(), true);
        }
        QCOMPARE(markup, QStringList());
        QVERIFY(seen >= 8);
    }

    void theWindowOutlivesAJobThatIsTooLargeForMemory() {
        // A megabyte of weights, and a terabyte of values that the gradient needs.
        OnnxBuilder net({1, 1, 1000, 1000});
        std::vector<std::string> branches;
        while (branches.size() < 120)
            branches.push_back(net.node("Tanh", {net.conv("x", {2000, 1, 1, 1})}));
        net.dense(net.node("Flatten", {net.node("GlobalAveragePool", {net.node("Sum", branches)})}), 2000, 3);
        Driver ui({.limit = 2});
        ui.drop({net.save(scratch_.path("hungry.onnx")), scratch_.write("one.png", randomImage(8, 8, 1, 0))});
        QVERIFY2(ui.waitForMessage("GB of memory"), qPrintable(ui.messages()));
        ui.window.document().open({.limit = 3});
        ui.type("epsField", "0.1");
        QVERIFY(ui.settle(true) && ui.window.work().live<CurveKind>().state() == LiveJob::State::Done);
    }
};

JOSTLE_SUITE(experiment, ExperimentTest, QApplication)
#include "experiment_test.moc"
