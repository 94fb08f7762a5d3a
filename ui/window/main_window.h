#pragma once

#include "document/workspace.h"

#include <QMainWindow>

namespace jostle {

class Messages;
class EditMenu;
class ExperimentFiles;
class ExplorePage;
class Exporter;
class Opener;
class AssumptionsDialog;
class Page;

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    Workspace& work() { return work_; }
    Document& document() { return document_; }
    ExperimentFiles& experiments() { return *experiments_; }

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    QWidget* makeSidebar();
    QWidget* makePages();
    QWidget* makeOptionsButton();
    QWidget* makeAssumptionsButton();
    void addMenus();
    void addViewMenu();
    void addShortcutButtons();
    void showOpened(bool sameFiles);
    void showTitle();
    void showFailure(const QString& message);

    Workspace work_;
    Document& document_ = work_.document;
    Messages* messages_;
    Opener* opener_;
    std::unique_ptr<Exporter> exporter_;
    std::unique_ptr<EditMenu> editMenu_;
    std::unique_ptr<ExperimentFiles> experiments_;
    QTabBar* tabs_ = nullptr;
    std::vector<Page*> pages_;
    ExplorePage* explore_ = nullptr;
    AssumptionsDialog* assumptions_ = nullptr;
    bool fallingBack_ = false;
};

} // namespace jostle
