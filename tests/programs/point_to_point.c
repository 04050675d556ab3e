/* Two ranks: every way to send, receive and complete a message. Messages that share a tag differ
 * in size, so a trace that pairs the wrong ones shows unequal bytes. */
#include "expect.h"

#define IGNORE MPI_STATUS_IGNORE
#define IGNORE_ALL MPI_STATUSES_IGNORE
enum { ROOM = 256, MANY = 150 };
static int peer, out[ROOM], in[MANY][ROOM];

static void require_status(MPI_Status *status, int tag, int ints) {
  int count;
  MPI_Get_count(status, MPI_INT, &count);
  REQUIRE(status->MPI_SOURCE == peer && status->MPI_TAG == tag && count == ints);
}

static void send_modes(void) {
  static char attached[8192];
  void *detached;
  Count detached_size;
  MPI_Request receives[8], sends[4];
  MPI_Status statuses[8];
  CALL(SIZED(MPI_Buffer_attach)(attached, sizeof attached));
  for (int i = 0; i < 8; i++)
    CALL(SIZED(MPI_Irecv)(in[i], ROOM, MPI_INT, peer, 1, WORLD, &receives[i]));
  CALL(MPI_Barrier(WORLD));
  SENDS_TO(peer, 0, SIZED(MPI_Send)(out, 0, MPI_INT, peer, 1, WORLD));
  SENDS_TO(peer, 4, SIZED(MPI_Bsend)(out, 1, MPI_INT, peer, 1, WORLD));
  SENDS_TO(peer, 8, SIZED(MPI_Ssend)(out, 2, MPI_INT, peer, 1, WORLD));
  SENDS_TO(peer, 12, SIZED(MPI_Rsend)(out, 3, MPI_INT, peer, 1, WORLD));
  SENDS_TO(peer, 16, SIZED(MPI_Isend)(out, 4, MPI_INT, peer, 1, WORLD, &sends[0]));
  SENDS_TO(peer, 20, SIZED(MPI_Ibsend)(out, 5, MPI_INT, peer, 1, WORLD, &sends[1]));
  SENDS_TO(peer, 24, SIZED(MPI_Issend)(out, 6, MPI_INT, peer, 1, WORLD, &sends[2]));
  SENDS_TO(peer, 28, SIZED(MPI_Irsend)(out, 7, MPI_INT, peer, 1, WORLD, &sends[3]));
  CALL(MPI_Waitall(4, sends, IGNORE_ALL));
  CALL(MPI_Waitall(8, receives, statuses));
  for (int i = 0; i < 8; i++)
    require_status(&statuses[i], 1, i);
  REQUIRE(in[7][6] == 1000 * peer + 6);
  CALL(SIZED(MPI_Buffer_detach)(&detached, &detached_size));
}

static void exchanges(void) {
  MPI_Status status;
  SENDS_TO(peer, 40 + 4 * rank, SIZED(MPI_Sendrecv)(out, 10 + rank, MPI_INT, peer, 2 + rank, in[0], ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status));
  require_status(&status, 2 + peer, 10 + peer);
  SENDS_TO(peer, 36, SIZED(MPI_Sendrecv_replace)(in[0], 9, MPI_INT, peer, 4, peer, 4, WORLD, IGNORE));
  REQUIRE(in[0][8] == out[8]);
  SENDS_TO(rank, 12, SIZED(MPI_Sendrecv)(out, 3, MPI_INT, 0, 5, in[0], ROOM, MPI_INT, 0, 5, MPI_COMM_SELF, IGNORE));
#ifdef HAVE_MPI_4
  MPI_Request request;
  SENDS_TO(peer, 44, SIZED(MPI_Isendrecv)(out, 11, MPI_INT, peer, 6, in[0], 11, MPI_INT, peer, 6, WORLD, &request));
  CALL(MPI_Wait(&request, IGNORE));
  SENDS_TO(peer, 28, SIZED(MPI_Isendrecv_replace)(in[0], 7, MPI_INT, peer, 7, peer, 7, WORLD, &request));
  CALL(MPI_Wait(&request, IGNORE));
#endif
}

static void null_peers(void) {
  MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Message matched;
  int index, count;
  CALL(MPI_Waitany(3, requests, &index, IGNORE));
  CALL(MPI_Waitsome(3, requests, &count, in[0], IGNORE_ALL));
  REQUIRE(index == MPI_UNDEFINED && count == MPI_UNDEFINED);
  CALL(MPI_Waitall(0, NULL, IGNORE_ALL));
  CALL(SIZED(MPI_Send)(out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD));
  CALL(SIZED(MPI_Recv)(in[0], 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, IGNORE));
  CALL(SIZED(MPI_Isend)(out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]));
  CALL(SIZED(MPI_Irecv)(in[0], 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[2]));
  CALL(MPI_Waitall(3, requests, IGNORE_ALL));
  CALL(MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &matched, IGNORE));
  CALL(SIZED(MPI_Mrecv)(in[0], 9, MPI_INT, &matched, IGNORE));
  if (rank == 0)
    SENDS_TO(1, 20, SIZED(MPI_Sendrecv)(out, 5, MPI_INT, 1, 8, in[0], 5, MPI_INT, MPI_PROC_NULL, 8, WORLD, IGNORE));
  else
    CALL(SIZED(MPI_Sendrecv)(out, 5, MPI_INT, MPI_PROC_NULL, 8, in[0], 5, MPI_INT, 0, 8, WORLD, IGNORE));
}

