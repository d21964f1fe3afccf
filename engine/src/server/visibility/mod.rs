//! Decides which players each client may be told about.

mod overrides;

use tickshot_sim::input::PlayerId;
use tickshot_sim::player_set::PlayerSet;
use tickshot_sim::world::World;

/// The players whose poses each client may be sent.
pub(super) struct Visibility {
    known: Box<[PlayerSet]>,
}

impl Visibility {
    pub fn new(max_players: usize) -> Self {
        Self { known: vec![PlayerSet::EMPTY; max_players].into() }
    }

    /// The living players whose poses the client of `viewer` may be sent in this tick, including its own.
    pub fn known_to(&self, viewer: PlayerId) -> PlayerSet {
        self.known[viewer.index()]
    }

    /// Brings every client's set up to date with the tick that `world` has just run.
    pub fn update(&mut self, world: &World) {
        let players = (0..=u8::MAX).map(PlayerId).zip(world.players());
        self.known.fill(players.filter(|(_, player)| player.pose().is_some()).map(|(id, _)| id).collect());
    }
}
