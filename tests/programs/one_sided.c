/* Two ranks: every one-sided operation, and every way to make and synchronise a window. */
#include "expect.h"

static int peer, out[32], in[32];

static void fenced(MPI_Win window, int *exposed) {
  MPI_Datatype strided;
  MPI_Type_vector(3, 1, 2, MPI_INT, &strided);
  CALL(MPI_Type_commit(&strided));
  CALL(MPI_Win_fence(0, window));
  RMA_OUT(20, SIZED(MPI_Put)(out, 5, MPI_INT, peer, 0, 5, MPI_INT, window));
  RMA_OUT(12, SIZED(MPI_Put)(out, 1, strided, peer, 8, 3, MPI_INT, window));
  CALL(SIZED(MPI_Put)(out, 5, MPI_INT, MPI_PROC_NULL, 0, 5, MPI_INT, window));
  CALL(MPI_Win_fence(0, window));
  REQUIRE(exposed[4] == 100 * peer + 4 && exposed[10] == 100 * peer + 4);
  RMA_IN(16, SIZED(MPI_Get)(in, 4, MPI_INT, peer, 0, 4, MPI_INT, window));
  CALL(SIZED(MPI_Get)(in + 8, 4, MPI_INT, MPI_PROC_NULL, 0, 4, MPI_INT, window));
  RMA_OUT(28, SIZED(MPI_Accumulate)(out, 7, MPI_INT, peer, 16, 7, MPI_INT, MPI_SUM, window));
  CALL(MPI_Win_fence(MPI_MODE_NOSUCCEED, window));
  REQUIRE(in[3] == out[3]);
  CALL(MPI_Type_free(&strided));
}

static void locked(MPI_Win window) {
  MPI_Request requests[5];
  CALL(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, window));
  RMA_OUT(8, SIZED(MPI_Get_accumulate)(out, 2, MPI_INT, in, 2, MPI_INT, peer, 0, 2, MPI_INT, MPI_SUM, window));
  RMA_IN(12, SIZED(MPI_Get_accumulate)(NULL, 0, MPI_INT, in + 2, 3, MPI_INT, peer, 0, 3, MPI_INT, MPI_NO_OP, window));
  RMA_OUT(4, MPI_Fetch_and_op(out, in + 5, MPI_INT, peer, 4, MPI_SUM, window));
  RMA_IN(4, MPI_Fetch_and_op(NULL, in + 6, MPI_INT, peer, 4, MPI_NO_OP, window));
  RMA_OUT(4, MPI_Compare_and_swap(out, out + 1, in + 7, MPI_INT, peer, 5, window));
  CALL(MPI_Win_flush(peer, window));
  CALL(MPI_Win_flush_local(peer, window));
  CALL(MPI_Win_unlock(peer, window));
  CALL(MPI_Barrier(WORLD));

  CALL(MPI_Win_lock_all(0, window));
  RMA_OUT(4, SIZED(MPI_Rput)(out, 1, MPI_INT, peer, 0, 1, MPI_INT, window, &requests[0]));
  RMA_IN(8, SIZED(MPI_Rget)(in, 2, MPI_INT, peer, 1, 2, MPI_INT, window, &requests[1]));
  RMA_OUT(12, SIZED(MPI_Raccumulate)(out, 3, MPI_INT, peer, 3, 3, MPI_INT, MPI_SUM, window, &requests[2]));
  RMA_OUT(16, SIZED(MPI_Rget_accumulate)(out, 4, MPI_INT, in + 2, 4, MPI_INT, peer, 6, 4, MPI_INT, MPI_SUM, window, &requests[3]));
  RMA_IN(20, SIZED(MPI_Rget_accumulate)(out, 5, MPI_INT, in + 6, 5, MPI_INT, peer, 10, 5, MPI_INT, MPI_NO_OP, window, &requests[4]));
  CALL(MPI_Waitall(5, requests, MPI_STATUSES_IGNORE));
  CALL(MPI_Win_flush_local_all(window));
  CALL(MPI_Win_flush_all(window));
  CALL(MPI_Win_sync(window));
  CALL(MPI_Win_unlock_all(window));
  CALL(MPI_Barrier(WORLD));
}

static void posted(MPI_Win window) {
  MPI_Group everyone, other;
  CALL(MPI_Comm_group(WORLD, &everyone));
  CALL(MPI_Group_incl(everyone, 1, &peer, &other));
  for (int polling = 0; polling < 2; polling++) {
    CALL(MPI_Win_post(other, 0, window));
    CALL(MPI_Win_start(other, 0, window));
    RMA_OUT(24, SIZED(MPI_Put)(out, 6, MPI_INT, peer, 0, 6, MPI_INT, window));
    CALL(MPI_Win_complete(window));
    if (polling)
      for (int done = 0; !done;)
        CALL(MPI_Win_test(window, &done));
    else
      CALL(MPI_Win_wait(window));
  }
}

int main(void) {
  static int own[32];
  MPI_Win window;
  int *exposed;
  START(2);
  peer = 1 - rank;
  for (int i = 0; i < 32; i++)
    out[i] = 100 * rank + i;
  CALL(SIZED(MPI_Win_allocate)(sizeof own, sizeof(int), MPI_INFO_NULL, WORLD, &exposed, &window));
  fenced(window, exposed);
  locked(window);
  posted(window);
  CALL(MPI_Win_free(&window));
  CALL(SIZED(MPI_Win_allocate_shared)(sizeof own, sizeof(int), MPI_INFO_NULL, WORLD, &exposed, &window));
  CALL(MPI_Win_free(&window));
  CALL(SIZED(MPI_Win_create)(own, sizeof own, sizeof(int), MPI_INFO_NULL, WORLD, &window));
  CALL(MPI_Win_free(&window));
  CALL(MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window));
  CALL(MPI_Win_attach(window, own, sizeof own));
  CALL(MPI_Win_detach(window, own));
  CALL(MPI_Win_free(&window));
  FINISH();
}
