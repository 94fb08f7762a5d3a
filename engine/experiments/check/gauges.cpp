#include "experiments/check/requirement.h"
#include "experiments/common/result_json.h"
#include "experiments/common/shared_fields.h"
#include "experiments/common/validation.h"
#include "experiments/curve/attack_curve.h"
#include "experiments/grid/attack_noise_grid.h"
#include "experiments/layers/layer_sensitivity.h"
#include "experiments/noise/noise_curve.h"
#include "io/text.h"
#include "study/set_runner.h"

namespace jostle {
namespace {

/// The parts of NAME[:OPTION…]@AMOUNT.
struct Stress {
    Arguments flags;
    std::string amount;
};

/// `group` is "attack" or "noise". An option is a norm, tensors=PATTERN, or SETTING=VALUE.
Stress readStress(const std::string& text, const std::string& group, std::string_view example) {
    const size_t at = text.rfind('@');
    if (at == std::string::npos)
        refuse("Say how strong the {} is, as in {}.", group, example);
    const std::vector<std::string> words = split(text.substr(0, at), ':');
    Stress stress{.amount = std::string(trim(std::string_view(text).substr(at + 1)))};
    stress.flags.set(group, {lowerCase(trim(words.empty() ? "" : words.front()))});
    Words assignments;
    Words tensors;
    for (size_t place = 1; place < words.size(); ++place) {
        const std::string word(trim(words[place]));
        const std::string_view tensorsKey = "tensors=";
        if (group == "noise" && word.starts_with(tensorsKey))
            tensors.push_back(word.substr(tensorsKey.size()));
        else if (word.find('=') != std::string::npos)
            assignments.push_back(fmt::format("{}.{}", group, word));
        // Patterns such as role:bias have a colon of their own.
        else if (!tensors.empty())
            tensors.back() += ':' + word;
        else if (group == "attack" && !stress.flags.has("norm"))
            stress.flags.set("norm", {lowerCase(word)});
        else
            refuse("\"{}\" is not of the form SETTING=VALUE.", word);
    }
    stress.flags.set("set", assignments);
    stress.flags.set("tensors", tensors);
    return stress;
}

struct AttackAt {
    AttackChoice attack;
    double eps = 0;

    static AttackAt read(const std::string& text) {
        attackNamed(lowerCase(trim(text.substr(0, text.find_first_of(":@")))));
        const Stress stress = readStress(text, "attack", "pgd@2/255");
        AttackAt at;
        parseFields(fieldsOf(at.attack), stress.flags, nullptr);
        at.attack.validate();
        const std::optional<double> eps = parseNumber(stress.amount);
        if (!eps)
            refuse("\"{}\" is not a value of ε.", stress.amount);
        checkEps(*eps, at.attack.norm, false);
        at.eps = *eps;
        return at;
    }

    std::string description() const {
        return fmt::format("{} at ε = {}", attack.description(), attack.norm->format(eps));
    }
};

struct NoiseAt {
    NoiseChoice noise;
    double level = 0;

    static NoiseAt read(const std::string& text) {
        const Stress stress = readStress(text, "noise", "noise:gaussian@5%");
        NoiseAt at;
        parseFields(fieldsOf(at.noise), stress.flags, nullptr);
        at.level = at.noise.model().unit.parse(stress.amount);
        return at;
    }

