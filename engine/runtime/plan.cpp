#include "runtime/plan.h"

#include "core/threads.h"

#include <algorithm>

namespace jostle {

std::shared_ptr<std::byte> viewOf(const TensorPtr& tensor) {
    // Steps only read weights and literals, so handing them a mutable pointer is safe.
    return {tensor, reinterpret_cast<std::byte*>(const_cast<float*>(tensor->values.data()))};
}

Plan::Plan(Program program, int threads)
    : program_(std::move(program)), memory_(planMemory(program_)), threads_(threads),
      readByPasses_(program_.buffers.size(), false) {
    for (const auto* pass : {&program_.forwardSteps, &program_.backwardSteps})
        for (const Step& step : *pass)
            for (const BufferId buffer : step.reads)
                readByPasses_[buffer] = program_.buffers[buffer].constant;
}

size_t Plan::firstStepUsing(size_t weight) const {
    const auto first = std::ranges::find_if(program_.forwardSteps, [&](const Step& step) {
        return std::ranges::any_of(step.reads, [&](BufferId buffer) {
            return std::ranges::binary_search(program_.buffers[buffer].sources, weight);
        });
    });
    return static_cast<size_t>(first - program_.forwardSteps.begin());
}

std::shared_ptr<const Binding> Plan::bind(const WeightSet& weights, const Binding* previous,
                                          BlockPool* pool) const {
    const size_t count = program_.buffers.size();
    auto binding =
        std::make_shared<Binding>(Binding{weights, std::vector<std::shared_ptr<std::byte>>(count)});
    auto& blocks = binding->constants;
    const auto unchanged = [&](size_t weight) { return weights[weight] == previous->weights[weight]; };
    for (BufferId id = 0; id < count; ++id) {
        const Buffer& buffer = program_.buffers[id];
        if (buffer.weight || buffer.literal)
            blocks[id] = viewOf(buffer.weight ? weights[*buffer.weight] : buffer.literal);
        else if (previous != nullptr && std::ranges::all_of(buffer.sources, unchanged))
            blocks[id] = previous->constants[id];
    }

    // Walk back from what the passes read, to find the steps to run and where each temporary ends.
    const auto& steps = program_.bindSteps;
    std::vector<bool> needed = readByPasses_;
    std::vector<bool> runs(steps.size(), false);
    std::vector<std::vector<BufferId>> endsAt(steps.size());
    std::vector<size_t> lastWrite(count, 0);
    for (size_t time = steps.size(); time-- > 0;) {
        const BufferId output = steps[time].writes.front();
        runs[time] = needed[output] && !blocks[output];
        lastWrite[output] = std::max(lastWrite[output], time);
        if (!runs[time])
            continue;
        for (const auto* buffers : {&steps[time].reads, &steps[time].writes}) {
            for (const BufferId buffer : *buffers) {
                if (!needed[buffer])
                    endsAt[time].push_back(buffer);
                needed[buffer] = true;
            }
        }
    }

    const ThreadScope scope(threads_);
    std::vector<std::byte*> pointers(count, nullptr);
    for (size_t time = 0; time < steps.size(); ++time) {
        if (!runs[time])
            continue;
        for (const auto* buffers : {&steps[time].reads, &steps[time].writes}) {
            for (const BufferId buffer : *buffers) {
                if (!blocks[buffer])
                    blocks[buffer] = allocateBlock(program_.buffers[buffer].bytes);
                pointers[buffer] = blocks[buffer].get();
            }
        }
        // A kernel may keep state, and the plan is shared between threads, so this runs a copy.
        const Kernel kernel = steps[time].kernel;
        kernel({pointers.data()});
        if (const BufferId output = steps[time].writes.front();
            pool != nullptr && readByPasses_[output] && lastWrite[output] == time)
            blocks[output] = pool->share(blocks[output], program_.buffers[output].bytes);
        for (const BufferId buffer : endsAt[time])
            blocks[buffer].reset();
    }
    return binding;
}

} // namespace jostle
