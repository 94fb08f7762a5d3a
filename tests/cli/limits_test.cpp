#include "cli/terminal.h"
#include "core/limits.h"
#include "io/files.h"
#include "support/onnx_builder.h"
#include "support/suite.h"

#include <QDir>
#include <QtEndian>

#include <unistd.h>

#include <filesystem>
#include <ranges>

using namespace jostle;
using namespace jostle::testing;
using namespace std::string_literals;
namespace fs = std::filesystem;

class LimitsTest : public QObject, Terminal {
    Q_OBJECT

    static QStringList within(const QString& limit) {
        return {"/bin/sh", "-c", limit + " && exec \"$0\" \"$@\"", program("jostle-cli")};
    }

    /// ASan reserves terabytes of addresses, so a program that is built with it can't start under a cap.
#ifdef __SANITIZE_ADDRESS__
    static constexpr bool canCapMemory = false;
#else
    static constexpr bool canCapMemory = true;
#endif

    /// Where there can be no cap, the same input still shows whether a reader strays from its buffers.
    static QStringList withinMemory(int kilobytes) {
        if (!canCapMemory)
            return {program("jostle-cli")};
        return within(QString("ulimit -v %1").arg(kilobytes));
    }

    template <class Number>
    static std::string little(Number number) {
        return {reinterpret_cast<const char*>(&number), sizeof number};
    }

    static std::string big(uint32_t number) { return little(qToBigEndian(number)); }

    static std::string png(uint32_t side) {
        return "\x89PNG\r\n\x1a\n"s + big(13) + "IHDR" + big(side) + big(side) + "\x08\x02\0\0\0"s + big(0);
    }

    static std::string npy(const std::string& shape) {
        const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (" + shape + "), }\n";
        return "\x93NUMPY\1\0"s + little(static_cast<uint16_t>(header.size())) + header + "data";
    }

    /// Small as a file, and `side` × `side` × 64 values when it runs.
    void writeWideModel(const std::string& name, int64_t side) const {
        OnnxBuilder net({1, 1, side, side});
        const std::string wide = net.conv(net.node("Relu", {net.conv("x", {64, 1, 1, 1})}), {64, 64, 1, 1});
        net.dense(net.node("Flatten", {net.node("GlobalAveragePool", {wide})}), 64, 3);
        net.save(scratch_.path(name));
    }

    QStringList filesIn(const std::string& folder) const {
        return QDir(scratch_.path(folder).c_str()).entryList(QDir::Files | QDir::Hidden);
    }

