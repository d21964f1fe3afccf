//! Times the visibility phase beside one Embree occlusion ray for each ordered pair of enemies.
//!
//! Bots play a match in two teams, and every player's state is recorded. The line-of-sight tests and the rays are then
//! replayed from that record in turn, on one thread.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use glam::Vec3;
use tickshot::TICK;
use tickshot::assets::Config;
use tickshot::settings::Mode;
use tickshot_profiling::Phase;
use tickshot_sim::bullets::Workers;
use tickshot_sim::input::PlayerId;
use tickshot_sim::map::{Blocks, Geometry, MOVER_HISTORY_TICKS, Mesh};
use tickshot_sim::time::Tick;
use tickshot_sim::visibility::{OcclusionCulling, Subject};
use tickshot_sim::world::World;

use super::bot_match::{BotMatch, MatchPlan};
use crate::table::{Table, time, verdict};
use crate::timing::{BestTimes, Candidate, time_interleaved};
use crate::{Options, competitors};

/// The margins of a client with a round trip of 35 ms.
const EYE_TICKS: f32 = 12.0;
const SNAPSHOT_TICKS: f32 = 2.0;
/// The replays are timed in batches of this many ticks.
const BATCH_TICKS: usize = 16;
const LEVELS: [(&str, f64); 5] = [
    ("zdm2.obj", 0.125),
    ("institute.obj", 0.125),
    ("trespass.obj", 0.125),
    ("cyanide.obj", 0.125),
    ("dive_level.glb", 1.0),
];

pub fn run(options: &Options) -> Result<Table> {
    let headings = [
        "Map",
        "Players",
        "Preparation",
        "A tick",
        "A pair",
        "Embree's ray",
        "Target",
        "In the server",
        "Of the budget",
    ];
    let mut table = Table::new("The visibility phase, for two teams on one thread", &headings);
    let mut maps = vec![(PathBuf::from("builtin:depot"), 1.0), (PathBuf::from("builtin"), 1.0)];
    maps.truncate(options.size(2, 1));
    if let Some(data) = &options.data {
        maps.extend(LEVELS.map(|(name, scale)| (data.join("levels").join(name), scale)));
    }
    for (file, scale) in maps {
        let mut config = Config::default();
        config.map.file = Some(file);
        config.map.scale = scale;
        let loaded = config.prepare()?;
        for players in options.size(&[10, 64, 254][..], &[4]) {
            let mut plan = MatchPlan::new(&loaded.map, &loaded.content, *players);
            plan.rtt_ms = 35..=35;
            plan.start.settings.rules.mode = Mode::TeamDeathmatch;
            // Nobody dies, so every pair is tested in every period.
            plan.start.settings.rules.damage_scale = 0.0;
            let cells = measure(&plan, options)?;
            table.row([loaded.map.name.clone(), players.to_string()].into_iter().chain(cells));
        }
    }
    table.note(
        "Times are means. \"In the server\" is the whole phase during the recorded match, between the bots' frames.",
    );
    if !cfg!(feature = "embree") {
        table.note("Embree is left out: build with `--features embree`.");
    }
    Ok(table)
}

