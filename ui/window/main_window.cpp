#include "window/main_window.h"

#include "exports/command_text.h"
#include "exports/exporter.h"
#include "files/experiment_files.h"
#include "files/opener.h"
#include "io/files.h"
#include "pages/explore_page.h"
#include "pages/gallery_page.h"
#include "pages/options_dialog.h"
#include "pages/train_page.h"
#include "pages/weights_page.h"
#include "runs/check_dialog.h"
#include "runs/results_page.h"
#include "sidebar/assumptions_dialog.h"
#include "sidebar/image_panel.h"
#include "sidebar/model_panel.h"
#include "study/assumptions.h"
#include "study/hub_models.h"
#include "style/appearance.h"
#include "widgets/controls.h"
#include "widgets/icons.h"
#include "widgets/message_badge.h"
#include "widgets/messages.h"
#include "widgets/toasts.h"
#include "window/edit_menu.h"
#include "window/excuses.h"
#include "window/headline.h"
#include "window/manual_window.h"
#include "window/result_warnings.h"
#include "window/screen_fit.h"
#include "window/status_bar.h"
#include "window/study_messages.h"
#include "window/view_menu.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QDropEvent>
#include <QMenuBar>
#include <QMessageBox>
#include <QPushButton>
#include <QRegularExpression>
#include <QScrollArea>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>
#include <QTimer>
#include <QToolButton>

#include <ranges>

