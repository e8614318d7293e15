#pragma once
#include <string>
#include <vector>

namespace sheet
{

enum class Quoting { None, Minimal, All };

class Row
{
  public:
    void append(const std::string &cell);
    std::string join(Quoting quoting, char separator = ',') const;

  private:
    std::vector<std::string> cells;
};

class Table
{
  public:
    explicit Table(bool trims);
    /* Throws std::runtime_error at an open quote. */
    void parse(const char *text, size_t size);
    /* It is valid until the table changes. */
    Row *row(int index);
    void clear();

  private:
    bool trims;
    std::vector<Row> rows;
};

} // namespace sheet
