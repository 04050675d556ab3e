! VampirTrace kept its message macros apart. Here they are in one file.
#include "vt_user.inc"
