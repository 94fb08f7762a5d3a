#include "project/command_line.h"

#include "project/project.h"

#include <algorithm>
#include <filesystem>

namespace jostle {
namespace {

std::string quotedForShell(const std::string& word) {
    const auto isPlain = [](char letter) {
        const bool isAscii = static_cast<unsigned char>(letter) < 128;
        return isAscii && (std::isalnum(letter) != 0 ||
                           std::string_view("_%+=:,./-").find(letter) != std::string_view::npos);
    };
    if (!word.empty() && std::ranges::all_of(word, isPlain))
        return word;
    std::string quoted = "'";
    for (const char letter : word)
        quoted += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
    return quoted + "'";
}

} // namespace

CommandLine::CommandLine(std::string_view command, const Study& study, StudyRequest request,
                         IsTemporary isTemporary)
    : study_(study), isTemporary_(std::move(isTemporary)), text_(fmt::format("jostle-cli {}", command)) {
    if (request.data.size() > 1)
        refuse("The command line takes one file or folder of images. Put them into a folder, and open it.");
    // The window is always ready to set labels aside, but the flag is needed only where it has done so.
    request.dropUnfitLabels = std::ranges::count(study.warnings, "labels-ignored", &Warning::code) > 0;
    add(std::move(request));
}

CommandLine CommandLine::of(const Experiment& experiment, const Study& study, IsTemporary isTemporary) {
    StudyRequest request = experiment.study;
    if (experiment.as<TrainingKind>() != nullptr) {
        // In training, --partition says who the clients are.
        request.clientColumn.clear();
        request.clientFolders = false;
    }
    CommandLine line(experiment.command(), study, request, std::move(isTemporary));
    std::visit([&](const auto& run) { line.add(run.request); }, experiment.run);
    return line;
}

CommandLine& CommandLine::addFigure(const std::string& name, const FigureSettings& settings) {
    if (!settings.values().empty())
        addFlag({.flag = "plot"}, name + ".pdf");
    return add(settings);
}

void CommandLine::addFields(const Fields& fields, const Fields& defaults) {
    forEachPath(fields, [this](std::string& path) {
        if (!namesAFile(path))
            return;
        if (isTemporary_ && isTemporary_(path))
            refuse("A pasted image or a trained model is not a file yet. Save it, and open the file.");
        path = std::filesystem::absolute(path).lexically_normal();
    });
    for (const Field& field : fields) {
        if (!field.spell)
            continue;
        const Words words = field.spell(&study_);
        const auto usual = std::ranges::find(defaults, field.flag, &Field::flag);
        const bool isDefault = usual != defaults.end() && usual->spell && usual->spell(&study_) == words;
        // A value that the command would choose for itself has no fixed default.
        if (isDefault && !field.isAlwaysCopied && !field.suggest)
            continue;
        for (const std::string& word : words)
            addFlag(field, word);
    }
}

void CommandLine::addFlag(const Field& field, const std::string& word) {
    text_ += " --" + field.flag;
    if (field.form == Field::Form::Switch)
        return;
    // A separate word that begins with a dash would be taken for a flag.
    text_ += word.starts_with('-') ? '=' : ' ';
    text_ += quotedForShell(word);
}

} // namespace jostle
