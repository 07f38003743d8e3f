// What a PauliSum holds, and how one is made from rows and turned into rows.
#pragma once

#include <cmath>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "passes/row_maps.hpp"
#include "passes/shuffle.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

struct SumData {
  SumData() = default;
  SumData(const SumData&) = delete;
  SumData& operator=(const SumData&) = delete;

  Width width;
  Layout layout;
  /// This rank's part. It is complex on every rank if any coefficient is.
  std::shared_ptr<const Terms> terms;
  Comm comm;
  /// Over all ranks.
  std::size_t size = 0;
  /// The same for all parts of one spread sum. Even equal sums may be spread in different ways.
  Word stamp = 0;

  /// If it is too large for the budget of the run that made it: that run's `max_memory` and
  /// `spill`.
  std::optional<std::size_t> budget;
  std::filesystem::path spill;

  /// A hash table of this rank's rows, built by the first lookup.
  mutable std::vector<const Word*> index;
  mutable std::once_flag index_built;
  /// The sum of the hashes of this rank's terms, made when ranks or checkpoints first need it.
  mutable Word hash = 0;
  mutable std::once_flag hashed;
};

/// Collective. Makes a sum of distinct rows. It stores them as reals if they all are, and throws
/// std::overflow_error if one is not finite.
PauliSum make_sum(Run& run, Width width, Layout layout, Terms terms);
inline PauliSum make_sum(Run& run, Width width, RawSum raw) {
  return make_sum(run, width, std::move(raw.layout), std::move(raw.terms));
}

/// The ranks on which operands meet. Throws std::invalid_argument if they are spread differently.
Comm common_comm(const Comm& a, const Comm& b);

/// Collective. The OR of the strings.
PauliString support_of(Run& run, const PauliSum& sum);
/// Collective. The canonical layout for the qubits that either uses.
Layout common_layout(Run& run, const PauliSum& a, const PauliSum& b);
/// Collective. The qubits on which some term acts, in rising order.
std::vector<Qubit> qubits_in_use(Run& run, const PauliSum& sum);

/// Within a pass: writes this rank's share of a sum, in another layout and times a real factor.
/// Each rank takes a part of a sum that is not spread.
void write_share(Router& router, const PauliSum& sum, const Layout& layout, double factor = 1);
/// The same, which frees the terms as it reads them if no other sum shares them.
void hand_over(Router& router, PauliSum sum, const Layout& layout);

/// Collective. This rank's share of a sum, as rows in another layout.
Terms share_of(Run& run, const PauliSum& sum, const Layout& layout);
/// Collective. Those rows as a sum on the run's ranks.
PauliSum copy_into(Run& run, const PauliSum& sum, const Layout& layout);

/// The rows of a sum that `make_sum` made, in its layout. They are copied only if it is shared.
Terms reclaim(Run& run, PauliSum sum);

/// The same rows, not copied, with another width and other qubits in their slots.
PauliSum relabelled(const PauliSum& sum, Width width, Layout layout);

/// This rank's row with the given string, or null. The first call builds an index.
const Word* find_row(const SumData& data, const Word* string);

/// Throws std::invalid_argument, saying that `name()` is NaN or infinite.
template <class Name>
void check_finite(Complex value, Name name) {
  if (std::isfinite(value.real()) && std::isfinite(value.imag())) return;
  const bool nan = std::isnan(value.real()) || std::isnan(value.imag());
  throw std::invalid_argument(std::string(name()) + (nan ? " is NaN" : " is infinite"));
}

/// A hash of a row's string that does not depend on the layout.
Word portable_hash(const Layout& layout, const Word* row);

/// For building or listing this many terms. Finding the threads takes longer than a few do.
inline Options options_for_terms(std::size_t terms) {
  return terms > speed_switches.listed_terms.size ? Options() : Options{.threads = 1};
}

}  // namespace paulium::engine
