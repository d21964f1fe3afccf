//! The state behind a [`WorldView`]: it turns snapshots, shots and sounds into what is drawn.
//!
//! It has no clock, no connection and no player of its own. A *source* owns a [`ViewState`], feeds it, and sets its
//! time in each frame. A live connection is one source, a killcam is another, and a recording is a third.

mod effects;
mod figures;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use tickshot_sim::input::{PlayerId, ShotNumber};
use tickshot_sim::map::{Knowledge, MapState, MapView, MoverHistory};
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::scoreboard::{self, Scoreboard};
use tickshot_sim::time::{Moment, Tick, View};

pub(crate) use self::effects::TimedShot;
use self::figures::ChasedFigures;
use super::events::EventQueue;
use super::remote_effects::RemoteEffects;
use super::settings::Flying;
use super::snapshot_buffer::SnapshotBuffer;
pub(crate) use super::snapshot_buffer::{PlayerStatus, SnapshotContents};
use super::tracers::Tracers;
use super::world_view::WorldView;
use crate::protocol::message::Name;
use crate::protocol::snapshot::shots::ReplicatedShot;

/// What stays the same for as long as a [`ViewState`] exists.
#[derive(Clone, Copy)]
pub(crate) struct ViewParams {
    pub max_players: usize,
    pub rules: Name,
    /// The player whom the source predicts. The view neither draws that player nor repeats their shots.
    pub local_player: Option<PlayerId>,
    pub flying: Flying,
    /// A tick at or shortly before the first snapshot.
    pub start: Tick,
}

/// The recent past of one match, and the time in it that is drawn.
pub(crate) struct ViewState {
    pub assets: Arc<MatchAssets>,
    pub params: ViewParams,
    pub scoreboard: Scoreboard,
    pub snapshots: SnapshotBuffer,
    /// One entry for each player slot.
    names: Vec<Option<Name>>,
    movers: MapState,
    /// The player whose own uses of doors show at once, and not when the view reaches them.
    door_predictor: Option<PlayerId>,
    followed: Option<PlayerId>,

    /// Whether the source has set the time yet. Nothing is drawn until it has.
    has_time: bool,
    /// The time and the pair of snapshots at which players are drawn. While `chased` is in use, it is the closest
    /// approximation of what is drawn.
    view: View,
    /// The time at which movers are placed, if that is not the view's.
    mover_time: Option<Moment>,
    /// The players as a chasing mode of [`Smoothing`](super::Smoothing) draws them, if one is in use.
    chased: Option<ChasedFigures>,

    tracers: Option<Tracers>,
    /// The player whose bullets report their hits.
    reported_shooter: Option<PlayerId>,
    remote_effects: RemoteEffects,
    /// The shots from decoded snapshots that the view has not reached yet.
    replicated_shots: Vec<ReplicatedShot>,
    /// Shots up to this tick have already been received, so their repeats in later snapshots are ignored.
    shots_received_through: Tick,
    timed_shots: Vec<TimedShot>,
}

impl ViewState {
    pub fn new(assets: Arc<MatchAssets>, params: ViewParams) -> Self {
        Self {
            params,
            scoreboard: scoreboard::empty(params.max_players),
            snapshots: SnapshotBuffer::new(params.local_player, params.max_players, params.start),
            names: vec![None; params.max_players],
            movers: MapState::new(&assets.map),
            door_predictor: params.local_player,
            followed: None,
            has_time: false,
            view: View::at(params.start.moment()),
            mover_time: None,
            chased: None,
            tracers: None,
            reported_shooter: params.local_player,
            remote_effects: RemoteEffects::default(),
            replicated_shots: Vec::new(),
            shots_received_through: params.start,
            timed_shots: Vec::new(),
            assets,
        }
    }

