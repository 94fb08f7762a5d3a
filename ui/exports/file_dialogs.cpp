#include "exports/file_dialogs.h"

#include "figures/theme.h"
#include "formats/model_file.h"

#include <QSettings>

namespace jostle {
namespace {

QFileDialog* makeDialog(QWidget* parent, const QString& title, const QString& folderKey,
                        const std::function<void(const QStringList&)>& chosen) {
    auto* dialog = new QFileDialog(parent, title, QSettings().value(folderKey).toString());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(dialog, &QFileDialog::filesSelected, parent,
                     [folderKey, chosen](const QStringList& paths) {
                         if (paths.isEmpty())
                             return;
                         QSettings().setValue(folderKey, QFileInfo(paths.front()).absolutePath());
                         chosen(paths);
                     });
    return dialog;
}

QString extensionOf(const QString& filter) {
    return filter.section("*.", 1, 1).section(')', 0, 0);
}

} // namespace

void askToOpen(QWidget* parent, const QString& title, QFileDialog::FileMode mode, const QStringList& filters,
               const std::function<void(const QStringList&)>& chosen) {
    QFileDialog* dialog = makeDialog(parent, title, "openFolder", chosen);
    dialog->setFileMode(mode);
    if (!filters.isEmpty())
        dialog->setNameFilters(filters + QStringList{"All files (*)"});
    dialog->open();
}

QStringList modelFilters() {
    QStringList filters;
    QStringList all;
    for (const ModelFormat& format : modelFormats()) {
        QStringList patterns;
        for (const std::string& pattern : format.patterns)
            patterns << qt(pattern);
        filters << QString("%1 models (%2)").arg(qt(format.name), patterns.join(' '));
        all << patterns;
    }
    filters.prepend("Models (" + all.join(' ') + ")");
    return filters;
}

void askToSave(QWidget* parent, const QString& title, const QString& name, const QStringList& filters,
               const std::function<void(const std::string&)>& chosen) {
    QFileDialog* dialog = makeDialog(parent, title, "saveFolder", [chosen](const QStringList& paths) {
        chosen(paths.front().toStdString());
    });
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    if (!filters.isEmpty()) {
        dialog->setNameFilters(filters);
        dialog->setDefaultSuffix(extensionOf(filters.front()));
    }
    dialog->selectFile(filters.isEmpty() ? name : name + '.' + dialog->defaultSuffix());
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog,
                     [dialog](const QString& filter) { dialog->setDefaultSuffix(extensionOf(filter)); });
    dialog->open();
}

} // namespace jostle
