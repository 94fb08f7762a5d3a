#include "window/study_messages.h"

#include "figures/theme.h"
#include "sidebar/label_dialog.h"
#include "study/assumptions.h"
#include "widgets/messages.h"

#include <algorithm>

namespace jostle {
namespace {

const QString openTopic = "open";
const QString downloadTopic = "download";

} // namespace

StudyMessages::StudyMessages(Document& document, Messages& messages, QWidget* window)
    : QObject(window), document_(document), messages_(messages), window_(window) {
    connect(&document, &Document::opened, this, &StudyMessages::showOpened);
    connect(&document, &Document::openFailed, this, &StudyMessages::showFailure);
    connect(&document, &Document::loadingChanged, this, &StudyMessages::showDownload);
    connect(&document, &Document::downloadStopped, this, [this] {
        messages_.post(openTopic,
                       {Notice::Level::Info, "The download was stopped. The next try goes on from there."});
        fallBackOnTheSample();
    });
}

void StudyMessages::showDownload() {
    const bool wasShown = std::exchange(showsDownload_, document_.isDownloading());
    const QString& progress = document_.download().first;
    if (!showsDownload_) {
        messages_.dismiss(downloadTopic);
    } else if (wasShown) {
        messages_.reword(downloadTopic, progress);
    } else {
        messages_.dismiss(openTopic);
        messages_.post(downloadTopic,
                       {Notice::Level::Progress, progress, "Cancel", [this] { document_.stopDownload(); }});
    }
}

void StudyMessages::showFailure(const QString& message) {
    messages_.post(openTopic, {Notice::Level::Error, message});
    fallBackOnTheSample();
}

/// With nothing open yet, the sample is better than an empty window.
void StudyMessages::fallBackOnTheSample() {
    if (!document_.study() && !std::exchange(isFallingBack_, true))
        document_.open({});
}

void StudyMessages::showOpened(bool sameFiles) {
    messages_.dismissAll("study/");
    messages_.dismiss("excuse");
    if (!std::exchange(isFallingBack_, false))
        messages_.dismiss(openTopic);
    if (!sameFiles) {
        messages_.dismiss("export");
        messages_.dismiss("typing");
    }
    if (document_.openedAsRemembered())
        messages_.post("study/remembered", {.level = Notice::Level::Info,
                                            .text = "This model is read as you confirmed before.",
                                            .remedy = "Review…",
                                            .apply = [this] { Q_EMIT assumptionsWanted(); }});
    for (const Warning& warning : document_.study()->warnings)
        fileWarning(warning);
}

void StudyMessages::fileWarning(const Warning& warning) {
    const Study& study = *document_.study();
    const bool isAboutPreprocessing = warning.code == "preprocessing-guessed";
    if (isAboutPreprocessing && study.samples.size() == 0)
        return;

    Notice notice{Notice::Level::Warning, qt(warning.message)};
    // A warning that names the flag of a guess can be answered in the dialog.
    const auto isNamed = [&](const Assumption& each) {
        return warning.message.find("--" + each.flag) != std::string::npos;
    };
    if (warning.code == "labels-ignored" && !labelMatches(study).empty()) {
        notice.remedy = "Choose classes…";
        notice.apply = [this] { (new LabelDialog(document_, window_))->open(); };
    } else if (isAboutPreprocessing || std::ranges::any_of(guessesAmong(study.assumptions), isNamed)) {
        notice.remedy = "Review…";
        notice.apply = [this] { Q_EMIT assumptionsWanted(); };
    }

    // Several warnings can have one code, and none may take the place of another.
    const QString topic = QString("study/%1").arg(&warning - study.warnings.data());
    // These two say that part of what the user opened is not in use, which can't wait to be looked up.
    if ((warning.code == "labels-ignored" || warning.code == "images-closed") &&
        !document_.onlyHardwareChanged())
        messages_.post(topic, notice);
    else
        messages_.file(topic, notice);
}

} // namespace jostle
