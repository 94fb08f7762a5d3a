#include "experiments/common/weight_sweep.h"

#include "experiments/common/perturber.h"

#include <algorithm>

namespace jostle {

void Tally::add(const Tally& other) {
    for (size_t head = 0; head < sums.size(); ++head) {
        sums[head] += other.sums.at(head);
        counts[head] += other.counts.at(head);
    }
    loss += other.loss;
    notFinite += other.notFinite;
}

WeightSweep::WeightSweep(const Study& study, size_t sets, std::optional<CurveSubject> subject,
                         const Control& control)
    : study_(study), control_(control), subject_(std::move(subject)), runner_(study, control),
      clean_(study.classifier.heads.size()), tallies_(sets, clean_), changes_(sets),
      references_(study.samples.size()), cleanScores_(study.samples.size(), NAN) {}

void WeightSweep::countBySample(size_t groups) {
    rightCounts_.assign(groups, std::vector<uint32_t>(study_.samples.size()));
}

SampleScores WeightSweep::scoresOfGroup(size_t group) const {
    if (rightCounts_.empty())
        return nullptr;
    const size_t sets = tallies_.size() / rightCounts_.size();
    std::vector<float> scores = cleanScores_;
    for (size_t sample = 0; sample < scores.size(); ++sample)
        if (!std::isnan(scores[sample]))
            scores[sample] = static_cast<float>(rightCounts_[group][sample]) / static_cast<float>(sets);
    return sharedScores(std::move(scores));
}

/// A unit ends with the first of its samples and a bit for each from there on, unless an older release wrote
/// it.
void WeightSweep::takeBySample(size_t set, Unpacker& result) {
    if (result.atEnd())
        rightCounts_.clear();
    if (rightCounts_.empty())
        return;
    std::vector<uint32_t>& counts = rightCounts_[set % rightCounts_.size()];
    const auto first = result.take<size_t>();
    const std::vector<uint8_t> bits = result.takeList<uint8_t>();
    for (size_t place = 0; place < 8 * bits.size(); ++place)
        if ((bits[place / 8] >> place % 8 & 1) != 0)
            ++counts.at(first + place);
}

void WeightSweep::run(const WeightMaker& make, bool quickStart, const std::function<void()>& onProgress) {
    const std::vector<size_t> order = subject_ ? std::vector{subject_->sample} : study_.samples.spreadOrder();
    work_ = static_cast<double>(order.size() * (tallies_.size() + 1));
    const size_t capacity = plannedSize("chunk", study_.samples.store->capacity(), control_);
    // Each chunk pays for packing every weight set again, so they start small only on request.
    const auto affordable =
        static_cast<size_t>(std::clamp(1e9 / (study_.network().multiplyAdds() + 1), 8.0, 128.0));
    size_t size = quickStart ? affordable : capacity;
    // The window shows only finished chunks, so its chunks grow slowly. Journals name theirs by their sizes.
    const size_t growth = control_.scheduler() == nullptr ? 3 : 8;
    for (size_t at = 0; at < order.size(); at += size, size *= growth) {
        size = std::min({size, capacity, order.size() - at});
        sweep(fmt::format("weights on {} from {}", size, at), scoreClean(std::span(order).subspan(at, size)),
              make, onProgress);
        finishedChunks_ = {clean_, tallies_};
    }
}

void WeightSweep::score(Tally& tally, size_t sample, const Session& session, size_t row) const {
    for (size_t index = 0; index < study_.classifier.heads.size(); ++index) {
        const Head& head = study_.classifier.heads[index];
        const bool chosen = index == study_.headIndex;
        const std::optional<float> label =
            chosen ? std::optional<float>(references_[sample]) : study_.samples.label(index, sample);
        if (!label || head.classCount() == 0 || (subject_ && !chosen))
            continue;
        const std::span<const float> logits = session.logits(index, row);
        const int predicted = head.predictedClass(logits);
        if (subject_)
            tally.sums[index] += head.probabilities(logits)[static_cast<size_t>(*label)];
        else if (predicted == static_cast<int>(*label))
            tally.sums[index] += 1;
        ++tally.counts[index];
        if (chosen) {
            tally.loss += head.loss(logits, *label);
            tally.notFinite += predicted < 0 ? 1 : 0;
        }
    }
}

/// Returns the samples that can be scored.
std::vector<size_t> WeightSweep::scoreClean(std::span<const size_t> samples) {
    std::vector<size_t> scored;
    for (size_t worker = 0; worker < runner_.workers(); ++worker)
        runner_.session(worker).setWeights(study_.network().weights());
    runner_.forEachSample(samples, [&](size_t sample, const Session& session, size_t row, size_t) {
        const std::span<const float> logits = session.logits(study_.headIndex, row);
        std::optional<int> reference = subject_ ? subject_->label : std::nullopt;
        if (!reference)
            reference = runner_.referenceClass(sample, logits);
        if (!reference && subject_)
            reference = study_.ownAnswer(sample, study_.headIndex, logits);
        const auto lock = runner_.lock();
        ++finished_;
        if (reference) {
            references_[sample] = *reference;
            scored.push_back(sample);
            cleanScores_[sample] = study_.head().predictedClass(logits) == *reference ? 1 : 0;
            score(clean_, sample, session, row);
        }
    });
    std::ranges::sort(scored);
    return scored;
}

void WeightSweep::sweep(const std::string& name, std::span<const size_t> samples, const WeightMaker& make,
                        const std::function<void()>& onProgress) {
    // With few weight sets, the samples are split too, so that every core has work.
    const size_t parts = std::min(samples.size(), 1 + 2 * plannedWorkers(study_.threads, control_) /
                                                          std::max<size_t>(tallies_.size(), 1));
    const auto samplesOf = [&](size_t unit) {
        const size_t begin = samples.size() * (unit % parts) / parts;
        return samples.subspan(begin, samples.size() * (unit % parts + 1) / parts - begin);
    };
    const auto compute = [&](size_t unit, size_t worker) {
        const WeightSet weights = make(unit / parts, worker);
        const WeightChange change = measureChange(study_.network().weights(), weights);
        runner_.session(worker).setWeights(weights, change.mayOverflow());
        Tally tally(clean_.sums.size());
        const std::span<const size_t> own = samplesOf(unit);
        std::vector<uint8_t> rightBits((own.back() - own.front()) / 8 + 1);
        runner_.runOn(worker, own, [&](size_t sample, const Session& session, size_t row, size_t) {
            const double before = tally.sums[study_.headIndex];
            score(tally, sample, session, row);
            if (const size_t place = sample - own.front(); tally.sums[study_.headIndex] > before)
                rightBits[place / 8] |= static_cast<uint8_t>(1U << place % 8);
        });
        return Packer()
            .add(tally.sums)
            .add(tally.counts)
            .add(tally.loss)
            .add(tally.notFinite)
            .add(change)
            .add(own.front())
            .add(rightBits)
            .release();
    };
    const auto take = [&](size_t unit, const std::string& bytes) {
        Unpacker result(bytes);
        Tally tally(0);
        tally.sums = result.takeList<double>();
        tally.counts = result.takeList<size_t>();
        tally.loss = result.take<double>();
        tally.notFinite = result.take<size_t>();
        tallies_[unit / parts].add(tally);
        changes_[unit / parts] = result.take<WeightChange>();
        takeBySample(unit / parts, result);
        finished_ += samplesOf(unit).size();
        onProgress();
    };
    share({name, firstUnits(tallies_.size() * parts), study_.threads, compute, take}, control_);
}

size_t WeightSweep::samples() const {
    size_t fewest = clean().counts[study_.headIndex];
    for (const Tally& tally : tallies_)
        if (const size_t count = tally.counts[study_.headIndex]; count > 0)
            fewest = std::min(fewest, count);
    return fewest;
}

Warnings WeightSweep::warnings() const {
    Warnings warnings = runner_.finish(static_cast<size_t>(clean_.sums[study_.headIndex]), samples());
    if (subject_)
        warnings.clear();
    size_t notFinite = 0;
    for (const Tally& tally : tallies_)
        notFinite += tally.notFinite;
    if (notFinite > 0)
        warnings.push_back(overflowWarning(notFinite));
    if (!changes_.empty() && std::ranges::max(changes_, {}, &WeightChange::weights).weights == 0)
        warnings.push_back(
            {"no-change", "The noise changed no weight at any level. Raise it, or choose other tensors."});
    return warnings;
}

} // namespace jostle
