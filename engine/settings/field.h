#pragma once

#include "core/control.h"
#include "settings/arguments.h"

#include <nlohmann/json.hpp>

#include <cstdint>
#include <functional>
#include <optional>

namespace jostle {

using Json = nlohmann::ordered_json;

/// Some settings name a class or a mask, which only an open study can resolve. This layer only passes it on.
struct Study;

/// One setting of a request, bound to the member that holds it. Its flag, its control in a form, its stored
/// key and its part of a copied command are all made from this. Its default is the member's own.
///
/// A request lists its fields in a function `Fields fieldsOf(Request&)`. The list refers to that request, and
/// must not outlive it.
struct Field {
    enum class Form { Text, Switch, Integer, Real, Repeated };

    /// The key in experiment files. A field without one is not stored.
    std::string key;
    /// The flag's name. By default it is the key with dashes for underscores.
    std::string flag;
    /// The label in a form. Forms offer the fields that have one.
    std::string title;
    std::string help;
    /// What stands for the value in the help, such as "FILE".
    std::string placeholder;
    double minimum = 0;
    double maximum = INFINITY;
    /// The names of the values of an enumeration or a bool, in the order of those values.
    std::vector<std::string> choices;
    /// The group that the flag is listed under in the help.
    std::string heading;
    /// Whether the value names files that are read, which move with an experiment.
    bool namesInput = false;
    /// Whether the value names a file that is written, which is checked before the work starts.
    bool namesOutput = false;
    /// Whether a copied command has this flag even at its default.
    bool isAlwaysCopied = false;
    /// The version of the experiment file that first had the key. A key after version 1 is left out of files
    /// while
    /// its value is empty, so that older journals keep their names.
    int sinceVersion = 1;
    /// Whether a form should show the field for this study. Without the function, it always does.
    std::function<bool(const Study&)> appliesTo;
    /// Chooses a value that suits the study, for when the flag is left out.
    std::function<void(const Study&, const Control&)> suggest;

    // `field` fills in the rest from the member's type, except for those that the description sets itself.

    Form form = Form::Text;
    /// Takes the flag's words. The study is null while the flags are only being checked. A field without
    /// this function has no flag.
    std::function<void(const Words&, const Study*)> parse;
    /// Returns the words that `parse` would turn into the present value.
    std::function<Words(const Study*)> spell;
    /// Adds the value to the "settings" of a command's JSON.
    std::function<void(Json& settings)> echo;
    std::function<Json()> store;
    /// `place` is the path of keys that leads to the value, for messages.
    std::function<void(const Json&, const std::string& place)> load;
    /// Refuses a number outside its range, which may have come from a file.
    std::function<void()> checkRange;
    std::vector<std::string*> paths;
};

using Fields = std::vector<Field>;

Field field(bool& member, Field description);
Field field(int& member, Field description);
Field field(uint64_t& member, Field description);
Field field(double& member, Field description);
Field field(std::optional<int>& member, Field description);
Field field(std::optional<int64_t>& member, Field description);
Field field(std::optional<uint64_t>& member, Field description);
Field field(std::optional<double>& member, Field description);
Field field(std::string& member, Field description);
/// The flag may be repeated.
Field field(std::vector<std::string>& member, Field description);
/// The numbers are typed with commas between them.
Field field(std::vector<double>& member, Field description);

/// For a member that takes one of `description.choices`, and is stored by that name.
Field choiceField(const std::function<size_t()>& get, const std::function<void(size_t)>& set,
                  Field description);

template <class Enum>
    requires std::is_enum_v<Enum>
Field field(Enum& member, Field description) {
    return choiceField([&member] { return static_cast<size_t>(member); },
                       [&member](size_t place) { member = static_cast<Enum>(place); },
                       std::move(description));
}

/// For a text that is one of `description.choices`, or else is empty, which the flag spells "automatic".
Field wordField(std::string& member, Field description);

/// Joins lists of fields into one.
Fields joined(std::initializer_list<Fields> lists);
/// Gives the heading to those fields that have none.
Fields underHeading(const std::string& heading, Fields fields);
const Field& fieldWithKey(const Fields& fields, std::string_view key);

/// Sets the members whose flags were given, in the order of the list. Doing it twice changes nothing.
void parseFields(const Fields& fields, const Arguments& arguments, const Study* study);
void echoFields(const Fields& fields, Json& settings);
void checkRanges(const Fields& fields);
/// Whether an experiment file has the field's key, given the present value.
bool isStored(const Field& field);
void forEachPath(const Fields& fields, const std::function<void(std::string&)>& visit);

/// Reads numbers or fractions between commas. `flag` is for the message.
std::vector<double> parseNumbers(const std::string& text, std::string_view flag);

} // namespace jostle
