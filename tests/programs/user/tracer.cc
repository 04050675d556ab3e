// VT_TRACER by name and by id, with and without a semicolon, and left by an exception.
#include <stdexcept>
#include <string>
#include <vt_user.h>

static void fail(int i) {
  VT_TRACER((std::string("fail ") + "late").c_str());
  if (i % 2) throw std::runtime_error("odd");
}

int main() {
  unsigned id = VT_USER_DEF("by id", NULL, NULL, 0);
  VT_TRACER("whole")
  for (int i = 0; i < 4; i++) {
    try {
      VT_TRACER(id);
      VT_TRACER("second");
      fail(i);
    } catch (const std::exception &) {
    }
  }
  VT_TRACER("after");
  (void)id;
}
