// The file that holds a sum, a checkpoint or a surrogate. docs/formats.md gives its layout.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "files/word_stream.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "runtime/run.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

enum class ArchiveKind : std::uint8_t { sum = 0, checkpoint = 1, surrogate = 2 };

/// This rank's rows of one sum, to be written.
struct SumView {
  Width width;
  const Layout& layout;
  RowShape shape;
  std::vector<RowSpan> rows;
};

SumView view_of(const PauliSum& sum);
/// Its width is not kept.
SumView view_of(const RawSum& sum);

/// An equal share of a sum for each rank. The file does not tell a tangent from an imaginary part.
struct LoadedSum : RawSum {
  Width width;
};

struct Archive {
  std::vector<LoadedSum> sums;
  WordStream stream;
};

/// In the name of a file that is being written, after the name that it will get.
inline constexpr const char* kPartialMark = ".partial-";

/// Collective. Each rank writes its own rows. `path` changes only once the new file has been read
/// back whole.
void write_archive(Run& run, const std::filesystem::path& path, ArchiveKind kind,
                   std::span<const SumView> sums, const WordStream& stream);

/// What the start of a file says that it holds, unchecked.
ArchiveKind claimed_kind(const std::filesystem::path& path);

/// Collective. Throws std::invalid_argument for a file that is cut, damaged or of another kind.
Archive read_archive(Run& run, const std::filesystem::path& path, ArchiveKind kind);

}  // namespace paulium::engine
