#pragma once

#include <QString>

#include <functional>
#include <vector>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QToolButton;
class QObject;
class QWidget;

/// Standard controls, each with the name that tests find it by and the one that screen readers say.
namespace jostle {

void nameControl(QWidget* control, const QString& objectName, const QString& spokenName);

/// Shows plain text, and never widens its parent.
QLabel* makeLabel(bool heading = false);

QLabel* labelFor(QWidget* buddy, const QString& text);
/// Makes a secondary button. `icon` is a name for `iconNamed`, or empty.
QPushButton* makeButton(const QString& objectName, const QString& text, const QString& tip,
                        const QString& icon = {});
/// Makes the one button of a page or a dialog that most people came to press, which is filled with colour.
QPushButton* makePrimaryButton(const QString& objectName, const QString& text, const QString& tip,
                               const QString& icon = {});
/// Makes a flat button that shows an icon alone, and says what it does in its tip.
QToolButton* makeIconTool(const QString& objectName, const QString& icon, const QString& tip);

/// Greys a widget or an action out for this reason, which the window tells whoever tries to use it. An empty
/// reason enables it again.
void setExcuse(QObject* control, const QString& reason);
QString excuseOf(const QObject* control);

/// Makes a widget keep its place in a layout while it is hidden, so that its neighbours don't move.
void keepRoomWhenHidden(QWidget* widget);

/// Calls `resize` now and whenever the text is zoomed. Every size that is set from a font belongs in one.
void followFont(QWidget* widget, const std::function<void()>& resize);

/// A flat button, as in the corner of a plot.
QToolButton* makeTool(const QString& objectName, const QString& text, const QString& tip);

/// An entry whose text can change has under this role the text by which experiment files know it.
constexpr int storedTextRole = Qt::UserRole + 1;

/// `chosen` gets the item's data, when the user picks one.
QComboBox* makeCombo(const QString& objectName, const QString& spokenName,
                     const std::function<void(const QString&)>& chosen);
void selectItem(QComboBox* combo, const QString& data);

/// `entered` gets the text when the user has changed it and is done.
QLineEdit* makeField(const QString& objectName, const QString& spokenName,
                     const std::function<void(const QString&)>& entered);

/// The same, as wide as the number beside a slider.
QLineEdit* makeNumberField(const QString& objectName, const QString& spokenName,
                           const std::function<void(const QString&)>& entered);

/// As typed in a field: a decimal with a point or a comma, a fraction or a percentage. Refuses the rest.
double typedNumber(const QString& text);

/// Between commas, semicolons or spaces. Where the latter part them, a comma is a decimal mark.
std::vector<double> typedNumbers(const QString& text);

} // namespace jostle
