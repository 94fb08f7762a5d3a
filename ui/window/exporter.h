#pragma once

#include "document/live_comparison.h"
#include "document/live_curve.h"

class QMenu;

namespace jostle {

class Banners;

/// Saves and copies what is on screen, on a worker, and reports how that went.
class Exporter : public QObject {
    Q_OBJECT

public:
    Exporter(Document& document, LiveComparison& comparison, Banners& banners, QWidget* window);

    QMenu* menu() const { return menu_; }

    /// Adds a plot's entries to the menu, and returns their submenu.
    QMenu* addCurve(LiveCurve& curve, const QString& title, const QString& fileName);

private:
    using Shown = std::shared_ptr<const LiveComparison::Result>;

    void askForAdversarial();
    void askForPerturbation();
    void askForFigure(const QString& name, const Figure& figure);
    void copyFigure(const Figure& figure);
    void write(const std::string& path, const std::function<void()>& work);

    Document& document_;
    LiveComparison& comparison_;
    Banners& banners_;
    QWidget* window_;
    QMenu* menu_;
    Worker worker_{Worker::Priority::Foreground};
};

} // namespace jostle
