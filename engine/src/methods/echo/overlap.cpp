#include "methods/echo/overlap.hpp"

#include "kernels/row_list.hpp"
#include "kernels/stages/arithmetic.hpp"
#include "kernels/strings/string_table.hpp"

namespace paulium::engine {
namespace {

RowArray<ScalarLanes, 0, Numbers::complex> terms_of(RowList& list) {
  return {Strings<0>(list.shape().words), list.array.data(), list.count};
}

/// The cosets that some rows lie in, by hashes. A collision only keeps a row too many.
class CosetSet {
 public:
  void assign(const Kernels& kernels, const Partition& partition, const RowList& list) {
    const RowSpan rows = list.span();
    kernels.hash_labels(partition, rows, list.shape(), hashes_.reserve(rows.rows),
                        scratch_.reserve(list.shape().words));
    table_.reset(rows.rows);
    for (std::size_t k = 0; k < rows.rows; ++k) table_.intern(hashes_.data() + k);
  }
  /// For the rows that it was made of.
  void keep_shared(RowList& list, const CosetSet& other) const {
    const Word* hash = hashes_.data();
    terms_of(list).retain(
        [&](const Word* /*string*/, double* /*value*/) { return other.table_.find(hash++) != 0; });
  }

 private:
  Buffer<Word> hashes_;
  Buffer<Word> scratch_;
  TableSpace space_;
  StringTable<ScalarLanes, 1> table_{Strings<1>(1), space_, 4};
};

/// Lists the rows that have a complex number from their double `first` on.
void take_part(Bucket bucket, Sink& sink, std::size_t first, RowList& list) {
  const std::size_t words = sink.shape().words;
  list.start({words, Numbers::complex}, sink);
  RowCursor cursor(list);
  for (const RowSpan rows : bucket) {
    for_each_row(rows, sink.shape(), [&](const Word* row) {
      const Word* const numbers = row + words + first;
      std::copy_n(numbers, 2, std::copy_n(row, words, cursor.next()));
      cursor.advance((numbers[0] | numbers[1]) != 0 ? 1 : 0);
    });
  }
  cursor.flush();
}

Support every_letter(const Layout& layout) {
  std::vector<Word> bits(layout.words());
  for (Slot slot = 0; slot < layout.qubits().size(); ++slot) {
    if (layout.qubits()[slot] != Layout::kFree)
      bits[slot / kQubitsPerWord] |= letter_bits(Letter::Y, slot);
  }
  return {layout, bits};
}

}  // namespace

BucketOverlap::BucketOverlap(const Kernels& kernels, const Program& program, const Plan& plan,
                             const Stage& stage)
    : kernels_(kernels), stage_(stage), parts_(stage.steps.size()) {
  const Support support = every_letter(stage.layout);
  EchelonBasis later(stage.words);
  std::vector<Word> move(stage.words);
  for (std::size_t k = parts_.size(); k-- > 0;) {
    const std::size_t place = plan.steps[k];
    const Operation& operation = program[place];
    if (operation.damping) parts_[k].damping.emplace(*operation.damping, stage.words);
    if (!operation.branches()) continue;
    const Plan alone{.begin = place,
                     .steps = {place},
                     .kind = operation.local ? Plan::Kind::blocks : Plan::Kind::mixed};
    parts_[k].stage.emplace(program, alone, support, stage.layout);
    parts_[k].later.emplace(later);
    operation.for_each_move([&](const PauliString& string) {
      stage.layout.pack(string, move.data());
      later.insert(move);
    });
    if (later.dimension() == parts_[k].later->dimension) parts_[k].later.reset();
  }
}

void BucketOverlap::run(Bucket bucket, Workspace& space, Sink& sink,
                        const std::function<void(Complex)>& add) const {
  const Strings<0> strings(stage_.words);
  const RowShape shape{stage_.words, Numbers::complex};
  auto source = std::make_unique<RowList>();
  auto image = std::make_unique<RowList>();
  RowList target;
  take_part(bucket, sink, 0, *source);
  take_part(bucket, sink, 2, target);
  CosetSet of_source;
  CosetSet of_target;
  for (std::size_t k = 0; k < parts_.size() && target.span().rows > 0; ++k) {
    const auto& [stage, later, damping] = parts_[k];
    if (stage) {
      const RowSpan rows = source->span();
      image->start(shape, sink);
      kernels_.run_stage({*stage}, {&rows, 1}, space, *image);
      std::swap(source, image);
    } else {
      terms_of(*source).retain([&](const Word* string, double* value) {
        TermArithmetic<Numbers::complex>::apply_noise(
            value, parts_[k].damping ? parts_[k].damping->factor(string, stage_.words)
                                     : stage_.noises[stage_.steps[k].map].factor(string));
        return true;
      });
    }
    sink.poll();
    if (!later) continue;
    of_source.assign(kernels_, *later, *source);
    of_target.assign(kernels_, *later, target);
    of_source.keep_shared(*source, of_target);
    of_target.keep_shared(target, of_source);
  }
  TableSpace table_space;
  StringTable<ScalarLanes, 0> table(strings, table_space, 2);
  table.reset(target.span().rows);
  for_each_row(target.span(), shape, [&](const Word* row) { table.add(row); });
  for_each_row(source->span(), shape, [&](const Word* row) {
    const std::size_t found = table.find(row);
    if (found == 0) return;
    const Word* const other = target.span().data + (found - 1) * shape.stride();
    add(std::conj(coefficient(other, shape)) * coefficient(row, shape));
  });
}

}  // namespace paulium::engine
