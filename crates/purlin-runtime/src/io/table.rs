//! Every recorded function, once. Numbers are the places of arguments, from 0.

use super::amount::Amount::{self, *};
use super::entry::{Slot, Substitute};

/// The file that a call is about.
#[derive(Clone, Copy)]
pub enum Subject {
    /// It has none before the call.
    Nothing,
    Descriptor(u8),
    Stream(u8),
    Stdin,
    Stdout,
    /// The descriptor in an `aiocb`.
    Request(u8),
}

/// What a call does.
#[derive(Clone, Copy)]
pub enum Effect {
    /// Returns a new descriptor.
    Open,
    /// Returns a new stream, and closes the subject if there is one.
    OpenStream,
    /// Returns a stream on the subject.
    Wrap,
    /// Returns a copy of the subject.
    Duplicate,
    Close,
    Read(Amount),
    Write(Amount),
    /// Moves bytes from the subject to another descriptor.
    Copy {
        to: u8,
        count: u8,
    },
    /// Gives the result of an asynchronous read or write.
    Finish,
    /// Pushes a byte back.
    Unread,
    Seek,
    /// A seek without a result.
    Rewind,
    Flush,
    Sync,
    Truncate,
}

/// A function, with those of its other names that take their arguments in the same places.
pub struct Function {
    /// The region's name.
    pub name: &'static str,
    pub subject: Subject,
    pub effect: Effect,
    pub symbols: &'static [&'static Slot],
}

/// `symbol(N) as other` has N fixed arguments, and is made through `other`, which takes the rest
/// as a `va_list`. `symbol since N or substitute` came with version 2.N of the C library.
macro_rules! functions {
    ($($name:ident: $subject:expr, $effect:expr =>
        $($symbol:ident $(($fixed:literal) as $listed:ident)?
            $(since $minor:literal or $substitute:expr)?),+;)*
    ) => {
        pub static FUNCTIONS: &[&Function] = &[$({
            static FUNCTION: Function = Function {
                name: stringify!($name),
                subject: $subject,
                effect: $effect,
                symbols: &[$({
                    static SLOT: Slot = Slot::new(concat!(stringify!($symbol), "\0"), &FUNCTION)
                        $(.variadic($fixed, concat!(stringify!($listed), "\0")))?
                        $(.since($minor, $substitute))?;
                    crate::arch::jumping_entry_point!($symbol, SLOT);
                    &SLOT
                }),+],
            };
            &FUNCTION
        }),*];
    };
}

use Effect::*;
use Subject::*;
use Substitute::{AioReturn, C99, CopyFileRange, Preadv2, Pwritev2};

