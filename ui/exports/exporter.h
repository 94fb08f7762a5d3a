#pragma once

#include "document/workspace.h"
#include "experiments/saving.h"

class QMenu;

namespace jostle {

class Banners;

/// Saves and copies what is on screen, on a worker, and reports how that went.
class Exporter : public QObject {
    Q_OBJECT

public:
    Exporter(Workspace& work, Banners& banners, QWidget* window);

    QMenu* menu() const { return menu_; }
    /// By the name that its files get.
    QMenu* submenu(const QString& fileName) const;
    static QString fileNameOf(const LiveCurve& curve);

    void askForMask();
    /// With the noise as the sliders have it.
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
    void addSetEntries();
    void addStoringOptions();
    void addWeightEntries();
    void addTrainingEntries();
    template <class Source>
    void addResult(Source& source, const QString& title, const QString& fileName, const Result& result);
    void addCurve(LiveCurve& curve, const QString& title);

    void askForAdversarial();
    void askForPerturbation();
    void saveSet(const std::string& folder, const std::string& extension);
    void askForFigure(const QString& name, const Figure& figure);
    void copyFigure(const Figure& figure);
    void write(const std::string& path, const std::function<void()>& work);

    Workspace& work_;
    Document& document_;
    Banners& banners_;
    QWidget* window_;
    QMenu* menu_;
    ExportOptions options_;
    Worker worker_{Worker::Priority::Foreground};
    Worker setWorker_{Worker::Priority::Background};
};

} // namespace jostle
