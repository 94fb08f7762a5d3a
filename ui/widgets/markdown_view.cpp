#include "widgets/markdown_view.h"

#include "figures/theme.h"

#include <QAbstractTextDocumentLayout>
#include <QDir>
#include <QRegularExpression>
#include <QResizeEvent>
#include <QScrollBar>
#include <QTextTable>

namespace jostle {
namespace {

QString anchorOfHeading(const QString& heading) {
    static const QRegularExpression punctuation(R"([^\w\- ])",
                                                QRegularExpression::UseUnicodePropertiesOption);
    return heading.toLower().remove(punctuation).replace(' ', '-');
}

bool isCodeBlock(const QTextBlock& block) {
    return block.isValid() && block.blockFormat().hasProperty(QTextFormat::BlockCodeLanguage);
}

QTextCursor selectionAt(QTextDocument* document, int position, int length) {
    QTextCursor cursor(document);
    cursor.setPosition(position);
    cursor.setPosition(position + length, QTextCursor::KeepAnchor);
    return cursor;
}

} // namespace

MarkdownView::MarkdownView() {
    setOpenLinks(false);
    // The pictures' width would otherwise depend on the bar, and the bar on the pictures' height.
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
}

void MarkdownView::showFile(const QString& path) {
    path_ = path;
    render();
}

void MarkdownView::render() {
    headings_.clear();
    pictures_.clear();
    QFile file(path_);
    if (!file.open(QIODevice::ReadOnly)) {
        setPlainText(QString("%1 can't be read: %2").arg(path_, file.errorString()));
        return;
    }
    setMarkdown(QString::fromUtf8(file.readAll()));

    // Changes in the midst of Qt's gradual layout can leave a block blank, so it starts anew after them.
    document()->setLayoutEnabled(false);
    document()->setDocumentMargin(1.2 * fontMetrics().height());
    for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
        styleBlock(block);
        styleFragments(block);
    }
    styleTables();
    fitPictures();
    document()->setLayoutEnabled(true);
}

void MarkdownView::styleBlock(const QTextBlock& block) {
    const Theme theme = Theme::of(palette());
    const double line = fontMetrics().height();
    QTextCursor cursor(block);
    QTextBlockFormat format = block.blockFormat();
    if (format.headingLevel() > 0) {
        const QString anchor = anchorOfHeading(block.text());
        QString unique = anchor;
        for (int repeat = 1; headings_.contains(unique); ++repeat)
            unique = QString("%1-%2").arg(anchor).arg(repeat);
        headings_[unique] = block.position();
        format.setTopMargin(block.position() == 0 ? 0 : 1.3 * line);
        format.setBottomMargin(0.5 * line);
    } else if (isCodeBlock(block)) {
        // Each line of code is a block of its own.
        format.setBackground(theme.mixed(theme.text, 0.07));
        format.setNonBreakableLines(false);
        format.setTopMargin(isCodeBlock(block.previous()) ? 0 : 0.6 * line);
        format.setBottomMargin(isCodeBlock(block.next()) ? 0 : 0.6 * line);
    } else if (cursor.currentTable() == nullptr) {
        const double gap = block.textList() == nullptr ? 0.6 * line : 0.25 * line;
        format.setTopMargin(gap);
        format.setBottomMargin(gap);
        format.setLineHeight(0.15 * line, QTextBlockFormat::LineDistanceHeight);
    }
    cursor.setBlockFormat(format);
}

void MarkdownView::styleFragments(const QTextBlock& block) {
    const Theme theme = Theme::of(palette());
    for (const QTextLayout::FormatRange& range : block.textFormats()) {
        const int position = block.position() + range.start;
        QTextCharFormat change;
        if (range.format.isImageFormat())
            pictures_[position] =
                QImage(QFileInfo(path_).dir().filePath(range.format.toImageFormat().name()));
        if (range.format.isAnchor())
            change.setForeground(theme.good());
        if (range.format.fontFixedPitch() || isCodeBlock(block)) {
            change.setFontFamilies({"monospace"});
            change.setFontPointSize(0.95 * fontInfo().pointSizeF());
        }
        selectionAt(document(), position, range.length).mergeCharFormat(change);
    }
}

