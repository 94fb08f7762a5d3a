#include "pages/tensor_tree.h"

#include "graph/selection.h"
#include "io/text.h"
#include "noise/edits.h"
#include "pages/rule_dialog.h"
#include "pages/tensor_choice.h"
#include "widgets/controls.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QStyledItemDelegate>
#include <QTreeWidget>
#include <numeric>

namespace jostle {
namespace {

enum Column {
    NameColumn,
    RuleColumn,
    RoleColumn,
    ShapeColumn,
    CountColumn,
    DeviationColumn,
    MeanColumn,
    LeastColumn,
    MostColumn
};

/// The part of a name from `from` up to and with its next separator; empty if there is none.
std::string_view partOf(std::string_view name, size_t from) {
    const size_t separator = name.find_first_of("/.", from + 1);
    return separator == std::string_view::npos ? std::string_view() : name.substr(from, separator + 1 - from);
}

/// Fusion outlines a tick box in a shade of the window's colour, which vanishes in a dark list.
class VisibleBoxes : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        option->palette.setColor(QPalette::Window, Qt::lightGray);
    }
};

bool hideEmptyGroups(QTreeWidgetItem* item) {
    bool anyShown = item->childCount() == 0 && !item->isHidden();
    for (int child = 0; child < item->childCount(); ++child)
        anyShown = hideEmptyGroups(item->child(child)) || anyShown;
    item->setHidden(!anyShown);
    return anyShown;
}

} // namespace

TensorTree::TensorTree(Workspace& work)
    : work_(work), document_(work.document), search_(new QLineEdit), tree_(new QTreeWidget),
      note_(makeLabel()) {
    nameControl(search_, "tensorSearch", "Search the tensors");
    search_->setPlaceholderText("Search: a name, a role, or conv*.weight");
    search_->setClearButtonEnabled(true);
    nameControl(tree_, "tensorTree", "Tensors");
    tree_->setHeaderLabels({"Tensor", "Rules", "Role", "Shape", "Count", "Std", "Mean", "Min", "Max"});
    tree_->setItemDelegate(new VisibleBoxes(tree_));
    tree_->setUniformRowHeights(true);
    tree_->setIndentation(12);
    tree_->setTextElideMode(Qt::ElideMiddle);
    tree_->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    tree_->header()->setMinimumSectionSize(20);
    note_->setObjectName("chosenCount");

    auto* top = new QHBoxLayout;
    top->addWidget(search_, 1);
    top->addWidget(makeChooseButton());
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(4);
    column->addLayout(top);
    column->addWidget(tree_, 1);
    column->addWidget(note_);
    QLabel* ignored = makeLabel();
    ignored->setObjectName("ignoredTensors");
    ignored->hide();
    column->addWidget(ignored);
    connect(&document_, &Document::opened, ignored, [this, ignored] {
        const std::vector<std::string>& names = document_.study()->network().file().ignored;
        ignored->setText(qt("Ignored: " + joinSome(names, 2)));
        ignored->setToolTip("<p>The scores don't depend on these, and they are never perturbed: " +
                            qt(joinSome(names, 60)).toHtmlEscaped());
        ignored->setVisible(!names.empty());
    });

    ticksSettled_.setSingleShot(true);
    connect(tree_, &QTreeWidget::itemChanged, &ticksSettled_, qOverload<>(&QTimer::start));
    connect(&ticksSettled_, &QTimer::timeout, this, [this] {
        // A group's box doesn't reach what the search hides.
        shownPatterns_.reset();
        choose([this](size_t tensor) {
            return leaves_[tensor]->isHidden() ? std::ranges::binary_search(chosen_, tensor)
                                               : leaves_[tensor]->checkState(NameColumn) == Qt::Checked;
        });
        if (!shownPatterns_)
            refresh();
    });
    connect(tree_, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* item) {
        if (const auto leaf = std::ranges::find(leaves_, item); leaf != leaves_.end())
            document_.changeView(
                [&](View& view) { view.tensor = static_cast<size_t>(leaf - leaves_.begin()); });
    });
    connect(search_, &QLineEdit::textChanged, this, &TensorTree::filter);
    connect(tree_, &QTreeWidget::itemActivated, this, [this](const QTreeWidgetItem* item) {
        if (item->childCount() == 0)
            RuleDialog::setFor(document_, currentPattern(), this);
    });
    connect(&document_, &Document::opened, this, [this] {
        if (!document_.onlyHardwareChanged())
            build();
        showRules();
    });
    connect(&document_, &Document::viewChanged, this, &TensorTree::refresh);
    connect(&work.weights, &LiveWeights::changed, this, &TensorTree::showStatistics);
    followFont(tree_, [this] { fitColumns(); });
}

