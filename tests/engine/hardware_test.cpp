#include "experiments/bit_map/bit_map.h"
#include "experiments/common/perturber.h"
#include "experiments/evaluation/evaluation.h"
#include "experiments/fewest_bits/fewest_bits.h"
#include "experiments/noise/noise_curve.h"
#include "experiments/training/training_data.h"
#include "exports/saved_model.h"
#include "model/hidden_activations.h"
#include "noise/edits.h"
#include "noise/rules.h"
#include "project/project_format.h"
#include "study/on_hardware.h"
#include "support/onnx_builder.h"
#include "support/suite.h"
#include "support/toy_studies.h"

#include <algorithm>
#include <bit>
#include <set>

using namespace jostle;
using namespace jostle::testing;

class HardwareTest : public QObject {
    Q_OBJECT

    Scratch scratch_;
    const Study study_ = openStudy({.limit = 24, .threads = 1});
    const Graph& graph_ = study_.network().graph();
    const WeightSet& weights_ = study_.network().weights();

    static double accuracyOf(const Study& study) { return evaluate(study).heads[0].metrics.at("accuracy"); }

    static std::vector<float> logitsOf(const Study& study, size_t sample = 0) {
        return Session(study.classifier, {}).predict(study.samples.image(sample).pixels)[0];
    }

    /// Returns the bits of each word of a tensor that differ after the rule.
    std::vector<uint32_t> faultsIn(size_t tensor, const std::string& rule) const {
        const WeightSet after = applyRules(graph_, weights_, {rule}, 0);
        const WordCodec codec(formatIn(NoiseRule::parse(rule).noise.settings), *weights_[tensor]);
        std::vector<uint32_t> faults(weights_[tensor]->values.size());
        for (size_t i = 0; i < faults.size(); ++i)
            faults[i] = codec.encode(weights_[tensor]->values[i]) ^ codec.encode(after[tensor]->values[i]);
        return faults;
    }

    /// Makes a study of a model that applies `hidden` between two dense layers, to one grey 8×8 picture each.
    Study between(const std::function<std::string(OnnxBuilder&, const std::string&)>& hidden) const {
        OnnxBuilder model({1, 1, 8, 8});
        const std::string inner = hidden(model, model.dense(model.node("Flatten", {"x"}), 64, 6));
        model.node("Tanh", {model.dense(inner, 6, 3)});
        return openStudy({.model = model.save(scratch_.path("between.onnx")),
                          .preprocess = "unit",
                          .data = {randomPictures(scratch_, 6)}});
    }

private Q_SLOTS:
    void rulesApplyInOrderAndLeaveTheRestAlone() {
        const Study ruled = onHardware(study_, {{"conv1.weight=shift:1", "conv1.w*=prune:50%"}});
        const std::vector<float>& values = ruled.network().weights()[0]->values;
        QCOMPARE(std::ranges::count(values, 0.0F), std::ssize(values) / 2);
        QVERIFY(ruled.network().weights()[2] == weights_[2]);
        QVERIFY(ruled.network().compiled({}).plan == study_.network().compiled({}).plan);
        QCOMPARE(logitsOf(ruled), logitsOf(openStudy(ruled.request)));
        QVERIFY(logitsOf(ruled) != logitsOf(study_));
        QCOMPARE(modelTitle(ruled.request), "Fashion CNN with 2 rules");

        const Study plain = onHardware(ruled, {});
        QVERIFY(plain.classifier.network == study_.classifier.network);
        QVERIFY(plain.assumptions == study_.assumptions);
        QVERIFY(openStudy(study_.request, {}, &ruled).classifier.network == study_.classifier.network);
    }

    void anInt8NeverHidesAWeightThatItCannotHold() {
        const Study dead =
            openStudy({.limit = 4, .hardware = {.edits = {"conv1.weight[3,0,0,2]=flip:30,format=fp32"}}});
        QVERIFY(hasWarning(dead.warnings, "non-finite-weight"));
        VERIFY_REFUSED(Perturber(dead, {"bitflip"}, 0, 0).at(1e-6), "can't be stored as int8");
        VERIFY_REFUSED(
            openStudy({.limit = 4,
                       .hardware = {.edits = {"conv1.weight[0,0,0,0]=5", "conv1.weight[0,0,0,0]=flip:0"}}}),
            "int8 can't hold");
        VERIFY_REFUSED(FewestBitsKind::validate(dead, {}), "can't run with edits");
    }

