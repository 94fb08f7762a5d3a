#pragma once

#include <map>
#include <string>

class QWidget;

/// Which pages, tabs and views a window shows, by the names of the controls that choose them.
namespace jostle {

std::map<std::string, std::string> arrangementOf(const QWidget& window);
/// As if the user had chosen each. One that the window lacks is passed over.
void arrange(QWidget& window, const std::map<std::string, std::string>& arrangement);

} // namespace jostle
