// Formats text for a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace berth::cli {

// Replaces every control character except line ends with a question mark, so that text from a
// Kubernetes object cannot send commands to the terminal.
std::string Printable(std::string_view text);

// If `text` is longer than `width` bytes, returns "..." followed by its end. The end is kept
// because that is where names and paths differ most.
std::string Shorten(const std::string& text, std::size_t width);

// Collects rows, and renders them in aligned columns.
class Table {
 public:
  struct Cell {
    // NOLINTBEGIN(google-explicit-constructor): rows are written as lists of strings.
    Cell(const std::string& plain);
    Cell(const char* plain) : Cell(std::string(plain)) {}
    // NOLINTEND(google-explicit-constructor)
    // For text that contains colour codes. It is written unchanged, and is taken to be `columns`
    // wide.
    Cell(std::string styled, std::size_t columns) : text(std::move(styled)), width(columns) {}

    std::string text;
    std::size_t width = 0;
  };

  // `alignment` has one letter for each column: 'l' aligns it to the left, and 'r' to the right.
  explicit Table(std::string alignment) : alignment_(std::move(alignment)) {}

  // If the last cell of a row is aligned to the left, it does not widen its column. A row of one
  // cell can therefore serve as a heading of any length.
  void Add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }
  std::string Render() const;
  // How many columns of a terminal the widest row takes, not counting a last cell that runs on.
  std::size_t Width() const;

 private:
  bool RunsOn(const std::vector<Cell>& row, std::size_t column) const {
    return column + 1 == row.size() && alignment_[column] == 'l';
  }
  std::vector<std::size_t> ColumnWidths() const;

  std::string alignment_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace berth::cli
