#include "random_steps.hpp"

#include <support/world.hpp>

namespace ostraka::test {
namespace {

using Table = ShardedView<double**, Kokkos::LayoutRight, Kokkos::HostSpace>;
using Block = Kokkos::View<double**, Kokkos::LayoutRight, Kokkos::HostSpace>;

/// A step's matrices, whose element (i, j) is `first + i * columns + j`.
struct Setting {
  double at(std::int64_t i, std::int64_t j) const { return double(first + i * columns + j); }
  double total() const {
    return (at(0, 0) + at(rows - 1, columns - 1)) / 2 * double(rows * columns);
  }

  Table zeros(const char* placements) const { return zeros(mesh, placements); }
  Table zeros(const Mesh& on, const char* placements) const {
    return {label, on, {rows, columns}, placements};
  }
  template <class View>
  View numbered(View view) const {
    fill(view, [*this](std::int64_t i, std::int64_t j) { return at(i, j); });
    return view;
  }
  bool is_numbered(const Table& table) const {
    std::atomic<bool> right = true;
    for_each(table, [&](const double& x, std::int64_t i, std::int64_t j) {
      if (x != at(i, j)) right = false;
    });
    return right;
  }
  /// A mesh that lives on would keep its settings from changing.
  Setting without_mesh() const { return {{}, label, first, rows, columns, path, usual_rows}; }

