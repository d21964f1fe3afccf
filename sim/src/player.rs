//! One player slot of the world, and how it runs a tick's commands.
//!
//! Commands read nothing of other players except where they stood after the last tick, so players can be
//! updated in any order, or in parallel.

use arrayvec::ArrayVec;

use crate::audience::{VisibilityOverride, VisibilityOverrides};
use crate::character::{ArmourSet, CharacterId};
use crate::content::Content;
use crate::input::{
    Command, JoinId, MAX_COMMANDS, PlayerId, ShotNumber, TickInput, TimedAction, WeaponAction,
};
use crate::interpolated_body::InterpolatedBody;
use crate::map::{Knowledge, MapView, Spawn};
use crate::match_assets::MatchAssets;
use crate::movement::{Body, Cylinder, Movement};
use crate::pose::{LifeId, Pose};
use crate::rules::Life;
use crate::scoreboard::Team;
use crate::seed::{ClientSeed, MatchSeed, ShotSeeds};
use crate::time::{Moment, Tick, View};
use crate::use_key::UseKey;
use crate::weapon::{FiredShot, Refusal, ShotCamera, WeaponId, WeaponState, WeaponSync};

/// A client is sent its weapon state after this many actions, even if the rules have not changed it. This bounds how
/// many actions the client must keep for replay.
const ACTIONS_PER_SYNC: u16 = 64;

