#include "io/unpacked_archive.h"

#include "core/error.h"
#include "core/limits.h"
#include "io/files.h"
#include "io/text.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <filesystem>
#include <fstream>
#include <mutex>

namespace jostle {
namespace {

constexpr size_t mostArchiveFiles = 2'000'000;
constexpr int archiveNesting = 100;
/// An archive may unpack to this many times its size, or to `smallArchiveBytes` if that is more.
constexpr uint64_t archiveGrowth = 200;
constexpr uint64_t smallArchiveBytes = uint64_t{256} << 20;

/// libarchive gives names in the thread's locale, and drops those that the locale can't spell.
class Utf8Locale {
public:
    Utf8Locale() : own_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), earlier_(uselocale(own_)) {}
    Utf8Locale(const Utf8Locale&) = delete;
    Utf8Locale& operator=(const Utf8Locale&) = delete;
    ~Utf8Locale() {
        uselocale(earlier_);
        if (own_ != nullptr)
            freelocale(own_);
    }

private:
    locale_t own_;
    locale_t earlier_;
};

/// The last archive stays unpacked, since a study is opened again for each setting that changes.
struct KeptCopy {
    std::mutex mutex;
    std::string version;
    std::shared_ptr<const UnpackedArchive> archive;
};

KeptCopy& keptCopy() {
    static KeptCopy kept;
    return kept;
}

std::shared_ptr<const std::string> makeTemporaryFolder() {
    std::error_code error;
    std::string path = (std::filesystem::temp_directory_path(error) / "jostle-XXXXXX").string();
    if (error || mkdtemp(path.data()) == nullptr)
        refuse("There is no temporary folder to unpack it in. TMPDIR can name one.");
    return {new std::string(std::filesystem::absolute(path)), [](const std::string* folder) {
                std::error_code unused;
                std::filesystem::remove_all(*folder, unused);
                delete folder;
            }};
}

[[noreturn]] void refuseDamage(archive* reader) {
    const char* cause = archive_error_string(reader);
    refuse("It is damaged, cut short, or not a zip or tar file ({}).",
           trim(cause == nullptr ? "no cause is given" : cause));
}

/// libarchive accepts a tar file that ends between two of its files, without the zeros that close a whole
/// one.
void requireEndMark(archive* reader) {
    const bool isTar = (archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    if (isTar && archive_filter_bytes(reader, 0) == archive_read_header_position(reader))
        refuse("It is cut short: it lacks the mark that ends a tar file.");
}

std::filesystem::path nameInside(archive_entry* entry) {
    const char* stored = archive_entry_pathname(entry);
    if (stored == nullptr)
        refuse("The name of one of its files is damaged.");
    // Some programs on Windows write that system's slashes.
    std::string text = stored;
    std::ranges::replace(text, '\\', '/');
    const std::filesystem::path name = text;
    if (name.is_absolute() || std::ranges::count(name, "..") > 0)
        refuse("The name \"{}\" leads out of the archive's own folder.", stored);
    if (std::ranges::distance(name) > archiveNesting)
        refuse("Its folders are nested more than {} deep.", archiveNesting);
    return name.lexically_normal();
}

/// Returns the number of bytes, which is more than `most` only if the rest was not written.
uint64_t copyEntry(archive* reader, const std::filesystem::path& target, uint64_t most) {
    std::error_code ignored;
    std::filesystem::create_directories(target.parent_path(), ignored);
    std::ofstream file(target, std::ios::binary);
    std::string piece(1 << 16, '\0');
    uint64_t copied = 0;
    while (file && copied <= most) {
        const la_ssize_t count = archive_read_data(reader, piece.data(), piece.size());
        if (count < 0)
            refuseDamage(reader);
        if (count == 0)
            break;
        file.write(piece.data(), count);
        copied += static_cast<uint64_t>(count);
    }
    if (!file.flush())
        refuse("Its {} can't be written to the temporary folder, which may be full. TMPDIR can name another.",
               target.filename().string());
    return copied;
}

} // namespace

bool isArchiveName(const std::string& path) {
    const auto endsWith = [name = lowerCase(path)](std::string_view ending) {
        return name.ends_with(ending);
    };
    std::error_code ignored;
    return std::ranges::any_of(std::array{".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz"},
                               endsWith) &&
           std::filesystem::is_regular_file(path, ignored);
}

std::shared_ptr<const UnpackedArchive> UnpackedArchive::of(const std::string& path) {
    requireReadable(path);
    const std::string version =
        fmt::format("{} {} {}", std::filesystem::absolute(path).string(), std::filesystem::file_size(path),
                    std::filesystem::last_write_time(path).time_since_epoch().count());
    KeptCopy& kept = keptCopy();
    const std::scoped_lock lock(kept.mutex);
    if (!kept.archive || version != kept.version || !std::filesystem::exists(kept.archive->folder())) {
        kept.archive = std::make_shared<const UnpackedArchive>(path);
        kept.version = version;
    }
    return kept.archive;
}

void UnpackedArchive::dropKeptCopy() {
    // The end of the program doesn't wait for a thread that is still unpacking.
    if (const std::unique_lock lock(keptCopy().mutex, std::try_to_lock); lock.owns_lock())
        keptCopy().archive.reset();
}

UnpackedArchive::UnpackedArchive(const std::string& path) {
    try {
        temporary_ = makeTemporaryFolder();
        folder_ = *temporary_ + '/' + fileName(path);
        std::filesystem::create_directory(folder_);
        unpack(path);
    } catch (const InputError& error) {
        refuse("Can't unpack {}. {}", fileName(path), error.what());
    }
}

void UnpackedArchive::unpack(const std::string& path) {
    const Utf8Locale locale;
    const std::unique_ptr<archive, int (*)(archive*)> owner(archive_read_new(), archive_read_free);
    archive* reader = owner.get();
    // A zip file that is read as a stream would not be seen to lack its end.
    for (const auto support : {archive_read_support_format_zip_seekable, archive_read_support_format_tar,
                               archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                               archive_read_support_filter_xz})
        support(reader);
    if (archive_read_open_filename(reader, path.c_str(), 1 << 16) != ARCHIVE_OK)
        refuseDamage(reader);

    const uint64_t most =
        std::clamp(std::filesystem::file_size(path) * archiveGrowth, smallArchiveBytes, limits::fileBytes);
    uint64_t bytes = 0;
    archive_entry* entry = nullptr;
    for (size_t count = 1;; ++count) {
        const int status = archive_read_next_header(reader, &entry);
        if (status == ARCHIVE_EOF) {
            requireEndMark(reader);
            return;
        }
        if (status < ARCHIVE_WARN)
            refuseDamage(reader);
        if (count > mostArchiveFiles)
            refuse("It has more than {} files. Unpack it yourself, and open the folder.", mostArchiveFiles);
        if (archive_entry_is_encrypted(entry) != 0)
            refuse("It needs a password. Unpack it yourself, and open the folder.");
        const std::filesystem::path name = nameInside(entry);
        if (archive_entry_filetype(entry) == AE_IFDIR)
            continue;
        if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr) {
            leftOut_.push_back(name.string());
            continue;
        }
        if (std::error_code ignored; std::filesystem::exists(folder_ / name, ignored))
            refuse("It has \"{}\" twice.", name.string());
        const bool claimsTooMuch = static_cast<uint64_t>(archive_entry_size(entry)) > most - bytes;
        if (!claimsTooMuch)
            bytes += copyEntry(reader, folder_ / name, most - bytes);
        if (claimsTooMuch || bytes > most)
            refuse("It holds more than the {} MiB that an archive of its size may. Unpack it yourself, and "
                   "open the folder.",
                   most >> 20);
    }
}

std::string UnpackedArchive::withOwnNames(std::string message) const {
    const std::string prefix = *temporary_ + '/';
    for (size_t at = message.find(prefix); at != std::string::npos; at = message.find(prefix, at))
        message.erase(at, prefix.size());
    return message;
}

} // namespace jostle
