//! Encodes what happened in a tick as rows of the event log. It is the inverse of `read::decode_events`.

use glam::Vec3;
use tickshot_sim::bullets::{Hit, ShotId};
use tickshot_sim::content::Content;
use tickshot_sim::entity::{Entities, EntityId, EntityState};
use tickshot_sim::input::{JoinId, PlayerId, TickInput};
use tickshot_sim::map::MoverHistory;
use tickshot_sim::rules::Team;
use tickshot_sim::time::Tick;
use tickshot_sim::world::{BulletSource, Event, Player, ShotAttempt};

use super::ClosedTick;
use crate::recording::format::codec::{self, PER_J, PER_M, PER_NORMAL, PER_THICKNESS_M};
use crate::recording::format::entities;
use crate::recording::format::long_bytes;
use crate::recording::format::movers;
use crate::recording::format::rows::{RowSink, join, kind};

pub(super) fn put_tick(rows: &mut impl RowSink, tick: Tick) {
    rows.put(kind::TICK, 0, &[tick.0]);
}

/// Ends the event log by recording that `tick` panicked.
pub(super) fn put_panicked(rows: &mut impl RowSink, tick: Tick) {
    rows.put(kind::PANICKED, 0, &[tick.0]);
}

/// Writes the departure and the arrival in a player slot whose previous occupant was `before`.
pub(super) fn put_slot(
    rows: &mut impl RowSink,
    id: u8,
    before: Option<JoinId>,
    input: &TickInput,
    name: &str,
) {
    if before.is_some() && before != input.join_id {
        rows.put(kind::LEFT, id, &[]);
    }
    if input.join_id.is_some() {
        rows.put(
            kind::JOINED,
            id,
            &join::<10>(&[&[input.away.into()], &codec::encode_bytes(name.as_bytes())]),
        );
    }
}

/// Writes a row for each player and then the row for the match, which completes the state.
pub(super) fn put_state(rows: &mut impl RowSink, &ClosedTick { world, state, .. }: &ClosedTick<'_>) {
    let scoreboard = state.scoreboard();
    for (id, standing) in scoreboard.players().filter_map(|id| Some((id, scoreboard.standing(id)?))) {
        let pose = codec::encode_pose(world.history().pose(state.tick(), id.index()));
        let (pose, equipment) = pose.split_at(codec::FIRST_POSE_FIELDS);
        let health_and_team = [
            state.players()[id.index()].health().into(),
            codec::encode_option(standing.team.map(|team| team.0)),
        ];
        let counts = [standing.score, standing.kills, standing.deaths].map(i64::from);
        let (rounds, reserve) = held_ammunition(&state.players()[id.index()], &world.assets().content);
        let ammunition = [Some(rounds), reserve].map(codec::encode_option);
        let fields = standing.fields.map(i64::from);
        rows.put(
            kind::PLAYER,
            id.0,
            &join::<32>(&[pose, &health_and_team, &counts, &fields, equipment, &ammunition]),
        );
    }
    let scores = [0, 1, 2, 3].map(|team| scoreboard.team_score(Team(team)).into());
    let round = [scoreboard.round().into()];
    let wind = codec::encode_vec3(scoreboard.wind_mps());
    let fields = scoreboard.fields().map(i64::from);
    let seconds_left = [codec::encode_option(scoreboard.seconds_left())];
    rows.put(kind::MATCH, 0, &join::<25>(&[&round, &scores, &wind, &fields, &seconds_left]));
}

/// Returns the rounds in the magazine of a player's held weapon, and its reserve unless that never runs out.
pub(in crate::recording) fn held_ammunition(player: &Player, content: &Content) -> (u16, Option<u16>) {
    let weapons = player.weapon_state();
    match weapons.inventory(player.body_time(), content)[usize::from(weapons.held())] {
        Some(held) => (held.rounds, content.weapon(held.weapon).reserve.map(|_| held.reserve)),
        None => (0, None),
    }
}

/// Writes each entity that differs from the one in `written`, and updates that. With `repeats_all`, it also writes
/// those that have not changed.
pub(super) fn put_entities(
    rows: &mut impl RowSink,
    current: &Entities,
    written: &mut [Option<EntityState>],
    repeats_all: bool,
) {
    for (index, written) in written.iter_mut().enumerate() {
        let entity = entities::shown(current, index);
        if entity == written.as_ref() && !repeats_all {
            continue;
        }
        // The row's player is the low byte of the index, which only chooses the row's baseline.
        match (entity, &written) {
            (Some(entity), _) => rows.put(kind::ENTITY, index as u8, &entities::encode(entity)),
            (None, Some(removed)) => rows.put(kind::ENTITY_REMOVED, 0, &[removed.id.0.into()]),
            (None, None) => {}
        }
        *written = entity.copied();
    }
}

