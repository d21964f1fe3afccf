//! Watching instead of playing: a demo, a spectator's view, a team mate's view after a death, and the killcam.
//!
//! The source chooses whom to follow. This file keeps the camera, and turns the watching keys into calls on the source.

use std::time::Duration;

use tickshot::client::{Client, WorldView};
use tickshot::glam::Vec3;
use tickshot::recording::Demo;
use tickshot::{Aim, PlayerId};

use super::{HeldInput, InputState};

const THIRD_PERSON_M: f32 = 3.0;
/// The third-person camera looks down by this much, so that the player does not cover what they aim at.
const THIRD_PERSON_PITCH_RAD: f32 = -0.2;
/// It orbits a point this far above the player's eye.
const THIRD_PERSON_RISE_M: f32 = 0.1;
const FLYING_MPS: f32 = 8.0;
const FAST_FLYING_MPS: f32 = 32.0;
/// Until there is a player to follow, the camera is this far above the first spawn point.
const OVERVIEW_M: f32 = 2.0;
const DEMO_SPEEDS: [f32; 9] = [0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0];
/// Going back from less than this into a round goes to the round before.
const ROUND_GRACE: Duration = Duration::from_secs(2);

/// Why the user is watching.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Demo,
    Spectator,
    /// A dead player follows a team mate.
    TeamMate,
    Killcam,
}

impl Role {
    /// Returns the role of a client that is not playing its own life.
    pub fn of(client: &Client) -> Option<Self> {
        if client.killcam().is_some() {
            Some(Self::Killcam)
        } else if client.spectator().is_some() {
            Some(Self::Spectator)
        } else {
            client.world_view().followed().filter(|followed| !followed.is_local).map(|_| Self::TeamMate)
        }
    }

    /// Whether the user takes no part in the match. They see everyone, and may fly freely.
    pub fn is_outsider(self) -> bool {
        matches!(self, Self::Demo | Self::Spectator)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CameraMode {
    #[default]
    FirstPerson,
    ThirdPerson,
    Free,
}

/// What a key does while the user is watching.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WatchCommand {
    NextPlayer,
    PreviousPlayer,
    NextCamera,
    /// Pauses or resumes a demo, or skips the killcam.
    PauseOrSkip,
    Faster,
    Slower,
    /// Seeks by this many seconds.
    SeekBy(f32),
    /// Seeks to this fraction of the demo.
    SeekTo(f32),
    NextRound,
    PreviousRound,
    /// Pauses, and moves by this many ticks.
    Step(i8),
}

impl WatchCommand {
    /// Whether the command means anything in `role`. If not, its key keeps its usual meaning.
    pub fn applies_to(self, role: Role) -> bool {
        match self {
            _ if role == Role::Demo => true,
            Self::NextPlayer | Self::PreviousPlayer | Self::NextCamera => role != Role::Killcam,
            Self::PauseOrSkip => role == Role::Killcam,
            _ => false,
        }
    }
}

/// The camera of a user who is watching.
#[derive(Default)]
pub struct Watcher {
    /// This is `None` while the user plays, or waits beside their own body.
    pub role: Option<Role>,
    mode: CameraMode,
    /// Where the camera is and where it looks. It stays there while the followed player is dead.
    pub camera: Option<(Vec3, Aim)>,
    /// The player who was followed last, to whom the camera returns from flying freely.
    pub player: Option<PlayerId>,
    /// The commands since the last frame.
    commands: Vec<WatchCommand>,
}

impl Watcher {
    /// Queues a command for the next frame. Returns false, and does nothing, if it does not apply.
    pub fn command(&mut self, command: WatchCommand) -> bool {
        let applies = self.role.is_some_and(|role| command.applies_to(role));
        if applies {
            self.commands.push(command);
        }
        applies
    }

    pub fn mode(&self) -> CameraMode {
        if self.role == Some(Role::Killcam) { CameraMode::FirstPerson } else { self.mode }
    }

    /// Runs the queued commands on a live match.
    pub fn control_client(&mut self, client: &mut Client, controls: &mut InputState) {
        for command in std::mem::take(&mut self.commands) {
            let was_free = self.mode == CameraMode::Free;
            self.change_mode(command, controls);
            match command {
                WatchCommand::PauseOrSkip => client.skip_killcam(),
                WatchCommand::NextPlayer => _ = client.follow_next(),
                WatchCommand::PreviousPlayer => _ = client.follow_previous(),
                _ if was_free && (self.player.is_none() || client.follow(self.player).is_err()) => {
                    client.follow_next();
                }
                _ => {}
            }
        }
        // A client starts each match by following someone.
        if self.mode == CameraMode::Free {
            _ = client.follow(None);
        }
        self.role = Role::of(client);
    }

