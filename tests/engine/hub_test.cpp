#include "io/files.h"
#include "study/hub_models.h"
#include "study/study.h"
#include "support/local_hub.h"
#include "support/suite.h"
#include "support/support.h"

#include <filesystem>

using namespace jostle;
using namespace jostle::testing;

class HubTest : public QObject {
    Q_OBJECT

    const std::string name_ = "hub:owner/name";
    const std::string source_ = fixture("models/timm-resnet");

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

    void aBrokenOrStoppedDownloadGoesOn() {
        for (const bool ignoresRanges : {false, true}) {
            const Scratch scratch;
            LocalHub hub(source_, scratch.path());
            hub.cutAfter = 5000;
            VERIFY_REFUSED(fetchHubModel(name_, {}), "goes on where it stopped");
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
    }

    void aWrongChecksumKeepsNothing() {
        const Scratch scratch;
        LocalHub hub(source_, scratch.path());
        hub.corrupts = true;
        VERIFY_REFUSED(fetchHubModel(name_, {}), "checksum is wrong");
        hub.cutAfter = 5000;
        VERIFY_REFUSED(fetchHubModel(name_, {}), "connection failed");
        hub.corrupts = false;
        hub.cutAfter = -1;
        QVERIFY(readFile(fetchHubModel(name_, {})) == readFile(source_ + "/model.safetensors"));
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
