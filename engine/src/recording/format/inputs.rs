//! Encodes and decodes the input log. Its layout belongs to a simulation version and may change with it.
//!
//! Times are relative to the tick, so they stay constant for a client with a steady connection. Under rollback,
//! each tick is stored once with its final inputs. The log also stores the difference between the poses that
//! clients were first sent and the poses that the final inputs produce.

use std::collections::BTreeMap;

use tickshot_sim::entity::EntityTarget;
use tickshot_sim::identity::ClientIdentity;
use tickshot_sim::input::{
    Command, JoinId, Move, PlayerId, ShotNumber, TickInput, TimedAction, WeaponAction,
};
use tickshot_sim::movement::{Buttons, Controls};
use tickshot_sim::pose::{LifeId, Pose};
use tickshot_sim::rules::Note;
use tickshot_sim::time::{Moment, Tick, View};
use tickshot_sim::world::Player;

use super::FormatError;
use super::codec::{self, POSE_FIELDS};
use super::long_bytes::{self, LongBytesDecoder, MAX_LONG_BYTES};
use super::rows::{DecodedRow, Row, RowSink, fields, kind};

/// Writes a change in who occupies a player slot, in whether that player is disconnected, or in their session.
pub fn put_slot(rows: &mut impl RowSink, player: u8, input: &TickInput) {
    let join_id = codec::encode_option(input.join_id.map(|join_id| join_id.0));
    rows.put(kind::SLOT, player, &[join_id, input.away.into(), input.session.into()]);
}

/// Writes one player's commands and messages for `tick`.
pub fn put_input(
    rows: &mut impl RowSink,
    player: u8,
    TickInput { commands, note, identity, choice, chat, join_id: _, away: _, session: _ }: &TickInput,
    tick: Tick,
    has_read_tokens: bool,
) {
    for command in commands {
        match *command {
            Command::Move(Move { start, end, controls: Controls { forward, right, aim, buttons } }) => {
                let [yaw, pitch] = codec::encode_aim(aim);
                let buttons = buttons.bits().into();
                let row =
                    [yaw, pitch, forward.into(), right.into(), buttons, start - tick.moment(), end - start];
                rows.put(kind::MOVE, player, &row);
            }
            Command::Act(action) => rows.put(kind::ACTION, player, &action_fields(action, tick)),
        }
    }
    if let Some(note) = note {
        rows.put(kind::PLAYER_NOTE, player, &codec::encode_bytes(note));
    }
    if identity.is_some() || choice.is_some() || chat.is_some() {
        let identity = identity.map(|identity| identity.as_recorded(has_read_tokens));
        let mut buffer = [0; MAX_LONG_BYTES];
        let bytes =
            postcard::to_slice(&(identity, choice, chat), &mut buffer).expect("they have under 850 bytes");
        long_bytes::put(rows, kind::CLIENT_MESSAGES, player, 0, bytes);
    }
}

/// Writes the whole identity that a player had before this tick, of which the file has only had the name.
pub fn put_earlier_identity(rows: &mut impl RowSink, player: u8, identity: &ClientIdentity) {
    let mut buffer = [0; MAX_LONG_BYTES];
    let bytes = postcard::to_slice(identity, &mut buffer).expect("it has under 300 bytes");
    long_bytes::put(rows, kind::EARLIER_IDENTITY, player, 0, bytes);
}

fn action_fields(TimedAction { at, life, aim, kind }: TimedAction, tick: Tick) -> [i64; 11] {
    let [yaw, pitch] = codec::encode_aim(aim);
    let time = at - tick.moment();
    let life = life.0.into();
    match kind {
        WeaponAction::Fire { number, slot, camera_time, view } => {
            let view_time = view.at - at;
            let from = view.from - view.at.tick();
            let to = view.to - view.at.tick();
            [yaw, pitch, time, life, 0, slot.into(), number.0.into(), camera_time - at, view_time, from, to]
        }
        WeaponAction::Reload => [yaw, pitch, time, life, 1, 0, 0, 0, 0, 0, 0],
        WeaponAction::Switch(slot) => [yaw, pitch, time, life, 2, slot.into(), 0, 0, 0, 0, 0],
        WeaponAction::Drop(slot) => [yaw, pitch, time, life, 3, slot.into(), 0, 0, 0, 0, 0],
    }
}

