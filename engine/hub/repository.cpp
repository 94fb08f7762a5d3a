#include "hub/repository.h"

#include "core/environment.h"
#include "core/error.h"
#include "hub/blob.h"
#include "io/digest.h"
#include "io/files.h"
#include "io/text.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace jostle::hub {
namespace fs = std::filesystem;
namespace {

std::string environment(const char* name, const std::string& otherwise = {}) {
    const std::string value = environmentVariable(name);
    const std::string text = value.empty() ? otherwise : value;
    return text.starts_with("~/") ? environment("HOME") + text.substr(1) : text;
}

std::string homeFolder() {
    return environment("HF_HOME", cacheFolder() + "/huggingface");
}

fs::path hubFolder() {
    return environment("HF_HUB_CACHE", environment("HUGGINGFACE_HUB_CACHE", homeFolder() + "/hub"));
}

std::string storedToken() {
    const std::string path = environment("HF_TOKEN_PATH", homeFolder() + "/token");
    std::error_code ignored;
    return std::string(
        trim(environment("HF_TOKEN", environment("HUGGING_FACE_HUB_TOKEN",
                                                 fs::is_regular_file(path, ignored) ? readFile(path) : ""))));
}

std::string escaped(std::string_view text, bool keepSlashes) {
    std::string result;
    for (const char letter : text) {
        const bool isPlain = std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
                             std::string_view("-._").find(letter) != std::string_view::npos;
        if (isPlain || (keepSlashes && letter == '/'))
            result += letter;
        else
            result += fmt::format("%{:02X}", static_cast<uint8_t>(letter));
    }
    return result;
}

/// Whether a name stays inside the cache when it is used as a path. Names come from the server, so they can't
/// be trusted.
bool staysInside(const std::string& name) {
    return std::ranges::none_of(split(name, '/'), [](const std::string& part) {
        return part.empty() || part == "." || part == ".." || part.find('\0') != std::string::npos;
    });
}

bool isHash(std::string_view text, size_t length) {
    return text.size() == length && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// Redirects are followed only within the hub, since the address of a large file may be signed for GET alone.
Response headersOf(Request request, const Control& control) {
    constexpr int mostRedirects = 5;
    request.headersOnly = true;
    Response head = perform(request, control);
    for (int redirects = 0; redirects < mostRedirects; ++redirects) {
        if (head.headers.contains("x-linked-etag") || !staysOnHost(request.url, head.redirect))
            break;
        request.url = head.redirect;
        head = perform(request, control);
    }
    return head;
}

Blob blobOf(const std::string& file, Response head) {
    // A redirect's own tag and length are not the file's. It may give those of the file that it links to.
    std::string tag = head.headers["x-linked-etag"];
    std::string size = head.headers["x-linked-size"];
    if (tag.empty() && head.status / 100 != 3)
        tag = head.headers["etag"];
    if (size.empty() && head.status / 100 != 3)
        size = head.headers["content-length"];
    if (tag.starts_with("W/"))
        tag.erase(0, 2);
    std::erase(tag, '"');
    // A mirror may name the algorithm, as in "sha256:...".
    if (const size_t colon = tag.find(':'); colon != std::string::npos)
        tag.erase(0, colon + 1);
    tag = lowerCase(tag);

    const std::optional<double> bytes = parseDecimal(size);
    if (!isChecksum(tag) && !bytes)
        refuse("The hub gives neither a checksum nor a size for {}.", file);
    return {.title = file,
            .checksum = isChecksum(tag) ? tag : "",
            .size = static_cast<uint64_t>(std::clamp(bytes.value_or(0), 0.0, 1e15))};
}

} // namespace

bool isAddress(std::string_view text) {
    return text.starts_with("hub:");
}

bool isOffline() {
    const std::string value = lowerCase(environment("HF_HUB_OFFLINE", environment("TRANSFORMERS_OFFLINE")));
    return value == "1" || value == "true" || value == "on" || value == "yes";
}

Address::Address(const std::string& text) {
    const size_t at = text.find('@');
    const std::string path = text.substr(4, at - 4);
    const std::vector<std::string> parts = split(path, '/');
    if (at != std::string::npos)
        revision = text.substr(at + 1);
    if (parts.size() >= 2) {
        repository = parts[0] + '/' + parts[1];
        file = join({parts.begin() + 2, parts.end()}, "/");
    }
    if (repository.empty() || escaped(repository, true) != repository || !staysInside(path) ||
        !staysInside(revision))
        refuse("\"{}\" is not a model's name on the hub. Write it like hub:timm/resnet18.a1_in1k.", text);
}

Repository::Repository(Address address, bool online, const Control& control)
    : address_(std::move(address)), control_(control),
      folder_(hubFolder() / ("models--" + join(split(address_.repository, '/'), "--"))) {
    if (online)
        listOnline();
    else
        listCached();
}

Request Repository::request(const std::string& path) const {
    std::string endpoint = environment("HF_ENDPOINT", "https://huggingface.co");
    endpoint.erase(endpoint.find_last_not_of('/') + 1);
    return {endpoint + path, storedToken()};
}

void Repository::requireSuccess(const Response& response, const std::string& what) const {
    const std::string code =
        response.headers.contains("x-error-code") ? response.headers.at("x-error-code") : "";
    if (code == "RevisionNotFound")
        refuse("It has no revision \"{}\".", address_.revision);
    if (code == "GatedRepo")
        refuse("It is gated. Accept its terms on its page, and set HF_TOKEN to a token of that account.");
    if (response.status == 401 || response.status == 403 || response.status == 404)
        refuse("The hub doesn't have {}, or doesn't give it out (HTTP {}). Check the name; a private model "
               "needs a token in HF_TOKEN.",
               what, response.status);
    if (response.status / 100 != 2)
        refuse("The hub answered with HTTP {}. Try again later.", response.status);
}

void Repository::listOnline() {
    control_.report("Asking the hub for " + address_.repository, 0);
    Request asking = request(
        fmt::format("/api/models/{}/revision/{}", address_.repository, escaped(address_.revision, false)));
    std::string body;
    asking.receive = [&](uint64_t offset, std::string_view piece) {
        body.resize(offset);
        body += piece;
        if (body.size() > 64 << 20)
            refuse("The hub's answer is too long.");
    };
    requireSuccess(perform(asking, control_), "this model");
    try {
        const auto answer = nlohmann::json::parse(body);
        commit_ = answer.at("sha");
        for (const auto& sibling : answer.at("siblings"))
            if (const std::string name = sibling.at("rfilename"); staysInside(name))
                files_.push_back(name);
    } catch (const nlohmann::json::exception&) {
        commit_.clear();
    }
    if (!isHash(commit_, 40))
        refuse("The hub's answer can't be understood. A proxy or HF_ENDPOINT may point elsewhere.");
}

void Repository::listCached() {
    std::error_code ignored;
    const fs::path reference = folder_ / "refs" / address_.revision;
    commit_ =
        fs::is_regular_file(reference, ignored) ? std::string(trim(readFile(reference))) : address_.revision;
    const fs::path snapshot = folder_ / "snapshots" / commit_;
    for (const auto& entry : fs::recursive_directory_iterator(snapshot, ignored))
        if (isHash(commit_, 40) && entry.is_regular_file(ignored))
            files_.push_back(entry.path().lexically_relative(snapshot).string());
}

bool Repository::has(const std::string& file) const {
    return std::ranges::count(files_, file) > 0;
}

bool Repository::knowsOf(const std::string& file) const {
    std::error_code ignored;
    return has(file) || fs::exists(folder_ / ".no_exist" / commit_ / file, ignored);
}

std::string Repository::fetch(const std::string& file) {
    if (!has(file))
        refuse("It has no file {}.", file);
    const fs::path link = folder_ / "snapshots" / commit_ / file;
    if (fs::exists(link))
        return link;
    const Request asking =
        request(fmt::format("/{}/resolve/{}/{}", address_.repository, commit_, escaped(file, true)));
    const Response head = headersOf(asking, control_);
    if (head.status / 100 != 3)
        requireSuccess(head, file);
    const Blob blob = blobOf(file, head);

    // Contents without a checksum are known only by where they come from.
    const std::string name =
        blob.checksum.empty() ? Digest().add(commit_).add(file).add(blob.size).hex() : blob.checksum;
    const fs::path target = folder_ / "blobs" / name;
    const fs::path lock = folder_.parent_path() / ".locks" / folder_.filename() / (name + ".lock");
    for (const fs::path* path : {&target, &lock, &link})
        fs::create_directories(path->parent_path());
    requireSuccess(download(asking, blob, target, lock, control_), file);
    std::error_code error;
    fs::remove(link, error);
    fs::create_symlink(target.lexically_relative(link.parent_path()), link, error);
    // Some file systems have no links.
    if (error && !fs::exists(link))
        writeFile(link, readFile(target));
    return link;
}

void Repository::fetchIfThere(const std::string& file) {
    if (has(file)) {
        fetch(file);
    } else if (!knowsOf(file)) {
        fs::create_directories(folder_ / ".no_exist" / commit_);
        writeFile(folder_ / ".no_exist" / commit_ / file, "");
    }
}

void Repository::remember() const {
    const fs::path reference = folder_ / "refs" / address_.revision;
    if (address_.revision == commit_ || (fs::exists(reference) && trim(readFile(reference)) == commit_))
        return;
    fs::create_directories(reference.parent_path());
    writeFile(reference, commit_);
}

} // namespace jostle::hub
