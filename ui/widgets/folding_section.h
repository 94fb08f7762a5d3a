#pragma once

#include <QWidget>

namespace jostle {

class FoldingHeader;

/// A heading that shows or hides what is under it. It starts folded, and always sums its content up in a
/// line.
class FoldingSection : public QWidget {
public:
    /// The heading is a checkable button with this name.
    FoldingSection(const QString& objectName, const QString& title, QWidget* content);

    void setSummary(const QString& summary);

private:
    FoldingHeader* header_;
};

} // namespace jostle
