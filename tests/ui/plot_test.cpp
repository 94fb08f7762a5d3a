#include "figures/colour_maps.h"
#include "figures/plot_layout.h"
#include "figures/sweep_axes.h"
#include "figures/tensor_panel.h"
#include "presenters/curves.h"
#include "study/study.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/support.h"
#include "widgets/plot_view.h"

#include <QApplication>
#include <QImage>
#include <QMenu>
#include <QPainter>
#include <QTest>
#include <QToolButton>

using namespace jostle;
using namespace jostle::testing;

/// Checks where plots put their numbers, and what presenters make of results whose numbers are known.
class PlotTest : public QObject {
    Q_OBJECT

    Study study_ = openStudy({.limit = 4, .threads = 1});
    const QRectF frame_{0, 0, 640, 400};

    static Curve curveThrough(const std::vector<double>& xs, const std::vector<double>& values) {
        Curve curve{.samples = 4, .done = 1};
        for (size_t i = 0; i < xs.size(); ++i)
            curve.points.push_back(
                {.x = xs[i], .value = values[i], .band = {values[i], values[i]}, .trials = {values[i]}});
        curve.clean = values.front();
        return curve;
    }

    static std::vector<double> valuesOf(const Series& series) {
        std::vector<double> values;
        values.reserve(series.curve.points.size());
        for (const CurvePoint& point : series.curve.points)
            values.push_back(point.value);
        return values;
    }

    QImage painted(const std::function<void(QPainter&)>& paint) const {
        QImage image(frame_.size().toSize(), QImage::Format_RGB32);
        image.fill(Qt::white);
        QPainter painter(&image);
        painter.setFont(QApplication::font());
        paint(painter);
        return image;
    }

    /// Its four samples break at these values of ε.
    Experiment attackPin(const AttackChoice& attack, const std::vector<double>& breaking) const {
        const std::vector<double> eps{0, 0.1, 0.2};
        std::vector<double> values;
        values.reserve(eps.size());
        for (const double at : eps)
            values.push_back(static_cast<double>(
                                 std::ranges::count_if(breaking, [at](double each) { return each > at; })) /
                             4);
        Curve curve = curveThrough(eps, values);
        curve.breaking = breaking;
        return {study_.request,
                Run<CurveKind>{{attack, eps}, curve},
                attack.title(),
                {.model = study_.modelHash}};
    }

    static Plot plotOf(int series) {
        Plot plot{.axis = epsAxis({0, 1, 2, 4}, l2Norm()), .notes = {sliderNote()}};
        for (int index = 0; index < series; ++index)
            plot.series.push_back({QString("Pin %1: PGD L2 · a model with a long name.onnx").arg(index),
                                   curveThrough({0, 1, 4}, {0.9, 0.5, 0.01 * (index + 1)})});
        return plot;
    }

    /// Opens the view's menu by its tool, and triggers the entry at the end of this path.
    static void useMenu(PlotView& view, const QStringList& path) {
        QTest::mouseClick(view.findChild<QToolButton*>("plotMenu"), Qt::LeftButton);
        QMenu* top = view.findChildren<QMenu*>(Qt::FindDirectChildrenOnly).back();
        QAction* found = top->menuAction();
        for (const QString& text : path) {
            const QList<QAction*> actions = found->menu()->actions();
            const auto entry = std::ranges::find(actions, text, &QAction::text);
            QVERIFY(entry != actions.end());
            found = *entry;
        }
        found->trigger();
        top->close();
    }

private Q_SLOTS:
    void filtersLookTheSameInWhicheverOrderTheyAreStored() {
        const Scratch scratch;
        const auto pictureOfKernel = [&](bool isChannelsLast) {
            // Each weight's value is its place in the order filter, input, row, column.
            Tensor kernel{isChannelsLast ? Shape{3, 3, 1, 4} : Shape{4, 1, 3, 3}, {}};
            for (int at = 0; at < 36; ++at)
                kernel.values.push_back(static_cast<float>(isChannelsLast ? at % 4 * 9 + at / 4 : at));
            OnnxBuilder net({-1, 1, 3, 3});
            std::string weight = net.weight("kernel", kernel);
            if (isChannelsLast)
                weight = net.node("Transpose", {weight}, {{"perm", Shape{3, 2, 0, 1}}});
            net.node("Flatten", {net.node("Conv", {"x", weight})});
            const Study study = openStudy({.model = net.save(scratch.path("kernel.onnx"))});
            return makeTensorPanel(study.network(), 0, study.network().weights()[0]).pictures[0];
        };
        QCOMPARE(pictureOfKernel(true), pictureOfKernel(false));
    }
    void aWideRangeIsLogarithmicAndKeepsItsZero() {
        const Axis axis = epsAxis({0, 0.001, 0.01, 0.1}, l2Norm());
        QCOMPARE(axis.positionOf(0), 0);
        QCOMPARE(axis.positionOf(0.1), 1);
        QVERIFY(axis.positionOf(0.001) > 0);
        VERIFY_NEAR(axis.positionOf(0.01), (axis.positionOf(0.001) + 1) / 2, 1e-12);
        QCOMPARE(epsAxis({0, 0.1, 0.4}, l2Norm()).positionOf(0.1), 0.25);
        QCOMPARE(epsAxis({0, 8.0 / 255}, linfNorm()).format(8.0 / 255), "8/255");
    }

