#pragma once

#include <cstddef>
#include <functional>

#include "paulium/algebra/labels.hpp"

namespace paulium {

namespace engine {
class Layout;
}

/// Some terms of a sum, where they lie. It lasts for the call that it is given to.
class TermView {
 public:
  TermView(const engine::Layout& layout, const Word* rows, std::size_t size, bool is_real,
           std::size_t thread);

  std::size_t size() const { return size_; }
  /// Which of the threads has this block, from 0.
  std::size_t thread() const { return thread_; }

  Complex coefficient(std::size_t term) const {
    const Word* const value = row(term) + words_;
    return {__builtin_bit_cast(double, value[0]),
            stride_ > words_ + 1 ? __builtin_bit_cast(double, value[1]) : 0};
  }
  /// The number of letters other than I.
  std::size_t weight(std::size_t term) const;
  Letter letter(std::size_t term, Qubit qubit) const;
  /// It allocates, which the others do not.
  PauliString string(std::size_t term) const;

 private:
  const Word* row(std::size_t term) const { return rows_ + term * stride_; }

  const engine::Layout& layout_;
  const Word* rows_;
  std::size_t size_;
  std::size_t words_;
  std::size_t stride_;
  std::size_t thread_;
};

using BlockVisitor = std::function<void(const TermView&)>;

}  // namespace paulium
