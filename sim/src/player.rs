//! One player slot of the world, and how it runs a tick's commands.
//!
//! Commands read nothing of other players except where they stood after the last tick, so players can be
//! updated in any order, or in parallel.

use arrayvec::ArrayVec;

use crate::audience::{VisibilityOverride, VisibilityOverrides};
use crate::input::{
    Command, JoinId, MAX_COMMANDS, PlayerId, ShotNumber, TickInput, TimedAction, WeaponAction,
};
use crate::interpolated_body::InterpolatedBody;
use crate::map::Spawn;
use crate::match_assets::MatchAssets;
use crate::movement::{Body, Cylinder};
use crate::pose::{LifeId, Pose};
use crate::scoreboard::Team;
use crate::seed::{ClientSeed, MatchSeed};
use crate::time::{Moment, Tick, View};
use crate::weapon::{FiredShot, Refusal, ShotCamera, WeaponState};

/// A shot that a player requested in this tick, and whether the server accepted it.
#[derive(Clone, Copy, Debug)]
pub struct ShotAttempt {
    /// The client's sequence number for the shot.
    pub number: ShotNumber,
    /// The loadout slot of the weapon that the client asked to fire.
    pub slot: u8,
    /// The shooter's camera.
    pub camera: ShotCamera,
    /// The view that the shooter claimed to see, after the server's plausibility check.
    pub view: View,
    /// The view in which the bullets start. It is `view` after the rewind cap has been applied.
    pub rewind_view: View,
    /// The time at which the bullets' first step samples movers.
    pub mover_time: Moment,
    /// How long before the weapon was ready the shot came, or 0 if it was not early.
    pub early_subticks: i64,
    /// The shot that was fired, or why it was refused.
    pub outcome: Result<FiredShot, Refusal>,
}

/// One player's shot attempts in one tick.
pub(crate) type ShotAttempts = ArrayVec<ShotAttempt, MAX_COMMANDS>;

/// The simulation state of one player slot. The order of the fields is part of the state hash and of recordings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Player {
    pub(crate) id: PlayerId,
    /// Who occupies the slot, if anyone does.
    pub(crate) join_id: Option<JoinId>,
    /// Whether the player has lost their connection.
    pub(crate) away: bool,
    /// See [`TickInput::session`].
    pub(crate) session: u32,
    /// This keeps counting when the slot changes owner, so that a rewound bullet cannot hurt the new owner.
    pub(crate) life: LifeId,
    pub(crate) interpolated_body: InterpolatedBody,
    pub(crate) health: u16,
    /// The tick in which the last life ended.
    pub(crate) died_at: Tick,
    /// Whether the player has spawned in this round.
    pub(crate) has_lived: bool,
    /// The game-defined buttons that are held.
    pub(crate) held: u8,
    /// The game-defined buttons that were pressed in this tick.
    pub(crate) pressed: u8,
    /// The pose that this tick records in the history and sends to clients.
    pub(crate) pose: Option<Pose>,
    weapon_state: WeaponState,
    /// The newest shot number that has been used. A shot must have a newer one.
    last_shot: Option<ShotNumber>,
    /// The teams for which the rules have revealed or concealed this player.
    pub(crate) visibility_overrides: VisibilityOverrides,
}

impl Player {
    /// Identifies the player in this slot, if there is one.
    pub fn join_id(&self) -> Option<JoinId> {
        self.join_id
    }

    /// A slot that nobody occupies.
    pub(crate) fn vacant(id: PlayerId, assets: &MatchAssets) -> Self {
        Self {
            id,
            join_id: None,
            away: false,
            session: 0,
            life: LifeId::default(),
            interpolated_body: InterpolatedBody::default(),
            health: 0,
            died_at: Tick::default(),
            has_lived: false,
            held: 0,
            pressed: 0,
            pose: None,
            weapon_state: WeaponState::new(&assets.content, ClientSeed::default(), LifeId::default()),
            last_shot: None,
            visibility_overrides: VisibilityOverrides::default(),
        }
    }

    /// The pose that other players see in this tick, or `None` if the player is dead or absent.
    pub fn pose(&self) -> Option<Pose> {
        self.pose
    }

    /// The remaining health.
    pub fn health(&self) -> u16 {
        self.health
    }

    /// The weapons that the player carries, as one bit for each loadout slot.
    pub fn weapons(&self) -> u8 {
        self.weapon_state.carried()
    }

    /// The exact movement state.
    pub fn body(&self) -> &Body {
        &self.interpolated_body.body
    }

    /// Whether the rules have revealed or concealed this player for `team`. `None` stands for the players who have
    /// no team.
    pub fn visibility_override(&self, team: Option<Team>) -> Option<VisibilityOverride> {
        self.visibility_overrides.get(team)
    }

    /// The time of [`Self::body`] on the player's input clock.
    pub fn body_time(&self) -> Moment {
        self.interpolated_body.end_time()
    }

