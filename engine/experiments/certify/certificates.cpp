#include "experiments/certify/certificates.h"

#include "bounds/bound_rules.h"
#include "bounds/smoothing.h"
#include "experiments/certify/sample_certifier.h"
#include "experiments/common/eps_sweep.h"
#include "io/text.h"
#include "study/set_runner.h"

#include <algorithm>

namespace jostle {
namespace {

std::shared_ptr<const LayeredModel> layersOrAdvice(const Study& study) {
    if (study.request.hardware.activationBits || study.request.hardware.activationNoise > 0)
        refuse("There is no bound for rounded or noisy activations (--activation-bits, --activation-noise).");
    try {
        return layerModel(study.classifier, study.headIndex);
    } catch (const InputError& error) {
        refuse("{} Randomised smoothing takes any model, but certifies its vote over noise, in L2: "
               "--method smoothing.",
               error.what());
    }
}

/// Goes over the set once for each stage, and each time only over the samples that are still undecided at
/// some ε.
class Certification {
public:
    Certification(const Study& study, const CertifyRequest& request, const Control& control)
        : study_(study), request_(request), control_(control), eps_(request.eps),
          model_(request.proof.smooths() ? nullptr : layersOrAdvice(study)), runner_(study, control, true),
          certifiers_(runner_.workers()), states_(study.samples.size()) {
        std::ranges::sort(eps_);
        eps_.erase(std::ranges::unique(eps_).begin(), eps_.end());
    }

    Certificates run(const Observer<Certificates>& observer) {
        Reporter<Certificates> reporter(observer, [this] { return snapshot(); });
        std::vector<size_t> samples =
            request_.subject ? std::vector{request_.subject->sample} : study_.samples.spreadOrder();
        const std::vector<ProofStage> stages = proofStagesOf(request_.proof);
        reporter.during([&] {
            for (size_t place = 0; place < stages.size() && !samples.empty(); ++place) {
                size_t taken = 0;
                runStage(stages[place], samples, [&] {
                    const double share = static_cast<double>(++taken) / static_cast<double>(samples.size());
                    done_ = (static_cast<double>(place) + share) / static_cast<double>(stages.size());
                    reporter.progress();
                });
                std::erase_if(samples, [this](size_t sample) {
                    return !states_[sample] || states_[sample]->openEps(eps_).empty();
                });
            }
        });
        return finish();
    }

private:
    void runStage(const ProofStage& stage, std::span<const size_t> samples,
                  const std::function<void()>& onTaken) {
        const auto measure = [&](std::span<const size_t> batch, Session& session, size_t worker,
                                 Packer& result) {
            if (batch.empty())
                return;
            session.forward();
            const size_t sample = batch.front();
            const std::span<const float> logits = session.logits(study_.headIndex);
            const std::optional<int> label = labelOf(sample, logits);
            if (!label)
                return;
            if (!certifiers_[worker])
                certifiers_[worker] =
                    std::make_unique<SampleCertifier>(study_, request_, eps_, model_, control_);
            const bool isRight = study_.head().predictedClass(logits) == *label;
            SampleProofs state = states_[sample].value_or(SampleProofs::ofCleanAnswer(isRight, eps_.size()));
            certifiers_[worker]->advance(stage, sample, *label, state);
            result.add(sample).add(static_cast<uint8_t>(isRight)).add(state.provenUpTo).add(state.brokenFrom);
            result.add(state.margins);
        };
        const auto take = [&](Unpacker& result) {
            const auto sample = result.take<size_t>();
            const auto isRight = result.take<uint8_t>();
            rightWhenClean_ += states_.at(sample) ? 0 : isRight;
            states_[sample] =
                SampleProofs{result.take<double>(), result.take<double>(), result.takeList<float>()};
            onTaken();
        };
        runner_.shareBatches({request_.subject ? "" : stage.name}, samples, measure, take);
    }

    std::optional<int> labelOf(size_t sample, std::span<const float> logits) {
        if (!request_.subject)
            return runner_.referenceClass(sample, logits);
        const Prediction clean(study_.classifier.heads.size(), {logits.begin(), logits.end()});
        return goalFor(study_, sample, clean, false, request_.subject->label).aims.front().label;
    }

