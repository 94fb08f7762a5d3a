#pragma once

#include "experiments/common/explanation.h"
#include "figures/bars.h"
#include "figures/change_marks.h"
#include "figures/feature_bars.h"
#include "figures/signal_lines.h"

#include <QImage>

#include <array>

namespace jostle {

/// A comparison, ready to paint: the original, the perturbation and the adversarial image.
struct Triptych {
    std::array<QString, 3> titles{"Original", "Perturbation", "Adversarial"};
    std::array<QImage, 3> pictures;
    ChangeMarks marks; ///< These go on the perturbation.

    std::array<FeatureBars, 3> features; ///< In place of the pictures, if the sample is a row of a table.
    /// In place of the features, if the row is a signal.
    std::optional<std::array<SignalLines, 3>> signal;
    std::vector<Bar> cleanBars;
    std::vector<Bar> attackedBars;
    std::vector<std::pair<QString, QString>> measures;
    Verdict verdict = Verdict::Held;
    QString verdictWord;
    QString verdictSentence;
    QString caption;

    bool showsPictures() const { return !showsFeatures() && !signal; }
    bool showsFeatures() const { return !features[0].values.empty(); }
};

/// With an explanation, the panes show its two maps and their difference.
Triptych makeTriptych(const Study& study, const Comparison& comparison,
                      const std::optional<Explanation>& explanation = {});

struct TriptychLayout {
    std::array<QRectF, 3> titles;
    std::array<QRectF, 3> pictures;
    std::array<QRectF, 3> details;
    bool hasBarsBeside = false;
};

TriptychLayout layOut(const Triptych& triptych, const QRectF& frame, const QFont& font);

/// `visible` is the part of the pictures to show, in shares of their size. `skippedFeatures` scrolls a row's
/// features in the same way.
void paintTriptych(QPainter& painter, const TriptychLayout& layout, const Triptych& triptych,
                   const Theme& theme, const QRectF& visible = {0, 0, 1, 1}, size_t skippedFeatures = 0);

/// With its verdict and caption.
Figure figureOf(const Triptych& triptych);

} // namespace jostle
