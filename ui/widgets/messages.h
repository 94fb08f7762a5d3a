#pragma once

#include <QMap>
#include <QWidget>

#include <functional>

namespace jostle {

struct Notice {
    enum class Level { Info, Warning, Error };

    Level level = Level::Info;
    QString text; ///< Plain, since it may quote a file.

    /// An optional button that does what the text suggests.
    QString remedy;
    std::function<void()> apply;
};

/// Says what happened without getting in the way. Each topic has at most one banner.
class Messages : public QWidget {
    Q_OBJECT

public:
    explicit Messages(QWidget* parent = nullptr);

    void post(const QString& topic, const Notice& notice);
    /// Changes a banner's text, if it is still there.
    void reword(const QString& topic, const QString& text);
    void dismiss(const QString& topic);

    /// Dismisses the topics that start with `prefix`, except those in `kept`.
    void dismissAll(const QString& prefix, const QStringList& kept = {});

private:
    QMap<QString, QWidget*> shown_;
};

} // namespace jostle
