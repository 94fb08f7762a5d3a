#include "cli/report.h"

#include "arguments.h"
#include "study/assumptions.h"
#include "study/on_hardware.h"

#include <QGuiApplication>

#include <algorithm>
#include <cstdio>

namespace jostle {
namespace {

size_t letters(const std::string& text) {
    return static_cast<size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

std::string tableText(const Table& table) {
    std::vector<size_t> widths(table.front().size(), 0);
    std::vector<bool> numeric(widths.size(), true);
    for (size_t row = 0; row < table.size(); ++row) {
        for (size_t column = 0; column < widths.size(); ++column) {
            const std::string& cell = table[row][column];
            widths[column] = std::max(widths[column], letters(cell));
            numeric[column] = numeric[column] &&
                              (row == 0 || cell.find_first_not_of("0123456789.,/%e+-") == std::string::npos);
        }
    }
    std::string text;
    for (const auto& row : table) {
        std::string line;
        for (size_t column = 0; column < widths.size(); ++column) {
            const std::string padding(widths[column] - letters(row[column]), ' ');
            line += (numeric[column] ? padding + row[column] : row[column] + padding) + "  ";
        }
        line.erase(line.find_last_not_of(' ') + 1);
        text += printable(line) + '\n';
    }
    return text;
}

/// A sample model and a model from the hub bring data of their own.
std::string dataNameOf(const StudyRequest& request) {
    if (!request.data.empty())
        return request.data.front();
    return isSampleName(request.model) ? request.model : samplePhotos;
}

/// 0.1307 as a float is 0.13069999...; this keeps what the user typed.
Json channelValues(const std::vector<float>& values, int64_t channels) {
    Json list = Json::array();
    for (int64_t channel = 0; channel < channels; ++channel)
        list.push_back(Json::parse(fmt::format("{}", values[static_cast<size_t>(channel)]), nullptr, false));
    return list;
}

} // namespace

std::string printable(std::string text) {
    std::ranges::replace_if(text, [](char byte) { return byte >= 0 && byte < ' '; }, ' ');
    return text;
}

Json warningsJson(const Warnings& warnings) {
    Json list = Json::array();
    for (const Warning& warning : warnings)
        list.push_back({{"code", warning.code}, {"message", warning.message}});
    return list;
}

Json assumptionsJson(const Assumptions& assumptions) {
    Json list = Json::array();
    for (const Assumption& each : assumptions)
        list.push_back({{"name", each.name},
                        {"value", each.value},
                        {"source", nameOf(each.source)},
                        {"evidence", each.evidence},
                        {"alternatives", each.alternatives},
                        {"flag", "--" + each.flag}});
    return list;
}

void withFonts(const std::function<void()>& draw) {
    // A Python program may have an application already.
    if (QGuiApplication::instance() != nullptr) {
        draw();
        return;
    }
    qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& message) {
        if (type == QtCriticalMsg || type == QtFatalMsg)
            fmt::print(stderr, "{}\n", message.toStdString());
    });
    // Qt's fonts need an application, but neither a display nor the desktop's theme.
    std::array<std::string, 5> words{"jostle-cli", "-platform", "offscreen", "-platformtheme", "generic"};
    std::array<char*, words.size() + 1> arguments{};
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    int count = words.size();
    const QGuiApplication application(count, arguments.data());
    draw();
}

Fields fieldsOf(OutputOptions& options) {
    const Fields own = underHeading(
        "Output",
        {field(options.json, {.flag = "json", .help = "Print one JSON object in place of the table."}),
         field(options.strict, {.flag = "strict", .help = "Refuse to give a result that rests on a guess."}),
         field(options.csv,
               {.flag = "csv", .help = "Write the table.", .placeholder = "FILE", .namesOutput = true}),
         field(options.plot, {.flag = "plot",
                              .help = "Write the figure, as PNG, SVG or PDF.",
                              .placeholder = "FILE",
                              .namesOutput = true})});
    return joined({own, fieldsOf(options.figure)});
}