    std::string description() const {
        return fmt::format("{} at {}", noise.title(), noise.model().unit.format(level));
    }
};

std::string changedSettings(const std::vector<Setting>& settings, const SettingValues& chosen) {
    std::string text;
    for (const Setting& setting : settings)
        if (const double value = valueOf(setting, chosen); value != setting.defaultValue)
            text += fmt::format(":{}={}", setting.name, setting.describe(value));
    return text;
}

std::optional<std::string> after(std::string_view prefix, const std::string& text) {
    return lowerCase(text).starts_with(prefix) ? std::optional(text.substr(prefix.size())) : std::nullopt;
}

template <class Result>
Observer<Result> progressTo(const Measuring& measuring) {
    return [&measuring](const Result& partial) { measuring.onProgress(partial.done); };
}

/// The interval allows both for which samples are in the set and for which noise was drawn.
Measurement overTrials(double mean, double deviation, size_t trials, size_t samples) {
    const auto right = static_cast<size_t>(std::lround(mean * static_cast<double>(samples)));
    const Interval both = widened(wilsonInterval(right, samples), mean, reachOfMean(deviation, trials));
    return {mean, {std::max(both.low, 0.0), std::min(both.high, 1.0)}, samples};
}

/// Counts the samples that the attack may not have put to the test. One that also searches without gradients
/// has tested them all.
size_t untestedBy(const AttackChoice& attack, const Warnings& warnings, size_t withoutGradient,
                  size_t samples) {
    if (!attackNamed(attack.name).usesGradient || attack.name == autoAttack().name)
        return 0;
    const auto has = [&](std::string_view code) {
        return std::ranges::count(warnings, code, &Warning::code) > 0;
    };
    if (has("gradient-masking") || has("robust-at-huge-eps"))
        return samples;
    return has("zero-gradient") ? withoutGradient : 0;
}

std::optional<Gauge> cleanGauge(const std::string& text) {
    if (lowerCase(text) != "clean")
        return std::nullopt;
    const auto measure = [](const Measuring& measuring) {
        const Study& study = measuring.study;
        SetRunner runner(study, measuring.control);
        const auto score = [&](std::span<const size_t> samples, Session& session, size_t, Packer& result) {
            session.forward();
            for (size_t row = 0; row < samples.size(); ++row) {
                const std::span<const float> logits = session.logits(study.headIndex, row);
                if (const std::optional<int> label = runner.referenceClass(samples[row], logits))
                    result.add(samples[row])
                        .add(static_cast<uint8_t>(study.head().predictedClass(logits) == label));
            }
        };
        std::vector<float> scores(study.samples.size(), NAN);
        size_t scored = 0;
        size_t right = 0;
        runner.shareBatches({"clean"}, study.samples.spreadOrder(), score, [&](Unpacker& result) {
            const auto sample = result.take<size_t>();
            const auto isRight = result.take<uint8_t>();
            scores.at(sample) = isRight;
            right += isRight;
            ++scored;
            measuring.onProgress(static_cast<double>(scored) / static_cast<double>(scores.size()));
        });
        const Warnings warnings = runner.finish(right, scored);
        const CurvePoint point = shareAt(0, right, scored);
        return Measurement{.value = point.value,
                           .interval = point.band,
                           .samples = scored,
                           .warnings = warnings,
                           .scores = sharedScores(scores),
                           .example = ComparisonRequest()};
    };
    return Gauge{"on clean samples", [](const Study&) {}, measure};
}

std::optional<Gauge> attackGauge(const std::string& text) {
    const std::string name = lowerCase(trim(text.substr(0, text.find_first_of(":@"))));
    if (std::ranges::count(allAttacks(), name, &Attack::name) == 0)
        return std::nullopt;
    const AttackAt at = AttackAt::read(text);
    const auto measure = [at](const Measuring& measuring) {
        const Curve curve = attackCurve(measuring.study, {at.attack, {at.eps}, measuring.seed},
                                        measuring.control, progressTo<Curve>(measuring));
        const CurvePoint& point = curve.points.front();
        return Measurement{
            .value = point.value,
            .interval = point.band,
            .samples = curve.samples,
            .warnings = curve.warnings,
            .untested = untestedBy(at.attack, curve.warnings, curve.withoutGradient, curve.samples),
            .scores = scoresAt(curve, point),
            .example = ComparisonRequest{.attack = at.attack, .eps = at.eps, .seed = measuring.seed}};
    };
    return Gauge{"under " + at.description(),
                 [at](const Study& study) { validateAttack(study, at.attack, {at.eps}); }, measure};
}

std::optional<Gauge> noiseGauge(const std::string& text) {
    const std::optional<std::string> rest = after("noise:", text);
    if (!rest)
        return std::nullopt;
    const NoiseAt at = NoiseAt::read(*rest);
    const auto measure = [at](const Measuring& measuring) {
        const Curve curve =
            noiseCurve(measuring.study, {at.noise, {at.level}, measuring.trials, measuring.seed},
                       measuring.control, progressTo<Curve>(measuring));
        const CurvePoint& point = curve.points.front();
        Measurement measurement = overTrials(point.value, point.deviation, measuring.trials, curve.samples);
        measurement.warnings = curve.warnings;
        measurement.scores = scoresAt(curve, point);
        return measurement;
    };
    return Gauge{"with weight noise: " + at.description(),
                 [at](const Study& study) { validateNoise(study, at.noise, {at.level}); }, measure};
}

std::optional<Gauge> gridGauge(const std::string& text) {
    const std::string_view joint = "+noise:";
    const size_t place = lowerCase(text).find(joint);
    if (place == std::string::npos)
        return std::nullopt;
    if (after("corruption:", text) || after("certified", text))
        refuse("Only an attack can have +noise. --rule puts weight noise under every requirement.");
    const AttackAt attack = AttackAt::read(text.substr(0, place));
    const NoiseAt noise = NoiseAt::read(text.substr(place + joint.size()));
    const GridRequest blank{attack.attack, {attack.eps}, noise.noise, {noise.level}};
    const auto measure = [blank](const Measuring& measuring) {
        GridRequest request = blank;
        request.trials = measuring.trials;
        request.seed = measuring.seed;
        const AccuracyMap map =
            attackNoiseGrid(measuring.study, request, measuring.control, progressTo<AccuracyMap>(measuring));
        const Spread cell = map.at(0, 0).value();
        Measurement measurement = overTrials(cell.mean, cell.deviation, measuring.trials, map.samples);
        measurement.warnings = map.warnings;
        measurement.untested = untestedBy(request.attack, map.warnings, map.samples, map.samples);
        return measurement;
    };
    return Gauge{fmt::format("under {}, with weight noise: {}", attack.description(), noise.description()),
                 [blank](const Study& study) { GridKind::validate(study, blank); }, measure};
}

std::optional<Gauge> layerGauge(const std::string& text) {
    const std::optional<std::string> rest = after("layer:", text);
    if (!rest)
        return std::nullopt;
    const NoiseAt at = NoiseAt::read(*rest);
    const auto measure = [at](const Measuring& measuring) {
        const LayerRequest request{at.noise, {at.level}, measuring.trials, measuring.seed};
        const AccuracyMap map =
            layerSensitivity(measuring.study, request, measuring.control, progressTo<AccuracyMap>(measuring));
        const size_t row = rankRows(map, 0).front();
        const Spread cell = map.at(row, 0).value();
        Measurement measurement = overTrials(cell.mean, cell.deviation, measuring.trials, map.samples);
        measurement.detail = tensorNames(measuring.study, request.noise)[row];
        measurement.warnings = map.warnings;
        return measurement;
    };
    return Gauge{"with noise in any one tensor: " + at.description(),
                 [at](const Study& study) { LayersKind::validate(study, {at.noise, {at.level}}); }, measure};
}

std::optional<Gauge> classGauge(const std::string& text) {
    const std::optional<std::string> rest = after("class:", text);
    if (!rest)
        return std::nullopt;
    std::optional<Gauge> inner = cleanGauge(*rest);
    if (!inner)
        inner = noiseGauge(*rest);
    if (!inner)
        inner = attackGauge(*rest);
    if (!inner)
        inner = corruptionGauge(*rest);
    if (!inner)
        inner = certifiedGauge(*rest);
    if (!inner)
        refuse("After class: comes clean, an attack, a noise, a corruption or certified, as in "
               "class:pgd@2/255.");
    const auto measure = [whole = inner->measure](const Measuring& measuring) {
        Measurement measurement = whole(measuring);
        if (!measurement.scores)
            refuse("The journal lacks the scores of single samples. Run it again without --resume.");
        const std::vector<ClassShare> shares = sharesByClass(measuring.study, *measurement.scores);
        const ClassShare weakest = std::ranges::min(shares, {}, &ClassShare::share);
        if (const size_t classes = measuring.study.head().classCount(); shares.size() < classes)
            measurement.warnings.push_back(
                {"classes-unchecked",
                 fmt::format("Only {} of the model's {} have samples, so \"every class\" covers only those.",
                             shares.size(), counted(classes, "class"))});
        measurement.value = weakest.share;
        measurement.interval = weakest.interval;
        measurement.samples = weakest.samples;
        measurement.detail = className(measuring.study, weakest.index);
        if (parseDecimal(measurement.detail))
            measurement.detail.insert(0, "class ");
        return measurement;
    };
    return Gauge{"in every class, " + inner->description, inner->validate, measure};
}

} // namespace

const std::vector<GaugeForm>& gaugeForms() {
    static const std::vector<GaugeForm> forms{
        {"clean", "The accuracy on the samples as they are", cleanGauge},
        {"class:clean",
         "The accuracy of the weakest class, clean or under an attack, a noise or a corruption", classGauge},
        {"layer:gaussian@50%", "The accuracy with noise in the one tensor where it does most harm",
         layerGauge},
        {"fgsm@1/255+noise:gaussian@5%", "The accuracy under an attack and weight noise at once", gridGauge},
        {"noise:gaussian@5%", "The mean accuracy under weight noise", noiseGauge},
        {"certified@0.1", "The share that is proven right within ε; also certified:l2:method=crown@0.5",
         certifiedGauge},
        {"corruption:jpeg-compression@3",
         "The accuracy under a corruption, or the mean of all; also corruption:rotate:worst@30",
         corruptionGauge},
        {"bits@10", "The lowest accuracy with up to this many of the worst int8 bits flipped",
         worstBitsGauge},
        {"pgd@2/255", "The accuracy under an attack, which may name a norm, as in autoattack:l2@0.5",
         attackGauge}};
    return forms;
}

Gauge readGauge(const std::string& text) {
    std::vector<std::string> examples;
    for (const GaugeForm& form : gaugeForms()) {
        if (std::optional<Gauge> gauge = form.read(text))
            return std::move(*gauge);
        examples.push_back(form.example);
    }
    refuse("\"{}\" is nothing that can be measured. The forms are: {}.", text, join(examples));
}

std::string gaugeText(const AttackChoice& attack, double eps) {
    std::string text = attack.name;
    if (attack.norm != attackNamed(attack.name).norms.front())
        text += ':' + attack.norm->name();
    return fmt::format("{}{}@{}", text, changedSettings(attackNamed(attack.name).settings, attack.settings),
                       attack.norm->format(eps));
}

std::string gaugeText(const NoiseChoice& noise, double level) {
    std::string text = "noise:" + noise.name + changedSettings(noise.model().settings, noise.settings);
    for (const std::string& pattern : noise.tensors)
        text += ":tensors=" + pattern;
    return text + '@' + noise.model().unit.format(level);
}

std::vector<ClassShare> sharesByClass(const Study& study, const std::vector<float>& scores) {
    std::map<int, std::pair<double, size_t>> sums;
    for (size_t sample = 0; sample < scores.size(); ++sample) {
        if (std::isnan(scores[sample]))
            continue;
        auto& [sum, count] = sums[static_cast<int>(study.samples.label(study.headIndex, sample).value())];
        sum += scores[sample];
        ++count;
    }
    std::vector<ClassShare> shares;
    for (const auto& [index, tally] : sums) {
        const auto& [sum, count] = tally;
        // The scores are floats, whose rounding must not put a share just under its requirement.
        const double share = std::round(1e6 * sum / static_cast<double>(count)) / 1e6;
        shares.push_back({index, count, sum == std::round(sum) ? sum / static_cast<double>(count) : share,
                          wilsonInterval(static_cast<size_t>(std::lround(sum)), count)});
    }
    return shares;
}

} // namespace jostle
