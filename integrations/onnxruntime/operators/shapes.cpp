// Operators that rearrange elements, and those that make the tensors of shape arithmetic.
#include <algorithm>
#include <cmath>

#include "operators/table.h"

namespace crosswarp::onnx {
namespace shapes {
namespace {

Term identity(const Call& call) { return call[0]; }

std::string check_dropout(const Candidate& node) {
  if (node.has(2) && node.integers(2) != Dims{0}) return "it may be in training mode";
  return node.gives(1) ? "its mask is read" : "";
}

/// Counts a negative place from the end, and keeps it in the range.
int64_t clamped(int64_t place, int64_t length, int64_t least, int64_t most) {
  return std::max(least, std::min(place < 0 ? place + length : place, most));
}

Term shape(const Call& call) {
  const auto rank = static_cast<int64_t>(call[0].rank());
  const int64_t start = clamped(call.node.integer("start", 0), rank, 0, rank);
  const int64_t end = clamped(call.node.integer("end", rank), rank, start, rank);
  return integer_list(part_of(call[0].dims, start, end));
}

Term size(const Call& call) { return number(call[0].size(), ElementType::int64); }

Term constant_of_shape(const Call& call) {
  const auto* value = call.node.find<ArrayPtr>("value");
  return repeated_to(value ? call.build.reshape(known_term(*value), {}) : number(0),
                     call.integers(0));
}

Term range(const Call& call) {
  Builder& build = call.build;
  const Term start = build.reshape(call[0], {});
  const Term step = build.reshape(call[2], {});
  const auto exact = [&](const Term& term) { return build.cast(term, ElementType::float64); };
  const Term span = is_real(start.type)
                        ? build.apply(Mode::SUB, {exact(call[1]), exact(start)})
                        : build.apply(Mode::SUB, {build.cast(call[1], ElementType::int64), start});
  const double count = std::ceil(scalar_of(span).value_or(NAN) / scalar_of(step).value_or(NAN));
  require(std::isfinite(count), "its step is 0, or a limit is no finite scalar");
  const Term steps = counting(static_cast<int64_t>(std::clamp(count, 0.0, 0x1p62)));
  return build.plus(build.times(is_real(start.type) ? exact(steps) : steps, step), start);
}

std::string check_range(const Candidate&) { return "its limits are known only at run time"; }

Term reshape(const Call& call) {
  const Term& x = call[0];
  const Dims given = call.integers(1);
  Dims dims = given;
  int64_t* open = nullptr;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] == 0 && call.node.integer("allowzero", 0) == 0) {
      require_fit(axis < x.rank(), "the old and new dims", x.dims, given);
      dims[axis] = x.dims[axis];
    } else if (dims[axis] == -1 && !open) {
      open = &dims[axis];
      *open = 1;
    }
  }
  check_dims(dims);
  if (open) {
    // Axes of length 0 are set aside, as ONNX Runtime does.
    const auto volume_of_rest = [](Dims all) {
      std::erase(all, 0);
      return volume(all);
    };
    const bool keeps_zero = volume(dims) == 0;
    *open = (keeps_zero ? volume_of_rest(x.dims) : x.size()) / volume_of_rest(dims);
  }
  require_fit(volume(dims) == x.size(), "the old and new dims", x.dims, given);
  return call.build.reshape(x, dims);
}

Term flatten(const Call& call) {
  const Term& x = call[0];
  const int64_t given = call.node.integer("axis", 1);
  const size_t axis = given == static_cast<int64_t>(x.rank()) ? x.rank() : axis_in(given, x.rank());
  return call.build.reshape(
      x, {volume(part_of(x.dims, 0, axis)), volume(part_of(x.dims, axis, x.rank()))});
}

Term squeeze(const Call& call) {
  Dims dims = call[0].dims;
  const Dims axes = call.integers(1, "axes");
  for (const int64_t axis : axes) {
    require(call[0].dims[axis_in(axis, dims.size())] == 1, "an axis to remove is not of length 1");
    dims[axis_in(axis, dims.size())] = unknown_dim;
  }
  std::erase(dims, axes.empty() ? 1 : unknown_dim);
  return call.build.reshape(call[0], dims);
}

Term unsqueeze(const Call& call) {
  const Dims axes = call.integers(1, "axes");
  Dims dims(call[0].rank() + axes.size(), unknown_dim);
  for (const int64_t axis : axes) {
    int64_t& dim = dims[axis_in(axis, dims.size())];
    require(dim != 1, "it names an axis twice");
    dim = 1;
  }
  size_t next = 0;
  for (int64_t& dim : dims) {
    if (dim == unknown_dim) dim = call[0].dims[next++];
  }
  return call.build.reshape(call[0], dims);
}

