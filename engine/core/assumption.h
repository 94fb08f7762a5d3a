#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace jostle {

/// One thing that had to be settled before a model could run on its data, such as the preprocessing.
struct Assumption {
    /// The last two are guesses. Evidence is what Jostle measured or saw in the data, and convention is what
    /// such files usually mean.
    enum class Source { User, File, Evidence, Convention };

    /// Scripts match on the name, so names never change.
    std::string name;
    /// The value and the alternatives are spelled as `flag` takes them.
    std::string value;
    Source source = Source::Convention;
    /// A sentence that says why this value was taken.
    std::string evidence;
    std::vector<std::string> alternatives;
    /// The flag that states it, without its dashes.
    std::string flag;

    bool isGuess() const { return source == Source::Evidence || source == Source::Convention; }
    bool operator==(const Assumption&) const = default;
};

using Assumptions = std::vector<Assumption>;

/// Completes a record whose alternatives list every choice. What the user has `stated`, unless that is empty,
/// takes the place of the guess.
inline Assumption settled(Assumption guess, const std::string& stated = {}) {
    if (!stated.empty()) {
        guess.value = stated;
        guess.source = Assumption::Source::User;
        guess.evidence = "You have chosen it.";
    }
    if (guess.flag.empty())
        guess.flag = guess.name;
    std::erase(guess.alternatives, guess.value);
    return guess;
}

inline std::string_view nameOf(Assumption::Source source) {
    constexpr std::string_view names[] = {"user", "file", "evidence", "convention"};
    return names[static_cast<size_t>(source)];
}

} // namespace jostle
