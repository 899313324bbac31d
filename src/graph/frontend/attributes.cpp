#include "cudnn_frontend/attributes.h"

#include <algorithm>
#include <numeric>

#include "graph/frontend/bridge.h"

namespace crosswarp::cudnn::graph {
namespace {

void put_port(core::Ports& ports, const std::string& port, const detail::TensorPtr& tensor) {
  if (tensor) {
    ports[port] = TensorBridge::share(tensor);
  } else {
    ports.erase(port);
  }
}

}  // namespace

Settings::Settings() = default;
Settings::Settings(const Settings& other) = default;
Settings& Settings::operator=(const Settings& other) = default;
Settings::~Settings() = default;

void Settings::put(const char* attribute, bool value) { node_.attributes[attribute] = value; }
void Settings::put(const char* attribute, int64_t value) { node_.attributes[attribute] = value; }
void Settings::put(const char* attribute, double value) { node_.attributes[attribute] = value; }
void Settings::put(const char* attribute, const List& value) {
  node_.attributes[attribute] = value;
}
void Settings::put(const char* attribute, std::string_view value) {
  node_.attributes[attribute] = std::string(value);
}
void Settings::erase(const char* attribute) { node_.attributes.erase(attribute); }

const core::Attribute* Settings::find(const char* attribute) const {
  const auto found = node_.attributes.find(attribute);
  return found == node_.attributes.end() ? nullptr : &found->second;
}

Settings::List Settings::get_list(const char* attribute) const {
  return get<List>(attribute).value_or(List{});
}

void Settings::put_input(const char* port, const Tensor_t& tensor) {
  put_port(node_.inputs, port, tensor);
}

void Settings::put_output(const char* port, const Tensor_t& tensor) {
  put_port(node_.outputs, port, tensor);
}

void Settings::put_inputs(const char* prefix, const std::vector<Tensor_t>& tensors) {
  std::erase_if(node_.inputs, [&](const auto& port) { return port.first.starts_with(prefix); });
  for (size_t i = 0; i < tensors.size(); ++i) {
    put_port(node_.inputs, prefix + std::to_string(i), tensors[i]);
  }
}

Slice_attributes& Slice_attributes::set_slices(
    const std::vector<std::pair<int64_t, int64_t>>& slices) {
  List starts;
  List stops;
  for (const auto& [start, stop] : slices) {
    starts.push_back(start);
    stops.push_back(stop);
  }
  put("starts", starts);
  return with("stops", stops);
}

Resample_attributes& Resample_attributes::assign(Fractions& fractions, const List& integers) {
  fractions = {integers, List(integers.size(), 1)};
  return *this;
}

bool Resample_attributes::put_fractions() {
  const std::pair<const char*, const Fractions*> lists[] = {{"window", &window_},
                                                            {"stride", &stride_},
                                                            {"pre_padding", &pre_padding_},
                                                            {"post_padding", &post_padding_}};
  int64_t common = 1;
  for (const auto& [attribute, fractions] : lists) {
    for (const int64_t denominator : fractions->denominators) {
      if (denominator < 1) return false;
      const int64_t factor = denominator / std::gcd(common, denominator);
      if (__builtin_mul_overflow(common, factor, &common)) return false;
    }
  }
  for (const auto& [attribute, fractions] : lists) {
    List scaled = fractions->numerators;
    for (size_t i = 0; i < scaled.size(); ++i) {
      const int64_t factor = common / fractions->denominators[i];
      if (__builtin_mul_overflow(scaled[i], factor, &scaled[i])) return false;
    }
    if (!scaled.empty()) put(attribute, scaled);
  }
  put("denominator", common);
  return true;
}

Block_scale_dequantize_attributes& Block_scale_dequantize_attributes::set_block_size(
    int32_t size, int32_t index) {
  if (index < 0) return *this;
  // No tensor has this many axes, so validation refuses the list.
  constexpr size_t last_index = 255;
  const size_t position = std::min<size_t>(index, last_index);
  List sizes = get_list("block_size");
  sizes.resize(std::max(sizes.size(), position + 1), 1);
  sizes[position] = size;
  return with("block_size", sizes);
}

Block_scale_dequantize_attributes& Block_scale_dequantize_attributes::set_block_size(
    const int32_t* sizes, int32_t count) {
  for (int32_t i = 0; sizes != nullptr && i < count; ++i) set_block_size(sizes[i], i);
  return *this;
}

Block_scale_dequantize_attributes& Block_scale_dequantize_attributes::set_block_size(
    const std::vector<int32_t>& sizes) {
  return with("block_size", List(sizes.begin(), sizes.end()));
}

}  // namespace crosswarp::cudnn::graph
