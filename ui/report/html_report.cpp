#include "report/html_report.h"

#include "io/files.h"
#include "io/text.h"
#include "presenters/check.h"
#include "report/html.h"
#include "report/report_opening.h"

#include <QBuffer>
#include <QImage>

#include <fmt/ranges.h>

namespace jostle {
namespace {

constexpr auto pageStart = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 14px/1.4 system-ui, sans-serif; color: #1d2329; background: #fff; max-width: 70em; margin: 1em auto; padding: 0 1.5em }
h1 { font-size: 1.5em; margin: 0; overflow-wrap: anywhere }
h2 { margin-top: 2em; padding-top: .6em; border-top: 1px solid #d8dde2; break-after: avoid }
h3 { font-size: 1.05em; margin: .7em 0 .2em; break-after: avoid }
ul { margin: 0; padding-left: 1.2em }
a { color: #0060a0 }
nav { margin-top: 2em }
nav a { margin-right: 1.2em; white-space: nowrap }
img { max-width: 100%; height: auto }
tr, figure, .columns > div { break-inside: avoid }
table { border-collapse: collapse; margin: .3em 0; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .12em 1.4em .12em 0; overflow-wrap: break-word }
th { color: #56606a; font-weight: 600 }
.numbers td { border-top: 1px solid #e8ebee }
.wide { width: 100% }
.columns td { white-space: nowrap }
summary { cursor: pointer; color: #0060a0 }
.note { color: #56606a; font-size: .92em; margin: .1em 0 }
.pass { color: #0b6b3a }
.fail { color: #b3261e }
.open { color: #7a5600 }
.outcome { font-weight: 600; white-space: nowrap }
.verdict { border: 2px solid; border-left-width: 10px; border-radius: 4px; padding: .3em .8em; margin: .6em 0 }
.verdict b { font-size: 1.7em; margin-right: .5em; vertical-align: -.1em }
.columns { display: flex; flex-wrap: wrap; gap: 0 2.5em }
.columns > div { flex: 1 1 18em }
.columns > div + div { flex: 2 1 36em }
.warning { border-left: 4px solid #d08a00; background: #fdf4e0; padding: .4em .8em }
.doubt b { color: #7a5600 }
.pair { display: inline-block; width: 144px; margin: .3em 6px 4px 0; font-size: 13px; vertical-align: top }
.pair img { height: 72px; max-width: 144px; object-fit: contain; image-rendering: pixelated }
@page { margin: 16mm }
@media print {
  body { font-size: 10pt; margin: 0; padding: 0 }
  nav, details:not([open]) { display: none }
  nav + h2 { break-before: page; border: none; margin-top: 0 }
}
</style>
)";

std::string factsHtml(const std::vector<std::pair<std::string, std::string>>& facts) {
    std::string html = "<table>\n";
    for (const auto& [name, value] : facts)
        html += fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", escaped(name), escaped(value));
    return html + "</table>\n";
}

std::string warningsHtml(const Warnings& warnings) {
    std::string html;
    for (const Warning& warning : warnings)
        html += fmt::format("<p class=\"warning\"><b>Warning.</b> {}</p>\n", escaped(warning.message));
    return html;
}

std::string assumptionsHtml(const Assumptions& assumptions) {
    Table table{{"Assumption", "Value", "Source", "Why", "Alternatives"}};
    for (const Assumption& each : assumptions)
        table.push_back({each.name, each.value,
                         fmt::format("{}{}", each.isGuess() ? "guessed from " : "", nameOf(each.source)),
                         each.evidence, joinSome(each.alternatives, 8)});
    return "<h3>Assumptions</h3>\n" + numbersHtml(table);
}

std::string sectionHtml(const ReportSection& section, const Warnings& said) {
    std::string html;
    for (const QString& line : section.lines)
        html += fmt::format("<p>{}</p>\n", escaped(line));
    Warnings fresh = section.warnings;
    std::erase_if(fresh, [&](const Warning& warning) { return std::ranges::count(said, warning) > 0; });
    html += warningsHtml(fresh);
    for (const Figure& figure : section.figures) {
        QBuffer png;
        render(figure).save(&png, "PNG");
        html += fmt::format("<p><img alt=\"{}\" width=\"{}\" src=\"{}\"></p>\n", escaped(section.title),
                            figure.size.width(), pngAddress(png.data()));
    }
    for (const auto& [png, caption] : section.pictures)
        html += pairHtml(png, caption);
    if (!section.table.empty())
        html += "<details><summary>Numbers</summary>\n" + numbersHtml(section.table) + "</details>\n";
    return html;
}

std::string settingsHtml(const std::vector<ReportSection>& sections) {
    std::string html;
    for (const ReportSection& section : sections) {
        for (auto [title, settings] : section.settings) {
            for (auto& [name, value] : settings)
                value = name == "test_data" ? fileName(value) : value;
            html += fmt::format("<h3>{}</h3>\n", escaped(title)) + factsHtml(settings);
        }
    }
    return html;
}

/// Returns a line such as "model.onnx on 200 images of photos".
std::string subjectOf(const Study& study, const Project& project) {
    const Check* check = nullptr;
    for (const Experiment& each : project.experiments)
        if (each.as<CheckKind>() != nullptr && each.study == project.study)
            check = &each.as<CheckKind>()->resultSoFar();
    std::vector<std::string> names;
    std::ranges::transform(study.request.data, std::back_inserter(names), fileName);
    if (!study.samples.store)
        return modelTitle(study.request);
    return fmt::format("{} on {} of {}", modelTitle(study.request), describeScored(study, check),
                       names.empty() ? "the bundled set" : joinSome(names));
}

std::vector<std::pair<std::string, std::string>> factsOf(const Study& study, const Fingerprint& hashes) {
    const auto hash = [](const std::string& digest) {
        return digest.empty() ? "" : " (hash " + digest + ")";
    };
    const Preprocessing& preprocessing = study.classifier.preprocessing;
    const auto channels = static_cast<size_t>(study.classifier.input().channels);
    std::vector<std::string> heads;
    heads.reserve(study.classifier.heads.size());
    for (const Head& head : study.classifier.heads)
        heads.push_back(
            fmt::format("{}: {}{}{}", head.name, nameOf(head.kind),
                        head.classCount() > 0 ? ", " + counted(head.classCount(), "class") : "",
                        study.classifier.heads.size() > 1 && &head == &study.head() ? " (studied)" : ""));
    std::vector<std::pair<std::string, std::string>> facts{
        {"Model", modelTitle(study.request) + hash(hashes.model)},
        {"Input", describe(study.classifier.input().shape)},
        {"Weights", counted(study.network().parameterCount(), "weight")},
        {"Heads", join(heads, "; ")},
        {"Preprocessing", fmt::format("{}: mean {}; std {}", preprocessing.name,
                                      fmt::join(std::span(preprocessing.mean).first(channels), ", "),
                                      fmt::join(std::span(preprocessing.deviation).first(channels), ", "))}};
    const SampleSet& set = study.samples;
    if (!set.store)
        return facts;
    std::vector<std::string> names;
    std::ranges::transform(study.request.data, std::back_inserter(names), fileName);
    facts.emplace_back("Data", (names.empty() ? "The bundled images" : joinSome(names)) + hash(hashes.data));
    const std::string drawn =
        set.drawnFrom ? fmt::format(" drawn at random from {}", set.wholeSource().size()) : "";
    facts.emplace_back("Samples",
                       fmt::format("{}{}, {}", counted(set.size(), set.noun()),
                                   set.first > 0 ? fmt::format(" from number {}", set.first) : drawn,
                                   study.isLabelled()
                                       ? fmt::format("labelled by \"{}\"", set.labelColumns[study.headIndex])
                                       : "without labels"));
    if (const Fit& fit = set.store->fit(); !set.areFeatures)
        facts.emplace_back("Resizing", fit.resize == Resize::Crop
                                           ? fmt::format("Centre crop, {:g}%", 100 * fit.cropFraction)
                                           : "Stretch");
    return facts;
}

} // namespace

std::string htmlReport(const std::string& title, const Project& project, const Study& study,
                       const Warnings& warnings, const std::vector<ReportSection>& sections) {
    Warnings general = warnings;
    append(general, study.warnings);
    std::string html = pageStart + fmt::format("<title>{0} – Jostle</title>\n</head>\n<body>\n<h1>{0}</h1>\n"
                                               "<p class=\"note\">{1}</p>\n",
                                               escaped(title), escaped(subjectOf(study, project)));
    html += openingHtml(study, project.experiments, general) + "<nav>\n";
    std::string parts;
    for (size_t index = 0; index < sections.size(); ++index) {
        const ReportSection& section = sections[index];
        if (section.title.isEmpty())
            continue;
        html += fmt::format("<a href=\"#part{}\">{}</a>\n", index + 1, escaped(section.title));
        parts += fmt::format("<h2 id=\"part{}\">{}</h2>\n", index + 1, escaped(section.title)) +
                 sectionHtml(section, general);
    }
    html += "<a href=\"#settings\">Settings</a>\n</nav>\n" + parts + "<h2 id=\"settings\">Settings</h2>\n" +
            factsHtml(factsOf(study, project.hashes)) + assumptionsHtml(study.assumptions) +
            settingsHtml(sections);
    return html + "</body>\n</html>\n";
}

void checkReportPath(const std::string& path) {
    if (fileExtension(path) != ".html" && fileExtension(path) != ".htm")
        refuse("Can't write {}: a report is saved as .html.", fileName(path));
}

} // namespace jostle
