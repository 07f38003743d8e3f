#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "paulium/algebra/interrupt.hpp"
#include "paulium/algebra/labels.hpp"
#include "paulium/transport/comm.hpp"

namespace paulium {

enum class Picture : std::uint8_t {
  /// U†OU, last gate first.
  heisenberg,
  /// UρU†.
  schrodinger,
};

struct Progress {
  /// Gates, or the steps of a solver.
  std::size_t done = 0;
  std::size_t total = 0;
  std::size_t terms = 0;
  double seconds = 0;
};

struct Options {
  /// On the input and after each gate, terms with |c| below this are dropped.
  double threshold = 0;
  /// After each gate, strings with more letters other than I than this are dropped.
  std::optional<std::size_t> max_weight{};
  /// After each stage, keeps the largest terms: at most this many over all ranks. Ties break by
  /// canonical order.
  std::optional<std::size_t> max_terms{};
  /// Bytes by which each process may grow. The run raises its threshold to stay inside.
  std::optional<std::size_t> max_memory{};
  Picture picture = Picture::heisenberg;
  /// Lets gates that commute change places. Only truncation can tell.
  bool reorder = true;
  /// For each rank. The default is PAULIUM_THREADS, or else this rank's share of the cores, within
  /// the caller's TBB arena.
  std::optional<int> threads{};
  /// The ranks that share the work. A spread operator brings its own.
  Comm comm{};
  /// Called between stages, on the calling thread of every rank.
  std::function<void(const Progress&)> progress{};
  /// A folder. The run saves there between stages, and the same call resumes from it.
  std::filesystem::path checkpoint{};
  /// Seconds between saves.
  double checkpoint_every = 600;
  /// After this long, the run saves at the end of its stage and throws Checkpointed.
  std::optional<double> max_seconds{};
  /// A request on any rank throws Interrupted on all, at once.
  std::stop_token stop_token{};
  /// A request on any rank acts like `max_seconds`.
  std::stop_token checkpoint_token{};
};

/// The run has saved its state and stopped. The same call goes on from there.
class Checkpointed : public std::runtime_error, public GroupFailure {
 public:
  explicit Checkpointed(const std::string& message)
      : std::runtime_error(message), GroupFailure(0) {}
};

struct Stats {
  /// The most terms between two stages, over all ranks.
  std::size_t peak_terms = 0;
  double seconds = 0;
  std::size_t stages = 0;
  std::size_t exchanges = 0;
  /// Terms that changed rank, in bytes, over all ranks.
  std::size_t bytes_sent = 0;
  /// The messages that carried them.
  std::size_t messages_sent = 0;
  std::string simd;
  int threads = 1;
  int ranks = 1;
  std::size_t resumed_from_gate = 0;
  bool memory_limited = false;
  /// The time that threads waited for exchanged terms, summed over threads and ranks.
  double stalled_seconds = 0;
  /// The part of `bytes_sent` that had not yet arrived when a thread asked for it.
  std::size_t bytes_awaited = 0;
  /// The terms of the fullest rank over the mean, in the last stage.
  double imbalance = 1;
  /// Not 0 if rotations or rates that matter were too small for `threshold` to keep their branches,
  /// so that the operator missed their effect. Then it is a threshold to use instead.
  double suggested_threshold = 0;
};

/// What truncation cost, and what the run did.
struct Outcome {
  /// The sum of |c| over all that was dropped. In the Heisenberg picture it bounds the error of
  /// any expectation value.
  double error_bound = 0;
  /// The root of the sum of |c|² over all that was dropped: an estimate, not a bound.
  double discarded_norm = 0;
  Stats stats{};
};

struct Expectation : Outcome {
  Complex value;
};

/// The threads that a call with these options would use on this rank.
int thread_count(const Options& options = {});

}  // namespace paulium
