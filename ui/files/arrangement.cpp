#include "files/arrangement.h"

#include "widgets/controls.h"

#include <QComboBox>
#include <QRegularExpression>
#include <QStackedWidget>
#include <QTabBar>

namespace jostle {
namespace {

// Experiment files hold these names, and the texts of their entries.
const QRegularExpression
    arranged("^(pages|weightViews|epsPlots|setViews|verdictFilter|pairOrder|mixHead|headValue\\d+)$");

/// Without any count behind it.
std::string entryText(const QWidget* control, int index) {
    if (const auto* tabs = qobject_cast<const QTabBar*>(control))
        return tabs->tabText(index).toStdString();
    if (const auto* combo = qobject_cast<const QComboBox*>(control)) {
        const QVariant stored = combo->itemData(index, storedTextRole);
        return (stored.isValid() ? stored.toString() : combo->itemText(index).section(" (", 0, 0))
            .toStdString();
    }
    return static_cast<const QStackedWidget*>(control)->widget(index)->objectName().toStdString();
}

} // namespace

std::map<std::string, std::string> arrangementOf(const QWidget& window) {
    std::map<std::string, std::string> arrangement;
    for (const QWidget* control : window.findChildren<QWidget*>(arranged))
        if (const int index = control->property("currentIndex").toInt(); index > 0)
            arrangement[control->objectName().toStdString()] = entryText(control, index);
    return arrangement;
}

void arrange(QWidget& window, const std::map<std::string, std::string>& arrangement) {
    for (QWidget* control : window.findChildren<QWidget*>(arranged)) {
        const auto stored = arrangement.find(control->objectName().toStdString());
        int index = control->property("count").toInt() - 1;
        while (index > 0 && (stored == arrangement.end() || entryText(control, index) != stored->second))
            --index;
        if (index < 0 || control->property("currentIndex") == index)
            continue;
        control->setProperty("currentIndex", index);
        if (auto* combo = qobject_cast<QComboBox*>(control))
            Q_EMIT combo->activated(index);
    }
}

} // namespace jostle