Term permute(const Call& call) {
  const Order all = row_major(call[0].rank());
  const Dims given = call.node.list("perm");
  const Order axes =
      given.empty() ? Order(all.rbegin(), all.rend()) : Order(given.begin(), given.end());
  require_fit(std::ranges::is_permutation(axes, all), "the dims and perm", call[0].dims, given);
  return transpose(call[0], axes);
}

Term slice(const Call& call) {
  const Dims starts = call.integers(1, "starts");
  const Dims ends = call.integers(2, "ends");
  Dims axes = call.integers(3, "axes");
  Dims steps = call.integers(4);
  if (axes.empty()) axes = integers_of(counting(starts.size()));
  if (steps.empty()) steps.assign(starts.size(), 1);
  require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "its starts, ends, axes and steps differ in number");
  Term x = call[0];
  for (size_t at = 0; at < starts.size(); ++at) {
    const size_t axis = axis_in(axes[at], x.rank());
    const int64_t dim = x.dims[axis];
    require(steps[at] != 0, "a step is 0");
    if (dim == 0) continue;
    const int64_t step = std::clamp(steps[at], -dim, dim);
    const int64_t last = step > 0 ? dim : dim - 1;
    const int64_t start = clamped(starts[at], dim, 0, last);
    const int64_t end = clamped(ends[at], dim, step > 0 ? 0 : -1, last);
    const int64_t count = (end - start + step + (step > 0 ? -1 : 1)) / step;
    x = call.build.slice(x, axis, start, std::max<int64_t>(count, 0), step);
  }
  return x;
}

std::string check_slice(const Candidate& node) {
  if (!node.is_known(1) || !node.is_known(2)) return "its limits are known only at run time";
  if (!node.has(4)) return "";
  const std::optional<Dims> steps = node.integers(4);
  if (!steps) return "its steps are not constants";
  return std::ranges::all_of(*steps, [](int64_t step) { return step > 0; }) ? ""
                                                                            : "it steps backwards";
}

Term split(const Call& call) {
  const Term& x = call[0];
  const size_t axis = axis_in(call.node.integer("axis", 0), x.rank());
  const auto count = static_cast<int64_t>(call.node.outputs.size());
  Dims lengths = call.integers(1, "split");
  if (lengths.empty()) {
    lengths.assign(count, (x.dims[axis] + count - 1) / count);
    if (call.node.version >= 18) lengths.back() = x.dims[axis] - lengths[0] * (count - 1);
  }
  Terms parts;
  int64_t start = 0;
  for (const int64_t length : lengths) {
    if (length < 0 || length > x.dims[axis] - start) break;
    parts.push_back(call.build.slice(x, axis, start, length));
    start += length;
  }
  require_fit(parts.size() == lengths.size() && parts.size() == call.node.outputs.size() &&
                  start == x.dims[axis],
              "the dims and the parts' lengths", x.dims, lengths);
  for (size_t place = 1; place < parts.size(); ++place) call.give(place, parts[place]);
  return parts[0];
}

Term concat(const Call& call) {
  Terms pieces;
  for (size_t place = 0; place < call.node.inputs.size(); ++place) pieces.push_back(call[place]);
  const size_t rank = pieces[0].rank();
  const bool is_output = call.model.values[call.node.output(0)].is_output;
  return call.build.concatenate(pieces, axis_in(call.node.integer("axis", 1), rank),
                                is_output ? row_major(rank) : Order{});
}

Term gather(const Call& call) {
  const Term& x = call[0];
  const size_t axis = axis_in(call.node.integer("axis", 0), x.rank());
  Dims indices = call.integers(1);
  for (int64_t& index : indices) {
    require_fit(index >= -x.dims[axis] && index < x.dims[axis], "the dims and the index", x.dims,
                {index});
    if (index < 0) index += x.dims[axis];
  }
  Terms runs{call.build.slice(x, axis, 0, 0)};
  for (size_t begin = 0, end = 0; begin < indices.size(); begin = end) {
    ++end;
    while (end < indices.size() && indices[end] == indices[end - 1] + 1) ++end;
    runs.push_back(call.build.slice(x, axis, indices[begin], end - begin));
  }
  Dims dims = x.dims;
  dims.insert(dims.erase(dims.begin() + axis), call[1].dims.begin(), call[1].dims.end());
  return call.build.reshape(call.build.concatenate(runs, axis), dims);
}