    void aPositionLeadsBackToItsValueOnEveryAxis() {
        for (const NoiseModel& model : allNoiseModels()) {
            const std::vector<double> levels =
                model.unit.grid.empty() ? std::vector{0.01, 0.1, 0.5} : model.unit.grid;
            const Axis axis = noiseAxis(levels, model.unit);
            double last = 0;
            for (const double level : levels) {
                if (level == barelyOn)
                    continue;
                // Noise gets harsher from left to right, also where that means fewer bits.
                QVERIFY2(axis.positionOf(level) > last, model.name.c_str());
                last = axis.positionOf(level);
                VERIFY_NEAR(axis.valueAt(last), level, 1e-9 * level);
            }
            QVERIFY(last <= 1);
        }
    }

    void tickLabelsNeverOverlap() {
        std::vector<double> values;
        for (int level = 0; level <= 64; ++level)
            values.push_back(level / 255.0);
        const Axis axis = epsAxis(values, linfNorm());
        const auto widthOf = [](const QString& text) { return 7.0 * static_cast<double>(text.size()); };
        for (const double length : {120.0, 300.0, 1000.0}) {
            std::vector<double> ticks = axis.labelledTicks(length, widthOf);
            std::ranges::sort(ticks);
            QVERIFY(ticks.size() >= 2);
            QCOMPARE(ticks.front(), 0);
            for (size_t i = 1; i < ticks.size(); ++i) {
                const double gap = length * (axis.positionOf(ticks[i]) - axis.positionOf(ticks[i - 1]));
                QVERIFY(gap >= (widthOf(axis.format(ticks[i])) + widthOf(axis.format(ticks[i - 1]))) / 2);
            }
        }
    }

    void eachPointIsPaintedAtItsValueInItsSeriesColour() {
        const Plot plot{.axis = epsAxis({0, 1, 2, 4}, l2Norm()),
                        .series = {{"a", curveThrough({0, 1, 4}, {0.9, 0.5, 0.3})},
                                   {"b", curveThrough({2, 4}, {0.2, 0.1})}}};
        const QImage image = painted([&](QPainter& painter) { paintPlot(painter, frame_, plot, Theme()); });
        const QRectF area = PlotLayout(plot, frame_, QApplication::font()).area;
        const auto placeOf = [&](double x, double value) {
            return QPointF(area.left() + area.width() * x / 4, area.bottom() - area.height() * value);
        };
        for (size_t index = 0; index < plot.series.size(); ++index) {
            for (const CurvePoint& point : plot.series[index].curve.points) {
                const QPointF place = placeOf(point.x, point.value);
                QCOMPARE(image.pixel(place.toPoint()), Theme().series(index).rgb());
            }
        }
        QCOMPARE(image.pixel(placeOf(1, 0.4).toPoint()), qRgb(255, 255, 255));
    }

