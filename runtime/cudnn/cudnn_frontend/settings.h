// The base of the attribute classes. Their setters fill in a node of the library's IR.
#pragma once

#include <optional>
#include <string_view>

#include "tensor.h"

namespace crosswarp::cudnn::graph {

class Graph;

class Settings {
 public:
  std::string name;
  DataType_t compute_data_type = DataType_t::NOT_SET;

  Settings();
  Settings(const Settings& other);
  Settings& operator=(const Settings& other);
  ~Settings();

 protected:
  using Tensor_t = detail::TensorPtr;
  using List = std::vector<int64_t>;

  void put(const char* attribute, bool value);
  void put(const char* attribute, int64_t value);
  void put(const char* attribute, double value);
  void put(const char* attribute, std::string_view value);
  void put(const char* attribute, const List& value);
  void erase(const char* attribute);
  /// Null if it is not set.
  const core::Attribute* find(const char* attribute) const;
  void put_input(const char* port, const Tensor_t& tensor);
  void put_output(const char* port, const Tensor_t& tensor);
  /// Makes these the ports `prefix`0, `prefix`1 and so on.
  void put_inputs(const char* prefix, const std::vector<Tensor_t>& tensors);

  template <class Value>
  std::optional<Value> get(const char* attribute) const {
    if constexpr (std::is_enum_v<Value>) {
      const auto* text = std::get_if<std::string>(find(attribute));
      return text ? core::parse_enum<Value>(*text) : std::nullopt;
    } else {
      const auto* value = std::get_if<Value>(find(attribute));
      return value ? std::optional<Value>(*value) : std::nullopt;
    }
  }
  List get_list(const char* attribute) const;

 private:
  friend class Graph;

  core::Node node_;
};

template <class Derived>
class Attributes : public Settings {
 public:
  Derived& set_name(const std::string& value) {
    name = value;
    return self();
  }
  Derived& set_compute_data_type(DataType_t type) {
    compute_data_type = type;
    return self();
  }

 protected:
  Derived& self() { return static_cast<Derived&>(*this); }

  template <class Value>
  Derived& with(const char* attribute, const Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      put(attribute, core::name_of(value));
    } else {
      put(attribute, value);
    }
    return self();
  }
  template <class Value>
  Derived& with(const char* attribute, const std::optional<Value>& value) {
    erase(attribute);
    return value ? with(attribute, *value) : self();
  }
  Derived& with_input(const char* port, const Tensor_t& tensor) {
    put_input(port, tensor);
    return self();
  }
  Derived& with_output(const char* port, const Tensor_t& tensor) {
    put_output(port, tensor);
    return self();
  }
};

}  // namespace crosswarp::cudnn::graph
