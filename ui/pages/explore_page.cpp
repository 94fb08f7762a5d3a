#include "pages/explore_page.h"

#include "exports/exporter.h"
#include "exports/file_dialogs.h"
#include "pages/attack_controls.h"
#include "pages/noise_controls.h"
#include "pages/proof_controls.h"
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

    auto* attack = new AttackControls(document_, context.messages, sliders, 0,
                                      AttackControls::Offer::AttacksAndCorruptions);
    auto* target = new TargetBox(document_, context.messages);
    attack->addBesideAttack(labelFor(target, "&towards"));
    attack->addBesideAttack(target);
    addButtons(sliders);
    auto* noise = new NoiseControls(document_, context.messages, sliders, 1);
    plots->addWidget(makeImagePlots(attack), 1);
    plots->addWidget(makeNoisePlot(noise), 1);
    addExplanationTools();
    addMaskTools();
    toolRow()->addWidget((new ProofControls(work_, context.messages, attack->slider()))->button());

    connect(&work_.imageProofs(), &LiveJob::changed, this, [this] {
        if (work_.comparison.result())
            showComparison();
    });
    connect(panes_, &TriptychView::classPicked, this, &ExplorePage::pickClass);
    connect(&work_.comparison, &LiveComparison::changed, this, &ExplorePage::showComparison);
    connect(&work_.comparison, &LiveComparison::progressed, panes_, &TriptychView::showProgress);
    showComparison();
}

QStringList ExplorePage::commands() const {
    const bool ofImage = epsPlots_->currentIndex() == 1;
    const LiveExperiment& epsCurve = ofImage ? work_.imageCurve() : work_.live<CurveKind>();
    const LiveExperiment& corruptionCurve =
        ofImage ? work_.imageCorruptionCurve() : work_.live<CorruptionKind>();
    QStringList lines{commandOf(document_, work_.comparison),
                      commandOf(document_, isCorrupted() ? corruptionCurve : epsCurve),
                      commandOf(document_, work_.live<NoiseKind>())};
    for (const LiveExperiment* proofs : {&work_.live<CertifyKind>(), &work_.imageProofs()})
        if (document_.view().proves && proofs->hasResult())
            lines << commandOf(document_, *proofs);
    return lines;
}

QWidget* ExplorePage::makeImagePlots(AttackControls* controls) {
    const auto epsPlot = [&](const QString& name, LiveExperiment& curve, const QString& title,
                             const QString& fileName) {
        return makeEpsPlot(name, curve, context_.exporter.addChart<Plot>(curve, title, fileName), controls);
    };
    const auto corruptionPlot = [&](const QString& name, LiveExperiment& curve, const QString& title,
                                    const QString& fileName) {
        return makeCorruptionPlot(name, curve, context_.exporter.addChart<Plot>(curve, title, fileName));
    };
    PlotView* ofSet = epsPlot("attackPlot", work_.live<CurveKind>(), "ε &plot", "accuracy-vs-eps");
    PlotView* ofImage = epsPlot("imagePlot", work_.imageCurve(), "This &image's plot", "classes-vs-eps");
    epsPlots_ = stackPlots(ofSet, ofImage, "show");
    epsPlots_->setObjectName("epsPlots");
    ofSet = corruptionPlot("corruptionPlot", work_.live<CorruptionKind>(), "Corr&uption plot",
                           "accuracy-vs-corruption");
    ofImage = corruptionPlot("imageCorruptionPlot", work_.imageCorruptionCurve(),
                             "T&his image's corruption plot", "classes-vs-corruption");
    corruptionPlots_ = stackPlots(ofSet, ofImage, "showCorrupted");

    auto* both = new QStackedWidget;
    both->addWidget(epsPlots_);
    both->addWidget(corruptionPlots_);
    connect(epsPlots_, &QStackedWidget::currentChanged, this,
            [this](int index) { showImagePlot(index == 1); });
    connect(&document_, &Document::viewChanged, this, [this, both] {
        both->setCurrentWidget(isCorrupted() ? corruptionPlots_ : epsPlots_);
        showImagePlot(epsPlots_->currentIndex() == 1);
    });
    return both;
}

