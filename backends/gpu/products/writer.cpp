#include "gpu/products/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "gpu/products/indexing.h"
#include "gpu/products/tiling.h"
#include "gpu/source/chain.h"
#include "gpu/source/engine.h"

namespace crosswarp::graph::gpu::products {
namespace writer {
namespace {

constexpr int64_t plain_threads = 256;

/// The narrowest type that is known to hold an operand's values.
DataType exact_type(const Program& program, const Tensor& tensor) {
  const Node* producer = program.producer(tensor);
  if (!producer || tensor.type != DataType::FLOAT) return tensor.type;
  const auto is_small = [](const auto& input) { return size_in_bits(input.second->type) <= 8; };
  const auto is_real = [](const auto& input) { return is_floating(input.second->type); };
  // Two such floats have at most 8 significant bits in their product.
  if (producer->op == Op::BLOCK_SCALE_DEQUANTIZE &&
      std::ranges::all_of(producer->inputs, is_small) &&
      std::ranges::all_of(producer->inputs, is_real)) {
    return DataType::BFLOAT16;
  }
  return tensor.type;
}

DataType type_of(const Step& step) {
  if (anchor_of(step.nodes).compute_type == DataType::DOUBLE) return DataType::DOUBLE;
  return multiplied_type(step.target, exact_type(step.program, *step.product.left.tensor),
                         exact_type(step.program, *step.product.right.tensor),
                         step.product.extent(Role::k));
}

/// The result's coordinates in the last tensor that the step stores, whose layout is what counts.
Access stored_result(const Step& step) {
  Access access = step.product.result;
  const Dims dims = logical_dims(*access.tensor);
  for (const Node* node : step.nodes) {
    const Tensor& result = result_of(*node);
    if (logical_dims(result) == dims && escapes(step.program, step.nodes, result)) {
      access.tensor = &result;
    }
  }
  return access;
}

/// Results that one thread finishes together.
struct Bundle {
  Role role = Role::n;
  int64_t width = 1;
};

Bundle bundle_along(const Step& step, Role role) {
  const Access stored = stored_result(step);
  const int64_t most = std::min(8, 128 / size_in_bits(stored.tensor->type));
  return {role, axis_run(step.product, stored, role, most).width};
}

/// Of these, the first along which memory advances least.
Role fastest_role(const Product& product, const Access& access, std::initializer_list<Role> roles) {
  return std::ranges::min(roles, {}, [&](Role role) { return memory_step(product, access, role); });
}

/// Declares `first_k` and `end_k`, once `batch`, `split`, `first_m` and `first_n` are.
std::string range_code(const Product& product, int64_t span) {
  return fmt::format(
      "Index depth_limit = {0};\n{1}const Index first_k = split * {2};\n"
      "const Index end_k = smaller<Index>(smaller<Index>(depth_limit, {3}), first_k + {2});\n",
      product.extent(Role::k), product.setup, span, depth_code(product));
}

/// Starts the declaration of `put(m, n, sums)`.
std::string put_head(const Step& step, const Bundle& bundle) {
  return fmt::format("const auto put = [&](Index m, Index n, const Vector<{}, {}>& sums) {{\n",
                     element_type(sum_type(type_of(step))), bundle.width);
}

/// Declares a `put` that finishes a bundle.
std::string put_code(const Step& step, const std::string& epilogue, const Bundle& bundle) {
  const Product& product = step.product;
  return fmt::format(
      "{}  [[maybe_unused]] constexpr int step_m = {:d}, step_n = {:d};\n"
      "  auto values = {}(sums);\n{}"
      "  if ({}) {}::template put<{}, {}>(a, {}, values);\n}};\n",
      put_head(step, bundle), bundle.role == Role::m, bundle.role == Role::n,
      product.adjusts_doubles ? "convert<double>" : "", product.adjust,
      inside_code(product, product.result), epilogue, bundle.width,
      axis_run(product, product.result, bundle.role, bundle.width).axis,
      coordinates_code(product, product.result));
}

/// The roles of a result, the bundle's first.
std::array<Role, 3> order_of(const Bundle& bundle) {
  if (bundle.role == Role::batch) return {Role::batch, Role::n, Role::m};
  return {bundle.role, bundle.role == Role::m ? Role::n : Role::m, Role::batch};
}

int64_t results_of(const Product& product) {
  return product.extent(Role::batch) * product.extent(Role::m) * product.extent(Role::n);
}

/// Launches a team of threads for each bundle and split. `body` sees their indices.
void launch_for_bundles(Source& source, const Product& product, const Bundle& bundle,
                        int64_t splits, int64_t team, const std::string& body) {
  constexpr const char* names[] = {"batch", "first_m", "first_n"};
  const int64_t items = results_of(product) / bundle.width * splits;
  source.need_index(items * team);
  std::string code = fmt::format(
      "UnsignedIndex item = (UnsignedIndex(block_x()) * {} + thread_id()) / {};\n"
      "if (item >= {}) return;\n",
      plain_threads, team, items);
  for (const Role role : order_of(bundle)) {
    const int64_t width = role == bundle.role ? bundle.width : 1;
    code += fmt::format("const Index {0} = item % {1} * {2};\nitem /= {1};\n",
                        names[static_cast<int>(role)], product.extent(role) / width, width);
  }
  source.launch({.blocks = {divide_up(items * team, plain_threads)}, .threads = plain_threads},
                code + "const Index split = item;\n" + body);
}

/// Calls `launch` with the declaration of `put`. With splits, that stores partial sums, and a
/// second kernel finishes them.
template <class Launch>
void with_results(Source& source, const Step& step, const std::string& epilogue,
                  const Bundle& bundle, int64_t splits, Launch launch) {
  const Product& product = step.product;
  const std::string put = put_code(step, epilogue, bundle);
  if (splits == 1) return launch(put);

  Dims dims(4, splits);
  Dims strides(4, results_of(product));
  int64_t stride = 1;
  for (const Role role : order_of(bundle)) {
    dims[static_cast<size_t>(role)] = product.extent(role);
    strides[static_cast<size_t>(role)] = stride;
    stride *= product.extent(role);
  }
  const std::string parts = source.scratch(sum_type(type_of(step)), dims, Fill::none, strides);
  const std::string form = fmt::format("<{}, {}>", bundle.width, static_cast<int>(bundle.role));
  launch(fmt::format("{}  {}::template put{}(a, {{batch, m, n, split}}, sums);\n}};\n",
                     put_head(step, bundle), parts, form));
  launch_for_bundles(
      source, product, bundle, 1, 1,
      fmt::format("{}{}put(first_m, first_n, sum_of_splits<{}>([&](Index part) {{\n"
                  "  return {}::template load{}(a, {{batch, first_m, first_n, part}});\n}}));",
                  range_code(product, 0), put, splits, parts, form));
}

/// Code for `width` elements as Ts, through the accessor's coordinates.
std::string element_code(Source& source, const Step& step, const Access& access, DataType type,
                         const AxisRun& run) {
  return fmt::format(
      "{0} ? convert<{1}>({2}::template load<{3}, {4}>(a, {5})) : Vector<{1}, {3}>{{}}",
      inside_code(step.product, access), element_type(type),
      add_prologue(source, step.program, step.nodes, access.tensor), run.width, run.axis,
      coordinates_code(step.product, access));
}

/// How a tiled kernel reads an operand.
struct Reading {
  const Access& access;
  Role lines;
  Role direction;
  bool is_computed;
  MemoryRun run;
};

Reading reading_of(const Step& step, const Access& access, Role lines) {
  const Product& product = step.product;
  const Tensor& tensor = *access.tensor;
  // No E8M0 is zero, so it is masked only once it is converted.
  const bool is_computed = has_prologue(step.program, step.nodes, tensor) ||
                           vector_lanes(tensor) > 1 || tensor.reordering != Reordering::NONE ||
                           tensor.type == DataType::FP8_E8M0;
  const auto along = [&](Role role) -> MemoryRun {
    const int64_t most =
        role == Role::k && product.has_ragged_depth ? 1 : 128 / size_in_bits(type_of(step));
    if (!is_computed) return memory_run(product, access, role, most);
    return {.width = axis_run(product, access, role, most).width};
  };
  const bool prefers_k = along(Role::k).width > along(lines).width;
  const Role direction = prefers_k ? fastest_role(product, access, {Role::k, lines})
                                   : fastest_role(product, access, {lines, Role::k});
  return {access, lines, direction, is_computed, along(direction)};
}

std::string operand_code(Source& source, const Step& step, const Reading& reading) {
  const Product& product = step.product;
  const Access& access = reading.access;
  const bool is_left = reading.lines == Role::m;
  const std::string form =
      fmt::format("Along::{}, {}", reading.direction == Role::k ? "k" : "lines", reading.run.width);
  const std::string head = fmt::format("end_{0}, [&](Index {0}, Index k)", is_left ? "m" : "n");
  const std::string route = is_left && !product.route.empty() ? ", " + product.route : "";
  if (reading.is_computed) {
    const AxisRun run = axis_run(product, access, reading.direction, reading.run.width);
    return fmt::format("computed_operand<P::Element, {}>({} {{\n  return {};\n}}{})", form, head,
                       element_code(source, step, access, type_of(step), run), route);
  }
  return fmt::format("stored_operand<{}, {}, {}>(a, {} {{\n  return Spot{{{}, {}}};\n}}{})",
                     source.tensor(access.tensor), form, reading.run.multiple, head,
                     offset_code(product, access), inside_code(product, access), route);
}

GemmShape shape_of(const Step& step) {
  const Product& product = step.product;
  const DataType type = type_of(step);
  const auto is_costly = [&](const Reading& reading) {
    // NVIDIA loads no more than is aligned.
    const int64_t width = step.target.is_amd ? reading.run.width : reading.run.multiple;
    return reading.is_computed || width * size_in_bits(type) < 64;
  };
  const int64_t groups = std::clamp<int64_t>(product.row_groups, 1, product.extent(Role::m));
  return {.batches = product.extent(Role::batch) * groups,
          .m = divide_up(product.extent(Role::m), groups),
          .n = product.extent(Role::n),
          .k = product.extent(Role::k),
          .type = type,
          .has_costly_loads = is_costly(reading_of(step, product.left, Role::m)) ||
                              is_costly(reading_of(step, product.right, Role::n)),
          .may_split = product.row_groups == 0};
}

std::string write_tiled(Source& source, const Step& step, const std::string& epilogue,
                        const KnobChoices& choices) {
  const Product& product = step.product;
  const Tiling tiling = choose_tiling(step.target, shape_of(step), choices);
  const int64_t batches = product.extent(Role::batch);
  const int64_t tiles_m = divide_up(product.extent(Role::m), tiling.m) +
                          (product.row_groups > 0 ? product.row_groups + 1 : 0);
  const int64_t tiles_n = divide_up(product.extent(Role::n), tiling.n);
  const int64_t layers = batches * tiling.splits;
  const int64_t span =
      divide_up(divide_up(product.extent(Role::k), tiling.k), tiling.splits) * tiling.k;
  source.need_index(std::max(tiles_m * tiling.m, 8 * tiles_m * tiles_n * layers));

  std::string body = fmt::format(
      "using P = {};\nconst TilePlace tile = tile_in_order<{}, {}, {}>();\n"
      "const Index batch = tile.layer % {}, split = {};\n"
      "Index first_m = tile.m * P::tile_m, end_m = {};\n"
      "const Index first_n = tile.n * P::tile_n, end_n = {};\n",
      define_tiling(source, tiling, depth_multiple(product)), tiles_m, tiles_n, layers, batches,
      tiling.splits > 1 ? fmt::format("tile.layer / {}", batches) : "0", product.extent(Role::m),
      product.extent(Role::n));
  body += range_code(product, span);
  for (const auto& [name, access, lines] :
       {std::tuple{"left", &product.left, Role::m}, std::tuple{"right", &product.right, Role::n}}) {
    body += fmt::format("const auto {} = {};\n", name,
                        operand_code(source, step, reading_of(step, *access, lines)));
  }
  const Bundle bundle =
      bundle_along(step, fastest_role(product, stored_result(step), {Role::n, Role::m}));
  with_results(source, step, epilogue, bundle, tiling.splits, [&](const std::string& put) {
    source.launch(
        tiling.grid(tiles_m * tiles_n * layers),
        fmt::format("{}{}const auto sums = Gemm<P>::multiply(left, right, first_m, first_n, "
                    "first_k, end_k);\n"
                    "Gemm<P>::store<{}, {}>(sums, first_m, first_n, end_m, end_n, put);",
                    body, put, bundle.width, bundle.role == Role::m));
  });
  return tiling.describe(step.target);
}

bool is_direct(const Step& step) {
  const int64_t m = step.product.extent(Role::m);
  const int64_t n = step.product.extent(Role::n);
  const bool has_thin_groups = anchor_of(step.nodes).op != Op::MATMUL && std::min(m, n) <= 2;
  return step.product.row_groups == 0 && (has_thin_groups || m * n <= 16);
}

/// Threads follow the memory of the larger operand.
std::string write_direct(Source& source, const Step& step, const std::string& epilogue,
                         const KnobChoices& choices) {
  const Product& product = step.product;
  const int64_t depth = product.extent(Role::k);
  const Access& larger = volume(product.left.tensor->dims) >= volume(product.right.tensor->dims)
                             ? product.left
                             : product.right;
  const Role fastest = fastest_role(product, larger, {Role::batch, Role::m, Role::n});
  const bool runs_along_k =
      memory_step(product, larger, Role::k) <= memory_step(product, larger, fastest);
  const int64_t team =
      runs_along_k && depth >= 2 * int64_t{step.target.lanes} ? step.target.lanes : 1;

  // Neighbouring batches may share a thread if they differ in nothing but one coordinate.
  Bundle bundle{.role = fastest};
  if (fastest == Role::batch && team == 1 && !product.has_batch_sizes) {
    bundle.width = std::min(8, 128 / size_in_bits(larger.tensor->type));
    for (const Access* access : {&product.left, &product.right, &product.result}) {
      bundle.width = axis_run(product, *access, Role::batch, bundle.width).width;
    }
  }
  const int64_t threads = results_of(product) / bundle.width * team;
  const int64_t usual_splits = std::clamp<int64_t>(
      std::min(int64_t{1024} * step.target.processors / threads, depth / team / 32), 1, 256);
  const int64_t span = divide_up(depth, choice_or(choices, KnobType::SPLIT_K_SLC, usual_splits));
  const int64_t splits = divide_up(depth, span);

  const DataType sum = sum_type(type_of(step));
  const auto reader = [&](const Access& access) {
    return "[&](Index k) {\n  return " +
           element_code(source, step, access, sum,
                        axis_run(product, access, bundle.role, bundle.width)) +
           ";\n}";
  };
  const std::string left = reader(product.left);
  const std::string right = reader(product.right);
  with_results(source, step, epilogue, bundle, splits, [&](const std::string& put) {
    launch_for_bundles(
        source, product, bundle, splits, team,
        fmt::format("{}{}[[maybe_unused]] const Index m = first_m, n = first_n;\n"
                    "const auto sums = direct_sums<{}, {}, {}, {}>(first_k, end_k, {}, {});\n"
                    "if (lane_id() % {} == 0) put(m, n, sums);",
                    range_code(product, span), put, element_type(sum), bundle.width, team,
                    depth <= 9 ? depth : 4, left, right, team));
  });
  return fmt::format("direct sums in {}, {} to a {}{}", name_of(sum), bundle.width,
                     team > 1 ? "wave" : "thread",
                     splits > 1 ? fmt::format(", k split {} ways", splits) : "");
}

}  // namespace
}  // namespace writer

void offer_knobs(const Step& step, Claim& claim) {
  if (writer::is_direct(step)) {
    claim.knobs = {{KnobType::SPLIT_K_SLC, 1, 256, 1}};
  } else {
    offer_tilings(step.target, writer::shape_of(step), claim);
  }
}

std::string write_kernels(Source& source, const Step& step, const std::string& epilogue,
                          const KnobChoices& choices) {
  const Product& product = step.product;
  for (const Access* access : {&product.left, &product.right, &product.result}) {
    source.need_index(largest_index(product, *access));
  }
  source.need_index(std::max(
      {product.largest_setup_index, 2 * product.extent(Role::k), writer::results_of(product)}));
  return writer::is_direct(step) ? writer::write_direct(source, step, epilogue, choices)
                                 : writer::write_tiled(source, step, epilogue, choices);
}

}  // namespace crosswarp::graph::gpu::products
