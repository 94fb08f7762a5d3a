#include "pages/gallery_page.h"

#include "exports/exporter.h"
#include "pages/attack_controls.h"
#include "pages/pair_list.h"
#include "pages/profile_view.h"
#include "presenters/gallery.h"
#include "widgets/controls.h"
#include "widgets/heat_map_view.h"
#include "widgets/share_list.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QLocale>
#include <QMenu>
#include <QPushButton>
#include <QTabBar>
#include <QTabWidget>
#include <QToolButton>

namespace jostle {
namespace {

constexpr size_t mostClassesInMatrix = 12;
struct VerdictFilter {
    const char* name;
    std::optional<Verdict> verdict;
    bool needsProof = false;
};
constexpr VerdictFilter verdictFilters[] = {{"All", {}},
                                            {"Fooled", Verdict::Fooled},
                                            {"Held", Verdict::Held},
                                            {"Already wrong", Verdict::AlreadyWrong},
                                            {"Proven", Verdict::Held, true}};

} // namespace

bool GalleryPage::Pick::admits(const GalleryEntry& entry) const {
    return places.placeOf(entry.label) == row && (!column || places.placeOf(entry.attacked) == *column);
}

GalleryPage::GalleryPage(const Context& context)
    : Page(context), live_(work_.live<GalleryKind>()), pairs_(new PairList(work_, shown_)),
      matrix_(new HeatMapView), classes_(new ShareList), classesTitle_(makeLabel(true)) {
    QGridLayout* slider = makeSliderGrid();
    auto* body = new QHBoxLayout;
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->addLayout(slider);
    column->addLayout(body, 1);

    new AttackControls(document_, context.messages, slider, 0, AttackControls::Offer::AttacksAndCorruptions);
    QPushButton* save =
        makeButton("exportSet", "Export set", "Save the changed images as a new folder.", "export");
    save->setMenu(context.exporter.submenu("adversarial-set"));
    slider->addWidget(save, 0, 6);
    body->addWidget(pairs_, 7);
    views_ = new QTabWidget;
    views_->setDocumentMode(true);
    nameControl(views_->tabBar(), "setViews", "Views of the whole set");
    views_->addTab(makeSummaries(), "Classes");
    views_->addTab(makeProfile(), "Corruption profile");
    body->addWidget(views_, 5);
    addTools();

    connect(pairs_, &PairList::chosen, this, [this](size_t sample) {
        document_.changeView([&](View& view) { view.comparison.sample = sample; });
        Q_EMIT imageChosen();
    });
    connect(&document_, &Document::opened, this, [this, save] {
        setExcuse(save, document_.study()->samples.areFeatures ? "Only a set of images can be exported whole."
                                                               : document_.whyNotExplore());
        setPick({});
    });
    connect(&live_, &LiveJob::changed, this, &GalleryPage::showSummaries);
    for (const LiveExperiment* curve : {&work_.live<CurveKind>(), &work_.live<CorruptionKind>()}) {
        connect(curve, &LiveJob::changed, this, [this] {
            if (isVisible())
                showPairs();
        });
    }
    showSummaries();
}

QStringList GalleryPage::commands() const {
    QStringList lines{commandOf(document_, live_)};
    if (views_->currentWidget() == profile_ && work_.corruptionProfile().hasRequest())
        lines << commandOf(document_, work_.corruptionProfile());
    return lines;
}

void GalleryPage::showProfile() {
    views_->setCurrentWidget(profile_);
    profile_->setFocus();
}

QWidget* GalleryPage::makeProfile() {
    auto* view = new ProfileView(work_);
    QMenu* exports = context_.exporter.addChart<HeatMap>(work_.corruptionProfile(), "Corruption profi&le",
                                                         "corruption-profile");
    view->addTool(makeExportButton("profileExport", exports));
    profile_ = view;
    return view;
}

void GalleryPage::addTools() {
    clearPick_ = makeTool("clearPick", {}, "Show all classes again");
    connect(clearPick_, &QToolButton::clicked, this, [this] { setPick({}); });
    const auto rearrange = [this](const QString&) {
        if (verdictFilters[verdict_->currentIndex()].needsProof)
            document_.changeView([](View& view) { view.proves = true; });
        showPairs();
        pairs_->scrollToTop();
    };
    verdict_ = makeCombo("verdictFilter", "Which pairs to show", rearrange);
    for (const VerdictFilter& filter : verdictFilters)
        verdict_->addItem(filter.name);
    verdict_->setMinimumContentsLength(16);
    order_ = makeCombo("pairOrder", "Order of the pairs", rearrange);
    for (const char* text : {"As in the set", "Breaking ε, lowest first", "Breaking ε, highest first"}) {
        order_->addItem(text);
        order_->setItemData(order_->count() - 1, text, storedTextRole);
    }
    order_->setMinimumContentsLength(22);
    for (QWidget* widget : std::initializer_list<QWidget*>{clearPick_, labelFor(verdict_, "Sho&w"), verdict_,
                                                           labelFor(order_, "Sor&t"), order_})
        toolRow()->addWidget(widget);
    clearPick_->hide();
}

QWidget* GalleryPage::makeSummaries() {
    matrix_->setObjectName("confusion");
    matrix_->addTool(makeExportButton(
        "confusionExport", context_.exporter.addChart<HeatMap>(live_, "Con&fusion matrix", "confusion")));
    connect(matrix_, &HeatMapView::picked, this, [this](QPoint cell) {
        const Pick pick{confusion_, static_cast<size_t>(cell.y()), static_cast<size_t>(cell.x()),
                        matrix_->map().rows[cell.y()] + " → " + matrix_->map().columns[cell.x()]};
        setPick(pick_ && pick_->text == pick.text ? std::nullopt : std::optional(pick));
    });
    nameControl(classes_, "classScores", "Accuracy by class");
    connect(classes_, &ShareList::picked, this, [this](int row) {
        const Pick pick{{{scores_[static_cast<size_t>(row)].index}}, 0, {}, classes_->item(row)->text()};
        setPick(pick_ && pick_->text == pick.text ? std::nullopt : std::optional(pick));
    });
    auto* summaries = new QWidget;
    auto* column = new QVBoxLayout(summaries);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(matrix_, 3);
    column->addWidget(classesTitle_);
    column->addWidget(classes_, 2);
    return summaries;
}

void GalleryPage::showEvent(QShowEvent*) {
    live_.setWatched(true);
    showPairs();
}

void GalleryPage::hideEvent(QHideEvent*) {
    live_.setWatched(false);
}

void GalleryPage::setPick(std::optional<Pick> pick) {
    pick_ = std::move(pick);
    clearPick_->setVisible(pick_.has_value());
    if (pick_)
        clearPick_->setText(fontMetrics().elidedText(pick_->text, Qt::ElideMiddle, 220).replace('&', "&&") +
                            "  ✕");
    showSummaries();
    pairs_->scrollToTop();
}

void GalleryPage::showSummaries() {
    if (live_.hasResult() || live_.state() != LiveJob::State::Running)
        shown_ = live_.run<GalleryKind>();
    const std::vector<GalleryEntry> entries = shown_.resultSoFar().entries();
    confusion_ = confusionOf(entries, mostClassesInMatrix);
    scores_ = scoreClasses(entries);
    const Study* study = document_.study().get();
    const bool isCorrupted = shown_.request.corruption.isOn();
    for (int place = 1; place < order_->count(); ++place)
        order_->setItemText(
            place,
            order_->itemData(place, storedTextRole).toString().replace("ε", isCorrupted ? "level" : "ε"));
    matrix_->showMap(entries.empty() ? HeatMap{.title = "Confusion"}
                                     : confusionMap(*study, shown_.request, confusion_),
                     document_.canExplore() ? live_.note() : document_.whyNotExplore());
    matrix_->mark(pick_ && pick_->column && pick_->places.classes == confusion_.classes
                      ? std::optional(QPoint(static_cast<int>(*pick_->column), static_cast<int>(pick_->row)))
                      : std::nullopt);

    std::vector<ShareList::Row> rows;
    int marked = -1;
    for (const ClassScore& score : scores_) {
        const double clean = score.cleanAccuracy();
        const double held = score.accuracy();
        if (pick_ && !pick_->column && pick_->places.classes.front() == score.index)
            marked = static_cast<int>(rows.size());
        rows.push_back(
            {qt(study->head().classes[static_cast<size_t>(score.index)]), clean, held,
             QString("%1 → %2 of %3").arg(formatShare(clean), formatShare(held)).arg(score.samples)});
    }
    classes_->showRows(rows);
    classes_->mark(marked);
    classesTitle_->setText(QString(study == nullptr || study->isLabelled() ? "Accuracy" : "Agreement") +
                           " by class: clean → " + (isCorrupted ? "corrupted" : "attacked"));
    showPairs();
}

void GalleryPage::showPairs() {
    const auto admits = [this](const VerdictFilter& filter, const GalleryEntry& entry) {
        return (!pick_ || pick_->admits(entry)) && filter.verdict.value_or(entry.verdict) == entry.verdict &&
               (!filter.needsProof || pairs_->isProven(entry));
    };
    for (int place = 0; const VerdictFilter& filter : verdictFilters) {
        const auto count = std::ranges::count_if(
            shown_.resultSoFar().pairs, [&](const GalleryPair& pair) { return admits(filter, pair.entry); });
        QString text = filter.name;
        if (!filter.needsProof || document_.view().proves)
            text += QString(" (%1)").arg(QLocale(QLocale::English).toString(static_cast<qlonglong>(count)));
        verdict_->setItemText(place++, text);
    }
    const VerdictFilter& wanted = verdictFilters[verdict_->currentIndex()];
    pairs_->arrange([&](const GalleryEntry& entry) { return admits(wanted, entry); },
                    static_cast<PairList::Order>(order_->currentIndex()));
}

} // namespace jostle
