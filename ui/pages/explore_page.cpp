#include "pages/explore_page.h"

#include "exports/exporter.h"
#include "exports/file_dialogs.h"
#include "pages/attack_controls.h"
#include "pages/noise_controls.h"
#include "pages/target_box.h"
#include "study/mask.h"
#include "widgets/controls.h"
#include "widgets/icons.h"
#include "widgets/messages.h"
#include "widgets/plot_view.h"
#include "widgets/triptych_view.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QStackedWidget>
#include <QToolButton>

namespace jostle {
namespace {

QString whyNoPictures(const Document& document) {
    const bool isTable = document.canExplore() && document.study()->samples.areFeatures;
    return isTable ? "This needs images, and the open data is a table." : document.whyNotExplore();
}

QString whyNothingIsShown(const Document& document) {
    const Study* study = document.study().get();
    if (study == nullptr)
        return "Opening…";
    if (!study->classifier.input().isImage && study->samples.size() == 0)
        return QString("This model takes %1 features.\nOpen or drop a table of them, as CSV, .xlsx, .npy or "
                       ".npz.")
            .arg(study->classifier.input().count());
    if (study->head().classCount() == 0)
        return "This head gives one raw number, not classes.\nIf that is a yes-or-no logit, check the box in "
               "the sidebar.";
    if (study->samples.size() == 0)
        return "The model is ready.\nOpen, drop or paste some images to see how it breaks.";
    return "Working…";
}

} // namespace

ExplorePage::ExplorePage(const Context& context) : Page(context), panes_(new TriptychView) {
    QGridLayout* sliders = makeSliderGrid();
    auto* plots = new QHBoxLayout;
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(panes_, 1);
    column->addLayout(sliders);
    column->addLayout(plots, 1);

    auto* attack = new AttackControls(document_, context.messages, sliders, 0);
    auto* target = new TargetBox(document_, context.messages);
    attack->addBesideAttack(labelFor(target, "&towards"));
    attack->addBesideAttack(target);
    sliders->addWidget(makeFindButton(), 0, 6);
    auto* noise = new NoiseControls(document_, context.messages, sliders, 1);
    plots->addWidget(makeEpsPlots(attack), 1);
    plots->addWidget(makeNoisePlot(noise), 1);
    addExplanationTools();
    addMaskTools();

    connect(panes_, &TriptychView::classPicked, this, &ExplorePage::pickClass);
    connect(&work_.comparison, &LiveComparison::changed, this, &ExplorePage::showComparison);
    connect(&work_.comparison, &LiveComparison::progressed, panes_, &TriptychView::showProgress);
    showComparison();
}

QStringList ExplorePage::commands() const {
    const LiveExperiment& epsCurve =
        epsPlots_->currentIndex() == 1 ? work_.imageCurve() : work_.live<CurveKind>();
    return {commandOf(document_, work_.comparison), commandOf(document_, epsCurve),
            commandOf(document_, work_.live<NoiseKind>())};
}

QWidget* ExplorePage::makeEpsPlots(AttackControls* controls) {
    epsPlots_ = new QStackedWidget;
    epsPlots_->setObjectName("epsPlots");
    Exporter& exporter = context_.exporter;
    LiveExperiment& ofSet = work_.live<CurveKind>();
    LiveExperiment& ofOne = work_.imageCurve();
    const std::array plots{
        makeEpsPlot("attackPlot", ofSet, exporter.addChart<Plot>(ofSet, "ε &plot", "accuracy-vs-eps"),
                    controls),
        makeEpsPlot("imagePlot", ofOne,
                    exporter.addChart<Plot>(ofOne, "This &image's plot", "classes-vs-eps"), controls)};
    const std::array switches{makeTool("showImage", "This image", "Plot this image's classes along ε"),
                              makeTool("showSet", "Whole set", "Plot the accuracy of the whole set")};
    for (size_t index = 0; index < plots.size(); ++index) {
        const bool ofImage = index == 1;
        PlotView* plot = plots[index];
        QToolButton* other = switches[index];
        plot->addTool(other, true);
        connect(other, &QToolButton::clicked, this, [this, ofImage, back = switches[1 - index]] {
            showImagePlot(!ofImage);
            back->setFocus();
        });

        connect(&document_, &Document::opened, other, [this, other] {
            other->setVisible(document_.study()->samples.size() > 1);
            if (other->objectName() == "showImage")
                other->setText("This " + qt(document_.study()->samples.noun()));
            showImagePlot(epsPlots_->currentIndex() == 1);
        });
        epsPlots_->addWidget(plot);
    }
    connect(epsPlots_, &QStackedWidget::currentChanged, this,
            [this](int index) { showImagePlot(index == 1); });
    return epsPlots_;
}

void ExplorePage::showImagePlot(bool shown) {
    // With one image open, the first plot is that image's already.
    shown = shown && document_.study()->samples.size() > 1;
    epsPlots_->setCurrentIndex(shown ? 1 : 0);
    work_.imageCurve().setWatched(shown);
}

QWidget* ExplorePage::makeFindButton() {
    QPushButton* button = makeButton(
        "findEps", "S&mallest ε", "Move the slider to the smallest ε at which this image breaks.", "search");
    connect(button, &QPushButton::clicked, this, [this] {
        context_.messages.dismiss("typing");
        work_.epsFinder.restart();
    });
    const auto enable = [this, button] {
        const bool isSearching = work_.epsFinder.state() == LiveJob::State::Running;
        setExcuse(button, isSearching ? "The search is still running." : document_.whyNotExplore());
        if (work_.epsFinder.state() == LiveJob::State::Failed)
            context_.messages.post("typing", {Notice::Level::Error, work_.epsFinder.failure()});
    };
    connect(&work_.epsFinder, &LiveJob::changed, button, enable);
    connect(&work_.epsFinder, &EpsFinder::found, this, [this](std::optional<double> eps) {
        if (eps > 0)
            showImagePlot(true);
        else
            context_.messages.post(
                "typing", {Notice::Level::Info,
                           eps ? "There is nothing to find: the answer is wrong, or is the target, at ε = 0."
                               : "This attack found no ε at which the image breaks."});
    });
    enable();
    return button;
}

void ExplorePage::addExplanationTools() {

    QComboBox* shown = makeCombo("explanation", "What the panes show", [this](const QString& name) {
        document_.changeView(
            [&](View& view) { view.explanation.method = explanationNamed(name.toStdString()); });
    });
    shown->addItem("Images", "none");
    shown->addItem("Grad-CAM", "gradcam");
    shown->addItem("Saliency", "saliency");
    shown->setToolTip("Grad-CAM and saliency map the evidence for a class. Click a bar to choose the class.");

    toolRow()->addWidget(labelFor(shown, "Sho&w"));
    toolRow()->addWidget(shown);

    connect(&document_, &Document::viewChanged, this, [this, shown] {
        const View& view = document_.view();
        selectItem(shown, qt(nameOf(view.explanation.method)));
        setExcuse(shown, whyNoPictures(document_));
        shown->setItemText(0, document_.study()->samples.areFeatures ? "Features" : "Images");
        panes_->setBarHint(view.explanation.method == ExplanationRequest::Method::None
                               ? "Click to attack towards this class."
                               : "Click to map the evidence for this class.");
    });
}

void ExplorePage::addMaskTools() {
    const auto setMask = [this](const std::shared_ptr<const Image>& mask) {
        document_.changeView([&](View& view) { view.comparison.mask = mask; });
    };
    auto* paint = new QToolButton;
    nameControl(paint, "paintMask", "Paint a mask");
    paint->setText("Mas&k");
    paint->setIcon(iconNamed("brush"));
    paint->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    paint->setToolTip("Drag on a pane to confine the attack to that region. The right button erases.");
    paint->setCheckable(true);
    paint->setPopupMode(QToolButton::MenuButtonPopup);
    auto* menu = new QMenu(paint);
    paint->setMenu(menu);
    menu->addAction("&Open mask…", this, [this, setMask] {
        askToOpen(
            this, "Open a mask: white may change", QFileDialog::ExistingFile,
            {"Images (*.png *.jpg *.jpeg *.bmp *.tif *.webp)"}, [this, setMask](const QStringList& paths) {
                maskReader_.submit([=, study = document_.study()](const JobContext& job) {
                    job.deliver([=, mask = readMask(*study, paths.front().toStdString())] { setMask(mask); });
                });
            });
    });
    connect(&document_, &Document::opened, &maskReader_, &Worker::discard);
    connect(&maskReader_, &Worker::ended, this, [this](Worker::Outcome outcome, const QString& message) {
        if (outcome == Worker::Outcome::Failed)
            context_.messages.post("open", {Notice::Level::Error, message});
    });
    QAction* save = menu->addAction("&Save mask…", &context_.exporter, &Exporter::askForMask);
    QAction* clear = menu->addAction("&Clear mask", this, [setMask] { setMask(nullptr); });
    toolRow()->addWidget(paint);

    connect(paint, &QToolButton::toggled, panes_, &TriptychView::setPainting);
    connect(panes_, &TriptychView::maskPainted, this, setMask);

    connect(&document_, &Document::viewChanged, this, [=, this] {
        const std::shared_ptr<const Image>& mask = document_.view().comparison.mask;
        panes_->showMask(mask);
        for (QAction* action : {clear, save})
            setExcuse(action, mask ? "" : "No mask has been painted.");
        setExcuse(paint, whyNoPictures(document_));
        paint->setChecked(paint->isChecked() && paint->isEnabled());
    });
}

void ExplorePage::pickClass(int index) {
    const int label = work_.comparison.result()->comparison.label();
    document_.changeView([&](View& view) {
        if (view.explanation.method != ExplanationRequest::Method::None)
            view.explanation.classIndex = index == label ? std::nullopt : std::optional(index);
        else
            view.comparison.target =
                index == label || index == view.comparison.target ? std::nullopt : std::optional(index);
    });
}

void ExplorePage::showComparison() {
    if (const auto& result = work_.comparison.result())
        panes_->showTriptych(result->triptych);
    else
        panes_->showMessage(work_.comparison.failure().isEmpty() ? whyNothingIsShown(document_)
                                                                 : work_.comparison.failure());
}

} // namespace jostle
