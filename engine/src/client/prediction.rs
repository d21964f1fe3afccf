//! Client-side prediction and reconciliation of the local player's movement, using the server's own movement
//! code.
//!
//! When a snapshot disagrees with the prediction, the client takes the server's state and replays the later
//! moves. The resulting jump in position is hidden by a visual offset, which then decays.
//!
//! A correction is *intended* if the rules have changed the body or its weapons, which no client can predict. A teleport is shown at
//! once, however short it is.
//!
//! The doors that the player uses are predicted too. A replay starts from the server's newest movers, and presses the
//! use key again in the moves that have a press.

use std::collections::VecDeque;

use glam::Vec3;
use tickshot_sim::input::{Move, PlayerId};
use tickshot_sim::interpolated_body::InterpolatedBody;
use tickshot_sim::map::{MapState, MoverHistory};
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::movement::{Body, Buttons};
use tickshot_sim::seed::ClientSeed;
use tickshot_sim::time::Moment;
use tickshot_sim::use_key::use_door;

use super::weapon_prediction::WeaponPrediction;

const MAX_MOVES: usize = 1_024;
/// An error smaller than this is corrected, but is not counted as a correction.
const CORRECTION_M: f32 = 0.001;
/// An error larger than this is shown at once, because smoothing it would drag the camera through walls.
const SNAP_M: f32 = 2.0;
/// The time constant of the visual offset's decay. The offset falls to about a third in this time.
const ERROR_DECAY_S: f32 = 0.08;

/// The predicted body of the local player, and the moves needed to reconcile it.
pub(super) struct Prediction {
    pub interpolated_body: InterpolatedBody,
    /// The weapons, which decide how fast the body walks and whether it can aim.
    pub weapons: WeaponPrediction,
    player: PlayerId,
    /// The server's movers, with the doors that `moves` have used.
    pub map: MapState,
    server_map: MapState,
    /// Whether `map` rests on an older `server_map`, or on a press that the server has since run.
    is_map_stale: bool,
    /// The moves that the server has not run yet, each with the body that was predicted after it.
    moves: VecDeque<(Move, Body)>,
    /// The end time of the newest move that the server has run, and the body that was predicted after it.
    acknowledged: Option<(Moment, Body)>,
    /// The drawn position minus the predicted position.
    pub offset: Vec3,
    pub corrections: u64,
    pub intended_corrections: u64,
}

impl Prediction {
    pub fn new(player: PlayerId, seed: ClientSeed, assets: &MatchAssets) -> Self {
        Self {
            weapons: WeaponPrediction::new(seed),
            interpolated_body: InterpolatedBody::default(),
            player,
            map: MapState::new(&assets.map),
            server_map: MapState::new(&assets.map),
            is_map_stale: false,
            moves: VecDeque::with_capacity(MAX_MOVES),
            acknowledged: None,
            offset: Vec3::ZERO,
            corrections: 0,
            intended_corrections: 0,
        }
    }

    /// Stores a move, and predicts it if `alive`. A move made while dead is stored too, because it may turn
    /// out to be part of the next life.
    pub fn push(&mut self, movement: Move, alive: bool, assets: &MatchAssets) {
        if alive {
            self.predict(&movement, assets);
        }
        if self.moves.len() == MAX_MOVES {
            self.moves.pop_front();
        }
        self.moves.push_back((movement, self.interpolated_body.body));
    }

    /// Restarts from the server's `body` at `ran_through` without smoothing, as after a spawn.
    pub fn restart(&mut self, body: Body, ran_through: Moment, assets: &MatchAssets) {
        self.discard_moves_before(ran_through);
        self.replay(body, ran_through, assets);
        self.offset = Vec3::ZERO;
    }

    /// Compares the prediction with the server's `body` at `ran_through`, and replays the later moves if they
    /// differ.
    pub fn reconcile(&mut self, body: Body, ran_through: Moment, assets: &MatchAssets) {
        self.discard_moves_before(ran_through);
        if self.acknowledged != Some((ran_through, body)) {
            self.correct(body, ran_through, assets);
        }
    }

    /// Takes the movers of the newest snapshot. They apply from the next replay on.
    pub fn receive_movers(&mut self, movers: &[MoverHistory]) {
        for (stored, received) in self.server_map.histories.iter_mut().zip(movers) {
            if stored != received {
                stored.clone_from(received);
                self.is_map_stale = true;
            }
        }
    }

    /// Rebuilds the predicted map if it is stale. If the client `is_predicting`, the moves are replayed through it.
    pub fn apply_movers(&mut self, is_predicting: bool, assets: &MatchAssets) {
        if !std::mem::take(&mut self.is_map_stale) {
            return;
        }
        match self.acknowledged {
            Some((ran_through, body)) if is_predicting => self.correct(body, ran_through, assets),
            _ => self.map.copy_from(&self.server_map),
        }
    }

    /// Replays the moves from `body` at `ran_through`, and smooths out the difference that this makes.
    fn correct(&mut self, body: Body, ran_through: Moment, assets: &MatchAssets) {
        let at = self.interpolated_body.end_time();
        let predicted = self.interpolated_body.body;
        self.replay(body, ran_through, assets);
        let map = assets.map_in(&self.map);
        let error = predicted.feet(map, at) - self.interpolated_body.body.feet(map, at);
        if body.interventions() != predicted.interventions() {
            self.intended_corrections += 1;
        } else if error.length() > CORRECTION_M {
            self.corrections += 1;
        }
        let offset = self.offset + error;
        let is_smoothed = offset.length() < SNAP_M && body.teleports() == predicted.teleports();
        self.offset = if is_smoothed { offset } else { Vec3::ZERO };
    }

    pub fn decay_error(&mut self, elapsed_s: f32) {
        self.offset *= (-elapsed_s / ERROR_DECAY_S).exp();
    }

    /// Discards the moves that the server has already run, or has replaced with guesses.
    pub fn discard_moves_before(&mut self, ran_through: Moment) {
        while let Some(&(movement, body)) = self.moves.front()
            && movement.start < ran_through
        {
            self.acknowledged = Some((movement.end, body));
            self.is_map_stale |= movement.controls.buttons.contains(Buttons::USE_PRESSED);
            self.moves.pop_front();
        }
    }

    fn replay(&mut self, body: Body, ran_through: Moment, assets: &MatchAssets) {
        self.acknowledged = Some((ran_through, body));
        self.interpolated_body = InterpolatedBody::new(body, ran_through);
        self.map.copy_from(&self.server_map);
        self.is_map_stale = false;
        for index in 0..self.moves.len() {
            let (movement, _) = self.moves[index];
            self.predict(&movement, assets);
            self.moves[index].1 = self.interpolated_body.body;
        }
    }

    fn predict(&mut self, movement: &Move, assets: &MatchAssets) {
        let tick = movement.start.tick() + 1;
        use_door(&mut self.map, assets, self.player, &self.interpolated_body.body, movement, tick);
        let handling = self.weapons.handling(movement.start, &assets.content);
        self.interpolated_body.step(movement, handling, &assets.content, assets.map_in(&self.map), &[]);
    }
}
