#pragma once

#include <QFrame>

namespace jostle {

/// Points a newcomer to the three jobs. It lies over the foot of its parent until one is chosen.
class Welcome : public QFrame {
    Q_OBJECT

public:
    enum class Choice { Attack, Weights, Train, Photo, Manual };

    explicit Welcome(QWidget* host);

    /// Whether the window has never been closed on this account, and has not greeted its user before.
    static bool isFirstStart();
    void greet();

Q_SIGNALS:
    void chosen(jostle::Welcome::Choice choice);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void place();
};

} // namespace jostle
