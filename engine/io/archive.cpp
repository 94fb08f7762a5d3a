#include "io/archive.h"

#include "core/error.h"
#include "core/memory.h"

#include <zip.h>

namespace jostle {

Archive::Archive(const std::string& path) {
    if (zip_t* opened = zip_open(path.c_str(), ZIP_RDONLY, nullptr))
        archive_.reset(opened, zip_discard);
}

std::vector<std::string> Archive::names() const {
    std::vector<std::string> names;
    while (const char* name = archive_ ? zip_get_name(archive_.get(), names.size(), 0) : nullptr)
        names.emplace_back(name);
    return names;
}

std::string Archive::read(const std::string& name) const {
    zip_stat_t entry;
    if (zip_stat(archive_.get(), name.c_str(), 0, &entry) != 0)
        refuse("It has no {}.", name);
    // The entry will be in memory twice: once as bytes, and once as numbers.
    requireMemory(2 * static_cast<double>(entry.size), fmt::format("Unpacked, its {}", name));
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
        zip_fopen_index(archive_.get(), entry.index, 0), zip_fclose);
    // It is read in pieces, since the stated size may be untrue.
    std::string bytes;
    std::string piece(1 << 16, '\0');
    zip_int64_t count = -1;
    while (file && bytes.size() <= entry.size) {
        count = zip_fread(file.get(), piece.data(), piece.size());
        if (count <= 0)
            break;
        bytes.append(piece, 0, static_cast<size_t>(count));
    }
    if (count != 0)
        refuse("It is damaged.");
    return bytes;
}

} // namespace jostle
