#pragma once

#include <QDialog>
#include <QUrl>

#include <vector>

class QLabel;
class QLineEdit;
class QListWidget;
class QToolButton;

namespace jostle {

class MarkdownView;

/// The manual, read from the pages that are installed with the program.
class ManualWindow : public QDialog {
    Q_OBJECT

public:
    explicit ManualWindow(QWidget* parent);

    /// Shows and raises the window at a page, such as "start.md" or "methods.md#attacks".
    void showPage(const QString& page);

private:
    struct Visit {
        QString path;
        int place = 0;
    };

    void listPages();
    QLayout* makeToolRow();
    void follow(const QUrl& link);
    void goBack();
    void load(const QString& path);
    void findText(bool backwards);

    MarkdownView* view_;
    QListWidget* pages_;
    QToolButton* back_;
    QLineEdit* search_;
    QLabel* searchNote_;
    std::vector<Visit> history_;
};

} // namespace jostle
