#include "kernels/sink.hpp"

#include <algorithm>
#include <cstring>

#include "storage/size_switches.hpp"

namespace paulium::engine {

Sink::~Sink() = default;

void Sink::reshape(RowShape shape) {
  shape_ = shape;
  staging_rows_ = std::max<std::size_t>(8, size_switches.staging_words.size / shape.stride());
  staging_.reserve(staging_rows_ * shape.stride());
}

void Sink::write(RowSpan rows) {
  for (std::size_t first = 0; first < rows.rows; first += staging_rows_) {
    const std::size_t count = std::min(staging_rows_, rows.rows - first);
    std::memcpy(staging(), rows.data + first * shape_.stride(), count * shape_.bytes());
    flush(count);
  }
}

}  // namespace paulium::engine
