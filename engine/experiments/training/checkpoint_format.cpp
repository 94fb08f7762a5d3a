#include "experiments/training/checkpoint_format.h"

#include "core/limits.h"
#include "io/binary_numbers.h"
#include "io/digest.h"

#include <algorithm>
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

/// The library reads CBOR by recursion, with no limit on its depth.
bool isShallow(std::string_view cbor) {
    enum Major { Bytes = 2, Text, List, Map, Tag };
    constexpr uint64_t endless = UINT64_MAX;
    std::vector<uint64_t> open{1}; // The items that each open list or map still has.
    while (!open.empty() && !cbor.empty()) {
        const int major = static_cast<uint8_t>(cbor[0]) >> 5;
        const int form = cbor[0] & 31;
        const size_t width = form >= 24 && form < 28 ? size_t{1} << (form - 24) : 0;
        uint64_t count = form < 24 ? form : 0;
        for (const char byte : cbor.substr(1, width))
            count = count << 8 | static_cast<uint8_t>(byte);
        const bool ends = cbor[0] == '\xff';
        const bool isText = major == Bytes || major == Text;
        if (major == Tag || (isText && form == 31) || (ends && open.back() != endless) ||
            (major >= Bytes && major <= Map && count > cbor.size()))
            return false;
        cbor.remove_prefix(std::min<size_t>(1 + width + (isText ? count : 0), cbor.size()));
        open.back() = ends ? 0 : open.back() - (open.back() == endless ? 0 : 1);
        if (major == List || major == Map)
            open.push_back(form == 31 ? endless : count * (major == Map ? 2 : 1));
        if (open.size() > limits::jsonNesting)
            return false;
        while (!open.empty() && open.back() == 0)
            open.pop_back();
    }
    return true;
}

/// The library would cast a real to a count, which is undefined if it doesn't fit.
bool hasWholeCounts(const nlohmann::json& stored) {
    const auto isCount = [](const nlohmann::json& value) { return value.is_number_unsigned(); };
    const auto isWholeHead = [&](const nlohmann::json& head) {
        return isCount(head.at("samples")) && std::ranges::all_of(head.at("confusion"), isCount);
    };
    const auto isWholeStage = [&](const nlohmann::json& stage) {
        return isCount(stage.at("clients")) && std::ranges::all_of(stage.at("heads"), isWholeHead) &&
               std::ranges::all_of(stage.at("baseline"), isWholeHead);
    };
    return isCount(stored.at("steps")) && std::ranges::all_of(stored.at("stages"), isWholeStage) &&
           (!stored.contains("outvoted") || std::ranges::all_of(stored.at("outvoted"), isCount));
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
    if (!state.outvoted.empty())
        stored["outvoted"] = state.outvoted;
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
    if (!bytes.starts_with(checkpointHeader(body)) || !isShallow(body))
        refuse("It is damaged or cut short.");
    try {
        const auto stored = nlohmann::json::from_cbor(body);
        if (!hasWholeCounts(stored))
            refuse("It is damaged.");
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
        if (stored.contains("outvoted"))
            stored.at("outvoted").get_to(state.outvoted);
        return checkpoint;
    } catch (const nlohmann::json::exception&) {
        refuse("It is damaged.");
    }
}

} // namespace jostle
