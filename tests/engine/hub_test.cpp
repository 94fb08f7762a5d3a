#include "hub/http.h"
#include "io/files.h"
#include "study/hub_models.h"
#include "study/study.h"
#include "support/local_hub.h"
#include "support/suite.h"
#include "support/support.h"
#include "support/torch_files.h"

#include <QCryptographicHash>

#include <filesystem>

using namespace jostle;
using namespace jostle::testing;

class HubTest : public QObject {
    Q_OBJECT

    const std::string name_ = "hub:owner/name";
    const std::string source_ = fixture("models/timm-resnet");

    bool fetchesTheWeights(const Control& control = {}) const {
        return readFile(fetchHubModel(name_, control)) == readFile(source_ + "/model.safetensors");
    }

private Q_SLOTS:
    void aModelIsFetchedOnceIntoTheStandardCache() {
        const Scratch scratch;
        LocalHub hub(source_, scratch.path());
        qputenv("HF_TOKEN", "secret");
        const Study study = openStudy({.model = name_});
        QVERIFY(study.samples.size() == 3 && study.classifier.preprocessing.name == "imagenet");
        const QStringList requests = hub.takeRequests();
        QVERIFY(requests.filter("expected.npz").isEmpty() && requests.filter("/store").size() == 1);
        for (const QString& request : requests)
            QCOMPARE(request.endsWith("secret"), !request.contains("/store"));

        const std::string folder = scratch.path("hub/models--owner--name");
        const std::string link =
            folder + "/snapshots/" + readFile(folder + "/refs/main") + "/model.safetensors";
        QVERIFY(std::filesystem::read_symlink(link).parent_path() == "../../blobs");
        QVERIFY(readFile(link) == readFile(source_ + "/model.safetensors"));
        QCOMPARE(openStudy({.model = name_}).network().parameterCount(), study.network().parameterCount());
        QCOMPARE(hub.takeRequests(), QStringList());

        qputenv("HF_HUB_CACHE", scratch.path("other").c_str());
        qputenv("HF_HUB_OFFLINE", "1");
        VERIFY_REFUSED(fetchHubModel(name_, {}), "HF_HUB_OFFLINE");
    }

    void aBrokenOrStoppedDownloadGoesOn_data() {
        QTest::addColumn<bool>("ignoresRanges");
        QTest::newRow("the server takes ranges") << false;
        QTest::newRow("the server ignores ranges") << true;
    }

    void aBrokenOrStoppedDownloadGoesOn() {
        QFETCH(bool, ignoresRanges);
        const Scratch scratch;
        LocalHub hub(source_, scratch.path());
        hub.cutsAt = 5000;
        VERIFY_REFUSED(fetchHubModel(name_, {}), "goes on where it stopped");
        hub.cutsAt = -1;
        hub.cutAfter = 5000;
        hub.stalls = true;
        const Control impatient([&] {
            for (const auto& blob :
                 std::filesystem::directory_iterator(scratch.path("hub/models--owner--name/blobs")))
                if (blob.file_size() == 10000)
                    return true;
            return false;
        });
        QVERIFY_THROWS_EXCEPTION(Stopped, fetchHubModel(name_, impatient));
        hub.cutAfter = -1;
        hub.ignoresRanges = ignoresRanges;
        QVERIFY(readFile(fetchHubModel(name_, {})) == readFile(source_ + "/model.safetensors"));
        QCOMPARE(hub.takeRequests().back(), "GET /store/model.safetensors 10000");
    }

    void aWrongChecksumKeepsNothing() {
        const Scratch scratch;
        LocalHub hub(source_, scratch.path());
        hub.corrupts = true;
        VERIFY_REFUSED(fetchHubModel(name_, {}), "checksum is wrong");
        hub.cutsAt = 5000;
        VERIFY_REFUSED(fetchHubModel(name_, {}), "connection failed");
        hub.corrupts = false;
        hub.cutsAt = -1;
        QVERIFY(readFile(fetchHubModel(name_, {})) == readFile(source_ + "/model.safetensors"));
    }

