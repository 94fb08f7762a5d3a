#pragma once

#include "formats/pytorch/operators.h"

#include <optional>

/// The graph that torch.export saves as JSON.
namespace jostle::pytorch {

/// Each of the schema's unions is an object with one key, which names its case.
std::pair<std::string, const Json&> caseOf(const Json& choice);

/// Refuses, all at once, the operators that aren't supported.
void requireSupportedOperators(const Json& graph);

/// Writes the nodes through an emitter, and keeps track of what each of the program's names stands for.
class Program {
public:
    Program(const std::string& input, const Shape& shape) : emit(input, shape) { define(input, input); }

    void define(const std::string& name, const std::string& value);
    void runGraph(const Json& graph);
    const std::string& valueOf(const Json& reference) const { return current(reference).value; }

    formats::Emitter emit;

private:
    /// Where a slice lies in the tensor `whole`, as the call that puts new values there.
    struct Part {
        std::string whole;
        std::string scatter;
        Json arguments;
    };

    /// The emitter's values never change, so one is out of date once an operator has written to its memory.
    struct Held {
        std::string value;
        size_t memory = 0;
        int writes = 0;
        std::optional<Part> part;
    };

    const Held& current(const Json& reference) const;
    void run(const Json& node);
    void runRegion(const Json& node);
    void overwrite(const std::string& name, const std::string& value);
    std::string asDescribed(const std::string& name, const std::string& value);
    int64_t extentOf(const std::string& op, const Json& arguments);
    Json argument(const Json& stored) const;

    const Json* descriptions_ = nullptr; ///< They give the type of each tensor of the graph that is running.
    std::map<std::string, Held> tensors_;
    std::vector<int> writes_; ///< How often each block of memory has been written in place.
    std::map<std::string, int64_t> extents_;
};

} // namespace jostle::pytorch
