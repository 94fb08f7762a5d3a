#include "experiments/bit_map/bit_map.h"

#include "experiments/common/shared_fields.h"
#include "experiments/common/validation.h"
#include "experiments/layers/layer_sensitivity.h"
#include "noise/number_format.h"

#include <algorithm>

namespace jostle {

Fields fieldsOf(BitMapRequest& request) {
    Field level = levelField(request.level, request.noise);
    level.sinceVersion = 4;
    return joined(
        {noiseFields(request.noise), {level, trialsField(request.trials), seedField(request.seed)}});
}

std::vector<int> mappedBits(const BitMapRequest& request) {
    const NoiseModel& model = request.noise.model();
    if (std::ranges::count(model.settings, "lowest_bit", &Setting::name) == 0)
        refuse("The noise \"{}\" has no bit positions. Choose bitflip, bitflip-count or stuck-at.",
               model.name);
    const FaultyBits faulty = FaultyBits::of(request.noise.allSettings());
    std::vector<int> bits;
    bits.reserve(faulty.count);
    for (size_t place = faulty.count; place > 0; --place)
        bits.push_back(static_cast<int>(faulty.lowest + place - 1));
    return bits;
}

std::optional<BitMapRequest> BitMapKind::requestFor(const Study& /*study*/, const View& view,
                                                    const Ranges& /*ranges*/) {
    Request request{.trials = view.mapTrials, .seed = view.comparison.seed};
    request.noise.tensors = view.comparison.noise.tensors;
    request.level = view.bitRate.value_or(request.level);
    const Setting format = formatSetting();
    const auto place = std::ranges::find(format.choices, view.bitFormat);
    if (place != format.choices.end() && place != format.choices.begin())
        request.noise.settings[format.name] = static_cast<double>(place - format.choices.begin());
    return request;
}

void BitMapKind::validate(const Study& study, const Request& request) {
    study.requireSamples();
    study.requireClasses();
    if (mappedBits(request).empty() || request.level == 0)
        refuse("The map needs some bits to fail. Give it a level.");
    validateNoise(study, request.noise, {request.level}, request.trials);
}

void BitMapKind::validateResult(const Study& study, const Request& request, const AccuracyMap& map) {
    validateMap(map, tensorNames(study, request.noise).size(), mappedBits(request).size());
}

AccuracyMap BitMapKind::compute(const Study& study, const Request& request, const RunContext& context,
                                const Observer<AccuracyMap>& observer) {
    validate(study, request);
    const std::vector<int> bits = mappedBits(request);
    std::vector<MapColumn> columns(bits.size(), {request.noise, request.level});
    for (size_t column = 0; column < bits.size(); ++column) {
        columns[column].noise.settings["lowest_bit"] = bits[column];
        columns[column].noise.settings["highest_bit"] = bits[column];
    }
    return tensorMap(study, columns, request.trials, request.seed, context.control, observer);
}

Table BitMapKind::table(const Study& study, const Request& request, const AccuracyMap& map) {
    const std::vector<int> bits = mappedBits(request);
    Table table = mapTable(map, "name", tensorNames(study, request.noise), {bits.begin(), bits.end()});
    table[0][1] = "bit";
    return table;
}

Json BitMapKind::json(const Study& study, const Request& request, const AccuracyMap& map) {
    const NumberFormat format = formatIn(request.noise.settings);
    const std::vector<int> bits = mappedBits(request);
    const std::vector<std::string> names = tensorNames(study, request.noise);
    Json json = mapJson(study, map);
    json["format"] = nameOf(format);
    for (size_t row = 0; row < names.size(); ++row) {
        Json tensor = {{"name", names[row]}};
        for (size_t column = 0; column < bits.size(); ++column) {
            Json cell = {{"bit", bits[column]}, {"role", roleOfBit(format, bits[column])}};
            cell.update(cellJson(map.at(row, column)));
            tensor["bits"].push_back(cell);
        }
        json["tensors"].push_back(tensor);
    }
    return json;
}

} // namespace jostle
