#include "exports/command_text.h"

#include "document/workspace.h"
#include "experiments/hub_models.h"
#include "io/text.h"

#include <QRegularExpression>

#include <filesystem>

namespace jostle {
namespace {

QString forShell(QString word) {
    static const QRegularExpression plain(R"(\A[A-Za-z0-9_%+=:,./-]+\z)");
    return plain.match(word).hasMatch() ? word : "'" + word.replace("'", R"('\'')") + "'";
}

std::string exactly(double value) {
    return fmt::format("{}", value);
}

std::string epsText(double eps) {
    const std::string fraction = fmt::format("{:g}/255", eps * 255);
    return parseNumber(fraction) == eps && fraction.size() < exactly(eps).size() ? fraction : exactly(eps);
}

std::string levelText(double level) {
    return level == 0 ? "off" : exactly(level == barelyOn ? 0 : level);
}

std::string listText(const std::vector<double>& values, std::string (*text)(double)) {
    std::vector<std::string> parts;
    std::ranges::transform(values, std::back_inserter(parts), text);
    return join(parts, ",");
}

std::string settingText(const Setting& setting, double value) {
    return setting.kind == Setting::Kind::Choice ? setting.describe(value) : exactly(value);
}

/// One command, which takes only the flags that differ from their defaults.
class CommandText {
public:
    CommandText(const Document& document, const QString& name)
        : document_(document), text_("jostle-cli " + name) {}

    const QString& text() const { return text_; }

    void toggle(const std::string& flag, bool on) { text_ += on ? " --" + qt(flag) : QString(); }

    void add(const std::string& flag, const std::string& value, const std::string& defaultValue = {}) {
        if (value != defaultValue)
            text_ += " --" + qt(flag) + (value.starts_with('-') ? "=" : " ") + forShell(qt(value));
    }

    template <class Number>
    void number(const std::string& flag, Number value, std::type_identity_t<Number> defaultValue) {
        add(flag, fmt::format("{}", value), fmt::format("{}", defaultValue));
    }

    template <class Number>
    void number(const std::string& flag, const std::optional<Number>& value) {
        add(flag, value ? fmt::format("{}", *value) : "");
    }

    void each(const std::string& flag, const std::vector<std::string>& values) {
        for (const std::string& value : values)
            add(flag, value);
    }

    void path(const std::string& flag, const std::string& file) {
        if (document_.isTemporary(qt(file)))
            refuse("A pasted image or a trained model is not a file yet. Save it, and open the file.");
        const bool isFile = !file.empty() && !isSampleName(file) && !isHubName(file);
        add(flag, isFile ? std::filesystem::absolute(file).lexically_normal().string() : file);
    }

    /// As --set GROUP.NAME=VALUE, or without a group as flags of their own.
    void settings(const std::string& group, const std::vector<Setting>& known, const SettingValues& values) {
        for (const Setting& setting : known) {
            const auto chosen = values.find(setting.name);
            if (chosen == values.end() || chosen->second == setting.defaultValue)
                continue;
            const std::string value = settingText(setting, chosen->second);
            if (!group.empty())
                add("set", fmt::format("{}.{}={}", group, setting.name, value));
            else if (setting.kind == Setting::Kind::Flag)
                toggle(setting.name, true);
            else
                add(setting.name, value);
        }
    }

    void study(const StudyRequest& request, const std::string& dataFlag = "data") {
        if (request.data.size() > 1)
            refuse(
                "The command line takes one file or folder of images. Put them into a folder, and open it.");
        path("model", request.model);
        add("head", request.head);
        path("classes", request.classesFile);
        toggle("lone-logit", request.loneLogit);
        if (request.inputSize)
            add("input-size", fmt::format("{}x{}", request.inputSize->height, request.inputSize->width));
        add("input-node", request.inputNode);
        each("output-node", request.outputNodes);
        number("step", request.step);
        add("preprocess", request.preprocess);
        add("mean", listText(request.mean, exactly));
        add("std", listText(request.deviation, exactly));
        if (request.resize)
            add("resize", request.resize == Resize::Crop ? "crop" : "stretch");
        number("crop-fraction", request.cropFraction, 1);
        if (!request.data.empty())
            path(dataFlag, request.data.front());
        each("label-column", request.labelColumns);
        number("label-offset", request.labelOffset);
        for (const auto& [label, name] : request.labelClasses)
            add("map-label", fmt::format("{}={}", label, name));
        add("bounds", request.bounds);
        number("offset", request.offset, 0);
        number("limit", request.limit);
        number("threads", request.threads, 0);
    }

    void attack(const AttackChoice& choice, const std::vector<double>& eps) {
        const Attack& attack = attackNamed(choice.name);
        add("attack", choice.name);
        if (choice.norm != attack.norms.front())
            add("norm", choice.norm == Norm::Linf ? "linf" : "l2");
        add("eps", listText(eps, epsText));
        settings("attack", attack.settings, choice.settings);
        add("precision", choice.precision == Precision::Bf16 ? "bf16" : "");
        toggle("all-heads", choice.allHeads);
    }

    void noise(const NoiseChoice& choice, const std::vector<double>& levels) {
        add("noise", choice.name);
        add("level", listText(levels, levelText));
        settings("noise", choice.model().settings, choice.settings);
        each("tensors", choice.tensors);
    }

    void className(const std::string& flag, std::optional<int> index) {
        if (!index)
            return;
        if (*index == leastLikelyClass)
            return add(flag, "least-likely");
        add(flag, spellingOfClass(document_.study()->head().classes, *index));
    }

