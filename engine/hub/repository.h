#pragma once

#include "hub/http.h"

#include <filesystem>
#include <optional>
#include <vector>

namespace jostle::hub {

/// A model's place on the hub, which is written "hub:OWNER/NAME[/FILE][@REVISION]".
struct Address {
    explicit Address(const std::string& text);

    std::string repository;
    std::string file;
    std::string revision = "main";
};

bool isAddress(std::string_view text);

/// One revision of a model on the hub, kept in the cache that Hugging Face's own tools use.
class Repository {
public:
    /// Unless `online` is set, the repository has only what the cache holds.
    Repository(Address address, bool online, const Control& control);

    const std::vector<std::string>& files() const { return files_; }
    bool has(const std::string& file) const;
    /// Whether the cache knows if the revision has this file.
    bool knowsOf(const std::string& file) const;
    /// Downloads the file unless it is in the cache, and returns its path there.
    std::string fetch(const std::string& file);
    /// Fetches the file if the revision has it. Otherwise the cache remembers that it is missing.
    void fetchIfThere(const std::string& file);
    /// Records in the cache which commit the revision's name stands for, so that it can be opened offline.
    void remember() const;

private:
    void listOnline();
    void listCached();
    Request request(const std::string& path) const;
    void requireSuccess(const Response& response, const std::string& what) const;

    Address address_;
    const Control& control_;
    std::filesystem::path folder_;
    std::string commit_;
    std::vector<std::string> files_;
};

/// Whether HF_HUB_OFFLINE forbids the network.
bool isOffline();

} // namespace jostle::hub
