#include "cli/following.h"
#include "experiments/experiment_file.h"
#include "experiments/fitting.h"
#include "figures/html_report.h"
#include "io/files.h"
#include "io/text.h"

#include <QPainter>
#include <QTemporaryDir>

#include <filesystem>
#include <list>

namespace jostle {
namespace {

/// Above the rounding in which processors differ, and below one sample of any set that fits a run.
constexpr double sameNumbers = 1e-5;

/// Takes the flags that say where moved files are now, and refuses if one is still missing.
void findFiles(Experiment& experiment, const Options& options) {
    const auto move = [&](const std::string& from, const std::string& to, std::string_view flag) {
        if (to.empty())
            return;
        if (from.empty() || isSampleName(from))
            refuse("{} says where a file has moved, and the experiment has no such file.", flag);
        experiment.relocate(std::string(from), std::filesystem::absolute(to).lexically_normal());
    };
    const StudyRequest& study = experiment.study;
    move(study.model, options.movedModel, "--model");
    move(study.data.size() == 1 ? study.data.front() : "", options.data, "--data");
    move(study.classesFile, options.study.classesFile, "--classes");
    for (const std::string& pair : options.moves) {
        const size_t equals = pair.find('=');
        std::string from;
        experiment.forEachPath([&](const std::string& path) {
            from = path == pair.substr(0, equals) || fileName(path) == pair.substr(0, equals) ? path : from;
        });
        move(equals == std::string::npos ? "" : from, pair.substr(equals + 1), "--moved NAME=PATH");
    }
    if (const std::string missing = experiment.missingPath(); !missing.empty())
        refuse("The experiment needs {}, which is not there. Say where it is now with {}.", missing,
               missing == study.model               ? "--model PATH"
               : missing == study.classesFile       ? "--classes FILE"
               : study.data == std::vector{missing} ? "--data PATH"
                                                    : fmt::format("--moved {}=PATH", fileName(missing)));
}

/// One table with the columns of all, after one that names the part.
void appendTable(Table& all, const std::string& name, const Table& table) {
    for (size_t row = 1; row < table.size(); ++row) {
        std::vector<std::string> cells{name};
        for (size_t column = 0; column < table[0].size(); ++column) {
            const auto place =
                static_cast<size_t>(std::ranges::find(all[0], table[0][column]) - all[0].begin());
            if (place == all[0].size())
                all[0].push_back(table[0][column]);
            cells.resize(all[0].size());
            cells[place] = table[row][column];
        }
        all.push_back(std::move(cells));
    }
    for (auto& row : all)
        row.resize(all[0].size());
}

Figure stacked(const std::vector<Figure>& figures) {
    QSize size(1, 0);
    for (const Figure& figure : figures)
        size = {std::max(size.width(), figure.size.width()), size.height() + figure.size.height()};
    return {size, [figures](QPainter& painter) {
                for (const Figure& figure : figures) {
                    painter.save();
                    figure.paint(painter);
                    painter.restore();
                    painter.translate(0, figure.size.height());
                }
            }};
}

class ExperimentRun {
public:
    ExperimentRun(const Options& options, const Control& control, Job& job)
        : options_(options), control_(control), job_(job),
          experiment_(readExperiment(options.experiment, unpacked_.path().toStdString())) {
        if (experiment_.parts.empty())
            refuse("{} has no parts to run. Open it in the window with some images, and save it.",
                   fileName(options.experiment));
        findFiles(experiment_, options);
        experiment_.useMachineOf(options.study);
    }

