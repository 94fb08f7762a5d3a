#pragma once

#include "document/training_setup.h"

#include <QWidget>

#include <list>

class QFormLayout;

namespace jostle {

/// The Train page's settings.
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
    void addHeading(const QString& text, bool federatedOnly);
    void addRow(const QString& title, QWidget* control, const std::function<bool()>& shown = {});
    /// Rows for these of the training's or the federation's settings.
    void addSettings(Values values, const std::vector<std::string>& names,
                     const std::function<bool()>& shown = {});
    void edit(const std::function<void(TrainingRequest&)>& change);
    void whenChanged(const std::function<void()>& refresh);
    const TrainingRequest& request() const { return setup_.choices().request; }

    TrainingSetup& setup_;

    QFormLayout* form_;
    int labelWidth_;
    std::function<bool()> federated_ = [this] { return request().federated; };
    std::list<std::vector<Setting>> lists_; ///< That the forms show.
};

} // namespace jostle
