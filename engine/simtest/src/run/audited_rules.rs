//! Rules that wrap a built-in game mode and keep an independent record of health, kills, deaths and distance moved.
//!
//! The record is part of the world state, so it stays correct under rollback. The rules also give clients a way to
//! check the reliable stream: they broadcast a random beacon note at intervals, and echo each short note to its
//! sender. From time to time they reveal, conceal, teleport, push or lock a player at random, change what a player
//! carries, command a mover, show new menus, and end the match.

use serde::{Deserialize, Serialize};
use tickshot::PlayerId;
use tickshot::rules::{
    Entity, EntityWound, Game, KillcamOffer, Life, Menu, MoverId, Rulebook, Rules, Team, Winner, Wound,
};
use tickshot::settings::{Drive, DriveSettings};

use super::entity_audit::{self, EntityAudit};
use super::inventory_audit::{self, InventoryAudit};
use super::movement_audit::MovementAudit;
use super::{InjectedBug, MAX_SLOTS};

/// The length of a beacon note, whose bytes are random.
pub(super) const BEACON_BYTES: usize = 12;
/// The length of the notes that the rules echo.
pub(super) const ECHO_BYTES: usize = 4;
const BEACON_TICKS: i64 = 16;
/// The interval between changes to whom the rules reveal and conceal.
const OVERRIDE_TICKS: i64 = 96;
/// The interval between new menus, and between chances for the match to end.
const MENU_TICKS: i64 = 512;
/// The client ids from this one on are the cheaters', whose tokens have no user data.
const FIRST_CHEATER_ID: u64 = u64::MAX - 8;
/// The interval between teleports, pushes and locks.
const INTERVENTION_TICKS: i64 = 112;
/// The interval between commands to movers.
const COMMAND_TICKS: i64 = 40;

/// The interval between changes to an inventory.
const INVENTORY_TICKS: i64 = 80;

/// What the server should report for one player, worked out from the rules' callbacks alone.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct ExpectedPlayer {
    health: u16,
    kills: i32,
    deaths: i32,
    movement: MovementAudit,
    inventory: InventoryAudit,
}

/// A game mode, with the checks around it.
#[derive(Clone, Serialize, Deserialize)]
struct AuditedRules<R> {
    inner: R,
    entities: EntityAudit,
    records: [ExpectedPlayer; MAX_SLOTS as usize],
    /// The most input time that the drive mode may run for a player in one tick.
    slack_s: f32,
    doubles_speed: bool,
    heals_secretly: bool,
    refills_secretly: bool,
}

pub(super) fn audited(inner: impl Rules, drive: &DriveSettings, bug: Option<InjectedBug>) -> Rulebook {
    // An input clock may be 250 ms behind and 94 ms ahead, and a guessed input adds one more tick.
    let runs_inputs_on_arrival = drive.mode == Drive::Arrival || drive.buffer_ticks == Some(0);
    Rulebook::new(AuditedRules {
        inner,
        entities: EntityAudit::default(),
        records: Default::default(),
        slack_s: if runs_inputs_on_arrival { 0.36 } else { 0.0 },
        doubles_speed: bug == Some(InjectedBug::DoubledSpeed),
        refills_secretly: bug == Some(InjectedBug::SecretAmmunition),
        heals_secretly: bug == Some(InjectedBug::SecretHealing),
    })
}

/// The user data in the tokens of the honest client with this id.
pub(super) fn user_data_of(client_id: u64) -> [u8; 256] {
    std::array::from_fn(|index| !client_id.to_le_bytes()[index % 8])
}

/// Shows each player one of three menus. The menu with the id `n` has `n + 1` items.
fn show_menus(game: &mut Game<'_>) {
    for player in game.players() {
        let id = (game.random() * 3.0) as u16;
        let menu = Menu::new(id, format_args!("for {player:?}"), 0..=id).expect("it is within the limits");
        game.show_menu(player, &menu).expect("the player is in the match");
    }
}

impl<R> AuditedRules<R> {
    fn audit(&mut self, game: &Game<'_>, id: PlayerId) {
        let (Some(player), Some(standing)) = (game.player(id), game.scoreboard().standing(id)) else {
            return;
        };
        let record = &mut self.records[id.index()];
        let expected = (record.kills, record.deaths);
        assert_eq!(
            (standing.kills, standing.deaths),
            expected,
            "the kills and deaths of {id:?} do not add up"
        );
        if !player.alive {
            return;
        }
        assert_eq!(player.health, record.health, "the health of {id:?} does not add up");
        record.inventory.check(game, id);
        record.movement.check(game, id, &player, self.slack_s);
    }
}

fn random_player(game: &mut Game<'_>) -> Option<PlayerId> {
    let players = game.players().count();
    let index = (game.random() * players as f32) as usize;
    game.players().nth(index)
}

/// Reveals or conceals a random player for a random team, or leaves them to line of sight again.
fn override_visibility(game: &mut Game<'_>) {
    let Some(player) = random_player(game) else { return };
    let team = [None, Some(Team(0)), Some(Team(1))][(game.random() * 3.0) as usize % 3];
    match (game.random() * 8.0) as u8 {
        0 => game.conceal(player, team),
        1 => game.reveal(player, team),
        _ => game.reset_visibility(player, team),
    }
}

/// Gives a random command to a random mover, which may refuse it.
fn command_mover(game: &mut Game<'_>) {
    let index = (game.random() * game.movers().count() as f32) as usize;
    let Some((mover, _)) = game.movers().nth(index) else { return };
    let amount = game.random();
    let _ = match (game.random() * 8.0) as u8 {
        0 => game.move_mover(mover, 3.0 * amount - 1.5),
        1 => game.close_mover(mover),
        2 => game.stop_mover(mover),
        3 => game.lock_door(mover, amount < 0.3),
        4 => game.break_part(mover),
        5 => game.reset_mover(mover),
        _ => game.restore_part(mover),
    };
}

