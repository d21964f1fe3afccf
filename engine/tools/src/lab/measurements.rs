//! The results of a lab run. The field names are those of `tickshot lab --json`.

use serde::Serialize;

use super::{ScenarioKind, SightMeasurements};

/// A running mean.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    pub fn add(&mut self, value: f64) {
        self.sum += value;
        self.count += 1;
    }

    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<f64> {
        let mut mean = Self::default();
        for value in values {
            mean.add(value);
        }
        mean.value()
    }

    pub fn value(self) -> Option<f64> {
        if self.count > 0 { Some(self.sum / self.count as f64) } else { None }
    }
}

/// The results of one run. A value is `None` if the run had nothing to measure it from.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Measurements {
    /// The scenario that was played.
    pub scenario: ScenarioKind,
    /// The length of the measured period.
    pub seconds: f64,
    /// The number of shots fired.
    pub shots: u64,
    /// Shots that hit a player or an entity on the shooter's screen.
    pub hits_seen: u64,
    /// Shots for which the server sent the shooter a hit.
    pub hits_confirmed: u64,
    /// Shots that hit the same players and limbs on both the client and the server.
    pub hits_agreed: u64,
    /// `hits_agreed` as a share of the shots that hit on either the client or the server.
    pub agreement: Option<f64>,
    /// How often a client's predicted position was wrong by more than 1 mm, averaged over clients.
    pub corrections_per_minute: f64,
    /// The time from a key press to the first server tick that acts on it, averaged over clients.
    pub input_delay_ms: Option<f64>,
    /// The time from a server tick to the frame that shows it, averaged over clients.
    pub view_delay_ms: Option<f64>,
    /// The time from a shot to the server's reliable answer, averaged over the clients that fire.
    pub confirm_delay_ms: Option<f64>,
    /// How often the target depth of a client's input buffer changed, averaged over clients.
    pub buffer_changes_per_minute: f64,
    /// Ticks run without a client's input, summed over clients.
    pub inputs_missed: u64,
    /// The measurements that only the `peek` scenario makes.
    #[serde(flatten)]
    pub peek: Option<PeekMeasurements>,
    /// The measurements that only the `course` scenario makes.
    #[serde(flatten)]
    pub course: Option<CourseMeasurements>,
    /// The measurements that only the `props` scenario makes.
    #[serde(flatten)]
    pub props: Option<PropsMeasurements>,
    /// The measurements of the fog of war, which `peek` and `sight` make.
    #[serde(flatten)]
    pub sight: Option<SightMeasurements>,
    /// Shots that the server refused to fire.
    pub shots_refused: u64,
    /// Shots whose rewind the server clamped, because it exceeded the cap or what the link's latency explains.
    pub views_clamped: u64,
    /// Bullets that hit a player or an entity, by the server's own count.
    pub server_hits: u64,
    /// Shots that the server never answered.
    pub events_missing: u64,
    /// Answers that arrived twice or out of order, and hits that arrived twice.
    pub events_misplaced: u64,
    /// Ticks that rollback re-simulated.
    pub ticks_replayed: u64,
    /// Tick deadlines at which lockstep was still waiting for input.
    pub ticks_waited: u64,
    /// Each client's own measurements, in the order in which they joined.
    pub clients: Vec<ClientMeasurements>,
    /// Reasons why the run cannot be trusted, such as a dropped client. It is empty if all went well.
    pub faults: Vec<String>,
}

/// The results of the `peek` scenario.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct PeekMeasurements {
    /// The number of peeks in which both players saw each other.
    pub peeks: u64,
    /// How much sooner the peeker sees the holder than the holder sees the peeker.
    pub peeker_advantage_ms: Option<f64>,
    /// How much sooner the server confirms the peeker's first hit than the holder's, given equal reaction times.
    pub peeker_lead_ms: Option<f64>,
}

