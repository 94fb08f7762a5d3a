#include "formats/consumption.h"
#include "formats/keras/arguments.h"
#include "formats/keras/layers.h"
#include "io/text.h"

#include <algorithm>

// Runs one call of a layer, and checks that the layer used all that it was given.
namespace jostle::keras {
namespace {

/// Refuses a quantised layer, whose stored levels are not its weights.
void checkDataType(Call& call) {
    const Json& policy = call.config["dtype"];
    const Json& details = formats::member(policy, "config");
    const std::string name =
        policy.is_string() ? policy.get<std::string>() : formats::textOf(details, "name");
    if (!formats::member(details, "mode").is_null() || name.find("_from_") != std::string::npos ||
        !call.config["quantization_config"].is_null())
        refuse("It is quantised ({}), which is not supported. Save the model before quantize() is called.",
               formats::textOf(details, "mode", name));
}

} // namespace

const std::string& Call::input(size_t index) {
    if (index >= inputs.size())
        refuse("Its input {} is missing.", index + 1);
    inputsRead = std::max(inputsRead, index + 1);
    return inputs[index];
}

const std::vector<std::string>& Call::allInputs() {
    inputsRead = inputs.size();
    return inputs;
}

bool Call::usesCausalMask() const {
    return arguments != nullptr && keywordsOf(*arguments)["use_causal_mask"] == true;
}

bool isSupportedLayer(const std::string& type) {
    return kindOfLayer(type) != nullptr;
}

bool keepsSpareVariables(const std::string& type) {
    // Normalization counts the samples that it was adapted to, and the others store their random state.
    return formats::isListed(type, "Normalization Random* *Dropout* GaussianNoise StochasticDepth");
}

std::string emitLayer(Call& call) {
    // Any layer may have these. Regularisers, constraints and "trainable" are among the terms of training.
    constexpr std::string_view common =
        "name trainable batch_input_shape batch_shape input_shape input_dim "
        "input_dtype autocast dynamic seed rng_type *_initializer *_regularizer "
        "*_constraint";
    const LayerKind* kind = kindOfLayer(call.type);
    if (kind == nullptr)
        refuse("It can't be called.");
    if (call.usesCausalMask() && call.type != "MultiHeadAttention")
        refuse("Its argument \"use_causal_mask\" is not supported.");
    checkDataType(call);
    std::string output = kind->emit(call);
    const std::vector<std::string> unread =
        call.config.leftOver(fmt::format("{} {}", common, kind->harmless));
    if (!unread.empty())
        refuse("Its setting \"{}\" is not supported.", unread.front());
    if (call.inputsRead < call.inputs.size())
        refuse("It is called with {}, and Jostle reads only {}.", counted(call.inputs.size(), "argument"),
               call.inputsRead);
    return output;
}

} // namespace jostle::keras
