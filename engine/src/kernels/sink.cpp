#include "kernels/sink.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/row_list.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {

Sink::~Sink() = default;
bool Sink::has_room(std::size_t /*bytes*/) { return true; }
void Sink::show_size(double /*size*/) {}
void Sink::tighten_rule() {}

void Sink::reshape(RowShape shape) {
  shape_ = shape;
  staging_rows_ = std::max<std::size_t>(8, speed_switches.staging_words.size / shape.stride());
  staging_.reserve(staging_rows_ * shape.stride());
}

void Sink::write(RowSpan rows) {
  for (std::size_t first = 0; first < rows.rows; first += staging_rows_) {
    const std::size_t count = std::min(staging_rows_, rows.rows - first);
    std::memcpy(staging(), rows.data + first * shape_.stride(), count * shape_.bytes());
    flush(count);
  }
}

RowList::RowList() = default;
RowList::~RowList() = default;
void RowList::poll() { parent_->poll(); }

void RowList::start(RowShape shape, Sink& parent) {
  reshape(shape);
  parent_ = &parent;
  count = 0;
}

void RowList::flush(std::size_t rows) {
  const std::size_t used = count * shape().stride();
  std::copy_n(staging(), rows * shape().stride(),
              array.reserve(used + rows * shape().stride(), used) + used);
  count += rows;
}

}  // namespace paulium::engine
