// Turns the rows of driver_api.h and its like into a struct's members, and into the statements that
// fill them. Those use `api`, `library` and `missing` of the scope around them.
#pragma once

#include "vendor/library.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists.
#define CROSSWARP_MEMBER(name, parameters) int(*name) parameters = nullptr;
#define CROSSWARP_COMMON_MEMBER(name, cuda, hip, parameters) CROSSWARP_MEMBER(name, parameters)
#define CROSSWARP_BIND(name, parameters) library.bind(api.name, #name, missing);
#define CROSSWARP_BIND_CUDA(name, cuda, hip, parameters) library.bind(api.name, #cuda, missing);
#define CROSSWARP_BIND_HIP(name, cuda, hip, parameters) library.bind(api.name, #hip, missing);
// NOLINTEND(bugprone-macro-parentheses)
