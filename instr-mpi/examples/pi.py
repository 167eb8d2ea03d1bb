"""Rank 0 hands out slices of an integral that gives pi, and adds up the answers.

instr record -- mpirun -n 4 python3 pi.py
"""

from mpi4py import MPI

SLICES = 12
POINTS = 20_000


def integrate(part: int) -> float:
    """The integral of 4 / (1 + x^2) over one slice of the range from 0 to 1."""
    width = 1 / (SLICES * POINTS)
    middles = ((part * POINTS + point + 0.5) * width for point in range(POINTS))
    return width * sum(4 / (1 + x * x) for x in middles)


def hand_out(world: MPI.Intracomm) -> float:
    """Answer each result with the next slice, or with None once all are taken."""
    total, status = 0.0, MPI.Status()
    for part in [*range(SLICES), *[None] * (world.size - 1)]:
        total += world.recv(source=MPI.ANY_SOURCE, status=status)
        world.send(part, dest=status.source)
    return total


def work(world: MPI.Intracomm) -> None:
    """Trade results for slices."""
    result = 0.0
    while (part := world.sendrecv(result, dest=0, source=0)) is not None:
        result = integrate(part)


def main() -> None:
    """Rank 0 needs at least one other."""
    world = MPI.COMM_WORLD
    if world.rank == 0:
        print(f"pi is {hand_out(world):.6f}")
    else:
        work(world)
    world.Barrier()


if __name__ == "__main__":
    main()
