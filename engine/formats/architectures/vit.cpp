#include "formats/architectures/families.h"

#include <algorithm>
#include <cmath>
#include <regex>

// The Vision Transformer that classifies by its class token.
namespace jostle::architectures {
namespace {

struct VitNames {
    std::string patches;
    std::string classToken;
    std::string positions;
    std::string_view block;
    std::string firstNorm;
    /// This is one layer that gives the query, the key and the value side by side, or one layer for each.
    std::vector<std::string> inputs;
    char inputSeparator = '.';
    std::string output;
    std::string secondNorm;
    std::string expansion;
    std::string projection;
    std::string lastNorm;
    std::string classifier;
    float epsilon = 1e-6F;
};

VitNames torchvisionVitNames(const Tensors& tensors) {
    // The files that torchvision downloads have the older names.
    const bool isOlder = tensors.has("encoder.layers.encoder_layer_0.mlp.linear_1");
    return {.patches = "conv_proj",
            .classToken = "class_token",
            .positions = "encoder.pos_embedding",
            .block = "encoder.layers.encoder_layer_{0}",
            .firstNorm = ".ln_1",
            .inputs = {".self_attention.in_proj"},
            .inputSeparator = '_',
            .output = ".self_attention.out_proj",
            .secondNorm = ".ln_2",
            .expansion = isOlder ? ".mlp.linear_1" : ".mlp.0",
            .projection = isOlder ? ".mlp.linear_2" : ".mlp.3",
            .lastNorm = "encoder.ln",
            .classifier = "heads.head"};
}

VitNames transformersVitNames(const Tensors& tensors) {
    VitNames names{
        .patches = "vit.embeddings.patch_embeddings.projection",
        .classToken = "vit.embeddings.cls_token",
        .positions = "vit.embeddings.position_embeddings",
        .block = "vit.encoder.layer.{0}",
        .firstNorm = ".layernorm_before",
        .inputs = {".attention.attention.query", ".attention.attention.key", ".attention.attention.value"},
        .output = ".attention.output.dense",
        .secondNorm = ".layernorm_after",
        .expansion = ".intermediate.dense",
        .projection = ".output.dense",
        .lastNorm = "vit.layernorm",
        .classifier = "classifier",
        .epsilon = 1e-12F};
    // Version 5 saves under the names above, but its state dict has these.
    if (tensors.has("vit.layers.0.layernorm_before")) {
        names.block = "vit.layers.{0}";
        names.inputs = {".attention.q_proj", ".attention.k_proj", ".attention.v_proj"};
        names.output = ".attention.o_proj";
        names.expansion = ".mlp.fc1";
        names.projection = ".mlp.fc2";
    }
    return names;
}

VitNames vitNamesIn(const Tensors& tensors) {
    if (tensors.has("conv_proj"))
        return torchvisionVitNames(tensors);
    if (!tensors.has("patch_embed.proj"))
        return transformersVitNames(tensors);
    return {.patches = "patch_embed.proj",
            .classToken = "cls_token",
            .positions = "pos_embed",
            .block = "blocks.{0}",
            .firstNorm = ".norm1",
            .inputs = {".attn.qkv"},
            .output = ".attn.proj",
            .secondNorm = ".norm2",
            .expansion = ".mlp.fc1",
            .projection = ".mlp.fc2",
            .lastNorm = "norm",
            .classifier = "head"};
}

struct Vit {
    int64_t heads = 0;
    std::string activation = "gelu";
    std::optional<float> epsilon;
    double dropout = 0;

    std::string operator()(Layers& net) const {
        const VitNames names = vitNamesIn(net);
        net.epsilon = epsilon.value_or(names.epsilon);
        std::string value = net.emit.dropout(embed(net, names), dropout);
        for (int index = 0; net.has(numbered(names.block, index) + names.firstNorm); ++index) {
            const std::string block = numbered(names.block, index);
            const std::string attended =
                attend(net, names, block, net.layerNorm(block + names.firstNorm, value));
            const std::string firstBranch = branch(net, block + ".ls1.gamma", attended);
            value = net.add(firstBranch, value);
            const std::string expanded =
                net.linear(block + names.expansion, net.layerNorm(block + names.secondNorm, value));
            const std::string mixed =
                net.linear(block + names.projection, net.activate(activation, expanded));
            const std::string secondBranch = branch(net, block + ".ls2.gamma", mixed);
            value = net.add(secondBranch, value);
        }
        return net.linear(names.classifier,
                          net.layerNorm(names.lastNorm, net.flatten(net.emit.slice(value, 1, 0, 1))));
    }

