#pragma once

#include "document/document.h"

#include <QImage>

/// The part of opening files that a worker does, and the requests that it is given.
namespace jostle {

/// What the document is asked to open.
struct Load {
    StudyRequest request;
    Document::Setup setup;
    std::shared_ptr<const Study> lender; ///< It lends its network.
    bool sameFiles = false;
    bool imagesAreOptional = false; ///< They were open before, and may not suit the new model.
    QImage picture;                 ///< This is first written to the request's data path.
    std::shared_ptr<Project> project;
    bool isConfirmed = false; ///< The choices about the model are remembered once it has opened with them.
    /// This is opened instead if the new model turns out to be weights alone. It puts them into the open
    /// model.
    std::optional<StudyRequest> asWeights;

    /// Whether the lender, with other hardware, is all that is asked for.
    bool changesOnlyHardware() const;
};

/// What a worker has made of that.
struct Loaded {
    bool asRemembered = false;
    std::shared_ptr<const Study> study;
    EpsScales epsScales;
    Scale noiseScale;
    std::optional<View> view;
    std::shared_ptr<Project> project;
    bool changedSinceStored = false;
    bool onlyHardwareChanged = false; ///< The sliders then keep their ranges, which are not filled in here.
};

Loaded openFiles(Load load, const Control& control);

/// The sliders have this range while there is nothing to estimate one from.
Scale placeholderScale();

/// Keeps the data for another model, unless that is a sample which brings its own.
StudyRequest withModel(const StudyRequest& current, const std::string& model);
StudyRequest withWeights(StudyRequest request, const std::string& weights);
/// Also forgets all that was stated about the earlier data.
void setData(StudyRequest& request, std::vector<std::string> paths);

} // namespace jostle
