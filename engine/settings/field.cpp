#include "settings/field.h"

#include "core/error.h"
#include "io/text.h"
#include "settings/stored_json.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace jostle {
namespace {

/// Leaves a function as it is if the description has set it.
template <class Function, class Fallback>
void provide(Function& function, Fallback fallback) {
    if (!function)
        function = std::move(fallback);
}

Field withFlagName(Field field) {
    if (field.flag.empty()) {
        field.flag = field.key;
        std::ranges::replace(field.flag, '_', '-');
    }
    return field;
}

/// The echo in a command's JSON goes by the flag's name, which is not always the stored key.
Field withEcho(Field field) {
    std::string name = field.flag;
    std::ranges::replace(name, '-', '_');
    provide(field.echo, [name, store = field.store](Json& settings) { settings[name] = store(); });
    return field;
}

template <class Member>
Field bound(Member& member, Field description) {
    return withEcho(withFlagName(storedField(member, std::move(description))));
}

struct NumberRange {
    double minimum;
    double maximum;
    bool isWhole;

    bool contains(double value) const { return value >= minimum && value <= maximum; }

    std::string text() const {
        const char* noun = isWhole ? "a whole number" : "a number";
        if (std::isinf(maximum))
            return fmt::format("{} from {} up", noun, minimum);
        return fmt::format("{} from {} to {}", noun, minimum, maximum);
    }
};

template <class Number>
std::optional<Number> readNumber(const std::string& word) {
    if constexpr (std::is_integral_v<Number>) {
        // A seed may have more digits than a double keeps.
        Number exact = 0;
        const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), exact);
        if (error == std::errc() && end == word.data() + word.size())
            return exact;
        const std::optional<double> value = parseNumber(word);
        const bool isWhole = value && *value == std::round(*value) && std::abs(*value) <= 1e15;
        if (!isWhole || !std::in_range<Number>(static_cast<int64_t>(*value)))
            return std::nullopt;
        return static_cast<Number>(*value);
    } else {
        return parseNumber(word);
    }
}

/// `Member` is `Number`, or an optional one.
template <class Number, class Member>
Field numberField(Member& member, Field description) {
    Field field = bound(member, std::move(description));
    const NumberRange range{field.minimum, field.maximum, std::is_integral_v<Number>};
    field.form = range.isWhole ? Field::Form::Integer : Field::Form::Real;
    if (field.placeholder.empty())
        field.placeholder = range.isWhole ? "N" : "X";
    provide(field.parse, [&member, range, flag = field.flag](const Words& words, const Study*) {
        const std::optional<Number> typed = readNumber<Number>(words.back());
        if (!typed || !range.contains(static_cast<double>(*typed)))
            refuse("--{} takes {}, not \"{}\".", flag, range.text(), words.back());
        const Number value = *typed;
        member = value;
    });
    provide(field.spell, [&member](const Study*) {
        const std::optional<Number> value = member;
        return value ? Words{fmt::format("{}", *value)} : Words();
    });
    provide(field.checkRange, [&member, range, key = field.key] {
        const std::optional<Number> value = member;
        if (value && !range.contains(static_cast<double>(*value)))
            refuse("The setting \"{}\" is {}, not {}.", key, range.text(), *value);
    });
    return field;
}

size_t placeOfChoice(const std::vector<std::string>& choices, const std::string& word,
                     const std::string& flag) {
    const auto found = std::ranges::find(choices, word);
    if (found == choices.end())
        refuse("--{} takes one of {}, not \"{}\".", flag, join(choices), word);
    return static_cast<size_t>(found - choices.begin());
}

} // namespace

Field choiceField(const std::function<size_t()>& get, const std::function<void(size_t)>& set,
                  Field description) {
    Field field = withFlagName(std::move(description));
    const std::vector<std::string> choices = field.choices;
    if (field.placeholder.empty())
        field.placeholder = join(choices, "|");
    provide(field.parse, [set, choices, flag = field.flag](const Words& words, const Study*) {
        set(placeOfChoice(choices, words.back(), flag));
    });
    provide(field.spell, [get, choices](const Study*) { return Words{choices.at(get())}; });
    provide(field.store, [get, choices] { return Json(choices.at(get())); });
    provide(field.load, [set, choices](const Json& json, const std::string& place) {
        size_t chosen = 0;
        Named<size_t> named{chosen, {choices.begin(), choices.end()}};
        JsonReader::read(json, named, place);
        set(chosen);
    });
    return withEcho(std::move(field));
}

Field wordField(std::string& member, Field description) {
    const std::vector<std::string> words = description.choices;
    description.placeholder = join(words, "|");
    description.choices.insert(description.choices.begin(), "automatic");
    description.store = [&member] { return member.empty() ? Json() : Json(member); };
    const auto get = [&member, words] {
        const auto found = std::ranges::find(words, member);
        return found == words.end() ? 0 : 1 + static_cast<size_t>(found - words.begin());
    };
    const auto set = [&member, words](size_t place) { member = place == 0 ? "" : words[place - 1]; };
    return choiceField(get, set, std::move(description));
}