/// Writes each of `movers` that differs from the one in `written`, and updates that.
pub(super) fn put_movers(rows: &mut impl RowSink, movers: &[MoverHistory], written: &mut [MoverHistory]) {
    for ((history, written), id) in movers.iter().zip(written).zip(0..) {
        if history != written {
            written.clone_from(history);
            rows.put(kind::MOVER_STATE, 0, &join::<32>(&[&[id], &movers::encode_history(history)]));
        }
    }
}

/// Writes the tick's shots, the hits of players' bullets, and all other events.
pub(super) fn put_events(rows: &mut impl RowSink, closed: &ClosedTick<'_>) {
    // Every shot attempt has an event, and most ticks have no events.
    if !closed.events.is_empty() {
        for (shooter, attempt) in closed.state.attempts() {
            put_shot(rows, shooter, attempt, closed);
        }
    }
    put_map_hits(rows, closed);
    put_body_hits_and_other_events(rows, closed);
    put_entity_hits(rows, closed);
}

fn put_map_hits(rows: &mut impl RowSink, &ClosedTick { state, .. }: &ClosedTick<'_>) {
    for impact in state.bullets().impacts() {
        let subticks = impact.at - state.tick().moment();
        let energies_j = [impact.energy_before_j, impact.energy_after_j];
        if let Some((shooter, crossing)) =
            crossing_fields(impact.shot, subticks, impact.point, impact.thickness_m, energies_j)
        {
            let surface =
                [impact.material.0.into(), codec::encode_variant(codec::OUTCOMES, Some(impact.outcome))];
            let normal = impact.normal.to_array().map(|part| codec::encode_fixed(part, PER_NORMAL));
            let mover = [codec::encode_option(impact.mover.map(|mover| mover.0))];
            rows.put(kind::MAP_HIT, shooter, &join::<16>(&[&crossing, &surface, &normal, &mover]));
        }
    }
}

/// Writes the hits of players' bullets on entities.
fn put_entity_hits(rows: &mut impl RowSink, &ClosedTick { world, state, events, .. }: &ClosedTick<'_>) {
    // The events are in the order of the hits, but a hit that did not count has none.
    let mut counted = events.iter().filter(|event| matches!(event, Event::EntityHit { .. })).peekable();
    for hit in state.bullets().entity_hits() {
        let subticks = hit.at - state.tick().moment();
        let energies_j = [hit.energy_before_j, hit.energy_after_j];
        let Some((shooter, crossing)) =
            crossing_fields(hit.shot, subticks, hit.point, hit.thickness_m, energies_j)
        else {
            continue;
        };
        let index = usize::from(hit.target.0);
        let key = (BulletSource::of(hit.shot).0, hit.shot.pellet, index, hit.point);
        let (entity, damage, is_voided) = match counted.peek() {
            Some(&&Event::EntityHit { shot, entity, damage, pellet, point, .. })
                if key == (BulletSource::Weapon(shot), pellet, entity.index(), point) =>
            {
                counted.next();
                (entity, damage, false)
            }
            // A hit holds only the low bits of the entity's generation, so the whole id comes from the history.
            _ => match world.entity_history().target(hit.at.tick(), index) {
                Some(target) if target.id.life() == hit.life => (target.id, 0, true),
                _ => (EntityId::new(index, hit.life.0.into()), 0, true),
            },
        };
        let material = world.assets().content.flesh.0.into();
        let target = [material, entity.0.into(), hit.hitbox.into(), damage.into(), is_voided.into()];
        rows.put(kind::ENTITY_HIT, shooter, &join::<15>(&[&crossing, &target]));
    }
}

/// Writes the tick's events in order. A hit on a player is written together with the bullet's data for that hit.
fn put_body_hits_and_other_events(
    rows: &mut impl RowSink,
    &ClosedTick { world, state, events, inputs, .. }: &ClosedTick<'_>,
) {
    // The world emits one `Hit` or `Voided` event for each hit by a weapon, in the order of the hits.
    let mut hits = state.bullets().hits().iter().filter_map(|hit: &Hit| {
        let subticks = hit.at - state.tick().moment();
        let energies_j = [hit.energy_before_j, hit.energy_after_j];
        Some((hit, crossing_fields(hit.shot, subticks, hit.point, hit.thickness_m, energies_j)?))
    });
    for (index, event) in events.iter().enumerate() {
        let (damage, voided) = match *event {
            Event::Hit { damage, .. } => (damage, None),
            Event::Voided { reason, .. } => (0, Some(reason)),
            _ => {
                put_event(rows, event, inputs);
                continue;
            }
        };
        let Some((hit, (shooter, crossing))) = hits.next() else { continue };
        let is_death = |next: &Event| matches!(next, Event::Died { victim, .. } if victim.0 == hit.target.0);
        let killed = damage > 0 && events.get(index + 1).is_some_and(is_death);
        let target = [world.assets().content.flesh.0, hit.target.0, hit.hitbox].map(i64::from);
        let result = [damage.into(), codec::encode_variant(codec::VOIDS, voided), killed.into()];
        let victim = world.history().pose(hit.at.tick(), hit.target.0.into());
        let character = victim.map_or(0, |pose| pose.character.0.into());
        rows.put(kind::BODY_HIT, shooter, &join::<17>(&[&crossing, &target, &result, &[character]]));
    }
}

