#pragma once

#include "runtime/plan.h"

#include <span>

namespace jostle {

struct StepTime {
    std::string name;
    double milliseconds;
};

/// The memory to run a plan in. One thread uses it at a time.
class Executor {
public:
    Executor(std::shared_ptr<const Plan> plan, std::shared_ptr<const Binding> binding);

    void bind(std::shared_ptr<const Binding> binding);
    const std::shared_ptr<const Binding>& binding() const { return binding_; }
    const Plan& plan() const { return *plan_; }

    std::span<float> input() { return span(plan_->program().input); }
    std::span<float> feed(const std::string& name) { return span(plan_->program().feeds.at(name)); }
    std::span<const float> tap(const std::string& name) const { return span(plan_->program().taps.at(name)); }
    void forward() { run(forward_); }
    std::span<const float> output(size_t index) const { return span(plan_->program().outputs[index]); }

    /// Runs a part of the forward pass. `end` may lie past the last step.
    void forward(size_t begin, size_t end);
    /// Call this just before `step` runs. It keeps all that the steps from there on read, so that they can
    /// run again after `restore`.
    void save(size_t step);
    void restore();

    /// Runs the backward pass once every output's gradient is filled in. One forward pass serves any number
    /// of these.
    void backward() { run(backward_); }
    std::span<float> outputGradient(size_t index) { return span(plan_->program().outputGradients[index]); }
    std::span<const float> inputGradient() const { return span(*plan_->program().inputGradient); }

    /// The result is empty if the weight's gradient is always zero.
    std::span<const float> weightGradient(size_t weight) const;
    std::span<const float> watched() const { return span(*plan_->program().watched); }
    std::span<const float> watchedGradient() const { return span(*plan_->program().watchedGradient); }

    /// The median time of each step of both passes.
    std::vector<StepTime> profile(int repeats);

private:
    std::span<float> span(const Value& value) const;
    void run(std::span<Kernel> kernels);

    std::shared_ptr<const Plan> plan_;
    std::shared_ptr<const Binding> binding_;
    std::shared_ptr<std::byte> arena_;
    std::vector<std::byte*> pointers_;
    std::vector<Kernel> forward_;
    std::vector<Kernel> backward_;
    std::vector<BufferId> savedBuffers_;
    std::vector<std::byte> saved_;
};

} // namespace jostle
