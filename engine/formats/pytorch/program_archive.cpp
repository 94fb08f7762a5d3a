#include "formats/consumption.h"
#include "formats/pytorch/program.h"
#include "formats/pytorch/readers.h"
#include "formats/pytorch/storage.h"
#include "io/text.h"

#include <algorithm>

// The archive that torch.export saves: a graph, with its tensors as raw bytes beside it.
namespace jostle::pytorch {
namespace {

constexpr int64_t programSchema = 8;

/// A free extent takes the value that it had in the example.
Shape extentsIn(const Json& sizes) {
    Shape shape;
    for (const Json& size : sizes)
        shape.push_back((size.contains("as_expr") ? size.at("as_expr").at("hint") : size).at("as_int"));
    return shape;
}

NumberType numberTypeOf(const Json& meta, const std::string& name) {
    static const std::map<int64_t, NumberType> types = {
        {1, NumberType::UInt8},    {2, NumberType::Int8},    {3, NumberType::Int16},
        {4, NumberType::Int32},    {5, NumberType::Int64},   {6, NumberType::Float16},
        {7, NumberType::Float32},  {8, NumberType::Float64}, {booleanType, NumberType::UInt8},
        {13, NumberType::BFloat16}};
    const auto found = types.find(meta.at("dtype"));
    if (found == types.end())
        refuse("Its tensor \"{}\" is of a type that is not supported.", name);
    return found->second;
}

bool holdsWholeNumbers(NumberType type) {
    using enum NumberType;
    return type != Float16 && type != BFloat16 && type != Float32 && type != Float64;
}

/// The tensors under data/weights and data/constants.
class ProgramTensors {
public:
    ProgramTensors(const Archive& archive, const std::string& folder) : archive_(archive) {
        for (const char* part : {"weights", "constants"}) {
            const std::string place = fmt::format("{}data/{}/", folder, part);
            const std::string name = fmt::format("model_{}_config.json", part);
            const Json listing = formats::parseJson(archive.read(place + name), name);
            for (const auto& [tensor, entry] : listing.at("config").items()) {
                entries_[tensor] = entry;
                entries_[tensor]["path_name"] = place + entry.at("path_name").get<std::string>();
            }
        }
    }

    /// Only the floats of a state dict become weights.
    std::string add(formats::Emitter& emit, const std::string& name, bool isInStateDict) const {
        const Json& entry = entries_.at(name);
        if (entry.at("use_pickle").get<bool>())
            refuse("Its tensor \"{}\" is of a class of its own, which is not supported.", name);
        const Json& meta = entry.at("tensor_meta");
        const StorageView view{.type = numberTypeOf(meta, name),
                               .offset = meta.at("storage_offset").at("as_int"),
                               .shape = extentsIn(meta.at("sizes")),
                               .strides = extentsIn(meta.at("strides"))};
        const std::string storage = archive_.read(entry.at("path_name"));
        if (isInStateDict && !holdsWholeNumbers(view.type))
            return emit.weight(name, std::make_shared<const Tensor>(
                                         Tensor{view.shape, valuesIn<float>(storage, view, name)}));
        emit.enter(name);
        // Whole numbers count as floats, since PyTorch doesn't truncate their quotients. A mask of booleans
        // doesn't.
        return emit.constant(
            {view.shape, valuesIn<double>(storage, view, name), meta.at("dtype") == booleanType});
    }

private:
    const Archive& archive_;
    std::map<std::string, Json> entries_;
};

std::string nameOfUserInput(const Json& specifications) {
    std::vector<std::string> names;
    for (const Json& specification : specifications)
        if (const auto [kind, content] = caseOf(specification); kind == "user_input")
            names.push_back(content.at("arg").at("as_tensor").at("name"));
    if (names.size() != 1)
        refuse("It takes {} ({}); Jostle works on models with one.", counted(names.size(), "input"),
               joinSome(names));
    return names.front();
}

Shape shapeOfUserInput(const Json& meta, const std::string& name) {
    if (holdsWholeNumbers(numberTypeOf(meta, name)))
        refuse("Its input is of whole numbers, which have no gradient.");
    Shape shape = extentsIn(meta.at("sizes"));
    if (!shape.empty() && meta.at("sizes").at(0).contains("as_expr"))
        shape[0] = 1;
    return shape;
}

/// Returns the names of the tensors that a state dict has too.
std::vector<std::string> defineStored(Program& program, const Json& specifications,
                                      const ProgramTensors& tensors) {
    std::vector<std::string> stateNames;
    for (const Json& specification : specifications) {
        const auto [kind, content] = caseOf(specification);
        // The graph has the value of a constant input written into it.
        if (kind == "user_input" || kind == "constant_input")
            continue;
        if (!formats::isListed(kind, "parameter buffer tensor_constant"))
            refuse("It has an input of the kind {}, which is not supported.", kind);
        const std::string name = content.at(kind + "_name");
        const bool isInStateDict = kind != "tensor_constant" && formats::valueOr(content, "persistent", true);
        program.define(content.at("arg").at("name"), tensors.add(program.emit, name, isInStateDict));
        if (isInStateDict && !name.ends_with("num_batches_tracked"))
            stateNames.push_back(name);
    }
    return stateNames;
}

std::vector<std::pair<std::string, std::string>> outputsOf(const Program& program,
                                                           const Json& specifications) {
    std::vector<std::pair<std::string, std::string>> outputs;
    for (const Json& specification : specifications) {
        const auto [kind, content] = caseOf(specification);
        if (kind != "user_output")
            refuse("It changes its own state as it runs. Call model.eval() before exporting it.");
        if (const Json& result = content.at("arg"); !result.contains("as_none"))
            outputs.emplace_back(result.at("as_tensor").at("name"), program.valueOf(result.at("as_tensor")));
    }
    return outputs;
}

} // namespace

ModelFile readProgram(const std::string& path) {
    const Archive archive(path);
    const std::string folder = folderWith(archive, "data/weights/model_weights_config.json");
    if (folder.empty())
        refuse("It holds no program as PyTorch 2.9 and later export it. {}", exportAdvice);
    requireLittleEndian(archive, folder);
    const Json stored = formats::parseJson(archive.read(folder + "models/model.json"), "model.json");
    if (const int64_t schema = stored.at("schema_version").at("major"); schema != programSchema)
        refuse("It has version {} of torch.export's schema, and Jostle reads version {}.", schema,
               programSchema);
    const Json& graph = stored.at("graph_module").at("graph");
    const Json& signature = stored.at("graph_module").at("signature");
    requireSupportedOperators(graph);

    const std::string input = nameOfUserInput(signature.at("input_specs"));
    Program program(input, shapeOfUserInput(graph.at("tensor_values").at(input), input));
    const std::vector<std::string> stateNames =
        defineStored(program, signature.at("input_specs"), ProgramTensors(archive, folder));
    program.runGraph(graph);
    ModelFile model;
    program.emit.finish(outputsOf(program, signature.at("output_specs")), model);
    std::ranges::copy_if(stateNames, std::back_inserter(model.ignored),
                         [&](const std::string& name) { return !model.tensorNames.contains(name); });
    return model;
}

} // namespace jostle::pytorch