    void rulesStayFixedUnderASweep() {
        const Study ruled = onHardware(study_, {{"role:kernel=quantize:2"}});
        const Curve swept = noiseCurve(study_, {{"quantize"}, {2}, 1});
        const Curve under = noiseCurve(ruled, {{}, {0, 1e-9}, 2});
        QVERIFY(swept.points[0].value < swept.clean);
        QCOMPARE(under.clean, swept.points[0].value);
        QCOMPARE(under.points[1].value, swept.points[0].value);
    }

    void aRandomRuleFollowsItsSeedAndNotItsNeighbours() {
        const std::string rule = "conv2.weight=gaussian:0.1";
        const std::vector<float> drawn = applyRules(graph_, weights_, {rule}, 1)[2]->values;
        QCOMPARE(applyRules(graph_, weights_, {"conv1.*=uniform:0.1", rule}, 1)[2]->values, drawn);
        QVERIFY(applyRules(graph_, weights_, {rule}, 2)[2]->values != drawn);
        QVERIFY(NoiseTrial(graph_, weights_, {}, 1, 0).at(0.1)[2]->values != drawn);
    }

    void textsSurviveAndMistakesAreNamed() {
        for (const std::string rule : {"role:bias=pcm:3600,compensation=0", "a/b:0=bitflip:0,format=bf16"})
            QCOMPARE(NoiseRule::parse(rule).text(), rule);
        for (const std::string edit : {"a[1][2,:]=-0.5", "b[]=flip:14,format=fp16"})
            QCOMPARE(WeightEdit::parse(edit).text(), edit);
        VERIFY_REFUSED(onHardware(study_, {{"nothing*=prune:0.5"}}), "\"nothing*=prune:0.5\"");
        VERIFY_REFUSED(NoiseRule::parse("conv1.weight"), "TENSORS=NOISE:LEVEL");
        VERIFY_REFUSED(NoiseRule::parse("*=quantize:1"), "from 2 to 16");
        VERIFY_REFUSED(NoiseRule::parse("*=worst-case:0.1"), "only be swept");
        VERIFY_REFUSED(NoiseRule::parse("*=prune:0.1,format=fp16"), "no setting \"format\"");
        VERIFY_REFUSED(onHardware(study_, {{"*=bitflip:0.1,lowest_bit=8"}}), "No bit can fail");
        VERIFY_REFUSED(onHardware(study_, {.edits = {"conv1.bias[999]=0"}}), "index 999 is out of range");
        VERIFY_REFUSED(onHardware(study_, {.edits = {"conv1.bias[0,0]=0"}}), "2 indices");
        VERIFY_REFUSED(onHardware(study_, {.edits = {"conv*[0]=0"}}), "an edit is for one");
        VERIFY_REFUSED(WeightEdit::parse("w[0]=flip:8"), "from 0 to 7");
        VERIFY_REFUSED(WeightEdit::parse("w[-1]=0"), "whole number");
        VERIFY_REFUSED(onHardware(study_, {.activationBits = 40}), "from 1 to 16");
        VERIFY_REFUSED(loadTrainingData(onHardware(study_, {{"*=prune:0.1"}}), ""), "*=prune:0.1");
    }

    void editsReachOneWeightAFilterOrAChannel() {
        const Graph graph{.weights = {{"w", {2, 3}}}};
        const WeightSet weights{std::make_shared<const Tensor>(Tensor{{2, 3}, {1, 2, 3, 4, 5, 127}})};
        const auto after = [&](const std::vector<std::string>& edits) {
            return applyEdits(graph, weights, edits)[0]->values;
        };
        QCOMPARE(after({"w[1,0]=0.5"}), (std::vector<float>{1, 2, 3, 0.5, 5, 127}));
        QCOMPARE(after({"w[0]=0"}), (std::vector<float>{0, 0, 0, 4, 5, 127}));
        QCOMPARE(after({"w[:,1]=0"}), (std::vector<float>{1, 0, 3, 4, 0, 127}));
        QCOMPARE(after({"w[1,2]=0", "w[0,0]=flip:7"}), (std::vector<float>{-127, 2, 3, 4, 5, 0}));
        QCOMPARE(after({"w[0,1]=flip:15,format=fp16"})[1], -2.0F);
        QCOMPARE(after({"w[0,1]=flip:7,format=bf16"})[1], 4.0F);
        QCOMPARE(after({"w[0,1]=flip:22,format=fp32"})[1], 3.0F);
        QVERIFY(WeightEdit::indexOf({2, 3}, 5) == (WeightEdit::Index{1, 2}));
    }

