#pragma once

#include <sstream>
#include <string>

namespace ostraka::detail {

/// Three digits and a decimal prefix: "205 GB", "1.5 us".
inline std::string with_unit(double amount, const char* unit) {
  constexpr const char* prefixes[] = {"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
  std::size_t prefix = 3;
  for (; amount >= 999.5 && prefix + 1 < std::size(prefixes); ++prefix) amount /= 1000;
  for (; amount > 0 && amount < 0.9995 && prefix > 0; --prefix) amount *= 1000;
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(3);
  text << amount << ' ' << prefixes[prefix] << unit;
  return text.str();
}

}  // namespace ostraka::detail
