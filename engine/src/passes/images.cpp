#include "passes/images.hpp"

#include <algorithm>
#include <array>

#include "passes/row_maps.hpp"

namespace paulium::engine {
namespace {

/// The rows whose images do not fit go `aside`.
void write_block(const Orbits& orbits, RowSpan rows, RowShape shape, Sink& sink, Terms& aside) {
  std::array<ChosenImage, ImageTable::kBatch> found;
  const std::size_t stride = sink.shape().stride();
  for (std::size_t count = 0; rows.rows > 0; rows.rows -= count) {
    count = std::min({rows.rows, found.size(), sink.staging_rows()});
    orbits.choose({rows.data, count, shape.words, shape.stride() - shape.words, sink.staging(),
                   found.data()});
    std::size_t kept = 0;
    for (std::size_t k = 0; k < count; ++k, rows.data += shape.stride()) {
      if (!found[k].fits) {
        std::copy_n(rows.data, shape.stride(), aside.add_row());
      } else if (kept++ < k) {
        std::copy_n(sink.staging() + k * stride, stride, sink.staging() + (kept - 1) * stride);
      }
    }
    sink.flush(kept);
  }
}

}  // namespace

Terms padded(Run& run, Terms terms, std::size_t words) {
  const RowShape wider{words, terms.shape.numbers};
  return map_rows(run, terms.blocks, terms.shape, wider, [&](const Word* row, Word* to) {
    reshape_row(row, terms.shape, to, wider);
    return true;
  });
}

Written write_images(Router& router, Orbits& orbits, const Layer* layer, RawSum sum,
                     std::size_t bins) {
  Run& run = router.run();
  const RowShape shape = sum.terms.shape;
  orbits.read_from(sum.layout, layer);
  for (Terms done;;) {
    const Partition singletons(orbits.layout().words());
    const Route route{
        .from = {orbits.layout().words(), shape.numbers}, .partition = &singletons, .bins = bins};
    std::vector<Terms> aside(run.threads());
    for (Terms& part : aside) part.shape = shape;
    const auto write = [&](std::size_t worker, Block& block) {
      write_block(orbits, block.span(), shape, router.sink(worker), aside[worker]);
      run.offer_to_spill(aside[worker]);
      block = Block();
    };
    Written written = router.pass(route, [&] {
      router.drain(done.blocks);
      run.for_each_block(sum.terms.blocks, write, 8);
    });
    if (!orbits.widen()) return written;
    done = padded(run, written.bins.take_all(), orbits.layout().words());
    sum.terms.blocks.clear();
    for (Terms& part : aside) append(sum.terms.blocks, std::move(part.blocks));
  }
}

}  // namespace paulium::engine
