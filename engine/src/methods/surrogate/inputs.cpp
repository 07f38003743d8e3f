#include "methods/surrogate/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "runtime/exact_sum.hpp"

namespace paulium::engine {

Dropped Inputs::add(const PauliSum& op, const Points& multiples, const Reach& reach,
                    double tolerance) {
  Dropped left_out;
  auto& terms = operators_.emplace_back();
  op.for_each_term([&](const Term& term) {
    const double coefficient = term.coefficient.real();
    const double seen = std::abs(coefficient) * reach.at_start(term.string);
    if (seen < tolerance) return left_out.add(seen);
    const auto next = static_cast<Node>(nodes_.size() + 1);
    const auto [entry, is_new] = nodes_.try_emplace(term.string, next);
    if (is_new) strings_.push_back({&entry->first});
    Points& values = strings_[entry->second - 1].values;
    for (unsigned p = 0; p < kRecordedPoints; ++p) values[p] += multiples[p] * coefficient;
    terms.emplace_back(entry->second, coefficient);
  });
  return left_out;
}

double Inputs::largest() const {
  double largest = 0;
  for (const Input& input : strings_)
    largest = std::max(largest, std::abs(leading_value(input.values.data())));
  return largest;
}

void Inputs::start(StageLoop& loop) const {
  Layout used;
  for (const Input& input : strings_) used.include(*input.string);
  std::vector<Qubit> qubits(used.qubits().begin(), used.qubits().end());
  std::erase(qubits, Layout::kFree);
  const Layout layout = Layout::canonical_for(std::move(qubits));
  const Comm& comm = loop.terms().router().run().comm();
  loop.start(layout, Numbers::recorded, [&] {
    RowCursor cursor(loop.terms().router().sink(0));
    for (std::size_t k = comm.rank(); k < size(); k += comm.size()) {
      const Points& values = strings_[k].values;
      layout.pack(*strings_[k].string, cursor.next());
      Word* const numbers = cursor.next() + layout.words();
      numbers[0] = as_word(leading_value(values.data()));
      numbers[1] = k + 1;
      std::memcpy(numbers + 2, values.data(), sizeof values);
      cursor.advance(static_cast<std::size_t>(as_double(numbers[0]) != 0));
    }
    cursor.flush();
  });
}

std::vector<double> Inputs::values(const Pruner& pruner) const {
  std::vector<double> values;
  for (const auto& terms : operators_) {
    ExactSum sum;
    for (const auto& [node, coefficient] : terms) sum.add(coefficient * pruner.at_centre(node));
    values.push_back(sum.value());
  }
  return values;
}

}  // namespace paulium::engine
