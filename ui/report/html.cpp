#include "report/html.h"

#include "figures/theme.h"
#include "io/text.h"

#include <fmt/format.h>

namespace jostle {

std::string escaped(const QString& text) {
    return text.toHtmlEscaped().toStdString();
}

std::string escaped(const std::string& text) {
    return escaped(qt(text));
}

std::string pngAddress(const QByteArray& png) {
    return "data:image/png;base64," + png.toBase64().toStdString();
}

std::string numbersHtml(const Table& table) {
    std::string html = "<table class=\"numbers\">\n";
    for (const auto& row : table) {
        html += "<tr>";
        for (const std::string& cell : row) {
            const auto number = cell.find('.') == std::string::npos ? std::nullopt : parseDecimal(cell);
            html += fmt::format("<{0}>{1}</{0}>", &row == table.data() ? "th" : "td",
                                number ? fmt::format("{:.4g}", *number) : escaped(cell));
        }
        html += "</tr>\n";
    }
    return html + "</table>\n";
}

std::string pairHtml(const std::string& png, const QString& caption) {
    return fmt::format("<figure class=\"pair\"><img alt=\"Original and adversarial\" src=\"{}\">"
                       "<figcaption>{}</figcaption></figure>\n",
                       pngAddress(QByteArray::fromStdString(png)), escaped(caption));
}

} // namespace jostle
