#pragma once

#include <QByteArray>
#include <QMap>
#include <QStringList>

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

class QTcpSocket;

namespace jostle::testing {

/// Serves one repository, "owner/name", on this machine as the hub would, and points the environment at it.
/// Large files are kept by a second server, to which the first redirects.
class LocalHub {
public:
    LocalHub(const std::string& folder, const std::string& cache);
    ~LocalHub();

    /// Each as "METHOD PATH", with its range and token if it has them.
    QStringList takeRequests();

    QMap<QString, QByteArray> files;  ///< Change these only while nothing downloads.
    std::atomic<int> cutAfter = -1;   ///< The connection ends after so many bytes of a large file.
    std::atomic<bool> stalls = false; ///< It goes silent there instead.
    std::atomic<bool> corrupts = false;
    std::atomic<bool> ignoresRanges = false;
    std::atomic<bool> isDown = false;

private:
    void serve(QTcpSocket& socket);

    std::atomic<int> hubPort_ = 0;
    std::atomic<int> storePort_ = 0;
    std::atomic<bool> closing_ = false;
    std::mutex mutex_;
    QStringList requests_;
    std::thread thread_;
};

} // namespace jostle::testing
