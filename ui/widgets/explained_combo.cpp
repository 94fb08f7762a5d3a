#include "widgets/explained_combo.h"

#include "figures/theme.h"
#include "widgets/controls.h"

#include <QAbstractItemView>
#include <QPainter>
#include <QStyledItemDelegate>

namespace jostle {
namespace {

class ExplainedItems : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override {
        return {1, 2 * option.fontMetrics.height() + 2 * margin};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const Theme theme = Theme::of(option.palette);
        const QRect place = option.rect.adjusted(3 * margin, margin, -margin, -margin);
        painter->save();
        if (option.state.testFlag(QStyle::State_Selected))
            painter->fillRect(option.rect, theme.mixed(theme.good(), 0.22));
        painter->setFont(boldFont(option.font));
        painter->setPen(theme.text);
        painter->drawText(place, Qt::AlignTop, index.data().toString());
        painter->setFont(scaledFont(option.font, 0.92));
        painter->setPen(theme.muted());
        const QString explanation = index.data(Qt::ToolTipRole).toString();
        painter->drawText(place, Qt::AlignBottom,
                          painter->fontMetrics().elidedText(explanation, Qt::ElideRight, place.width()));
        painter->restore();
    }

private:
    static constexpr int margin = 3;
};

} // namespace

void addExplainedItem(QComboBox* combo, const QString& title, const QString& data,
                      const QString& explanation) {
    if (combo->count() == 0) {
        combo->setItemDelegate(new ExplainedItems(combo));
        combo->setMaxVisibleItems(12);
        followFont(combo, [combo] { combo->view()->setMinimumWidth(42 * combo->fontMetrics().height()); });
    }
    combo->addItem(title, data);
    combo->setItemData(combo->count() - 1, explanation, Qt::ToolTipRole);
}

} // namespace jostle
