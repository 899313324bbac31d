// The builder's operations that only move elements.
#include <algorithm>

#include "operators/builder.h"

namespace crosswarp::onnx {
namespace {

/// Pointwise nodes can be fused, but they compute in floats.
bool passes_through_floats(ElementType type) {
  return type == ElementType::float32 || size_in_bytes(type) <= 2;
}

Dims with_dim(Dims dims, size_t axis, int64_t dim) {
  dims[axis] = dim;
  return dims;
}

}  // namespace

Term Builder::copy(const Term& term, const Order& order) {
  Term copied = result(term.type, term.dims, order);
  if (passes_through_floats(term.type)) {
    add(graph::Op::POINTWISE, {{"IN_0", term}}, {"OUT_0", copied},
        {{"mode", setting(Mode::IDENTITY)}});
  } else {
    add(graph::Op::CONCATENATE, {{"IN_0", term}}, {"Y", copied}, {{"axis", int64_t{0}}});
  }
  return copied;
}

Term Builder::reshape(const Term& term, const Dims& dims) {
  check_dims(dims);
  require_fit(volume(dims) == term.size(), "the old and new dims", term.dims, dims);
  if (std::optional<Term> view = view_as(term, dims)) return *view;
  return reshape(
      term.is_known() ? known_term(contents_of(term)) : copy(term, row_major(term.rank())), dims);
}

Term Builder::slice(const Term& term, size_t axis, int64_t start, int64_t count, int64_t step) {
  const Dims dims = with_dim(term.dims, axis, count);
  if (volume(dims) == 0) return filled(dims, 0, term.type);
  if (count == 1) step = 1;
  if (term.is_known()) {
    Term part = term;
    part.dims = dims;
    part.offset += start * term.strides[axis];
    part.strides[axis] *= step;
    return part;
  }
  require(step > 0, "it steps backwards through a tensor that is known only at run time");
  if (dims == term.dims) return term;
  if (step == 1) {
    Term part = stored(term.type, dims, tensor_of(term)->strides);
    part.storage->is_slice = true;
    add(graph::Op::SLICE, {{"X", term}}, {"Y", part},
        {{"starts", with_dim(Dims(term.rank(), 0), axis, start)},
         {"stops", with_dim(dims, axis, start + count)}});
    return part;
  }

  // The graph's slices have no step, so the axis is split into rows, and one column is taken.
  if (count * step > term.dims[axis]) {
    return concatenate({slice(term, axis, start, count - 1, step),
                        slice(term, axis, start + (count - 1) * step, 1)},
                       axis);
  }
  const int64_t first = std::min(start, term.dims[axis] - count * step);
  Dims rows = dims;
  rows.insert(rows.begin() + axis + 1, step);
  const Term table = reshape(slice(term, axis, first, count * step), rows);
  return reshape(slice(table, axis + 1, start - first, 1), dims);
}

Term Builder::concatenate(const Terms& pieces, size_t axis, const Order& order) {
  Dims dims = with_dim(pieces[0].dims, axis, 0);
  Terms parts;
  const Term* largest = nullptr;
  for (const Term& piece : pieces) {
    require_fit(piece.rank() == dims.size() && with_dim(piece.dims, axis, dims[axis]) == dims,
                "the joined dims", pieces[0].dims, piece.dims);
    dims[axis] += piece.dims[axis];
    if (piece.size() > 0) parts.push_back(piece);
    if (!piece.is_known() && (!largest || piece.size() > largest->size())) largest = &piece;
  }
  if (parts.empty()) return filled(dims, 0, pieces[0].type);
  if (parts.size() == 1) return parts[0];
  if (!largest) return join_known(parts, axis, dims);

  // A GPU's kernel takes only so many addresses.
  constexpr size_t most_pieces = 64;
  if (parts.size() > most_pieces) {
    const auto middle = parts.begin() + parts.size() / 2;
    return concatenate({concatenate({parts.begin(), middle}, axis, order),
                        concatenate({middle, parts.end()}, axis, order)},
                       axis, order);
  }
  std::vector<Port> ports;
  ports.reserve(parts.size());
  for (const Term& part : parts) ports.push_back({"IN_" + std::to_string(ports.size()), part});
  Term joined = result(largest->type, dims, order.empty() ? order_of(*largest) : order);
  add(graph::Op::CONCATENATE, ports, {"Y", joined}, {{"axis", static_cast<int64_t>(axis)}});
  return joined;
}

Term Builder::repeat(const Term& term, size_t axis, int64_t count) {
  if (count == 1) return term;
  Terms pieces(2, repeat(term, axis, count / 2));
  if (count % 2 == 1) pieces.push_back(term);
  return concatenate(pieces, axis);
}

Term Builder::expand(const Term& term, const Dims& dims) {
  check_dims(dims);
  require_fit(broadcasts_to(term.dims, dims), "the dims", term.dims, dims);
  if (volume(dims) == 0) return filled(dims, 0, term.type);
  if (term.is_known()) return repeated_to(term, dims);
  Term wide = with_rank(term, dims.size());
  if (wide.dims == dims) return wide;
  if (passes_through_floats(term.type))
    return pointwise(Mode::IDENTITY, {wide}, term.type, dims, {});
  for (size_t axis = dims.size(); axis-- > 0;)
    wide = repeat(wide, axis, dims[axis] / wide.dims[axis]);
  return wide;
}

Term Builder::pad(const Term& term, size_t axis, int64_t before, int64_t after, const Term& value) {
  if (before == 0 && after == 0) return term;
  const int64_t dim = term.dims[axis];
  constexpr int64_t far = int64_t{1} << 46;
  require(
      std::min(before, after) > -far && std::max(before, after) < far && dim + before + after >= 0,
      "its padding gives an axis an impossible length");
  const int64_t length = dim + before + after;
  const int64_t lead = std::clamp<int64_t>(before, 0, length);
  const int64_t start = std::clamp<int64_t>(-before, 0, dim);
  const int64_t kept = std::min(dim - start, length - lead);
  const Term one = reshape(cast(value, term.type), {});
  return concatenate({expand(one, with_dim(term.dims, axis, lead)), slice(term, axis, start, kept),
                      expand(one, with_dim(term.dims, axis, length - lead - kept))},
                     axis, term.is_known() ? Order{} : order_of(term));
}

}  // namespace crosswarp::onnx
