#pragma once

#include <QColor>
#include <QFont>
#include <QString>

#include <string_view>

class QPalette;

namespace jostle {

/// Colours for drawing. The first six are from the Okabe-Ito set, which colour-blind readers can tell apart.
struct Theme {
    QColor background = Qt::white;
    QColor text{0x1d, 0x21, 0x25};

    /// `series` repeats its colours after this many.
    static constexpr size_t seriesCount = 10;

    /// The default, on white, is for files.
    static Theme of(const QPalette& palette);

    bool isDark() const { return background.lightness() < 128; }
    QColor muted() const { return mixed(text, 0.66); }
    QColor neutral() const { return mixed(text, 0.34); }
    QColor grid() const { return mixed(text, 0.11); }
    /// It is paler than any series, also in greyscale.
    QColor worstCase() const { return mixed(text, 0.2); }
    QColor good() const { return series(0); }
    QColor bad() const { return series(1); }
    QColor caution() const { return {0xe6, 0x9f, 0x00}; }
    QColor series(size_t index) const;

    /// `share` of `colour` over the background.
    QColor mixed(const QColor& colour, double share) const;
};

QFont boldFont(QFont font);
QFont scaledFont(QFont font, double factor);

inline QString qt(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// "81%", with a decimal at the ends of the range.
QString formatShare(double share);

} // namespace jostle
