#include "widgets/toasts.h"

#include <QAccessible>
#include <QEvent>
#include <QGraphicsOpacityEffect>
#include <QPropertyAnimation>
#include <QTimer>

#include <algorithm>
#include <ranges>

namespace jostle {

Toasts::Toasts(Messages& messages, QWidget* host) : QObject(host), messages_(messages), host_(host) {
    host->installEventFilter(this);
    connect(&messages, &Messages::posted, this, &Toasts::add);
    connect(&messages, &Messages::dismissed, this, &Toasts::remove);
    connect(&messages, &Messages::reworded, this, [this](const QString& topic, const QString& text) {
        const auto toast = std::ranges::find(toasts_, topic, &Toast::topic);
        if (toast != toasts_.end())
            toast->card->setText(text);
        arrange();
    });
}

bool Toasts::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::Resize)
        arrange();
    // The cards get the new font after their host.
    if (event->type() == QEvent::FontChange)
        QTimer::singleShot(0, this, &Toasts::arrange);
    return false;
}

void Toasts::add(const QString& topic, const Notice& notice) {
    auto* card = new NoticeCard(notice, host_);
    toasts_.push_back({topic, card});
    connect(card, &NoticeCard::answered, this, [this, topic] { messages_.dismiss(topic); });
    if (notice.level == Notice::Level::Info || notice.level == Notice::Level::Warning)
        fadeLater(toasts_.back(), notice);
    card->show();
    arrange();

    QAccessibleEvent alert(card, QAccessible::Alert);
    QAccessible::updateAccessibility(&alert);
}

void Toasts::fadeLater(const Toast& toast, const Notice& notice) {
    // The time grows with the text, and allows for reaching a button.
    constexpr int toNotice = 3000;
    constexpr int perLetter = 55;
    constexpr int toPress = 5000;
    auto* timer = new QTimer(toast.card);
    timer->setObjectName("fadeTimer");
    timer->start(toNotice + perLetter * static_cast<int>(notice.text.size()) + (notice.apply ? toPress : 0));
    connect(timer, &QTimer::timeout, toast.card, [this, toast, timer] {
        if (toast.card->underMouse() || toast.card->isAncestorOf(host_->focusWidget()))
            return;
        timer->stop();
        auto* veil = new QGraphicsOpacityEffect(toast.card);
        toast.card->setGraphicsEffect(veil);
        auto* fading = new QPropertyAnimation(veil, "opacity", toast.card);
        fading->setStartValue(1.0);
        fading->setEndValue(0.0);
        connect(fading, &QPropertyAnimation::finished, toast.card, [this, toast] {
            if (!toast.card->isHidden())
                remove(toast.topic);
        });
        fading->start();
    });
}

void Toasts::remove(const QString& topic) {
    const auto toast = std::ranges::find(toasts_, topic, &Toast::topic);
    if (toast == toasts_.end())
        return;
    // The card may be in the middle of its own signal.
    toast->card->hide();
    toast->card->deleteLater();
    toasts_.erase(toast);
    arrange();
}

void Toasts::arrange() {
    const int line = host_->fontMetrics().height();
    const int widest = std::min(36 * line, host_->width() - 2 * line);
    // They stay clear of the status bar.
    int bottom = host_->height() - 5 * line / 2;
    for (const Toast& toast : std::views::reverse(toasts_)) {
        const int width = std::clamp(toast.card->naturalWidth(), std::min(20 * line, widest), widest);
        const int height = toast.card->heightForWidth(width);
        toast.card->setGeometry(host_->width() - width - line, bottom - height, width, height);
        toast.card->raise();
        bottom -= height + line / 3;
    }
}

} // namespace jostle
