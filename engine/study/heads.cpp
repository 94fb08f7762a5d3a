#include "study/heads.h"

#include "io/files.h"
#include "io/text.h"
#include "model/metadata.h"
#include "study/set_runner.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace jostle {
namespace {

constexpr size_t imageNetClasses = 1000;

void readAsLoneLogit(Head& head) {
    head.kind = Head::Kind::Sigmoid;
    head.classes = ClassNames::numbered(2);
}

/// The meanings that the head's own last operation leaves possible.
std::vector<std::string> activationsFor(const Head& head) {
    if (head.ending == Head::Ending::Softmax || head.ending == Head::Ending::LogSoftmax)
        return {"softmax"};
    if (head.ending == Head::Ending::Sigmoid)
        return head.width == 1 ? std::vector<std::string>{"sigmoid"}
                               : std::vector<std::string>{"sigmoid", "multi-label"};
    if (head.width == 1)
        return {"regression", "sigmoid"};
    return {"softmax", "sigmoid", "multi-label"};
}

} // namespace

void chooseHead(Study& study) {
    std::vector<Head>& heads = study.classifier.heads;
    std::vector<std::string> names;
    for (Head& head : heads) {
        names.push_back(head.name);
        if (study.request.loneLogit && head.kind == Head::Kind::Regression)
            readAsLoneLogit(head);
    }
    const auto usual = std::ranges::find(heads, false, &Head::isEmbedding);
    Assumption guess{.name = "head",
                     .value = usual->name,
                     .evidence = "It is the model's first output.",
                     .alternatives = names};
    if (std::ranges::any_of(heads, &Head::isEmbedding)) {
        guess.source = Assumption::Source::Evidence;
        guess.evidence = "It is the first output that holds scores, and not features.";
    }
    const Assumption chosen = settled(guess, study.request.head);
    const auto found = std::ranges::find(names, chosen.value);
    if (found == names.end())
        refuse("The model has no head \"{}\". It has: {}.", study.request.head, join(names));
    study.headIndex = static_cast<size_t>(found - names.begin());
    if (heads.size() > 1)
        study.assumptions.push_back(chosen);

    Head& head = heads[study.headIndex];
    if (head.isEmbedding)
        head.lossWeight = 1;
    if (head.kind == Head::Kind::Regression && study.request.activation == "sigmoid")
        readAsLoneLogit(head);
}

void nameClasses(Study& study) {
    for (size_t index = 0; index < study.classifier.heads.size(); ++index) {
        Head& head = study.classifier.heads[index];
        const size_t count = head.classCount();
        const bool fromUser = index == study.headIndex && !study.request.classesFile.empty();
        std::vector<std::string> names =
            fromUser ? readClassList(study.request.classesFile) : statedClasses(study.network(), index);
        const bool mayBeImageNet = count == imageNetClasses || count == imageNetClasses + 1;
        const bool wantsImageNet = mayBeImageNet && study.request.classNames != "numbers";
        if (count == imageNetClasses + 1 &&
            ((names.empty() && wantsImageNet) || names.size() == imageNetClasses)) {
            study.warnings.push_back(
                {"background-class", "The model has 1,001 classes; the first is taken as the background."});
            if (!names.empty())
                names.insert(names.begin(), "background");
        }
        if (names.size() == count) {
            head.classes = ClassNames(names);
            continue;
        }
        if (fromUser)
            refuse("{} has {}, one a line, but the head \"{}\" has {}.", fileName(study.request.classesFile),
                   counted(names.size(), "name"), head.name, counted(count, "class"));
        if (!names.empty() && count > 0)
            study.warnings.push_back(
                {"class-names-unused",
                 fmt::format(
                     "The model's files list {} for the head \"{}\", which has {}, so they are not used.",
                     counted(names.size(), "name"), head.name, counted(count, "class"))});
        if (wantsImageNet)
            head.classes = ClassNames::imageNet(count);
        const bool isStated = study.network().file().metadata.contains("jostle.imagenet_classes");
        if (mayBeImageNet && index == study.headIndex)
            study.assumptions.push_back(settled(
                {.name = "class-names",
                 .value = "imagenet",
                 .source = isStated ? Assumption::Source::File : Assumption::Source::Convention,
                 .evidence =
                     isStated ? "The model's files say so."
                              : "The file names no classes, and most models with this many are ImageNet's.",
                 .alternatives = {"imagenet", "numbers"}},
                study.request.classNames));
    }
}

void applyActivation(Study& study) {
    Head& head = study.classifier.heads[study.headIndex];
    const std::string& stated = study.request.activation;
    if (stated.empty())
        return;
    const std::vector<std::string> possible = activationsFor(head);
    if (std::ranges::count(possible, stated) == 0)
        refuse("The head \"{}\" can't be read as {}. It can be read as: {}.", head.name, stated,
               join(possible));
    if (stated == "multi-label")
        head.makeMultiLabel(LabelSets(head.classes));
    else if (stated == "softmax")
        head.kind = Head::Kind::Softmax;
    else if (stated == "sigmoid")
        head.kind = Head::Kind::Sigmoid;
    else
        head.kind = Head::Kind::Regression;
}

void noteActivation(Study& study) {
    const Head& head = study.head();
    Assumption record{.name = "activation",
                      .value = std::string(nameOf(head.kind)),
                      .source = Assumption::Source::File,
                      .evidence = "The model's graph or its loss says so.",
                      .alternatives = activationsFor(head)};
    const auto isYesOrNo = [](float label) { return label == 0 || label == 1 || std::isnan(label); };
    if (head.kind == Head::Kind::MultiLabel) {
        record.evidence = "The labels give a sample any number of classes.";
    } else if (head.kind == Head::Kind::Sigmoid && head.width > 1) {
        record.source = Assumption::Source::Convention;
        record.evidence =
            "Each class has its own sigmoid. No label lists several classes, so the highest is the answer.";
    } else if (head.kind == Head::Kind::Regression && !head.prefersSquaredLoss) {
        const bool mayBeALogit =
            !study.isLabelled() || std::ranges::all_of(study.samples.labels[study.headIndex], isYesOrNo);
        record.source = mayBeALogit ? Assumption::Source::Convention : Assumption::Source::File;
        record.evidence = "The head gives one raw number.";
    } else if (head.kind == Head::Kind::Softmax && head.ending == Head::Ending::None) {
        record.evidence = "The head gives a raw score for each class, and the highest is the answer.";
    }
    const bool isLoneLogit = study.request.loneLogit && head.width == 1 && head.ending == Head::Ending::None;
    study.assumptions.push_back(
        settled(record, isLoneLogit || !study.request.activation.empty() ? record.value : ""));
}

void addPredictedSets(Study& study, const Control& control) {
    if (!study.head().labelSets || study.isLabelled() || study.samples.size() == 0)
        return;
    std::set<LabelSet> answers;
    SetRunner runner(study, control);
    runner.forEachSample(study.samples.spreadOrder(),
                         [&](size_t, const Session& session, size_t row, size_t) {
                             const auto lock = runner.lock();
                             answers.insert(LabelSets::predicted(session.logits(study.headIndex, row)));
                         });
    LabelSets sets = *study.head().labelSets;
    for (const LabelSet& answer : answers)
        sets.add(answer);
    study.classifier.heads[study.headIndex].makeMultiLabel(std::move(sets));
}

} // namespace jostle
