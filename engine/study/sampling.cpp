#include "study/sampling.h"

#include "core/random.h"
#include "data/sets/derived_sources.h"
#include "io/text.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace jostle {
namespace {

/// Returns indices into the whole source, in ascending order.
std::vector<size_t> drawIndices(const Study& study, size_t wanted) {
    const SampleSet& set = study.samples;
    const RandomKey key = RandomKey(study.request.sampleSeed.value_or(0)).with("sample");
    // Even steps through a list that is shuffled, and then sorted by label, give each class its share to
    // within one sample.
    std::vector<size_t> order = key.permutation(set.size());
    std::ranges::stable_sort(order, {}, [&](size_t sample) { return set.label(study.headIndex, sample); });
    const double step = static_cast<double>(set.size()) / static_cast<double>(wanted);
    const double start = key.with("start").uniform(0);
    std::vector<size_t> indices;
    indices.reserve(wanted);
    for (size_t drawn = 0; drawn < wanted; ++drawn) {
        const auto place = static_cast<size_t>((start + static_cast<double>(drawn)) * step);
        indices.push_back(set.first + order[std::min(place, order.size() - 1)]);
    }
    std::ranges::sort(indices);
    return indices;
}

} // namespace

void drawSample(Study& study) {
    SampleSet& set = study.samples;
    const size_t wanted = study.request.sample.value_or(set.size());
    if (wanted == 0)
        refuse("The sample must have at least 1.");
    if (wanted >= set.size())
        return;
    const std::vector<size_t> indices = drawIndices(study, wanted);
    for (Labels& labels : set.labels)
        keepOnly(labels, indices);
    std::vector<LabelColumn> columns = *set.columns;
    for (LabelColumn& column : columns)
        keepOnly(column.cells, indices);
    set.columns = std::make_shared<const std::vector<LabelColumn>>(std::move(columns));
    set.drawnFrom = set.store;
    set.store = std::make_shared<const ImageStore>(someOf({set.store, &set.store->source()}, indices),
                                                   study.classifier.input(), set.store->fit(),
                                                   study.request.cacheBytes);
    set.first = 0;
    set.count = wanted;
}

void doubtLimit(Study& study) {
    if (!study.request.limit || !study.isLabelled() || study.head().classCount() == 0)
        return;
    const SampleSet& set = study.samples;
    const Labels& labels = set.labels[study.headIndex];
    std::set<float> all;
    std::set<float> taken;
    size_t runs = 0;
    for (size_t index = 0; index < labels.size(); ++index) {
        if (std::isnan(labels[index]))
            continue;
        all.insert(labels[index]);
        if (index >= set.first && index < set.first + set.size())
            taken.insert(labels[index]);
        if (index == 0 || labels[index] != labels[index - 1])
            ++runs;
    }
    const bool isSorted = 2 * runs <= labels.size() && runs <= 2 * all.size();
    if (isSorted && taken.size() < all.size() && set.size() > 1)
        study.warnings.push_back(
            {"classes-left-out",
             fmt::format("The set is sorted by class, so the limit leaves out {} of its {}. --sample {} "
                         "draws from all of them.",
                         all.size() - taken.size(), counted(all.size(), "class"), set.size())});
}

} // namespace jostle