  Mesh mesh;
  std::string label;
  std::int64_t first;
  std::int64_t rows;
  std::int64_t columns;
  std::string path;         ///< Without an ending.
  std::int64_t usual_rows;  ///< Those of the ranks that do not slip.
};

ProgramStep turn(const Setting& s) {
  return {"redistribute", true,
          [s, u = s.numbered(s.zeros("S(0)"))] { return s.is_numbered(redistribute(u, "S(1)")); }};
}

ProgramStep two_requests(const Setting& s) {
  const Table u = s.numbered(s.zeros("S(1)")), v = s.zeros("R"), w = s.zeros("BC(0,2)");
  return {"requests", true, [=, one = Redistribution(u, v), other = Redistribution(u, w)] {
            std::array requests{one.start(u, v), other.start(u, w)};
            requests[world_rank() % 2].wait();
            return s.is_numbered(v) && s.is_numbered(w);
          }};
}

/// Under NCCL the host starts all three before the first has run.
ProgramStep on_instance(const Setting& s) {
  const Table u = s.numbered(s.zeros("S(0)")), v = s.zeros("S(1)"), w = s.zeros("R");
  return {"moves on an instance", true, [=, terms = s.zeros("P")] {
            const Kokkos::DefaultExecutionSpace exec;
            redistribute(exec, u, v);
            redistribute(exec, v, terms);
            redistribute(exec, terms, w);
            return s.is_numbered(w);
          }};
}

ProgramStep total(const Setting& s) {
  return {"sum", true,
          [s, u = s.numbered(s.zeros("S(0)"))] { return sum(u * 2).item() == 2 * s.total(); }};
}

ProgramStep product(const Setting& s) {
  const Table u = s.numbered(s.zeros("S(0)")), result = s.zeros("S(0)");
  const Table identity(s.label, s.mesh, {s.columns, s.columns}, "S(1)");
  fill(identity, [](std::int64_t i, std::int64_t j) { return i == j ? 1.0 : 0.0; });
  return {"einsum", true, [=] {
            einsum("ij,jk->ik", u, identity, into(result));
            return s.is_numbered(result);
          }};
}

ProgramStep to_root(const Setting& s) {
  return {"gather", false, [s, u = s.numbered(s.zeros("S(0)"))] {
            const Block whole = gather(u, s.mesh.size() - 1);
            return s.mesh.rank() < s.mesh.size() - 1 ||
                   (whole(0, 0) == s.at(0, 0) && whole(s.rows / 2, 1) == s.at(s.rows / 2, 1));
          }};
}

ProgramStep between_meshes(const Setting& s) {
  const Table u = s.numbered(s.zeros(s.mesh.slice("x", 0), ""));
  return {"to another mesh", false, [s, u, v = s.zeros("S(1)")] {
            redistribute(u, v);
            return s.is_numbered(v);
          }};
}

ProgramStep ghosts(const Setting& s) {
  const HaloView<double**, Kokkos::HostSpace> u(s.label, s.mesh, {s.rows, s.columns},
                                                "S(0,balanced)",
                                                {.widths = {1, 0}, .periodic = {true}});
  s.numbered(u.interior());
  return {"halo", false, [s, u, exchange = HaloExchange(u)] {
            exchange(u);
            return u.local()(0, 1) == s.at((u.offset(0) + s.rows) % s.rows, 1);
          }};
}

ProgramStep boxes(const Setting& s) {
  return {"read_boxes", true, [s, u = s.numbered(s.zeros("S(0)"))] {
            const Block column("column", s.rows, 1);
            read_boxes(u, {{column, {0, s.mesh.rank()}}});
            return column(0, 0) == s.at(0, s.mesh.rank()) &&
                   column(s.rows - 1, 0) == s.at(s.rows - 1, s.mesh.rank());
          }};
}

ProgramStep program(const Setting& s) {
  Graph graph;
  graph.output("total", sum(graph.input<double>(s.label, {s.rows, s.columns})));
  const Program compiled =
      compile(graph, s.mesh, {{s.label, s.numbered(s.zeros("S(0)"))}, {"total", "R"}},
              {.space = Space::host});
  return {"program", true, [s, compiled] {
            compiled();
            return *static_cast<const double*>(compiled["total"].data()) == s.total();
          }};
}

/// Each rank sends one token to each.
ProgramStep tokens(const Setting& s) {
  const int ranks = s.mesh.size();
  const Dispatcher dispatcher(s.mesh,
                              {.experts = ranks, .width = s.rows, .type = element_type_of<double>});
  const Kokkos::View<int**, Kokkos::HostSpace> experts("experts", ranks, 1);
  const Block weights("weights", ranks, 1), mine("mine", ranks, s.rows),
      theirs("theirs", ranks, s.rows);
  for (int token = 0; token < ranks; ++token) experts(token, 0) = token;
  Kokkos::deep_copy(mine, s.at(0, s.mesh.rank()));
  return {"dispatch", true, [=] {
            dispatcher.dispatch(dispatcher.route({experts, weights}), mine, theirs);
            bool right = true;
            for (int from = 0; from < ranks; ++from)
              right = right && theirs(from, 0) == s.at(0, from);
            return right;
          }};
}

/// Every expert is the identity on positive tokens, and the gates of a token add up to 1.
ProgramStep layer(const Setting& s) {
  const ExpertLayer experts({.gating = {.k = 2, .capacity_factor = {}}, .expert_axis = "x"});
  const std::int64_t count = s.mesh.size();
  const ExpertParameters parameters = experts.make_parameters(s.mesh, count, s.columns, s.columns,
                                                              element_type_of<double>, Space::host);
  for (const ShardedView<double***, Kokkos::HostSpace> w : {parameters.w1, parameters.w2}) {
    fill(w, [](std::int64_t, std::int64_t i, std::int64_t j) { return i == j ? 1.0 : 0.0; });
  }
  return {"expert layer", true, [=, x = s.numbered(s.zeros("S(0)")), y = s.zeros("S(0)")] {
            experts.forward(parameters, x, y);
            return s.is_numbered(y);
          }};
}

/// Leaves a matrix in a file or a checkpoint. Every rank takes part, whatever its slip.
void save_before(Setting s, const std::string& path, bool numbered) {
  s.rows = s.usual_rows;
  const Table u = numbered ? s.numbered(s.zeros("S(0)")) : s.zeros("S(0)");
  path.ends_with('/') ? save_checkpoint(path, {u}) : save(path, u);
}

ProgramStep save_over_zeros(const Setting& s, const std::string& path, const char* placements) {
  save_before(s, path, false);
  return {"save to " + path, true,
          [path, u = s.numbered(s.zeros(placements))] {
            path.ends_with('/') ? save_checkpoint(path, {u}) : save(path, u);
            return true;
          },
          [s = s.without_mesh(), path](bool finished) {
            const Table found = load(path, Mesh(MPI_COMM_SELF, "1"), "R");
            const bool is_old = std::all_of(found.data(), found.data() + found.local().size(),
                                            [](double x) { return x == 0; });
            return found.extent(0) == s.usual_rows &&
                   (s.is_numbered(found) || (is_old && !finished));
          },
          s.mesh.rank() != 0};
}

ProgramStep to_file(const Setting& s) { return save_over_zeros(s, s.path + ".npy", "S(1)"); }

ProgramStep to_checkpoint(const Setting& s) { return save_over_zeros(s, s.path + "/", "S(0)"); }

ProgramStep from_file(const Setting& s) {
  save_before(s, s.path + ".npy", true);
  return {"load_into", true, [s, path = s.path + ".npy", v = s.zeros("S(1)")] {
            load_into(path, v);
            return s.is_numbered(v);
          }};
}

ProgramStep restart(const Setting& s) {
  save_before(s, s.path + "/", true);
  ProgramStep step{"restart", true, [s, v = s.zeros("BC(0,2)")] {
                     if (!has_checkpoint(s.path, s.mesh)) return false;
                     const Checkpoint saved(s.path, s.mesh);
                     saved.load_into(s.label, v);
                     return s.is_numbered(v) && s.is_numbered(saved.load(s.label, "S(1)"));
                   }};
  step.may_run_out_of_memory = false;
  return step;
}

}  // namespace

ProgramStep random_step(RandomShardings& random, const Mesh& mesh, const std::string& folder,
                        int number, int extra_rows) {
  static const std::array kinds{
      turn,    two_requests, total, product, to_root,       between_meshes, ghosts,  boxes,
      program, tokens,       layer, to_file, to_checkpoint, from_file,      restart, on_instance};
  const auto kind = kinds[random.between(0, kinds.size() - 1)];
  // Some messages fit a packet, and some neither a ring nor MPI's buffers.
  const int scale = random.one_in(4) ? 600 : random.between(1, 20);
  const std::int64_t rows = (scale * 16 + 2 * number) * mesh.size();
  const std::string label = std::string("step ") + char('a' + number);
  return kind({mesh, label, 1000 * (number + 1), rows + extra_rows,
               mesh.size() * random.between(1, 2), folder + label, rows});
}

ProgramStep checkpoint_step(const Mesh& mesh, const std::string& folder) {
  return to_checkpoint({mesh, "u", 1, 50, 3, folder + "checkpoint", 50});
}

}  // namespace ostraka::test