    void theLegendNamesEverySeriesAndStaysOffTheData() {
        for (const QRectF frame : {QRectF(0, 0, 480, 170), QRectF(0, 0, 1000, 170), frame_}) {
            for (const bool isOnScreen : {true, frame.height() < 400}) {
                const PlotLayout layout(plotOf(6), frame, QApplication::font(), {.isOnScreen = isOnScreen});
                QCOMPARE(std::ranges::count(layout.legend, LegendEntry::Kind::Series, &LegendEntry::kind), 6);
                QVERIFY(layout.area.height() > 0.3 * frame.height());
                for (const LegendEntry& entry : layout.legend) {
                    QVERIFY(frame.contains(entry.place));
                    QVERIFY(!entry.place.intersects(layout.area));
                }
            }
        }
        const PlotLayout crowded(plotOf(30), {0, 0, 480, 170}, QApplication::font(), {.isOnScreen = true});
        QCOMPARE(crowded.legend.back().text, QString("%1 more…").arg(31 - crowded.legend.size()));
    }

    void theWorstCaseAndTheLineThatItFollowsBothShow() {
        Plot plot = plotOf(1);
        plot.series.push_back({"Worst case", plot.series[0].curve, Series::Style::WorstCase});
        const QImage image = painted([&](QPainter& painter) { paintPlot(painter, frame_, plot, Theme()); });
        const QPoint point = PlotLayout(plot, frame_, QApplication::font()).pointOf(2.5, 0.255).toPoint();
        std::set<QRgb> colours;
        for (int down = -5; down <= 5; ++down)
            colours.insert(image.pixel(point + QPoint(0, down)));
        QVERIFY(colours.contains(Theme().series(0).rgb()));
        QVERIFY(colours.contains(Theme().worstCase().rgb()));
    }

    void aSeriesTakesItsOwnColourAndLine() {
        const Curve flat = curveThrough({0, 4}, {0.5, 0.5});
        const auto inkAlong = [&](size_t line) {
            const Plot plot{.axis = epsAxis({0, 4}, l2Norm()),
                            .series = {{.curve = flat, .colour = 7, .line = line}}};
            const QImage image =
                painted([&](QPainter& painter) { paintPlot(painter, frame_, plot, Theme()); });
            const QPoint start = PlotLayout(plot, frame_, QApplication::font()).pointOf(1, 0.5).toPoint();
            std::vector<bool> ink(100);
            for (int step = 0; step < 100; ++step)
                for (const int down : {-1, 0})
                    if (qBlue(image.pixel(start + QPoint(step, down))) < Theme().series(7).blue() + 60)
                        ink[static_cast<size_t>(step)] = true;
            return ink;
        };
        QCOMPARE(inkAlong(0), std::vector(100, true));
        QCOMPARE((std::set{inkAlong(0), inkAlong(1), inkAlong(2), inkAlong(3), inkAlong(4)}.size()), 5U);
    }

    void aDivergedRunLeavesTheFrameAndIsMarkedAtItsEdge() {
        const Plot plot{
            .axis = epsAxis({0, 4}, l2Norm()),
            .series = {{.curve = curveThrough({0, 1, 2, 3, 4}, {1, 1, 1e26, INFINITY, NAN}), .endMark = 4}},
            .top = 2};
        const QImage image = painted([&](QPainter& painter) { paintPlot(painter, frame_, plot, Theme()); });
        const PlotLayout layout(plot, frame_, QApplication::font());
        QCOMPARE(layout.y.largest, 2);
        QCOMPARE(layout.notes.back().mark, MarkNote::Mark::End);
        QCOMPARE(image.pixel(layout.pointOf(4, 2).toPoint()), Theme().series(0).rgb());
        for (const QPointF place : {layout.pointOf(2.5, 2), layout.pointOf(1, 2) - QPointF(0, 4)})
            QVERIFY(qRed(image.pixel(place.toPoint())) > 200);
    }

