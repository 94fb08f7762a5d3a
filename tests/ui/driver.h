#pragma once

#include "window/main_window.h"

#include <stdexcept>

namespace jostle::testing {

/// Works the real window as a user does: by mouse and keys.
class Driver {
public:
    explicit Driver(const StudyRequest& request);

    /// Once, before the first window: Qt's own dialogs, and settings that are kept in `folder`.
    static void prepare(const std::string& folder);

    template <class Widget = QWidget>
    Widget* find(const QString& name) const {
        // Several pages can have the same control; the one in view is meant.
        auto* found = window.findChild<Widget*>(name);
        for (auto* each : window.findChildren<Widget*>(name))
            found = each->isVisible() ? each : found;
        if (found == nullptr)
            throw std::runtime_error("There is no control " + name.toStdString());
        return found;
    }

    /// Waits until the panes show the current settings, and with `curves` until those are done too.
    bool settle(bool curves = false);

    void click(const QString& name) const;
    void type(const QString& name, const QString& text) const;

    /// Picks a combo box's entry with the arrow keys.
    void choose(const QString& name, const QString& text) const;

    /// Positions are shares of the widget's width.
    void drag(const QString& name, double from, double to, int moves) const;

    /// Triggers the menu entry with this text, in `menu` if that is given.
    void trigger(const QString& text, const QString& menu = {}) const;

    /// Types a path into the open file dialog and accepts it.
    void answerDialog(const std::string& path) const;

    void drop(const std::vector<std::string>& paths);

    /// Returns all that the badge lists, whether or not it has faded from the page.
    QString messages();
    bool waitForMessage(const QString& part);
    void applyRemedy() const;

    const ComparisonRequest& view() { return window.document().view().comparison; }
    const Comparison& shown() { return window.work().comparison.result()->comparison; }

    MainWindow window;
};

} // namespace jostle::testing
