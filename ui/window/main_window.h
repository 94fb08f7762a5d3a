#pragma once

#include "document/live_comparison.h"
#include "document/live_curve.h"

#include <QMainWindow>

namespace jostle {

class Banners;
class ExplorePage;
class Exporter;
class Opener;

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    Document& document() { return document_; }
    LiveComparison& comparison() { return comparison_; }
    LiveCurve& attackCurve() { return attackCurve_; }
    LiveCurve& noiseCurve() { return noiseCurve_; }

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    QWidget* makeSidebar();
    void addMenus();
    void addViewMenu();
    void addShortcutButtons();
    void showOpened(bool sameFiles);
    void showFailure(const QString& message);

    Document document_;
    LiveComparison comparison_{document_};
    LiveCurve attackCurve_{document_, LiveCurve::Kind::Attack};
    LiveCurve noiseCurve_{document_, LiveCurve::Kind::Noise};
    Banners* banners_;
    Opener* opener_;
    std::unique_ptr<Exporter> exporter_;
    ExplorePage* explore_ = nullptr;
    bool fallingBack_ = false;
};

} // namespace jostle
