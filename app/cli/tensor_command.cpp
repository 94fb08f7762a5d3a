#include "cli/commands.h"
#include "experiments/common/result_json.h"
#include "experiments/tensor/tensor_request.h"
#include "figures/tensor_panel.h"
#include "graph/selection.h"
#include "io/text.h"

namespace jostle {
namespace {

size_t shownTensor(const Graph& graph, const TensorRequest& request) {
    const std::vector<size_t> chosen =
        request.shown.empty() ? request.noise.select(graph) : selectWeights(graph, {request.shown});
    if (chosen.size() == 1)
        return chosen.front();
    std::vector<std::string> names;
    names.reserve(chosen.size());
    for (const size_t index : chosen)
        names.push_back(graph.weights[index].name);
    refuse("Name one tensor with {}, such as: {}.", request.shown.empty() ? "--tensors" : "--show",
           joinSome(names, 6));
}

class TensorCommand final : public StudyCommand {
public:
    TensorCommand() : StudyCommand("tensor", "Show one tensor before and after the noise") {}

private:
    Fields ownFields() override { return fieldsOf(request_); }

    Report runOn(const Study& study, Invocation& call) override {
        const Network& network = *study.loadedNetwork();
        const size_t index = shownTensor(network.graph(), request_);
        Perturber perturber(study, request_.noise, request_.seed, request_.trial);
        const WeightSet weights = perturber.at(request_.level, [&](double) { call.control.checkpoint(); });
        const TensorPanel panel = makeTensorPanel(network, index, weights[index]);

        Report report = startReport(study, call);
        echoFields(ownFields(), report.settings);
        const WeightInfo& info = network.graph().weights[index];
        report.json = {{"name", info.name},
                       {"shape", info.shape},
                       {"role", nameOf(info.role)},
                       {"before", statisticsJson(*panel.before)},
                       {"after", statisticsJson(*panel.after)},
                       {"histogram",
                        {{"low", panel.histogram.low},
                         {"high", panel.histogram.high},
                         {"before", panel.histogram.before},
                         {"after", panel.histogram.after}}}};
        report.json.update(changeJson(measureChange(network.weights(), weights)));
        report.summary = {panel.title.toStdString(), panel.subtitle.toStdString()};
        report.shownTable = {{"", "before", "after"}};
        for (const char* key : {"mean", "std", "min", "max", "zeros"})
            report.shownTable.push_back({key, fmt::format("{:.6g}", report.json["before"][key].get<double>()),
                                         fmt::format("{:.6g}", report.json["after"][key].get<double>())});
        report.table = call.output.csv.empty() ? report.shownTable : valuesTable(panel);
        report.figure = figureOf(panel);
        return report;
    }

    TensorRequest request_;
};

} // namespace

std::unique_ptr<Command> tensorCommand() {
    return std::make_unique<TensorCommand>();
}

} // namespace jostle
