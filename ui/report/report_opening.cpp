#include "report/report_opening.h"

#include "experiments/common/result_json.h"
#include "io/text.h"
#include "presenters/check.h"
#include "presenters/gallery_pictures.h"
#include "report/html.h"
#include "study/assumptions.h"

#include <QBuffer>

#include <algorithm>

namespace jostle {
namespace {

/// Where the model is weakest, under the one stress that the opening shows.
struct Weaknesses {
    std::string stress; ///< This is empty for the clean samples.
    std::vector<WeakClass> classes;
    std::vector<GalleryPair> examples;
};

template <class Kind>
const Run<Kind>* firstMeasured(const Study& study, std::span<const Experiment> experiments) {
    for (const Experiment& each : experiments)
        if (each.as<Kind>() != nullptr && each.hasResult() && each.study == study.request)
            return each.as<Kind>();
    return nullptr;
}

Weaknesses weaknessesOf(const Run<CheckKind>& run) {
    const Check& check = *run.result;
    const std::string stress =
        check.focus ? Requirement::parse(run.request.requirements[*check.focus]).gauge.description : "";
    const std::string_view ofClasses = "in every class, ";
    return {stress.substr(stress.starts_with(ofClasses) ? ofClasses.size() : 0), check.weakestClasses,
            check.examples};
}

Weaknesses weaknessesOf(const Run<GalleryKind>& run) {
    constexpr size_t mostClasses = 5;
    constexpr size_t mostExamples = 4;
    Weaknesses found{"under " + run.request.description()};
    std::vector<ClassScore> scores = scoreClasses(run.result->entries());
    std::ranges::stable_sort(
        scores, {}, [](const ClassScore& each) { return wilsonInterval(each.held, each.samples).high; });
    for (const ClassScore& each : scores)
        if (each.held < each.samples && found.classes.size() < mostClasses)
            found.classes.push_back({each.index, each.samples, each.cleanAccuracy(), each.accuracy()});
    for (const GalleryPair& pair : run.result->pairs)
        if (pair.picture && pair.entry.verdict == Verdict::Fooled && found.examples.size() < mostExamples)
            found.examples.push_back(pair);
    return found;
}

std::string verdictHtml(const Run<CheckKind>* check) {
    constexpr const char* styles[] = {"pass", "fail", "open"};
    const CheckVerdict verdict = verdictOf(*check);
    std::string html =
        fmt::format("<p class=\"verdict {}\"><b>{}</b> {}</p>\n", styles[static_cast<size_t>(verdict)],
                    escaped(titleOf(verdict)), escaped(describeVerdict(*check)));
    html += "<table class=\"numbers wide\">\n<tr><th>Outcome</th><th>Required accuracy</th>"
            "<th>Measured (95% interval)</th></tr>\n";
    for (const Judgement& each : judgementsOf(check->request, check->resultSoFar())) {
        std::string_view style = "open\">–";
        if (each.finding)
            style = each.passed() ? "pass\">✓" : "fail\">✗";
        html += fmt::format("<tr><td class=\"outcome {} {}</td><td>{}</td><td>{}</td></tr>\n", style,
                            escaped(describeOutcome(each)), escaped(each.requirement.description()),
                            escaped(describeFinding(each)));
    }
    return html + "</table>\n";
}

/// A file that was written by hand may have several checks, and each has its verdict.
std::string verdictsHtml(const Study& study, std::span<const Experiment> experiments) {
    std::string html;
    for (const Experiment& each : experiments) {
        if (each.as<CheckKind>() == nullptr)
            continue;
        if (each.study != study.request)
            html += fmt::format("<h3>{}, with settings of its own</h3>\n", escaped(modelTitle(each.study)));
        html += verdictHtml(each.as<CheckKind>());
    }
    if (html.empty())
        return "<p class=\"verdict open\"><b>No verdict</b> The model has not been checked against any "
               "requirement.</p>\n";
    return html;
}

std::string classesHtml(const Study& study, const Weaknesses& found) {
    if (found.classes.empty())
        return {};
    Table table{{"Class", "Samples", "Clean"}};
    if (!found.stress.empty())
        table[0].emplace_back("Stressed");
    for (const WeakClass& weak : found.classes) {
        table.push_back({className(study, weak.index), std::to_string(weak.samples), percent(weak.clean),
                         percent(weak.stressed)});
        table.back().resize(table[0].size());
    }
    const std::string note =
        found.stress.empty() ? "" : "<p class=\"note\">Stressed: " + escaped(found.stress) + ".</p>\n";
    return "<div>\n<h3>Weakest classes</h3>\n" + numbersHtml(table) + note + "</div>\n";
}

/// A row of a table has no picture worth looking at, so it is named.
std::string examplesHtml(const Study& study, const Weaknesses& found) {
    if (found.examples.empty())
        return {};
    const bool areAttacked = found.examples.front().entry.verdict == Verdict::Fooled;
    std::string html = fmt::format("<div>\n<h3>Some {}s that fail</h3>\n", study.samples.noun());
    for (const auto& [entry, picture] : found.examples) {
        const std::string change = className(study, entry.label) + " → " + className(study, entry.attacked);
        const auto [original, adversarial] = picture ? unpackPair(*picture) : std::pair<QImage, QImage>();
        if (study.samples.areFeatures || original.isNull()) {
            html +=
                fmt::format("<p>{}: {}</p>\n", escaped(study.samples.name(entry.sample)), escaped(change));
            continue;
        }
        QBuffer png;
        (areAttacked ? QImage::fromData(QByteArray::fromStdString(*picture)) : original).save(&png, "PNG");
        html += pairHtml(png.data().toStdString(), qt(change));
    }
    return html + fmt::format("<p class=\"note\">The true class → the model's answer{}.</p>\n</div>\n",
                              areAttacked && !study.samples.areFeatures
                                  ? " once attacked. A pair has the original on its left"
                                  : "");
}

std::string assumedHtml(const Study& study, const Warnings& warnings) {
    std::string html = "<h3>What was assumed</h3>\n<ul>\n";
    const Assumptions guesses = guessesAmong(study.assumptions);
    for (const Assumption& guess : guesses)
        html += fmt::format("<li><b>Guessed {}: {}.</b> {}</li>\n", escaped(guess.name), escaped(guess.value),
                            escaped(guess.evidence));
    if (guesses.empty())
        html += "<li>Nothing was guessed. How the model and the data are read was stated by their files or "
                "by the user.</li>\n";
    html += "<li>The numbers hold for data like these samples. An attack shows a weakness, but a stronger "
            "one may "
            "find more.</li>\n";
    for (const Warning& warning : warnings)
        if (!warning.code.ends_with("-guessed") || guesses.empty())
            html += fmt::format("<li class=\"doubt\"><b>Warning.</b> {}</li>\n", escaped(warning.message));
    return html + "</ul>\n";
}

} // namespace

std::string openingHtml(const Study& study, std::span<const Experiment> experiments,
                        const Warnings& warnings) {
    const Run<CheckKind>* check = firstMeasured<CheckKind>(study, experiments);
    Weaknesses found;
    Warnings all = warnings;
    if (check != nullptr) {
        found = weaknessesOf(*check);
        append(all, check->result->warnings);
    } else if (const auto* gallery = firstMeasured<GalleryKind>(study, experiments);
               gallery != nullptr && gallery->result->done >= 1) {
        found = weaknessesOf(*gallery);
    }
    return verdictsHtml(study, experiments) + "<div class=\"columns\">\n" + classesHtml(study, found) +
           examplesHtml(study, found) + "</div>\n" + assumedHtml(study, all);
}

} // namespace jostle
