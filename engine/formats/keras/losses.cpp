#include "formats/keras/losses.h"

#include "formats/consumption.h"
#include "formats/tracked_json.h"
#include "io/text.h"

namespace jostle::keras {
namespace {

/// Finds one output's entry. Keras states one for all outputs, a list in the outputs' order, or an object by
/// their names.
Json entryFor(const Json& stated, size_t index, const std::string& name) {
    if (stated.is_array() && index < stated.size())
        return stated[index];
    return stated.is_object() && !stated.contains("class_name") ? formats::member(stated, name) : stated;
}

std::string spellingOf(const Json& loss) {
    if (!loss.is_object())
        return loss.is_string() ? loss.get<std::string>() : "";
    return formats::textOf(loss, formats::member(loss, "config").is_string() ? "config" : "class_name");
}

void noteLossSettings(const Json& loss, const std::string& head, StatedTraining& training) {
    formats::TrackedJson config(formats::member(loss, "config"));
    if (const double share = config.valueOr("label_smoothing", 0.0); share != 0)
        training.labelSmoothing[head] = share;
    // Whether the output holds logits shows in its last layer.
    std::vector<std::string> unsupported = config.leftOver("name dtype fn from_logits reduction axis");
    if (!formats::isListed(config.text("reduction", "auto"), "auto sum_over_batch_size mean*"))
        unsupported.emplace_back("reduction");
    if (const int axis = config.valueOr("axis", -1); axis != -1 && axis != 1)
        unsupported.emplace_back("axis");
    for (const std::string& key : unsupported)
        training.obstacles.push_back(fmt::format("the setting \"{}\" of the loss of \"{}\"", key, head));
}

} // namespace

void noteLosses(const Json& training, ModelFile& model) {
    static const std::map<std::string, std::string> known = {{"binarycrossentropy", "binary"},
                                                             {"bce", "binary"},
                                                             {"categoricalcrossentropy", "categorical"},
                                                             {"sparsecategoricalcrossentropy", "categorical"},
                                                             {"meansquarederror", "squared"},
                                                             {"mse", "squared"}};
    Json heads;
    for (size_t index = 0; index < model.outputNames.size(); ++index) {
        const std::string& name = model.outputNames[index];
        const Json& loss = entryFor(formats::member(training, "loss"), index, name);
        const std::string spelling = spellingOf(loss);
        std::string plain = lowerCase(spelling);
        std::erase(plain, '_');
        if (known.contains(plain))
            noteLossSettings(loss, name, model.training);
        if (!spelling.empty())
            heads[name]["loss"] = known.contains(plain) ? known.at(plain) : spelling;
        if (const Json& weight = entryFor(formats::member(training, "loss_weights"), index, name);
            weight.is_number())
            heads[name]["weight"] = weight;
    }
    if (!heads.is_null())
        model.metadata["jostle.losses"] = heads.dump();
}

} // namespace jostle::keras
