#include "study/hardware.h"

#include "io/text.h"
#include "noise/edits.h"
#include "noise/rules.h"
#include "settings/field.h"

#include <algorithm>

namespace jostle {
namespace {

std::vector<std::string> withActivations(std::vector<std::string> parts, const Hardware& hardware) {
    if (hardware.activationBits)
        parts.push_back(fmt::format("{}-bit activations", *hardware.activationBits));
    if (hardware.activationNoise)
        parts.push_back(fmt::format("{:.4g}% activation noise", 100 * *hardware.activationNoise));
    return parts;
}

/// Keeps the texts as they were typed, and refuses one that `Parsed` can't read.
template <class Parsed>
Field checkedTexts(std::vector<std::string>& texts, Field description) {
    description.parse = [&texts](const Words& words, const Study*) {
        for (const std::string& word : words)
            Parsed::parse(word);
        texts = words;
    };
    return field(texts, std::move(description));
}

} // namespace

bool Hardware::isRandom() const {
    return activationNoise || std::ranges::any_of(rules, [](const std::string& rule) {
               return NoiseRule::parse(rule).noise.model().isRandom;
           });
}

std::string Hardware::summary() const {
    std::vector<std::string> parts;
    // One short rule says more than its count, and tells two runs apart in a legend.
    constexpr size_t shortRule = 32;
    if (rules.size() == 1 && rules.front().size() <= shortRule)
        parts.push_back(rules.front());
    else if (!rules.empty())
        parts.push_back(counted(rules.size(), "rule"));
    if (!edits.empty())
        parts.push_back(counted(edits.size(), "edit"));
    return join(withActivations(parts, *this));
}

std::string Hardware::details() const {
    constexpr size_t mostListed = 12;
    std::vector<std::string> parts;
    if (!rules.empty())
        parts.push_back(joinSome(rules, mostListed));
    if (!edits.empty())
        parts.push_back(joinSome(edits, mostListed));
    return join(withActivations(parts, *this), "; ");
}

Fields fieldsOf(Hardware& hardware) {
    return {
        checkedTexts<NoiseRule>(
            hardware.rules,
            {.key = "rules",
             .flag = "rule",
             .help = "One noise at one level on a tensor or a pattern, under whatever is swept, such as\n"
                     "conv*=quantize:4 or fc.weight=bitflip:1e-4,format=fp16. Rules apply in their order.",
             .placeholder = "TENSORS=NOISE:LEVEL"}),
        checkedTexts<WeightEdit>(
            hardware.edits,
            {.key = "edits",
             .flag = "edit",
             .help = "Set a weight, filter or channel after the rules, or flip one of its bits, such as\n"
                     "conv1.weight[3]=0, conv2.weight[:,5]=0 or fc.weight[2,17]=flip:7,format=int8.",
             .placeholder = "TENSOR[INDEX]=VALUE"}),
        field(hardware.activationBits,
              {.key = "activation_bits",
               .help = "Round each hidden activation to this many bits, over its range on 256 samples.",
               .minimum = 1,
               .maximum = 16}),
        field(hardware.activationNoise,
              {.key = "activation_noise",
               .help = "Add normal noise to each hidden activation, with σ as a share of its RMS.",
               .maximum = 100}),
        field(hardware.seed, {.key = "rule_seed",
                              .help = "The seed of random rules and activation noise. Default: --seed."})};
}

} // namespace jostle
