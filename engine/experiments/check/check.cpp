#include "experiments/check/check.h"

#include "experiments/certify/certificates.h"
#include "work/ranks.h"
#include "work/unit_scheduler.h"

#include <algorithm>

namespace jostle {
namespace {

class Checker {
public:
    Checker(const Study& study, const CheckRequest& request, const RunContext& context,
            const Observer<Check>& observer)
        : study_(study), request_(request), context_(context),
          reporter_(observer, [this] { return check_; }) {
        for (const std::string& text : request.requirements)
            requirements_.push_back(Requirement::parse(text));
    }

    Check run() {
        reporter_.during([this] {
            clean_ = measure(cleanGauge_);
            check_.samples = clean_.samples;
            for (const Requirement& requirement : requirements_) {
                const bool isClean = requirement.gauge.description == cleanGauge_.description;
                const Measurement& found =
                    measurements_.emplace_back(isClean ? clean_ : measure(requirement.gauge));
                // The last finding waits for the end, so that a stopped check always lacks one.
                if (measurements_.size() < requirements_.size())
                    addFinding(found);
            }
            for (const Measurement& proven : measurements_)
                for (const Measurement& attacked : measurements_)
                    checkProofs(proven, attacked);
            check_.focus = hardestRequirement();
            const Measurement& stressed = check_.focus ? measurements_[*check_.focus] : clean_;
            findWeakestClasses(stressed);
            if (context_.examplePicture != nullptr && ranksOf(context_.control).leads())
                findExamples(stressed.example ? stressed : clean_);
        });
        addFinding(measurements_.back());
        check_.done = 1;
        return check_;
    }

private:
    /// A check must not pass on a certificate that one of its own attacks has broken.
    void checkProofs(const Measurement& proven, const Measurement& attacked) const {
        if (!proven.provenWithin || !attacked.example || !attacked.scores ||
            attacked.example->corruption.isOn())
            return;
        const auto [norm, eps] = *proven.provenWithin;
        if (attacked.example->attack.norm != norm || attacked.example->eps > eps)
            return;
        for (size_t sample = 0; sample < study_.samples.size(); ++sample)
            if ((*proven.scores)[sample] == 1 && (*attacked.scores)[sample] == 0)
                throw std::logic_error(describeFalseProof(study_.samples.name(sample), norm, eps));
    }

    void addFinding(const Measurement& found) {
        size_t labelled = 0;
        for (size_t sample = 0; sample < study_.samples.size(); ++sample)
            labelled += study_.samples.label(study_.headIndex, sample) ? 1 : 0;
        const auto unreadable = static_cast<double>(labelled - clean_.samples);
        const auto samples = static_cast<double>(found.samples);
        double assured = found.value;
        if (unreadable > 0 || found.untested > 0)
            assured = std::max(found.value * samples - static_cast<double>(found.untested), 0.0) /
                      (samples + unreadable);
        check_.findings.push_back(
            {found.value, found.interval, found.samples, found.detail, std::min(assured, found.value)});
    }

    Measurement measure(const Gauge& gauge) {
        if (UnitScheduler* scheduler = context_.control.scheduler())
            scheduler->enterSection(fmt::format("measurement {}", sections_++));
        const auto onProgress = [this](double done) {
            // The weakest classes come after the last requirement, and only then is the check done.
            const double steps = static_cast<double>(requirements_.size()) + 0.01;
            const bool isForARequirement = clean_.scores != nullptr;
            if (isForARequirement)
                check_.done = (static_cast<double>(measurements_.size()) + done) / steps;
            reporter_.progress();
        };
        Measurement measurement =
            gauge.measure({study_, request_.seed, request_.trials, context_.control, onProgress});
        append(check_.warnings, measurement.warnings);
        return measurement;
    }

