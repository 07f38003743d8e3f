#include "passes/term_function.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "passes/row_maps.hpp"
#include "paulium/transport/collectives.hpp"
#include "storage/size_switches.hpp"
#include "storage/string_arrays.hpp"

namespace paulium::engine {
namespace {

void make_complex(Run& run, Terms& terms) {
  const RowShape from = terms.shape;
  if (is_complex(from.numbers)) return;
  if (from.numbers == Numbers::recorded)
    throw std::invalid_argument(
        "rule gave a coefficient that is not real, but a surrogate is real");
  const RowShape to{from.words, Numbers::complex};
  terms = map_rows(run, terms.blocks, from, to, [&](const Word* row, Word* wider) {
    reshape_row(row, from, wider, to);
    return true;
  });
}

}  // namespace

Terms FunctionPass::operator()(Run& run, Terms terms) const {
  const RowShape shape = terms.shape;
  StringArrays arrays(layout, qubits);
  const std::size_t words = arrays.words();
  Terms result{shape};
  std::vector<const Word*> rows;
  std::vector<Word> x;
  std::vector<Word> z;
  std::vector<Complex> values;
  const auto call = [&] {
    run.poll();
    x.resize(rows.size() * words);
    z.resize(x.size());
    values.resize(rows.size());
    for (std::size_t k = 0; k < rows.size(); ++k) {
      arrays.write(rows[k], x.data() + k * words, z.data() + k * words);
      values[k] = coefficient(rows[k], shape) / unit;
    }
    run.comm().call_back([&] { function({words, x, z, values, !is_complex(shape.numbers)}); });
    for (std::size_t k = 0; k < rows.size(); ++k) {
      Complex value = coefficient(rows[k], shape);
      if (values[k] != value / unit) {
        const double change = std::abs(values[k] * unit - value);
        if (!std::isfinite(change))
          throw std::invalid_argument(std::string(name) +
                                      " gave a coefficient that is NaN or infinite");
        if (changed) changed(rows[k], change);
        value = values[k] * unit;
      }
      if (value == 0.0) continue;
      if (value.imag() != 0) make_complex(run, result);
      Word* const row = result.add_row();
      std::copy_n(rows[k], shape.stride(), row);
      set_coefficient(row, result.shape, value);
    }
    rows.clear();
    run.offer_to_spill(result);
  };

  std::size_t freed = 0;
  for (std::size_t k = 0; k < terms.blocks.size(); ++k) {
    for_each_row(terms.blocks[k].span(), shape, [&](const Word* row) {
      rows.push_back(row);
      if (!speed_switches.function_words.reached_by(rows.size() * (2 * words + 2))) return;
      call();
      for (; freed < k; ++freed) terms.blocks[freed] = Block();
    });
  }
  if (!rows.empty()) call();
  terms.blocks.clear();
  const int complex = is_complex(result.shape.numbers) ? 1 : 0;
  if (transport::reduced(run.comm(), complex, transport::Reduction::max) > 0)
    make_complex(run, result);
  return result;
}

}  // namespace paulium::engine
