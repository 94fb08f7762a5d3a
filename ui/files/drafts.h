#pragma once

#include <QFileInfoList>
#include <QLockFile>

#include <memory>

namespace jostle {

/// Where a window keeps its unsaved work: a file in the user's data folder, which it locks while it lives.
class Draft {
public:
    Draft();

    const QString& path() const { return path_; }

    /// Those that no window holds, the newest first. Only a few are kept.
    static QFileInfoList abandoned();

private:
    QString path_;
    std::unique_ptr<QLockFile> lock_;
};

} // namespace jostle
