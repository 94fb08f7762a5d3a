#include "arguments.h"
#include "core/memory.h"
#include "data/labels/labels_beside.h"
#include "experiments/common/validation.h"
#include "files/experiment_files.h"
#include "options.h"
#include "project/project_file.h"
#include "style/appearance.h"
#include "window/main_window.h"
#include "window/screen_fit.h"

#include <QApplication>
#include <QTimer>

#include <csignal>
#include <cstdio>

namespace jostle {
namespace {

struct WindowOptions {
    View view;
    StudyOptions study;
    std::string theme;
};

Fields windowFields(WindowOptions& options) {
    return joined({fieldsOf(options.view),
                   fieldsOf(options.study),
                   {field(options.theme, {.flag = "theme",
                                          .help = "Default: the last one chosen.",
                                          .choices = {"system", "light", "dark"},
                                          .heading = "Window"})}});
}

/// The paths are a model and images, in any order.
StudyRequest requestFrom(const StudyOptions& options, const std::vector<std::string>& paths) {
    StudyRequest request = options.request(true);
    std::vector<std::string> images;
    for (const std::string& path : paths) {
        if (namesAModel(path))
            request.model = path;
        else
            images.push_back(path);
    }
    if (!images.empty())
        request.data = images;
    takeLabelsFile(request.data, request.reading);
    return request;
}

/// Reads the flags again once the study is open, and refuses those that don't fit it.
View firstView(const Arguments& arguments, const Study& study, const EpsScales& scales) {
    View view;
    parseFields(fieldsOf(view), arguments, &study);
    ComparisonRequest& shown = view.comparison;
    if (arguments.has("eps"))
        checkEps(shown.eps, shown.attack.norm, study.classifier.preprocessing.bounded);
    else
        shown.eps = scales.of(shown.attack.norm).start;
    if (shown.corruption.isOn())
        requireCorruptible(study);
    if (arguments.has("index"))
        validateSubject(study, shown.sample, shown.label, shown.target, shown.mask.get());
    if (arguments.has("tensors"))
        validateNoise(study, shown.noise, {shown.level});
    checkExplainable(study, view.explanation);
    return view;
}

int run(WindowOptions& options, const TypedLine& line, char** arguments) {
    parseFields(windowFields(options), line.arguments, nullptr);
    options.view.comparison.attack.validate();
    const StudyRequest request = requestFrom(options.study, line.paths);
    const bool opensExperiment = std::ranges::any_of(line.paths, isProjectPath);
    if (opensExperiment && line.paths.size() > 1)
        refuse("An experiment names its own model and images, so it is opened alone.");
    if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
        qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"))
        refuse("There is no display to open a window on. jostle-cli needs none.");

    for (const Warning& warning : line.warnings)
        std::fprintf(stderr, "warning: %s\n", warning.message.c_str());

    int count = 1;
    const QApplication application(count, arguments);
    QApplication::setOrganizationName("jostle");
    QApplication::setApplicationName("jostle");
    QApplication::setApplicationVersion(qt(jostleVersion()));
    prepareAppearance();
    applyAppearance(options.theme.empty() ? storedAppearance() : qt(options.theme));
    MainWindow window;
    if (opensExperiment)
        window.experiments().open(qt(line.paths.front()), request);
    else
        window.document().open(request, std::bind_front(firstView, line.arguments));
    window.experiments().offerRecovery();
    window.show();
    if (line.paths.empty() && isSampleName(request.model) && Welcome::isFirstStart())
        window.welcome().greet();
    // The size of the frame is known only once the window manager has drawn it.
    constexpr int untilFramed = 300;
    QTimer::singleShot(untilFramed, &window, [&window] { fitOnScreen(window); });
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
        WindowOptions options;
        const Syntax syntax{.fields = windowFields(options),
                            .pathsName = "paths",
                            .pathsHelp = "A model, and images or a folder of them; or a .jostle file"};
        const std::optional<TypedLine> line = readLine({syntax}, wordsOf("jostle", count, arguments));
        return line ? run(options, *line, arguments) : 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "jostle: %s\n", error.what());
        return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
    }
}
