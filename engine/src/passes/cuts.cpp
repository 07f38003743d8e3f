#include "passes/cuts.hpp"

#include <utility>

#include "passes/budget.hpp"
#include "passes/largest.hpp"
#include "passes/term_function.hpp"

namespace paulium::engine {
namespace {

std::pair<RowShape, std::vector<RowSpan>> view(const Terms& terms) {
  return {terms.shape, spans_of(terms.blocks)};
}
std::pair<RowShape, std::vector<RowSpan>> view(const Written& written) {
  return {written.bins.shape(), written.bins.spans()};
}

}  // namespace

Terms Cuts::apply_user_rule(Terms terms, const Layout& layout, std::size_t qubits, double unit) {
  const auto count = [&](const Word* /*row*/, double change) { unsettled_.add(change); };
  return FunctionPass{run_.options().rule, "rule", layout, qubits, unit, count}(run_,
                                                                                std::move(terms));
}

template <class Rows>
bool Cuts::apply_limits(Rows& rows, const Layout& layout, std::size_t count, double unit) {
  const std::size_t most = truncation_.max_terms().value_or(count);
  truncation_.last_cut = 0;
  if (count > most) {
    const auto [shape, spans] = view(rows);
    const Largest largest(run_, layout, shape, spans, most);
    apply(largest, shape, rows);
    truncation_.last_cut = largest.least_size() / unit;
  }
  settle(unit);
  if (!run_.options().max_error) return count > most;
  const auto [shape, spans] = view(rows);
  const WithinBudget smallest(run_, layout, shape, spans, error_allowance(run_, truncation_) * unit,
                              orbits_);
  if (smallest.drops_any()) apply(smallest, shape, rows);
  settle(unit);
  return count > most || smallest.drops_any();
}

template bool Cuts::apply_limits(Terms&, const Layout&, std::size_t, double);
template bool Cuts::apply_limits(Written&, const Layout&, std::size_t, double);

void Cuts::settle(double unit) {
  const Dropped dropped = std::exchange(unsettled_, {});
  if (dropped.sum() != 0) truncation_.dropped.add({dropped.sum() / unit, dropped.norm() / unit});
}

}  // namespace paulium::engine