    void goal(const ComparisonRequest& view) {
        className("label", view.label);
        className("target", view.target);
        add("mask", view.mask ? maskFileName.toStdString() : "");
    }

private:
    const Document& document_;
    QString text_;
};

CommandText comparisonCommand(const Document& document) {
    const ComparisonRequest& view = document.view().comparison;
    StudyRequest request = document.study()->request;
    request.offset += view.sample;
    request.limit.reset();
    CommandText command(document, "attack");
    command.study(request);
    command.attack(view.attack, {view.eps});
    command.goal(view);
    if (view.level != 0) {
        command.noise(view.noise, {view.level});
        command.number("trial", view.trial, 0);
        command.add("attacker", view.attackerSeesNoise ? "noisy" : "");
    }
    if (const ExplanationRequest& asked = document.view().explanation;
        asked.method != ExplanationRequest::Method::None) {
        command.add("explain", std::string(nameOf(asked.method)));
        command.className("explain-class", asked.classIndex);
    }
    return command;
}

CommandText curveCommand(const Document& document, bool ofNoise) {
    const ComparisonRequest& view = document.view().comparison;
    const StudyRequest& request = document.study()->request;
    std::error_code ignored;
    const bool ofOneImage = document.study()->samples.size() == 1 && !request.data.empty() &&
                            !std::filesystem::is_directory(request.data.front(), ignored);
    CommandText command(document, ofNoise ? "noise" : "curve");
    command.study(request, ofOneImage ? "input" : "data");
    if (ofNoise) {
        command.noise(view.noise,
                      document.knowsNoiseScale() ? document.noiseScale().grid : std::vector<double>());
        command.number("trials", document.view().trials, View().trials);
    } else {
        command.attack(view.attack, document.epsScale().grid);
    }
    if (ofOneImage)
        command.goal(ofNoise ? ComparisonRequest{.label = view.label} : view);
    return command;
}

template <class Live>
const auto& requestOf(const Live& live) {
    if (!live.hasRequest())
        refuse("This view has nothing to compute yet.");
    return live.request();
}

CommandText trainingCommand(const Workspace& work) {
    const auto& job = work.trainingSetup.job();
    if (!job || work.trainingSetup.isBusy())
        refuse("The training is not ready to start. {}", work.trainingSetup.problem().toStdString());
    const TrainingRequest& request = job->request;
    CommandText command(work.document, request.federated ? "federate" : "train");
    command.study(work.trainingSetup.sources().training);
    command.path("test-data", work.trainingSetup.sources().test);
    command.settings("", trainingSettings(request.federated), request.training);
    command.each("freeze", request.frozen);
    for (const auto& [head, choice] : request.heads) {
        const auto assign = [&command, name = head](const std::string& flag, const std::string& value) {
            command.add(flag, value.empty() ? "" : fmt::format("{}={}", name, value));
        };
        assign("loss", choice.loss);
        assign("loss-weight", choice.weight ? exactly(*choice.weight) : "");
        assign("metrics", join(choice.metrics, ","));
    }
    if (request.federated) {
        command.add("partition", request.partition.text(), "iid");
        command.add("strategy", request.strategy);
        command.settings("strategy", job->strategy().settings, request.strategySettings);
        command.settings("", federationSettings(), request.federation);
    }
    return command;
}

CommandText unseededCommand(const Workspace& work, Shown shown) {
    const Document& document = work.document;
    const ComparisonRequest& view = document.view().comparison;
    const auto begin = [&](const QString& name) {
        CommandText command(document, name);
        command.study(document.study()->request);
        return command;
    };
    switch (shown) {
    case Shown::Comparison:
        return comparisonCommand(document);
    case Shown::AttackCurve:
    case Shown::NoiseCurve:
        return curveCommand(document, shown == Shown::NoiseCurve);
    case Shown::Gallery: {
        CommandText command = begin("gallery");
        command.attack(view.attack, {view.eps});
        return command;
    }
    case Shown::Tensor: {
        const auto& weights = document.study()->network().graph().weights;
        if (weights.empty())
            refuse("The model has no weights.");
        NoiseChoice noise = view.noise;
        const bool reached =
            view.level != 0 &&
            std::ranges::count(noise.select(document.study()->network().graph()), document.view().tensor) > 0;
        noise.tensors = {weights[document.view().tensor].name};
        CommandText command = begin("tensor");
        command.noise(noise, {reached ? view.level : 0});
        command.number("trial", view.trial, 0);
        return command;
    }
    case Shown::Layers: {
        CommandText command = begin("layers");
        command.noise(view.noise, requestOf(work.layers).levels);
        command.number("trials", document.view().mapTrials, View().trials);
        return command;
    }
    case Shown::Grid: {
        CommandText command = begin("grid");
        command.attack(view.attack, requestOf(work.grid).eps);
        command.noise(view.noise, requestOf(work.grid).levels);
        command.number("trials", document.view().mapTrials, View().trials);
        command.add("attacker", view.attackerSeesNoise ? "noisy" : "");
        return command;
    }
    case Shown::Landscape: {
        CommandText command = begin("landscape");
        command.each("tensors", view.noise.tensors);
        command.add("span", exactly(requestOf(work.landscape).span));
        command.number("trial", view.trial, 0);
        return command;
    }
    case Shown::Training:
        break;
    }
    return trainingCommand(work);
}

} // namespace

QString commandFor(const Workspace& work, Shown shown) {
    if (!work.document.study())
        refuse("Nothing is open yet.");
    if (shown != Shown::Tensor && shown != Shown::Training)
        work.document.study()->requireSamples();
    CommandText command = unseededCommand(work, shown);
    command.number("seed",
                   shown == Shown::Training ? work.trainingSetup.choices().request.seed
                                            : work.document.view().comparison.seed,
                   0);
    return command.text();
}

} // namespace jostle
