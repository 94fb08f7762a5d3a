#include "sidebar/image_panel.h"

#include "figures/theme.h"
#include "io/files.h"
#include "io/text.h"
#include "sidebar/label_dialog.h"
#include "sidebar/row_table.h"
#include "sidebar/sidebar_heading.h"
#include "widgets/controls.h"
#include "widgets/elided_label.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QListView>
#include <QPainter>
#include <QPushButton>
#include <QStyledItemDelegate>

#include <algorithm>
#include <filesystem>
#include <set>

namespace jostle {
namespace {

constexpr int cell = Thumbnails::side + 6;
/// This is the data of the entry that shows a limit, which only a flag or a file can set.
const QString keepsLimit = "limit";

/// A bare thumbnail, framed when it is the current one.
class TileDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex&) const override { return {cell, cell}; }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const Theme theme = Theme::of(option.palette);
        if (option.state.testFlag(QStyle::State_Selected))
            painter->fillRect(option.rect, option.state.testFlag(QStyle::State_HasFocus)
                                               ? theme.bad()
                                               : theme.mixed(theme.bad(), 0.8));
        index.data(Qt::DecorationRole).value<QIcon>().paint(painter, option.rect.adjusted(3, 3, -3, -3));
    }
};

QString titleOfData(const StudyRequest& request) {
    if (request.data.size() > 1)
        return qt(counted(request.data.size(), "file"));
    const std::string& name = request.data.empty() ? request.model : request.data.front();
    if (name == samplePhotos || (request.data.empty() && !isSampleName(name)))
        return "Sample photos";
    if (isSampleName(name))
        return name == sampleTrainingData ? "Fashion-MNIST, training" : "Fashion-MNIST, test";
    // This name says nothing, and its folder's does.
    if (fileName(name) == "labels.csv")
        return qt(fileName(std::filesystem::absolute(name).parent_path()));
    return qt(fileName(name));
}

} // namespace

ImagePanel::ImagePanel(Document& document)
    : document_(document), thumbnails_(document), name_(new ElidedLabel),
      count_(new ElidedLabel(ElidedLabel::Look::Muted)), current_(new ElidedLabel), list_(new QListView),
      table_(new RowTable(document)),
      mapping_(makeButton("labelMapping", "Mapping…", "See and change which class each label stands for")),
      form_(new QFormLayout) {
    name_->setObjectName("dataName");
    count_->setObjectName("imageCount");
    current_->setObjectName("currentSample");
    nameControl(list_, "thumbnails", "Images");
    list_->setViewMode(QListView::IconMode);
    list_->setMovement(QListView::Static);
    list_->setResizeMode(QListView::Adjust);
    list_->setUniformItemSizes(true);
    list_->setSelectionMode(QAbstractItemView::SingleSelection);
    list_->setSelectionRectVisible(false);
    list_->setItemDelegate(new TileDelegate(list_));
    list_->setModel(&thumbnails_);
    connect(list_->selectionModel(), &QItemSelectionModel::currentChanged, this,
            [this](const QModelIndex& index) {
                if (index.isValid())
                    document_.changeView(
                        [&](View& view) { view.comparison.sample = static_cast<size_t>(index.row()); });
            });

    column_ = makeCombo("labelColumn", "Label column", [this](const QString& name) {
        const std::string head = document_.study()->head().name + "=";
        document_.changeStudy([&](StudyRequest& request) {
            std::erase_if(request.labelColumns,
                          [&](const std::string& choice) { return choice.starts_with(head); });
            request.labelColumns.push_back(head + name.toStdString());
            request.labelClasses.clear();
        });
    });
    column_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    offset_ = makeCombo("labelOffset", "Label offset", [this](const QString& offset) {
        document_.changeStudy([&](StudyRequest& request) {
            request.labelOffset = offset.isEmpty() ? std::nullopt : std::optional(offset.toInt());
        });
    });
    offset_->addItem("Automatic", QString());
    offset_->addItem("As they are", "0");
    offset_->addItem("Take off 1", "-1");
    offset_->addItem("Add 1", "1");
    sample_ = makeCombo("sample", "How many samples to use", [this](const QString& count) {
        if (count == keepsLimit)
            return;
        document_.changeStudy([&](StudyRequest& request) {
            request.limit.reset();
            request.sample = count.isEmpty() ? std::nullopt : std::optional<size_t>(count.toULongLong());
        });
    });
    sample_->setToolTip("A random sample keeps the classes' shares, and is quicker to work on.");
    sample_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    form_->addRow("Use", sample_);
    form_->addRow("&Labels", column_);
    form_->addRow("Numbers", offset_);

    form_->setVerticalSpacing(5);
    connect(mapping_, &QPushButton::clicked, this, [this] { (new LabelDialog(document_, this))->open(); });

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(5);
    QHBoxLayout* heading = makeSidebarHeading("Data");
    heading->addWidget(mapping_);
    column->addLayout(heading);
    column->addWidget(name_);
    column->addWidget(count_);
    column->addLayout(form_);
    column->addWidget(list_, 1);
    column->addWidget(table_, 1);
    column->addWidget(current_);
    connect(&document, &Document::opened, this, &ImagePanel::refreshSet);
    connect(&document, &Document::openFailed, this, &ImagePanel::refreshSet);
    connect(&document, &Document::viewChanged, this, &ImagePanel::refreshSelection);
    refreshSet();
}

