#include "runtime/live_binding.h"

#include "core/threads.h"

#include <algorithm>

namespace jostle {

LiveBinding::LiveBinding(std::shared_ptr<const Plan> plan, const WeightSet& weights,
                         const std::vector<float*>& changing)
    : plan_(std::move(plan)), binding_(std::make_shared<Binding>()) {
    const Program& program = plan_->program();
    binding_->weights = weights;
    for (const Buffer& buffer : program.buffers) {
        std::shared_ptr<std::byte>& block = binding_->constants.emplace_back();
        if (buffer.weight && changing[*buffer.weight] != nullptr)
            block = {std::shared_ptr<void>(), reinterpret_cast<std::byte*>(changing[*buffer.weight])};
        else if (buffer.weight || buffer.literal)
            block = viewOf(buffer.weight ? weights[*buffer.weight] : buffer.literal);
        else if (buffer.constant)
            block = allocateBlock(buffer.bytes);
        pointers_.push_back(block.get());
    }

    const ThreadScope scope(plan_->threads());
    for (const Step& step : program.bindSteps) {
        Kernel kernel = step.kernel;
        if (std::ranges::any_of(program.buffers[step.writes.front()].sources,
                                [&](size_t weight) { return changing[weight] != nullptr; }))
            kernels_.push_back(std::move(kernel));
        else
            kernel({pointers_.data()});
    }
}

void LiveBinding::refresh() {
    const ThreadScope scope(plan_->threads());
    for (Kernel& kernel : kernels_)
        kernel({pointers_.data()});
}

} // namespace jostle