namespace jostle {
namespace {

const QString geometryKey = "geometry";
const QRegularExpression dividerName("Divider$");
const QString sidebarKey = "sidebarShown";

enum PagePlace { ExplorePlace, GalleryPlace, WeightsPlace, TrainPlace, ResultsPlace };

void showAbout(QWidget* parent) {
    auto* box = new QMessageBox(
        QMessageBox::NoIcon, "About Jostle",
        "<b>Jostle " + QApplication::applicationVersion() +
            "</b><p>Shows how a trained classifier breaks. MIT licence.<p>"
            "The samples are from Fashion-MNIST, by Zalando Research. ImageNet's class names are from timm.",
        QMessageBox::Close, parent);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setModal(false);
    box->show();
}

} // namespace

MainWindow::MainWindow()
    : opener_(new Opener(document_, this)), studyMessages_(new StudyMessages(document_, messages_, this)),
      exporter_(std::make_unique<Exporter>(work_, messages_, this)),
      experiments_(std::make_unique<ExperimentFiles>(work_, messages_, *this)),
      assumptions_(new AssumptionsDialog(document_, this)), check_(new CheckDialog(work_, this)),
      menus_(new QMenuBar), tabs_(new QTabBar),
      showSidebar_(new QAction(iconNamed("sidebar"), "Side&bar", this)), status_(new StatusBar(work_)) {
    setWindowTitle("Jostle");
    setWindowIcon(QIcon(qt(resourcePath("jostle.svg"))));
    setAcceptDrops(true);

    // With large text on a small screen, the content scrolls and the window still fits.
    auto* scroll = new QScrollArea;
    scroll->setFrameShape(QFrame::NoFrame);
    scroll->setFocusPolicy(Qt::NoFocus);
    scroll->setWidgetResizable(true);
    scroll->setWidget(makeContent());
    setCentralWidget(scroll);
    status_->addPermanentWidget(makeRulesBadge());
    setStatusBar(status_);
    addMenus();

    welcome_ = new Welcome(this);
    new Toasts(messages_, this);
    new Excuses(messages_, this);
    new ResultWarnings(work_, messages_);

    connect(welcome_, &Welcome::chosen, this, &MainWindow::follow);
    connect(studyMessages_, &StudyMessages::assumptionsWanted, assumptions_, &QWidget::show);
    connect(&document_, &Document::experimentWanted, this, [this](const QString& path) {
        experiments_->open(path, document_.study() ? document_.study()->request : StudyRequest());
    });
    connect(experiments_.get(), &ExperimentFiles::openFailed, studyMessages_, &StudyMessages::showFailure);
    connect(experiments_.get(), &ExperimentFiles::changed, this, &MainWindow::showTitle);
    connect(experiments_.get(), &ExperimentFiles::used, this, &Opener::remember);
    restoreLayout();
}

MainWindow::~MainWindow() {
    // The widgets refer to the document, which as a member would go before them.
    delete assumptions_;
    delete check_;
    delete takeCentralWidget();
    delete status_;
    delete findChild<QObject*>("excuses");
}

void MainWindow::restoreLayout() {
    const QSettings settings;
    if (!restoreGeometry(settings.value(geometryKey).toByteArray()))
        resize(1360, 820);
    fitOnScreen(*this);
    for (QSplitter* each : findChildren<QSplitter*>(dividerName))
        each->restoreState(settings.value(each->objectName()).toByteArray());
    showSidebar_->setChecked(settings.value(sidebarKey, true).toBool());
}

QWidget* MainWindow::makeContent() {
    auto* content = new QWidget;
    auto* column = new QVBoxLayout(content);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(0);
    column->addLayout(makeHeader());

    auto* rule = new QFrame;
    rule->setFrameShape(QFrame::HLine);
    rule->setForegroundRole(QPalette::Mid);
    rule->setFixedHeight(1);
    column->addWidget(rule);

    auto* splitter = new QSplitter;
    splitter->setObjectName("sidebarDivider");
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(makeSidebar());
    splitter->addWidget(makePages());
    splitter->setStretchFactor(1, 1);
    splitter->setSizes({246, 1034});
    column->addWidget(splitter, 1);
    return content;
}

QLayout* MainWindow::makeHeader() {
    showSidebar_->setCheckable(true);
    showSidebar_->setChecked(true);
    showSidebar_->setShortcut(QKeySequence("Ctrl+B"));
    QToolButton* fold = makeIconTool("foldSidebar", "sidebar", "Show or hide the sidebar (Ctrl+B)");
    connect(fold, &QToolButton::clicked, showSidebar_, &QAction::toggle);

    menus_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    nameControl(tabs_, "pages", "Pages");
    tabs_->setDrawBase(false);
    tabs_->setUsesScrollButtons(false);
    tabs_->setExpanding(false);

    QPushButton* open = makeButton("open", "Open", "Open a model, data or an experiment.", "open");
    open->setMenu(opener_->menu());
    QPushButton* exports = makeButton("export", "Export", "Save or copy what is on screen.", "export");
    exports->setMenu(exporter_->menu());
    QPushButton* check = makeCheckButton();
    fileButtons_ = {open, exports, check};

    auto* row = new QHBoxLayout;
    row->setContentsMargins(6, 2, 8, 0);
    row->setSpacing(6);
    row->addWidget(fold);
    row->addWidget(menus_, 0, Qt::AlignVCenter);
    row->addSpacing(14);
    row->addWidget(tabs_, 0, Qt::AlignBottom);
    row->addStretch();
    row->addWidget(new MessageBadge(messages_));

    row->addWidget(makeAssumptionsButton());
    row->addWidget(open);
    row->addWidget(exports);
    row->addWidget(check);
    return row;
}

QPushButton* MainWindow::makeCheckButton() {
    QPushButton* button =
        makeButton("check", "Check", "Pass or fail the model by your requirements (F6).", "verdict");
    connect(button, &QPushButton::clicked, check_, [this] {
        check_->show();
        check_->activateWindow();
    });
    connect(check_, &CheckDialog::reportWanted, experiments_.get(), &ExperimentFiles::askForReport);
    connect(check_, &CheckDialog::commandWanted, this,
            [this] { editMenu_->copy([this] { return QStringList(checkCommand(document_)); }); });
    setExcuse(button, "No model is open yet.");
    connect(&document_, &Document::opened, button, [button] { setExcuse(button, {}); });
    return button;
}

/// Where the text is large for the window, Open, Export and Check keep their icons alone.
void MainWindow::fitHeader() {
    constexpr int linesForWords = 64;
    const bool hasRoom = width() >= linesForWords * fontMetrics().height();
    for (QPushButton* button : fileButtons_)
        button->setText(hasRoom ? button->accessibleName() : QString());
}

void MainWindow::foldSidebarIfCrowded() {
    const QWidget* content = static_cast<QScrollArea*>(centralWidget())->widget();
    // Left to themselves, nested layouts take a new size in one level at a time.
    const QList<QLayout*> layouts = content->findChildren<QLayout*>();
    for (QLayout* layout : std::views::reverse(layouts))
        layout->activate();
    if (content->minimumSizeHint().width() > width())
        showSidebar_->setChecked(false);
}

QWidget* MainWindow::makePages() {
    const Page::Context context{work_, messages_, *exporter_};
    explore_ = new ExplorePage(context);
    auto* gallery = new GalleryPage(context);
    auto* weights = new WeightsPage(context);
    auto* train = new TrainPage(context);
    auto* results = new ResultsPage(context);
    connect(results, &ResultsPage::reopened, this, [this, weights](const Experiment& run) {
        if (run.as<WorstBitsKind>() != nullptr) {
            weights->showWorstBits();
            tabs_->setCurrentIndex(WeightsPlace);
            return;
        }
        tabs_->setCurrentIndex(run.as<TrainingKind>() != nullptr ? TrainPlace : ExplorePlace);
    });
    connect(gallery, &GalleryPage::imageChosen, this, [this] { tabs_->setCurrentIndex(ExplorePlace); });
    connect(explore_, &ExplorePage::profileWanted, this, [this, gallery] {
        tabs_->setCurrentIndex(GalleryPlace);
        gallery->showProfile();
    });
    connect(train, &TrainPage::modelHandedOver, this, [this] { tabs_->setCurrentIndex(ExplorePlace); });

    connect(train, &TrainPage::comparisonQueued, this, [this] { tabs_->setCurrentIndex(ResultsPlace); });

    using enum LiveAnswer::Under;
    struct Tab {
        Page* page;
        QString title;
        QString icon;
        std::vector<LiveAnswer::Under> answers;
    };
    const std::vector<Tab> all{{explore_, "Explore", "image", {Attack, Noise, Both}},
                               {gallery, "Gallery", "gallery", {Attack}},
                               {weights, "Weights", "layers", {Noise}},
                               {train, "Train", "train", {}},
                               {results, "Results", "results", {}}};

    auto* headline = new Headline(work_);
    auto* pages = new QStackedWidget;
    auto* tools = new QHBoxLayout;
    for (const Tab& tab : all) {
        tabs_->addTab(iconNamed(tab.icon), tab.title);
        pages_.push_back(tab.page);
        pages->addWidget(tab.page);
        tools->addWidget(tab.page->tools());
    }
    QWidget* options = makeOptionsButton();

    auto* top = new QHBoxLayout;
    top->addWidget(headline);
    top->addLayout(tools, 1);
    top->addWidget(options);
    auto* whole = new QWidget;
    auto* column = new QVBoxLayout(whole);
    column->setContentsMargins(4, 5, 8, 0);
    column->setSpacing(5);
    column->addLayout(top);
    column->addWidget(pages, 1);

    const auto showPage = [=, this](int index) {
        pages->setCurrentIndex(index);
        for (Page* page : pages_) {
            const bool isShown = page == pages->currentWidget();
            page->tools()->setVisible(isShown);
            // A hidden page keeps the size that it had at another zoom, which must not widen the window.
            const QSizePolicy::Policy policy = isShown ? QSizePolicy::Preferred : QSizePolicy::Ignored;
            page->setSizePolicy(policy, policy);
        }
        options->setVisible(index < TrainPlace);
        headline->showAnswers(all[static_cast<size_t>(index)].answers);
        status_->setTellsVerdict(index == ExplorePlace);
    };
    connect(tabs_, &QTabBar::currentChanged, this, showPage);
    showPage(ExplorePlace);
    return whole;
}

QWidget* MainWindow::makeOptionsButton() {
    QPushButton* button = makeButton("optionsButton", "&Options",
                                     "Change the settings of the attack and the noise.", "options");
    auto* dialog = new OptionsDialog(document_, button);
    connect(button, &QPushButton::clicked, dialog, [this, dialog] {
        // It opens over the sidebar, so that the effect of a change stays in view.
        if (!dialog->testAttribute(Qt::WA_Moved))
            dialog->move(geometry().topLeft() + QPoint(8, 32));
        dialog->show();
        dialog->activateWindow();
    });
    setExcuse(button, "No model is open yet.");
    connect(&document_, &Document::opened, button, [button] { setExcuse(button, {}); });
    return button;
}

QWidget* MainWindow::makeRulesBadge() {
    QToolButton* badge = makeIconTool("rulesBadge", "chip", "Rules are on. Go to the Weights page.");
    badge->setText("Rules on");
    badge->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    badge->hide();
    connect(badge, &QToolButton::clicked, this, [this] { tabs_->setCurrentIndex(WeightsPlace); });
    connect(&document_, &Document::opened, badge, [this, badge] {
        const Hardware& hardware = document_.study()->request.hardware;
        badge->setVisible(hardware.isOn());
        badge->setToolTip("<p>Every number is measured with " + qt(hardware.details()).toHtmlEscaped() +
                          ". The Weights page changes that.");
    });
    return badge;
}

QWidget* MainWindow::makeAssumptionsButton() {
    QPushButton* button = makeButton("assumptionsButton", "Assumptions",
                                     "See, confirm and change how the model and the data are read.", "check");
    // The width stays, so that the buttons beside it don't move.
    followFont(button, [button] {
        button->setFixedWidth(button->fontMetrics().horizontalAdvance("Assumptions") +
                              3 * button->fontMetrics().height());
    });
    setExcuse(button, "No model is open yet.");
    connect(button, &QPushButton::clicked, assumptions_, &QWidget::show);
    connect(&document_, &Document::opened, button, [this, button] {
        const size_t guesses = guessesAmong(document_.study()->assumptions).size();
        button->setText(guesses == 0 ? "Assumptions" : qt(counted(guesses, "guess")));
        button->setIcon(iconNamed(guesses == 0 ? "check" : "warning"));
        button->setProperty("caution", guesses > 0);
        setExcuse(button, {});
    });
    return button;
}

QWidget* MainWindow::makeSidebar() {
    auto* model = new ModelPanel(document_);
    connect(model, &ModelPanel::classListWanted, opener_, &Opener::askForClassList);
    connect(model, &ModelPanel::refused, studyMessages_, &StudyMessages::showFailure);

    auto* sidebar = new QWidget;
    sidebar->setObjectName("sidebar");
    followFont(sidebar, [sidebar] { sidebar->setMinimumWidth(14 * sidebar->fontMetrics().height()); });
    connect(showSidebar_, &QAction::toggled, sidebar, &QWidget::setVisible);
    auto* column = new QVBoxLayout(sidebar);
    column->setContentsMargins(10, 8, 0, 0);
    column->setSpacing(14);
    column->addWidget(model);
    column->addWidget(new ImagePanel(document_), 1);
    return sidebar;
}

void MainWindow::addMenus() {
    QMenu* file = menus_->addMenu("&File");
    experiments_->addOpeningActionsTo(opener_->menu());
    file->addActions(opener_->menu()->actions());
    connect(file, &QMenu::aboutToShow, opener_->menu(), &QMenu::aboutToShow);
    file->addSeparator();
    experiments_->addSavingActionsTo(file, exporter_->menu());
    file->addSeparator();
    file->addMenu(exporter_->menu());
    file->addSeparator();
    file->addAction("&Quit", QKeySequence("Ctrl+Q"), this, &QWidget::close);

    const auto commands = [this] {
        return pages_.at(static_cast<size_t>(tabs_->currentIndex()))->commands();
    };
    editMenu_ = std::make_unique<EditMenu>(work_, messages_, commands, this);
    menus_->addMenu(editMenu_.get());
    editMenu_->addAction("&Paste image or file", QKeySequence::Paste, this, [this] {
        if (!opener_->open(QApplication::clipboard()->mimeData()))
            messages_.post("excuse", {Notice::Level::Info, "The clipboard holds no image or file."});
    });

    addViewMenu();

    QMenu* help = menus_->addMenu("&Help");
    help->addAction("&Manual", QKeySequence::HelpContents, this, [this] { showManual("start.md"); });
    help->addAction("Mouse and &keys", this, [this] { showManual("window.md#mouse-and-keys"); });
    help->addAction("&Welcome", this, [this] { welcome_->greet(); });
    help->addAction("&About Jostle", this, [this] { showAbout(this); });
}

void MainWindow::addViewMenu() {
    QMenu* view = menus_->addMenu("&View");
    for (int page = 0; page < tabs_->count(); ++page)
        view->addAction(tabs_->tabIcon(page), tabs_->tabText(page),
                        QKeySequence(QString("Ctrl+%1").arg(page + 1)), this,
                        [this, page] { tabs_->setCurrentIndex(page); });
    view->addSeparator();
    view->addAction("&Check…", QKeySequence("F6"), findChild<QPushButton*>("check"), &QPushButton::click);
    view->addAction("&Assumptions…", QKeySequence("F7"), findChild<QPushButton*>("assumptionsButton"),
                    &QPushButton::click);
    view->addAction("&Warnings and notes", QKeySequence("F8"), findChild<QPushButton*>("messages"),
                    &QPushButton::click);
    view->addSeparator();
    addSampleActions(view, document_, explore_->panes());
    view->addSeparator();
    view->addAction(showSidebar_);
    addLectureActions(view, *this);
    view->addSeparator();
    addThemeActions(view);
}

void MainWindow::showTitle() {
    QStringList parts{qt(modelTitle(document_.study()->request)), "Jostle"};
    if (!experiments_->path().isEmpty())
        parts.prepend(QFileInfo(experiments_->path()).fileName() +
                      (experiments_->hasUnsavedWork() ? "*" : ""));
    setWindowTitle(parts.join(" – "));
}

void MainWindow::showManual(const QString& page) {
    auto* manual = findChild<ManualWindow*>();
    if (manual == nullptr)
        manual = new ManualWindow(this);
    manual->showPage(page);
}

void MainWindow::follow(Welcome::Choice choice) {
    switch (choice) {
    case Welcome::Choice::Photo:
        document_.openPaths({qt(offeredModels().front().name), qt(samplePhotos)});
        tabs_->setCurrentIndex(ExplorePlace);
        break;
    case Welcome::Choice::Attack:
        tabs_->setCurrentIndex(ExplorePlace);
        explore_->findChild<QWidget*>("epsSlider")->setFocus();
        break;
    case Welcome::Choice::Weights:
        tabs_->setCurrentIndex(WeightsPlace);
        break;
    case Welcome::Choice::Train:
        document_.openPaths({"sample:fashion-two-heads"});
        tabs_->setCurrentIndex(TrainPlace);
        break;
    case Welcome::Choice::Manual:
        showManual("start.md");
        break;
    }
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

void MainWindow::resizeEvent(QResizeEvent* event) {
    QMainWindow::resizeEvent(event);
    fitHeader();
}

void MainWindow::changeEvent(QEvent* event) {
    QMainWindow::changeEvent(event);
    if (event->type() != QEvent::FontChange)
        return;
    fitHeader();
    // The layouts need a moment to take the new sizes in.
    constexpr int untilLaidOut = 50;
    QTimer::singleShot(untilLaidOut, this, &MainWindow::foldSidebarIfCrowded);
}

void MainWindow::closeEvent(QCloseEvent* event) {
    experiments_->close();
    QSettings().setValue(geometryKey, saveGeometry());
    QSettings().setValue(sidebarKey, showSidebar_->isChecked());
    for (const QSplitter* each : findChildren<QSplitter*>(dividerName))
        QSettings().setValue(each->objectName(), each->saveState());
    QMainWindow::closeEvent(event);
}

} // namespace jostle
