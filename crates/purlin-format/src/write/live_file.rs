//! The live file: a shared mapping that grows by segments, so that no record ever moves.
#![allow(unsafe_code)]

use super::cell::{Cell, TotalsCells, Words, store_checked};
use super::events::{EventBuffer, EventFile};
use super::scratch::Folder;
use crate::chunk::ChunkHeader;
use crate::codec::Encoder;
use crate::directory::{EVENTS, LIVE, image_stem};
use crate::live::{Ending, Framing, buffer, header};
use crate::records::{Bucket, Buffer, ClockReading, Image, Record};
use crate::system;
use alloc::vec::Vec;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Release;
use core::{ptr, slice};
use rustix::fd::OwnedFd;
use rustix::fs::{FallocateFlags, OFlags};
use rustix::io::{Errno, Result, retry_on_intr};
use rustix::mm::{Advice, MapFlags, MsyncFlags, ProtFlags};
use xxhash_rust::xxh3::xxh3_64;

/// How file systems refuse a shared mapping. [`LiveFile::create_in_scratch`] gets around that.
pub const UNMAPPABLE: [Errno; 4] = [Errno::NODEV, Errno::INVAL, Errno::NOSYS, Errno::OPNOTSUPP];

/// Segments are multiples of this, which every page size divides.
const GRANULE: usize = if cfg!(target_arch = "x86_64") { 16 << 10 } else { 64 << 10 };
const PAGE: usize = if cfg!(target_arch = "x86_64") { 4 << 10 } else { GRANULE };
/// Each segment is a quarter of the file so far, within these bounds, to keep mappings few.
const MAX_SEGMENT: usize = 64 << 20;
/// Written pages are given back to the page cache after this many bytes of records.
const RESIDENT_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
struct Segment {
    address: usize,
    bytes: usize,
}

/// The fixed words at the start of a live file. Setting them takes no lock.
#[derive(Clone, Copy)]
pub struct Header {
    pub(super) words: Words,
    pulse: Cell<5>,
    pause: Cell<3>,
}

impl Header {
    /// Says how the process is about to end.
    pub fn set_ending(&self, ending: Ending) {
        let value = [ending.to_word(), system::monotonic(), system::wall()];
        store_checked(&self.words[header::OWN_ENDING..], &value);
    }

    /// Says that nothing is recorded after `ticks`.
    pub fn set_profile_failure(&self, error: Errno, ticks: u64) {
        store_checked(
            &self.words[header::PROFILE_FAILURE..],
            &[error.raw_os_error() as u64, ticks],
        );
    }

    /// Says that no event is kept after `ticks`.
    pub fn set_trace_failure(&self, error: Errno, ticks: u64) {
        store_checked(&self.words[header::TRACE_FAILURE..], &[error.raw_os_error() as u64, ticks]);
    }

    /// Sets the newest clock reading and the peak resident size. One thread at a time.
    pub fn set_pulse(&self, now: ClockReading, peak_bytes: u64) {
        self.pulse.update(|[serial, .., peak]| {
            [serial + 1, now.ticks, now.monotonic, now.wall, peak.max(peak_bytes)]
        });
    }

    /// Sets the length of the pauses so far, and the start of the current one. One thread at a time.
    pub fn set_pauses(&self, ended_ticks: u64, since: Option<u64>) {
        self.pause.update(|[serial, ..]| [serial + 1, ended_ticks, since.unwrap_or(0)]);
    }
}

/// A process image's live file. Its mappings last until the process ends.
pub struct LiveFile {
    path: Vec<u8>,
    header: Header,
    segments: Vec<Segment>,
    file_bytes: usize,
    /// The bytes of the last segment that records take.
    used: usize,
    unreleased_bytes: usize,
    records: u32,
}

impl LiveFile {
    /// Creates the image's live file in a claimed directory, and names its events file.
    pub fn create(directory: &[u8], image: &Image) -> Result<(Self, EventFile)> {
        let mut number = 0;
        loop {
            let stem = image_stem(directory, image.pid, number);
            let [live, events] = [LIVE, EVENTS].map(|end| [&stem, end.as_bytes()].concat());
            match Self::create_at(live, image) {
                Err(Errno::EXIST) => number += 1,
                result => return Ok((result?, EventFile::new(events))),
            }
        }
    }

    /// The same with the files in the directory `scratch`, until they are [`super::collect`]ed.
    pub fn create_in_scratch(
        directory: &[u8],
        scratch: &[u8],
        image: &Image,
    ) -> Result<(Self, EventFile)> {
        let folder = Folder::create(scratch)?;
        let link = |number| {
            let link = [&image_stem(directory, image.pid, number), LIVE.as_bytes()].concat();
            rustix::fs::symlink(folder.file(LIVE), link)
        };
        let created = Self::create_at(folder.file(LIVE), image).and_then(|live| {
            (0..).map(link).find(|&linked| linked != Err(Errno::EXIST)).transpose()?;
            Ok((live, EventFile::new(folder.file(EVENTS))))
        });
        created.inspect_err(|_| folder.remove())
    }

