#pragma once

#include "support/support.h"

#include <QJsonArray>
#include <QJsonObject>
#include <QProcess>

namespace jostle::testing {

/// Runs the real programs in a scratch folder, with no display.
class Terminal {
protected:
    struct Result {
        int status;
        QString out;
        QString error;
        QJsonValue json;
    };

    static QString program(const QString& name);

    /// `line` has the arguments that follow `command`.
    void start(QProcess& process, const QString& line, QStringList command = {program("jostle-cli")}) const;
    static Result finish(QProcess& process);
    Result run(const QString& line, const QStringList& command = {program("jostle-cli")}) const;

    /// Waits until the file has grown past `bytes`.
    bool waitForFile(const std::string& name, qint64 bytes) const;
    /// Their codes, with spaces between.
    static QString warningsOf(const Result& result);

    Scratch scratch_;
};

} // namespace jostle::testing
