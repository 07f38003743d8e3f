#include <charconv>
#include <sstream>
#include <stdexcept>

#include "paulium/algebra/fermions.hpp"
#include "paulium/engine/models.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace {

constexpr std::size_t kMaxFactors = 24;

std::vector<Term> times_word(std::span<const Term> sum, const std::string& word,
                             std::size_t num_modes) {
  Qubit mode = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), mode);
  const std::string_view rest(end, word.data() + word.size());
  if (error != std::errc() || (!rest.empty() && rest != "^")) {
    throw std::invalid_argument("bad fermion operator \"" + word +
                                R"(": write products as "3^ 1")");
  }
  if (mode >= num_modes) {
    throw std::invalid_argument("mode " + std::to_string(mode) +
                                " is out of range for num_modes = " + std::to_string(num_modes));
  }
  return times_ladder(sum, mode, !rest.empty());
}

}  // namespace

PauliSum jordan_wigner(const std::vector<std::pair<std::string, Complex>>& terms,
                       std::size_t num_modes) {
  const engine::RowShape shape{words_for(Width::exactly(num_modes).qubits),
                               engine::Numbers::complex};
  const engine::Layout layout = engine::Layout::identity(num_modes);
  engine::Terms rows{shape};
  for (const auto& entry : terms) {
    InterruptHook::poll();
    engine::check_finite(entry.second, [&] { return "the coefficient of \"" + entry.first + '"'; });
    std::vector<Term> expanded{{{}, entry.second}};
    std::istringstream words(entry.first);
    for (std::string word; words >> word;) {
      if (expanded.size() == std::size_t{1} << kMaxFactors) {
        throw std::invalid_argument("a product is past the limit of 24 fermion operators");
      }
      expanded = times_word(expanded, word, num_modes);
    }
    for (const Term& term : expanded) {
      Word* row = rows.add_row();
      layout.pack(term.string, row);
      engine::set_coefficient(row, shape, term.coefficient);
    }
  }
  // In no order, so that a term and its adjoint leave no imaginary rounding.
  engine::Run run;
  return make_sum(run, {num_modes, true}, layout, engine::merge_in_no_order(run, std::move(rows)));
}

}  // namespace paulium
