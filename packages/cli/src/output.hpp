// Text for people.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ostraka::cli {

/// Without the control characters that would drive a terminal; line ends stay.
std::string printable(std::string_view text);
/// At most `limit` characters of UTF-8, with "..." for the rest.
std::string shortened(std::string_view text, std::size_t limit);
std::size_t count_characters(std::string_view text);

/// "1,234,567".
std::string with_commas(std::int64_t number);
/// "1 element", "1,024 elements".
std::string counted(std::int64_t number, const std::string& noun);
/// "12.3 ms".
std::string duration(double seconds);

using TableRow = std::vector<std::string>;

/// Aligns the cells in columns. The last cell of a row takes what room it needs.
std::string table(const std::vector<TableRow>& rows);

/// One for each name and its reason.
std::vector<TableRow> left_out_rows(const std::map<std::string, std::string>& left_out);

/// Runs `write`. An `IoError` in it is no fault of the input, so it leaves as a plain `Error`.
void as_output(const std::function<void()>& write);
/// The file appears whole or not at all, and takes the place of tensors only with `replace`.
void write_file(const std::string& path, const std::string& text, bool replace);

}  // namespace ostraka::cli
