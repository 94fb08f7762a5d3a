#include "arguments.h"
#include "core/memory.h"
#include "experiments/experiment_file.h"
#include "experiments/saving.h"
#include "window/appearance.h"
#include "window/experiment_files.h"
#include "window/main_window.h"

#include <QApplication>

#include <csignal>
#include <cstdio>

namespace jostle {
namespace {

/// Flags that are wrong in themselves are refused here; those that need the model, once it is open.
Document::Setup setupFrom(const Options& options) {
    const View start{.comparison = {.attack = options.attackChoice(),
                                    .eps = parseSingle(options.eps, "--eps").value_or(-1),
                                    .noise = options.noiseChoice(),
                                    .level = options.singleLevel(),
                                    .trial = options.trial,
                                    .attackerSeesNoise = options.attacker == "noisy",
                                    .seed = options.seed},
                     .trials = options.trials,
                     .explanation = {explanationNamed(options.explain)}};

    return [start, options](const Study& study, View& view) {
        view = start;
        if (!options.tensors.empty())
            view.comparison.noise.select(study.network().graph());
        if (!options.eps.empty())
            checkEps(start.comparison.eps, start.comparison.attack.norm,
                     study.classifier.preprocessing.bounded);
        view.comparison.label = classNamed(study, options.label);
        view.comparison.target = targetNamed(study, options.target);
        view.explanation.classIndex = classNamed(study, options.explainClass);
        checkExplainable(study, view.explanation.method);
        if (!options.mask.empty())
            view.comparison.mask = readMask(study, options.mask);
    };
}

int run(const Options& options, char** arguments) {
    const StudyRequest request = options.studyRequest(true);
    const bool opensExperiment = std::ranges::any_of(options.paths, isExperimentPath);
    if (opensExperiment && options.paths.size() > 1)
        refuse("An experiment names its own model and images, so it is opened alone.");
    const Document::Setup setup = setupFrom(options);
    if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
        qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"))
        refuse("There is no display to open a window on. jostle-cli needs none.");

    int count = 1;
    const QApplication application(count, arguments);
    QApplication::setOrganizationName("jostle");
    QApplication::setApplicationName("jostle");
    QApplication::setApplicationVersion(qt(jostleVersion()));
    QApplication::setStyle("Fusion");
    applyAppearance(options.theme.empty() ? storedAppearance() : qt(options.theme));
    MainWindow window;
    if (opensExperiment)
        window.experiments().open(qt(options.paths.front()), request);
    else
        window.document().open(request, setup);
    window.experiments().offerRecovery();
    window.show();
    return QApplication::exec();
}

} // namespace
} // namespace jostle

int main(int count, char** arguments) {
    using namespace jostle;
    keepFreedMemory();
    // A file past the user's size limit is then a write that fails, like any other.
    std::signal(SIGXFSZ, SIG_IGN);
    try {
        const auto options = parseArguments("jostle", count, arguments);
        return options ? run(*options, arguments) : 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "jostle: %s\n", error.what());
        return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
    }
}
