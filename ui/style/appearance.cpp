#include "style/appearance.h"

#include "figures/theme.h"
#include "style/flat_style.h"

#include <QApplication>
#include <QPalette>
#include <QSettings>

#include <algorithm>
#include <array>

namespace jostle {
namespace {

const QString appearanceKey = "theme";

const QString textZoomKey = "textZoom";
constexpr std::array textZooms{80, 90, 100, 110, 125, 150, 175, 200};

int storedTextZoom() {
    return std::clamp(QSettings().value(textZoomKey, 100).toInt(), textZooms.front(), textZooms.back());
}

void applyTextZoom(int percent) {
    static const QFont desktopFont = QApplication::font();
    QApplication::setFont(scaledFont(desktopFont, percent / 100.0));
}

QPalette makePalette(bool dark) {
    const auto pick = [dark](QRgb onLight, QRgb onDark) { return QColor::fromRgb(dark ? onDark : onLight); };
    QPalette palette(pick(0xf6f7f8, 0x3a3e44), pick(0xf0f1f3, 0x2a2d32));
    const QColor text = pick(0x1d2125, 0xe6e8eb);
    const QColor faint = pick(0x8d9298, 0x82878e);
    for (const auto role :
         {QPalette::Text, QPalette::WindowText, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, faint);
    }
    palette.setColor(QPalette::Base, pick(0xffffff, 0x1c1e22));
    palette.setColor(QPalette::AlternateBase, pick(0xf6f7f8, 0x24272b));
    palette.setColor(QPalette::ToolTipBase, pick(0xffffff, 0x1c1e22));
    palette.setColor(QPalette::PlaceholderText, faint);
    palette.setColor(QPalette::Highlight, pick(0x0072b2, 0x2f7fb8));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Link, pick(0x0072b2, 0x56b4e9));
    return palette;
}

} // namespace

void prepareAppearance() {
    QApplication::setStyle(new FlatStyle);
    applyTextZoom(storedTextZoom());
}

void zoomText(int steps) {
    const auto place = std::ranges::lower_bound(textZooms, storedTextZoom()) - textZooms.begin();
    const int percent =
        textZooms[static_cast<size_t>(std::clamp<ptrdiff_t>(place + steps, 0, std::ssize(textZooms) - 1))];
    QSettings().setValue(textZoomKey, percent);
    applyTextZoom(percent);
}

void resetTextZoom() {
    QSettings().remove(textZoomKey);
    applyTextZoom(100);
}

void applyAppearance(const QString& name) {
    // A palette with nothing set gives the desktop's colours back.
    QApplication::setPalette(name == "system" ? QPalette() : makePalette(name == "dark"));
}

QString storedAppearance() {
    return QSettings().value(appearanceKey, "system").toString();
}

void storeAppearance(const QString& name) {
    QSettings().setValue(appearanceKey, name);
}

} // namespace jostle
