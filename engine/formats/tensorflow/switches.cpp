#include "formats/tensorflow/switches.h"

#include "formats/consumption.h"
#include "io/text.h"

namespace jostle::tensorflow {
namespace {

/// The value that a switch has at inference, if its name tells.
std::optional<bool> valueByName(const std::string& placeholder) {
    const std::string name = lowerCase(placeholder.substr(placeholder.rfind('/') + 1));
    if (formats::isListed(name, "*train* *learning_phase*"))
        return false;
    if (formats::isListed(name, "*test* *infer* *eval* tst"))
        return true;
    return std::nullopt;
}

} // namespace

bool Switches::valueOf(const std::string& placeholder, std::optional<bool> stored) {
    if (const std::optional<bool> named = valueByName(placeholder))
        return *named;
    bool value = false;
    if (stored.value_or(false) && unclear_ == Unclear::KeepsItsDefault) {
        keptAnUnclearDefault_ = true;
        value = true;
    }
    if (stored && value != *stored)
        append(warnings_,
               {{"switch-guessed", fmt::format("The placeholder \"{}\" defaults to {}, but is taken as "
                                               "{}, which seems to mean inference.",
                                               placeholder, *stored, value)}});
    if (!stored)
        append(warnings_,
               {{"switch-guessed",
                 fmt::format("The placeholder \"{}\" has no default, and is taken as false.", placeholder)}});
    return value;
}

} // namespace jostle::tensorflow
