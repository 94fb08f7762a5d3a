#include "runtime/executor.h"

#include "core/crowding.h"
#include "core/stopwatch.h"
#include "core/threads.h"

#include <algorithm>
#include <cstring>

namespace jostle {

Executor::Executor(std::shared_ptr<const Plan> plan, std::shared_ptr<const Binding> binding)
    : plan_(std::move(plan)), arena_(allocateBlock(plan_->memory().bytes)) {
    // The rows of a batch that is not full are computed too; stray NaNs and denormals would slow them.
    std::memset(arena_.get(), 0, plan_->memory().bytes);
    for (const size_t offset : plan_->memory().offsets)
        pointers_.push_back(arena_.get() + offset);
    for (const Step& step : plan_->program().forwardSteps)
        forward_.push_back(step.kernel);
    for (const Step& step : plan_->program().backwardSteps)
        backward_.push_back(step.kernel);
    bind(std::move(binding));
}

void Executor::bind(std::shared_ptr<const Binding> binding) {
    binding_ = std::move(binding);
    for (BufferId buffer = 0; buffer < pointers_.size(); ++buffer)
        if (plan_->program().buffers[buffer].constant)
            pointers_[buffer] = binding_->constants[buffer].get();
}

std::span<float> Executor::span(const Value& value) const {
    return {Frame{pointers_.data()}[value], value.count()};
}

std::span<const float> Executor::weightGradient(size_t weight) const {
    const std::optional<Value>& gradient = plan_->program().weightGradients[weight];
    return gradient ? span(*gradient) : std::span<float>();
}

void Executor::forward(size_t begin, size_t end) {
    run(std::span(forward_).subspan(begin, std::min(end, forward_.size()) - begin));
}

void Executor::save(size_t step) {
    savedBuffers_.clear();
    saved_.clear();
    for (BufferId buffer = 0; buffer < pointers_.size(); ++buffer) {
        if (plan_->memory().firstUse[buffer] < step && step <= plan_->memory().lastUse[buffer]) {
            savedBuffers_.push_back(buffer);
            saved_.insert(saved_.end(), pointers_[buffer],
                          pointers_[buffer] + plan_->program().buffers[buffer].bytes);
        }
    }
}

void Executor::restore() {
    const std::byte* next = saved_.data();
    for (const BufferId buffer : savedBuffers_) {
        const size_t bytes = plan_->program().buffers[buffer].bytes;
        std::memcpy(pointers_[buffer], next, bytes);
        next += bytes;
    }
}

void Executor::run(std::span<Kernel> kernels) {
    const ThreadScope scope(plan_->threads());
    for (Kernel& kernel : kernels) {
        if (plan_->threads() > 1)
            adaptToCrowding();
        kernel({pointers_.data()});
    }
}

std::vector<StepTime> Executor::profile(int repeats) {
    const ThreadScope scope(plan_->threads());
    std::vector<std::vector<double>> samples(forward_.size() + backward_.size());
    for (int repeat = 0; repeat < repeats; ++repeat) {
        for (size_t i = 0; i < samples.size(); ++i) {
            Kernel& kernel = i < forward_.size() ? forward_[i] : backward_[i - forward_.size()];
            const Stopwatch watch;
            kernel({pointers_.data()});
            samples[i].push_back(watch.milliseconds());
        }
    }
    std::vector<StepTime> times;
    for (const auto* pass : {&plan_->program().forwardSteps, &plan_->program().backwardSteps}) {
        for (const Step& step : *pass) {
            std::vector<double>& own = samples[times.size()];
            std::ranges::sort(own);
            times.push_back({step.name, own[own.size() / 2]});
        }
    }
    return times;
}

} // namespace jostle
