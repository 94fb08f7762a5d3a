#pragma once

#include "figures/heat_map.h"
#include "figures/plot.h"
#include "settings/figure_settings.h"

#include <variant>

namespace jostle {

/// Plots of several quantities over one horizontal axis, which make one figure.
struct Panels {
    std::vector<Plot> plots;
    std::optional<QString> ownGuesses; ///< The figure takes these over.
};

/// The window makes plots and heat maps interactive. Any other drawing is a figure.
using Chart = std::variant<Plot, HeatMap, Panels, Figure>;

/// Returns the chart's plots, of which a map or a figure has none.
std::span<const Plot> plotsOf(const Chart& chart);

/// Lists the series in the order of the legend. Those that panels share by name are listed once.
std::vector<Series> seriesOf(const Chart& chart);

/// Returns the name of one of a series' settings, such as "label.PGD", unless `settings` has it by the
/// series' place, as "label.2". A name stays with its series when others come and go.
std::string seriesSettingName(const FigureSettings& settings, const std::string& setting,
                              const std::vector<Series>& all, size_t index);

/// Returns the chart's own text for a setting such as "title", or else an empty one.
QString titleOf(const Chart& chart, std::string_view setting);

bool takesSetting(const Chart& chart, const FigureSetting& setting);

/// Says which of the settings the chart can't follow.
Warnings unusedSettings(const Chart& chart, const FigureSettings& settings);

/// Lists serif, sans-serif and monospace, and then the installed fonts.
QStringList fontFamilies();

/// Refuses a font that is not installed.
void checkFont(const FigureSettings& settings);

/// Returns the size in points that the figure's labels have.
double fontSizeOf(const Chart& chart, const Figure& figure);

/// With settings, this measures text, so the fonts have to be loaded.
Figure figureOf(const Chart& chart, const FigureSettings& settings = {});

} // namespace jostle
