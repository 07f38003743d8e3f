#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "schedule/operation.hpp"
#include "schedule/support.hpp"

namespace paulium::engine {

/// A circuit as the engine runs it. Any number of runs may share one.
class Program {
 public:
  explicit Program(Operations operations = {});

  std::size_t size() const { return operations_.size(); }
  const Operation& operator[](std::size_t k) const { return operations_[k]; }
  std::span<const Operation> operations() const { return operations_; }
  bool is_centered() const { return is_centered_; }
  std::size_t bytes() const { return bytes_of(operations_); }
  /// How many gates of the circuit the operations before this one stand for.
  std::size_t gates_before(std::size_t k) const { return gates_before_[k]; }

  /// The first operation from `k` on that can change a term within the support, or `size()`. Its
  /// cost follows the light cone, and not the width of the circuit.
  std::size_t next_touching(std::size_t k, const Support& support) const;

 private:
  struct Index {
    std::unordered_map<Qubit, std::vector<std::uint32_t>> by_qubit;
    /// The operations that can change a term on any qubits.
    std::vector<std::uint32_t> everywhere;
  };
  const Index& index() const;

  Operations operations_;
  std::vector<std::uint32_t> gates_before_;
  bool is_centered_ = false;
  mutable Index index_;
  mutable std::once_flag indexed_;
};

}  // namespace paulium::engine
