#pragma once

#include <QString>

class QHBoxLayout;

namespace jostle {

/// Makes the row that starts a part of the sidebar: its title, and a line from there to the edge.
QHBoxLayout* makeSidebarHeading(const QString& title);

} // namespace jostle
