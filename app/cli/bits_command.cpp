#include "cli/commands.h"
#include "cli/experiment_command.h"
#include "cli/outputs.h"
#include "exports/saved_model.h"
#include "io/text.h"

namespace jostle {
namespace {

/// It can also save the model with its bits flipped.
class BitsCommand final : public ExperimentCommand {
public:
    BitsCommand() : ExperimentCommand(WorstBitsKind::name, WorstBitsKind::help, Run<WorstBitsKind>()) {}

private:
    Fields ownFields() override {
        return joined({ExperimentCommand::ownFields(),
                       {field(save_, {.flag = "save",
                                      .help = "Write the model after the last flip as .onnx or .safetensors.",
                                      .placeholder = "FILE",
                                      .heading = "Saving",
                                      .namesOutput = true})}});
    }

    Report runExperiment(const Study& study, Invocation& call) override {
        if (!save_.empty())
            checkModelPath(study, save_);
        completeRequest(study, call);
        Report report = reportSettings(study, call);
        const Experiment result = compute(experiment_, study, call, report);
        if (!call.leads())
            return report;
        describe(report, study, result);
        if (!save_.empty() && !report.interrupted)
            tryOutput(call, [&] { save(report, study, *result.as<WorstBitsKind>()); });
        return report;
    }

    void save(Report& report, const Study& study, const Run<WorstBitsKind>& run) const {
        const std::vector<BitFlip>& flips = run.result->flips;
        saveModel(study, weightsAfter(study, run.request, flips), save_);
        report.json["saved"] = {{"path", save_}, {"flips", flips.size()}};
        report.summary.push_back(
            fmt::format("Wrote {}: the model after {}.", save_, counted(flips.size(), "flip")));
    }

    std::string save_;
};

} // namespace

void addCommandsOf(WorstBitsKind /*kind*/, Commands& commands) {
    commands.push_back(std::make_unique<BitsCommand>());
}

} // namespace jostle
