//! Hash tables for keys of a few words, with a hash of one multiplication per word.

use core::hash::{BuildHasherDefault, Hasher};

pub type Map<K, V> = hashbrown::HashMap<K, V, BuildHasherDefault<WordHasher>>;

pub const fn map<K, V>() -> Map<K, V> {
    Map::with_hasher(BuildHasherDefault::new())
}

/// Mixes a word into a hash, well enough for the result to stand for its inputs.
#[inline(always)]
pub fn mix(hash: u64, word: u64) -> u64 {
    let product = u128::from(hash ^ word ^ 0x2d35_8dcc_aa6c_78a5) * 0x8bb8_4b93_962e_acc9;
    (product >> 64) as u64 ^ product as u64
}

/// A place for a handle in a table whose size is a power of two.
#[inline(always)]
pub fn spread(handle: usize, size: usize) -> usize {
    ((handle as u32).wrapping_mul(0x9e37_79b1) >> (32 - size.ilog2())) as usize
}

#[derive(Default)]
pub struct WordHasher(u64);

impl Hasher for WordHasher {
    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|&word| self.write_u64(u64::from_le_bytes(word)));
        self.write_u64(rest.iter().fold(1, |word, &byte| word << 8 | u64::from(byte)));
    }
    #[inline(always)]
    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }
    #[inline(always)]
    fn write_u64(&mut self, word: u64) {
        self.0 = mix(self.0, word);
    }
    #[inline(always)]
    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }
}

/// A hash that is the same in every process.
pub fn hash_of(value: impl core::hash::Hash) -> u64 {
    let mut hasher = WordHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}
