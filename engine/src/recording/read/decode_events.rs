//! Decodes the rows of the event log into entries. It is the inverse of `write::encode_events`.
//!
//! A shot stays pending until its bullets can no longer be in flight, so that it is returned with all of its hits.
//! The amount of pending data is bounded.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use glam::Vec3;
use tickshot_sim::ammo::MAX_PELLETS;
use tickshot_sim::character::CharacterId;
use tickshot_sim::chat::MAX_CHAT_BYTES;
use tickshot_sim::entity::{EntityId, EntityState, INDEX_LIMIT};
use tickshot_sim::input::{PlayerId, ShotNumber};
use tickshot_sim::map::MoverId;
use tickshot_sim::material::MaterialId;
use tickshot_sim::rules::{Audience, Team};
use tickshot_sim::text::ShortText;
use tickshot_sim::time::{Moment, Tick};
use tickshot_sim::weapon::WeaponId;

use super::{Crossing, Entry, Met, MoverChange, PlayerState, Shot, State};
use crate::clock::ms_in;
use crate::protocol::message::Name;
use crate::recording::Header;
use crate::recording::format::FormatError;
use crate::recording::format::codec::{self, PER_J, PER_M, PER_NORMAL, PER_THICKNESS_M};
use crate::recording::format::entities;
use crate::recording::format::header::flight_ticks;
use crate::recording::format::long_bytes::LongBytesDecoder;
use crate::recording::format::movers::decode_history;
use crate::recording::format::rows::{DecodedRow, Row, fields, join, kind};

/// When more shots and crossings than this are pending, the oldest shot is returned with the hits that it has so
/// far.
const MAX_HELD: usize = 1 << 17;

/// Identifies a shot, so that its crossings can be matched to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ShotKey {
    shooter: PlayerId,
    join_id: i64,
    number: i64,
}

impl ShotKey {
    /// Reads the key from a shot's row or a crossing's row, which start with the same two fields.
    fn new(shooter: PlayerId, row: &Row) -> Self {
        Self { shooter, join_id: row[0], number: row[1] }
    }
}

/// Turns rows into entries, and joins the rows that make up one state or one shot.
pub(super) struct EventDecoder {
    pub ticks: Range<i64>,
    pub panicked_at: Option<i64>,
    /// The tick of the late crossings that are being read.
    late_tick: i64,
    flight_ticks: i64,
    names: Vec<String>,
    /// The players of the state that is being read.
    players: Vec<PlayerState>,
    entity_changes: Vec<(usize, Option<EntityState>)>,
    chat: LongBytesDecoder,
    pending_shots: VecDeque<(ShotKey, Shot)>,
    /// The index of each pending shot that was fired rather than refused.
    in_flight: HashMap<ShotKey, u64>,
    shots_read: u64,
    /// The number of pending shots and crossings.
    pending_count: usize,
}

impl EventDecoder {
    pub fn new(header: &Header) -> Self {
        Self {
            ticks: 0..0,
            flight_ticks: flight_ticks(header.max_flight_s),
            panicked_at: None,
            late_tick: 0,
            names: vec![String::new(); header.max_players],
            players: Vec::new(),
            entity_changes: Vec::new(),
            chat: LongBytesDecoder::default(),
            pending_shots: VecDeque::new(),
            in_flight: HashMap::new(),
            shots_read: 0,
            pending_count: 0,
        }
    }

    /// Removes and returns the oldest pending shot, if it can receive no more crossings.
    pub fn finished_shot(&mut self, has_ended: bool) -> Option<Shot> {
        let (_, oldest) = self.pending_shots.front()?;
        let has_landed = oldest.tick + self.flight_ticks < self.ticks.end - 1;
        if !has_ended && !has_landed && self.pending_count <= MAX_HELD {
            return None;
        }
        let (key, mut shot) = self.pending_shots.pop_front()?;
        if self.in_flight.get(&key) == Some(&shot.index) {
            self.in_flight.remove(&key);
        }
        self.pending_count -= 1 + shot.crossings.len();
        // Energy decreases along a path, so it orders the crossings that share a subtick.
        shot.crossings.sort_by_key(|hit| (hit.pellet, hit.at, !hit.energy_before_j.to_bits()));
        Some(shot)
    }

