#include <algorithm>
#include <cmath>
#include <vector>

#include "graph/fused/loops.h"
#include "graph/fused/rules.h"

namespace crosswarp::graph::fused {
namespace {

using Matrix = std::vector<std::vector<double>>;

double gated(double value, double gate) { return value * (gate / (1 + std::exp(-gate))); }

/// It keeps a NaN.
double larger_magnitude(double largest, double value) {
  return std::isnan(value) ? value : std::max(largest, std::abs(value));
}

void quantize_row(const std::vector<double>& values, int64_t block_size, double norm_const,
                  DataType value_type, DataType scale_type, const Row& to, const Row& scales) {
  for (int64_t first = 0; first < std::ssize(values); first += block_size) {
    const int64_t end = std::min<int64_t>(first + block_size, std::ssize(values));
    double largest = 0;
    for (int64_t i = first; i < end; ++i) largest = larger_magnitude(largest, values[i]);
    const BlockScale block = block_scale(largest, norm_const, value_type, scale_type);
    scales.set(first / block_size, block.scale);
    for (int64_t i = first; i < end; ++i) to.set(i, values[i] * block.factor);
  }
}

Matrix scaled_rows(const Tensor* values, const Tensor* scales, void* const* data,
                   int64_t block_size, int64_t batch, int64_t first_row, int64_t rows) {
  Matrix scaled(rows, std::vector<double>(values->dims[2]));
  for (int64_t i = 0; i < rows; ++i) {
    const Row value(values, data, {batch, first_row + i});
    const Row scale(scales, data, {batch, first_row + i});
    for (int64_t k = 0; k < values->dims[2]; ++k) scaled[i][k] = value[k] * scale[k / block_size];
  }
  return scaled;
}

/// Stores the tile's rows of C, and returns those of D before they are rounded.
Matrix multiply_tile(const Node& node, void* const* data, const RowTile& tile) {
  const int64_t block_size = node.integer("block_size");
  const int64_t block_columns = node.integer("block_columns");
  const int64_t columns = node.input("B")->dims[1];
  const Matrix a = scaled_rows(node.input("A"), node.input("Scale_A"), data, block_size, 0,
                               tile.first_row, tile.rows);
  const Matrix b = scaled_rows(node.input("B"), node.input("Scale_B"), data, block_size,
                               tile.expert, 0, columns);
  const double alpha = real_at(node.input("Alpha"), data, tile.expert);
  Matrix d(tile.rows, std::vector<double>(columns / 2));
  std::vector<double> c(columns);
  for (int64_t i = 0; i < tile.rows; ++i) {
    const Row stored(node.output("C"), data, {0, tile.first_row + i});
    for (int64_t j = 0; j < columns; ++j) {
      double sum = 0;
      for (size_t k = 0; k < a[i].size(); ++k) sum += a[i][k] * b[j][k];
      c[j] = alpha * sum;
      stored.set(j, c[j]);
    }
    const double prob = real_at(node.input("Prob"), data, tile.first_row + i);
    for (int64_t j = 0; j < columns / 2; ++j) {
      const int64_t value = value_column(j, block_columns);
      d[i][j] = prob * gated(c[value], c[value + block_columns]);
    }
  }
  return d;
}

void store_tile_rows(const Node& node, void* const* data, const RowTile& tile, const Matrix& d) {
  const Tensor* to = node.output("D");
  const Tensor* scales = node.output("Scale_row");
  for (int64_t i = 0; i < tile.rows; ++i) {
    const Row row(to, data, {0, tile.first_row + i});
    if (scales) {
      quantize_row(d[i], node.integer("block_size"), real_at(node.input("Norm_const"), data),
                   to->type, scales->type, row, Row(scales, data, {0, tile.first_row + i}));
    } else {
      for (int64_t j = 0; j < to->dims[2]; ++j) row.set(j, d[i][j]);
    }
  }
}

void quantize_tile_columns(const Node& node, void* const* data, const RowTile& tile,
                           const Matrix& d) {
  const Tensor& to = *node.output("D_col");
  const Tensor& scales = *node.output("Scale_col");
  const int64_t block_size = node.integer("block_size");
  const double norm_const = real_at(node.input("Norm_const"), data);
  for (int64_t first = 0; first < tile.rows; first += block_size) {
    const int64_t end = std::min(first + block_size, tile.rows);
    for (int64_t j = 0; j < to.dims[2]; ++j) {
      double largest = 0;
      for (int64_t i = first; i < end; ++i) largest = larger_magnitude(largest, d[i][j]);
      const BlockScale block = block_scale(largest, norm_const, to.type, scales.type);
      store_element(scales.type, data[scales.slot],
                    column_scale_offset(scales, block_size, tile, first, j), block.scale);
      for (int64_t i = first; i < end; ++i) {
        Row(&to, data, {0, tile.first_row + i}).set(j, d[i][j] * block.factor);
      }
    }
  }
}

}  // namespace

Outcome<> run_swiglu(const Node& node, void* const* data) {
  const Tensor& y = *node.output("Y");
  const int64_t block_columns = node.integer("block_columns");
  for (int64_t row = 0; row < volume(y.dims) / y.dims.back(); ++row) {
    const Row from = Row::numbered(*node.input("X"), data, row);
    const Row to = Row::numbered(y, data, row);
    for (int64_t j = 0; j < y.dims.back(); ++j) {
      const int64_t value = value_column(j, block_columns);
      to.set(j, gated(from[value], from[value + block_columns]));
    }
  }
  return {};
}

Outcome<> run_quantize(const Node& node, void* const* data) {
  const Tensor& y = *node.output("Y");
  const Tensor& scales = *node.output("scale");
  std::vector<double> values(y.dims.back());
  for (int64_t row = 0; row < volume(y.dims) / y.dims.back(); ++row) {
    const Row from = Row::numbered(*node.input("X"), data, row);
    for (int64_t j = 0; j < y.dims.back(); ++j) values[j] = from[j];
    quantize_row(values, node.integer("block_size"), real_at(node.input("Norm_const"), data),
                 y.type, scales.type, Row::numbered(y, data, row),
                 Row::numbered(scales, data, row));
  }
  return {};
}

Outcome<> run_grouped_gemm(const Node& node, void* const* data) {
  const Outcome<std::vector<RowTile>> tiles = tiles_of(node, data);
  if (!tiles) return tiles.error();
  std::vector<double> largest(node.input("B")->dims[0], -HUGE_VAL);
  for (const RowTile& tile : *tiles) {
    const Matrix d = multiply_tile(node, data, tile);
    for (const std::vector<double>& row : d) {
      for (const double value : row) {
        largest[tile.expert] = larger_magnitude(largest[tile.expert], value);
      }
    }
    store_tile_rows(node, data, tile, d);
    if (node.output("D_col")) quantize_tile_columns(node, data, tile, d);
  }
  if (const Tensor* amax = node.output("Amax")) {
    for (int64_t expert = 0; expert < amax->dims[0]; ++expert) {
      store_element(amax->type, data[amax->slot], expert * amax->strides[0], largest[expert]);
    }
  }
  return {};
}

}  // namespace crosswarp::graph::fused
