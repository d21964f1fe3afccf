//! The methods of [`Game`] that teleport, push and lock players, and that read their abilities.
//!
//! Each change reaches the player's client with the next snapshot. The client reconciles once, counts that as an
//! intended correction, and then predicts exactly.

use glam::Vec3;

use super::Game;
use crate::input::PlayerId;
use crate::interpolated_body::InterpolatedBody;
use crate::movement::{AbilityStatus, MoveError};

impl Game<'_> {
    /// Moves a living player's feet to `position`, and stops them there. The position may be in the air. The player
    /// keeps their life, weapons and view direction, and is never drawn or hit on the way.
    pub fn teleport(&mut self, player: PlayerId, position: Vec3) -> Result<(), MoveError> {
        let current = *self.living_body_mut(player)?;
        let (mut body, at) = (current.body, current.end_time());
        body.teleport(position, self.assets.content.movement_of(body.character()), self.map(), at)?;
        // A shot starts between the body's last two states, so the earlier one must not survive.
        *self.living_body_mut(player)? = InterpolatedBody::new(body, at);
        Ok(())
    }

    /// Adds up to 55 m/s to a living player's velocity, which takes them off a ladder and ends an active ability.
    /// The ground stops a player quickly, so give a push an upward part if it should carry them far.
    pub fn push(&mut self, player: PlayerId, change_mps: Vec3) -> Result<(), MoveError> {
        self.living_body_mut(player)?.body.push(change_mps)
    }

    /// Stops a living player from walking, jumping, climbing, swimming and using abilities, until they are unlocked
    /// or their life ends. They can still look, lean and change stance, and they still fall and can be pushed.
    pub fn lock_movement(&mut self, player: PlayerId, locked: bool) -> Result<(), MoveError> {
        self.living_body_mut(player)?.body.lock_movement(locked);
        Ok(())
    }

    /// Stops a living player from firing, until they are unlocked or their life ends. They can still reload and
    /// change weapon. A shot that their client fires before it learns of the lock is refused.
    pub fn lock_firing(&mut self, player: PlayerId, locked: bool) -> Result<(), MoveError> {
        self.living_body_mut(player)?.body.lock_firing(locked);
        Ok(())
    }

    /// The state of a living player's ability, if the character has one with exactly this name.
    pub fn ability(&self, player: PlayerId, name: &str) -> Option<AbilityStatus> {
        let player = self.players.get(player.index()).filter(|player| player.is_alive())?;
        let movement = player.movement(&self.assets.content);
        let index = movement.abilities.iter().position(|ability| ability.name == name)?;
        player.body().abilities(movement).nth(index)
    }

    fn living_body_mut(&mut self, player: PlayerId) -> Result<&mut InterpolatedBody, MoveError> {
        self.living_player_mut(player).map(|player| &mut player.interpolated_body).ok_or(MoveError::NotAlive)
    }
}
