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

    /// Adds the menu that saves and copies the experiment's chart of this shape, unless it is there already.
    template <class Shape>
    QMenu* addChart(LiveExperiment& live, const QString& title, const QString& fileName) {
        const auto figure = [&live] {
            const Charts charts = live.charts();
            const std::optional<Shape> own = findChart<Shape>(charts);
            return own ? figureOf(*own) : figureOf(charts.front());
        };
        return addExperiment(live, title, fileName, figure);
    }

    QMenu* addTensor();
    QMenu* addTraining();

    void askForMask();
    /// The model is saved with the noise as the sliders have it.
    void askForModel();
    void askForTrainedModel();

private:
    using Shown = std::shared_ptr<const LiveComparison::Result>;

    struct Result {
        std::function<bool()> exists;
        std::function<Figure()> figure;
        std::function<Table()> table;
    };

    void addImageEntries();
    QString whyNoImage() const;
    void addSetEntries();
    void addStoringOptions();
    void addModelEntries();
    template <class Source>
    QMenu* addResult(Source& source, const QString& title, const QString& fileName, const Result& result);
    QMenu* addExperiment(LiveExperiment& live, const QString& title, const QString& fileName,
                         const std::function<Figure()>& figure);

    void askForAdversarial();
    void askForPerturbation();
    void saveSet(const std::string& folder, const std::string& extension);
    void askForFigure(const QString& name, const Figure& figure);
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
