#pragma once

#include "document/thumbnails.h"

#include <QWidget>

class QComboBox;
class QFormLayout;
class QLabel;
class QListView;
class QPushButton;
class QTableView;

namespace jostle {

/// The open images or rows to pick from, and where their labels come from.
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
    QLabel* name_;
    QLabel* count_;
    QLabel* current_;
    QListView* list_;
    QTableView* table_;
    QPushButton* mapping_;
    QFormLayout* form_;
    QComboBox* sample_ = nullptr;
    QComboBox* column_;
    QComboBox* offset_;
};

} // namespace jostle
