#include "cli/commands.h"

#include "cli/experiment_command.h"

namespace jostle {
namespace {

template <class Kind>
void addCommandsOf(Kind /*kind*/, Commands& commands) {
    commands.push_back(std::make_unique<ExperimentCommand>(Kind::name, Kind::help, Run<Kind>()));
}

} // namespace

Commands allCommands() {
    Commands commands;
    commands.push_back(inspectCommand());
    commands.push_back(predictCommand());
    commands.push_back(evaluateCommand());
    forEachKind([&](auto kind) { addCommandsOf(kind, commands); });
    commands.push_back(tensorCommand());
    commands.push_back(benchCommand());
    commands.push_back(runCommand());
    return commands;
}

} // namespace jostle