    void aZoomedPlotPicksTheValueUnderThePointer() {
        PlotView view;
        view.resize(640, 400);
        view.show();
        view.showPlot(plotOf(2), {});
        connect(&view, &PlotView::picked, &view, &PlotView::setCursorAt);
        const QPointF point = view.plotLayout().pointOf(1, 0.5);
        QWheelEvent wheel(point, {}, {}, {0, 480}, {}, {}, Qt::NoScrollPhase, false);
        QApplication::sendEvent(&view, &wheel);
        QVERIFY(view.marks().visible.width() < 0.3);
        QVERIFY(view.plotLayout().x.ticks.size() >= 3);
        QTest::mouseClick(&view, Qt::LeftButton, {}, point.toPoint());
        QCOMPARE(view.cursorValue(), 1);

        QTest::mousePress(&view, Qt::LeftButton, Qt::ShiftModifier, point.toPoint());
        QTest::mouseMove(&view, point.toPoint() + QPoint(50, 0));
        QTest::mouseRelease(&view, Qt::LeftButton);
        VERIFY_NEAR(view.plotLayout().pointOf(1, 0.5).x(), point.x() + 50, 1);
        QCOMPARE(view.cursorValue(), 1);
        const QRectF before = view.marks().visible;
        QTest::keyClick(&view, Qt::Key_Right, Qt::ShiftModifier);
        QVERIFY(view.marks().visible.left() > before.left());
        QTest::keyClick(&view, Qt::Key_0);
        QCOMPARE(view.marks().visible, QRectF(0, 0, 1, 1));
        QTest::keyClick(&view, Qt::Key_Plus);
        QVERIFY(view.marks().visible.width() < 1);
        QTest::mouseDClick(&view, Qt::LeftButton);
        QCOMPARE(view.marks().visible, QRectF(0, 0, 1, 1));
    }

    void theMenuSetsTheScalesAndTheLegendHidesSeries() {
        PlotView view;
        view.resize(640, 400);
        view.show();
        view.showPlot(plotOf(2), {});
        useMenu(view, {"&Horizontal axis", "L&ogarithmic"});
        useMenu(view, {"&Vertical axis", "L&ogarithmic"});
        const PlotLayout& layout = view.plotLayout();
        const QPointF middle = (layout.pointOf(1, 0.01) + layout.pointOf(4, 1)) / 2;
        VERIFY_NEAR(layout.pointOf(2, 0.1).x(), middle.x(), 1e-6);
        VERIFY_NEAR(layout.pointOf(2, 0.1).y(), middle.y(), 1e-6);

        const auto lastOfSecond = [&] {
            return view.grab().toImage().pixel(layout.pointOf(4, 0.02).toPoint());
        };
        const QRgb colour = Theme::of(view.palette()).series(1).rgb();
        QCOMPARE(lastOfSecond(), colour);
        QTest::mouseClick(&view, Qt::LeftButton, {}, layout.legend[1].place.center().toPoint());
        QVERIFY(lastOfSecond() != colour);
        useMenu(view, {view.plot().series[1].name});
        QCOMPARE(lastOfSecond(), colour);
    }

    void aFigureNamesTheGuessesOfThePinsThatItShows() {
        std::vector<Experiment> pins{attackPin({"pgd"}, {0.1, 0.1, 0.1, 0.1}),
                                     attackPin({"pgd", l2Norm()}, {0.1, 0.1, 0.1, 0.1})};
        for (Experiment& pin : pins)
            pin.assumptions = {{.name = "preprocessing", .value = "unit"}};
        const Figure figure =
            figureOf(chartsOf({study_, pins}, attackPin({"fgsm"}, {0.1, 0.1, 0.1, 0.1})).front());
        QCOMPARE(figure.pinGuesses, QStringList("“PGD L∞” – preprocessing: unit"));
        QVERIFY(withGuesses(figure, {}).size.height() > figure.size.height());
    }

