//! Who may ask. Others on a login node can reach the port, and so can any web page that the user
//! has open, under a name of its own that it resolves to this host.

use std::fmt;
use std::fs::File;
use std::hint::black_box;
use std::io::Read;

use anyhow::{Context, Result};

/// The first part of every path.
pub struct Token(String);

impl Token {
    pub fn new() -> Result<Token> {
        let mut bytes = [0; 16];
        File::open("/dev/urandom")
            .and_then(|mut source| source.read_exact(&mut bytes))
            .context("cannot read /dev/urandom for a token")?;
        Ok(Token(format!("{:032x}", u128::from_ne_bytes(bytes))))
    }

    /// What follows the token in a path that has it. The time that this takes says nothing of it.
    pub fn strip<'a>(&self, path: &'a str) -> Option<&'a str> {
        let (given, rest) = path.strip_prefix('/')?.split_at_checked(self.0.len())?;
        let pairs = given.bytes().zip(self.0.bytes());
        (pairs.fold(0, |differences, (a, b)| black_box(differences | a ^ b)) == 0).then_some(rest)
    }
}

impl fmt::Display for Token {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// For the value of a `Host` header. A tunnel may have any port at its other end.
pub fn is_loopback(host: &str) -> bool {
    let is_port = |(_, port): &(&str, &str)| port.parse::<u16>().is_ok();
    let name = host.rsplit_once(':').filter(is_port).map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|known| known.eq_ignore_ascii_case(name))
}
