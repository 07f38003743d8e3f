#include "device/thrust/transfers.hpp"

#include <algorithm>

namespace paulium::engine::device {
namespace {

std::size_t rows_in_copy(RowShape shape) {
  return device_switches.batch_words.size / shape.stride() + 1;
}

}  // namespace

void HostColumns::read(Terms& terms, std::size_t first, std::size_t count) {
  terms.read(first, rows_ = count, words_.reserve(count * (terms.words() + 1)));
}

void HostColumns::write_to(Sink& sink, std::size_t first, std::size_t end) const {
  const std::size_t stride = sink.shape().stride();
  RowCursor cursor(sink);
  for (std::size_t row = first; row < end; ++row) {
    for (std::size_t w = 0; w < stride; ++w) cursor.next()[w] = words_.data()[w * rows_ + row];
    cursor.advance(cursor.next()[stride - 1] != 0 ? 1 : 0);
  }
  cursor.flush();
}

void HostColumns::write_to(Router& router) const {
  constexpr std::size_t kRowsPerTask = 1 << 13;
  router.run().parallel(
      (rows_ + kRowsPerTask - 1) / kRowsPerTask, [&](std::size_t worker, std::size_t k) {
        write_to(router.sink(worker), k * kRowsPerTask, std::min(rows_, (k + 1) * kRowsPerTask));
      });
}

void upload(Terms& terms, RowShape shape, std::span<const RowSpan> spans) {
  const std::size_t total = count_rows(spans);
  terms.reset(shape.words, total);
  const std::size_t most = std::min(total, rows_in_copy(shape));
  Buffer<Word> buffer;
  Word* const columns = buffer.reserve(most * shape.stride());
  std::size_t sent = 0;
  std::size_t filled = 0;
  for (const RowSpan span : spans) {
    for_each_row(span, shape, [&](const Word* row) {
      const std::size_t count = std::min(most, total - sent);
      for (std::size_t w = 0; w < shape.stride(); ++w) columns[w * count + filled] = row[w];
      if (++filled < count) return;
      terms.write(sent, count, columns);
      sent += std::exchange(filled, 0);
    });
  }
}

Written download(Terms& terms, Router& router, Route route) {
  ++counts.downloads;
  route.from = {terms.words()};
  const std::size_t most = rows_in_copy(route.from);
  return router.pass(route, [&] {
    HostColumns columns;
    for (std::size_t first = 0; first < terms.rows(); first += most) {
      columns.read(terms, first, std::min(most, terms.rows() - first));
      columns.write_to(router);
    }
  });
}

}  // namespace paulium::engine::device