    Report run() {
        const Invocation& main = open(experiment_.study);
        whole_ = startReport(main.study, options_);
        whole_.settings.update(
            {{"experiment", options_.experiment}, {"seed", experiment_.view.comparison.seed}});
        whole_.json["parts"] = Json::array();
        whole_.table = {{"part"}};
        append(whole_.warnings, changesSince(experiment_.hashes, main.hashes(), experiment_.study));
        experiment_.hashes = main.hashes();
        experiment_.view = fitted(main.study, experiment_.view);
        // What is wrong with the last part is better known before the first has run for a day.
        std::vector<Setup> setups;
        setups.reserve(experiment_.parts.size());
        for (Part& part : experiment_.parts)
            setups.push_back(prepare(part));
        // Each rank has judged that by its own disk.
        std::string plan;
        for (size_t index = 0; index < setups.size(); ++index)
            plan += fmt::format("{} {}\n", experiment_.parts[index].kind(),
                                isKept(experiment_.parts[index], setups[index]));
        job_.ranks.agree(plan, "parts to compute, or in the files of its pins");
        size_t computed = 0;
        try {
            for (size_t index = 0; index < setups.size() && !whole_.interrupted; ++index) {
                const bool wasOpen = experiment_.parts[index].done() < 1;
                runPart(experiment_.parts[index], setups[index]);
                computed += wasOpen ? 1 : 0;
            }
        } catch (const Stopped&) {
            if (whole_.parts.empty())
                throw;
            whole_.interrupted = true;
            whole_.warnings.push_back({"interrupted",
                                       "Interrupted; these are the parts that were finished. The "
                                       "same command with --resume goes on from here."});
        }
        if (!main.leads())
            return {};
        whole_.figure = figures_.empty() ? std::nullopt : std::optional(stacked(figures_));
        write(main, setups);
        if (computed > 0 && options_.save.empty() && !whole_.interrupted)
            whole_.summary.emplace_back(
                "The experiment file is unchanged. To open the new results in the window, "
                "run again with --resume --save FILE.jostle.");
        return std::move(whole_);
    }

private:
    struct Setup {
        const Invocation* call = nullptr; ///< Null for a pin that stays as it is.
        std::shared_ptr<const TrainingJob> training;
        Fingerprint hashes;
    };

    const Invocation& open(const StudyRequest& request) {
        for (const auto& [asked, call] : calls_)
            if (asked == request)
                return call;
        const Study& study = studies_.emplace_back(
            openTogether(request, control_, job_.ranks, studies_.empty() ? nullptr : &studies_.front()));
        for (const std::string& path :
             {options_.csv, options_.plot, options_.report, options_.save, options_.journal})
            protectSources(study, path);
        return calls_.emplace_back(request, Invocation{options_, study, control_, job_}).second;
    }

    bool isKept(const Part& part, const Setup& setup) const {
        return setup.call == nullptr || (options_.keep && (part.done() >= 1 || !part.pin.empty()));
    }

    Setup prepare(Part& part) {
        const std::string missing =
            Experiment{.study = part.study, .parts = {{part.study, part.question}}}.missingPath();
        if (part.pin.empty() && !missing.empty())
            part.pin = "As saved: " + modelTitle(part.study.model);
        if (!part.pin.empty()) {
            checkPin(part);
            if (!missing.empty() && !options_.keep)
                whole_.warnings.push_back(
                    {"pin-kept", fmt::format("\"{}\" is given as it was stored, since {} is "
                                             "not there.",
                                             part.pin, missing)});
            if (!missing.empty())
                return {};
        }
        Setup setup{&open(part.study)};
        if (const auto* order = std::get_if<TrainingOrder>(&part.question)) {
            setup.training = std::make_shared<const TrainingJob>(
                loadTrainingData(setup.call->study, order->test, control_), order->request);
            for (const std::string& path : {options_.csv, options_.plot, options_.report, options_.save})
                protectTestData(*setup.training->data, path);
        }
        setup.hashes = setup.training ? fingerprintOf(*setup.training->data, control_) : setup.call->hashes();
        const Warnings changes = changesSince(part.hashes, setup.hashes, part.study);
        append(whole_.warnings, changes);
        if (!changes.empty() && !part.pin.empty()) {
            whole_.warnings.push_back(
                {"pin-kept",
                 fmt::format("\"{}\" is given as it was stored, from the files as they were.", part.pin)});
            return {};
        }
        if (!changes.empty())
            part.answer = {};
        part.hashes = setup.hashes;
        try {
            checkFits(setup.call->study, part);
            if (const auto* trained = std::get_if<Trained>(&part.answer);
                trained != nullptr && part.pin.empty())
                runOf(*setup.training, *trained);
        } catch (const InputError& error) {
            refuse("Can't run the part \"{}\" of {}. {}", part.kind(), fileName(options_.experiment),
                   error.what());
        }
        return setup;
    }

