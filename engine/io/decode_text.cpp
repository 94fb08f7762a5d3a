#include "io/decode_text.h"

#include "core/error.h"

#include <wx/convauto.h>
#include <wx/debug.h>

#include <mutex>

namespace jostle {
namespace {

/// Returns a null buffer if the bytes are not text in any of the encodings.
wxCharBuffer toUtf8(std::string_view bytes) {
    // wxWidgets sets up its converters on first use, without a lock.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    // It would also print a failed assertion for a letter that Unicode doesn't have.
    wxDisableAsserts();
    size_t length = 0;
    const wxWCharBuffer letters =
        wxConvAuto(wxFONTENCODING_CP1252).cMB2WC(bytes.data(), bytes.size(), &length);
    if (letters.data() == nullptr)
        return {};
    return wxMBConvStrictUTF8().cWC2MB(letters.data(), length, nullptr);
}

} // namespace

std::string decodeText(std::string_view bytes) {
    if (bytes.empty())
        return {};
    const wxCharBuffer converted = toUtf8(bytes);
    if (converted.data() == nullptr)
        refuse("It holds no text in UTF-8, UTF-16 or Windows-1252. If it is a text file, save it as UTF-8.");
    const std::string_view rest(converted.data(), converted.length());
    if (rest.find('\0') != std::string_view::npos)
        refuse("It is not a text file, or it is UTF-16 without a byte-order mark. If so, save it as UTF-8.");

    std::string text;
    text.reserve(rest.size());
    for (size_t i = 0; i < rest.size(); ++i) {
        const bool beforeLineFeed = rest[i] == '\r' && i + 1 < rest.size() && rest[i + 1] == '\n';
        const bool endOfFileMark = rest[i] == '\x1a' && i + 1 == rest.size();
        if (!beforeLineFeed && !endOfFileMark)
            text += rest[i] == '\r' ? '\n' : rest[i];
    }
    return text;
}

} // namespace jostle
