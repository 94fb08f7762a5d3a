#pragma once

#include "document/workspace.h"

class QToolButton;

namespace jostle {

class Messages;
class ScaleSlider;

/// The switch for certificates, their marks on the slider of ε, and what has to be said about them.
class ProofControls : public QObject {
    Q_OBJECT

public:
    ProofControls(Workspace& work, Messages& messages, ScaleSlider& slider);

    /// The caller puts it into a layout.
    QToolButton* button() const { return button_; }

private:
    QString whyNoProofs() const;
    void refresh();
    void markSlider();
    void offerSmoothing();
    void checkAgainstAttacks();

    Workspace& work_;
    Document& document_;
    Messages& messages_;
    ScaleSlider& slider_;
    QToolButton* button_;
};

} // namespace jostle
