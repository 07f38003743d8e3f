#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "paulium/algebra/circuit.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "paulium/engine/solvers.hpp"
#include "runtime/run.hpp"

namespace paulium::engine {

/// A hash of arguments, which is the same for equal ones in any process. It names checkpoints, so
/// it must not change for arguments that an earlier version took.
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
  template <class T>
  void add(std::span<const T> list) {
    for (const T& element : list) add(element);
    add(list.size());
  }
  template <class T>
  void add(const std::vector<T>& list) {
    add(std::span<const T>(list));
  }
  void add(Complex number);
  void add(const Translation& translation);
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

/// Checks that all ranks make the same call with the same arguments, and names the job for its
/// checkpoint. It costs nothing on one rank without one.
class Agreement {
 public:
  Agreement(Run& run, std::string_view call) : run_(run) { add("functions", call); }

  /// `what` completes the message "ranks were given different ...".
  template <class... Values>
  Agreement& add(const char* what, const Values&... values) {
    if (!is_needed()) return *this;
    Digest digest(run_);
    (digest.add(values), ...);
    return add_digest(what, digest.value());
  }
  /// For an argument whose `Digest` is known.
  Agreement& add_digest(const char* what, Word digest) {
    names_.push_back(what);
    digests_.push_back(digest);
    return *this;
  }
  bool is_needed() const { return run_.comm().size() > 1 || !run_.options().checkpoint.empty(); }
  Agreement& add_options() { return add("options", run_.options()); }

  /// Collective. Throws std::invalid_argument on the ranks that differ from rank 0. Returns a
  /// digest of all that was added.
  Word check();

 private:
  Run& run_;
  std::vector<const char*> names_;
  std::vector<Word> digests_;
};

}  // namespace paulium::engine
