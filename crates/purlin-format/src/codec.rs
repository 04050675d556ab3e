//! Fields as bytes. Numbers are LEB128; texts and lists start with their length.
//!
//! A record may gain fields at its end: an older reader ignores them, and a newer one
//! reads absent fields as zero or empty.

use alloc::borrow::Cow;
use alloc::vec::Vec;

/// Writes fields into a slice. Past its end it only counts, so an empty slice measures.
pub struct Encoder<'a> {
    bytes: &'a mut [u8],
    length: usize,
}

impl<'a> Encoder<'a> {
    /// Starts at the beginning of `bytes`.
    #[inline(always)]
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self { bytes, length: 0 }
    }

    /// The bytes that the fields so far take, whether or not they fitted.
    #[inline(always)]
    pub fn length(&self) -> usize {
        self.length
    }

    /// Appends one byte.
    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        if let Some(slot) = self.bytes.get_mut(self.length) {
            *slot = byte;
        }
        self.length += 1;
    }

    /// Appends a number.
    #[inline(always)]
    pub fn number(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.byte(value as u8 | 0x80);
            value >>= 7;
        }
        self.byte(value as u8);
    }

    /// Appends `fields`, preceded by their length.
    #[inline(always)]
    pub fn sized(&mut self, fields: &impl Field) {
        let start = self.length;
        self.byte(0);
        fields.put(self);
        let size = self.length - start - 1;
        if size >= 0x80 {
            self.length = start;
            self.number(size as u64);
            fields.put(self);
        } else if let Some(slot) = self.bytes.get_mut(start) {
            *slot = size as u8;
        }
    }
}

/// Reads fields from a slice. Every method gives `None` on malformed input.
#[derive(Clone)]
pub struct Decoder<'a>(&'a [u8]);

impl<'a> Decoder<'a> {
    /// Starts at the beginning of `bytes`.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The number of unread bytes.
    #[inline]
    pub fn remaining(&self) -> usize {
        self.0.len()
    }

    /// Reads one byte.
    #[inline]
    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    /// Reads a number.
    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        let mut byte = self.byte()?;
        let (mut value, mut shift) = (u64::from(byte & 0x7f), 0);
        while byte >= 0x80 {
            (byte, shift) = (self.byte()?, shift + 7);
            if shift == 63 && byte > 1 {
                return None;
            }
            value |= u64::from(byte & 0x7f) << shift;
        }
        Some(value)
    }

    /// Reads a length, and then that many bytes.
    #[inline(always)]
    pub fn sized(&mut self) -> Option<&'a [u8]> {
        let size = usize::try_from(self.number()?).ok()?;
        self.0.split_off(..size)
    }
}

/// A value with an encoding.
pub trait Field: Sized {
    /// Appends the value.
    fn put(&self, encoder: &mut Encoder);
    /// Reads a value.
    fn get(decoder: &mut Decoder) -> Option<Self>;
}

impl Field for u64 {
    #[inline(always)]
    fn put(&self, encoder: &mut Encoder) {
        encoder.number(*self);
    }
    #[inline(always)]
    fn get(decoder: &mut Decoder) -> Option<Self> {
        decoder.number()
    }
}

impl Field for u32 {
    #[inline(always)]
    fn put(&self, encoder: &mut Encoder) {
        encoder.number(u64::from(*self));
    }
    #[inline(always)]
    fn get(decoder: &mut Decoder) -> Option<Self> {
        decoder.number()?.try_into().ok()
    }
}

/// Zigzag: the sign is the lowest bit.
impl Field for i64 {
    fn put(&self, encoder: &mut Encoder) {
        encoder.number(((self << 1) ^ (self >> 63)) as u64);
    }
    fn get(decoder: &mut Decoder) -> Option<Self> {
        let value = decoder.number()?;
        Some((value >> 1) as i64 ^ -((value & 1) as i64))
    }
}

