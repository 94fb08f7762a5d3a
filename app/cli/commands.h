#pragma once

#include "cli/command.h"

#include <memory>

namespace jostle {

using Commands = std::vector<std::unique_ptr<Command>>;

/// Returns every command, in the order of the help. Each kind of experiment gets one by itself.
Commands allCommands();

// These kinds have flags beyond their request, mostly for saving, and so a command of their own.
void addCommandsOf(AttackKind kind, Commands& commands);
void addCommandsOf(CurveKind kind, Commands& commands);
void addCommandsOf(CorruptionKind kind, Commands& commands);
void addCommandsOf(NoiseKind kind, Commands& commands);
void addCommandsOf(GalleryKind kind, Commands& commands);
void addCommandsOf(WorstBitsKind kind, Commands& commands);
void addCommandsOf(TrainingKind kind, Commands& commands);
void addCommandsOf(CheckKind kind, Commands& commands);
/// A transfer is a part of "compare".
void addCommandsOf(TransferKind kind, Commands& commands);

// These compute nothing that an experiment file keeps.
std::unique_ptr<Command> inspectCommand();
std::unique_ptr<Command> predictCommand();
std::unique_ptr<Command> evaluateCommand();
std::unique_ptr<Command> tensorCommand();
std::unique_ptr<Command> benchCommand();

std::unique_ptr<Command> runCommand();

} // namespace jostle
