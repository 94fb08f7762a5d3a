#include "formats/readers.h"
#include "formats/state_dict.h"
#include "io/archive.h"
#include "io/files.h"
#include "io/pickle.h"

#include <algorithm>
#include <filesystem>

// Files that aren't models that Jostle reads, but that people will try.
namespace jostle::formats {

std::string explainForeign(const std::string& path, std::string_view start) {
    if (start.starts_with("version https://git-lfs"))
        return "It is a Git LFS pointer, not the model; fetch the model with \"git lfs pull\".";
    const std::vector<std::string> entries =
        start.starts_with("PK") ? Archive(path).names() : std::vector<std::string>();
    if (pickle::probe(start) && start.find('{') != 8 && fileName(path).find(".data-") == std::string::npos &&
        !pyTorchFormat().probe(path, start))
        return fmt::format(
            "It is a pickle that torch.save didn't write, and Jostle never runs code from a file. {}",
            exportAdvice);
    if (start.starts_with("PK") && entries.empty())
        return "It is a zip file that is damaged, or cut short.";
    return {};
}

std::string readCompanion(const std::string& path, const std::string& name, ModelFile& model) {
    const std::string whole = companionPath(path, name);
    std::string bytes = readFile(whole);
    if (bytes.starts_with("version https://git-lfs"))
        refuse("Its file {} is a Git LFS pointer; fetch it with \"git lfs pull\".", name);
    model.dataFiles.push_back(whole);
    return bytes;
}

} // namespace jostle::formats