std::string TensorTree::currentPattern() const {
    const QTreeWidgetItem* current = tree_->currentItem();
    if (current == nullptr || current->childCount() == 0)
        return document_.study()->network().graph().weights.at(document_.view().tensor).name;
    QString pattern = "*";
    for (const QTreeWidgetItem* item = current; item != nullptr; item = item->parent())
        pattern.prepend(item->text(NameColumn));
    return pattern.toStdString();
}

QWidget* TensorTree::makeChooseButton() {
    QPushButton* button =
        makeButton("chooseTensors", "Choose", "Choose the tensors that the noise perturbs", "check");
    auto* menu = new QMenu(button);
    button->setMenu(menu);
    menu->addAction("Only the &current tensor", this,
                    [this] { choose([this](size_t tensor) { return tensor == document_.view().tensor; }); });
    menu->addAction("Only those &found", this,
                    [this] { choose([this](size_t tensor) { return !leaves_[tensor]->isHidden(); }); });
    menu->addSeparator();
    for (const auto& [text, role] : {std::pair("&Kernels", Role::Kernel),
                                     {"&Biases", Role::Bias},
                                     {"Norm &scales", Role::Scale},
                                     {"&Running statistics", Role::Statistic}}) {
        QAction* action = menu->addAction(text, this, [this, wanted = role] {
            setPatterns(wanted == Role::Kernel ? std::vector<std::string>()
                                               : std::vector{fmt::format("role:{}", nameOf(wanted))});
        });
        connect(&document_, &Document::opened, action, [this, action, wanted = role] {
            action->setEnabled(std::ranges::count(document_.study()->network().graph().weights, wanted,
                                                  &WeightInfo::role) > 0);
        });
    }
    menu->addAction("&All", this, [this] { choose([](size_t) { return true; }); });
    return button;
}

void TensorTree::addGroup(QTreeWidgetItem* parent, const std::vector<size_t>& tensors, size_t from) {
    const std::vector<WeightInfo>& weights = document_.study()->network().graph().weights;
    std::map<std::string_view, std::vector<size_t>> groups;
    for (const size_t tensor : tensors)
        groups[partOf(weights[tensor].name, from)].push_back(tensor);
    for (const size_t tensor : tensors) {
        const WeightInfo& weight = weights[tensor];
        const std::string_view part = partOf(weight.name, from);
        const std::vector<size_t>& group = groups[part];
        if (part.empty() || group.size() == 1) {
            auto* leaf = leaves_[tensor] = new QTreeWidgetItem(
                parent, {qt(weight.name.substr(from)),
                         {},
                         qt(nameOf(weight.role)),
                         qt(describe(weight.shape)),
                         QLocale(QLocale::English).toString(qlonglong{elementCount(weight.shape)})});
            leaf->setToolTip(NameColumn, "<nobr>" + qt(weight.name).toHtmlEscaped() + "</nobr>");
            for (int column = CountColumn; column <= MostColumn; ++column)
                leaf->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
        } else if (group.front() == tensor) {
            // Parts that the whole group shares make one level.
            size_t end = from + part.size();
            const auto sharesNext = [&](size_t other) {
                return partOf(weights[other].name, end) == partOf(weight.name, end);
            };
            while (!partOf(weight.name, end).empty() && std::ranges::all_of(group, sharesNext))
                end += partOf(weight.name, end).size();
            auto* item = new QTreeWidgetItem(parent, {qt(weight.name.substr(from, end - from))});
            item->setFlags(item->flags() | Qt::ItemIsAutoTristate);
            item->setFirstColumnSpanned(true);
            addGroup(item, group, end);
        }
    }
}

void TensorTree::build() {
    const QSignalBlocker quiet(tree_);
    ticksSettled_.stop();
    tree_->clear();
    std::vector<size_t> all(document_.study()->network().weights().size());
    std::iota(all.begin(), all.end(), 0);
    leaves_.assign(all.size(), nullptr);
    addGroup(tree_->invisibleRootItem(), all, 0);
    tree_->expandAll();
    shownPatterns_.reset();
    hasStatistics_ = false;
    filter();
}

void TensorTree::showStatistics() {
    const auto& result = work_.weights.result();
    if (!result || std::exchange(hasStatistics_, true))
        return;
    const QSignalBlocker quiet(tree_);
    for (size_t tensor = 0; tensor < leaves_.size(); ++tensor) {
        const TensorStatistics& statistics = (*result->statistics)[tensor];
        for (int column = DeviationColumn;
             const double value : {statistics.deviation, statistics.mean, statistics.least, statistics.most})
            leaves_[tensor]->setText(column++, QString::number(value, 'g', 3));
    }
    fitColumns();
}

