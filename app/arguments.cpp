#include "arguments.h"

#include "io/text.h"

#include <CLI/CLI.hpp>

namespace jostle {
namespace {

template <class Described>
std::string namesOf(const std::vector<Described>& all) {
    std::vector<std::string> names;
    names.reserve(all.size());
    for (const Described& each : all)
        names.push_back(each.name);
    return join(names);
}

template <class Described>
std::string settingsHelp(const std::vector<Described>& all, std::string_view group) {
    std::string text;
    for (const Described& each : all)
        for (const Setting& setting : each.settings)
            text += fmt::format("  {:<26}  {}: {} Default {}{}.\n", fmt::format("{}.{}", group, setting.name),
                                each.name, setting.help, setting.describe(setting.defaultValue),
                                setting.choices.empty() ? "" : ", of " + join(setting.choices));
    return text;
}

std::string allSettingsHelp() {
    return "Settings for --set:\n" + settingsHelp(allAttacks(), "attack") +
           settingsHelp(allNoiseModels(), "noise") + settingsHelp(allStrategies(), "strategy");
}

/// Adds flags to one command, under a heading.
struct Flags {
    CLI::App& app;
    std::string heading;

    CLI::Option* text(const std::string& name, std::string& value, const std::string& kind,
                      const std::string& help) const {
        return app.add_option(name, value, help)
            ->option_text(kind)
            ->group(heading)
            ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
            ->check([](const std::string& given) { return given.empty() ? "the value is empty" : ""; });
    }

    void choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
                const std::string& help) const {
        text(name, value, join(choices, "|"), help)->check(CLI::IsMember(choices));
    }

    void list(const std::string& name, std::vector<std::string>& values, const std::string& kind,
              const std::string& help) const {
        app.add_option(name, values, help)->option_text(kind)->group(heading)->allow_extra_args(false);
    }

    void toggle(const std::string& name, bool& value, const std::string& help) const {
        app.add_flag(name, value, help)->group(heading);
    }

    /// A flag for each setting, which keeps the text as typed.
    void settings(const std::vector<Setting>& described, std::map<std::string, std::string>& typed) const {
        for (const Setting& setting : described) {
            std::string& value = typed[setting.name];
            const std::string kind = setting.kind == Setting::Kind::Integer ? "N" : "X";
            if (setting.kind == Setting::Kind::Flag)
                app.add_flag_callback(
                       "--" + setting.name, [&value] { value = "on"; }, setting.help)
                    ->group(heading);
            else
                text("--" + setting.name, value, setting.choices.empty() ? kind : join(setting.choices, "|"),
                     fmt::format("{} Default: {}", setting.help, setting.describe(setting.defaultValue)));
        }
    }

    void number(const std::string& name, double least, double most, bool whole, const std::string& help,
                const std::function<void(double)>& store) const {
        const auto parse = [=](const std::string& given) {
            const auto value = parseNumber(given);
            if (!value || *value < least || *value > most || (whole && *value != std::round(*value)))
                refuse("{} takes a {}number from {} to {}, not \"{}\".", name, whole ? "whole " : "", least,
                       most, given);
            store(*value);
        };
        app.add_option_function<std::string>(name, parse, help)
            ->option_text(whole ? "N" : "X")
            ->group(heading)
            ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    }

