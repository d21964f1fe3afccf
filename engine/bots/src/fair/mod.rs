//! The behaviour of a bot that a person can play against.
//!
//! It uses only what a human player would know: what is in view, the sounds within earshot, and the
//! direction from which it is hit.

mod accuracy;
mod defuse;
mod doors;
mod locomotion;
mod route;
mod throwing;
mod vision;

use std::time::Duration;

use glam::{Vec2, Vec3};

use tickshot::client::{Client, Event, Intent, SoundKind};

use self::defuse::{DefuseTactics, Situation};
use self::doors::DoorHandling;
use self::locomotion::{Locomotion, Target};
use self::vision::Vision;
use crate::aiming::{AimController, AimTarget, line_of_fire};
use crate::navigation::Navigation;
use crate::perception::{Perception, chest, is_enemy};
use crate::random::Random;
use crate::weapons::{Reach, Weapons};

// Each of these five pairs gives the value at skill 0 and at skill 1.

/// The time from first seeing an enemy to the first shot.
const REACTION_S: [f32; 2] = [0.7, 0.2];
/// The maximum aim error on each axis when an enemy is first seen.
const FIRST_ERROR_RAD: [f32; 2] = [0.14, 0.04];
/// The maximum aim error on each axis once the aim has settled.
const SETTLED_ERROR_RAD: [f32; 2] = [0.03, 0.003];
/// The time constant with which the first error decays to the settled one.
const SETTLING_S: [f32; 2] = [1.2, 0.4];
/// The fraction of recoil that the bot compensates for.
const RECOIL_CONTROL: [f32; 2] = [0.5, 0.95];

/// A bot that must stand still to hit stops this long before a burst.
const STOPPING_TIME: Duration = Duration::from_millis(120);
/// A bot walks towards an enemy's sound within this distance.
const EARSHOT_M: f32 = 120.0;
/// Within this distance of an enemy that its weapon reaches, a bot stops approaching and strafes.
const FIGHT_M: f32 = 35.0;
/// A bot turns to look at an enemy's sound within this distance.
const GLANCE_RANGE_M: f32 = 25.0;
const GLANCE_TIME: Duration = Duration::from_millis(1_200);
/// A bot throws a grenade at an enemy who was seen or heard at most this long ago.
const CONTACT_TIME: Duration = Duration::from_secs(2);
/// A walking bot sweeps its view this far to each side, at the rate below.
const SCAN_RAD: f32 = 0.45;
const SCAN_RAD_PER_S: f64 = 1.3;
/// A bot holds its fire if the shot would pass within this distance of an ally's chest. The margin
/// widens with range by the angle below.
const ALLY_MARGIN_M: f32 = 0.9;
const ALLY_MARGIN_RAD: f32 = 0.04;

/// The state of a fair bot during one life.
pub(crate) struct FairBehaviour {
    skill: f32,
    vision: Vision,
    locomotion: Locomotion,
    tactics: DefuseTactics,
    /// Where and when an enemy was last seen or heard.
    last_contact: Option<(Vec3, Duration)>,
    doors: DoorHandling,
    error_rad: Vec2,
    /// The distance to the latest target.
    last_distance_m: Option<f32>,
    /// The distance to the enemy that the bot may fire at in this frame, once its spread allows.
    firing_distance_m: Option<f32>,
    /// A point to look at, and the time until which to look at it.
    glance: Option<(Vec3, Duration)>,
    /// Where and when an enemy's shot was last heard.
    last_shot_heard: Option<(Vec3, Duration)>,
}

impl FairBehaviour {
    pub fn new(navigation: Navigation, skill: f32) -> Self {
        let skill = if skill.is_nan() { 0.0 } else { skill.clamp(0.0, 1.0) };
        Self {
            skill,
            vision: Vision::default(),
            locomotion: Locomotion::new(navigation),
            tactics: DefuseTactics::default(),
            last_contact: None,
            doors: DoorHandling::default(),
            error_rad: Vec2::ZERO,
            last_distance_m: None,
            firing_distance_m: None,
            glance: None,
            last_shot_heard: None,
        }
    }

    pub fn start_life(&mut self) {
        self.vision = Vision::default();
        self.locomotion.start_life();
        self.glance = None;
        self.tactics = DefuseTactics::default();
        self.last_contact = None;
    }

    /// Chooses from the rules' menu, if it is one that the bot knows.
    pub fn answer_menu(&self, client: &mut Client, random: &mut Random) {
        defuse::shop(client, random);
    }

    pub fn handle_event(&mut self, event: &Event, client: &Client, now: Duration) {
        let Some(me) = client.me() else { return };
        let position_of =
            |player| client.other(player).filter(|_| is_enemy(client, player)).map(|figure| figure.position);
        let (position, is_hit) = match *event {
            Event::Fired { shooter, .. } => (position_of(shooter), false),
            Event::Sound { kind, position, is_enemy: true, .. } => {
                if matches!(kind, SoundKind::Shot(_)) {
                    self.last_shot_heard = Some((position, now));
                }
                (Some(position), false)
            }
            Event::Hit(hit) if Some(hit.victim) == client.player() => {
                // A shooter who is hidden is known only by the sound of the shot.
                let heard = self.last_shot_heard.filter(|&(_, at)| now < at + GLANCE_TIME);
                let is_hidden = |player| is_enemy(client, player) && client.other(player).is_none();
                let guess =
                    heard.filter(|_| hit.shooter.is_some_and(is_hidden)).map(|(position, _)| position);
                (hit.shooter.and_then(position_of).or(guess), true)
            }
            _ => return,
        };
        let Some(position) = position else { return };
        let distance_m = position.distance(me.feet);
        self.last_contact = Some((position, now));
        if is_hit || distance_m < EARSHOT_M {
            self.locomotion.report_enemy(position, me.feet, now);
        }
        // A bot that is already looking at one sound turns away only for a nearer one.
        let is_nearest = self
            .glance
            .is_none_or(|(point, until)| now >= until || distance_m < point.distance(me.eye) + 1.0);
        if is_hit || distance_m < GLANCE_RANGE_M && is_nearest {
            self.glance = Some((position + (me.eye - me.feet), now + GLANCE_TIME));
        }
    }

