#pragma once

#include "formats/channels_last.h"
#include "formats/tflite/flat_file.h"

namespace jostle::tflite {

/// What the interpreters of one file share.
struct Emission {
    formats::Emitter& emit;
    formats::ChannelsLast last{emit};
    size_t opsRun = 0;
    /// Some layer has quantised weights and takes floats.
    bool hasDynamicRange = false;
};

/// Emits the ops of one graph, and keeps the value of each of its tensors. A loop is written out round by
/// round.
class Interpreter {
public:
    /// Refuses, all at once, the ops that `outputs` need and that aren't supported.
    Interpreter(FlatFile file, Shape outputs, Emission& emission);

    /// Returns the values of the outputs. Every run shares the stored tensors.
    std::vector<std::string> run(const std::vector<std::string>& inputs);

    /// Rounds a value to the levels of a tensor, if that has any.
    std::string rounded(int64_t index, const std::string& value);

private:
    const std::string& valueOf(int64_t tensor);
    std::string startOfLoop(int64_t tensor);
    std::vector<std::string> runLoop(const schema::Operator& op);
    void runOperator(const schema::Operator& op);

    FlatFile file_;
    Shape outputs_;
    std::vector<const schema::Operator*> operators_;
    Emission& emission_;
    formats::Emitter& emit_;
    std::map<int64_t, std::string> values_;
};

} // namespace jostle::tflite
