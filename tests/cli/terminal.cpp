#include "cli/terminal.h"

#include <QCoreApplication>
#include <QFileInfo>
#include <QJsonDocument>

namespace jostle::testing {

QString Terminal::program(const QString& name) {
    return QCoreApplication::applicationDirPath() + "/../bin/" + name;
}

void Terminal::start(QProcess& process, const QString& line, QStringList command) const {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
        environment.remove(name);
    environment.insert("XDG_CACHE_HOME", scratch_.path("cache").c_str());
    process.setProcessEnvironment(environment);
    process.setWorkingDirectory(scratch_.path().c_str());
    const QString first = command.takeFirst();
    process.start(first, command + QProcess::splitCommand(line));
}

Terminal::Result Terminal::finish(QProcess& process) {
    const bool exited = process.waitForFinished(300000) && process.exitStatus() == QProcess::NormalExit;
    const QByteArray out = process.readAllStandardOutput();
    const QByteArray error = process.readAllStandardError();
    // A sanitizer's finding would otherwise pass wherever a test expects a failure or ignores the status.
    if (error.contains("Sanitizer") || error.contains(": runtime error: "))
        QTest::qFail(error.constData(), __FILE__, __LINE__);
    return {exited ? process.exitCode() : -1, out, error, QJsonDocument::fromJson(out).object()};
}

Terminal::Result Terminal::run(const QString& line, const QStringList& command) const {
    QProcess process;
    start(process, line, command);
    return finish(process);
}

bool Terminal::waitForFile(const std::string& name, qint64 bytes) const {
    return QTest::qWaitFor([&] { return QFileInfo(scratch_.path(name).c_str()).size() > bytes; }, 120000);
}

QString Terminal::warningsOf(const Result& result) {
    QStringList codes;
    for (const auto& warning : result.json["warnings"].toArray())
        codes << warning.toObject()["code"].toString();
    return codes.join(' ');
}

} // namespace jostle::testing
