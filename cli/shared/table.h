// Text for a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace berth::cli {

// `text` with control characters but line ends replaced, so that what an object says cannot drive
// the terminal.
std::string Printable(std::string_view text);

// The end of `text` after "...", if it is longer than `width` bytes. Names and paths differ most at
// their ends.
std::string Shorten(const std::string& text, std::size_t width);

// Rows in aligned columns.
class Table {
 public:
  struct Cell {
    // NOLINTBEGIN(google-explicit-constructor): rows are written as lists of strings.
    Cell(const std::string& plain);
    Cell(const char* plain) : Cell(std::string(plain)) {}
    // NOLINTEND(google-explicit-constructor)
    // Text that is written as it is, colour codes included, and takes `columns` columns.
    Cell(std::string styled, std::size_t columns) : text(std::move(styled)), width(columns) {}

    std::string text;
    std::size_t width = 0;
  };

  // One letter for each column: 'l' aligns it to the left and 'r' to the right.
  explicit Table(std::string alignment) : alignment_(std::move(alignment)) {}

  // A row's last cell, if aligned to the left, does not widen its column. So a row of one cell is a
  // heading.
  void Add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }
  std::string Render() const;

 private:
  std::string alignment_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace berth::cli
