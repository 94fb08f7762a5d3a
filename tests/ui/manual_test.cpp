#include "io/files.h"
#include "support/suite.h"
#include "widgets/markdown_view.h"
#include "window/manual_window.h"

#include <QApplication>
#include <QDesktopServices>
#include <QDir>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QTest>
#include <QToolButton>

using namespace jostle;

class ManualTest : public QObject {
    Q_OBJECT

    const QDir folder_{QString::fromStdString(resourcePath("docs"))};
    QUrl browsed_;

    static QList<QTextCharFormat> formatsOf(const MarkdownView& view) {
        QList<QTextCharFormat> formats;
        for (QTextBlock block = view.document()->begin(); block.isValid(); block = block.next())
            for (const QTextLayout::FormatRange& range : block.textFormats())
                formats << range.format;
        return formats;
    }

    static QString topLine(const MarkdownView& view) {
        return view.document()->findBlock(view.place()).text();
    }

public Q_SLOTS:
    void browse(const QUrl& url) { browsed_ = url; }

private Q_SLOTS:
    void everyLinkAnchorAndPictureResolves() {
        const ManualWindow manual(nullptr);
        const QStringList pages = folder_.entryList({"*.md"});
        QCOMPARE(manual.findChild<QListWidget*>()->count(), pages.size());
        std::map<QString, MarkdownView> views;
        const auto viewOf = [&views](const QString& path) {
            if (!views.contains(path))
                views[path].showFile(path);
            return &views[path];
        };
        QStringList broken;
        int links = 0;
        for (const QString& page : pages) {
            const MarkdownView* view = viewOf(folder_.filePath(page));
            for (const QTextCharFormat& format : formatsOf(*view)) {
                if (const QTextImageFormat picture = format.toImageFormat(); picture.isValid()) {
                    if (picture.width() <= 0 || picture.width() > view->viewport()->width())
                        broken << page + ": " + picture.name();
                }
                const QUrl url = QUrl::fromLocalFile(view->path()).resolved(QUrl(format.anchorHref()));
                if (!format.isAnchor() || !url.isLocalFile())
                    continue;
                ++links;
                MarkdownView& target = *viewOf(url.toLocalFile());
                const bool isPage = target.path().endsWith(".md") && QFile::exists(target.path());
                if (!isPage || (url.hasFragment() && !target.scrollToHeading(url.fragment())))
                    broken << page + ": " + format.anchorHref();
            }
        }
        QCOMPARE(broken.join(", "), QString());
        QCOMPARE_GT(links, 50);
    }

    void linksAreFollowedAndBackReturns() {
        ManualWindow manual(nullptr);
        manual.showPage("training.md#strategies");
        auto* view = manual.findChild<MarkdownView*>();
        auto* pages = manual.findChild<QListWidget*>();
        auto* back = manual.findChild<QToolButton*>("manualBack");
        QVERIFY(manual.isVisible());
        QCOMPARE(topLine(*view), "Strategies");
        QCOMPARE(pages->currentItem()->text(), "Training and federation");
        QVERIFY(!back->isEnabled());

        // Tab moves to the next link, and Enter follows it.
        QVERIFY(view->find("Continues after a pause", QTextDocument::FindBackward));
        QTest::keyClick(view, Qt::Key_Tab);
        const QString before = topLine(*view);
        QCOMPARE(view->textCursor().charFormat().anchorHref(), "#checkpoints");
        QTest::keyClick(view, Qt::Key_Return);
        QCOMPARE(view->textCursor().block().text(), "Checkpoints");
        QTest::keyClick(pages, Qt::Key_Home);
        QCOMPARE(topLine(*view), "First steps");
        QTest::mouseClick(back, Qt::LeftButton);
        QTest::mouseClick(back, Qt::LeftButton);
        QCOMPARE(topLine(*view), before);
        QVERIFY(!back->isEnabled());

        QDesktopServices::setUrlHandler("https", this, "browse");
        Q_EMIT view->anchorClicked(QUrl("https://example.invalid/page"));
        QDesktopServices::unsetUrlHandler("https");
        QCOMPARE(browsed_, QUrl("https://example.invalid/page"));
        QCOMPARE(topLine(*view), before);

        manual.showPage("absent.md");
        QVERIFY(view->toPlainText().contains("absent.md can't be read"));
    }

    void findingGoesRoundThePage() {
        ManualWindow manual(nullptr);
        manual.showPage("training.md#json");
        const auto* view = manual.findChild<MarkdownView*>();
        auto* search = manual.findChild<QLineEdit*>("manualSearch");
        QTest::keyClicks(search, "KRUM");
        QCOMPARE(view->textCursor().selectedText().toLower(), "krum");
        const int first = view->textCursor().position();
        QTest::keyClick(search, Qt::Key_Return);
        QCOMPARE_GT(view->textCursor().position(), first);
        QVERIFY(manual.isVisible());
        QTest::mouseClick(manual.findChild<QToolButton*>("manualPrevious"), Qt::LeftButton);
        QCOMPARE(view->textCursor().position(), first);
        QTest::keyClicks(search, "zz");
        QCOMPARE(manual.findChild<QLabel*>("manualSearchNote")->text(), "Not on this page");
    }
};

JOSTLE_SUITE(manual, ManualTest, QApplication)
#include "manual_test.moc"
