//! Numbers, strings and records as bytes.

use super::{frame, kind};

/// The 32-bit reference, rank or root that stands for none.
pub const UNDEFINED: u32 = u32::MAX;
/// The smallest chunk that readers take.
pub const MIN_CHUNK: usize = 256 << 10;
/// The largest.
pub const MAX_CHUNK: usize = 16 << 20;
/// The bytes of a [`chunk_header`].
pub const CHUNK_HEADER: usize = 18;
/// The second byte of a chunk, if its numbers have their lowest byte first.
pub const LITTLE_ENDIAN: u8 = 0x42;
/// The same for the highest byte first.
pub const BIG_ENDIAN: u8 = 0x23;

/// As a number's size: all its bits are set. As a record's length: eight bytes hold it.
const ESCAPE: u8 = 0xff;

/// What opens a chunk. Events count from 1; other files have 1 and 0.
pub fn chunk_header(first_event: u64, last_event: u64) -> [u8; CHUNK_HEADER] {
    let mut header = [0; CHUNK_HEADER];
    header[..2].copy_from_slice(&[frame::CHUNK, LITTLE_ENDIAN]);
    header[2..10].copy_from_slice(&first_event.to_le_bytes());
    header[10..].copy_from_slice(&last_event.to_le_bytes());
    header
}

/// The bytes that a number needs.
#[inline(always)]
pub fn significant_bytes(value: u64) -> usize {
    8 - value.leading_zeros() as usize / 8
}

/// Appends fields, lowest byte first.
pub struct Encoder<'a>(pub &'a mut Vec<u8>);

impl Encoder<'_> {
    /// A byte, which is also what most enumerations are.
    #[inline(always)]
    pub fn u8(&mut self, value: u8) -> &mut Self {
        self.0.push(value);
        self
    }

    /// A 32-bit number, reference or set of flags.
    #[inline(always)]
    pub fn u32(&mut self, value: u32) -> &mut Self {
        self.u64(if value == UNDEFINED { u64::MAX } else { value.into() })
    }

    /// A 64-bit number, a location, or the bits of a metric's value.
    #[inline(always)]
    pub fn u64(&mut self, value: u64) -> &mut Self {
        if value == u64::MAX { self.u8(ESCAPE) } else { self.i64(value as i64) }
    }

    /// A signed number.
    #[inline(always)]
    pub fn i64(&mut self, value: i64) -> &mut Self {
        let size = significant_bytes(value as u64);
        let end = self.0.len() + 1 + size;
        let mut bytes = [size as u8; 9];
        bytes[1..].copy_from_slice(&value.to_le_bytes());
        self.0.extend_from_slice(&bytes);
        self.0.truncate(end);
        self
    }

    /// Eight bytes, as of a timestamp.
    #[inline(always)]
    pub fn full(&mut self, value: u64) -> &mut Self {
        self.0.extend_from_slice(&value.to_le_bytes());
        self
    }

    /// A string. It cannot hold a zero byte, so that is written as `\0`.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.replace('\0', "\\0").as_bytes());
        self.u8(0)
    }

    /// A record with a length.
    #[inline(always)]
    pub fn record(&mut self, number: u8, fields: impl FnOnce(&mut Self)) {
        self.0.extend_from_slice(&[number, 0]);
        let start = self.0.len();
        fields(self);
        let length = self.0.len() - start;
        self.0[start - 1] = length.min(ESCAPE.into()) as u8;
        if length >= ESCAPE.into() {
            self.0.splice(start..start, (length as u64).to_le_bytes());
        }
    }
}

/// Takes fields from bytes. Each method gives `None` if they end early or make no sense.
#[derive(Clone, Copy)]
pub struct Decoder<'a> {
    /// What is left.
    pub bytes: &'a [u8],
    /// Whether numbers have their highest byte first.
    pub big_endian: bool,
}

impl<'a> Decoder<'a> {
    /// What follows the first two bytes of a chunk or an anchor file.
    pub fn of_chunk(bytes: &'a [u8]) -> Option<Self> {
        match bytes {
            [frame::CHUNK, order @ (LITTLE_ENDIAN | BIG_ENDIAN), bytes @ ..] => {
                Some(Self { bytes, big_endian: *order == BIG_ENDIAN })
            }
            _ => None,
        }
    }