impl Field for bool {
    #[inline(always)]
    fn put(&self, encoder: &mut Encoder) {
        encoder.byte(u8::from(*self));
    }
    fn get(decoder: &mut Decoder) -> Option<Self> {
        Some(decoder.number()? != 0)
    }
}

/// Zero for `None`, else the number plus one.
impl Field for Option<u32> {
    #[inline(always)]
    fn put(&self, encoder: &mut Encoder) {
        encoder.number(self.map_or(0, |value| u64::from(value) + 1));
    }
    #[inline(always)]
    fn get(decoder: &mut Decoder) -> Option<Self> {
        match decoder.number()?.checked_sub(1) {
            Some(value) => value.try_into().ok().map(Some),
            None => Some(None),
        }
    }
}

/// Bytes as the program or the kernel gave them: not always UTF-8.
pub type Text<'a> = Cow<'a, [u8]>;

impl Field for u8 {
    fn put(&self, encoder: &mut Encoder) {
        encoder.byte(*self);
    }
    fn get(decoder: &mut Decoder) -> Option<Self> {
        decoder.byte()
    }
}

/// The writer borrows a list and the reader owns it.
impl<T: Field + Clone> Field for Cow<'_, [T]> {
    fn put(&self, encoder: &mut Encoder) {
        encoder.number(self.len() as u64);
        self.iter().for_each(|item| item.put(encoder));
    }
    fn get(decoder: &mut Decoder) -> Option<Self> {
        let count = decoder.number()?;
        // Every item takes a byte, which bounds what a wrong count can allocate.
        if count > decoder.remaining() as u64 {
            return None;
        }
        let items: Option<Vec<T>> = (0..count).map(|_| T::get(decoder)).collect();
        items.map(Cow::Owned)
    }
}

/// Declares a struct that is encoded as its fields in order.
macro_rules! fields {
    ($(#[$meta:meta])* pub struct $name:ident $(<$life:lifetime>)? {
        $($(#[$field_meta:meta])* pub $field:ident: $kind:ty,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name $(<$life>)? { $($(#[$field_meta])* pub $field: $kind,)* }

        impl $(<$life>)? $crate::codec::Field for $name $(<$life>)? {
            #[inline(always)]
            fn put(&self, encoder: &mut $crate::codec::Encoder) {
                $($crate::codec::Field::put(&self.$field, encoder);)*
            }
            #[inline(always)]
            fn get(decoder: &mut $crate::codec::Decoder) -> Option<Self> {
                Some(Self { $($field: match decoder.remaining() {
                    0 => Default::default(),
                    _ => $crate::codec::Field::get(decoder)?,
                },)* })
            }
        }
    };
}

/// Declares an enum that is encoded as a number. An unknown number reads as the first variant.
macro_rules! choices {
    ($(#[$meta:meta])* pub enum $name:ident {
        $(#[$first_meta:meta])* $first:ident = 0,
        $($(#[$variant_meta:meta])* $variant:ident = $code:literal,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $(#[$first_meta])* #[default] $first = 0,
            $($(#[$variant_meta])* $variant = $code,)*
        }

        impl $crate::codec::Field for $name {
            #[inline(always)]
            fn put(&self, encoder: &mut $crate::codec::Encoder) {
                encoder.number(*self as u64);
            }
            fn get(decoder: &mut $crate::codec::Decoder) -> Option<Self> {
                Some(match decoder.number()? { $($code => Self::$variant,)* _ => Self::$first })
            }
        }
    };
}

/// Declares a number that names something within one process. Zero names nothing.
macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident,)*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// Names nothing.
            pub const NONE: Self = Self(0);
        }

        impl $crate::codec::Field for $name {
            #[inline(always)]
            fn put(&self, encoder: &mut $crate::codec::Encoder) {
                encoder.number(u64::from(self.0));
            }
            #[inline(always)]
            fn get(decoder: &mut $crate::codec::Decoder) -> Option<Self> {
                <u32 as $crate::codec::Field>::get(decoder).map(Self)
            }
        }
    )*};
}

pub(crate) use {choices, fields, ids};
