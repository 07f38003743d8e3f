#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "kernels/kernels.hpp"
#include "schedule/stage.hpp"
#include "storage/memory.hpp"
#include "storage/scatter.hpp"
#include "truncation/dropped.hpp"

namespace paulium::engine {

class Crew;
class Run;
class SizeHistogram;
struct Pair;

/// The coefficients in a tile.
inline constexpr unsigned kLanes = 8;

struct TableSpace {
  Buffer<Word> keys;
  Buffer<std::uint32_t> slots;
};

/// The memory that kernels work in. It lasts from stage to stage.
struct Workspace {
  TableSpace labels;
  TableSpace strings;
  Buffer<const Word*> grouped;
  Buffer<std::uint32_t> coset_of;
  Buffer<std::uint32_t> starts;
  Buffer<std::uint32_t> active;
  Buffer<std::uint32_t> indices;
  Buffer<Pair> pairs;
  Buffer<double> values;
  Buffer<Word> rows;
  Buffer<Word> present;
  Buffer<Word> slopes;
  Buffer<Word> syndrome;
  Buffer<Word> settled;
  Buffer<Word> scratch;
  /// A guess at the size of the next table, where its input does not tell.
  std::size_t last_table_size = 1;
};

/// The derivatives by each angle that a backward sweep has summed on this rank. They are whole
/// numbers of the last place of `grid`, modulo 2^64, so that their order does not matter.
struct Slopes {
  /// 1.5 times a power of two, far above any product of a coefficient and its derivative.
  double grid = 0;
  std::vector<Word> sums;
};

/// Where the rows of a pass go.
struct Route {
  RowShape from{};
  /// The stage whose tail and settled qubits apply, if any.
  const Stage* stage = nullptr;
  /// Changes rows in place, first of all.
  std::function<void(Word* rows, std::size_t count)> edit{};
  /// Whether rows under the threshold or over `max_weight` have yet to be dropped.
  bool cut = false;
  /// Rows are binned by its cosets, and take its word count.
  const Partition* partition = nullptr;
  std::size_t bins = 1;
  /// See `Scatter`.
  Word salt = 1;
  /// For a stage of a backward sweep.
  Slopes* slopes = nullptr;
};

/// One thread's part in a pass. Kernels fill a small staging area, and the worker takes those rows
/// through the stage's tail and into the bins while they are in the first-level cache.
class alignas(64) Worker {
 public:
  /// Strings of scratch that a kernel may use.
  static constexpr std::size_t kScratchStrings = 16;

  explicit Worker(Crew& crew);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void start(const Route& route);
  /// Hands over the rows written, and ORs their strings into `support`. Returns what it dropped.
  Dropped finish(Bins& bins, std::vector<Word>& support);

  PAULIUM_INLINE RowShape shape() const { return route_.from; }
  PAULIUM_INLINE Word* staging() const { return staging_.data(); }
  PAULIUM_INLINE std::size_t staging_rows() const { return staging_rows_; }
  PAULIUM_INLINE double slope_grid() const { return slope_grid_; }
  /// In a backward sweep: a step's sum for each lane.
  PAULIUM_INLINE Word* slopes(std::size_t step) const {
    return space.slopes.data() + step * kLanes;
  }
  /// Sends the first `rows` of the staging area on their way.
  void flush(std::size_t rows);
  /// Sends rows that no kernel needs to see.
  void write(RowSpan rows);

  /// Calls `task(bucket)` on parts of a bin that fit in cache and keep its cosets whole.
  void split(const Partition& partition, std::span<const RowSpan> spans, Blocks owner,
             const std::function<void(Bucket)>& task);

  /// Kernels call it between the steps of a large coset. It may throw.
  void poll();

  /// Cuts a kernel's terms if `max_memory` has no room for `bytes` of them to grow.
  /// `remove_if(test)` must remove those whose size passes the test.
  template <class RemoveIf>
  PAULIUM_INLINE void make_room(std::size_t bytes, RemoveIf remove_if) {
    if (has_room(bytes)) return;
    remove_if([&](double size) { return note_size(size), false; });
    raise_threshold();
    remove_if([&](double size) { return size < threshold && (dropped.add(size), true); });
  }

  PAULIUM_INLINE Tally new_tally() const { return {dropped.scale}; }

  /// What it has written in this pass, if it has started.
  Scatter* written() { return scatter_ ? &*scatter_ : nullptr; }

  /// Terms under it are dropped. It is never 0, so that exact zeros are.
  double threshold = 0;
  /// Strings heavier than this are dropped after each gate.
  std::size_t max_weight = SIZE_MAX;
  Tally dropped;
  Workspace space;

 private:
  bool has_room(std::size_t bytes) const;
  void note_size(double size);
  void raise_threshold();
  void store(RowSpan rows);
  std::size_t filter(std::size_t rows, bool cut, const Word* settled);
  void scatter(const Partition& partition, RowSpan rows, RowShape shape, Scatter& into);

  Crew& crew_;
  Run& run_;
  std::unique_ptr<SizeHistogram> sizes_;
  Dropped filtered_;
  Route route_;
  double slope_grid_ = 0;
  RowShape to_;
  std::optional<Scatter> scatter_;
  std::size_t staging_rows_ = 0;
  Buffer<Word> staging_;
  Buffer<Word> reshaped_;
  Buffer<Word> hashes_;
  Buffer<Word> string_;
};

/// A kernel's cursor in the staging area.
class RowOutlet {
 public:
  PAULIUM_INLINE explicit RowOutlet(Worker& worker)
      : worker_(worker),
        stride_(worker.shape().stride()),
        next_(worker.staging()),
        room_(worker.staging_rows()) {}

  /// How many rows fit before the next flush: at least one.
  PAULIUM_INLINE std::size_t room() const { return room_; }
  PAULIUM_INLINE Word* next() const { return next_; }
  PAULIUM_INLINE void advance(std::size_t rows) {
    next_ += rows * stride_;
    room_ -= rows;
    if (room_ == 0) flush();
  }
  PAULIUM_INLINE void flush() {
    worker_.flush(worker_.staging_rows() - room_);
    next_ = worker_.staging();
    room_ = worker_.staging_rows();
  }

 private:
  Worker& worker_;
  std::size_t stride_;
  Word* next_;
  std::size_t room_;
};

}  // namespace paulium::engine