    static std::string embed(Layers& net, const VitNames& names) {
        formats::Emitter& emit = net.emit;
        std::string value = emit.transpose(net.patches(names.patches, Layers::input), {0, 2, 3, 1});
        value = emit.reshape(value, {0, -1, emit.shape(value).back()});
        const std::string positions = net.tensor(names.positions);
        const auto withToken = [&](const std::string& tokens) {
            return emit.op("Concat", {net.tensor(names.classToken), tokens}, {{"axis", int64_t{1}}});
        };
        // In DeiT III the class token has no position.
        if (emit.shape(positions) == emit.shape(value))
            return withToken(net.add(value, positions));
        value = withToken(value);
        if (emit.shape(positions) != emit.shape(value))
            refuse("Its position embeddings are for another image size.");
        return net.add(value, positions);
    }

    std::string branch(Layers& net, const std::string& scale, const std::string& value) const {
        return net.emit.dropout(net.contains(scale) ? net.emit.op("Mul", {value, net.tensor(scale)}) : value,
                                dropout);
    }

    std::string attend(Layers& net, const VitNames& names, const std::string& block,
                       const std::string& input) const {
        formats::Emitter& emit = net.emit;
        const int64_t width = emit.shape(input).back();
        if (heads < 1 || width % heads != 0)
            refuse("Its width can't be shared among {} attention heads.", heads);
        std::vector<std::string> parts(names.inputs.size());
        std::ranges::transform(names.inputs, parts.begin(), [&](const std::string& layer) {
            return net.linear(block + layer, input, names.inputSeparator);
        });
        if (const std::string all = parts.front(); parts.size() == 1)
            parts = {emit.slice(all, 2, 0, width), emit.slice(all, 2, width, 2 * width),
                     emit.slice(all, 2, 2 * width, 3 * width)};
        const std::string mixed =
            emit.op("Attention", parts, {{"q_num_heads", heads}, {"kv_num_heads", heads}});
        return net.linear(block + names.output, mixed);
    }
};

/// The published sizes have heads of 64 values, up to 16 heads.
int64_t usualHeads(int64_t width) {
    return std::clamp<int64_t>(width / 64, 1, 16);
}

} // namespace

Match matchVit(const Tensors& tensors) {
    const VitNames names = vitNamesIn(tensors);
    if (!tensors.has(names.patches) || !tensors.contains(names.classToken) ||
        !tensors.contains(names.positions))
        return {};
    const Shape& kernel = tensors.kernel(names.patches);
    const auto across = static_cast<int64_t>(std::sqrt(tensors.at(names.positions)->shape.at(1)));
    Match match{.family = "a Vision Transformer",
                .hidden = "its number of attention heads",
                .firstLayer = names.patches,
                .fixesSize = true};
    constexpr int64_t mostHeads = 32;
    for (int64_t heads = 1; heads <= mostHeads; ++heads)
        if (kernel.at(0) % heads == 0)
            match.variants.insert(heads == usualHeads(kernel.at(0)) ? match.variants.begin()
                                                                    : match.variants.end(),
                                  {fmt::format("vit-heads-{}", heads), Vit{heads}, across * kernel.at(2)});
    return match;
}

Build vitFromConfig(const Json& config) {
    static const std::regex timmNames(R"((?:vit|deit|deit3)_(tiny|small|base|large)_patch\d+_\d+)");
    static const std::map<std::string, int64_t> timmHeads = {
        {"tiny", 3}, {"small", 6}, {"base", 12}, {"large", 16}};
    const std::string name = timmName(config, "token");
    if (std::smatch parts; std::regex_match(name, parts, timmNames))
        return Vit{timmHeads.at(parts[1])};
    if (transformersType(config) != "vit")
        return nullptr;
    return Vit{.heads = formats::valueOr<int64_t>(config, "num_attention_heads", 12),
               .activation = formats::textOf(config, "hidden_act", "gelu"),
               .epsilon = formats::valueOr(config, "layer_norm_eps", 1e-12F),
               .dropout = formats::valueOr(config, "hidden_dropout_prob", 0.0)};
}

} // namespace jostle::architectures
