#pragma once

#include <QFrame>

#include <functional>

class QLabel;

namespace jostle {

struct Notice {
    enum class Level {
        Info,     ///< It fades by itself.
        Progress, ///< It stays in view until the work that it describes has ended.
        Warning,  ///< It counts on the badge until its cause has gone.
        Error     ///< It stays in view until it is dismissed.
    };

    Level level = Level::Info;
    QString text; ///< This is plain text, since it may quote a file.
    /// An optional button does what the text suggests.
    QString remedy;
    std::function<void()> apply;
};

/// Shows one notice, with its remedy and a button that closes it.
class NoticeCard : public QFrame {
    Q_OBJECT

public:
    explicit NoticeCard(const Notice& notice, QWidget* parent = nullptr);

    void setText(const QString& text);
    /// Returns the width at which the text takes one line.
    int naturalWidth() const;

Q_SIGNALS:
    /// The user has closed the card, or has taken its remedy.
    void answered();

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Notice::Level level_;
    QLabel* text_;
};

} // namespace jostle