/// What the players did on the server in the `course` scenario.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct CourseMeasurements {
    /// The number of times that a player got onto a ladder.
    pub climbs: u64,
    /// The number of times that a player started to swim.
    pub swims: u64,
    /// The number of dashes.
    pub dashes: u64,
    /// The number of jumps in the air.
    pub double_jumps: u64,
    /// The number of times that a player raised the sights fully.
    pub aims: u64,
    /// The number of times that a player opened or closed a door.
    pub door_uses: u64,
}

impl CourseMeasurements {
    pub(super) fn rows(&self) -> [(&'static str, u64); 6] {
        [
            ("climbs", self.climbs),
            ("swims", self.swims),
            ("dashes", self.dashes),
            ("double_jumps", self.double_jumps),
            ("aims", self.aims),
            ("door_uses", self.door_uses),
        ]
    }
}

/// How the map changed on the server in the `props` scenario.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct PropsMeasurements {
    /// The number of times that the rules opened, closed or stopped a door.
    pub door_commands: u64,
    /// The number of times that bullets broke a pane.
    pub panes_broken: u64,
}

/// One client's part of the [`Measurements`]. Fields with the same names have the same meanings.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[allow(missing_docs, reason = "the other fields are documented in `Measurements`")]
pub struct ClientMeasurements {
    pub role: &'static str,
    pub shots: u64,
    pub agreement: Option<f64>,
    /// Hits on this player that the server reported to them.
    pub hits_taken: u64,
    pub corrections_per_minute: f64,
    pub input_delay_ms: Option<f64>,
    pub view_delay_ms: Option<f64>,
    pub confirm_delay_ms: Option<f64>,
    /// The mean target depth of the input buffer.
    pub buffer_ticks: Option<f64>,
    pub buffer_changes_per_minute: f64,
    pub inputs_missed: u64,
    /// In `platform`, the share of the time for which a mover carried or pushed this player on the server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_share: Option<f64>,
}

impl Measurements {
    /// Returns the main results, each as a name and a formatted value.
    pub fn rows(&self) -> Vec<(&'static str, String)> {
        let mut rows = vec![
            ("scenario", self.scenario.name().to_owned()),
            ("seconds", format_value(Some(self.seconds), 1)),
            ("shots", self.shots.to_string()),
            ("hits_seen", self.hits_seen.to_string()),
            ("hits_confirmed", self.hits_confirmed.to_string()),
            ("agreement", format_value(self.agreement, 4)),
            ("corrections_per_minute", format_value(Some(self.corrections_per_minute), 2)),
            ("input_delay_ms", format_value(self.input_delay_ms, 1)),
            ("view_delay_ms", format_value(self.view_delay_ms, 1)),
            ("confirm_delay_ms", format_value(self.confirm_delay_ms, 1)),
            ("buffer_changes_per_minute", format_value(Some(self.buffer_changes_per_minute), 2)),
            ("inputs_missed", self.inputs_missed.to_string()),
            ("shots_refused", self.shots_refused.to_string()),
            ("views_clamped", self.views_clamped.to_string()),
        ];
        if let Some(peek) = &self.peek {
            rows.push(("peeks", peek.peeks.to_string()));
            rows.push(("peeker_advantage_ms", format_value(peek.peeker_advantage_ms, 1)));
            rows.push(("peeker_lead_ms", format_value(peek.peeker_lead_ms, 1)));
        }
        if let Some(props) = &self.props {
            rows.push(("door_commands", props.door_commands.to_string()));
            rows.push(("panes_broken", props.panes_broken.to_string()));
        }
        if let Some(course) = &self.course {
            rows.extend(course.rows().map(|(name, count)| (name, count.to_string())));
        }
        if let Some(sight) = &self.sight {
            rows.extend(sight.rows());
        }
        rows
    }
}

/// Formats `value` to this many decimal places, or as a dash if there is none.
pub(super) fn format_value(value: Option<f64>, decimals: usize) -> String {
    value.map_or_else(|| "-".into(), |value| format!("{value:.decimals$}"))
}
