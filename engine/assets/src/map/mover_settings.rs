//! The `[[map.movers]]` and `[[map.breakables]]` of a config, and the custom properties that say the same in a file.

use glam::Vec3;
use serde::Deserialize;
use serde_json::{Map, Value};
use tickshot_sim::invalid::Invalid;
use tickshot_sim::map::{Geometry, Hinge, MAX_DELAY_TICKS, Mover, Operator};
use tickshot_sim::time::{TICK_HZ, TICK_S};

use super::settings::check_point;

const MAX_DURATION_S: f32 = 3_600.0;
const MAX_SPEED_MPS: f32 = 20.0;

/// A node's custom properties make it a moving part if they have any of these keys.
const MOTION_KEYS: [&str; 3] = ["travel_m", "travel_s", "swing_deg"];
/// The other keys that describe a moving part.
const DETAIL_KEYS: [&str; 7] =
    ["rest_s", "phase_s", "hinge_m", "hinge_axis", "both_ways", "operated_by", "delay_s"];
/// This key makes any node breakable.
const BREAK_KEY: &str = "break_hits";

/// A part of the map that slides along a line or swings on a hinge.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "MoverKeys")]
#[non_exhaustive]
pub struct MoverSettings {
    /// The name of the glTF node, which moves with its children, or of the OBJ object or group.
    pub name: String,
    /// The offset from its modelled position to the far end. It is in metres with Y up, whatever the file uses. It
    /// is zero for a mover that swings.
    pub travel_m: Vec3,
    /// The time that it takes to travel or swing one way.
    pub travel_s: f32,
    /// How long a timed mover rests at each end.
    pub rest_s: f32,
    /// How far into its cycle a timed mover is when the match starts.
    pub phase_s: f32,
    /// The angle by which it swings open. A positive angle is anticlockwise when the hinge's axis points at the viewer.
    pub swing_deg: Option<f32>,
    /// A point on its hinge, in metres with Y up. The default is the origin of its glTF node.
    pub hinge_m: Option<Vec3>,
    /// The direction of its hinge, with Y up.
    pub hinge_axis: Vec3,
    /// Whether it also swings the other way, so that it always opens away from the player who uses it.
    pub both_ways: bool,
    /// What makes it move.
    pub operated_by: Operator,
    /// How long a door waits after the use key before it moves.
    pub delay_s: f32,
    /// How many bullet impacts break it. With `Some(0)` only the rules can, and with `None` it is not breakable.
    pub break_hits: Option<u16>,
}

/// The keys of a mover as they are written, in which one of `travel_m` and `swing_deg` is required.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MoverKeys {
    name: String,
    travel_m: Option<Vec3>,
    travel_s: f32,
    #[serde(default)]
    rest_s: f32,
    #[serde(default)]
    phase_s: f32,
    swing_deg: Option<f32>,
    hinge_m: Option<Vec3>,
    hinge_axis: Option<Vec3>,
    #[serde(default)]
    both_ways: bool,
    #[serde(default)]
    operated_by: Operator,
    #[serde(default)]
    delay_s: f32,
    break_hits: Option<u16>,
}

impl TryFrom<MoverKeys> for MoverSettings {
    type Error = &'static str;

    fn try_from(keys: MoverKeys) -> Result<Self, Self::Error> {
        if keys.travel_m.is_none() && keys.swing_deg.is_none() {
            return Err("needs `travel_m` to slide, or `swing_deg` to swing");
        }
        Ok(Self {
            name: keys.name,
            travel_m: keys.travel_m.unwrap_or_default(),
            travel_s: keys.travel_s,
            rest_s: keys.rest_s,
            phase_s: keys.phase_s,
            swing_deg: keys.swing_deg,
            hinge_m: keys.hinge_m,
            hinge_axis: keys.hinge_axis.unwrap_or(Vec3::Y),
            both_ways: keys.both_ways,
            operated_by: keys.operated_by,
            delay_s: keys.delay_s,
            break_hits: keys.break_hits,
        })
    }
}

/// A part of the map that does not move, but can break.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct BreakableSettings {
    /// The name of the glTF node, which breaks with its children, or of the OBJ object or group.
    pub name: String,
    /// How many bullet impacts break it. If this is 0, only the rules can.
    #[serde(default = "one_hit")]
    pub break_hits: u16,
}

fn one_hit() -> u16 {
    1
}

impl BreakableSettings {
    /// Creates a part that one bullet breaks.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), break_hits: one_hit() }
    }

    /// The same part, as a mover that stays where it is.
    pub(super) fn as_mover(&self) -> MoverSettings {
        MoverSettings {
            operated_by: Operator::Rules,
            break_hits: Some(self.break_hits),
            ..MoverSettings::new(self.name.clone(), Vec3::ZERO, TICK_S)
        }
    }
}

impl MoverSettings {
    /// Creates a timed mover that slides, and does not rest at either end.
    pub fn new(name: impl Into<String>, travel_m: Vec3, travel_s: f32) -> Self {
        Self {
            name: name.into(),
            travel_m,
            travel_s,
            rest_s: 0.0,
            phase_s: 0.0,
            swing_deg: None,
            hinge_m: None,
            hinge_axis: Vec3::Y,
            both_ways: false,
            operated_by: Operator::Timer,
            delay_s: 0.0,
            break_hits: None,
        }
    }

    /// Creates a door that the use key swings about an upright hinge through `hinge_m`.
    pub fn door(name: impl Into<String>, hinge_m: Vec3, swing_deg: f32, travel_s: f32) -> Self {
        Self {
            swing_deg: Some(swing_deg),
            hinge_m: Some(hinge_m),
            operated_by: Operator::UseKey,
            ..Self::new(name, Vec3::ZERO, travel_s)
        }
    }

