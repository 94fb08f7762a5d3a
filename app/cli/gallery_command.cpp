#include "cli/commands.h"
#include "cli/following.h"
#include "experiments/scales.h"
#include "experiments/set_export.h"
#include "figures/confusion_map.h"
#include "figures/part_plots.h"
#include "io/text.h"

#include <mutex>

namespace jostle {
namespace {

std::string classText(const Study& study, int index) {
    return index < 0 ? "(not finite)" : study.head().classes[static_cast<size_t>(index)];
}

/// Keeps the finished part if it is interrupted.
std::vector<GalleryEntry> saveSet(Report& report, const Invocation& call, const GalleryRequest& request) {
    std::vector<GalleryEntry> entries;
    std::mutex mutex;
    ProgressLine progress;
    const auto collect = [&](Explorer&, const Comparison& comparison) {
        const std::scoped_lock lock(mutex);
        entries.push_back(entryOf(call.study, comparison));
        progress.show(static_cast<double>(entries.size()) / static_cast<double>(call.study.samples.size()));
    };
    const Options& options = call.options;
    try {
        const SavedSet set = saveAdversarialSet(call.study, request, options.out, "." + options.format,
                                                exportOptionsOf(options), call.control, collect);
        report.json["saved"] = {{"path", options.out},
                                {"images", set.images},
                                {"successes", set.successes},
                                {"linf", set.largestLinf},
                                {"l2", set.largestL2}};
        report.summary.push_back(fmt::format("Wrote {} to {}; read back, the model gets {} wrong.",
                                             counted(set.images, "image"), options.out, set.successes));
        append(report.warnings, set.warnings);
    } catch (const Stopped&) {
        if (entries.empty())
            throw;
        report.interrupted = true;
        report.warnings.push_back({"interrupted", "Interrupted; this is the finished part."});
        report.json["saved"] = {{"path", options.out}, {"images", entries.size()}};
    }
    std::ranges::sort(entries, {}, &GalleryEntry::sample);
    return entries;
}

void addClasses(Report& report, const Study& study, const std::vector<GalleryEntry>& entries) {
    report.shownTable = {{"class", "images", "clean", "attacked"}};
    for (const ClassScore& score : scoreClasses(entries)) {
        const double clean = static_cast<double>(score.rightWhenClean) / static_cast<double>(score.samples);
        const double attacked = static_cast<double>(score.held) / static_cast<double>(score.samples);
        report.json["classes"].push_back({{"index", score.index},
                                          {"label", classText(study, score.index)},
                                          {"samples", score.samples},
                                          {"clean_accuracy", clean},
                                          {"accuracy", attacked}});
        report.shownTable.push_back({classText(study, score.index), std::to_string(score.samples),
                                     percent(clean), percent(attacked)});
    }
    std::map<std::pair<int, int>, size_t> counts;
    for (const GalleryEntry& entry : entries)
        ++counts[{entry.label, entry.attacked}];
    for (const auto& [cell, count] : counts)
        report.json["confusion"].push_back(
            {{"label", cell.first}, {"predicted", cell.second}, {"count", count}});
}

void addImages(Report& report, const Study& study, const std::string& only, std::vector<GalleryEntry> entries,
               double eps, const std::vector<double>& onCurve) {
    const auto breaking = [&](const GalleryEntry& entry) {
        return breakingEps(entry, eps, onCurve[entry.sample]);
    };
    std::erase_if(entries,
                  [&](const GalleryEntry& entry) { return !only.empty() && nameOf(entry.verdict) != only; });
    report.table = {{"image", "label", "clean", "adversarial", "verdict"}};
    if (!onCurve.empty()) {
        std::ranges::stable_sort(entries, {}, [&](const GalleryEntry& entry) {
            return std::pair(breaking(entry), entry.cleanProbability);
        });
        report.table[0].emplace_back("breaking_eps");
    }
    report.json["images"] = Json::array();
    for (const GalleryEntry& entry : entries) {
        const std::string name = study.samples.name(entry.sample);
        Json image = {{"name", name},
                      {"label", entry.label},
                      {"clean", entry.clean},
                      {"adversarial", entry.attacked},
                      {"verdict", nameOf(entry.verdict)}};
        report.table.push_back({name, classText(study, entry.label), classText(study, entry.clean),
                                classText(study, entry.attacked), std::string(nameOf(entry.verdict))});
        if (!onCurve.empty()) {
            image["breaking_eps"] = breaking(entry);
            report.table.back().push_back(fmt::format("{:.4g}", breaking(entry)));
        }
        report.json["images"].push_back(image);
    }
    if (!only.empty() || !onCurve.empty())
        report.shownTable.clear();
}

void describeSet(Report& report, const Study& study, const GalleryRequest& request,
                 const std::vector<GalleryEntry>& entries, const std::string& only,
                 const std::vector<double>& breaking) {
    const double accuracy =
        static_cast<double>(std::ranges::count(entries, Verdict::Held, &GalleryEntry::verdict)) /
        static_cast<double>(entries.size());
    report.json.update({{"samples", entries.size()},
                        {"measure", study.isLabelled() ? "accuracy" : "agreement"},
                        {"accuracy", accuracy}});
    const HeatMap map = confusionMap(study, request, confusionOf(entries, 20));
    report.summary.insert(report.summary.begin(),
                          fmt::format("{}: {} hold.", map.subtitle.toStdString(), percent(accuracy)));
    addClasses(report, study, entries);
    addImages(report, study, only, entries, request.eps, breaking);
    report.figure = figureOf(map);
}

} // namespace

Gallery followGallery(Report& report, const Invocation& call, const GalleryRequest& request,
                      bool withPictures) {
    std::function<std::string(const Comparison&)> picture;
    if (withPictures)
        picture = [&](const Comparison& comparison) { return pairPicture(call.study, comparison); };
    return follow<Gallery>(report, call, request, call.hashes(),
                           [&](const Control& control, const Observer<Gallery>& observer) {
                               return attackGallery(call.study, request, picture, control, observer);
                           });
}

void describe(Report& report, const Study& study, const GalleryRequest& request, const Gallery& gallery) {
    describeSet(report, study, request, gallery.entries(), {}, {});
}

Report galleryCommand(const Invocation& call) {
    const auto& [options, study, control] = std::tie(call.options, call.study, call.control);
    study.requireSamples();
    const AttackChoice attack = options.attackChoice();
    const Scale scale = suggestEpsScales(study, control).of(attack.norm);
    const GalleryRequest request{attack, parseSingle(options.eps, "--eps").value_or(scale.start),
                                 options.seed};
    checkEps(request.eps, attack.norm, study.classifier.preprocessing.bounded);
    if (!options.out.empty())
        checkSetFolder(options.out);
    Report report = startReport(study, options);
    noteSettings(report, options, attack);
    report.settings["eps"] = request.eps;

    const std::vector<GalleryEntry> entries = options.out.empty()
                                                  ? followGallery(report, call, request, false).entries()
                                                  : saveSet(report, call, request);
    std::vector<double> breaking;
    try {
        if (options.sort == "breaking" && !report.interrupted)
            breaking = follow(report, call, AttackCurveRequest{attack, scale.grid, options.seed}, attackCurve)
                           .breaking;
        if (report.interrupted)
            breaking.clear();
    } catch (const Stopped&) {
        report.interrupted = true;
        report.warnings.push_back(
            {"interrupted", "Interrupted before the breaking ε was known, so the order is the set's."});
    }
    describeSet(report, study, request, entries, options.only, breaking);
    return report;
}

} // namespace jostle
