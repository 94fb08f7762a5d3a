#pragma once

#include "experiments/training/training_job.h"

#include <QString>

/// The lines that sum up the folded sections of the Train page.
namespace jostle {

QString nameOfData(const std::string& path);
QString titleOfSplit(Partition::Kind kind);

QString dataSummary(const TrainingSources& sources);
QString clientsSummary(const TrainingRequest& request);
QString faultsSummary(const TrainingRequest& request);
QString privacySummary(const TrainingRequest& request);
QString learningSummary(const TrainingRequest& request);
QString hardeningSummary(const TrainingRequest& request);
QString headsSummary(const TrainingJob& job);

} // namespace jostle
