#include "experiments/fewest_bits/fewest_bits.h"

#include "experiments/common/result_json.h"
#include "experiments/common/shared_fields.h"
#include "noise/rules.h"
#include "ops/roles.h"

#include <algorithm>

namespace jostle {
namespace {

Json widthScoreJson(const WidthScore& score) {
    return {{"samples", score.samples}, {"accuracy_before", score.before},
            {"accuracy", score.after},  {"loss", score.before - score.after},
            {"low", score.loss.low},    {"high", score.loss.high}};
}

} // namespace

Fields fieldsOf(FewestBitsRequest& request) {
    return underHeading(
        "Quantisation",
        {field(request.allowedLoss,
               {.key = "allowed_loss",
                .help = "The accuracy that may be lost, such as 0.01 or 1% for one point.",
                .maximum = 1,
                .sinceVersion = 4}),
         field(request.byChannel,
               {.key = "by_channel", .help = "Give each output channel a step of its own, not each tensor."}),
         tensorsField(request.tensors), seedField(request.seed)});
}

std::vector<std::string> rulesOf(const Study& study, const FewestBitsRequest& request,
                                 const BitWidths& widths) {
    const Graph& graph = study.network().graph();
    const std::vector<size_t> tensors = request.noise().select(graph);
    std::vector<std::string> rules(tensors.size());
    for (size_t place = 0; place < tensors.size(); ++place) {
        NoiseRule rule{request.noise(), static_cast<double>(widths.bits[place])};
        rule.noise.tensors = {graph.weights[tensors[place]].name};
        rules[place] = rule.text();
    }
    return rules;
}

ModelSize sizeOf(const Study& study, const FewestBitsRequest& request, const BitWidths& widths) {
    const Graph& graph = study.network().graph();
    const std::vector<size_t> tensors = request.noise().select(graph);
    const size_t fp32Bytes = sizeof(float) * study.network().parameterCount();
    ModelSize size{fp32Bytes, fp32Bytes};
    size_t allBits = 0;
    size_t allWeights = 0;
    for (size_t place = 0; place < tensors.size(); ++place) {
        const Shape& shape = graph.weights[tensors[place]].shape;
        const auto weights = static_cast<size_t>(elementCount(shape));
        const size_t bits = weights * static_cast<size_t>(widths.bits[place]);
        const int64_t steps =
            request.byChannel && shape.size() > 1 ? shape[filterAxisOf(graph, tensors[place])] : 1;
        size.bytes += (bits + 7) / 8 + sizeof(float) * static_cast<size_t>(steps);
        size.bytes -= sizeof(float) * weights;
        allBits += bits;
        allWeights += weights;
    }
    size.meanBits = static_cast<double>(allBits) / static_cast<double>(allWeights);
    return size;
}

std::optional<FewestBitsRequest> FewestBitsKind::requestFor(const Study& /*study*/, const View& view,
                                                            const Ranges& /*ranges*/) {
    return Request{view.allowedLoss.value_or(Request().allowedLoss), view.quantisesByChannel,
                   view.comparison.noise.tensors, view.comparison.seed};
}

void FewestBitsKind::validate(const Study& study, const Request& request) {
    study.requireSamples();
    study.requireClasses();
    if (!study.request.hardware.edits.empty())
        refuse(
            "The widths become rules, which come before edits, so the search can't run with edits (--edit).");
    const bool isShare = request.allowedLoss >= 0 && request.allowedLoss <= 1;
    if (!isShare)
        refuse("The allowed loss is a share of the samples, from 0 to 1.");
    // Choosing the tensors refuses a pattern that matches none.
    request.noise().select(study.network().graph());
}

void FewestBitsKind::validateResult(const Study& study, const Request& request, const BitWidths& widths) {
    const auto isAWidth = [](int bits) { return bits >= BitWidths::fewest && bits <= BitWidths::most; };
    requireFit(widths.bits.size() == request.noise().select(study.network().graph()).size() &&
                   std::ranges::all_of(widths.bits, isAWidth),
               "list of widths");
}

BitWidths FewestBitsKind::compute(const Study& study, const Request& request, const RunContext& context,
                                  const Observer<BitWidths>& observer) {
    return findFewestBits(study, request, context.control, observer);
}

Table FewestBitsKind::table(const Study& study, const Request& request, const BitWidths& widths) {
    const Graph& graph = study.network().graph();
    const std::vector<size_t> tensors = request.noise().select(graph);
    Table table{{"name", "weights", "bits"}};
    for (size_t place = 0; place < tensors.size(); ++place) {
        const WeightInfo& weight = graph.weights[tensors[place]];
        table.push_back(
            {weight.name, std::to_string(elementCount(weight.shape)), std::to_string(widths.bits[place])});
    }
    return table;
}

Json FewestBitsKind::json(const Study& study, const Request& request, const BitWidths& widths) {
    const Graph& graph = study.network().graph();
    const std::vector<size_t> tensors = request.noise().select(graph);
    const ModelSize size = sizeOf(study, request, widths);
    Json json = {{"measure", measureName(study)},
                 {"bytes", size.bytes},
                 {"fp32_bytes", size.fp32Bytes},
                 {"mean_bits", size.meanBits},
                 {"search", widthScoreJson(widths.search)},
                 {"confirmation", widths.confirmation ? widthScoreJson(*widths.confirmation) : Json()},
                 {"confirmed", widths.isConfirmed(request.allowedLoss)},
                 {"rules", rulesOf(study, request, widths)}};
    for (size_t place = 0; place < tensors.size(); ++place) {
        const WeightInfo& weight = graph.weights[tensors[place]];
        json["tensors"].push_back(
            {{"name", weight.name}, {"weights", elementCount(weight.shape)}, {"bits", widths.bits[place]}});
    }
    return json;
}

ComparedNumbers FewestBitsKind::numbers(const BitWidths& widths) {
    ComparedNumbers numbers{{widths.bits.begin(), widths.bits.end()}};
    numbers.values.push_back(widths.search.after);
    numbers.values.push_back(widths.confirmation ? widths.confirmation->after : NAN);
    return numbers;
}

} // namespace jostle