fn put_shot(rows: &mut impl RowSink, shooter: PlayerId, attempt: &ShotAttempt, closed: &ClosedTick<'_>) {
    let ShotAttempt { number, slot, weapon, camera, view, rewind_view, mover_time, early_subticks, outcome } =
        *attempt;
    let assets = closed.world.assets();
    let now = closed.state.tick().moment();
    let (_, requested_views) = (closed.client)(shooter);
    let requested = requested_views.get(number);
    let asked = requested.map_or(view.at, |requested| requested.at);
    let is_forged = requested.is_some_and(|requested| requested.is_forged);
    let is_capped = closed.events.contains(&Event::Fired { shooter, shot: number, capped: true });
    let join_id = codec::encode_option(closed.inputs[shooter.index()].join_id.map(|join_id| join_id.0));
    let weapon = codec::encode_option(weapon.map(|weapon| weapon.0));
    let (barrel, seed) = outcome.map_or((camera.aim, 0), |fired| (fired.aim, fired.seed));
    let [yaw, pitch] = codec::encode_aim(camera.aim);
    let [barrel_yaw, barrel_pitch] = codec::encode_aim(barrel);
    let withheld = requested.and_then(|requested| requested.withheld);
    let mut withheld_words = [0; 4];
    for player in withheld.unwrap_or_default().iter() {
        withheld_words[player.index() / 64] |= 1 << (player.index() % 64);
    }
    let row = join::<25>(&[
        &[join_id, number.0.into(), slot.into(), weapon, seed.into()],
        &codec::encode_vec3(camera.eye),
        &[yaw, pitch, barrel_yaw - yaw, barrel_pitch - pitch],
        &[rewind_view.at - now, view.at - rewind_view.at, asked - view.at, mover_time - now],
        &[
            rewind_view.from - rewind_view.at.tick(),
            rewind_view.to - rewind_view.at.tick(),
            i64::from(is_forged) | i64::from(is_capped) << 1 | i64::from(withheld.is_some()) << 2,
        ],
        &[codec::encode_variant(codec::REFUSALS, outcome.err()), early_subticks],
        &withheld_words,
    ]);
    rows.put(kind::SHOT, shooter.0, &row);
    let Ok(fired) = outcome else { return };
    for pellet in fired.shots(0, rewind_view, mover_time, assets) {
        rows.put(kind::PELLET, shooter.0, &codec::encode_vec3(pellet.velocity_mps));
    }
}

/// Returns the shooter and the fields that every crossing's row starts with, or `None` if no weapon fired the
/// bullet.
fn crossing_fields(
    id: ShotId,
    subticks: i64,
    point: Vec3,
    thickness_m: f32,
    energies_j: [f32; 2],
) -> Option<(u8, [i64; 10])> {
    let (BulletSource::Weapon(number), Some((shooter, join_id))) = BulletSource::of(id) else { return None };
    let fields = join(&[
        &[codec::encode_option(Some(join_id.0)), number.0.into(), id.pellet.into(), subticks],
        &point.to_array().map(|part| codec::encode_fixed(part, PER_M)),
        &[codec::encode_fixed(thickness_m, PER_THICKNESS_M)],
        &energies_j.map(|energy_j| codec::encode_fixed(energy_j, PER_J)),
    ]);
    Some((shooter.0, fields))
}

fn put_event(rows: &mut impl RowSink, event: &Event, inputs: &[TickInput]) {
    match *event {
        Event::Hurt { attacker, victim, damage } => {
            rows.put(kind::HURT, victim.0, &[codec::encode_player(attacker), damage.into()])
        }
        Event::Died { victim, killer } => rows.put(kind::DIED, victim.0, &[codec::encode_player(killer)]),
        Event::Note { to, note } => rows.put(
            kind::NOTE,
            0,
            &join::<10>(&[&[codec::encode_audience(to)], &codec::encode_bytes(&note)]),
        ),
        Event::RoundStarted { round } => rows.put(kind::ROUND_STARTED, 0, &[round.into()]),
        Event::RoundEnded { round, winner } => {
            rows.put(kind::ROUND_ENDED, 0, &join::<3>(&[&[round.into()], &codec::encode_winner(winner)]));
        }
        Event::MatchOver { winner } => rows.put(kind::MATCH_OVER, 0, &codec::encode_winner(winner)),
        Event::Chat { player, to } => {
            if let Some(chat) = &inputs[player.index()].chat {
                long_bytes::put(rows, kind::CHAT, player.0, codec::encode_audience(to), chat.text.as_bytes());
            }
        }
        // The start of round 1 follows.
        Event::MatchRestarted => {}
        Event::Fired { .. }
        | Event::Refused { .. }
        | Event::Hit { .. }
        | Event::Voided { .. }
        | Event::EntityHit { .. } => {}
    }
}
