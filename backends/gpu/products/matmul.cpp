// Batched and grouped matmuls as products. Sizes, offsets and indices are data: kernels clamp them,
// and where the host can read them, it refuses those that are out of range.
#include <fmt/format.h>

#include "gpu/products/indexing.h"

namespace crosswarp::graph::gpu::products {
namespace matmul {
namespace {

/// An INT32 tensor's elements in row-major order.
Dims read_integers(const Call& call, const Tensor& tensor) {
  const Dims dims = logical_dims(tensor);
  const Dims strides = row_major_strides(dims);
  Dims values(volume(dims));
  for (int64_t position = 0; position < std::ssize(values); ++position) {
    int64_t offset = 0;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      offset += axis_offset(tensor, axis, position / strides[axis] % dims[axis]);
    }
    values[position] = load_integer(tensor.type, call[tensor], offset);
  }
  return values;
}

Failure bad_value(const Node& node, std::string_view port, const Dims& values, size_t position,
                  const std::string& rule) {
  return {ErrorCode::INVALID_VARIANT_PACK,
          fmt::format("node '{}': tensor '{}' holds {} at position {}; {}", node.name,
                      node.input(port)->name, values[position], position, rule)};
}

/// Gives the port's accessor.
std::string checked(Source& source, const Node& node, const char* port, int64_t last,
                    const char* what) {
  source.check_on_host([&node, port, last, what](const Call& call) -> Outcome<> {
    const Dims values = read_integers(call, *node.input(port));
    for (size_t position = 0; position < values.size(); ++position) {
      if (values[position] >= 0 && values[position] <= last) continue;
      return bad_value(node, port, values, position,
                       fmt::format("give {} from 0 to {}", what, last));
    }
    return {};
  });
  return source.tensor(node.input(port));
}

Outcome<> check_rising(const Node& node, const Call& call) {
  const Dims offsets = read_integers(call, *node.input("FirstTokenOffset"));
  for (size_t group = 1; group < offsets.size(); ++group) {
    if (offsets[group] >= offsets[group - 1]) continue;
    return bad_value(
        node, "FirstTokenOffset", offsets, group,
        fmt::format("give offsets that never fall: the one before is {}", offsets[group - 1]));
  }
  return {};
}

Outcome<> check_destinations(const Node& node, const Call& call) {
  const Dims tokens = read_integers(call, *node.input("TokenIndex"));
  const Dims choices = read_integers(call, *node.input("TokenKs"));
  for (size_t row = 0; row < tokens.size(); ++row) {
    if (tokens[row] * node.integer("top_k") + choices[row] < std::ssize(tokens)) continue;
    return bad_value(node, "TokenKs", choices, row,
                     fmt::format("keep token * top_k + choice below {}", tokens.size()));
  }
  return {};
}

/// Of the rows that name one destination, the last writes it; one that none names is 0.
void add_scatter(Source& source, const Node& node, const std::string& offsets,
                 const std::string& epilogue, Product& product) {
  const int64_t rows = product.extent(Role::m);
  const int64_t columns = product.extent(Role::n);
  const int64_t top_k = node.integer("top_k");
  const std::string tokens = checked(source, node, "TokenIndex", (rows - 1) / top_k, "a token");
  const std::string choices = checked(source, node, "TokenKs", top_k - 1, "a choice");
  source.check_on_host([&node](const Call& call) { return check_destinations(node, call); });
  const std::string scatter =
      fmt::format("Scatter<{}, {}, {}, {}, {}>", tokens, choices,
                  source.scratch(DataType::INT64, {rows}, Fill::zeros), rows, top_k);
  source.launch({.blocks = {divide_up(rows, 256)}},
                fmt::format("{}::claim<{}>(a);", scatter, offsets));
  source.launch({.blocks = {rows}, .threads = 64},
                fmt::format("{}::fill_unclaimed<{}, {}, 64>(a);", scatter, epilogue, columns));
  product.adjust = fmt::format(
      "const Index row = {0}::destination(a, m);\nif (!{0}::is_claimed_by(a, row, m)) return;\n",
      scatter);
}

}  // namespace
}  // namespace matmul

