#pragma once

class QToolButton;
class QWidget;

namespace jostle {

/// Makes the button that lets `view` fill its page, by hiding all around it but the rows of controls. The
/// same button or Esc puts it back, and so does leaving the view.
QToolButton* makeEnlargeTool(QWidget& view);

} // namespace jostle
