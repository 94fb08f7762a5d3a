#pragma once

#include <QTextBlock>
#include <QTextBrowser>

#include <map>

namespace jostle {

/// Shows a Markdown file in the window's colours and type, with GitHub's anchors for its headings. It follows
/// no link by itself.
class MarkdownView : public QTextBrowser {
    Q_OBJECT

public:
    MarkdownView();

    /// A file that can't be read is shown as a sentence that says so.
    void showFile(const QString& path);
    const QString& path() const { return path_; }
    /// Returns false if no heading has that anchor.
    bool scrollToHeading(const QString& anchor);

    /// The reader's place is the position of the first character in view, so it outlasts a change of size.
    int place() const;
    void scrollToPlace(int place);

protected:
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void render();
    void styleBlock(const QTextBlock& block);
    void styleFragments(const QTextBlock& block);
    void styleTables();
    void fitPictures();

    QString path_;
    std::map<QString, int> headings_; ///< This has the position of each anchor.
    std::map<int, QImage> pictures_;  ///< The key is a position.
};

} // namespace jostle
