/* Works with recording off, and then on. */
#include "spin.h"
#include <vt_user.h>

KEPT void unseen(void) { SPIN(0.1); }
KEPT void seen(void) { SPIN(0.1); }

int main(void) {
  VT_OFF();
  unseen();
  VT_ON();
  seen();
}
