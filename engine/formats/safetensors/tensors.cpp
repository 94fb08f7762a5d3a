#include "formats/safetensors/tensors.h"

#include "formats/json.h"
#include "formats/readers.h"
#include "io/binary_numbers.h"
#include "io/files.h"

#include <cstring>

namespace jostle::safetensors {
namespace {

using formats::Json;

StateDict parseTensors(std::string_view bytes) {
    uint64_t headerSize = UINT64_MAX;
    if (bytes.size() >= sizeof headerSize)
        std::memcpy(&headerSize, bytes.data(), sizeof headerSize);
    if (bytes.size() < sizeof headerSize || headerSize > bytes.size() - sizeof headerSize)
        refuse("Its safetensors file is damaged, or cut short.");
    const Json header = formats::parseJson(bytes.substr(sizeof headerSize, headerSize), "safetensors header");
    const std::string_view data = bytes.substr(sizeof headerSize + headerSize);
    static const std::map<std::string, NumberType> types = {{"F32", NumberType::Float32},
                                                            {"F16", NumberType::Float16},
                                                            {"BF16", NumberType::BFloat16},
                                                            {"F64", NumberType::Float64}};
    StateDict state;
    size_t total = 0;
    for (const auto& [name, entry] : header.items()) {
        if (name == "__metadata__" || name.ends_with("num_batches_tracked"))
            continue;
        const std::string type = entry.at("dtype");
        if (!types.contains(type))
            refuse("Its tensor \"{}\" is of type {}, which is not supported.", name, type);
        const auto shape = entry.at("shape").get<Shape>();
        const size_t size = static_cast<size_t>(elementCount(shape)) * byteWidth(types.at(type));
        const uint64_t begin = entry.at("data_offsets").at(0);
        // Tensors may not overlap, so together they fit the file.
        total += size;
        if (total > data.size() || begin > data.size() - size ||
            entry.at("data_offsets").at(1) != begin + size)
            refuse("Its tensor \"{}\" doesn't fit the file, which may be cut short.", name);
        state[name] = std::make_shared<const Tensor>(
            Tensor{shape, unpackNumbers<float>(data.substr(begin, size), types.at(type))});
    }
    return state;
}

StateDict readShards(const std::string& path, ModelFile& model) {
    std::set<std::string> shards;
    for (const Json index = formats::readJson(path); const Json& shard : index.at("weight_map"))
        shards.insert(shard.get<std::string>());
    StateDict state;
    for (const std::string& shard : shards) {
        StateDict part = parseTensors(formats::readCompanion(path, shard, model));
        // Merging leaves behind the tensors whose names are taken.
        state.merge(part);
        if (!part.empty())
            refuse("Its tensor \"{}\" is in more than one shard.", part.begin()->first);
    }
    return state;
}

} // namespace

bool isShardIndex(const std::string& path) {
    return path.ends_with(".safetensors.index.json");
}

StateDict readTensors(const std::string& path, ModelFile& model) {
    try {
        return isShardIndex(path) ? readShards(path, model) : parseTensors(readFile(path));
    } catch (const Json::exception&) {
        refuse("Its list of tensors is not well formed.");
    }
}

} // namespace jostle::safetensors

namespace jostle {

std::string encodeSafetensors(const StateDict& state) {
    // Transformers loads only a file that names its framework.
    formats::Json header{{"__metadata__", {{"format", "pt"}}}};
    size_t end = 0;
    for (const auto& [name, tensor] : state) {
        const size_t begin = end;
        end += tensor->values.size() * sizeof(float);
        header[name] = {{"dtype", "F32"}, {"shape", tensor->shape}, {"data_offsets", {begin, end}}};
    }
    std::string text = header.dump(-1, ' ', false, formats::Json::error_handler_t::replace);
    // The numbers start on a multiple of eight bytes, so that they can be mapped into memory.
    text.resize((text.size() + 7) / 8 * 8, ' ');
    const uint64_t headerSize = text.size();
    std::string bytes(reinterpret_cast<const char*>(&headerSize), sizeof headerSize);
    bytes.reserve(bytes.size() + text.size() + end);
    bytes += text;
    for (const auto& [name, tensor] : state)
        bytes.append(reinterpret_cast<const char*>(tensor->values.data()),
                     tensor->values.size() * sizeof(float));
    return bytes;
}

} // namespace jostle
