// The extension `jostle._engine`. It knows no command and no flag, so a new experiment needs nothing here.

#include "core/memory.h"
#include "core/threads.h"
#include "io/files.h"
#include "project/project_file.h"
#include "python/embedded_command.h"
#include "python/federation_ends.h"
#include "python/shown_project.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

namespace jostle {
namespace {

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// Names from files and paths may be in any encoding, so texts cross as bytes.
nb::bytes bytesOf(const std::string& text) {
    return nb::bytes(text.data(), text.size());
}

std::string stringOf(const nb::bytes& bytes) {
    return {bytes.c_str(), bytes.size()};
}

Words wordsFrom(const std::vector<nb::bytes>& words) {
    Words result;
    std::ranges::transform(words, std::back_inserter(result), stringOf);
    return result;
}

/// Gives each image of the result as its shape and its floats.
nb::dict imagesOf(const EmbeddedCommand& command) {
    nb::dict images;
    const auto add = [&](const char* name, const Image& image) {
        images[name] = nb::make_tuple(nb::make_tuple(image.height, image.width, image.channels),
                                      nb::bytes(image.pixels.data(), image.pixels.size() * sizeof(float)));
    };
    for (const Experiment& experiment : command.report().experiments) {
        if (const auto* attack = experiment.as<AttackKind>()) {
            add("original", *attack->result->comparison->original);
            add("adversarial", *attack->result->comparison->adversarial);
        }
    }
    return images;
}

void bindCommand(nb::module_& module) {
    nb::class_<EmbeddedCommand>(module, "Command")
        .def("__init__",
             [](EmbeddedCommand* place, const std::vector<nb::bytes>& words) {
                 new (place) EmbeddedCommand(wordsFrom(words));
             })
        .def("run",
             [](EmbeddedCommand& command) {
                 Ending ending;
                 {
                     const nb::gil_scoped_release release;
                     ending = command.run();
                 }
                 return std::pair(static_cast<int>(ending.status), bytesOf(ending.message));
             })
        .def("stop", &EmbeddedCommand::stop)
        .def("progress", [](const EmbeddedCommand& command) { return bytesOf(command.progress()); })
        .def("has_result", &EmbeddedCommand::hasResult)
        .def("json", &EmbeddedCommand::json)
        .def("text",
             [](const EmbeddedCommand& command) {
                 return bytesOf(textOf(command.report()) + doubtsOf(command.report()));
             })
        .def("table",
             [](const EmbeddedCommand& command) {
                 return Json(command.report().table).dump(-1, ' ', false, Json::error_handler_t::replace);
             })
        .def("images", imagesOf)
        .def("save_figure", &EmbeddedCommand::saveFigure, WithoutGil())
        .def(
            "save",
            [](const EmbeddedCommand& command, const std::string& path, const Words& temporaryFolders) {
                if (!isProjectPath(path))
                    refuse("Can't write {}: an experiment is saved as .jostle.", fileName(path));
                writeProject(projectShowing(command.report()), path, [&](const std::string& file) {
                    return std::ranges::any_of(temporaryFolders, [&](const std::string& folder) {
                        return file.starts_with(folder + '/');
                    });
                });
            },
            WithoutGil());
}

void serve(const ServerPlan& plan, const nb::callable& exchange, const nb::callable& log) {
    SiteLink link;
    link.exchange = [&](const std::vector<std::string>& sites, const std::string& order) {
        const nb::gil_scoped_acquire acquire;
        const auto answered = nb::cast<nb::dict>(exchange(sites, bytesOf(order)));
        std::map<std::string, SiteReply> replies;
        for (const auto [site, reply] : answered) {
            const auto [answer, failure] = nb::cast<std::pair<nb::bytes, std::string>>(reply);
            replies[nb::cast<std::string>(site)] = {stringOf(answer), failure};
        }
        return replies;
    };
    link.log = [&](const std::string& line) {
        const nb::gil_scoped_acquire acquire;
        log(bytesOf(printable(line)));
    };
    const nb::gil_scoped_release release;
    coordinate(plan, link, {});
}

std::pair<nb::bytes, nb::list> answer(const Site& site, const nb::bytes& order, const std::string& scratch) {
    const std::string_view bytes(order.c_str(), order.size());
    SiteWork work;
    {
        const nb::gil_scoped_release release;
        work = answerOrder(site, bytes, scratch, {});
    }
    nb::list warnings;
    for (const Warning& warning : work.warnings)
        warnings.append(bytesOf(printable(warning.message)));
    return {bytesOf(work.answer), warnings};
}

void bindFederation(nb::module_& module) {
    nb::class_<ServerPlan>(module, "Server")
        .def("__init__",
             [](ServerPlan* place, const std::vector<nb::bytes>& flags, const Words& sites,
                const std::string& experiment, const std::string& scratch) {
                 new (place) ServerPlan(serverPlanFrom(wordsFrom(flags), sites, experiment, scratch));
             })
        .def("serve", serve);
    nb::class_<Site>(module, "Site")
        .def("__init__", [](Site* place, const std::vector<nb::bytes>& flags,
                            const std::string& name) { new (place) Site(siteFrom(wordsFrom(flags), name)); })
        .def("answer", answer);
}

} // namespace
} // namespace jostle

NB_MODULE(_engine, module) {
    using namespace jostle;
    keepFreedMemory();
    const nb::exception<InputError> inputError(module, "InputError", PyExc_ValueError);
    module.def("version", [] { return std::string(jostleVersion()); });
    module.def("set_resource_folder", setResourceFolder);
    module.def("describe_commands", describeCommands);
    module.def("dismiss_team", dismissTeam);
    bindCommand(module);
    bindFederation(module);
}
