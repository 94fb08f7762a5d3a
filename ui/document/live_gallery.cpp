#include "document/live_gallery.h"

#include "core/text.h"
#include "figures/feature_bars.h"
#include "figures/theme.h"

#include <algorithm>

namespace jostle {
namespace {

/// The longest side at which all pictures fit the budget.
int pictureSide(size_t samples) {
    constexpr double budget = 192 << 20;
    return static_cast<int>(
        std::clamp(std::sqrt(budget / (6.0 * static_cast<double>(samples))), 16.0, 128.0));
}

QImage smallPicture(const Study& study, const Image& image, int side) {
    QImage picture = samplePicture(image, study.samples.areFeatures);
    if (std::max(picture.width(), picture.height()) > side)
        picture = picture.scaled(picture.size().scaled(side, side, Qt::KeepAspectRatio).expandedTo({1, 1}),
                                 Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    return picture.convertToFormat(QImage::Format_RGB888);
}

} // namespace

void LiveGallery::forget(bool) {
    request_.reset();
    pairs_.clear();
    warnings_.clear();
}

void LiveGallery::refresh() {
    const ComparisonRequest& view = document_.view().comparison;
    const GalleryRequest wanted{view.attack, view.eps, view.seed};
    if (request_ == wanted)
        return;
    if (isWatched()) {
        request_ = wanted;
        restart();
    } else if (request_) {
        forget(true);
        settle(State::Empty);
    }
}

void LiveGallery::restart() {
    stale_ = true;
    warnings_.clear();
    start([this, study = document_.study(), request = *request_](const JobContext& context) {
        const int side = pictureSide(study->samples.size());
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
                    Pair pair{entryOf(*study, result), smallPicture(*study, *result.original, side),
                              smallPicture(*study, *result.adversarial, side)};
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
