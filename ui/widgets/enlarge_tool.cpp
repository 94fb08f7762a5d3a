#include "widgets/enlarge_tool.h"

#include "widgets/controls.h"
#include "widgets/icons.h"
#include "widgets/scale_slider.h"

#include <QKeyEvent>
#include <QLayout>
#include <QPointer>
#include <QSplitter>
#include <QToolButton>

namespace jostle {
namespace {

bool isPage(const QWidget& widget) {
    return widget.isWindow() || widget.inherits("jostle::Page");
}

/// Whether `other` makes way for `branch`, which is its sibling and holds the view.
bool makesWay(const QWidget& other, const QWidget& branch) {
    if (!other.isVisible() || other.isWindow() || other.inherits("QSplitterHandle") ||
        other.findChild<ScaleSlider*>() != nullptr)
        return false;
    if (!isPage(*branch.parentWidget()))
        return true;
    // The page's own low rows above the view hold its controls and its headline.
    return other.geometry().bottom() > branch.y() || other.height() > 5 * other.fontMetrics().height();
}

class Enlarger final : public QObject {
public:
    Enlarger(QWidget& view, QToolButton& tool) : QObject(&tool), view_(view), tool_(tool) {
        view.installEventFilter(this);
        connect(&tool, &QToolButton::clicked, this, [this] {
            if (page_ == nullptr)
                enlarge();
            else
                putBack();
        });
        label("enlarge", "Enlarge");
    }

    bool eventFilter(QObject* watched, QEvent* event) override {
        if (page_ == nullptr)
            return false;
        if (watched == &view_ && event->type() == QEvent::Hide && !event->spontaneous())
            putBack();
        const bool isKey = event->type() == QEvent::KeyPress || event->type() == QEvent::ShortcutOverride;
        if (!isKey || static_cast<QKeyEvent*>(event)->key() != Qt::Key_Escape)
            return false;
        event->accept();
        if (event->type() == QEvent::KeyPress)
            putBack();
        return true;
    }

private:
    void label(const QString& icon, const QString& tip) {
        tool_.setIcon(iconNamed(icon));
        tool_.setToolTip(tip);
        tool_.setAccessibleName(tip);
    }

    void enlarge() {
        QWidget* branch = &view_;
        for (; !isPage(*branch); branch = branch->parentWidget()) {
            const QWidget* parent = branch->parentWidget();
            // The other children of a tab widget or a scroll area are its bars.
            if (parent->layout() == nullptr && qobject_cast<const QSplitter*>(parent) == nullptr)
                continue;
            for (QWidget* other : parent->findChildren<QWidget*>(Qt::FindDirectChildrenOnly))
                if (other != branch && makesWay(*other, *branch))
                    hidden_.emplace_back(other);
        }
        page_ = branch;
        page_->installEventFilter(this);
        if (!tool_.hasFocus())
            view_.setFocus();
        for (QWidget* other : hidden_)
            other->hide();
        label("shrink", "Put back (Esc)");
    }

    void putBack() {
        page_ = nullptr;
        for (QWidget* other : std::exchange(hidden_, {}))
            if (other != nullptr)
                other->show();
        label("enlarge", "Enlarge");
    }

    QWidget& view_;
    QToolButton& tool_;
    QWidget* page_ = nullptr; ///< This is null unless the view is enlarged.
    std::vector<QPointer<QWidget>> hidden_;
};

} // namespace

QToolButton* makeEnlargeTool(QWidget& view) {
    QToolButton* tool = makeIconTool("enlarge", "enlarge", "Enlarge");
    new Enlarger(view, *tool);
    return tool;
}

} // namespace jostle
