#include "cli/commands.h"
#include "cli/experiment_command.h"
#include "cli/outputs.h"
#include "cli/storing_options.h"
#include "exports/saved_set.h"
#include "io/text.h"

#include <algorithm>

namespace jostle {
namespace {

/// It can also filter and sort the list of images, and save the adversarial set.
class GalleryCommand final : public ExperimentCommand {
public:
    GalleryCommand() : ExperimentCommand(GalleryKind::name, GalleryKind::help, Run<GalleryKind>()) {}

    bool isShared() const override { return out_.empty(); }

    void readFlags(const Arguments& arguments) override {
        ExperimentCommand::readFlags(arguments);
        if (!out_.empty() && (resuming_.resume || !resuming_.journal.empty()))
            refuse("A set that --out writes is not journalled, so it takes neither --resume nor --journal.");
    }

private:
    Fields ownFields() override {
        const Fields listing{
            field(only_, {.flag = "only",
                          .help = "List only the images or rows with this verdict.",
                          .choices = {"fooled", "held", "already-wrong"}}),
            field(sortsByBreaking_, {.flag = "sort",
                                     .help = "With breaking, each image's breaking ε is measured too.",
                                     .choices = {"set", "breaking"}})};
        const Fields saving{
            field(out_, {.flag = "out",
                         .help = "Write the adversarial set, with a labels.csv.",
                         .placeholder = "FOLDER",
                         .namesOutput = true}),
            field(format_,
                  {.flag = "format", .help = "The format of the set's images.", .choices = {"png", "jpg"}})};
        return joined({ExperimentCommand::ownFields(), underHeading("The list of images", listing),
                       underHeading("Saving", joined({saving, storingFields(storing_)}))});
    }

    Report runExperiment(const Study& study, Invocation& call) override {
        if (!out_.empty())
            checkAdversarialSet(study, "." + format_, storing_);
        checkCorruptedSize(request<GalleryKind>().corruption, storing_);
        completeRequest(study, call);
        Report report = reportSettings(study, call);
        Experiment result;
        const bool isSaved = !out_.empty() && tryOutput(call, [&] { result = saveSet(report, study, call); });
        // A set that can't be written ends its attack, so the result then takes a run of its own.
        if (!isSaved)
            result = compute(experiment_, study, call, report);
        const std::vector<double> onCurve =
            sortsByBreaking_ ? measureBreaking(report, study, call) : std::vector<double>();
        if (!call.leads())
            return report;
        describe(report, study, result);
        if (!only_.empty() || !onCurve.empty())
            listImages(report, study, result.as<GalleryKind>()->result->entries(), onCurve);
        return report;
    }

    /// Keeps the finished part if it is interrupted.
    Experiment saveSet(Report& report, const Study& study, const Invocation& call) {
        Gallery gallery;
        ProgressLine progress(call.onProgress);
        const auto collect = [&](Explorer&, const Comparison& comparison) {
            gallery.pairs.push_back({entryOf(study, comparison)});
            gallery.done =
                static_cast<double>(gallery.pairs.size()) / static_cast<double>(study.samples.size());
            progress.show(gallery.done);
        };
        try {
            const SavedSet set = saveAdversarialSet(study, request<GalleryKind>(), out_, "." + format_,
                                                    storing_, call.control, collect);
            report.json["saved"] = {{"path", out_},
                                    {"images", set.images},
                                    {"successes", set.successes},
                                    {"linf", set.largestLinf},
                                    {"l2", set.largestL2},
                                    {"l1", set.largestL1},
                                    {"l0", set.largestL0}};
            report.summary.push_back(fmt::format("Wrote {} to {}; read back, the model gets {} wrong.",
                                                 counted(set.images, "image"), out_, set.successes));
            gallery.warnings = set.warnings;
        } catch (const Stopped&) {
            if (gallery.isEmpty())
                throw;
            report.interrupted = true;
            report.warnings.push_back({"interrupted", "Interrupted; this is the finished part."});
            report.json["saved"] = {{"path", out_}, {"images", gallery.pairs.size()}};
        }
        std::ranges::sort(gallery.pairs, {}, [](const GalleryPair& pair) { return pair.entry.sample; });
        return {study.request, Run<GalleryKind>{request<GalleryKind>(), gallery}};
    }

    /// Returns each sample's breaking ε on the attack's curve, or nothing if the job is interrupted.
    std::vector<double> measureBreaking(Report& report, const Study& study, Invocation& call) {
        if (report.interrupted)
            return {};
        const GalleryRequest& asked = request<GalleryKind>();
        try {
            if (const CorruptionChoice& choice = asked.corruption; choice.isOn()) {
                const Run<CorruptionKind> run{CorruptionRequest::of(
                    choice.name, choice.worst, CorruptionKind::sliderLevels(choice), asked.seed)};
                const Experiment curve = compute({study.request, run}, study, call, report);
                return report.interrupted ? std::vector<double>()
                                          : curve.as<CorruptionKind>()->result->overall.breaking;
            }
            const std::vector<double> eps = suggestEpsScales(study, call.control).of(asked.attack.norm).grid;
            const Experiment curve = compute({study.request, Run<CurveKind>{{asked.attack, eps, asked.seed}}},
                                             study, call, report);
            append(report.warnings, curve.warnings());
            return report.interrupted ? std::vector<double>() : curve.as<CurveKind>()->result->breaking;
        } catch (const Stopped&) {
            report.interrupted = true;
            report.warnings.push_back(
                {"interrupted", "Interrupted before the breaking ε was known, so the order is the set's."});
            return {};
        }
    }

    /// Replaces the report's list of all images, and prints it in place of the classes.
    void listImages(Report& report, const Study& study, std::vector<GalleryEntry> entries,
                    const std::vector<double>& onCurve) {
        const auto breakingOf = [&](const GalleryEntry& entry) {
            return breakingEps(entry, request<GalleryKind>().strength(), onCurve[entry.sample]);
        };
        if (!only_.empty())
            std::erase_if(entries, [&](const GalleryEntry& entry) { return nameOf(entry.verdict) != only_; });
        if (!onCurve.empty())
            std::ranges::stable_sort(entries, {}, [&](const GalleryEntry& entry) {
                return std::pair(breakingOf(entry), entry.cleanProbability);
            });
        report.json["images"] = imagesJson(study, entries);
        report.table = imagesTable(study, entries);
        report.shownTable.clear();
        if (onCurve.empty())
            return;
        const std::string key = request<GalleryKind>().corruption.isOn() ? "breaking_level" : "breaking_eps";
        report.table[0].push_back(key);
        for (size_t place = 0; place < entries.size(); ++place) {
            const double breaking = breakingOf(entries[place]);
            report.json["images"][place][key] = breaking;
            report.table[place + 1].push_back(fmt::format("{:.4g}", breaking));
        }
    }

    std::string only_;
    bool sortsByBreaking_ = false;
    std::string out_;
    std::string format_ = "png";
    ExportOptions storing_;
};

} // namespace

void addCommandsOf(GalleryKind /*kind*/, Commands& commands) {
    commands.push_back(std::make_unique<GalleryCommand>());
}

} // namespace jostle
