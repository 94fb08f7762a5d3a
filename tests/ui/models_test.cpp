#include "formats/state_dict.h"
#include "support/local_hub.h"
#include "support/suite.h"
#include "support/support.h"
#include "ui/driver.h"

#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QTest>

using namespace jostle;
using namespace jostle::testing;

class ModelsTest : public QObject {
    Q_OBJECT

    Scratch scratch_;

private Q_SLOTS:
    void initTestCase() { Driver::prepare(scratch_.path("settings")); }

    void aHubModelArrivesWithPhotosAndCanBeStopped() {
        LocalHub hub(fixture("models/timm-resnet"), scratch_.path("hub"));
        Driver ui({.limit = 4});
        const auto get = [&] {
            ui.trigger("Get a model…");
            ui.type("hubName", "https://example.org/owner/name/tree/main");
        };
        ui.trigger("Get a model…");
        QCOMPARE(ui.find<QLineEdit>("hubName")->text(), "timm/mobilenetv2_100.ra_in1k");
        ui.click("hubGet");
        QVERIFY(ui.waitForMessage("Can't get timm/mobilenetv2_100.ra_in1k"));

        hub.cutAfter = 5000;
        hub.stalls = true;
        get();
        QVERIFY(QTest::qWaitFor([&] { return !hub.takeRequests().filter("GET /store").isEmpty(); }, 60000));
        QVERIFY(ui.waitForMessage("Downloading model.safetensors: 0.0 of"));
        ui.applyRemedy();
        QVERIFY(ui.waitForMessage("download was stopped") && ui.window.windowTitle().contains("Fashion"));

        hub.cutAfter = -1;
        get();
        QVERIFY(ui.settle() && ui.window.windowTitle().startsWith("name"));
        QCOMPARE(ui.window.document().study()->samples.name(0), "cat.jpg");
    }

    void weightsAloneGoIntoTheOpenModelAndComeOutAgain() {
        Driver ui({.limit = 4});
        const std::shared_ptr<const Study> original = ui.window.document().study();
        const std::string path = scratch_.path("noisy.safetensors");
        ui.trigger("Weights");
        ui.drag("noiseSlider", 0.05, 0.6, 2);
        ui.click("saveModel");
        ui.answerDialog(path);
        QVERIFY(ui.waitForMessage("Saved noisy.safetensors"));

        ui.drop({path});
        QVERIFY(ui.settle());
        VERIFY_CONTAINS(ui.window.windowTitle(), "Fashion CNN + noisy.safetensors");
        const Study& study = *ui.window.document().study();
        QCOMPARE(study.samples.size(), 4U);
        QVERIFY(study.network().weights().front()->values != original->network().weights().front()->values);

        ui.trigger("Open weights…");
        ui.answerDialog(scratch_.write("other.safetensors",
                                       encodeSafetensors({{"stray", study.network().weights().front()}})));
        QVERIFY(ui.waitForMessage("The model has no place for: stray."));
        QCOMPARE(ui.window.document().study()->request.weights, path);
    }

    void aCheckpointsStepAndEndsCanBeChanged() {
        Driver ui({.limit = 4});
        QVERIFY(!ui.find("step")->isVisible() && !ui.find("outputNodes")->isVisible());
        ui.drop({fixture("models/checkpoint-if")});
        QVERIFY(ui.settle() && ui.waitForMessage("from \"image\" to \"logits\""));
        QCOMPARE(ui.find<QComboBox>("step")->currentText(), "10");
        ui.choose("step", "9");
        ui.type("outputNodes", "Tanh");
        QVERIFY(ui.settle());
        QVERIFY(ui.window.document().study()->network().file().step == 9 &&
                ui.window.document().study()->head().width == 6);
        ui.type("outputNodes", "nothing");
        QVERIFY(ui.waitForMessage("no node \"nothing\"") &&
                ui.find<QLineEdit>("outputNodes")->text() == "Tanh");
        ui.trigger("Weights");
        VERIFY_CONTAINS(ui.find<QLabel>("ignoredTensors")->toolTip(), "linear/kernel/Adam");
    }
};

JOSTLE_SUITE(models, ModelsTest, QApplication)
#include "models_test.moc"
