#include "window/view_menu.h"

#include "document/document.h"
#include "figures/theme.h"
#include "style/appearance.h"
#include "widgets/controls.h"
#include "widgets/triptych_view.h"

#include <QActionGroup>
#include <QMenu>

namespace jostle {

void addSampleActions(QMenu* menu, Document& document, TriptychView& panes) {
    const auto step = [&document](bool forwards) {
        const size_t count = document.study()->samples.size();
        document.changeView([&](View& view) {
            view.comparison.sample = (view.comparison.sample + (forwards ? 1 : count - 1)) % count;
        });
    };
    QAction* next = menu->addAction("&Next image", QKeySequence("Ctrl+]"), menu, [step] { step(true); });
    QAction* previous =
        menu->addAction("&Previous image", QKeySequence("Ctrl+["), menu, [step] { step(false); });
    const auto refresh = [=, &document] {
        const QString noun = document.study() ? qt(document.study()->samples.noun()) : "image";
        next->setText("&Next " + noun);
        previous->setText("&Previous " + noun);
        for (QAction* action : {next, previous})
            setExcuse(action, document.whyNotExplore());
    };
    QObject::connect(&document, &Document::opened, menu, refresh);
    refresh();

    menu->addAction("Zoom &in on the panes", &panes, [&panes] { panes.zoomBy(1.5); })
        ->setShortcuts({QKeySequence("Alt++"), QKeySequence("Alt+=")});
    menu->addAction("Zoom &out of the panes", QKeySequence("Alt+-"), &panes,
                    [&panes] { panes.zoomBy(1 / 1.5); });
    menu->addAction("&Fit the panes", QKeySequence("Alt+0"), &panes, &TriptychView::resetZoom);
}

void addLectureActions(QMenu* menu, QWidget& window) {
    QAction* fullScreen = menu->addAction("F&ull screen", QKeySequence("F11"), &window, [&window] {
        window.setWindowState(window.windowState() ^ Qt::WindowFullScreen);
    });
    fullScreen->setCheckable(true);
    // The window manager can change the state too.
    QObject::connect(menu, &QMenu::aboutToShow, fullScreen,
                     [fullScreen, &window] { fullScreen->setChecked(window.isFullScreen()); });

    menu->addAction("Lar&ger text", menu, [] { zoomText(1); })
        ->setShortcuts({QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")});
    menu->addAction("S&maller text", QKeySequence("Ctrl+-"), menu, [] { zoomText(-1); });
    menu->addAction("Normal &text", QKeySequence("Ctrl+0"), menu, &resetTextZoom);
}

void addThemeActions(QMenu* menu) {
    auto* themes = new QActionGroup(menu);
    for (const auto& [name, text] :
         {std::pair<QString, QString>("system", "&System colours"), {"light", "&Light"}, {"dark", "&Dark"}}) {
        QAction* action = themes->addAction(menu->addAction(text, menu, [theme = name] {
            applyAppearance(theme);
            storeAppearance(theme);
        }));
        action->setCheckable(true);
        action->setChecked(name == storedAppearance());
    }
}

} // namespace jostle
