#pragma once

#include <cstddef>

#include "rules/rule.hpp"
#include "storage/memory.hpp"

namespace paulium::engine {

/// Where a kernel's rows go. The kernel fills a small staging area and flushes it.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink();

  PAULIUM_INLINE RowShape shape() const { return shape_; }
  PAULIUM_INLINE Word* staging() const { return staging_.data(); }
  PAULIUM_INLINE std::size_t staging_rows() const { return staging_rows_; }
  /// Takes the first `rows` of the staging area. The rule may be stricter afterwards.
  virtual void flush(std::size_t rows) = 0;
  /// Takes rows that no kernel needs to see.
  void write(RowSpan rows);

  /// Kernels call it between the steps of a large coset. It may throw.
  virtual void poll() = 0;
  /// Whether terms that take this many bytes may grow for one more step. If not, the kernel shows
  /// the size of each, has the rule tightened, and applies it.
  virtual bool has_room(std::size_t bytes);
  virtual void show_size(double size);
  virtual void tighten_rule();

  /// What the kernel must drop, and its count of that.
  Tally tally;
  Rule rule;

 protected:
  void reshape(RowShape shape);

 private:
  RowShape shape_;
  std::size_t staging_rows_ = 0;
  Buffer<Word> staging_;
};

/// A kernel's place in the staging area.
class RowCursor {
 public:
  PAULIUM_INLINE explicit RowCursor(Sink& sink)
      : sink_(sink),
        stride_(sink.shape().stride()),
        next_(sink.staging()),
        room_(sink.staging_rows()) {}

  /// How many rows fit before the next flush: at least one.
  PAULIUM_INLINE std::size_t room() const { return room_; }
  PAULIUM_INLINE Word* next() const { return next_; }
  PAULIUM_INLINE void advance(std::size_t rows) {
    next_ += rows * stride_;
    room_ -= rows;
    if (room_ == 0) flush();
  }
  /// Writes a row as it is. A caller that knows the `stride` at compile time gains by giving it.
  PAULIUM_INLINE void copy(const Word* row, std::size_t stride) {
    for (std::size_t w = 0; w < stride; ++w) next_[w] = row[w];
    advance(1);
  }
  PAULIUM_INLINE void flush() {
    sink_.flush(sink_.staging_rows() - room_);
    next_ = sink_.staging();
    room_ = sink_.staging_rows();
  }

 private:
  Sink& sink_;
  std::size_t stride_;
  Word* next_;
  std::size_t room_;
};

// These work on the terms that a kernel holds between two steps. `terms.retain(keep)` must call
// `keep(string, value)` on each, store the value back, and forget the term if that returns false.

template <Numbers N, class Terms>
[[gnu::noinline]] void judge_terms(Terms&& terms, Sink& sink, std::size_t words, Word gates) {
  Cut<N> cut(sink.rule);
  terms.retain(
      [&](const Word* string, double* value) { return cut.judge(string, words, value, gates); });
  cut.add_to(sink.tally);
}

/// For a large coset, whose terms take `bytes`.
template <Numbers N, class Terms>
[[gnu::noinline]] void pause_between_steps(Terms&& terms, Sink& sink, std::size_t bytes) {
  sink.poll();
  if (sink.has_room(bytes)) return;
  terms.retain([&](const Word* /*string*/, double* value) {
    return sink.show_size(size_with_tangent<N>(value)), true;
  });
  sink.tighten_rule();
  Cut<N> cut(sink.rule);
  terms.retain([&](const Word* /*string*/, double* value) { return cut(value) != 0; });
  cut.add_to(sink.tally);
}

}  // namespace paulium::engine
