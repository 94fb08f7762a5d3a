#include "exports/saved_model.h"

#include "io/files.h"
#include "model/metadata.h"
#include "study/source_files.h"

namespace jostle {

void checkModelPath(const Study& study, const std::string& path) {
    protectSources(study, path);
    if (fileExtension(path) != ".onnx")
        refuse("Can't write {}: a model is saved as .onnx.", fileName(path));
}

void saveModel(const Study& study, const WeightSet& weights, const std::string& path) {
    checkModelPath(study, path);
    writeFile(path, encodeClassifier(study.classifier, weights, study.preprocessingIsGuessed()));
}

void saveTrained(const TrainingJob& job, const WeightSet& weights, const std::string& path) {
    checkModelPath(job.study(), path);
    writeFile(path, encodeClassifier(job.context.classifier, weights, false));
}

} // namespace jostle
