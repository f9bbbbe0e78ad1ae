#include <array>

#include "peers/peers.hpp"
#include "peers/vector_loops.hpp"

namespace bench {
namespace {

int count(const Box& box) { return static_cast<int>(box.size()); }

void exchange(const double* send, int sends, double* receive, int receives, int other) {
  MPI_Sendrecv(send, sends, MPI_DOUBLE, other, 0, receive, receives, MPI_DOUBLE, other, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/// The usual collective, packing or unpacking only where the data is not contiguous.
void add_collective(Race& race, const Check& check, const MatrixMove& m) {
  const auto enter = [&](auto call) { race.add("mpi-collective", check, call); };
  const std::array sends{m.part(m.me, 0), m.part(m.me, 1)};
  const std::array receives{m.part(0, m.me), m.part(1, m.me)};
  const std::array send_counts{count(sends[0]), count(sends[1])};
  const std::array receive_counts{count(receives[0]), count(receives[1])};
  const std::array send_starts{0, send_counts[0]};
  const std::array receive_starts{0, receive_counts[0]};
  const Block in = m.in(), out = m.out();

  if (m.from == Cut::terms && m.to == Cut::copies) {
    enter([=] {
      MPI_Allreduce(in.data, out.data, send_counts[0], MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    });
  } else if (m.from == Cut::terms) {
    enter([=] {
      MPI_Reduce_scatter(in.data, out.data, send_counts.data(), MPI_DOUBLE, MPI_SUM,
                         MPI_COMM_WORLD);
    });
  } else if (m.to == Cut::copies) {
    const bool unpack = m.from == Cut::columns;
    enter([=, stage = Buffer(unpack ? out.box.size() : 0)] {
      MPI_Allgatherv(in.data, count(in.box), MPI_DOUBLE, unpack ? stage.data() : out.data,
                     receive_counts.data(), receive_starts.data(), MPI_DOUBLE, MPI_COMM_WORLD);
      if (!unpack) return;
      for (int p : {0, 1}) copy(out, {stage.data() + receive_starts[p], receives[p]}, receives[p]);
    });
  } else {
    enter([=, stage = Buffer(in.box.size())] {
      for (int p : {0, 1}) copy({stage.data() + send_starts[p], sends[p]}, in, sends[p]);
      MPI_Alltoallv(stage.data(), send_counts.data(), send_starts.data(), MPI_DOUBLE, out.data,
                    receive_counts.data(), receive_starts.data(), MPI_DOUBLE, MPI_COMM_WORLD);
    });
  }
}

/// Each rank sums half of the rows.
void add_reducing_sendrecv(Race& race, const Check& check, const MatrixMove& m) {
  const Box mine = m.box(Cut::rows, m.me), theirs = m.box(Cut::rows, m.other);
  race.add("mpi-sendrecv", check, [=, in = m.in(), out = m.out()] {
    exchange(in.at(theirs), count(theirs), out.at(mine), count(mine), m.other);
    add(out.at(mine), out.at(mine), in.at(mine), mine.size());
    if (m.to != Cut::copies) return;
    exchange(out.at(mine), count(mine), out.at(theirs), count(theirs), m.other);
  });
}

/// The block that stays is never staged.
void add_sendrecv(Race& race, const Check& check, const MatrixMove& m) {
  const Block in = m.in(), out = m.out();
  const Box kept = m.kept(), sent = m.sent(), received = m.received();
  const bool pack = sent.cols() != in.box.cols(), unpack = received.cols() != out.box.cols();
  const Buffer packed(pack ? sent.size() : 0), arrived(unpack ? received.size() : 0);
  race.add("mpi-sendrecv", check, [=, other = m.other] {
    if (pack) copy({packed.data(), sent}, in, sent);
    exchange(pack ? packed.data() : in.at(sent), count(sent),
             unpack ? arrived.data() : out.at(received), count(received), other);
    if (unpack) copy(out, {arrived.data(), received}, received);
    copy(out, in, kept);
  });
}

MPI_Datatype subarray(const Box& whole, const Box& part) {
  const int sizes[]{int(whole.rows()), int(whole.cols())};
  const int extents[]{int(part.rows()), int(part.cols())};
  const int starts[]{int(part.r0 - whole.r0), int(part.c0 - whole.c0)};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_subarray(2, sizes, extents, starts, MPI_ORDER_C, MPI_DOUBLE, &type);
  MPI_Type_commit(&type);
  return type;
}

struct SubarrayTypes {
  explicit SubarrayTypes(const MatrixMove& m) {
    for (int p : {0, 1}) {
      send[p] = subarray(m.in().box, m.part(m.me, p));
      receive[p] = subarray(m.out().box, m.part(p, m.me));
    }
  }
  ~SubarrayTypes() {
    for (MPI_Datatype* type : {&send[0], &send[1], &receive[0], &receive[1]}) MPI_Type_free(type);
  }

  MPI_Datatype send[2], receive[2];
};

void add_subarrays(Race& race, const Check& check, const MatrixMove& m) {
  race.add("mpi-subarrays", check, [m, types = std::make_shared<SubarrayTypes>(m)] {
    const int ones[]{1, 1}, zeros[]{0, 0};
    MPI_Alltoallw(m.input, ones, zeros, types->send, m.output, ones, zeros, types->receive,
                  MPI_COMM_WORLD);
  });
}

}  // namespace

void add_hand_written_mpi(Race& race, const Check& check, const MatrixMove& move) {
  add_collective(race, check, move);
  if (move.from == Cut::terms) return add_reducing_sendrecv(race, check, move);
  add_sendrecv(race, check, move);
  add_subarrays(race, check, move);
}

void add_packed_fields(Race& race, const Check& check, const std::vector<MatrixMove>& fields) {
  const MatrixMove& first = fields.front();
  const Box kept = first.kept(), sent = first.sent(), received = first.received();
  const int n = static_cast<int>(fields.size());
  const Buffer packed(n * sent.size()), arrived(n * received.size());
  race.add("mpi-packed", check, [=, other = first.other] {
    for (int f = 0; f < n; ++f) {
      copy({packed.data() + f * sent.size(), sent}, fields[f].in(), sent);
      copy(fields[f].out(), fields[f].in(), kept);
    }
    exchange(packed.data(), n * count(sent), arrived.data(), n * count(received), other);
    for (int f = 0; f < n; ++f) {
      std::memcpy(fields[f].out().at(received), arrived.data() + f * received.size(),
                  received.size() * sizeof(double));
    }
  });
}

}  // namespace bench
