#include "formats/architectures/families.h"
#include "formats/pytorch/operators.h"

// torchvision's VGG, with or without batch norm.
namespace jostle::architectures {
namespace {

constexpr int64_t vggPooledSide = 7;

/// The layers of "features" are numbered, so a number without weights after a ReLU is a pooling.
std::string buildVgg(Layers& net) {
    constexpr int stages = 5;
    const auto layer = [](int index) { return numbered("features.{0}", index); };
    std::string value = Layers::input;
    int index = 0;
    for (int stage = 0; stage < stages; ++stage) {
        do {
            if (net.kernel(layer(index)).at(2) != 3)
                refuse("Its layer {} has another kernel than 3×3.", layer(index));
            value = net.conv(layer(index++), value);
            if (net.has(layer(index)))
                value = net.norm(layer(index++), value);
            value = net.relu(value);
        } while (net.has(layer(++index)));
        value = net.halve("MaxPool", value);
        ++index;
    }
    value = net.flatten(pytorch::adaptivePool(net.emit, value, {vggPooledSide, vggPooledSide}, false));
    for (const char* hidden : {"classifier.0", "classifier.3"})
        value = net.emit.dropout(net.relu(net.linear(hidden, value)), 0.5);
    return net.linear("classifier.6", value);
}

} // namespace

Match matchVgg(const Tensors& tensors) {
    if (!tensors.has("features.0") || !tensors.has("classifier.0") || !tensors.has("classifier.3") ||
        tensors.kernel("classifier.0").at(1) % (vggPooledSide * vggPooledSide) != 0)
        return {};
    return {.family = "torchvision's VGG",
            .hidden = "its pooling and its activation",
            .firstLayer = "features.0",
            .variants = {{"vgg", buildVgg}}};
}

} // namespace jostle::architectures
