#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace jostle {

/// The values that one flag was given, as typed. A switch has the one word "on".
using Words = std::vector<std::string>;

/// What the user typed, by the names of the flags without their leading dashes.
class Arguments {
public:
    bool has(std::string_view flag) const { return words_.contains(flag); }

    /// Returns no words if the flag was not given.
    Words words(std::string_view flag) const { return has(flag) ? words_.find(flag)->second : Words(); }

    /// Returns the flag's last value, or an empty text if it was not given.
    std::string text(std::string_view flag) const { return has(flag) ? words(flag).back() : std::string(); }

    void set(const std::string& flag, Words words) {
        if (words.empty())
            words_.erase(flag);
        else
            words_[flag] = std::move(words);
    }

private:
    std::map<std::string, Words, std::less<>> words_;
};

} // namespace jostle
