#pragma once

#include "formats/channels_last.h"
#include "formats/tflite/flat_file.h"

namespace jostle::tflite {

/// One op, whose inputs have been emitted as real numbers. An input that is left out has an empty name.
struct OperatorCall {
    formats::Emitter& emit;
    formats::ChannelsLast& last;
    const FlatFile& file;
    const schema::Operator& op;
    std::string name;
    std::vector<std::string> inputs;

    const std::string& input(size_t index = 0) const;

    /// The op's options, or their defaults if it has none.
    template <class Options>
    typename Options::NativeTableType options() const {
        typename Options::NativeTableType values;
        if (op.options() == nullptr || op.options_type() == schema::BuiltinOptions::NONE)
            return values;
        if (op.options_as<Options>() == nullptr)
            refuse("It has the options of another op.");
        op.options_as<Options>()->UnPackTo(&values);
        return values;
    }
};

/// Emits UNIDIRECTIONAL_SEQUENCE_LSTM. Its last hidden state and its last cell state follow its output.
std::vector<std::string> sequenceLstm(OperatorCall& call);

bool isSupportedOperator(const std::string& name);

/// Emits a supported op, and returns its outputs before any rounding.
std::vector<std::string> emitOperator(OperatorCall& call);

} // namespace jostle::tflite