void MarkdownView::styleTables() {
    const Theme theme = Theme::of(palette());
    const double line = fontMetrics().height();
    for (QTextFrame* frame : document()->rootFrame()->childFrames()) {
        auto* table = qobject_cast<QTextTable*>(frame);
        if (table == nullptr)
            continue;
        QTextTableFormat format = table->format();
        format.setBorderCollapse(true);
        format.setBorder(1);
        format.setBorderStyle(QTextFrameFormat::BorderStyle_Solid);
        format.setBorderBrush(theme.mixed(theme.text, 0.2));
        format.setCellSpacing(0);
        format.setCellPadding(0.35 * line);
        // At the full width, Qt's rounding makes some tables overflow by a pixel.
        format.setWidth(QTextLength(QTextLength::PercentageLength, 99));
        format.setTopMargin(0.3 * line);
        format.setBottomMargin(0.6 * line);
        table->setFormat(format);
        for (int column = 0; column < table->columns(); ++column) {
            QTextTableCell cell = table->cellAt(0, column);
            QTextCharFormat heading = cell.format();
            heading.setBackground(theme.mixed(theme.text, 0.07));
            cell.setFormat(heading);
        }
    }
}

void MarkdownView::fitPictures() {
    const double room = viewport()->width() - 2 * document()->documentMargin() - 2;

    for (const auto& [position, picture] : pictures_) {
        if (picture.isNull())
            continue;
        QTextCursor cursor = selectionAt(document(), position, 1);
        QTextImageFormat format = cursor.charFormat().toImageFormat();
        const double indent = cursor.blockFormat().indent() * document()->indentWidth();
        const double width = std::clamp<double>(room - indent, 1, picture.width());
        format.setWidth(width);
        format.setHeight(width * picture.height() / picture.width());
        // The document itself would scale without smoothing, which makes a screenshot's text illegible.
        document()->addResource(
            QTextDocument::ImageResource, QUrl(format.name()),
            picture.scaledToWidth(qRound(width * devicePixelRatioF()), Qt::SmoothTransformation));
        cursor.setCharFormat(format);
    }
}

bool MarkdownView::scrollToHeading(const QString& anchor) {
    const auto found = headings_.find(anchor);
    if (found == headings_.end())
        return false;
    scrollToPlace(found->second);
    return true;
}

int MarkdownView::place() const {
    if (verticalScrollBar()->value() == 0)
        return 0;
    return cursorForPosition({qRound(document()->documentMargin()), fontMetrics().height()}).position();
}

void MarkdownView::scrollToPlace(int place) {
    // Qt lays a long page out bit by bit, and asking for its last block makes it finish.
    document()->documentLayout()->blockBoundingRect(document()->lastBlock());
    QTextCursor cursor(document());
    cursor.setPosition(std::min(place, document()->characterCount() - 1));
    setTextCursor(cursor);
    QScrollBar* bar = verticalScrollBar();
    bar->setValue(place == 0 ? 0 : bar->value() + cursorRect().top() - fontMetrics().height() / 2);
}

void MarkdownView::resizeEvent(QResizeEvent* event) {
    if (event->size().width() == event->oldSize().width()) {
        QTextBrowser::resizeEvent(event);
        return;
    }
    const int before = place();
    QTextBrowser::resizeEvent(event);
    document()->setLayoutEnabled(false);
    fitPictures();
    document()->setLayoutEnabled(true);
    scrollToPlace(before);
}

void MarkdownView::changeEvent(QEvent* event) {
    const bool restyles = event->type() == QEvent::FontChange || event->type() == QEvent::PaletteChange;
    if (!restyles || path_.isEmpty()) {
        QTextBrowser::changeEvent(event);
        return;
    }
    const int before = place();
    QTextBrowser::changeEvent(event);
    render();
    scrollToPlace(before);
}

} // namespace jostle