std::string check_gather(const Candidate& node) {
  if (!node.is_known(1)) return "its indices are known only at run time";
  const std::optional<Dims>& dims = node.in(1).dims;
  const bool are_few = dims && std::ranges::count(*dims, unknown_dim) == 0 && volume(*dims) <= 16;
  return are_few ? "" : "it may have more than 16 indices";
}

Term expand(const Call& call) {
  return call.build.expand(call[0], broadcast_dims(call[0].dims, call.integers(1)));
}

Term tile(const Call& call) {
  Term x = call[0];
  const Dims repeats = call.integers(1);
  require_fit(repeats.size() == x.rank(), "the dims and repeats", x.dims, repeats);
  for (size_t axis = 0; axis < repeats.size(); ++axis) {
    if (repeats[axis] == 1) continue;
    const int64_t before = volume(part_of(x.dims, 0, axis));
    const int64_t after = volume(part_of(x.dims, axis, x.rank()));
    const Term wide = call.build.expand(call.build.reshape(x, {before, 1, after}),
                                        {before, repeats[axis], after});
    Dims dims = x.dims;
    dims[axis] *= repeats[axis];
    x = call.build.reshape(wide, dims);
  }
  return x;
}

Term pad(const Call& call) {
  Term x = call[0];
  const Dims amounts = call.integers(1, "pads");
  const Dims axes = call[3] ? call.integers(3) : integers_of(counting(x.rank()));
  require_fit(amounts.size() == 2 * axes.size(), "the axes and pads", axes, amounts);
  const Term value = call[2] && call[2].size() > 0 ? call[2] : number(call.node.real("value", 0));
  for (size_t at = 0; at < axes.size(); ++at) {
    x = call.build.pad(x, axis_in(axes[at], x.rank()), amounts[at], amounts[at + axes.size()],
                       value);
  }
  return x;
}

std::string check_pad(const Candidate& node) {
  return node.node.text("mode", "constant") == "constant" ? "" : "it pads with no constant";
}

Term triangle(const Call& call) {
  Builder& build = call.build;
  const Term& x = call[0];
  require(x.rank() >= 2, "its input is no matrix");
  const int64_t rows = x.dims[x.rank() - 2];
  const Term diagonals =
      build.apply(Mode::SUB, {counting(x.dims.back()), build.reshape(counting(rows), {rows, 1})});
  const Term kept = build.apply(call.node.integer("upper", 1) != 0 ? Mode::CMP_GE : Mode::CMP_LE,
                                {diagonals, call[1] ? build.reshape(call[1], {}) : number(0)});
  return build.where(kept, x, number(0, x.type));
}

std::string check_triangle(const Candidate& node) {
  return node.is_known(1) ? "" : "its diagonal is known only at run time";
}

}  // namespace
}  // namespace shapes

void add_shapes(Families& families) {
  using namespace shapes;
  using enum Types;
  families.push_back({Work::on_host,
                      Folds::never,
                      {{"Shape", shape, any},
                       {"Size", size, any},
                       {"ConstantOfShape", constant_of_shape, any, 1, nullptr, {0}}}});
  families.push_back({Work::moves_data,
                      Folds::always,
                      {{"Identity", identity, any},
                       {"Range", range, any, 1, check_range},
                       {"Reshape", reshape, any, 5, nullptr, {1}},
                       {"Flatten", flatten, any},
                       {"Squeeze", squeeze, any, 1, nullptr, {1}},
                       {"Unsqueeze", unsqueeze, any, 1, nullptr, {1}},
                       {"Transpose", permute, any},
                       {"Slice", slice, any, 1, check_slice, {1, 2, 3, 4}},
                       {"Split", split, any, 2, nullptr, {1}},
                       {"Concat", concat, any},
                       {"Gather", gather, any, 1, check_gather, {1}},
                       {"Expand", expand, any, 1, nullptr, {1}},
                       {"Tile", tile, any, 6, nullptr, {1}},
                       {"Trilu", triangle, small, 1, check_triangle, {1}}}});
  families.push_back(
      {Work::moves_data,
       Folds::never,
       {{"Dropout", identity, reals, 7, check_dropout}, {"Pad", pad, any, 2, check_pad, {1, 3}}}});
}

}  // namespace crosswarp::onnx