Report reportOn(const Study& study, const std::string& command) {
    constexpr const char* origins[] = {"user", "metadata", "graph", "labels", "convention", "saved-guess"};
    const Preprocessing& preprocessing = study.classifier.preprocessing;
    const int64_t channels = study.classifier.input().channels;
    Report report{.warnings = study.warnings, .assumptions = study.assumptions, .study = study.request};
    report.settings = {{"command", command},
                       {"model", study.request.model},
                       {"head", study.head().name},
                       {"preprocess", preprocessing.name},
                       {"preprocess_origin", origins[static_cast<size_t>(study.preprocessingOrigin)]},
                       {"mean", channelValues(preprocessing.mean, channels)},
                       {"std", channelValues(preprocessing.deviation, channels)},

                       {"threads", study.threads}};
    if (Hardware hardware = study.request.hardware; hardware.isOn())
        echoFields(fieldsOf(hardware), report.settings);
    if (const ModelFile& file = study.network().stored(); file.hasChoosableEnds) {
        report.settings["input_node"] = file.graph.input;
        report.settings["output_nodes"] = file.outputNames;
        if (!file.steps.empty() && file.step >= 0)
            report.settings["step"] = file.step;
    }

    if (study.samples.store) {
        report.settings["data"] = dataNameOf(study.request);
        if (!study.request.bounds.empty())
            report.settings["bounds"] = study.request.bounds;
        if (!study.request.labelClasses.empty())
            report.settings["map_label"] = study.request.labelClasses;
        if (study.request.sample) {
            report.settings["sample"] = *study.request.sample;
            report.settings["sample_seed"] = study.request.sampleSeed.value_or(0);
        }
        report.settings["offset"] = study.request.offset;
        report.settings["limit"] = study.samples.size();
        report.settings["resize"] = study.samples.store->fit().resize == Resize::Crop ? "crop" : "stretch";
        report.settings["interpolation"] =
            study.samples.store->fit().interpolation == Interpolation::Bicubic ? "bicubic" : "bilinear";
        report.settings["crop_fraction"] = study.samples.store->fit().cropFraction;
    }
    return report;
}

void describe(Report& report, const Summary& summary) {
    std::vector<std::string> lines{(summary.title + ": " + summary.subtitle).toStdString()};
    for (const QString& line : summary.lines)
        lines.push_back(line.toStdString());
    report.summary.insert(report.summary.begin(), lines.begin(), lines.end());
    report.shownTable = summary.roundedTable;
}

void describe(Report& report, const Study& study, const Experiment& experiment) {
    const Scene scene{study};
    describe(report, summaryOf(scene, experiment));
    report.json.update(experiment.json(study));
    report.table = experiment.table(study);
    report.figure = chartsOf(scene, experiment).front();
    report.failure = experiment.failure();
    append(report.warnings, experiment.warnings());
    report.experiments.push_back(experiment);
    report.experiments.back().listing = listingOf(study);
}

std::string jsonTextOf(const Report& report, double seconds) {
    Json whole = {{"version", jostleVersion()}};
    whole.update(report.json);
    whole["settings"] = report.settings;
    whole["assumptions"] = assumptionsJson(report.assumptions);
    whole["warnings"] = warningsJson(report.warnings);
    whole["seconds"] = seconds;
    return whole.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string textOf(const Report& report) {
    std::string text;
    for (const Report& part : report.parts)
        text += textOf(part) + '\n';
    for (const std::string& line : report.summary)
        text += printable(line) + '\n';
    if (report.table.empty() || !report.parts.empty())
        return text;
    if (!report.summary.empty())
        text += '\n';
    return text + tableText(report.shownTable.empty() ? report.table : report.shownTable);
}

std::string doubtsOf(const Report& report) {
    std::string text;
    for (const Warning& warning : report.warnings)
        text += fmt::format("warning: {}\n", printable(warning.message));
    for (const Assumption& each : report.assumptions)
        if (each.name == hardwareAssumption)
            text += printable(each.evidence) + '\n';
    if (const std::string guesses = report.guesses.value_or(listGuesses(report.assumptions));
        !guesses.empty())
        text += fmt::format("Guessed: {}.\n", printable(guesses));
    return text;
}

void print(const Report& report, const OutputOptions& output, double seconds) {
    fmt::print("{}", output.json ? jsonTextOf(report, seconds) : textOf(report));
    if (std::fflush(stdout) != 0)
        throw std::runtime_error("Can't write to standard output.");
    if (!output.json)
        fmt::print(stderr, "{}", doubtsOf(report));
}

} // namespace jostle
