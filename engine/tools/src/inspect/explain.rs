//! Turns one recorded shot into everything that the page shows of it.

use tickshot::recording::{Crossing, Met, Shot};
use tickshot_sim::character::CharacterId;
use tickshot_sim::grid::TargetId;
use tickshot_sim::map::Bounds;
use tickshot_sim::time::{SUBTICKS, TICK_HZ, Tick};

use super::bullet_result::{BulletOutcome, BulletResult, bullet_results};
use super::closest_approach::Approach;
use super::history_window::HistoryWindow;
use super::names::{Names, bit_of, name_at};
use super::page_data::{self, Body, Callout, Explanation, ShotRow, micros, point, timed_point};
use super::segment::{PathPoint, Segment, locate};
use super::sight::Sight;
use super::surroundings::Surroundings;
use super::tracks::TrackBuilder;
use super::verdict::{self, ShotDescriber, format_length};

/// What all the shots of a page share.
pub struct PageContext<'a> {
    pub names: &'a Names,
    pub first_tick: i64,
    pub is_compensated: bool,
    pub has_own_rules: bool,
    /// Whether the page has room for the pose and the broadphase query of every step.
    pub full_detail: bool,
}

/// One shot's entry in the list, and its details.
pub struct ExplainedShot {
    pub row: ShotRow,
    pub explanation: Explanation,
    /// The parts of the map that are shown with it.
    pub regions: Vec<Bounds>,
}

/// A player whom a shot hit or passed near.
struct InvolvedPlayer {
    target: TargetId,
    meeting: PathPoint,
    /// The names of the limbs that were hit, or of the one that was nearest.
    limbs: Vec<String>,
}

impl InvolvedPlayer {
    /// Returns the player's index in [`Names::people`].
    fn person(&self, names: &Names) -> Option<usize> {
        names.person(self.target.0, self.meeting.segment.step.end().tick().0)
    }

    /// Returns the player's limbs as a mask, with one bit for each of `limb_names`.
    fn limb_mask(&self, limb_names: &[String]) -> u32 {
        self.limbs.iter().fold(0, |mask, limb| mask | bit_of(limb_names, limb))
    }
}

/// Explains `shot`. `window` must cover its flight.
pub fn explain(shot: &Shot, window: &HistoryWindow, context: &PageContext) -> ExplainedShot {
    let names = context.names;
    let results = bullet_results(shot, window);
    let primary = &results[0];
    let describer = ShotDescriber { shot, results: &results, names, has_own_rules: context.has_own_rules };
    let (key, near) = key_moment(primary);
    let shooter = TargetId(shot.shooter.0);
    let born = shot.born;
    let fired = Tick(shot.tick);
    let track_builder =
        TrackBuilder { window, names, shooter, born, fired, key, full_detail: context.full_detail };

    let involved = involved(&results, key, near, names);
    let mut bodies = Vec::new();
    for player in &involved {
        let Some(person) = player.person(names) else { continue };
        let [rewound, server] = track_builder.tracks(player.target, player.meeting, &primary.path.segments);
        let character = window
            .rewind(&player.meeting.segment.step)
            .character(player.target, &player.meeting.segment.step);
        let known =
            |character: &CharacterId| usize::from(character.0) < window.assets.content.character_ids().len();
        let character = character.filter(known).unwrap_or_default();
        let marked = player.limb_mask(names.shapes(character));
        bodies.push(Body { person, character: character.0, marked, rewound, server });
    }
    let mut target_name = None;
    let mut moved_m = None;
    if let Some(player) = involved.first()
        && let Some(person) = player.person(names)
    {
        target_name = Some(names.people[person].as_str());
        moved_m = track_builder.moved_m(player.target);
    }

    let mut paths = Vec::new();
    let mut gap = None;
    let mut surveys = Vec::new();
    if !matches!(primary.outcome, BulletOutcome::Refused(_)) {
        paths = results.iter().map(|result| track_builder.path(&result.path.segments)).collect();
        if let Some(near) = near
            && near.gap.length_m() > 0.0
        {
            let to = point(key.point() + near.gap.to_solid);
            gap = Some(Callout { from: point(key.point()), to, label: verdict::format_gap(primary, near) });
        }
        if primary.is_exact {
            surveys = track_builder.broadphase_queries(&primary.path.segments);
        }
    }
    let (obstacle, unflown) = match primary.outcome {
        BulletOutcome::Obstructed { by, beyond } => {
            let unobstructed = &primary.path.unobstructed;
            let (index, along) = locate(unobstructed, by);
            let mut points = track_builder.path(&unobstructed[index.min(beyond.segment)..=beyond.segment]);
            points[0] = track_builder.timed_point(&PathPoint { segment: unobstructed[index], along });
            (Some(point(by.point)), points)
        }
        BulletOutcome::Refused(_) => (None, track_builder.path(&primary.path.segments)),
        _ => (None, Vec::new()),
    };
    let mut by_pellet: Vec<_> = results.iter().collect();
    by_pellet.sort_by_key(|result| result.pellet);
    let mut pellets = Vec::new();
    if results.len() > 1 {
        pellets = by_pellet.iter().map(|result| describer.describe_bullet(result)).collect();
    }

    let mut notes = describer.notes(target_name, moved_m);
    let mut facts = describer.facts(key, context.is_compensated);
    let mut sights = 0;
    for (index, player) in involved.iter().enumerate() {
        let Some(person) = player.person(names) else { continue };
        let sight = Sight::of(player.target, shot, &primary.path.segments[0].step, window, names);
        notes.extend(sight.note(&names.people[person]));
        sights |= sight.mask();
        if index == 0 {
            facts.extend(sight.facts());
        }
    }
    let surroundings = Surroundings::of(shot, &results, key, window, names);
    if !surroundings.movers_passed.is_empty() {
        facts.push(("On the way", surroundings.movers_passed.join(", ")));
    }

    let explanation = Explanation {
        notes,
        facts,
        approximate: results.iter().any(|result| !result.is_exact),
        key: track_builder.timed_point(&key),
        obstacle,
        fired: micros((fired.moment() - born) as f32),
        paths,
        unflown,
        gap,
        crossings: by_pellet.iter().flat_map(|result| crossings(result, shot, names)).collect(),
        pellets,
        bodies,
        surveys,
        route: surroundings.route.into_iter().map(point).collect(),
        movers: surroundings.movers,
        broken: surroundings.broken,
        entities: surroundings.entities,
        labels: surroundings.labels,
    };
    let row = ShotRow {
        shot: shot.index,
        at_ms: (shot.tick - context.first_tick).max(0) * 1_000 / TICK_HZ,
        shooter: names.person(shooter.0, shot.tick).unwrap_or_default(),
        targets: involved.iter().filter_map(|player| player.person(names)).collect(),
        outcomes: describer.outcomes(),
        limbs: involved.iter().fold(0, |mask, player| mask | player.limb_mask(&names.limbs)),
        sights,
        verdict: describer.verdict(),
    };
    ExplainedShot { row, explanation, regions: surroundings.regions }
}

