//! Measures the fog of war. In every frame of every client, it compares the enemies whose poses the client holds with
//! those who are really in sight.
//!
//! An enemy is posed from the server's history, at the time that the client draws. What is in sight is decided in
//! [`line_of_sight`], which shares no code with the server's culling.

mod hitbox_points;
mod line_of_sight;
mod measurements;
mod shadow;
mod triangle_tree;

pub use measurements::{MissingEnemy, SightMeasurements};

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use glam::Vec3;
use tickshot::client::Client;
use tickshot::{Figure, Moment, PlayerId};
use tickshot_sim::history::interpolate_figure;
use tickshot_sim::map::MapView;
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::time::Tick;
use tickshot_sim::world::World;

use self::line_of_sight::{Hints, LineOfSight};

/// The number of ticks for which poses are kept. It is more than the server keeps, since a client on a slow link draws
/// a time that is beyond the rewind cap.
const HISTORY_TICKS: usize = 1_024;
/// An enemy who comes into sight is a new reveal only after being hidden for this long. Otherwise an outline that
/// flickers behind a railing would add many reveals that are easy to get right.
const MIN_HIDDEN: Duration = Duration::from_millis(200);
const MAX_EXAMPLES: usize = 20;

/// What one viewer has seen of one enemy, since the later of their two spawns.
#[derive(Clone, Default)]
struct Pair {
    hints: Hints,
    /// Whether both were alive in the viewer's last frame.
    is_tracked: bool,
    hidden_since: Option<Duration>,
    /// Whether the enemy has been visible without a pose in every frame since the spawn.
    is_missing_since_spawn: bool,
    /// If the enemy was missing in the last frame, the index of that example, which may be too high to be listed.
    example: Option<usize>,
}

/// How an enemy stood in one frame.
#[derive(Clone, Copy)]
struct Observation {
    is_visible: bool,
    has_pose: bool,
}

impl Pair {
    /// Adds one frame to `counts`.
    fn count(&mut self, observation: Observation, now: Duration, counts: &mut SightMeasurements) {
        let Observation { is_visible, has_pose } = observation;
        let is_missing = is_visible && !has_pose;
        let is_first_frame = !self.is_tracked;
        self.is_tracked = true;
        self.is_missing_since_spawn = is_missing && (is_first_frame || self.is_missing_since_spawn);
        if !is_visible {
            self.hidden_since.get_or_insert(now);
            counts.hidden_frames += 1;
            counts.withheld_frames += u64::from(!has_pose);
            return;
        }
        counts.visible_frames += 1;
        counts.missing_frames += u64::from(is_missing);
        counts.missing_frames_at_spawn += u64::from(self.is_missing_since_spawn);
        if is_first_frame {
            counts.spawn_reveals += 1;
            counts.spawn_reveals_late += u64::from(is_missing);
        }
        if self.hidden_since.take().is_some_and(|since| now - since >= MIN_HIDDEN) {
            counts.reveals += 1;
            counts.reveals_late += u64::from(is_missing);
        }
    }
}

/// Accumulates the [`SightMeasurements`] of a run.
pub(super) struct SightMeter {
    assets: Arc<MatchAssets>,
    line_of_sight: LineOfSight,
    /// Every player's figure at each recent tick, newest first.
    history: VecDeque<Vec<Option<Figure>>>,
    newest_tick: Tick,
    /// Indexed by the viewer, and then by the enemy.
    pairs: Vec<Vec<Pair>>,
    counts: SightMeasurements,
}

impl SightMeter {
    pub fn new(world: &World) -> Result<Self> {
        let assets = Arc::new(MatchAssets::new(world.assets().map.clone(), world.assets().content.clone())?);
        let players = world.players().len();
        Ok(Self {
            line_of_sight: LineOfSight::new(assets.clone()),
            assets,
            history: VecDeque::new(),
            newest_tick: world.tick(),
            pairs: vec![vec![Pair::default(); players]; players],
            counts: SightMeasurements::default(),
        })
    }

    /// Reads the server after each tick.
    pub fn read_server(&mut self, world: &World) {
        self.newest_tick = world.tick();
        let figure = |player| world.history().pose(world.tick(), player).map(|pose| pose.figure());
        self.history.truncate(HISTORY_TICKS - 1);
        self.history.push_front((0..self.pairs.len()).map(figure).collect());
    }

