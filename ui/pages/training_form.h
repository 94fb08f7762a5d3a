#pragma once

#include "document/training_setup.h"

#include <QWidget>

#include <list>

class QFormLayout;

namespace jostle {

class FoldingSection;

/// The Train page's settings, in sections that fold.
class TrainingForm : public QWidget {
    Q_OBJECT
public:
    explicit TrainingForm(TrainingSetup& setup);

private:
    using Values = SettingValues TrainingRequest::*;

    void addData();
    void addDataButton(const QString& name, const QString& title, bool forTest);
    void addPartition();
    void addStrategy();
    void addFrozen();
    void addMode();
    void addLearning();
    /// Later rows go into this section.
    FoldingSection* startSection(const QString& name, const QString& title,
                                 const std::function<QString()>& summary);
    QWidget* startForm();
    void addRow(const QString& title, QWidget* control, const std::function<bool()>& shown = {});
    /// Rows for these of the training's or the federation's settings.
    void addSettings(Values values, const std::vector<std::string>& names,
                     const std::function<bool()>& shown = {});
    void edit(const std::function<void(TrainingRequest&)>& change);
    void whenChanged(const std::function<void()>& refresh);
    const TrainingRequest& request() const { return setup_.choices().request; }

    TrainingSetup& setup_;

    QFormLayout* form_ = nullptr;
    std::function<bool()> federated_ = [this] { return request().federated; };
    std::list<std::vector<Setting>> lists_; ///< That the forms show.
};

} // namespace jostle
