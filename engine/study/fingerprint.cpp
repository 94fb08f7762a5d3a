#include "study/fingerprint.h"

#include "core/threads.h"
#include "io/digest.h"
#include "io/files.h"
#include "io/text.h"

#include <fmt/ranges.h>

#include <filesystem>
#include <set>

namespace jostle {
namespace {

uint64_t digestOfFile(const std::string& path, const Control& control) {
    constexpr uint64_t piece = 16 << 20;
    Digest digest;
    for (uint64_t offset = 0;; offset += piece) {
        control.checkpoint();
        const std::string bytes = readFile(path, offset, piece);
        digest.add(bytes);
        if (bytes.size() < piece)
            return digest.value();
    }
}

Digest digestOfSamples(const SampleSource& source, size_t first, size_t count, int threads,
                       const Control& control) {
    std::vector<Digest> samples(count);
    forEachUnit(count, threads, [&](size_t sample, size_t) {
        control.checkpoint();
        // The name keys an attack's draws.
        Digest& digest = samples[sample].add(fileName(source.name(first + sample)));
        try {
            if (const std::string path = source.path(first + sample); !path.empty())
                digest.add(digestOfFile(path, control));
            else
                digest.add(source.read(first + sample).pixels);
        } catch (const InputError&) {
            digest.add("unreadable");
        }
    });
    Digest all;
    for (const Digest& digest : samples)
        all.add(digest.value());
    return all;
}

std::map<std::string, std::string> readingOf(const Study& study) {
    const Preprocessing& scaling = study.classifier.preprocessing;
    std::map<std::string, std::string> reading{
        {"preprocessing", fmt::format("mean {}, std {}, {}, {}", fmt::join(scaling.mean, " "),
                                      fmt::join(scaling.deviation, " "), scaling.blueFirst ? "bgr" : "rgb",
                                      scaling.bounded ? "bounded" : "unbounded")},
        {"input", fmt::format("{}", fmt::join(study.classifier.input().shape, " "))},
        {"head", fmt::format("{}, {} classes", study.head().name, study.head().classCount())}};
    const SampleSet& set = study.samples;
    if (!set.store)
        return reading;
    const Fit& fit = set.store->fit();
    reading["resizing"] = fit.resize == Resize::Crop ? fmt::format("crop {}", fit.cropFraction) : "stretch";
    if (fit.interpolation == Interpolation::Bicubic)
        reading["resizing"] += ", bicubic";
    if (fit.squashes)
        reading["resizing"] += ", squashed";
    if (fit.offset != CropOffset::Exact)
        reading["resizing"] += ", at whole pixels";
    reading["bounds"] = Digest().add(set.lows).add(set.highs).hex();
    Digest labels;
    for (size_t head = 0; head < set.labels.size(); ++head)
        for (size_t sample = 0; sample < set.size(); ++sample)
            if (const std::optional<float> label = set.label(head, sample))
                labels.add(head).add(sample).add(std::span(&*label, 1));
    reading["labels"] = labels.hex();
    return reading;
}

} // namespace

std::string hashOfFile(const std::string& path, const Control& control) {
    return Digest().add(digestOfFile(path, control)).hex();
}

std::string hashOfModel(const ModelFile& file, const Control& control) {
    std::set<std::filesystem::path> paths(file.dataFiles.begin(), file.dataFiles.end());
    // They state the preprocessing.
    for (const char* config : {"config.json", "preprocessor_config.json"})
        if (!file.dataFiles.empty())
            paths.insert(std::filesystem::path(file.dataFiles.back()).replace_filename(config));
    std::set<uint64_t> files;
    for (const std::filesystem::path& path : paths)
        if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored))
            files.insert(digestOfFile(path, control));
    Digest digest;
    for (const uint64_t each : files)
        digest.add(each);
    return digest.hex();
}

Fingerprint fingerprintOf(const Study& study, const Control& control) {
    Fingerprint print{.model = study.modelHash, .classes = study.classesHash, .reading = readingOf(study)};
    if (const SampleSet& set = study.samples; set.store) {
        Digest digest = digestOfSamples(set.store->source(), set.first, set.size(), study.threads, control);
        for (const LabelColumn& column : *set.columns)
            for (size_t sample = 0; sample < set.size(); ++sample)
                digest.add(column.cells[set.first + sample]);
        print.data = digest.hex();
    }
    return print;
}

Warnings changesSince(const Fingerprint& stored, const Fingerprint& now, const StudyRequest& request) {
    Warnings warnings;
    const auto compare = [&](std::string Fingerprint::* part, const char* code, const std::string& subject) {
        if (!(stored.*part).empty() && stored.*part != now.*part)
            warnings.push_back({code, subject + " has changed since the experiment was saved."});
    };
    compare(&Fingerprint::model, "model-changed", "The model " + modelTitle(request));
    compare(&Fingerprint::classes, "classes-changed", "The class list " + fileName(request.classesFile));
    compare(&Fingerprint::data, "data-changed",
            request.data.size() == 1 ? "The data in " + fileName(request.data.front()) : "The data");
    compare(&Fingerprint::test, "test-data-changed", "The test data");
    std::vector<std::string> others;
    for (const auto& [name, value] : stored.reading)
        if (now.reading.contains(name) && now.reading.at(name) != value)
            others.push_back(name);
    if (warnings.empty() && !others.empty())
        warnings.push_back(
            {"reading-changed",
             fmt::format("The stored results were computed with other settings of: {}.", join(others))});
    return warnings;
}

std::string hashOfSamples(const SampleSource& source, const std::vector<Labels>& labels, int threads,
                          const Control& control) {
    Digest digest = digestOfSamples(source, 0, source.size(), threads, control);
    for (const Labels& ofHead : labels)
        digest.add(ofHead);
    return digest.hex();
}

} // namespace jostle
