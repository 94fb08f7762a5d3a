#pragma once

#include "document/document.h"
#include "study/labelling.h"

#include <QDialog>

class QLabel;
class QTableWidget;

namespace jostle {

/// Shows which class each label or folder of the set stands for, and lets that be changed.
class LabelDialog : public QDialog {
    Q_OBJECT

public:
    LabelDialog(Document& document, QWidget* parent);

private:
    void apply();

    Document& document_;
    std::shared_ptr<const Study> study_;
    std::vector<LabelMatch> matches_;
    QTableWidget* table_;
};

} // namespace jostle
