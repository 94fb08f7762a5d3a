#include "formats/pytorch/program.h"

#include "formats/consumption.h"
#include "io/text.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace jostle::pytorch {
namespace {

constexpr std::string_view atenPrefix = "torch.ops.aten.";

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
    /// torch.autocast and torch.no_grad enclose their nodes in a graph of their own.
    bool isRegion() const {
        return formats::isListed(op, "torch.ops.higher_order.wrap_with_autocast "
                                     "torch.ops.higher_order.wrap_with_set_grad_enabled");
    }
    bool computesExtent() const {
        return formats::isListed(op, "sym_size _operator.add _operator.sub _operator.mul _operator.floordiv");
    }

    std::string op;
    bool worksInPlace = false;
};

const Json& graphOfRegion(const Json& node) {
    for (const Json& input : node.at("inputs"))
        if (input.at("arg").contains("as_graph"))
            return input.at("arg").at("as_graph").at("graph");
    refuse("Its graph is not well formed.");
}

void collectUnknownOperators(const Json& graph, std::set<std::string>& unknown) {
    for (const Json& node : graph.at("nodes")) {
        const Target target(node.at("target"));
        if (target.isRegion())
            collectUnknownOperators(graphOfRegion(node), unknown);
        else if (!target.onlyAsserts() && !target.computesExtent() && !operators().contains(target.op))
            unknown.insert(target.op);
    }
}

std::vector<std::string> namesOfResults(const Json& outputs) {
    std::vector<std::string> names;
    for (const Json& output : outputs) {
        const auto [kind, content] = caseOf(output);
        for (const Json& each : kind == "as_tensors" ? content : Json::array({content}))
            names.push_back(formats::textOf(each, "name"));
    }
    return names;
}

} // namespace

std::pair<std::string, const Json&> caseOf(const Json& choice) {
    if (!choice.is_object() || choice.size() != 1)
        refuse("Its graph is not well formed.");
    return {choice.begin().key(), choice.begin().value()};
}

void requireSupportedOperators(const Json& graph) {
    std::set<std::string> unknown;
    collectUnknownOperators(graph, unknown);
    if (!unknown.empty())
        refuse(
            "It uses operators that Jostle doesn't support: {}. In PyTorch, torch.onnx.export(model.eval(), "
            "(example,), \"model.onnx\") spells them with others, which Jostle may read.",
            joinSome({unknown.begin(), unknown.end()}, 20));
}

void Program::define(const std::string& name, const std::string& value) {
    tensors_[name] = {value, writes_.size()};
    writes_.push_back(0);
}

void Program::runGraph(const Json& graph) {
    const Json* outer = std::exchange(descriptions_, &graph.at("tensor_values"));
    for (const Json& node : graph.at("nodes")) {
        const Target target(node.at("target"));
        if (target.isRegion()) {
            runRegion(node);
            continue;
        }
        try {
            run(node);
        } catch (const InputError& error) {
            refuse("{}: {}", target.op, error.what());
        }
    }
    descriptions_ = outer;
}

const Program::Held& Program::current(const Json& reference) const {
    const std::string name = reference.at("name");
    const auto found = tensors_.find(name);
    if (found == tensors_.end())
        refuse("It uses \"{}\", an extra result of an operator that Jostle doesn't compute.", name);
    if (found->second.writes != writes_[found->second.memory])
        refuse("It reads \"{}\" after changing it in place through another view. Write that step of the "
               "model so that it makes a new tensor.",
               name);
    return found->second;
}

