//! The figures for the fog of war. The field names are those of `tickshot lab --json`.

use serde::Serialize;

use crate::lab::measurements::format_value;

/// How well the poses that clients held matched what they could see. An enemy-frame is one living enemy in one frame of
/// one living player.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct SightMeasurements {
    /// `withheld_frames` as a share of `hidden_frames`.
    pub withheld: Option<f64>,
    /// `missing_frames` as a share of `visible_frames`.
    pub missing: Option<f64>,
    /// `reveals_late` as a share of `reveals`.
    pub late_reveals: Option<f64>,
    /// Enemy-frames in which no part of the enemy was in sight.
    pub hidden_frames: u64,
    /// Hidden enemy-frames in which the client had no pose.
    pub withheld_frames: u64,
    /// Enemy-frames in which some part of the enemy was in sight.
    pub visible_frames: u64,
    /// Visible enemy-frames in which the client had no pose.
    pub missing_frames: u64,
    /// Those of `missing_frames` that directly followed the spawn of either player.
    pub missing_frames_at_spawn: u64,
    /// How often a hidden enemy came into sight.
    pub reveals: u64,
    /// Reveals in whose first visible frame the client had no pose.
    pub reveals_late: u64,
    /// How often an enemy was in sight in the first frame after the spawn of either player.
    pub spawn_reveals: u64,
    /// Those of `spawn_reveals` in which the client had no pose.
    pub spawn_reveals_late: u64,
    /// The first few times that a visible enemy was missing.
    pub missing_examples: Vec<MissingEnemy>,
}

/// Consecutive frames in which one client had no pose for one visible enemy. The fields describe the first of them.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MissingEnemy {
    /// The time since the server started.
    pub time_s: f64,
    /// The number of frames.
    pub frames: u64,
    /// The id of the client's player.
    pub viewer: u8,
    /// The id of the enemy.
    pub target: u8,
    /// The position of the client's camera.
    pub eye: [f32; 3],
    /// The position of the enemy's feet.
    pub target_feet: [f32; 3],
    /// The enemy's stance: 0 standing, 1 crouched, 2 prone.
    pub target_stance: f32,
    /// The name of a hitbox that was in sight.
    pub limb: String,
    /// A visible point on that hitbox.
    pub point: [f32; 3],
    /// Whether either player had just spawned.
    pub at_spawn: bool,
}

impl SightMeasurements {
    /// Computes the three shares from the counts.
    pub(super) fn with_shares(self) -> Self {
        let share = |part: u64, whole: u64| if whole > 0 { Some(part as f64 / whole as f64) } else { None };
        Self {
            withheld: share(self.withheld_frames, self.hidden_frames),
            missing: share(self.missing_frames, self.visible_frames),
            late_reveals: share(self.reveals_late, self.reveals),
            ..self
        }
    }

    /// Returns the three shares, each as a name and a formatted value with its counts.
    pub(in crate::lab) fn rows(&self) -> [(&'static str, String); 3] {
        [
            ("withheld", self.withheld, self.withheld_frames, self.hidden_frames),
            ("missing", self.missing, self.missing_frames, self.visible_frames),
            ("late_reveals", self.late_reveals, self.reveals_late, self.reveals),
        ]
        .map(|(name, share, part, whole)| (name, format!("{} ({part} of {whole})", format_value(share, 5))))
    }
}
