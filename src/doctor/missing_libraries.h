// What the three checks of a failed search share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "doctor/exam.h"

namespace crosswarp::doctor {

/// Failed searches that have one cause. The gravest is first.
using Searches = std::vector<Unloaded>;

/// Takes the failed searches that `explains` accepts. Those for one name stay together, and so do
/// the names that one package, or one file outside any, is the first to miss.
std::vector<Searches> take_missing(Exam& exam,
                                   const std::function<bool(const Unloaded&)>& explains);

std::vector<std::string> names_in(const Searches& searches);

/// "A (package) needs libx.so.1 and liby.so.2, which the loader does not find."
std::string describe_need(const Exam& exam, const Searches& searches);

/// A command that installs what ships these libraries; empty unless that is known for them all.
std::string command_to_supply(const Exam& exam, const Searches& searches);

}  // namespace crosswarp::doctor
