#include "support/toy_studies.h"

#include "support/onnx_builder.h"

#include <map>

namespace jostle::testing {

std::vector<AttackChoice> everyAttack() {
    std::vector<AttackChoice> choices;
    for (const Attack& attack : allAttacks())
        for (const Norm* norm : attack.norms)
            choices.push_back({attack.name, norm, {}});
    return choices;
}

double ByNorm::of(const AttackChoice& attack) const {
    return std::map<const Norm*, double>{{linfNorm(), linf}, {l2Norm(), l2}, {l1Norm(), l1}, {l0Norm(), l0}}
        .at(attack.norm);
}

Study linearStudy(const Scratch& scratch, float margin, float gain, const std::vector<double>& deviation) {
    Tensor weights = Tensor::filled({64, 1}, gain);
    for (size_t i = 0; i < 64; i += 2)
        weights.values[i] = -gain;
    OnnxBuilder net({-1, 1, 8, 8});
    net.node("Sigmoid", {net.node("Gemm", {net.node("Flatten", {"x"}), net.weight("w", weights),
                                           net.weight("b", {{1}, {margin}})})});
    const Image grey{8, 8, 1, std::vector<float>(64, fromLevel(128)), randomImage(8, 8, 1, 0).pixels};
    return openStudy({.model = net.save(scratch.path("linear.onnx")),
                      .deviation = deviation,
                      .data = {scratch.write("grey.png", grey)}});
}

std::string featureModel(const Scratch& scratch, const std::vector<int64_t>& widths) {
    OnnxBuilder net({-1, widths.front()});
    std::string value = net.dense("x", widths[0], widths[1]);
    for (size_t layer = 2; layer < widths.size(); ++layer)
        value = net.dense(net.node("Relu", {value}), widths[layer - 1], widths[layer]);
    return net.save(scratch.path("mlp" + std::to_string(widths.front()) + ".onnx"));
}

std::string randomPictures(const Scratch& scratch, size_t count) {
    for (size_t index = 0; index < count; ++index)
        scratch.write("pictures/" + std::to_string(index) + ".png", randomImage(8, 8, 1, index));
    return scratch.path("pictures");
}

StudyRequest twoHeadRequest(const Scratch& scratch, size_t images) {
    OnnxBuilder net({-1, 1, 8, 8});
    const std::string flat = net.node("Flatten", {"x"});
    net.node("Sigmoid", {net.dense(flat, 64, 1)}, {}, "smile");
    net.node("Softmax", {net.dense(flat, 64, 3)}, {}, "mood");
    return {.model = net.save(scratch.path("two-heads.onnx"), {"smile", "mood"}),
            .preprocess = "symmetric",
            .data = {randomPictures(scratch, images)}};
}

} // namespace jostle::testing
