C     Fixed form, as for VampirTrace 5.11. Build with -DVTRACE_5_11.
#include "vt_user.inc"
#include "vt_user_message.inc"
      PROGRAM FIXED
      INTEGER I, ID, OLD
      VT_USER_DEF('by id', ID)
C     What an object that was compiled against 5.11 calls.
      CALL DEFOLD(OLD)
      VT_USER_START('loop')
      DO 10 I = 1, 3
        VT_USER_START_ID(ID)
        VT_USER_START_ID(OLD)
        VT_USER_END_ID(OLD)
        VT_USER_END_ID(ID)
   10 CONTINUE
      VT_USER_END('loop')
      END

      SUBROUTINE DEFOLD(ID)
      INTEGER ID
#ifdef VTRACE
C     gfortran would refuse one name with two argument lists.
      CALL VT_User_def___('old', 'old.f', 7, ID)
#endif
      END
