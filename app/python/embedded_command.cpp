#include "python/embedded_command.h"

#include "cli/commands.h"
#include "cli/outputs.h"
#include "core/threads.h"

#include <algorithm>

namespace jostle {

std::string describeCommands() {
    constexpr const char* forms[] = {"text", "switch", "integer", "real", "repeated"};
    Json commands = Json::object();
    OutputOptions output;
    for (const std::unique_ptr<Command>& command : allCommands()) {
        const Syntax syntax = command->syntax();
        Json flags = Json::object();
        for (const Field& field : joined({syntax.fields, fieldsOf(output)}))
            if (field.parse && !flags.contains(field.flag))
                flags[field.flag] = {
                    {"form", forms[static_cast<size_t>(field.form)]},
                    {"help", helpOf(field)},
                    {"names_input", field.namesInput},
                    {"of_a_model", std::ranges::count(syntax.flagsOfAModel, field.flag) > 0}};
        commands[syntax.name] = {{"help", syntax.help}, {"flags", flags}};
    }
    return commands.dump();
}

EmbeddedCommand::EmbeddedCommand(const Words& words) : words_{"jostle-cli"} {
    words_.insert(words_.end(), words.begin(), words.end());
}

Ending EmbeddedCommand::run() {
    const auto keep = [this](const Report& report, const OutputOptions& output, double seconds) {
        report_ = report;
        json_ = jsonTextOf(report, seconds);
        figure_ = output.figure;
    };
    const auto note = [this](const std::string& text) {
        const std::scoped_lock lock(mutex_);
        progress_ = text;
    };
    Ending ending;
    try {
        Ranks alone;
        ending.status = runWords(words_, alone, {Control([this] { return isStopping_.load(); }), keep, note});
    } catch (...) {
        ending = endingOf(std::current_exception());
    }
    // The program's other libraries, such as PyTorch, share OpenMP and are slowed by an idle team.
    dismissTeam();
    return ending;
}

std::string EmbeddedCommand::progress() const {
    const std::scoped_lock lock(mutex_);
    return progress_;
}

bool EmbeddedCommand::saveFigure(const std::string& path) const {
    if (!report().figure && report().partFigures.empty())
        return false;
    checkFigurePath(path);
    withFonts([&] { writeFigure(report(), {.plot = path, .figure = figure_}); });
    return true;
}

} // namespace jostle
