#pragma once

#include <QString>

namespace jostle {

struct Workspace;

/// Something on screen that one command computes.
enum class Shown { Comparison, AttackCurve, NoiseCurve, Gallery, Tensor, Layers, Grid, Landscape, Training };

/// What a command calls the painted mask, which is no file.
inline const QString maskFileName = "mask.png";

/// The `jostle-cli` line that gives the same numbers, quoted for a POSIX shell. Refuses if there is none.
QString commandFor(const Workspace& work, Shown shown);

} // namespace jostle