    void eachChannelGetsItsOwnStep() {
        const auto tensor = std::make_shared<const Tensor>(Tensor{{2, 2}, {1, 0.7F, 100, 20}});
        const auto rounded = [&](size_t axis) {
            return channelQuantisation().draw(tensor, RandomKey(0), {}, {.filterAxis = axis})(2).values;
        };
        QCOMPARE(rounded(0), (std::vector<float>{1, 1, 100, 0}));
        QCOMPARE(rounded(1), (std::vector<float>{0, 0, 100, 20}));
    }

    void faultsKeepToTheirBitsAndTheirCount() {
        for (const uint32_t fault : faultsIn(0, "*=bitflip:1,format=bf16,lowest_bit=2,highest_bit=3"))
            QCOMPARE(fault, 0b1100U);
        int flips = 0;
        for (const size_t tensor : {0U, 1U, 2U, 3U})
            for (const uint32_t fault : faultsIn(tensor, "conv*=bitflip-count:700"))
                flips += std::popcount(fault);
        QCOMPARE(flips, 700);

        const WeightSet stuck =
            applyRules(graph_, weights_,
                       {"conv1.weight=stuck-at:1,ones=0", "conv1.bias=stuck-at:1,ones=1,lowest_bit=7"}, 0);
        QCOMPARE(largestMagnitude(*stuck[0]), 0.0F);
        QVERIFY(std::ranges::max(stuck[1]->values) < 0);
        // A stuck cell holds the right value half of the time.
        double wrong = 0;
        const std::vector<uint32_t> faults = faultsIn(2, "conv2.weight=stuck-at:0.2");
        for (const uint32_t fault : faults)
            wrong += std::popcount(fault);
        VERIFY_NEAR(wrong / 8 / static_cast<double>(faults.size()), 0.1, 0.01);
    }

    void anOverflowBehindAReluCountsAsWrong() {
        const Study broken =
            onHardware(study_, {.edits = {"conv1.bias[0]=-1.5", "conv1.bias[0]=flip:30,format=fp32"}});
        QVERIFY(std::isnan(broken.network().weights()[1]->values[0]));
        QCOMPARE(accuracyOf(broken), 0.0);
        QVERIFY(hasWarning(evaluate(broken).warnings, "non-finite-output"));
        QCOMPARE(noiseCurve(broken, {{}, {0.01}, 1}).points[0].value, 0.0);
        QCOMPARE(
            accuracyOf(onHardware(broken, {.edits = broken.request.hardware.edits, .activationBits = 8})),
            0.0);
    }

    void samplesWithoutLabelsAreScoredAgainstTheLoadedModel() {
        const Study study =
            between([](OnnxBuilder& model, const std::string& x) { return model.node("Relu", {x}); });
        const std::string bias = study.network().graph().weights.back().name;
        double agreement = 0;
        for (const int only : {0, 1, 2})
            agreement += accuracyOf(
                onHardware(study, {.edits = {bias + "[]=-50", fmt::format("{}[{}]=50", bias, only)}}));
        VERIFY_NEAR(agreement, 1, 1e-9);
    }

    void aSpelledOutActivationIsRoundedOnceAndTheLastOneNot() {
        const Study swish = between([](OnnxBuilder& model, const std::string& x) {
            return model.node("Mul", {x, model.node("Sigmoid", {x})}, {}, "swish");
        });
        const std::vector<HiddenActivation> found = hiddenActivationsOf(swish.network().graph());
        QCOMPARE(found.size(), 1U);
        QVERIFY(found[0].value.starts_with("swish"));
        QVERIFY(!found[0].startsAtZero);

        const Study rounded = onHardware(swish, {.activationBits = 2});
        QVERIFY(hasWarning(rounded.warnings, "few-range-samples"));
        Session session(rounded.classifier, {.inputGradient = true, .watched = found[0].value});
        std::set<float> levels;
        for (size_t sample = 0; sample < rounded.samples.size(); ++sample) {
            session.predict(rounded.samples.image(sample).pixels);
            levels.insert(session.executor().watched().begin(), session.executor().watched().end());
        }
        QVERIFY(levels.size() > 1);
        QVERIFY(levels.size() <= 4);
        std::vector<float> gradient(64);
        session.backward(0, std::vector<float>{1, 1, 1}, gradient);
        QVERIFY(std::ranges::count(gradient, 0.0F) < 64);
        VERIFY_REFUSED(
            onHardware(between([](OnnxBuilder&, const std::string& x) { return x; }), {.activationBits = 4}),
            "no activation");
    }