Product describe_matmul(const Node& node) {
  Product product;
  product.left = {"A", node.input("A"), {}};
  product.right = {"B", node.input("B"), {}};
  product.result = {"C", node.output("C"), {}};
  const Dims dims = logical_dims(*product.result.tensor);
  for (size_t axis = 0; axis + 2 < dims.size(); ++axis) {
    const Coordinate batch = product.add_digit(Role::batch, dims[axis]);
    for (Access* access : {&product.left, &product.right, &product.result}) {
      access->at.push_back(logical_dims(*access->tensor)[axis] == 1 ? Coordinate{} : batch);
    }
  }
  const Coordinate m = product.add_digit(Role::m, dims[dims.size() - 2]);
  const Coordinate n = product.add_digit(Role::n, dims.back());
  const Coordinate k = product.add_digit(Role::k, logical_dims(*product.left.tensor).back());
  product.left.at.insert(product.left.at.end(), {m, k});
  product.right.at.insert(product.right.at.end(), {k, n});
  product.result.at.insert(product.result.at.end(), {m, n});
  product.has_ragged_depth = node.input("K_override") != nullptr;
  product.has_batch_sizes =
      product.has_ragged_depth || node.input("M_override") || node.input("N_override");
  return product;
}

void add_size_overrides(Source& source, const Node& node, Product& product) {
  if (!product.has_batch_sizes) return;
  Access batch = product.result;
  batch.at[batch.at.size() - 2] = batch.at.back() = {};
  const auto size = [&](const char* port, Role role) {
    const int64_t extent = product.extent(role);
    if (!node.input(port)) return std::to_string(extent);
    return fmt::format("clamp<Index>({}::get(a, {}), 0, {})",
                       matmul::checked(source, node, port, extent, "a size"),
                       coordinates_code(product, batch), extent);
  };
  product.setup = "const Index used_m = " + size("M_override", Role::m) + ";\n";
  product.setup += "const Index used_n = " + size("N_override", Role::n) + ";\n";
  product.setup += "depth_limit = first_m < used_m && first_n < used_n ? " +
                   size("K_override", Role::k) + " : 0;\n";
  product.adjust = fmt::format("pad(values, used_m - m, used_n - n, step_m, step_n, {});\n",
                               literal(node.real("padding")));
  product.adjusts_doubles = node.real("padding") != 0;
}

Product describe_grouped_matmul(const Node& node) {
  Product product;
  const Dims weight = logical_dims(*node.input("Weight"));
  const Coordinate m = product.add_digit(Role::m, logical_dims(*node.output("Output"))[1], "end_m");
  const Coordinate n = product.add_digit(Role::n, weight[2]);
  const Coordinate k = product.add_digit(Role::k, weight[1]);
  const bool scatters = node.choice<MoeMode>("mode") == MoeMode::SCATTER;
  product.left = {"Token", node.input("Token"), {{}, m, k}};
  product.right = {"Weight", node.input("Weight"), {shift_by("expert"), k, n}};
  product.result = {"Output", node.output("Output"), {{}, scatters ? shift_by("row") : m, n}};
  product.row_groups = node.input("FirstTokenOffset")->dims[0];
  return product;
}

void add_routes(Source& source, const Node& node, const std::string& epilogue, Product& product) {
  const int64_t rows = product.extent(Role::m);
  const std::string offsets = matmul::checked(source, node, "FirstTokenOffset", rows, "a row");
  source.check_on_host([&node](const Call& call) { return matmul::check_rising(node, call); });
  product.setup = fmt::format(
      "const GroupTile rows = group_tile<{}, {}, {}, P::tile_m>(a, tile.m);\n"
      "if (rows.first_row >= rows.end_row) return;\n"
      "first_m = rows.first_row;\nend_m = rows.end_row;\n"
      "if (rows.group < 0) depth_limit = 0;\n"
      "const Index expert = larger<Index>(rows.group, 0) % {};\n",
      offsets, product.row_groups, rows, node.input("Weight")->dims[0]);

  const auto mode = node.choice<MoeMode>("mode");
  if (mode == MoeMode::SCATTER) matmul::add_scatter(source, node, offsets, epilogue, product);
  if (mode == MoeMode::GATHER) {
    const int64_t last = logical_dims(*node.input("Token"))[1] - 1;
    product.route =
        fmt::format("[&](Index row) {{ return clamp<Index>({}::get(a, {{0, row, 0}}), 0, {}); }}",
                    matmul::checked(source, node, "TokenIndex", last, "a token"), last);
  }
}

}  // namespace crosswarp::graph::gpu::products
