#include "sums/hermitian.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>
#include <stdexcept>

#include "sums/agreement.hpp"
#include "sums/measures.hpp"
#include "sums/sum_data.hpp"

namespace paulium::engine {
namespace {

/// Of the largest coefficient. Integrals from a chemistry code are symmetric only to about this.
constexpr double kImaginaryRounding = 1e-10;

void refuse_largest_imaginary_part(const SumData& data, double largest, const char* name) {
  const RowShape shape = data.terms->shape;
  const Word* worst = nullptr;
  double worst_part = 0;
  for_each_row(*data.terms, [&](const Word* row) {
    const Complex value = coefficient(row, shape);
    const double rounding = kImaginaryRounding * std::max(largest, std::abs(value.real()));
    if (std::abs(value.imag()) <= std::max(rounding, std::abs(worst_part))) return;
    worst = row;
    worst_part = value.imag();
  });
  if (worst == nullptr) return;
  std::ostringstream message;
  message << " must be Hermitian, but the coefficient of "
          << data.layout.unpack(worst).sparse_label() << " is not real: its imaginary part is "
          << worst_part;
  throw BadArgument(name, message.str());
}

}  // namespace

PauliSum as_hermitian(const PauliSum& op, const char* name) {
  if (op.is_real()) return op;
  return op.comm().together([&] {
    agree_on("Hermitian part", op);
    Run run(op.comm());
    const SumData& data = op.data();
    refuse_largest_imaginary_part(data, sizes_of(run, op).largest, name);
    const RowShape real{data.terms->shape.words};
    Terms rows =
        map_rows(run, data.terms->blocks, data.terms->shape, real, [&](const Word* row, Word* to) {
          std::copy_n(row, real.stride(), to);
          return as_double(row[real.words]) != 0;
        });
    return make_sum(run, data.width, data.layout, std::move(rows));
  });
}

}  // namespace paulium::engine
