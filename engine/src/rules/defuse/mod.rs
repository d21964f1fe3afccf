//! The built-in bomb-defusal mode, and the numbers through which a client reads its state.
//!
//! It uses only what this crate exports, so a game can copy it as the start of a mode of its own.
//!
//! The round's clock times every phase: first the freeze time, then the time to plant, and then the bomb's fuse.

mod bomb;
mod dropped_weapons;
mod economy;
mod grenades;
mod prompts;
mod replicated;
mod shop;
mod teams;

use serde::{Deserialize, Serialize};

use self::bomb::{Bomb, BombEvent};
use self::economy::Economy;
use self::grenades::Grenades;
pub use self::grenades::THROW_MPS;
pub use self::replicated::{
    ATTACKERS, Belongings, DEFENDERS, DEFUSE_REACH_M, Outcome, Phase, button, kind, site_at, site_label,
    sites,
};
use self::replicated::{HAS_SURVIVED_FIELD, OUTCOME_FIELD, PHASE_FIELD};
pub use self::shop::{Item, SHOP_MENU};
use crate::rules::{Audience, Chat, Game, KillcamOffer, Life, MAX_ROUND_CLOCK_S, Rules, Winner, Wound};
use crate::{ArmourSet, CarriedWeapon, Inventory, Map, PlayerId, TICK};

const PRIMARY_SLOT: u8 = 0;
const PISTOL_SLOT: u8 = 1;
const KNIFE_SLOT: u8 = 2;

/// The parameters of [`Defuse`]. Start from the default, and change what you need.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DefuseSettings {
    /// The number of rounds that wins the match. The teams swap sides after one round fewer than this.
    pub rounds_to_win: u32,
    /// The time at the start of a round in which players buy, and cannot move or fire.
    pub freeze_s: f32,
    /// The time that the attackers then have to plant the bomb.
    pub round_s: f32,
    /// How long the use key must be held to plant the bomb.
    pub plant_s: f32,
    /// How long it must be held to defuse the bomb. A kit halves this.
    pub defuse_s: f32,
    /// The time from planting to the explosion.
    pub fuse_s: f32,
    /// Each player's money at the start of each half.
    pub start_money: i32,
    /// Whether bullets and grenades hurt team mates.
    pub friendly_fire: bool,
    /// Multiplies the damage of grenades and the bomb.
    pub explosion_damage_scale: f32,
}

impl Default for DefuseSettings {
    fn default() -> Self {
        Self {
            rounds_to_win: 13,
            freeze_s: 15.0,
            round_s: 115.0,
            plant_s: 3.0,
            defuse_s: 10.0,
            fuse_s: 40.0,
            start_money: 800,
            friendly_fire: false,
            explosion_damage_scale: 1.0,
        }
    }
}

impl DefuseSettings {
    /// Whether `attacker` may damage `victim`. Players can always hurt themselves.
    fn allows_damage(&self, game: &Game<'_>, attacker: Option<PlayerId>, victim: PlayerId) -> bool {
        let is_ally = |attacker| attacker != victim && game.scoreboard().are_allies(attacker, victim);
        self.friendly_fire || !attacker.is_some_and(is_ally)
    }
}

/// Bomb defusal between two teams, with one life in each round. The attackers try to destroy one of the map's sites.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Defuse {
    settings: DefuseSettings,
    /// The number of rounds that a team has won in this match.
    rounds_decided: u32,
    /// Whether the teams swap sides before the next round.
    is_half_time: bool,
    economy: Economy,
    bomb: Bomb,
    grenades: Grenades,
}

