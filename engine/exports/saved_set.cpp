#include "exports/saved_set.h"

#include "data/tables/csv.h"
#include "io/files.h"
#include "io/text.h"
#include "study/set_record.h"

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <numeric>

namespace fs = std::filesystem;

namespace jostle {
namespace {

/// Numbered, since sources in different folders can share a name, and plain enough for any table.
std::string fileNameFor(const Study& study, size_t sample, const std::string& extension) {
    constexpr size_t longest = 60;
    std::string stem = fs::path(study.samples.name(sample)).stem().string().substr(0, longest);
    std::ranges::replace_if(
        stem, [](unsigned char letter) { return letter > 127 || std::isalnum(letter) == 0; }, '-');
    return fmt::format("{:05}-{}{}", study.samples.first + sample, stem, extension);
}

/// Spells a label so that it reads back as the same, whatever other labels the set has.
std::string spellLabel(const Head& head, float label) {
    if (!head.labelSets)
        return fmt::format("{}", label);
    std::string text;
    for (size_t index = 0; index < head.width; ++index)
        if (head.labelSets->has(static_cast<int>(label), index))
            text += fmt::format("{}|", index);
    return text.empty() ? "|" : text;
}

} // namespace

void checkSetFolder(const std::string& folder) {
    std::error_code ignored;
    if (fs::exists(folder, ignored) && !(fs::is_directory(folder, ignored) && fs::is_empty(folder, ignored)))
        refuse("{} exists and is not an empty folder. Choose a new name for the set.", folder);
    fs::path first = folder;
    if (fs::exists(first, ignored))
        first /= "labels.csv";
    // The folders on the way are made with the set, so the first of them is what must be possible.
    while (first.has_parent_path() && (!first.has_filename() || !fs::exists(first.parent_path(), ignored)))
        first = first.parent_path();
    requireWritable(first);
}

void checkAdversarialSet(const Study& study, const std::string& extension, const ExportOptions& options) {
    if (study.samples.areFeatures)
        refuse("An adversarial set is a folder of images, and these samples are rows of features.");
    checkAdversarialFormat(study, "the set as " + extension, options);
    if (!options.sourceSize)
        return;
    std::vector<size_t> samples(study.samples.size());
    std::iota(samples.begin(), samples.end(), 0);
    checkRoomForSources(study, samples, static_cast<size_t>(study.threads));
}

SavedSet saveAdversarialSet(const Study& study, const GalleryRequest& request, const std::string& folder,
                            const std::string& extension, ExportOptions options, const Control& control,
                            const ComparisonVisit& onSaved) {
    checkAdversarialSet(study, extension, options);
    checkCorruptedSize(request.corruption, options);
    checkSetFolder(folder);
    if (std::error_code error; !fs::create_directories(folder, error) && error)
        refuse("Can't make the folder {}: {}.", folder, error.message());
    options.suggestEps = false;

    const std::vector<Head>& heads = study.classifier.heads;
    std::vector<std::string> header{"file", "label"};
    std::vector<size_t> ownColumns;
    for (size_t head = 0; head < heads.size() && heads.size() > 1; ++head) {
        ownColumns.push_back(head);
        header.push_back(heads[head].name);
    }
    header.insert(header.end(), {"source", "fooled", "linf", "l2"});
    const bool isSparse = request.attack.norm->isSparse();
    if (isSparse)
        header.insert(header.end(), {"l1", "l0"});

    std::mutex mutex;
    std::map<size_t, std::string> rows;
    SavedSet set;
    size_t undone = 0;
    const auto save = [&](Explorer& explorer, const Comparison& comparison) {
        const size_t sample = comparison.request.sample;
        const std::string name = fileNameFor(study, sample, extension);
        const SavedImage saved = saveAdversarial(explorer, comparison, folder + "/" + name, options, control);
        const std::string chosen = spellLabel(study.head(), static_cast<float>(comparison.label()));
        std::vector<std::string> row{name, chosen};
        for (const size_t head : ownColumns) {
            const std::optional<float> label = study.samples.label(head, sample);
            if (head == study.headIndex)
                row.push_back(chosen);
            else
                row.push_back(label ? spellLabel(heads[head], *label) : "");
        }
        row.insert(row.end(),
                   {study.samples.name(sample), saved.success ? "yes" : "no",
                    fmt::format("{:.6g}", saved.distance.linf), fmt::format("{:.6g}", saved.distance.l2)});
        if (isSparse)
            row.insert(row.end(),
                       {fmt::format("{:.6g}", saved.distance.l1), std::to_string(saved.distance.l0)});

        const std::scoped_lock lock(mutex);
        rows[sample] = formatCsvRow(row);
        set.successes += saved.success ? 1 : 0;
        undone += saved.undone ? 1 : 0;
        for (const Warning& warning : saved.warnings)
            if (warning.code != "lost-on-saving")
                append(set.warnings, {warning});
        set.largestLinf = std::max(set.largestLinf, saved.distance.linf);
        set.largestL2 = std::max(set.largestL2, saved.distance.l2);
        set.largestL1 = std::max(set.largestL1, saved.distance.l1);
        set.largestL0 = std::max(set.largestL0, saved.distance.l0);
        if (onSaved)
            onSaved(explorer, comparison);
    };
    const auto writeLabels = [&] {
        std::string text = formatCsvRow(header);
        for (const auto& [sample, row] : rows)
            text += row;
        writeFile(folder + "/labels.csv", text);
        writeSetRecord(study, folder);
    };
    try {
        const Warnings aboutTheAttack = compareEach(study, request, control, save);
        append(set.warnings, aboutTheAttack);
    } catch (const std::exception&) {
        writeLabels();
        throw;
    }
    writeLabels();
    set.images = rows.size();
    if (undone > 0)
        set.warnings.push_back(
            {"lost-on-saving", fmt::format("For {}, the attack succeeded but no stored image "
                                           "within ε was found that does.",
                                           counted(undone, "image"))});
    return set;
}

} // namespace jostle
