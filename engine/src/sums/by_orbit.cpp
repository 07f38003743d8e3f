#include "sums/by_orbit.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "passes/images.hpp"
#include "paulium/transport/collectives.hpp"
#include "runtime/exact_sum.hpp"
#include "sums/agreement.hpp"
#include "sums/expectation.hpp"
#include "sums/sum_data.hpp"

namespace paulium {
namespace engine {
namespace {

/// Rows in this layout are the images of those in the given one.
Layout moved(const Layout& layout, const Permutation& element) {
  std::vector<Qubit> qubits(layout.qubits().begin(), layout.qubits().end());
  for (Qubit& qubit : qubits) qubit = qubit < element.size() ? element[qubit] : qubit;
  return Layout(std::move(qubits));
}

/// Elements with the same view give the same value.
std::vector<Bloch> view_of(const ProductState& state, const Layout& layout) {
  std::vector<Bloch> view;
  for (const Qubit qubit : layout.qubits()) view.push_back(state[qubit]);
  return view;
}

/// An element as it acts on the rows of one layout.
struct Mover {
  Relayout relayout;
  Complex phase;
};

/// Adds the distinct images of a row.
void add_orbit(std::span<const Mover> movers, const Word* row, RowShape shape, Terms& all) {
  const std::size_t words = all.shape.words;
  std::vector<Word> images(movers.size() * words);
  const auto image = [&](std::size_t k) { return std::span(images).subspan(k * words, words); };
  for (std::size_t k = 0; k < movers.size(); ++k) movers[k].relayout(row, image(k).data());
  std::vector<std::size_t> order(movers.size());
  std::iota(order.begin(), order.end(), 0);
  std::size_t fixers = 0;
  for (const std::size_t k : order) fixers += std::ranges::equal(image(k), image(0)) ? 1 : 0;
  if (fixers > 1) std::ranges::stable_sort(order, std::ranges::lexicographical_compare, image);
  for (std::size_t k = 0; k < order.size(); k += fixers) {
    Word* const added = all.add_row();
    std::ranges::copy(image(order[k]), added);
    set_coefficient(added, all.shape, movers[order[k]].phase * coefficient(row, shape) + Complex());
  }
}

}  // namespace

PauliSum by_orbit(Run& run, Orbits& orbits, const PauliSum& sum) {
  std::vector<Term> chosen;
  sum.gather().for_each_term([&](const Term& term) {
    if (orbits.chosen(term).string == term.string) chosen.push_back(term);
  });
  return copy_into(run, PauliSum(chosen).with_width(sum.width()), orbits.layout());
}

RawSum chosen_again(Router& router, Orbits& orbits, RawSum sum) {
  Terms terms = write_images(router, orbits, nullptr, std::move(sum), 1).bins.take_all();
  orbits.read_own_layout();
  note_reach(router.run(), orbits, terms);
  return {orbits.layout(), std::move(terms)};
}

void note_reach(Run& run, Orbits& orbits, const Terms& terms) {
  std::vector<Word> bits = support_bits(run, terms);
  transport::all_reduce(run.comm(), bits, transport::Reduction::bit_or);
  bits.resize(orbits.layout().words());
  orbits.layout().for_each_letter(
      bits.data(), [&](Qubit qubit, Letter /*letter*/) { orbits.note_reach(qubit); });
}

Complex evaluate_orbits(Run& run, const Orbits& orbits, const PauliSum& sum, const State& state) {
  const Terms& terms = *sum.data().terms;
  const RowShape shape = terms.shape;
  const SymmetryInUse& symmetry = orbits.symmetry();
  // A sum over all elements counts a short orbit's strings several times.
  const Terms shares = map_rows(run, terms.blocks, shape, shape, [&](const Word* row, Word* to) {
    std::copy_n(row, shape.words, to);
    const double fixers = orbits.order() / orbits.orbit_size(row, shape.words);
    set_coefficient(to, shape, coefficient(row, shape) / fixers);
    return true;
  });
  const auto* const product = std::get_if<ProductState>(&state.kind());
  if (product != nullptr && !product->width().fixed && !orbits.has_momentum())
    return orbits.order() * evaluate(run, sum.data().layout, shares, state);
  std::map<std::vector<Bloch>, Complex> known;
  ExactComplexSum all;
  PermutationGroup(symmetry.generators, symmetry.qubits())
      .for_each_element([&](const Permutation& element) {
        const Layout layout = moved(sum.data().layout, element);
        const auto [entry, is_new] = known.try_emplace(
            product != nullptr ? view_of(*product, layout) : std::vector<Bloch>());
        if (is_new || product == nullptr) entry->second = evaluate(run, layout, shares, state);
        all.add(orbits.phases()[symmetry.group.turn(element[0])] * entry->second);
      });
  return {all.re.value(), all.im.value()};
}

}  // namespace engine

PauliSum expand_orbits(const PauliSum& op, const Symmetry& symmetry) {
  return op.comm().together([&] {
    using namespace engine;
    if (symmetry.is_automatic())
      throw BadArgument("symmetry", " must be the group that the sum was stored by");
    const Symmetry group = usable_group(symmetry);
    if (group.generators().empty()) return op;
    const Width width = common_width(op.width(), {group.num_qubits(), op.width().fixed});
    if (width.qubits > group.num_qubits()) common_width(width, {group.num_qubits(), true});
    agree_on("expand_orbits", op, group);
    Run run(op.comm());
    const Layout whole = Layout::identity(width.qubits);
    const Layout own = Layout::canonical(qubits_in_use(run, op));
    std::vector<Mover> movers;
    PermutationGroup(group.generators(), width.qubits)
        .for_each_element([&](const Permutation& element) {
          movers.push_back({{moved(own, element), whole}, group.phase(group.turn(element[0]))});
        });
    const Terms chosen = share_of(run, op, own);
    Terms all{{whole.words(), real_or_complex(op.is_real() && group.full_turn() <= 2)}};
    for (const Block& block : chosen.blocks) {
      run.poll();
      for_each_row(block.span(), chosen.shape,
                   [&](const Word* row) { add_orbit(movers, row, chosen.shape, all); });
    }
    return make_sum(run, width, whole, std::move(all));
  });
}

}  // namespace paulium
