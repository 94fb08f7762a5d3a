#include "experiments/grid/attack_noise_grid.h"

#include "experiments/common/eps_sweep.h"
#include "experiments/common/perturber.h"
#include "io/text.h"
#include "study/set_runner.h"

#include <algorithm>

namespace jostle {
namespace {

/// One sample of a chunk. A blind attacker's images serve every weight set.
struct Subject {
    size_t sample;
    Goal goal;
    std::vector<std::vector<float>> images; ///< The original, then one for each ε.
    bool gradientFailed = false;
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
                ? plannedSize("chunk", study_.samples.store->capacity(), control_)
                : budget / (sizeof(float) * study_.classifier.input().count() * (eps_.size() + 1)) + 1;
        reporter_.during([&] {
            clean_ = runner_.scoreClean();
            // Small chunks first sketch the map, unless every chunk would repeat an ascent.
            size_t size = request_.noise.model().draw == nullptr ? capacity : 8;
            for (size_t at = 0; at < clean_.samples.size(); at += size, size *= 4) {
                size = std::min({size, capacity, clean_.samples.size() - at});
                sweep(fmt::format("{} from {}", size, at), std::span(clean_.samples).subspan(at, size));
            }
        });
        AccuracyMap map = snapshot();
        map.done = 1;
        map.warnings = clean_.warnings;
        append(map.warnings, adaptationWarnings(study_, request_.attack));
        if (notFinite_ > 0)
            map.warnings.push_back(overflowWarning(notFinite_));
        if (gradientFailed_)
            map.warnings.push_back(zeroGradientWarning(fmt::format("some {}s", study_.samples.noun())));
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

    std::vector<Subject> prepare(const std::string& chunk, std::span<const size_t> samples) {
        for (size_t worker = 0; worker < workers_.size(); ++worker)
            runner_.session(worker).setWeights(study_.network().weights());
        std::vector<Subject> subjects;
        runner_.forEachSample(samples, [&](size_t sample, const Session& session, size_t row, size_t) {
            Subject subject{sample,
                            goalFor(study_, sample, session.prediction(row), request_.attack.allHeads),
                            {study_.samples.image(sample).pixels}};
            const auto lock = runner_.lock();
            subjects.push_back(std::move(subject));
        });
        std::ranges::sort(subjects, {}, &Subject::sample);
        if (!request_.attackerSeesNoise)
            attackBlindly(chunk, subjects);
        return subjects;
    }

    void attackBlindly(const std::string& chunk, std::vector<Subject>& subjects) {
        const auto compute = [&](size_t unit, size_t worker) {
            const Subject& subject = subjects[unit];
            std::optional<Attacker>& attacker = workers_[worker].attacker;
            if (!attacker)
                attacker.emplace(study_, 1, request_.attack.precision);
            Search& search = attacker->begin(
                {std::make_shared<const Image>(study_.samples.image(subject.sample)), request_.attack,
                 subject.goal, attackKey(study_, request_.seed, subject.sample)});
            std::vector<float> image(study_.classifier.input().count());
            Packer result;
            for (const double eps : eps_) {
                search.run(eps, image, checkpoint_);
                result.add(image);
            }
            return result.add(static_cast<uint8_t>(attacker->victim().gradientFailed())).release();
        };
        const auto take = [&](size_t unit, const std::string& bytes) {
            Unpacker result(bytes);
            for (size_t step = 0; step < eps_.size(); ++step)
                subjects[unit]
                    .images.emplace_back(result.takeList<float>())
                    .resize(study_.classifier.input().count());
            subjects[unit].gradientFailed = result.take<uint8_t>() != 0;
        };
        share({.name = "attacks on " + chunk,
               .list = firstUnits(subjects.size()),
               .threads = study_.threads,
               .compute = compute,
               .take = take,
               .bulky = true},
              control_);
    }

    /// Adds to `held`, which counts the original and then each ε. Returns the outputs that weren't finite.
    size_t score(std::span<const Subject> subjects, Session& session, EpsSweep* attack,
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

    std::string measureCell(std::span<const Subject> subjects, size_t trial, double level, size_t index) {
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
        const size_t notFinite = subjects.empty() ? 0
                                                  : score(subjects, runner_.session(index),
                                                          worker.sweep ? &*worker.sweep : nullptr, held);
        const bool gradientFailed = std::ranges::any_of(subjects, &Subject::gradientFailed);
        return Packer()
            .add(subjects.size())
            .add(held)
            .add(notFinite)
            .add(static_cast<uint8_t>(gradientFailed))
            .release();
    }

    void sweep(const std::string& chunk, std::span<const size_t> samples) {
        const size_t columns = request_.levels.size();
        const size_t cells = trials_ * columns;
        // A slow attack takes few samples to a unit, unless each unit would repeat an ascent.
        const bool isSlow = request_.attackerSeesNoise && request_.noise.model().draw != nullptr &&
                            attackNamed(request_.attack.name).kind != Attack::Kind::OneStep;
        const size_t slice = isSlow ? 4 : samples.size();
        const auto trialOf = [&](size_t unit) { return unit % cells / columns; };
        const auto levelOf = [&](size_t unit) { return request_.levels[unit % columns]; };
        std::vector<Subject> subjects;
        Units units{"weights on " + chunk, firstUnits(cells * ((samples.size() + slice - 1) / slice)),
                    study_.threads};
        // With the noise off, all trials are the first.
        std::erase_if(units.list, [&](size_t unit) { return levelOf(unit) == 0 && trialOf(unit) > 0; });
        units.prepare = [&] { subjects = prepare(chunk, samples); };
        units.compute = [&](size_t unit, size_t worker) {
            const auto rest = std::span(subjects).subspan(std::min(unit / cells * slice, subjects.size()));
            return measureCell(rest.first(std::min(slice, rest.size())), trialOf(unit), levelOf(unit),
                               worker);
        };
        units.take = [&](size_t unit, const std::string& bytes) {
            Unpacker result(bytes);
            const auto scored = result.take<size_t>();
            const auto held = result.takeList<size_t>();
            const size_t trial = trialOf(unit);
            for (size_t row = 0; row < request_.eps.size(); ++row) {
                const auto step =
                    static_cast<size_t>(std::ranges::upper_bound(eps_, request_.eps[row]) - eps_.begin());
                for (size_t each = trial; each < (levelOf(unit) == 0 ? trials_ : trial + 1); ++each)
                    counts_.add(row, unit % columns, each, held.at(step), scored);
            }
            notFinite_ += result.take<size_t>();
            gradientFailed_ = result.take<uint8_t>() != 0 || gradientFailed_;
            reporter_.progress();
        };
        share(units, control_);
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
    GridKind::validate(study, request);
    return Grid(study, request, control, observer).run();
}

} // namespace jostle