void Program::run(const Json& node) {
    const Target target(node.at("target"));
    if (target.onlyAsserts())
        return;
    const Json& outputs = node.at("outputs");
    Json arguments = Json::object();
    for (const Json& input : node.at("inputs"))
        arguments[input.at("name") == "input" ? "self" : input.at("name").get<std::string>()] =
            argument(input.at("arg"));
    // The type that this casts to stands only in the description of its result.
    if (target.op == "type_as") {
        arguments.erase("other");
        arguments["dtype"] = descriptions_->at(namesOfResults(outputs).at(0)).at("dtype");
    }
    if (target.computesExtent()) {
        extents_[outputs.at(0).at("as_sym_int").at("as_name")] = extentOf(target.op, arguments);
        return;
    }
    const std::vector<std::string> names = namesOfResults(outputs);
    emit.enter(names.at(0));
    Values results = emitCall(emit, target.op, arguments);
    results.resize(std::min(names.size(), results.size()));
    for (size_t index = 0; index < results.size(); ++index) {
        results[index] = asDescribed(names[index], results[index]);
        define(names[index], results[index]);
    }
    if (!target.worksInPlace && !operators().at(target.op).isView)
        return;
    const std::string self = node.at("inputs").at(0).at("arg").at("as_tensor").at("name");
    // An operator such as detach_ leaves the values as they are.
    if (target.worksInPlace && results.at(0) != tensors_.at(self).value)
        overwrite(self, results[0]);
    for (size_t index = 0; index < results.size(); ++index) {
        Held held = tensors_.at(self);
        held.value = results[index];
        if (target.op == "slice" || target.op == "select")
            held.part = Part{self, target.op + "_scatter", arguments};
        else if (!target.worksInPlace)
            held.part.reset();
        tensors_[names[index]] = held;
    }
}

/// A region has its own names. Its tensors stand last among the node's inputs.
void Program::runRegion(const Json& node) {
    const Json& graph = graphOfRegion(node);
    const auto handOver = [&](const Json& reference) {
        Held held = current(reference.at("as_tensor"));
        held.part.reset();
        return held;
    };
    const Json& arguments = node.at("inputs");
    const std::vector<std::string> inputs = namesOfResults(graph.at("inputs"));
    std::map<std::string, Held> others;
    for (size_t index = 0; index < inputs.size(); ++index)
        others[inputs[index]] = handOver(arguments.at(arguments.size() - inputs.size() + index).at("arg"));
    std::swap(tensors_, others);
    runGraph(graph);
    for (size_t index = 0; const std::string& name : namesOfResults(node.at("outputs")))
        others[name] = handOver(graph.at("outputs").at(index++));
    tensors_ = std::move(others);
}

/// Gives a tensor new values, and so too each tensor that it is a slice of. Other views go out of date.
void Program::overwrite(const std::string& name, const std::string& value) {
    Held* held = &tensors_.at(name);
    const int before = writes_[held->memory]++;
    held->value = value;
    held->writes = before + 1;
    while (held->part && tensors_.at(held->part->whole).writes == before) {
        Held& whole = tensors_.at(held->part->whole);
        Json arguments = held->part->arguments;
        arguments["self"] = tensorArgument(whole.value);
        arguments["src"] = tensorArgument(held->value);
        whole.value = asDescribed(held->part->whole, emitCall(emit, held->part->scatter, arguments).at(0));
        whole.writes = before + 1;
        held = &whole;
    }
}

/// Operators compute in floats, so the type that the program states says what becomes of their results.
std::string Program::asDescribed(const std::string& name, const std::string& value) {
    const Json& description = formats::member(*descriptions_, name);
    if (description.is_null())
        return value;
    if (description.at("dtype") == booleanType)
        return asMask(emit, value);
    return asFloats(emit, value);
}

int64_t Program::extentOf(const std::string& op, const Json& arguments) {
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

Json Program::argument(const Json& stored) const {
    const auto [kind, content] = caseOf(stored);
    if (kind == "as_none")
        return nullptr;
    if (kind == "as_tensor")
        return tensorArgument(valueOf(content));
    if (kind == "as_name")
        return extents_.at(content);
    if (kind == "as_sym_int")
        return argument(content);
    if (formats::isListed(kind, "as_tensors as_optional_tensors as_sym_ints")) {
        Json list = Json::array();
        for (const Json& each : content)
            list.push_back(kind == "as_tensors" ? tensorArgument(valueOf(each)) : argument(each));
        return list;
    }
    if (kind == "as_float" && content.is_string()) {
        if (content != "Infinity" && content != "-Infinity")
            refuse("It has an argument that is not a number.");
        return content == "Infinity" ? HUGE_VAL : -HUGE_VAL;
    }
    // Python's NaN is read as null, which would pass for an argument that is left out.
    if (content.is_null() ||
        !formats::isListed(kind, "as_int as_ints as_float as_floats as_bool as_string as_scalar_type "
                                 "as_memory_format as_layout as_device"))
        refuse("It has an argument of the kind {} that is not supported.", kind);
    return content;
}

} // namespace jostle::pytorch
