//! Seeded chance, and how many rounds of it a test plays.

/// `usual`, or the value of `PURLIN_TEST_SOAK`.
pub fn rounds(usual: u64) -> u64 {
    let asked = std::env::var("PURLIN_TEST_SOAK");
    asked.map_or(usual, |text| text.parse().expect("PURLIN_TEST_SOAK is a number of rounds"))
}

/// The same seed gives the same choices, on any machine and with any version of a crate.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// SplitMix64.
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.word() % end as u64) as usize
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}
