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

/// The window is always ready to set labels aside, but the flag is needed only where it has done so.
StudyRequest asOpened(StudyRequest request, const Study& study) {
    request.dropUnfitLabels = std::ranges::count(study.warnings, "labels-ignored", &Warning::code) > 0;
    return request;
}

} // namespace

CommandLine::CommandLine(std::string_view command, const Study& study, StudyRequest request,
                         IsTemporary isTemporary)
    : study_(&study), isTemporary_(std::move(isTemporary)), text_(fmt::format("jostle-cli {}", command)) {

    add(asOpened(std::move(request), study));
}

CommandLine::CommandLine(std::string_view command, IsTemporary isTemporary)
    : isTemporary_(std::move(isTemporary)), text_(fmt::format("jostle-cli {}", command)) {}

CommandLine CommandLine::of(const Experiment& experiment, const Study& study, IsTemporary isTemporary) {
    CommandLine line(experiment.command(), std::move(isTemporary));
    line.study_ = &study;
    line.addRun(experiment, asOpened(experiment.study, study));
    return line;
}

void CommandLine::addRun(const Experiment& experiment, StudyRequest study) {
    if (experiment.as<TrainingKind>() != nullptr) {
        // In training, --partition says who the clients are.
        study.clientColumn.clear();
        study.clientFolders = false;
    }
    add(std::move(study));
    std::visit([this](const auto& run) { add(run.request); }, experiment.run);
}

CommandLine& CommandLine::addFigure(const std::string& name, const FigureSettings& settings) {
    if (!settings.values().empty())
        addFlag("plot", name + ".pdf");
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
        if (field.flag == "data" && field.paths.size() > 1)
            refuse(
                "The command line takes one file or folder of images. Put them into a folder, and open it.");
        const Words words = field.spell(study_);
        const auto usual = std::ranges::find(defaults, field.flag, &Field::flag);
        const bool isDefault = usual != defaults.end() && usual->spell && usual->spell(study_) == words;
        // A value that the command would choose for itself has no fixed default.
        if (isDefault && !field.isAlwaysCopied && !field.suggest)
            continue;
        for (const std::string& word : words)
            addFlag(field, word);
    }
}

CommandLine& CommandLine::addFlag(const std::string& flag, const std::string& word) {
    addFlag(Field{.flag = flag}, word);
    return *this;
}

CommandLine& CommandLine::addSwitch(const std::string& flag) {
    addFlag(Field{.flag = flag, .form = Field::Form::Switch}, {});
    return *this;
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
