#pragma once

#include "widgets/messages.h"

#include <QPushButton>

class QScrollArea;

namespace jostle {

/// Counts the warnings that stand, and opens the list of all messages.
class MessageBadge : public QPushButton {
public:
    explicit MessageBadge(Messages& messages);

    /// The size doesn't depend on the count, so that the buttons beside the badge never move.
    QSize sizeHint() const override;
    QSize minimumSizeHint() const override { return sizeHint(); }

private:
    void showCount();
    void showList();

    Messages& messages_;
    QScrollArea* list_;
};

} // namespace jostle