    pub(super) fn create_at(mut path: Vec<u8>, image: &Image) -> Result<Self> {
        let file = system::open(&path, OFlags::RDWR | OFlags::CREATE | OFlags::EXCL)?;
        let first =
            map(&file, 0, GRANULE).inspect_err(|error| match UNMAPPABLE.contains(error) {
                true => _ = rustix::fs::unlink(&path[..]),
                // An empty file takes no room, and tells readers that a process is missing.
                false => _ = rustix::fs::ftruncate(&file, 0),
            })?;
        // SAFETY: the segment is mapped for good, aligned, and longer than the header, whose
        // words are never handed out in another form.
        let words =
            unsafe { slice::from_raw_parts(first.address as *const AtomicU64, header::WORDS) };
        let identity = [image.parent_pid.into(), image.started, xxh3_64(&image.boot_id)];
        store_checked(&words[header::IDENTITY..], &identity);
        words[header::VERSION].store(crate::VERSION.into(), Release);
        words[0].store(header::MAGIC, Release);
        let pulse = Cell::new(&words[header::PULSE..]).ok_or(Errno::INVAL)?;
        let pause = Cell::new(&words[header::PAUSE..]).ok_or(Errno::INVAL)?;

        path.push(0);
        let mut segments = Vec::with_capacity(64);
        segments.push(first);
        let mut live = Self {
            path,
            header: Header { words, pulse, pause },
            segments,
            file_bytes: GRANULE,
            used: 8 * header::WORDS,
            unreleased_bytes: 0,
            records: 0,
        };
        live.append(image, 0)?;
        Ok(live)
    }

    /// The header.
    pub fn header(&self) -> Header {
        self.header
    }

    /// Appends a record, and gives its changing words, all zero.
    pub fn append<R: Record>(&mut self, record: &R, changing_words: usize) -> Result<Words> {
        let changing = self.append_raw(record, changing_words)?;
        // SAFETY: these words are mapped for good, aligned, and belong to this record alone.
        Ok(unsafe { slice::from_raw_parts(changing.cast(), changing_words) })
    }

    /// Appends a record whose changing part is one cell.
    pub fn append_cell<R: Record, const N: usize>(&mut self, record: &R) -> Result<Cell<N>> {
        Cell::new(self.append(record, Cell::<N>::WORDS)?).ok_or(Errno::INVAL)
    }

    /// Appends a bucket without calls.
    pub fn append_bucket(&mut self, bucket: &Bucket) -> Result<TotalsCells> {
        TotalsCells::new(self.append(bucket, TotalsCells::WORDS)?).ok_or(Errno::INVAL)
    }

    /// Appends an idle event buffer for chunks of up to `capacity` bytes of events.
    pub fn append_buffer(&mut self, capacity: u32) -> Result<EventBuffer> {
        let chunk_bytes = ChunkHeader::BYTES + capacity as usize;
        let changing =
            self.append_raw(&Buffer { capacity }, buffer::WORDS + chunk_bytes.div_ceil(8))?;
        // SAFETY: the two parts are disjoint, lie within the record, which is mapped for good,
        // and are handed out only here.
        let (words, chunk) = unsafe {
            let chunk = changing.add(buffer::WORDS).cast();
            (&*changing.cast(), slice::from_raw_parts_mut(chunk, chunk_bytes))
        };
        EventBuffer::new(words, chunk).ok_or(Errno::INVAL)
    }

    /// Appends a record whose changing part is whole pages, and maps those at `address` too.
    ///
    /// # Safety
    /// The `bytes` at `address` must be the caller's own pages, which this replaces.
    pub unsafe fn append_pages<R: Record>(
        &mut self,
        record: &R,
        address: usize,
        bytes: usize,
    ) -> Result<()> {
        let mut measure = Encoder::new(&mut []);
        record.put(&mut measure);
        let head = 16 + measure.length().next_multiple_of(8);
        // Makes sure of one segment, then gives back all but the zeros that align the pages.
        let start = self.reserve(PAGE + head + bytes)? as usize;
        let padding = (start + head).next_multiple_of(PAGE) - (start + head);
        self.used -= PAGE + head + bytes - padding;
        self.append_raw(record, bytes / 8)?;

        let free = self.segments.last().map_or(0, |last| last.bytes - self.used);
        let offset = (self.file_bytes - free - bytes) as u64;
        let file = system::open(&self.path, OFlags::RDWR)?;
        let (protection, flags) =
            (ProtFlags::READ | ProtFlags::WRITE, MapFlags::SHARED | MapFlags::FIXED);
        // SAFETY: the caller vouches for the range.
        unsafe { rustix::mm::mmap(address as _, bytes, protection, flags, &file, offset) }.map(drop)
    }

