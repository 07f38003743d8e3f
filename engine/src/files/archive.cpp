#include "files/archive.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cmath>
#include <numeric>
#include <random>
#include <set>
#include <string>

#include "files/file.hpp"
#include "paulium/transport/collectives.hpp"

namespace paulium::engine {
namespace {

namespace fs = std::filesystem;
using transport::Reduction;

static_assert(std::endian::native == std::endian::little);
constexpr Word kMagic = std::bit_cast<Word>(std::array{'P', 'A', 'U', 'L', 'I', 'U', 'M', '\n'});
constexpr Word kFormatVersion = 1;
constexpr std::size_t kWordsPerTask = std::size_t{1} << 15;

/// The first words of the file.
enum Field : std::uint8_t { magic, version, header_words, header_sum, rows_sum, kFields };

/// The checksum of words that start at `place`. Those of a file's parts add up to the whole's.
Word checksum(std::size_t place, std::span<const Word> words) {
  Word sum = 0;
  for (const Word word : words) {
    Word hash = word + ++place * 0x9E3779B97F4A7C15;
    hash = (hash ^ hash >> 32) * 0xD1B54A32D192ED03;
    sum += hash ^ hash >> 32;
  }
  return sum;
}

Word header_checksum(std::vector<Word> header) {
  header[header_sum] = 0;
  return checksum(0, header);
}

/// A file beside its target, which rank 0 removes unless it takes the target's place.
class PartialFile {
 public:
  PartialFile(const Comm& comm, const fs::path& target)
      : target_(target), owner_(comm.rank() == 0) {
    std::string name;
    if (owner_) {
      std::error_code ignored;
      const auto status = fs::status(target, ignored);
      if (fs::exists(status) && !fs::is_regular_file(status)) {
        refuse_file("write", target, fs::is_directory(status) ? EISDIR : EINVAL);
      }
      // Through a link, as an ordinary write would go.
      if (fs::exists(status)) target_ = fs::canonical(target);
      name = target_.string() + kPartialMark + std::to_string(std::random_device()());
    }
    transport::broadcast_resized(comm, name, 0);
    path_ = name;
  }
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile() {
    std::error_code ignored;
    if (owner_) fs::remove(path_, ignored);
  }

  const fs::path& path() const { return path_; }

  void replace_target() const {
    if (std::rename(path_.c_str(), target_.c_str()) != 0) refuse_file("write", target_);
    File(fs::absolute(target_).parent_path(), O_RDONLY).sync();
  }

 private:
  fs::path target_;
  fs::path path_;
  bool owner_;
};

Word write_rows(Run& run, const File& file, std::size_t place, const SumView& sum) {
  struct Task {
    std::size_t place;
    std::vector<RowSpan> spans{};
  };
  std::vector<Task> tasks;
  for (const Blocks& blocks : sum.blocks) {
    for (const Block& block : blocks) {
      if (tasks.empty() || place - tasks.back().place >= kWordsPerTask) tasks.push_back({place});
      tasks.back().spans.push_back(block.span());
      place += block.rows() * sum.shape.stride();
    }
  }
  std::atomic<Word> total = 0;
  PerWorker<std::vector<Word>> buffers(run);
  run.parallel(tasks.size(), [&](std::size_t worker, std::size_t k) {
    auto& words = buffers[worker];
    words.clear();
    for (const auto& [data, rows] : tasks[k].spans) {
      words.insert(words.end(), data, data + rows * sum.shape.stride());
    }
    file.write(tasks[k].place, words);
    total += checksum(tasks[k].place, words);
  });
  return total;
}

/// Reads rows `first` up to `end` of those that start at `place`.
Word read_rows(Run& run, const File& file, std::size_t place, std::size_t first, std::size_t end,
               Terms& terms) {
  const std::size_t stride = terms.shape.stride();
  const std::size_t rows_per_task = std::max<std::size_t>(1, kWordsPerTask / stride);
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
std::size_t read_entry(Notes& header, ArchiveKind kind, StoredSum& sum) {
  const std::size_t most_values = kind == ArchiveKind::sum ? 2 : 3;
  std::size_t rows = 0;
  std::vector<Qubit> qubits;
  RowShape& shape = sum.terms.shape;
  header.get(sum.width.qubits, sum.width.fixed, shape.values, rows, qubits);
  std::set<Qubit> seen;
  for (const Qubit qubit : qubits) {
    if (qubit != Layout::kFree && (qubit >= kMaxQubits || !seen.insert(qubit).second)) {
      Notes::refuse();
    }
  }
  sum.layout = Layout(qubits);
  shape.words = sum.layout.words();
  if (sum.width.qubits > kMaxQubits || shape.values < 1 || shape.values > most_values ||
      qubits.size() != shape.words * kQubitsPerWord) {
    Notes::refuse();
  }
  return rows;
}

/// The checksum shows that the rows are as written, but another program may have written them.
void check_rows(const StoredSum& sum) {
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
  Notes header({words.begin() + kFields, words.end()});
  ArchiveKind found{};
  header.get(found);
  if (found != kind) {
    throw std::invalid_argument(kind == ArchiveKind::sum
                                    ? "it is a checkpoint: resume it with checkpoint="
                                    : "it is not a checkpoint");
  }
  Archive archive;
  archive.sums.resize(header.get_count());
  std::size_t place = words.size();
  Word sum_of_rows = 0;
  for (StoredSum& sum : archive.sums) {
    const std::size_t rows = read_entry(header, kind, sum);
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
  for (const StoredSum& sum : archive.sums) check_rows(sum);
  std::vector<Word> notes;
  header.get(notes);
  archive.notes = Notes(std::move(notes));
  return archive;
}

}  // namespace

void write_archive(Run& run, const fs::path& path, ArchiveKind kind, std::span<const SumView> sums,
                   const Notes& notes) {
  const Comm& comm = run.comm();
  Notes entries{std::vector<Word>(kFields)};
  entries.put(kind, sums.size());
  std::vector<std::size_t> offsets;
  std::size_t row_words = 0;
  for (const SumView& sum : sums) {
    std::array<std::size_t, 1> mine{};
    for (const Blocks& blocks : sum.blocks) mine[0] += count_rows(blocks);
    const auto counts = transport::gathered(comm, mine);
    const std::size_t rows = std::reduce(counts.begin(), counts.end());
    const std::size_t before = std::reduce(counts.begin(), counts.begin() + comm.rank());
    offsets.push_back(row_words + before * sum.shape.stride());
    row_words += rows * sum.shape.stride();
    entries.put(sum.width.qubits, sum.width.fixed, sum.shape.values, rows, sum.layout.qubits());
  }
  entries.put(notes.words());
  std::vector<Word> header = entries.words();

  const PartialFile partial(comm, path);
  // Only rank 0 creates the file, so ranks that do not share its file system get an error.
  if (comm.rank() == 0) File(partial.path(), O_WRONLY | O_CREAT | O_EXCL, path).sync();
  comm.check_others();
  const File file(partial.path(), O_WRONLY, path);
  Word sum_of_rows = 0;
  for (std::size_t k = 0; k < sums.size(); ++k) {
    sum_of_rows += write_rows(run, file, header.size() + offsets[k], sums[k]);
  }
  file.sync();
  header[rows_sum] = transport::reduced(comm, sum_of_rows, Reduction::sum);
  if (comm.rank() == 0) {
    header[magic] = kMagic;
    header[version] = kFormatVersion;
    header[header_words] = header.size();
    header[header_sum] = header_checksum(header);
    file.write(0, header);
    file.sync();
    partial.replace_target();
  }
  comm.check_others();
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
