//! The local player: turns each frame's controls into timed inputs and predicted shots.
//!
//! An input is generated when its span begins, and the camera is drawn part of the way through that span. A shot
//! is fired at the time that was last drawn, from the camera as it was drawn, and is sent with the next input.

use tickshot_sim::aim::Aim;
use tickshot_sim::input::{Move, PlayerId, ShotNumber, TimedAction, WeaponAction};
use tickshot_sim::interpolated_body::InterpolatedBody;
use tickshot_sim::map::Knowledge;
use tickshot_sim::match_assets::MatchAssets;
use tickshot_sim::movement::Buttons;
use tickshot_sim::pose::LifeId;
use tickshot_sim::time::{Moment, SUBTICKS, View, subticks};
use tickshot_sim::weapon::{FireMode, FiredShot, ShotCamera};

use super::intent::{ButtonLatch, Intent};
use super::prediction::Prediction;
use super::snapshot_buffer::Snapshot;
use super::unacked_inputs::UnackedInputs;
use super::view::TimedShot;
use crate::protocol::inputs::{Input, MAX_INPUT_SUBTICKS, MIN_INPUT_SUBTICKS};
use crate::protocol::message::Welcome;
use crate::protocol::snapshot::LocalPlayerState;
use crate::settings::Drive;

/// The maximum time that one frame generates inputs for: 125 ms. After a longer stall, the time is skipped.
const MAX_FRAME_SUBTICKS: i64 = 16 * SUBTICKS;
/// How long a press of the trigger is buffered while the weapon is not ready: 125 ms.
const TRIGGER_BUFFER_SUBTICKS: i64 = 16 * SUBTICKS;

/// The player that this client controls.
pub(super) struct LocalPlayer {
    welcome: Welcome,
    predicts: bool,
    pub prediction: Prediction,
    pub unacked_inputs: UnackedInputs,
    /// This is `None` while the player is dead.
    pub life: Option<LifeId>,
    /// The start of the newest input.
    input_start: Moment,
    /// The end of the newest input.
    pub input_end: Moment,
    /// The time on the input clock at which the player is drawn.
    pub render_time: Moment,
    /// Where the game last pointed the camera.
    pub aim: Aim,
    /// The weapon action that the next input will carry.
    pending_action: Option<TimedAction>,
    next_shot: ShotNumber,
    jump: ButtonLatch,
    reload: ButtonLatch,
    drop: ButtonLatch,
    fire: ButtonLatch,
    use_key: ButtonLatch,
    trigger_pressed_at: Moment,
    /// The game-defined buttons that were held in the last frame.
    game_buttons_held: u8,
    /// The presses of game-defined buttons that no input has carried yet.
    game_buttons_pressed: u8,
}

impl LocalPlayer {
    /// Creates a player whose first input starts at `start`.
    pub fn new(welcome: Welcome, predicts: bool, start: Moment, assets: &MatchAssets) -> Self {
        Self {
            welcome,
            predicts,
            prediction: Prediction::new(welcome.player, welcome.seed, assets),
            unacked_inputs: UnackedInputs::new(welcome.drive == Drive::Lockstep),
            life: None,
            input_start: start,
            input_end: start,
            render_time: start,
            aim: Aim::default(),
            pending_action: None,
            next_shot: ShotNumber::default(),
            jump: ButtonLatch::default(),
            reload: ButtonLatch::default(),
            drop: ButtonLatch::default(),
            fire: ButtonLatch::default(),
            use_key: ButtonLatch::default(),
            trigger_pressed_at: start,
            game_buttons_held: 0,
            game_buttons_pressed: 0,
        }
    }

    pub fn id(&self) -> PlayerId {
        self.welcome.player
    }

