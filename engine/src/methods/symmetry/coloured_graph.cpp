#include "methods/symmetry/coloured_graph.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "storage/size_switches.hpp"

// Last, because it defines many short macros.
#include <nauty/nausparse.h>

namespace paulium::engine {
namespace {

/// nauty's callbacks take no context, and its request to stop is one for the whole process.
struct Search {
  std::size_t qubits = 0;
  std::size_t nodes_left = 0;
  std::vector<Permutation> found{};
};
std::mutex searching;
Search search;

void note_automorphism(int /*count*/, int* images, int* /*orbits*/, int /*orbit_count*/,
                       int /*fixed*/, int /*vertices*/) {
  if (!std::is_sorted(images, images + search.qubits))
    search.found.emplace_back(images, images + search.qubits);
}

void count_node(graph* /*graph*/, int* /*order*/, int* /*ends*/, int /*level*/, int /*cells*/,
                int /*target*/, int /*code*/, int /*words*/, int /*vertices*/) {
  if (search.nodes_left > 0 && --search.nodes_left > 0) return;
  method_switches.search_work.note();
  nauty_kill_request = 1;
}

}  // namespace

ColouredGraph::ColouredGraph(std::size_t qubits)
    : qubits_(qubits), colours_(qubits), letters_(4 * qubits) {}

ColouredGraph::Vertex ColouredGraph::add_vertex(Colour colour) {
  colours_.push_back(colour);
  return static_cast<Vertex>(colours_.size() - 1);
}

ColouredGraph::Vertex ColouredGraph::add_string(Colour colour, const PauliString& string) {
  const Vertex added = add_vertex(colour);
  string.for_each_letter([&](Qubit qubit, Letter letter) {
    Vertex& own = letters_[4 * std::size_t{qubit} + static_cast<unsigned>(letter)];
    if (own == 0) join(own = add_vertex(static_cast<Colour>(letter)), static_cast<Vertex>(qubit));
    join(added, own);
  });
  return added;
}

void ColouredGraph::pin_idle_qubits() {
  for (std::size_t qubit = 0; qubit < qubits_; ++qubit) {
    if (std::ranges::count(std::span(letters_).subspan(4 * qubit, 4), 0) == 4)
      colours_[qubit] = new_colour();
  }
}

Symmetry ColouredGraph::automorphisms() const {
  const std::size_t count = colours_.size();
  // Each node of the search refines a partition of the whole graph.
  const std::size_t nodes = method_switches.search_work.size / (count + edges_.size() + 1);
  if (qubits_ < 2 || nodes == 0) return {};

  std::vector<int> degrees(count);
  for (const auto& [a, b] : edges_) ++degrees[a], ++degrees[b];
  std::vector<std::size_t> starts(count);
  std::exclusive_scan(degrees.begin(), degrees.end(), starts.begin(), std::size_t{0});
  std::vector<int> neighbours(2 * edges_.size() + 1);
  std::vector<std::size_t> next = starts;
  for (const auto& [a, b] : edges_) {
    neighbours[next[a]++] = b;
    neighbours[next[b]++] = a;
  }
  sparsegraph sparse{};
  sparse.nv = static_cast<int>(count);
  sparse.nde = 2 * edges_.size();
  sparse.v = starts.data();
  sparse.d = degrees.data();
  sparse.e = neighbours.data();

  // The vertices by colour, with a 0 at the end of each.
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int vertex) { return colours_[vertex]; });
  std::vector<int> goes_on(count);
  for (std::size_t k = 1; k < count; ++k)
    goes_on[k - 1] = colours_[order[k - 1]] == colours_[order[k]] ? 1 : 0;

  DEFAULTOPTIONS_SPARSEGRAPH(options);
  options.defaultptn = FALSE;
  options.userautomproc = note_automorphism;
  options.usernodeproc = count_node;
  std::vector<int> orbits(count);
  statsblk stats;
  const std::lock_guard alone(searching);
  search = {qubits_, nodes};
  sparsenauty(&sparse, order.data(), goes_on.data(), orbits.data(), &options, &stats, nullptr);
  nauty_kill_request = 0;
  nauty_freedyn();
  nausparse_freedyn();
  nautil_freedyn();
  return Symmetry(std::move(search.found));
}

}  // namespace paulium::engine
