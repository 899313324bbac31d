// Matrix products: batched, and grouped by expert.
#include <algorithm>

#include "graph/reference/families.h"

namespace crosswarp::graph::reference {
namespace matmul {
namespace {

/// The matrices in the last two axes, each with its columns as rows, so that products are dots.
Values read_transposed(const Operands& operands, std::string_view port) {
  std::vector<Dims> tables = offset_tables(operands[port], operands.dims(port));
  std::swap(tables[tables.size() - 2], tables.back());
  return operands.read(operands[port], Walk(tables));
}

/// The dims with a single element for each matrix.
Dims batch_of(Dims dims) {
  dims[dims.size() - 2] = dims.back() = 1;
  return dims;
}

/// Entries from 0 to `last`, or else an error that ends in `what`.
Outcome<Dims> checked(const Operands& operands, std::string_view port, const Values& values,
                      int64_t last, std::string_view what) {
  Dims entries;
  for (const double value : values) {
    if (!(value >= 0 && value <= static_cast<double>(last))) {
      return operands.bad_value(port, value, std::ssize(entries),
                                "give " + std::string(what) + " from 0 to " + std::to_string(last));
    }
    entries.push_back(static_cast<int64_t>(value));
  }
  return entries;
}

/// M, N or K of each product.
Outcome<Dims> sizes(const Operands& operands, std::string_view port, const Dims& batch,
                    int64_t declared) {
  if (!operands.find(port)) return Dims(volume(batch), declared);
  return checked(operands, port, operands.read(port, batch), declared, "a size");
}

/// Where each group starts, and where the last one ends.
Outcome<Dims> group_bounds(const Operands& operands, int64_t rows) {
  constexpr std::string_view port = "FirstTokenOffset";
  Outcome<Dims> bounds = checked(operands, port, operands.read(port), rows, "a row");
  if (!bounds) return bounds;
  const auto fall = std::ranges::is_sorted_until(*bounds);
  if (fall != bounds->end()) {
    return operands.bad_value(
        port, static_cast<double>(*fall), fall - bounds->begin(),
        "give offsets that never fall: the one before is " + std::to_string(fall[-1]));
  }
  bounds->push_back(rows);
  return bounds;
}

/// For each row of the grouped product, the token that it reads and the output row that it fills.
struct Routes {
  Dims sources;
  Dims destinations;
};

Outcome<Routes> routes_of(const Operands& operands, int64_t rows) {
  const auto mode = operands.node.choice<MoeMode>("mode");
  Routes routes;
  for (int64_t row = 0; row < rows; ++row) routes.sources.push_back(row);
  routes.destinations = routes.sources;
  if (mode != MoeMode::GATHER && mode != MoeMode::SCATTER) return routes;

  const int64_t top_k = operands.node.integer("top_k");
  const int64_t last = mode == MoeMode::GATHER ? operands.dims("Token")[1] - 1 : (rows - 1) / top_k;
  const Outcome<Dims> tokens =
      checked(operands, "TokenIndex", operands.read("TokenIndex"), last, "a token");
  if (!tokens) return tokens.error();
  if (mode == MoeMode::GATHER) return Routes{*tokens, routes.destinations};

  const Values ks = operands.read("TokenKs");
  const Outcome<Dims> choices = checked(operands, "TokenKs", ks, top_k - 1, "a choice");
  if (!choices) return choices.error();
  for (int64_t row = 0; row < rows; ++row) {
    routes.destinations[row] = (*tokens)[row] * top_k + (*choices)[row];
    if (routes.destinations[row] < rows) continue;
    return operands.bad_value("TokenKs", ks[row], row,
                              "keep token * top_k + choice below " + std::to_string(rows));
  }
  return routes;
}

}  // namespace
}  // namespace matmul

Outcome<> run_matmul(const Operands& operands) {
  const Dims dims = operands.dims("C");
  const Dims batch = matmul::batch_of(dims);
  const int64_t m = dims[dims.size() - 2];
  const int64_t n = dims.back();
  const int64_t k = operands.dims("A").back();
  const Outcome<Dims> ms = matmul::sizes(operands, "M_override", batch, m);
  const Outcome<Dims> ns = matmul::sizes(operands, "N_override", batch, n);
  const Outcome<Dims> ks = matmul::sizes(operands, "K_override", batch, k);
  for (const Outcome<Dims>* sizes : {&ms, &ns, &ks}) {
    if (!*sizes) return sizes->error();
  }

  const Values a = operands.read("A");
  const Values b = matmul::read_transposed(operands, "B");
  Values c(volume(dims), operands.node.real("padding"));
  Walk a_matrices = Walk::of_array(matmul::batch_of(operands.dims("A")), batch);
  Walk b_matrices = Walk::of_array(matmul::batch_of(operands.dims("B")), batch);
  for (int64_t product = 0; product < volume(batch); ++product) {
    const double* rows = &a[a_matrices.next() * m * k];
    const double* columns = &b[b_matrices.next() * n * k];
    for (int64_t i = 0; i < (*ms)[product]; ++i) {
      for (int64_t j = 0; j < (*ns)[product]; ++j) {
        c[(product * m + i) * n + j] = dot(rows + i * k, columns + j * k, (*ks)[product]);
      }
    }
  }
  operands.write("C", c);
  return {};
}

Outcome<> run_moe_grouped_matmul(const Operands& operands) {
  const Dims weight_dims = operands.dims("Weight");
  const int64_t experts = weight_dims[0];
  const int64_t k = weight_dims[1];
  const int64_t n = weight_dims[2];
  const int64_t rows = operands.dims("Output")[1];
  const Outcome<Dims> bounds = matmul::group_bounds(operands, rows);
  if (!bounds) return bounds.error();
  const Outcome<matmul::Routes> routes = matmul::routes_of(operands, rows);
  if (!routes) return routes.error();

  const Values tokens = operands.read("Token");
  const Values weights = matmul::read_transposed(operands, "Weight");
  Values output(rows * n);
  for (int64_t group = 0; group + 1 < std::ssize(*bounds); ++group) {
    const double* columns = &weights[group % experts * n * k];
    for (int64_t row = (*bounds)[group]; row < (*bounds)[group + 1]; ++row) {
      const double* token = &tokens[routes->sources[row] * k];
      double* result = &output[routes->destinations[row] * n];
      for (int64_t j = 0; j < n; ++j) result[j] = dot(token, columns + j * k, k);
    }
  }
  operands.write("Output", output);
  return {};
}

}  // namespace crosswarp::graph::reference
