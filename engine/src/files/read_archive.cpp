#include "files/archive.hpp"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <set>
#include <string>

#include "files/archive_format.hpp"
#include "paulium/transport/collectives.hpp"
#include "storage/file.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

namespace fs = std::filesystem;
using transport::Reduction;
using namespace archive_format;

/// Reads rows `first` up to `end` of those that start at `place`.
Word read_rows(Run& run, const File& file, std::size_t place, std::size_t first, std::size_t end,
               Terms& terms) {
  const std::size_t stride = terms.shape.stride();
  const std::size_t rows_per_task =
      std::max<std::size_t>(1, speed_switches.file_task_words.size / stride);
  std::atomic<Word> total = 0;
  PerWorker<std::vector<Word>> buffers(run);
  std::vector<Terms> parts(run.threads());
  for (Terms& part : parts) part.shape = terms.shape;
  run.parallel((end - first + rows_per_task - 1) / rows_per_task,
               [&](std::size_t worker, std::size_t k) {
                 const std::size_t row = first + k * rows_per_task;
                 auto& words = buffers[worker];
                 words.resize(std::min(rows_per_task, end - row) * stride);
                 file.read(place + row * stride, words);
                 total += checksum(place + row * stride, words);
                 for (std::size_t at = 0; at < words.size(); at += stride) {
                   std::copy_n(&words[at], stride, parts[worker].add_row());
                 }
                 run.offer_to_spill(parts[worker]);
               });
  for (Terms& part : parts) append(terms.blocks, std::move(part.blocks));
  return total;
}

std::vector<Word> read_header(const File& file) {
  const std::size_t words = file.bytes() / sizeof(Word);
  std::vector<Word> header(std::min<std::size_t>(words, kFields));
  file.read(0, header);
  if (header.empty() || header[magic] != kMagic) {
    throw std::invalid_argument(
        "it is not a file that Paulium saved, or its start is cut or damaged "
        "(PauliSum.from_file reads other programs' files)");
  }
  if (header.size() < kFields || header[header_words] > words || header[header_words] < kFields) {
    throw std::invalid_argument("it is cut short or damaged within its header");
  }
  require_memory(2 * header[header_words] * sizeof(Word));
  header.resize(header[header_words]);
  file.read(0, header);
  if (header[version] != kFormatVersion) {
    throw std::invalid_argument("it has format version " + std::to_string(header[version]) +
                                ", so it is damaged or needs a newer Paulium");
  }
  if (header[header_sum] != header_checksum(header)) {
    throw std::invalid_argument("it is damaged: the checksum of its header does not match");
  }
  return header;
}

/// Reads a sum's entry in the header, and returns its number of rows.
std::size_t read_entry(WordStream& header, LoadedSum& sum) {
  std::size_t values = 0;
  std::size_t rows = 0;
  std::vector<Qubit> qubits;
  RowShape& shape = sum.terms.shape;
  header.get(sum.width.qubits, sum.width.fixed, values, rows, qubits);
  std::set<Qubit> seen;
  for (const Qubit qubit : qubits) {
    if (qubit != Layout::kFree && (qubit >= kMaxQubits || !seen.insert(qubit).second)) {
      WordStream::refuse();
    }
  }
  sum.layout = Layout(qubits);
  shape.words = sum.layout.words();
  if (sum.width.qubits > kMaxQubits || values < 1 || values > 2 ||
      qubits.size() != shape.words * kQubitsPerWord) {
    WordStream::refuse();
  }
  shape.numbers = real_or_complex(values == 1);
  return rows;
}

/// The checksum shows that the rows are as written, but another program may have written them.
void check_rows(const LoadedSum& sum) {
  std::vector<Word> unused(sum.layout.words());
  for (Slot slot = 0; slot < sum.layout.qubits().size(); ++slot) {
    if (sum.layout.qubits()[slot] < sum.width.qubits) continue;
    unused[slot / kQubitsPerWord] |= letter_bits(Letter::Y, slot);
  }
  for_each_row(sum.terms, [&](const Word* row) {
    const Complex value = coefficient(row, sum.terms.shape);
    if (!std::isfinite(value.real()) || !std::isfinite(value.imag())) {
      throw std::invalid_argument("a coefficient is NaN or infinite");
    }
    for (std::size_t w = 0; w < unused.size(); ++w) {
      if ((row[w] & unused[w]) != 0) throw std::invalid_argument("a term is out of range");
    }
  });
}

Archive read_file(Run& run, const File& file, ArchiveKind kind) {
  const std::vector<Word> words = read_header(file);
  WordStream header({words.begin() + kFields, words.end()});
  ArchiveKind found{};
  header.get(found);
  if (found != kind) {
    throw std::invalid_argument(kind == ArchiveKind::checkpoint ? "it is not a checkpoint"
                                : found == ArchiveKind::checkpoint
                                    ? "it is a checkpoint: resume it with checkpoint="
                                : found == ArchiveKind::surrogate ? "it is a surrogate, not a sum"
                                : found == ArchiveKind::sum       ? "it is a sum, not a surrogate"
                                                                  : "it needs a newer Paulium");
  }
  Archive archive;
  archive.sums.resize(header.get_count());
  std::size_t place = words.size();
  Word sum_of_rows = 0;
  for (LoadedSum& sum : archive.sums) {
    const std::size_t rows = read_entry(header, sum);
    if (rows > (file.bytes() / sizeof(Word) - place) / sum.terms.shape.stride()) {
      throw std::invalid_argument("it is cut short: some of its " + std::to_string(rows) +
                                  " terms are missing");
    }
    const auto bound = [&](int rank) { return rows * rank / run.comm().size(); };
    sum_of_rows += read_rows(run, file, place, bound(run.comm().rank()),
                             bound(run.comm().rank() + 1), sum.terms);
    place += rows * sum.terms.shape.stride();
  }
  if (place * sizeof(Word) != file.bytes()) {
    throw std::invalid_argument("it is damaged: it goes on after its last term");
  }
  if (transport::reduced(run.comm(), sum_of_rows, Reduction::sum) != words[rows_sum]) {
    throw std::invalid_argument("it is damaged: the checksum of its terms does not match");
  }
  for (const LoadedSum& sum : archive.sums) check_rows(sum);
  std::vector<Word> stream;
  header.get(stream);
  archive.stream = WordStream(std::move(stream));
  return archive;
}

}  // namespace

ArchiveKind claimed_kind(const fs::path& path) {
  const File file(path, O_RDONLY);
  Word kind = 0;
  if (file.bytes() >= (kFields + 1) * sizeof(Word)) file.read(kFields, {&kind, 1});
  return static_cast<ArchiveKind>(kind);
}

Archive read_archive(Run& run, const fs::path& path, ArchiveKind kind) {
  const File file(path, O_RDONLY);
  try {
    return read_file(run, file, kind);
  } catch (const GroupFailure&) {
    throw;
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument("cannot load " + path.string() + ": " + error.what());
  }
}

}  // namespace paulium::engine