    /// An input that keeps the slot's owner and has no commands.
    pub fn idle_input(&self) -> TickInput {
        TickInput { join_id: self.join_id, away: self.away, session: self.session, ..TickInput::default() }
    }

    /// Whether a stored player is safe to simulate.
    pub(crate) fn is_valid(&self, assets: &MatchAssets) -> bool {
        self.interpolated_body.is_valid()
            && self.died_at.is_valid()
            && self.weapon_state.is_valid(&assets.content)
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.health > 0
    }

    /// Gives the slot to a new owner, or empties it.
    pub(crate) fn reassign(&mut self, join_id: Option<JoinId>) {
        self.reset_for_round();
        self.join_id = join_id;
        self.away = false;
        self.last_shot = None;
        self.held = 0;
        self.pressed = 0;
        self.visibility_overrides = VisibilityOverrides::default();
    }

    /// Removes the body without a death, and lets the player spawn at once.
    pub(crate) fn reset_for_round(&mut self) {
        self.health = 0;
        self.has_lived = false;
    }

    /// Records a lost or restored connection. A player who is away has no body, and reconnects with a new
    /// client whose shot numbers start again.
    pub(crate) fn set_away(&mut self, away: bool, tick: Tick) {
        if self.is_alive() {
            self.end_life(tick);
        }
        self.away = away;
        self.last_shot = None;
        self.held = 0;
    }

    pub(crate) fn end_life(&mut self, tick: Tick) {
        self.health = 0;
        self.died_at = tick;
    }

    /// Starts a new life at the beginning of `tick`. `weapons` has one bit for each loadout slot.
    pub(crate) fn spawn(
        &mut self,
        spawn: &Spawn,
        health: u16,
        weapons: u8,
        tick: Tick,
        assets: &MatchAssets,
        seed: MatchSeed,
    ) {
        self.life.0 = self.life.0.wrapping_add(1);
        self.interpolated_body = InterpolatedBody::new(Body::spawn(spawn), (tick - 1).moment());
        let client_seed = seed.for_client(self.id, self.session);
        self.weapon_state = WeaponState::new(&assets.content, client_seed, self.life).carrying(weapons);
        self.health = health.max(1);
        self.has_lived = true;
    }

    /// Runs one tick's commands in order, and replaces `attempts` with the shots among them. `others` are the
    /// players to collide with. With `trades`, a dead player may still fire a shot from before they saw the death.
    pub(crate) fn run_commands(
        &mut self,
        input: &TickInput,
        others: &[Cylinder],
        assets: &MatchAssets,
        trades: bool,
        attempts: &mut ShotAttempts,
    ) {
        attempts.clear();
        self.pressed = 0;
        for command in &input.commands {
            match command {
                Command::Move(movement) => {
                    let (held, pressed) = movement.controls.buttons.own();
                    self.held = held;
                    self.pressed |= pressed;
                    if self.is_alive() {
                        self.interpolated_body.step(movement, assets, others);
                    }
                }
                Command::Act(action) => self.run_weapon_action(action, assets, trades, attempts),
            }
        }
    }

    fn run_weapon_action(
        &mut self,
        &TimedAction { at, life, aim, kind }: &TimedAction,
        assets: &MatchAssets,
        trades: bool,
        attempts: &mut ShotAttempts,
    ) {
        match kind {
            WeaponAction::Reload if life == self.life => self.weapon_state.reload(at, &assets.content),
            WeaponAction::Switch(slot) if life == self.life => {
                self.weapon_state.switch(slot, at, &assets.content);
            }
            WeaponAction::Reload | WeaponAction::Switch(_) => {}
            WeaponAction::Fire { number, slot, camera_time, view } => {
                let eye = self.interpolated_body.eye(camera_time, assets);
                let camera = ShotCamera { at: camera_time, eye, aim };
                let early_subticks = (self.weapon_state.ready_at() - at).max(0);
                let is_trade = trades && view.at < (self.died_at + 1).moment();
                let outcome = if self.last_shot.is_some_and(|last| !number.is_after(last)) {
                    Err(Refusal::Repeated)
                } else if life != self.life {
                    Err(Refusal::Dead)
                } else {
                    self.last_shot = Some(number);
                    // The weapon cycles even if the player is dead or locked, because it did so on their client.
                    let fired = FiredShot::fire(self.id, &mut self.weapon_state, slot, at, camera, assets);
                    if !self.is_alive() && !is_trade {
                        Err(Refusal::Dead)
                    } else if self.body().is_firing_locked() {
                        Err(Refusal::Locked)
                    } else {
                        fired
                    }
                };
                // The `fire` phase applies the rewind cap to `rewind_view` and `mover_time`.
                attempts.push(ShotAttempt {
                    number,
                    slot,
                    camera,
                    view,
                    rewind_view: view,
                    mover_time: camera_time,
                    early_subticks,
                    outcome,
                });
            }
        }
    }
}
