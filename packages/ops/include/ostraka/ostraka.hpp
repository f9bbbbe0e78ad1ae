#pragma once

#include <ostraka/comm/log.hpp>
#include <ostraka/comm/mesh.hpp>
#include <ostraka/comm/settings.hpp>
#include <ostraka/io/load.hpp>
#include <ostraka/ops/einsum.hpp>
#include <ostraka/ops/explicit_redistribution.hpp>
#include <ostraka/plan/cost.hpp>
#include <ostraka/sharding/error.hpp>
#include <ostraka/sharding/sharding.hpp>
#include <ostraka/view/build_info.hpp>
#include <ostraka/view/for_each.hpp>
#include <ostraka/view/inspect.hpp>
#include <ostraka/view/redistribute.hpp>
#include <ostraka/view/scope_guard.hpp>
#include <ostraka/view/whole.hpp>
#include <ostraka/view/wrap.hpp>
