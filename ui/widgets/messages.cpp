#include "widgets/messages.h"

#include "figures/theme.h"

#include <QAccessible>
#include <QBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>

namespace jostle {
namespace {

class Banner : public QWidget {
public:
    Banner(const Notice& notice, const std::function<void()>& close) : level_(notice.level) {
        constexpr const char* words[] = {"Note", "Warning", "Error"};
        auto* kind = new QLabel(words[static_cast<size_t>(level_)]);
        kind->setFont(boldFont(kind->font()));
        auto* text = new QLabel(notice.text);
        text->setObjectName("bannerText");
        text->setTextFormat(Qt::PlainText);
        text->setWordWrap(true);
        text->setTextInteractionFlags(Qt::TextSelectableByMouse);
        text->setMinimumWidth(1); // A long path mustn't widen the window.
        setAccessibleName(kind->text() + ": " + notice.text);

        auto* row = new QHBoxLayout(this);
        row->setContentsMargins(12, 3, 4, 3);
        row->setSpacing(10);
        row->addWidget(kind);
        row->addWidget(text, 1);
        if (notice.apply) {
            auto* remedy = new QPushButton(notice.remedy);
            remedy->setObjectName("bannerRemedy");
            connect(remedy, &QPushButton::clicked, this, [close, apply = notice.apply] {
                close();
                apply();
            });
            row->addWidget(remedy);
        }
        auto* dismiss = new QToolButton;
        dismiss->setText("✕");
        dismiss->setAccessibleName("Dismiss");
        dismiss->setToolTip("Dismiss");
        dismiss->setAutoRaise(true);
        connect(dismiss, &QToolButton::clicked, this, close);
        row->addWidget(dismiss);
    }

protected:
    void paintEvent(QPaintEvent*) override {
        const Theme theme = Theme::of(palette());
        const QColor colours[] = {theme.good(), theme.caution(), theme.bad()};
        const QColor colour = colours[static_cast<size_t>(level_)];
        QPainter painter(this);
        painter.fillRect(rect(), theme.mixed(colour, 0.17));
        painter.fillRect(0, 0, 4, height(), colour);
    }

private:
    Notice::Level level_;
};

} // namespace

Messages::Messages(QWidget* parent) : QWidget(parent) {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(3);
    hide();
}

void Messages::post(const QString& topic, const Notice& notice) {
    dismiss(topic);
    auto* banner = new Banner(notice, [this, topic] { dismiss(topic); });
    shown_[topic] = banner;
    layout()->addWidget(banner);
    banner->show();
    show();
    QAccessibleEvent alert(banner, QAccessible::Alert);
    QAccessible::updateAccessibility(&alert);
}

void Messages::reword(const QString& topic, const QString& text) {
    if (const QWidget* banner = shown_.value(topic))
        banner->findChild<QLabel*>("bannerText")->setText(text);
}

void Messages::dismiss(const QString& topic) {
    if (QWidget* banner = shown_.take(topic)) {
        banner->hide();
        banner->deleteLater();
        setVisible(!shown_.isEmpty());
    }
}

void Messages::dismissAll(const QString& prefix, const QStringList& kept) {
    for (const QString& topic : shown_.keys())
        if (topic.startsWith(prefix) && !kept.contains(topic))
            dismiss(topic);
}

} // namespace jostle
