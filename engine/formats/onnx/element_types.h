#pragma once

#include "formats/onnx/source.h"

#include <map>
#include <string>
#include <utility>

namespace jostle::onnxformat {

/// ONNX's element type of each value. The graph computes in floats, but a type still decides how a value is
/// truncated, and which levels it is rounded to.
class ElementTypes {
public:
    /// `source` must outlive this.
    explicit ElementTypes(const Source& source);

    /// Works out the types of a node's outputs. Those of its inputs must be known.
    void declare(const SourceNode& node);
    int64_t of(const std::string& value) const;

private:
    int64_t ofFirstOutput(const SourceNode& node) const;

    const Source& source_;
    std::map<std::string, int64_t> types_;
};

bool isFloatType(int64_t type);
bool isBoolType(int64_t type);
bool isByteType(int64_t type);
bool isSignedByteType(int64_t type);
/// Whether the type is a whole number of 8 or 16 bits.
bool isLevelType(int64_t type);
/// The lowest and the highest value of such a type. Any other type is refused.
std::pair<float, float> levelRange(int64_t type);

} // namespace jostle::onnxformat
