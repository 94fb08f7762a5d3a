#include "widgets/values_table.h"

#include "core/error.h"
#include "widgets/controls.h"
#include "widgets/elided_label.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QMenu>
#include <QPushButton>
#include <QShortcut>
#include <QTableView>

#include <cfloat>

namespace jostle {

/// A row for each place along the first axis, and a column for each along the others.
class ValuesTable::Values : public QAbstractTableModel {
public:
    explicit Values(ValuesTable* owner) : QAbstractTableModel(owner), owner_(owner) {}

    /// Returns whether it is another tensor than before.
    bool show(const TensorPtr& before, const TensorPtr& after) {
        const bool isOther = before != before_;
        if (isOther)
            beginResetModel();
        before_ = before;
        after_ = after;
        if (isOther) {
            tinted_.reset();
            endResetModel();
        }
        return isOther;
    }
    void tint(std::optional<WeightEdit::Index> slice) { tinted_ = std::move(slice); }

    const Shape& shape() const { return before_->shape; }
    size_t placeOf(const QModelIndex& cell) const {
        return static_cast<size_t>(cell.row()) * static_cast<size_t>(columnCount({})) +
               static_cast<size_t>(cell.column());
    }
    QModelIndex cellAt(size_t place) const {
        const auto columns = static_cast<size_t>(std::max(columnCount({}), 1));
        return index(static_cast<int>(place / columns), static_cast<int>(place % columns));
    }

    int rowCount(const QModelIndex&) const override {
        if (!before_)
            return 0;
        return before_->shape.empty() ? 1 : static_cast<int>(before_->shape[0]);
    }
    int columnCount(const QModelIndex&) const override {
        const auto rows = static_cast<size_t>(rowCount({}));
        return rows > 0 ? static_cast<int>(before_->values.size() / rows) : 0;
    }
    Qt::ItemFlags flags(const QModelIndex& cell) const override {
        return QAbstractTableModel::flags(cell) | Qt::ItemIsEditable;
    }

    QVariant data(const QModelIndex& cell, int role) const override {
        const size_t at = placeOf(cell);
        const auto text = [&](const TensorPtr& tensor) {
            return QString::number(tensor->values[at], 'g', role == Qt::DisplayRole ? 4 : 9);
        };
        switch (role) {
        case Qt::DisplayRole:
        case Qt::ToolTipRole:
            return before_->values[at] == after_->values[at] ? text(before_)
                                                             : text(before_) + " → " + text(after_);
        case Qt::EditRole:
            return qt(fmt::format("{}", after_->values[at]));
        case Qt::TextAlignmentRole:
            return Qt::AlignCenter;
        case Qt::BackgroundRole:
            return isTinted(at) ? QVariant(tintColour()) : QVariant();
        default:
            return {};
        }
    }

    bool setData(const QModelIndex& cell, const QVariant& typed, int role) override {
        if (role != Qt::EditRole || typed == data(cell, role))
            return false;
        try {
            const double value = std::clamp<double>(typedNumber(typed.toString()), -FLT_MAX, FLT_MAX);
            owner_->send({.value = static_cast<float>(value)});
        } catch (const InputError& error) {
            Q_EMIT owner_->refused(qt(error.what()));
        }
        // The value comes back with the next panel.
        return false;
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (role != Qt::DisplayRole || !before_)
            return {};
        if (orientation == Qt::Vertical)
            return section;
        QStringList place;
        for (size_t axis = before_->shape.size(); axis > 1;
             section /= static_cast<int>(before_->shape[--axis]))
            place.prepend(QString::number(section % before_->shape[axis - 1]));
        return place.isEmpty() ? "Value" : "[·, " + place.join(", ") + ']';
    }

private:
    bool isTinted(size_t place) const {
        const auto fits = [](const auto& wanted, const auto& own) { return !wanted || wanted == own; };
        return tinted_ && std::ranges::equal(*tinted_, WeightEdit::indexOf(shape(), place), fits);
    }
    QColor tintColour() const {
        QColor colour = owner_->palette().color(QPalette::Highlight);
        colour.setAlphaF(0.2F);
        return colour;
    }

