#include "experiments/common/explorer.h"

#include "core/threads.h"

#include <algorithm>
#include <utility>

namespace jostle {
namespace {

/// The request, less whatever can't change the adversarial or the corrupted image.
ComparisonRequest attackPartOf(ComparisonRequest request) {
    if (request.corruption.isOn()) {
        request.attack = {};
        request.eps = 0;
        request.target.reset();
        request.mask.reset();
        // The worst point of a grid is the worst for the weights that judge it.
        request.attackerSeesNoise = request.corruption.worst;
    }
    if (!request.attackerSeesNoise || request.level == 0) {
        request.noise = {};
        request.level = 0;
        request.trial = 0;
        request.attackerSeesNoise = false;
    }
    return request;
}

} // namespace

std::string_view nameOf(Verdict verdict) {
    constexpr std::string_view names[] = {"held", "fooled", "noise-alone", "already-wrong"};
    return names[static_cast<size_t>(verdict)];
}

AttackedImage attackedImageOf(const Comparison& comparison) {
    const auto warned = [&](std::string_view code) {
        return std::ranges::count(comparison.warnings, code, &Warning::code) > 0;
    };
    return {comparison.adversarial, warned("zero-gradient"), warned("gradient-masking")};
}

void Explorer::remember(const ComparisonRequest& request, const AttackedImage& attacked) {
    recent_.emplace_front(attackPartOf(request), attacked);
}

Explorer::Explorer(const Study& study, int threads)
    : study_(study), threads_(study.network().threadsForOneSample(threads > 0 ? threads : study.threads)),
      forward_(study.classifier, {.threads = threads_}), weights_(study.network().weights()) {}

Prediction Explorer::predict(const Image& image) {
    return forward_.predict(image.pixels);
}

void Explorer::select(size_t sample) {
    if (sample_ == sample)
        return;
    if (sample >= study_.samples.size())
        refuse("There is no {} {}: the set runs from 0 to {}.", study_.samples.noun(), sample,
               study_.samples.size() - 1);
    original_ = std::make_shared<const Image>(study_.samples.image(sample));
    clean_ = predict(*original_);
    sample_ = sample;
    originalUnderNoise_.reset();
}

void Explorer::applyNoise(const ComparisonRequest& request, const StepHook& onStep) {
    const Network& network = study_.network();
    if (request.level != 0 &&
        !(perturber_ && perturber_->isFor(request.noise, request.seed, request.trial))) {
        perturber_.emplace(study_, request.noise, request.seed, request.trial, threads_);
        level_ = NAN;
    }
    if (level_ == request.level)
        return;
    const ThreadScope scope(threads_);
    weights_ = request.level == 0 ? network.weights() : perturber_->at(request.level, onStep);
    change_ = measureChange(network.weights(), weights_);
    level_ = request.level;
    originalUnderNoise_.reset();
}

Prediction Explorer::predictNoisy(const Image& image) {
    if (level_ == 0)
        return &image == original_.get() ? clean_ : predict(image);
    if (!noisyForward_)
        noisyForward_.emplace(study_.classifier, PlanOptions{.threads = threads()});
    noisyForward_->setWeights(weights_, change_.mayOverflow());
    return noisyForward_->predict(image.pixels);
}

Attacker& Explorer::lendAttacker(Precision precision) {
    searchKey_.reset();
    if (!attacker_ || attacker_->precision() != precision)
        attacker_.emplace(study_, threads_, precision);
    attacker_->setWeights(study_.network().weights());
    return *attacker_;
}

void Explorer::startSearch(const ComparisonRequest& request, const Goal& goal, bool stopAtSuccess) {
    if (searchKey_ == std::pair(request, stopAtSuccess))
        return;
    Attacker& attacker = lendAttacker(request.attack.precision);
    if (request.attackerSeesNoise)
        attacker.setWeights(weights_, change_.mayOverflow());
    search_ =
        &attacker.begin({original_, request.attack, goal, attackKey(study_, request.seed, request.sample),
                         stopAtSuccess, request.mask ? std::span(request.mask->pixels) : std::span<float>()});
    searchKey_ = {request, stopAtSuccess};
}

Image Explorer::attackedImage(ComparisonRequest request, const Goal& goal, const StepHook& onStep) {
    const double eps = std::exchange(request.eps, 0);
    startSearch(request, goal, false);
    Image image = *original_;
    image.eightBit = false;
    search_->run(eps, image.pixels, onStep);
    return image;
}

Image Explorer::corruptedImage(const ComparisonRequest& request, int label, const StepHook& onStep) {
    const CorruptionChoice& choice = request.corruption;
    const Corruption& corruption = choice.corruption();
    if (!choice.worst)
        return corrupt(*original_, corruption, choice.level,
                       corruptionKey(study_, request.seed, request.sample, corruption));
    Image worst;
    std::pair<bool, double> worstHarm;
    for (size_t point = 0; point < corruption.gridPoints; ++point) {
        onStep(static_cast<double>(point) / static_cast<double>(corruption.gridPoints));
        Image image = corruptAt(*original_, corruption, choice.level, point);
        const std::vector<float> logits = predictNoisy(image)[study_.headIndex];
        // Among many classes, a right answer can have lower odds than a wrong one, so wrong answers go first.
        const std::pair harm(study_.head().predictedClass(logits) != label,
                             study_.head().oddsAgainst(logits, label));
        if (point == 0 || harm > worstHarm) {
            worst = std::move(image);
            worstHarm = harm;
        }
    }
    return worst;
}

AttackedImage Explorer::attack(const ComparisonRequest& request, const Goal& goal, const StepHook& onStep) {
    const bool isCorrupted = request.corruption.isOn() && request.corruption.level > 0;
    if (request.eps == 0 && !isCorrupted)
        return {original_};
    const auto known = std::ranges::find(recent_, request, &decltype(recent_)::value_type::first);
    if (known != recent_.end()) {
        recent_.splice(recent_.begin(), recent_, known);
        return known->second;
    }

    AttackedImage attacked;
    if (request.corruption.isOn()) {
        attacked.image = std::make_shared<Image>(corruptedImage(request, goal.aims.front().label, onStep));
    } else {
        attacked.image = std::make_shared<Image>(attackedImage(request, goal, onStep));
        attacked.gradientFailed = attacker_->victim().gradientFailed();
        attacked.queriesWon = search_->queriesBeatGradients();
    }

    // A one-step attack or a corruption is as quick to redo as to look up, so only the last one is kept.
    recent_.remove_if(
        [](const auto& entry) { return attackNamed(entry.first.attack.name).kind == Attack::Kind::OneStep; });
    constexpr size_t budget = size_t{32} << 20;
    const size_t room = std::min<size_t>(budget / (sizeof(float) * original_->pixels.size()), 256);
    while (recent_.size() > room)
        recent_.pop_back();
    recent_.emplace_front(request, attacked);
    return attacked;
}

Verdict Explorer::judge(const Comparison& comparison) {
    const std::vector<Head>& heads = study_.classifier.heads;
    Goal wrong = comparison.goal;
    wrong.aims.front().target.reset();
    // Accuracy under a corruption counts every right answer, even one that the clean image lacks.
    if (comparison.request.corruption.isOn() && !wrong.isMetBy(heads, comparison.attacked))
        return Verdict::Held;
    if (study_.head().predictedClass(comparison.clean[study_.headIndex]) != comparison.label())
        return Verdict::AlreadyWrong;
    if (!wrong.isMetBy(heads, comparison.attacked))
        return Verdict::Held;
    if (!originalUnderNoise_)
        originalUnderNoise_ =
            comparison.adversarial == original_ ? comparison.attacked : predictNoisy(*original_);
    return wrong.isMetBy(heads, *originalUnderNoise_) ? Verdict::NoiseAlone : Verdict::Fooled;
}

Goal Explorer::prepare(const ComparisonRequest& request, const StepHook& onStep) {
    study_.requireSamples();
    study_.requireClasses();
    checkEps(request.eps, request.attack.norm, study_.classifier.preprocessing.bounded);
    request.noise.model().unit.check(request.level);
    request.attack.validate();
    request.corruption.validate();
    if (request.corruption.isOn())
        requireCorruptible(study_);
    select(request.sample);
    applyNoise(request, onStep);
    if (request.corruption.isOn())
        return goalFor(study_, request.sample, clean_, false, request.label);
    return goalFor(study_, request.sample, clean_, request.attack.allHeads, request.label, request.target);
}

bool Explorer::succeeds(const ComparisonRequest& request, const StepHook& onStep) {
    // A blind attacker's first success says nothing about the noisy weights.
    if (request.level != 0 && !request.attackerSeesNoise)
        return compare(request, onStep).success;
    const Goal goal = prepare(request, onStep);
    ComparisonRequest key = attackPartOf(request);
    key.eps = 0;
    startSearch(key, goal, attackNamed(request.attack.name).kind == Attack::Kind::Iterative);
    return attacker_->breaksAt(request.eps, onStep);
}

Comparison Explorer::compare(const ComparisonRequest& request, const StepHook& onStep) {
    const Goal goal = prepare(request, onStep);
    const Head& head = study_.head();
    Comparison result{.request = request, .original = original_, .clean = clean_, .goal = goal};
    result.labelIsPrediction = !request.label && !study_.samples.label(study_.headIndex, request.sample);
    result.warnings = request.corruption.isOn() ? corruptionWarnings(request.corruption.corruption())
                                                : adaptationWarnings(study_, request.attack);
    if (!request.corruption.isOn() && request.target == result.label())
        result.warnings.push_back(
            {"target-is-label",
             fmt::format("The target \"{}\" is this {}'s own class, so the attack only strengthens it.",
                         head.classes[static_cast<size_t>(result.label())], study_.samples.noun())});

    const AttackedImage attacked = attack(attackPartOf(request), goal, onStep);
    result.adversarial = attacked.image;
    result.attacked = predictNoisy(*attacked.image);
    result.success = goal.isMetBy(study_.classifier.heads, result.attacked);
    result.verdict = judge(result);
    result.distance = distanceBetween(original_->pixels, attacked.image->pixels);
    result.change = change_;
    if (attacked.gradientFailed)
        result.warnings.push_back(zeroGradientWarning(fmt::format("this {}", study_.samples.noun())));
    if (attacked.queriesWon)
        result.warnings.push_back(
            {"gradient-masking", fmt::format("Only Square, which uses no gradient, broke this {}. The "
                                             "model's gradients may be misleading.",
                                             study_.samples.noun())});
    if (head.predictedClass(result.attacked[study_.headIndex]) < 0)
        result.warnings.push_back(
            {"non-finite-output", "The model's output is not finite, which counts as wrong."});
    return result;
}

} // namespace jostle
