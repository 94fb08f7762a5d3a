#pragma once

#include "settings/field.h"

namespace jostle {

/// One setting of a saved figure. Its `--set figure.NAME`, its help, its control in the preview and its
/// stored key are all made from this.
struct FigureSetting {
    enum class Kind { Length, Number, Font, Text, Choice, Switch, Range, Colour };
    /// The group says which figures have the setting. That of a series is named NAME.SERIES, where SERIES is
    /// the series' name, or its place in the legend counted from 1.
    enum class Group { Paper, Titles, AxisTitles, Axes, Marks, Notes, Series };

    std::string name;
    std::string title;
    std::string help;
    Kind kind = Kind::Text;
    Group group = Group::Paper;
    std::vector<std::string> choices;
    /// A length's limits are in inches.
    double minimum = 0;
    double maximum = 0;
};

const std::vector<FigureSetting>& allFigureSettings();

/// Returns the description of a setting such as "width" or "label.2", and refuses any other name.
const FigureSetting& figureSettingNamed(std::string_view name);

struct AxisRange {
    double low = 0;
    double high = 1;
};

/// The settings that were chosen for one figure, as they are typed. All the others follow from the figure.
class FigureSettings {
public:
    using Values = std::map<std::string, std::string, std::less<>>;

    static constexpr double pointsPerInch = 72;
    static constexpr double millimetresPerInch = 25.4;

    /// Refuses a name or a value that `allFigureSettings` doesn't allow.
    void set(const std::string& name, const std::string& value);
    void reset(const std::string& name) { values_.erase(name); }
    /// Returns these settings, except where `other` has its own.
    FigureSettings overriddenBy(const FigureSettings& other) const;
    /// Refuses settings that don't go together.
    void validate() const;

    const Values& values() const { return values_; }
    std::optional<std::string> text(std::string_view name) const;
    /// Returns a length in inches.
    std::optional<double> number(std::string_view name) const;
    /// Returns a choice's place in its list.
    std::optional<size_t> choice(std::string_view name) const;
    std::optional<AxisRange> range(std::string_view name) const;
    /// A switch is on unless it was turned off.
    bool isOn(std::string_view name) const;

    bool operator==(const FigureSettings&) const = default;

private:
    Values values_;
};

/// The key is the name of a figure, such as "curve".
using Figures = std::map<std::string, FigureSettings>;

/// Gives the settings the flag `--set figure.NAME=VALUE`.
Fields fieldsOf(FigureSettings& settings);
bool isFigureAssignment(std::string_view word);

Field storedFigures(Figures& figures);

} // namespace jostle
