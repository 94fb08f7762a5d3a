#include "presenters/kept_runs.h"

#include "io/text.h"
#include "results/paired_difference.h"
#include "results/run_names.h"
#include "results/run_plan.h"

#include <algorithm>
#include <set>

namespace jostle {
namespace {

static_assert(runColours == Theme::seriesCount);

/// Whether both know, for the same samples of the same model, where an attack with one goal breaks them.
bool attackTheSameSamples(const Experiment& first, const Experiment& second) {
    const Run<CurveKind>& own = *first.as<CurveKind>();
    const Run<CurveKind>& other = *second.as<CurveKind>();
    return first.study == second.study && first.hashes.model == second.hashes.model &&
           first.isStale == second.isStale && own.request.attack.allHeads == other.request.attack.allHeads &&
           own.request.target == other.request.target &&
           own.result->breaking.size() == other.result->breaking.size();
}

std::vector<Runs> attacksByModel(const Runs& attacks) {
    std::vector<Runs> groups;
    for (const Experiment* run : attacks) {
        // A kept run that was stopped would cut the worst case down to its own few samples.
        const bool isCutShort = !run->pin.empty() && run->done() < 1;
        if (run->as<CurveKind>()->resultSoFar().breaking.empty() || isCutShort)
            continue;
        const auto group = std::ranges::find_if(
            groups, [&](const Runs& each) { return attackTheSameSamples(*each.front(), *run); });
        const auto isRepeat = [&](const Experiment* other) { return other->hasSameRequest(*run); };
        if (group == groups.end())
            groups.push_back({run});
        else if (std::ranges::none_of(*group, isRepeat))
            group->push_back(run);
    }
    return groups;
}

} // namespace

Runs pinsBeside(const Experiment& live, std::span<const Experiment> kept) {
    Runs pins;
    for (const Experiment& run : kept) {
        const Look look = run.listing.value_or(Listing()).look;
        if (run.hasResult() && look.isPinned && !look.isHidden && shareAPlot(live, run))
            pins.push_back(&run);
    }
    return pins;
}

const Experiment* takeOwnPin(const Experiment& live, Runs& pins) {
    const auto own =
        std::ranges::find_if(pins, [&](const Experiment* pin) { return pin->isSameRunAs(live); });
    if (own == pins.end())
        return nullptr;
    const Experiment* pin = *own;
    pins.erase(own);
    return pin;
}

std::string describeSamples(const Experiment& run) {
    return counted(run.samples(), run.listing.value_or(Listing()).noun);
}

QString describeState(const Experiment& run) {
    if (!run.hasResult())
        return "Waiting";
    if (!run.failure().empty())
        return "Diverged";
    if (run.done() < 1)
        return "Stopped early";
    return run.isStale ? "Files changed" : "Done";
}

Series keptSeries(const Experiment& run, Curve curve, size_t usualSamples) {
    curve.breaking.clear();
    std::vector<std::string> caveats;
    if (run.samples() != usualSamples && curve.measure != Curve::Measure::Probability)
        caveats.push_back(describeSamples(run));
    if (!run.failure().empty())
        caveats.emplace_back("diverged");
    else if (run.done() < 1)
        caveats.emplace_back("unfinished");
    Series series{.name = qt(caveats.empty() ? run.pin : fmt::format("{} ({})", run.pin, join(caveats))),
                  .curve = std::move(curve),
                  .guesses = guessesOfPin(run)};
    if (run.listing) {
        series.colour = run.listing->look.colour;
        series.line = run.listing->look.line;
    }
    return series;
}

void nameLiveSeries(Plot& plot, const Experiment& live, const Experiment* ownPin, const Runs& pins) {
    Series& own = plot.series.front();
    if (ownPin != nullptr) {
        const Series kept = keptSeries(*ownPin, {}, ownPin->samples());
        own.name = kept.name;
        own.colour = kept.colour;
        own.line = kept.line;
        return;
    }
    const std::string name = own.name.toStdString();
    std::vector<Experiment> namesakes;
    for (const Experiment* pin : pins)
        if (pin->pin.starts_with(name))
            namesakes.push_back(pin->withoutResult());
    own.name = qt(distinctName(name, live, namesakes));
}

void colourTheRest(Plot& plot, const Runs& pins) {
    std::set<size_t> taken;
    for (const Experiment* pin : pins)
        if (pin->listing)
            taken.insert(pin->listing->look.colour);
    for (const Series& series : plot.series)
        if (series.colour)
            taken.insert(*series.colour);
    size_t next = 0;
    for (Series& series : plot.series) {
        if (series.colour || series.style == Series::Style::WorstCase)
            continue;
        while (taken.contains(next))
            ++next;
        series.colour = next++;
    }
}

std::vector<WorstCase> worstCases(const Runs& attacks, size_t usualSamples) {
    std::vector<Runs> groups = attacksByModel(attacks);
    std::vector<StudyRequest> models;
    models.reserve(groups.size());
    for (const Runs& group : groups)
        models.push_back(group.front()->study);
    const std::vector<std::string> names = modelNames(models);
    std::vector<WorstCase> all;
    std::set<size_t> lines;
    for (size_t model = 0; model < groups.size(); ++model) {
        const Runs& group = groups[model];
        if (group.size() < 2)
            continue;
        std::vector<Curve> curves;
        for (const Experiment* run : group)
            curves.push_back(*run->as<CurveKind>()->result);
        Curve worst = worstCase(curves);
        if (std::ranges::all_of(worst.points, [](const CurvePoint& point) { return point.x == 0; }))
            continue;
        const Listing listing = group.back()->listing.value_or(Listing());
        std::string name = "Worst case";
        if (groups.size() > 1)
            name += " · " + (listing.modelName.empty() ? names[model] : listing.modelName);
        if (worst.samples != usualSamples)
            name += fmt::format(" ({})", counted(worst.samples, listing.noun));
        // Each has the line of its model's runs, unless another model has that too.
        size_t line = listing.look.line;
        while (!lines.insert(line).second)
            ++line;
        worst.breaking.clear();
        all.push_back(
            {{.name = qt(name), .curve = std::move(worst), .style = Series::Style::WorstCase, .line = line},
             group});
    }
    return all;
}

} // namespace jostle
