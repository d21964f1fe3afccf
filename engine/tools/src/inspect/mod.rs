//! The shot inspector, which explains the shots of a recording on one HTML page.
//!
//! What each bullet hit is read from the recording, so any release can show it. Paths, poses and misses come from
//! re-simulating the match. If that is not possible, they are estimated and the page says so.
//!
//! `selection` reads the shots, and `history_window` supplies the players' poses around them. `bullet_path` rebuilds
//! each bullet's path, `bullet_result` classifies it, and `verdict` and `notes` describe it. `sight` finds whether
//! the target was hidden, and `surroundings` places the movers and entities. `explain` collects all of that as
//! `page_data`, which `html` embeds in the page.

mod bullet_path;
mod bullet_result;
mod closest_approach;
mod explain;
mod history_window;
mod html;
mod map_tiles;
mod names;
mod notes;
mod page_data;
mod recorded_states;
mod segment;
mod selection;
mod sight;
mod surroundings;
mod tracks;
mod verdict;

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;
use tickshot::assets::Config;
use tickshot::recording::{ReadError, Reader, Replay, Shot};
use tickshot::rules::Rulebook;
use tickshot_sim::map::Bounds;
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::time::{TICK_HZ, Tick};

use self::explain::{ExplainedShot, PageContext, explain};
use self::history_window::{BATCH_TICKS, HistoryWindow, PoseSource};
use self::names::Names;
use self::page_data::{Catalog, ShotRow};
use self::recorded_states::RecordedStates;
use self::selection::Selection;
pub use self::selection::{MAX_SHOTS, ShotFilter};
use crate::text::printable;

/// A page with more shots than this keeps poses and broadphase data only around each shot's key moment.
const MAX_SHOTS_FULL_DETAIL: usize = 1_000;
const SHOTS_PER_BLOCK: usize = 64;

/// What to inspect.
pub struct InspectOptions<'a> {
    /// The recording.
    pub file: &'a Path,
    /// Which of its shots to show.
    pub filter: ShotFilter,
    /// The largest number of shots to show. Selecting more is an error.
    pub max_shots: usize,
    /// The game's own rules, if the program has them.
    pub rules: Option<&'a Rulebook>,
}

/// A finished page.
pub struct Inspection {
    /// The complete HTML document.
    pub html: String,
    /// How many shots it shows.
    pub shots: usize,
    /// The page's notices about the recording as a whole, which the user should also be shown.
    pub notices: Vec<String>,
}

/// The explained shots, with their details compressed into blocks.
#[derive(Default)]
struct PackedShots {
    rows: Vec<ShotRow>,
    regions: Vec<Bounds>,
    blocks: Vec<String>,
}

