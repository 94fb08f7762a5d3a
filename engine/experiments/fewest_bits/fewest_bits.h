#pragma once

#include "experiments/common/kind.h"
#include "experiments/common/stored_types.h"

namespace jostle {

struct FewestBitsRequest {
    double allowedLoss = 0.01;
    bool byChannel = false;
    std::vector<std::string> tensors;
    uint64_t seed = 0;

    NoiseChoice noise() const { return {byChannel ? "quantize-channel" : "quantize", {}, tensors}; }
    bool operator==(const FewestBitsRequest&) const = default;
};

Fields fieldsOf(FewestBitsRequest& request);

/// The accuracy on one part of the samples, before and after the tensors are rounded to the widths.
struct WidthScore {
    size_t samples = 0;
    double before = 0;
    double after = 0;
    Interval loss; ///< This is the 95% interval of the accuracy that is lost.
};

struct BitWidths {
    static constexpr int fewest = 2;
    static constexpr int most = 16;

    std::vector<int> bits; ///< There is a width for each chosen tensor.
    WidthScore search;
    /// This is of the samples that the search didn't use, and comes last.
    std::optional<WidthScore> confirmation;
    double done = 0;
    Warnings warnings;

    bool isEmpty() const { return bits.empty(); }
    bool isConfirmed(double allowedLoss) const {
        return confirmation && confirmation->before - confirmation->after <= allowedLoss + 1e-9;
    }
};

template <class Io>
void storedKeys(Io& io, WidthScore& score) {
    io("samples", score.samples);
    io("before", score.before);
    io("after", score.after);
    io("loss", score.loss);
}

template <class Io>
void storedKeys(Io& io, BitWidths& widths) {
    storeProgress(io, widths);
    io("bits", widths.bits);
    io("search", widths.search);
    io("confirmation", widths.confirmation);
}

/// Takes one bit at a time from the tensor where it costs least for the size that it saves.
BitWidths findFewestBits(const Study& study, const FewestBitsRequest& request, const Control& control = {},
                         const Observer<BitWidths>& observer = {});

/// Returns the rules that round the tensors to these widths.
std::vector<std::string> rulesOf(const Study& study, const FewestBitsRequest& request,
                                 const BitWidths& widths);

struct ModelSize {
    size_t fp32Bytes = 0;
    /// The chosen tensors have their widths and an fp32 for each step, and all others stay fp32.
    size_t bytes = 0;
    double meanBits = 0; ///< This is the mean over the weights of the chosen tensors.
};

ModelSize sizeOf(const Study& study, const FewestBitsRequest& request, const BitWidths& widths);

struct FewestBitsKind : KindDefaults {
    using Request = FewestBitsRequest;
    using Result = BitWidths;
    static constexpr std::string_view name = "fewest-bits";
    static constexpr std::string_view title = "Fewest bits";
    static constexpr std::string_view help = "Find a width for each tensor, for an allowed loss of accuracy";

    static std::optional<Request> requestFor(const Study& study, const View& view, const Ranges& ranges);
    static void validate(const Study& study, const Request& request);
    static void validateResult(const Study& study, const Request& request, const BitWidths& widths);
    static BitWidths compute(const Study& study, const Request& request, const RunContext& context,
                             const Observer<BitWidths>& observer);
    static Table table(const Study& study, const Request& request, const BitWidths& widths);
    static Json json(const Study& study, const Request& request, const BitWidths& widths);
    static ComparedNumbers numbers(const BitWidths& widths);
};

} // namespace jostle