enum form { WAIT, WAITALL, WAITANY, WAITSOME, TEST, TESTALL, TESTANY, TESTSOME, GET_STATUS, FORMS };

/* One call of the given form; returns how many of the `left` open requests it completed. */
static int complete(enum form form, int n, int left, MPI_Request *requests, MPI_Status *statuses) {
  MPI_Status *status = statuses == IGNORE_ALL ? IGNORE : statuses;
  MPI_Request *last = &requests[left - 1];
  int done = 1, index, indices[MANY];
  switch (form) {
  case WAIT: CALL(MPI_Wait(last, status)); return 1;
  case WAITALL: CALL(MPI_Waitall(n, requests, statuses)); return n;
  case WAITANY: CALL(MPI_Waitany(n, requests, &index, status)); return 1;
  case WAITSOME: CALL(MPI_Waitsome(n, requests, &done, indices, statuses)); return done;
  case TEST: CALL(MPI_Test(last, &done, status)); return done;
  case TESTALL: CALL(MPI_Testall(n, requests, &done, statuses)); return done ? n : 0;
  case TESTANY: CALL(MPI_Testany(n, requests, &index, &done, status)); return done;
  case TESTSOME: CALL(MPI_Testsome(n, requests, &done, indices, statuses)); return done;
  default:
    CALL(MPI_Request_get_status(*last, &done, status));
    if (done)
      CALL(MPI_Wait(last, status));
    return done;
  }
}

/* Wildcard and exact receives compete for one tag, and complete out of order. */
static void completions(enum form form, int n, MPI_Status *statuses) {
  MPI_Request requests[MANY];
  for (int i = 0; i < n; i++)
    CALL(SIZED(MPI_Irecv)(in[i], ROOM, MPI_INT, i % 2 ? peer : MPI_ANY_SOURCE, i % 3 ? 9 : MPI_ANY_TAG, WORLD, &requests[i]));
  for (int i = 1; i <= n; i++)
    SENDS_TO(peer, 4 * i, SIZED(MPI_Send)(out, i, MPI_INT, peer, 9, WORLD));
  for (int left = n; left > 0;)
    left -= complete(form, n, left, requests, statuses);
  for (int i = 0; i < n; i++)
    REQUIRE(requests[i] == MPI_REQUEST_NULL && in[i][i] == 1000 * peer + i);
}

static void probes(void) {
  MPI_Message first, second;
  MPI_Request request;
  MPI_Status status;
  int found = 0;
  for (int i = 1; i <= 3; i++)
    SENDS_TO(peer, 4 * i, SIZED(MPI_Send)(out, i, MPI_INT, peer, 10, WORLD));
  CALL(MPI_Probe(MPI_ANY_SOURCE, 10, WORLD, &status));
  require_status(&status, 10, 1);
  CALL(MPI_Iprobe(peer, 10, WORLD, &found, IGNORE));
  CALL(MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &first, IGNORE));
  do
    CALL(MPI_Improbe(peer, 10, WORLD, &found, &second, IGNORE));
  while (!found);
  /* The probes took the first two messages, whatever the order of the receives. */
  CALL(SIZED(MPI_Recv)(in[0], ROOM, MPI_INT, peer, 10, WORLD, &status));
  require_status(&status, 10, 3);
  CALL(SIZED(MPI_Imrecv)(in[0], ROOM, MPI_INT, &second, &request));
  CALL(MPI_Wait(&request, &status));
  require_status(&status, 10, 2);
  CALL(SIZED(MPI_Mrecv)(in[0], ROOM, MPI_INT, &first, IGNORE));
}

static void cancelled_and_freed(void) {
  MPI_Request request;
  MPI_Status status;
  int cancelled;
  CALL(SIZED(MPI_Irecv)(in[0], ROOM, MPI_INT, peer, 11, WORLD, &request));
  CALL(MPI_Cancel(&request));
  CALL(MPI_Wait(&request, &status));
  MPI_Test_cancelled(&status, &cancelled);
  REQUIRE(cancelled);
  CALL(SIZED(MPI_Irecv)(in[0], ROOM, MPI_INT, MPI_ANY_SOURCE, 11, WORLD, &request));
  CALL(MPI_Cancel(&request));
  CALL(MPI_Wait(&request, IGNORE));
  CALL(MPI_Barrier(WORLD));
  SENDS_TO(peer, 24, SIZED(MPI_Isend)(out, 6, MPI_INT, peer, 11, WORLD, &request));
  CALL(MPI_Request_free(&request));
  CALL(SIZED(MPI_Recv)(in[0], ROOM, MPI_INT, peer, 11, WORLD, IGNORE));
}

