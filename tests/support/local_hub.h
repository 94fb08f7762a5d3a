#pragma once

#include <QByteArray>
#include <QMap>
#include <QStringList>

#include <atomic>
#include <functional>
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
    std::atomic<int> cutsAt = -1;     ///< No connection gets past this offset in a large file.
    std::atomic<int> busyAnswers = 0; ///< This many requests are answered with HTTP 429.
    std::atomic<int> retryAfter = 1;  ///< Those answers ask for a pause of this many seconds.

    enum class Redirect { None, WithinHub, ToStore };
    /// Every file is first redirected, by a whole address, to another path on one of the two servers.
    std::atomic<Redirect> redirect = Redirect::None;
    /// With this, the hub serves every file itself as a mirror does, under the tag that this gives. Change it
    /// only while nothing downloads.
    std::function<QByteArray(const QByteArray& contents)> mirrorTag;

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