/// A shot that a player requested in this tick, and whether the server accepted it.
#[derive(Clone, Copy, Debug)]
pub struct ShotAttempt {
    /// The client's sequence number for the shot.
    pub number: ShotNumber,
    /// The inventory slot that the client asked to fire.
    pub slot: u8,
    /// The weapon that was in that slot, if any.
    pub weapon: Option<WeaponId>,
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
    pub(crate) use_key: UseKey,
    /// The pose that this tick records in the history and sends to clients.
    pub(crate) pose: Option<Pose>,
    pub(crate) armour: ArmourSet,
    weapon_state: WeaponState,
    /// The weapon state that snapshots carry.
    weapon_sync: WeaponSync,
    /// How many weapon actions of this connection have been run. It wraps around.
    actions_run: u16,
    seeds: ShotSeeds,
    /// The slots whose weapons the player asked to drop in this tick, one bit each.
    pub(crate) drop_requests: u8,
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
    pub(crate) fn vacant(id: PlayerId) -> Self {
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
            use_key: UseKey::default(),
            pose: None,
            armour: ArmourSet::NONE,
            weapon_state: WeaponState::default(),
            weapon_sync: WeaponSync::default(),
            actions_run: 0,
            seeds: ClientSeed::default().for_shots(LifeId::default()),
            drop_requests: 0,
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

    /// What the player carries and holds.
    pub fn weapon_state(&self) -> &WeaponState {
        &self.weapon_state
    }

    /// The weapon state that the player's client is sent.
    pub fn weapon_sync(&self) -> WeaponSync {
        self.weapon_sync
    }

    /// The sizes and speeds of the player's character.
    pub fn movement<'a>(&self, content: &'a Content) -> &'a Movement {
        content.movement_of(self.body().character())
    }

    /// The pose of the player's body as it is now, with their weapon and armour.
    pub(crate) fn current_pose(&self) -> Pose {
        Pose {
            armour: self.armour,
            weapon: self.weapon_state.weapon_in(self.weapon_state.held()),
            reloading: self.weapon_state.is_reloading(self.body_time()),
            ..self.body().pose(self.life)
        }
    }

    /// Lets the rules change the weapon state, at the player's current time. The client is sent the result, and counts
    /// an intended correction.
    pub(crate) fn change_weapons<T>(&mut self, change: impl FnOnce(&mut WeaponState, Moment) -> T) -> T {
        let before = self.weapon_state;
        let result = change(&mut self.weapon_state, self.interpolated_body.end_time());
        if self.weapon_state != before {
            self.sync_weapons();
            self.interpolated_body.body.count_intervention();
        }
        result
    }

    fn sync_weapons(&mut self) {
        self.weapon_sync = WeaponSync { state: self.weapon_state, actions_run: self.actions_run };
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
            && self.weapon_sync.state.is_valid(&assets.content)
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
        self.armour = ArmourSet::NONE;
        self.weapon_state = WeaponState::default();
        self.sync_weapons();
        self.held = 0;
        self.pressed = 0;
        self.use_key = UseKey::default();
        self.visibility_overrides = VisibilityOverrides::default();
    }

    /// Records which client has the slot. A new one counts its actions from 0. One that stays through a restart of
    /// the match keeps counting.
    pub(crate) fn set_session(&mut self, session: u32) {
        if std::mem::replace(&mut self.session, session) != session {
            self.actions_run = 0;
        }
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
        self.use_key = UseKey::default();
    }

    pub(crate) fn end_life(&mut self, tick: Tick) {
        self.health = 0;
        self.died_at = tick;
    }

    /// Starts a new life at the beginning of `tick`.
    pub(crate) fn spawn(&mut self, life: &Life, tick: Tick, content: &Content, seed: MatchSeed) {
        self.life.0 = self.life.0.wrapping_add(1);
        let is_known = usize::from(life.character.0) < content.character_ids().len();
        let character = if is_known { life.character } else { CharacterId::default() };
        let body = Body::spawn(&Spawn::new(life.position, life.yaw_rad)).with_character(character);
        self.interpolated_body = InterpolatedBody::new(body, (tick - 1).moment());
        self.seeds = seed.for_shots(self.id, self.session, self.life);
        self.weapon_state = WeaponState::new(life.starting_inventory(content));
        self.sync_weapons();
        self.armour = life.armour.within(content);
        self.health = life.health.max(1);
        self.has_lived = true;
    }

    /// Runs one tick's commands in order, and replaces `attempts` with the shots among them. `others` are the
    /// players to collide with. With `trades`, a dead player may still fire a shot from before they saw the death.
    pub(crate) fn run_commands(
        &mut self,
        input: &TickInput,
        others: &[Cylinder],
        assets: &MatchAssets,
        map: MapView<'_>,
        trades: bool,
        attempts: &mut ShotAttempts,
    ) {
        attempts.clear();
        self.pressed = 0;
        self.drop_requests = 0;
        for command in &input.commands {
            match command {
                Command::Move(movement) => {
                    let (held, pressed) = movement.controls.buttons.own();
                    self.held = held;
                    self.pressed |= pressed;
                    if self.is_alive() {
                        let handling = self.weapon_state.handling(movement.start, &assets.content);
                        self.interpolated_body.step(movement, handling, &assets.content, map, others);
                    }
                }
                Command::Act(action) => {
                    self.run_weapon_action(action, assets, map, trades, attempts);
                    self.actions_run = self.actions_run.wrapping_add(1);
                    if self.actions_run.wrapping_sub(self.weapon_sync.actions_run) >= ACTIONS_PER_SYNC {
                        self.sync_weapons();
                    }
                }
            }
        }
    }

    fn run_weapon_action(
        &mut self,
        action: &TimedAction,
        assets: &MatchAssets,
        map: MapView<'_>,
        trades: bool,
        attempts: &mut ShotAttempts,
    ) {
        let TimedAction { at, life, aim, kind } = *action;
        match kind {
            WeaponAction::Fire { number, slot, camera_time, view } => {
                let drawn_map = map.known_by(Knowledge { through: view.from, player: Some(self.id) });
                let eye = self.interpolated_body.eye(camera_time, &assets.content, drawn_map);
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
                    let accepted = self.weapon_state.fire(slot, at, camera_time, self.seeds, &assets.content);
                    if !self.is_alive() && !is_trade {
                        Err(Refusal::Dead)
                    } else if self.body().is_firing_locked() {
                        Err(Refusal::Locked)
                    } else {
                        accepted.map(|shot| FiredShot::new(self.id, shot, camera, self.body(), assets))
                    }
                };
                // The `fire` phase applies the rewind cap to `rewind_view` and `mover_time`.
                attempts.push(ShotAttempt {
                    number,
                    slot,
                    weapon: self.weapon_state.weapon_in(slot),
                    camera,
                    view,
                    rewind_view: view,
                    mover_time: camera_time,
                    early_subticks,
                    outcome,
                });
            }
            _ if life != self.life => {}
            WeaponAction::Reload | WeaponAction::Switch(_) => {
                self.weapon_state.run(action, self.seeds, &assets.content)
            }
            WeaponAction::Drop(slot) => self.drop_requests |= 1_u8.checked_shl(slot.into()).unwrap_or(0),
        }
    }
}
