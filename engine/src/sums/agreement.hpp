#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "paulium/algebra/circuit.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "runtime/run.hpp"

namespace paulium::engine {

/// A hash of arguments, which is the same for equal ones in any process.
class Digest {
 public:
  explicit Digest(Run& run) : run_(run) {}

  Word value() const { return value_; }

  template <class T>
  requires std::is_integral_v<T> || std::is_enum_v<T>
  void add(T number) { value_ = mix(value_, static_cast<Word>(number)) + 1; }
  void add(double number) { add(std::bit_cast<Word>(number + 0.0)); }
  template <class T>
  void add(const std::optional<T>& maybe) {
    add(maybe.has_value());
    if (maybe) add(*maybe);
  }
  void add(std::string_view text);
  void add(const PauliString& string);
  void add(const Circuit& circuit);
  /// Collective if the sum is spread.
  void add(const PauliSum& sum);
  void add(const State& state);
  /// The options that decide the result.
  void add(const Options& options);

 private:
  Run& run_;
  Word value_ = 0;
};

/// Checks that all ranks make the same call with the same arguments. It costs nothing on one rank.
class Agreement {
 public:
  Agreement(Run& run, std::string_view call) : run_(run) { add("functions", call); }

  /// `what` completes the message "ranks passed different ...".
  template <class... Values>
  Agreement& add(const char* what, const Values&... values) {
    if (run_.comm().size() == 1) return *this;
    Digest digest(run_);
    (add_value(digest, values), ...);
    names_.push_back(what);
    digests_.push_back(digest.value());
    return *this;
  }

  /// Collective. Throws std::invalid_argument on the ranks that differ from rank 0.
  void check();

 private:
  template <class T>
  static void add_value(Digest& digest, const T& value) {
    if constexpr (std::is_same_v<T, PauliSum>) {
      // The ranks made a spread sum together, so its size is enough to tell it from another.
      if (value.comm().size() > 1) return digest.add(value.size());
    }
    digest.add(value);
  }

  Run& run_;
  std::vector<const char*> names_;
  std::vector<Word> digests_;
};

}  // namespace paulium::engine
