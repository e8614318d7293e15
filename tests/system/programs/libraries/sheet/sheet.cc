#include "sheet.h"

#include <stdexcept>

namespace sheet
{

void Row::append(const std::string &cell)
{
    if (cells.size() < 64)
        cells.push_back(cell);
}

std::string Row::join(Quoting quoting, char separator) const
{
    std::string text;
    for (const std::string &cell : cells) {
        if (quoting == Quoting::All || (quoting == Quoting::Minimal && cell.find(separator) != std::string::npos))
            text += '"' + cell + '"' + separator;
        else
            text += cell + separator;
    }
    return text;
}

Table::Table(bool trims) : trims(trims)
{
}

void Table::parse(const char *text, size_t size)
{
    std::string cell;
    bool is_quoted = false;
    rows.resize(1);
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '"') {
            is_quoted = !is_quoted;
        } else if (!is_quoted && (text[i] == ',' || text[i] == '\n')) {
            rows.back().append(cell);
            cell.clear();
            if (text[i] == '\n')
                rows.resize(rows.size() + 1);
        } else if (!trims || text[i] != ' ') {
            cell += text[i];
        }
    }
    if (is_quoted)
        throw std::runtime_error("a quote is not closed");
}

Row *Table::row(int index)
{
    return index >= 0 && static_cast<size_t>(index) < rows.size() ? &rows[index] : nullptr;
}

void Table::clear()
{
    rows.clear();
}

} // namespace sheet
