//! Classifies what happened to each bullet of a shot. Hits come from the recording, and misses are measured here.

use tickshot::recording::{self, Crossing, Met};
use tickshot_sim::bullets::Shot;
use tickshot_sim::grid::TargetId;
use tickshot_sim::time::{Tick, View};
use tickshot_sim::weapon::FiredShot;

use super::bullet_path::{BulletPath, PathBuilder, obstructs};
use super::closest_approach::{Approach, Approaches, closest_approaches};
use super::history_window::{HistoryWindow, NEAR_M};
use super::segment::{Segment, hitscan_line, locate};

/// A path that passes this close to a player counts as aimed at them. If the unobstructed path does, the obstacle is
/// given as the reason for the miss. If the real path does, the miss matters more than a hit on an entity.
const AIMED_M: f32 = 1.0;
/// How far the aim of a refused shot is drawn.
const AIM_LINE_M: f32 = 500.0;

/// The most important thing that happened to a bullet.
#[derive(Clone, Copy, Debug)]
pub enum BulletOutcome<'a> {
    /// It hit a body. If it hit several, this is the crossing that did the most damage.
    HitBody(&'a Crossing),
    /// The map or an entity stopped or deflected it, and its unobstructed path passes near a player.
    Obstructed { by: &'a Crossing, beyond: Approach },
    /// It went through a player only where the map cuts that part off from their torso.
    CutOff(Approach),
    /// It passed near someone.
    Missed(Approach),
    /// It hit an entity, and was not aimed at a player. If it hit several, this is the first.
    HitEntity(&'a Crossing),
    /// It came near nobody. The crossing is the first that stopped or deflected it, if any did.
    NearNobody(Option<&'a Crossing>),
    /// The server refused the shot, so there is only a line of aim. That line may pass near a player.
    Refused(Option<Approach>),
}

/// One bullet's path and outcome.
pub struct BulletResult<'a> {
    pub pellet: u8,
    pub crossings: &'a [Crossing],
    pub path: BulletPath,
    pub outcome: BulletOutcome<'a>,
    /// Where a bullet that hit nobody went through a part of a body that the map cuts off.
    pub cut_off: Option<Approach>,
    pub is_exact: bool,
}

impl BulletResult<'_> {
    /// Returns a sort key, which is lower for a pellet that matters more to its shot's verdict.
    fn rank(&self) -> (u8, f32) {
        match self.outcome {
            BulletOutcome::HitBody(crossing) => (0, -damage_rank(crossing)),
            BulletOutcome::Obstructed { beyond: near, .. }
            | BulletOutcome::CutOff(near)
            | BulletOutcome::Missed(near) => (1, near.gap.length_m()),
            BulletOutcome::HitEntity(_) => (1, AIMED_M),
            BulletOutcome::NearNobody(_) | BulletOutcome::Refused(_) => (2, 0.0),
        }
    }

    /// Returns the crossings before the bullet reached its target. That is the last player or entity that it hit, or
    /// the player whom it missed. There are none if it had no target, or never reached it.
    pub fn crossings_before_target(&self) -> &[Crossing] {
        let last = |is_target: fn(&Crossing) -> bool| self.crossings.iter().rposition(is_target).unwrap_or(0);
        let count = match self.outcome {
            BulletOutcome::HitBody(_) => last(|crossing| matches!(crossing.met, Met::Body { .. })),
            BulletOutcome::HitEntity(_) => last(is_entity_hit),
            BulletOutcome::CutOff(near) | BulletOutcome::Missed(near) => {
                let is_before = |crossing: &&Crossing| {
                    locate(&self.path.segments, crossing) < (near.segment, near.gap.along)
                };
                self.crossings.iter().take_while(is_before).count()
            }
            BulletOutcome::Obstructed { .. } | BulletOutcome::NearNobody(_) | BulletOutcome::Refused(_) => 0,
        };
        &self.crossings[..count]
    }
}

pub fn is_entity_hit(crossing: &Crossing) -> bool {
    matches!(crossing.met, Met::Entity { .. })
}

/// Ranks a crossing of a body by its damage. Voided hits rank below all others.
fn damage_rank(crossing: &Crossing) -> f32 {
    match crossing.met {
        Met::Body { voided: None, damage, .. } => damage.into(),
        _ => -1.0,
    }
}

/// Returns a result for each pellet, with the most important first. A refused shot has one result.
pub fn bullet_results<'a>(shot: &'a recording::Shot, window: &HistoryWindow) -> Vec<BulletResult<'a>> {
    let shooter = TargetId(shot.shooter.0);
    let mut results: Vec<_> = (bullets(shot, window).iter().zip(0..))
        .map(|(bullet, pellet)| {
            let all = &shot.crossings[shot.crossings.partition_point(|crossing| crossing.pellet < pellet)..];
            let crossings = &all[..all.partition_point(|crossing| crossing.pellet == pellet)];
            let builder = PathBuilder { window, bullet, fired: Tick(shot.tick), crossings };
            let exact = if window.is_exact() { builder.exact() } else { None };
            let is_exact = exact.is_some();
            let path = exact.unwrap_or_else(|| builder.estimated());
            let (outcome, cut_off) = classify(&path, crossings, shooter, window);
            BulletResult { pellet, crossings, outcome, cut_off, path, is_exact }
        })
        .collect();
    results.sort_by(|a, b| a.rank().0.cmp(&b.rank().0).then(a.rank().1.total_cmp(&b.rank().1)));
    if results.is_empty() {
        let aim = Shot { origin: shot.origin, velocity_mps: shot.aim, view: view(shot), ..Shot::default() };
        let wall =
            window.assets.map.geometry.first_crossing(shot.origin, shot.origin + shot.aim * AIM_LINE_M);
        let path = BulletPath {
            segments: hitscan_line(&aim, AIM_LINE_M * wall.map_or(1.0, |crossing| crossing.along)),
            ..BulletPath::default()
        };
        let outcome =
            BulletOutcome::Refused(closest_approaches(window, &path.segments, shooter, NEAR_M).nearest);
        results.push(BulletResult {
            pellet: 0,
            crossings: &[],
            path,
            outcome,
            cut_off: None,
            is_exact: window.is_exact(),
        });
    }
    results
}

