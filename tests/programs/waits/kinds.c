/* Three ranks wait for each other in every way. */
#include "planted.h"
#include <mpi.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define STEP(name, who, call) if (rank == who) TIMED(name, rank, call)
#define ALL(name, call) TIMED(name, rank, call)

static int rank, in[2], out;
static MPI_Request requests[2];

static void late(int who) {
    MPI_Barrier(WORLD);
    if (rank == who) nap(120);
}

static void messages(void) {
    late(1);
    STEP("sender", 1, MPI_Send(&out, 1, MPI_INT, 0, 1, WORLD));
    STEP("sender", 0, MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE));

    late(2);
    STEP("receiver", 0, MPI_Ssend(&out, 1, MPI_INT, 2, 2, WORLD));
    STEP("receiver", 2, MPI_Recv(in, 1, MPI_INT, 0, 2, WORLD, IGNORE));

    late(2);
    if (rank == 1) nap(30);
    if (rank == 0)
        for (int i = 0; i < 2; i++) MPI_Irecv(in + i, 1, MPI_INT, 1 + i, 3, WORLD, requests + i);
    if (rank > 0) ALL("waitall", MPI_Send(&out, 1, MPI_INT, 0, 3, WORLD));
    STEP("waitall", 0, MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));

    late(0);
    if (rank == 1) MPI_Recv_init(in, 1, MPI_INT, 0, 4, WORLD, requests), MPI_Start(requests);
    STEP("persistent", 0, MPI_Send(&out, 1, MPI_INT, 1, 4, WORLD));
    STEP("persistent", 1, MPI_Wait(requests, IGNORE));
    if (rank == 1) MPI_Request_free(requests);

    late(1);
    STEP("probe", 1, MPI_Send(&out, 1, MPI_INT, 2, 5, WORLD));
    STEP("probe", 2, MPI_Probe(MPI_ANY_SOURCE, 5, WORLD, IGNORE));
    if (rank == 2) MPI_Recv(in, 1, MPI_INT, 1, 5, WORLD, IGNORE);

    late(0);
    int peer = rank == 2 ? 2 : 1 - rank;
    ALL("exchange", MPI_Sendrecv(&out, 1, MPI_INT, peer, 6, in, 1, MPI_INT, peer, 6, WORLD, IGNORE));

    /* A cancelled receive takes no message, and the last that is posted gets the late one. */
    late(-1);
    if (rank == 0) {
        MPI_Irecv(in, 1, MPI_INT, 1, 7, WORLD, requests);
        MPI_Cancel(requests), MPI_Wait(requests, IGNORE);
        for (int i = 0; i < 2; i++) MPI_Irecv(in + i, 1, MPI_INT, MPI_ANY_SOURCE, 7, WORLD, requests + i);
    }
    late(-1);
    if (rank == 1) MPI_Send(&out, 1, MPI_INT, 0, 7, WORLD), nap(120);
    STEP("overtaking", 1, MPI_Send(&out, 1, MPI_INT, 0, 7, WORLD));
    STEP("overtaking", 0, MPI_Wait(requests + 1, IGNORE));
    if (rank == 0) MPI_Wait(requests, IGNORE);

    late(-1);
    if (rank == 2) crunch(200);
    STEP("link", 2, MPI_Send(&out, 1, MPI_INT, 1, 8, WORLD));
    STEP("link", 1, MPI_Recv(in, 1, MPI_INT, 2, 8, WORLD, IGNORE));
    if (rank == 1) nap(100);
    STEP("chain", 1, MPI_Send(&out, 1, MPI_INT, 0, 8, WORLD));
    STEP("chain", 0, MPI_Recv(in, 1, MPI_INT, 1, 8, WORLD, IGNORE));
}

static void collectives(void) {
    late(2);
    ALL("all", MPI_Allreduce(&out, in, 1, MPI_INT, MPI_SUM, WORLD));
    late(1);
    ALL("broadcast", MPI_Bcast(in, 1, MPI_INT, 1, WORLD));
    late(1);
    ALL("reduce", MPI_Reduce(&out, in, 1, MPI_INT, MPI_SUM, 2, WORLD));
    late(0);
    ALL("start", MPI_Ibarrier(WORLD, requests));
    ALL("nonblocking", MPI_Wait(requests, IGNORE));

    MPI_Comm part, bridge;
    MPI_Comm_split(WORLD, rank > 0, -rank, &part);
    MPI_Intercomm_create(part, 0, WORLD, rank > 0 ? 0 : 2, 9, &bridge);
    late(1);
    ALL("part", MPI_Barrier(part));
    late(0);
    ALL("bridge", MPI_Allreduce(&out, in, 1, MPI_INT, MPI_SUM, bridge));
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(WORLD, &rank);
    messages();
    collectives();
    if (rank == 1) MPI_Send(&out, 1, MPI_INT, 2, 99, WORLD); /* never received */
    MPI_Barrier(WORLD);
    MPI_Finalize();
}
