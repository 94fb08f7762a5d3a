#include "experiments/training/training_run.h"
#include "support/suite.h"
#include "support/support.h"
#include "support/tfjs_builder.h"
#include "training/stated_terms.h"

#include <cmath>

using namespace jostle;
using namespace jostle::testing;

/// Training follows what a Keras model was saved with. The model is one dense layer with a zero bias, and its
/// samples are (1, 0) of class 0 and (0, 1) of class 1, so that a step can be worked out by hand.
class StatedTrainingTest : public QObject {
    Q_OBJECT

    struct Saved {
        std::string layer = R"("trainable": true)";
        std::string model = R"("trainable": true)";
        std::string compiled = "null";
        std::string activation = "softmax";
        std::vector<std::string> frozen;
    };

    Scratch scratch_;
    const std::vector<float> kernel_{0.5F, -1, 0, 2};

    TrainingJob jobFor(const Saved& saved) const {
        TfjsBuilder weights;
        weights.weight("d/kernel", {{2, 2}, kernel_});
        weights.weight("d/bias", {{2}, {0, 0}});
        const std::string topology = fmt::format(
            R"({{"class_name": "Sequential", "config": {{{}, "layers": [)"
            R"({{"class_name": "GaussianNoise", "config": {{"name": "hiss", "stddev": 1,)"
            R"( "batch_input_shape": [null, 2]}}}},)"
            R"({{"class_name": "Dense", "config": {{"name": "d", "activation": "{}", {}}}}}]}}}})",
            saved.model, saved.activation, saved.layer);
        const Study study = openStudy({.model = weights.save(scratch_, topology, saved.compiled),
                                       .data = {scratch_.write("rows.csv", "a,b,label\n1,0,0\n0,1,1\n")}});
        return {loadTrainingData(study, ""),
                {.training = {{"batch", 0}, {"lr", 1}, {"epochs", 1}}, .frozen = saved.frozen}};
    }

    /// The kernel after one step at a rate of 1.
    std::vector<float> kernelAfterStep(const Saved& saved) const {
        return runTraining(jobFor(saved)).weights.at(0)->values;
    }

    /// The same by hand, for a softmax whose target gives the wrong class the share `wrong`.
    std::vector<float> expectedKernel(double wrong = 0) const {
        std::vector<float> kernel = kernel_;
        for (size_t i = 0; i < kernel.size(); ++i) {
            const double share = 1 / (1 + std::exp(kernel_[i ^ 1] - kernel_[i]));
            const double target = i / 2 == i % 2 ? 1 - wrong : wrong;
            kernel[i] -= static_cast<float>((share - target) / 2);
        }
        return kernel;
    }

private Q_SLOTS:
    void frozenLayersStayUnlessThawed() {
        const std::string frozen = R"("trainable": false)";
        VERIFY_NEAR(relativeError(kernelAfterStep({}), expectedKernel()), 0, 1e-6);
        VERIFY_REFUSED(jobFor({.layer = frozen}), "freezes every layer");
        VERIFY_REFUSED(jobFor({.model = frozen}), "freezes every layer");
        QCOMPARE(kernelAfterStep({.layer = frozen, .frozen = {"!d/bias"}}), kernel_);
        VERIFY_NEAR(relativeError(kernelAfterStep({.layer = frozen, .frozen = {"!*"}}), expectedKernel()), 0,
                    1e-6);
    }

    void onlyKerasTwoKeepsACallInInference() {
        for (const std::string version : {"2.15.0", "3.10.0"}) {
            TfjsBuilder weights;
            for (const std::string part : {"gamma", "beta", "moving_mean", "moving_variance"})
                weights.weight("norm/" + part, {{2}, {1, 1}});
            const std::string topology =
                R"({"keras_version": )" + ('"' + version + '"') +
                R"(, "class_name": "Model", "config": {)"
                R"("input_layers": [["in", 0, 0]], "output_layers": [["norm", 0, 0]], "layers": [)"
                R"({"class_name": "InputLayer", "name": "in", "config": {"batch_input_shape": [null, 2]}},)"
                R"({"class_name": "BatchNormalization", "name": "norm", "config": {"axis": -1},)"
                R"("inbound_nodes": [[["in", 0, 0, {"training": false}]]]}]}})";
            const Parameters parameters(
                openStudy({.model = weights.save(scratch_, topology)}).classifier.network, {});
            QCOMPARE(parameters.learned().size(), 2);
            QCOMPARE(parameters.norms().empty(), version.starts_with("2."));
        }
    }

    void regularisersPullOnTheirTensor() {
        std::vector<float> expected = expectedKernel();
        const std::vector<float> signs{1, -1, 0, 1};
        for (size_t i = 0; i < expected.size(); ++i)
            expected[i] -= 0.125F * signs[i] + 2 * 0.25F * kernel_[i];
        const std::string penalty = R"({"class_name": "L1L2", "config": {"l1": 0.125, "l2": 0.25}})";
        VERIFY_NEAR(
            relativeError(kernelAfterStep({.layer = R"("kernel_regularizer": )" + penalty}), expected), 0,
            1e-6);
        VERIFY_NEAR(
            relativeError(kernelAfterStep({.layer = R"("bias_regularizer": )" + penalty}), expectedKernel()),
            0, 1e-6);
    }

    void labelsAreSmoothed() {
        const auto compiled = [](const std::string& loss) {
            return R"({"loss": {"class_name": )" + ('"' + loss + '"') +
                   R"(, "config": {"label_smoothing": 0.2}}})";
        };
        VERIFY_NEAR(relativeError(kernelAfterStep({.compiled = compiled("CategoricalCrossentropy")}),
                                  expectedKernel(0.1)),
                    0, 1e-6);

        // The binary loss is a mean over two samples and two sigmoids.
        std::vector<float> expected = kernel_;
        const std::vector<float> targets{0.9F, 0.1F, 0.1F, 0.9F};
        for (size_t i = 0; i < expected.size(); ++i)
            expected[i] -= (1 / (1 + std::exp(-kernel_[i])) - targets[i]) / 4;
        VERIFY_NEAR(relativeError(kernelAfterStep(
                                      {.compiled = compiled("BinaryCrossentropy"), .activation = "sigmoid"}),
                                  expected),
                    0, 1e-6);
    }

    void whatCannotBeAppliedIsNamed() {
        const std::string constrained = R"("kernel_constraint": {"class_name": "MaxNorm", "config": {}})";
        VERIFY_REFUSED(jobFor({.layer = constrained}), "\"d/kernel\" has the constraint MaxNorm");
        QCOMPARE(kernelAfterStep({.layer = constrained, .frozen = {"d/kernel"}}), kernel_);
        VERIFY_REFUSED(jobFor({.layer = R"("kernel_regularizer": {"class_name": "OrthogonalRegularizer"})"}),
                       "regulariser OrthogonalRegularizer");
        VERIFY_REFUSED(
            jobFor({.layer = R"("activity_regularizer": {"class_name": "L2", "config": {"l2": 0.1}})"}),
            "activity regulariser of \"d\"");
        VERIFY_REFUSED(
            jobFor(
                {.compiled =
                     R"({"loss": {"class_name": "CategoricalCrossentropy", "config": {"reduction": "sum"}}})"}),
            "\"reduction\"");
        const Warnings skipped = warningsAbout(jobFor({}).study().network().file().training);
        QCOMPARE(skipped.size(), 1);
        VERIFY_CONTAINS(QString::fromStdString(skipped[0].message), "hiss");
    }
};

JOSTLE_SUITE(stated_training, StatedTrainingTest)
#include "stated_training_test.moc"
