#include "experiments/checkpoint_format.h"

#include "core/binary_numbers.h"
#include "core/digest.h"

#include <nlohmann/json.hpp>

namespace jostle {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Interval, low, high)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeadResult, samples, values, confusion)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stage, heads, trainingLosses, clients, spread, baseline)

namespace {

constexpr std::string_view checkpointMark = "Jostle checkpoint ";

std::string checkpointHeader(std::string_view body) {
    return fmt::format("{}1\n{}\n", checkpointMark, Digest().add(body).hex());
}

nlohmann::json packFloats(const std::vector<float>& values) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(values.data());
    return nlohmann::json::binary(std::vector(bytes, bytes + values.size() * sizeof(float)));
}

std::vector<float> unpackFloats(const nlohmann::json& packed) {
    const auto& bytes = packed.get_binary();
    return unpackNumbers<float>({reinterpret_cast<const char*>(bytes.data()), bytes.size()},
                                NumberType::Float32);
}

} // namespace

std::string encodeStages(std::span<const Stage> stages) {
    std::string encoded;
    for (const Stage& stage : stages)
        nlohmann::json::to_cbor(stage, encoded);
    return encoded;
}

std::string encodeCheckpoint(const std::map<std::string, std::string>& identity, const TrainingState& state,
                             const std::string& history) {
    nlohmann::json stored;
    stored["identity"] = identity;

    stored["values"] = packFloats(state.values);
    stored["baseline"] = packFloats(state.baseline);
    stored["first"] = packFloats(state.moments.first);
    stored["second"] = packFloats(state.moments.second);
    stored["steps"] = state.moments.steps;
    stored["memory"] = nlohmann::json::array();
    for (const std::vector<float>& part : state.memory)
        stored["memory"].push_back(packFloats(part));
    std::string body;
    nlohmann::json::to_cbor(stored, body);
    // One more entry in the map, whose first byte counts them: a list of open length.
    ++body[0];
    nlohmann::json::to_cbor("stages", body);
    body += '\x9f' + history + '\xff';
    return checkpointHeader(body) + body;
}

StoredCheckpoint decodeCheckpoint(std::string_view bytes) {
    if (!bytes.starts_with(checkpointMark))
        refuse("It is not a checkpoint.");
    if (!bytes.substr(checkpointMark.size()).starts_with("1\n"))
        refuse("It is from a newer version of Jostle.");
    const std::string_view body = bytes.substr(std::min(checkpointHeader({}).size(), bytes.size()));
    if (!bytes.starts_with(checkpointHeader(body)))
        refuse("It is damaged or cut short.");
    try {
        const auto stored = nlohmann::json::from_cbor(body);
        StoredCheckpoint checkpoint;
        TrainingState& state = checkpoint.state;
        stored.at("identity").get_to(checkpoint.identity);
        stored.at("stages").get_to(state.stages);
        state.values = unpackFloats(stored.at("values"));
        state.baseline = unpackFloats(stored.at("baseline"));
        state.moments = {unpackFloats(stored.at("first")), unpackFloats(stored.at("second")),
                         stored.at("steps").get<size_t>()};
        for (const nlohmann::json& part : stored.at("memory"))
            state.memory.push_back(unpackFloats(part));
        return checkpoint;
    } catch (const nlohmann::json::exception&) {
        refuse("It is damaged.");
    }
}

} // namespace jostle
