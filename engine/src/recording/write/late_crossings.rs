//! Completes the shots whose bullets are in flight when a file rolls over.
//!
//! A shot belongs to the file in which it was fired. Hits that happen after that file's last tick are copied back
//! into it, so that every shot is in exactly one file and has all of its hits there.

use std::collections::HashSet;

use super::disk::DiskQueue;
use crate::recording::format::chunk;
use crate::recording::format::rows::{RowEncoder, RowSink, kind};

/// The index of the refusal field in a shot's row.
const REFUSAL_FIELD: usize = 19;

/// Watches the first rows of a new file for the crossings of older shots.
#[derive(Default)]
pub(super) struct LateCrossings {
    /// How much longer a bullet from the previous file can be in flight.
    ticks_left: i64,
    tick: i64,
    /// The shooter, join id and number of each shot fired since the rollover.
    new_shots: HashSet<(u8, i64, i64)>,
    rows: RowEncoder,
}

impl LateCrossings {
    pub fn new(flight_ticks: i64) -> Self {
        Self { ticks_left: flight_ticks, ..Self::default() }
    }

    /// Examines one row of the new file.
    pub fn add(&mut self, row_kind: u8, player: u8, fields: &[i64]) {
        match row_kind {
            kind::TICK => {
                self.tick = fields[0];
                self.ticks_left -= 1;
            }
            kind::SHOT if fields[REFUSAL_FIELD] == 0 => {
                self.new_shots.insert((player, fields[0], fields[1]));
            }
            kind::MAP_HIT | kind::BODY_HIT | kind::ENTITY_HIT
                if !self.new_shots.contains(&(player, fields[0], fields[1])) =>
            {
                self.rows.put(kind::TICK, 0, &[self.tick]);
                self.rows.put(row_kind, player, fields);
            }
            _ => {}
        }
    }

    /// Writes the crossings found so far to the previous file. Returns whether more may follow.
    pub fn write(&mut self, disk: &mut DiskQueue) -> bool {
        if self.rows.len_bytes() > 0 {
            disk.write_previous(chunk::LATE_CROSSINGS, 0, &self.rows.take());
        }
        self.ticks_left > 0
    }
}
