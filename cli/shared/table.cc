#include "cli/shared/table.h"

#include <algorithm>
#include <numeric>

namespace berth::cli {
namespace {

bool ContinuesCharacter(char byte) { return (byte & 0xC0) == 0x80; }

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  printable.reserve(text.size());
  for (const unsigned char byte : text) {
    // U+0080 to U+009F are control characters too.
    const bool second_byte = printable.ends_with('\xC2') && byte >= 0x80 && byte <= 0x9F;
    if (second_byte) printable.pop_back();
    const bool control = second_byte || (byte < ' ' && byte != '\n') || byte == 0x7F;
    printable += control ? '?' : static_cast<char>(byte);
  }
  return printable;
}

std::string Shorten(const std::string& text, std::size_t width) {
  if (text.size() <= width) return text;
  const auto tail = std::find_if_not(text.end() - (width - 3), text.end(), ContinuesCharacter);
  return "..." + std::string(tail, text.end());
}

Table::Cell::Cell(const std::string& plain)
    : text(Printable(plain)),
      width(text.size() - std::count_if(text.begin(), text.end(), ContinuesCharacter)) {
  std::replace(text.begin(), text.end(), '\n', ' ');
}

std::vector<std::size_t> Table::ColumnWidths() const {
  std::vector<std::size_t> widths(alignment_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!RunsOn(row, i)) widths[i] = std::max(widths[i], row[i].width);
    }
  }
  return widths;
}

std::size_t Table::Width() const {
  const std::vector<std::size_t> widths = ColumnWidths();
  return std::accumulate(widths.begin(), widths.end(), 2 * (widths.size() - 1));
}

std::string Table::Render() const {
  const std::vector<std::size_t> widths = ColumnWidths();
  std::string out;
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(RunsOn(row, i) ? 0 : widths[i] - row[i].width, ' ');
      line += (alignment_[i] == 'l' ? row[i].text + padding : padding + row[i].text) + "  ";
    }
    out += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return out;
}

}  // namespace berth::cli
