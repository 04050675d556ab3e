//! The answer to each path. None of them names a file.

use std::io;
use std::str::FromStr;

use hyper::StatusCode;
use hyper::body::Bytes;
use purlin_timeline::{Direction, Index, Window};

use super::access::Token;

const JSON: &str = "application/json";
/// These bound an answer: the lanes of a detail, its pieces of time over all lanes, and a heat
/// map's bins.
const MOST_LANES: usize = 256;
const MOST_PIECES: u64 = 1 << 17;
const MOST_BINS: usize = 2048;

/// All that is served.
pub struct Site {
    pub token: Token,
    pub document: Bytes,
    pub index: Option<Index>,
}

/// A media type and a body.
pub type Answer = (&'static str, Bytes);
pub type Refusal = (StatusCode, String);

struct Query<'a>(&'a str);

impl Query<'_> {
    fn list<T: FromStr>(&self, key: &str) -> Result<Vec<T>, Refusal> {
        let text = self.0.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
        let numbers = text.and_then(|text| text.split(',').map(|it| it.parse().ok()).collect());
        numbers.ok_or_else(|| wrong(key))
    }

    fn number<T: FromStr>(&self, key: &str) -> Result<T, Refusal> {
        let [number] = self.list(key)?.try_into().map_err(|_| wrong(key))?;
        Ok(number)
    }

    fn pair<T: FromStr + Ord>(&self, key: &str) -> Result<[T; 2], Refusal> {
        <[T; 2]>::try_from(self.list(key)?)
            .ok()
            .filter(|[first, last]| first <= last)
            .ok_or_else(|| wrong(key))
    }

    fn window(&self, most_lanes: usize) -> Result<Window, Refusal> {
        let ([from, to], [first, last]) = (self.pair("times")?, self.pair::<usize>("lanes")?);
        Ok(Window { times: from..=to, lanes: (first..=last).take(most_lanes).collect() })
    }
}

fn wrong(key: &str) -> Refusal {
    (StatusCode::BAD_REQUEST, format!("`{key}` is missing or wrong"))
}

fn json(result: io::Result<impl serde::Serialize>) -> Result<Answer, Refusal> {
    let text = result.and_then(|it| Ok(serde_json::to_vec(&it)?));
    let failed =
        |error| (StatusCode::INTERNAL_SERVER_ERROR, format!("cannot read the index: {error}"));
    Ok((JSON, text.map_err(failed)?.into()))
}

impl Site {
    /// `path` is what follows the token.
    pub fn answer(&self, path: &str, query: &str) -> Result<Answer, Refusal> {
        let query = Query(query);
        match (path, &self.index) {
            ("/" | "", _) => Ok(("text/html; charset=utf-8", self.document.clone())),
            ("/detail", Some(index)) => {
                let window = query.window(MOST_LANES)?;
                let pieces = MOST_PIECES / window.lanes.len().max(16) as u64;
                let finest = (window.times.end() - window.times.start()) / pieces;
                json(index.detail(&window, query.number::<u64>("resolution")?.max(finest)))
            }
            ("/heat", Some(index)) => {
                let [from, to] = query.pair("times")?;
                json(index.heat(from..=to, query.number::<usize>("bins")?.clamp(1, MOST_BINS)))
            }
            ("/statistics", Some(index)) => json(index.statistics(&query.window(index.lanes())?)),
            ("/next" | "/previous", Some(index)) => {
                let direction =
                    if path == "/next" { Direction::Forwards } else { Direction::Backwards };
                let origin = (query.number("start")?, query.number("lane")?);
                json(index.find(&query.list("names")?, origin, direction))
            }
            _ => Err((StatusCode::NOT_FOUND, "there is no such page".into())),
        }
    }
}
