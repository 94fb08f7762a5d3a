#pragma once

#include "document/document.h"

#include <QComboBox>

namespace jostle {

class Messages;

/// Chooses the class that the current image is attacked towards. A class can be picked or typed.
class TargetBox : public QComboBox {
    Q_OBJECT

public:
    TargetBox(Document& document, Messages& messages);

private:
    void fill();
    void choose(int place);
    void enter();
    void refresh();

    Document& document_;
    Messages& messages_;
};

} // namespace jostle