    /// Applies the player's authoritative state in `snapshot`, and turns prediction on or off from there.
    /// Returns whether the player has spawned.
    pub fn apply_snapshot(&mut self, snapshot: &Snapshot, predicts: bool, assets: &MatchAssets) -> bool {
        let was_predicting = std::mem::replace(&mut self.predicts, predicts);
        let LocalPlayerState { body, weapons, .. } = snapshot.local_player;
        let life_id = snapshot.poses[self.id().index()].map(|pose| pose.life);
        let life_changed = std::mem::replace(&mut self.life, life_id) != life_id;
        if life_changed {
            self.trigger_pressed_at = self.render_time;
        }
        let ran_through = snapshot.timing.ran_through;
        // Under rollback, a state that rests on a guessed input is replaced when the real input arrives.
        let is_provisional =
            self.welcome.drive == Drive::Rollback && snapshot.timing.received_through < ran_through;
        // The weapons come first, because the moves that are replayed depend on them.
        if let Some(life) = life_id
            && (life_changed || !is_provisional || !self.predicts)
        {
            self.prediction.weapons.reconcile(life, weapons, &assets.content);
        }
        if !self.predicts || life_id.is_none() {
            self.prediction.discard_moves_before(ran_through);
            self.prediction.interpolated_body = InterpolatedBody::new(body, ran_through);
        } else if life_changed || !was_predicting {
            self.prediction.restart(body, ran_through, assets);
        } else if !is_provisional {
            self.prediction.reconcile(body, ran_through, assets);
        }
        life_changed && life_id.is_some()
    }

    /// Brings the predicted map up to date, if the snapshots of this frame have not already done so.
    pub fn apply_movers(&mut self, assets: &MatchAssets) {
        self.prediction.apply_movers(self.predicts && self.life.is_some(), assets);
    }

    /// Generates the inputs that are due by `clock`, and adds any shots that `intent` fires to `shots`. `view` is
    /// the view that was last drawn.
    pub fn advance(
        &mut self,
        clock: Moment,
        intent: &Intent,
        view: View,
        assets: &MatchAssets,
        shots: &mut Vec<TimedShot>,
    ) {
        self.aim = intent.aim;
        self.jump.update(intent.jump);
        self.reload.update(intent.reload);
        self.drop.update(intent.drop);
        self.use_key.update(intent.use_key);
        self.game_buttons_pressed |= intent.buttons & !self.game_buttons_held;
        self.game_buttons_held = intent.buttons;
        if self.fire.update(intent.fire) {
            self.trigger_pressed_at = self.render_time;
        }
        if clock - self.input_end > MAX_FRAME_SUBTICKS && self.welcome.drive != Drive::Lockstep {
            self.skip_to(clock, intent, assets);
        }
        let clock = clock.min(self.input_end + MAX_FRAME_SUBTICKS);
        loop {
            if self.pending_action.is_none() && self.unacked_inputs.has_room_for_an_action() {
                self.pending_action = self.run_weapon_action(clock, intent, view, assets, shots);
                if let Some(action) = self.pending_action {
                    self.prediction.weapons.push(action, self.input_end);
                }
            }
            let Some(end) = self.next_input_end(clock) else { break };
            self.generate_input(end, intent, assets);
        }
        self.render_time = clock.clamp(self.render_time.max(self.input_start), self.input_end);
    }

    /// Skips the time of a stall. A pending action is sent first, because it must be close to its input.
    fn skip_to(&mut self, clock: Moment, intent: &Intent, assets: &MatchAssets) {
        if self.pending_action.is_some() {
            self.generate_input(self.input_end + SUBTICKS, intent, assets);
        }
        let now = clock.tick().moment();
        self.render_time = now;
        self.input_start = now;
        self.input_end = now;
        self.trigger_pressed_at = now;
    }

    /// Returns the end of the next input, or `None` if no input is due by `clock`.
    fn next_input_end(&self, clock: Moment) -> Option<Moment> {
        let start = self.input_end;
        match self.welcome.drive {
            Drive::Arrival if clock - start < MIN_INPUT_SUBTICKS => None,
            Drive::Arrival => Some(clock.min(start + MAX_INPUT_SUBTICKS)),
            _ if clock < start => None,
            _ => Some(start + SUBTICKS),
        }
    }

