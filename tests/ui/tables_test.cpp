#include "data/tables/npy.h"
#include "presenters/gallery_pictures.h"
#include "support/suite.h"
#include "support/toy_files.h"
#include "support/toy_studies.h"
#include "ui/driver.h"
#include "widgets/triptych_view.h"

#include <QHeaderView>
#include <QLabel>
#include <QTableView>
#include <QTest>

using namespace jostle;
using namespace jostle::testing;

class TablesTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const StudyRequest small_{
        .model = featureModel(scratch_, {3, 8, 2}),
        .data = {scratch_.write("rows.csv", "depth,mass,age,label\n1,20,3,oak\n4,100,6,elm\n7,9.5,9,oak\n")}};

    static QString textsIn(const QTableView* table, int column) {
        QStringList cells;
        for (int row = 0; row < table->model()->rowCount(); ++row)
            cells << table->model()->index(row, column).data().toString();
        return cells.join(' ');
    }

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void aDroppedSignalWithItsLabelsShowsAsLines() {
        OnnxBuilder net({-1, 20, 3});
        net.node("MatMul", {net.node("Flatten", {"x"}), net.weight("w", randomTensor({60, 2}, 1))});
        const Tensor signals = randomTensor({2, 20, 3}, 2);
        Driver ui({.model = net.save(scratch_.path("signal.onnx"))});
        ui.drop({scratch_.write("y.csv", "0\n1\n"), scratch_.write("x.npy", encodeNpy(signals))});
        QTRY_COMPARE(ui.find<QLabel>("imageCount")->text(), "2 rows, labelled");
        QVERIFY(ui.settle());
        const auto& lines = ui.window.work().comparison.result()->triptych.signal.value();
        const size_t at = lines[0].shape.indexOf(4, 2);
        QCOMPARE(lines[0].values[at], signals.values[14]);
        QCOMPARE(lines[2].values, ui.shown().adversarial->pixels);
        QCOMPARE(lines[1].values[at], lines[2].values[at] - lines[0].values[at]);
        QCOMPARE(lines[2].ranges, lines[0].ranges);
    }

    void sortingKeepsTheSelectionOnItsSample() {
        Driver ui(small_);
        auto* table = ui.find<QTableView>("rows");
        QVERIFY(table->isVisible());
        QVERIFY(!ui.find("thumbnails")->isVisible());
        QCOMPARE(ui.find<QLabel>("dataName")->text(), "rows.csv");
        QCOMPARE(ui.find<QLabel>("imageCount")->text(), "3 rows, labelled");
        QCOMPARE(table->model()->headerData(3, Qt::Horizontal).toString(), "mass");
        QCOMPARE(textsIn(table, 1), "oak elm oak");

        QHeaderView* header = table->horizontalHeader();
        QTest::mouseClick(header->viewport(), Qt::LeftButton, {},
                          {header->sectionViewportPosition(1) + header->sectionSize(1) / 2, 5});
        QTRY_COMPARE(textsIn(table, 0), "1 0 2");
        QCOMPARE(table->currentIndex().row(), 1);
        QCOMPARE(ui.view().sample, 0U);

        for (int step = 0; step < 3; ++step)
            QTest::keyClick(table, Qt::Key_Right);
        QTest::keyClick(table, Qt::Key_Space);
        QTRY_COMPARE(textsIn(table, 3), "9.5 20 100");
        QTest::keyClick(table, Qt::Key_Up);
        QVERIFY(ui.settle());
        QCOMPARE(ui.shown().original->pixels, (std::vector{7.0F, 9.5F, 9.0F}));
        QTest::keyClick(table, Qt::Key_Space);
        QTRY_COMPARE(textsIn(table, 3), "100 20 9.5");
        QCOMPARE(table->selectionModel()->selectedRows().at(0).data().toString(), "2");

        // A setting reopens the table, which keeps its order, and a choice made elsewhere is found in it.
        ui.type("bounds", "data");
        QVERIFY(ui.settle());
        QTRY_COMPARE(textsIn(table, 3), "100 20 9.5");
        ui.window.document().changeView([](View& view) { view.comparison.sample = 1; });
        QCOMPARE(table->currentIndex().row(), 0);
    }

    void thePanesScrollThroughManyFeatures() {
        constexpr size_t width = 200;
        std::string row = "0.5";
        for (size_t feature = 1; feature < width; ++feature)
            row += fmt::format(",{}.5", feature % 7);
        Driver ui({.model = featureModel(scratch_, {width, 4, 2}),
                   .data = {scratch_.write("wide.csv", row + "\n" + row + "\n")}});
        auto* panes = ui.find<TriptychView>("panes");
        const FeatureBars bars = ui.window.work().comparison.result()->triptych.features[1];
        QCOMPARE(bars.names.back(), "feature 200");
        const FeatureGrid grid = featureGridOf(bars, panes->panes().pictures[1].size(), panes->font());
        QVERIFY(!grid.holdsAll);
        QTest::keyClick(panes, Qt::Key_End);
        QCOMPARE(panes->skippedFeatures(), width - grid.size());
        QWheelEvent wheel(panes->rect().center(), {}, {}, {0, 120}, Qt::NoButton, {}, Qt::NoScrollPhase,
                          false);
        QApplication::sendEvent(panes, &wheel);
        QCOMPARE(panes->skippedFeatures(), width - grid.size() - 3);
        QCOMPARE(mostChangedFirst({0.1F, -0.49999F, 0, 0.5F}), (std::vector<size_t>{1, 3, 0, 2}));
    }

    void aRowsPictureKeepsItsChangesWhenItIsStored() {
        const Study study = openStudy(small_);
        const Comparison comparison{.original = std::make_shared<const Image>(Image{1, 3, 1, {1, 20, 3}}),
                                    .adversarial =
                                        std::make_shared<const Image>(Image{1, 3, 1, {1, 20.25F, 2.5F}})};
        const std::string shown = shownPicture(study, comparison);
        Gallery gallery{.pairs = {{.picture = std::make_shared<const std::string>(shown)}}};
        compressPictures(study, gallery);
        for (const std::string& picture :
             {shown, *gallery.pairs[0].picture, storedPicture(study, comparison)}) {
            const std::vector<FeatureChange> changes = notedChanges(picture);
            QCOMPARE(changes.size(), 3U);
            QCOMPARE(changes[0].feature, 2U);
            QCOMPARE(changes[0].change, -0.5F);
            QCOMPARE(changes[1].original, 20.0F);
            QCOMPARE(unpackPair(picture).first.size(), QSize(72, 72));
        }
    }
};

JOSTLE_SUITE(tables, TablesTest, QApplication)

#include "tables_test.moc"