/// Returns the point on the path that the verdict is about, and the approach to a body there if it is not a hit.
fn key_moment(result: &BulletResult) -> (PathPoint, Option<Approach>) {
    let segments = &result.path.segments;
    let unobstructed = &result.path.unobstructed;
    let passing = |segments: &[Segment], near: Approach| {
        (PathPoint { segment: segments[near.segment], along: near.gap.along }, Some(near))
    };
    match result.outcome {
        BulletOutcome::HitBody(crossing)
        | BulletOutcome::HitEntity(crossing)
        | BulletOutcome::NearNobody(Some(crossing)) => (PathPoint::of_crossing(segments, crossing), None),
        BulletOutcome::Obstructed { beyond, .. } => passing(unobstructed, beyond),
        BulletOutcome::CutOff(near) | BulletOutcome::Missed(near) | BulletOutcome::Refused(Some(near)) => {
            passing(segments, near)
        }
        // The far end of the path has nothing to show, so the key moment is near the muzzle.
        _ => (PathPoint { segment: segments[0], along: 1.0 }, None),
    }
}

/// Returns everyone who was hit, starting with the player who took the most damage. For a miss, returns the nearest
/// player.
fn involved(
    results: &[BulletResult],
    key: PathPoint,
    near: Option<Approach>,
    names: &Names,
) -> Vec<InvolvedPlayer> {
    if let Some(near) = near {
        let is_fired = !matches!(results[0].outcome, BulletOutcome::Refused(_));
        let limbs =
            if is_fired { vec![name_at(names.shapes(near.character), near.limb).into()] } else { Vec::new() };
        return vec![InvolvedPlayer { target: near.target, meeting: key, limbs }];
    }
    let mut all: Vec<InvolvedPlayer> = Vec::new();
    for result in results {
        let BulletOutcome::HitBody(worst) = result.outcome else { continue };
        for crossing in [worst].into_iter().chain(result.crossings) {
            let Met::Body { victim, limb, character, .. } = crossing.met else { continue };
            let target = TargetId(victim.0);
            let limb = names.limb(character, limb).to_owned();
            match all.iter_mut().find(|player| player.target == target) {
                Some(known) => known.limbs.push(limb),
                None => all.push(InvolvedPlayer {
                    target,
                    meeting: PathPoint::of_crossing(&result.path.segments, crossing),
                    limbs: vec![limb],
                }),
            }
        }
    }
    all
}

fn crossings(result: &BulletResult, shot: &Shot, names: &Names) -> Vec<page_data::Crossing> {
    let row = |crossing: &Crossing| {
        let damage = match crossing.met {
            Met::Body { damage, .. } | Met::Entity { damage, .. } => Some(damage),
            _ => None,
        };
        // The recorded time is rounded, and the marker must not appear after the bullet has passed it.
        let location = PathPoint::of_crossing(&result.path.segments, crossing);
        let recorded = (crossing.at - shot.born) as f32;
        let on_path = location.segment.age(location.along, shot.born);
        let age = if (on_path - recorded).abs() < SUBTICKS as f32 { on_path } else { recorded };
        page_data::Crossing {
            pellet: crossing.pellet,
            at: timed_point(crossing.point, age),
            is_body: matches!(crossing.met, Met::Body { .. }),
            is_map: matches!(crossing.met, Met::Map { .. }),
            what: names.of_crossing(crossing),
            material: name_at(&names.materials, crossing.material.0).into(),
            thickness: if crossing.thickness_m > 0.0 {
                format_length(crossing.thickness_m)
            } else {
                String::new()
            },
            before_j: crossing.energy_before_j.round() as u32,
            after_j: crossing.energy_after_j.round() as u32,
            damage,
            result: verdict::crossing_result(crossing).into(),
        }
    };
    result.crossings.iter().map(row).collect()
}