/// `prefix` begins the names of the two buttons that switch between the plots.
QStackedWidget* ExplorePage::stackPlots(PlotView* ofSet, PlotView* ofImage, const QString& prefix) {
    auto* stack = new QStackedWidget;
    QToolButton* toImage =
        makeTool(prefix + "Image", "This image", "Plot this image's classes along the slider");
    QToolButton* toSet = makeTool(prefix + "Set", "Whole set", "Plot the accuracy of the whole set");
    ofSet->addTool(toImage, true);
    ofImage->addTool(toSet, true);
    stack->addWidget(ofSet);
    stack->addWidget(ofImage);
    connect(toImage, &QToolButton::clicked, this, [this, toSet] {
        showImagePlot(true);
        toSet->setFocus();
    });
    connect(toSet, &QToolButton::clicked, this, [this, toImage] {
        showImagePlot(false);
        toImage->setFocus();
    });
    connect(&document_, &Document::opened, stack, [this, toImage, toSet] {
        const SampleSet& samples = document_.study()->samples;
        toImage->setVisible(samples.size() > 1);
        toSet->setVisible(samples.size() > 1);
        toImage->setText("This " + qt(samples.noun()));
    });
    return stack;
}

void ExplorePage::showImagePlot(bool shown) {
    // With one image open, the first plot is that image's already.
    shown = shown && document_.study()->samples.size() > 1;
    epsPlots_->setCurrentIndex(shown ? 1 : 0);
    corruptionPlots_->setCurrentIndex(shown ? 1 : 0);
    work_.imageCurve().setWatched(shown && !isCorrupted());
    work_.imageCorruptionCurve().setWatched(shown && isCorrupted());
}

/// The two share the end of the image's row.
void ExplorePage::addButtons(QGridLayout* sliders) {
    QWidget* find = makeFindButton();
    QPushButton* profile =
        makeButton("showProfile", "Profi&le",
                   "Show the accuracy under all fifteen corruptions, in the gallery.", "gallery");
    connect(profile, &QPushButton::clicked, this, &ExplorePage::profileWanted);
    for (QWidget* button : std::initializer_list<QWidget*>{find, profile}) {
        keepRoomWhenHidden(button);
        sliders->addWidget(button, 0, 6);
    }
    profile->hide();
    connect(&document_, &Document::viewChanged, this, [=, this] {
        find->setVisible(!isCorrupted());
        profile->setVisible(isCorrupted());
    });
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
        if (view.explanation.method != ExplanationRequest::Method::None)
            panes_->setBarHint("Click to map the evidence for this class.");
        else
            panes_->setBarHint(isCorrupted() ? "" : "Click to attack towards this class.");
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
        panes_->showMask(isCorrupted() ? nullptr : mask);
        for (QAction* action : {clear, save})
            setExcuse(action, mask ? "" : "No mask has been painted.");
        setExcuse(paint, isCorrupted() ? "A mask confines an attack, and a corruption covers the whole image."
                                       : whyNoPictures(document_));
        paint->setChecked(paint->isChecked() && paint->isEnabled());
    });
}

void ExplorePage::pickClass(int index) {
    const int label = work_.comparison.result()->comparison.label();
    document_.changeView([&](View& view) {
        if (view.explanation.method != ExplanationRequest::Method::None)
            view.explanation.classIndex = index == label ? std::nullopt : std::optional(index);
        else if (!isCorrupted())
            view.comparison.target =
                index == label || index == view.comparison.target ? std::nullopt : std::optional(index);
    });
}

void ExplorePage::showComparison() {
    if (work_.comparison.result())
        panes_->showTriptych(work_.panes());
    else
        panes_->showMessage(work_.comparison.failure().isEmpty() ? whyNothingIsShown(document_)
                                                                 : work_.comparison.failure());
}

} // namespace jostle
