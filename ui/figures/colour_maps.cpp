#include "figures/colour_maps.h"

#include "data/images/fit.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace jostle {
namespace {

QRgb blend(QRgb first, QRgb second, double share) {
    const auto mix = [&](int a, int b) { return qRound(a + share * (b - a)); };
    return qRgb(mix(qRed(first), qRed(second)), mix(qGreen(first), qGreen(second)),
                mix(qBlue(first), qBlue(second)));
}

QRgb along(std::initializer_list<QRgb> stops, double share) {
    const double place = (share > 0 ? std::min(share, 1.0) : 0) * static_cast<double>(stops.size() - 1);
    const size_t below = std::min(static_cast<size_t>(place), stops.size() - 2);
    return blend(stops.begin()[below], stops.begin()[below + 1], place - static_cast<double>(below));
}

} // namespace

QRgb heatColour(double share) {
    return along({0x05030f, 0x431066, 0x962a66, 0xdc5238, 0xf9a610, 0xfcf6a8}, share);
}

QRgb divergingColour(double share) {
    return along({0x06447a, 0x4a9fd4, 0xf7f7f7, 0xee9440, 0x9c3a00}, share);
}

QColor mapColour(double share, const Theme& theme, bool good) {
    if (theme.isDark())
        return good ? along({0x27394a, 0x2f7db5, 0x9fd6f7}, share)
                    : along({0x4a3a2c, 0xc2641c, 0xffcf94}, share);
    return good ? along({0xdcecf7, 0x4a9fd4, 0x06447a}, share) : along({0xfdeedb, 0xee9440, 0x9c3a00}, share);
}

QColor inkOn(const QColor& fill) {
    return qGray(fill.rgb()) > 135 ? Qt::black : Qt::white;
}

QImage mapPicture(const Tensor& map, float low, float high, ColourMap colours, const QImage& under) {
    Image shares{map.shape[0], map.shape[1], 1, map.values};
    for (float& value : shares.pixels)
        value = (value - low) / (high - low);
    if (!under.isNull())
        shares = fitImage(std::move(shares), {{}, under.height(), under.width(), 1}, {});

    std::array<QRgb, 256> table{};
    for (size_t level = 0; level < table.size(); ++level)
        table[level] = colours(static_cast<double>(level) / 255);
    QImage picture(static_cast<int>(shares.width), static_cast<int>(shares.height), QImage::Format_RGB32);
    auto* pixels = reinterpret_cast<QRgb*>(picture.bits());
    const auto* beneath = reinterpret_cast<const QRgb*>(under.constBits());
    for (size_t i = 0; i < shares.pixels.size(); ++i) {
        pixels[i] = table[toLevel(shares.pixels[i])];
        if (beneath != nullptr) {
            const int grey = qGray(beneath[i]);
            pixels[i] = blend(pixels[i], qRgb(grey, grey, grey), 0.35);
        }
    }
    return picture;
}

} // namespace jostle
