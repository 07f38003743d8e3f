// Between ordinary sums and sums that are spread over ranks.
#include <algorithm>
#include <cstring>

#include "paulium/transport/collectives.hpp"
#include "sums/agreement.hpp"
#include "sums/sum_data.hpp"

namespace paulium {

using namespace engine;

PauliSum PauliSum::local() const {
  if (comm().size() == 1) return *this;
  Run alone;
  return make_sum(alone, width(), data_->layout, copy_rows(alone, *data_->terms));
}

PauliSum PauliSum::gather() const {
  if (comm().size() == 1) return *this;
  return comm().together([&] {
    agree_on("gather", *this);
    const Terms& mine = *data_->terms;
    Run alone;
    Terms all{mine.shape};
    // In rounds, so that the buffers stay small beside the result.
    const std::size_t quota = speed_switches.gathered_words.size / comm().size() + 1;
    std::vector<Word> outgoing;
    auto block = mine.blocks.begin();
    for (std::size_t rows = 0; rows < size();) {
      alone.poll();
      if (rows > 0) speed_switches.gathered_words.note();
      for (outgoing.clear(); block != mine.blocks.end() && outgoing.size() < quota; ++block) {
        outgoing.insert(outgoing.end(), block->data(),
                        block->data() + block->rows() * mine.shape.stride());
      }
      const std::vector<Word> incoming = transport::gathered(comm(), outgoing);
      const RowSpan arrived{incoming.data(), incoming.size() / mine.shape.stride()};
      for_each_row(arrived, mine.shape,
                   [&](const Word* row) { std::memcpy(all.add_row(), row, mine.shape.bytes()); });
      rows += arrived.rows;
    }
    return make_sum(alone, width(), data_->layout, std::move(all));
  });
}

PauliSum PauliSum::distribute(const Comm& over) const {
  const Comm ranks = common_comm(comm(), over);
  if (ranks == comm() || ranks.size() == 1) return *this;
  return ranks.together([&] {
    Run run(ranks);
    Agreement(run, "distribute").add("operators", *this).check();
    return copy_into(run, *this, Layout::canonical(qubits_in_use(run, *this)));
  });
}

}  // namespace paulium