    ValuesTable* owner_;
    TensorPtr before_;
    TensorPtr after_;
    std::optional<WeightEdit::Index> tinted_;
};

ValuesTable::ValuesTable(QWidget* parent)
    : QWidget(parent), values_(new Values(this)), table_(new QTableView),
      scope_(makeCombo("editScope", "What an edit changes", [this](const QString&) { showChosen(); })),
      prediction_(new ElidedLabel), tools_(new QWidget) {
    nameControl(table_, "tensorValues", "The tensor's values, before and after. Type a number to set one.");
    table_->setModel(values_);
    table_->setTabKeyNavigation(false);
    table_->setWordWrap(false);
    table_->setSelectionMode(QAbstractItemView::SingleSelection);
    table_->verticalHeader()->setMinimumSectionSize(1);
    followFont(table_, [this] {
        table_->horizontalHeader()->setDefaultSectionSize(
            table_->fontMetrics().horizontalAdvance("-0.008888 → -0.008888") + 10);
        table_->verticalHeader()->setDefaultSectionSize(table_->fontMetrics().height() + 4);
    });
    table_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    connect(table_->selectionModel(), &QItemSelectionModel::currentChanged, this, &ValuesTable::showChosen);
    prediction_->setObjectName("editedPrediction");

    for (const char* scope : {"Weight", "Filter", "Channel"})
        scope_->addItem(scope, scope);
    scope_->setToolTip(
        "<p>What a typed number, Zero and Flip bit change: the current weight, all the weights "
        "of its output filter, or all those of its input channel.");
    QPushButton* zero = makeButton("zeroWeights", "Zero", "Set it to zero (Delete).");
    const auto setToZero = [this] { send({}); };
    connect(zero, &QPushButton::clicked, this, setToZero);
    new QShortcut(QKeySequence::Delete, table_, this, setToZero, Qt::WidgetShortcut);
    QPushButton* flip = makeButton("flipBit", "Flip bit", "Store it in a number format, and flip one bit.");
    flip->setMenu(makeFlipMenu());

    auto* tools = new QHBoxLayout(tools_);
    tools->setContentsMargins(0, 0, 0, 0);
    for (QWidget* tool : std::initializer_list<QWidget*>{scope_, zero, flip})
        tools->addWidget(tool);
    auto* top = new QHBoxLayout;
    top->addWidget(prediction_, 1);
    top->addWidget(tools_);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(4);
    column->addLayout(top);
    column->addWidget(table_, 1);
    setTabOrder(flip, table_);
    showValues(nullptr);
}

QMenu* ValuesTable::makeFlipMenu() {
    auto* menu = new QMenu(this);
    for (const NumberFormat format :
         {NumberFormat::Int8, NumberFormat::Fp16, NumberFormat::Bf16, NumberFormat::Fp32}) {
        QMenu* bits = menu->addMenu("As " + qt(nameOf(format)));
        bits->setObjectName("flip-" + qt(nameOf(format)));
        for (int bit = bitsOf(format) - 1; bit >= 0; --bit)
            bits->addAction(qt(fmt::format("Bit {} ({})", bit, roleOfBit(format, bit))), this,
                            [=, this] { send({.flippedBit = bit, .format = format}); });
    }
    return menu;
}

WeightEdit::Index ValuesTable::chosenIndex() const {
    WeightEdit::Index index = WeightEdit::indexOf(values_->shape(), values_->placeOf(table_->currentIndex()));
    if (scope_->currentData() == "Weight")
        return index;
    const size_t kept = scope_->currentData() == "Filter" ? filterAxis_ : inputAxis_;
    for (size_t axis = 0; axis < index.size(); ++axis)
        if (axis != kept)
            index[axis].reset();
    return index;
}

void ValuesTable::send(WeightEdit edit) {
    if (!table_->currentIndex().isValid())
        return;
    edit.tensor = tensor_.toStdString();
    edit.index = chosenIndex();
    Q_EMIT edited(edit);
}

void ValuesTable::showChosen() {
    const bool hasCurrent = table_->currentIndex().isValid();
    values_->tint(hasCurrent ? std::optional(chosenIndex()) : std::nullopt);
    setExcuse(tools_, hasCurrent ? "" : "No tensor is shown yet.");
    table_->viewport()->update();
}

void ValuesTable::showValues(const TensorPanel* panel) {
    const bool isOther =
        panel != nullptr ? values_->show(panel->before, panel->after) : values_->show({}, {});
    if (panel != nullptr) {
        tensor_ = panel->title;
        filterAxis_ = panel->filterAxis;
        inputAxis_ = panel->inputAxis;
        if (isOther)
            table_->setCurrentIndex(values_->cellAt(0));
        if (const auto wanted = toReveal_)
            reveal(wanted->first, wanted->second);
    }
    showChosen();
}

void ValuesTable::showPrediction(const QString& text) {
    prediction_->setText(text);
    prediction_->setToolTip("<p>As loaded, and with the weights as they are shown. " + text.toHtmlEscaped());
}

void ValuesTable::reveal(const QString& tensor, size_t place) {
    toReveal_ = {tensor, place};
    if (tensor != tensor_ || values_->rowCount({}) == 0)
        return;
    toReveal_.reset();
    scope_->setCurrentIndex(0);
    table_->setCurrentIndex(values_->cellAt(place));
    table_->scrollTo(table_->currentIndex(), QAbstractItemView::PositionAtCenter);
    table_->setFocus();
    showChosen();
}

} // namespace jostle