/// Writes the difference between the pose that clients were sent and the pose after rollback, if they differ.
pub fn put_sent_pose(rows: &mut impl RowSink, player: u8, sent: Option<Pose>, final_pose: Option<Pose>) {
    if sent != final_pose {
        let sent = codec::encode_pose(sent);
        let final_pose = codec::encode_pose(final_pose);
        let delta: [i64; POSE_FIELDS] = std::array::from_fn(|index| sent[index] - final_pose[index]);
        rows.put(kind::SENT_POSE, player, &delta);
    }
}

/// Writes the target that clients were sent for an entity index, if it differs from the one after rollback.
pub fn put_sent_target(
    rows: &mut impl RowSink,
    index: u8,
    sent: Option<&EntityTarget>,
    final_target: Option<&EntityTarget>,
) {
    if sent != final_target {
        let mut buffer = [0; MAX_LONG_BYTES];
        let bytes = postcard::to_slice(&sent, &mut buffer).expect("it has under 200 bytes");
        long_bytes::put(rows, kind::SENT_TARGET, index, 0, bytes);
    }
}

/// Ends a tick with the digests that a replay must reproduce.
pub fn put_step(rows: &mut impl RowSink, digest: u32, load_digest: u16) {
    rows.put(kind::STEP, 0, &[digest.into(), load_digest.into()]);
}

/// Ends a tick that panicked and therefore has no digests.
pub fn put_panicked_step(rows: &mut impl RowSink) {
    rows.put(kind::PANICKED_STEP, 0, &[]);
}

/// How a tick ended when it was recorded.
pub enum TickEnd {
    Completed { digest: u32, load_digest: u16 },
    Panicked,
}

/// Decodes the input log one tick at a time.
pub struct InputDecoder {
    pub tick_inputs: Vec<TickInput>,
    /// For each player slot, any identity that the world must be given before this tick.
    pub earlier_identities: Vec<Option<ClientIdentity>>,
    sent_pose_deltas: Vec<Option<[i64; POSE_FIELDS]>>,
    sent_targets: BTreeMap<usize, Option<EntityTarget>>,
    messages: LongBytesDecoder,
}

impl InputDecoder {
    /// Starts at the tick that follows a checkpoint with these `players`.
    pub fn after(players: &[Player]) -> Self {
        Self {
            tick_inputs: players.iter().map(Player::idle_input).collect(),
            earlier_identities: vec![None; players.len()],
            sent_pose_deltas: vec![None; players.len()],
            sent_targets: BTreeMap::new(),
            messages: LongBytesDecoder::default(),
        }
    }

    /// Clears the commands, messages and poses for the next tick. The occupant of each slot carries over.
    pub fn clear(&mut self) {
        self.sent_pose_deltas.fill(None);
        self.sent_targets.clear();
        for input in &mut self.tick_inputs {
            input.commands.clear();
            input.note = None;
            input.identity = None;
            input.choice = None;
            input.chat = None;
        }
    }

    /// Returns the pose that clients were sent for a player whose pose after rollback is `final_pose`.
    pub fn sent_pose(&self, player: PlayerId, final_pose: Option<Pose>) -> Option<Pose> {
        let Some(delta) = &self.sent_pose_deltas[player.index()] else { return final_pose };
        let final_pose = codec::encode_pose(final_pose);
        codec::decode_pose(std::array::from_fn(|index| final_pose[index].wrapping_add(delta[index])))
    }

    /// Like [`Self::sent_pose`], for the entity with hitboxes at `index`.
    pub fn sent_target(&self, index: usize, final_target: Option<EntityTarget>) -> Option<EntityTarget> {
        self.sent_targets.get(&index).copied().unwrap_or(final_target)
    }