functions! {
    open: Nothing, Open => open, open64, __open_2, __open64_2;
    openat: Nothing, Open => openat, openat64, __openat_2, __openat64_2;
    creat: Nothing, Open => creat, creat64;
    mkstemp: Nothing, Open => mkstemp, mkstemp64, mkostemp, mkostemp64,
        mkstemps, mkstemps64, mkostemps, mkostemps64;
    close: Descriptor(0), Close => close;
    dup: Descriptor(0), Duplicate => dup;
    dup2: Descriptor(0), Duplicate => dup2;
    dup3: Descriptor(0), Duplicate => dup3;

    read: Descriptor(0), Read(Counted(2)) => read, __read_chk;
    pread: Descriptor(0), Read(Counted(2)) => pread, pread64, __pread_chk, __pread64_chk;
    readv: Descriptor(0), Read(Vectored) => readv;
    preadv: Descriptor(0), Read(Vectored) => preadv, preadv64;
    preadv2: Descriptor(0), Read(Vectored) =>
        preadv2 since 26 or Preadv2, preadv64v2 since 26 or Preadv2;
    write: Descriptor(0), Write(Counted(2)) => write;
    pwrite: Descriptor(0), Write(Counted(2)) => pwrite, pwrite64;
    writev: Descriptor(0), Write(Vectored) => writev;
    pwritev: Descriptor(0), Write(Vectored) => pwritev, pwritev64;
    pwritev2: Descriptor(0), Write(Vectored) =>
        pwritev2 since 26 or Pwritev2, pwritev64v2 since 26 or Pwritev2;
    dprintf: Descriptor(0), Write(Printed) =>
        dprintf(2) as vdprintf, __dprintf_chk(3) as __vdprintf_chk;
    vdprintf: Descriptor(0), Write(Printed) => vdprintf, __vdprintf_chk;
    sendfile: Descriptor(1), Copy { to: 0, count: 3 } => sendfile, sendfile64;
    splice: Descriptor(0), Copy { to: 2, count: 4 } => splice;
    copy_file_range: Descriptor(0), Copy { to: 2, count: 4 } =>
        copy_file_range since 27 or CopyFileRange;
    aio_return: Request(0), Finish =>
        aio_return since 34 or AioReturn, aio_return64 since 34 or AioReturn;

    lseek: Descriptor(0), Seek => lseek, lseek64;
    fsync: Descriptor(0), Sync => fsync;
    fdatasync: Descriptor(0), Sync => fdatasync;
    sync_file_range: Descriptor(0), Sync => sync_file_range;
    syncfs: Descriptor(0), Sync => syncfs;
    ftruncate: Descriptor(0), Truncate => ftruncate, ftruncate64;

    fopen: Nothing, OpenStream => fopen, fopen64;
    tmpfile: Nothing, OpenStream => tmpfile, tmpfile64;
    freopen: Stream(2), OpenStream => freopen, freopen64;
    fdopen: Descriptor(0), Wrap => fdopen;
    fclose: Stream(0), Close => fclose;
    fflush: Stream(0), Flush => fflush, fflush_unlocked;
    fseek: Stream(0), Seek => fseek, fseeko, fseeko64;
    fsetpos: Stream(0), Seek => fsetpos, fsetpos64;
    rewind: Stream(0), Rewind => rewind;

    fread: Stream(3), Read(Items(1)) => fread, fread_unlocked;
    fread: Stream(4), Read(Items(2)) => __fread_chk, __fread_unlocked_chk;
    fgets: Stream(2), Read(Line) => fgets, fgets_unlocked;
    fgets: Stream(3), Read(Line) => __fgets_chk, __fgets_unlocked_chk;
    getline: Stream(2), Read(Delimited) => getline;
    getdelim: Stream(3), Read(Delimited) => getdelim, __getdelim;
    fgetc: Stream(0), Read(Character) => fgetc, fgetc_unlocked;
    getc: Stream(0), Read(Character) => getc, getc_unlocked, _IO_getc, __uflow;
    getchar: Stdin, Read(Character) => getchar, getchar_unlocked;
    ungetc: Stream(1), Unread => ungetc;
    fscanf: Stream(0), Read(Scanned) => fscanf(2) as vfscanf,
        __isoc99_fscanf(2) as __isoc99_vfscanf,
        __isoc23_fscanf(2) as __isoc23_vfscanf since 38 or C99;
    scanf: Stdin, Read(Scanned) => scanf(1) as vscanf,
        __isoc99_scanf(1) as __isoc99_vscanf,
        __isoc23_scanf(1) as __isoc23_vscanf since 38 or C99;
    vfscanf: Stream(0), Read(Scanned) =>
        vfscanf, __isoc99_vfscanf, __isoc23_vfscanf since 38 or C99;
    vscanf: Stdin, Read(Scanned) => vscanf, __isoc99_vscanf, __isoc23_vscanf since 38 or C99;

    fwrite: Stream(3), Write(Items(1)) => fwrite, fwrite_unlocked;
    fputs: Stream(1), Write(Text { newline: false }) => fputs, fputs_unlocked;
    puts: Stdout, Write(Text { newline: true }) => puts;
    fputc: Stream(1), Write(Character) => fputc, fputc_unlocked;
    putc: Stream(1), Write(Character) => putc, putc_unlocked, _IO_putc;
    putc: Stream(0), Write(Overflowing) => __overflow;
    putchar: Stdout, Write(Character) => putchar, putchar_unlocked;
    fprintf: Stream(0), Write(Printed) =>
        fprintf(2) as vfprintf, __fprintf_chk(3) as __vfprintf_chk;
    printf: Stdout, Write(Printed) => printf(1) as vprintf, __printf_chk(2) as __vprintf_chk;
    vfprintf: Stream(0), Write(Printed) => vfprintf, __vfprintf_chk;
    vprintf: Stdout, Write(Printed) => vprintf, __vprintf_chk;
}
