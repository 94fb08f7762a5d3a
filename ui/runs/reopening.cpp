#include "runs/reopening.h"

#include "project/validation.h"

namespace jostle {
namespace {

void takeSubject(ComparisonRequest& view, const std::optional<CurveSubject>& subject) {
    if (!subject)
        return;
    view.sample = subject->sample;
    view.label = subject->label;
    view.target = subject->target;
    view.mask = subject->mask;
}

View viewOf(View view, const Experiment& run) {
    ComparisonRequest& shown = view.comparison;
    if (const auto* curve = run.as<CurveKind>()) {
        shown.attack = curve->request.attack;
        shown.corruption = {};
        shown.seed = curve->request.seed;
        shown.target = curve->request.target;
        takeSubject(shown, curve->request.subject);
    } else if (const auto* transfer = run.as<TransferKind>()) {
        shown.attack = transfer->request.attack;
        shown.corruption = {};
        shown.seed = transfer->request.seed;
    } else if (const auto* proofs = run.as<CertifyKind>()) {
        view.proves = true;
        view.proof = proofs->request.proof;
        if (!attackNamed(shown.attack.name).takes(proofs->request.norm))
            shown.attack = {"pgd"};
        shown.attack.norm = proofs->request.norm;
        shown.corruption = {};
        shown.seed = proofs->request.seed;
        takeSubject(shown, proofs->request.subject);
    } else if (const auto* corrupted = run.as<CorruptionKind>()) {
        const Corruption& corruption = corrupted->request.leading();
        const bool keepsLevel =
            shown.corruption.isOn() && corrupted->request.isInOverall(shown.corruption.corruption());
        shown.corruption = {corruption.name, keepsLevel ? shown.corruption.level : usualLevel(corruption),
                            corrupted->request.worst && corruption.isGeometric()};
        shown.seed = corrupted->request.seed;
        takeSubject(shown, corrupted->request.subject);
    } else if (const auto* bits = run.as<WorstBitsKind>()) {
        shown.noise.tensors = bits->request.tensors;
        shown.seed = bits->request.seed;
        view.brokenAccuracy = bits->request.until;
        view.mostFlips = bits->request.most;
    } else if (const auto* noise = run.as<NoiseKind>()) {
        if (noise->request.noise.name != shown.noise.name)
            shown.level = 0;
        shown.noise = noise->request.noise;
        shown.seed = noise->request.seed;
        view.trials = noise->request.trials;
        takeSubject(shown, noise->request.subject);
    }
    return view;
}

bool trainsOnItsSamples(const TrainingSetup& setup, const Experiment& run) {
    try {
        return setup.chosenSources() == TrainingSources{run.study, run.as<TrainingKind>()->request.testData};
    } catch (const InputError&) {
        return false;
    }
}

void reopenTraining(Workspace& work, const Experiment& run) {
    const TrainingRunRequest request = run.as<TrainingKind>()->request;
    TrainingSetup& setup = work.trainingSetup;
    // The samples of real sites are not here, so their settings go to a simulation on the open ones.
    if (!request.sites.empty() || trainsOnItsSamples(setup, run)) {
        setup.change([&](TrainingChoices& choices) { choices.request = request.settings; });
        return;
    }
    // Opening a model resets the choices, so they are set once it has opened. If it fails to, they are not.
    work.document.open(run.study);
    auto* waiting = new QObject(&setup);
    QObject::connect(&work.document, &Document::opened, waiting, [&setup, request] {
        setup.restore({.request = request.settings, .testData = request.testData});
    });
    QObject::connect(&work.document, &Document::loadingChanged, waiting, [waiting, &work] {
        if (!work.document.isLoading())
            waiting->deleteLater();
    });
}

} // namespace

void reopenRun(Workspace& work, const Experiment& run) {
    if (run.as<TrainingKind>() != nullptr) {
        reopenTraining(work, run);
        return;
    }
    Document& document = work.document;
    const View before = document.view();
    View wanted = viewOf(before, run);
    const bool keepsNorm = wanted.comparison.attack.norm == before.comparison.attack.norm;
    if (document.study()->request == run.study) {
        if (!keepsNorm)
            wanted.comparison.eps = document.ranges().eps.of(wanted.comparison.attack.norm).start;
        document.restore(run.study, fitted(*document.study(), wanted));
        return;
    }
    const bool keepsEps = keepsNorm && run.sharesTaskWith(document.study()->request);
    document.open(run.study, [wanted, keepsEps](const Study& study, const EpsScales& scales) {
        View view = wanted;
        if (!keepsEps)
            view.comparison.eps = scales.of(view.comparison.attack.norm).start;
        return fitted(study, view);
    });
}

} // namespace jostle