private Q_SLOTS:
    void initTestCase() {
        scratch_.write("in.png", randomImage(8, 8, 1, 0));
        scratch_.write("vast.png", png(20000));
        scratch_.write("short.png", png(15000));
        scratch_.write("short.pgm", "P5 15000 15000 255 abc");
        scratch_.write("vast.gif", "GIF89a\xff\xff\xff\xff\0\0\0,\0\0\0\0\xff\xff\xff\xff\0\2\1a\0;"s);
        scratch_.write("short.bmp", "BM" + little(60) + little(0) + little(54) + little(40) + little(15000) +
                                        little(15000) + "\1\0\x18\0"s + std::string(30, '\0'));
        scratch_.write("short.tif", greyTiff({{256, 15000}, {257, 15000}}, "abc"));
        scratch_.write("tiles.tif", greyTiff({{256, 2}, {257, 2}, {322, 16000}, {323, 16000}}, "abcd"));
        scratch_.write("short-images-idx3-ubyte", big(0x803) + big(5'000'000) + big(28) + big(28) + "abc");
        scratch_.write("vast-images-idx3-ubyte", big(0x803) + big(1) + big(40000) + big(40000) + "abc");
        scratch_.write("short.npy", npy("1000000, 1, 28, 28"));
        scratch_.write("vast.npy", npy("4294967296, 4294967296"));
        scratch_.write("short/model.safetensors", little(uint64_t{4'000'000'000}) + "{}");
        fs::copy(fixture("models/timm-resnet/config.json"), scratch_.path("short/config.json"));
        scratch_.write("nested.json", R"({"class_name": )" + std::string(100000, '['));
        fs::resize_file(scratch_.write("huge.png", png(8)), limits::fileBytes + 1);
        fs::resize_file(scratch_.write("large.png", png(8)), 4'000'000'000);
        fs::resize_file(scratch_.write("large.onnx", "\x08\x07"), 4'000'000'000);
        writeWideModel("wide.onnx", 4000);
        writeWideModel("wider.onnx", 40000);
        OnnxBuilder chain({1, 3});
        for (std::string value = "x"; const size_t node : std::views::iota(size_t{0}, limits::graphNodes + 1))
            value = chain.node("Relu", {value}, {}, std::to_string(node));
        chain.save(scratch_.path("long.onnx"));
    }

    void whatIsTooLargeIsRefusedWithinAMemoryCap_data() {
        QTest::addColumn<QString>("flags");
        QTest::addColumn<QString>("cause");
        const std::pair<const char*, const char*> rows[] = {
            {"--input vast.png", "past the limit of 250 million"},
            {"--input vast.gif", "past the limit of 250 million"},
            {"--input short.png", "header promises"},
            {"--input short.pgm", "header promises"},
            {"--input short.bmp", "header promises"},
            {"--input short.tif", "header promises"},
            {"--input tiles.tif", "far larger than its 2×2 image"},
            {"--data short-images-idx3-ubyte", "cut short"},
            {"--data vast-images-idx3-ubyte", "cut short of the 1×40000×40000 values"},
            {"--input short.npy", "needs 3,136,000,000 bytes"},
            {"--input vast.npy", "past the limit of 2147483648 values"},
            {"--model short", "safetensors file is damaged, or cut short"},
            {"--model nested.json", "is nested more than"},
            {"--input huge.png", "past the limit of 16 GiB"},
            {"--input large.png", "needs 4.00 GB of memory"},
            {"--model large.onnx", "over 2 GiB"},
            {"--model long.onnx", "more than 200000 ops"},
            {"--model wider.onnx --input in.png", "past the limit of 2147483648 values"},
            {"--model wide.onnx --input in.png", "GB of memory"}};
        for (const auto& [flags, cause] : rows)
            QTest::addRow("%s", flags) << QString(flags) << QString(cause);
    }

    void whatIsTooLargeIsRefusedWithinAMemoryCap() {
        QFETCH(QString, flags);
        QFETCH(QString, cause);
        if (!canCapMemory && cause.contains("GB of memory"))
            QSKIP("Only the cap refuses this, and ASan can't start under one.");
        const Result result = run("predict --threads 1 " + flags, withinMemory(2'000'000));
        VERIFY_CONTAINS(result.error, cause);
        QCOMPARE(result.status, 2);
        QCOMPARE(result.error.count('\n'), 1);
    }

    void theCapItselfLeavesRoomForOrdinaryWork() {
        if (!canCapMemory)
            QSKIP("ASan can't start under a cap.");
        QCOMPARE(run("curve --limit 10 --threads 1", withinMemory(2'000'000)).status, 0);
    }

    void aTiffTakesNoMemoryForRowsThatItLacks() {
        scratch_.write("strips.tif",
                       greyTiff({{256, 65000}, {257, 2}, {278, 4096}}, std::string(130000, 'a')));
        const Result result =
            run("predict --threads 1 --resize stretch --input strips.tif", withinMemory(1'000'000));
        QCOMPARE(result.error, QString());
        QCOMPARE(result.status, 0);
    }

    void aLargePhotoIsSavedInLittleMemoryOrRefusedFirst() {
        if (!canCapMemory)
            QSKIP("ASan can't start under a cap.");
        // One array of floats for these 24 million pixels takes 0.29 GB.
        scratch_.write("photo.ppm", "P6 6000 4000 255\n" + std::string(size_t{3} * 6000 * 4000, 'a'));
        const QString line = "attack --threads 1 --input photo.ppm --size source --out photo.png";
        const Result refused = run(line, withinMemory(1'100'000));
        VERIFY_CONTAINS(refused.error, "Saving the image at its source's size needs 0.98 GB of memory, and");
        QCOMPARE(refused.status, 2);
        QCOMPARE(refused.out, QString());
        const Result saved = run(line, withinMemory(2'000'000));
        VERIFY_CONTAINS(saved.out, "Wrote photo.png");
        QCOMPARE(saved.status, 0);
    }

    void aFullDiskOrAKillLeavesTheOldFileWhole_data() {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("name");
        const QString experiment =
            QString("run --keep \"%1\"").arg(fixture("experiment-1/study.jostle").c_str());
        QTest::newRow("model") << "noise --limit 5 --level 0.1 --trials 1 --save" << "old.onnx";
        QTest::newRow("trained") << "train --limit 8 --epochs 1 --save" << "old.onnx";
        QTest::newRow("table") << "tensor --tensors conv1.weight --csv" << "old.csv";
        QTest::newRow("image") << "attack --out" << "old.npy";
        for (const char* name : {"old.png", "old.svg", "old.pdf"})
            QTest::newRow(name) << "attack --plot" << name;
        QTest::newRow("experiment") << experiment + " --save" << "old.jostle";
        QTest::newRow("report") << experiment + " --report" << "old.html";
    }

    void aFullDiskOrAKillLeavesTheOldFileWhole() {
        QFETCH(QString, line);
        QFETCH(QString, name);
        const std::string folder = QTest::currentDataTag();
        const std::string path = scratch_.path(folder + '/' + name.toStdString());
        fs::create_directory(scratch_.path(folder));
        line += QString(" \"%1\"").arg(path.c_str());
        QCOMPARE(run(line).status, 0);
        const std::string old = readFile(path);
        QVERIFY(old.size() > 1024);
        const Result full = run(line + " --json", within("ulimit -f 1"));
        VERIFY_CONTAINS(full.error, "File too large");
        QVERIFY(full.status > 0);
        QVERIFY(full.json["settings"].isObject());
        QVERIFY(readFile(path) == old);
        QCOMPARE(filesIn(folder), QStringList{name});

        // A kill at any moment finds the old file whole if no write ever touches it.
        fs::create_hard_link(path, path + ".link");
        QCOMPARE(run(line).status, 0);
        QVERIFY(!fs::equivalent(path, path + ".link") && readFile(path + ".link") == old);
    }

    void aReadOnlyFolderOrFileIsLeftAlone() {
        const std::string inFolder = scratch_.write("locked/old.csv", "old");
        const std::string alone = scratch_.write("locked.csv", "old");
        fs::permissions(scratch_.path("locked"), fs::perms::owner_read | fs::perms::owner_exec);
        fs::permissions(alone, fs::perms::owner_read);
        // Root has to give up its right to write anywhere.
        QStringList command{program("jostle-cli")};
        if (::geteuid() == 0)
            command = QStringList{"setpriv", "--bounding-set", "-dac_override"} + command;
        const Result fresh = run("inspect --csv locked/new.csv", command);
        const Result replaced = run("inspect --csv locked/old.csv", command);
        const Result locked = run("inspect --csv locked.csv", command);
        const Result set = run("gallery --limit 2 --out locked/set", command);
        fs::permissions(scratch_.path("locked"), fs::perms::owner_all);
        for (const Result& result : {fresh, replaced, locked, set})
            QCOMPARE(result.out, QString());
        VERIFY_CONTAINS(set.error, "read-only");
        VERIFY_CONTAINS(fresh.error, "read-only");
        VERIFY_CONTAINS(replaced.error, "Permission denied");
        VERIFY_CONTAINS(locked.error, "Permission denied");
        QVERIFY(readFile(inFolder) == "old" && readFile(alone) == "old");
    }
};

JOSTLE_SUITE(limits, LimitsTest)
#include "limits_test.moc"
