// Between the host's rows and the device's columns.
#pragma once

#include <span>

#include "device/thrust/terms.hpp"
#include "passes/router.hpp"

namespace paulium::engine::device {

/// Some of the device's rows, in the host's memory.
class HostColumns {
 public:
  void read(Terms& terms, std::size_t first, std::size_t count);
  /// These leave out the dead rows.
  void write_to(Sink& sink) const { write_to(sink, 0, rows_); }
  /// Within a pass, on all threads.
  void write_to(Router& router) const;

 private:
  void write_to(Sink& sink, std::size_t first, std::size_t end) const;

  Buffer<Word> words_;
  std::size_t rows_ = 0;
};

/// Replaces the device's rows.
void upload(Terms& terms, RowShape shape, std::span<const RowSpan> spans);

/// Writes a copy of its terms along a route that has no `from`.
Written download(Terms& terms, Router& router, Route route);

}  // namespace paulium::engine::device
