#pragma once

#include "document/workspace.h"
#include "widgets/messages.h"
#include "window/welcome.h"

#include <QMainWindow>

class QMenuBar;
class QPushButton;
class QTabBar;

namespace jostle {

class AssumptionsDialog;
class CheckDialog;
class EditMenu;
class ExperimentFiles;
class ExplorePage;
class Exporter;
class Opener;
class Page;
class StatusBar;
class StudyMessages;

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    Workspace& work() { return work_; }
    Document& document() { return document_; }
    ExperimentFiles& experiments() { return *experiments_; }
    Messages& messages() { return messages_; }
    Welcome& welcome() { return *welcome_; }

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    QWidget* makeContent();
    QLayout* makeHeader();
    QWidget* makeSidebar();
    QWidget* makePages();
    QWidget* makeOptionsButton();
    QWidget* makeAssumptionsButton();
    QWidget* makeRulesBadge();
    QPushButton* makeCheckButton();
    void addMenus();
    void addViewMenu();
    void restoreLayout();
    void fitHeader();
    void foldSidebarIfCrowded();
    void showTitle();
    void showManual(const QString& page);
    void follow(Welcome::Choice choice);

    Workspace work_;
    Document& document_ = work_.document;
    Messages messages_;
    Opener* opener_;
    StudyMessages* studyMessages_;
    std::unique_ptr<Exporter> exporter_;
    std::unique_ptr<EditMenu> editMenu_;
    std::unique_ptr<ExperimentFiles> experiments_;
    AssumptionsDialog* assumptions_;
    CheckDialog* check_;
    QMenuBar* menus_;
    QTabBar* tabs_;
    QAction* showSidebar_;
    StatusBar* status_;
    QList<QPushButton*> fileButtons_;
    std::vector<Page*> pages_;
    ExplorePage* explore_ = nullptr;
    Welcome* welcome_ = nullptr;
};

} // namespace jostle