    static Answer compute(Report& report, const Setup& setup, const Question& question) {
        const Invocation& call = *setup.call;
        if (const auto* request = std::get_if<ComparisonRequest>(&question))
            return !call.leads() ? Answer()
                                 : attackedImageOf(Explorer(call.study).compare(*request, [&](double) {
                                       call.control.checkpoint();
                                   }));
        if (const auto* request = std::get_if<AttackCurveRequest>(&question))
            return follow(report, call, *request, attackCurve);
        if (const auto* request = std::get_if<NoiseCurveRequest>(&question))
            return follow(report, call, withoutSketch(*request), noiseCurve);
        if (const auto* request = std::get_if<GalleryRequest>(&question))
            return followGallery(report, call, *request, true);
        if (const auto* request = std::get_if<LayerRequest>(&question))
            return follow(report, call, *request, layerSensitivity);
        if (const auto* request = std::get_if<GridRequest>(&question))
            return follow(report, call, *request, attackNoiseGrid);
        if (const auto* request = std::get_if<LandscapeRequest>(&question))
            return follow(report, call, withoutSketch(*request), lossLandscape);
        return trainedOf(*setup.training, followTraining(report, call, *setup.training, setup.hashes));
    }

    template <class Request>
    static Request withoutSketch(Request request) {
        request.quickStart = false;
        return request;
    }

    static void describePart(Report& report, const Part& part, const Setup& setup) {
        if (setup.call == nullptr) {
            report.table = sectionOfPin(part).table;
            for (size_t row = 1; row < report.table.size(); ++row)
                for (size_t column = 0; column < report.table[0].size(); ++column) {
                    const std::string& cell = report.table[row][column];
                    report.json["points"][row - 1][report.table[0][column]] =
                        parseDecimal(cell) ? Json(*parseDecimal(cell)) : Json(cell);
                }
            return;
        }
        const Study& study = setup.call->study;
        const auto show = [&]<class Request, class Result>(const Request& request, const Result& result) {
            if constexpr (requires { describe(report, study, request, result); }) {
                describe(report, study, request, result);
                append(report.warnings, result.warnings);
            } else if constexpr (std::is_same_v<Result, Trained>) {
                describe(report, *setup.training, result.run);
                append(report.warnings, result.run.warnings);
            } else if constexpr (std::is_same_v<Result, AttackedImage>) {
                Explorer explorer(study);
                describe(report, study, comparisonOf(explorer, part));
            }
        };
        std::visit(show, part.question, part.answer);
    }