    /// Decodes one row of `tick`. If it is the tick's last row, this returns how the tick ended.
    pub fn decode(&mut self, row: DecodedRow<'_>, tick: Tick) -> Result<Option<TickEnd>, FormatError> {
        let DecodedRow { kind, player, fields: row } = row;
        if kind == kind::SENT_TARGET {
            if let Some(bytes) = self.messages.push(row)? {
                let target = postcard::from_bytes(&bytes).map_err(|_| "an input has an invalid entity")?;
                self.sent_targets.insert(player.into(), target);
            }
            return Ok(None);
        }
        let input =
            self.tick_inputs.get_mut(usize::from(player)).ok_or("an input has an invalid player id")?;
        match kind {
            kind::STEP => {
                return Ok(Some(TickEnd::Completed { digest: row[0] as u32, load_digest: row[1] as u16 }));
            }
            kind::PANICKED_STEP => return Ok(Some(TickEnd::Panicked)),
            kind::SLOT => {
                input.join_id = codec::decode_option(row[0]).map(JoinId);
                input.away = row[1] != 0;
                input.session = row[2] as u32;
            }
            kind::PLAYER_NOTE => input.note = Note::new(&codec::decode_bytes(fields(row, 0))),
            kind::CLIENT_MESSAGES => {
                if let Some(bytes) = self.messages.push(row)? {
                    (input.identity, input.choice, input.chat) =
                        postcard::from_bytes(&bytes).map_err(|_| "an input has an invalid message")?;
                }
            }
            kind::EARLIER_IDENTITY => {
                if let Some(bytes) = self.messages.push(row)? {
                    let identity =
                        postcard::from_bytes(&bytes).map_err(|_| "an input has an invalid identity")?;
                    self.earlier_identities[usize::from(player)] = Some(identity);
                }
            }
            kind::SENT_POSE => self.sent_pose_deltas[usize::from(player)] = Some(fields(row, 0)),
            kind::MOVE | kind::ACTION => {
                let command =
                    if kind == kind::MOVE { decode_move(row, tick) } else { decode_action(row, tick) };
                let command = command.ok_or("an input has an invalid value")?;
                input.commands.try_push(command).map_err(|_| "a player has over 12 commands in a tick")?;
            }
            _ => return Err("an input is of no known kind"),
        }
        Ok(None)
    }
}

/// Adds `subticks` to `moment`. Returns `None` if the result is out of range.
fn checked_offset(moment: Moment, subticks: i64) -> Option<Moment> {
    Some(Moment(moment.0.checked_add(subticks)?)).filter(|moment| moment.is_valid())
}

fn decode_move(row: &Row, tick: Tick) -> Option<Command> {
    let [yaw, pitch, forward, right, buttons, start, span] = fields(row, 0);
    let aim = codec::decode_aim([yaw, pitch]);
    let buttons = Buttons::from_bits(buttons as u32);
    let controls = Controls { forward: forward as i8, right: right as i8, aim, buttons };
    let start = checked_offset(tick.moment(), start)?;
    Some(Command::Move(Move { start, end: checked_offset(start, span)?, controls }))
}

fn decode_action(row: &Row, tick: Tick) -> Option<Command> {
    let [yaw, pitch, time, life, kind, slot, number, camera_time, view_time, from, to] = fields(row, 0);
    let at = checked_offset(tick.moment(), time)?;
    let kind = match kind {
        0 => {
            let view_time = checked_offset(at, view_time)?;
            let snapshot_tick = |ticks: i64| i32::try_from(ticks).ok().map(|_| view_time.tick() + ticks);
            let view = View { from: snapshot_tick(from)?, to: snapshot_tick(to)?, at: view_time };
            WeaponAction::Fire {
                number: ShotNumber(number as u16),
                slot: slot as u8,
                camera_time: checked_offset(at, camera_time)?,
                view,
            }
        }
        1 => WeaponAction::Reload,
        2 => WeaponAction::Switch(slot as u8),
        3 => WeaponAction::Drop(slot as u8),
        _ => return None,
    };
    Some(Command::Act(TimedAction {
        at,
        life: LifeId(life as u16),
        aim: codec::decode_aim([yaw, pitch]),
        kind,
    }))
}
