#include "study/set_runner.h"

#include "core/threads.h"
#include "io/text.h"
#include "model/untrained.h"
#include "study/statistics.h"

#include <algorithm>
#include <atomic>
#include <bit>

namespace jostle {

namespace {

SetRunner::BatchVisit rowByRow(const SetRunner::Visit& visit) {
    return [&visit](std::span<const size_t> samples, Session& session, size_t worker) {
        session.forward();
        for (size_t row = 0; row < samples.size(); ++row)
            visit(samples[row], session, row, worker);
    };
}

} // namespace

SetRunner::SetRunner(const Study& study, const Control& control, bool oneByOne)
    : study_(study), control_(control),
      batch_(std::min(oneByOne ? 1 : study.network().streamBatch(),
                      static_cast<int64_t>(std::bit_ceil(study.samples.size())))),
      sessions_(static_cast<size_t>(study.threads)), pixels_(sessions_.size()) {
    study.requireSamples();
}

Session& SetRunner::session(size_t worker) {
    if (!sessions_[worker])
        sessions_[worker] = std::make_unique<Session>(study_.classifier, PlanOptions{.batch = batch_});
    return *sessions_[worker];
}

void SetRunner::runOn(size_t worker, std::span<const size_t> samples, const Visit& visit) {
    loadBatches(worker, samples, rowByRow(visit));
}

void SetRunner::loadBatches(size_t worker, std::span<const size_t> samples, const BatchVisit& visit) {
    Session& own = session(worker);
    pixels_[worker].resize(study_.classifier.input().count());
    std::vector<size_t> rows;
    for (auto next = samples.begin(); next != samples.end();) {
        control_.checkpoint();
        for (rows.clear(); next != samples.end() && rows.size() < own.batch(); ++next) {
            try {
                study_.samples.readPixels(*next, pixels_[worker]);
                own.setInput(rows.size(), pixels_[worker]);
                rows.push_back(*next);
            } catch (const InputError& error) {
                const std::scoped_lock guard(skipMutex_);
                unreadable_[*next] = error.what();
            }
        }
        visit(rows, own, worker);
    }
}

void SetRunner::forEachSample(std::span<const size_t> samples, const Visit& visit) {
    const auto batches = cut(samples, workers());
    forEachUnit(batches.size(), study_.threads,
                [&](size_t unit, size_t worker) { runOn(worker, batches[unit], visit); });
}

CleanScores SetRunner::scoreClean() {
    CleanScores scores{study_.samples.spreadOrder(), std::vector<int>(study_.samples.size(), -1)};
    std::atomic<size_t> right = 0;
    forEachSample(scores.samples, [&](size_t sample, const Session& session, size_t row, size_t) {
        const std::span<const float> logits = session.logits(study_.headIndex, row);
        if (const std::optional<int> reference = referenceClass(sample, logits)) {
            scores.classes[sample] = *reference;
            right += study_.head().predictedClass(logits) == *reference ? 1 : 0;
        }
    });
    std::erase_if(scores.samples, [&](size_t sample) { return scores.classes[sample] < 0; });
    scores.warnings = finish(right, scores.samples.size());
    scores.accuracy = static_cast<double>(right) / static_cast<double>(scores.samples.size());
    return scores;
}

std::vector<std::span<const size_t>> SetRunner::cut(std::span<const size_t> samples, size_t workers) const {
    // The work that follows each sample can vary a hundredfold, so units shrink towards the end.
    std::vector<std::span<const size_t>> units;
    for (; !samples.empty(); samples = samples.subspan(units.back().size()))
        units.push_back(samples.first(
            std::clamp<size_t>(samples.size() / (4 * workers), 1, static_cast<size_t>(batch_))));
    return units;
}

void SetRunner::shareBatches(Units units, std::span<const size_t> samples, const Measure& measure,
                             const std::function<void(Unpacker&)>& take) {
    const auto batches = cut(samples, plannedWorkers(study_.threads, control_));
    if (!units.name.empty())
        units.name += fmt::format(" in batches of {}", batch_);
    units.list = firstUnits(batches.size());
    units.threads = study_.threads;
    units.compute = [&](size_t unit, size_t worker) {
        Packer result;
        loadBatches(worker, batches[unit], [&](std::span<const size_t> rows, Session& session, size_t) {
            measure(rows, session, worker, result);
        });
        return Packer().add(packSkipped(batches[unit])).add(result.release()).release();
    };
    units.take = [&](size_t, const std::string& bytes) {
        Unpacker parts(bytes);
        takeSkipped(Unpacker(parts.takeText()));
        for (Unpacker result(parts.takeText()); !result.atEnd();)
            take(result);
    };
    share(units, control_);
}

/// Each with why it can't be read, or with nothing if it lacks a label.
std::string SetRunner::packSkipped(std::span<const size_t> samples) {
    const std::scoped_lock guard(skipMutex_);
    Packer skipped;
    for (const size_t sample : samples)
        if (unreadable_.contains(sample) || unlabelled_.contains(sample))
            skipped.add(sample).add(unreadable_.contains(sample) ? unreadable_.at(sample) : std::string());
    return skipped.release();
}

void SetRunner::takeSkipped(Unpacker skipped) {
    const std::scoped_lock guard(skipMutex_);
    while (!skipped.atEnd()) {
        const auto sample = skipped.take<size_t>();
        const std::string_view cause = skipped.takeText();
        if (sample >= study_.samples.size())
            refuse("A stored result is for other data.");
        if (cause.empty())
            unlabelled_.insert(sample);
        else
            unreadable_[sample] = cause;
    }
}

std::optional<int> SetRunner::referenceClass(size_t sample, std::span<const float> cleanLogits) {
    if (!study_.isLabelled())
        return study_.ownAnswer(sample, study_.headIndex, cleanLogits);
    if (const auto label = study_.samples.label(study_.headIndex, sample))
        return static_cast<int>(*label);
    const std::scoped_lock guard(skipMutex_);
    unlabelled_.insert(sample);
    return std::nullopt;
}

Warnings SetRunner::finish(size_t right, size_t scored) const {
    if (scored == 0)
        throw InputError(unreadable_.empty() ? "None of these samples has a label."
                                             : unreadable_.begin()->second);
    Warnings warnings;
    std::vector<std::string> names;
    names.reserve(unreadable_.size());
    for (const auto& [sample, cause] : unreadable_)
        names.push_back(study_.samples.name(sample));
    if (!names.empty())
        warnings.push_back(
            {"unreadable-images", fmt::format("Left out {} that can't be read: {}.",
                                              counted(names.size(), "image"), joinSome(names, 5))});
    if (!unlabelled_.empty())
        warnings.push_back(
            {"missing-labels", fmt::format("Left out {} without a label.",
                                           counted(unlabelled_.size(), study_.samples.noun()))});
    if (!study_.isLabelled())
        warnings.push_back(
            {"unlabelled",
             "The samples have no labels, so they are scored against the model's own clean predictions."});

    constexpr size_t enoughToJudge = 20;
    const size_t classes = study_.head().classCount();
    // Hardware that ruins the model says nothing about the labels.
    if (study_.isLabelled() && !study_.request.hardware.isOn() && classes > 0 && scored >= enoughToJudge &&
        wilsonInterval(right, scored).low < 1.0 / static_cast<double>(classes) + 0.02) {
        std::string cause = fmt::format(
            "Unless the model has yet to learn, the labels or the preprocessing are probably wrong, or {}.",
            study_.samples.areFeatures ? "the columns are not in the model's order"
                                       : "the images are negatives (--invert) or transposed (--transpose)");
        if (looksUntrained(study_.network()))
            cause = "The weights look untrained, so train the model first.";
        warnings.push_back(
            {"chance-accuracy",
             fmt::format("Clean accuracy is {:.1f}%, near chance. {}",
                         100.0 * static_cast<double>(right) / static_cast<double>(scored), cause)});
    }
    return warnings;
}

} // namespace jostle
