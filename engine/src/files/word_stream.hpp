#pragma once

#include <bit>
#include <complex>
#include <cstddef>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "paulium/algebra/words.hpp"

namespace paulium::engine {

/// Numbers as a list of words, written and then read in the same order.
class WordStream {
 public:
  WordStream() = default;
  explicit WordStream(std::vector<Word> words) : words_(std::move(words)) {}
  const std::vector<Word>& words() const { return words_; }

  template <class... T>
  void put(const T&... values) {
    (put_one(values), ...);
  }

  /// Throws std::invalid_argument if they run out.
  template <class... T>
  void get(T&... values) {
    (get_one(values), ...);
  }

  /// A count of things that take at least a word each.
  std::size_t get_count() {
    const Word count = next();
    if (count > words_.size() - read_) refuse();
    return count;
  }

  [[noreturn]] static void refuse() { throw std::invalid_argument("its header is not valid"); }

 private:
  Word next() {
    if (read_ == words_.size()) refuse();
    return words_[read_++];
  }

  template <class T>
  void put_one(const T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      words_.push_back(std::bit_cast<Word>(value));
    } else if constexpr (std::is_scalar_v<T>) {
      words_.push_back(static_cast<Word>(value));
    } else if constexpr (std::is_same_v<T, std::complex<double>>) {
      put(value.real(), value.imag());
    } else {
      words_.push_back(value.size());
      for (const auto& element : value) put_one(element);
    }
  }

  template <class T>
  void get_one(T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      value = std::bit_cast<double>(next());
    } else if constexpr (std::is_scalar_v<T>) {
      value = static_cast<T>(next());
    } else if constexpr (std::is_same_v<T, std::complex<double>>) {
      value = {std::bit_cast<double>(next()), std::bit_cast<double>(next())};
    } else {
      value.resize(get_count());
      for (auto& element : value) get_one(element);
    }
  }

  std::vector<Word> words_;
  std::size_t read_ = 0;
};

}  // namespace paulium::engine