void TensorTree::showRules() {
    const Graph& graph = document_.study()->network().graph();
    const Hardware& hardware = document_.study()->request.hardware;
    std::vector<std::vector<std::string>> texts(leaves_.size());
    for (const std::string& text : hardware.rules) {
        const NoiseRule rule = NoiseRule::parse(text);
        for (const size_t tensor : rule.noise.select(graph))
            texts[tensor].push_back(rule.title());
    }
    std::map<size_t, size_t> edits;
    for (const std::string& text : hardware.edits)
        ++edits[selectWeights(graph, {WeightEdit::parse(text).tensor}).front()];
    for (const auto& [tensor, count] : edits)
        texts[tensor].push_back(counted(count, "edit"));

    const QSignalBlocker quiet(tree_);
    for (size_t tensor = 0; tensor < leaves_.size(); ++tensor) {
        leaves_[tensor]->setText(RuleColumn, qt(join(texts[tensor], "; ")));
        leaves_[tensor]->setToolTip(RuleColumn, qt(join(texts[tensor], "\n")));
    }
    tree_->setColumnHidden(RuleColumn, hardware.rules.empty() && hardware.edits.empty());
    fitColumn(RuleColumn);
}

void TensorTree::fitColumn(int column) {
    const int mostLines = column == RuleColumn ? 13 : 11;
    tree_->resizeColumnToContents(column);
    tree_->setColumnWidth(
        column, std::min(tree_->columnWidth(column) + 5, mostLines * tree_->fontMetrics().height()));
}

void TensorTree::fitColumns() {
    for (int column = NameColumn; column <= MostColumn; ++column)
        fitColumn(column);
}

void TensorTree::filter() {
    const std::string typed = lowerCase(trim(search_->text().toStdString()));
    const std::string pattern = typed.find_first_of("*?") == std::string::npos ? '*' + typed + '*' : typed;
    for (size_t tensor = 0; tensor < leaves_.size(); ++tensor) {
        const WeightInfo& weight = document_.study()->network().graph().weights[tensor];
        leaves_[tensor]->setHidden(!matchesGlob(pattern, lowerCase(weight.name)) &&
                                   typed != nameOf(weight.role));
    }
    for (int top = 0; top < tree_->topLevelItemCount(); ++top)
        hideEmptyGroups(tree_->topLevelItem(top));
    shownPatterns_.reset();
    refresh();
}

void TensorTree::choose(const std::function<bool(size_t)>& wanted) {
    std::set<size_t> tensors;
    for (size_t tensor = 0; tensor < leaves_.size(); ++tensor)
        if (wanted(tensor))
            tensors.insert(tensor);
    if (!tensors.empty()) {
        setPatterns(patternsFor(document_.study()->network().graph(), tensors));
        return;
    }
    shownPatterns_.reset();
    refresh();
    note_->setText("At least one tensor stays chosen.");
}

void TensorTree::setPatterns(const std::vector<std::string>& patterns) {
    document_.changeView([&](View& view) { view.comparison.noise.tensors = patterns; });
}

void TensorTree::refresh() {
    if (leaves_.empty())
        return;
    const QSignalBlocker quiet(tree_);
    const View& view = document_.view();
    if (const QTreeWidgetItem* current = tree_->currentItem();
        current == nullptr || (current->childCount() == 0 && current != leaves_[view.tensor]))
        tree_->setCurrentItem(leaves_[view.tensor]);
    if (std::exchange(shownPatterns_, view.comparison.noise.tensors) == view.comparison.noise.tensors)
        return;

    const Graph& graph = document_.study()->network().graph();
    chosen_ = chosenTensors(document_);
    size_t count = 0;
    for (size_t tensor = 0; tensor < leaves_.size(); ++tensor) {
        const bool ticked = std::ranges::binary_search(chosen_, tensor);
        leaves_[tensor]->setCheckState(NameColumn, ticked ? Qt::Checked : Qt::Unchecked);
        count += ticked ? static_cast<size_t>(elementCount(graph.weights[tensor].shape)) : 0;
    }
    const bool noneFound = std::ranges::all_of(leaves_, &QTreeWidgetItem::isHidden);
    note_->setText(noneFound ? QString("No tensor matches “%1”.").arg(search_->text())
                             : qt(fmt::format("{} of {} chosen, with {}", chosen_.size(),
                                              counted(leaves_.size(), "tensor"), counted(count, "weight"))));
}

} // namespace jostle
