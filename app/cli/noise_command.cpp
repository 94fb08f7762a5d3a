#include "cli/commands.h"
#include "cli/experiment_command.h"
#include "cli/outputs.h"
#include "experiments/common/result_json.h"
#include "experiments/common/validation.h"
#include "exports/saved_model.h"
#include "figures/sweep_axes.h"

namespace jostle {
namespace {

/// It can also save the perturbed model.
class NoiseCommand final : public ExperimentCommand {
public:
    NoiseCommand() : ExperimentCommand(NoiseKind::name, NoiseKind::help, Run<NoiseKind>()) {}

private:
    Fields ownFields() override {
        return joined(
            {ExperimentCommand::ownFields(),
             {field(save_, {.flag = "save",
                            .help = "Write the first trial of the last level as .onnx or .safetensors.",
                            .placeholder = "FILE",
                            .heading = "Saving",
                            .namesOutput = true})}});
    }

    Report runExperiment(const Study& study, Invocation& call) override {
        if (save_.empty())
            return ExperimentCommand::runExperiment(study, call);
        const NoiseCurveRequest& asked = request<NoiseKind>();
        checkModelPath(study, save_);
        if (asked.levels.empty())
            refuse("--save writes the model at the last level, so it needs --level.");
        validateNoise(study, asked.noise, asked.levels, asked.trials);

        // A model can be perturbed and saved without any samples.
        const bool needsCurve =
            study.samples.size() > 0 || !call.output.plot.empty() || !call.output.csv.empty();
        Report report =
            needsCurve ? ExperimentCommand::runExperiment(study, call) : reportSettings(study, call);
        try {
            if (!report.interrupted && call.leads())
                tryOutput(call, [&] { save(report, study, call); });
        } catch (const Stopped&) {
            report.interrupted = true;
            report.warnings.push_back(
                {"interrupted", fmt::format("Interrupted before {} was written.", save_)});
        }
        return report;
    }

    void save(Report& report, const Study& study, const Invocation& call) {
        const NoiseCurveRequest& asked = request<NoiseKind>();
        const double level = asked.levels.back();
        Perturber firstTrial(study, asked.noise, asked.seed, 0);
        const WeightSet weights = firstTrial.at(level, [&](double) { call.control.checkpoint(); });
        saveModel(study, weights, save_);
        const WeightChange change = measureChange(study.loadedNetwork()->weights(), weights);
        report.json["saved"] = {{"path", save_}, {"level", plainLevel(level)}};
        report.json["saved"].update(changeJson(change));
        report.summary.push_back(fmt::format("Wrote {}: the first trial at {}. {}", save_,
                                             asked.noise.model().unit.format(level),
                                             describeChange(change).toStdString()));
    }

    std::string save_;
};

} // namespace

void addCommandsOf(NoiseKind /*kind*/, Commands& commands) {
    commands.push_back(std::make_unique<NoiseCommand>());
}

} // namespace jostle
