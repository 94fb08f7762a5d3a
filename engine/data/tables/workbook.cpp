#include "data/tables/workbook.h"

#include "core/error.h"
#include "core/memory.h"
#include "data/unread_formats.h"
#include "io/archive.h"
#include "io/files.h"
#include "io/text.h"

#include <pugixml.hpp>

#include <algorithm>
#include <deque>
#include <map>

namespace jostle {
namespace {

// These are Excel's own limits.
constexpr size_t mostSheetRows = size_t{1} << 20;
constexpr size_t mostSheetColumns = size_t{1} << 14;

/// Writers choose their own prefixes for XML's namespaces.
std::string_view withoutPrefix(std::string_view name) {
    return name.substr(name.find(':') + 1);
}

std::vector<pugi::xml_node> childrenNamed(pugi::xml_node parent, std::string_view name) {
    std::vector<pugi::xml_node> children;
    for (const pugi::xml_node child : parent.children())
        if (withoutPrefix(child.name()) == name)
            children.push_back(child);
    return children;
}

pugi::xml_node childNamed(pugi::xml_node parent, std::string_view name) {
    return parent.find_child([name](pugi::xml_node child) { return withoutPrefix(child.name()) == name; });
}

pugi::xml_document readPart(const Archive& archive, const std::string& name) {
    const std::string bytes = archive.read(name);
    constexpr double treeBytesPerByte = 12;
    requireMemory(treeBytesPerByte * static_cast<double>(bytes.size()), "Its " + name);
    pugi::xml_document document;
    if (!document.load_buffer(bytes.data(), bytes.size(), pugi::parse_default | pugi::parse_ws_pcdata_single))
        refuse("Its {} is damaged.", name);
    return document;
}

/// Quotes a text that could be taken for several cells.
std::string quotedCell(std::string text) {
    if (text.find_first_of("\t\n\r\",;| ") == std::string::npos)
        return text;
    // A line break would make the lines in messages differ from the sheet's rows.
    std::ranges::replace_if(text, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
    return '"' + join(split(text, '"'), "\"\"") + '"';
}

/// Joins the runs of a text that has several styles.
std::string cellText(pugi::xml_node text) {
    std::string whole = childNamed(text, "t").text().get();
    for (const pugi::xml_node run : childrenNamed(text, "r"))
        whole += childNamed(run, "t").text().get();
    return quotedCell(whole);
}

/// Returns 2 for "C7", and a number past the limit for a name that is too long.
size_t columnOfCell(std::string_view name) {
    size_t column = 0;
    for (const char letter : name.substr(0, 4))
        if (letter >= 'A' && letter <= 'Z')
            column = 26 * column + static_cast<size_t>(letter - 'A' + 1);
    return column - 1;
}

class SheetReader {
public:
    explicit SheetReader(const std::vector<std::string>& shared) : shared_(shared) {}

    std::string textOf(pugi::xml_node worksheet) {
        size_t number = 0;
        for (const pugi::xml_node row : childrenNamed(childNamed(worksheet, "sheetData"), "row")) {
            const size_t earlier = number;
            number = row.attribute("r").as_ullong(number + 1);
            if (number <= earlier || number > mostSheetRows)
                refuse("Its rows are out of order, or past row {}.", mostSheetRows);
            readRow(row, number - 1);
        }
        return joinCells();
    }

private:
    struct Cell {
        size_t row;
        size_t column;
        std::string_view text;
    };

    void readRow(pugi::xml_node row, size_t index) {
        size_t next = 0;
        for (const pugi::xml_node cell : childrenNamed(row, "c")) {
            const size_t column =
                cell.attribute("r").empty() ? next : columnOfCell(cell.attribute("r").value());
            if (column < next || column >= mostSheetColumns)
                refuse("The cells of its row {} are out of order, or past column {}.", index + 1,
                       mostSheetColumns);
            next = column + 1;
            if (const std::string_view text = valueOf(cell); !text.empty())
                cells_.push_back({index, column, text});
        }
    }

    std::string_view valueOf(pugi::xml_node cell) {
        const std::string_view type = cell.attribute("t").value();
        const pugi::xml_text value = childNamed(cell, "v").text();
        if (type == "inlineStr")
            return own_.emplace_back(cellText(childNamed(cell, "is")));
        if (value.empty() && type != "str" && !childNamed(cell, "f").empty())
            refuse("The formula in {} has no stored result. Open the file in a spreadsheet program, and save "
                   "it.",
                   cell.attribute("r").value());
        if (value.empty())
            return {};
        if (type == "b")
            return value.as_bool() ? "TRUE" : "FALSE";
        if (type == "n" || type.empty())
            return value.get();
        if (type != "s")
            return own_.emplace_back(quotedCell(value.get()));
        if (value.as_ullong() >= shared_.size())
            refuse("The cell {} refers to a text that the file doesn't have.", cell.attribute("r").value());
        return shared_[value.as_ullong()];
    }

    /// Empty columns at the left are no part of the table, but empty rows keep their lines.
    std::string joinCells() const {
        if (cells_.empty())
            return {};
        const auto [first, last] = std::ranges::minmax(cells_, {}, &Cell::column);
        double bytes =
            static_cast<double>(cells_.back().row + 1) * static_cast<double>(last.column - first.column + 1);
        const double places = bytes;
        for (const Cell& cell : cells_)
            bytes += static_cast<double>(cell.text.size());
        requireMemory(2 * bytes + sizeof(float) * places, "As a table, its sheet");
        std::string text;
        auto cell = cells_.begin();
        for (size_t row = 0; cell != cells_.end(); ++row) {
            const bool hasCells = cell->row == row;
            for (size_t column = first.column; hasCells && column <= last.column; ++column) {
                if (cell != cells_.end() && cell->row == row && cell->column == column)
                    text += (cell++)->text;
                if (column < last.column)
                    text += '\t';
            }
            text += '\n';
        }
        return text;
    }

    const std::vector<std::string>& shared_;
    std::deque<std::string> own_;
    std::vector<Cell> cells_;
};

std::vector<Sheet> sheetsIn(const Archive& archive) {
    const pugi::xml_document workbook = readPart(archive, "xl/workbook.xml");
    const pugi::xml_document relations = readPart(archive, "xl/_rels/workbook.xml.rels");
    std::map<std::string, std::string> parts;
    std::vector<std::string> shared;
    for (const pugi::xml_node relation : childrenNamed(relations.document_element(), "Relationship")) {
        const std::string target = relation.attribute("Target").value();
        const std::string part = target.starts_with('/') ? target.substr(1) : "xl/" + target;
        parts[relation.attribute("Id").value()] = part;
        if (!std::string_view(relation.attribute("Type").value()).ends_with("/sharedStrings") ||
            !shared.empty())
            continue;
        const pugi::xml_document texts = readPart(archive, part);
        std::ranges::transform(childrenNamed(texts.document_element(), "si"), std::back_inserter(shared),
                               cellText);
    }

    std::vector<pugi::xml_node> listed =
        childrenNamed(childNamed(workbook.document_element(), "sheets"), "sheet");
    std::ranges::stable_partition(listed, [](pugi::xml_node sheet) {
        return std::string_view(sheet.attribute("state").as_string("visible")) == "visible";
    });
    std::vector<Sheet> sheets;
    for (const pugi::xml_node sheet : listed) {
        const pugi::xml_attribute id =
            sheet.find_attribute([](pugi::xml_attribute each) { return withoutPrefix(each.name()) == "id"; });
        // Each part is taken once, so that a small file can't list one large sheet many times.
        const auto part = parts.extract(id.value());
        if (part.empty())
            refuse("It lists a sheet \"{}\" that it doesn't have.", sheet.attribute("name").value());
        const pugi::xml_document content = readPart(archive, part.mapped());
        if (std::string text = SheetReader(shared).textOf(content.document_element()); !text.empty())
            sheets.push_back({sheet.attribute("name").value(), std::move(text)});
    }
    if (sheets.empty())
        refuse("Its sheets are empty.");
    return sheets;
}

} // namespace

bool isWorkbookName(const std::string& path) {
    return fileExtension(path) == ".xlsx" || fileExtension(path) == ".xlsm";
}

std::vector<Sheet> readSheets(const std::string& path) {
    requireReadable(path);
    const Archive archive(path);
    if (!archive.isOpen())
        refuse("Can't read {}: it is damaged, needs a password, or is not an Excel workbook.",
               fileName(path));
    try {
        return sheetsIn(archive);
    } catch (const InputError& error) {
        refuse("Can't read {} as an Excel workbook. {}", fileName(path), error.what());
    }
}

std::string readTableText(const std::string& path) {
    if (!isWorkbookName(path)) {
        refuseUnreadFile(path);
        return readTextFile(path);
    }
    std::vector<Sheet> sheets = readSheets(path);
    if (sheets.size() > 1)
        refuse("{} has several sheets, such as \"{}\" and \"{}\". Save the one with the labels in a file of "
               "its own.",
               fileName(path), sheets[0].name, sheets[1].name);
    return std::move(sheets.front().text);
}

} // namespace jostle
