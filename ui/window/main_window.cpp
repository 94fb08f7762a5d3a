#include "window/main_window.h"

#include "exports/exporter.h"
#include "io/files.h"
#include "pages/explore_page.h"
#include "pages/gallery_page.h"
#include "pages/options_dialog.h"
#include "pages/train_page.h"
#include "pages/weights_page.h"
#include "study/assumptions.h"
#include "widgets/messages.h"
#include "widgets/controls.h"
#include "widgets/triptych_view.h"
#include "window/appearance.h"
#include "window/assumptions_dialog.h"
#include "window/edit_menu.h"
#include "window/experiment_files.h"
#include "window/image_panel.h"
#include "window/label_dialog.h"
#include "window/model_panel.h"
#include "window/opener.h"
#include "window/result_warnings.h"
#include "window/status_bar.h"

#include <QActionGroup>
#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QDropEvent>
#include <QMenuBar>
#include <QMessageBox>
#include <QPushButton>
#include <QRegularExpression>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>

namespace jostle {
namespace {

const QString geometryKey = "geometry";
const QRegularExpression dividerName("Divider$");
const QString openTopic = "open";

void showText(QWidget* parent, const QString& title, const QString& html) {
    auto* box = new QMessageBox(QMessageBox::NoIcon, title, html, QMessageBox::Close, parent);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setModal(false);
    box->show();
}

} // namespace

MainWindow::MainWindow()
    : messages_(new Messages), opener_(new Opener(document_, this)),
      exporter_(std::make_unique<Exporter>(work_, *messages_, this)),
      experiments_(std::make_unique<ExperimentFiles>(work_, *messages_, *this)) {
    setWindowTitle("Jostle");
    setWindowIcon(QIcon(qt(resourcePath("jostle.svg"))));
    setAcceptDrops(true);
    new ResultWarnings(work_, *messages_);
    auto* splitter = new QSplitter;
    splitter->setObjectName("sidebarDivider");
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(makeSidebar());
    splitter->addWidget(makePages());
    splitter->setStretchFactor(1, 1);
    splitter->setSizes({248, 1032});
    setCentralWidget(splitter);
    setStatusBar(new StatusBar(work_));
    assumptions_ = new AssumptionsDialog(document_, this);
    addMenus();
    addShortcutButtons();

    connect(&document_, &Document::opened, this, &MainWindow::showOpened);
    connect(&document_, &Document::openFailed, this, &MainWindow::showFailure);
    connect(&document_, &Document::experimentWanted, this, [this](const QString& path) {
        experiments_->open(path, document_.study() ? document_.study()->request : StudyRequest());
    });
    connect(experiments_.get(), &ExperimentFiles::openFailed, this, &MainWindow::showFailure);
    connect(experiments_.get(), &ExperimentFiles::changed, this, &MainWindow::showTitle);
    connect(experiments_.get(), &ExperimentFiles::used, this, &Opener::remember);
    if (!restoreGeometry(QSettings().value(geometryKey).toByteArray()))
        resize(1280, 720);
    for (QSplitter* each : findChildren<QSplitter*>(dividerName))
        each->restoreState(QSettings().value(each->objectName()).toByteArray());
}

MainWindow::~MainWindow() {
    // The widgets refer to the document, which as a member would go before them.
    delete assumptions_;
    delete takeCentralWidget();
    delete statusBar();
}

QWidget* MainWindow::makePages() {
    const Page::Context context{work_, *messages_, *exporter_};
    explore_ = new ExplorePage(context);
    auto* gallery = new GalleryPage(context);
    auto* weights = new WeightsPage(context);
    auto* train = new TrainPage(context);
    tabs_ = new QTabBar;
    nameControl(tabs_, "pages", "Pages");
    tabs_->setDrawBase(false);
    auto* pages = new QStackedWidget;
    auto* tools = new QStackedWidget;
    tools->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    for (const auto& [page, title] : {std::pair<Page*, QString>(explore_, "Explore"),
                                      {gallery, "Gallery"},
                                      {weights, "Weights"},
                                      {train, "Train"}}) {
        tabs_->addTab(title);
        pages_.push_back(page);
        pages->addWidget(page);
        tools->addWidget(page->tools());
    }
    connect(tabs_, &QTabBar::currentChanged, pages, &QStackedWidget::setCurrentIndex);
    connect(tabs_, &QTabBar::currentChanged, tools, &QStackedWidget::setCurrentIndex);
    connect(gallery, &GalleryPage::imageChosen, this, [this] { tabs_->setCurrentIndex(0); });

    connect(train, &TrainPage::modelHandedOver, this, [this] { tabs_->setCurrentIndex(0); });

    auto* top = new QHBoxLayout;
    top->addWidget(tabs_, 0, Qt::AlignBottom);
    top->addWidget(tools, 1);
    top->addWidget(makeOptionsButton());
    auto* whole = new QWidget;
    auto* column = new QVBoxLayout(whole);
    column->setContentsMargins(2, 4, 8, 0);
    column->setSpacing(3);
    column->addWidget(messages_);
    column->addLayout(top);
    column->addWidget(pages, 1);
    return whole;
}

QWidget* MainWindow::makeOptionsButton() {
    auto* button = new QPushButton("&Options…");
    nameControl(button, "optionsButton", "Options");
    auto* dialog = new OptionsDialog(document_, button);
    connect(button, &QPushButton::clicked, dialog, [this, dialog] {
        // Over the sidebar, so that the effect of a change stays in view.
        if (!dialog->testAttribute(Qt::WA_Moved))
            dialog->move(geometry().topLeft() + QPoint(8, 32));
        dialog->show();
        dialog->activateWindow();
    });
    button->setEnabled(false);
    connect(&document_, &Document::opened, button, [button] { button->setEnabled(true); });
    return button;
}

QWidget* MainWindow::makeAssumptionsButton() {
    auto* button = new QPushButton("Assumptions");
    nameControl(button, "assumptionsButton", "Assumptions");
    button->setToolTip("See, confirm and change how the model and the data are read.");
    // The width stays, so that the buttons beside it don't move.
    button->setFixedWidth(button->sizeHint().width() + fontMetrics().height());
    button->setEnabled(false);
    connect(button, &QPushButton::clicked, assumptions_, &QWidget::show);
    connect(&document_, &Document::opened, button, [this, button] {
        const size_t guesses = guessesAmong(document_.study()->assumptions).size();
        button->setText(guesses == 0
                            ? "Assumptions"
                            : qt(fmt::format("⚠ {} {}", guesses, guesses == 1 ? "guess" : "guesses")));
        button->setEnabled(true);
    });
    return button;
}

QWidget* MainWindow::makeSidebar() {
    auto* model = new ModelPanel(document_);
    connect(model, &ModelPanel::classListWanted, opener_, &Opener::askForClassList);
    connect(model, &ModelPanel::refused, this, &MainWindow::showFailure);
    auto* sidebar = new QWidget;
    sidebar->setMinimumWidth(13 * fontMetrics().height());
    auto* column = new QVBoxLayout(sidebar);
    column->setContentsMargins(8, 6, 2, 0);
    column->setSpacing(14);
    column->addWidget(model);
    column->addWidget(new ImagePanel(document_), 1);
    return sidebar;
}

void MainWindow::addMenus() {
    QMenu* file = menuBar()->addMenu("&File");
    opener_->addActionsTo(file);
    file->addSeparator();
    experiments_->addActionsTo(file, exporter_->menu());
    file->addSeparator();
    file->addMenu(exporter_->menu());
    file->addSeparator();
    file->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);

