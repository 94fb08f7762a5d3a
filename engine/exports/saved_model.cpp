#include "exports/saved_model.h"

#include "formats/state_dict.h"
#include "io/files.h"
#include "io/text.h"
#include "model/metadata.h"
#include "study/source_files.h"

namespace jostle {
namespace {

/// The tensors that the model's file had, with these values in place of the network's.
StateDict asStateDict(const Network& network, const WeightSet& weights) {
    const ModelFile& stored = network.stored();
    StateDict state;
    for (size_t index = 0; index < stored.weights.size(); ++index)
        if (const std::string& name = stored.graph.weights[index].name; stored.tensorNames.contains(name))
            state[name] = stored.weights[index];
    std::vector<std::string> nameless;
    for (size_t index = 0; index < weights.size(); ++index) {
        const std::string& name = network.graph().weights[index].name;
        if (state.contains(name))
            state[name] = weights[index];
        else if (weights[index]->values != network.weights()[index]->values)
            nameless.push_back(name);
    }
    if (!nameless.empty())
        refuse("These have changed, but are not among the tensors of the model's file: {}. Save it as .onnx.",
               joinSome(nameless));
    return state;
}

std::string encodeModel(const Classifier& classifier, const WeightSet& weights, bool preprocessingIsGuessed,
                        const std::string& path) {
    if (fileExtension(path) == ".safetensors")
        return encodeSafetensors(asStateDict(*classifier.network, weights));
    return encodeClassifier(classifier, weights, preprocessingIsGuessed);
}

} // namespace

void checkModelPath(const Study& study, const std::string& path) {
    protectSources(study, path);
    if (fileExtension(path) != ".onnx" && fileExtension(path) != ".safetensors")
        refuse("Can't write {}: a model is saved as .onnx or .safetensors.", fileName(path));
    const Hardware& hardware = study.request.hardware;
    if (hardware.activationNoise > 0)
        refuse("A saved model can't draw activation noise (--activation-noise). Turn that off to save it.");
    if (hardware.activationBits && fileExtension(path) == ".safetensors")
        refuse("A file of tensors can't round activations (--activation-bits). Save the model as .onnx.");
}

void saveModel(const Study& study, const WeightSet& weights, const std::string& path) {
    checkModelPath(study, path);
    const bool isStateDict = fileExtension(path) == ".safetensors";
    Classifier classifier = study.classifier;
    // The tensors that the hardware has changed are told by comparing them with the loaded ones.
    if (isStateDict)
        classifier.network = study.loadedNetwork();
    writeFile(path, encodeModel(classifier, weights, study.preprocessingIsGuessed(), path));
}

void saveTrained(const TrainingJob& job, const WeightSet& weights, const std::string& path) {
    checkModelPath(job.study(), path);
    writeFile(path, encodeModel(job.context.classifier, weights, false, path));
}

} // namespace jostle
