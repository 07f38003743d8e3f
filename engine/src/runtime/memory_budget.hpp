#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>

namespace paulium::engine {

/// How one call divides `max_memory`. Memory is counted for the whole process, from its making.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::optional<std::size_t> bytes);

  /// For memory that is not counted, such as a program.
  void set_aside(std::size_t bytes) { aside_ = bytes; }
  /// For terms that the call was handed, and that count as its own.
  void take_over(std::size_t bytes) { baseline_ -= std::min(bytes, baseline_); }
  /// For memory that is counted, but has a share of its own. `used` leaves it out.
  void keep_apart(std::size_t bytes) { apart_ = bytes; }
  /// The terms of a propagation get only this share, because later work needs room for copies.
  void give_terms(double share) { share_ = share; }
  /// What is counted may grow to this before terms are dropped. There must be a budget.
  std::size_t for_terms(std::size_t threads) const;

  /// The bytes that are counted.
  std::size_t used() const;

  /// For work that cannot drop terms. Throws OutOfMemory, naming the work, unless it has room.
  void require_room(std::string_view work, std::size_t more = 0) const;
  /// From now on, `check` does that for this work.
  void refuse_growth(std::string_view work) { work_ = work; }
  void check() const {
    if (!work_.empty()) require_room(work_);
  }

 private:
  std::optional<std::size_t> bytes_;
  std::size_t baseline_;
  std::size_t aside_ = 0;
  std::size_t apart_ = 0;
  double share_ = 1;
  std::string_view work_;
};

}  // namespace paulium::engine
