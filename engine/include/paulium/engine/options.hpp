#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "paulium/algebra/bad_argument.hpp"
#include "paulium/algebra/interrupt.hpp"
#include "paulium/algebra/labels.hpp"
#include "paulium/algebra/symmetry.hpp"
#include "paulium/algebra/weight.hpp"
#include "paulium/engine/stop_token.hpp"
#include "paulium/transport/comm.hpp"

namespace paulium {

enum class Picture : std::uint8_t {
  /// U†OU, last gate first.
  heisenberg,
  /// UρU†.
  schrodinger,
};

enum class Basis : std::uint8_t {
  pauli,
  /// Products of σ - ⟨σ⟩, where the means follow the state through the circuit.
  centered,
};

enum class Device : std::uint8_t { cpu, cuda };

struct Progress {
  /// Gates, or the steps of a solver.
  std::size_t done = 0;
  std::size_t total = 0;
  std::size_t terms = 0;
  double seconds = 0;
};

/// Some terms, laid out as in `Arrays`.
struct TermBlock {
  std::size_t words = 0;
  std::span<const Word> x;
  std::span<const Word> z;
  std::span<Complex> coefficients;
  /// Whether the whole sum is stored with real coefficients.
  bool real = false;
};

/// Changes coefficients in place. A zero drops its term. Blocks come in no order, on the calling
/// thread, so each result should depend on its own term alone.
using TermFunction = std::function<void(const TermBlock&)>;

/// A call obeys each of these, or refuses it: see option_table.hpp.
struct Options {
  /// On the input and after each gate, terms with |c| below this are dropped.
  double threshold = 0;
  /// On the input and after each gate, strings whose `weight` is above this are dropped.
  std::optional<std::size_t> max_weight{};
  /// After each stage, keeps the largest terms: at most this many over all ranks. Ties break by
  /// canonical order.
  std::optional<std::size_t> max_terms{};
  /// Bytes by which each process may grow. The run raises its threshold to stay inside, unless it
  /// can `spill`.
  std::optional<std::size_t> max_memory{};
  Picture picture = Picture::heisenberg;
  /// Lets gates that commute change places. Only truncation can tell.
  bool reorder = true;
  /// For each rank. The default is PAULIUM_THREADS, or else this rank's share of the cores, within
  /// the caller's TBB arena.
  std::optional<int> threads{};
  /// The ranks that share the work. A spread operator brings its own.
  Comm comm{};
  /// Called between stages, on the calling thread of every rank. Within a long step of a solver,
  /// and on one rank within any long stage, it gets the same counts again twice a second.
  std::function<void(const Progress&)> progress{};
  /// A folder. The run saves there between stages, and the same call resumes from it.
  std::filesystem::path checkpoint{};
  /// Seconds between saves.
  double checkpoint_every = 600;
  /// After this long, the run saves at the end of its stage and throws Checkpointed.
  std::optional<double> max_seconds{};
  /// A request on any rank throws Interrupted on all, at once.
  StopToken stop_token{};
  /// A request on any rank acts like `max_seconds`.
  StopToken checkpoint_token{};
  /// What `max_weight` and `weight_decay` count. With `majorana`, gates keep their written order.
  Weight weight = Weight::pauli;
  /// In (0, 1]. A term's threshold is `threshold` over this to the power of its weight.
  double weight_decay = 1;
  /// Between stages, drops the smallest terms that it can while `error_bound` stays within this.
  std::optional<double> max_error{};
  /// A term under its threshold τ survives with probability (|c| / τ)², at size τ. That keeps the
  /// mean of each |c|², but not of c: expectation values and overlaps come out wrong.
  bool sample = false;
  std::uint64_t seed = 0;
  /// Called on this rank's terms after each stage. Every change counts in the error figures.
  TermFunction rule{};
  /// Tells the checkpoints of different rules apart. A rule with a checkpoint needs one.
  std::string rule_name{};
  /// A folder, which may differ between ranks. The terms that do not fit in `max_memory` go there,
  /// and none is dropped for memory. A result keeps its file until the last copy of the sum goes.
  std::filesystem::path spill{};
  /// The call only checks its arguments, and then throws Checked.
  bool check_only = false;
  /// For a value in a product state. In the centered basis, `threshold` and `max_terms` cut by a
  /// term's weight there, and `seed` seeds the estimate of the means.
  Basis basis = Basis::pauli;
  /// Strings that the group takes into each other are merged. `Symmetry::automatic()` finds one.
  std::optional<Symmetry> symmetry{};
  /// With `cuda`, the stages that a GPU can run go there: see docs/gpu.md.
  Device device = Device::cpu;
};

class Checked : public std::runtime_error, public GroupFailure {
 public:
  Checked() : std::runtime_error("the arguments were accepted"), GroupFailure(0) {}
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
  /// Whether other cuts took `error_bound` past `max_error`.
  bool over_budget = false;
  /// The highest `imbalance` of the stages that had 4,096 terms or more for each rank.
  double worst_imbalance = 1;
  /// Written to the `spill` folders, over all ranks.
  std::size_t bytes_spilled = 0;
  /// Whether the call found its checkpoint from an earlier version, whose method had a fault, and
  /// so started again.
  bool checkpoint_outdated = false;
  /// The elements of the group that the call used.
  std::size_t symmetry_order = 1;
  /// Under a symmetry: whether strings reached half way round the torus. Then the result may not be
  /// that of the infinite lattice.
  bool wrapped = false;
  /// Those of the `stages` that ran on a GPU, on the rank that ran most there.
  std::size_t device_stages = 0;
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
