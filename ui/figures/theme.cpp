#include "figures/theme.h"

#include <QPalette>

#include <cmath>

namespace jostle {

Theme Theme::of(const QPalette& palette) {
    return {palette.color(QPalette::Active, QPalette::Base), palette.color(QPalette::Active, QPalette::Text)};
}

QColor Theme::series(size_t index) const {
    constexpr QRgb onLight[seriesCount] = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00,
                                           0x56b4e9, 0x5b3a9b, 0x8a8a1c, 0x882255, 0x555b61};
    constexpr QRgb onDark[seriesCount] = {0x56b4e9, 0xf0832e, 0x2bc497, 0xdd92bc, 0xf0e442,
                                          0x3f8fd0, 0xa88bf0, 0xa3b545, 0xf0607a, 0xc2c7cc};
    // Under UBSan, GCC 12 leaves the index of `(a ? b : c)[i % n]` unset.
    const size_t place = index % seriesCount;
    return QColor::fromRgb(isDark() ? onDark[place] : onLight[place]);
}

QColor Theme::mixed(const QColor& colour, double share) const {
    const auto blend = [&](float under, float over) {
        return std::lerp(under, over, static_cast<float>(share));
    };
    return QColor::fromRgbF(blend(background.redF(), colour.redF()),
                            blend(background.greenF(), colour.greenF()),
                            blend(background.blueF(), colour.blueF()));
}

QFont boldFont(QFont font) {
    font.setWeight(QFont::DemiBold);
    return font;
}

QFont scaledFont(QFont font, double factor) {
    if (font.pixelSize() > 0)
        font.setPixelSize(qRound(font.pixelSize() * factor));
    else
        font.setPointSizeF(font.pointSizeF() * factor);
    return font;
}

QString formatShare(double share) {
    const double percent = 100 * share;
    if (percent > 0 && percent < 0.05)
        return "<0.1%";
    if (percent < 100 && percent >= 99.95)
        return ">99.9%";
    return QString::number(percent, 'f',
                           (percent > 0 && percent < 9.95) || (percent > 99 && percent < 100) ? 1 : 0) +
           '%';
}

} // namespace jostle
