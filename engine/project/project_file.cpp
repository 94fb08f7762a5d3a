#include "project/project_file.h"

#include "io/files.h"
#include "project/project_format.h"

#include <filesystem>

namespace jostle {
namespace {

const std::string attachedPrefix = "attached:";

/// Follows links to folders, so that ".." leads where it seems to. The file itself may stay a link.
std::filesystem::path withRealFolder(const std::string& path) {
    std::filesystem::path whole = std::filesystem::absolute(path);
    while (!whole.has_filename() && whole.has_relative_path())
        whole = whole.parent_path();
    std::error_code error;
    const std::filesystem::path folder = std::filesystem::weakly_canonical(whole.parent_path(), error);
    return error ? whole : (folder / whole.filename()).lexically_normal();
}

std::filesystem::path folderOfProject(const std::string& path) {
    std::error_code error;
    const std::filesystem::path real = std::filesystem::canonical(path, error);
    return (error ? withRealFolder(path) : real).parent_path();
}

} // namespace

bool isProjectPath(const std::string& path) {
    return fileExtension(path) == ".jostle";
}

void writeProject(Project project, const std::string& path,
                  const std::function<bool(const std::string&)>& isTemporary) {
    const std::filesystem::path folder = folderOfProject(path);
    std::map<std::string, std::string> names;
    Attachments attachments;
    project.forEachPath([&](std::string& each) {
        if (isSameFile(each, path))
            refuse("{} is one of the experiment's own files. Choose another name.", path);
        if (!isTemporary || !isTemporary(each)) {
            each = withRealFolder(each).lexically_relative(folder).string();
            if (isSampleName(each) || each.starts_with("hub:") || each.starts_with(attachedPrefix))
                each.insert(0, "./");
            return;
        }
        const auto [name, isNew] =
            names.try_emplace(each, fmt::format("{}/{}", names.size() + 1, fileName(each)));
        if (isNew)
            attachments[name->second] = readFile(each);
        each = attachedPrefix + name->second;
    });
    writeFile(path, encodeProject(project, attachments));
}

Project readProject(const std::string& path, const std::string& folder) {
    const std::string text = readTextFile(path);
    try {
        auto [project, attachments] = decodeProject(text);
        std::map<std::string, std::string> places;
        for (const auto& [name, bytes] : attachments) {
            // The name comes from the file, so only its last part is used.
            const std::filesystem::path own = std::filesystem::path(folder) / std::to_string(places.size());
            std::error_code ignored;
            std::filesystem::create_directories(own, ignored);
            const std::string last = name.substr(name.rfind('/') + 1);
            places[attachedPrefix + name] = own / last;
            writeFile(own / last, bytes);
        }
        project.forEachPath([&, base = folderOfProject(path)](std::string& each) {
            if (each.starts_with(attachedPrefix) && !places.contains(each))
                refuse("It lacks its file \"{}\".", each);
            std::filesystem::path whole = (base / each).lexically_normal();
            if (!whole.has_filename())
                whole = whole.parent_path();
            each = places.contains(each) ? places.at(each) : whole.string();
        });
        return std::move(project);
    } catch (const InputError& error) {
        refuse("Can't open {}. {}", fileName(path), error.what());
    }
}

} // namespace jostle