    /// Reads a mover or a breakable part from a node's custom properties. Other keys are ignored, since every tool in a
    /// pipeline may write there.
    pub(super) fn from_properties(
        properties: &Map<String, Value>,
        name: &str,
    ) -> Result<Option<Self>, String> {
        let select = |wanted: &[&[&str]]| {
            let mut keys = properties.clone();
            keys.retain(|key, _| wanted.iter().any(|list| list.contains(&key.as_str())));
            keys.insert("name".into(), name.into());
            // Some exporters write a boolean as 0 or 1.
            if let Some(flag) = keys.get_mut("both_ways")
                && let Some(number) = flag.as_f64()
            {
                *flag = (number != 0.0).into();
            }
            Value::Object(keys)
        };
        if MOTION_KEYS.iter().any(|&key| properties.contains_key(key)) {
            return Self::deserialize(select(&[&MOTION_KEYS, &DETAIL_KEYS, &[BREAK_KEY]])).map(Some).map_err(
                |error| {
                    let needs =
                        "three numbers in `travel_m`, and one in each of `travel_s`, `rest_s` and `phase_s`";
                    format!(
                        "is a mover, whose extras take {needs}, or `swing_deg` for `travel_m`: {:.200}",
                        error.to_string()
                    )
                },
            );
        }
        if !properties.contains_key(BREAK_KEY) {
            return Ok(None);
        }
        match BreakableSettings::deserialize(select(&[&[BREAK_KEY]])) {
            Ok(part) => Ok(Some(part.as_mover())),
            Err(_) => {
                Err(format!("is breakable, so its `{BREAK_KEY}` must be a whole number from 0 to 65,535"))
            }
        }
    }

    pub(super) fn validate(&self) -> Result<(), Invalid> {
        check_point("travel_m", self.travel_m)?;
        Invalid::check("travel_s", self.travel_s, TICK_S..=MAX_DURATION_S)?;
        Invalid::check("rest_s", self.rest_s, 0.0..=MAX_DURATION_S)?;
        Invalid::check("phase_s", self.phase_s, 0.0..=4.0 * MAX_DURATION_S)?;
        Invalid::check("delay_s", self.delay_s, 0.0..=MAX_DELAY_TICKS as f32 * TICK_S)?;
        check_speed(self.travel_m.length() / self.travel_s)?;

        let is_timed = self.operated_by == Operator::Timer;
        let swings = self.swing_deg.is_some();
        for (key, is_misplaced, purpose) in [
            ("rest_s", self.rest_s != 0.0 && !is_timed, "whose `operated_by` is \"timer\""),
            ("phase_s", self.phase_s != 0.0 && !is_timed, "whose `operated_by` is \"timer\""),
            (
                "delay_s",
                self.delay_s != 0.0 && self.operated_by != Operator::UseKey,
                "whose `operated_by` is \"use-key\"",
            ),
            ("travel_m", self.travel_m != Vec3::ZERO && swings, "that has no `swing_deg`"),
            ("hinge_m", self.hinge_m.is_some() && !swings, "that has `swing_deg`"),
            ("hinge_axis", self.hinge_axis != Vec3::Y && !swings, "that has `swing_deg`"),
            ("both_ways", self.both_ways && !swings, "that has `swing_deg`"),
        ] {
            if is_misplaced {
                return Err(Invalid::new(key, format!("is only for a mover {purpose}")));
            }
        }
        Invalid::check("swing_deg", self.swing_deg.unwrap_or_default(), -360.0..=360.0)?;
        check_point("hinge_m", self.hinge_m.unwrap_or_default())?;
        if self.hinge_axis.try_normalize().is_none() {
            return Err(Invalid::new("hinge_axis", "must be a direction, such as [0, 1, 0]"));
        }
        Ok(())
    }

    /// Builds a mover from `geometry` and these settings, with times rounded to whole ticks.
    pub(super) fn mover(&self, geometry: Geometry) -> Result<Mover, Invalid> {
        let [travel_ticks, rest_ticks, phase_ticks, delay_ticks] =
            [self.travel_s, self.rest_s, self.phase_s, self.delay_s]
                .map(|duration_s| (duration_s * TICK_HZ as f32).round() as u32);
        let mut mover = Mover::new(geometry, self.travel_m, travel_ticks, rest_ticks, phase_ticks);
        mover.name.clone_from(&self.name);
        mover.operator = self.operated_by;
        mover.delay_ticks = delay_ticks;
        mover.break_hits = self.break_hits;
        let Some(swing_deg) = self.swing_deg else { return Ok(mover) };

        let point =
            self.hinge_m.ok_or_else(|| Invalid::new("hinge_m", "must be given, unless it is a glTF node"))?;
        check_point("hinge_m", point)?;
        let mut hinge = Hinge::new(point, swing_deg.to_radians());
        hinge.axis = self.hinge_axis.normalize();
        hinge.both_ways = self.both_ways;
        let mover = mover.with_hinge(hinge);
        check_speed(mover.speed_mps())?;
        Ok(mover)
    }
}

fn check_speed(speed_mps: f32) -> Result<(), Invalid> {
    if speed_mps > MAX_SPEED_MPS {
        let cause = format!("makes for {speed_mps:.1} m/s, and the limit is {MAX_SPEED_MPS} m/s");
        return Err(Invalid::new("travel_s", cause));
    }
    Ok(())
}
