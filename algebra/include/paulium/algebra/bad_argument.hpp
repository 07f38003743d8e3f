#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace paulium {

/// Bad input that one argument or option is at fault for. The message starts with its name.
class BadArgument : public std::invalid_argument {
 public:
  BadArgument(std::string_view name, const std::string& rest)
      : std::invalid_argument(std::string(name) + rest), length_(name.size()) {}
  std::string_view name() const { return {what(), length_}; }

 private:
  std::size_t length_;
};

}  // namespace paulium
