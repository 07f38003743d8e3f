#pragma once

#include <map>
#include <memory>

#include "methods/calls.hpp"
#include "methods/estimate/journal.hpp"
#include "methods/estimate/method_runs.hpp"

namespace paulium::engine {

/// Makes the runs that a search asks for, within the call's time and memory. It refers to its
/// arguments, and its methods are collective.
class Estimator {
 public:
  Estimator(Run& run, const Question& question, const Goal& goal);

  /// `digest` names its checkpoint.
  Estimate complete(Word digest);

 private:
  void resume(const Journal& journal);
  double free_bytes() const;
  /// Nothing if the time ran out.
  std::optional<Journal::Entry> attempt(const Move& move, Options options, double seconds_left);
  std::optional<Answer> answer(const Move& move, Options options);
  void take(const Journal::Entry& entry);
  Estimate result() const;

  Run& run_;
  const Question& question_;
  const Goal& goal_;
  Sequence sequence_;
  Search search_;
  /// By ladder.
  std::map<std::size_t, MethodRuns> runs_;
  /// In a circuit, and in continuous time.
  std::array<std::optional<bool>, 2> merging_pays_;
  Outcomes accounts_;
};

}  // namespace paulium::engine
