#include "experiments/common/result_json.h"
#include "experiments/common/shared_fields.h"
#include "experiments/common/validation.h"
#include "experiments/gallery/gallery.h"

#include <algorithm>

namespace jostle {

Fields fieldsOf(GalleryRequest& request) {
    const Fields ofAttack = joined({attackFields(request.attack), {epsField(request.eps, request.attack)}});
    return joined({corruptionFields(request.corruption),
                   unlessCorrupted(request.corruption, ofAttack),
                   {seedField(request.seed)}});
}

GalleryRequest GalleryRequest::of(const ComparisonRequest& sliders) {
    if (sliders.corruption.isOn())
        return {.seed = sliders.seed, .corruption = sliders.corruption};
    return {sliders.attack, sliders.eps, sliders.seed};
}

std::string GalleryRequest::description() const {
    if (corruption.isOn())
        return corruption.description();
    return fmt::format("{} at ε = {}", attack.description(), attack.norm->format(eps));
}

Table imagesTable(const Study& study, const std::vector<GalleryEntry>& entries) {
    Table table{{"image", "label", "clean", "adversarial", "verdict"}};
    for (const GalleryEntry& entry : entries)
        table.push_back({study.samples.name(entry.sample), className(study, entry.label),
                         className(study, entry.clean), className(study, entry.attacked),
                         std::string(nameOf(entry.verdict))});
    return table;
}

Json imagesJson(const Study& study, const std::vector<GalleryEntry>& entries) {
    Json images = Json::array();
    for (const GalleryEntry& entry : entries)
        images.push_back({{"name", study.samples.name(entry.sample)},
                          {"label", entry.label},
                          {"clean", entry.clean},
                          {"adversarial", entry.attacked},
                          {"verdict", nameOf(entry.verdict)}});
    return images;
}

std::optional<GalleryRequest> GalleryKind::requestFor(const Study& /*study*/, const View& view,
                                                      const Ranges& /*ranges*/) {
    return Request::of(view.comparison);
}

void GalleryKind::validate(const Study& study, const Request& request) {
    if (request.corruption.isOn())
        requireCorruptible(study);
    request.corruption.validate();
    validateAttack(study, request.attack, {request.eps});
}

void GalleryKind::validateResult(const Study& study, const Request& /*request*/, const Gallery& gallery) {
    constexpr int notFinite = -1;
    requireFit(!gallery.isEmpty(), "gallery");
    for (const GalleryEntry& entry : gallery.entries()) {
        requireFit(entry.sample < study.samples.size() && isClassOf(study, entry.label), "gallery");
        requireFit(isClassOf(study, entry.clean, notFinite) && isClassOf(study, entry.attacked, notFinite),
                   "gallery");
    }
}

Gallery GalleryKind::compute(const Study& study, const Request& request, const RunContext& context,
                             const Observer<Gallery>& observer) {
    return attackGallery(study, request, context.picture, context.control, observer);
}

Table GalleryKind::table(const Study& study, const Request& /*request*/, const Gallery& gallery) {
    return imagesTable(study, gallery.entries());
}

Json GalleryKind::json(const Study& study, const Request& /*request*/, const Gallery& gallery) {
    const std::vector<GalleryEntry> entries = gallery.entries();
    Json json = {
        {"samples", entries.size()}, {"measure", measureName(study)}, {"accuracy", gallery.accuracy()}};
    for (const ClassScore& score : scoreClasses(entries))
        json["classes"].push_back({{"index", score.index},
                                   {"label", className(study, score.index)},
                                   {"samples", score.samples},
                                   {"clean_accuracy", score.cleanAccuracy()},
                                   {"accuracy", score.accuracy()}});
    std::map<std::pair<int, int>, size_t> counts;
    for (const GalleryEntry& entry : entries)
        ++counts[{entry.label, entry.attacked}];
    for (const auto& [cell, count] : counts)
        json["confusion"].push_back({{"label", cell.first}, {"predicted", cell.second}, {"count", count}});
    json["images"] = imagesJson(study, entries);
    return json;
}

ComparedNumbers GalleryKind::numbers(const Gallery& gallery) {
    ComparedNumbers numbers;
    for (const GalleryEntry& entry : gallery.entries()) {
        numbers.values.push_back(entry.cleanProbability);
        numbers.answers.push_back({entry.clean, entry.attacked, static_cast<int>(entry.verdict)});
    }
    return numbers;
}

} // namespace jostle
