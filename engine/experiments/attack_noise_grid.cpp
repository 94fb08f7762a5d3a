#include "core/parallel.h"
#include "core/text.h"
#include "experiments/accuracy_map.h"
#include "experiments/eps_sweep.h"
#include "experiments/perturber.h"
#include "experiments/set_runner.h"

#include <algorithm>

namespace jostle {
namespace {

/// One sample of a chunk. A blind attacker's images serve every weight set.
struct Subject {
    size_t sample;
    Goal goal;
    std::vector<std::vector<float>> images; ///< The original, then one for each ε.
};

class Grid {
public:
    Grid(const Study& study, const GridRequest& request, const Control& control,
         const Observer<AccuracyMap>& observer)
        : study_(study), request_(request), checkpoint_([&control](double) { control.checkpoint(); }),
          control_(control), eps_(positiveAscending(request.eps)),
          trials_(request.noise.distinctTrials(request.trials)), runner_(study, control),
          workers_(runner_.workers()), counts_(request.eps.size(), request.levels.size(), trials_),
          reporter_(observer, [this] { return snapshot(); }) {}

    AccuracyMap run() {
        constexpr size_t budget = size_t{128} << 20;
        const size_t capacity =
            request_.attackerSeesNoise
                ? study_.samples.store->capacity()
                : budget / (sizeof(float) * study_.classifier.input().count() * (eps_.size() + 1)) + 1;
        reporter_.during([&] {
            clean_ = runner_.scoreClean();
            // Small chunks first sketch the map, unless every chunk would repeat an ascent.
            size_t size = request_.noise.model().draw == nullptr ? capacity : 8;
            for (size_t at = 0; at < clean_.samples.size(); at += size, size *= 4) {
                size = std::min({size, capacity, clean_.samples.size() - at});
                sweep(prepare(std::span(clean_.samples).subspan(at, size)));
            }
        });
        AccuracyMap map = snapshot();
        map.done = 1;
        map.warnings = clean_.warnings;
        append(map.warnings, adaptationWarnings(study_, request_.attack));
        if (notFinite_ > 0)
            map.warnings.push_back(overflowWarning(notFinite_));
        if (gradientFailed_)
            map.warnings.push_back(zeroGradientWarning("some images"));
        return map;
    }

private:
    struct Worker {
        std::optional<Attacker> attacker;
        std::optional<EpsSweep> sweep;
        std::optional<Perturber> perturber;
    };

    AccuracyMap snapshot() const {
        return counts_.snapshot(clean_.accuracy,
                                static_cast<double>(request_.eps.size() * request_.levels.size() * trials_ *
                                                    clean_.samples.size()));
    }

    std::vector<Subject> prepare(std::span<const size_t> samples) {
        for (size_t worker = 0; worker < workers_.size(); ++worker)
            runner_.session(worker).setWeights(study_.network().weights());
        std::vector<Subject> subjects;
        runner_.forEachSample(samples, [&](size_t sample, const Session& session, size_t row, size_t worker) {
            const auto original = std::make_shared<const Image>(study_.samples.image(sample));
            Subject subject{sample,
                            goalFor(study_, sample, session.prediction(row), request_.attack.allHeads),
                            {original->pixels}};
            std::optional<Attacker>& attacker = workers_[worker].attacker;
            if (!request_.attackerSeesNoise) {
                if (!attacker)
                    attacker.emplace(study_, 1, request_.attack.precision);
                Search& search = attacker->begin(
                    {original, request_.attack, subject.goal, attackKey(study_, request_.seed, sample)});
                for (const double eps : eps_)
                    search.run(eps, subject.images.emplace_back(original->pixels.size()), checkpoint_);
            }
            const auto lock = runner_.lock();
            gradientFailed_ = gradientFailed_ || (attacker && attacker->victim().gradientFailed());
            subjects.push_back(std::move(subject));
        });
        return subjects;
    }

