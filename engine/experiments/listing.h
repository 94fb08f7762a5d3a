#pragma once

#include "study/study.h"

namespace jostle {

/// How a kept run is drawn and listed. This much can be changed without touching its numbers.
struct Look {
    size_t colour = 0; ///< This counts through the theme's colours, and also picks the marker.
    size_t line = 0;   ///< The first style of line is solid.
    bool isHidden = false;
    bool isPinned = true; ///< It is also drawn on the plots of the other pages.

    bool operator==(const Look&) const = default;
};

/// What a kept run needs in order to be shown and compared without its study.
struct Listing {
    Look look;
    std::string modelName; ///< A queue's name for the model, which tells it from the others of that queue.
    std::string noun = "sample"; ///< This is "image" or "row", where that is known.
    std::string sampleNames;     ///< This is a digest, which is empty where the samples are not known.

    bool operator==(const Listing&) const = default;
};

Listing listingOf(const Study& study);

/// Names the data of a request, also where a sample model or a model from the hub brings its own.
std::vector<std::string> dataPathsOf(const StudyRequest& request);

template <class Io>
void storedKeys(Io& io, Listing& listing) {
    io("colour", listing.look.colour);
    io("line", listing.look.line);
    io("hidden", listing.look.isHidden);
    io("pinned", listing.look.isPinned);
    io("model_name", listing.modelName);
    io("noun", listing.noun);
    io("sample_names", listing.sampleNames);
}

} // namespace jostle