    /// Decodes a row and returns the entry that it completes, if any. Shots come from [`Self::finished_shot`]
    /// instead.
    pub fn decode(&mut self, row: DecodedRow<'_>) -> Result<Option<Entry>, FormatError> {
        let DecodedRow { kind, player: id, fields: row } = row;
        if kind == kind::TICK {
            return self.start_tick(row[0]).map(|()| None);
        } else if kind == kind::PANICKED {
            self.panicked_at = Some(row[0]);
            return Ok(None);
        } else if self.ticks.is_empty() {
            return Err("a row comes before any tick");
        } else if kind == kind::ENTITY || kind == kind::ENTITY_REMOVED {
            return self.decode_entity(kind, row).map(|()| None);
        }
        let tick = self.ticks.end - 1;
        let player = self.player(id.into())?;
        let optional_player =
            |code: i64| codec::decode_player(code).map(|id| self.player(id.0.into())).transpose();
        Ok(Some(match kind {
            kind::JOINED => {
                let name =
                    Name::new(&String::from_utf8_lossy(&codec::decode_bytes(fields(row, 1)))).to_string();
                self.names[player.index()].clone_from(&name);
                Entry::Joined { tick, player, name, away: row[0] != 0 }
            }
            kind::LEFT => Entry::Left { tick, player },
            kind::MATCH => Entry::State(State {
                tick,
                round: row[0] as u32,
                team_scores: fields(row, 1).map(|score| score as i32),
                wind_mps: codec::decode_vec3(fields(row, 5)),
                fields: fields(row, 8).map(|field| field as i32),
                players: std::mem::take(&mut self.players),
                seconds_left: row[24].checked_sub(1).and_then(|seconds| seconds.try_into().ok()),
                entity_changes: std::mem::take(&mut self.entity_changes),
            }),
            kind::HURT => Entry::Hurt {
                tick,
                victim: player,
                attacker: optional_player(row[0])?,
                damage: row[1] as u16,
            },
            kind::MOVER_STATE => {
                let history = Box::new(decode_history(row, 1)?);
                let motion = history.newest_motion();
                let used_by = if motion.tick.0 == tick { codec::encode_player(motion.player) } else { 0 };
                Entry::Mover(MoverChange {
                    tick,
                    mover: MoverId(row[0] as u8),
                    used_by: optional_player(used_by)?,
                    is_broken: history.is_broken,
                    is_locked: history.is_locked,
                    history,
                })
            }
            kind::DIED => Entry::Died { tick, victim: player, killer: optional_player(row[0])? },
            kind::ROUND_STARTED => Entry::RoundStarted { tick, round: row[0] as u32 },
            kind::ROUND_ENDED => {
                Entry::RoundEnded { tick, round: row[0] as u32, winner: codec::decode_winner(fields(row, 1)) }
            }
            kind::NOTE => {
                let audience = self.audience(row[0])?;
                let to = if let Audience::Player(id) = audience { Some(id) } else { None };
                Entry::Note { tick, to, audience, note: codec::decode_bytes(fields(row, 1)) }
            }
            kind::MATCH_OVER => Entry::MatchOver { tick, winner: codec::decode_winner(fields(row, 0)) },
            kind::CHAT => {
                let Some(bytes) = self.chat.push(row)? else { return Ok(None) };
                let text = ShortText::<MAX_CHAT_BYTES>::new(&String::from_utf8_lossy(&bytes)).to_string();
                Entry::Chat { tick, player, audience: self.audience(row[0])?, text }
            }
            _ => return self.decode_part(kind, player, row, tick).map(|()| None),
        }))
    }

