#include "pages/target_box.h"

#include "figures/theme.h"
#include "widgets/controls.h"
#include "widgets/messages.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QLineEdit>

namespace jostle {
namespace {

enum TargetPlace { AnyClassPlace, LeastLikelyPlace, FirstClassPlace };

} // namespace

TargetBox::TargetBox(Document& document, Messages& messages) : document_(document), messages_(messages) {
    nameControl(this, "targetBox", "Target class");
    setToolTip(
        "<p>The class that this image is pushed towards. Type a name, or click a bar under the image.");
    setEditable(true);
    setInsertPolicy(NoInsert);
    setMaxVisibleItems(16);
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    followFont(this, [this] {
        setFixedWidth(15 * fontMetrics().height() / 2);
        view()->setMinimumWidth(14 * fontMetrics().height());
    });
    lineEdit()->setObjectName("target");
    completer()->setCompletionMode(QCompleter::PopupCompletion);
    completer()->setFilterMode(Qt::MatchContains);

    connect(this, &QComboBox::activated, this, &TargetBox::choose);
    connect(lineEdit(), &QLineEdit::editingFinished, this, &TargetBox::enter);
    connect(&document, &Document::opened, this, &TargetBox::fill);
    connect(&document, &Document::viewChanged, this, &TargetBox::refresh);
    setExcuse(this, document.whyNotExplore());
}

void TargetBox::fill() {
    QStringList entries{"any class", "least likely"};
    const ClassNames& classes = document_.study()->head().classes;
    for (size_t index = 0; index < classes.size(); ++index)
        entries << qt(classes[index]);
    clear();
    addItems(entries);
    setExcuse(this, document_.whyNotExplore());
}

void TargetBox::choose(int place) {
    std::optional<int> target;
    if (place == LeastLikelyPlace)
        target = leastLikelyClass;
    else if (place >= FirstClassPlace)
        target = place - FirstClassPlace;
    messages_.dismiss("typing");
    lineEdit()->setModified(false);
    document_.changeView([&](View& view) { view.comparison.target = target; });
    refresh();
}

void TargetBox::enter() {
    if (!lineEdit()->isModified())
        return;
    const QString typed = currentText().trimmed();
    try {
        if (const int place = typed.isEmpty() ? AnyClassPlace : findText(typed, Qt::MatchFixedString);
            place >= 0)
            choose(place);
        else
            choose(FirstClassPlace + findClass(document_.study()->head().classes, typed.toStdString()));
    } catch (const InputError& error) {
        messages_.post("typing", {Notice::Level::Info, qt(error.what())});
        lineEdit()->setModified(false);
        refresh();
    }
}

void TargetBox::refresh() {
    const std::optional<int> target = document_.view().comparison.target;
    int place = AnyClassPlace;
    if (target)
        place = target == leastLikelyClass ? LeastLikelyPlace : FirstClassPlace + *target;
    // Setting the text would drop what is being typed.
    if (lineEdit()->isModified() || (currentIndex() == place && currentText() == itemText(place)))
        return;
    setCurrentIndex(place);
    lineEdit()->setText(itemText(place));
    lineEdit()->setCursorPosition(0);
}

} // namespace jostle
