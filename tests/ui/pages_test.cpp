#include "figures/theme.h"
#include "io/files.h"
#include "pages/pair_list.h"
#include "support/suite.h"
#include "support/toy_studies.h"
#include "ui/driver.h"
#include "widgets/heat_map_view.h"
#include "widgets/plot_view.h"
#include "widgets/share_list.h"
#include "widgets/triptych_view.h"

#include <QApplication>
#include <QComboBox>
#include <QTabBar>
#include <QTest>

using namespace jostle;
using namespace jostle::testing;

/// Explore's tools, and the gallery.
class PagesTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const StudyRequest few_{.limit = 12};

    static const Triptych& panes(Driver& ui) { return ui.window.work().comparison.result()->triptych; }

    /// Returns the class of the bar.
    static int clickBar(Driver& ui, int row) {
        auto* view = ui.find<TriptychView>("panes");
        const int index = panes(ui).cleanBars[static_cast<size_t>(row)].classIndex.value();
        QTest::mouseClick(
            view, Qt::LeftButton, {},
            (view->panes().details[0].topLeft() + QPointF(20, (row + 0.5) * barsHeight(view->font(), 1)))
                .toPoint());
        return index;
    }

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void seriesKeepTheirColours() {
        const Theme light;
        const Theme dark{Qt::black, Qt::white};
        QCOMPARE(light.good(), QColor(0x0072b2));
        QCOMPARE(light.bad(), QColor(0xd55e00));
        QCOMPARE(light.series(Theme::seriesCount + 2), QColor(0x009e73));
        QCOMPARE(dark.good(), QColor(0x56b4e9));
        QCOMPARE(dark.series(5), QColor(0x3f8fd0));
    }

    void everyAttackCanBeChosen() {
        Driver ui({.limit = 2});
        for (const Attack& attack : allAttacks()) {
            ui.choose("attack", qt(attack.title));
            QVERIFY(ui.settle() && ui.shown().request.attack.name == attack.name &&
                    ui.shown().distance.l2 > 0);
        }
    }

    void aNormThatTheAttackLacksBringsOneThatHasIt() {
        Driver ui({.limit = 2});
        ui.choose("norm", "L0");
        QVERIFY(ui.settle());
        QCOMPARE(ui.shown().request.attack.name, "fmn");
        QVERIFY(ui.shown().success);
        QCOMPARE(panes(ui).marks.marks.size(), ui.shown().distance.l0);
        auto* slider = ui.find<QSlider>("epsSlider");
        for (int position = 0; position < slider->maximum(); position += 170) {
            slider->setValue(position);
            QVERIFY(ui.settle());
            QCOMPARE(ui.shown().request.eps, std::round(ui.shown().request.eps));
            QVERIFY(static_cast<double>(ui.shown().distance.l0) <= ui.shown().request.eps);
        }
    }

    void aClickOnABarMakesItTheTarget() {
        Driver ui(few_);
        ui.choose("attack", "PGD");
        ui.type("epsField", "0.2");
        const int target = clickBar(ui, 3);
        QVERIFY(ui.settle() && ui.shown().success && ui.shown().target() == target);
        QVERIFY(panes(ui).attackedBars[0].classIndex == target && !panes(ui).attackedBars[0].mark.isEmpty());
        QCOMPARE(ui.find<QComboBox>("targetBox")->currentText(), panes(ui).attackedBars[0].label);
        ui.type("target", "");
        QVERIFY(ui.settle() && !ui.shown().target());

        ui.choose("targetBox", "least likely");
        QVERIFY(ui.settle());
        const std::vector<float>& clean = ui.shown().clean[0];
        QCOMPARE(ui.shown().target().value(), std::ranges::min_element(clean) - clean.begin());
    }

    void findingTheSmallestEpsMovesTheSliderAndShowsTheCrossing() {
        Driver ui(few_);
        ui.click("findEps");
        QVERIFY(ui.settle(true) && ui.shown().success);
        QVERIFY(!Explorer(*ui.window.document().study()).compare({.eps = 0.98 * ui.view().eps}).success);
        const auto* plot = ui.find<PlotView>("imagePlot");
        QVERIFY(plot->isVisible() && plot->plot().series.size() > 1 && plot->cursorValue() == ui.view().eps);
        ui.click("showSet");
        QVERIFY(ui.find("attackPlot")->isVisible());
    }

    void pinnedAttacksGetAWorstCase() {
        Driver ui(few_);
        QVERIFY(ui.settle(true));
        ui.click("attackPlotPin");
        ui.choose("attack", "PGD");
        QVERIFY(ui.settle(true));
        const std::vector<Series>& series = ui.find<PlotView>("attackPlot")->plot().series;
        QVERIFY(series.size() == 3 && series[2].style == Series::Style::WorstCase);
        for (size_t i = 0; i < series[2].curve.points.size(); ++i)
            QVERIFY(series[2].curve.points[i].value <=
                    std::min(series[0].curve.points[i].value, series[1].curve.points[i].value));
    }

    void mapsFollowTheClassThatIsClicked() {
        Driver ui(few_);
        const QImage plain = panes(ui).pictures[0];
        for (const QString name : {"Grad-CAM", "Saliency"}) {
            ui.choose("explanation", name);
            QVERIFY(ui.settle() && panes(ui).titles[0].startsWith(name) && panes(ui).pictures[0] != plain);
            const QImage before = panes(ui).pictures[0];
            const int index = clickBar(ui, name == "Saliency" ? 2 : 1);
            QVERIFY(ui.settle() && panes(ui).pictures[0] != before && !ui.view().target);
            VERIFY_CONTAINS(panes(ui).titles[0],
                            qt(ui.window.document().study()->head().classes[static_cast<size_t>(index)]));
        }
    }

    void aPaintedMaskConfinesTheAttack() {
        Driver ui(few_);
        ui.click("paintMask");
        auto* view = ui.find<TriptychView>("panes");
        const QRect pane = view->panes().pictures[0].toRect();
        QTest::mousePress(view, Qt::LeftButton, {}, {pane.left() + 5, pane.center().y()});
        QTest::mouseMove(view, pane.center());
        QTest::mouseRelease(view, Qt::LeftButton, {}, pane.center());
        QVERIFY(ui.settle() && ui.shown().distance.l2 > 0);
        const std::vector<float> mask = ui.view().mask->pixels;
        QVERIFY(mask[14 * 28 + 7] == 1 && mask[14 * 28 + 21] == 0 && mask[7] == 0);
        for (size_t i = 0; i < mask.size(); ++i)
            QVERIFY(mask[i] == 1 || ui.shown().adversarial->pixels[i] == ui.shown().original->pixels[i]);

        ui.trigger("Save mask…");
        ui.answerDialog(scratch_.path("mask.png"));
        QVERIFY(ui.waitForMessage("Saved mask.png"));
        QTest::mouseClick(view, Qt::RightButton, {}, view->panes().pictures[0].center().toPoint());
        QCOMPARE(ui.view().mask->pixels[14 * 28 + 14], 0.0F);
        ui.trigger("Clear mask");
        QVERIFY(!ui.view().mask);
        ui.trigger("Open mask…");
        ui.answerDialog(scratch_.path("mask.png"));
        QVERIFY(QTest::qWaitFor([&] { return ui.view().mask != nullptr; }, 60000) &&
                ui.view().mask->pixels == mask);
    }

    void everyHeadIsShownAndAllCanBeAttacked() {
        Driver ui(twoHeadRequest(scratch_, 3));
        QVERIFY(panes(ui).cleanBars.front().label.endsWith(" · smile"));
        QVERIFY(panes(ui).cleanBars.back().label.endsWith(" · mood"));
        ui.choose("attack", "PGD");
        ui.type("epsField", "0.4");
        ui.click("optionsButton");
        ui.click("allHeads");
        QVERIFY(ui.settle() && ui.shown().success && panes(ui).attackedBars.back().kind == Bar::Kind::Wrong);
        ui.choose("explanation", "Grad-CAM");
        QVERIFY(ui.waitForMessage("needs a convolution"));
    }

    void theGalleryFiltersSortsAndOpensImages() {
        Driver ui({.limit = 40});
        ui.type("epsField", "4/255");
        ui.trigger("Gallery");
        QVERIFY(ui.settle(true));
        auto* pairs = ui.find<PairList>("pairs");
        const auto shown = [&] {
            std::vector<GalleryEntry> entries;
            entries.reserve(40);
            for (int row = 0; row < pairs->model()->rowCount(); ++row)
                entries.push_back(pairs->entryAt(row));
            return entries;
        };
        const std::vector<GalleryEntry> all = shown();
        QVERIFY(all.size() == 40 && std::ranges::is_sorted(all, {}, &GalleryEntry::sample));

        const auto held = std::ranges::count(all, Verdict::Held, &GalleryEntry::verdict);
        ui.choose("verdictFilter", QString("Held (%1)").arg(held));
        ui.choose("pairOrder", "Breaking ε, lowest first");
        QVERIFY(held > 0 && std::ssize(shown()) == held);
        QVERIFY(std::ranges::is_sorted(shown(), {}, [&](const GalleryEntry& entry) {
            return ui.window.work().live<CurveKind>().run<CurveKind>().resultSoFar().breaking[entry.sample];
        }));
        ui.choose("verdictFilter", "All (40)");

        const GalleryEntry fooled = *std::ranges::find(all, Verdict::Fooled, &GalleryEntry::verdict);
        const Confusion confusion = confusionOf(all);
        const QPoint cell(static_cast<int>(confusion.placeOf(fooled.attacked)),
                          static_cast<int>(confusion.placeOf(fooled.label)));
        auto* matrix = ui.find<HeatMapView>("confusion");
        QTest::mouseClick(matrix, Qt::LeftButton, {}, matrix->centreOf(cell));
        QCOMPARE(QString::number(shown().size()), matrix->map().at(cell).text);
        for (const GalleryEntry& entry : shown())
            QVERIFY(entry.label == fooled.label && entry.attacked == fooled.attacked);
        ui.click("clearPick");

        auto* classes = ui.find<ShareList>("classScores");
        QTest::mouseClick(classes->viewport(), Qt::LeftButton, {},
                          classes->visualItemRect(classes->item(1)).center());
        QCOMPARE(shown().size(), scoreClasses(all)[1].samples);

        const GalleryEntry first = shown().front();
        QTest::mouseClick(pairs->viewport(), Qt::LeftButton, {},
                          pairs->visualRect(pairs->model()->index(0, 0)).center());
        QVERIFY(ui.settle() && ui.find("panes")->isVisible());
        QVERIFY(ui.view().sample == first.sample && ui.shown().verdict == first.verdict);
    }

    void jpegsAndSetsAreExported() {
        Driver ui(few_);
        ui.type("epsField", "0.1");
        QVERIFY(ui.settle());
        ui.trigger("Keep the source's size");
        ui.trigger("Adversarial image…");
        ui.answerDialog(scratch_.path("one.jpg"));
        QVERIFY(ui.waitForMessage("it fools the model. Compression"));
        ui.trigger("As PNG…");
        ui.answerDialog(scratch_.path("set"));
        QVERIFY(ui.waitForMessage("Saved 12 images"));
        ui.applyRemedy();
        QVERIFY(ui.settle() && ui.window.document().study()->isLabelled() &&
                ui.shown().verdict == Verdict::AlreadyWrong);
    }
};

JOSTLE_SUITE(pages, PagesTest, QApplication)
#include "pages_test.moc"