    /// Generates the input that runs up to `end`, predicts it and queues it for sending.
    fn generate_input(&mut self, end: Moment, intent: &Intent, assets: &MatchAssets) {
        let mut controls = intent.controls();
        let action = self.pending_action.take();
        if let Some(action) = action {
            controls.aim = action.aim;
        }
        if self.jump.take() {
            controls.buttons |= Buttons::JUMP;
        }
        if self.use_key.take() {
            controls.buttons |= Buttons::USE_PRESSED;
        }
        controls.buttons |= Buttons::from_own(0, std::mem::take(&mut self.game_buttons_pressed));
        let movement = Move { start: self.input_end, end, controls };
        self.prediction.push(movement, self.predicts && self.life.is_some(), assets);
        self.unacked_inputs.push(Input { movement, action });
        self.input_start = movement.start;
        self.input_end = end;
    }

    /// Performs the first of a drop, a weapon switch, a reload and a shot that `intent` asks for, and returns it. `clock` is
    /// the end of the current frame.
    fn run_weapon_action(
        &mut self,
        clock: Moment,
        intent: &Intent,
        view: View,
        assets: &MatchAssets,
        shots: &mut Vec<TimedShot>,
    ) -> Option<TimedAction> {
        let content = &assets.content;
        let now = self.render_time.max(self.input_start);
        let wants_reload = self.reload.take();
        if now - self.trigger_pressed_at > TRIGGER_BUFFER_SUBTICKS {
            self.fire.pressed = false;
        }
        let is_locked = self.prediction.interpolated_body.body.is_firing_locked();
        if is_locked {
            // A press is not kept for the end of the lock, and no shot is backdated into it.
            self.fire.pressed = false;
            self.trigger_pressed_at = now;
        }
        let wants_drop = self.drop.take();
        let life = self.life?;
        let seeds = self.prediction.weapons.seeds;
        let weapon_state = &mut self.prediction.weapons.state;
        let weapon = weapon_state.weapon(content)?;
        let action = |at, kind| TimedAction { at, life, aim: intent.aim, kind };

        let other_action = if wants_drop {
            Some(WeaponAction::Drop(weapon_state.held()))
        } else if intent.weapon != weapon_state.held() && weapon_state.weapon_in(intent.weapon).is_some() {
            Some(WeaponAction::Switch(intent.weapon))
        } else if wants_reload {
            Some(WeaponAction::Reload)
        } else {
            None
        };
        if let Some(kind) = other_action {
            weapon_state.run(&action(now, kind), seeds, content);
            return Some(action(now, kind));
        }
        let wants_fire = self.fire.pressed
            || weapon_state.is_mid_burst()
            || (intent.fire && !is_locked && weapon.mode == FireMode::Automatic);
        let at =
            weapon_state.ready_at().max(self.trigger_pressed_at).max(self.input_end - MAX_INPUT_SUBTICKS);
        // A shot that becomes due between two frames waits for the second, unless that would lower the fire rate.
        let can_wait = now > self.render_time
            && clock - at < subticks(weapon.interval_s).min(MAX_INPUT_SUBTICKS - SUBTICKS);
        if !wants_fire || at > now || can_wait {
            return None;
        }
        // A press during a burst stays buffered for the next burst.
        if !weapon_state.is_mid_burst() {
            self.fire.pressed = false;
        }
        let slot = weapon_state.held();
        let number = self.next_shot;
        let knowledge = Knowledge { through: view.from, player: Some(self.welcome.player) };
        let map = assets.map_in(&self.prediction.map).known_by(knowledge);
        let eye = self.prediction.interpolated_body.eye(now, content, map);
        let camera = ShotCamera { at: now, eye, aim: intent.aim };
        let accepted = weapon_state.fire(slot, at, now, seeds, content).ok()?;
        let fired_shot = FiredShot::new(
            self.welcome.player,
            accepted,
            camera,
            &self.prediction.interpolated_body.body,
            assets,
        );
        self.next_shot = number.next();
        shots.push(TimedShot { fired_shot, number, view, mover_time: now });
        Some(action(at, WeaponAction::Fire { number, slot, camera_time: now, view }))
    }
}
