#include "widgets/notice.h"

#include "figures/theme.h"
#include "widgets/controls.h"
#include "widgets/icons.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>

namespace jostle {
namespace {

QColor colourOfLevel(Notice::Level level, const Theme& theme) {
    if (level == Notice::Level::Error)
        return theme.bad();
    return level == Notice::Level::Warning ? theme.caution() : theme.good();
}

} // namespace

NoticeCard::NoticeCard(const Notice& notice, QWidget* parent)
    : QFrame(parent), level_(notice.level), text_(new QLabel) {
    text_->setObjectName("noticeText");
    text_->setTextFormat(Qt::PlainText);
    text_->setWordWrap(true);
    text_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    text_->setMinimumWidth(1); // A long path mustn't widen the card.
    setText(notice.text);

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(2 * fontMetrics().height() + 4, 6, 6, 6);
    row->setSpacing(8);
    row->addWidget(text_, 1);
    if (notice.apply) {
        QPushButton* remedy = makeButton("noticeRemedy", notice.remedy, {});
        connect(remedy, &QPushButton::clicked, this, [this, apply = notice.apply] {
            Q_EMIT answered();
            apply();
        });
        row->addWidget(remedy);
    }
    // Closing a notice of progress would take away the button that stops the work.
    if (level_ != Notice::Level::Progress) {
        QToolButton* dismiss = makeIconTool("dismissNotice", "close", "Dismiss");
        connect(dismiss, &QToolButton::clicked, this, &NoticeCard::answered);
        row->addWidget(dismiss);
    }
}

void NoticeCard::setText(const QString& text) {
    constexpr const char* kinds[] = {"Note: ", "Working: ", "Warning: ", "Error: "};
    text_->setText(text);
    setAccessibleDescription(kinds[static_cast<size_t>(level_)] + text);
}

int NoticeCard::naturalWidth() const {
    const int aroundText = sizeHint().width() - text_->sizeHint().width();
    return aroundText + fontMetrics().horizontalAdvance(text_->text()) + 4;
}

void NoticeCard::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme = Theme::of(palette());
    const QColor colour = colourOfLevel(level_, theme);
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(colour);
    painter.setBrush(theme.mixed(colour, 0.13));
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    const int side = fontMetrics().height() + 2;
    const bool isAlarm = level_ == Notice::Level::Warning || level_ == Notice::Level::Error;
    iconNamed(isAlarm ? "warning" : "info", colour)
        .paint(&painter, side * 3 / 5, (height() - side) / 2, side, side);
}

} // namespace jostle
