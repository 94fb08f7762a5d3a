#include "window/arrangement.h"

#include <QComboBox>
#include <QRegularExpression>
#include <QStackedWidget>
#include <QTabBar>

namespace jostle {
namespace {

// Experiment files hold these names, and the places of their entries.
const QRegularExpression
    arranged("^(pages|weightViews|epsPlots|verdictFilter|pairOrder|mixHead|headValue\\d+)$");

} // namespace

std::map<std::string, int> arrangementOf(const QWidget& window) {
    std::map<std::string, int> arrangement;
    for (const QWidget* control : window.findChildren<QWidget*>(arranged))
        if (const int index = control->property("currentIndex").toInt(); index > 0)
            arrangement[control->objectName().toStdString()] = index;
    return arrangement;
}

void arrange(QWidget& window, const std::map<std::string, int>& arrangement) {
    for (QWidget* control : window.findChildren<QWidget*>(arranged)) {
        const auto stored = arrangement.find(control->objectName().toStdString());
        const int index = stored == arrangement.end() ? 0 : stored->second;
        if (index < 0 || index >= control->property("count").toInt() ||
            control->property("currentIndex") == index)
            continue;
        control->setProperty("currentIndex", index);
        if (auto* combo = qobject_cast<QComboBox*>(control))
            Q_EMIT combo->activated(index);
    }
}

} // namespace jostle
