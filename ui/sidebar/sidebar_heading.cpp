#include "sidebar/sidebar_heading.h"

#include "figures/theme.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPainter>

namespace jostle {
namespace {

class HeadingRule : public QWidget {
protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        const Theme theme = Theme::of(palette());
        QPainter(this).fillRect(0, height() / 2, width(), 1, theme.mixed(theme.text, 0.25));
    }
};

} // namespace

QHBoxLayout* makeSidebarHeading(const QString& title) {
    auto* label = new QLabel(title);
    label->setFont(boldFont(label->font()));
    auto* row = new QHBoxLayout;
    row->setSpacing(8);
    row->addWidget(label);
    row->addWidget(new HeadingRule, 1);
    return row;
}

} // namespace jostle
