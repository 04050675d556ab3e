"""Two ranks. Python loads MPI late and privately. Rank 0 prints "ok" and the library's name."""

from array import array

from mpi4py import MPI


def main() -> None:
    world = MPI.COMM_WORLD
    rank = world.Get_rank()
    data = array("d", [rank + 1.0] * 10)
    for _ in range(7):
        if rank == 0:
            world.Ssend(data, dest=1, tag=3)
        else:
            world.Recv(data, source=MPI.ANY_SOURCE, tag=3)
    reversed_world = world.Split(0, -rank)
    received = array("d", [0.0] * 10)
    requests = [reversed_world.Irecv(received, source=rank), reversed_world.Isend(data[:2], dest=rank)]
    MPI.Request.Waitall(requests)
    for _ in range(3):
        world.Allreduce(MPI.IN_PLACE, data)
    assert list(data) == [8.0] * 10 and received[1] == 1.0
    if rank == 0:
        print("ok", MPI.get_vendor()[0])


main()
