#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace paulium::engine {

/// The header of an FCIDUMP file: a Fortran namelist from &FCI to &END or a slash. Its methods
/// take keys in capitals, and throw std::invalid_argument.
class Namelist {
 public:
  explicit Namelist(std::string_view text);

  /// Where in the text the header ends.
  std::size_t end() const { return end_; }

  /// Empty without the key.
  std::vector<std::int64_t> integers(const std::string& key) const;
  std::optional<std::int64_t> integer(const std::string& key) const;
  /// Whether the key has a value other than false or 0.
  bool is_set(const std::string& key) const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
  std::size_t end_ = 0;
};

std::optional<std::int64_t> fortran_integer(std::string_view word);
/// The exponent may start with D, or with its sign alone.
std::optional<double> fortran_real(std::string_view word);

}  // namespace paulium::engine