    Certificates snapshot() const {
        Certificates certificates{.done = done_};
        for (const std::optional<SampleProofs>& state : states_) {
            certificates.samples += state ? 1 : 0;
            certificates.provenUpTo.push_back(state ? state->provenUpTo : NAN);
            certificates.brokenFrom.push_back(state ? state->brokenFrom : NAN);
            // One image's margins stand alone, since its fine list of ε would make the set's table huge.
            if (request_.subject && !state)
                continue;
            for (const double eps : request_.eps) {
                const auto place = static_cast<size_t>(std::ranges::lower_bound(eps_, eps) - eps_.begin());
                certificates.margins.push_back(state ? state->margins.at(place) : NAN);
            }
        }
        if (certificates.samples == 0)
            return {};
        certificates.proven = {
            .measure = measureOf(study_, std::nullopt), .samples = certificates.samples, .done = done_};
        for (const double eps : request_.eps) {
            const auto count =
                std::ranges::count_if(certificates.provenUpTo, [eps](double upTo) { return upTo >= eps; });
            certificates.proven.points.push_back(
                shareAt(eps, static_cast<size_t>(count), certificates.samples));
        }
        return certificates;
    }

    Certificates finish() {
        done_ = 1;
        Certificates certificates = snapshot();
        if (!request_.subject || certificates.isEmpty())
            certificates.warnings = runner_.finish(rightWhenClean_, certificates.samples);
        for (CurvePoint& point : certificates.proven.points) {
            std::vector<float> scores(states_.size(), NAN);
            for (size_t sample = 0; sample < scores.size(); ++sample)
                if (states_[sample])
                    scores[sample] = states_[sample]->provenUpTo >= point.x ? 1 : 0;
            point.scores = sharedScores(std::move(scores));
        }
        if (request_.proof.smooths())
            certificates.warnings.push_back(
                {"smoothed-classifier",
                 fmt::format("Smoothing certifies the classifier that votes over noise, not the model as it "
                             "is saved. "
                             "Each certificate is wrong with a probability of up to {:g}%.",
                             100 * smoothingRisk)});
        return certificates;
    }

    const Study& study_;
    const CertifyRequest& request_;
    const Control& control_;
    std::vector<double> eps_; ///< The request's values are sorted here, without repeats.
    std::shared_ptr<const LayeredModel> model_;
    SetRunner runner_;
    std::vector<std::unique_ptr<SampleCertifier>> certifiers_;
    std::vector<std::optional<SampleProofs>> states_;
    size_t rightWhenClean_ = 0;
    double done_ = 0;
};

} // namespace

std::string_view nameOf(Decision decision) {
    constexpr std::string_view names[] = {"certified", "broken", "undecided"};
    return names[static_cast<size_t>(decision)];
}

Decision Certificates::decisionOn(size_t sample, double eps) const {
    if (isScored(sample) && eps >= brokenFrom[sample])
        return Decision::Broken;
    return isScored(sample) && eps <= provenUpTo[sample] ? Decision::Certified : Decision::Undecided;
}

double Certificates::shareOf(Decision decision, double eps) const {
    size_t count = 0;
    for (size_t sample = 0; sample < provenUpTo.size(); ++sample)
        count += isScored(sample) && decisionOn(sample, eps) == decision ? 1 : 0;
    return static_cast<double>(count) / static_cast<double>(samples);
}

Certificates certify(const Study& study, const CertifyRequest& request, const Control& control,
                     const Observer<Certificates>& observer) {
    CertifyKind::validate(study, request);
    return Certification(study, request, control).run(observer);
}

bool isFloorOf(const CertifyRequest& proofs, const AttackCurveRequest& attack) {
    return proofs.norm == attack.attack.norm && !proofs.subject && !attack.subject && !attack.target;
}

std::string describeFalseProof(const std::string& sample, const Norm* norm, double provenEps) {
    return fmt::format(
        "An attack has broken {} within its proven ε of {}. That is a fault in Jostle, so trust none "
        "of these certificates, and please report it with the model.",
        sample, norm->format(provenEps));
}

std::optional<size_t> falselyProven(const Curve& attacked, const Certificates& certificates) {
    for (size_t sample = 0; sample < attacked.breaking.size(); ++sample)
        if (certificates.isScored(sample) && attacked.breaking[sample] > 0 &&
            attacked.breaking[sample] <= certificates.provenUpTo[sample])
            return sample;
    return std::nullopt;
}

std::string findFalseProof(const Study& study, const Norm* norm, const Curve& attacked,
                           const Certificates& certificates) {
    const std::optional<size_t> sample = falselyProven(attacked, certificates);
    return sample ? describeFalseProof(study.samples.name(*sample), norm, certificates.provenUpTo[*sample])
                  : "";
}

} // namespace jostle