impl Defuse {
    /// Creates the mode in the state in which a match starts.
    pub fn new(settings: DefuseSettings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// Starts a phase, and puts its length on the round's clock.
    fn enter(&self, game: &mut Game<'_>, phase: Phase) {
        game.set_match_field(PHASE_FIELD, phase as i32);
        let seconds = match phase {
            Phase::Waiting => None,
            Phase::Freeze => Some(self.settings.freeze_s),
            Phase::Live => Some(self.settings.round_s),
            Phase::Planted => Some(self.settings.fuse_s),
        };
        // A phase lasts at least one tick, because a clock that stays at zero would end the round.
        let in_range = |seconds: f32| TICK.as_secs_f32().max(seconds).min(MAX_ROUND_CLOCK_S);
        game.set_round_clock(seconds.map(in_range)).expect("a phase starts only during a round");
    }

    /// Starts the freeze time once both teams have a player.
    fn wait_for_players(&mut self, game: &mut Game<'_>) {
        if teams::are_both_present(game) {
            for player in game.living_players() {
                _ = game.teleport(player, game.usual_life(player).position);
            }
            for (mover, _) in game.movers() {
                _ = game.reset_mover(mover);
            }
            self.enter(game, Phase::Freeze);
        } else if teams::are_unbalanced(game) {
            // Teams are balanced between rounds.
            game.end_round(Winner::Nobody);
        }
    }

    /// Runs one tick of a round in which players can fight.
    fn play(&mut self, game: &mut Game<'_>) {
        self.grenades.throw(game);
        match self.bomb.work(game, &self.settings) {
            Some(BombEvent::Planted(planter)) => {
                economy::reward_objective(game, planter);
                self.enter(game, Phase::Planted);
            }
            Some(BombEvent::Defused(defuser)) => {
                economy::reward_objective(game, defuser);
                return self.decide_round(game, Outcome::Defused);
            }
            None => {}
        }
        let is_alive = |team| teams::members(game, team, game.living_players()) > 0;
        if !is_alive(ATTACKERS) && Phase::of(game.scoreboard()) != Phase::Planted {
            self.decide_round(game, Outcome::AttackersEliminated);
        } else if !is_alive(DEFENDERS) {
            self.decide_round(game, Outcome::DefendersEliminated);
        }
    }

    /// Scores and ends the round, and the match too if that decides it.
    fn decide_round(&mut self, game: &mut Game<'_>, outcome: Outcome) {
        let team = outcome.winner();
        game.set_match_field(OUTCOME_FIELD, outcome as i32);
        game.add_team_score(team, 1);
        self.economy.pay_for_round(game, team);
        self.rounds_decided += 1;
        self.is_half_time = self.rounds_decided + 1 == self.settings.rounds_to_win;
        if i64::from(game.scoreboard().team_score(team)) >= self.settings.rounds_to_win.into() {
            game.end_match(Winner::Team(team));
        } else {
            game.end_round(Winner::Team(team));
        }
    }

    /// Takes all that a player has, and gives them the starting money.
    fn start_half(&self, game: &mut Game<'_>, player: PlayerId) {
        game.set_player_field(player, HAS_SURVIVED_FIELD, 0);
        Belongings { money: self.settings.start_money, ..Belongings::default() }.store(game, player);
    }

    /// Drops the bomb and the best gun of a player whose life is ending. The rest of their equipment is lost.
    fn lose_equipment(&mut self, game: &mut Game<'_>, player: PlayerId) {
        self.bomb.release(game, player);
        dropped_weapons::drop_best(game, player);
        game.set_player_field(player, HAS_SURVIVED_FIELD, 0);
        Belongings::update(game, player, |own| {
            *own = Belongings { money: own.money, ..Belongings::default() }
        });
    }
}

impl Rules for Defuse {
    const NAME: &'static str = "defuse";
    const ENDS_MATCH: bool = true;
    /// The bomb has two entities.
    const MAX_ENTITIES: usize = dropped_weapons::MAX_DROPPED + grenades::MAX_ACTIVE + 2;
    const TEAM_NAMES: &'static [&'static str] = &["attackers", "defenders"];
    const ENTITY_KINDS: &'static [(u16, &'static str)] = &[
        (kind::BOMB, "bomb"),
        (kind::BOMB_LOCATOR, "bomb_locator"),
        (kind::WEAPON, "weapon"),
        (kind::FRAG_GRENADE, "frag_grenade"),
        (kind::SMOKE_GRENADE, "smoke_grenade"),
        (kind::SMOKE, "smoke"),
        (kind::BLAST, "blast"),
    ];

    fn check_map(&self, map: &Map) -> Result<(), String> {
        let advice = "use `builtin:depot`, or give the map a marker of the kind `site`";
        sites(&map.markers).next().map(drop).ok_or_else(|| format!("it has no bomb site: {advice}"))
    }

    /// The dead wait for the next round, so there is time for the whole killcam.
    fn killcam_s(&self, offer: &KillcamOffer<'_>) -> f32 {
        offer.max_s
    }

    fn round_started(&mut self, game: &mut Game<'_>) {
        replicated::set_audiences(game);
        game.set_match_field(OUTCOME_FIELD, 0);
        self.bomb = Bomb::default();
        self.grenades = Grenades::default();
        if std::mem::take(&mut self.is_half_time) {
            teams::swap_sides(game);
            self.economy = Economy::default();
            for player in game.players() {
                self.start_half(game, player);
            }
        }
        teams::balance(game);
        for player in game.players() {
            let is_defender = game.scoreboard().team(player) == Some(DEFENDERS);
            Belongings::update(game, player, |own| {
                own.has_bomb = false;
                own.has_kit &= is_defender;
            });
        }
        self.enter(game, if teams::are_both_present(game) { Phase::Freeze } else { Phase::Waiting });
    }

    fn joined(&mut self, game: &mut Game<'_>, player: PlayerId) {
        // The first player on an empty server does not inherit the score of those who left it.
        if game.players().count() == 1 && game.scoreboard().match_winner().is_none() {
            game.clear_scores();
            self.rounds_decided = 0;
            self.is_half_time = false;
            self.economy = Economy::default();
        }
        game.set_team(player, Some(teams::smaller(game)));
        self.start_half(game, player);
    }

    fn left(&mut self, game: &mut Game<'_>, player: PlayerId) {
        self.went_away(game, player);
        self.grenades.forget_thrower(player);
    }

    fn went_away(&mut self, game: &mut Game<'_>, player: PlayerId) {
        if game.player(player).is_some_and(|state| state.alive) {
            self.lose_equipment(game, player);
        }
    }

    fn spawn(&mut self, game: &mut Game<'_>, player: PlayerId) -> Option<Life> {
        let has_round_begun = matches!(Phase::of(game.scoreboard()), Phase::Live | Phase::Planted);
        if has_round_begun || !game.may_respawn(player) {
            return None;
        }
        let mut life = game.usual_life(player);
        life.weapons = 0;
        (life.inventory, life.armour) = if game.scoreboard().standing(player)?.fields[HAS_SURVIVED_FIELD] != 0
        {
            let refill = |old: CarriedWeapon| CarriedWeapon::full(old.weapon, game.content());
            (game.inventory(player).map(|slot| slot.and_then(refill)), game.player(player)?.armour)
        } else {
            (Inventory::default(), ArmourSet::NONE)
        };
        for (slot, name) in [(PISTOL_SLOT, "service-pistol"), (KNIFE_SLOT, "knife")] {
            let slot = &mut life.inventory[usize::from(slot)];
            *slot = slot.or(game.new_weapon(name));
        }
        game.set_player_field(player, HAS_SURVIVED_FIELD, 1);
        Some(life)
    }

    fn damage(&mut self, game: &mut Game<'_>, wound: &Wound) -> Option<f32> {
        let has_round_begun = matches!(Phase::of(game.scoreboard()), Phase::Live | Phase::Planted);
        (has_round_begun && self.settings.allows_damage(game, wound.shooter, wound.victim))
            .then_some(wound.damage)
    }

    fn died(&mut self, game: &mut Game<'_>, victim: PlayerId, killer: Option<PlayerId>) {
        self.lose_equipment(game, victim);
        if let Some(killer) = killer {
            economy::reward_kill(game, killer, victim);
        }
    }

    fn asked_to_drop(&mut self, game: &mut Game<'_>, player: PlayerId, slot: u8) {
        if slot != KNIFE_SLOT
            && let Ok(weapon) = game.take_weapon(player, slot)
        {
            dropped_weapons::toss(game, player, slot, weapon);
        }
    }

    fn chose(&mut self, game: &mut Game<'_>, player: PlayerId, menu: u16, item: usize) {
        if let (SHOP_MENU, Some(&item)) = (menu, Item::ALL.get(item)) {
            shop::buy(game, player, item);
        }
    }

    /// While a round is being fought, the dead can write only to their own team.
    fn chat(&mut self, game: &mut Game<'_>, chat: &Chat<'_>) -> Audience {
        let is_silenced = !game.is_round_over() && !game.living_players().contains(chat.player);
        match game.scoreboard().team(chat.player) {
            Some(team) if is_silenced => Audience::Team(team),
            _ => chat.audience,
        }
    }

    fn tick(&mut self, game: &mut Game<'_>) {
        self.grenades.tick(game, &self.settings);
        if !game.is_round_over() {
            match Phase::of(game.scoreboard()) {
                Phase::Waiting => self.wait_for_players(game),
                Phase::Freeze if !teams::are_both_present(game) => self.enter(game, Phase::Waiting),
                Phase::Freeze => self.bomb.pass_around(game),
                // Nobody wins a round that everyone has left, as they do when the server stops.
                Phase::Live | Phase::Planted if teams::are_both_absent(game) => {
                    self.bomb.remove(game);
                    self.enter(game, Phase::Waiting);
                }
                Phase::Live => {
                    self.bomb.pass_around(game);
                    self.play(game);
                }
                Phase::Planted => self.play(game),
            }
        }
        let is_frozen = !game.is_round_over() && Phase::of(game.scoreboard()) == Phase::Freeze;
        let worker = self.bomb.worker().filter(|_| !game.is_round_over());
        for player in game.players() {
            let is_working = worker == Some(player);
            _ = game.lock_movement(player, is_frozen || is_working);
            _ = game.lock_firing(player, is_frozen || is_working);
            if !is_working {
                dropped_weapons::pick_up(game, player);
            }
            shop::show(game, player, is_frozen);
            prompts::show(game, player, self);
        }
    }

    fn time_up(&mut self, game: &mut Game<'_>) -> Winner {
        match Phase::of(game.scoreboard()) {
            Phase::Waiting => {}
            Phase::Freeze => self.enter(game, Phase::Live),
            Phase::Live => self.decide_round(game, Outcome::TimeUp),
            Phase::Planted => {
                if let Some(center) = self.bomb.explode(game, &self.settings) {
                    self.grenades.show_blast(game, center, bomb::BLAST_RADIUS_M);
                }
                self.decide_round(game, Outcome::Exploded);
            }
        }
        // Either the round has ended already, or there is time on the clock again.
        Winner::Nobody
    }
}

/// The time since `tick`.
fn seconds_since(game: &Game<'_>, tick: i64) -> f32 {
    (game.tick() - tick) as f32 * TICK.as_secs_f32()
}