    fn append_raw<R: Record>(&mut self, record: &R, changing_words: usize) -> Result<*mut u64> {
        let mut measure = Encoder::new(&mut []);
        record.put(&mut measure);
        let framing = Framing { tag: R::TAG, field_bytes: measure.length(), changing_words };
        if framing.field_bytes.max(changing_words) > Framing::MAX_LENGTH {
            return Err(Errno::FBIG);
        }
        let start = self.reserve(8 * framing.words())?;
        // SAFETY: `reserve` gave fresh, aligned, mapped room for the whole record.
        let (framing_words, fields, changing) = unsafe {
            (
                &*start.cast::<[AtomicU64; 2]>(),
                slice::from_raw_parts_mut(start.add(2).cast(), framing.field_bytes),
                start.add(framing.changing_start()),
            )
        };
        record.put(&mut Encoder::new(fields));
        framing_words[1].store(framing.seal(self.records, fields), Release);
        framing_words[0].store(framing.to_word(), Release);
        self.records += 1;
        store_checked(&self.header.words[header::RECORDS..], &[self.records.into()]);
        Ok(changing)
    }

    fn reserve(&mut self, bytes: usize) -> Result<*mut u64> {
        if self.unreleased_bytes > RESIDENT_BYTES {
            self.release_pages();
        }
        let segment = match self.segments.last() {
            Some(&last) if last.bytes - self.used >= bytes => last,
            _ => {
                let size =
                    (self.file_bytes / 4).min(MAX_SEGMENT).max(bytes).next_multiple_of(GRANULE);
                let segment = map(&system::open(&self.path, OFlags::RDWR)?, self.file_bytes, size)?;
                self.segments.push(segment);
                self.file_bytes += size;
                self.used = 0;
                segment
            }
        };
        let start = segment.address + self.used;
        self.used += bytes;
        self.unreleased_bytes += bytes.min(4096);
        Ok(start as *mut u64)
    }

    /// Keeps the resident size bounded however many records there are. Pages in use come back.
    fn release_pages(&mut self) {
        self.unreleased_bytes = 0;
        for segment in &self.segments {
            // SAFETY: on a shared file mapping this drops no data.
            _ = unsafe {
                rustix::mm::madvise(segment.address as _, segment.bytes, Advice::LinuxDontNeed)
            };
        }
    }

    /// Writes the file out, so that other hosts see it.
    pub fn sync(&self) {
        for segment in &self.segments {
            // SAFETY: the range is one of our mappings, and its contents do not change.
            _ = unsafe { rustix::mm::msync(segment.address as _, segment.bytes, MsyncFlags::SYNC) };
        }
    }

    /// Gives the mappings back.
    ///
    /// # Safety
    /// Nothing that this file has handed out may be used again.
    pub(super) unsafe fn unmap(self) {
        for segment in &self.segments {
            // SAFETY: the range is one of our mappings, and the caller vouches that it is unused.
            _ = unsafe { rustix::mm::munmap(segment.address as _, segment.bytes) };
        }
    }

    /// In a forked child: puts private zeros in the file's place, so that a call that was under
    /// way at the fork can finish without touching the parent's data.
    pub fn detach(&self) {
        let (protection, flags) =
            (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::FIXED);
        for segment in &self.segments {
            // SAFETY: it replaces only our own mapping, and any bytes are valid there.
            _ = unsafe {
                rustix::mm::mmap_anonymous(segment.address as _, segment.bytes, protection, flags)
            };
        }
    }
}

/// Maps a new part of the file. Its blocks are reserved first: else a full disk becomes SIGBUS.
fn map(file: &OwnedFd, offset: usize, bytes: usize) -> Result<Segment> {
    let (start, end) = (offset as u64, (offset + bytes) as u64);
    system::check_size_limit(end)?;
    match retry_on_intr(|| {
        rustix::fs::fallocate(file, FallocateFlags::empty(), start, bytes as u64)
    }) {
        Err(Errno::OPNOTSUPP | Errno::NOSYS) => {
            static ZEROS: [u8; GRANULE] = [0; GRANULE];
            (start..end).step_by(GRANULE).try_for_each(|at| system::write_at(file, &ZEROS, at))?;
            // A network file system reports a lack of room only when the data is sent.
            rustix::fs::fdatasync(file)?;
        }
        result => result?,
    }
    let protection = ProtFlags::READ | ProtFlags::WRITE;
    // SAFETY: the kernel picks an address that is not in use.
    let address = unsafe {
        rustix::mm::mmap(ptr::null_mut(), bytes, protection, MapFlags::SHARED, file, start)
    }?;
    Ok(Segment { address: address as usize, bytes })
}
