#include "formats/consumption.h"
#include "formats/pytorch/operators.h"
#include "formats/pytorch/readers.h"
#include "formats/pytorch/storage.h"
#include "io/text.h"

#include <algorithm>

// The graph that torch.export saves as JSON, with its tensors as raw bytes beside it.
namespace jostle::pytorch {
namespace {

constexpr int64_t programSchema = 8;
constexpr int64_t booleanType = 12;
constexpr std::string_view atenPrefix = "torch.ops.aten.";

/// Each of the schema's unions is an object with one key, which names its case.
std::pair<std::string, const Json&> caseOf(const Json& choice) {
    if (!choice.is_object() || choice.size() != 1)
        refuse("Its graph is not well formed.");
    return {choice.begin().key(), choice.begin().value()};
}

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

/// A node's operator, such as "relu" for "torch.ops.aten.relu_.default".
struct Target {
    explicit Target(const std::string& whole) : op(whole) {
        if (!whole.starts_with(atenPrefix))
            return;
        op = whole.substr(atenPrefix.size(), whole.find('.', atenPrefix.size()) - atenPrefix.size());
        worksInPlace = op.ends_with('_') && !op.starts_with("__");
        if (worksInPlace)
            op.pop_back();
    }

    bool onlyAsserts() const { return formats::isListed(op, "_assert_* sym_constrain_range*"); }
    bool computesExtent() const {
        return formats::isListed(op, "sym_size _operator.add _operator.sub _operator.mul _operator.floordiv");
    }

    std::string op;
    bool worksInPlace = false;
};

void requireSupportedOperators(const Json& nodes) {
    std::set<std::string> unknown;
    for (const Json& node : nodes)
        if (const Target target(node.at("target"));
            !target.onlyAsserts() && !target.computesExtent() && !operators().contains(target.op))
            unknown.insert(target.op);
    if (!unknown.empty())
        refuse(
            "It uses operators that Jostle doesn't support: {}. In PyTorch, torch.onnx.export(model.eval(), "
            "(example,), \"model.onnx\") spells them with others, which Jostle may read.",
            joinSome({unknown.begin(), unknown.end()}, 20));
}

/// Writes the nodes through an emitter, and keeps track of what each of the program's names stands for.
class Program {
public:
    Program(const std::string& input, const Shape& shape) : emit(input, shape) { define(input, input); }

    void define(const std::string& name, const std::string& value) {
        tensors_[name] = {value, writes_.size()};
        writes_.push_back(0);
    }

    void run(const Json& node) {
        const Target target(node.at("target"));
        if (target.onlyAsserts())
            return;
        const Json& outputs = node.at("outputs");
        Json arguments = Json::object();
        for (const Json& input : node.at("inputs"))
            arguments[input.at("name") == "input" ? "self" : input.at("name").get<std::string>()] =
                argument(input.at("arg"));
        if (target.computesExtent()) {
            extents_[outputs.at(0).at("as_sym_int").at("as_name")] = extentOf(target.op, arguments);
            return;
        }
        const std::vector<std::string> names = namesOfResults(outputs);
        emit.enter(names.at(0));
        const Values results = emitCall(emit, target.op, arguments);
        for (size_t index = 0; index < std::min(names.size(), results.size()); ++index)
            define(names[index], results[index]);
        if (!target.worksInPlace && !operators().at(target.op).isView)
            return;
        const size_t memory =
            tensors_.at(node.at("inputs").at(0).at("arg").at("as_tensor").at("name")).memory;
        // An operator such as detach_ leaves the values as they are.
        if (target.worksInPlace && results.at(0) != arguments.at("self").at("tensor").get<std::string>())
            ++writes_[memory];
        for (size_t index = 0; index < std::min(names.size(), results.size()); ++index)
            tensors_[names[index]] = {results[index], memory, writes_[memory]};
    }

    const std::string& valueOf(const Json& reference) const {
        const std::string name = reference.at("name");
        const auto found = tensors_.find(name);
        if (found == tensors_.end())
            refuse("It uses \"{}\", an extra result of an operator that Jostle doesn't compute.", name);
        if (found->second.writes != writes_[found->second.memory])
            refuse("It reads \"{}\" after changing it in place through another view. Write that step of the "
                   "model so that it makes a new tensor.",
                   name);
        return found->second.value;
    }

    formats::Emitter emit;

private:
    /// The emitter's values never change, so one is out of date once an operator has written to its memory.
    struct Held {
        std::string value;
        size_t memory = 0;
        int writes = 0;
    };

    static std::vector<std::string> namesOfResults(const Json& outputs) {
        std::vector<std::string> names;
        for (const Json& output : outputs) {
            const auto [kind, content] = caseOf(output);
            for (const Json& each : kind == "as_tensors" ? content : Json::array({content}))
                names.push_back(formats::textOf(each, "name"));
        }
        return names;
    }

    int64_t extentOf(const std::string& op, const Json& arguments) {
        Call call{emit, op, formats::TrackedJson(arguments)};
        if (op == "sym_size")
            return call.shape()[static_cast<size_t>(call.axis("dim", 0))];
        const int64_t first = call.integer("a", 0);
        const int64_t second = call.integer("b", 0);
        if (op == "_operator.add")
            return first + second;
        if (op == "_operator.sub")
            return first - second;
        if (op == "_operator.mul")
            return first * second;
        if (first < 0 || second < 1)
            refuse("It divides the extent {} by {}.", first, second);
        return first / second;
    }

    Json argument(const Json& stored) const {
        const auto [kind, content] = caseOf(stored);
        if (kind == "as_none")
            return nullptr;
        if (kind == "as_tensor")
            return tensorArgument(valueOf(content));
        if (kind == "as_name")
            return extents_.at(content);
        if (kind == "as_sym_int")
            return argument(content);
        if (kind == "as_tensors" || kind == "as_sym_ints") {
            Json list = Json::array();
            for (const Json& each : content)
                list.push_back(kind == "as_tensors" ? tensorArgument(valueOf(each)) : argument(each));
            return list;
        }
        // Python's NaN is read as null, which would pass for an argument that is left out.
        if (content.is_null() ||
            !formats::isListed(kind, "as_int as_ints as_float as_floats as_bool as_string as_scalar_type "
                                     "as_memory_format as_layout as_device"))
            refuse("It has an argument of the kind {} that is not supported.", kind);
        return content;
    }

    std::map<std::string, Held> tensors_;
    std::vector<int> writes_; ///< How often each block of memory has been written in place.
    std::map<std::string, int64_t> extents_;
};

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
    requireSupportedOperators(graph.at("nodes"));

    const std::string input = nameOfUserInput(signature.at("input_specs"));
    Program program(input, shapeOfUserInput(graph.at("tensor_values").at(input), input));
    const std::vector<std::string> stateNames =
        defineStored(program, signature.at("input_specs"), ProgramTensors(archive, folder));
    for (const Json& node : graph.at("nodes")) {
        try {
            program.run(node);
        } catch (const InputError& error) {
            refuse("{}: {}", Target(node.at("target")).op, error.what());
        }
    }
    ModelFile model;
    program.emit.finish(outputsOf(program, signature.at("output_specs")), model);
    std::ranges::copy_if(stateNames, std::back_inserter(model.ignored),
                         [&](const std::string& name) { return !model.tensorNames.contains(name); });
    return model;
}

} // namespace jostle::pytorch
