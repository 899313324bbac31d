// Memory has no types here, so two words that differ are forgiven if any reading of them explains
// it: as pointers, as doubles or as floats. Small integers are denormal, and never read as either.
#include "emulate/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <vector>

#include "emulate/replay.h"

namespace crosswarp {
namespace {

using Stop = Replay::Stop;

/// A looser one would let the low half of a word, which may be a float or an integer, go unseen.
constexpr double double_tolerance = 1e-11;

template <class T>
T read_at(std::string_view bytes, size_t offset) {
  T value{};
  std::memcpy(&value, bytes.data() + offset, std::min(sizeof value, bytes.size() - offset));
  return value;
}

template <class Real>
bool is_ordinary(Real value) {
  const double limit = sizeof(Real) == sizeof(float) ? 1e30 : 1e200;
  return std::abs(value) > 1 / limit && std::abs(value) < limit;
}

/// The geometric mean of a page's numbers. A sum that nearly cancels is judged on this scale.
template <class Real>
double typical_size(std::string_view page) {
  double exponents = 0;
  size_t count = 0;
  for (size_t offset = 0; offset + sizeof(Real) <= page.size(); offset += sizeof(Real)) {
    const Real value = read_at<Real>(page, offset);
    if (!is_ordinary(value)) continue;
    exponents += std::ilogb(value);
    ++count;
  }
  return count == 0 ? 0 : std::exp2(exponents / static_cast<double>(count));
}

template <class Real>
bool is_rounding(Real a, Real b, double tolerance, double typical) {
  if (!(is_ordinary(a) || is_ordinary(b))) return false;
  if (!(is_ordinary(a) || a == 0) || !(is_ordinary(b) || b == 0)) return false;
  return std::abs(a - b) <= tolerance * std::max<double>({std::abs(a), std::abs(b), typical});
}

std::string value_text(std::string_view bytes, size_t offset) {
  const auto word = read_at<uint32_t>(bytes, offset);
  const auto real = std::bit_cast<float>(word);
  if (is_ordinary(real)) return fmt::format("{:#010x} (float {})", word, real);
  return fmt::format("{:#010x} (int {})", word, static_cast<int32_t>(word));
}

bool is_permutation(std::string_view first, std::string_view second) {
  const auto sorted_words = [](std::string_view bytes) {
    std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
    for (size_t i = 0; i < words.size(); ++i) words[i] = read_at<uint32_t>(bytes, i * 4);
    std::sort(words.begin(), words.end());
    return words;
  };
  return sorted_words(first) == sorted_words(second);
}

/// One page of one run, after and before the latest step.
struct Page {
  std::string_view now;
  std::string_view before;

  bool changed_at(size_t offset) const {
    return read_at<uint32_t>(now, offset) != read_at<uint32_t>(before, offset);
  }
};

class Comparer {
 public:
  Comparer(const TracedRun& first, const TracedRun& second, double tolerance)
      : runs_{&first, &second},
        replays_{Replay(first.trace), Replay(second.trace)},
        tolerance_(tolerance) {}

  Comparison finish() && {
    while (result_.difference.empty() && step()) {
    }
    if (result_.difference.empty() && runs_[0]->ending != runs_[1]->ending) {
      result_.difference = "the program " + both(runs_[0]->ending, runs_[1]->ending);
    }
    if (!result_.difference.empty() && !host_difference_.empty()) {
      result_.hint = fmt::format(
          "the host had already written different data to {}; fix any seed that it takes from the "
          "clock",
          host_difference_);
    }
    return std::move(result_);
  }

 private:
  std::string both(std::string_view first, std::string_view second) const {
    return fmt::format("{} {}, but {} {}", first, runs_[0]->name, second, runs_[1]->name);
  }

  static std::string doing(Stop stop, const Replay& replay) {
    if (stop == Stop::launch_begins) return "is " + replay.kernel();
    return stop == Stop::launch_ends ? "finishes" : "does not happen or does not finish";
  }

