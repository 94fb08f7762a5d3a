#include "formats/pytorch/operators.h"

#include "io/text.h"

#include <algorithm>
#include <array>

namespace jostle::pytorch {
namespace {

/// Far above any extent, and small enough for sums and products of two. Slices end at the largest integer.
int64_t boundedInteger(const Json& number) {
    constexpr int64_t largest = int64_t{1} << 31;
    if (number.is_boolean())
        return number.get<bool>() ? 1 : 0;
    return std::clamp(number.get<int64_t>(), -largest, largest);
}

// These are ONNX's numbers for the types.
constexpr int64_t onnxFloat = 1;
constexpr int64_t onnxInteger = 7;
constexpr int64_t onnxBoolean = 9;

} // namespace

std::string asMask(formats::Emitter& emit, const std::string& value) {
    return emit.isIntegral(value) ? value : emit.op("Cast", {value}, {{"to", onnxBoolean}});
}

std::string asFloats(formats::Emitter& emit, const std::string& value) {
    return emit.isIntegral(value) ? emit.op("Cast", {value}, {{"to", onnxFloat}}) : value;
}

Json tensorArgument(const std::string& value) {
    return {{"tensor", value}};
}

std::string Call::optionalTensor(const std::string& name) {
    const Json& argument = arguments[name];
    if (argument.is_null())
        return {};
    if (argument.is_boolean())
        return asMask(emit, emit.scalar(argument.get<bool>() ? 1 : 0));
    return argument.is_number() ? emit.scalar(argument.get<double>())
                                : argument.at("tensor").get<std::string>();
}

std::string Call::tensor(const std::string& name) {
    if (!has(name))
        refuse("It has no {}, and is not supported without that.", name);
    return optionalTensor(name);
}

std::string Call::withType(const std::string& value) {
    // These are the schema's numbers for float16, float32, float64 and bfloat16. Jostle computes in fp32.
    constexpr std::array<int64_t, 4> floatTypes{6, 7, 8, 13};
    if (!has("dtype"))
        return value;
    const int64_t type = integer("dtype", 0);
    if (type == booleanType)
        return asMask(emit, value);
    if (std::ranges::count(floatTypes, type) > 0)
        return asFloats(emit, value);
    constexpr int64_t lastWholeType = 5;
    if (type > lastWholeType)
        refuse("It casts to a type that is not supported.");
    return asFloats(emit, emit.op("Cast", {value}, {{"to", onnxInteger}}));
}

Values Call::tensors(const std::string& name) {
    Values values;
    for (const Json& each : arguments.at(name))
        values.push_back(each.at("tensor"));
    return values;
}

int64_t Call::integer(const std::string& name, int64_t otherwise) {
    return has(name) ? boundedInteger(arguments[name]) : otherwise;
}

Shape Call::integers(const std::string& name) {
    Shape numbers;
    for (const Json& each : arguments[name])
        numbers.push_back(boundedInteger(each));
    return numbers;
}

Shape Call::perAxis(const std::string& name, size_t count, const Shape& otherwise) {
    Shape numbers = integers(name);
    if (numbers.empty())
        numbers = otherwise;
    if (numbers.size() == 1)
        numbers.assign(count, int64_t{numbers.front()});
    if (numbers.size() != count)
        refuse("Its {} doesn't fit its input, which needs a batch and channels.", name);
    return numbers;
}

int64_t Call::axis(const std::string& name, int64_t otherwise) {
    return static_cast<int64_t>(resolveAxis(integer(name, otherwise), shape().size()));
}

void Call::requireInference(const std::string& name) {
    if (flag(name))
        refuse("It was exported in training mode. Call model.eval() first.");
}

void addOperator(Operators& table, std::string_view names, Operator translation) {
    for (const std::string& name : split(names, ' '))
        table[name] = translation;
}

const Operators& operators() {
    static const Operators all = [] {
        Operators table;
        addLayerOperators(table);
        addArithmeticOperators(table);
        addLayoutOperators(table);
        addIndexingOperators(table);
        addFixedOperators(table);
        addRecurrentOperators(table);
        return table;
    }();
    return all;
}

Values emitCall(formats::Emitter& emit, const std::string& op, const Json& arguments) {
    Call call{emit, op, formats::TrackedJson(arguments)};
    Values results = operators().at(op).emit(call);
    // These choose only where and how a result is computed.
    constexpr std::string_view spare =
        "cudnn_enable* device implicit layout memory_format momentum non_blocking pin_memory";
    if (const std::vector<std::string> left = call.arguments.leftOver(spare); !left.empty())
        refuse("Its argument \"{}\" is not supported.", left.front());
    return results;
}

} // namespace jostle::pytorch
