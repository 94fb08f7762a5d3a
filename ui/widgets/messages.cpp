#include "widgets/messages.h"

#include <algorithm>

namespace jostle {

void Messages::post(const QString& topic, const Notice& notice) {
    file(topic, notice);
    Q_EMIT posted(topic, notice);
}

void Messages::file(const QString& topic, const Notice& notice) {
    dismiss(topic);
    entries_.push_back({topic, notice});
    Q_EMIT changed();
}

void Messages::reword(const QString& topic, const QString& text) {
    const auto entry = std::ranges::find(entries_, topic, &Entry::topic);
    if (entry == entries_.end())
        return;
    entry->notice.text = text;
    Q_EMIT reworded(topic, text);
}

void Messages::dismiss(const QString& topic) {
    if (std::erase_if(entries_, [&](const Entry& entry) { return entry.topic == topic; }) == 0)
        return;
    Q_EMIT dismissed(topic);
    Q_EMIT changed();
}

void Messages::dismissAll(const QString& prefix, const QStringList& kept) {
    const std::vector<Entry> before = entries_;
    for (const Entry& entry : before)
        if (entry.topic.startsWith(prefix) && !kept.contains(entry.topic))
            dismiss(entry.topic);
}

} // namespace jostle
