#include "sidebar/label_dialog.h"

#include "figures/theme.h"
#include "widgets/controls.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QStyledItemDelegate>
#include <QTableWidget>

namespace jostle {
namespace {

enum LabelTableColumn { SpellingColumn, SamplesColumn, ClassColumn };

/// Its entries are "Leave out" and then the classes. An item's user data is its entry's place.
class ClassChooser : public QStyledItemDelegate {
public:
    ClassChooser(QStringList entries, QObject* parent)
        : QStyledItemDelegate(parent), entries_(std::move(entries)) {}

    QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem&, const QModelIndex&) const override {
        auto* combo = new QComboBox(parent);
        nameControl(combo, "labelClass", "The label's class");
        combo->addItems(entries_);
        connect(combo, &QComboBox::activated, this,
                [this, combo] { Q_EMIT const_cast<ClassChooser*>(this)->commitData(combo); });
        return combo;
    }

    void setEditorData(QWidget* editor, const QModelIndex& index) const override {
        static_cast<QComboBox*>(editor)->setCurrentIndex(index.data(Qt::UserRole).toInt());
    }

    void setModelData(QWidget* editor, QAbstractItemModel* model, const QModelIndex& index) const override {
        const int place = static_cast<QComboBox*>(editor)->currentIndex();
        model->setItemData(index, {{Qt::UserRole, place}, {Qt::DisplayRole, entries_[place]}});
    }

private:
    QStringList entries_;
};

} // namespace

LabelDialog::LabelDialog(Document& document, QWidget* parent)
    : QDialog(parent), document_(document), study_(document.study()), matches_(labelMatches(*study_)),
      table_(new QTableWidget(static_cast<int>(matches_.size()), 3)) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("Labels and classes");
    const ClassNames& classes = study_->head().classes;
    QStringList entries{"Leave out"};
    for (size_t index = 0; index < classes.size(); ++index)
        entries << qt(classes.areNumbers() ? classes[index] : fmt::format("{} ({})", classes[index], index));

    nameControl(table_, "labelTable", "The class of each label");
    table_->setHorizontalHeaderLabels({"Label", study_->samples.areFeatures ? "Rows" : "Images", "Class"});
    table_->verticalHeader()->hide();
    followFont(table_, [this] {
        table_->verticalHeader()->setDefaultSectionSize(table_->fontMetrics().height() * 8 / 5);
    });
    table_->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    table_->horizontalHeader()->setSectionResizeMode(SamplesColumn, QHeaderView::ResizeToContents);
    table_->setSelectionMode(QAbstractItemView::NoSelection);
    table_->setEditTriggers(QAbstractItemView::AllEditTriggers);
    table_->setTabKeyNavigation(false);
    table_->setItemDelegateForColumn(ClassColumn, new ClassChooser(entries, table_));
    for (int row = 0; const LabelMatch& match : matches_) {
        const int place = match.index.value_or(-1) + 1;
        for (int column = 0;
             const QString& text : {qt(match.spelling), QString::number(match.samples), entries[place]}) {
            auto* item = new QTableWidgetItem(text);
            item->setFlags(column == ClassColumn ? Qt::ItemIsEnabled | Qt::ItemIsEditable
                                                 : Qt::ItemIsEnabled);
            item->setData(Qt::UserRole, place);
            table_->setItem(row, column++, item);
        }
        ++row;
    }

    auto* hint = new QLabel("The model's class that each label stands for. Click a class to choose another.");
    hint->setWordWrap(true);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Ok)->setObjectName("applyLabels");
    QPushButton* automatic = buttons->addButton("Match &automatically", QDialogButtonBox::ResetRole);
    automatic->setObjectName("matchLabels");
    automatic->setEnabled(!study_->request.labelClasses.empty());
    connect(automatic, &QPushButton::clicked, this, [this] {
        document_.changeStudy([](StudyRequest& request) { request.labelClasses.clear(); });
        reject();
    });
    connect(buttons, &QDialogButtonBox::accepted, this, &LabelDialog::apply);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(&document, &Document::opened, this, &QDialog::reject);
    auto* column = new QVBoxLayout(this);
    column->addWidget(hint);
    column->addWidget(table_);
    column->addWidget(buttons);
    resize(30 * fontMetrics().height(), 28 * fontMetrics().height());
}

void LabelDialog::apply() {
    const ClassNames& classes = study_->head().classes;
    std::map<std::string, std::string> chosen;
    bool changed = false;
    for (int row = 0; const LabelMatch& match : matches_) {
        const int index = table_->item(row++, ClassColumn)->data(Qt::UserRole).toInt() - 1;
        chosen[match.spelling] = index < 0 ? "" : spellingOfClass(classes, index);
        changed = changed || index != match.index.value_or(-1);
    }
    if (changed)
        document_.changeStudy([&](StudyRequest& request) { request.labelClasses = chosen; });
    accept();
}

} // namespace jostle
