#include "formats/architectures/families.h"

// DenseNet, which has the same names in torchvision and in timm.
namespace jostle::architectures {
namespace {

std::string buildDenseNet(Layers& net) {
    // The files that torchvision downloads have "norm.1" for "norm1".
    const std::string dot = net.has("features.denseblock1.denselayer1.norm.1") ? "." : "";
    const auto step = [&](const std::string& module, const std::string& number, const std::string& value) {
        return net.conv(module + ".conv" + number, net.relu(net.norm(module + ".norm" + number, value)));
    };
    const auto layer = [](int stage, int index) {
        return numbered("features.denseblock{1}.denselayer{2}", stage, index);
    };
    const std::string first = dot + '1';
    const std::string second = dot + '2';
    std::string value =
        net.maxPool(net.relu(net.convNorm({"features.conv0", "features.norm0"}, Layers::input, 2)));
    for (int stage = 0; !net.layersIn(layer(stage, 1)).empty(); ++stage) {
        if (stage > 0)
            value = net.halve("AveragePool", step(numbered("features.transition{0}", stage), "", value));
        for (int index = 1; !net.layersIn(layer(stage, index)).empty(); ++index) {
            const std::string grown =
                step(layer(stage, index), second, step(layer(stage, index), first, value));
            value = net.emit.op("Concat", {value, grown}, {{"axis", int64_t{1}}});
        }
    }
    return net.classify("classifier", net.relu(net.norm("features.norm5", value)));
}

} // namespace

Match matchDenseNet(const Tensors& tensors) {
    if (!tensors.has("features.conv0") || tensors.kernel("features.conv0").at(2) != 7 ||
        tensors.layersIn("features.denseblock1").empty())
        return {};
    return {.family = "a DenseNet",
            .hidden = "its strides and its activation",
            .firstLayer = "features.conv0",
            .variants = {{"densenet", buildDenseNet}}};
}

} // namespace jostle::architectures