    /// Returns what a game draws from.
    pub fn world_view(&self) -> WorldView<'_> {
        WorldView::of(self, None)
    }

    /// Decodes and stores a snapshot from the server, queues its shots and sounds, and returns its tick. One that is
    /// malformed or too old is ignored.
    pub fn decode_snapshot(&mut self, frame: &[u8]) -> Option<Tick> {
        let previous_newest = self.snapshots.newest;
        let tick = self.snapshots.decode(frame, &self.assets.content).ok()??;
        if self.has_time
            && let Some(snapshot) = self.snapshots.get(tick)
        {
            self.remote_effects.receive(&self.snapshots.effects, snapshot);
            if tick > previous_newest {
                if let Some(chased) = &mut self.chased {
                    chased.forget_hidden(&snapshot.roster);
                }
                self.queue_decoded_shots(tick);
            }
        }
        Some(tick)
    }

    /// Stores the whole state at `tick`, which must not be before the newest snapshot. Only the last two seconds of
    /// snapshots are kept, so a source feeds them just ahead of the time that it draws.
    pub fn push_snapshot(&mut self, tick: Tick, contents: SnapshotContents<'_>) {
        self.snapshots.insert(tick, contents);
    }

    /// Discards every snapshot, so that they can be fed again from `start`.
    pub fn clear_snapshots(&mut self, start: Tick) {
        self.snapshots = SnapshotBuffer::new(self.params.local_player, self.params.max_players, start);
    }

    /// Replaces the movers, in the order of the map's. A change in them shows when the view reaches its tick.
    pub fn set_movers(&mut self, movers: &[MoverHistory]) {
        for (stored, given) in self.movers.histories.iter_mut().zip(movers) {
            stored.clone_from(given);
        }
    }

    /// Takes the movers of the newest snapshot that was decoded.
    pub fn use_decoded_movers(&mut self) {
        let count = self.movers.histories.len();
        self.movers.histories.clone_from_slice(&self.snapshots.movers[..count]);
    }

    /// Shows the doors that `player` used as that player's client predicted them. At first, this is the local player.
    pub fn show_doors_predicted_by(&mut self, player: PlayerId) {
        self.door_predictor = Some(player);
    }

    /// Sets or removes a player's name. An id that the match does not have is ignored.
    pub fn set_name(&mut self, player: PlayerId, name: Option<&str>) {
        if let Some(stored) = self.names.get_mut(player.index()) {
            *stored = name.map(Name::new);
        }
    }

    pub fn name(&self, player: PlayerId) -> Option<&str> {
        self.names.get(player.index())?.as_ref().map(Name::as_str)
    }

    /// Chooses the player through whose eyes the match is watched.
    pub fn follow(&mut self, player: Option<PlayerId>) {
        self.followed = player;
    }

    pub fn followed(&self) -> Option<PlayerId> {
        self.followed
    }

    /// Chooses whose bullets give [`Event::HitSeen`](super::Event::HitSeen). At first, they are the local player's.
    pub fn report_hits_of(&mut self, shooter: Option<PlayerId>) {
        self.reported_shooter = shooter;
        if let Some(tracers) = &mut self.tracers {
            tracers.reported_shooter = shooter;
        }
    }

    /// Sets the time, forward or back, without playing what lies between. It discards the bullets in flight, and the
    /// shots and sounds that are queued. The snapshots around `at` must have been fed.
    pub fn jump_to(&mut self, at: Moment) {
        self.has_time = true;
        self.view = self.snapshots.view_at(at);
        let tick = self.view.at.tick();
        self.tracers = match self.params.flying {
            Flying::None => None,
            Flying::All | Flying::Own => {
                Some(Tracers::new(self.reported_shooter, self.params.max_players, tick))
            }
        };
        self.remote_effects = RemoteEffects::default();
        self.replicated_shots.clear();
        self.shots_received_through = tick - 1;
        self.timed_shots.clear();
    }

    /// Moves the time forward to `at`, or to the newest snapshot if that is earlier. It plays the shots and sounds
    /// that this passes, and steps the bullets.
    pub fn advance(&mut self, at: Moment, events: &mut EventQueue) {
        self.skip_to(at);
        self.play_effects(events);
        self.step_bullets(events);
    }

    /// Moves the time forward like [`Self::advance`], but leaves what it passes to the next call of that.
    pub fn skip_to(&mut self, at: Moment) {
        self.view = self.snapshots.view_at(at.max(self.view.at));
    }

    /// Places the movers and their riders for the time `at`. With `None`, they follow the view's time. A player sees
    /// them on the input clock, which is ahead of that.
    pub fn place_movers_at(&mut self, at: Option<Moment>) {
        self.mover_time = at;
    }

    /// Removes the bullets of one of the local player's shots, which the server has refused.
    pub fn cancel_shot(&mut self, shot: ShotNumber) {
        if let Some(tracers) = &mut self.tracers {
            tracers.cancel(shot);
        }
    }

    pub fn has_time(&self) -> bool {
        self.has_time
    }

    /// The time that is drawn, and the snapshots on each side of it.
    pub fn view(&self) -> View {
        self.view
    }

    pub fn mover_time(&self) -> Moment {
        self.mover_time.unwrap_or(self.view.at)
    }

    /// Returns the map with the changes that the view has reached, and the doors that were predicted.
    pub fn drawn_map(&self) -> MapView<'_> {
        drawn_map(&self.assets, &self.movers, self.view, self.door_predictor)
    }
}

/// [`ViewState::drawn_map`], for callers that borrow other fields mutably.
fn drawn_map<'a>(
    assets: &'a MatchAssets,
    movers: &'a MapState,
    view: View,
    door_predictor: Option<PlayerId>,
) -> MapView<'a> {
    assets.map_in(movers).known_by(Knowledge { through: view.from, player: door_predictor })
}
