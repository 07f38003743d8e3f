#pragma once

#include <functional>
#include <optional>

#include "kernels/sink.hpp"
#include "passes/memory_guard.hpp"
#include "rules/size_histogram.hpp"
#include "schedule/stage.hpp"
#include "storage/bins.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {

/// Where the rows of a pass go.
struct Route {
  RowShape from{};
  /// The stage whose tail and frozen qubits apply, if any.
  const StageTask* task = nullptr;
  /// Or else the stage whose rule the kernels apply.
  const Stage* replayed = nullptr;
  /// Changes rows in place, first of all.
  std::function<void(Word* rows, std::size_t count)> edit{};
  /// For rows that have yet to meet the rule: their layout.
  const Layout* uncut = nullptr;
  /// Under sampling, it stands for the count of gates in the draws for those rows.
  std::size_t draw = 0;
  /// Rows are binned by its cosets, and take its word count.
  const Partition* partition = nullptr;
  std::size_t bins = 1;
  /// See `BinWriter`.
  Word salt = 1;

  RowShape to() const {
    return {partition != nullptr ? partition->pivots.size() : from.words, from.numbers};
  }
};

/// The rows that a pass wrote on this rank.
struct Written {
  Bins bins;
  /// The OR of their strings.
  std::vector<Word> support;
};

/// One thread's sink. It takes rows along a route while they are in the first-level cache.
class Writer final : public Sink {
 public:
  Writer(Run& run, const Truncation& truncation, MemoryGuard* guard)
      : run_(run), truncation_(truncation), guard_(guard) {}

  /// It refers to both until `finish`.
  void start(const Route& route, const StringTests& tests);
  bool started() const { return route_ != nullptr; }
  BinWriter& bins() { return bins_; }
  /// Adds to the OR of the strings, and returns what was dropped. Its bins must then be gathered.
  Dropped finish(std::vector<Word>& support);

  void flush(std::size_t rows) override;
  void poll() override { run_.poll(); }
  bool has_room(std::size_t bytes) override;
  void show_size(double size) override;
  void tighten_rule() override;

  /// Writes at most a staging area of rows into other bins, by their cosets.
  void sort_into(BinWriter& bins, const Partition* partition, RowSpan rows);

 private:
  std::size_t run_tail(const StageTask& task, std::size_t rows);
  std::size_t apply_rule(std::size_t rows, std::size_t gates);
  std::size_t damp(const DampingMap& map, std::size_t rows, std::size_t gates);
  template <class Keep>
  std::size_t retain(std::size_t rows, Keep keep);

  Run& run_;
  const Truncation& truncation_;
  MemoryGuard* guard_;
  BinWriter bins_;
  MemoryGuard::Seat seat_{bins_};
  const Route* route_ = nullptr;
  const StringTests* tests_ = nullptr;
  Dropped dropped_;
  std::optional<SizeHistogram> sizes_;
  Buffer<Word> reshaped_;
  Buffer<Word> hashes_;
  Buffer<Word> string_;
};

}  // namespace paulium::engine
