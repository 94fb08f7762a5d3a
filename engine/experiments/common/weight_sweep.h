#pragma once

#include "experiments/common/curve.h"
#include "study/set_runner.h"

namespace jostle {

/// Scores summed over samples.
struct Tally {
    std::vector<double> sums; ///< There is one sum and one count for each head.
    std::vector<size_t> counts;
    double loss = 0; ///< This is the loss of the chosen head.
    size_t notFinite = 0;

    explicit Tally(size_t heads) : sums(heads, 0), counts(heads, 0) {}
    void add(const Tally& other);
};

/// Scores many weight sets, going through the samples in chunks that stay in the image cache.
class WeightSweep {
public:
    /// Called again for each chunk, on the worker that it names.
    using WeightMaker = std::function<WeightSet(size_t set, size_t worker)>;

    /// With a subject, the score is the probability of that image's class.
    WeightSweep(const Study& study, size_t sets, std::optional<CurveSubject> subject, const Control& control);

    size_t workers() const { return runner_.workers(); }
    /// With `quickStart`, the first chunks are small. `onProgress` may look at the results.
    void run(const WeightMaker& make, bool quickStart, const std::function<void()>& onProgress);

    // Once a chunk is finished, these leave out the chunk in hand, so that all are of the same samples.
    const Tally& clean() const { return finishedChunks_ ? finishedChunks_->clean : clean_; }
    const Tally& tally(size_t set) const {
        return finishedChunks_ ? finishedChunks_->tallies[set] : tallies_[set];
    }
    const WeightChange& change(size_t set) const { return changes_[set]; }
    double done() const { return static_cast<double>(finished_) / work_; }
    /// Returns how many samples have been scored by every set that has started.
    size_t samples() const;
    /// Makes the run count for each sample how many sets of each group get it right. The group of a set is
    /// its number modulo `groups`.
    void countBySample(size_t groups);
    /// These are meant for the end of the run. The scores are null if a journal of an older release lacked
    /// them.
    SampleScores cleanScores() const { return sharedScores(cleanScores_); }
    SampleScores scoresOfGroup(size_t group) const;
    Warnings warnings() const;

private:
    struct Scores {
        Tally clean;
        std::vector<Tally> tallies;
    };

    void score(Tally& tally, size_t sample, const Session& session, size_t row) const;
    void takeBySample(size_t set, Unpacker& result);
    std::vector<size_t> scoreClean(std::span<const size_t> samples);
    void sweep(const std::string& name, std::span<const size_t> samples, const WeightMaker& make,
               const std::function<void()>& onProgress);

    const Study& study_;
    const Control& control_;
    std::optional<CurveSubject> subject_;
    SetRunner runner_;
    Tally clean_;
    std::vector<Tally> tallies_;
    std::optional<Scores> finishedChunks_;
    std::vector<WeightChange> changes_;
    std::vector<int> references_;
    std::vector<float> cleanScores_;
    std::vector<std::vector<uint32_t>> rightCounts_; ///< They go by group, and then by sample.
    size_t finished_ = 0;
    double work_ = 1;
};

} // namespace jostle
