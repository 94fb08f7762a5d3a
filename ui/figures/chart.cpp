#include "figures/chart.h"

#include "figures/plot_layout.h"

#include <QFontDatabase>
#include <QFontInfo>

#include <cmath>

namespace jostle {
namespace {

constexpr double unitsPerPoint = Paper::unitsPerInch / FigureSettings::pointsPerInch;
constexpr QSizeF panelSize(520, 340);

/// A plot in one column of a paper, 3.25 inches wide, has labels of 8 points at this width.
constexpr double narrowestPlot = 351;

void takeText(QString& text, const FigureSettings& settings, std::string_view name) {
    if (const std::optional<std::string> chosen = settings.text(name))
        text = qt(*chosen);
}

const QStringList genericFamilies{"serif", "sans-serif", "monospace"};

/// Qt adds the foundry to some names, as in "Nimbus Roman [urw]", which no other program would know.
QString plainFamily(const QString& family) {
    return family.section(" [", 0, 0);
}

QString nearestFamily(const QString& family) {
    return plainFamily(QFontInfo(QFont(family)).family());
}

int textUnitsOf(const Chart& chart) {
    return std::holds_alternative<Figure>(chart) ? Paper::fontUnits : Paper::labelUnits;
}

/// A plot as the settings have it, with the way to look at it.
struct SetPlot {
    Plot plot;
    PlotMarks marks;
};

PlotMarks marksOf(const FigureSettings& settings, bool hasOwnY) {
    PlotMarks marks;
    if (const auto scale = settings.text("x-scale"))
        marks.logX = scale == "log";
    marks.xRange = settings.range("x-range");
    if (hasOwnY) {
        marks.logY = settings.text("y-scale") == "log";
        marks.yRange = settings.range("y-range");
    }
    if (const auto place = settings.choice("legend"))
        marks.legend = static_cast<LegendPlace>(*place);
    marks.hasMarkers = settings.isOn("markers");
    marks.hasBands = settings.isOn("bands");
    return marks;
}

/// `all` are the series of the whole chart, which has more than one plot if `isPanel`.
SetPlot applySettings(const Plot& original, const FigureSettings& settings, const std::vector<Series>& all,
                      bool isPanel) {
    SetPlot set{original, marksOf(settings, !isPanel)};
    Plot& plot = set.plot;
    takeText(plot.xTitle, settings, "x-title");
    if (!isPanel) {
        takeText(plot.title, settings, "title");
        takeText(plot.subtitle, settings, "subtitle");
        takeText(plot.yTitle, settings, "y-title");
    } else if (settings.text("subtitle")) {
        plot.subtitle.clear();
    }
    if (!settings.isOn("notes"))
        plot.notes.clear();

    plot.series.clear();
    bool needsNames = original.series.size() > 1;
    for (size_t index = 0; index < original.series.size(); ++index) {
        Series series = original.series[index];
        const auto place =
            isPanel ? static_cast<size_t>(std::ranges::find(all, series.name, &Series::name) - all.begin())
                    : index;
        const auto nameOf = [&](const std::string& setting) {
            return seriesSettingName(settings, setting, all, place);
        };
        if (!settings.isOn(nameOf("show"))) {
            // The flags along the axis belong to the first series.
            if (index == 0) {
                plot.flags.clear();
                std::erase_if(plot.notes,
                              [](const MarkNote& note) { return note.mark == MarkNote::Mark::Flags; });
            }
            continue;
        }
        // A series keeps its look when those ahead of it are left out.
        series.line = settings.choice(nameOf("line")).value_or(lineOf(series, index));
        series.colour = series.colour.value_or(index);
        series.marker = settings.choice(nameOf("marker"));
        if (const auto colour = settings.text(nameOf("colour")))
            series.ownColour = QColor(qt(*colour));
        takeText(series.name, settings, nameOf("label"));
        needsNames = needsNames || settings.text(nameOf("label"));
        plot.series.push_back(std::move(series));
    }
    if (needsNames && !set.marks.legend)
        set.marks.legend = LegendPlace::Top;
    return set;
}

/// Returns the height at which the data has a pleasant shape beside all that stands around it.
double naturalHeight(const SetPlot& set, double width, const QFont& font) {
    constexpr double ample = 1e4;
    const PlotLayout layout(set.plot, {0, 0, width, ample}, font, set.marks);
    double data = std::clamp(0.6 * layout.area.width(), 130.0, 130 + 0.25 * width);
    if (set.marks.legend == LegendPlace::Right && !layout.legend.empty())
        data = std::max(data, layout.legend.back().place.bottom() - layout.area.top());
    return ample - layout.area.height() + data;
}

int panelColumns(size_t panels, double width) {
    return panels > 1 && width >= 1.4 * narrowestPlot ? 2 : 1;
}

double panelRows(size_t panels, double width) {
    return std::ceil(static_cast<double>(panels) / panelColumns(panels, width));
}

QSizeF usualSize(const Chart& chart) {
    if (const auto* plot = std::get_if<Plot>(&chart)) {
        // A long legend takes about a row for each series, which the data should not lose.
        return {640, 400 + 14 * std::max(static_cast<double>(plot->series.size()) - 5, 0.0)};
    }
    if (const auto* map = std::get_if<HeatMap>(&chart))
        return {720, std::clamp(140 + 20 * static_cast<double>(map->rows.size()), 480.0, 4000.0)};
    if (const auto* panels = std::get_if<Panels>(&chart)) {
        const double width = 2 * panelSize.width();
        return {width, panelSize.height() * panelRows(panels->plots.size(), width)};
    }
    return std::get<Figure>(chart).size;
}

/// Below this width in its own units, a chart is crowded, and is drawn smaller unless its font has a size.
double narrowestWidth(const Chart& chart) {
    if (std::holds_alternative<Figure>(chart))
        return 0.7 * usualSize(chart).width();
    return std::holds_alternative<HeatMap>(chart) ? 400 : narrowestPlot;
}

/// Returns a figure with its size and its paper, and nothing on it. The height is provisional unless it is
/// fixed.
Figure blankFigure(const Chart& chart, const FigureSettings& settings) {
    QSizeF size = usualSize(chart);
    if (const auto width = settings.number("width"))
        size.setWidth(*width * Paper::unitsPerInch);
    if (const auto height = settings.number("height"))
        size.setHeight(*height * Paper::unitsPerInch);
    Paper paper{.scale = std::min(1.0, size.width() / narrowestWidth(chart)),
                .hasFixedHeight = settings.text("height").has_value()};
    if (const auto points = settings.number("font-size"))
        paper.scale = *points * unitsPerPoint / textUnitsOf(chart);
    constexpr double printDpi = 300;
    paper.dpi = settings.number("dpi").value_or(settings.text("width") ? printDpi : paper.dpi);
    takeText(paper.family, settings, "font");
    // A file that names the real font looks the same wherever that font is.
    if (genericFamilies.contains(paper.family))
        paper.family = nearestFamily(paper.family);
    return {.size = size / paper.scale, .paper = paper};
}

bool findsOwnHeight(const FigureSettings& settings) {
    return !settings.text("height") && (settings.text("width") || settings.text("font-size"));
}

void drawPlots(Figure& figure, const Chart& chart, const FigureSettings& settings) {
    const auto* panels = std::get_if<Panels>(&chart);
    const std::vector<Series> all = seriesOf(chart);
    std::vector<SetPlot> plots;
    for (const Plot& plot : plotsOf(chart)) {
        plots.push_back(applySettings(plot, settings, all, panels != nullptr));
        figure.pinGuesses << pinGuessesOf(plots.back().plot);
    }
    figure.pinGuesses.removeDuplicates();
    if (panels != nullptr) {
        figure.ownGuesses = panels->ownGuesses;
        takeText(figure.title, settings, "title");
        takeText(figure.subtitle, settings, "subtitle");
    }

    const double width = figure.size.width();
    const int columns = panelColumns(plots.size(), width);
    const double rows = panelRows(plots.size(), width);
    if (findsOwnHeight(settings)) {
        const QFont font = figure.paper.font();
        double highest = 0;
        for (const SetPlot& set : plots)
            highest = std::max(highest, naturalHeight(set, width / columns, font));
        figure.size.setHeight(wrappedTitlesHeight(font, width, figure.title, figure.subtitle) +
                              rows * highest);
    }
    figure.paint = [plots, columns, rows](QPainter& painter, const QRectF& frame) {
        const QSizeF each(frame.width() / columns, frame.height() / rows);
        for (int index = 0; const SetPlot& set : plots) {
            const auto [row, column] = std::div(index++, columns);
            const QPointF corner = frame.topLeft() + QPointF(column * each.width(), row * each.height());
            paintPlot(painter, {corner, each}, set.plot, Theme(), set.marks);
        }
    };
}

void drawMap(Figure& figure, HeatMap map, const FigureSettings& settings) {
    figure.title = map.title;
    figure.subtitle = map.subtitle;
    takeText(map.columnTitle, settings, "x-title");
    takeText(map.rowTitle, settings, "y-title");
    if (findsOwnHeight(settings))
        figure.size.setHeight(std::clamp(140 + 16 * static_cast<double>(map.rows.size()),
                                         2 * figure.size.width() / 3, std::max(4000.0, figure.size.width())));
    figure.paint = [map](QPainter& painter, const QRectF& frame) {
        paintUntitledHeatMap(painter, frame, map);
    };
}

void drawFigure(Figure& figure, const Figure& original, const FigureSettings& settings) {
    const Figure blank = std::exchange(figure, original);
    figure.paper = blank.paper;
    figure.size = blank.size;
    if (findsOwnHeight(settings))
        figure.size.setHeight(original.size.height() +
                              original.heightPerWidth * (blank.size.width() - original.size.width()));
}

} // namespace

std::span<const Plot> plotsOf(const Chart& chart) {
    if (const auto* plot = std::get_if<Plot>(&chart))
        return {plot, 1};
    if (const auto* panels = std::get_if<Panels>(&chart))
        return panels->plots;
    return {};
}

std::vector<Series> seriesOf(const Chart& chart) {
    std::vector<Series> all;
    for (const Plot& plot : plotsOf(chart))
        for (const Series& series : plot.series)
            if (std::holds_alternative<Plot>(chart) ||
                std::ranges::count(all, series.name, &Series::name) == 0)
                all.push_back(series);
    return all;
}

std::string seriesSettingName(const FigureSettings& settings, const std::string& setting,
                              const std::vector<Series>& all, size_t index) {
    const QString& name = all[index].name;
    std::string byPlace = fmt::format("{}.{}", setting, index + 1);
    const bool isUsable = !name.isEmpty() && name.toUInt() == 0 && !name.contains('=') &&
                          std::ranges::count(all, name, &Series::name) == 1;
    if (!isUsable || settings.text(byPlace))
        return byPlace;
    return setting + '.' + name.toStdString();
}

QString titleOf(const Chart& chart, std::string_view setting) {
    std::map<std::string_view, QString> titles;
    if (const auto* plot = std::get_if<Plot>(&chart))
        titles = {{"title", plot->title},
                  {"subtitle", plot->subtitle},
                  {"x-title", plot->xTitle},
                  {"y-title", plot->yTitle}};
    else if (const auto* map = std::get_if<HeatMap>(&chart))
        titles = {{"title", map->title},
                  {"subtitle", map->subtitle},
                  {"x-title", map->columnTitle},
                  {"y-title", map->rowTitle}};
    else if (const auto* figure = std::get_if<Figure>(&chart))
        titles = {{"title", figure->title}, {"subtitle", figure->subtitle}};
    else if (const std::span<const Plot> plots = plotsOf(chart); !plots.empty())
        titles = {{"subtitle", plots.front().subtitle}, {"x-title", plots.front().xTitle}};
    return titles[setting];
}

bool takesSetting(const Chart& chart, const FigureSetting& setting) {
    using Group = FigureSetting::Group;
    if (setting.group == Group::Paper || setting.group == Group::Titles)
        return true;
    if (std::holds_alternative<HeatMap>(chart))
        return setting.group == Group::AxisTitles || setting.group == Group::Notes;
    if (std::holds_alternative<Panels>(chart) && setting.name.starts_with("y-"))
        return false;
    const std::span<const Plot> plots = plotsOf(chart);
    return !plots.empty() && (setting.name != "x-scale" || plots.front().axis.canChangeScale());
}

Warnings unusedSettings(const Chart& chart, const FigureSettings& settings) {
    const std::vector<Series> all = seriesOf(chart);
    Warnings warnings;
    for (const auto& [name, value] : settings.values()) {
        const FigureSetting& setting = figureSettingNamed(name);
        bool isUsed = setting.group != FigureSetting::Group::Series;
        for (size_t index = 0; index < all.size(); ++index)
            isUsed = isUsed || name == seriesSettingName(settings, setting.name, all, index);
        if (!takesSetting(chart, setting))
            warnings.push_back({"unused-setting", fmt::format("This figure doesn't use figure.{}.", name)});
        else if (!isUsed)
            warnings.push_back(
                {"unused-setting", fmt::format("figure.{} names none of the figure's series.", name)});
    }
    return warnings;
}

QStringList fontFamilies() {
    QStringList families = genericFamilies;
    std::ranges::transform(QFontDatabase::families(), std::back_inserter(families), plainFamily);
    families.removeDuplicates();
    return families;
}

void checkFont(const FigureSettings& settings) {
    const QString family = qt(settings.text("font").value_or("serif"));
    if (!fontFamilies().contains(family, Qt::CaseInsensitive))
        refuse("The font \"{}\" is not installed. The nearest is {}. There are also serif, sans-serif and "
               "monospace.",
               family.toStdString(), nearestFamily(family).toStdString());
}

double fontSizeOf(const Chart& chart, const Figure& figure) {
    return figure.paper.scale * textUnitsOf(chart) / unitsPerPoint;
}

Figure figureOf(const Chart& chart, const FigureSettings& settings) {
    Figure figure = blankFigure(chart, settings);
    const auto* map = std::get_if<HeatMap>(&chart);
    if (map != nullptr) {
        drawMap(figure, *map, settings);
    } else if (const auto* original = std::get_if<Figure>(&chart)) {
        drawFigure(figure, *original, settings);
    } else {
        drawPlots(figure, chart, settings);
        return figure;
    }
    takeText(figure.title, settings, "title");
    takeText(figure.subtitle, settings, "subtitle");
    return map != nullptr && settings.isOn("notes") ? withFootnote(figure, map->scaleNote) : figure;
}

} // namespace jostle
