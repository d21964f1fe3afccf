//! Derives the random numbers of a match from its secret seed.
//!
//! Each step is SipHash-2-4 (Aumasson and Bernstein, 2012), a keyed pseudorandom function, with the parent seed as
//! its key. A derived value therefore reveals neither its parent nor any of its siblings. [`Random`] can be
//! inverted, so each decision that a client can observe gets a `Random` of its own, which is used for nothing else.
//!
//! ```text
//! match ─┬─ client (sent to that client) ── life ── shot
//!        ├─ secret spread ── life ── shot
//!        ├─ choice of a spawn point
//!        ├─ the rules' random numbers
//!        └─ the rules' projectiles
//! ```

use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher24;

use crate::input::PlayerId;
use crate::pose::LifeId;
use crate::random::Random;
use crate::time::Tick;

/// What a value is derived for. It is part of the hashed message, so that no two uses share a value.
#[derive(Clone, Copy)]
enum Purpose {
    Client = 1,
    Life = 2,
    Shot = 3,
    Spawn = 4,
    Rules = 5,
    Projectile = 6,
    SoundGrid = 7,
    SoundCell = 8,
    SecretSpread = 9,
}

fn derive(key: u64, purpose: Purpose, first: u64, second: u64) -> u64 {
    let message = [purpose as u64, first, second].map(u64::to_le_bytes);
    SipHasher24::new_with_keys(key, 0).hash(message.as_flattened())
}

/// The seed of a match. It is never sent to a client.
#[derive(Clone, Copy)]
pub struct MatchSeed(pub u64);

impl MatchSeed {
    /// The seed for the shots of the client that holds `player` during `session`.
    pub fn for_client(self, player: PlayerId, session: u32) -> ClientSeed {
        ClientSeed(derive(self.0, Purpose::Client, player.0.into(), session.into()))
    }

    /// The seeds for the shots of one life of the client that holds `player` during `session`.
    pub(crate) fn for_shots(self, player: PlayerId, session: u32, life: LifeId) -> ShotSeeds {
        let secret = ClientSeed(derive(self.0, Purpose::SecretSpread, player.0.into(), session.into()));
        ShotSeeds {
            shared: self.for_client(player, session).for_life(life),
            secret: Some(secret.for_life(life)),
        }
    }

    /// The numbers that choose where `player` spawns in `tick`.
    pub(crate) fn for_spawn(self, player: PlayerId, tick: Tick) -> Random {
        Random::new(derive(self.0, Purpose::Spawn, player.0.into(), tick.0 as u64))
    }

    /// The source of the rules' random number with this index.
    pub(crate) fn for_rules(self, index: u64) -> Random {
        Random::new(derive(self.0, Purpose::Rules, index, 0))
    }

    /// The seed for the ricochets of the projectile with this index among those that the rules launch in `tick`.
    pub(crate) fn for_projectile(self, tick: Tick, index: usize) -> u64 {
        derive(self.0, Purpose::Projectile, tick.0 as u64, index as u64)
    }
}

/// The seed with which one client predicts its own spread and recoil.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClientSeed(u64);

impl ClientSeed {
    /// The seeds for the shots of one life, as far as a client knows them.
    pub fn for_shots(self, life: LifeId) -> ShotSeeds {
        ShotSeeds { shared: self.for_life(life), secret: None }
    }

    pub(crate) fn for_life(self, life: LifeId) -> LifeSeed {
        LifeSeed(derive(self.0, Purpose::Life, life.0.into(), 0))
    }
}

/// The seeds for the shots of one life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ShotSeeds {
    /// The seed that the client has too.
    pub(crate) shared: LifeSeed,
    /// The seed for weapons whose spread is secret. Only the server has it.
    pub(crate) secret: Option<LifeSeed>,
}

/// A seed for the shots of one life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct LifeSeed(u64);

impl LifeSeed {
    /// The numbers for the shot that follows `earlier_shots` accepted ones.
    pub fn for_shot(self, earlier_shots: u32) -> Random {
        Random::new(derive(self.0, Purpose::Shot, earlier_shots.into(), 0))
    }
}

/// The secret from which the error in the position of a hidden player's sounds is derived. It is separate from the
/// seed of the match, which an operator may fix and a recording stores.
#[derive(Clone, Copy)]
pub struct SoundKey(pub u64);

impl SoundKey {
    /// The numbers that place the grid of cells for one life of `player`.
    pub fn for_grid(self, player: PlayerId, life: LifeId) -> Random {
        Random::new(derive(self.0, Purpose::SoundGrid, player.0.into(), life.0.into()))
    }

    /// The numbers that choose a point in one cell of that grid.
    pub fn for_cell(self, player: PlayerId, life: LifeId, cell: [i32; 3]) -> Random {
        let [x, y, z] = cell.map(|index| u64::from(index as u32));
        let first = u64::from(player.0) << 48 | u64::from(life.0) << 32 | y;
        Random::new(derive(self.0, Purpose::SoundCell, first, x << 32 | z))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected values come from `openssl mac -macopt size:8 SIPHASH`, given the same keys and messages.
    #[test]
    fn every_derivation_is_siphash_keyed_with_its_parent() {
        let seed = MatchSeed(0x0123_4567_89AB_CDEF);
        let client = seed.for_client(PlayerId(3), 7);
        assert_eq!(client, ClientSeed(0x5B35_51BF_BF33_A463));
        assert_eq!(client.for_life(LifeId(9)).for_shot(4), Random::new(0x7A27_8E8E_449B_E273));
        assert_eq!(seed.for_spawn(PlayerId(3), Tick(1_000)), Random::new(0x15DA_357B_7F8E_223C));
        assert_eq!(seed.for_rules(2), Random::new(0xBE59_2A0E_9E3A_0932));
        assert_eq!(seed.for_projectile(Tick(1_000), 5), 0xAB09_FC1C_B69C_46EF);
    }
}
