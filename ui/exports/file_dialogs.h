#pragma once

#include <QFileDialog>

#include <functional>

/// File dialogs that don't block the event loop, and start in the folder last used.
namespace jostle {

void askToOpen(QWidget* parent, const QString& title, QFileDialog::FileMode mode, const QStringList& filters,
               const std::function<void(const QStringList&)>& chosen);

/// Returns a filter for all models, and then one for each format.
QStringList modelFilters();

/// Each filter is like "PNG image (*.png)"; the chosen one completes a name without an extension.
void askToSave(QWidget* parent, const QString& title, const QString& name, const QStringList& filters,
               const std::function<void(const std::string&)>& chosen);

} // namespace jostle
