#include "document/live_gallery.h"

#include "figures/part_plots.h"
#include "io/text.h"

#include <algorithm>

namespace jostle {
namespace {

constexpr double shownPairsBudget = 192 << 20;

} // namespace

void LiveGallery::forget(bool) {
    request_.reset();
    pairs_.clear();
    warnings_.clear();
}

void LiveGallery::refresh() {
    const ComparisonRequest& view = document_.view().comparison;
    GalleryRequest wanted{view.attack, view.eps, view.seed};
    const Part* stored = storedFor(wanted);
    if (stored != nullptr)
        wanted = std::get<GalleryRequest>(stored->question);
    if (request_ == wanted)
        return;
    if (isWatched() && stored != nullptr && stored->answer.index() > 0) {
        request_ = wanted;
        unpack(std::get<Gallery>(stored->answer));
    } else if (isWatched()) {
        request_ = wanted;
        restart();
    } else if (request_) {
        forget(true);
        settle(State::Empty);
    }
}

void LiveGallery::unpack(const Gallery& gallery) {
    stale_ = isStored_ = true;
    warnings_ = gallery.warnings;
    start([this, gallery](const JobContext& context) {
        std::vector<Pair> pairs;
        for (const GalleryPair& pair : gallery.pairs) {
            auto [original, adversarial] = unpackPair(pair.picture);
            pairs.push_back({pair.entry, std::move(original), std::move(adversarial)});
        }
        context.deliver([this, pairs] { take(pairs); });
        if (gallery.done < 1)
            throw Stopped();
    });
}

std::vector<Part> LiveGallery::parts() const {
    if (!request_ || isStored_)
        return unstartedPart();
    return partOf(*request_, stale_ || pairs_.empty()
                                 ? Answer()
                                 : Gallery{{}, state() == State::Done ? 1 : done(), warnings_});
}

void LiveGallery::restart() {
    stale_ = true;
    isStored_ = false;
    warnings_.clear();
    start([this, study = document_.study(), request = *request_](const JobContext& context) {
        std::mutex mutex;
        std::vector<Pair> waiting;
        Stopwatch sinceSent;
        double interval = 0.03;
        const auto send = [&] {
            context.deliver([this, more = std::exchange(waiting, {})] { take(more); });
            sinceSent.restart();
            interval = 0.25;
        };
        try {
            const Warnings warnings =
                compareEach(*study, request, context.control, [&](Explorer&, const Comparison& result) {
                    Pair pair{entryOf(*study, result),
                              galleryPicture(*study, *result.original, shownPairsBudget),
                              galleryPicture(*study, *result.adversarial, shownPairsBudget)};
                    const std::scoped_lock lock(mutex);
                    waiting.push_back(std::move(pair));
                    if (sinceSent.seconds() > interval)
                        send();
                });
            context.deliver([this, warnings] { warnings_ = warnings; });
        } catch (...) {
            send();
            throw;
        }
        send();
    });
}

void LiveGallery::take(const std::vector<Pair>& more) {
    if (std::exchange(stale_, false))
        pairs_.clear();
    shown_ = *request_;
    pairs_.insert(pairs_.end(), more.begin(), more.end());
    Q_EMIT changed();
}

std::vector<GalleryEntry> LiveGallery::entries() const {
    std::vector<GalleryEntry> all;
    all.reserve(pairs_.size());
    for (const Pair& pair : pairs_)
        all.push_back(pair.entry);
    return all;
}

double LiveGallery::done() const {
    return stale_
               ? 0
               : static_cast<double>(pairs_.size()) / static_cast<double>(document_.study()->samples.size());
}

QString LiveGallery::progressText() const {
    return QString("Gallery: %1 of %2")
        .arg(stale_ ? 0 : pairs_.size())
        .arg(qt(counted(document_.study()->samples.size(), document_.study()->samples.noun())));
}

} // namespace jostle
