#include "arguments.h"

#include "attacks/attack.h"
#include "federated/strategy.h"
#include "io/text.h"
#include "noise/noise_model.h"
#include "settings/figure_settings.h"

#include <CLI/CLI.hpp>

#include <set>

namespace jostle {
namespace {

template <class Described>
std::string settingsHelp(const std::vector<Described>& all, std::string_view group) {
    std::string text;
    for (const Described& each : all)
        for (const Setting& setting : each.settings)
            text += fmt::format("  {:<26}  {}: {} Default {}{}.\n", fmt::format("{}.{}", group, setting.name),
                                each.name, setting.help, setting.describe(setting.defaultValue),
                                setting.choices.empty() ? "" : ", of " + join(setting.choices));
    return text;
}

std::string figureSettingsHelp() {
    std::string text =
        "Settings of the figure that --plot writes. SERIES is a name in the legend, or a place from 1:\n";
    for (const FigureSetting& setting : allFigureSettings())
        text += fmt::format(
            "  {:<26}  {}{}\n",
            "figure." + setting.name + (setting.group == FigureSetting::Group::Series ? ".SERIES" : ""),
            setting.help, setting.choices.empty() ? "" : " One of " + join(setting.choices) + '.');
    return text;
}

std::string allSettingsHelp() {
    return "Settings for --set:\n" + settingsHelp(allAttacks(), "attack") +
           settingsHelp(allNoiseModels(), "noise") + settingsHelp(allStrategies(), "strategy");
}

void addFlag(CLI::App& app, const Field& field, Arguments& arguments) {
    const std::string name = "--" + field.flag;
    const auto keep = [&arguments, flag = field.flag](const Words& words) { arguments.set(flag, words); };
    CLI::Option* option = nullptr;
    if (field.form == Field::Form::Switch) {
        option = app.add_flag_callback(name, [keep] { keep({"on"}); }, helpOf(field));
    } else if (field.form == Field::Form::Repeated) {
        option = app.add_option_function<Words>(name, keep, helpOf(field))->allow_extra_args(false);
    } else {
        option = app.add_option_function<std::string>(
            name, [keep](const std::string& word) { keep({word}); }, helpOf(field));
        option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
        option->check([](const std::string& word) { return word.empty() ? "the value is empty" : ""; });
    }
    if (field.form != Field::Form::Switch)
        option->option_text(field.placeholder);
    option->group(field.heading);
}

void addSyntax(CLI::App& app, const Syntax& syntax, TypedLine& line) {
    if (!syntax.pathsName.empty()) {
        CLI::Option* paths = app.add_option(syntax.pathsName, line.paths, syntax.pathsHelp);
        if (syntax.needsOnePath)
            paths->required()->expected(1)->allow_extra_args(false);
    }
    // Several fields may read one flag, as those of the attack and of the noise read --set.
    std::set<std::string> added;
    for (const Field& field : syntax.fields)
        if (field.parse && added.insert(field.flag).second)
            addFlag(app, field, line.arguments);
    if (added.contains("set"))
        app.footer(allSettingsHelp() + (added.contains("plot") ? '\n' + figureSettingsHelp() : "") +
                   "\nNumbers may be fractions (8/255) or percentages (5%).");
}

bool isTakenForEachModel(const CLI::Option& option, const Syntax& syntax) {
    return std::ranges::count(syntax.flagsOfAModel, option.get_single_name()) > 0;
}

void noteFlagsOfModels(const CLI::App& app, const Syntax& syntax, TypedLine& line) {
    std::map<const CLI::Option*, size_t> taken;
    for (const CLI::Option* option : app.parse_order())
        if (isTakenForEachModel(*option, syntax))
            line.flagsOfModels.emplace_back(option->get_single_name(), option->results().at(taken[option]++));
}

Warnings repeatedFlags(const CLI::App& app, const Syntax& syntax) {
    Warnings warnings;
    for (const CLI::Option* option : app.get_options()) {
        const bool takesOneValue = option->get_items_expected_max() == 1 && option->nonpositional() &&
                                   option->get_multi_option_policy() == CLI::MultiOptionPolicy::TakeLast;
        if (takesOneValue && option->count() > 1 && !isTakenForEachModel(*option, syntax))
            warnings.push_back({"repeated-flag",
                                fmt::format("{} is given {} times. Only the last value, {}, is used.",
                                            option->get_name(), option->count(), option->results().back())});
    }
    return warnings;
}

} // namespace

std::string helpOf(const Field& field) {
    if (field.form == Field::Form::Switch)
        return field.help;
    if (field.form == Field::Form::Repeated)
        return field.help + " May be repeated.";
    if (field.suggest)
        return field.help + " Default: what suits the model.";
    const Words usual = field.spell ? field.spell(nullptr) : Words();
    return usual.empty() ? field.help : fmt::format("{} Default: {}.", field.help, usual.front());
}

Words wordsOf(const std::string& program, int count, const char* const* arguments) {
    Words words{program};
    words.insert(words.end(), arguments + std::min(count, 1), arguments + count);
    return words;
}

std::optional<TypedLine> readLine(const std::vector<Syntax>& commands, const Words& words) {
    const std::string& program = words.front();
    CLI::App app("Jostle shows how a trained classifier breaks.", program);
    app.set_version_flag("--version", fmt::format("{} {}", program, jostleVersion()));
    TypedLine line;
    std::vector<std::string> names;
    for (const Syntax& syntax : commands) {
        if (syntax.name.empty()) {
            addSyntax(app, syntax, line);
        } else {
            addSyntax(*app.add_subcommand(syntax.name, syntax.help)->group("Commands"), syntax, line);
            names.push_back(syntax.name);
        }
    }
    if (!names.empty()) {
        app.require_subcommand(0, 1);
        app.footer(
            fmt::format("\"{} COMMAND --help\" lists a command's flags.\n\n{}", program, allSettingsHelp()));
    }

    try {
        // CLI11 takes a list from its end.
        app.parse(Words(words.rbegin(), words.rend() - 1));
    } catch (const CLI::Success& request) {
        app.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        const auto chosen = app.get_subcommands();
        refuse("{}. See {} --help.", error.what(),
               chosen.empty() ? program : program + " " + chosen.front()->get_name());
    }
    if (names.empty()) {
        line.warnings = repeatedFlags(app, commands.front());
        return line;
    }
    if (app.get_subcommands().empty())
        refuse("Name a command: {}. See {} --help.", join(names), program);
    const CLI::App& chosen = *app.get_subcommands().front();
    line.command = chosen.get_name();
    const Syntax& syntax = *std::ranges::find(commands, line.command, &Syntax::name);
    line.warnings = repeatedFlags(chosen, syntax);
    noteFlagsOfModels(chosen, syntax, line);
    return line;
}

std::string_view jostleVersion() {
    return JOSTLE_VERSION;
}

} // namespace jostle
