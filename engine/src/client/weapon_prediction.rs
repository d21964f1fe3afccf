//! Client-side prediction and reconciliation of the local player's weapons, using the server's own weapon code.
//!
//! A snapshot carries the weapon state as it was after a known number of this client's actions. That changes rarely.
//! When it does, the client takes it and replays the later actions.

use std::collections::VecDeque;

use tickshot_sim::content::Content;
use tickshot_sim::input::TimedAction;
use tickshot_sim::movement::Handling;
use tickshot_sim::pose::LifeId;
use tickshot_sim::seed::{ClientSeed, ShotSeeds};
use tickshot_sim::time::Moment;
use tickshot_sim::weapon::{WeaponState, WeaponSync};

/// The server's state is at most 64 actions behind those that it has run, and at most 32 more are unacknowledged.
const MAX_ACTIONS: usize = 256;

struct PredictedAction {
    action: TimedAction,
    /// The start of the input that carries it. It affects that input's move and the later ones.
    input_start: Moment,
    state_after: WeaponState,
}

/// The predicted weapons of the local player, and the actions needed to reconcile them.
pub(super) struct WeaponPrediction {
    /// The state after every action so far.
    pub state: WeaponState,
    pub seeds: ShotSeeds,
    client_seed: ClientSeed,
    /// The newest state from the server, and the life that it belongs to.
    synced: Option<(LifeId, WeaponSync)>,
    /// The most recent actions of any life, oldest first.
    actions: VecDeque<PredictedAction>,
    /// How many actions this connection has performed. It wraps around.
    actions_performed: u16,
}

impl WeaponPrediction {
    pub fn new(client_seed: ClientSeed) -> Self {
        Self {
            state: WeaponState::default(),
            seeds: client_seed.for_shots(LifeId::default()),
            client_seed,
            synced: None,
            actions: VecDeque::with_capacity(MAX_ACTIONS),
            actions_performed: 0,
        }
    }

    /// Stores an action that has just been run on [`Self::state`].
    pub fn push(&mut self, action: TimedAction, input_start: Moment) {
        if self.actions.len() == MAX_ACTIONS {
            self.actions.pop_front();
        }
        self.actions.push_back(PredictedAction { action, input_start, state_after: self.state });
        self.actions_performed = self.actions_performed.wrapping_add(1);
    }

    /// Takes the server's state for `life`, if it is new, and replays the later actions.
    pub fn reconcile(&mut self, life: LifeId, sync: WeaponSync, content: &Content) {
        if self.synced.replace((life, sync)) == Some((life, sync)) {
            return;
        }
        self.seeds = self.client_seed.for_shots(life);
        self.state = sync.state;
        for later in self.actions.range_mut(self.first_after(sync)..) {
            if later.action.life == life {
                self.state.run(&later.action, self.seeds, content);
            }
            later.state_after = self.state;
        }
    }

    /// The effect of the held weapon on the move that starts at `start`, which the server must not have run yet.
    pub fn handling(&self, start: Moment, content: &Content) -> Handling {
        let Some((_, sync)) = &self.synced else { return Handling::UNARMED };
        let last = self.actions.range(self.first_after(*sync)..).rfind(|action| action.input_start <= start);
        last.map_or(&sync.state, |last| &last.state_after).handling(start, content)
    }

    /// The index of the first stored action that `sync` does not include.
    fn first_after(&self, sync: WeaponSync) -> usize {
        self.actions.len().saturating_sub(self.actions_performed.wrapping_sub(sync.actions_run).into())
    }
}
