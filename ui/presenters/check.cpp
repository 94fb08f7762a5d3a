#include "presenters/check.h"

#include "io/text.h"
#include "study/assumptions.h"

#include <QPainter>
#include <QXmlStreamWriter>

#include <algorithm>

namespace jostle {
namespace {

bool hasFailed(const Judgement& judgement) {
    return judgement.finding && !judgement.passed();
}

/// A share just under its requirement must not be rounded up to it, so it gets the digits that it takes.
std::string percentBeside(double value, double required) {
    constexpr int mostDecimals = 5;
    int decimals = 1;
    while (value < required && decimals < mostDecimals &&
           fmt::format("{:.{}f}", 100 * value, decimals) == fmt::format("{:.{}f}", 100 * required, decimals))
        ++decimals;
    return fmt::format("{:.{}f}%", 100 * value, decimals);
}

/// Draws the requirement above a bar from 0 to 100%, with the interval and an upright line at the share.
void paintJudgement(QPainter& painter, const QRectF& row, const Judgement& judgement) {
    const Theme theme;
    const QRectF text(row.topLeft(), QSizeF(row.width(), 0.5 * row.height()));
    const QString outcome = describeFinding(judgement) + "  " + describeOutcome(judgement);
    const QFontMetricsF metrics(painter.font());
    painter.setPen(theme.text);
    painter.drawText(text, Qt::AlignRight | Qt::AlignVCenter, outcome);
    painter.drawText(text, Qt::AlignVCenter,
                     metrics.elidedText(qt(judgement.requirement.description()), Qt::ElideRight,
                                        text.width() - metrics.horizontalAdvance(outcome + "  ")));
    const QRectF bar(row.left(), text.bottom(), row.width(), 0.25 * row.height());
    const auto at = [&](double share) { return bar.left() + share * bar.width(); };
    painter.fillRect(bar, theme.grid());
    if (const std::optional<Finding>& found = judgement.finding) {
        painter.fillRect(QRectF(bar.topLeft(), QPointF(at(found->value), bar.bottom())),
                         theme.mixed(judgement.passed() ? theme.good() : theme.bad(), 0.7));
        painter.drawLine(
            QLineF(at(found->interval.low), bar.center().y(), at(found->interval.high), bar.center().y()));
    }
    painter.setPen(QPen(theme.text, 2));
    const double required = at(judgement.requirement.share);
    painter.drawLine(QLineF(required, bar.top() - 2, required, bar.bottom() + 2));
}

} // namespace

CheckVerdict verdictOf(const Run<CheckKind>& run) {
    if (hasPassed(run.request, run.resultSoFar()))
        return CheckVerdict::Passed;
    return std::ranges::any_of(judgementsOf(run.request, run.resultSoFar()), hasFailed)
               ? CheckVerdict::Failed
               : CheckVerdict::Unfinished;
}

QString titleOf(CheckVerdict verdict) {
    constexpr const char* titles[] = {"Passed", "Failed", "Not finished"};
    return titles[static_cast<size_t>(verdict)];
}

QString describeVerdict(const Run<CheckKind>& run) {
    const std::vector<Judgement> all = judgementsOf(run.request, run.resultSoFar());
    const auto failed = std::ranges::count_if(all, hasFailed);
    const auto close = std::ranges::count_if(all, &Judgement::isClose);
    std::vector<std::string> sentences;
    if (verdictOf(run) == CheckVerdict::Passed)
        sentences.emplace_back(all.size() == 1 ? "The requirement is met." : "Every requirement is met.");
    else if (failed > 0)
        sentences.push_back(fmt::format("{} of {} {} not met.", failed, counted(all.size(), "requirement"),
                                        failed == 1 ? "is" : "are"));
    if (std::ranges::any_of(all, &Judgement::isInDoubt))
        sentences.emplace_back("A result marked \"Not shown\" would pass only thanks to samples that "
                               "couldn't be read, or on which "
                               "the attack's gradients failed. Mend the files, or require autoattack.");
    if (run.resultSoFar().done < 1)
        sentences.emplace_back("The check was stopped, so it can't pass.");
    if (close > 0)
        sentences.push_back(fmt::format("{} {} so close that other samples could turn {}.", close,
                                        close == 1 ? "result is" : "results are",
                                        close == 1 ? "it" : "them"));
    return qt(join(sentences, " "));
}

std::string describeScored(const Study& study, const Check* check) {
    const std::string all = counted(study.samples.size(), study.samples.noun());
    const bool lacksSome = check != nullptr && check->samples > 0 && check->samples < study.samples.size();
    return lacksSome ? fmt::format("{} of {}", check->samples, all) : all;
}

QString describeOutcome(const Judgement& judgement) {
    if (!judgement.finding)
        return "Not measured";
    if (judgement.isInDoubt())
        return "Not shown";
    return QString(judgement.passed() ? "Pass" : "Fail") + (judgement.isClose() ? ", close" : "");
}

QString describeFinding(const Judgement& judgement) {
    if (!judgement.finding)
        return {};
    const Finding& found = *judgement.finding;
    return qt(fmt::format("{} ({} to {}){}", percentBeside(found.value, judgement.requirement.share),
                          percent(found.interval.low), percent(found.interval.high),
                          found.detail.empty() ? "" : " for " + found.detail));
}

std::string junitXml(const Study& study, const Run<CheckKind>& run, double seconds) {
    const std::vector<Judgement> all = judgementsOf(run.request, run.resultSoFar());
    const auto isMissing = [](const Judgement& each) { return !each.finding; };

    const QString model = qt(modelTitle(study.request));
    QByteArray text;
    QXmlStreamWriter xml(&text);
    xml.setAutoFormatting(true);
    xml.writeStartDocument();
    for (const char* element : {"testsuites", "testsuite"}) {
        xml.writeStartElement(element);
        xml.writeAttribute("name", "Jostle: " + model);
        xml.writeAttribute("tests", QString::number(all.size()));
        xml.writeAttribute("failures", QString::number(std::ranges::count_if(all, hasFailed)));
        xml.writeAttribute("errors", QString::number(std::ranges::count_if(all, isMissing)));
        xml.writeAttribute("time", QString::number(seconds, 'f', 3));
    }
    for (const Judgement& each : all) {
        xml.writeStartElement("testcase");
        xml.writeAttribute("classname", model);
        xml.writeAttribute("name", qt(each.text));
        const QString found =
            QString("%1: %2").arg(qt(each.requirement.description()), describeFinding(each));
        if (!each.finding) {
            xml.writeEmptyElement("error");
            xml.writeAttribute("message", "The check was stopped before this was measured.");
        } else if (!each.passed()) {
            xml.writeEmptyElement("failure");
            xml.writeAttribute(
                "message", each.isInDoubt() ? found + ", but not all samples were put to the test" : found);
        } else {
            xml.writeTextElement("system-out", found);
        }
        xml.writeEndElement();
    }
    QStringList doubts;
    Warnings warnings = study.warnings;
    append(warnings, run.resultSoFar().warnings);
    for (const Warning& warning : warnings)
        doubts << "Warning: " + qt(warning.message);
    if (const std::string guesses = listGuesses(study.assumptions); !guesses.empty())
        doubts << "Guessed: " + qt(guesses);
    if (!doubts.isEmpty())
        xml.writeTextElement("system-err", doubts.join('\n'));
    xml.writeEndDocument();
    return text.toStdString();
}

Charts chartsOf(const Scene& scene, const Run<CheckKind>& run) {
    constexpr double rowHeight = 44;
    constexpr double titlesHeight = 60;
    const std::vector<Judgement> all = judgementsOf(run.request, run.resultSoFar());
    const auto paint = [all](QPainter& painter, const QRectF& frame) {
        const QRectF inside = frame.adjusted(8, 4, -8, 0);
        QRectF row(inside.topLeft(),
                   QSizeF(inside.width(), inside.height() / static_cast<double>(all.size())));
        for (const Judgement& each : all) {
            paintJudgement(painter, row, each);
            row.translate(0, row.height());
        }
    };
    return {Figure{.size = {800, titlesHeight + rowHeight * static_cast<double>(all.size())},
                   .paint = paint,
                   .title = titleOf(verdictOf(run)) + ": " + qt(modelTitle(scene.study.request)),
                   .subtitle = "Upright line: the requirement. Thin line: the 95% interval."}};
}

Summary summaryOf(const Scene& scene, const Run<CheckKind>& run) {

    Summary summary{.title = titleOf(verdictOf(run)),
                    .subtitle = qt(fmt::format("{} on {}", modelTitle(scene.study.request),
                                               describeScored(scene.study, &run.resultSoFar()))),
                    .lines = {describeVerdict(run)},
                    .roundedTable = {{"outcome", "requirement", "measured (95% interval)"}}};
    for (const Judgement& each : judgementsOf(run.request, run.resultSoFar()))
        summary.roundedTable.push_back(
            {describeOutcome(each).toStdString(), each.text, describeFinding(each).toStdString()});
    return summary;
}

} // namespace jostle
