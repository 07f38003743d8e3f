#pragma once

#include <deque>
#include <optional>

#include "methods/estimate/method_ladder.hpp"

namespace paulium::engine {

struct Move {
  std::size_t ladder = 0;
  double level = 0;
  /// A prediction.
  double seconds = 0;
};

/// What is left for the next run, on every rank.
struct Room {
  double seconds = 0;
  double bytes = 0;
};

/// Chooses the runs of an estimate, and keeps what they found. It runs nothing itself. Until room
/// runs short, its choices read only counts and values. It refers to the question.
class Search {
 public:
  Search(const Question& question, const std::vector<Method>& methods,
         std::optional<double> tolerance);

  /// Nothing if the search is over.
  std::optional<Move> next(Room room);
  void add(const Move& move, Answer answer);
  /// For a method that does not apply, or has failed.
  void close(std::size_t ladder) { ladders_[ladder].is_open = false; }

  const std::deque<MethodLadder>& ladders() const { return ladders_; }
  /// Its `stats` are left to the caller.
  const Estimate& estimate() const { return estimate_; }
  /// Whether it is within the tolerance, or within rounding.
  bool is_done() const;
  /// Whether a ladder has ended for lack of memory.
  bool lacks_memory = false;

 private:
  double promise(const MethodLadder& ladder) const;
  std::size_t leader() const;
  std::size_t neediest() const;
  double seconds_for(const MethodLadder& ladder, double growth) const;
  double growth_within(const MethodLadder& ladder, Room room) const;
  void refine_step(MethodLadder& ladder);

  const Question& question_;
  std::optional<double> tolerance_;
  std::deque<MethodLadder> ladders_;
  /// The last run of each ladder, among those of the estimate.
  std::vector<std::size_t> last_runs_;
  std::vector<bool> is_refined_;
  Estimate estimate_;
  double work_ = 0;
  double seconds_ = 0;
};

}  // namespace paulium::engine
