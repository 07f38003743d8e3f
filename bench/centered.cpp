// The time for each term that a gate touches, in the centered basis on one thread. It prints JSON.
// usage: bench_centered ROWS COLUMNS STEPS THRESHOLD ZZ_ANGLE Z_ANGLE X_ANGLE PERIODIC OBSERVABLE
#include <algorithm>
#include <iostream>
#include <numeric>
#include <string>

#include "methods/centered/centered_job.hpp"
#include "paulium/paulium.hpp"
#include "storage/size_switches.hpp"

namespace {

using namespace paulium;
using namespace paulium::engine;

std::size_t terms_touched(const TermStore& terms, const CenteredMap& gate) {
  const SumView sum = terms.view();
  std::vector<Word> mask(sum.shape.words);
  for (const Qubit qubit : gate.qubits) {
    if (const auto slot = sum.layout.slot(qubit))
      mask[*slot / kQubitsPerWord] |= letter_bits(Letter::Y, *slot);
  }
  std::size_t count = 0;
  for (const RowSpan rows : sum.rows) {
    for_each_row(rows, sum.shape, [&](const Word* row) {
      Word met = 0;
      for (std::size_t w = 0; w < mask.size(); ++w) met |= row[w] & mask[w];
      count += met != 0 ? 1 : 0;
    });
  }
  return count;
}

/// By a run of its own with one gate in each stage, which has the same terms.
std::size_t count_touches(const PauliSum& op, const Circuit& circuit, const Options& options) {
  method_switches.matrix_bytes.size = 1;
  const CenteredCircuit bases({&op, 1}, circuit, 1, "0", options, {});
  CenteredJob job(op, bases, 1, options, {});
  const StageLoop& loop = job.loop();
  std::size_t touches = 0;
  for (job.start(); !job.finished();) {
    const Program& program = job.program();
    const std::size_t next = program.next_touching(loop.place().position, loop.terms().support());
    const std::size_t count =
        next < program.size() ? terms_touched(loop.terms(), *program[next].centered) : 0;
    job.step();
    if (&program != &job.program() || loop.place().position > next) touches += count;
  }
  return touches;
}

void measure(const std::vector<std::string>& words) {
  const std::size_t rows = std::stoul(words.at(1));
  const std::size_t columns = std::stoul(words.at(2));
  std::vector<int> sites(rows * columns);
  std::iota(sites.begin(), sites.end(), 0);
  Circuit step(sites.size());
  step.rzz(std::stod(words.at(5)), lattices::square(rows, columns, words.at(8) == "1"));
  step.rz(std::stod(words.at(6)), sites).rx(std::stod(words.at(7)), sites);
  const Circuit circuit = step * std::stoul(words.at(3));
  const PauliSum op(words.at(9));
  const Options options{
      .threshold = std::stod(words.at(4)), .threads = 1, .basis = Basis::centered};
  Stats stats = expectation(op, circuit, "0", options).stats;
  for (int repeat = 0; repeat < 2; ++repeat)
    stats.seconds = std::min(stats.seconds, expectation(op, circuit, "0", options).stats.seconds);
  std::cout << "{\"terms\": " << stats.peak_terms << ", \"seconds\": " << stats.seconds
            << ", \"touches\": " << count_touches(op, circuit, options) << "}\n";
}

}  // namespace

int main(int argc, char** argv) {
  try {
    measure({argv, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
