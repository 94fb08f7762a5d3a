#include "widgets/share_list.h"

#include "figures/bars.h"

#include <QKeyEvent>
#include <QPainter>
#include <QStyledItemDelegate>

namespace jostle {
namespace {

enum { BeforeRole = Qt::UserRole, AfterRole, TextRole };

class BarDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex&) const override {
        return {1, qRound(barsHeight(option.font, 1)) + 1};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const Theme theme = Theme::of(option.palette);
        const QRectF row = QRectF(option.rect).adjusted(4, 1, -4, -1);
        painter->save();
        painter->setFont(option.font);
        paintLossBar(*painter, row, index.data().toString(), index.data(BeforeRole).toDouble(),
                     index.data(AfterRole).toDouble(), index.data(TextRole).toString(), theme);
        if (option.state.testFlag(QStyle::State_Selected)) {
            painter->setPen(QPen(theme.text, 1.5));
            painter->drawRect(row);
        }
        painter->restore();
    }
};

} // namespace

ShareList::ShareList(QWidget* parent) : QListWidget(parent) {
    setItemDelegate(new BarDelegate(this));
    setUniformItemSizes(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    connect(this, &QListWidget::itemClicked, this,
            [this](const QListWidgetItem* item) { Q_EMIT picked(row(item)); });
}

void ShareList::showRows(const std::vector<Row>& rows) {
    while (count() > std::ssize(rows))
        delete takeItem(count() - 1);
    for (int place = 0; const Row& each : rows) {
        QListWidgetItem* entry = place < count() ? item(place) : new QListWidgetItem(this);
        entry->setText(each.name);
        entry->setData(BeforeRole, each.before);
        entry->setData(AfterRole, each.after);
        entry->setData(TextRole, each.text);
        entry->setData(Qt::AccessibleTextRole, each.name + ": " + each.text);
        ++place;
    }
}

void ShareList::mark(int row) {
    if (row < 0)
        clearSelection();
    else if (row != currentRow() || selectedItems().isEmpty())
        setCurrentRow(row);
}

void ShareList::keyPressEvent(QKeyEvent* event) {
    const int before = currentRow();
    QListWidget::keyPressEvent(event);
    if (currentRow() >= 0 && (currentRow() != before || event->key() == Qt::Key_Space))
        Q_EMIT picked(currentRow());
}

} // namespace jostle
