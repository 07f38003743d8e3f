#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "kernels/kernels.hpp"
#include "schedule/stage.hpp"
#include "storage/memory.hpp"
#include "storage/scatter.hpp"

namespace paulium::engine {

class Run;
struct Pair;

/// What truncation has removed.
struct Dropped {
  double sum = 0;
  double squares = 0;

  PAULIUM_INLINE void add(double size) {
    sum += size;
    squares += size * size;
  }
  PAULIUM_INLINE void add(const Dropped& other) {
    sum += other.sum;
    squares += other.squares;
  }
};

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
  Buffer<Word> syndrome;
  Buffer<Word> settled;
  Buffer<Word> scratch;
};

/// Where the rows of a pass go.
struct Route {
  RowShape from{};
  /// The stage whose tail and settled qubits apply, if any.
  const Stage* stage = nullptr;
  /// Whether rows under the threshold have yet to be dropped.
  bool cut = false;
  /// Rows are binned by its cosets, and take its word count.
  const Partition* partition = nullptr;
  std::size_t bins = 1;
};

/// One thread's part in a pass. Kernels fill a small staging area, and the worker takes those rows
/// through the stage's tail and into the bins while they are in the first-level cache.
class alignas(64) Worker {
 public:
  /// Strings of scratch that a kernel may use.
  static constexpr std::size_t kScratchStrings = 16;

  explicit Worker(Run& run) : run_(run) {}

  void start(const Route& route);
  bool started() const { return scatter_.has_value(); }
  /// Hands over the rows written, and ORs their strings into `support`.
  void finish(Bins& bins, std::vector<Word>& support);

  PAULIUM_INLINE RowShape shape() const { return route_.from; }
  PAULIUM_INLINE Word* staging() const { return staging_.data(); }
  PAULIUM_INLINE std::size_t staging_rows() const { return staging_rows_; }
  /// Sends the first `rows` of the staging area on their way.
  void flush(std::size_t rows);
  /// Sends rows that no kernel needs to see.
  void write(RowSpan rows);

  /// Calls `task(bucket)` on parts of a bin that fit in cache and keep its cosets whole.
  void split(const Partition& partition, std::span<const RowSpan> spans, Blocks owner,
             const std::function<void(Bucket)>& task);

  /// Kernels call it between the steps of a large coset. It may throw.
  void poll();

  /// Terms under it are dropped. It is never 0, so that exact zeros are.
  double threshold = 0;
  Dropped dropped;
  Workspace space;

 private:
  std::size_t filter(std::size_t rows);
  void scatter(const Partition& partition, RowSpan rows, RowShape shape, Scatter& into);

  Run& run_;
  Route route_;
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
