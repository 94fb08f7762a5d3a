#include "cli/commands.h"

#include "core/text.h"
#include "experiments/scales.h"

#include <unistd.h>

namespace jostle {
namespace {

/// One line that is rewritten on a terminal, and a line now and then in a log.
class ProgressLine {
public:
    ProgressLine() = default;
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() {
        if (shown_ && terminal_)
            std::fputs("\r\x1b[K", stderr);
    }

    void show(double done) {
        if (sinceShown_.seconds() < (terminal_ ? 0.3 : 10) || done <= 0)
            return;
        const std::string text =
            fmt::format("{:.0f}% done, {:.0f} s left", 100 * done, total_.seconds() * (1 - done) / done);
        fmt::print(stderr, "{}", terminal_ ? "\r\x1b[K" + text : text + "\n");
        sinceShown_.restart();
        shown_ = true;
    }

private:
    bool terminal_ = ::isatty(STDERR_FILENO) != 0;
    bool shown_ = false;
    Stopwatch total_;
    Stopwatch sinceShown_;
};

/// Runs a curve, and keeps its finished part if it is interrupted.
Curve follow(Report& report, const std::function<Curve(const CurveObserver&)>& run) {
    ProgressLine progress;
    Curve curve;
    try {
        curve = run([&](const Curve& partial) {
            curve = partial;
            progress.show(partial.done);
        });
    } catch (const Stopped&) {
        if (curve.points.empty())
            throw;
        report.interrupted = true;
        curve.warnings.push_back(
            {"interrupted",
             fmt::format("Interrupted at {:.0f}%; this is the finished part.", 100 * curve.done)});
    }
    report.warnings.insert(report.warnings.end(), curve.warnings.begin(), curve.warnings.end());
    return curve;
}

/// With --input, a curve follows the probability of that image's class.
std::optional<CurveSubject> subjectOf(const Invocation& call) {
    const Options& options = call.options;
    call.study.requireSamples();
    if (!options.input.empty() && options.data.empty())
        return CurveSubject{0, classNamed(call.study, options.label), classNamed(call.study, options.target)};
    if (!options.label.empty() || !options.target.empty())
        refuse("--label and --target are for one image, given with --input. A set is scored against its own "
               "labels.");
    return std::nullopt;
}

void addPlot(Report& report, const Plot& plot, const std::string& xName) {
    const Curve& curve = plot.series.front().curve;
    const bool noisy = xName == "level";
    const std::string valueKey = curve.measure == Curve::Measure::Probability ? "probability" : "accuracy";
    report.json = {{"samples", curve.samples}, {"measure", nameOf(curve.measure)}, {"points", Json::array()}};
    report.summary = {(plot.title + ": " + plot.subtitle).toStdString()};
    report.table = tableOf(plot.series, xName);
    report.shownTable = {{xName, std::string(nameOf(curve.measure)), "low", "high"}};
    if (noisy)
        report.shownTable[0].insert(report.shownTable[0].end(), {"std", "weights changed"});
    for (const CurvePoint& point : curve.points) {
        Json entry = {
            {xName, point.x}, {valueKey, point.value}, {"low", point.band.low}, {"high", point.band.high}};
        auto& row = report.shownTable.emplace_back(
            std::vector{point.x == 0 ? "0" : plot.axis.format(point.x).toStdString(), percent(point.value),
                        percent(point.band.low), percent(point.band.high)});
        if (noisy) {
            entry.update({{"std", point.deviation},
                          {"trials", point.trials},
                          {"weights_changed", point.change.weights},
                          {"relative_change", point.change.relative}});
            for (const auto& [head, value] : point.heads)
                entry["heads"][head] = {{valueKey, value}};
            row.insert(row.end(), {percent(point.deviation), std::to_string(point.change.weights)});
        }
        report.json["points"].push_back(entry);
    }
    report.figure = figureOf(plot);
}

} // namespace

Report curveCommand(const Invocation& call) {
    const Options& options = call.options;
    AttackCurveRequest request{options.attackChoice(), parseList(options.eps, "--eps"), options.seed,
                               subjectOf(call)};
    if (request.eps.empty())
        request.eps = suggestEpsScales(call.study, call.control).of(request.attack.norm).grid;
    Report report = startReport(call.study, options);
    noteSettings(report, options, request.attack);
    report.settings["eps"] = request.eps;
    const Curve curve = follow(report, [&](const CurveObserver& observer) {
        return attackCurve(call.study, request, call.control, observer);
    });
    addPlot(report, attackPlot(call.study, request, curve), "eps");
    if (options.eps.empty())
        report.summary.emplace_back("The range of ε was chosen to suit the model; --eps sets another.");
    return report;
}

Report noiseCommand(const Invocation& call) {
    const Options& options = call.options;
    NoiseCurveRequest request{options.noiseChoice(), parseList(options.level, "--level"), options.trials,
                              options.seed, subjectOf(call)};
    if (request.levels.empty())
        request.levels = suggestNoiseScale(call.study, request.noise, call.control).grid;
    Report report = startReport(call.study, options);
    noteSettings(report, request.noise);
    report.settings.update({{"level", request.levels}, {"trials", request.trials}});
    const Curve curve = follow(report, [&](const CurveObserver& observer) {
        return noiseCurve(call.study, request, call.control, observer);
    });
    addPlot(report, noisePlot(call.study, request, curve), "level");
    if (options.level.empty())
        report.summary.emplace_back(
            "The range of levels was chosen to suit the model; --level sets another.");
    return report;
}

} // namespace jostle
