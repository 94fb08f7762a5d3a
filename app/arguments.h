#pragma once

#include "core/error.h"
#include "settings/field.h"

namespace jostle {

/// What a command takes on its line.
struct Syntax {
    std::string name; ///< This is empty for a program without commands.
    std::string help;
    Fields fields;
    /// These describe the paths that are given without a flag. Without a name, there are none.
    std::string pathsName;
    std::string pathsHelp;
    bool needsOnePath = false;
    /// These flags may be given once for each model, so a second one is no mistake.
    std::vector<std::string> flagsOfAModel;
};

struct TypedLine {
    std::string command;
    Arguments arguments;
    std::vector<std::string> paths;
    /// This has the flags that the syntax takes for each model, with their words, in the order of the line.
    std::vector<std::pair<std::string, std::string>> flagsOfModels;
    Warnings warnings; ///< These name the flags that take one value and were given several.
};

/// Returns the arguments of `main`, with the program's name in place of the path that started it.
Words wordsOf(const std::string& program, int count, const char* const* arguments);

/// Sorts the words after the program's name by their flags, and leaves their meaning to the fields. Returns
/// nothing if it has printed the help or the version, and there is nothing more to do.
std::optional<TypedLine> readLine(const std::vector<Syntax>& commands, const Words& words);

/// Returns the field's help with its default, for which its member must still be at that default.
std::string helpOf(const Field& field);

std::string_view jostleVersion();

} // namespace jostle
