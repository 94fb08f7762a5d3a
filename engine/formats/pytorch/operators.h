#pragma once

#include "formats/emitter.h"
#include "formats/tracked_json.h"

/// PyTorch's operators, under ATen's names and with its arguments. They serve exported programs and the
/// layers of a Sequential alike.
namespace jostle::pytorch {

using formats::Json;
using Values = std::vector<std::string>;

/// How one of the emitter's values stands among a call's arguments, which are otherwise plain JSON.
Json tensorArgument(const std::string& value);

/// These turn numbers into a mask of booleans, and a mask into zeros and ones. Whole numbers count as floats.
std::string asMask(formats::Emitter& emit, const std::string& value);
std::string asFloats(formats::Emitter& emit, const std::string& value);

/// The number that torch.export's schema has for booleans.
inline constexpr int64_t booleanType = 12;

struct Call {
    formats::Emitter& emit;
    std::string op; ///< It has no overload, and no underscore for working in place.
    /// The first tensor is always called "self".
    formats::TrackedJson arguments;

    bool has(const std::string& name) { return !arguments[name].is_null(); }
    /// A number counts as a tensor. The result is empty if the argument is missing or None.
    std::string optionalTensor(const std::string& name);
    std::string tensor(const std::string& name);
    Values tensors(const std::string& name);
    std::string self() { return tensor("self"); }
    std::string floats(const std::string& name) { return asFloats(emit, tensor(name)); }
    /// Casts a value to the argument "dtype", if there is one.
    std::string withType(const std::string& value);
    Shape shape() { return emit.shape(self()); }

    int64_t integer(const std::string& name, int64_t otherwise);
    float real(const std::string& name, float otherwise) { return arguments.valueOr(name, otherwise); }
    bool flag(const std::string& name, bool otherwise = false) {
        return integer(name, otherwise ? 1 : 0) != 0;
    }
    /// A lone number counts as a list of one.
    Shape integers(const std::string& name);
    /// Returns a number for each of `count` axes. One number serves all, and `otherwise` stands in for none.
    Shape perAxis(const std::string& name, size_t count, const Shape& otherwise);
    /// Returns an axis of "self", counted from the front.
    int64_t axis(const std::string& name, int64_t otherwise);
    /// Passes over an argument that can't change this operator's result.
    void ignore(const std::string& name) { arguments[name]; }
    void requireInference(const std::string& name);
};

struct Operator {
    Values (*emit)(Call&) = nullptr;
    /// Its results may share their memory with "self".
    bool isView = false;
};

using Operators = std::map<std::string, Operator, std::less<>>;

const Operators& operators();
void addLayerOperators(Operators& table);
void addArithmeticOperators(Operators& table);
void addLayoutOperators(Operators& table);
void addIndexingOperators(Operators& table);
void addFixedOperators(Operators& table);
void addRecurrentOperators(Operators& table);

/// Enters one translation under each of the names, which have spaces between them.
void addOperator(Operators& table, std::string_view names, Operator translation);

/// Emits a call, and refuses an argument that it has no use for.
Values emitCall(formats::Emitter& emit, const std::string& op, const Json& arguments);

/// Pools the last axes to these extents.
std::string adaptivePool(formats::Emitter& emit, std::string value, const Shape& extents, bool takesMaximum);

} // namespace jostle::pytorch
