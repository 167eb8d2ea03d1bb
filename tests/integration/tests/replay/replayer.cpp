// A SimGrid replayer that also knows `RANK checkpoint BYTES LABEL`, a write at 1 MB/s.

#include <mpi.h>
#include <simgrid/s4u/Actor.hpp>
#include <xbt/replay.hpp>

#include <stdexcept>
#include <string>

static void checkpoint(simgrid::xbt::ReplayAction& words)
{
  if (words.size() != 4)
    throw std::invalid_argument("checkpoint takes a size and a label");
  simgrid::s4u::this_actor::sleep_for(std::stod(words[2]) / 1e6);
}

int main(int argc, char** argv)
{
  const auto* self = simgrid::s4u::Actor::self();
  const int rank   = std::stoi(self->get_property("rank"));
  smpi_replay_init(self->get_property("instance_id"), rank, 0);
  xbt_replay_action_register("checkpoint", checkpoint);
  // smpirun names the rank's own file as an argument, or one that all share as a property.
  if (const char* shared = self->get_property("tracefile"))
    xbt_replay_set_tracefile(shared);
  smpi_replay_main(rank, argc > 1 ? argv[1] : nullptr);
  return 0;
}
