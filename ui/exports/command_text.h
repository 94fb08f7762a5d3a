#pragma once

#include "document/workspace.h"

#include <QStringList>

/// The `jostle-cli` lines that give the numbers on screen. Each is made from the request of the result that
/// is shown, and never from the controls. They refuse if there is no such line.
namespace jostle {

QString commandOf(const Document& document, const LiveExperiment& live);
QString commandOf(const Document& document, const LiveComparison& live);
QString commandOf(const Document& document, const LiveWeights& live);

/// Returns the lines of kept runs that share a plot, whose figure has this name.
QStringList commandsOf(const Document& document, const std::vector<const Experiment*>& runs,
                       const std::string& figure);

/// Returns the line that checks the open model by the view's requirements.
QString checkCommand(const Document& document);

/// Returns the line of the run on screen, if there is one, and that of the next run, if it differs.
QStringList trainingCommands(const Workspace& work);

} // namespace jostle
