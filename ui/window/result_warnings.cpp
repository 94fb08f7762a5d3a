#include "window/result_warnings.h"

#include "widgets/messages.h"

#include <QGuiApplication>

namespace jostle {

ResultWarnings::ResultWarnings(Workspace& work, Messages& messages)
    : QObject(&messages), work_(work), messages_(messages) {
    settled_.setSingleShot(true);
    settled_.setInterval(250);
    connect(&settled_, &QTimer::timeout, this, &ResultWarnings::post);
    connect(&work.comparison, &LiveComparison::changed, &settled_, qOverload<>(&QTimer::start));
    for (const LiveJob* job : work.jobs())
        connect(job, &LiveJob::changed, this, [this, job] {
            if (job->state() != LiveJob::State::Running)
                settled_.start();
        });
}

void ResultWarnings::post() {
    if (QGuiApplication::mouseButtons() != Qt::NoButton) {
        settled_.start();
        return;
    }
    Warnings current =
        work_.comparison.result() ? work_.comparison.result()->comparison.warnings : Warnings();
    for (const LiveJob* job : work_.jobs())
        for (const Warning& warning : job->warnings())
            // The plots and the list of images already say when there are no labels.
            if (warning.code != "unlabelled" &&
                std::ranges::count(current, warning.code, &Warning::code) == 0)
                current.push_back(warning);

    QStringList topics;
    for (const Warning& warning : current) {
        topics << "result/" + qt(warning.code);
        // One that was dismissed stays so.
        if (std::ranges::count(posted_, warning) == 0)
            messages_.file(topics.back(), {Notice::Level::Warning, qt(warning.message)});
    }
    messages_.dismissAll("result/", topics);
    posted_ = current;
}

} // namespace jostle
