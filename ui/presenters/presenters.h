#pragma once

#include "experiments/experiment.h"
#include "figures/chart.h"

#include <span>

/// A presenter gives the charts and the summary of one kind of experiment. The window, the command line, the
/// report and Export all take them from here, so they can't disagree.
namespace jostle {

/// What a result is shown with.
struct Scene {
    const Study& study;
    /// A presenter picks those of the pins that can be compared with its result.
    std::span<const Experiment> pins;
    /// An attack on one image is also shown with this explanation.
    ExplanationRequest explanation;
    /// An attack's curve has these certificates under it, if they are its floor.
    const Run<CertifyKind>* proofs = nullptr;
};

/// The first is the main chart, which --plot writes.
using Charts = std::vector<Chart>;

struct Summary {
    QString title;
    QString subtitle;
    QStringList lines;
    /// A terminal shows this in place of the kind's own table, unless it is empty.
    Table roundedTable;
    /// A file gets this in place of the kind's own table, unless it is empty.
    Table tableWithPins;
    /// The report shows these PNGs with their captions.
    std::vector<std::pair<std::string, QString>> pictures;
};

// Each kind has these two, in the file of its name. The charts of a kind that follows the window's view are
// also asked for before there is a result.
Charts chartsOf(const Scene& scene, const Run<AttackKind>& run);
Summary summaryOf(const Scene& scene, const Run<AttackKind>& run);
Charts chartsOf(const Scene& scene, const Run<CurveKind>& run);
Summary summaryOf(const Scene& scene, const Run<CurveKind>& run);
Charts chartsOf(const Scene& scene, const Run<CertifyKind>& run);
Summary summaryOf(const Scene& scene, const Run<CertifyKind>& run);
Charts chartsOf(const Scene& scene, const Run<CorruptionKind>& run);
Summary summaryOf(const Scene& scene, const Run<CorruptionKind>& run);
Charts chartsOf(const Scene& scene, const Run<NoiseKind>& run);
Summary summaryOf(const Scene& scene, const Run<NoiseKind>& run);
Charts chartsOf(const Scene& scene, const Run<GalleryKind>& run);
Summary summaryOf(const Scene& scene, const Run<GalleryKind>& run);
Charts chartsOf(const Scene& scene, const Run<LayersKind>& run);
Summary summaryOf(const Scene& scene, const Run<LayersKind>& run);
Charts chartsOf(const Scene& scene, const Run<GridKind>& run);
Summary summaryOf(const Scene& scene, const Run<GridKind>& run);
Charts chartsOf(const Scene& scene, const Run<LandscapeKind>& run);
Summary summaryOf(const Scene& scene, const Run<LandscapeKind>& run);
Charts chartsOf(const Scene& scene, const Run<BitMapKind>& run);
Summary summaryOf(const Scene& scene, const Run<BitMapKind>& run);
Charts chartsOf(const Scene& scene, const Run<FewestBitsKind>& run);
Summary summaryOf(const Scene& scene, const Run<FewestBitsKind>& run);
Charts chartsOf(const Scene& scene, const Run<WorstBitsKind>& run);
Summary summaryOf(const Scene& scene, const Run<WorstBitsKind>& run);
Charts chartsOf(const Scene& scene, const Run<TrainingKind>& run);
Summary summaryOf(const Scene& scene, const Run<TrainingKind>& run);
Charts chartsOf(const Scene& scene, const Run<TransferKind>& run);
Summary summaryOf(const Scene& scene, const Run<TransferKind>& run);
Charts chartsOf(const Scene& scene, const Run<CheckKind>& run);
Summary summaryOf(const Scene& scene, const Run<CheckKind>& run);

Charts chartsOf(const Scene& scene, const Experiment& experiment);
Summary summaryOf(const Scene& scene, const Experiment& experiment);

/// Returns the table for a file, which has the pins that the charts show.
Table exportedTable(const Scene& scene, const Experiment& experiment);

/// Returns the first chart of that shape, if there is one.
template <class Shape>
std::optional<Shape> findChart(const Charts& charts) {
    for (const Chart& chart : charts)
        if (const auto* found = std::get_if<Shape>(&chart))
            return *found;
    return std::nullopt;
}

/// A chart with the name that its figure's settings are stored under.
struct NamedChart {
    std::string name;
    Chart chart;
};

/// The name is that of the experiment's command, with "-one" for the curve of one sample, and "-map" for a
/// map.
NamedChart named(const Experiment& experiment, Chart chart);

/// Returns the settings that the view has for this figure.
FigureSettings figureSettingsOf(const View& view, const std::string& name);

/// Lists the guesses that a training rests on, with those about its test data.
QString guessesOf(const TrainingJob& job);
/// Lists the guesses that a pin was made with. One from a file of version 1 or 2 doesn't know them.
QString guessesOfPin(const Experiment& pin);

/// Names the guesses that the figure rests on. `assumptions` are those of the open study.
QString footnoteOf(const Figure& figure, const Assumptions& assumptions);
/// Puts that footnote under the figure, so that the guesses go wherever it goes.
Figure withGuesses(const Figure& figure, const Assumptions& assumptions);

/// Returns a share such as "81.2%".
std::string percent(double share);

} // namespace jostle