    template <class Target>
    void whole(const std::string& name, Target& target, double least, double most,
               const std::string& help) const {
        number(name, least, most, true, help,
               [&target](double value) { target = static_cast<int64_t>(value); });
    }
};

constexpr double huge = 1e15;

void addMachine(const Flags& running, StudyRequest& study) {
    running.whole("--threads", study.threads, 1, 1024, "Default: all cores");
    running.number("--cache-mb", 0, 1e9, true, "MiB of decoded images to keep (default: 512)",
                   [&](double size) { study.cacheBytes = static_cast<size_t>(size) << 20; });
}

void addJournal(CLI::App& app, Options& options) {
    const Flags running{app, "Running"};
    running.toggle("--resume", options.resume, "Go on from the journal of the same run");
    running.text("--journal", options.journal, "FILE",
                 "Where to keep the finished work (default: in the cache)");
}

void addCommon(CLI::App& app, Options& options) {
    StudyRequest& study = options.study;
    std::vector<std::string> presets;
    for (const PreprocessingPreset& preset : preprocessingPresets())
        presets.push_back(fmt::format("{} ({})", preset.values.name, preset.help));

    const Flags model{app, "Model"};
    model.text("--model", study.model, "PATH",
               "A file or folder (ONNX, Keras, TensorFlow, TensorFlow.js, safetensors),\nhub:OWNER/NAME, or "
               "one of: " +
                   namesOf(sampleModels()));
    model.text("--head", study.head, "NAME", "The output to work on (default: the first)");
    model.text("--classes", study.classesFile, "FILE", "Class names, one a line");
    model.toggle("--lone-logit", study.loneLogit, "Read a single raw output as a yes-or-no logit");
    model.text("--input-size", options.inputSize, "HxW", "For a model that leaves its image size open");
    model.text("--input-node", study.inputNode, "NAME",
               "Where a TensorFlow graph begins, when the guess is wrong");
    model.list("--output-node", study.outputNodes, "NAME", "Where it has its scores; may be repeated");
    model.whole("--step", study.step, 0, huge, "Of a TensorFlow checkpoint (default: the latest)");
    model.text("--preprocess", study.preprocess, "NAME", join(presets, "\n"));
    model.text("--mean", options.mean, "A[,B,C]", "The model gets (pixel - mean) / std, pixel in 0..1");
    model.text("--std", options.deviation, "A[,B,C]", "See --mean");

    const Flags data{app, "Images"};
    data.text("--input", options.input, "FILE", "One image, or one sample as .npy");
    data.text(
        "--data", options.data, "PATH",
        "Class folders, a folder with labels.csv, IDX files, plain images, or a table as .csv, .npy or .npz");
    data.text("--bounds", study.bounds, "LOW,HIGH|data",
              "What attacks keep a table's features within (default: nothing)");
    data.list("--label-column", study.labelColumns, "[HEAD=]NAME",
              "Where the labels are, when the guess is wrong");
    data.whole("--label-offset", study.labelOffset, -1e6, 1e6,
               "Add N to numeric labels, when the guess is wrong");
    data.list("--map-label", options.labelClasses, "LABEL=CLASS",
              "The class of a label or folder, or none to leave it out; may be repeated");
    data.whole("--offset", study.offset, 0, huge, "Use samples N onward");
    data.whole("--limit", study.limit, 1, huge, "Use at most N samples");
    data.choice("--resize", options.resize, {"stretch", "crop"}, "How images get the model's size");
    data.number("--crop-fraction", 0.05, 1, false, "The share of the centre crop to keep, such as 0.875",
                [&](double share) { study.cropFraction = share; });

    const Flags running{app, "Running"};
    running.whole("--seed", options.seed, 0, huge, "Default: 0");
    addMachine(running, study);
    running.choice("--precision", options.precision, {"fp32", "bf16"},
                   "Of an attack's search; results are always judged in fp32");
    running.list("--set", options.settings, "GROUP.NAME=VALUE",
                 "A further setting of the attack, the noise or the strategy; see below");
    app.footer(allSettingsHelp() + "\nNumbers may be fractions (8/255) or percentages (5%).");
}

void addOutput(CLI::App& app, Options& options) {
    const Flags output{app, "Output"};
    output.toggle("--json", options.json, "Print one JSON object in place of the table");
    output.text("--csv", options.csv, "FILE", "Write the table");
    output.text("--plot", options.plot, "FILE", "Write the figure, as PNG, SVG or PDF");
}

void addAttack(CLI::App& app, Options& options, bool many) {
    const Flags attack{app, "Attack"};
    attack.text("--attack", options.attack, many ? "LIST" : "NAME",
                namesOf(allAttacks()) + " (default: fgsm)");
    attack.choice("--norm", options.norm, {"linf", "l2"}, "Default: l2 for deepfool, cw and fmn, else linf");
    attack.text("--eps", options.eps, many ? "LIST" : "X",
                "In pixels of 0..1 (default: what suits the model)");
    attack.whole("--steps", options.steps, 1, 1e6, "Of an iterative attack; for square, its queries");
    attack.toggle("--all-heads", options.allHeads, "Make every head wrong at once");
}

void addOneImage(CLI::App& app, Options& options) {
    const Flags image{app, "One image"};
    image.text("--label", options.label, "CLASS", "Its true class (default: its label, else its prediction)");
    image.text("--target", options.target, "CLASS", "The class to reach, or least-likely");
    image.text("--mask", options.mask, "FILE", "An image that is white where the attack may work");
}

void addExplanation(CLI::App& app, Options& options) {
    const Flags image{app, "One image"};
    image.choice("--explain", options.explain, {"none", "gradcam", "saliency"},
                 "Map the evidence for a class");
    image.text("--explain-class", options.explainClass, "CLASS", "Default: the true class");
}

void addStoring(const Flags& saving, Options& options) {
    saving.choice("--size", options.size, {"model", "source"},
                  "The size of a written image (default: model)");
    saving.whole("--quality", options.quality, 1, 100, "Of a JPEG (default: 90)");
}

void addAttackCommand(CLI::App& app, Options& options) {
    addAttack(app, options, false);
    Flags{app, "Attack"}.toggle("--find-eps", options.findEps,
                                "Use the smallest ε at which the attack succeeds");
    addOneImage(app, options);
    addExplanation(app, options);
    const Flags saving{app, "Saving"};
    saving.text("--out", options.out, "FILE",
                "Write the adversarial image as .png or .jpg, or unrounded as .npy");
    addStoring(saving, options);
    saving.text("--perturbation", options.perturbation, "FILE", "Write the magnified perturbation as .png");
}

void addGalleryCommand(CLI::App& app, Options& options) {
    addAttack(app, options, false);
    const Flags list{app, "The list of images"};
    list.choice("--only", options.only, {"fooled", "held", "already-wrong"}, "Default: all");
    list.choice("--sort", options.sort, {"set", "breaking"},
                "breaking also measures each image's breaking ε");
    const Flags saving{app, "Saving"};
    saving.text("--out", options.out, "FOLDER", "Write the adversarial set, with a labels.csv");
    saving.choice("--format", options.format, {"png", "jpg"}, "Default: png");
    addStoring(saving, options);
}

void addTensors(const Flags& flags, Options& options) {
    flags.list("--tensors", options.tensors, "GLOB",
               "The tensors to perturb, or role:bias and the like; may be repeated (default: role:kernel)");
}

void addNoise(CLI::App& app, Options& options, bool many) {
    const Flags noise{app, "Weight noise"};
    noise.text("--noise", options.noise, "NAME", namesOf(allNoiseModels()));
    noise.text("--level", options.level, many ? "LIST" : "X",
               many ? "In the noise's unit, or off (default: what suits the model)"
                    : "In the noise's unit (default: off)");
    addTensors(noise, options);
    if (many)
        noise.whole("--trials", options.trials, 1, 1e5, "Default: 10");
    else
        noise.whole("--trial", options.trial, 0, huge, "Which draw of the noise (default: 0)");
}

void addAttacker(CLI::App& app, Options& options) {
    Flags{app, "Weight noise"}.choice("--attacker", options.attacker, {"original", "noisy"},
                                      "The weights that the attacker sees (default: original)");
}

void addLandscape(CLI::App& app, Options& options) {
    const Flags flags{app, "Landscape"};
    addTensors(flags, options);
    flags.whole("--dimensions", options.dimensions, 1, 2, "Default: 2");
    flags.whole("--points", options.points, 3, 1001, "Along each direction; odd (default: 15)");
    flags.number("--span", 1e-9, 1e3, false,
                 "The longest step, as a share of each filter's length (default: what suits the model)",
                 [&](double span) { options.span = span; });
    flags.whole("--trial", options.trial, 0, huge, "Which draw of the directions (default: 0)");
}

void addTraining(CLI::App& app, Options& options, bool federated) {
    const Flags training{app, "Training"};
    training.text("--test-data", options.testData, "PATH",
                  "The set to measure on, unless --data holds train/ and test/");
    training.settings(trainingSettings(federated), options.trainingFlags);
    training.list("--freeze", options.frozen, "GLOB",
                  "Tensors to leave as they are, or role:statistic and the like; may be repeated");
    training.list("--loss", options.losses, "HEAD=NAME",
                  "binary, categorical or squared (default: what fits the head)");
    training.list("--loss-weight", options.lossWeights, "HEAD=W",
                  "Default: 1. With 0, the head is not trained");
    training.list("--metrics", options.metrics, "HEAD=LIST",
                  "Of accuracy, precision, recall, f1, auc, mae and confusion");
    if (!federated)
        return;
    const Flags federation{app, "Federation"};
    federation.text("--partition", options.partition, "KIND",
                    "iid (the default), dirichlet:ALPHA, shards:N, column:NAME or folders");
    federation.text("--strategy", options.strategy, "NAME", namesOf(allStrategies()));
    federation.settings(federationSettings(), options.trainingFlags);
}

void addTrainingCommand(CLI::App& app, Options& options, bool federated) {
    addTraining(app, options, federated);
    const Flags saving{app, "Saving"};
    saving.text("--save", options.save, "FILE", "Write the trained model as .onnx");
    saving.text("--checkpoint", options.checkpoint, "FILE",
                "Where to keep the run's state (default: in the cache)");
    saving.toggle("--resume", options.resume, "Go on from the checkpoint of the same run");
}

void addRunCommand(CLI::App& app, Options& options) {
    app.add_option("experiment", options.experiment, "A .jostle file")->required();
    const Flags results{app, "Results"};
    results.text("--report", options.report, "FILE", "Write one self-contained .html page");
    results.text("--save", options.save, "FILE", "Write the experiment with its results, as .jostle");
    results.toggle("--keep", options.keep, "Compute only the parts that have no finished result");
    const Flags moved{app, "Files that have moved"};
    moved.text("--model", options.movedModel, "PATH", "The model");
    moved.text("--data", options.data, "PATH", "The images or the table");
    moved.text("--classes", options.study.classesFile, "FILE", "The class list");
    moved.list("--moved", options.moves, "NAME=PATH", "Any other, by its old name; may be repeated");
    addMachine({app, "Running"}, options.study);
    addJournal(app, options);
    addOutput(app, options);
}

void addCommands(CLI::App& app, Options& options) {
    const auto command = [&](const std::string& name, const std::string& help) -> CLI::App& {
        return *app.add_subcommand(name, help)->group("Commands")->parse_complete_callback([&options, name] {
            options.command = name;
        });
    };
    command("inspect", "List a model's input, heads and tensors");
    command("predict", "Classify one image");
    command("evaluate", "Measure accuracy and loss on a set");
    CLI::App& attack = command("attack", "Attack one image");
    addAttackCommand(attack, options);
    addNoise(attack, options, false);
    addAttacker(attack, options);
    CLI::App& curve = command("curve", "Measure accuracy against ε");
    addAttack(curve, options, true);
    addOneImage(curve, options);
    addGalleryCommand(
        command("gallery", "Attack a set at one ε: each image, each class, and the adversarial set"),
        options);
    CLI::App& noise = command("noise", "Measure accuracy against weight noise");
    addNoise(noise, options, true);
    Flags{noise, "Weight noise"}.text("--label", options.label, "CLASS",
                                      "A single image's true class (default: its prediction)");
    Flags{noise, "Weight noise"}.text("--save", options.save, "FILE",
                                      "Write the first trial of the last level as .onnx");
    addNoise(command("layers", "Perturb each tensor alone, and rank them"), options, true);
    CLI::App& grid = command("grid", "Measure accuracy under an attack and weight noise at once");
    addAttack(grid, options, true);
    addNoise(grid, options, true);
    addAttacker(grid, options);
    addLandscape(command("landscape", "Measure the loss along random directions in the weights"), options);
    addNoise(command("tensor", "Show one tensor before and after the noise"), options, false);
    addTrainingCommand(command("train", "Train the model, with a loss and metrics for each head"), options,
                       false);
    addTrainingCommand(command("federate", "Train the model by federated averaging or another rule"), options,
                       true);

    const Flags bench{command("bench", "Time the forward pass and the input gradient"), "Timing"};
    bench.number("--seconds", 0, 3600, false, "How long to measure each figure (default: 1)",
                 [&](double seconds) { options.benchSeconds = seconds; });
    bench.toggle("--profile", options.profile, "Time each step of one gradient, on one core");
    for (CLI::App* each : app.get_subcommands({})) {
        addCommon(*each, options);
        addOutput(*each, options);
    }
    for (const char* name : {"curve", "gallery", "noise", "layers", "grid", "landscape"})
        addJournal(*app.get_subcommand(name), options);
    addRunCommand(
        command("run", "Compute the parts of an experiment file, and compare them with its results"),
        options);
    app.require_subcommand(0, 1);
    app.footer("\"" + app.get_name() + " COMMAND --help\" lists a command's flags.\n\n" + allSettingsHelp());
}

} // namespace

