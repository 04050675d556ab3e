/* Counters of each type, markers, odd names, a pause, and messages between two threads. */
#define VTRACE 1
#include <pthread.h>
#include <vt_user.h>

static unsigned comm;

static void *receive(void *unused) {
  VT_MSG_RECV(comm, 7, 100);
  VT_MSG_SEND(comm, 8, 200);
  return unused;
}

int main(void) {
  unsigned group = VT_COUNT_GROUP_DEF("mine");
  VT_COUNT_SIGNED_VAL(VT_COUNT_DEF("signed", "K", VT_COUNT_TYPE_SIGNED, group), -1);
  VT_COUNT_UNSIGNED_VAL(VT_COUNT_DEF("unsigned", "B", VT_COUNT_TYPE_UNSIGNED, group), ~0ull);
  VT_COUNT_DOUBLE_VAL(VT_COUNT_DEF("double", "m", VT_COUNT_TYPE_DOUBLE, group), 0.1);
  VT_COUNT_FLOAT_VAL(VT_COUNT_DEF("float", "s", VT_COUNT_TYPE_FLOAT, group), 2.5f);

  VT_MARKER(VT_MARKER_DEF("diverged", VT_MARKER_TYPE_ERROR), "at \"step\" 3");
  VT_COMMENT("=1+1, \xff");
  VT_USER_START("=a,\"b\"\n\xff");
  VT_USER_END("=a,\"b\"\n\xff");
  VT_OFF();
  VT_ON();

  pthread_t thread;
  comm = VT_MSG_COMM_DEF("queue");
  VT_MSG_SEND(comm, 7, 100);
  pthread_create(&thread, 0, receive, 0);
  pthread_join(thread, 0);
  VT_MSG_RECV(comm, 8, 200);
  VT_MSG_SEND(comm, 9, 300);
  return 0;
}
