//! Protocol buffers' encoding, as far as writing Perfetto's packets takes it.

const VARINT: u32 = 0;
const FIXED64: u32 = 1;
const SIZED: u32 = 2;

/// The fields of a message.
#[derive(Default)]
pub struct Wire(pub Vec<u8>);

impl Wire {
    #[inline]
    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }

    #[inline]
    fn key(&mut self, field: u32, kind: u32) {
        self.varint((field << 3 | kind).into());
    }

    /// An integer, an enumeration or a boolean. A negative one is in two's complement.
    #[inline]
    pub fn number(&mut self, field: u32, value: impl Into<u64>) -> &mut Self {
        self.key(field, VARINT);
        self.varint(value.into());
        self
    }

    /// A `fixed64`, or a double's bits.
    pub fn fixed(&mut self, field: u32, value: u64) -> &mut Self {
        self.key(field, FIXED64);
        self.0.extend(value.to_le_bytes());
        self
    }

    pub fn text(&mut self, field: u32, text: &str) -> &mut Self {
        self.key(field, SIZED);
        self.varint(text.len() as u64);
        self.0.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    pub fn message(&mut self, field: u32, fill: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        self.key(field, SIZED);
        // Most lengths take one byte.
        let start = self.0.len();
        self.0.push(0);
        fill(self);
        match self.0.len() - start - 1 {
            length @ ..0x80 => self.0[start] = length as u8,
            length => {
                let mut prefix = Self::default();
                prefix.varint(length as u64);
                self.0.splice(start..=start, prefix.0);
            }
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::Wire;

    #[test]
    fn a_message_is_encoded_like_a_text_of_its_bytes_at_every_length() {
        for length in (0..300).chain(16_370..16_390) {
            let text = "x".repeat(length);
            let (mut nested, mut flat) = (Wire::default(), Wire::default());
            nested.message(60, |inner| {
                inner.0.extend(text.bytes());
                inner
            });
            assert_eq!(nested.0, flat.text(60, &text).0);
        }
        assert_eq!(Wire::default().number(1, 150u32).0, [0x08, 0x96, 0x01]);
    }
}
