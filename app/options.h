#pragma once

#include "attacks/attack.h"
#include "experiments/training_job.h"
#include "noise/noise.h"

namespace jostle {

/// The flags of both programs, as typed. The functions turn them into the engine's terms, and refuse
/// what makes no sense.
struct Options {
    std::string command;
    std::vector<std::string> paths; ///< The window's model and images, in any order.

    StudyRequest study;
    std::string input;
    std::string data;
    std::string mean;
    std::string deviation;
    std::string resize;
    std::string inputSize;
    std::vector<std::string> labelClasses; ///< "LABEL=CLASS"
    uint64_t seed = 0;
    std::vector<std::string> settings; ///< "GROUP.NAME=VALUE"

    std::string attack = "fgsm";
    std::string norm;
    bool allHeads = false;
    std::string precision = "fp32";
    std::string eps;
    std::optional<int> steps;
    std::string label;
    std::string target;
    std::string attacker = "original";
    std::string out;
    std::string perturbation;
    std::string size = "model";
    int quality = 90;
    std::string mask;
    bool findEps = false;
    std::string explain = "none";
    std::string explainClass;
    std::string format = "png";
    std::string only;
    std::string sort = "set";

    std::string noise = "gaussian";
    std::string level;
    std::vector<std::string> tensors;
    size_t trials = 10;
    uint64_t trial = 0;
    std::string save;
    std::optional<double> span;
    size_t points = 15;
    int dimensions = 2;

    std::string testData;
    std::map<std::string, std::string> trainingFlags; ///< By the name of their setting.
    std::vector<std::string> losses;                  ///< "HEAD=VALUE", like the next two.
    std::vector<std::string> lossWeights;
    std::vector<std::string> metrics;
    std::vector<std::string> frozen;
    std::string partition = "iid";
    std::string strategy = "fedavg";
    std::string checkpoint;
    bool resume = false;

    std::string experiment;
    std::string movedModel;
    std::vector<std::string> moves; ///< "NAME=PATH"
    bool keep = false;
    std::string report;
    std::string journal;

    double benchSeconds = 1;
    bool profile = false;

    bool json = false;
    std::string csv;
    std::string plot;
    std::string theme;

    /// With `wantsSet`, --data goes ahead of --input; else the other way round.
    StudyRequest studyRequest(bool wantsSet) const;
    /// Only `curve` takes more than one.
    std::vector<AttackChoice> attackChoices() const;
    AttackChoice attackChoice() const { return attackChoices().front(); }
    NoiseChoice noiseChoice() const;
    /// In the chosen noise's unit; empty if none are given.
    std::vector<double> levels() const;
    /// Off if none is given.
    double singleLevel() const;
    TrainingSources sourcesOfTraining() const;
    /// `usualHead` takes the losses, weights and metrics that name no head.
    TrainingRequest trainingRequest(const std::string& usualHead) const;
    /// What --set gives one group.
    SettingValues settingsFor(std::string_view wanted, const std::vector<Setting>& known) const;
};

/// Numbers or fractions between commas; empty for an empty text.
std::vector<double> parseList(const std::string& text, std::string_view flag);
std::optional<double> parseSingle(const std::string& text, std::string_view flag);

/// The class that --label or --target names, if it names one.
std::optional<int> classNamed(const Study& study, const std::string& text);

/// The same, or "least-likely".
std::optional<int> targetNamed(const Study& study, const std::string& text);

std::string_view jostleVersion();

} // namespace jostle