    void aMapsCellsHaveTheColoursAndTextsOfTheirOwnRowAndColumn() {
        const AccuracyMap result{.columns = 2,
                                 .cells = {Spread{0.8}, Spread{0.4}, Spread{0.2}, std::nullopt},
                                 .clean = 0.8,
                                 .samples = 4};
        const Run<GridKind> run{{.eps = {0, 8.0 / 255}, .levels = {0.1, 0.5}}, result};
        const auto map = findChart<HeatMap>(chartsOf({study_}, run)).value();
        QCOMPARE(map.rows, QStringList({"0", "8/255"}));
        QCOMPARE(map.columns, QStringList({"10%", "50%"}));
        QCOMPARE(map.at(QPoint(1, 0)).text, "40.0%");
        QCOMPARE(map.at(QPoint(1, 1)).text, "");

        const QImage image = painted([&](QPainter& painter) { paintHeatMap(painter, frame_, map, Theme()); });
        const QRectF area = cellArea(map, frame_, QApplication::font());
        const auto colourOf = [&](QPoint cell) {
            return image.pixel(cellRect(map, area, cell).topLeft().toPoint() + QPoint(6, 6));
        };
        QCOMPARE(colourOf({0, 0}), mapColour(0, Theme()).rgb());
        QCOMPARE(colourOf({1, 0}), mapColour(0.5, Theme()).rgb());
        QCOMPARE(colourOf({0, 1}), mapColour(0.75, Theme()).rgb());
    }

    void theWorstCaseJoinsOnlyPinsInTheSameNormOnTheSameModel() {
        const Experiment own = attackPin({"fgsm"}, {0.1, INFINITY, INFINITY, INFINITY});
        std::vector<Experiment> pins{attackPin({"pgd"}, {INFINITY, 0.2, INFINITY, INFINITY}),
                                     attackPin({"pgd", l2Norm()}, {0.1, 0.1, 0.1, 0.1}),
                                     attackPin({"mifgsm"}, {0.1, 0.1, 0.1, 0.1})};
        pins[2].hashes.model = "another model";
        const Scene scene{study_, pins};
        const auto plot = findChart<Plot>(chartsOf(scene, own)).value();
        QCOMPARE(plot.series.size(), 4U);
        QCOMPARE(plot.series[1].name, "PGD L∞");
        QCOMPARE(plot.series[2].name, "MI-FGSM L∞");
        QCOMPARE(plot.series[3].name, "Worst case · Fashion CNN");
        QCOMPARE(valuesOf(plot.series[3]), (std::vector{1.0, 0.75, 0.5}));
        QCOMPARE(exportedTable(scene, own).size(), 1U + 4 * 3);
    }

    void lossesAreMarkedAndToldInTheCurvesOwnUnit() {
        const Run<NoiseKind> bits{{.noise = {"quantize"}, .levels = {0, 8, 4, 2}},
                                  curveThrough({0, 8, 4, 2}, {0.9, 0.9, 0.84, 0.83})};
        QCOMPARE(describeLosses(bits), "Loses 1 point at 4 bits, 5 at 4 bits, never 10 in this range.");

        // Half of the loss lies half way between the two levels on their logarithmic axis.
        const Run<NoiseKind> shares{{.levels = {0, 0.1, 0.4}}, curveThrough({0, 0.1, 0.4}, {0.9, 0.9, 0.7})};
        const auto plot = findChart<Plot>(chartsOf({study_}, shares)).value();
        QCOMPARE(plot.flags.size(), 3U);
        VERIFY_NEAR(plot.flags[2].first, 0.2, 1e-9);
        QCOMPARE(plot.flags[2].second, "−10");
    }

    void aLandscapesCutsGoThroughItsMiddleAndItsMapHasTheSecondDirectionUpwards() {
        Landscape landscape{.steps = {-1, 0, 1}, .samples = 4};
        for (int place = 0; place < 9; ++place)
            landscape.points.emplace_back(Landscape::Point{1.0 + place, 0.5});
        const Charts charts = chartsOf({study_}, Run<LandscapeKind>{{.points = 3}, landscape});
        const auto plot = findChart<Plot>(charts).value();
        QCOMPARE(valuesOf(plot.series.at(0)), (std::vector<double>{4, 5, 6}));
        QCOMPARE(valuesOf(plot.series.at(1)), (std::vector<double>{2, 5, 8}));
        QVERIFY(plot.top >= 8);
        const auto map = findChart<HeatMap>(charts).value();
        QCOMPARE(map.rows, QStringList({"1", "0", "-1"}));
        QCOMPARE(map.at(QPoint(0, 0)).text, "7");
    }
};

JOSTLE_SUITE(plot, PlotTest, QApplication)

#include "plot_test.moc"
