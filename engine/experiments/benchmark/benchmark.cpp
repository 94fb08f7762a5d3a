#include "experiments/benchmark/benchmark.h"

#include "attacks/victim.h"
#include "core/random.h"
#include "core/stopwatch.h"
#include "core/threads.h"
#include "study/statistics.h"

#include <cmath>

namespace jostle {
namespace {

/// One worker's session, and the whole job from pixels to logits or to the pixels' gradient.
class TimedPass {
public:
    TimedPass(const Study& study, const PlanOptions& options)
        : session_(study.classifier, options), head_(study.headIndex), differentiate_(options.inputGradient),
          pixels_(study.classifier.input().count()), gradient_(pixels_.size()), slopes_(study.head().width) {
        RandomKey(0).fillSymmetric(pixels_);
        for (float& pixel : pixels_)
            pixel = std::abs(pixel);
        RandomKey(1).fillSymmetric(slopes_);
        run();
    }

    void run() {
        for (size_t row = 0; row < session_.batch(); ++row)
            session_.setInput(row, pixels_);
        session_.forward();
        if (differentiate_)
            session_.backward(head_, slopes_, gradient_);
    }

    Executor& executor() { return session_.executor(); }

private:
    Session session_;
    size_t head_;
    bool differentiate_;
    std::vector<float> pixels_;
    std::vector<float> gradient_;
    std::vector<float> slopes_;
};

template <class Work>
double medianMilliseconds(double seconds, const Control& control, Work work) {
    constexpr size_t fewest = 3;
    std::vector<double> times;
    for (const Stopwatch total; times.size() < fewest || total.seconds() < seconds;) {
        control.checkpoint();
        const Stopwatch watch;
        work();
        times.push_back(watch.milliseconds());
    }
    return medianOf(times);
}

double timeOne(const Study& study, PlanOptions options, double seconds, const Control& control) {
    options.threads = study.network().threadsForOneSample(study.threads);
    TimedPass pass(study, options);
    return medianMilliseconds(seconds, control, [&] { pass.run(); });
}

double timeStream(const Study& study, const PlanOptions& options, double seconds, const Control& control) {
    std::vector<std::unique_ptr<TimedPass>> passes;
    passes.reserve(static_cast<size_t>(study.threads));
    for (int worker = 0; worker < study.threads; ++worker)
        passes.push_back(std::make_unique<TimedPass>(study, options));
    // Rounds long enough that starting threads and the last, lone unit don't count.
    const double once = medianMilliseconds(0, control, [&] { passes[0]->run(); });
    const size_t units = passes.size() * static_cast<size_t>(std::max(8.0, 200 * seconds / once));
    const double round = medianMilliseconds(seconds, control, [&] {
        forEachUnit(units, study.threads, [&](size_t, size_t worker) {
            control.checkpoint();
            passes[worker]->run();
        });
    });
    return round / static_cast<double>(units) / static_cast<double>(options.batch);
}

} // namespace

Timings measureSpeed(const Study& study, Precision precision, double seconds, const Control& control) {
    const PlanOptions gradient{.inputGradient = true, .precision = precision};
    return {timeOne(study, {}, seconds, control), timeOne(study, gradient, seconds, control),
            timeStream(study, {.batch = study.network().streamBatch()}, seconds, control),
            timeStream(study, gradient, seconds, control)};
}

std::vector<StepTime> profileGradient(const Study& study, Precision precision) {
    constexpr int repeats = 21;
    return TimedPass(study, {.inputGradient = true, .precision = precision}).executor().profile(repeats);
}

} // namespace jostle
