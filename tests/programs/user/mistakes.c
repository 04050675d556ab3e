/* Makes the mistake that its argument names three times, and then records a region properly. */
#include <stdio.h>
#include <string.h>
#include <vt_user.h>

#define MISTAKE(name) if (!strcmp(which, name))

static void make(const char *which) {
  unsigned count = VT_User_count_def__("count", NULL, VT_COUNT_TYPE_UNSIGNED, VT_COUNT_DEFGROUP);
  MISTAKE("stray") VT_User_end__("never\033[31m");
  MISTAKE("crossed") {
    VT_User_start__("a", NULL, 0);
    VT_User_start__("b", NULL, 0);
    VT_User_end__("a");
    VT_User_end__("b");
  }
  MISTAKE("null") {
    VT_User_start__(NULL, NULL, 0);
    VT_User_comment__(NULL);
    VT_User_end__(NULL);
  }
  MISTAKE("region-id") {
    VT_User_start2__(123456);
    VT_User_end2__(0);
  }
  MISTAKE("counter-id") VT_User_count_double_val__(-1, 1);
  MISTAKE("group-id") VT_User_count_def__("c", "", VT_COUNT_TYPE_SIGNED, 999);
  MISTAKE("marker-id") VT_User_marker__(VT_User_msg_comm_def__("no marker"), "kept");
  MISTAKE("comm-id") VT_User_msg_send__(999, 1, 1);
  MISTAKE("counter-type") VT_User_count_def__("c", "", 5, VT_COUNT_DEFGROUP);
  MISTAKE("marker-type") VT_User_marker_def__("m", 0);
  MISTAKE("value") {
    VT_User_count_signed_val__(count, -1);
    VT_User_count_double_val__(count, 2.5);
  }
  MISTAKE("off-twice") {
    VT_User_trace_off__();
    VT_User_trace_off__();
    VT_User_trace_on__();
  }
  MISTAKE("rewind") VT_User_rewind__();
}

int main(int argc, char **argv) {
  VT_User_start__("all", NULL, 0);
  for (int i = 0; i < 3; i++) make(argv[argc - 1]);
  VT_User_start__("later", NULL, 0);
  VT_User_end__("later");
  VT_User_end__("all");
  puts("ok");
  return 0;
}
