//! The ways in which compilers put a function's address into a register.

/// What an instruction loads.
pub enum Constant {
    Value(usize),
    /// The word at this address.
    At(usize),
}

/// What would be loaded if an instruction started at each byte of `code`, which is in its place.
pub fn constants_in(code: &[u8]) -> impl Iterator<Item = Constant> {
    code.windows(7).filter_map(|bytes| {
        let end = bytes.as_ptr_range().end as usize;
        let relative = |distance| end.wrapping_add_signed(i32::from_le_bytes(distance) as isize);
        match *bytes {
            // lea and mov, relative to RIP
            [0x48 | 0x4c, 0x8d, mode, a, b, c, d] if mode & 0xc7 == 5 => {
                Some(Constant::Value(relative([a, b, c, d])))
            }
            [0x48 | 0x4c, 0x8b, mode, a, b, c, d] if mode & 0xc7 == 5 => {
                Some(Constant::At(relative([a, b, c, d])))
            }
            // mov of 32 bits
            [0xb8..=0xbf, a, b, c, d, _, _] | [0x48 | 0x49, 0xc7, 0xc0..=0xc7, a, b, c, d] => {
                Some(Constant::Value(u32::from_le_bytes([a, b, c, d]) as usize))
            }
            _ => None,
        }
    })
}