    void runPart(Part& part, const Setup& setup) {
        Report report;
        std::optional<double> difference;
        const bool kept = isKept(part, setup);
        if (!kept) {
            Answer fresh = compute(report, setup, part.question);
            if (!job_.ranks.leads())
                return;
            if (report.interrupted && part.done() >= 1)
                throw Stopped();
            if (part.done() >= 1)
                difference = differenceBetween(part.answer, fresh);
            if (auto* trained = std::get_if<Trained>(&fresh); trained != nullptr && !part.pin.empty())
                trained->run.weights.clear();
            part.answer = std::move(fresh);
        }
        if (!job_.ranks.leads())
            return;
        describePart(report, part, setup);
        const std::string name = part.pin.empty() ? std::string(part.kind()) : part.pin;
        report.summary.insert(report.summary.begin(),
                              fmt::format("[{}] {}", name,
                                          kept          ? "As stored."
                                          : !difference ? "Computed."
                                          : *difference <= sameNumbers
                                              ? "The stored numbers are reproduced."
                                              : "The stored numbers are not reproduced."));
        if (difference > sameNumbers)
            report.warnings.push_back(
                {"not-reproduced", fmt::format("\"{}\" differs from its stored result by up "
                                               "to {:.3g}.",
                                               name, *difference)});
        Json entry = {{"kind", part.kind()},
                      {"pin", part.pin.empty() ? Json() : Json(part.pin)},
                      {"model", part.study.model},
                      {"computed", !kept},
                      {"reproduced", difference ? Json(*difference <= sameNumbers) : Json()},
                      {"largest_difference", difference ? Json(*difference) : Json()}};
        entry.update(report.json);
        entry.update({{"settings", Json::parse(settingsJson(part.question))},
                      {"warnings", warningsJson(report.warnings)}});
        whole_.json["parts"].push_back(entry);
        append(whole_.warnings, report.warnings);
        appendTable(whole_.table, name, report.table);
        if (report.figure)
            figures_.push_back(*report.figure);
        whole_.interrupted = report.interrupted;
        whole_.resumedUnits += report.resumedUnits;
        whole_.failure = report.failure.empty() ? whole_.failure : report.failure;
        whole_.parts.push_back(std::move(report));
    }

    /// The results are worth printing even if the disk is full.
    void write(const Invocation& main, const std::vector<Setup>& setups) {
        const auto attempt = [&](const std::string& path, const std::function<void()>& work) {
            try {
                if (path.empty())
                    return;
                work();
                whole_.summary.push_back(fmt::format("Wrote {}.", path));
            } catch (const InputError& error) {
                whole_.failure =
                    fmt::format("{} Run again with --resume to write it elsewhere.", error.what());
            }
        };
        attempt(options_.save, [&] {
            writeExperiment(experiment_, options_.save, [&](const std::string& path) {
                return qt(path).startsWith(unpacked_.path() + '/');
            });
        });
        attempt(options_.report, [&] {
            std::vector<ReportSection> sections;
            for (size_t index = 0; const Part& part : experiment_.parts) {
                const Setup& setup = setups[index++];
                if (!part.pin.empty())
                    sections.push_back(sectionOfPin(part));
                else if (part.answer.index() > 0)
                    sections.push_back(sectionOf(experiment_, part, setup.call->study, setup.training.get()));
            }
            Warnings general = whole_.warnings;
            std::erase_if(general, [](const Warning& warning) {
                return !warning.code.ends_with("-changed") && warning.code != "not-reproduced" &&
                       warning.code != "pin-kept";
            });
            withFonts([&] {
                writeFile(options_.report, htmlReport(std::filesystem::path(options_.experiment).stem(),
                                                      main.study, main.hashes(), general, sections));
            });
        });
    }

    const Options& options_;
    const Control& control_;
    Job& job_;
    QTemporaryDir unpacked_;
    Experiment experiment_;
    std::list<Study> studies_;
    std::list<std::pair<StudyRequest, Invocation>> calls_;
    Report whole_;
    std::vector<Figure> figures_;
};

} // namespace

Report runCommand(const Options& options, const Control& control, Job& job) {
    if (!options.report.empty())
        checkReportPath(options.report);
    if (!options.save.empty() && !isExperimentPath(options.save))
        refuse("Can't write {}: an experiment is saved as .jostle.", fileName(options.save));
    for (const std::string& path : {options.csv, options.plot, options.report, options.journal})
        if (isSameFile(path, options.experiment))
            refuse("{} is the experiment. Choose another name.", path);
    return ExperimentRun(options, control, job).run();
}

} // namespace jostle
