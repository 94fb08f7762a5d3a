#pragma once

#include "core/assumption.h"
#include "core/control.h"
#include "model/classifier.h"
#include "study/sample_set.h"
#include "study/study_request.h"

namespace jostle {

struct HardwareStages;

/// A classifier and its samples, ready for experiments. It never changes, so threads share it.
struct Study {
    /// Where the preprocessing comes from. The last three are guesses.
    enum class Origin { User, Metadata, Graph, Labels, Convention, SavedGuess };

    StudyRequest request;
    Classifier classifier;
    Origin preprocessingOrigin = Origin::User;
    size_t headIndex = 0;
    SampleSet samples;
    int threads = 1;
    Warnings warnings;
    Assumptions assumptions;
    /// These are the hashes of the files as they were read, which may since have been written over.
    std::string modelHash;
    std::string classesHash;
    uint64_t serial = 0;                 ///< This tells one opening of the same files from another.
    bool preprocessingIsFromSet = false; ///< An exported set states it, in place of the model's files.

    std::shared_ptr<const HardwareStages> stages; ///< These lead from the loaded network to the classifier's.

    const Head& head() const { return classifier.heads[headIndex]; }
    /// This has the request's hardware in it, and is the one that experiments run.
    const Network& network() const { return *classifier.network; }
    /// This is the network as its files have it.
    const std::shared_ptr<const Network>& loadedNetwork() const;
    /// Returns the class that stands in for a missing label, which is the loaded network's answer.
    /// `cleanLogits` are those of `network`, and spare a pass if there is no hardware.
    int ownAnswer(size_t sample, size_t head, std::span<const float> cleanLogits) const;
    bool isLabelled() const { return samples.isLabelled(headIndex); }
    bool preprocessingIsGuessed() const { return preprocessingOrigin >= Origin::Labels; }

    // These refuse a study that lacks what an experiment needs, and say what to do.
    void requireSamples() const;
    void requireClasses() const;
};

/// `previous` lends its network if the model and its size are the same.
Study openStudy(const StudyRequest& request, const Control& control = {}, const Study* previous = nullptr);

/// Opens the same classifier on other samples, whose labels are read as those of `base` were.
Study openBeside(const Study& base, const std::string& data);

/// The bundled images that the sample models were not tested on.
inline const std::string sampleTrainingData = "sample:fashion-train";

/// Bundled photos without labels, which a model from the hub opens on.
inline const std::string samplePhotos = "sample:photos";

struct SampleModel {
    std::string name; ///< "sample:fashion"
    std::string title;
};

const std::vector<SampleModel>& sampleModels();
/// Returns the file of a sample model.
std::string samplePath(const std::string& name);
bool isSampleName(const std::string& name);

/// Whether it names a model, and not images.
bool namesAModel(const std::string& path);
/// Returns a sample's title, such as "Fashion CNN", or else the file's name.
std::string modelTitle(const std::string& model);
/// The same with its file of weights and its hardware, as in "net.pt2 + epoch-3.pth with 2 rules".
std::string modelTitle(const StudyRequest& request);

} // namespace jostle
