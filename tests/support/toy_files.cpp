#include "support/toy_files.h"

#include "data/tables/npy.h"
#include "experiments/evaluation/evaluation.h"
#include "support/torch_files.h"

namespace jostle::testing {

std::string pixelLogits(OnnxBuilder& net, int64_t classes, float gain, std::vector<float> biases,
                        const std::string& input) {
    Tensor kernel = Tensor::filled({64, classes}, 0);
    for (int64_t index = 0; index < classes; ++index)
        kernel.values[static_cast<size_t>(index * classes + index)] = gain;
    biases.resize(static_cast<size_t>(classes), 0);
    return net.node("Gemm", {net.node("Flatten", {input}), net.weight("kernel", kernel),
                             net.weight("bias", {{classes}, biases})});
}

std::string pixelModel(const Scratch& scratch, int64_t classes, float gain,
                       const std::vector<float>& biases) {
    OnnxBuilder net({-1, 1, 8, 8});
    pixelLogits(net, classes, gain, biases);
    return net.save(scratch.path("pixels.onnx"));
}

Image imageWithBright(const std::vector<int>& pixels, float brightness) {
    Image image{8, 8, 1, std::vector<float>(64, fromLevel(51)), {}, true};
    for (const int pixel : pixels)
        image.pixels[static_cast<size_t>(pixel)] = fromLevel(toLevel(brightness));
    return image;
}

std::string labelledFolder(const Scratch& scratch, const std::string& name, const std::vector<int>& shown,
                           const std::vector<int>& labels) {
    std::string table = "file,label\n";
    for (size_t index = 0; index < shown.size(); ++index) {
        scratch.write(fmt::format("{}/i{}.png", name, index), imageWithBright({shown[index]}));
        table += fmt::format("i{}.png,{}\n", index, labels[index]);
    }
    scratch.write(name + "/labels.csv", table);
    return scratch.path(name);
}

std::string writeArchive(const Scratch& scratch, const std::string& name,
                         const std::map<std::string, Tensor>& arrays) {
    std::map<std::string, std::string> entries;
    for (const auto& [array, tensor] : arrays)
        entries[array + ".npy"] = encodeNpy(tensor);
    return writeZip(scratch, name, entries);
}

QString assumed(const Study& study, std::string_view name) {
    const auto found = std::ranges::find(study.assumptions, name, &Assumption::name);
    if (found == study.assumptions.end())
        return "none";
    return QString::fromStdString(fmt::format("{} ({})", found->value, nameOf(found->source)));
}

QString warningText(const Warnings& warnings, std::string_view code) {
    const auto found = std::ranges::find(warnings, code, &Warning::code);
    return found == warnings.end() ? QString() : QString::fromStdString(found->message);
}

double accuracyOf(const Study& study) {
    return evaluate(study).heads[study.headIndex].metrics.at("accuracy");
}

} // namespace jostle::testing