    /// Adds to `held`, which counts the original and then each ε. Returns the outputs that weren't finite.
    size_t score(const std::vector<Subject>& subjects, Session& session, EpsSweep* attack,
                 std::vector<size_t>& held) const {
        size_t notFinite = 0;
        std::vector<const Subject*> right;
        for (size_t image = 0; image < subjects.front().images.size(); ++image) {
            const size_t total = image == 0 ? subjects.size() : right.size();
            for (size_t first = 0; first < total; first += session.batch()) {
                control_.checkpoint();
                const auto subjectAt = [&](size_t row) {
                    return image == 0 ? &subjects[first + row] : right[first + row];
                };
                const size_t rows = std::min(session.batch(), total - first);
                for (size_t row = 0; row < rows; ++row)
                    session.setInput(row, subjectAt(row)->images[image]);
                session.forward();
                for (size_t row = 0; row < rows; ++row) {
                    const Subject* subject = subjectAt(row);
                    const int predicted = study_.head().predictedClass(session.logits(study_.headIndex, row));
                    notFinite += predicted < 0 ? 1 : 0;
                    if (image == 0 && predicted == clean_.classes[subject->sample])
                        right.push_back(subject);
                    else if (image > 0 &&
                             !subject->goal.isMetBy(study_.classifier.heads, session.prediction(row)))
                        ++held[image];
                }
            }
        }
        held[0] = right.size();
        for (size_t i = 0; i < right.size() && attack != nullptr; ++i) {
            const std::vector<bool> holds = attack->run(right[i]->sample, right[i]->goal, false).holds;
            for (size_t step = 0; step < holds.size(); ++step)
                held[step + 1] += holds[step] ? 1 : 0;
        }
        return notFinite;
    }

    void sweep(const std::vector<Subject>& subjects) {
        const size_t columns = request_.levels.size();
        forEachUnit(subjects.empty() ? 0 : trials_ * columns, study_.threads, [&](size_t unit, size_t index) {
            const size_t trial = unit / columns;
            const double level = request_.levels[unit % columns];
            if (level == 0 && trial > 0)
                return;
            Worker& worker = workers_[index];
            if (!worker.perturber || !worker.perturber->isFor(request_.noise, request_.seed, trial))
                worker.perturber.emplace(study_, request_.noise, request_.seed, trial);
            const WeightSet weights = worker.perturber->at(level, checkpoint_);
            const bool mayOverflow = measureChange(study_.network().weights(), weights).mayOverflow();
            runner_.session(index).setWeights(weights, mayOverflow);
            if (request_.attackerSeesNoise && !worker.sweep)
                worker.sweep.emplace(study_, request_.attack, eps_, request_.seed, control_);
            if (worker.sweep)
                worker.sweep->setWeights(weights, mayOverflow);
            std::vector<size_t> held(eps_.size() + 1, 0);
            const size_t notFinite =
                score(subjects, runner_.session(index), worker.sweep ? &*worker.sweep : nullptr, held);

            const auto lock = runner_.lock();
            for (size_t row = 0; row < request_.eps.size(); ++row) {
                const auto step =
                    static_cast<size_t>(std::ranges::upper_bound(eps_, request_.eps[row]) - eps_.begin());
                for (size_t each = trial; each < (level == 0 ? trials_ : trial + 1); ++each)
                    counts_.add(row, unit % columns, each, held[step], subjects.size());
            }
            notFinite_ += notFinite;
            reporter_.progress();
        });
    }

    const Study& study_;
    const GridRequest& request_;
    StepHook checkpoint_;
    const Control& control_;
    std::vector<double> eps_;
    size_t trials_;
    SetRunner runner_;
    std::vector<Worker> workers_;
    CleanScores clean_;
    MapCounts counts_;
    size_t notFinite_ = 0;
    bool gradientFailed_ = false;
    Reporter<AccuracyMap> reporter_;
};

} // namespace

AccuracyMap attackNoiseGrid(const Study& study, const GridRequest& request, const Control& control,
                            const Observer<AccuracyMap>& observer) {
    study.requireClasses();
    checkNoise(study, request.noise, request.levels, request.trials);
    request.attack.allSettings();
    for (const double eps : request.eps)
        checkEps(eps, request.attack.norm, study.classifier.preprocessing.bounded);
    return Grid(study, request, control, observer).run();
}

} // namespace jostle
