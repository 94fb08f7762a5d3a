#include "data/tables/npy.h"
#include "experiments/common/curve.h"
#include "experiments/common/explorer.h"
#include "experiments/common/scales.h"
#include "experiments/curve/attack_curve.h"
#include "experiments/evaluation/evaluation.h"
#include "experiments/noise/noise_curve.h"
#include "support/suite.h"
#include "support/toy_studies.h"

#include <QTest>
#include <zip.h>

using namespace jostle;
using namespace jostle::testing;

class TableTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const std::string model_ = featureModel(scratch_, {3, 8, 2});

    Study open(const std::string& text, const std::vector<std::string>& columns = {},
               const std::string& bounds = {}) const {
        return openStudy({.model = model_,
                          .data = {scratch_.write("table.csv", text)},
                          .labelColumns = columns,
                          .bounds = bounds});
    }

    std::string archive(const std::map<std::string, std::string>& files) const {
        const std::string path = scratch_.path("set.npz");
        zip_t* zip = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
        for (const auto& [name, bytes] : files)
            zip_file_add(zip, (name + ".npy").c_str(), zip_source_buffer(zip, bytes.data(), bytes.size(), 0),
                         0);
        zip_close(zip);
        return path;
    }

    static bool isTheUsualTable(const Study& study) {
        return study.samples.size() == 3 &&
               study.samples.image(0).pixels == std::vector{1.5F, -2.0F, 30.0F} &&
               study.samples.image(2).pixels == std::vector{7.0F, 8.5F, 9.0F} &&
               study.samples.labels[0] == Labels{1, 0, 1};
    }

