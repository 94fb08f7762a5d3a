#pragma once

#include "document/workspace.h"

#include <QWidget>

namespace jostle {

/// Prints the accuracy at the sliders in large type, beside the clean one and the number of samples.
class Headline : public QWidget {
    Q_OBJECT

public:
    struct Cell {
        QString caption;
        QString value;
        QString footnote; ///< This is the cell's own count, where the cells' counts differ.
        bool isMeasured = false;
        bool isLoss = false;

        bool operator==(const Cell&) const = default;
    };

    explicit Headline(Workspace& work);

    /// Chooses what is measured and printed. With an empty list, nothing is.
    void showAnswers(const std::vector<LiveAnswer::Under>& wanted);

    QSize sizeHint() const override;
    QSize minimumSizeHint() const override;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void refresh();
    QString captionOf(const LiveAnswer& answer) const;
    std::optional<Score> scoreOf(const LiveAnswer& answer) const;
    void updateCleanScore();

    Workspace& work_;
    std::vector<const LiveAnswer*> shown_;
    std::optional<Score> clean_;
    std::vector<Cell> cells_;
    QString basis_;
};

} // namespace jostle
