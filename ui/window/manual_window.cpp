#include "window/manual_window.h"

#include "figures/theme.h"
#include "io/files.h"
#include "widgets/controls.h"
#include "widgets/markdown_view.h"

#include <QBoxLayout>
#include <QDesktopServices>
#include <QDir>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QScreen>
#include <QShortcut>
#include <QToolButton>

namespace jostle {
namespace {

QDir manualFolder() {
    return {qt(resourcePath("docs"))};
}

/// Returns the pages that a new user needs first, and then the others by name.
QStringList manualPages() {
    QStringList names{"start.md",       "window.md",       "corruptions.md", "certificates.md", "models.md",
                      "data.md",        "assumptions.md",  "methods.md",     "training.md",     "figures.md",
                      "experiments.md", "command-line.md", "python.md",      "sites.md"};
    names << manualFolder().entryList({"*.md"}, QDir::Files, QDir::Name);
    names.removeDuplicates();
    return names;
}

} // namespace

ManualWindow::ManualWindow(QWidget* parent)
    : QDialog(parent), view_(new MarkdownView), pages_(new QListWidget),
      back_(makeIconTool("manualBack", "left", "Back (Alt+Left)")), search_(new QLineEdit),
      searchNote_(new QLabel) {
    setObjectName("manual");
    setWindowTitle("Jostle manual");
    nameControl(view_, "manualPage", "The page");
    connect(view_, &QTextBrowser::anchorClicked, this, &ManualWindow::follow);
    listPages();

    auto* reading = new QVBoxLayout;
    auto* row = new QHBoxLayout(this);
    row->addWidget(pages_);
    row->addLayout(reading, 1);
    reading->addLayout(makeToolRow());
    reading->addWidget(view_, 1);

    const int line = fontMetrics().height();
    resize(QSize(78 * line, 46 * line).boundedTo(screen()->availableSize() * 0.88));
}

void ManualWindow::listPages() {
    nameControl(pages_, "manualPages", "The manual's pages");
    for (const QString& name : manualPages()) {
        QFile file(manualFolder().filePath(name));
        if (!file.open(QIODevice::ReadOnly))
            continue;
        auto* item = new QListWidgetItem(QString::fromUtf8(file.readLine()).remove('#').trimmed(), pages_);
        item->setData(Qt::UserRole, file.fileName());
    }
    pages_->setSpacing(2);
    pages_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    followFont(pages_, [this] { pages_->setFixedWidth(14 * pages_->fontMetrics().height()); });
    connect(pages_, &QListWidget::currentItemChanged, this, [this](const QListWidgetItem* item) {
        if (item != nullptr && item->data(Qt::UserRole) != view_->path())
            follow(QUrl::fromLocalFile(item->data(Qt::UserRole).toString()));
    });
}

QLayout* ManualWindow::makeToolRow() {
    back_->setShortcut(QKeySequence("Alt+Left"));
    connect(back_, &QToolButton::clicked, this, &ManualWindow::goBack);

    nameControl(search_, "manualSearch", "Find in this page");
    search_->setPlaceholderText("Find in this page (Ctrl+F)");
    searchNote_->setObjectName("manualSearchNote");
    connect(search_, &QLineEdit::textEdited, this, [this] {
        // A longer text may still match where the shorter one did.
        QTextCursor cursor = view_->textCursor();
        cursor.setPosition(cursor.selectionStart());
        view_->setTextCursor(cursor);
        findText(false);
    });
    connect(search_, &QLineEdit::returnPressed, this, [this] { findText(false); });
    connect(new QShortcut(QKeySequence::Find, this), &QShortcut::activated, this, [this] {
        search_->setFocus();
        search_->selectAll();
    });
    QToolButton* previous = makeIconTool("manualPrevious", "up", "Previous match (Shift+F3)");
    QToolButton* next = makeIconTool("manualNext", "down", "Next match (F3)");
    previous->setShortcut(QKeySequence("Shift+F3"));
    next->setShortcut(QKeySequence("F3"));
    connect(previous, &QToolButton::clicked, this, [this] { findText(true); });
    connect(next, &QToolButton::clicked, this, [this] { findText(false); });
    followFont(search_, [this] { search_->setFixedWidth(15 * search_->fontMetrics().height()); });

    auto* row = new QHBoxLayout;
    row->addWidget(back_);
    row->addStretch();
    row->addWidget(searchNote_);
    row->addWidget(search_);
    row->addWidget(previous);
    row->addWidget(next);
    return row;
}

void ManualWindow::showPage(const QString& page) {
    // The page is laid out at its final width only once the window is shown.
    show();
    raise();
    activateWindow();
    view_->setFocus();
    follow(QUrl::fromLocalFile(manualFolder().path() + '/').resolved(QUrl(page)));
}

void ManualWindow::follow(const QUrl& link) {
    const QUrl target = QUrl::fromLocalFile(view_->path()).resolved(link);
    if (!target.isLocalFile()) {
        QDesktopServices::openUrl(target);
        return;
    }
    if (!view_->path().isEmpty())
        history_.push_back({view_->path(), view_->place()});
    load(target.toLocalFile());
    if (!view_->scrollToHeading(target.fragment(QUrl::FullyDecoded)))
        view_->scrollToPlace(0);
}

void ManualWindow::goBack() {
    const Visit last = history_.back();
    history_.pop_back();
    load(last.path);
    view_->scrollToPlace(last.place);
}

void ManualWindow::load(const QString& path) {
    if (path != view_->path())
        view_->showFile(path);
    back_->setEnabled(!history_.empty());
    searchNote_->clear();
    int shownRow = -1;
    for (int row = 0; row < pages_->count(); ++row)
        if (pages_->item(row)->data(Qt::UserRole) == path)
            shownRow = row;
    pages_->setCurrentRow(shownRow);
}

void ManualWindow::findText(bool backwards) {
    const QString text = search_->text();
    const QTextDocument::FindFlags direction =
        backwards ? QTextDocument::FindBackward : QTextDocument::FindFlags();
    QTextCursor match = view_->document()->find(text, view_->textCursor(), direction);
    if (match.isNull()) {
        QTextCursor otherEnd(view_->document());
        otherEnd.movePosition(backwards ? QTextCursor::End : QTextCursor::Start);
        match = view_->document()->find(text, otherEnd, direction);
    }
    if (!match.isNull())
        view_->setTextCursor(match);
    searchNote_->setText(match.isNull() && !text.isEmpty() ? "Not on this page" : "");
}

} // namespace jostle