bool isStored(const Field& field) {
    if (field.key.empty() || field.sinceVersion == 1)
        return !field.key.empty();
    const Json value = field.store();
    return !value.empty() && value != Json(false) && value != Json("");
}

Field field(bool& member, Field description) {
    if (!description.choices.empty()) {
        // The flag names one of two choices, but the file holds true or false.
        Field named = choiceField([&member] { return member ? 1U : 0U; },
                                  [&member](size_t place) { member = place == 1; }, std::move(description));
        named.store = nullptr;
        named.load = nullptr;
        return storedField(member, std::move(named));
    }
    Field field = bound(member, std::move(description));
    field.form = Field::Form::Switch;
    provide(field.parse, [&member](const Words& words, const Study*) { member = words.back() == "on"; });
    provide(field.spell, [&member](const Study*) { return member ? Words{"on"} : Words(); });
    return field;
}

Field field(int& member, Field description) {
    return numberField<int>(member, std::move(description));
}

Field field(uint64_t& member, Field description) {
    return numberField<uint64_t>(member, std::move(description));
}

Field field(double& member, Field description) {
    return numberField<double>(member, std::move(description));
}

Field field(std::optional<int>& member, Field description) {
    return numberField<int>(member, std::move(description));
}

Field field(std::optional<int64_t>& member, Field description) {
    return numberField<int64_t>(member, std::move(description));
}

Field field(std::optional<uint64_t>& member, Field description) {
    return numberField<uint64_t>(member, std::move(description));
}

Field field(std::optional<double>& member, Field description) {
    return numberField<double>(member, std::move(description));
}

Field field(std::string& member, Field description) {
    Field field = bound(member, std::move(description));
    if (field.placeholder.empty())
        field.placeholder = join(field.choices, "|");
    provide(field.parse,
            [&member, choices = field.choices, flag = field.flag](const Words& words, const Study*) {
                member = choices.empty() ? words.back() : choices[placeOfChoice(choices, words.back(), flag)];
            });
    provide(field.spell, [&member](const Study*) { return member.empty() ? Words() : Words{member}; });
    if (field.namesInput)
        field.paths = {&member};
    return field;
}

Field field(std::vector<std::string>& member, Field description) {
    Field field = bound(member, std::move(description));
    field.form = Field::Form::Repeated;
    provide(field.parse, [&member](const Words& words, const Study*) { member = words; });
    provide(field.spell, [&member](const Study*) { return member; });
    if (field.namesInput)
        for (std::string& path : member)
            field.paths.push_back(&path);
    return field;
}

Field field(std::vector<double>& member, Field description) {
    Field field = bound(member, std::move(description));
    provide(field.parse, [&member, flag = field.flag](const Words& words, const Study*) {
        member = parseNumbers(words.back(), flag);
    });
    provide(field.spell, [&member](const Study*) {
        return member.empty() ? Words() : Words{fmt::format("{}", fmt::join(member, ","))};
    });
    return field;
}

Fields joined(std::initializer_list<Fields> lists) {
    Fields all;
    for (const Fields& list : lists)
        all.insert(all.end(), list.begin(), list.end());
    return all;
}

Fields underHeading(const std::string& heading, Fields fields) {
    for (Field& field : fields)
        if (field.heading.empty())
            field.heading = heading;
    return fields;
}

const Field& fieldWithKey(const Fields& fields, std::string_view key) {
    const auto found = std::ranges::find(fields, key, &Field::key);
    if (found == fields.end())
        throw std::logic_error(fmt::format("There is no field \"{}\".", key));
    return *found;
}

void parseFields(const Fields& fields, const Arguments& arguments, const Study* study) {
    for (const Field& field : fields)
        if (field.parse && arguments.has(field.flag))
            field.parse(arguments.words(field.flag), study);
}

void echoFields(const Fields& fields, Json& settings) {
    for (const Field& field : fields)
        if (field.echo)
            field.echo(settings);
}

void checkRanges(const Fields& fields) {
    for (const Field& field : fields)
        if (field.checkRange)
            field.checkRange();
}

void forEachPath(const Fields& fields, const std::function<void(std::string&)>& visit) {
    for (const Field& field : fields)
        for (std::string* path : field.paths)
            visit(*path);
}

std::vector<double> parseNumbers(const std::string& text, std::string_view flag) {
    std::vector<double> values;
    if (text.empty())
        return values;
    for (const std::string& part : split(text, ',')) {
        const auto value = parseNumber(part);
        if (!value)
            refuse("--{}: \"{}\" is not a number. Write 0.03, 8/255 or 3%, with commas between them.", flag,
                   part);
        values.push_back(*value + 0.0); // The sum turns −0 into 0.
    }
    return values;
}

} // namespace jostle
