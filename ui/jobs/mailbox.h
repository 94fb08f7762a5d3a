#pragma once

#include "jobs/worker.h"

#include <memory>
#include <mutex>
#include <optional>

namespace jostle {

/// Takes a job's results to the window. Where they come faster than the window can show them, it shows only
/// the newest.
template <class Result>
class Mailbox {
public:
    /// `show` runs on the window's thread. The context must outlive the mailbox.
    Mailbox(const JobContext& context, std::function<void(Result)> show)
        : context_(context), show_(std::move(show)) {}

    void post(Result result) {
        const std::scoped_lock lock(slot_->mutex);
        const bool isAnnounced = slot_->newest.has_value();
        slot_->newest = std::move(result);
        if (!isAnnounced)
            context_.deliver([slot = slot_, show = show_] { show(slot->take()); });
    }

private:
    struct Slot {
        std::mutex mutex;
        std::optional<Result> newest;

        Result take() {
            const std::scoped_lock lock(mutex);
            Result result = std::move(*newest);
            newest.reset();
            return result;
        }
    };

    const JobContext& context_;
    std::function<void(Result)> show_;
    std::shared_ptr<Slot> slot_ = std::make_shared<Slot>();
};

} // namespace jostle
