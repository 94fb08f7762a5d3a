#include "cli/commands.h"

#include "cli/following.h"
#include "experiments/perturber.h"
#include "experiments/scales.h"
#include "io/text.h"

namespace jostle {
namespace {

/// With --input, a curve follows the probability of that image's class.
std::optional<CurveSubject> subjectOf(const Invocation& call) {
    const Options& options = call.options;
    call.study.requireSamples();
    if (!options.input.empty() && options.data.empty())
        return CurveSubject{0, classNamed(call.study, options.label), targetNamed(call.study, options.target),
                            options.mask.empty() ? nullptr : readMask(call.study, options.mask)};
    if (!options.label.empty() || !options.target.empty() || !options.mask.empty())
        refuse("--label, --target and --mask are for one image, given with --input. A set is scored against "
               "its own labels.");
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
        report.shownTable[0].insert(report.shownTable[0].end(), {"std", "weights changed", "SNR (dB)"});
    for (const CurvePoint& point : curve.points) {
        Json entry = {{xName, levelJson(point.x)},
                      {valueKey, point.value},
                      {"low", point.band.low},
                      {"high", point.band.high}};
        auto& row = report.shownTable.emplace_back(
            std::vector{point.x == 0 && !noisy ? "0" : plot.axis.format(point.x).toStdString(),
                        percent(point.value), percent(point.band.low), percent(point.band.high)});
        if (noisy) {
            entry.update({{"off", point.x == 0}, {"std", point.deviation}, {"trials", point.trials}});
            entry.update(changeJson(point.change));
            for (const auto& [head, value] : point.heads)
                entry["heads"][head] = {{valueKey, value}};
            row.insert(row.end(),
                       {percent(point.deviation), std::to_string(point.change.weights),
                        point.change.weights > 0 ? fmt::format("{:.1f}", point.change.snr()) : ""});
        }
        report.json["points"].push_back(entry);
    }
    report.figure = figureOf(plot);
}

void addAttackDetails(Json& json, std::vector<std::string>& summary, const Study& study,
                      const AttackChoice& attack, const Curve& curve) {
    for (const Rival& rival : curve.rivals)
        json["rivals"].push_back({{"index", rival.index},
                                  {"label", study.head().classes[static_cast<size_t>(rival.index)]},
                                  {"probabilities", rival.probabilities}});
    const auto median = medianBreakingEps(curve);
    if (attackNamed(attack.name).kind != Attack::Kind::MinimumNorm || !median)
        return;
    json["median_distance"] = *median;
    summary.push_back(
        fmt::format("{}: the median distance to a wrong answer is {:.4g}.", attack.title(), *median));
}

/// The worst case stands where a single attack's curve would.
void addComparison(Report& report, const Study& study, const AttackCurveRequest& request,
                   const std::vector<AttackChoice>& attacks, const std::vector<Curve>& curves) {
    Plot plot = attackPlot(study, request, worstCase(curves));
    plot.series.front().name = "Worst case";
    plot.series.front().style = Series::Style::WorstCase;
    plot.subtitle = qt(fmt::format("{} · noise off · {}", counted(curves.size(), "attack"),
                                   counted(plot.series.front().curve.samples, study.samples.noun())));
    for (size_t i = 0; i < curves.size(); ++i)
        addSeries(plot, {qt(attacks[i].title()), curves[i]});
    addPlot(report, plot, "eps");

    report.shownTable[0][1] = "worst case";
    for (size_t i = 0; i < curves.size(); ++i) {
        Json entry = {{"name", attacks[i].name},
                      {"samples", curves[i].samples},
                      {"settings", attacks[i].allSettings()}};
        report.shownTable[0].push_back(attacks[i].name);
        for (size_t row = 1; row < report.shownTable.size(); ++row) {
            const CurvePoint& point = curves[i].points[row - 1];
            entry["points"].push_back({{"eps", point.x},
                                       {"accuracy", point.value},
                                       {"low", point.band.low},
                                       {"high", point.band.high}});
            report.shownTable[row].push_back(percent(point.value));
        }
        addAttackDetails(entry, report.summary, study, attacks[i], curves[i]);
        report.json["attacks"].push_back(entry);
    }
}

} // namespace

void describe(Report& report, const Study& study, const AttackCurveRequest& request, const Curve& curve) {
    addPlot(report, attackPlot(study, request, curve), "eps");
    addAttackDetails(report.json, report.summary, study, request.attack, curve);
}

void describe(Report& report, const Study& study, const NoiseCurveRequest& request, const Curve& curve) {
    addPlot(report, noisePlot(study, request, curve), "level");
    for (const int points : {1, 5, 10}) {
        const auto level = levelOfLoss(curve, request.noise.model().unit, points / 100.0);
        report.json["losses"].push_back({{"points", points},
                                         {"level", level ? Json(levelJson(level->level)) : Json()},
                                         {"upper_bound", level && level->isUpperBound}});
    }
    report.summary.push_back(describeLosses(curve, request.noise.model().unit).toStdString());
}

Report curveCommand(const Invocation& call) {
    const Options& options = call.options;
    AttackCurveRequest request{options.attackChoice(), parseList(options.eps, "--eps"), options.seed,
                               subjectOf(call)};
    if (request.eps.empty())
        request.eps = suggestEpsScales(call.study, call.control).of(request.attack.norm).grid;
    Report report = startReport(call.study, options);
    noteSettings(report, options, request.attack);
    report.settings.update({{"attack", options.attack}, {"eps", request.eps}});
    const std::vector<AttackChoice> attacks = options.attackChoices();
    if (attacks.size() > 1 && request.subject)
        refuse("A list of attacks is compared on a set, given with --data.");

    std::vector<Curve> curves;
    try {
        for (size_t i = 0; i < attacks.size() && !report.interrupted; ++i) {
            request.attack = attacks[i];
            curves.push_back(follow(report, call, request, attackCurve));
        }
    } catch (const Stopped&) {
        if (curves.empty())
            throw;
        report.interrupted = true;
        report.warnings.push_back({"interrupted", "Interrupted; these are the attacks that were finished."});
    }
    if (attacks.size() > 1) {
        addComparison(report, call.study, request, attacks, curves);
    } else {
        describe(report, call.study, request, curves.front());
    }
    if (options.eps.empty())
        report.summary.emplace_back("The range of ε was chosen to suit the model; --eps sets another.");
    return report;
}

Report noiseCommand(const Invocation& call) {
    const auto& [options, study, control] = std::tie(call.options, call.study, call.control);
    NoiseCurveRequest request{options.noiseChoice(), options.levels(), options.trials, options.seed};
    if (!options.save.empty())
        checkModelPath(study, options.save);
    if (!options.save.empty() && request.levels.empty())
        refuse("--save writes the model at the last level, so it needs --level.");
    if (request.levels.empty())
        request.levels = suggestNoiseScale(study, request.noise, control).grid;
    checkNoise(study, request.noise, request.levels, request.trials);
    Report report = startReport(study, options);
    noteSettings(report, request.noise);
    report.settings.update({{"level", levelsJson(request.levels)}, {"trials", request.trials}});

    // A model can be perturbed and saved without any samples.
    if (options.save.empty() || study.samples.size() > 0 || !options.plot.empty() || !options.csv.empty()) {
        request.subject = subjectOf(call);
        describe(report, study, request, follow(report, call, request, noiseCurve));
    }
    if (options.level.empty())
        report.summary.emplace_back(
            "The range of levels was chosen to suit the model; --level sets another.");
    if (!options.save.empty() && !report.interrupted && call.leads()) {
        const double level = request.levels.back();
        const WeightSet weights = Perturber(study, request.noise, request.seed, 0).at(level, [&](double) {
            call.control.checkpoint();
        });
        saveModel(study, weights, options.save);
        const WeightChange change = measureChange(study.network().weights(), weights);
        report.json["saved"] = {{"path", options.save}, {"level", levelJson(level)}};
        report.json["saved"].update(changeJson(change));
        report.summary.push_back(fmt::format("Wrote {}: the first trial at {}. {}", options.save,
                                             request.noise.model().unit.format(level),
                                             describeChange(change).toStdString()));
    }
    return report;
}

} // namespace jostle
