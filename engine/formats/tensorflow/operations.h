#pragma once

#include "formats/channels_last.h"
#include "formats/tensorflow/graph_def.h"

namespace jostle::tensorflow {

/// One node, whose inputs have been emitted.
struct Operation {
    formats::Emitter& emit;
    formats::ChannelsLast& last;
    const NodeDef& node;
    std::vector<std::string> inputs;

    const std::string& input(size_t index = 0) const;
    Shape integers(size_t index) const { return emit.fixed(input(index)).integers(); }
};

using Outputs = std::vector<std::string>;

/// Emits a node's ops, and returns its outputs.
using Translation = Outputs (*)(Operation&);
using Translations = std::map<std::string, Translation>;

void addOperations(Translations& table, std::initializer_list<const char*> names, Translation translation);
void addLayerOperations(Translations& table);
void addArithmeticOperations(Translations& table);
void addLayoutOperations(Translations& table);

/// Returns null for an op that is not supported.
Translation translationOf(const std::string& name);

} // namespace jostle::tensorflow
