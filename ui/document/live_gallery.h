#pragma once

#include "document/live_job.h"
#include "experiments/gallery.h"

#include <QImage>

namespace jostle {

/// The whole set under the current attack and ε.
class LiveGallery : public LiveJob {
    Q_OBJECT

public:
    struct Pair {
        GalleryEntry entry;
        QImage original;
        QImage adversarial;
    };

    explicit LiveGallery(Document& document) : LiveJob(document, false) {}

    /// The last setting's stay until the first of the next arrive.
    const std::vector<Pair>& pairs() const { return pairs_; }
    /// What `pairs` show.
    const GalleryRequest& shownRequest() const { return shown_; }
    std::vector<GalleryEntry> entries() const;

    double done() const override;
    QString progressText() const override;
    Warnings warnings() const override { return warnings_; }
    void restart() override;
    /// A gallery that was computed here comes without its pairs, whose pictures take time to pack.
    std::vector<Part> parts() const override;

private:
    void refresh() override;
    void forget(bool sameFiles) override;
    void unpack(const Gallery& gallery);
    void take(const std::vector<Pair>& more);

    std::optional<GalleryRequest> request_;
    GalleryRequest shown_;
    std::vector<Pair> pairs_;
    bool stale_ = false;
    bool isStored_ = false;
    Warnings warnings_;
};

} // namespace jostle
