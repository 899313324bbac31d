#pragma once

#include <string_view>

#include "crosswarp/graph/enums.h"

namespace crosswarp::graph {

/// Each field is a list of words. `NAME?` may be absent, and `NAME*` stands for NAME0, NAME1 and so
/// on. An attribute is `name:type`, `name:type?` or `name:type=default`, and its type is `flag`,
/// `integer`, `real`, `list` or an enumeration.
struct Signature {
  std::string_view inputs;
  std::string_view outputs;
  std::string_view attributes;
};

Signature signature_of(Op op);

/// Of the operations from SWIGLU on, which serve the fused APIs.
Signature fused_signature_of(Op op);

}  // namespace crosswarp::graph