    editMenu_ = std::make_unique<EditMenu>(
        work_, *messages_,
        [this] { return pages_.at(static_cast<size_t>(tabs_->currentIndex()))->commands(); }, this);
    menuBar()->addMenu(editMenu_.get());
    editMenu_->addAction("&Paste image or file", QKeySequence::Paste, this, [this] {
        if (!opener_->open(QApplication::clipboard()->mimeData()))
            messages_->post(openTopic, {Notice::Level::Info, "The clipboard holds no image or file."});
    });
    addViewMenu();

    QMenu* help = menuBar()->addMenu("&Help");
    help->addAction("&Mouse and keys", QKeySequence::HelpContents, this, [this] {
        showText(
            this, "Mouse and keys",
            "<table cellpadding=3><tr><td><b>Panes</b><td>Wheel to zoom, drag or arrow keys to pan, "
            "double-click to fit"
            "<tr><td><b>Bars</b><td>Click, or press 1 to 5 on the panes, for a target or a class to explain"
            "<tr><td><b>Mask</b><td>Drag to paint, right button to erase; Space and Delete do so for the "
            "part in view"
            "<tr><td><b>Sliders</b><td>Arrow keys, Page Up and Down, Home and End"
            "<tr><td><b>Fields</b><td>0.03, 8/255 or 3%"
            "<tr><td><b>Plots</b><td>Hover to read; click, or press Left and Right, to move the slider"
            "<tr><td><b>Files</b><td>Drop or paste a model, images, a folder or an experiment "
            "anywhere</table>");
    });
    help->addAction("&About Jostle", this, [this] {
        showText(this, "About Jostle",
                 "<b>Jostle " + QApplication::applicationVersion() +
                     "</b><p>Shows how a trained classifier breaks. MIT licence.<p>"
                     "The samples are from Fashion-MNIST, by Zalando Research. ImageNet's class names are "
                     "from timm.");
    });
}

