#pragma once

#include "experiments/common/stored_types.h"
#include "experiments/training/training_run.h"

namespace jostle {

struct TrainingRunRequest {
    std::string testData; ///< This is empty if there are no samples to test on.
    TrainingRequest settings;
    /// `TrainingKind::load` makes the job from the rest. It is neither stored nor compared.
    std::shared_ptr<const TrainingJob> job;
    /// A federation across real machines names its sites. Its samples are theirs, so it has no job.
    std::vector<std::string> sites;

    static TrainingRunRequest of(const std::shared_ptr<const TrainingJob>& job) {
        return {job->data->testPath, job->request, job};
    }

    bool operator==(const TrainingRunRequest& other) const {
        return testData == other.testData && settings == other.settings && sites == other.sites;
    }
};

Fields fieldsOf(TrainingRequest& request);
Fields fieldsOf(TrainingRunRequest& request);

/// A run as it is kept apart from its job. A tensor of `weights` is null where it is the loaded one, and a
/// pinned run has no weights at all.
struct TrainingResult : TrainingRun {
    std::vector<std::string> heads;
};

TrainingResult resultOf(const TrainingJob& job, TrainingRun run);

/// Returns the run with all of its weights. Refuses a result that doesn't fit the job.
TrainingRun runOf(const TrainingJob& job, const TrainingResult& result);

/// Has a row for each stage and head, and needs no job. A value that a head lacks is left empty.
Table stagesTable(const TrainingResult& result, bool federated, const std::vector<std::string>& values,
                  bool withBaseline);

/// Returns the names of the values that can be plotted for a head, with its default first and "loss" last.
std::vector<std::string> plottedValues(const HeadTask& task);

template <class Io>
void storedKeys(Io& io, HeadResult& head) {
    io("samples", head.samples);
    io("values", head.values);
    io("confusion", head.confusion);
}

template <class Io>
void storedKeys(Io& io, Stage& stage) {
    io("heads", stage.heads);
    io("training_losses", stage.trainingLosses);
    io("clients", stage.clients);
    io("spread", stage.spread);
    io("baseline", stage.baseline);
}

template <class Io>
void storedKeys(Io& io, PrivacySpent& spent) {
    io("noise", spent.noise);
    io("delta", spent.delta);
    io("epsilons", spent.epsilons);
}

template <class Io>
void storedKeys(Io& io, TrainingResult& result) {
    storeProgress(io, result);
    io("heads", result.heads);
    io("divergence", result.divergence);
    io("stages", result.stages);
    io("weights", result.weights);
    if (Io::reads || result.privacy)
        io("privacy", result.privacy);
    if (Io::reads)
        result.scores.resize(result.heads.size());
    for (size_t head = 0; head < result.scores.size(); ++head)
        storeScores(io, fmt::format("sample_scores_{}", head), result.scores[head]);
    if constexpr (Io::reads) {
        const auto fits = [&](const Stage& stage) { return stage.fitsHeads(result.heads.size()); };
        io.require(!result.isEmpty() && std::ranges::all_of(result.stages, fits),
                   "stages with a result for each head");
        io.require(!result.privacy || result.privacy->epsilons.size() == result.stages.size(),
                   "stages with an ε for each");
    }
}

/// Training in one place or across clients. Its commands are "train" and "federate".
struct TrainingKind : KindDefaults {
    using Request = TrainingRunRequest;
    using Result = TrainingResult;
    static constexpr std::string_view name = "training";
    static constexpr std::string_view title = "Training";
    static constexpr std::string_view help = "Train the model, with a loss and metrics for each head";

    static std::string_view command(const Request& request) {
        return request.settings.federated ? "federate" : "train";
    }

    /// Making the job has refused whatever would fail later.
    static void validate(const Study&, const Request&) {}
    static void validateResult(const Study& study, const Request& request, const Result& result);
    static Result compute(const Study& study, const Request& request, const RunContext& context,
                          const Observer<Result>& observer);
    static Table table(const Study& study, const Request& request, const Result& result);
    static Json json(const Study& study, const Request& request, const Result& result);
    static ComparedNumbers numbers(const Result& result);

    /// Reading the file has checked all that a pin shows.
    static void validatePin(const Result&) {}
    static std::string pinTitle(const Request& request) {
        return request.settings.federated ? "Federated training" : "Training";
    }
    static Table pinTable(const Request& request, const Result& result);

    static void load(const Study& study, Request& request, const Control& control);
    static std::optional<Fingerprint> fingerprint(const Request& request, const Control& control);
    static bool isShared(const Request& request) { return request.settings.federated; }
    static size_t samples(const Result& result);
    /// Lets go of the samples and the weights, which a kept run doesn't show.
    static void lighten(Request& request, Result* result);
    static std::string failure(const Result& result) { return result.divergence; }
    /// A run that diverged has gone as far as it can.
    static double progress(const Result& result) { return result.divergence.empty() ? result.done : 1; }
};

} // namespace jostle
