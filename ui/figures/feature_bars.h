#pragma once

#include "data/image.h"
#include "figures/theme.h"

#include <QImage>
#include <QStringList>

class QPainter;

namespace jostle {

/// A row of a table as bars from zero.
struct FeatureBars {
    static constexpr size_t mostNamed = 14;

    QStringList names; ///< With them the bars lie level; without, they stand side by side.
    std::vector<float> values;
    float low = 0;
    float high = 1;
    bool signedColours = false;
};

/// `visible` is the part to show across, in shares, where the bars stand.
void paintFeatureBars(QPainter& painter, const QRectF& frame, const FeatureBars& bars, const Theme& theme,
                      const QRectF& visible = {0, 0, 1, 1});

/// For a thumbnail: the image, or its features as bars.
QImage samplePicture(const Image& sample, bool asFeatures);

} // namespace jostle