private Q_SLOTS:
    void everySpellingGivesTheSameSet_data() {
        QTest::addColumn<QString>("text");
        QTest::newRow("plain") << "a,b,c,label\n1.5,-2,30,1\n4,5,6,0\n7,8.5,9,1\n";
        QTest::newRow("no header") << "1.5,-2,30,1\n4,5,6,0\n7,8.5,9,1";
        QTest::newRow("label first") << "1,1.5,-2,30\n0,4,5,6\n1,7,8.5,9\n";
        QTest::newRow("names and an id") << "Id,a,b,c,Kind\n1,1.5,-2,30,yes\n2,4,5,6,no\n3,7,8.5,9,yes\n";
        QTest::newRow("nameless id") << "11,1.5,-2,30,1\n12,4,5,6,0\n13,7,8.5,9,1\n";
        QTest::newRow("savetxt") << "# a b c label\n1.5 -2 30 1\n4 5 6 0\n7 8.5 9 1\n";
        QTest::newRow("numbered ids") << "#1,1.5,-2,30,1\n#2,4,5,6,0\n#3,7,8.5,9,1\n";
        QTest::newRow("inner id")
            << "a,sample_id,b,c,kind\n1.5,20240000,-2,30,1\n4,20240007,5,6,0\n7,20240003,8.5,9,1\n";
        QTest::newRow("last commas") << "1.5,-2,30,1,\n4,5,6,0,\n7,8.5,9,1,\n";
        QTest::newRow("pandas") << ",0,1,2,3\n0,1.5,-2,30,1\n1,4,5,6,0\n2,7,8.5,9,1\n";
        QTest::newRow("R") << "\"a\" \"b\" \"c\" \"y\"\n\"1\" 1.5 -2 30 1\n\"2\" 4 5 6 0\n\"3\" 7 8.5 9 1\n";
        QTest::newRow("German")
            << "Messungen;;;\r\n\r\na;b;c;Klasse\r\n1,5;-2;30;1\r\n4;5;6;0\r\n;;;\r\n7;8,5;9;1\r\n";
        QTest::newRow("tabs")
            << "# made by hand\na\t "
               "target\tb\tc\t\n1.5\tTrue\t-2\t3e1\t\n4\tFalse\t5\t6\t\n7\tTrue\t8.5\t9\t\n";
    }

    void everySpellingGivesTheSameSet() {
        QFETCH(QString, text);
        QVERIFY(isTheUsualTable(open(text.toStdString())));
    }

    void guessesAreStatedAndCanBeOverruled() {
        const std::string text = "a,b,c,d\n0,1,2,1\n1,4,5,0\n1,8,9,0\n";
        QVERIFY(hasWarning(open(text).warnings, "label-column-guessed") &&
                open(text).samples.labels[0] == (Labels{1, 0, 0}));
        for (const char* column : {"A", "1"}) {
            const Study chosen = open(column == std::string("1") ? text.substr(8) : text, {column});
            QVERIFY(!hasWarning(chosen.warnings, "label-column-guessed") &&
                    chosen.samples.labels[0] == (Labels{0, 1, 1}));
        }
        const Study plain = open("x,y,z\n1,2,3\n4,5,6\n");
        QVERIFY(!plain.isLabelled() && plain.samples.featureNames[1] == "y");
        QCOMPARE(open("1,2,3,no\n4,5,6,yes\n").head().classes[1], "yes");
    }

    void faultsAreNamed() {
        VERIFY_REFUSED(open("a,b,label\n1,2,0\n"),
                       "2 feature columns besides the labels in \"label\", but the model takes 3");
        VERIFY_REFUSED(open("1.5,2,3,4,5,6\n1.5,2,3,4,5,6\n"), "6 feature columns, but the model takes 3");
        VERIFY_REFUSED(open("1.5,2,3,4.5\n1.5,2,3,4\n"), "neither the first nor the last");
        VERIFY_REFUSED(open("a,b,c\n1,2,3\n4,?,6\n7,8,9\n"), "Line 3 of \"b\" holds \"?\"");
        VERIFY_REFUSED(open("1,x,3\n4,5,6\n7,8,9\n"), "Line 1 of \"column 2\" holds \"x\"");
        VERIFY_REFUSED(open("a,b,c\n1,2,3\n4,,6\n"), "Line 3 of \"b\" is empty");
        VERIFY_REFUSED(open("a,b,c\n1,2,3\n4,5\n7,8,9\n"), "Line 3 has 2 cells");
        VERIFY_REFUSED(open("a,b,c\n1.5,\"2,500\",3\n"), "\"2,500\" on line 2");
        VERIFY_REFUSED(open("a,b,c\n1,2,3\n", {"z"}), "no column \"z\". It has: a, b, c");
        VERIFY_REFUSED(open(""), "no rows");
        VERIFY_REFUSED(open("\"5,100\",3,4\n\"1,400\",2,2\n"), "decimals or thousands");
        VERIFY_REFUSED(open("?,?,3,0\n4,5,6,1\n7,8,9,0\n"), "Line 1");
        std::string rows;
        for (int row = 0; row < 30; ++row)
            rows += row < 20 ? "1.5,2.5,3.5,\n" : "1.5,2.5,3.5,1\n";
        QCOMPARE(evaluate(open(rows)).samples, 10U);
        VERIFY_REFUSED(open(rows + "#N/A,2,3,1\n"), "Line 31");
        QVERIFY(hasWarning(open("1.5,2.5,0\n4.5,5.5,1\n").warnings, "label-column-guessed"));
    }

    void arraysOpenLikeTables() {
        const Tensor rows{{3, 3}, {1.5, -2, 30, 4, 5, 6, 7, 8.5, 9}};
        const auto from = [&](const std::string& path) {
            return openStudy({.model = model_, .data = {path}});
        };
        QVERIFY(isTheUsualTable(from(
            scratch_.write("set.npy", encodeNpy({{3, 4}, {1.5, -2, 30, 1, 4, 5, 6, 0, 7, 8.5, 9, 1}})))));
        QVERIFY(isTheUsualTable(
            from(archive({{"X", encodeNpy(rows)}, {"y", encodeNpy({{3, 2}, {0, 1, 1, 0, 0, 1}})}}))));
        const Study split = from(archive({{"x_test", encodeNpy(rows)},
                                          {"y_test", encodeNpy({{3}, {1, 0, 1}})},
                                          {"x_train", encodeNpy(randomTensor({3, 3}, 0))},
                                          {"y_train", encodeNpy({{3}, {0, 0, 0}})}}));
        QVERIFY(isTheUsualTable(split) && hasWarning(split.warnings, "set-chosen"));

        const std::string labels = encodeNpy({{3}, {1, 0, 1}});
        QVERIFY(isTheUsualTable(from(archive(
            {{"values", encodeNpy(rows)}, {"fold", encodeNpy({{3}, {0, 0, 0}})}, {"y_true", labels}}))));
        QVERIFY(isTheUsualTable(
            from(archive({{"X_test", encodeNpy(rows)}, {"y", labels}, {"when", "not an array"}}))));
        QVERIFY(hasWarning(from(archive({{"X", encodeNpy(rows)}, {"y", encodeNpy({{2}, {1, 0}})}})).warnings,
                           "labels-ignored"));

        std::string names = encodeNpy({{3}, {}}) + std::string("b\0\0\0a\0\0\0b\0\0\0", 12);
        names.replace(names.find("<f4"), 3, "<U1");
        QVERIFY(isTheUsualTable(from(archive({{"data", encodeNpy(rows)}, {"species", names}}))));
        VERIFY_REFUSED(
            from(archive({{"a", encodeNpy(randomTensor({5, 9}, 0))}, {"b", encodeNpy({{1}, {0}})}})),
            "It has: a (5×9)");
        VERIFY_REFUSED(from(scratch_.write("bad.npz", "PK nonsense")), "damaged");
    }

    void attacksUseTheFeaturesOwnUnitsAndBounds() {
        const std::string text = "10,200,-30\n12,260,-35\n11,230,-31\n";
        const Study free = open(text);
        VERIFY_NEAR(Explorer(free).compare({.eps = 50}).distance.linf, 50, 1e-4);
        const Study bounded = open(text, {}, "data");
        Explorer explorer(bounded);
        for (const AttackChoice& attack : everyAttack()) {
            const std::vector<float> moved =
                explorer.compare({.sample = 2, .attack = attack, .eps = 50}).adversarial->pixels;
            QVERIFY2(moved[0] >= 10 && moved[0] <= 12 && moved[1] >= 200 && moved[1] <= 260 &&
                         moved[2] >= -35 && moved[2] <= -30,
                     attack.title().c_str());
        }
        const Study above = open(text, {}, "-40,");
        QVERIFY(
            std::ranges::min(
                Explorer(above).compare({.attack = {"random"}, .eps = 500, .seed = 1}).adversarial->pixels) ==
            -40);
        VERIFY_REFUSED(open(text, {}, "0,1"), "from -35 to 260, outside the bounds");
        VERIFY_REFUSED(open(text, {}, "wide"), "LOW,HIGH");
        VERIFY_REFUSED(openStudy({.bounds = "0,1"}), "Bounds are for features");
    }

    void aWideMlpIsAttackedAndPerturbed() {
        const std::string model = featureModel(scratch_, {3960, 256, 256, 256, 5});
        const Study bare = openStudy({.model = model});
        Session session(bare.classifier, {});
        std::string text;
        for (uint64_t row = 0; row < 40; ++row) {
            const std::vector<float> values = randomTensor({3960}, row, 5).values;
            for (const float value : values)
                text += fmt::format("{},", value);
            text += fmt::format("{}\n", bare.head().predictedClass(session.predict(values)[0]));
        }
        const Study study = openStudy({.model = model, .data = {scratch_.write("wide.csv", text)}});
        QVERIFY(study.samples.areFeatures && evaluate(study).heads[0].metrics.at("accuracy") == 1);
        const Curve attacked = attackCurve(study, {{"pgd"}, suggestEpsScales(study).of(linfNorm()).grid});
        VERIFY_NEAR(attacked.points[1].value, 1, 0.2);
        VERIFY_NEAR(attacked.points.back().value, 0, 0.05);
        const Curve noise = noiseCurve(study, {{}, suggestNoiseScale(study, {}).grid, 2});
        QVERIFY(noise.points[1].value > 0.9 && noise.points.back().value < 0.6);
    }
};

JOSTLE_SUITE(table, TableTest)
#include "table_test.moc"
