#pragma once

#include "study/study.h"
#include "work/packing.h"
#include "work/units.h"

#include <set>

namespace jostle {

/// The loaded model on a whole set.
struct CleanScores {
    std::vector<size_t> samples; ///< Those that can be scored, in the spread order.
    std::vector<int> classes;    ///< By sample: what each is scored against.
    double accuracy = 0;
    Warnings warnings;
};

/// Runs forward passes over a set, each core on its own images. It passes over, and keeps count of,
/// images that can't be read.
class SetRunner {
public:
    using Visit = std::function<void(size_t sample, const Session& session, size_t row, size_t worker)>;

    /// The samples are the session's inputs, row by row.
    using BatchVisit = std::function<void(std::span<const size_t> samples, Session& session, size_t worker)>;

    /// Packs what the samples give. They are the session's inputs, row by row.
    using Measure =
        std::function<void(std::span<const size_t> samples, Session& session, size_t worker, Packer& result)>;

    /// With `oneByOne`, each sample is a unit of its own: for work that costs far more than a forward pass.
    SetRunner(const Study& study, const Control& control, bool oneByOne = false);

    size_t workers() const { return sessions_.size(); }
    Session& session(size_t worker);

    /// Shares the samples among the workers, and calls `visit` on the worker that ran each one.
    void forEachSample(std::span<const size_t> samples, const Visit& visit);

    /// Makes `units` of the samples and shares them. `take` unpacks what `measure` packed on any rank.
    void shareBatches(Units units, std::span<const size_t> samples, const Measure& measure,
                      const std::function<void(Unpacker&)>& take);
    CleanScores scoreClean();
    /// `forEachSample` on one worker, with the weights that its session has.
    void runOn(size_t worker, std::span<const size_t> samples, const Visit& visit);

    /// For results that the workers share.
    std::unique_lock<std::mutex> lock() { return std::unique_lock(resultMutex_); }

    /// The class that a sample is scored against: its label, or in a set without labels the clean
    /// prediction. None, and counted, where its label is missing.
    std::optional<int> referenceClass(size_t sample, std::span<const float> cleanLogits);

    /// What was left out, and whether `right` of `scored` is suspiciously low. Refuses if nothing was scored.
    Warnings finish(size_t right, size_t scored) const;

private:
    void loadBatches(size_t worker, std::span<const size_t> samples, const BatchVisit& visit);
    std::vector<std::span<const size_t>> cut(std::span<const size_t> samples, size_t workers) const;
    std::string packSkipped(std::span<const size_t> samples);
    void takeSkipped(Unpacker skipped);

    const Study& study_;
    const Control& control_;
    int64_t batch_;
    std::vector<std::unique_ptr<Session>> sessions_;
    std::vector<std::vector<float>> pixels_;
    std::mutex resultMutex_;

    std::mutex skipMutex_;
    std::map<size_t, std::string> unreadable_;
    std::set<size_t> unlabelled_;
};

} // namespace jostle
