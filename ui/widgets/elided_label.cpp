#include "widgets/elided_label.h"

#include "figures/theme.h"

#include <QPainter>

namespace jostle {

ElidedLabel::ElidedLabel(Look look) : look_(look) {
    setTextFormat(Qt::PlainText);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
}

void ElidedLabel::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    const Theme theme = Theme::of(palette());
    painter.setPen(look_ == Look::Muted ? theme.muted() : theme.text);
    painter.drawText(contentsRect(), Qt::AlignVCenter | Qt::TextSingleLine,
                     fontMetrics().elidedText(text(), Qt::ElideMiddle, contentsRect().width()));
}

} // namespace jostle
