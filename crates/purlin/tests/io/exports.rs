//! The symbols that `--io` needs exported.

use crate::support::{Scratch, require_program};
use crate::words;

pub const EXPORTS: &str = "\
    _IO_getc _IO_putc __dprintf_chk __fgets_chk __fgets_unlocked_chk __fprintf_chk __fread_chk \
    __fread_unlocked_chk __getdelim __isoc23_fscanf __isoc23_scanf __isoc23_vfscanf \
    __isoc23_vscanf __isoc99_fscanf __isoc99_scanf __isoc99_vfscanf __isoc99_vscanf __open64_2 \
    __open_2 __openat64_2 __openat_2 __overflow __pread64_chk __pread_chk __printf_chk __read_chk \
    __uflow __vdprintf_chk __vfprintf_chk __vprintf_chk aio_return aio_return64 close \
    copy_file_range creat creat64 dprintf dup dup2 dup3 fclose fdatasync fdopen fflush \
    fflush_unlocked fgetc fgetc_unlocked fgets fgets_unlocked fopen fopen64 fprintf fputc \
    fputc_unlocked fputs fputs_unlocked fread fread_unlocked freopen freopen64 fscanf fseek fseeko \
    fseeko64 fsetpos fsetpos64 fsync ftruncate ftruncate64 fwrite fwrite_unlocked getc \
    getc_unlocked getchar getchar_unlocked getdelim getline lseek lseek64 mkostemp mkostemp64 \
    mkostemps mkostemps64 mkstemp mkstemp64 mkstemps mkstemps64 open open64 openat openat64 pread \
    pread64 preadv preadv2 preadv64 preadv64v2 printf putc putc_unlocked putchar putchar_unlocked \
    puts pwrite pwrite64 pwritev pwritev2 pwritev64 pwritev64v2 read readv rewind scanf sendfile \
    sendfile64 splice sync_file_range syncfs tmpfile tmpfile64 ungetc vdprintf vfprintf vfscanf \
    vprintf vscanf write writev";

/// It would call its own export, and be recorded as the program.
#[test]
fn the_runtime_calls_none_of_them_by_name() {
    let scratch = Scratch::new();
    let readelf = require_program("readelf", "binutils");
    let listing = scratch.job(words![readelf, "-rW", scratch.runtime_library()]).succeed().stdout;
    let symbols = listing.split_whitespace().map(|word| word.split('@').next().unwrap());
    let symbols: Vec<_> = symbols.collect();
    assert!(symbols.contains(&"dlsym"));
    let used: Vec<_> = EXPORTS.split(' ').filter(|name| symbols.contains(name)).collect();
    assert!(used.is_empty(), "{used:?}");
}
