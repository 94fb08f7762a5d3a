#include "widgets/folding_section.h"

#include "figures/theme.h"
#include "widgets/controls.h"
#include "widgets/icons.h"

#include <QAbstractButton>
#include <QBoxLayout>
#include <QPainter>

namespace jostle {

/// The summary is the button's accessible description, so that screen readers say it too.
class FoldingHeader final : public QAbstractButton {
public:
    FoldingHeader() {
        setCheckable(true);
        setAttribute(Qt::WA_Hover);
        setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    }

    QSize sizeHint() const override { return {0, qRound(2.6 * fontMetrics().height())}; }

private:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        const Theme theme = Theme::of(palette());
        const int line = fontMetrics().height();
        if (underMouse())
            painter.fillRect(rect(), theme.grid());
        painter.setPen(theme.mixed(theme.text, 0.18));
        painter.drawLine(0, 0, width(), 0);
        if (hasFocus() && window()->testAttribute(Qt::WA_KeyboardFocusChange)) {
            painter.setPen(theme.good());
            painter.drawRect(rect().adjusted(0, 0, -1, -1));
        }

        const int top = (height() - 2 * line) / 2;
        iconNamed(isChecked() ? "down" : "right").paint(&painter, 2, top, line, line);
        const QRect title(line + line / 2, top, width() - 2 * line, line);
        painter.setPen(theme.muted());
        painter.drawText(title.translated(0, line), Qt::AlignVCenter,
                         fontMetrics().elidedText(accessibleDescription(), Qt::ElideRight, title.width()));
        painter.setPen(theme.text);
        painter.setFont(boldFont(font()));
        painter.drawText(title, Qt::AlignVCenter, text());
    }
};

FoldingSection::FoldingSection(const QString& objectName, const QString& title, QWidget* content)
    : header_(new FoldingHeader) {
    header_->setText(title);
    nameControl(header_, objectName, title);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(0);
    column->addWidget(header_);
    column->addWidget(content);
    content->hide();
    connect(header_, &QAbstractButton::toggled, content, &QWidget::setVisible);
}

void FoldingSection::setSummary(const QString& summary) {
    header_->setAccessibleDescription(summary);
    header_->setToolTip("<p>" + summary.toHtmlEscaped());
    header_->update();
}

} // namespace jostle
