#include "cli/moved_files.h"

#include "io/files.h"

#include <filesystem>

namespace jostle {
namespace {

void relocate(Project& project, const std::string& from, const std::string& to, std::string_view flag) {
    if (to.empty())
        return;
    if (from.empty() || isSampleName(from))
        refuse("{} says where a file has moved, and the experiment has no such file.", flag);
    project.relocate(from, std::filesystem::absolute(to).lexically_normal());
}

/// Finds one of the project's paths by itself or by its last part. Returns an empty text if there is none.
std::string pathNamed(Project& project, const std::string& name) {
    std::string found;
    project.forEachPath([&](const std::string& path) {
        if (path == name || fileName(path) == name)
            found = path;
    });
    return found;
}

std::string flagThatFinds(const StudyRequest& study, const std::string& missing) {
    if (missing == study.model)
        return "--model PATH";
    if (missing == study.classesFile)
        return "--classes FILE";
    if (study.data == std::vector{missing})
        return "--data PATH";
    return fmt::format("--moved {}=PATH", fileName(missing));
}

} // namespace

Fields fieldsOf(MovedFiles& moved) {
    return underHeading(
        "Files that have moved",
        {field(moved.model, {.flag = "model", .help = "Where the model is now.", .placeholder = "PATH"}),
         field(moved.data,
               {.flag = "data", .help = "Where the images or the table are now.", .placeholder = "PATH"}),
         field(moved.classes,
               {.flag = "classes", .help = "Where the class list is now.", .placeholder = "FILE"}),
         field(moved.others, {.flag = "moved",
                              .help = "Where any other file is now, by its old name.",
                              .placeholder = "NAME=PATH"})});
}

void findFiles(Project& project, const MovedFiles& moved) {
    const StudyRequest& study = project.study;
    relocate(project, study.model, moved.model, "--model");
    relocate(project, study.data.size() == 1 ? study.data.front() : "", moved.data, "--data");
    relocate(project, study.classesFile, moved.classes, "--classes");
    for (const std::string& pair : moved.others) {
        const size_t equals = pair.find('=');
        if (equals == std::string::npos)
            refuse("--moved takes NAME=PATH, not \"{}\".", pair);
        relocate(project, pathNamed(project, pair.substr(0, equals)), pair.substr(equals + 1),
                 "--moved NAME=PATH");
    }
    if (const std::string missing = project.missingPath(); !missing.empty())
        refuse("The experiment needs {}, which is not there. Say where it is now with {}.", missing,
               flagThatFinds(study, missing));
}

} // namespace jostle