std::optional<Options> parseArguments(const std::string& program, int count, const char* const* arguments) {
    const bool hasCommands = program != "jostle";
    CLI::App app("Jostle shows how a trained classifier breaks.", program);
    app.set_version_flag("--version", program + " " + std::string(jostleVersion()));
    Options options;
    if (hasCommands) {
        addCommands(app, options);
    } else {
        app.add_option("paths", options.paths, "A model, and images or a folder of them; or a .jostle file");
        addAttack(app, options, false);
        addOneImage(app, options);
        addExplanation(app, options);
        addNoise(app, options, false);
        addAttacker(app, options);
        Flags{app, "Weight noise"}.whole("--trials", options.trials, 1, 1000, "For the curve (default: 10)");
        addCommon(app, options);
        Flags{app, "Window"}.choice("--theme", options.theme, {"system", "light", "dark"},
                                    "Default: the last one chosen");
    }
    try {
        app.parse(count, arguments);
    } catch (const CLI::Success& request) {
        app.exit(request);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        refuse("{}. See {} --help.", error.what(),
               app.get_subcommands().empty() ? program
                                             : program + " " + app.get_subcommands().front()->get_name());
    }
    if (hasCommands && options.command.empty()) {
        std::vector<std::string> names;
        for (const CLI::App* each : app.get_subcommands({}))
            names.push_back(each->get_name());
        refuse("Name a command: {}. See {} --help.", join(names), program);
    }
    return options;
}

} // namespace jostle
