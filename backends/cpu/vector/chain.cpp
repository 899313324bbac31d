#include "cpu/vector/chain.h"

#include <algorithm>
#include <cstring>

namespace crosswarp::graph::cpu::vector {
namespace {

/// Streaming only a part of a cache line is very slow.
constexpr int64_t shortest_stream = 256;

double nanoseconds_of(PointwiseMode mode) {
  using enum PointwiseMode;
  if (mode == POW || mode == MOD) return 8;
  const bool is_activation =
      mode >= TANH_FWD && mode <= GELU_APPROX_TANH_FWD && mode != IDENTITY && mode != RELU_BWD;
  const bool is_elementary =
      mode == EXP || mode == LOG || mode == SIN || mode == COS || mode == TAN;
  return is_activation || is_elementary ? 0.5 : 0.05;
}

bool is_transposed(const Place& place) { return place.row_stride == 1 && place.column_stride > 1; }

bool is_one_run(const Place& place, int64_t rows, int64_t columns) {
  return rows == 1 || place.row_stride == columns * place.column_stride;
}

}  // namespace

Access access_of(const Tensor& tensor, size_t rank) {
  Access access{.at = tensor.slot, .type = tensor.type, .strides = Dims(rank, 0)};
  for (size_t back = 1; back <= std::min(rank, tensor.dims.size()); ++back) {
    const size_t axis = tensor.dims.size() - back;
    if (tensor.dims[axis] > 1) access.strides[rank - back] = tensor.strides[axis];
  }
  return access;
}

double Chain::nanoseconds() const {
  double total = 0;
  for (const Step& step : steps) {
    total += step.kind == Step::Kind::APPLY ? nanoseconds_of(step.formula.mode) : 0.1;
  }
  return total;
}

Runner::Runner(const Chain& chain, const Call& call, Isa isa, int64_t tile_size)
    : chain_(chain),
      runs_(runs_for(isa)),
      formulas_(formulas_for(isa)),
      tile_size_(std::min(tile_size, capacity / chain.tiles) / max_lanes * max_lanes) {
  for (size_t access = 0; access < chain.accesses.size(); ++access) {
    places_[access].data = chain.accesses[access].data(call);
    held_[access] = {};
  }
}

Runner::~Runner() {
  const auto streams = [](const Access& access) { return access.streams; };
  if (std::any_of(chain_.accesses.begin(), chain_.accesses.end(), streams)) runs_.end_streams();
}

void Runner::run(int64_t rows, int64_t columns) {
  int64_t width = tile_size_;
  for (size_t access = 0; access < chain_.accesses.size(); ++access) {
    // A transposed operand needs tall tiles, to use all of each cache line.
    if (is_transposed(places_[access])) {
      width = std::max<int64_t>(tile_size_ / std::min<int64_t>(rows, 32), max_lanes);
    }
  }
  width = std::min(width, columns);
  const int64_t height = tile_size_ / width;
  const auto tile_at = [&](int64_t row, int64_t column) {
    return Tile{row, column, std::min(height, rows - row), std::min(width, columns - column)};
  };
  for (int64_t row = 0; row < rows; row += height) {
    for (int64_t column = 0; column < columns; column += width) {
      const Tile tile = tile_at(row, column);
      run_tile(tile,
               column + width < columns ? tile_at(row, column + width) : tile_at(row + height, 0));
    }
  }
}

/// A tile of a transposed operand lies in more pieces than the processor's own prefetching follows.
void Runner::fetch_if_transposed(int access, const Tile& tile) const {
  if (!is_transposed(places_[access])) return;
  const Place place = place_of(access, tile);
  const int64_t size = size_in_bits(chain_.accesses[access].type) / 8;
  for (int64_t column = 0; column < tile.columns; ++column) {
    const int64_t first = (place.offset + column * place.column_stride) * size;
    for (int64_t byte = 0; byte < tile.rows * size; byte += 64) prefetch(place.data, first + byte);
  }
}

void Runner::run_tile(const Tile& tile, const Tile& upcoming) {
  const std::vector<Step>& steps = chain_.steps;
  const int64_t count = tile.rows * tile.columns;
  for (size_t at = 0; at < steps.size(); ++at) {
    const Step& step = steps[at];
    float* result = tiles_ + step.tile * tile_size_;
    if (step.access >= 0) fetch_if_transposed(step.access, upcoming);
    if (step.kind == Step::Kind::LOAD) {
      values_[at] = load(step.access, tile, result);
      continue;
    }
    const float* a = values_[step.operands[0]];
    const float* b = values_[step.operands[1]];
    const float* c = values_[step.operands[2]];
    // If the chain ends by storing this result, and nothing else, it goes straight there.
    if (at + 2 == steps.size() && step.access < 0 && steps.back().kind == Step::Kind::STORE &&
        steps.back().operands[0] == static_cast<Value>(at) &&
        step.kind != Step::Kind::ROUND_EXACTLY) {
      if (float* destination = in_place(steps.back().access, tile)) result = destination;
    }
    values_[at] = result;
    switch (step.kind) {
      case Step::Kind::APPLY:
        formulas_.apply(step.formula, a, b, c, count, result);
        break;
      case Step::Kind::MULTIPLY_ADD:
        formulas_.multiply_add(a, b, c, count, result);
        break;
      case Step::Kind::ROUND:
        runs_.round(step.type, a, count, result);
        break;
      case Step::Kind::ROUND_EXACTLY:
        round_exactly(step, count, result);
        break;
      case Step::Kind::FOLD: {
        const Place place = place_of(step.access, tile);
        formulas_.fold(step.fold, a, tile.rows, tile.columns,
                       static_cast<double*>(place.data) + place.offset, place.row_stride,
                       place.column_stride);
        break;
      }
      default:
        if (a != in_place(step.access, tile)) store(step.access, tile, a);
    }
  }
}

Place Runner::place_of(int access, const Tile& tile) const {
  Place place = places_[access];
  place.offset += tile.row * place.row_stride + tile.column * place.column_stride;
  return place;
}

float* Runner::in_place(int access, const Tile& tile) const {
  const Place place = place_of(access, tile);
  const Access& array = chain_.accesses[access];
  const bool fits = array.type == DataType::FLOAT && !array.streams && place.column_stride == 1 &&
                    is_one_run(place, tile.rows, tile.columns) &&
                    tile.rows * tile.columns % max_lanes == 0;
  return fits ? static_cast<float*>(place.data) + place.offset : nullptr;
}

const float* Runner::load(int access, const Tile& tile, float* to) {
  if (const float* own = in_place(access, tile)) return own;
  const Access& source = chain_.accesses[access];
  const Place place = place_of(access, tile);
  Held& held = held_[access];
  if (held.offset == place.offset && held.columns == tile.columns && held.rows >= tile.rows) {
    return to;
  }
  if (source.home != Access::Home::SUPPLIED) held = {place.offset, tile.rows, tile.columns};
  const int64_t runs = is_one_run(place, tile.rows, tile.columns) ? 1 : tile.rows;
  const int64_t length = runs == 1 ? tile.rows * tile.columns : tile.columns;
  for (int64_t run = 0; run < runs; ++run) {
    const int64_t offset = place.offset + run * place.row_stride;
    float* row = to + run * length;
    if (source.home == Access::Home::INDEX) {
      for (int64_t i = 0; i < length; ++i) row[i] = offset + i * place.column_stride;
    } else {
      runs_.read(source.type, place.data, offset, place.column_stride, length, row);
    }
  }
  return to;
}

void Runner::store(int access, const Tile& tile, const float* from) const {
  const Access& array = chain_.accesses[access];
  const Place place = place_of(access, tile);
  const int64_t runs = is_one_run(place, tile.rows, tile.columns) ? 1 : tile.rows;
  const int64_t length = runs == 1 ? tile.rows * tile.columns : tile.columns;
  for (int64_t run = 0; run < runs; ++run) {
    const int64_t offset = place.offset + run * place.row_stride;
    if (array.streams && place.column_stride == 1 && length >= shortest_stream) {
      runs_.stream(array.type, place.data, offset, length, from + run * length);
    } else {
      runs_.write(array.type, place.data, offset, place.column_stride, length, from + run * length);
    }
  }
}

/// A float's error would cost a whole step of a narrow type where it straddles a tie. Such elements
/// show as rounding differently when nudged up and down, and are worked out again in double.
void Runner::round_exactly(const Step& step, int64_t count, float* to) const {
  constexpr float nudge = 0x1p-17F;
  const float* result = values_[step.operands[0]];
  float above[max_tile_size];
  for (float* nudged : {to, above}) {
    formulas_.scale(result, nudged == to ? 1 - nudge : 1 + nudge, count, nudged);
    runs_.round(step.type, nudged, count, nudged);
  }
  if (!step.function || std::memcmp(to, above, count * sizeof(float)) == 0) return;
  const PointwiseFunction& function = *step.function;
  const float* a = values_[step.operands[1]];
  const float* b = values_[step.operands[2]];
  for (int64_t i = 0; i < count; ++i) {
    if (to[i] != above[i]) to[i] = round_to(step.type, function(a[i], b[i]));
  }
}

}  // namespace crosswarp::graph::cpu::vector
