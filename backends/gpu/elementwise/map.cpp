#include "gpu/elementwise/map.h"

#include <fmt/format.h>

#include <optional>

namespace crosswarp::graph::gpu::elementwise {
namespace maps {
namespace {

/// Below this, a crossing operand stays in the cache from one thread's access to the next.
constexpr int64_t least_tile_cells = 256;
/// NVIDIA allows 48 KiB of static shared memory.
constexpr int64_t most_staged_bytes = int64_t{40} * 1024;

struct Side {
  size_t axis;
  int64_t length;
  int64_t size;
  int64_t width;

  std::string type() const {
    return fmt::format("TileSide<{}, {}, {}, {}>", axis, length, size, width);
  }
};

struct Tile {
  Side main;
  Side cross;
};

int64_t bytes_of(const Operand& operand) {
  return divide_up(size_in_bits(operand.tensor->type), 8);
}

bool crosses(const Nest& nest, const Operand& operand) {
  return operand.tensor && operand.is_plain && operand.strides[nest.fastest()] != 0 &&
         operand.fastest_axis(nest.dims) != nest.fastest();
}

std::optional<Tile> tile_for(const Nest& nest, const Operands& operands) {
  std::optional<size_t> cross;
  int64_t cell_bytes = 0;
  for (const Operand& operand : operands) {
    if (!crosses(nest, operand)) continue;
    cross = cross.value_or(operand.fastest_axis(nest.dims));
    cell_bytes += bytes_of(operand);
  }
  if (!cross || nest.dims[nest.fastest()] * nest.dims[*cross] < least_tile_cells) return {};
  const auto side = [&](size_t axis, int64_t most) {
    const int64_t length = nest.dims[axis];
    return Side{axis, length, std::min(power_above(length), most),
                dividing(length, best_width(operands, axis))};
  };
  // A square, unless one side is short: then the other takes its room.
  const int64_t edge = cell_bytes <= 4 ? 64 : 32;
  const Side across = side(*cross, edge * edge / side(nest.fastest(), edge).size);
  return Tile{side(nest.fastest(), edge * edge / across.size), across};
}

std::string add_tiles(Source& source, const Nest& nest, const Tile& tile, const Operands& operands,
                      std::vector<std::string> accessors, int64_t threads,
                      const BodyMaker& make_body) {
  std::string stages;
  int64_t staged_bytes = 0;
  for (size_t index = 0; index < operands.size(); ++index) {
    const Operand& operand = operands[index];
    if (!crosses(nest, operand) || operand.fastest_axis(nest.dims) != tile.cross.axis) continue;
    staged_bytes += tile.cross.size * (tile.main.size * bytes_of(operand) + 8);
    if (staged_bytes > most_staged_bytes) break;
    accessors[index] = fmt::format("Staged<{}, {}, {}, {}>", accessors[index], tile.main.type(),
                                   tile.cross.type(), operand.is_written);
    stages += ", " + accessors[index];
  }
  Walk tiles = nest.runs(tile.main.size);
  for (Stage& stage : tiles.stages) {
    if (stage.axis != tile.cross.axis) continue;
    stage = {stage.axis, divide_up(stage.count, tile.cross.size), tile.cross.size};
  }
  const std::string problem = source.define(Fields()
                                                .type("Body", make_body(accessors))
                                                .type("Main", tile.main.type())
                                                .type("Cross", tile.cross.type())
                                                .type("Tiles", tiles.type())
                                                .integer("rank", std::ssize(nest.dims))
                                                .integer("threads", threads));
  source.launch({.blocks = {tiles.count()}, .threads = threads},
                fmt::format("map_tiles<{}{}>(a);", problem, stages));
  return fmt::format("transposed in tiles of [{},{}]", tile.cross.size, tile.main.size);
}

}  // namespace
}  // namespace maps

std::string add_map(Source& source, const Dims& dims, const Operands& operands, int64_t threads,
                    const BodyMaker& make_body) {
  source.include("map.h");
  const Nest nest(dims, operands[0].strides, operands);
  std::vector<std::string> accessors;
  for (const Operand& operand : operands) {
    accessors.push_back(operand.tensor ? nest.accessor(source, operand) : "");
  }
  if (const std::optional<maps::Tile> tile = maps::tile_for(nest, operands)) {
    return maps::add_tiles(source, nest, *tile, operands, accessors, threads, make_body);
  }
  const int64_t length = nest.dims[nest.fastest()];
  int64_t width = best_width(operands, nest.fastest());
  // In short rows, every wave would wait for a thread that takes a row's end one by one.
  if (length < width * source.target().lanes) width = dividing(length, width);
  const Walk runs = nest.runs(width);
  const std::string problem = source.define(Fields()
                                                .type("Body", make_body(accessors))
                                                .type("Runs", runs.type())
                                                .integer("rank", std::ssize(dims))
                                                .integer("axis", static_cast<int>(nest.fastest()))
                                                .integer("length", length)
                                                .integer("width", width)
                                                .integer("threads", threads));
  source.launch({.blocks = {divide_up(runs.count(), threads)}, .threads = threads},
                fmt::format("map_runs<{}>(a);", problem));
  return fmt::format("runs of {}", width);
}

}  // namespace crosswarp::graph::gpu::elementwise
