#pragma once

class QMenu;
class QWidget;

namespace jostle {

class Document;
class TriptychView;

/// These add the groups of the View menu.

/// Adds the steps through the set, and the zoom of the three panes.
void addSampleActions(QMenu* menu, Document& document, TriptychView& panes);
/// Adds full screen, and the zoom of all text.
void addLectureActions(QMenu* menu, QWidget& window);
void addThemeActions(QMenu* menu);

} // namespace jostle