    /// Runs the queued commands on a demo, with at most one seek. Returns whether there was one.
    pub fn control_demo(&mut self, demo: &mut Demo, controls: &mut InputState) -> bool {
        self.role = Some(Role::Demo);
        let mut time = demo.time();
        for command in std::mem::take(&mut self.commands) {
            self.change_mode(command, controls);
            let shifted =
                |seconds: f32| Duration::from_secs_f64((time.as_secs_f64() + f64::from(seconds)).max(0.0));
            match command {
                WatchCommand::NextPlayer => self.player = next_player(demo.world_view(), self.player, 1),
                WatchCommand::PreviousPlayer => self.player = next_player(demo.world_view(), self.player, -1),
                WatchCommand::NextCamera => {}
                WatchCommand::PauseOrSkip => {
                    if demo.is_paused() && time >= demo.duration() {
                        time = Duration::ZERO;
                    }
                    demo.set_paused(!demo.is_paused());
                }
                WatchCommand::Faster | WatchCommand::Slower => {
                    change_speed(demo, command == WatchCommand::Faster)
                }
                WatchCommand::SeekBy(seconds) => time = shifted(seconds),
                WatchCommand::SeekTo(fraction) => time = demo.duration().mul_f32(fraction.clamp(0.0, 1.0)),
                WatchCommand::NextRound => {
                    time = demo.round_starts().find(|&start| start > time).unwrap_or(demo.duration());
                }
                WatchCommand::PreviousRound => {
                    time = demo
                        .round_starts()
                        .filter(|&start| start + ROUND_GRACE < time)
                        .last()
                        .unwrap_or_default();
                }
                WatchCommand::Step(ticks) => {
                    demo.set_paused(true);
                    time = shifted(f32::from(ticks) * tickshot::TICK.as_secs_f32());
                }
            }
        }
        let has_sought = time != demo.time();
        if has_sought {
            demo.seek(time);
        }
        let view = demo.world_view();
        if self.player.is_none_or(|player| view.name(player).is_none()) {
            self.player = next_player(view, self.player, 1);
        }
        demo.follow(self.player.filter(|_| self.mode != CameraMode::Free));
        has_sought
    }

    /// Changes the mode as `command` asks. Choosing a player leaves the free camera.
    fn change_mode(&mut self, command: WatchCommand, controls: &mut InputState) {
        let may_fly = self.role.is_some_and(Role::is_outsider);
        self.mode = match (command, self.mode) {
            (WatchCommand::NextCamera, CameraMode::FirstPerson) => CameraMode::ThirdPerson,
            (WatchCommand::NextCamera, CameraMode::ThirdPerson) if may_fly => CameraMode::Free,
            (WatchCommand::NextCamera, _) => CameraMode::FirstPerson,
            (WatchCommand::NextPlayer | WatchCommand::PreviousPlayer, CameraMode::Free) => {
                CameraMode::FirstPerson
            }
            _ => return,
        };
        // The mouse turns the free camera from where it looks now, and orbits the third-person one from behind.
        let free_aim = self.camera.filter(|_| self.mode == CameraMode::Free).map(|(_, aim)| aim);
        controls.look(free_aim.unwrap_or_default());
    }

    /// Places the camera for this frame.
    pub fn move_camera(&mut self, view: WorldView<'_>, controls: &InputState, elapsed_s: f32) {
        if self.role.is_none() {
            self.camera = None;
            return;
        }
        let followed = view.followed();
        self.player = followed.map(|followed| followed.player).or(self.player);
        let (eye, aim) = self.camera.unwrap_or_else(|| overview(view));
        self.camera = Some(match (self.mode(), followed) {
            (CameraMode::Free, _) => (eye + flying_velocity_mps(controls) * elapsed_s, controls.aim()),
            (_, None) => (eye, aim),
            (CameraMode::FirstPerson, Some(followed)) => {
                (followed.eye, Aim::from_radians(followed.yaw_rad, followed.pitch_rad))
            }
            (CameraMode::ThirdPerson, Some(followed)) => {
                let orbit = controls.aim();
                let aim = Aim::from_radians(
                    followed.yaw_rad + orbit.yaw_rad(),
                    THIRD_PERSON_PITCH_RAD + orbit.pitch_rad(),
                );
                let pivot = followed.eye + Vec3::Y * THIRD_PERSON_RISE_M;
                (view.chase_camera(pivot, aim.yaw_rad(), aim.pitch_rad(), THIRD_PERSON_M), aim)
            }
        });
    }
}

fn overview(view: WorldView<'_>) -> (Vec3, Aim) {
    let spawn = view.map().spawns.first();
    spawn.map_or_else(Default::default, |spawn| {
        (spawn.position + Vec3::Y * OVERVIEW_M, Aim::from_radians(spawn.yaw_rad, 0.0))
    })
}

fn flying_velocity_mps(controls: &InputState) -> Vec3 {
    use HeldInput::*;
    let axis = |less, more| f32::from(controls.is_held(more)) - f32::from(controls.is_held(less));
    let [ahead, right, _] = controls.aim().axes();
    let speed_mps = if controls.is_held(Sprint) { FAST_FLYING_MPS } else { FLYING_MPS };
    (ahead * axis(Back, Forward) + right * axis(Left, Right)).normalize_or_zero() * speed_mps
}

/// Returns the living player who comes after `current` in order of id, or before them if `step` is -1. If nobody is
/// alive, it returns `current`.
fn next_player(view: WorldView<'_>, current: Option<PlayerId>, step: i32) -> Option<PlayerId> {
    let from = current.map_or(-step, |player| player.0.into());
    let distance = |player: &PlayerId| ((i32::from(player.0) - from) * step - 1).rem_euclid(256);
    view.others().map(|(player, _)| player).min_by_key(distance).or(current)
}

fn change_speed(demo: &mut Demo, is_faster: bool) {
    let speeds = DEMO_SPEEDS.into_iter();
    let next = if is_faster {
        speeds.clone().find(|&speed| speed > demo.speed())
    } else {
        speeds.rev().find(|&speed| speed < demo.speed())
    };
    if let Some(speed) = next {
        demo.set_speed(speed).expect("the speeds in the list are valid");
    }
}