    void aCutConnectionIsTakenUpWhereItEnded() {
        const Scratch scratch;
        LocalHub hub(source_, scratch.path());
        hub.cutAfter = 2000;
        QVERIFY(fetchesTheWeights());
        const QStringList pieces = hub.takeRequests().filter("GET /store");
        QVERIFY(pieces.size() > 5);
        QCOMPARE(pieces[5], "GET /store/model.safetensors 10000");
    }

    void aBusyHubIsAskedAgainWhenItSays() {
        const Scratch scratch;
        LocalHub hub(source_, scratch.path());
        hub.busyAnswers = 1;
        hub.retryAfter = 7200;
        VERIFY_REFUSED(fetchHubModel(name_, {}), "120 minutes");
        QCOMPARE(hub.takeRequests().size(), 1);

        QString activity;
        const auto note = [&](const std::string& text, double) { activity = text.c_str(); };
        hub.busyAnswers = 1;
        hub.retryAfter = 500;
        const Control impatient([&] { return activity.contains("Asking again in 500 s"); }, note);
        QVERIFY_THROWS_EXCEPTION(Stopped, fetchHubModel(name_, impatient));
        QCOMPARE(hub.takeRequests().size(), 1);

        hub.busyAnswers = 2;
        hub.retryAfter = 1;
        QVERIFY(fetchesTheWeights());
        QCOMPARE(hub.takeRequests().filter("/api/").size(), 3);
    }

    void wholeAddressesAreFollowedOnlyWithinTheHub() {
        const Scratch scratch;
        LocalHub hub(source_, scratch.path());
        qputenv("HF_TOKEN", "secret");
        hub.redirect = LocalHub::Redirect::ToStore;
        VERIFY_REFUSED(fetchHubModel(name_, {}), "neither a checksum nor a size");
        QCOMPARE(hub.takeRequests().filter("/moved"), QStringList());
        hub.redirect = LocalHub::Redirect::WithinHub;
        QVERIFY(fetchesTheWeights());
        QCOMPARE(hub.takeRequests().filter("HEAD /moved").filter("model.safetensors secret").size(), 1);

        // Nothing is sent to these addresses.
        QVERIFY(hub::staysOnHost("https://hub.invalid/a", "https://HUB.invalid:443/b"));
        QVERIFY(hub::staysOnHost("http://hub.invalid/a", "https://hub.invalid/b"));
        for (const char* other : {"http://hub.invalid/b", "https://hub.invalid.other.invalid/b",
                                  "https://hub.invalid@other.invalid/b", "https://hub.invalid:8443/b", ""})
            QVERIFY2(!hub::staysOnHost("https://hub.invalid/a", other), other);
    }

    void aMirrorsOwnTagsAreChecked_data() {
        QTest::addColumn<int>("algorithm");
        QTest::addColumn<QByteArray>("form");
        QTest::addColumn<QString>("cause");
        const auto row = [](const char* name, int algorithm, const char* form, const char* cause) {
            QTest::newRow(name) << algorithm << QByteArray(form) << cause;
        };
        row("MD5", QCryptographicHash::Md5, "%", "checksum is wrong");
        row("plain SHA-1", QCryptographicHash::Sha1, "%", "checksum is wrong");
        row("named SHA-256", QCryptographicHash::Sha256, "sha256:%", "checksum is wrong");
        row("SHA-512", QCryptographicHash::Sha512, "%", "checksum is wrong");
        row("one tag for all files", QCryptographicHash::Md5, "../5f3a-1b2c", "size is wrong");
    }

    void aMirrorsOwnTagsAreChecked() {
        QFETCH(int, algorithm);
        QFETCH(QByteArray, form);
        QFETCH(QString, cause);
        const Scratch scratch;
        LocalHub hub(source_, scratch.path());
        hub.mirrorTag = [&](const QByteArray& contents) {
            const auto kind = static_cast<QCryptographicHash::Algorithm>(algorithm);
            return QByteArray(form).replace('%', QCryptographicHash::hash(contents, kind).toHex().toUpper());
        };
        hub.corrupts = true;
        VERIFY_REFUSED(fetchHubModel(name_, {}), cause);
        hub.corrupts = false;
        QVERIFY(fetchesTheWeights());
    }