fn measure(plan: &MatchPlan<'_>, options: &Options) -> Result<[String; 7]> {
    let mut bot_match = BotMatch::open(plan, false)?;
    bot_match.trigger = Some(false);
    bot_match.join()?;
    bot_match.play(options.size(1_024, 8))?;
    let ticks = options.size(if plan.bots <= 10 { 4_096 } else { 256 }, 16);
    let mut record = Vec::new();
    let mut live_ns = 0;
    for _ in 0..ticks {
        live_ns += bot_match.tick().phases.spent_ns(Phase::Visibility);
        record.push(subjects(bot_match.sim.world()));
    }
    let assets = bot_match.sim.world().assets();
    let map = &assets.map;
    // The record is replayed on another clock, so each door rests where it was last sent.
    let mut map_state = bot_match.sim.world().map_state().clone();
    for history in &mut map_state.histories {
        history.forget_before(bot_match.sim.world().tick() + MOVER_HISTORY_TICKS);
    }
    let view = assets.map_in(&map_state);

    let eye = |subject: &Subject| subject.body.eye(&assets.content.movement, view, subject.body_time);
    let mut rays: Vec<Vec<[Vec3; 2]>> = Vec::new();
    for subjects in &record {
        let eyes: Vec<_> = subjects.iter().map(|subject| subject.as_ref().map_or(Vec3::ZERO, eye)).collect();
        let viewers = subjects.iter().zip(&eyes).filter_map(|(subject, &eye)| Some((subject.as_ref()?, eye)));
        let pairs =
            viewers.flat_map(|(subject, eye)| subject.targets.iter().map(move |target| (eye, target)));
        rays.push(pairs.map(|(eye, target)| [eye, eyes[target.index()]]).collect());
    }
    let pairs = rays.iter().map(Vec::len).sum::<usize>() as f64;
    ensure!(pairs > 0.0, "no player has an enemy");

    let opaque = Geometry::new(&Mesh { triangles: map.geometry.triangles_of(Blocks::SIGHT).collect() })?;
    let embree = competitors::embree(&opaque)?;
    let mut preparation = BestTimes::default();
    let mut culling = preparation.time(|| OcclusionCulling::new(map.clone(), plan.bots, 0.0));
    let mut tick = Tick(0);
    let mut candidates: Vec<Candidate<'_>> = vec![Box::new(|timer| {
        for batch in record.chunks(BATCH_TICKS) {
            timer.time(|| {
                for subjects in batch {
                    tick += 1;
                    culling.update(tick, subjects, assets, &map_state, Workers::serial());
                }
            });
        }
    })];
    if let Some(embree) = &embree {
        let ours = rays[0].iter().filter(|[from, to]| opaque.is_blocked(*from, *to, Blocks::SIGHT)).count();
        let theirs = embree.count_occluded(&rays[0]);
        ensure!(
            ours.abs_diff(theirs) * 100 <= rays[0].len(),
            "Embree blocks {theirs} rays, and we block {ours}"
        );
        candidates.push(Box::new(|timer| {
            for batch in rays.chunks(BATCH_TICKS) {
                timer.time(|| batch.iter().map(|rays| embree.count_occluded(rays)).sum::<usize>());
            }
        }));
    }
    let totals_ns = time_interleaved(options.size(3, 1), &mut candidates);

    let live_ns = live_ns as f64 / ticks as f64;
    let embree_ns = totals_ns.get(1);
    Ok([
        time(preparation.finish_round()),
        time(totals_ns[0] / ticks as f64),
        time(totals_ns[0] / pairs),
        embree_ns.map(|ns| time(ns / pairs)).unwrap_or_default(),
        embree_ns.map(|&ns| verdict("under the ray", totals_ns[0] < ns)).unwrap_or_default(),
        time(live_ns),
        format!("{:.2}%", 100.0 * live_ns / TICK.as_nanos() as f64),
    ])
}

/// Returns every living player, with their living enemies as targets.
fn subjects(world: &World) -> Vec<Option<Subject>> {
    let players = || (0..=u8::MAX).map(PlayerId).zip(world.players());
    let mut subjects = Vec::new();
    for (id, player) in players() {
        let living = players().filter(|(_, other)| other.pose().is_some()).map(|(other, _)| other);
        subjects.push(player.pose().map(|pose| Subject {
            life: pose.life,
            body: *player.body(),
            body_time: player.body_time(),
            targets:
                living.filter(|&other| other != id && !world.scoreboard().are_allies(id, other)).collect(),
            eye_ticks: EYE_TICKS,
            snapshot_ticks: SNAPSHOT_TICKS,
        }));
    }
    subjects
}
