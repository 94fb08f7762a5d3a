#include "support/toy_training.h"

#include "io/digest.h"
#include "support/onnx_builder.h"

#include <algorithm>

namespace jostle::testing {

std::string twoHeadLearner(const Scratch& scratch, bool withNormAndDropout) {
    OnnxBuilder net({-1, 1, 8, 8});
    std::string value = net.conv("x", {5, 1, 3, 3});
    if (withNormAndDropout)
        value = net.batchNorm(value, 5);
    value = net.node("Flatten", {net.node("AveragePool", {net.node("Tanh", {value})},
                                          {{"kernel_shape", Shape{2, 2}}, {"strides", Shape{2, 2}}})});
    if (withNormAndDropout)
        value = net.node("Dropout", {value, net.weight("ratio", {{}, {0.25F}})});
    net.node("Sigmoid", {net.dense(value, 45, 1)}, {}, "bright");
    net.node("Softmax", {net.dense(value, 45, 3)}, {}, "side");
    net.metadata("jostle.preprocess", "unit");
    return net.save(scratch.path(withNormAndDropout ? "normed.onnx" : "learner.onnx"), {"bright", "side"});
}

std::string learnablePictures(const Scratch& scratch, const std::string& name, size_t count, bool gaps) {
    std::string table = "file,bright,side,client\n";
    for (size_t index = 0; index < count; ++index) {
        Image image = randomImage(8, 8, 1, Digest().add(name).add(index).value());
        const size_t bright = index / 3 % 2;
        const size_t side = index % 3;
        for (size_t at = 0; at < image.pixels.size(); ++at)
            image.pixels[at] =
                0.2F * image.pixels[at] + 0.3F * static_cast<float>(bright) + (at % 8 / 3 == side ? 0.5F : 0);
        scratch.write(fmt::format("{}/{}.png", name, index), image);
        table += fmt::format("{}.png,{},{},{}\n", index, gaps && index % 3 == 0 ? "" : std::to_string(bright),
                             side,
                             index % 7 < 4   ? "north"
                             : index % 7 < 6 ? "east"
                                             : "west");
    }
    scratch.write(name + "/labels.csv", table);
    return scratch.path(name);
}

std::shared_ptr<const TrainingData> toyTrainingData(const Scratch& scratch, int threads,
                                                    bool withNormAndDropout) {
    return loadTrainingData(openStudy({.model = twoHeadLearner(scratch, withNormAndDropout),
                                       .data = {learnablePictures(scratch, "toy/train", 60)},
                                       .threads = threads}),
                            learnablePictures(scratch, "toy/test", 30));
}

bool sameWeights(const WeightSet& first, const WeightSet& second) {
    return std::ranges::equal(first, second,
                              [](const TensorPtr& a, const TensorPtr& b) { return a->values == b->values; });
}

} // namespace jostle::testing
