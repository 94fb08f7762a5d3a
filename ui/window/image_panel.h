#pragma once

#include "document/thumbnails.h"

#include <QWidget>

class QComboBox;
class QFormLayout;
class QLabel;
class QListView;

namespace jostle {

/// The open images to pick from, and where their labels come from.
class ImagePanel : public QWidget {
    Q_OBJECT

public:
    explicit ImagePanel(Document& document);

private:
    void refreshSet();
    void refreshSample(const Study& study);
    void refreshSelection();

    Document& document_;
    Thumbnails thumbnails_;
    QLabel* heading_;
    QLabel* current_;
    QListView* list_;
    QFormLayout* form_;
    QComboBox* sample_ = nullptr;
    QComboBox* column_;
    QComboBox* offset_;
};

} // namespace jostle
