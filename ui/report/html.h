#pragma once

#include "experiments/common/table.h"

#include <QByteArray>
#include <QString>

/// The small pieces that the report is made of. Each takes plain text.
namespace jostle {

std::string escaped(const QString& text);
std::string escaped(const std::string& text);

/// Returns an address that holds the PNG itself.
std::string pngAddress(const QByteArray& png);

/// Makes a table with a header, and rounds its decimals.
std::string numbersHtml(const Table& table);

/// Makes the figure of an original beside its adversarial twin.
std::string pairHtml(const std::string& png, const QString& caption);

} // namespace jostle
