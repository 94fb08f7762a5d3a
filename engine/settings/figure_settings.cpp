#include "settings/figure_settings.h"

#include "io/text.h"
#include "settings/setting_fields.h"
#include "settings/stored_json.h"

#include <algorithm>

namespace jostle {
namespace {

constexpr std::string_view figurePrefix = "figure.";

std::optional<double> parseInches(std::string_view text) {
    constexpr std::pair<std::string_view, double> units[] = {{"in", 1},
                                                             {"mm", FigureSettings::millimetresPerInch},
                                                             {"cm", FigureSettings::millimetresPerInch / 10},
                                                             {"pt", FigureSettings::pointsPerInch}};
    for (const auto& [unit, perInch] : units)
        if (text.ends_with(unit))
            if (const auto number = parseDecimal(trim(text.substr(0, text.size() - unit.size()))))
                return *number / perInch;
    return std::nullopt;
}

std::optional<double> parseAmount(const FigureSetting& setting, std::string_view text) {
    if (setting.kind == FigureSetting::Kind::Length)
        return parseInches(text);
    if (setting.name == "font-size" && text.ends_with("pt"))
        text.remove_suffix(2);
    return parseDecimal(trim(text));
}

std::optional<AxisRange> parseAxisRange(std::string_view text) {
    const size_t between = text.find_first_of(",:");
    if (between == std::string_view::npos)
        return std::nullopt;
    const std::optional<double> low = parseNumber(trim(text.substr(0, between)));
    const std::optional<double> high = parseNumber(trim(text.substr(between + 1)));
    if (!low || !high)
        return std::nullopt;
    // The ticks of a narrower range would all have one label.
    const double size = std::max(std::abs(*low), std::abs(*high));
    if (size > 1e30 || *high - *low < std::max(1e-3 * size, 1e-30))
        return std::nullopt;
    return AxisRange{*low, *high};
}

bool isHexColour(std::string_view text) {
    return text.size() == 7 && text[0] == '#' &&
           text.find_first_not_of("0123456789abcdefABCDEF", 1) == std::string_view::npos;
}

void checkFigureValue(const std::string& name, const std::string& value) {
    using Kind = FigureSetting::Kind;
    const FigureSetting& setting = figureSettingNamed(name);
    const auto require = [&](bool holds, const std::string& what) {
        if (!holds)
            refuse("figure.{} takes {}, not \"{}\".", name, what, value);
    };
    const std::optional<double> amount = parseAmount(setting, value);
    const bool isInRange = amount && *amount >= setting.minimum && *amount <= setting.maximum;
    constexpr size_t longestText = 500;
    if (value.size() > longestText)
        refuse("figure.{} takes at most {} characters.", name, longestText);
    switch (setting.kind) {
    case Kind::Length:
        require(isInRange, fmt::format("a length from {}in to {}in with its unit, such as 3.25in or 85mm",
                                       setting.minimum, setting.maximum));
        break;
    case Kind::Number:
        require(isInRange, fmt::format("a number from {} to {}", setting.minimum, setting.maximum));
        break;
    case Kind::Font:
        require(!trim(value).empty(), "the name of a font");
        break;
    case Kind::Choice:
        require(std::ranges::count(setting.choices, value) > 0, "one of " + join(setting.choices));
        break;
    case Kind::Switch:
        require(value == "on" || value == "off", "on or off");
        break;
    case Kind::Range:
        require(parseAxisRange(value).has_value(),
                "a number and a clearly larger one, such as 0,8/255 or 50%,100%");
        break;
    case Kind::Colour:
        require(isHexColour(value), "a colour such as #0072b2");
        break;
    case Kind::Text:
        break;
    }
}

} // namespace

const std::vector<FigureSetting>& allFigureSettings() {
    using Kind = FigureSetting::Kind;
    using Group = FigureSetting::Group;
    static const std::vector<FigureSetting> all{
        {.name = "width",
         .title = "&Width",
         .help = "The width with its unit, which is in, mm, cm or pt.",
         .kind = Kind::Length,
         .minimum = 1,
         .maximum = 50},
        {.name = "height",
         .title = "&Height",
         .help = "The height. Without it, the figure is as high as its width needs.",
         .kind = Kind::Length,
         .minimum = 0.75,
         .maximum = 50},
        {.name = "font",
         .title = "&Font",
         .help = "An installed font, or serif, sans-serif or monospace.",
         .kind = Kind::Font},
        {.name = "font-size",
         .title = "Font si&ze",
         .help = "The size of the labels and the legend, in points.",
         .kind = Kind::Number,
         .minimum = 4,
         .maximum = 72},
        {.name = "dpi",
         .title = "PNG &dpi",
         .help = "A PNG's dots per inch.",
         .kind = Kind::Number,
         .minimum = 50,
         .maximum = 1200},
        {.name = "title",
         .title = "&Title",
         .help = "The title. Any title may be empty.",
         .group = Group::Titles},
        {.name = "subtitle",
         .title = "S&ubtitle",
         .help = "The line under the title.",
         .group = Group::Titles},
        {.name = "x-title",
         .title = "&X title",
         .help = "The horizontal axis' title.",
         .group = Group::AxisTitles},
        {.name = "y-title",
         .title = "&Y title",
         .help = "The vertical axis' title.",
         .group = Group::AxisTitles},
        {.name = "x-scale",
         .title = "&X scale",
         .help = "The horizontal axis' scale.",
         .kind = Kind::Choice,
         .group = Group::Axes,
         .choices = {"linear", "log"}},
        {.name = "x-range",
         .title = "X ra&nge",
         .help = "The ends of the horizontal axis, such as 0,8/255.",
         .kind = Kind::Range,
         .group = Group::Axes},
        {.name = "y-scale",
         .title = "&Y scale",
         .help = "The vertical axis' scale.",
         .kind = Kind::Choice,
         .group = Group::Axes,
         .choices = {"linear", "log"}},
        {.name = "y-range",
         .title = "Y ran&ge",
         .help = "The ends of the vertical axis, such as 0.5,1 or 50%,100%.",
         .kind = Kind::Range,
         .group = Group::Axes},
        {.name = "legend",
         .title = "&Legend",
         .help = "The legend's place. Inside is the corner with the least data.",
         .kind = Kind::Choice,
         .group = Group::Marks,
         .choices = {"top", "bottom", "right", "inside", "top-left", "top-right", "bottom-left",
                     "bottom-right", "none"}},
        {.name = "markers",
         .title = "&Markers",
         .help = "Whether the measured points are marked: on or off.",
         .kind = Kind::Switch,
         .group = Group::Marks},
        {.name = "bands",
         .title = "&Bands",
         .help = "Whether intervals and trials are drawn: on or off.",
         .kind = Kind::Switch,
         .group = Group::Marks},
        {.name = "notes",
         .title = "Notes &on the marks",
         .help = "Whether bands and a map's colours are explained: on or off.",
         .kind = Kind::Switch,
         .group = Group::Notes},
        {.name = "show",
         .title = "S&hown",
         .help = "Whether the series is drawn: on or off.",
         .kind = Kind::Switch,
         .group = Group::Series},
        {.name = "label",
         .title = "&Text",
         .help = "Its text in the legend. An empty text leaves it out.",
         .group = Group::Series},
        {.name = "colour",
         .title = "Col&our",
         .help = "Its colour, such as #0072b2.",
         .kind = Kind::Colour,
         .group = Group::Series},
        {.name = "marker",
         .title = "&Marker",
         .help = "Its marker.",
         .kind = Kind::Choice,
         .group = Group::Series,
         .choices = {"circle", "square", "up", "diamond", "down", "star", "left", "spark", "right",
                     "pentagon", "none"}},
        {.name = "line",
         .title = "&Line",
         .help = "Its line.",
         .kind = Kind::Choice,
         .group = Group::Series,
         .choices = {"solid", "dashed", "dash-dot", "dotted", "sparse", "dash-dot-dot", "long"}}};
    return all;
}

const FigureSetting& figureSettingNamed(std::string_view name) {
    std::vector<std::string> names;
    for (const FigureSetting& setting : allFigureSettings()) {
        const bool isOfSeries = setting.group == FigureSetting::Group::Series;
        if (isOfSeries ? name.starts_with(setting.name + '.') && name.size() > setting.name.size() + 1
                       : name == setting.name)
            return setting;
        names.push_back(setting.name + (isOfSeries ? ".SERIES" : ""));
    }
    refuse("A figure has no setting \"{}\". It has {}.", name, join(names));
}

void FigureSettings::set(const std::string& name, const std::string& value) {
    checkFigureValue(name, value);
    values_[name] = value;
}

FigureSettings FigureSettings::overriddenBy(const FigureSettings& other) const {
    FigureSettings merged = other;
    merged.values_.insert(values_.begin(), values_.end());
    return merged;
}

void FigureSettings::validate() const {
    const std::optional<double> points = number("font-size");
    // These many letters hold the axes' labels and a little data.
    for (const auto& [side, letters] : {std::pair("width", 12), std::pair("height", 8)})
        if (const std::optional<double> inches = number(side);
            inches && points && *inches * pointsPerInch < letters * *points)
            refuse("A figure's {} of {} leaves no room beside text of {:g} points.", side, values_.at(side),
                   *points);
    for (const std::string axis : {"x", "y"})
        if (const auto ends = range(axis + "-range"); ends && ends->low < 0 && text(axis + "-scale") == "log")
            refuse("A logarithmic axis has no values below 0, so figure.{}-range can't start at {:g}.", axis,
                   ends->low);
}

std::optional<std::string> FigureSettings::text(std::string_view name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> FigureSettings::number(std::string_view name) const {
    const std::optional<std::string> value = text(name);
    return value ? parseAmount(figureSettingNamed(name), *value) : std::nullopt;
}

std::optional<size_t> FigureSettings::choice(std::string_view name) const {
    const std::optional<std::string> value = text(name);
    if (!value)
        return std::nullopt;
    const std::vector<std::string>& choices = figureSettingNamed(name).choices;
    return static_cast<size_t>(std::ranges::find(choices, *value) - choices.begin());
}

std::optional<AxisRange> FigureSettings::range(std::string_view name) const {
    return parseAxisRange(text(name).value_or(""));
}

bool FigureSettings::isOn(std::string_view name) const {
    return text(name) != "off";
}

bool isFigureAssignment(std::string_view word) {
    return word.starts_with(figurePrefix);
}

Fields fieldsOf(FigureSettings& settings) {
    Field flag = setFlag([&settings](const Words& words, const Study*) {
        for (const std::string& word : words) {
            if (!isFigureAssignment(word))
                continue;
            const size_t equals = word.find('=');
            if (equals == std::string::npos)
                refuse("--set takes figure.NAME=VALUE, not \"{}\".", word);
            settings.set(word.substr(figurePrefix.size(), equals - figurePrefix.size()),
                         word.substr(equals + 1));
        }
        settings.validate();
    });
    flag.spell = [&settings](const Study*) {
        Words words;
        for (const auto& [name, value] : settings.values())
            words.push_back(fmt::format("{}{}={}", figurePrefix, name, value));
        return words;
    };
    return {flag};
}

Field storedFigures(Figures& figures) {
    const auto store = [&figures] {
        std::map<std::string, FigureSettings::Values> texts;
        for (const auto& [figure, settings] : figures)
            texts[figure] = settings.values();
        return JsonWriter::jsonOf(texts);
    };
    const auto load = [&figures](const Json& json, const std::string& place) {
        std::map<std::string, std::map<std::string, Json>> stored;
        JsonReader::read(json, stored, place);
        for (const auto& [figure, values] : stored) {
            for (const auto& [name, value] : values)
                figures[figure].set(name, value.is_string() ? value.get<std::string>() : value.dump());
            figures[figure].validate();
        }
    };
    return {.key = "figures", .sinceVersion = 3, .store = store, .load = load};
}

} // namespace jostle
