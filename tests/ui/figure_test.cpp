#include "exports/figure_dialog.h"
#include "figures/bars.h"
#include "figures/plot_layout.h"
#include "figures/sweep_axes.h"
#include "io/files.h"
#include "project/project_format.h"
#include "support/suite.h"
#include "support/support.h"
#include "ui/driver.h"

#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QLineEdit>
#include <QProcess>
#include <QRegularExpression>
#include <QTest>

using namespace jostle;
using namespace jostle::testing;

/// Checks that a figure's settings reach its files, from the preview, the command line and an experiment.
class FigureTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

    static FigureSettings settingsOf(const FigureSettings::Values& values) {
        FigureSettings settings;
        for (const auto& [name, value] : values)
            settings.set(name, value);
        settings.validate();
        return settings;
    }

    static Plot fallingLines(size_t count) {
        Plot plot{.title = "A title", .xTitle = "Size", .axis = epsAxis({0, 1, 2, 4}, l2Norm())};
        for (size_t index = 0; index < count; ++index) {
            const double end = 0.3 * static_cast<double>(index) / static_cast<double>(count);
            plot.series.push_back(
                {.name = QString("Run %1").arg(index + 1), .curve = {.points = {{0, 0.9}, {4, end}}}});
        }
        return plot;
    }

    QString fileOf(const Chart& chart, const FigureSettings::Values& values, const std::string& name) const {
        saveFigure(withFootnote(figureOf(chart, settingsOf(values)), "A footnote"), scratch_.path(name));
        return QString::fromLatin1(QByteArray::fromStdString(readFile(scratch_.path(name))));
    }

    /// Returns the exit status, and leaves what the command said in `errors`.
    int runCommand(const QString& line, QString& errors) const {
        QProcess shell;
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert("PATH", QCoreApplication::applicationDirPath() + "/../bin");
        shell.setProcessEnvironment(environment);
        shell.setWorkingDirectory(scratch_.path().c_str());
        shell.start("/bin/sh", {"-c", line});
        shell.waitForFinished(300000);
        errors = shell.readAllStandardError();
        return shell.exitCode();
    }

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void badSettingsAreRefusedByName() {
        VERIFY_REFUSED(settingsOf({{"width", "3"}}), "with its unit");
        VERIFY_REFUSED(settingsOf({{"wdith", "3in"}}), "no setting \"wdith\"");
        VERIFY_REFUSED(settingsOf({{"label", "a"}}), "label.SERIES");
        VERIFY_REFUSED(settingsOf({{"x-range", "1,1"}}), "figure.x-range");
        VERIFY_REFUSED(settingsOf({{"colour.1", "bleu"}}), "#0072b2");
        VERIFY_REFUSED(settingsOf({{"width", "1in"}, {"font-size", "30"}}), "no room");
        VERIFY_REFUSED(settingsOf({{"x-scale", "log"}, {"x-range", "-1,1"}}), "below 0");
        QCOMPARE(settingsOf({{"width", "127mm"}}).number("width"), 5.0);
        QCOMPARE(settingsOf({{"x-range", "0, 8/255"}}).range("x-range")->high, 8.0 / 255);
    }

    void everyFileHasItsPhysicalSizeWithItsFootnote() {
        const FigureSettings::Values column{{"width", "3.25in"}, {"height", "2.5in"}, {"font-size", "8"}};
        const HeatMap map{.rows = {"a"}, .columns = {"b"}, .cells = {{0.5}}, .scaleNote = "A note"};
        const Charts charts{fallingLines(6), map, Panels{{fallingLines(1), fallingLines(2)}},
                            figureOf("Bars", {{"a", 0.5}})};
        for (const Chart& chart : charts) {
            VERIFY_CONTAINS(fileOf(chart, column, "f.pdf"), "/MediaBox [0 0 234.000000 180.000000]");
            VERIFY_CONTAINS(fileOf(chart, column, "f.svg"), R"(width="82.55mm" height="63.5mm")");
            fileOf(chart, column, "f.png");
            const QImage picture(qt(scratch_.path("f.png")));
            QCOMPARE(picture.size(), QSize(975, 750));
            QCOMPARE(picture.dotsPerMeterX(), 11811);
        }
        // Letters of 12 units are 8 points high where 351 units span 234 points.
        const QString svg = fileOf(fallingLines(6), column, "f.svg");
        VERIFY_CONTAINS(svg, "viewBox=\"0 0 351 270\"");
        QVERIFY(svg.contains(QRegularExpression("font-size=\"12\"[^>]*>Run 6<")));
        QCOMPARE(render(figureOf(fallingLines(2))).size(), QSize(1280, 800));
    }

    void titlesAndSeriesFollowTheirSettings() {
        const QString svg = fileOf(fallingLines(3),
                                   {{"title", ""},
                                    {"x-title", "Reach"},
                                    {"show.1", "off"},
                                    {"label.Run 2", "Ours"},
                                    {"colour.2", "#123456"}},
                                   "f.svg");
        for (const char* gone : {"A title", ">Size<", "Run 1", "Run 2", "#0072b2"})
            QVERIFY2(!svg.contains(gone), gone);
        for (const char* shown : {">Reach<", ">Ours<", ">Run 3<", "#123456", "#009e73"})
            QVERIFY2(svg.contains(shown), shown);
        QCOMPARE(unusedSettings(fallingLines(3), settingsOf({{"label.4", "a"}, {"label.3", "b"}})).size(),
                 1U);
        QCOMPARE(unusedSettings(HeatMap(), settingsOf({{"x-scale", "log"}, {"x-title", "b"}})).size(), 1U);
    }

    void rangesSetTheEndsOfTheAxes() {
        const PlotLayout layout(fallingLines(2), {0, 0, 640, 400}, Paper().font(),
                                {.logX = true, .xRange = AxisRange{0.1, 10}, .yRange = AxisRange{0.5, 1}});
        QVERIFY(QLineF(layout.pointOf(0.1, 0.5), layout.area.bottomLeft()).length() < 1e-6);
        QVERIFY(QLineF(layout.pointOf(1, 0.75), layout.area.center()).length() < 1e-6);
        QCOMPARE(layout.x.ticks.back(), 10.0);
    }

    void aLegendStaysInTheFrameAndLeavesRoomForTheData() {
        const QRectF frame(0, 0, 351, 270);
        for (const LegendPlace place :
             {LegendPlace::Top, LegendPlace::Bottom, LegendPlace::Right, LegendPlace::Inside}) {
            for (const size_t count : {3U, 50U}) {
                const PlotLayout layout(fallingLines(count), frame, Paper().font(), {.legend = place});
                QVERIFY(frame.contains(boundsOf(layout.legend)));
                QCOMPARE(boundsOf(layout.legend).intersects(layout.area), place == LegendPlace::Inside);
                QVERIFY(layout.area.height() > 0.25 * frame.height());
                QCOMPARE(layout.legend.back().text,
                         count == 3 ? "Run 3" : QString("%1 more…").arg(51 - layout.legend.size()));
            }
        }
        VERIFY_CONTAINS(fileOf(fallingLines(50), {{"width", "3.25in"}}, "f.svg"), ">Run 50<");
    }

    void thePreviewStartsFromTheScreenAndItsSettingsTravel() {
        Driver ui({.limit = 4});
        QVERIFY(ui.settle(true));
        QTest::keyClick(ui.find("attackPlot"), Qt::Key_Plus);
        ui.trigger("Save figure…", "accuracy-vs-eps");
        QVERIFY(ui.find<FigureDialog>("figureDialog")->settings().range("x-range"));
        ui.click("figureReset");
        ui.choose("figurePreset", "One column");
        QTest::keyClicks(ui.find("figure-height"), "0.1");
        VERIFY_CONTAINS(ui.find<QLabel>("figureNote")->text(), "Height takes a length");
        QVERIFY(!ui.find("figureSave")->isEnabled());
        ui.find<QLineEdit>("figure-height")->selectAll();
        QTest::keyClicks(ui.find("figure-height"), "2.5");
        ui.choose("figureUnit", "Millimetres");
        QCOMPARE(ui.find<QLineEdit>("figure-width")->text(), "82.55");
        ui.find<QLineEdit>("figure-title")->selectAll();
        QTest::keyClicks(ui.find("figure-title"), "It's mine");
        ui.click("figureSave");
        ui.answerDialog(scratch_.path("window.svg"));
        QVERIFY(ui.waitForMessage("Saved window.svg"));
        const std::string saved = readFile(scratch_.path("window.svg"));
        VERIFY_CONTAINS(qt(saved), R"(width="82.55mm" height="63.5mm")");
        VERIFY_CONTAINS(qt(saved), ">It's mine<");

        QString errors;
        ui.trigger("Copy as command");
        const QString line = QApplication::clipboard()->text().split('\n').at(1);
        VERIFY_CONTAINS(line, "--plot curve.pdf");
        QCOMPARE(runCommand(QString(line).replace("curve.pdf", "line.svg"), errors), 0);
        QCOMPARE(readFile(scratch_.path("line.svg")), saved);

        const Document& document = ui.window.document();
        const std::string text =
            encodeProject({.study = document.study()->request,
                           .view = document.view(),
                           .experiments = ui.window.work().live<CurveKind>().experiments()});
        QCOMPARE(Json::parse(text)["version"].get<int>(), 3);
        scratch_.write("study.jostle", text);
        QCOMPARE(runCommand("jostle-cli run study.jostle --keep --figure curve --plot run.svg", errors), 0);
        QCOMPARE(readFile(scratch_.path("run.svg")), saved);
        QCOMPARE(runCommand("jostle-cli run study.jostle --set attack.steps=1", errors), 2);
        QCOMPARE(
            runCommand("jostle-cli curve --model missing.onnx --plot a.pdf --set figure.font=Nosuch", errors),
            2);
        VERIFY_CONTAINS(errors, "not installed");

        ui.trigger("Undo");
        QVERIFY(document.view().figures.empty());
    }
};

JOSTLE_SUITE(figure, FigureTest, QApplication)

#include "figure_test.moc"