    /// So many bytes.
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.bytes.split_off(..count)
    }

    /// A number of so many bytes, at most eight.
    #[inline(always)]
    pub fn fixed(&mut self, size: usize) -> Option<u64> {
        let bytes = self.take(size).filter(|_| size <= 8)?.iter();
        let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        Some(if self.big_endian { bytes.fold(0, append) } else { bytes.rev().fold(0, append) })
    }

    /// See [`Encoder::u8`].
    #[inline(always)]
    pub fn u8(&mut self) -> Option<u8> {
        self.bytes.split_off_first().copied()
    }

    /// See [`Encoder::u32`].
    #[inline(always)]
    pub fn u32(&mut self) -> Option<u32> {
        match self.u64()? {
            u64::MAX => Some(UNDEFINED),
            value => value.try_into().ok(),
        }
    }

    /// See [`Encoder::u64`].
    #[inline(always)]
    pub fn u64(&mut self) -> Option<u64> {
        match self.u8()? {
            ESCAPE => Some(u64::MAX),
            size => self.fixed(size.into()),
        }
    }

    /// See [`Encoder::i64`].
    #[inline(always)]
    pub fn i64(&mut self) -> Option<i64> {
        self.u64().map(|bits| bits as i64)
    }

    /// See [`Encoder::full`]. Doubles are stored so too, except as a metric's value.
    #[inline(always)]
    pub fn full(&mut self) -> Option<u64> {
        self.fixed(8)
    }

    /// A string, without its zero byte.
    pub fn text(&mut self) -> Option<&'a [u8]> {
        let length = self.bytes.iter().position(|&byte| byte == 0)?;
        self.take(length + 1).map(|text| &text[..length])
    }

    /// The bits of an attribute's or a property's value of this [`kind`], without sign extension.
    pub fn value(&mut self, kind: u8) -> Option<u64> {
        match kind {
            kind::UINT8 | kind::INT8 => self.fixed(1),
            kind::UINT16 | kind::INT16 => self.fixed(2),
            kind::FLOAT => self.fixed(4),
            kind::DOUBLE => self.fixed(8),
            kind::UINT64 | kind::INT64 | kind::LOCATION => self.u64(),
            _ => self.u32().map(u64::from),
        }
    }

    /// The fields of a record with a length, whose number was just taken.
    #[inline(always)]
    pub fn record(&mut self) -> Option<Self> {
        let length = match self.u8()? {
            ESCAPE => self.full()?.try_into().ok()?,
            length => length.into(),
        };
        Some(Self { bytes: self.take(length)?, ..*self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::otf2::encoding::Anchor;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// Numbers of every size, and those at its edges.
    fn number() -> impl Strategy<Value = u64> {
        (prop_oneof![any::<u64>(), Just(u64::MAX), Just(1 << 63)], 0..=64u32)
            .prop_map(|(bits, shift)| bits.checked_shr(shift).unwrap_or(0))
    }

    #[test]
    fn bytes_are_those_that_the_c_library_writes() {
        let mut bytes = Vec::new();
        Encoder(&mut bytes).u32(0).u32(0x1234).u32(UNDEFINED).u64(UNDEFINED.into()).i64(-2);
        let expected = [&[0, 2, 0x34, 0x12, 0xff, 4][..], &[0xff; 4], &[8, 0xfe], &[0xff; 7]];
        assert_eq!(bytes, expected.concat());
        assert_eq!(Decoder { bytes: &[2, 0x12, 0x34], big_endian: true }.u32(), Some(0x1234));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn records_read_back_and_no_part_of_one_does(
            fields in prop::collection::vec((number(), "[a\0é]{0,20}"), 0..12),
        ) {
            let mut bytes = Vec::new();
            Encoder(&mut bytes).record(7, |out| {
                for (bits, text) in &fields {
                    out.u8(*bits as u8).u32(*bits as u32).u64(*bits).i64(*bits as i64);
                    out.full(*bits).text(text);
                }
            });
            let of = |bytes| Decoder { bytes, big_endian: false };
            prop_assert!((1..bytes.len()).all(|end| of(&bytes[1..end]).record().is_none()));
            let mut from = of(&bytes[1..]).record().unwrap();
            for (bits, text) in fields {
                let numbers = (from.u8(), from.u32(), from.u64(), from.i64(), from.full());
                let (byte, half, signed) = (bits as u8, bits as u32, bits as i64);
                prop_assert_eq!(numbers, (Some(byte), Some(half), Some(bits), Some(signed), Some(bits)));
                prop_assert_eq!(from.text().unwrap(), text.replace('\0', "\\0").into_bytes());
            }
            prop_assert!(from.bytes.is_empty());
        }

        #[test]
        fn an_anchor_reads_back_and_a_spoiled_one_does_no_harm(
            (id, text, place, byte) in (number(), "[^\0]{0,9}", any::<usize>(), any::<u8>()),
        ) {
            let properties = vec![(text.clone(), "value".into())];
            let anchor = Anchor { id, locations: !id, creator: text, properties, ..Anchor::default() };
            let mut bytes = anchor.encode();
            prop_assert_eq!(Anchor::decode(&bytes), Some(anchor));
            let place = place % bytes.len();
            bytes[place] = byte;
            Anchor::decode(&bytes);
        }
    }
}
