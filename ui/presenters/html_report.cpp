#include "presenters/html_report.h"

#include "io/files.h"
#include "io/text.h"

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
body { font: 15px/1.5 system-ui, sans-serif; color: #1d2329; background: #fff; max-width: 66em; margin: 2em auto; padding: 0 1.5em }
h1 { margin-bottom: .3em }
h2 { margin-top: 2em; padding-top: .6em; border-top: 1px solid #d8dde2; break-after: avoid }
a { color: #0060a0 }
nav a { margin-right: 1.2em; white-space: nowrap }
img { max-width: 100%; height: auto }
table { border-collapse: collapse; margin: .5em 0 1em; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .15em 1.4em .15em 0; overflow-wrap: anywhere }
th { color: #56606a; font-weight: 600; overflow-wrap: normal }
.numbers td { border-top: 1px solid #e8ebee }
summary { cursor: pointer; color: #0060a0 }
.warning { border-left: 4px solid #d08a00; background: #fdf4e0; padding: .4em .8em }
.pair { display: inline-block; width: 160px; margin: 0 10px 10px 0; font-size: 13px; vertical-align: top }
.pair img { width: 160px; image-rendering: pixelated }
</style>
)";

std::string escaped(const QString& text) {
    return text.toHtmlEscaped().toStdString();
}

std::string escaped(const std::string& text) {
    return escaped(qt(text));
}

std::string pngAddress(const QByteArray& png) {
    return "data:image/png;base64," + png.toBase64().toStdString();
}

std::string factsHtml(const std::vector<std::pair<std::string, std::string>>& facts) {
    std::string html = "<table>\n";
    for (const auto& [name, value] : facts)
        html += fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", escaped(name), escaped(value));
    return html + "</table>\n";
}

std::string numbersHtml(const Table& table) {
    std::string html = "<table class=\"numbers\">\n";
    for (const auto& row : table) {
        html += "<tr>";
        for (const std::string& cell : row) {
            const auto number = cell.find('.') == std::string::npos ? std::nullopt : parseDecimal(cell);
            html += fmt::format("<{0}>{1}</{0}>", &row == table.data() ? "th" : "td",
                                number ? fmt::format("{:.4g}", *number) : escaped(cell));
        }
        html += "</tr>\n";
    }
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
    const bool hasGuess = std::ranges::any_of(assumptions, &Assumption::isGuess);
    return fmt::format("<details{}><summary>Assumptions</summary>\n{}</details>\n", hasGuess ? " open" : "",
                       numbersHtml(table));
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
        html += fmt::format("<figure class=\"pair\"><img alt=\"Original and adversarial\" src=\"{}\">"
                            "<figcaption>{}</figcaption></figure>\n",
                            pngAddress(QByteArray::fromStdString(png)), escaped(caption));
    if (!section.table.empty())
        html += "<details><summary>Numbers</summary>\n" + numbersHtml(section.table) + "</details>\n";
    auto settings = section.settings;
    for (auto& [name, value] : settings)
        value = name == "test_data" ? fileName(value) : value;
    return html + "<details><summary>Settings</summary>\n" + factsHtml(settings) + "</details>\n";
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

std::string htmlReport(const std::string& title, const Study& study, const Fingerprint& hashes,
                       const Warnings& warnings, const std::vector<ReportSection>& sections) {
    std::string html =
        pageStart +
        fmt::format("<title>{0} – Jostle</title>\n</head>\n<body>\n<h1>{0}</h1>\n<nav>\n", escaped(title));
    for (size_t index = 0; index < sections.size(); ++index)
        html += fmt::format("<a href=\"#part{}\">{}</a>\n", index + 1, escaped(sections[index].title));
    Warnings general = warnings;
    append(general, study.warnings);
    html += "</nav>\n" + factsHtml(factsOf(study, hashes)) + warningsHtml(general) +
            assumptionsHtml(study.assumptions);
    for (size_t index = 0; index < sections.size(); ++index)
        html += fmt::format("<h2 id=\"part{}\">{}</h2>\n", index + 1, escaped(sections[index].title)) +
                sectionHtml(sections[index], general);
    return html + "</body>\n</html>\n";
}

void checkReportPath(const std::string& path) {
    if (fileExtension(path) != ".html" && fileExtension(path) != ".htm")
        refuse("Can't write {}: a report is saved as .html.", fileName(path));
}

} // namespace jostle