void MainWindow::addViewMenu() {
    QMenu* view = menuBar()->addMenu("&View");
    for (int page = 0; page < tabs_->count(); ++page)
        view->addAction(tabs_->tabText(page), QKeySequence(QString("Ctrl+%1").arg(page + 1)), this,
                        [this, page] { tabs_->setCurrentIndex(page); });
    view->addSeparator();
    const auto step = [this](int by) {
        if (const auto count =
                static_cast<int64_t>(document_.canExplore() ? document_.study()->samples.size() : 0))
            document_.changeView([&](View& each) {
                each.comparison.sample =
                    static_cast<size_t>((static_cast<int64_t>(each.comparison.sample) + by + count) % count);
            });
    };
    view->addAction("&Assumptions…", this,
                    [this] { assumptions_->setVisible(document_.study() != nullptr); });
    view->addSeparator();
    view->addAction("&Next image", QKeySequence("Ctrl+]"), this, [step] { step(1); });
    view->addAction("&Previous image", QKeySequence("Ctrl+["), this, [step] { step(-1); });
    view->addSeparator();
    TriptychView* panes = &explore_->panes();
    view->addAction("Zoom &in", panes, [panes] { panes->zoomBy(1.5); })
        ->setShortcuts({QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")});
    view->addAction("Zoom &out", QKeySequence::ZoomOut, panes, [panes] { panes->zoomBy(1 / 1.5); });
    view->addAction("&Fit", QKeySequence("Ctrl+0"), panes, &TriptychView::resetZoom);
    view->addSeparator();
    auto* themes = new QActionGroup(this);
    for (const auto& [name, text] :
         {std::pair<QString, QString>("system", "&System colours"), {"light", "&Light"}, {"dark", "&Dark"}}) {
        QAction* action = themes->addAction(view->addAction(text, this, [theme = name] {
            applyAppearance(theme);
            storeAppearance(theme);
        }));
        action->setCheckable(true);
        action->setChecked(name == storedAppearance());
    }
}

void MainWindow::addShortcutButtons() {
    auto* corner = new QWidget;
    auto* row = new QHBoxLayout(corner);
    row->setContentsMargins(0, 3, 8, 0);
    const auto add = [row](const QString& objectName, const QString& text) {
        auto* button = new QPushButton(text);
        nameControl(button, objectName, text);
        row->addWidget(button);
        return button;
    };
    row->addWidget(makeAssumptionsButton());
    connect(add("getModel", "Get a model…"), &QPushButton::clicked, opener_, &Opener::askForHubModel);
    connect(add("openModel", "Open model"), &QPushButton::clicked, opener_->modelAction(), &QAction::trigger);
    add("openImages", "Open images")->setMenu(opener_->imagesMenu());
    add("export", "Export")->setMenu(exporter_->menu());
    menuBar()->setCornerWidget(corner);
}

void MainWindow::showTitle() {
    QStringList parts{qt(modelTitle(document_.study()->request.model)), "Jostle"};
    if (!experiments_->path().isEmpty())
        parts.prepend(QFileInfo(experiments_->path()).fileName() +
                      (experiments_->hasUnsavedWork() ? "*" : ""));
    setWindowTitle(parts.join(" – "));
}

void MainWindow::showOpened(bool sameFiles) {
    const Study& study = *document_.study();
    messages_->dismissAll("study/");
    if (!std::exchange(fallingBack_, false))
        messages_->dismiss(openTopic);
    if (!sameFiles) {
        messages_->dismiss("export");
        messages_->dismiss("typing");
    }
    if (document_.openedAsRemembered())
        messages_->post("study/remembered", {.level = Notice::Level::Info,
                                            .text = "This model is read as you confirmed before.",
                                            .remedy = "Review…",
                                            .apply = [this] { assumptions_->show(); }});
    QStringList aboutLabels;
    for (const Warning& warning : study.warnings) {
        // These come together, and would take a banner each.
        if (warning.code == "id-column" || warning.code == "label-column-guessed" ||
            warning.code == "labels-sorted") {
            aboutLabels << qt(warning.message);
            messages_->post("study/labels", {Notice::Level::Warning, aboutLabels.join(' ')});
            continue;
        }
        Notice notice{Notice::Level::Warning, qt(warning.message)};
        const bool isAboutPreprocessing = warning.code == "preprocessing-guessed";
        if (isAboutPreprocessing && study.samples.size() == 0)
            continue;
        if (warning.code == "labels-ignored" && !labelMatches(study).empty()) {
            notice.remedy = "Choose classes…";
            notice.apply = [this] { (new LabelDialog(document_, this))->open(); };
        }
        // A warning that names the flag of a guess can be answered in the dialog.
        const auto isNamed = [&](const Assumption& each) {
            return warning.message.find("--" + each.flag) != std::string::npos;
        };
        if (!notice.apply &&
            (isAboutPreprocessing || std::ranges::any_of(guessesAmong(study.assumptions), isNamed))) {
            notice.remedy = "Review…";
            notice.apply = [this] { assumptions_->show(); };
        }
        messages_->post("study/" + qt(warning.code), notice);
    }
}

void MainWindow::showFailure(const QString& message) {
    messages_->post(openTopic, {Notice::Level::Error, message});
    // With nothing open yet, the sample is better than an empty window.
    if (!document_.study() && !std::exchange(fallingBack_, true))
        document_.open({});
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (Opener::canOpen(event->mimeData())) {
        // Never a move: the source would delete its file.
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    event->setDropAction(Qt::CopyAction);
    event->setAccepted(opener_->open(event->mimeData()));
}

void MainWindow::closeEvent(QCloseEvent* event) {
    experiments_->close();
    QSettings().setValue(geometryKey, saveGeometry());
    for (const QSplitter* each : findChildren<QSplitter*>(dividerName))
        QSettings().setValue(each->objectName(), each->saveState());
    QMainWindow::closeEvent(event);
}

} // namespace jostle
