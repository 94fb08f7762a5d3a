#pragma once

#include <QListWidget>

namespace jostle {

/// Named bars that scroll, each with what is left of a share and what was lost.
class ShareList : public QListWidget {
    Q_OBJECT

public:
    struct Row {
        QString name;
        double before = 0;
        double after = 0;
        QString text; ///< At the right.
    };

    explicit ShareList(QWidget* parent = nullptr);

    void showRows(const std::vector<Row>& rows);
    /// Selects a row, or none for −1, without a signal.
    void mark(int row);

Q_SIGNALS:
    void picked(int row);

protected:
    void keyPressEvent(QKeyEvent* event) override;
};

} // namespace jostle
