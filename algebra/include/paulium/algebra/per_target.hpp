#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "paulium/algebra/bad_argument.hpp"

namespace paulium {

/// One value for all targets, or any range with one for each.
template <class T>
class PerTarget {
 public:
  template <std::convertible_to<T> Value>
  PerTarget(const Value& value) : values_{static_cast<T>(value)}, shared_(true) {}
  PerTarget(std::initializer_list<T> values) : values_(values), shared_(values.size() == 1) {}
  template <class Range>
  requires requires(const Range& range) { T(*std::begin(range)); }
  PerTarget(const Range& range) : values_(std::begin(range), std::end(range)) {}

  const std::vector<T>& values() const { return values_; }
  decltype(auto) operator[](std::size_t target) const { return values_[shared_ ? 0 : target]; }
  bool is_shared() const { return shared_; }

  /// Throws std::invalid_argument unless it suits this many targets, which `noun` names.
  void check_count(std::string_view name, std::size_t targets, std::string_view noun) const {
    if (shared_ || values_.size() == targets) return;
    throw BadArgument(name, " must be one value, or one for each of the " +
                                std::to_string(targets) + " " + std::string(noun) + "(s), not " +
                                std::to_string(values_.size()));
  }

 private:
  std::vector<T> values_;
  bool shared_ = false;
};

}  // namespace paulium