    /// Picks the requirement with the least to spare, and prefers an attack, which has pictures to show.
    std::optional<size_t> hardestRequirement() const {
        std::optional<size_t> hardest;
        const auto rank = [this](size_t index) {
            const Measurement& found = measurements_[index];
            const Requirement& requirement = requirements_[index];
            return std::tuple(requirement.isMetBy(found.value), !found.example,
                              found.value - requirement.share);
        };
        for (size_t index = 0; index < measurements_.size(); ++index) {
            const Measurement& found = measurements_[index];

            // A stress that breaks no sample has nothing to show.
            const bool breaksSome = found.scores && !std::ranges::equal(*found.scores, *clean_.scores,
                                                                        [](float stressed, float clean) {
                                                                            return !(stressed < clean);
                                                                        });
            if (breaksSome && (!hardest || rank(index) < rank(*hardest)))
                hardest = index;
        }
        return hardest;
    }

    /// Classes go by the top of their interval, so that one unlucky sample doesn't make a class the weakest.
    void findWeakestClasses(const Measurement& stressed) {
        constexpr size_t most = 5;
        const std::vector<ClassShare> clean = sharesByClass(study_, *clean_.scores);
        std::vector<ClassShare> shares = sharesByClass(study_, *stressed.scores);
        std::ranges::stable_sort(shares, {}, [](const ClassShare& each) { return each.interval.high; });
        std::erase_if(shares, [](const ClassShare& each) { return each.share >= 1; });
        shares.resize(std::min(shares.size(), most));
        for (const ClassShare& each : shares)
            if (const auto before = std::ranges::find(clean, each.index, &ClassShare::index);
                before != clean.end())
                check_.weakestClasses.push_back({each.index, each.samples, before->share, each.share});
    }

    void findExamples(const Measurement& stressed) {
        constexpr size_t most = 4;
        constexpr size_t mostTries = 3 * most;
        ComparisonRequest request = stressed.example.value();
        // Under an attack or a corruption, a sample that was wrong to begin with shows nothing.
        const float wantedClean = request.eps > 0 || request.corruption.isOn() ? 1 : 0;
        std::map<float, size_t> seen;
        std::vector<std::pair<size_t, size_t>> failing;
        for (const size_t sample : study_.samples.spreadOrder())
            if ((*stressed.scores)[sample] == 0 && (*clean_.scores)[sample] == wantedClean)
                failing.emplace_back(seen[study_.samples.label(study_.headIndex, sample).value()]++, sample);
        // Each class gives one before any gives a second.
        std::ranges::stable_sort(failing, {}, &std::pair<size_t, size_t>::first);
        failing.resize(std::min(failing.size(), mostTries));

        Explorer explorer(study_, 1);
        for (const auto& [turn, sample] : failing) {
            if (check_.examples.size() == most)
                break;
            request.sample = sample;
            const Comparison comparison =
                explorer.compare(request, [this](double) { context_.control.checkpoint(); });
            if (comparison.verdict != Verdict::Held)
                check_.examples.push_back(
                    {entryOf(study_, comparison),
                     std::make_shared<const std::string>(context_.examplePicture(study_, comparison))});
        }
    }

    const Study& study_;
    const CheckRequest& request_;
    const RunContext& context_;
    const Gauge cleanGauge_ = readGauge("clean");
    std::vector<Requirement> requirements_;
    Measurement clean_;
    std::vector<Measurement> measurements_;

    size_t sections_ = 0;
    Check check_;
    Reporter<Check> reporter_;
};

} // namespace

std::vector<Judgement> judgementsOf(const CheckRequest& request, const Check& check) {
    std::vector<Judgement> judgements;
    for (const std::string& text : request.requirements) {
        const size_t index = judgements.size();
        judgements.push_back({text, Requirement::parse(text)});
        if (index < check.findings.size())
            judgements.back().finding = check.findings[index];
    }
    return judgements;
}

bool hasPassed(const CheckRequest& request, const Check& check) {
    return check.done >= 1 && !request.requirements.empty() &&
           std::ranges::all_of(judgementsOf(request, check), &Judgement::passed);
}

Check runCheck(const Study& study, const CheckRequest& request, const RunContext& context,
               const Observer<Check>& observer) {
    CheckKind::validate(study, request);
    return Checker(study, request, context, observer).run();
}

} // namespace jostle