    /// Discards what has been counted so far, which was the warm-up.
    pub fn start_measuring(&mut self) {
        self.counts = SightMeasurements::default();
        for pair in self.pairs.iter_mut().flatten() {
            pair.example = None;
        }
    }

    /// Reads a client after each frame.
    pub fn read_client(&mut self, client: &Client, now: Duration) {
        let Some(viewer) = client.player() else { return };
        let eye = client.me().map(|me| me.eye);
        let stats = client.stats();
        let (map, mover_time) = client.drawn_map();
        self.line_of_sight.place_movers(map, mover_time);
        for index in 0..self.pairs.len() {
            let target = PlayerId(index as u8);
            let is_ally = client.scoreboard().is_some_and(|scoreboard| scoreboard.are_allies(viewer, target));
            if target != viewer
                && !is_ally
                && let Some(eye) = eye
                && let Some(figure) = self.figure(target, stats.view_time, map, mover_time)
            {
                self.observe(viewer, eye, target, &figure, client.other(target).is_some(), now);
            } else {
                self.pairs[viewer.index()][index] = Pair::default();
            }
        }
    }

    /// Returns a living player as a client would draw them at `view_time`, if it had every snapshot.
    fn figure(
        &self,
        player: PlayerId,
        view_time: Moment,
        map: MapView<'_>,
        mover_time: Moment,
    ) -> Option<Figure> {
        let at =
            |tick: Tick| self.history.get(usize::try_from(self.newest_tick - tick).ok()?)?[player.index()];
        let from = at(view_time.tick())?;
        let to = at(view_time.tick() + 1);
        Some(interpolate_figure(&from, to.as_ref(), view_time.fraction(), map, mover_time))
    }

    fn observe(
        &mut self,
        viewer: PlayerId,
        eye: Vec3,
        target: PlayerId,
        figure: &Figure,
        has_pose: bool,
        now: Duration,
    ) {
        let pair = &mut self.pairs[viewer.index()][target.index()];
        let sighting = self.line_of_sight.find_visible_point(eye, figure, &mut pair.hints);
        pair.count(Observation { is_visible: sighting.is_some(), has_pose }, now, &mut self.counts);
        let Some(sighting) = sighting.filter(|_| !has_pose) else {
            pair.example = None;
            return;
        };
        let examples = &mut self.counts.missing_examples;
        let index = *pair.example.get_or_insert(examples.len());
        if let Some(example) = examples.get_mut(index) {
            example.frames += 1;
        } else if index < MAX_EXAMPLES {
            examples.push(MissingEnemy {
                time_s: now.as_secs_f64(),
                frames: 1,
                viewer: viewer.0,
                target: target.0,
                eye: eye.into(),
                target_feet: figure.position.into(),
                target_stance: figure.stance,
                limb: self.assets.content.rig.limbs[sighting.limb].name.clone(),
                point: sighting.point.into(),
                at_spawn: pair.is_missing_since_spawn,
            });
        }
    }

    pub fn measurements(&self) -> SightMeasurements {
        self.counts.clone().with_shares()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_frame_and_reveal_is_counted() {
        // Each letter is a frame of 100 ms. The enemy is hidden (h) or visible (v), and upper case means that the
        // client holds their pose.
        let mut pair = Pair::default();
        let mut counts = SightMeasurements::default();
        for (letter, frame) in "vvVhhHVHVhhhvvV".chars().zip(0..) {
            let observation = Observation {
                is_visible: letter.eq_ignore_ascii_case(&'v'),
                has_pose: letter.is_uppercase(),
            };
            pair.count(observation, Duration::from_millis(100) * frame, &mut counts);
        }
        let counts = counts.with_shares();
        assert_eq!(
            [counts.withheld, counts.missing, counts.late_reveals],
            [5.0 / 7.0, 4.0 / 8.0, 0.5].map(Some)
        );
        assert_eq!([counts.reveals, counts.spawn_reveals, counts.spawn_reveals_late], [2, 1, 1]);
        assert_eq!(counts.missing_frames_at_spawn, 2);
    }
}
