#include "runs/model_choice.h"

#include "data/images/preprocessing.h"
#include "widgets/controls.h"

#include <QComboBox>
#include <QHeaderView>

#include <algorithm>

namespace jostle {

ModelChoice::ModelChoice(Workspace& work) : work_(work) {
    nameControl(this, "queueModels", "Models");
    setRootIsDecorated(false);
    setHeaderLabels({"Model", "Preprocessing"});
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(0, QHeaderView::Stretch);
    followFont(this, [this] { setColumnWidth(1, 8 * fontMetrics().height()); });
    connect(this, &QTreeWidget::itemChanged, this, &ModelChoice::changed);
}

void ModelChoice::refresh() {
    const StudyRequest& open = work_.document.study()->request;
    if (requests_.empty() || requests_.front() != open) {
        requests_.clear();
        clear();
        offer(open, true);
    }
    for (const Experiment& run : work_.runs.all())
        if (dataPathsOf(run.study) == dataPathsOf(open))
            offer(run.study, false);
    if (isSampleName(open.model))
        for (const SampleModel& sample : sampleModels())
            offer({.model = sample.name}, false);
    Q_EMIT changed();
}

void ModelChoice::addModels(const QStringList& paths) {
    for (const QString& path : paths)
        offer({.model = path.toStdString()}, true);
    Q_EMIT changed();
}

void ModelChoice::offer(const StudyRequest& request, bool isTicked) {
    const auto known = std::ranges::find_if(requests_, [&](const StudyRequest& each) {
        return each.model == request.model && each.weights == request.weights;
    });
    if (known != requests_.end()) {
        if (isTicked)
            topLevelItem(static_cast<int>(known - requests_.begin()))->setCheckState(0, Qt::Checked);
        return;
    }
    const size_t row = requests_.size();
    requests_.push_back(request);
    auto* item = new QTreeWidgetItem(this, {qt(modelTitle(request))});
    item->setCheckState(0, isTicked ? Qt::Checked : Qt::Unchecked);
    QComboBox* presets = makeCombo(QString("queuePreprocess%1").arg(row), "Preprocessing",
                                   [this](const QString&) { Q_EMIT changed(); });
    const bool isStated = !request.preprocess.empty() || !request.mean.empty();
    presets->addItem(row == 0 || isStated ? "As opened" : "Automatic");
    for (const PreprocessingPreset& preset : preprocessingPresets())
        presets->addItem(qt(preset.values.name), qt(preset.values.name));
    presets->setToolTip(
        "Automatic takes what the model's file says, or what you have confirmed for it, or else a "
        "guess, which you are shown first.");
    setItemWidget(item, 1, presets);
}

size_t ModelChoice::tickedCount() const {
    size_t count = 0;
    for (int row = 0; row < topLevelItemCount(); ++row)
        count += topLevelItem(row)->checkState(0) == Qt::Checked ? 1 : 0;
    return count;
}

std::vector<NamedModel> ModelChoice::ticked(const StudyRequest& open) const {
    std::vector<NamedModel> models;
    for (int row = 0; row < topLevelItemCount(); ++row) {
        if (topLevelItem(row)->checkState(0) != Qt::Checked)
            continue;
        StudyRequest request = row == 0 ? open : onSameSamples(open, requests_[static_cast<size_t>(row)]);
        const auto* presets = static_cast<QComboBox*>(itemWidget(topLevelItem(row), 1));
        if (presets->currentIndex() > 0)
            choosePreset(request, presets->currentData().toString().toStdString());
        models.push_back({.study = request});
    }
    return models;
}

} // namespace jostle
