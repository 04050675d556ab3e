//! Operands that are no single [`Access`]. Translated code stores what they depend on, in several
//! entries of the buffer, and they are taken apart at the drain.

use super::{Access, AccessKind};

/// A string of more bytes has ended in a fault, long before its count.
const LONGEST_STRING: usize = 1 << 40;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Form {
    /// `bits` adjacent bytes.
    Long,
    /// Those of the adjacent lanes whose `bits` are set.
    Masked,
    /// As many adjacent lanes as `bits` are set.
    Packed,
    /// The same as `Masked`, but each lane has a 32-bit index.
    Indexed32,
    /// Or one of 64 bits.
    Indexed64,
    /// Up to `bits` elements.
    String,
    /// The same, each after one that is read from `source`.
    TwoStrings,
}

impl Form {
    const ALL: [Self; 7] = {
        use Form::*;
        [Long, Masked, Packed, Indexed32, Indexed64, String, TwoStrings]
    };

    /// How many entries it takes.
    pub const fn entries(self) -> usize {
        match self {
            Self::Long | Self::Masked | Self::Packed => 2,
            Self::String | Self::TwoStrings => 4,
            Self::Indexed32 | Self::Indexed64 => 8,
        }
    }
}

/// What the instruction's encoding says.
#[derive(Clone, Copy)]
pub struct Shape {
    pub form: Form,
    pub lanes: u8,
    pub element_bytes: u8,
    pub scale: u8,
    /// Addresses and counts have 32 bits.
    pub is_narrow: bool,
}

impl Shape {
    pub fn encode(self) -> u32 {
        let last = self.scale | u8::from(self.is_narrow) << 7;
        u32::from_le_bytes([self.form as u8, self.lanes, self.element_bytes, last])
    }

    fn decode([form, lanes, element_bytes, last]: [u8; 4]) -> Option<Self> {
        let form = *Form::ALL.get(usize::from(form))?;
        Some(Self { form, lanes, element_bytes, scale: last & 0x7f, is_narrow: last >> 7 == 1 })
    }

    fn wrap(self, value: usize) -> usize {
        if self.is_narrow { value as u32 as usize } else { value }
    }
}

/// Where the parts lie, in bytes from the first entry's start.
pub mod offset {
    pub const SHAPE: usize = 12;
    pub const BITS: usize = 16;
    pub const INDICES: usize = 24;
    pub const SOURCE: usize = 24;
    /// 1 or -1.
    pub const DIRECTION: usize = 32;
    /// The repetitions that a comparison has left undone.
    pub const LEFT: usize = 40;
}

/// Collects accesses into slices of a useful length.
struct Batch<'a> {
    accesses: [Access; 512],
    length: usize,
    consume: &'a mut dyn FnMut(&[Access]),
    /// Of the compound's next piece.
    kind: AccessKind,
    counter: u32,
    starts_run: bool,
}

impl Batch<'_> {
    fn push(&mut self, access: Access) {
        if self.length == self.accesses.len() {
            (self.consume)(&self.accesses);
            self.length = 0;
        }
        self.accesses[self.length] = access;
        self.length += 1;
    }

    fn piece(&mut self, address: usize, bytes: usize) {
        let starts_run = core::mem::take(&mut self.starts_run);
        self.push(Access::new(address, bytes, self.kind, self.counter, starts_run));
    }

    fn range(&mut self, address: usize, bytes: usize) {
        for done in (0..bytes).step_by(Access::MAX_BYTES) {
            self.piece(address.wrapping_add(done), (bytes - done).min(Access::MAX_BYTES));
        }
    }

    /// Gives the entries that it takes.
    fn compound(&mut self, head: Access, entries: &[Access]) -> Option<usize> {
        // SAFETY: an access consists of integers, without padding.
        let raw: &[u8] =
            unsafe { core::slice::from_raw_parts(entries.as_ptr().cast(), size_of_val(entries)) };
        let half = |at: usize| raw.get(at..)?.first_chunk::<4>().copied();
        let word =
            |at: usize| raw.get(at..)?.first_chunk().map(|&bytes| usize::from_le_bytes(bytes));
        let (shape, bits) = (Shape::decode(half(offset::SHAPE)?)?, word(offset::BITS)?);
        let (address, element) = (head.address, usize::from(shape.element_bytes));
        let mut active = bits & usize::MAX.unbounded_shr(64u32.checked_sub(shape.lanes.into())?);
        (self.kind, self.counter, self.starts_run) =
            (head.kind(), head.counter(), head.starts_run());
        match shape.form {
            Form::Long => self.range(address, bits),
            Form::Packed => self.range(address, active.count_ones() as usize * element),
            Form::Masked => {
                while active != 0 {
                    let first = active.trailing_zeros();
                    let lanes = (active >> first).trailing_ones();
                    let start = address.wrapping_add(first as usize * element);
                    self.range(start, lanes as usize * element);
                    active &= usize::MAX.unbounded_shl(first + lanes);
                }
            }
            Form::Indexed32 | Form::Indexed64 => {
                for lane in (0..usize::from(shape.lanes)).filter(|lane| active >> lane & 1 == 1) {
                    let index = match shape.form {
                        Form::Indexed64 => word(offset::INDICES + 8 * lane)?,
                        _ => i32::from_le_bytes(half(offset::INDICES + 4 * lane)?) as usize,
                    };
                    let distance = index.wrapping_mul(shape.scale.into());
                    self.piece(shape.wrap(address.wrapping_add(distance)), element);
                }
            }
            Form::String | Form::TwoStrings => {
                let repetitions = shape.wrap(bits.wrapping_sub(word(offset::LEFT)?));
                let bytes = repetitions.checked_mul(element).filter(|&all| all <= LONGEST_STRING);
                let source = word(offset::SOURCE).filter(|_| shape.form == Form::TwoStrings);
                let downwards = word(offset::DIRECTION)? != 1;
                self.strings(source, address, bytes.unwrap_or(0), downwards.then_some(element));
            }
        }
        if self.starts_run {
            self.piece(address, 0);
        }
        Some(shape.form.entries())
    }

    /// `downwards` is the size of an element, if the first is the highest.
    fn strings(
        &mut self,
        source: Option<usize>,
        target: usize,
        bytes: usize,
        downwards: Option<usize>,
    ) {
        let kind = self.kind;
        for done in (0..bytes).step_by(Access::MAX_BYTES) {
            let length = (bytes - done).min(Access::MAX_BYTES);
            let distance = downwards.map_or(done, |element| element.wrapping_sub(done + length));
            if let Some(source) = source {
                self.kind = AccessKind::Read;
                self.piece(source.wrapping_add(distance), length);
                self.kind = kind;
            }
            self.piece(target.wrapping_add(distance), length);
        }
    }
}

/// Hands on a buffer's entries, with the compounds among them in pieces.
pub fn expand(mut entries: &[Access], consume: &mut dyn FnMut(&[Access])) {
    let (accesses, kind) = ([Access::default(); _], AccessKind::Read);
    let mut batch = Batch { accesses, length: 0, consume, kind, counter: 0, starts_run: false };
    while let Some(&head) = entries.first() {
        let taken = if let Some(head) = head.as_compound() {
            batch.compound(head, entries).unwrap_or(entries.len())
        } else {
            batch.push(head);
            1
        };
        entries = entries.get(taken..).unwrap_or_default();
    }
    (batch.consume)(&batch.accesses[..batch.length]);
}