    /// Decodes a row that describes what the file's last bullets hit after its last tick.
    pub fn decode_late(&mut self, row: DecodedRow<'_>) -> Result<(), FormatError> {
        let DecodedRow { kind, player: id, fields: row } = row;
        match kind {
            kind::TICK => self.late_tick = row[0],
            kind::MAP_HIT | kind::BODY_HIT | kind::ENTITY_HIT => {
                if !Tick(self.late_tick).is_valid() || self.late_tick < self.ticks.end {
                    return Err("a late crossing is not after the last tick");
                }
                self.decode_part(kind, self.player(id.into())?, row, self.late_tick)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn start_tick(&mut self, tick: i64) -> Result<(), FormatError> {
        if !Tick(tick).is_valid() || !self.ticks.is_empty() && tick != self.ticks.end {
            return Err("its ticks do not follow those before");
        }
        if self.ticks.is_empty() {
            self.ticks.start = tick;
        }
        self.ticks.end = tick + 1;
        Ok(())
    }

    fn decode_entity(&mut self, kind: u8, row: &Row) -> Result<(), FormatError> {
        let index = EntityId(row[0] as u32).index();
        if index >= INDEX_LIMIT || self.entity_changes.last().is_some_and(|&(last, _)| last >= index) {
            return Err("a state's entities are out of order or out of range");
        }
        let entity = if kind == kind::ENTITY { Some(entities::decode(row)) } else { None };
        self.entity_changes.push((index, entity));
        Ok(())
    }

    fn player(&self, id: i64) -> Result<PlayerId, FormatError> {
        if !(0..self.names.len() as i64).contains(&id) {
            return Err("a row has an invalid player id");
        }
        Ok(PlayerId(id as u8))
    }

    fn audience(&self, code: i64) -> Result<Audience, FormatError> {
        let audience = codec::decode_audience(code);
        if let Audience::Player(id) | Audience::ViewersOf(id) = audience {
            self.player(id.0.into())?;
        }
        Ok(audience)
    }

    /// Decodes a row that is only one part of a state or a shot.
    fn decode_part(&mut self, kind: u8, player: PlayerId, row: &Row, tick: i64) -> Result<(), FormatError> {
        let key = ShotKey::new(player, row);
        match kind {
            kind::PLAYER if self.players.last().is_some_and(|last| last.player >= player) => {
                return Err("a state's players are out of order");
            }
            kind::PLAYER => self.players.push(decode_player_state(player, row)),
            kind::SHOT => {
                let shot = decode_shot(self.shots_read, tick, player, &self.names[player.index()], row)?;
                if shot.refusal.is_none() {
                    self.in_flight.insert(key, shot.index);
                }
                self.pending_shots.push_back((key, shot));
                self.shots_read += 1;
                self.pending_count += 1;
            }
            kind::PELLET => match self.pending_shots.back_mut() {
                Some((_, shot)) if shot.velocities_mps.len() < MAX_PELLETS.into() => {
                    shot.velocities_mps.push(codec::decode_vec3(fields(row, 0)));
                }
                _ => return Err("a pellet belongs to no shot"),
            },
            kind::MAP_HIT | kind::BODY_HIT | kind::ENTITY_HIT => {
                let met = if kind == kind::MAP_HIT {
                    decode_map_hit(row)?
                } else if kind == kind::ENTITY_HIT {
                    Met::Entity {
                        entity: EntityId(row[11] as u32),
                        hitbox: row[12] as u8,
                        damage: row[13] as u16,
                        is_voided: row[14] != 0,
                    }
                } else {
                    decode_body_hit(self.player(row[11])?, row)?
                };
                // A bullet that was fired before the file began has no shot here.
                if let Some(index) = self.in_flight.get(&key) {
                    let position = self.pending_shots.len() - (self.shots_read - index) as usize;
                    self.pending_shots[position].1.crossings.push(decode_crossing(tick, met, row));
                    self.pending_count += 1;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// Adds `subticks` to `moment`. The offset is clamped so that later arithmetic on times cannot overflow.
fn clamped_offset(moment: Moment, subticks: i64) -> Moment {
    moment + subticks.clamp(-1 << 53, 1 << 53)
}

fn decode_player_state(player: PlayerId, row: &Row) -> PlayerState {
    let [health, team, score, kills, deaths] = fields(row, codec::FIRST_POSE_FIELDS);
    let pose = join(&[&row[..codec::FIRST_POSE_FIELDS], &fields::<4>(row, 26)]);
    PlayerState {
        player,
        figure: codec::decode_pose(pose).map(|pose| pose.figure()),
        health: health as u16,
        team: codec::decode_option(team).map(|team| Team(team as u8)),
        score: score as i32,
        kills: kills as i32,
        deaths: deaths as i32,
        fields: fields(row, codec::FIRST_POSE_FIELDS + 5).map(|field| field as i32),
        rounds: codec::decode_option(row[30]),
        reserve: codec::decode_option(row[31]),
    }
}

fn decode_shot(index: u64, tick: i64, shooter: PlayerId, name: &str, row: &Row) -> Result<Shot, FormatError> {
    let [_, number, slot, weapon, seed, x, y, z, yaw, pitch, barrel_yaw, barrel_pitch] = fields(row, 0);
    let [born, allowed, asked, mover_time, from, to, flags, refusal, early] = fields(row, 12);
    let born = clamped_offset(Tick(tick).moment(), born);
    let allowed = clamped_offset(born, allowed);
    let withheld_words: [i64; 4] = fields(row, 21);
    let is_withheld =
        |player: &PlayerId| withheld_words[player.index() / 64] >> (player.index() % 64) & 1 != 0;
    let withheld = (0..=u8::MAX).map(PlayerId).filter(is_withheld);
    Ok(Shot {
        index,
        tick,
        shooter,
        name: name.into(),
        number: ShotNumber(number as u16),
        slot: slot as u8,
        weapon: codec::decode_option(weapon).map(|weapon| WeaponId(weapon as u8)),
        origin: codec::decode_vec3([x, y, z]),
        aim: codec::decode_aim([yaw, pitch]).direction(),
        barrel: codec::decode_aim([yaw.wrapping_add(barrel_yaw), pitch.wrapping_add(barrel_pitch)]),
        seed: seed as u16,
        velocities_mps: Vec::new(),
        asked: clamped_offset(allowed, asked),
        allowed,
        born,
        snapshots: [from, to].map(|ticks| born.tick().0 + i64::from(ticks as i32)),
        mover_time: clamped_offset(Tick(tick).moment(), mover_time),
        forged: flags & 1 != 0,
        capped: flags & 2 != 0,
        withheld: if flags & 4 != 0 { Some(withheld.collect()) } else { None },
        refusal: codec::decode_variant(codec::REFUSALS, refusal)?,
        too_soon_ms: ms_in(early),
        crossings: Vec::new(),
    })
}

fn decode_crossing(tick: i64, met: Met, row: &Row) -> Crossing {
    let [_, _, pellet, when, x, y, z, thickness, energy_before, energy_after, material] = fields(row, 0);
    Crossing {
        pellet: pellet as u8,
        tick,
        at: clamped_offset(Tick(tick).moment(), when),
        point: [x, y, z].map(|steps| codec::decode_fixed(steps, PER_M)).into(),
        material: MaterialId(material as u8),
        thickness_m: codec::decode_fixed(thickness, PER_THICKNESS_M),
        energy_before_j: codec::decode_fixed(energy_before, PER_J),
        energy_after_j: codec::decode_fixed(energy_after, PER_J),
        met,
    }
}

fn decode_map_hit(row: &Row) -> Result<Met, FormatError> {
    Ok(Met::Map {
        outcome: codec::decode_variant(codec::OUTCOMES, row[11])?.ok_or("a crossing has no outcome")?,
        normal: Vec3::from(fields(row, 12).map(|steps| codec::decode_fixed(steps, PER_NORMAL)))
            .normalize_or_zero(),
        mover: codec::decode_option(row[15]).map(|index| MoverId(index as u8)),
    })
}

fn decode_body_hit(victim: PlayerId, row: &Row) -> Result<Met, FormatError> {
    let [limb, damage, voided, killed, character] = fields(row, 12);
    let voided = codec::decode_variant(codec::VOIDS, voided)?;
    Ok(Met::Body {
        victim,
        limb: limb as u8,
        damage: damage as u16,
        voided,
        killed: killed != 0,
        character: CharacterId(character as u8),
    })
}
