#pragma once

#include "core/stopwatch.h"

#include <map>
#include <string>

namespace jostle {

/// A file of finished units that only grows. It is the line "Jostle journal 1" and then records, each with
/// its digest, so that a kill costs at most the record that was being written.
class Journal {
public:
    using Results = std::map<size_t, std::string>; ///< Maps a unit's number to its result.

    /// Makes the file or reads it. Refuses any other file, and one that a running job has open.
    explicit Journal(std::string path);
    ~Journal();
    Journal(const Journal&) = delete;
    Journal& operator=(const Journal&) = delete;

    const std::string& path() const { return path_; }
    /// The results that the file held when it was opened, under the name of their `Units`.
    const std::map<std::string, Results>& earlier() const { return earlier_; }

    /// Appends a result, unless `earlier` has the same one. If a unit has two records, the later one counts.
    void add(const std::string& name, size_t unit, std::string_view result);
    void clear();

private:
    void readRecords();
    void write(std::string_view bytes);
    void cutTo(size_t size);

    std::string path_;
    int file_;
    size_t size_ = 0;
    std::map<std::string, Results> earlier_;
    Stopwatch sinceSync_;
};

} // namespace jostle
