#pragma once

#include "experiments/training/training_job.h"
#include "training/head_counts.h"

/// What a federation's server and its sites send each other. Any transport can carry these bytes.
namespace jostle {

/// An order holds all that a site needs, so a site keeps nothing between two of them.
struct SiteOrder {
    enum class Task { Train, Score };

    Task task = Task::Score;
    size_t round = 0;
    StudyRequest reading; ///< A site takes from this only what `takeModelReading` does.
    TrainingRequest request;
    std::string model; ///< This ONNX file has the global weights, the preprocessing and the class names.
};

struct SiteAnswer {
    // An order to train gets these.
    size_t samples = 0;
    std::vector<LossSum> losses;
    std::vector<float> values;
    // An order to score gets these.
    std::vector<HeadCounts> counts;
    bool scoredOnTrainingData = false;
    std::string guesses;
};

/// Copies the settings that say how the model and its input are read. None of them names a file.
void takeModelReading(const StudyRequest& from, StudyRequest& to);

std::string encodeOrder(const SiteOrder& order);
std::string encodeAnswer(const SiteAnswer& answer);

/// These refuse bytes that are damaged, or that come from a release with other messages.
SiteOrder decodeOrder(std::string_view bytes);
SiteAnswer decodeAnswer(std::string_view bytes);

} // namespace jostle
