#include "ui/driver.h"

#include "style/appearance.h"

#include <QAbstractItemView>
#include <QAction>
#include <QApplication>
#include <QComboBox>
#include <QCursor>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMimeData>
#include <QPushButton>
#include <QSettings>
#include <QTest>

#include <cmath>

namespace jostle::testing {
namespace {

// Generous, for a busy machine: it only bounds a hang.
#ifdef __SANITIZE_ADDRESS__
constexpr int patience = 240000;
#else
constexpr int patience = 60000;
#endif

void require(bool condition, const QString& what) {
    if (!condition)
        throw std::runtime_error(what.toStdString());
}

} // namespace

void Driver::prepare(const std::string& folder) {
    QCoreApplication::setOrganizationName("jostle-test");
    QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder.c_str());
    prepareAppearance();
    // The pointer starts over the window's first button, which would be drawn lit.
    QCursor::setPos(5000, 5000);
    qputenv("XDG_CACHE_HOME", folder.c_str());
    qputenv("XDG_DATA_HOME", folder.c_str());
}

Driver::Driver(const StudyRequest& request) {
    // On a slow machine, curves would otherwise pause before their end.
    window.work().setSampleSeconds(INFINITY);
    window.resize(1280, 720);
    window.show();
    window.activateWindow();
    require(QTest::qWaitForWindowActive(&window), "The window didn't come up.");
    window.document().open(request);
    require(settle(), "The window didn't settle.");
}

bool Driver::settle(bool curves) {
    const auto running = [](const LiveJob* job) { return job->state() == LiveJob::State::Running; };
    return QTest::qWaitFor(
        [&] {
            return !window.document().isLoading() && window.document().knowsNoiseScale() &&
                   !window.work().weights.isBusy() && !window.work().trainingSetup.isBusy() &&
                   !window.work().comparison.isBusy() &&
                   (!curves || std::ranges::none_of(window.work().jobs(), running));
        },
        patience);
}

void Driver::click(const QString& name) const {
    require(find(name)->isVisible() && find(name)->isEnabled(), name + " can't be clicked.");
    QTest::mouseClick(find(name), Qt::LeftButton);
}

void Driver::type(const QString& name, const QString& text) const {
    QWidget* field = find(name);
    require(field->isVisible(), name + " is hidden.");
    field->setFocus();
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(field, Qt::Key_Delete);
    QTest::keyClicks(field, text);
    QTest::keyClick(field, Qt::Key_Return);
}

void Driver::choose(const QString& name, const QString& text) const {
    auto* combo = find<QComboBox>(name);
    const int wanted = combo->findText(text);
    require(wanted >= 0, name + " has no " + text);
    while (combo->currentIndex() != wanted)
        QTest::keyClick(combo, combo->currentIndex() < wanted ? Qt::Key_Down : Qt::Key_Up);
}

void Driver::drag(const QString& name, double from, double to, int moves) const {
    QWidget* widget = find(name);
    const auto at = [&](int move) {
        return QPoint(qRound(widget->width() * std::lerp(from, to, static_cast<double>(move) / moves)),
                      widget->height() / 2);
    };
    QTest::mousePress(widget, Qt::LeftButton, {}, at(0));
    for (int move = 1; move <= moves; ++move)
        QTest::mouseMove(widget, at(move));
    QTest::mouseRelease(widget, Qt::LeftButton, {}, at(moves));
}

void Driver::trigger(const QString& text, const QString& menu) const {
    for (QAction* action : menu.isEmpty() ? window.findChildren<QAction*>() : find<QMenu>(menu)->actions()) {
        if (action->text().remove('&') == text && action->isEnabled()) {
            action->trigger();
            return;
        }
    }
    require(false, "No menu offers " + text);
}

void Driver::answerDialog(const std::string& path) const {
    for (auto* dialog : window.findChildren<QFileDialog*>()) {
        if (dialog->isVisible()) {
            auto* name = dialog->findChild<QLineEdit*>("fileNameEdit");
            // Typing would do this, had the dialog the focus.
            dialog->findChild<QAbstractItemView*>("listView")->clearSelection();
            name->setText(QString::fromStdString(path));
            QTest::keyClick(name, Qt::Key_Return);
            require(!dialog->isVisible(), "The dialog didn't take the path.");
            return;
        }
    }
    require(false, "No file dialog is open.");
}

void Driver::drop(const std::vector<std::string>& paths) {
    QList<QUrl> urls;
    for (const std::string& path : paths)
        urls << QUrl::fromLocalFile(QString::fromStdString(path));
    QMimeData data;
    data.setUrls(urls);
    QDragEnterEvent enter(QPoint(400, 300), Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&window, &enter);
    require(enter.isAccepted(), "The drag was not accepted.");
    QDropEvent release({400, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QCoreApplication::sendEvent(&window, &release);
}

QString Driver::messages() {
    QStringList texts;
    for (const Messages::Entry& entry : window.messages().entries())
        texts << entry.notice.text;
    return texts.join('\n');
}

bool Driver::waitForMessage(const QString& part) {
    return QTest::qWaitFor([&] { return messages().contains(part); }, patience);
}

void Driver::applyRemedy() const {
    const auto newestButton = [this]() -> QPushButton* {
        QList<QPushButton*> buttons = window.findChildren<QPushButton*>("noticeRemedy");
        buttons.removeIf([](const QPushButton* button) { return !button->isVisible(); });
        return buttons.isEmpty() ? nullptr : buttons.back();
    };
    if (newestButton() == nullptr)
        click("messages");
    require(newestButton() != nullptr, "No message offers a remedy.");
    QTest::mouseClick(newestButton(), Qt::LeftButton);
}

} // namespace jostle::testing
