//! Compares the server's time for a match with 1,000 entities against that for the same match with none.
//!
//! The entities are sent to whoever can see them. A tenth of them have hitboxes, and are always sliding or bouncing.
//! The two matches take turns, so that a disturbance of the machine affects both alike.

use anyhow::{Result, ensure};
use glam::{Vec3, vec3};
use serde::{Deserialize, Serialize};
use tickshot::assets::Config;
use tickshot::rules::{
    Deathmatch, EntityHitbox, EntityId, EntityPhysics, EntityShape, EntitySpec, Game, Rulebook, Rules,
};
use tickshot::{Blocks, PlayerId};
use tickshot_profiling::Phase;

use super::bot_match::{BotMatch, MatchPlan};
use crate::Options;
use crate::table::{Table, time, verdict};

const ENTITIES: usize = 1_000;
const MOVING: usize = 100;
const TARGET_RATIO: f64 = 1.3;
const TURN_TICKS: u32 = 64;
const PHASES: [Phase; 5] = [Phase::Move, Phase::History, Phase::Rewind, Phase::Visibility, Phase::Snapshot];

/// Deathmatch among entities that are scattered around the spawn points.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Cluttered {
    scoring: Deathmatch,
    moving: Vec<EntityId>,
}

impl Rules for Cluttered {
    const NAME: &'static str = "cluttered";
    const MAX_ENTITIES: usize = ENTITIES;

    fn round_started(&mut self, game: &mut Game<'_>) {
        self.moving.clear();
        for number in 0..ENTITIES {
            let shape = EntityShape::Box { half_m: Vec3::splat(0.2) };
            let mut spec = EntitySpec::new(0, shape, random_place(game));
            spec.physics = Some(EntityPhysics::new(0.2));
            if number < MOVING {
                spec.add_hitbox(EntityHitbox::new(shape));
            }
            let id = game.spawn_entity(&spec).expect("there is room");
            if number < MOVING {
                self.moving.push(id);
            }
        }
    }

    fn died(&mut self, game: &mut Game<'_>, victim: PlayerId, killer: Option<PlayerId>) {
        self.scoring.died(game, victim, killer);
    }

    fn tick(&mut self, game: &mut Game<'_>) {
        for &id in &self.moving {
            if game.entity_velocity(id).is_none_or(|velocity| velocity.length() < 0.5) {
                let velocity_mps = vec3(game.random() - 0.5, 0.4, game.random() - 0.5) * 8.0;
                game.set_entity_velocity(id, velocity_mps).expect("no entity leaves the building");
            }
        }
    }
}

/// A free place within a few metres of a random spawn point.
fn random_place(game: &mut Game<'_>) -> Vec3 {
    let index = (game.random() * game.spawns().len() as f32) as usize;
    let from = game.spawns()[index].position + Vec3::Y * 0.5;
    let to = from + vec3(game.random() - 0.5, 0.0, game.random() - 0.5) * 6.0;
    game.sweep_map(from, to, 0.25, Blocks::PLAYERS).map_or(to, |swept| swept.center)
}

/// The sums over one match's timed ticks.
#[derive(Default)]
struct Totals {
    tick_ns: f64,
    phases_ns: [f64; PHASES.len()],
    sent_bytes: u64,
    /// The number of entities that a client drew, and of those that were in its line of sight, over all samples.
    drawn: usize,
    in_sight: usize,
    samples: usize,
}

pub fn run(options: &Options) -> Result<Table> {
    let mut config = Config::default();
    config.map.file = Some("builtin:depot".into());
    let loaded = config.prepare()?;
    let players = options.size(64, 2);
    let mut matches = Vec::new();
    for rules in [None, Some(Rulebook::new(Cluttered::default()))] {
        let mut plan = MatchPlan::new(&loaded.map, &loaded.content, players);
        plan.start.settings.rules.own = rules;
        let mut bot_match = BotMatch::open(&plan, false)?;
        bot_match.join()?;
        bot_match.play(options.size(512, 32))?;
        matches.push((bot_match, Totals::default()));
    }
    let turns = options.size(40, 1);
    for _ in 0..turns {
        for (bot_match, totals) in &mut matches {
            play_turn(bot_match, players, totals);
        }
    }
    ensure!(matches[1].1.drawn > 0, "no client was sent an entity");

    let headings = [
        "Entities",
        "A tick",
        "move",
        "history",
        "rewind",
        "visibility",
        "snapshot",
        "kbit/s a client",
        "Sent",
        "In sight",
        "Ratio",
        "Target",
    ];
    let mut table = Table::new("64 players on the depot, on one thread", &headings);
    let ticks = f64::from(turns * TURN_TICKS);
    for ((_, totals), entities) in matches.iter().zip([0, ENTITIES]) {
        let ratio = totals.tick_ns / matches[0].1.tick_ns;
        let kbit_per_s = totals.sent_bytes as f64 * 8e-3 * 128.0 / ticks / players as f64;
        let mut cells = vec![entities.to_string(), time(totals.tick_ns / ticks)];
        cells.extend(totals.phases_ns.map(|ns| time(ns / ticks)));
        cells.push(format!("{kbit_per_s:.0}"));
        cells
            .extend([totals.drawn, totals.in_sight].map(|count| (count / totals.samples.max(1)).to_string()));
        cells.push(format!("{ratio:.2}"));
        cells.push(if entities > 0 { verdict("under 1.3", ratio < TARGET_RATIO) } else { String::new() });
        table.row(cells);
    }
    table.note("Times are means, and leave out the system calls of a real socket.");
    table.note("\"Sent\" is how many entities a living player has, and \"In sight\" how many have a centre in plain view.");
    Ok(table)
}

fn play_turn(bot_match: &mut BotMatch, players: usize, totals: &mut Totals) {
    let sent_bytes = |bot_match: &BotMatch| -> u64 {
        let stats = (0..players as u8).filter_map(|id| bot_match.sim.player_stats(PlayerId(id)));
        stats.map(|stats| stats.sent_bytes).sum()
    };
    let before = sent_bytes(bot_match);
    for _ in 0..TURN_TICKS {
        let sample = bot_match.tick();
        totals.tick_ns += sample.wall.as_nanos() as f64;
        for (total_ns, phase) in totals.phases_ns.iter_mut().zip(PHASES) {
            *total_ns += sample.phases.spent_ns(phase) as f64;
        }
    }
    totals.sent_bytes += sent_bytes(bot_match) - before;
    for index in 0..players {
        let client = bot_match.sim.client(index);
        let Some(me) = client.me() else { continue };
        totals.samples += 1;
        for entity in client.entities() {
            totals.drawn += 1;
            totals.in_sight += usize::from(client.cast_ray(me.eye, entity.position, Blocks::SIGHT).is_none());
        }
    }
}
