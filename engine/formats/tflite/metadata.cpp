#include "formats/tflite/metadata.h"

#include "formats/sidecars.h"
#include "io/archive.h"
#include "io/text.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace jostle::tflite {
namespace {

void warnOfUnusedPart(std::string_view part, std::string_view reason, ModelFile& model) {
    model.warnings.push_back(
        {"metadata-unused",
         fmt::format("The model's metadata has {}, which Jostle doesn't use. {}", part, reason)});
}

/// The metadata states a mean and a deviation in levels of 0..255.
std::string sharesOfWhite(const flatbuffers::Vector<float>* levels) {
    if (levels == nullptr || (levels->size() != 1 && levels->size() != 3))
        refuse("Its normalisation needs one number, or three.");
    std::vector<double> shares;
    for (const float level : *levels)
        shares.push_back(level / 255.0);
    return fmt::format("{:.8g}", fmt::join(shares, ","));
}

void noteInput(const FlatFile& file, const schema::TensorMetadata& stated, ModelFile& model) {
    const schema::Tensor& input = file.tensor(integersIn(file.graph().inputs()).at(0));
    const bool isImage =
        stated.content() != nullptr && stated.content()->properties_as_ImageProperties() != nullptr;
    for (const schema::ProcessUnit* unit : tablesIn(stated.process_units())) {
        const schema::NormalizationOptions* options = unit->options_as_NormalizationOptions();
        if (options == nullptr || !isImage) {
            warnOfUnusedPart("a step that prepares the input", "Prepare the data in the same way.", model);
            continue;
        }
        const std::string mean = sharesOfWhite(options->mean());
        const std::string deviation = sharesOfWhite(options->deviation());
        // The support library gives an integer model an image's bytes as they are, whatever is stated here.
        if (!holdsFloats(input)) {
            warnOfUnusedPart(
                "a normalisation for its input of whole numbers",
                fmt::format("If the float model had it, give --mean {} --std {}.", mean, deviation), model);
            continue;
        }
        model.metadata["jostle.mean"] = mean;
        model.metadata["jostle.std"] = deviation;
    }
}

/// The labels lie in a zip file behind the model. The first list is the one in the default language.
std::vector<std::string> packedLabels(const std::string& path, const schema::TensorMetadata& stated) {
    const std::vector<const schema::AssociatedFile*> files = tablesIn(stated.associated_files());
    const auto labels = std::ranges::find(files, schema::AssociatedFileType::TENSOR_AXIS_LABELS,
                                          &schema::AssociatedFile::type);
    if (labels == files.end())
        return {};
    const Archive archive(path);
    if (!archive.isOpen())
        refuse("Its labels are missing, so the file may be cut short.");
    const std::string text = archive.read(flatbuffers::GetString((*labels)->name()));
    std::vector<std::string> names;
    for (const std::string& line : split(text, '\n'))
        names.emplace_back(trim(line));
    while (!names.empty() && names.back().empty())
        names.pop_back();
    return names;
}

void noteOutput(const std::string& path, const schema::TensorMetadata& stated, ModelFile& model) {
    if (!tablesIn(stated.process_units()).empty())
        warnOfUnusedPart("a calibration or a threshold", "The scores are the model's own.", model);
    const std::vector<std::string> names = packedLabels(path, stated);
    if (names.empty())
        return;
    if (model.outputNames.size() == 1)
        formats::noteClassNames(names, model);
    else
        warnOfUnusedPart("class names for one of several outputs",
                         "Unzip the model's file, and give them with --classes.", model);
}

void noteStated(const FlatFile& file, const std::string& bytes, const std::string& path, ModelFile& model) {
    flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    if (!verifier.VerifyBuffer<schema::ModelMetadata>("M001"))
        refuse("It is damaged.");
    const schema::SubGraphMetadata& graph =
        tableAt(flatbuffers::GetRoot<schema::ModelMetadata>(bytes.data())->subgraphs(), 0);
    if (!tablesIn(graph.inputs()).empty())
        noteInput(file, tableAt(graph.inputs(), 0), model);
    const std::vector<const schema::TensorMetadata*> outputs = tablesIn(graph.outputs());
    if (outputs.size() > integersIn(file.graph().outputs()).size())
        refuse("It describes more outputs than the model has.");
    for (const schema::TensorMetadata* output : outputs)
        noteOutput(path, *output, model);
}

} // namespace

void noteMetadata(const FlatFile& file, const std::string& path, ModelFile& model) {
    const std::vector<const schema::Metadata*> entries = tablesIn(file.model().metadata());
    const auto found = std::ranges::find_if(entries, [](const schema::Metadata* entry) {
        return flatbuffers::GetString(entry->name()) == "TFLITE_METADATA";
    });
    if (found == entries.end())
        return;
    try {
        // The copy is aligned, as a flat buffer must be.
        noteStated(file, std::string(file.bytesOf((*found)->buffer())), path, model);
    } catch (const InputError& error) {
        warnOfUnusedPart("a part that can't be read", error.what(), model);
    }
}

} // namespace jostle::tflite
