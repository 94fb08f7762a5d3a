#pragma once

#include <QLabel>

namespace jostle {

/// Shows one line of plain text, and leaves out its middle where it is too long.
class ElidedLabel : public QLabel {
public:
    /// A muted label is paler than other text.
    enum class Look { Plain, Muted };

    explicit ElidedLabel(Look look = Look::Plain);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Look look_;
};

} // namespace jostle
