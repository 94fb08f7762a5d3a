#pragma once

#include "data/images/image.h"
#include "figures/theme.h"

#include <QImage>
#include <QStringList>

class QPainter;

namespace jostle {

/// A row of a table as named bars from zero.
struct FeatureBars {
    QStringList names;
    std::vector<float> values;
    float low = 0;
    float high = 1;
    bool areChanges = false;
    /// The order in which the features are shown if they don't all fit.
    std::vector<size_t> mostChanged;
};

/// How many bars fit in a frame at the font's size. They fill one column after another.
struct FeatureGrid {
    size_t columns = 1;
    size_t lines = 1;
    bool holdsAll = true;

    size_t size() const { return columns * lines; }
};

QString formatFeature(float value);
/// Writes a change with its sign, and with fewer digits than a value has.
QString formatFeatureChange(float change);

/// Returns the features' places, with the largest change first. Changes that are nearly equal keep their
/// order.
std::vector<size_t> mostChangedFirst(const std::vector<float>& changes);

/// Returns the height of a frame of this width that holds all the bars.
double featureBarsHeight(const FeatureBars& bars, double width, const QFont& font);
FeatureGrid featureGridOf(const FeatureBars& bars, const QSizeF& frame, const QFont& font);

/// Where the bars don't all fit, `skipped` says how many of the most changed have been scrolled past.
void paintFeatureBars(QPainter& painter, const QRectF& frame, const FeatureBars& bars, const Theme& theme,
                      size_t skipped = 0);

/// Returns the image, or a small picture of all its features as upright bars.
QImage samplePicture(const Image& sample, bool asFeatures);

} // namespace jostle
