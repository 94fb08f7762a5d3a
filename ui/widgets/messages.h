#pragma once

#include "widgets/notice.h"

#include <QObject>

#include <vector>

namespace jostle {

/// Holds what the window has to say, with at most one notice for each topic. `Toasts` shows the new ones over
/// the page, and `MessageBadge` lists them all.
class Messages : public QObject {
    Q_OBJECT

public:
    struct Entry {
        QString topic;
        Notice notice;
    };

    /// Says it at once. This suits the answer to something that the user has just done.
    void post(const QString& topic, const Notice& notice);
    /// Puts it behind the badge, without interrupting the user.
    void file(const QString& topic, const Notice& notice);
    /// Changes a notice's text, if it is still there.
    void reword(const QString& topic, const QString& text);
    void dismiss(const QString& topic);
    /// Dismisses the topics that start with `prefix`, except those in `kept`.
    void dismissAll(const QString& prefix, const QStringList& kept = {});

    /// Returns the notices with the oldest first.
    const std::vector<Entry>& entries() const { return entries_; }

Q_SIGNALS:
    void posted(const QString& topic, const jostle::Notice& notice);
    void reworded(const QString& topic, const QString& text);
    void dismissed(const QString& topic);
    /// A notice has come or gone.
    void changed();

private:
    std::vector<Entry> entries_;
};

} // namespace jostle
