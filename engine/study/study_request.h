#pragma once

#include "data/data_reading.h"
#include "data/images/fit.h"
#include "formats/model_file.h"
#include "study/hardware.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace jostle {

/// Which model and data to open, and how to read them. Whatever is left out is worked out from the files.
/// `fieldsOf` says what each member means.
struct StudyRequest {
    std::string model = "sample:fashion";
    std::string head;
    std::string classesFile;
    bool loneLogit = false;
    std::optional<ImageSize> inputSize;
    std::string inputNode;
    std::vector<std::string> outputNodes;
    std::optional<int64_t> step;

    std::string preprocess;
    std::vector<double> mean;
    std::vector<double> deviation;
    std::optional<Resize> resize;
    double cropFraction = 1;

    /// The list is empty for a sample model that brings its own data. The window may open several images.
    std::vector<std::string> data;
    std::vector<std::string> labelColumns;
    std::optional<int> labelOffset;
    /// This maps a label, as the set spells it, to a class of the chosen head. An empty class leaves it out.
    std::map<std::string, std::string> labelClasses;
    std::string clientColumn;
    bool clientFolders = false;
    std::string bounds;
    size_t offset = 0;
    std::optional<size_t> limit;
    bool dropUnfitLabels = false;

    std::string activation;
    std::string classNames;
    std::string inputLayout;
    std::string channels;
    std::string interpolation;
    std::string folderOrder;
    DataReading reading;
    std::optional<size_t> sample;
    std::optional<uint64_t> sampleSeed;

    std::string weights;
    std::string weightsKey;
    std::string architecture;

    Hardware hardware;

    int threads = 0; ///< With 0, all cores are used.
    size_t cacheBytes = size_t{512} << 20;

    bool operator==(const StudyRequest&) const = default;
};

struct Field;
std::vector<Field> fieldsOf(StudyRequest& request);

/// Returns those of its fields that belong to the machine, which are not stored.
std::vector<Field> machineFieldsOf(StudyRequest& request);

} // namespace jostle
