/* stages CALLS [kill]: within "all", six stages of CALLS calls of "call". Each stage but the last
 * ends a chunk of events. With a second argument, the process is then killed within "last". */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include <vt_user.h>

int main(int count, char **words) {
  VT_USER_START("all");
  for (int stage = 0; stage < 6; stage++) {
    VT_USER_START("stage");
    for (long call = atol(words[1]); call > 0; call--) {
      VT_USER_START("call");
      VT_USER_END("call");
    }
    VT_USER_END("stage");
    if (stage < 5) VT_BUFFER_FLUSH();
  }
  VT_USER_START("last");
  usleep(20000);
  if (count > 2) raise(SIGKILL);
  VT_USER_END("last");
  VT_USER_END("all");
  return 0;
}