/// Builds the page for a recording.
pub fn inspect(options: &InspectOptions) -> Result<Inspection> {
    let open = || Reader::new(File::open(options.file).map_err(ReadError::Io)?);
    let mut reader = open()?;
    let Selection { shots, roster, first_tick, totals } =
        Selection::read(&mut reader, &options.filter, options.max_shots)?;
    let header = reader.header();
    let players = roster.slot_count();
    let mut notices = Vec::new();
    if reader.is_truncated() {
        notices
            .push("The recording is cut short, as by a crash or a full disk. This is what it holds.".into());
    }
    if let Some(tick) = reader.panicked_at() {
        notices.push(format!(
            "The match ended with a panic in tick {tick}. This is everything before that tick, \
             which `replay verify` runs again."
        ));
    }
    let assets = recorded_assets(&reader).or_else(|_| {
        notices.push(
            "This release cannot read the match's content, so the built-in character stands in.".into(),
        );
        fallback_assets(&reader)
    })?;
    let names = Names::new(roster, header, &assets);
    let is_compensated = header.rewind_cap_ms.is_some();
    let full_detail = shots.len() <= MAX_SHOTS_FULL_DETAIL;
    let context = PageContext {
        names: &names,
        first_tick,
        is_compensated,
        has_own_rules: header.own_rules,
        full_detail,
    };

    let last = Tick(reader.ticks().end - 1);
    let rules = crate::lab::rules_named(&header.rules).or_else(|| options.rules.cloned());
    let replayed = Replay::new(open()?, rules, true).map_err(anyhow::Error::from).and_then(|replay| {
        explain_and_pack(
            &shots,
            PoseSource::Replay { replay: Box::new(replay), last },
            &assets,
            players,
            &context,
        )
    });
    let PackedShots { rows, regions, blocks } = replayed.or_else(|cause| {
        notices.push(format!(
            "The recording {}. Hits, crossings, damage and refusals are exact, as recorded. \
             Paths, poses, lines of sight and the widths of misses are approximate, from the recorded states, and the grid is not shown.",
            printable(cause)
        ));
        let source = PoseSource::States(Box::new(RecordedStates::new(open()?, &assets)));
        explain_and_pack(&shots, source, &assets, players, &context)
    })?;

    if !shots.is_empty() && shots.iter().all(|shot| shot.withheld.is_none() && !shot.forged) {
        notices.push(
            "The recording does not say whom the fog of war withheld from a shooter, or which mover a bullet met.".into(),
        );
    }

    let (tiles, tile_blocks) = map_tiles::build_tiles(&assets.map, &header.surface_materials, &regions);
    let mut summary = format!("{} · {}", printable(&header.map_name), printable(&header.rules));
    if let Some((all, ticks)) = totals {
        summary += &format!(" · {} min {} s", ticks / TICK_HZ / 60, ticks / TICK_HZ % 60);
        if all != shots.len() as u64 {
            summary += &format!(" · {} of its {all} shots", shots.len());
        }
    }
    let shapes_of =
        |id| assets.content.rig_of(id).limbs.iter().map(|limb| tracks::hitbox_shape(&limb.solid)).collect();
    let catalog = Catalog {
        title: printable(options.file.file_name().unwrap_or_default().display()),
        summary,
        notices: notices.clone(),
        people: names.people,
        limbs: names.limbs,
        shapes: assets.content.character_ids().map(shapes_of).collect(),
        outcomes: verdict::OUTCOMES,
        sights: sight::SIGHTS,
        materials: names.materials,
        tiles,
        shots_per_block: SHOTS_PER_BLOCK,
        rows,
    };
    let all = [html::block("catalog", &catalog)].into_iter().chain(tile_blocks).chain(blocks);
    Ok(Inspection { html: html::page(all), shots: shots.len(), notices })
}

/// Explains `shots` one batch at a time, as the history window moves over them.
fn explain_and_pack(
    mut shots: &[Shot],
    mut source: PoseSource,
    assets: &MatchAssets,
    players: usize,
    context: &PageContext,
) -> Result<PackedShots> {
    let mut window = HistoryWindow::new(assets, players, &source);
    let mut packed = PackedShots::default();
    let mut unpacked = Vec::new();
    while let Some(first) = shots.first().map(|shot| shot.tick) {
        let (batch, rest) = shots.split_at(shots.partition_point(|shot| shot.tick - first < BATCH_TICKS));
        shots = rest;
        window.advance_to(Tick(first), &mut source)?;
        let explained: Vec<_> = batch.par_iter().map(|shot| explain(shot, &window, context)).collect();
        for ExplainedShot { row, explanation, regions } in explained {
            packed.rows.push(row);
            packed.regions.extend(regions);
            unpacked.push(explanation);
        }
        if shots.is_empty() || unpacked.len() >= 16 * SHOTS_PER_BLOCK {
            let ready = unpacked.len() - if shots.is_empty() { 0 } else { unpacked.len() % SHOTS_PER_BLOCK };
            let first_block = packed.blocks.len();
            let blocks = unpacked[..ready].par_chunks(SHOTS_PER_BLOCK).enumerate();
            packed.blocks.par_extend(
                blocks.map(|(index, block)| html::block(&format!("shots-{}", first_block + index), &block)),
            );
            unpacked.drain(..ready);
        }
    }
    Ok(packed)
}

/// Returns the recording's map with the built-in content, for a recording whose own content cannot be read.
fn fallback_assets(reader: &Reader<File>) -> Result<MatchAssets> {
    let surfaces = &reader.header().surfaces;
    let (content, _) = Config::default().content_for(surfaces)?;
    MatchAssets::new(reader.scenery().build(surfaces)?.into(), content).context("its map cannot be used")
}

/// Prepares the recording's own map and content.
fn recorded_assets(reader: &Reader<File>) -> Result<MatchAssets> {
    let content = reader.content()?;
    let map = reader.scenery().build(&reader.header().surfaces)?;
    Ok(MatchAssets::new(map.into(), content)?)
}
