//! Totals a recording's event log into its rounds, its winners and each player's figures. Nothing is re-simulated, so
//! it works on a recording from any release, with any rules.

mod tally;
mod text;

use std::collections::BTreeMap;
use std::io::Read;

use serde::Serialize;
use tickshot::recording::{ReadError, Reader};

use self::tally::Tally;

/// The object that `replay summary --json` prints. `docs/recording.md` defines each field. Times are in seconds from
/// the start of the file.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    map: String,
    mode: String,
    duration_s: f64,
    /// Whether the file ends without having been closed.
    pub truncated: bool,
    rounds: Vec<Round>,
    matches: Vec<FinishedMatch>,
    players: Vec<Player>,
}

#[derive(Clone, Debug, Serialize)]
struct Round {
    /// The match that the round is part of, counted from 1 in this file.
    #[serde(rename = "match")]
    match_number: usize,
    round: u32,
    start_s: f64,
    /// This is `None` if the file does not hold the round's end.
    end_s: Option<f64>,
    winner: Option<Winner>,
}

#[derive(Clone, Debug, Serialize)]
struct FinishedMatch {
    #[serde(rename = "match")]
    match_number: usize,
    end_s: f64,
    winner: Option<Winner>,
}

/// It has the same form as in a results file.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum Winner {
    Team { team: u8 },
    Player { player: u8, name: String },
}

/// One stay of a player in a slot, from joining to leaving.
#[derive(Clone, Debug, Default, Serialize)]
struct Player {
    player: u8,
    name: String,
    team: Option<u8>,
    left: bool,
    kills: u64,
    deaths: u64,
    shots: u64,
    hits: u64,
    accuracy: Option<f64>,
    damage: u64,
    hits_by_limb: BTreeMap<String, u64>,
}

impl Summary {
    /// Reads the whole recording. A damaged file is an error, because its totals would be wrong.
    pub fn read(source: impl Read) -> Result<Self, ReadError> {
        let mut reader = Reader::new(source)?;
        let mut tally = Tally::new(reader.header().clone());
        while let Some(entry) = reader.next() {
            tally.add(entry?, reader.ticks().start);
        }
        Ok(tally.finish(reader.ticks(), reader.is_truncated()))
    }
}
