#pragma once

#include "core/control.h"
#include "experiments/sample_set.h"
#include "model/classifier.h"

namespace jostle {

/// What the user asks for. Whatever is left out is worked out from the files.
struct StudyRequest {
    std::string model = "sample:fashion";
    std::string head;
    std::string classesFile;
    bool loneLogit = false; ///< A single raw output is a yes-or-no logit, not a regression.
    std::optional<ImageSize> inputSize;
    // Of a TensorFlow graph.
    std::string inputNode;
    std::vector<std::string> outputNodes;
    std::optional<int64_t> step;

    std::string preprocess;
    std::vector<double> mean;
    std::vector<double> deviation;
    std::optional<Resize> resize;
    double cropFraction = 1;

    /// See `openDataset`; also "sample:fashion", or a file of features. A sample model brings its own data.
    std::vector<std::string> data;
    std::vector<std::string> labelColumns; ///< "NAME" or "HEAD=NAME".
    std::optional<int> labelOffset;
    /// For the chosen head: the class of a label as the set spells it, where the match is wrong. An empty one
    /// leaves the label out.
    std::map<std::string, std::string> labelClasses;
    std::string clientColumn;   ///< Holds neither labels nor a feature.
    bool clientFolders = false; ///< The data is a folder with one set for each client.
    std::string
        bounds; ///< Of features under attack: "LOW,HIGH", or "data" for each one's range in its table.
    size_t offset = 0;
    std::optional<size_t> limit;

    /// Go on without labels that don't fit the model, with a warning, instead of refusing.
    bool dropUnfitLabels = false;

    int threads = 0; ///< 0 is all cores.
    size_t cacheBytes = size_t{512} << 20;

    bool operator==(const StudyRequest&) const = default;
};

/// A classifier and its samples, ready for experiments. It never changes, so threads share it.
struct Study {
    enum class Origin { User, Metadata, Labels, Convention, SavedGuess };

    StudyRequest request;
    Classifier classifier;
    Origin preprocessingOrigin = Origin::User;
    size_t headIndex = 0;
    SampleSet samples;
    int threads = 1;
    Warnings warnings;
    /// Of the files as they were read, which may since have been written over.
    std::string modelHash;
    std::string classesHash;
    uint64_t serial = 0; ///< Tells one opening of the same files from another.

    const Head& head() const { return classifier.heads[headIndex]; }
    const Network& network() const { return *classifier.network; }
    bool isLabelled() const { return samples.isLabelled(headIndex); }
    bool preprocessingIsGuessed() const { return preprocessingOrigin >= Origin::Labels; }

    /// For experiments that need them: these refuse, and say what to do.
    void requireSamples() const;
    void requireClasses() const;
};

/// `previous` lends its network if the model and its size are the same.
Study openStudy(const StudyRequest& request, const Control& control = {}, const Study* previous = nullptr);

/// The same classifier on other samples, whose labels are read as those of `base` were.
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
/// The file of a sample model.
std::string samplePath(const std::string& name);
bool isSampleName(const std::string& name);

/// Whether it names a model, and not images.
bool namesAModel(const std::string& path);
/// "Fashion CNN", or the file's name.
std::string modelTitle(const std::string& model);

} // namespace jostle
