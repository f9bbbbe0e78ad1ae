/// @file
/// Keeps the ranks together through a program's own steps. Both calls are collective over the mesh.
/// Each says what it throws.
#pragma once

#include <functional>
#include <ostraka/comm/mesh.hpp>
#include <string>
#include <string_view>

namespace ostraka {

/// Runs `work`, which makes no collective call of Ostraka's. If it throws on any member, all throw
/// the first such error, and the mesh stays usable. An error that is not Ostraka's becomes `Error`.
void all_or_none(const Mesh& mesh, std::string_view step, const std::function<void()>& work);

/// Throws `ShardingError` on every member unless all pass the same text. Only a hash travels,
/// unless they differ.
void require_same(const Mesh& mesh, std::string_view step, const std::string& text);

}  // namespace ostraka
