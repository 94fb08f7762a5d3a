#include "experiments/common/shared_fields.h"
#include "experiments/worst_bits/worst_bits.h"
#include "io/text.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

/// Returns an accuracy a little above chance, since a broken model may stay at chance for ever.
double usualBrokenAccuracy(const Study& study) {
    study.requireClasses();
    return std::round(10 + 100.0 / static_cast<double>(study.head().classCount())) / 100;
}

/// A float's shortest text, as a number, has none of the digits that widening it would add.
Json shortestNumber(float value) {
    return Json::parse(fmt::format("{}", value), nullptr, false);
}

} // namespace

Fields fieldsOf(WorstBitsRequest& request) {
    const auto suggestUntil = [&request](const Study& study, const Control&) {
        request.until = usualBrokenAccuracy(study);
    };
    // Only version 4 has this kind, which a key that is always stored has to say.
    const Fields own{
        tensorsField(request.tensors),
        field(request.until, {.key = "until",
                              .help = "Stop at this accuracy or below. Default: 10 points above chance.",
                              .maximum = 1,
                              .suggest = suggestUntil}),
        field(request.most, {.key = "most",
                             .help = "Stop after this many flips.",
                             .minimum = 1,
                             .maximum = mostWorstBits,
                             .sinceVersion = 4}),
        field(request.searchSamples, {.key = "search_samples",
                                      .help = "The loss is taken on this many of the first samples.",
                                      .minimum = 1,
                                      .maximum = 1e6}),
        field(request.trials,
              {.key = "trials",
               .help = "How many draws of random flips to compare with. With 0 there are none.",
               .maximum = mostTrials})};
    return joined({underHeading("Worst bits", own), {seedField(request.seed)}});
}

size_t tensorOf(const Study& study, const BitFlip& flip) {
    const std::vector<WeightInfo>& all = study.network().graph().weights;
    const auto index =
        static_cast<size_t>(std::ranges::find(all, flip.tensor, &WeightInfo::name) - all.begin());
    requireFit(index < all.size() && flip.index < study.network().weights()[index]->values.size(),
               "list of flips");
    return index;
}

Shape positionOf(const Study& study, const BitFlip& flip) {
    Shape position = study.network().weights()[tensorOf(study, flip)]->shape;
    auto rest = static_cast<int64_t>(flip.index);
    for (size_t axis = position.size(); axis-- > 0;) {
        const int64_t extent = position[axis];
        position[axis] = rest % extent;
        rest /= extent;
    }
    return position;
}

std::optional<WorstBitsRequest> WorstBitsKind::requestFor(const Study& study, const View& view,
                                                          const Ranges& /*ranges*/) {
    if (study.head().classCount() == 0)
        return std::nullopt;
    return Request{.tensors = view.comparison.noise.tensors,
                   .until = view.brokenAccuracy.value_or(usualBrokenAccuracy(study)),
                   .most = view.mostFlips.value_or(Request().most),
                   .seed = view.comparison.seed};
}

void WorstBitsKind::validate(const Study& study, const Request& request) {
    study.requireSamples();
    study.requireClasses();
    Request checked = request;
    checkRanges(fieldsOf(checked));
    request.randomFlips().select(study.network().graph());
}

void WorstBitsKind::validatePin(const Result& result) {
    validatePoints(result.curve);
    requireFit(result.curve.points.size() == result.flips.size() + 1, "list of flips");
    for (size_t count = 0; count <= result.flips.size(); ++count)
        requireFit(result.curve.points[count].x == static_cast<double>(count), "list of flips");
    if (!result.random.isEmpty())
        validatePoints(result.random);
}

void WorstBitsKind::validateResult(const Study& study, const Request& /*request*/, const Result& result) {
    validatePin(result);
    for (const BitFlip& flip : result.flips)
        tensorOf(study, flip);
}

WorstBits WorstBitsKind::compute(const Study& study, const Request& request, const RunContext& context,
                                 const Observer<Result>& observer) {
    return worstBits(study, request, context.control, observer);
}

std::string WorstBitsKind::pinTitle(const Request& request) {
    return request.tensors.empty() ? "Worst bits" : "Worst bits of " + joinSome(request.tensors, 2);
}

Table WorstBitsKind::pinTable(const Request& /*request*/, const Result& result) {
    Table table{
        {"flips", "tensor", "index", "bit", "before", "after", "accuracy", "low", "high", "random_accuracy"}};
    for (size_t count = 0; const CurvePoint& point : result.curve.points) {
        std::vector<std::string> row{std::to_string(count), "", "", "", "", ""};
        if (count > 0) {
            const BitFlip& flip = result.flips[count - 1];
            row = {row[0],
                   flip.tensor,
                   std::to_string(flip.index),
                   std::to_string(flip.bit),
                   fmt::format("{}", flip.before),
                   fmt::format("{}", flip.after)};
        }
        for (const double value : {point.value, point.band.low, point.band.high})
            row.push_back(fmt::format("{:.6g}", value));
        const auto random = std::ranges::find(result.random.points, point.x, &CurvePoint::x);
        row.push_back(random == result.random.points.end() ? "" : fmt::format("{:.6g}", random->value));
        table.push_back(std::move(row));
        ++count;
    }
    return table;
}

Table WorstBitsKind::table(const Study& /*study*/, const Request& request, const Result& result) {
    return pinTable(request, result);
}

Json WorstBitsKind::json(const Study& study, const Request& request, const Result& result) {
    Json json = {{"samples", result.samples},
                 {"measure", nameOf(result.curve.measure)},
                 {"loaded_accuracy", result.curve.clean},
                 {"clean_accuracy", result.curve.points.front().value},
                 {"reached", result.reaches(request.until)},
                 {"flips", Json::array()},
                 {"random", Json::array()}};
    for (size_t count = 1; const BitFlip& flip : result.flips) {
        const CurvePoint& point = result.curve.points[count++];
        json["flips"].push_back({{"tensor", flip.tensor},
                                 {"index", flip.index},
                                 {"position", positionOf(study, flip)},
                                 {"bit", flip.bit},
                                 {"before", shortestNumber(flip.before)},
                                 {"after", shortestNumber(flip.after)},
                                 {"accuracy", point.value},
                                 {"low", point.band.low},
                                 {"high", point.band.high}});
    }
    for (const CurvePoint& point : result.random.points)
        json["random"].push_back({{"flips", std::lround(point.x)},
                                  {"accuracy", point.value},
                                  {"low", point.band.low},
                                  {"high", point.band.high}});
    return json;
}

ComparedNumbers WorstBitsKind::numbers(const Result& result) {
    ComparedNumbers numbers = curveNumbers(result.curve);
    std::ranges::copy(curveNumbers(result.random).values, std::back_inserter(numbers.values));
    for (const BitFlip& flip : result.flips)
        numbers.answers.push_back({static_cast<int>(flip.index), flip.bit, 0});
    return numbers;
}

} // namespace jostle
