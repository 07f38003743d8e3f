// Sums made from one sum, term by term.
#include <algorithm>
#include <stdexcept>
#include <unordered_map>

#include "passes/term_function.hpp"
#include "sums/agreement.hpp"
#include "sums/sum_data.hpp"

namespace paulium {

using namespace engine;

namespace {

/// The sum with one of the two doubles of each complex coefficient.
PauliSum part_of(const PauliSum& sum, std::size_t part) {
  return sum.comm().together([&] {
    agree_on("real or imag", sum, part);
    Run run(sum.comm());
    const SumData& data = sum.data();
    const RowShape from = data.terms->shape;
    Terms rows =
        map_rows(run, data.terms->blocks, from, {from.words}, [&](const Word* row, Word* to) {
          std::copy_n(row, from.words, to);
          return (to[from.words] = part < from.values() ? row[from.words + part] : 0) != 0;
        });
    return make_sum(run, sum.width(), data.layout, std::move(rows));
  });
}

}  // namespace

PauliSum PauliSum::real() const { return is_real() ? *this : part_of(*this, 0); }
PauliSum PauliSum::imag() const { return part_of(*this, 1); }

PauliSum PauliSum::map(const TermFunction& function) const {
  return comm().together([&] {
    agree_on("map", *this);
    Run run(comm());
    const FunctionPass pass{function, "function", data_->layout, num_qubits()};
    return make_sum(run, width(), data_->layout, pass(run, copy_rows(run, *data_->terms)));
  });
}

PauliSum PauliSum::adjoint() const {
  if (is_real()) return *this;
  return comm().together([&] {
    agree_on("adjoint", *this);
    Run run(comm());
    const RowShape shape = data_->terms->shape;
    Terms rows = map_rows(run, data_->terms->blocks, shape, shape, [&](const Word* row, Word* to) {
      std::copy_n(row, shape.words, to);
      set_coefficient(to, shape, std::conj(coefficient(row, shape)));
      return true;
    });
    return make_sum(run, width(), data_->layout, std::move(rows));
  });
}

PauliSum PauliSum::partial_trace(const std::vector<Qubit>& keep) const {
  return comm().together([&] {
    std::unordered_map<Qubit, Qubit> renumbered;
    for (const Qubit qubit : keep) {
      const std::string name = "keep: qubit " + std::to_string(qubit);
      if (qubit >= (width().fixed ? num_qubits() : kMaxQubits)) {
        throw std::invalid_argument(name + " is out of range");
      }
      if (!renumbered.emplace(qubit, renumbered.size()).second) {
        throw std::invalid_argument(name + " is repeated");
      }
    }
    Run run(comm());
    agree_on("partial_trace", *this, keep);
    std::vector<Qubit> qubits(data_->layout.qubits().begin(), data_->layout.qubits().end());
    std::vector<Word> traced(data_->layout.words());
    for (Slot slot = 0; slot < qubits.size(); ++slot) {
      const auto found = renumbered.find(qubits[slot]);
      qubits[slot] = found != renumbered.end() ? found->second : Layout::kFree;
      if (found == renumbered.end()) traced[slot / kQubitsPerWord] |= letter_bits(Letter::Y, slot);
    }
    Layout layout(qubits);
    const RowShape from = data_->terms->shape;
    const RowShape shape{layout.words(), from.numbers};
    Terms rows = map_rows(run, data_->terms->blocks, from, shape, [&](const Word* row, Word* to) {
      Word outside = 0;
      for (std::size_t w = 0; w < from.words; ++w) outside |= row[w] & traced[w];
      reshape_row(row, from, to, shape);
      return outside == 0;
    });
    return make_sum(run, {keep.size(), true}, std::move(layout), std::move(rows));
  });
}

}  // namespace paulium
