#include "sums/expectation.hpp"

#include <algorithm>
#include <stdexcept>

#include "kernels/strings/strings.hpp"
#include "runtime/exact_sum.hpp"
#include "sums/agreement.hpp"
#include "sums/basis.hpp"
#include "sums/matrix_product.hpp"
#include "sums/sum_data.hpp"

namespace paulium {

Complex PauliSum::expectation(const State& state) const {
  return comm().together([&] {
    engine::check_state_fits(state, width());
    engine::Run run(comm());
    engine::Agreement(run, "PauliSum.expectation")
        .add("operators", *this)
        .add("states", state)
        .check();
    return engine::evaluate(run, data_->layout, *data_->terms, state);
  });
}

namespace engine {
namespace {

using StringValues = std::function<double(const Word*)>;

StringValues values_in(const Layout& layout, const ProductState& state) {
  const StateAxes seen = axes_of(layout, state);
  Layout sorted(seen.qubits);
  return [&state, axes = seen.mask, sorted, to_sorted = Relayout(layout, sorted)](const Word* row) {
    if (Strings<0>(axes.size()).is_misaligned(row, axes.data())) return 0.0;
    thread_local std::vector<Word> string;
    string.resize(sorted.words());
    to_sorted(row, string.data());
    double value = 1;
    sorted.for_each_letter(string.data(), [&](Qubit qubit, Letter letter) {
      value *= letter_values(state[qubit])[static_cast<unsigned>(letter)];
    });
    return value;
  };
}

StringValues values_in(const Layout& layout, const StabilizerState& state) {
  const std::size_t words = layout.words();
  std::vector<Word> tests(state.generators().size() * words);
  for (std::size_t k = 0; k < state.generators().size(); ++k) {
    layout.pack(state.generators()[k].string, &tests[k * words]);
  }
  std::transform(tests.begin(), tests.end(), tests.begin(), [](Word w) { return swap_halves(w); });
  return [&layout, &state, tests, words](const Word* row) {
    // Most strings anticommute with some generator, which is quicker to find.
    for (std::size_t at = 0; at < tests.size(); at += words) {
      if (Strings<0>(words).overlap_parity(row, &tests[at]) != 0) return 0.0;
    }
    return static_cast<double>(state.expectation(layout.unpack(row)));
  };
}

StringValues values_in(const Layout& layout, const StateVector& state) {
  return [&layout, &state](const Word* row) {
    InterruptHook::poll();
    const BasisAction action(layout, row, state.width().qubits, state.bit_order());
    const auto amplitudes = state.amplitudes();
    Complex sum;
    for (Word index = 0; index < amplitudes.size(); ++index) {
      sum += action.sign(index) * times(std::conj(amplitudes[index ^ action.x]), amplitudes[index]);
    }
    return times(action.phase, sum).real();
  };
}

}  // namespace

StateAxes axes_of(const Layout& layout, const ProductState& state) {
  StateAxes axes{std::vector<Word>(layout.words())};
  for (Slot slot = 0; slot < layout.qubits().size(); ++slot) {
    const Qubit qubit = layout.qubits()[slot];
    if (qubit == Layout::kFree || (state.width().fixed && qubit >= state.width().qubits)) continue;
    axes.mask[slot / kQubitsPerWord] |= axis_bits(state.axis(qubit), slot);
    axes.qubits.push_back(qubit);
  }
  std::sort(axes.qubits.begin(), axes.qubits.end());
  return axes;
}

void check_state_fits(const State& state, Width width) {
  const auto [qubits, fixed] = state.width();
  if ((fixed && qubits < width.qubits) || (width.fixed && qubits > width.qubits)) {
    throw std::invalid_argument("widths do not match: state has " + std::to_string(qubits) +
                                " qubits, but " + std::to_string(width.qubits) + " are needed");
  }
}

StringValues string_values(Run& run, const Layout& layout, const Terms& terms, const State& state) {
  return std::visit(
      [&]<class Kind>(const Kind& kind) {
        if constexpr (std::is_same_v<Kind, MatrixProductState>) {
          if (any_on_disk(terms.blocks))
            throw std::logic_error("rows on disk cannot be contracted");
          return contract_rows(run, layout, terms, kind);
        } else {
          return values_in(layout, kind);
        }
      },
      state.kind());
}

void for_each_part(const Run& run, const Terms& terms, const State& state,
                   const std::function<void(const Terms&)>& visit) {
  const bool is_limited = run.options().max_memory || any_on_disk(terms.blocks);
  if (!std::holds_alternative<MatrixProductState>(state.kind()) || !is_limited) return visit(terms);
  constexpr std::size_t kBlocksAtOnce = 256;
  Terms some{terms.shape};
  for (const Block& block : terms.blocks) {
    if (block.is_on_disk()) {
      append(some.blocks, block.span().read());
    } else {
      some.blocks.push_back(Block::copy_of(block.span(), terms.shape));
    }
    if (some.blocks.size() >= kBlocksAtOnce) visit(std::exchange(some, {terms.shape}));
  }
  visit(some);
}

void add_values(Run& run, const Layout& layout, const Terms& terms, const State& state,
                double factor, ExactComplexSum& total) {
  PerWorker<ExactComplexSum> parts(run);
  for_each_part(run, terms, state, [&](const Terms& some) {
    const StringValues value_of = string_values(run, layout, some, state);
    run.for_each_block(some.blocks, [&](std::size_t worker, const Block& block) {
      ExactComplexSum& sum = parts[worker];
      for_each_row(block.span(), some.shape, [&](const Word* row) {
        if (const double value = value_of(row); value != 0)
          sum.add(factor * value * coefficient(row, some.shape));
      });
    });
  });
  parts.for_each([&](const ExactComplexSum& part) { total.add(part); });
}

Complex evaluate(Run& run, const Layout& layout, const Terms& terms, const State& state) {
  ExactComplexSum sum;
  add_values(run, layout, terms, state, 1, sum);
  return sum.on_all_ranks(run.comm());
}

}  // namespace engine
}  // namespace paulium
