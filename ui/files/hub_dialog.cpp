#include "files/hub_dialog.h"

#include "figures/theme.h"
#include "study/hub_models.h"
#include "widgets/controls.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QTreeWidget>

namespace jostle {

HubDialog::HubDialog(QWidget* parent) : QDialog(parent) {
    setWindowTitle("Get a model");
    setAttribute(Qt::WA_DeleteOnClose);
    auto* list = new QTreeWidget;
    nameControl(list, "hubModels", "Pretrained ImageNet models");
    list->setHeaderLabels({"Model", "Size", "On huggingface.co"});
    list->setRootIsDecorated(false);
    list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    for (const HubModel& model : offeredModels())
        list->addTopLevelItem(new QTreeWidgetItem(
            {qt(model.title), QString("%1 MB").arg(model.megabytes), qt(model.name).remove("hub:")}));
    auto* name = new QLineEdit;
    nameControl(name, "hubName", "The model's name on the hub");
    auto* note = new QLabel("Or name any of timm's ResNet, MobileNet or EfficientNet, Transformers' ResNet, "
                            "MobileNet or ViT, or a "
                            "repository with an ONNX file. It is downloaded once, and then works offline.");
    note->setWordWrap(true);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton* get = buttons->addButton("&Get", QDialogButtonBox::AcceptRole);
    nameControl(get, "hubGet", "Get the model");

    auto* form = new QFormLayout(this);
    form->addRow(list);
    form->addRow(note);
    form->addRow("&Name", name);
    form->addRow(buttons);
    get->setDefault(true);
    connect(list, &QTreeWidget::currentItemChanged, name,
            [name](const QTreeWidgetItem* item) { name->setText(item->text(2)); });
    connect(list, &QTreeWidget::itemDoubleClicked, this, &QDialog::accept);
    connect(name, &QLineEdit::textChanged, get,
            [get](const QString& text) { get->setEnabled(!text.trimmed().isEmpty()); });
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(this, &QDialog::accepted, this, [this, name] {
        // The address of the model's page does as well.
        Q_EMIT chosen("hub:" + name->text().trimmed().remove(
                                   QRegularExpression("^(hub:|https?://[^/]+/)|(/tree/main)?/?$")));
    });
    list->setCurrentItem(list->topLevelItem(0));
    resize(36 * fontMetrics().height(), 20 * fontMetrics().height());
}

} // namespace jostle
