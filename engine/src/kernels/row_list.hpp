#pragma once

#include "kernels/sink.hpp"

namespace paulium::engine {

/// A sink that keeps its rows in one array, for a kernel to read again.
class RowList final : public Sink {
 public:
  RowList();
  ~RowList() override;

  /// Empties it. It asks `parent` whether to go on.
  void start(RowShape shape, Sink& parent);
  void flush(std::size_t rows) override;
  void poll() override;

  PAULIUM_INLINE RowSpan span() const { return {array.data(), count}; }

  Buffer<Word> array;
  std::size_t count = 0;

 private:
  Sink* parent_ = nullptr;
};

}  // namespace paulium::engine
