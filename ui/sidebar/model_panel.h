#pragma once

#include "document/document.h"

#include <QWidget>

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;
class QPushButton;

namespace jostle {

class FieldRows;

/// The open model, and the settings that say how to feed and read it.
class ModelPanel : public QWidget {
    Q_OBJECT

public:
    explicit ModelPanel(Document& document);

Q_SIGNALS:
    void classListWanted();
    void refused(const QString& message);

private:
    void addPreprocessingRows();
    void addModelRows();
    void addGraphRows();
    void choosePreprocessing(const QString& name);
    void applyCustom();
    void enterSize(const QString& text);
    void refresh();
    void refreshPreprocessing(const Study& study);

    Document& document_;
    QFormLayout* form_;
    QLabel* name_;
    QLabel* facts_;
    QComboBox* preprocessing_ = nullptr;
    QLabel* guess_ = nullptr;
    QLineEdit* mean_ = nullptr;
    QLineEdit* deviation_ = nullptr;
    QComboBox* resize_ = nullptr;
    QLineEdit* bounds_ = nullptr;
    QLineEdit* size_ = nullptr;
    QComboBox* head_ = nullptr;
    FieldRows* fieldRows_ = nullptr;
    QPushButton* classes_ = nullptr;
};

} // namespace jostle