    void linksMayLeadThroughTheCacheAndNoFurther() {
        namespace fs = std::filesystem;
        const Scratch scratch;
        const LocalHub hub(source_, scratch.path());
        const fs::path blob = fs::canonical(fetchHubModel(name_, {}));
        const auto moveBlobTo = [&](const std::string& place) {
            fs::rename(fs::canonical(blob), scratch.write(place, ""));
            fs::remove(blob);
            fs::create_symlink(scratch.path(place), blob);
        };
        const auto openByConfig = [&] {
            const fs::path config = fs::path(fetchHubModel(name_, {})).replace_filename("config.json");
            return companionPath(config, "model.safetensors");
        };
        for (const char* place : {"hub/blobs/ab/abcd", "hub/models--other--name/blobs/abcd"}) {
            moveBlobTo(place);
            QVERIFY(openByConfig().ends_with("/model.safetensors"));
            QCOMPARE(openStudy({.model = name_}).classifier.heads.size(), 1);
        }
        moveBlobTo("blobs/abcd");
        VERIFY_REFUSED(openByConfig(), "a link to a place outside");
    }

    void onnxServesWhereTheArchitectureIsUnknown() {
        const Scratch scratch;
        LocalHub hub(source_, scratch.path());
        hub.files["config.json"] = R"({"model_type": "beit", "id2label": {"0": "x", "1": "y", "2": "z"}})";
        VERIFY_REFUSED(fetchHubModel(name_, {}), "beit, is not one that Jostle builds");
        QVERIFY(hub.takeRequests().filter("safetensors").isEmpty());
        hub.files["onnx/model.onnx"] =
            QByteArray::fromStdString(readFile(fixture("models/onnx-vit/model.onnx")));
        hub.files["onnx/int8.onnx"] =
            QByteArray::fromStdString(readFile(fixture("models/int8-qdq/model.onnx")));
        QCOMPARE(openStudy({.model = name_ + "/onnx/int8.onnx"}).head().width, 4);
        QCOMPARE(openStudy({.model = name_}).head().classes[1], "y");
        hub.isDown = true;
        QCOMPARE(openStudy({.model = name_}).head().classes[1], "y");
    }

    void pyTorchsWeightsServeWhereThereAreNoSafetensors() {
        const Scratch scratch;
        LocalHub hub(source_, scratch.path());
        ModelFile notes;
        TorchWriter torch;
        const std::string state = torch.stateDict(readStateDict(source_, {}, notes));
        hub.files.remove("model.safetensors");
        hub.files["pytorch_model.bin"] =
            QByteArray::fromStdString(readFile(torch.saveZip(scratch, "weights.bin", state)));
        const Study study = openStudy({.model = name_});
        const Study expected = openStudy({.model = source_});
        QVERIFY(!hasWarning(study.warnings, "architecture-guessed"));
        const std::vector<float> input = randomTensor(expected.classifier.input().shape, 1).values;
        QCOMPARE(Session(study.classifier, {}).predict(input),
                 Session(expected.classifier, {}).predict(input));
        hub.isDown = true;
        QCOMPARE(openStudy({.model = name_}).modelHash, study.modelHash);
    }

    void wrongNamesAreExplained() {
        const Scratch scratch;
        LocalHub hub(source_, scratch.path());
        VERIFY_REFUSED(fetchHubModel("hub:owner/other", {}), "HF_TOKEN");
        VERIFY_REFUSED(fetchHubModel(name_ + "/none.onnx", {}), "no file none.onnx");
        for (const char* name : {"hub:resnet", "hub:../x", "hub:a/b c", "hub:a/b/../c", "hub:a/b@"})
            VERIFY_REFUSED(fetchHubModel(name, {}), "not a model's name");
        hub.isDown = true;
        VERIFY_REFUSED(fetchHubModel(name_, {}), "Check the network");
    }
};

JOSTLE_SUITE(hub, HubTest)
#include "hub_test.moc"
