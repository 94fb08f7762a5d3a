#include "widgets/message_badge.h"

#include "figures/theme.h"
#include "io/text.h"
#include "widgets/controls.h"
#include "widgets/icons.h"

#include <QBoxLayout>
#include <QLabel>
#include <QScrollArea>
#include <QShortcut>

#include <algorithm>

namespace jostle {
namespace {

bool isAlarming(const Messages::Entry& entry) {
    return entry.notice.level == Notice::Level::Warning || entry.notice.level == Notice::Level::Error;
}

} // namespace

MessageBadge::MessageBadge(Messages& messages) : messages_(messages), list_(new QScrollArea(this)) {
    nameControl(this, "messages", "Warnings and notes");
    setToolTip("Show the warnings that stand, and the latest notes (F8).");
    list_->setObjectName("messageList");
    list_->setWindowFlags(Qt::Popup);
    list_->setAttribute(Qt::WA_NoMouseReplay);
    list_->setWidgetResizable(true);
    list_->setFocusPolicy(Qt::NoFocus);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

    list_->setFrameShape(QFrame::Box);
    list_->setForegroundRole(QPalette::Mid);
    new QShortcut(QKeySequence::Cancel, list_, list_, &QWidget::hide);

    connect(this, &QPushButton::clicked, this, &MessageBadge::showList);
    connect(&messages, &Messages::changed, this, &MessageBadge::showCount);
    // A card in the list may be in the middle of its own signal.
    const auto refreshList = [this] {
        if (list_->isVisible())
            showList();
    };
    connect(&messages, &Messages::changed, this, refreshList, Qt::QueuedConnection);
    showCount();
}

QSize MessageBadge::sizeHint() const {
    return {fontMetrics().horizontalAdvance("No warnings") + 3 * fontMetrics().height(),
            QPushButton::sizeHint().height()};
}

void MessageBadge::showCount() {
    const auto count = static_cast<size_t>(std::ranges::count_if(messages_.entries(), isAlarming));
    setText(count == 0 ? "No warnings" : qt(counted(count, "warning")));
    setIcon(iconNamed(count == 0 ? "check" : "warning"));
    setFlat(count == 0);
    setProperty("caution", count > 0);
    update();
}

void MessageBadge::showList() {
    std::vector<Messages::Entry> entries = messages_.entries();
    std::ranges::stable_partition(entries, isAlarming);

    auto* cards = new QWidget;
    cards->setForegroundRole(QPalette::WindowText);
    auto* column = new QVBoxLayout(cards);
    for (const Messages::Entry& entry : entries) {
        auto* card = new NoticeCard(entry.notice);
        connect(card, &NoticeCard::answered, this, [this, entry] {
            // A remedy may open a dialog, which the list would cover.
            if (entry.notice.apply || messages_.entries().size() == 1)
                list_->hide();
            messages_.dismiss(entry.topic);
        });
        column->addWidget(card);
    }
    if (entries.empty())
        column->addWidget(
            new QLabel("Nothing is amiss. Warnings about the model, the data and the results gather here."));
    list_->setWidget(cards);

    const int wide = std::min(40 * fontMetrics().height(), window()->width());
    const int needed = std::max(cards->heightForWidth(wide - 2), cards->minimumSizeHint().height()) + 4;
    const QPoint corner = mapToGlobal(rect().bottomRight());
    list_->setGeometry(std::max(corner.x() - wide, window()->geometry().left()), corner.y() + 4, wide,
                       std::min(needed, window()->height() * 3 / 4));
    list_->show();
    if (auto* first = cards->findChild<QAbstractButton*>())
        first->setFocus();
}

} // namespace jostle
