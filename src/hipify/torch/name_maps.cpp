#include "hipify/torch/name_maps.h"

#include <fmt/core.h>

#include "base/resources.h"
#include "base/text.h"
#include "hipify/torch/paths.h"
#include "hipify/torch/text_steps.h"
#include "hipify/twins.h"
#include "hipify/words.h"

namespace crosswarp::hipify {
namespace {

void add_vendor_names(Mappings& names) {
  const auto add = [&](Row row) {
    const Name* name = built_in_names().find(row[0]);
    const std::string_view hip = name == nullptr || name->has_members ? "" : plain_twin(*name);
    if (!hip.empty() && hip != row[0]) names.emplace_back(row[0], hip);
  };
  for_each_row(resource("data/names.tsv"), add);
  for_each_row(resource("data/guards.tsv"), add);
  for_each_row(resource("data/headers.tsv"), [&](Row row) {
    const std::string_view cuda = row[0];
    const std::string hip = plain_header(cuda);
    if (hip.empty() || hip == cuda || cuda.ends_with('/') != hip.ends_with('/')) return;
    if (cuda == "cuda.h") {
      for (const char open : {'<', '"'})
        names.emplace_back(fmt::format("include {}{}", open, cuda),
                           fmt::format("include {}{}", open, hip));
    } else if (cuda.starts_with("cu") || cuda.starts_with("nv") || cuda.ends_with('/')) {
      names.emplace_back(cuda, hip);
    } else {
      // A project may well have its own math_functions.h.
      names.emplace_back(fmt::format("<{}>", cuda), fmt::format("<{}>", hip));
    }
  });
}

/// `-` respells the key, and `masquerade` adds PyTorch's suffix too.
std::string framework_twin(std::string_view cuda, std::string_view rule) {
  if (rule != "-" && rule != "masquerade") return std::string(rule);
  const std::string hip =
      replace_all(replace_all(replace_all(cuda, "cuda", "hip"), "CUDA", "HIP"), "Cuda", "Hip");
  return rule == "-" ? hip : hip + "MasqueradingAsCUDA";
}

}  // namespace

NameLists built_in_name_lists() {
  NameLists lists;
  add_vendor_names(lists.pytorch);
  lists.caffe2 = lists.pytorch;
  for_each_row(resource("data/hipify/framework_names.tsv"), [&](Row row) {
    const std::string hip = framework_twin(row[1], row[2]);
    if (is_one_of(row[0], {"pytorch", "both"})) lists.pytorch.emplace_back(row[1], hip);
    if (is_one_of(row[0], {"caffe2", "both"})) lists.caffe2.emplace_back(row[1], hip);
    if (row[0] == "special") lists.special.emplace_back(row[1], hip);
  });
  return lists;
}

std::string NameMaps::rename(std::string_view text, std::string_view path, bool is_extension) {
  std::string renamed;
  if (!is_extension && !lists_.special.empty() && is_special_file(path)) {
    if (!special_) {
      Mappings both = lists_.pytorch;
      both.insert(both.end(), lists_.special.begin(), lists_.special.end());
      special_.emplace(std::move(both), WordMap::Match::words);
    }
    renamed = special_->apply(text);
  } else if (!is_extension && !lists_.caffe2.empty() && !is_pytorch_file(path)) {
    if (!caffe2_) caffe2_.emplace(lists_.caffe2, WordMap::Match::anywhere);
    renamed = caffe2_->apply(text);
  } else {
    renamed = pytorch_.apply(text);
  }
  return replace_substrings(std::move(renamed), lists_.substrings);
}

}  // namespace crosswarp::hipify
