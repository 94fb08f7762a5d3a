#include "support/local_hub.h"

#include <QCryptographicHash>
#include <QDir>
#include <QRegularExpression>
#include <QTcpServer>
#include <QTcpSocket>

namespace jostle::testing {

LocalHub::LocalHub(const std::string& folder, const std::string& cache) {
    for (const QFileInfo& entry : QDir(folder.c_str()).entryInfoList(QDir::Files))
        if (QFile file(entry.filePath()); file.open(QIODevice::ReadOnly))
            files[entry.fileName()] = file.readAll();
    thread_ = std::thread([this] {
        QTcpServer servers[2];
        for (QTcpServer& server : servers)
            server.listen(QHostAddress::LocalHost);
        storePort_ = servers[1].serverPort();
        hubPort_ = servers[0].serverPort();
        while (!closing_)
            for (QTcpServer& server : servers)
                if (server.waitForNewConnection(2))
                    serve(*std::unique_ptr<QTcpSocket>(server.nextPendingConnection()));
    });
    while (hubPort_ == 0)
        std::this_thread::yield();
    qputenv("HF_ENDPOINT", "http://127.0.0.1:" + QByteArray::number(hubPort_));
    qputenv("HF_HOME", cache.c_str());
    qputenv("no_proxy", "127.0.0.1");
    for (const char* name : {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN", "HF_TOKEN_PATH",
                             "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HUGGING_FACE_HUB_TOKEN"})
        qunsetenv(name);
}

LocalHub::~LocalHub() {
    closing_ = true;
    thread_.join();
}

QStringList LocalHub::takeRequests() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(requests_, {});
}

void LocalHub::serve(QTcpSocket& socket) {
    QString head;
    while (!head.contains("\r\n\r\n") && socket.waitForReadyRead(10000))
        head += socket.readAll();
    const auto field = [&](const char* pattern) {
        return QRegularExpression(pattern).match(head).captured(1);
    };
    const QString path = head.section(' ', 1, 1);
    const QString range = field("Range: bytes=(\\d+)-");
    {
        const std::scoped_lock lock(mutex_);
        requests_
            << QStringList{head.section(' ', 0, 1), range, field("Bearer (\\S+)")}.join(' ').simplified();
    }
    if (isDown)
        return;
    const QByteArray commit(40, 'c');
    const QString name = path.section('/', path.startsWith("/store") ? 2 : 5);
    QByteArray status = "200 OK";
    QByteArray headers;
    QByteArray body = files.value(name);
    if (busyAnswers > 0) {
        --busyAnswers;
        status = "429 Too Many Requests";
        headers = "Retry-After: " + QByteArray::number(retryAfter) + "\r\n";
        body = "Slow down.";
    } else if (path == "/api/models/owner/name/revision/main") {
        body = R"({"sha": ")" + commit + R"(", "siblings": [{"rfilename": ")" +
               files.keys().join(R"("}, {"rfilename": ")").toUtf8() + R"("}]})";
    } else if (!files.contains(name)) {
        status = "401 Unauthorized";
    } else if (redirect != Redirect::None && path.startsWith("/owner")) {
        const int port = redirect == Redirect::WithinHub ? hubPort_ : storePort_;
        status = "307 Temporary Redirect";
        headers = "Location: http://127.0.0.1:" + QByteArray::number(port) + "/moved/" +
                  path.section('/', 2).toUtf8() + "\r\n";
        body.clear();
    } else if (mirrorTag) {
        headers = "ETag: \"" + mirrorTag(body) + "\"\r\n";
        if (corrupts && head.startsWith("GET"))
            body.chop(1);
    } else if (path.startsWith("/store")) {
        if (corrupts)
            body[100] = static_cast<char>(~body[100]);
        if (!range.isEmpty() && !ignoresRanges) {
            status = "206 Partial Content";
            body.remove(0, range.toInt());
        }
    } else if (name.endsWith(".json")) {
        const QByteArray object = "blob " + QByteArray::number(body.size()) + '\0' + body;
        headers =
            "ETag: W/\"" + QCryptographicHash::hash(object, QCryptographicHash::Sha1).toHex() + "\"\r\n";
    } else {
        status = "302 Found";
        headers = "X-Linked-Etag: \"" + QCryptographicHash::hash(body, QCryptographicHash::Sha256).toHex() +
                  "\"\r\nX-Linked-Size: " + QByteArray::number(body.size()) +
                  "\r\nLocation: http://127.0.0.1:" + QByteArray::number(storePort_) + "/store/" +
                  name.toUtf8() + "\r\n";
        body.clear();
    }
    socket.write("HTTP/1.1 " + status + "\r\nConnection: close\r\nContent-Length: " +
                 QByteArray::number(body.size()) + "\r\n" + headers + "\r\n");
    const bool cuts = path.startsWith("/store") && (cutAfter >= 0 || cutsAt >= 0) && head.startsWith("GET");
    if (cuts)
        body.truncate(cutAfter >= 0 ? cutAfter.load() : cutsAt - range.toInt());
    if (!head.startsWith("HEAD"))
        socket.write(body);
    while (socket.bytesToWrite() > 0 && socket.waitForBytesWritten(10000)) {
    }
    if (cuts && stalls)
        socket.waitForDisconnected(60000);
}

} // namespace jostle::testing