impl<R: Rules> Rules for AuditedRules<R> {
    const NAME: &'static str = R::NAME;
    const MAX_ENTITIES: usize = entity_audit::MAX_ENTITIES;

    /// Killcams are not shortened to fit, so respawns interrupt them.
    fn killcam_s(&self, offer: &KillcamOffer<'_>) -> f32 {
        offer.max_s
    }

    fn round_started(&mut self, game: &mut Game<'_>) {
        self.inner.round_started(game);
        self.entities.round_started();
        let has_no_score =
            |id| game.scoreboard().standing(id).is_some_and(|score| score.kills == 0 && score.deaths == 0);
        if game.players().all(has_no_score) {
            self.records = Default::default();
        }
    }

    fn joined(&mut self, game: &mut Game<'_>, player: PlayerId) {
        self.records[player.index()] = ExpectedPlayer::default();
        let client_id = game.client_id(player).expect("a player has a client id");
        let expected = if client_id >= FIRST_CHEATER_ID { [0; 256] } else { user_data_of(client_id) };
        assert!(game.user_data(player) == Some(expected), "{player:?} has the user data of another client");
        self.inner.joined(game, player);
    }

    fn left(&mut self, game: &mut Game<'_>, player: PlayerId) {
        self.inner.left(game, player);
    }

    fn spawn(&mut self, game: &mut Game<'_>, player: PlayerId) -> Option<Life> {
        let mut life = self.inner.spawn(game, player)?;
        inventory_audit::equip(game, &mut life);
        let record = &mut self.records[player.index()];
        *record = ExpectedPlayer { health: life.health, movement: MovementAudit::default(), ..*record };
        record.inventory = InventoryAudit::default();
        Some(life)
    }

    fn damage(&mut self, game: &mut Game<'_>, wound: &Wound) -> Option<f32> {
        let damage = self.inner.damage(game, wound)?;
        let record = &mut self.records[wound.victim.index()];
        assert!(damage >= 0.0 && record.health > 0, "{wound:?} has negative damage or a dead victim");
        record.health = record.health.saturating_sub(damage.round() as u16);
        Some(damage)
    }

    fn died(&mut self, game: &mut Game<'_>, victim: PlayerId, killer: Option<PlayerId>) {
        assert_eq!(self.records[victim.index()].health, 0, "{victim:?} died with health left");
        self.records[victim.index()].deaths += 1;
        if let Some(killer) = killer
            && killer != victim
        {
            self.records[killer.index()].kills += 1;
        }
        self.inner.died(game, victim, killer);
    }

    fn part_broken(&mut self, game: &mut Game<'_>, part: MoverId, shooter: Option<PlayerId>) {
        assert!(game.mover_state(part).is_some_and(|state| state.is_broken), "{part:?} is not broken");
        self.inner.part_broken(game, part, shooter);
    }

    fn asked_to_drop(&mut self, game: &mut Game<'_>, player: PlayerId, slot: u8) {
        self.records[player.index()].inventory.drop(game, player, slot);
    }

    fn entity_damage(&mut self, game: &mut Game<'_>, wound: &EntityWound) -> Option<f32> {
        self.entities.damage(game, wound)
    }

    fn entity_destroyed(&mut self, _: &mut Game<'_>, entity: &Entity, _: Option<PlayerId>) {
        self.entities.destroyed(entity);
    }

    fn heard(&mut self, game: &mut Game<'_>, player: PlayerId, note: &[u8]) {
        if note.len() == ECHO_BYTES {
            game.send(player, note);
        }
    }

    fn chose(&mut self, game: &mut Game<'_>, player: PlayerId, menu: u16, item: usize) {
        let is_offered = game.menu(player).map(Menu::id) == Some(menu) && item <= menu.into();
        assert!(is_offered, "{player:?} chose an item that they were not shown");
        game.show_prompt(player, format_args!("{player:?} chose {item}")).expect("it is within the limits");
    }

    fn tick(&mut self, game: &mut Game<'_>) {
        self.inner.tick(game);
        self.entities.tick(game);
        for id in game.players() {
            self.audit(game, id);
            if self.doubles_speed {
                game.set_speed(id, 2.0);
            }
            if self.refills_secretly {
                let _ = game.give_ammo(id, 0, 1);
            }
            if self.heals_secretly {
                game.set_health(id, 100);
            }
        }
        if game.tick() % OVERRIDE_TICKS == 0 {
            override_visibility(game);
        }
        if game.tick() % COMMAND_TICKS == 0 {
            command_mover(game);
        }
        if game.tick() % MENU_TICKS == 0 {
            show_menus(game);
            if game.random() < 0.1 {
                game.end_match(game.scoreboard().leader());
            }
        }
        if game.tick() % INTERVENTION_TICKS == 0
            && let Some(player) = random_player(game)
        {
            self.records[player.index()].movement.intervene(game, player);
        }
        if game.tick() % INVENTORY_TICKS == 0
            && let Some(player) = random_player(game)
        {
            self.records[player.index()].inventory.intervene(game, player);
        }
        if game.tick() % BEACON_TICKS == 0 {
            let beacon: [u8; BEACON_BYTES] = std::array::from_fn(|_| (game.random() * 256.0) as u8);
            game.broadcast(&beacon);
        }
    }

    fn time_up(&mut self, game: &mut Game<'_>) -> Winner {
        self.inner.time_up(game)
    }
}