/// Returns the bullet's outcome, and its [`BulletResult::cut_off`].
fn classify<'a>(
    path: &BulletPath,
    crossings: &'a [Crossing],
    shooter: TargetId,
    window: &HistoryWindow,
) -> (BulletOutcome<'a>, Option<Approach>) {
    let bodies = crossings.iter().filter(|crossing| matches!(crossing.met, Met::Body { .. }));
    if let Some(worst) = bodies.rev().max_by(|a, b| damage_rank(a).total_cmp(&damage_rank(b))) {
        return (BulletOutcome::HitBody(worst), None);
    }
    let Approaches { nearest: missed, cut_off } =
        closest_approaches(window, &up_to_stop(path, crossings), shooter, NEAR_M);
    // The two paths are the same up to the obstacle, so the unobstructed one must be closer by more than rounding.
    let nearer_m = missed.map_or(AIMED_M, |missed| (missed.gap.length_m() - 1e-3).min(AIMED_M));
    let beyond = closest_approaches(window, &path.unobstructed, shooter, nearer_m).nearest;
    let obstacle = crossings.iter().find(|crossing| obstructs(crossing));
    let entity_hit = crossings.iter().find(|crossing| is_entity_hit(crossing));
    let missed = missed.filter(|missed| entity_hit.is_none() || missed.gap.length_m() < AIMED_M);
    let outcome = match (obstacle, beyond, cut_off, missed, entity_hit) {
        (Some(by), Some(beyond), ..) if cut_off.is_none() || beyond.gap.length_m() == 0.0 => {
            BulletOutcome::Obstructed { by, beyond }
        }
        (_, _, Some(cut_off), ..) => BulletOutcome::CutOff(cut_off),
        (.., Some(missed), _) => BulletOutcome::Missed(missed),
        (.., Some(hit)) => BulletOutcome::HitEntity(hit),
        (None, ..) if path.is_stopped => BulletOutcome::NearNobody(crossings.last()),
        _ => BulletOutcome::NearNobody(obstacle),
    };
    (outcome, cut_off)
}

/// Returns the path up to the map surface that stopped the bullet. A single-sided sheet has no real thickness, so the
/// depth to which the bullet is drawn in it could reach into a body behind it.
fn up_to_stop(path: &BulletPath, crossings: &[Crossing]) -> Vec<Segment> {
    let mut segments = path.segments.clone();
    if let Some(stop) = crossings.last()
        && path.is_stopped
        && obstructs(stop)
    {
        let (index, along) = locate(&segments, stop);
        segments.truncate(index + 1);
        let last = &mut segments[index];
        last.step_fractions[1] = last.fraction(along);
        last.to = last.from.lerp(last.to, along);
    }
    segments
}

fn view(shot: &recording::Shot) -> View {
    View { from: Tick(shot.snapshots[0]), to: Tick(shot.snapshots[1]), at: shot.born }
}

/// Returns the shot's bullets. They are exactly the server's if the match can be re-simulated, and are otherwise
/// rebuilt from the recording.
fn bullets(shot: &recording::Shot, window: &HistoryWindow) -> Vec<Shot> {
    let recording::Shot { shooter, origin, barrel, seed, mover_time, .. } = *shot;
    let content = &window.assets.content;
    let known = shot.weapon.filter(|weapon| usize::from(weapon.0) < content.weapons.len());
    let weapon = known.unwrap_or(content.loadout[0]);
    if window.is_exact() && shot.refusal.is_none() && known.is_some() {
        let fired_shot = FiredShot { shooter, weapon, origin, aim: barrel, seed };
        return fired_shot.shots(0, view(shot), mover_time, window.assets).collect();
    }
    let weapon = content.weapon(weapon);
    let bullet = |&velocity_mps| Shot {
        origin,
        velocity_mps,
        ammo: weapon.ammo,
        view: view(shot),
        mover_lead: (mover_time - shot.born) as i32,
        hitscan_m: weapon.instant_range_m(),
        arc_rad: weapon.arc_rad(),
        ..Shot::default()
    };
    shot.velocities_mps.iter().map(bullet).collect()
}
