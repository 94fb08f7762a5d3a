#pragma once

#include "document/workspace.h"
#include "exports/saved_image.h"

class QMenu;

namespace jostle {

class Messages;

/// Saves and copies what is on screen, on a worker, and reports how that went.
class Exporter : public QObject {
    Q_OBJECT

public:
    Exporter(Workspace& work, Messages& messages, QWidget* window);

    QMenu* menu() const { return menu_; }
    /// Finds a menu by the name that its files get.
    QMenu* submenu(const QString& fileName) const;

    /// What an export menu saves. Each function is called when its answer is needed.
    struct Source {
        std::function<bool()> exists;
        std::function<NamedChart()> chart;
        std::function<Table()> table;
        /// The figure's footnote names the guesses among these. Without the function, they are the open
        /// study's.
        std::function<Assumptions()> assumptions;
    };

    /// Adds a menu with Save figure, Save table and Copy figure. It asks whether there is a result whenever
    /// `sender` emits `changed`. The figure starts from any `PlotView` that shows its plot.
    template <class Sender>
    QMenu* addSource(Sender& sender, const QString& title, const QString& fileName, const Source& source) {
        QMenu* menu = addMenu(title, fileName, source);
        connect(&sender, &Sender::changed, this, [menu, source] { enable(*menu, source); });
        return menu;
    }

    /// Adds the menu that saves and copies the experiment's chart of this shape, unless it is there already.
    template <class Shape>
    QMenu* addChart(LiveExperiment& live, const QString& title, const QString& fileName) {
        const auto chart = [&live] {
            const Charts charts = live.charts();
            const std::optional<Shape> own = findChart<Shape>(charts);
            return named(live.shown(), own ? Chart(*own) : charts.front());
        };
        return addExperiment(live, title, fileName, chart);
    }

    QMenu* addTensor();
    QMenu* addTraining();

    void askForTable(const QString& fileName, const Table& table);
    void askForMask();
    /// The model is saved with the noise as the sliders have it.
    void askForModel();
    void askForTrainedModel();

private:
    using Shown = std::shared_ptr<const LiveComparison::Result>;

    void addImageEntries();
    QString whyNoImage() const;
    void addSetEntries();
    void addStoringOptions();
    void addModelEntries();
    QMenu* addMenu(const QString& title, const QString& fileName, const Source& source);
    static void enable(QMenu& menu, const Source& source);
    QMenu* addExperiment(LiveExperiment& live, const QString& title, const QString& fileName,
                         const std::function<NamedChart()>& chart);

    void askForAdversarial();
    void askForPerturbation();
    void saveSet(const std::string& folder, const std::string& extension);
    FigureSettings settingsOf(const NamedChart& shown) const;
    Assumptions assumptionsOf(const Source& source) const;
    void askForFigure(const QString& fileName, const Source& source);
    void copyFigure(const Source& source);
    void copyFigure(const Figure& figure);
    void write(const std::string& path, const std::function<void()>& work);

    Workspace& work_;
    Document& document_;
    Messages& messages_;
    QWidget* window_;
    QMenu* menu_;
    ExportOptions options_;
    Worker worker_{Worker::Priority::Foreground};
    Worker setWorker_{Worker::Priority::Background};
};

} // namespace jostle
