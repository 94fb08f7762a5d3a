#include "cli/report.h"

#include "figures/bars.h"
#include "noise/tensor_statistics.h"

#include <QGuiApplication>

#include <algorithm>
#include <cstdio>

namespace jostle {
namespace {

size_t letters(const std::string& text) {
    return static_cast<size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

void printTable(const Table& table) {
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
    for (const auto& row : table) {
        std::string line;
        for (size_t column = 0; column < widths.size(); ++column) {
            const std::string padding(widths[column] - letters(row[column]), ' ');
            line += (numeric[column] ? padding + row[column] : row[column] + padding) + "  ";
        }
        line.erase(line.find_last_not_of(' ') + 1);
        fmt::print("{}\n", printable(line));
    }
}

void printText(const Report& report) {
    for (const Report& part : report.parts) {
        printText(part);
        fmt::print("\n");
    }
    for (const std::string& line : report.summary)
        fmt::print("{}\n", printable(line));
    if (report.table.empty() || !report.parts.empty())
        return;
    if (!report.summary.empty())
        fmt::print("\n");
    printTable(report.shownTable.empty() ? report.table : report.shownTable);
}

/// 0.1307 as a float is 0.13069999...; this keeps what the user typed.
Json channelValues(const std::array<float, 3>& values, int64_t channels) {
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

void withFonts(const std::function<void()>& draw) {
    // Qt's fonts need an application, but no display.
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qunsetenv("QT_QPA_PLATFORMTHEME");
    qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& message) {
        if (type == QtCriticalMsg || type == QtFatalMsg)
            fmt::print(stderr, "{}\n", message.toStdString());
    });
    int count = 1;
    char name[] = "jostle-cli";
    char* arguments[] = {name, nullptr};
    const QGuiApplication application(count, arguments);
    draw();
}

std::string percent(double share) {
    return fmt::format("{:.1f}%", 100 * share);
}

Json changeJson(const WeightChange& change) {
    return {
        {"weights_changed", change.weights}, {"relative_change", change.relative}, {"snr_db", change.snr()}};
}

Json statisticsJson(const Tensor& tensor) {
    const TensorStatistics statistics = statisticsOf(tensor);
    return {{"count", tensor.values.size()}, {"mean", statistics.mean}, {"std", statistics.deviation},
            {"min", statistics.least},       {"max", statistics.most},  {"zeros", statistics.zeros}};
}

Report startReport(const Study& study, const Options& options) {
    constexpr const char* origins[] = {"user", "metadata", "labels", "convention", "saved-guess"};
    const Preprocessing& preprocessing = study.classifier.preprocessing;
    const int64_t channels = study.classifier.input().channels;
    Report report{.warnings = study.warnings};
    report.settings = {{"command", options.command},
                       {"model", study.request.model},
                       {"head", study.head().name},
                       {"preprocess", preprocessing.name},
                       {"preprocess_origin", origins[static_cast<size_t>(study.preprocessingOrigin)]},
                       {"mean", channelValues(preprocessing.mean, channels)},
                       {"std", channelValues(preprocessing.deviation, channels)},
                       {"seed", options.seed},
                       {"threads", study.threads}};
    if (const ModelFile& file = study.network().stored(); file.hasChoosableEnds) {
        report.settings["input_node"] = file.graph.input;
        report.settings["output_nodes"] = file.outputNames;
        if (!file.steps.empty() && file.step >= 0)
            report.settings["step"] = file.step;
    }
    const std::string_view precision = nameOf(options.attackChoice().precision);
    report.settings["precision"] = precision;
    if (precision != options.precision)
        report.warnings.push_back({"precision-unavailable", "This processor has no bf16, so fp32 is used."});
    if (study.samples.store) {
        report.settings["data"] = !study.request.data.empty()         ? study.request.data.front()
                                  : isSampleName(study.request.model) ? study.request.model
                                                                      : samplePhotos;
        if (!study.request.bounds.empty())
            report.settings["bounds"] = study.request.bounds;
        if (!study.request.labelClasses.empty())
            report.settings["map_label"] = study.request.labelClasses;
        report.settings["offset"] = study.samples.first;
        report.settings["limit"] = study.samples.size();
        report.settings["resize"] = study.samples.store->fit().resize == Resize::Crop ? "crop" : "stretch";
        report.settings["crop_fraction"] = study.samples.store->fit().cropFraction;
    }
    return report;
}

Json headsJson(const Study& study, const Prediction& prediction) {
    Json heads = Json::array();
    for (size_t index = 0; index < prediction.size(); ++index) {
        const Head& head = study.classifier.heads[index];
        const std::vector<double> probabilities = head.probabilities(prediction[index]);
        Json top = Json::array();
        for (const int place : head.ranking(prediction[index], topCount))
            top.push_back({{"index", place},
                           {"label", head.classes[static_cast<size_t>(place)]},
                           {"probability", probabilities[static_cast<size_t>(place)]}});
        heads.push_back({{"name", head.name}, {"top", top}, {"output", head.output(prediction[index])}});
    }
    return heads;
}

void print(const Report& report, const Options& options, double seconds) {
    if (options.json) {
        Json whole = {{"version", jostleVersion()}};
        whole.update(report.json);
        whole["settings"] = report.settings;
        whole["warnings"] = warningsJson(report.warnings);
        whole["seconds"] = seconds;
        fmt::print("{}\n", whole.dump(2, ' ', false, Json::error_handler_t::replace));
    } else {
        printText(report);
    }
    if (std::fflush(stdout) != 0)
        throw std::runtime_error("Can't write to standard output.");
    for (const Warning& warning : options.json ? Warnings() : report.warnings)
        fmt::print(stderr, "warning: {}\n", printable(warning.message));
}

} // namespace jostle