void ImagePanel::refreshSample(const Study& study) {
    const StudyRequest& request = study.request;
    const size_t whole = study.samples.wholeSource().size() - request.offset;
    const auto number = [](size_t count) {
        return QLocale(QLocale::English).toString(static_cast<qulonglong>(count));
    };
    std::set<size_t> counts{20, 50, 100, 200, 500, 1000, 2000, 5000};
    counts.insert(request.sample.value_or(whole));
    sample_->addItem("All " + number(whole), QString());
    for (const size_t count : counts)
        if (count < whole)
            sample_->addItem(number(count) + " at random", QString::number(count));
    if (study.samples.drawnFrom) {
        selectItem(sample_, QString::number(study.samples.size()));
    } else if (study.samples.size() < whole) {
        sample_->insertItem(0, "The first " + number(study.samples.size()), keepsLimit);
        sample_->setCurrentIndex(0);
    } else {
        sample_->setCurrentIndex(0);
    }
}

void ImagePanel::refreshSet() {
    const Study* study = document_.study().get();
    const bool any = study != nullptr && study->samples.size() > 0;
    // Without data, the model shows which kind is wanted.
    const bool areRows =
        any ? study->samples.areFeatures : study != nullptr && !study->classifier.input().isImage;
    name_->setVisible(any);
    if (any) {
        name_->setText(titleOfData(study->request));
        const QString paths = qt(joinSome(study->request.data));
        name_->setToolTip(paths.isEmpty() ? QString() : "<nobr>" + paths.toHtmlEscaped() + "</nobr>");
        count_->setText(qt(counted(study->samples.size(), study->samples.noun()) +
                           (study->isLabelled() ? ", labelled" : ", no labels")));
    } else {
        count_->setText(areRows ? "No rows" : "No images");
    }
    list_->setHidden(areRows);
    table_->setHidden(!areRows);
    mapping_->setVisible(document_.canExplore() && !study->head().labelSets &&
                         !study->samples.allColumns.empty());
    sample_->clear();
    column_->clear();
    if (any) {
        refreshSample(*study);
        for (const std::string& name : study->samples.allColumns)
            column_->addItem(qt(name), qt(name));
        selectItem(column_, qt(study->samples.labelColumns[study->headIndex]));
        selectItem(offset_,
                   study->request.labelOffset ? QString::number(*study->request.labelOffset) : QString());
    }
    form_->setRowVisible(sample_, sample_->count() > 1);
    form_->setRowVisible(column_, column_->count() > 1);
    form_->setRowVisible(offset_,
                         any && (study->request.labelOffset ||
                                 std::ranges::count(study->warnings, "labels-shifted", &Warning::code) > 0));
}

void ImagePanel::refreshSelection() {
    const size_t sample = document_.view().comparison.sample;
    const QModelIndex index = thumbnails_.index(static_cast<int>(sample));
    if (list_->currentIndex() != index)
        list_->setCurrentIndex(index);
    const Study* study = document_.study().get();
    current_->setText(study != nullptr && sample < study->samples.size() ? describeSample(*study, sample)
                                                                         : QString());
}

} // namespace jostle
