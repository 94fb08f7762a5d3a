#include "cli/commands.h"
#include "cli/experiment_command.h"
#include "cli/outputs.h"
#include "exports/saved_set.h"
#include "io/files.h"
#include "io/text.h"

#include <algorithm>

namespace jostle {
namespace {

/// Returns each corruption at each of its levels once.
std::vector<CorruptionChoice> choicesOf(const CorruptionRequest& request) {
    std::vector<CorruptionChoice> choices;
    for (size_t place = 0; place < request.corruptions.size(); ++place) {
        const Corruption& corruption = request.corruption(place);
        for (const double level : request.levelsOf(corruption)) {
            const CorruptionChoice choice{corruption.name, level, request.worst && corruption.isGeometric()};
            if (std::ranges::count(choices, choice) == 0)
                choices.push_back(choice);
        }
    }
    return choices;
}

/// It can also write the corrupted images.
class CorruptCommand final : public ExperimentCommand {
public:
    CorruptCommand() : ExperimentCommand(CorruptionKind::name, CorruptionKind::help, Run<CorruptionKind>()) {}

private:
    Fields ownFields() override {
        const Field out = field(out_, {.flag = "out",
                                       .help = "Write the corrupted set with a labels.csv, or one image as a "
                                               "file. Several sets go into FOLDER/NAME/LEVEL.",
                                       .placeholder = request<CorruptionKind>().subject ? "FILE" : "FOLDER",
                                       .heading = "Saving",
                                       .namesOutput = true});
        return joined({ExperimentCommand::ownFields(), {out}});
    }

    Report runExperiment(const Study& study, Invocation& call) override {
        completeRequest(study, call);
        const CorruptionRequest& asked = request<CorruptionKind>();
        const std::vector<CorruptionChoice> choices = choicesOf(asked);
        const bool writesImage = !out_.empty() && asked.subject;
        if (writesImage && choices.size() > 1)
            refuse(
                "One image is written to one file, so --out needs one corruption at one severity or level.");
        if (writesImage)
            checkAdversarialFormat(study, out_, {});

        Report report = reportSettings(study, call);
        const Experiment result = compute(experiment_, study, call, report);
        if (!call.leads())
            return report;
        describe(report, study, result);
        // Corruptions in different units each have a chart, and the figure stacks them all.
        if (const Charts charts = chartsOf({study}, result); charts.size() > 1) {
            report.figure.reset();
            for (const Chart& chart : charts)
                report.partFigures.emplace_back(chart, FigureSettings());
        }
        if (out_.empty() || report.interrupted)
            return report;
        try {
            tryOutput(call, [&] {
                const size_t images = asked.subject ? saveImage(study, choices.front(), report)
                                                    : saveSets(study, choices, call);
                report.json["saved"] = {{"path", out_}, {"images", images}};
                report.summary.push_back(fmt::format("Wrote {} to {}.", counted(images, "image"), out_));
            });
        } catch (const Stopped&) {
            report.interrupted = true;
            report.warnings.push_back(
                {"interrupted", fmt::format("Interrupted before all of {} was written. "
                                            "Each labels.csv lists what its folder has.",
                                            out_)});
        }
        return report;
    }

    size_t saveImage(const Study& study, const CorruptionChoice& choice, Report& report) {
        const CorruptionRequest& asked = request<CorruptionKind>();
        Explorer explorer(study);
        const Comparison comparison = explorer.compare({.sample = asked.subject->sample,
                                                        .label = asked.subject->label,
                                                        .seed = asked.seed,
                                                        .corruption = choice});
        append(report.warnings, saveAdversarial(explorer, comparison, out_).warnings);
        return 1;
    }

    size_t saveSets(const Study& study, const std::vector<CorruptionChoice>& choices,
                    const Invocation& call) {
        ProgressLine progress(call.onProgress);
        size_t images = 0;
        const auto count = [&](Explorer&, const Comparison&) {
            ++images;
            progress.show(static_cast<double>(images) /
                          static_cast<double>(choices.size() * study.samples.size()));
        };
        for (const CorruptionChoice& choice : choices) {
            const std::string folder =
                choices.size() == 1 ? out_ : fmt::format("{}/{}/{}", out_, choice.name, choice.level);
            const GalleryRequest set{.seed = request<CorruptionKind>().seed, .corruption = choice};
            saveAdversarialSet(study, set, folder, ".png", {}, call.control, count);
        }
        return images;
    }

    std::string out_;
};

} // namespace

void addCommandsOf(CorruptionKind /*kind*/, Commands& commands) {
    commands.push_back(std::make_unique<CorruptCommand>());
}

} // namespace jostle
