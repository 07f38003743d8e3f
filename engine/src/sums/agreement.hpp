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
  /// With what ranks must agree on too, though a later run need not repeat it.
  Word among_ranks() const { return mix(value_, unnamed_); }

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
  void add(const Symmetry& symmetry);
  void add(std::string_view text);
  void add(const PauliString& string);
  void add(const Circuit& circuit);
  /// Collective if the sum is spread.
  void add(const PauliSum& sum);
  void add(const State& state);
  /// The options that decide the result.
  void add(const Options& options);

 private:
  void add_unnamed(Word word) { unnamed_ = mix(unnamed_, word) + 1; }

  Run& run_;
  Word value_ = 0;
  Word unnamed_ = 0;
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
    return add_digest(what, digest.value(), digest.among_ranks());
  }
  /// For an argument whose `Digest` is known.
  Agreement& add_digest(const char* what, Word digest, Word among_ranks = 0) {
    parts_.push_back({what, digest, mix(digest, among_ranks)});
    return *this;
  }
  bool is_needed() const { return run_.comm().size() > 1 || !run_.options().checkpoint.empty(); }
  Agreement& add_options() { return add("options", run_.options()); }

  /// Collective. Throws std::invalid_argument on the ranks that differ from rank 0. Returns
  /// `name()`.
  Word check();
  /// A digest of all that was added.
  Word name() const;

 private:
  struct Part {
    const char* what;
    Word digest;
    Word among_ranks;
  };

  Run& run_;
  std::vector<Part> parts_;
};

/// Collective if the sum is spread. The agreement of a call that takes no options.
template <class... Values>
void agree_on(std::string_view call, const PauliSum& sum, const Values&... arguments) {
  if (sum.comm().size() == 1) return;
  Run run(sum.comm());
  Agreement(run, call).add("operators", sum).add("arguments", arguments...).check();
}

}  // namespace paulium::engine