    /// Runs one think step, and returns whether the bot has a target.
    pub fn think(&mut self, perception: &Perception<'_>, weapons: &mut Weapons, random: &mut Random) -> bool {
        self.vision.search(perception);
        let tracked = self.vision.tracked;
        let watched_s = tracked.map_or(0.0, |tracked| (perception.now - tracked.since).as_secs_f32());
        let first_rad = self.by_skill(FIRST_ERROR_RAD);
        let settled_rad = self.by_skill(SETTLED_ERROR_RAD);
        let max_error_rad =
            settled_rad + (first_rad - settled_rad) * (-watched_s / self.by_skill(SETTLING_S)).exp();
        self.error_rad = Vec2::new(random.symmetric(max_error_rad), random.symmetric(max_error_rad));
        let distance_m = tracked.map(|tracked| tracked.point.distance(perception.me.eye));
        // Between targets the bot keeps its weapon, since an enemy who hides often comes back.
        self.last_distance_m = distance_m.or(self.last_distance_m);
        weapons.choose(perception, self.last_distance_m, |reach| reach.effective_m);
        let fight_m = FIGHT_M.min(weapons.reach().effective_m);
        let is_in_range = distance_m.is_some_and(|distance_m| distance_m < fight_m);
        let target = tracked.map(|tracked| Target { position: tracked.figure.position, is_in_range });
        self.last_contact = target.map(|target| (target.position, perception.now)).or(self.last_contact);
        let recent_contact = self.last_contact.filter(|&(_, at)| perception.now < at + CONTACT_TIME);
        let situation = Situation {
            sees_enemy: tracked.is_some(),
            last_enemy: recent_contact.map(|(position, _)| position),
            has_arrived: self.locomotion.has_arrived(),
        };
        self.locomotion.objective = self.tactics.think(perception, situation, random);
        self.locomotion.think(perception, target, random);
        tracked.is_some()
    }

    pub fn aim_target(&mut self, perception: &Perception<'_>, reach: Reach) -> AimTarget {
        let Perception { now, me, .. } = *perception;
        let is_in_sight = self.vision.track(perception);
        self.doors.look_ahead(perception, self.locomotion.waypoints_ahead());
        let reaction = Duration::from_secs_f32(self.by_skill(REACTION_S));
        let recoil_control = self.by_skill(RECOIL_CONTROL);
        self.firing_distance_m = None;
        // The first half of the reaction time is spent noticing the enemy, and the second half
        // turning to aim.
        if let Some(tracked) = self.vision.tracked.filter(|tracked| now >= tracked.since + reaction / 2) {
            let distance_m = tracked.point.distance(me.eye);
            let has_shot = is_in_sight && distance_m <= reach.max_m && !endangers_an_ally(perception);
            if has_shot {
                self.firing_distance_m = Some(distance_m);
            }
            return AimTarget {
                line: line_of_fire(perception, tracked.point, tracked.figure.velocity_mps),
                error_rad: self.error_rad,
                may_fire: has_shot
                    && now >= tracked.since + reaction
                    && accuracy::is_steady(perception, distance_m),
                recoil_control,
            };
        }
        if let Some(line) = self.tactics.throw_direction() {
            return AimTarget { line, error_rad: Vec2::ZERO, may_fire: false, recoil_control: 0.0 };
        }
        let heading = self.locomotion.look_direction(me.feet).filter(|&line| line != Vec3::ZERO);
        let scan_rad = SCAN_RAD * (now.as_secs_f64() * SCAN_RAD_PER_S).sin() as f32;
        let glance = self.glance.filter(|&(_, until)| now < until).map(|(point, _)| point);
        let line = match self.doors.point_to_face().or(glance) {
            Some(point) => point - me.eye,
            None => match heading.or(self.tactics.watch_direction()) {
                Some(line) => line.rotate_y(scan_rad),
                None => perception.facing.with_y(0.0),
            },
        };
        AimTarget { line, error_rad: Vec2::ZERO, may_fire: false, recoil_control }
    }

    pub fn steer(&mut self, perception: &Perception<'_>, aiming: &AimController, intent: &mut Intent) {
        self.locomotion.steer(perception, intent);
        if let Some(distance_m) = self.firing_distance_m {
            accuracy::steady(
                perception,
                distance_m,
                aiming.is_burst_due(perception.now, STOPPING_TIME),
                intent,
            );
        }
        self.doors.steer(perception, intent);
        self.tactics.steer(perception, intent);
    }

    fn by_skill(&self, [worst, best]: [f32; 2]) -> f32 {
        worst + (best - worst) * self.skill
    }
}

/// Whether an ally is near the line of fire. Bullets penetrate, so an ally behind the target counts
/// too.
fn endangers_an_ally(perception: &Perception<'_>) -> bool {
    perception.client.others().filter(|&(other, _)| !is_enemy(perception.client, other)).any(|(_, ally)| {
        let offset = chest(&ally, perception.content) - perception.me.eye;
        let along_m = offset.dot(perception.facing);
        along_m > 0.0
            && offset.distance(perception.facing * along_m) < ALLY_MARGIN_M + ALLY_MARGIN_RAD * along_m
    })
}
