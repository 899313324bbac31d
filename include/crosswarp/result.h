#pragma once

#include <string>
#include <utility>
#include <variant>

namespace crosswarp {

/// Why an operation could not finish, and what the user can do about it.
struct Error {
  std::string message;
  std::string help;
};

/// A value or an error. `Result<>` is for operations that return nothing.
template <class T = std::monostate, class E = Error>
class [[nodiscard]] Result {
 public:
  Result() = default;
  Result(T value) : state_(std::move(value)) {}
  Result(E error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() { return std::get<0>(state_); }
  const T& operator*() const { return std::get<0>(state_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const E& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, E> state_;
};

}  // namespace crosswarp
