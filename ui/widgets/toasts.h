#pragma once

#include "widgets/messages.h"

namespace jostle {

/// Shows new notices over the lower right corner of a widget, outside its layout, so that nothing moves.
class Toasts : public QObject {
public:
    Toasts(Messages& messages, QWidget* host);

private:
    struct Toast {
        QString topic;
        NoticeCard* card;
    };

    bool eventFilter(QObject* watched, QEvent* event) override;
    void add(const QString& topic, const Notice& notice);
    void fadeLater(const Toast& toast, const Notice& notice);
    void remove(const QString& topic);
    void arrange();

    Messages& messages_;
    QWidget* host_;
    std::vector<Toast> toasts_;
};

} // namespace jostle
