#include "files/drafts.h"

#include <QDir>
#include <QStandardPaths>
#include <QUuid>

namespace jostle {
namespace {

QDir draftFolder() {
    return {QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/jostle/unsaved"};
}

std::unique_ptr<QLockFile> lockOf(const QString& draft) {
    auto lock = std::make_unique<QLockFile>(draft + ".lock");
    lock->setStaleLockTime(0); // Only the death of its process frees it.
    return lock;
}

} // namespace

Draft::Draft()
    : path_(draftFolder().filePath(QUuid::createUuid().toString(QUuid::Id128) + ".jostle")),
      lock_(lockOf(path_)) {
    draftFolder().mkpath(".");
    lock_->tryLock();
}

QFileInfoList Draft::abandoned() {
    constexpr qsizetype kept = 8;
    QFileInfoList drafts;
    for (const QFileInfo& file : draftFolder().entryInfoList({"*.jostle"}, QDir::Files, QDir::Time)) {
        if (!lockOf(file.filePath())->tryLock())
            continue;
        if (drafts.size() < kept)
            drafts << file;
        else
            QFile::remove(file.filePath());
    }
    return drafts;
}

} // namespace jostle
