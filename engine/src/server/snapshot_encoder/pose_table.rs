//! The newest poses, encoded once against one baseline, and the splicing of a client's poses from them.

use std::ops::Range;

use tickshot_net::bits::BitWriter;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::pose::Pose;
use tickshot_sim::time::Tick;

use crate::protocol::snapshot::poses::{MAX_POSE_BYTES, PoseCodec};

/// One bit string for each player that some client needs, stored end to end in the order of their ids.
pub(super) struct PoseTable {
    /// With `None`, the poses are written in full.
    pub baseline: Option<Tick>,
    /// The players to encode.
    pub needed: PlayerSet,
    bytes: Box<[u8]>,
    /// The bits of each player in `needed`.
    ranges: Box<[Range<usize>]>,
}

impl PoseTable {
    pub fn new(max_players: usize) -> Self {
        Self {
            baseline: None,
            needed: PlayerSet::default(),
            bytes: vec![0; max_players * MAX_POSE_BYTES].into(),
            ranges: vec![0..0; max_players].into(),
        }
    }

    /// Empties the table, for use with `baseline`.
    pub fn reset(&mut self, baseline: Option<Tick>) {
        self.baseline = baseline;
        self.needed = PlayerSet::default();
    }

    /// Adds `players`, who must be alive, to those that are to be encoded.
    pub fn require(&mut self, players: PlayerSet) {
        self.needed = self.needed | players;
    }

    /// The size of the poses of `players`, who must have been encoded.
    pub fn bits_of(&self, players: PlayerSet) -> usize {
        players.iter().map(|player| self.ranges[player.index()].len()).sum()
    }

    /// Encodes the needed `poses`. `base_poses` is empty if there is no baseline.
    pub fn encode(&mut self, codec: &PoseCodec, poses: &[Option<Pose>], base_poses: &[Option<Pose>]) {
        let mut out = BitWriter::new(&mut self.bytes);
        for player in self.needed.iter() {
            let pose = poses[player.index()].as_ref().expect("only living players are needed");
            let start = out.bits_written();
            codec.write(&mut out, pose, base_poses.get(player.index()).and_then(Option::as_ref));
            self.ranges[player.index()] = start..out.bits_written();
        }
        out.finish().expect("MAX_POSE_BYTES holds any pose");
    }
}

/// Writes the poses of `known`: from `deltas` for the players in `known_in_baseline`, and from `full` for the others.
///
/// Strings that are adjacent in one table are copied together, so a client that is sent everyone costs one copy.
pub(super) fn splice_poses(
    out: &mut BitWriter<'_>,
    known: PlayerSet,
    known_in_baseline: PlayerSet,
    full: &PoseTable,
    deltas: &PoseTable,
) {
    let mut run_table = full;
    let mut run = 0..0;
    for player in known.iter() {
        let table = if known_in_baseline.contains(player) { deltas } else { full };
        let bits = &table.ranges[player.index()];
        if table.baseline != run_table.baseline || bits.start != run.end {
            out.splice(&run_table.bytes, run.clone());
            run_table = table;
            run.start = bits.start;
        }
        run.end = bits.end;
    }
    out.splice(&run_table.bytes, run);
}
