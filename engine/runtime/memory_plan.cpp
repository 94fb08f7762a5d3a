#include "runtime/memory_plan.h"

#include "core/memory.h"

#include <limits>
#include <map>
#include <new>

namespace jostle {
namespace {

constexpr size_t alignment = 64;
constexpr size_t forever = std::numeric_limits<size_t>::max();

class Arena {
public:
    /// Takes the lowest gap that fits, and returns its offset.
    size_t take(size_t bytes) {
        bytes = (bytes / alignment + 1) * alignment;
        size_t offset = 0;
        for (const auto& [start, size] : taken_) {
            if (start - offset >= bytes)
                break;
            offset = start + size;
        }
        taken_[offset] = bytes;
        peak_ = std::max(peak_, offset + bytes);
        return offset;
    }

    void release(size_t offset) { taken_.erase(offset); }
    size_t peak() const { return peak_; }

private:
    std::map<size_t, size_t> taken_;
    size_t peak_ = 0;
};

std::vector<BufferId> touchedBy(const Step& step) {
    std::vector<BufferId> buffers = step.writes;
    buffers.insert(buffers.end(), step.reads.begin(), step.reads.end());
    return buffers;
}

std::vector<size_t> lastUses(const Program& program, const std::vector<const Step*>& steps) {
    std::vector<size_t> lastUse(program.buffers.size(), 0);
    std::vector<bool> fromForward(program.buffers.size(), false);
    for (size_t time = 0; time < steps.size(); ++time) {
        const bool forward = time < program.forwardSteps.size();
        for (const BufferId buffer : touchedBy(*steps[time])) {
            fromForward[buffer] = fromForward[buffer] || forward;
            lastUse[buffer] = !forward && fromForward[buffer] ? forever : time;
        }
    }
    lastUse[program.input.buffer] = forever;
    for (const auto* values : {&program.outputs, &program.outputGradients})
        for (const Value& value : *values)
            lastUse[value.buffer] = forever;
    for (const std::optional<Value>& gradient : program.weightGradients)
        if (gradient)
            lastUse[gradient->buffer] = forever;
    for (const auto* value : {&program.inputGradient, &program.watched, &program.watchedGradient})
        if (*value)
            lastUse[(*value)->buffer] = forever;
    for (const auto* named : {&program.feeds, &program.taps})
        for (const auto& [name, value] : *named)
            lastUse[value.buffer] = forever;
    return lastUse;
}

} // namespace

MemoryPlan planMemory(const Program& program) {
    std::vector<const Step*> steps;
    for (const auto* pass : {&program.forwardSteps, &program.backwardSteps})
        for (const Step& step : *pass)
            steps.push_back(&step);
    const std::vector<size_t> lastUse = lastUses(program, steps);

    MemoryPlan plan{.offsets = std::vector<size_t>(program.buffers.size(), 0),
                    .firstUse = std::vector<size_t>(program.buffers.size(), forever),
                    .lastUse = lastUse};
    Arena arena;
    std::vector<bool> live(program.buffers.size(), false);
    const auto place = [&](BufferId buffer) {
        if (!live[buffer] && !program.buffers[buffer].constant) {
            plan.offsets[buffer] = arena.take(program.buffers[buffer].bytes);
            live[buffer] = true;
        }
    };
    place(program.input.buffer);
    for (const auto& [name, feed] : program.feeds)
        place(feed.buffer);
    for (const Value& gradient : program.outputGradients)
        place(gradient.buffer);

    for (size_t time = 0; time < steps.size(); ++time) {
        const Step& step = *steps[time];
        if (const auto old = step.mayOverwrite; old && live[*old] && lastUse[*old] == time) {
            plan.offsets[step.writes.front()] = plan.offsets[*old];
            live[step.writes.front()] = true;
            live[*old] = false;
        }
        for (const BufferId buffer : step.writes) {
            place(buffer);
            plan.firstUse[buffer] = std::min(plan.firstUse[buffer], time);
        }
        for (const BufferId buffer : touchedBy(step)) {
            if (live[buffer] && lastUse[buffer] == time) {
                arena.release(plan.offsets[buffer]);
                live[buffer] = false;
            }
        }
    }
    plan.bytes = arena.peak();
    return plan;
}

std::shared_ptr<std::byte> allocateBlock(size_t bytes) {
    requireMemory(static_cast<double>(bytes), "Running the model");
    return {static_cast<std::byte*>(::operator new(bytes + alignment, std::align_val_t{alignment})),
            [](std::byte* block) { ::operator delete(block, std::align_val_t{alignment}); }};
}

} // namespace jostle