  /// False once there is nothing left to compare.
  bool step() {
    const Stop stop = replays_[0].advance();
    const Stop other = replays_[1].advance();
    result_.is_cut_short = stop == Stop::limit_reached || other == Stop::limit_reached;
    if (result_.is_cut_short || (stop == Stop::trace_ends && other == stop)) return false;
    const size_t launch = result_.launches + 1;
    if (stop != other || replays_[0].kernel() != replays_[1].kernel()) {
      const bool began = stop == Stop::launch_ends || other == Stop::launch_ends;
      result_.difference =
          fmt::format("launch {}{} {}", launch, began ? " (" + replays_[0].kernel() + ")" : "",
                      both(doing(stop, replays_[0]), doing(other, replays_[1])));
    } else if (stop == Stop::launch_begins) {
      // What the host writes may hold times or padding, so alone it is no fault.
      const auto place = host_difference_.empty() ? first_difference() : std::nullopt;
      if (place) {
        host_difference_ =
            fmt::format("{} before launch {}", buffer(0, *place).description, launch);
      }
    } else if (const std::optional<Replay::Place> place = first_difference()) {
      describe(launch, *place);
    } else {
      ++result_.launches;
    }
    return true;
  }

  const Replay::Buffer& buffer(size_t run, Replay::Place place) const {
    return replays_[run].buffers().at(place.first);
  }

  std::string_view content(size_t run, Replay::Place place) const {
    return {buffer(run, place).bytes.get(), buffer(run, place).size_bytes};
  }

  void describe(size_t launch, Replay::Place place) {
    result_.difference =
        fmt::format("launch {} ({}) leaves {} ({} bytes) different at offset {}: {}", launch,
                    replays_[0].kernel(), buffer(0, place).description, buffer(0, place).size_bytes,
                    place.second,
                    both(value_text(content(0, place), place.second),
                         value_text(content(1, place), place.second)));
    if (is_permutation(content(0, place), content(1, place))) {
      result_.hint =
          "it holds the same values in another order, which is no fault if atomics hand out the "
          "places and the program expects any order";
    }
  }

  Page page(size_t run, Replay::Place place, size_t size_bytes) const {
    const std::string_view now = content(run, place).substr(place.second, size_bytes);
    const auto changed = replays_[run].changed_pages().find(place);
    const bool is_known = changed != replays_[run].changed_pages().end();
    return {now, is_known && changed->second.size() == now.size() ? changed->second : now};
  }

  bool is_in_both(Replay::Place place) const {
    return replays_[0].buffers().contains(place.first) &&
           replays_[1].buffers().contains(place.first);
  }

  /// Among the words that the latest step changed in either run.
  std::optional<Replay::Place> first_difference() {
    std::map<Replay::Place, size_t> sizes;
    for (const Replay& replay : replays_) {
      for (const auto& [place, before] : replay.changed_pages()) sizes[place] = before.size();
    }
    for (const auto& [place, size_bytes] : sizes) {
      if (!is_in_both(place) || buffer(0, place).size_bytes != buffer(1, place).size_bytes) {
        result_.skipped_buffers = true;
      } else if (const auto offset =
                     first_difference(page(0, place, size_bytes), page(1, place, size_bytes))) {
        return Replay::Place{place.first, place.second + *offset};
      }
    }
    return std::nullopt;
  }

  std::optional<size_t> first_difference(const Page& a, const Page& b) {
    if (a.now == b.now) return std::nullopt;
    const double typical_float = typical_size<float>(a.now);
    const double typical_double = typical_size<double>(a.now);
    for (size_t offset = 0; offset < a.now.size(); offset += 4) {
      if (read_at<uint32_t>(a.now, offset) == read_at<uint32_t>(b.now, offset)) continue;
      if (!a.changed_at(offset) && !b.changed_at(offset)) continue;
      const size_t pair = offset / 8 * 8;
      if (point_alike(read_at<uint64_t>(a.now, pair), read_at<uint64_t>(b.now, pair))) continue;
      const bool is_explained =
          is_rounding(read_at<float>(a.now, offset), read_at<float>(b.now, offset), tolerance_,
                      typical_float) ||
          is_rounding(read_at<double>(a.now, pair), read_at<double>(b.now, pair),
                      std::min(tolerance_, double_tolerance), typical_double);
      if (!is_explained) return offset;
      ++result_.rounded_words;
    }
    return std::nullopt;
  }

  bool point_alike(uint64_t first, uint64_t second) const {
    const std::optional<Replay::Place> place = replays_[0].place_of(first);
    if (place != replays_[1].place_of(second)) return false;
    return place || (replays_[0].is_near_memory(first) && replays_[1].is_near_memory(second));
  }

  std::array<const TracedRun*, 2> runs_;
  std::array<Replay, 2> replays_;
  double tolerance_;
  std::string host_difference_;
  Comparison result_;
};

}  // namespace

Comparison compare_runs(const TracedRun& first, const TracedRun& second, double tolerance) {
  return Comparer(first, second, tolerance).finish();
}

}  // namespace crosswarp
