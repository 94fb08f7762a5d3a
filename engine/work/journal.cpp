#include "work/journal.h"

#include "io/digest.h"
#include "io/files.h"
#include "work/packing.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace jostle {
namespace {

constexpr std::string_view journalMark = "Jostle journal ";
constexpr std::string_view journalHeader = "Jostle journal 1\n";

uint64_t recordDigest(std::string_view name, uint64_t unit, std::string_view result) {
    return Digest().add(name).add(unit).add(result).value();
}

} // namespace

Journal::Journal(std::string path)
    : path_(std::move(path)), file_(::open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
    if (file_ < 0)
        refuse("Can't write {}: {}.", path_, std::generic_category().message(errno));
    try {
        // Some cluster file systems have no locks, and fail in another way.
        if (::flock(file_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
            refuse("{} is in use by a job that is still running.", path_);
        readRecords();
    } catch (...) {
        ::close(file_);
        throw;
    }
}

Journal::~Journal() {
    ::close(file_);
}

void Journal::readRecords() {
    const std::string start = readFile(path_, 0, journalHeader.size());
    if (!journalHeader.starts_with(start))
        refuse("{} is {}.", path_,
               start.starts_with(journalMark) ? "from a newer version of Jostle" : "not a journal");
    if (start != journalHeader) {
        clear();
        return;
    }
    const std::string bytes = readFile(path_);
    size_t whole = journalHeader.size();
    try {
        for (Unpacker records(std::string_view(bytes).substr(whole)); !records.atEnd();) {
            const std::string_view name = records.takeText();
            const auto unit = records.take<uint64_t>();
            const std::string_view result = records.takeText();
            if (records.take<uint64_t>() != recordDigest(name, unit, result))
                break;
            earlier_[std::string(name)][unit] = result;
            whole += name.size() + result.size() + 4 * sizeof(uint64_t);
        }
    } catch (const InputError&) { // NOLINT(bugprone-empty-catch): a kill cut the last record short.
    }
    cutTo(whole);
}

void Journal::add(const std::string& name, size_t unit, std::string_view result) {
    if (const auto known = earlier_.find(name);
        known != earlier_.end() && known->second.contains(unit) && known->second.at(unit) == result)
        return;
    write(Packer().add(name).add(uint64_t{unit}).add(result).add(recordDigest(name, unit, result)).release());
    // What is written survives a kill already. Syncing now and then also guards against a machine that fails.
    constexpr double secondsBetweenSyncs = 30;
    if (sinceSync_.seconds() > secondsBetweenSyncs) {
        ::fdatasync(file_);
        sinceSync_.restart();
    }
}

void Journal::clear() {
    earlier_.clear();
    cutTo(0);
    write(journalHeader);
}

void Journal::write(std::string_view bytes) {
    if (!writeAll(file_, bytes)) {
        const std::string cause = std::generic_category().message(errno);
        cutTo(size_);
        refuse("Can't write {}: {}.", path_, cause);
    }
    size_ += bytes.size();
}

void Journal::cutTo(size_t size) {
    if (::ftruncate(file_, static_cast<off_t>(size)) != 0)
        refuse("Can't write {}: {}.", path_, std::generic_category().message(errno));
    size_ = size;
}

} // namespace jostle