    void activationNoiseIsKeyedByTheSample() {
        const Study noisy = onHardware(study_, {.activationNoise = 0.3});
        QVERIFY(relativeError(logitsOf(noisy), logitsOf(study_)) > 1e-3);
        QVERIFY(logitsOf(onHardware(noisy, {.activationNoise = 0.3, .seed = 1})) != logitsOf(noisy));
        Session batch(noisy.classifier, {.batch = 2});
        batch.setInput(0, noisy.samples.image(5).pixels);
        batch.setInput(1, noisy.samples.image(0).pixels);
        batch.forward();
        QVERIFY(relativeError(batch.logits(0, 1), logitsOf(noisy)) < 1e-4);
        VERIFY_REFUSED(saveModel(noisy, weights_, scratch_.path("noisy.onnx")), "--activation-noise");
    }

    void aSavedModelCarriesTheRulesAndTheRounding() {
        const Study ruled = onHardware(study_, {{"conv*=quantize-channel:3"}, {"conv1.weight[0]=0"}, 3});
        saveModel(ruled, ruled.network().weights(), scratch_.path("ruled.onnx"));
        const Study saved =
            openStudy({.model = scratch_.path("ruled.onnx"), .data = {"sample:fashion"}, .limit = 1});
        QVERIFY(relativeError(logitsOf(saved), logitsOf(ruled)) < 1e-4);
        VERIFY_REFUSED(saveModel(ruled, weights_, scratch_.path("ruled.safetensors")), "--activation-bits");
    }

    void newSettingsStayOutOfOlderRequests() {
        const Project project{.experiments = {{.run = Run<NoiseKind>{{{"bitflip"}, {0.1}}}}}};
        const std::string text = encodeProject(project);
        QCOMPARE(text.find("lowest_bit"), std::string::npos);
        QCOMPARE(text.find("rules"), std::string::npos);
    }

    void aCellOfTheBitMapIsThatFaultAlone() {
        const BitMapRequest request{
            {"bitflip", {{"format", 1}, {"lowest_bit", 13}}, {"conv*.weight"}}, 0.2, 1};
        QCOMPARE(mappedBits(request), (std::vector{15, 14, 13}));
        const AccuracyMap map = BitMapKind::compute(study_, request, {}, {});
        const NoiseChoice sign{"bitflip", {{"format", 1}, {"lowest_bit", 15}}, {"conv2.weight"}};
        QCOMPARE(map.at(1, 0).value().mean, noiseCurve(study_, {sign, {0.2}, 1}).points[0].value);
        QVERIFY(map.at(1, 1).value().mean < map.clean - 0.3);
        VERIFY_REFUSED(BitMapKind::validate(study_, {{"gaussian"}}), "no bit positions");
    }

    void theFewestBitsAreConfirmedAndBecomeRules() {
        const FewestBitsRequest request{.allowedLoss = 0.2, .tensors = {"conv*.weight"}};
        const BitWidths widths = findFewestBits(study_, request);
        const WidthScore confirmation = widths.confirmation.value();
        QCOMPARE(widths.search.samples, 12U);
        QCOMPARE(confirmation.samples, 12U);
        QVERIFY(widths.search.before - widths.search.after <= 0.2);
        QVERIFY(std::ranges::max(widths.bits) < 8);
        VERIFY_NEAR(accuracyOf(onHardware(study_, {rulesOf(study_, request, widths)})),
                    (widths.search.after + confirmation.after) / 2, 1e-9);

        const size_t kernels = weights_[0]->values.size() + weights_[2]->values.size();
        const ModelSize size = sizeOf(study_, request, {.bits = {8, 8}});
        QCOMPARE(size.bytes, size.fp32Bytes - 3 * kernels + 8);
    }
};

JOSTLE_SUITE(hardware, HardwareTest)
#include "hardware_test.moc"
