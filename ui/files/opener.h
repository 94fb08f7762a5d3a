#pragma once

#include "document/document.h"

#include <QStringList>

class QAction;
class QMenu;
class QMimeData;

namespace jostle {

/// Every way to get files into the document: dialogs, samples, recent files, drops and the clipboard.
class Opener : public QObject {
    Q_OBJECT

public:
    Opener(Document& document, QWidget* window);

    QMenu* menu() const { return menu_; }

    static bool canOpen(const QMimeData* data);

    /// False if the data holds no file or image.
    bool open(const QMimeData* data);
    /// Puts it first among the recent files.
    static void remember(const QString& path);
    void askForClassList();

private:
    void addDataActions();
    void askForModel();
    void askForHubModel();
    void askForWeights();
    void askForImageFiles();
    void rememberOpened();
    void fillRecent(QMenu* menu);

    Document& document_;
    QWidget* window_;
    QMenu* menu_;
};

} // namespace jostle
