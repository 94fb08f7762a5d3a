#pragma once

#include <QDialog>

namespace jostle {

/// Offers a few pretrained models, and takes the name of any other.
class HubDialog : public QDialog {
    Q_OBJECT
public:
    explicit HubDialog(QWidget* parent);

Q_SIGNALS:
    /// "hub:OWNER/NAME"
    void chosen(const QString& model);
};

} // namespace jostle
