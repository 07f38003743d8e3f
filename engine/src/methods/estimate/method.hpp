#pragma once

#include <optional>
#include <vector>

#include "methods/estimate/question.hpp"

namespace paulium::engine {

/// One way to answer a question, at any `level`. That is its threshold, or under `max_terms` the
/// size that so many equal terms would have.
struct Method {
  enum class Merging : std::uint8_t { never, where_it_pays, always };

  Basis basis = Basis::pauli;
  /// With `always`, the method does not apply unless merging pays.
  Merging merging = Merging::never;
  Weight weight = Weight::pauli;
  double weight_decay = 1;
  bool counts_terms = false;
  /// It has only the level 0.
  bool drops_nothing = false;
  /// Its share of the work, beside the leading method's 1, until it has shown what it can do.
  double share = 1;
  std::optional<Integration> integration{};

  bool is_continuous() const { return integration && integration->order == 0; }
  /// `base` with the method's own options.
  Options options(const Question& question, double level, bool merges, Options base = {}) const;

  /// Work is counted in about a nanosecond of one core. This part does not grow with the terms.
  double fixed_work(const Question& question) const;
  /// The rest of a run's.
  double work_of_terms(const Stats& stats) const;
  /// What a term is unlikely to pass.
  double most_bytes_of_term(const Question& question) const;
};

/// Of one run, roughly. A product formula also runs its coarser partner.
double gates_of(const Question& question, const std::optional<Integration>& integration);

/// Those that may apply. The first always does. A checkpoint knows them by their places.
std::vector<Method> methods_for(const Question& question);

}  // namespace paulium::engine
