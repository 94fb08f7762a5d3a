#pragma once

#include "formats/keras/layers.h"

/// The layers that work along a sequence of steps.
namespace jostle::keras {

/// Emits a SimpleRNN, a GRU or an LSTM.
std::string recurrentLayer(Call& call);
std::string bidirectionalLayer(Call& call);
std::string timeDistributedLayer(Call& call);
std::string attentionLayer(Call& call);

} // namespace jostle::keras
