#include "experiments/check/requirement.h"
#include "experiments/worst_bits/worst_bits.h"
#include "noise/number_format.h"
#include "project/project_format.h"
#include "support/suite.h"
#include "support/toy_studies.h"

#include <algorithm>
#include <cmath>

using namespace jostle;
using namespace jostle::testing;

namespace {

struct PlainScore {
    double loss = 0;
    double accuracy = 0;
};

/// Runs the first samples one by one. The toy has no labels, so its own clean answers stand in for them.
PlainScore plainScoreOf(const Study& study, const WeightSet& weights, size_t samples) {
    Session clean(study.classifier, {});
    Session session(study.classifier, {});
    session.setWeights(weights);
    PlainScore score;
    for (size_t sample = 0; sample < samples; ++sample) {
        const std::vector<float> pixels = study.samples.image(sample).pixels;
        const int label = study.head().predictedClass(clean.predict(pixels)[0]);
        const std::vector<float> logits = session.predict(pixels)[0];
        score.loss += study.head().loss(logits, static_cast<float>(label));
        score.accuracy += study.head().predictedClass(logits) == label ? 1 : 0;
    }
    score.accuracy /= static_cast<double>(samples);
    return score;
}

WeightSet withWeightAt(WeightSet weights, size_t tensor, size_t index, float value) {
    Tensor changed = *weights[tensor];
    changed.values[index] = value;
    weights[tensor] = std::make_shared<const Tensor>(changed);
    return weights;
}

/// Takes one round of the search as its definition reads, with finite differences for the gradient.
BitFlip nextFlipByDefinition(const Study& study, const WeightSet& weights, size_t samples) {
    const Graph& graph = study.network().graph();
    BitFlip worst;
    double highestLoss = 0;
    for (const size_t tensor : NoiseChoice().select(graph)) {
        const auto lossAt = [&](size_t index, float value) {
            return plainScoreOf(study, withWeightAt(weights, tensor, index, value), samples).loss;
        };
        const float step = largestMagnitude(*study.network().weights()[tensor]) / 127;
        BitFlip steepest;
        double greatestGain = 0;
        for (size_t index = 0; index < weights[tensor]->values.size(); ++index) {
            const float value = weights[tensor]->values[index];
            const double slope = (lossAt(index, value + 1e-3F) - lossAt(index, value - 1e-3F)) / 2e-3;
            for (int bit = 0; bit < 8; ++bit) {
                const float after =
                    step * static_cast<float>(static_cast<int8_t>(std::lrint(value / step) ^ 1 << bit));
                if (slope * (after - value) > greatestGain) {
                    greatestGain = slope * (after - value);
                    steepest = {graph.weights[tensor].name, index, bit, value, after};
                }
            }
        }
        if (const double loss = lossAt(steepest.index, steepest.after); loss > highestLoss) {
            highestLoss = loss;
            worst = steepest;
        }
    }
    return worst;
}

} // namespace

class WorstBitsTest : public QObject {
    Q_OBJECT

    static constexpr size_t rows = 40;
    Scratch scratch_;
    Study study_ = openToy(2);
    const WorstBitsRequest request_{.until = 0, .most = 3, .searchSamples = 32, .trials = 2};

    Study openToy(int threads) const {
        std::string table = "a,b,c\n";
        const std::vector<float> values = randomTensor({rows, 3}, 1, 2).values;
        for (size_t at = 0; at < values.size(); at += 3)
            table += fmt::format("{},{},{}\n", values[at], values[at + 1], values[at + 2]);
        return openStudy({.model = featureModel(scratch_, {3, 4, 3}),
                          .data = {scratch_.write("rows.csv", table)},
                          .threads = threads});
    }

private Q_SLOTS:
    void eachFlipIsTheDefinitionsAndHasItsAccuracy() {
        const WorstBits result = worstBits(study_, request_);
        QCOMPARE(result.flips.size(), 3U);
        QCOMPARE(result.curve.clean, 1.0);
        for (size_t count = 0; count <= result.flips.size(); ++count) {
            const WeightSet weights = weightsAfter(study_, request_, std::span(result.flips).first(count));
            QCOMPARE(result.curve.points[count].value, plainScoreOf(study_, weights, rows).accuracy);
            if (count == result.flips.size())
                break;
            const BitFlip expected = nextFlipByDefinition(study_, weights, request_.searchSamples);
            QCOMPARE(result.flips[count].tensor, expected.tensor);
            QCOMPARE(result.flips[count].index, expected.index);
            QCOMPARE(result.flips[count].bit, expected.bit);
            QCOMPARE(result.flips[count].before, expected.before);
            QCOMPARE(result.flips[count].after, expected.after);
        }
        QCOMPARE(result.random.points.back().x, 3.0);
        QCOMPARE_GT(result.random.points.back().value, result.curve.points.back().value);
    }

    void itStopsAtTheAccuracyAndKeepsToItsTensors() {
        const WorstBits whole = worstBits(study_, request_);
        WorstBitsRequest request = request_;
        request.until = whole.curve.points[1].value;
        QCOMPARE(worstBits(study_, request).flips.size(), 1U);
        request.until = 1;
        QCOMPARE(worstBits(study_, request).flips.size(), 0U);

        const Graph& graph = study_.network().graph();
        for (const size_t tensor : NoiseChoice().select(graph)) {
            request = {.tensors = {graph.weights[tensor].name}, .until = 0, .most = 2, .trials = 0};
            const WorstBits result = worstBits(study_, request);
            QCOMPARE(std::ranges::count(result.flips, request.tensors[0], &BitFlip::tensor), 2);
            QCOMPARE(measureChange(study_.network().weights(), weightsAfter(study_, request, result.flips))
                         .tensors,
                     1U);
            QVERIFY(result.random.isEmpty());
        }
        VERIFY_REFUSED(worstBits(study_, {.tensors = {"none*"}}), "none*");
        VERIFY_REFUSED(worstBits(study_, {.most = 0}), "most");
    }

    void threadsAndFilesKeepTheResult() {
        const Experiment done = Experiment{study_.request, Run<WorstBitsKind>{request_}}.computed(study_, {});
        QCOMPARE(done.computed(openToy(1), {}).json(study_).dump(), done.json(study_).dump());
        const std::string stored = encodeProject({.experiments = {done}});
        QCOMPARE(Json::parse(stored)["version"].get<int>(), 4);
        Experiment reopened = decodeProject(stored).first.experiments.at(0);
        QCOMPARE(reopened.json(study_).dump(), done.json(study_).dump());
        reopened.as<WorstBitsKind>()->result->flips[0].index = 1000;
        VERIFY_REFUSED(reopened.validate(study_), "list of flips");
    }

    void aRequirementTakesTheLowestAccuracy() {
        const Curve curve = worstBits(study_, {.until = 0, .most = 2, .trials = 0}).curve;
        const Measurement measured =
            readGauge("bits@2").measure({.study = study_, .onProgress = [](double) {}});
        QCOMPARE(measured.value, std::ranges::min(curve.points, {}, &CurvePoint::value).value);
        VERIFY_REFUSED(readGauge("bits"), "bits@10");
        VERIFY_REFUSED(readGauge("bits@1.5"), "whole number");
        VERIFY_REFUSED(readGauge("bits:fp16@2"), "tensors=");
        VERIFY_REFUSED(readGauge("bits:tensors=none*@2").validate(study_), "none*");
    }
};

JOSTLE_SUITE(worst_bits, WorstBitsTest)
#include "worst_bits_test.moc"