static void persistent(void) {
  static char attached[8192];
  MPI_Request receives[4], sends[5];
  void *detached;
  int detached_size;
  CALL(MPI_Buffer_attach(attached, sizeof attached));
  for (int i = 0; i < 4; i++)
    CALL(SIZED(MPI_Recv_init)(in[i], ROOM, MPI_INT, i % 2 ? peer : MPI_ANY_SOURCE, 12 + i, WORLD, &receives[i]));
  CALL(SIZED(MPI_Send_init)(out, 1, MPI_INT, peer, 12, WORLD, &sends[0]));
  CALL(SIZED(MPI_Bsend_init)(out, 2, MPI_INT, peer, 13, WORLD, &sends[1]));
  CALL(SIZED(MPI_Ssend_init)(out, 4, MPI_INT, peer, 14, WORLD, &sends[2]));
  CALL(SIZED(MPI_Rsend_init)(out, 8, MPI_INT, peer, 15, WORLD, &sends[3]));
  CALL(SIZED(MPI_Send_init)(out, 16, MPI_INT, MPI_PROC_NULL, 12, WORLD, &sends[4]));
  for (int round = 0; round < 3; round++) {
    CALL(MPI_Startall(4, receives));
    CALL(MPI_Barrier(WORLD));
    SENDS_TO(peer, 4, MPI_Start(&sends[0]));
    SENDS(8 + 16 + 32, MPI_Startall(4, &sends[1]));
    message(peer, 8), message(peer, 16), message(peer, 32);
    CALL(MPI_Waitall(5, sends, IGNORE_ALL));
    CALL(MPI_Waitall(4, receives, IGNORE_ALL));
    /* Now inactive: waiting again receives nothing. */
    CALL(MPI_Waitall(4, receives, IGNORE_ALL));
  }
  for (int i = 0; i < 4; i++)
    CALL(MPI_Request_free(&receives[i]));
  for (int i = 0; i < 5; i++)
    CALL(MPI_Request_free(&sends[i]));
  CALL(MPI_Buffer_detach(&detached, &detached_size));

  /* This receive is likely to get the handle of a freed send. */
  CALL(SIZED(MPI_Recv_init)(in[0], ROOM, MPI_INT, peer, 12, WORLD, &receives[0]));
  CALL(MPI_Start(&receives[0]));
  SENDS_TO(peer, 12, SIZED(MPI_Send)(out, 3, MPI_INT, peer, 12, WORLD));
  CALL(MPI_Wait(&receives[0], IGNORE));
  CALL(MPI_Request_free(&receives[0]));
}

/* Each type has holes, reuses the last one's handle, and is freed while still in use. */
static void derived_types(void) {
  for (int blocks = 2; blocks <= 4; blocks++) {
    MPI_Datatype strided;
    MPI_Request requests[2];
    MPI_Type_vector(blocks, 3, 5, MPI_INT, &strided);
    CALL(MPI_Type_commit(&strided));
    CALL(SIZED(MPI_Irecv)(in[0], 4, strided, peer, 16, WORLD, &requests[0]));
    CALL(SIZED(MPI_Send_init)(out, 2, strided, peer, 16, WORLD, &requests[1]));
    SENDS_TO(peer, 2 * blocks * 12, MPI_Start(&requests[1]));
    CALL(MPI_Type_free(&strided));
    CALL(MPI_Waitall(2, requests, IGNORE_ALL));
    CALL(MPI_Request_free(&requests[1]));
  }
  Count packed = 0, unpacked = 0;
  CALL(SIZED(MPI_Pack)(out, 5, MPI_INT, in[0], sizeof in[0], &packed, WORLD));
  SENDS_TO(peer, packed, SIZED(MPI_Sendrecv_replace)(in[0], packed, MPI_PACKED, peer, 17, peer, 17, WORLD, IGNORE));
  CALL(SIZED(MPI_Unpack)(in[0], packed, &unpacked, in[1], 5, MPI_INT, WORLD));
  REQUIRE(in[1][4] == 1000 * peer + 4);
  /* A double and an int: 12 bytes in an extent of 16. */
  SENDS_TO(peer, 36, SIZED(MPI_Sendrecv)(out, 3, MPI_DOUBLE_INT, peer, 18, in[0], 3, MPI_DOUBLE_INT, peer, 18, WORLD, IGNORE));
}

int main(void) {
  static MPI_Status statuses[MANY];
  START(2);
  peer = 1 - rank;
  for (int i = 0; i < ROOM; i++)
    out[i] = 1000 * rank + i;
  send_modes();
  exchanges();
  null_peers();
  for (enum form form = 0; form < FORMS; form++) {
    completions(form, 4, statuses);
    completions(form, 4, IGNORE_ALL);
    completions(form, MANY, IGNORE_ALL);
  }
  probes();
  cancelled_and_freed();
  persistent();
  derived_types();
  FINISH();
}
