//! The state that the world keeps for each player's client: its identity, its prompt and its menu.
//!
//! These values are large and rarely change, so they are stored apart from the players, and each is hashed only when
//! it changes. The state's digest and the server's replication then read one word for each player.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::hud::{Menu, Prompt};
use crate::identity::ClientIdentity;
use crate::input::PlayerId;

/// An optional value for each player slot, with its hash.
#[derive(Debug)]
pub struct SlotTable<T> {
    values: Vec<Option<T>>,
    /// A hash is 0 exactly if its slot is empty.
    hashes: Vec<u64>,
}

impl<T: Clone + Hash + PartialEq> SlotTable<T> {
    fn new(slots: usize) -> Self {
        Self { values: vec![None; slots], hashes: vec![0; slots] }
    }

    /// The value in a player's slot.
    pub fn get(&self, player: PlayerId) -> Option<&T> {
        self.values.get(player.index())?.as_ref()
    }

    /// The hash of the value in a player's slot, or 0 if it is empty.
    pub fn hash_of(&self, player: PlayerId) -> u64 {
        self.hashes.get(player.index()).copied().unwrap_or(0)
    }

    /// Fills a slot, which must exist.
    pub(crate) fn set(&mut self, player: PlayerId, value: &T) {
        if self.get(player) != Some(value) {
            let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
            (player, value).hash(&mut hasher);
            self.hashes[player.index()] = hasher.finish().max(1);
            self.values[player.index()] = Some(value.clone());
        }
    }

    pub(crate) fn remove(&mut self, player: PlayerId) {
        if self.hash_of(player) != 0 {
            self.hashes[player.index()] = 0;
            self.values[player.index()] = None;
        }
    }

    /// The slots that are filled, in order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (PlayerId, &T)> {
        self.values.iter().zip(0..).filter_map(|(value, id)| Some((PlayerId(id), value.as_ref()?)))
    }

    /// Copies `other`, and does not touch the slots that are empty in both tables.
    fn copy_from(&mut self, other: &Self) {
        for (slot, (hash, &other_hash)) in self.hashes.iter_mut().zip(&other.hashes).enumerate() {
            if *hash != 0 || other_hash != 0 {
                *hash = other_hash;
                self.values[slot].clone_from(&other.values[slot]);
            }
        }
    }
}

/// The identity, prompt and menu of each player.
#[derive(Debug)]
pub struct ClientTables {
    /// Who each player is.
    pub identities: SlotTable<ClientIdentity>,
    /// The prompt that each player is shown.
    pub prompts: SlotTable<Prompt>,
    /// The menu that each player is shown.
    pub menus: SlotTable<Menu>,
    /// This is atomic only because the rules read through a shared reference.
    has_read_tokens: AtomicBool,
}

impl ClientTables {
    pub(crate) fn new(slots: usize) -> Self {
        Self {
            identities: SlotTable::new(slots),
            prompts: SlotTable::new(slots),
            menus: SlotTable::new(slots),
            has_read_tokens: false.into(),
        }
    }

    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.identities.copy_from(&other.identities);
        self.prompts.copy_from(&other.prompts);
        self.menus.copy_from(&other.menus);
        self.set_has_read_tokens(other.has_read_tokens());
    }

    /// Whether the rules have ever asked for a client id or for user data. Until they do, recordings hold neither.
    pub fn has_read_tokens(&self) -> bool {
        self.has_read_tokens.load(Relaxed)
    }

    pub(crate) fn set_has_read_tokens(&self, has_read: bool) {
        self.has_read_tokens.store(has_read, Relaxed);
    }

    pub(crate) fn remove_player(&mut self, player: PlayerId) {
        self.identities.remove(player);
        self.prompts.remove(player);
        self.menus.remove(player);
    }

    /// A hash of the prompts and menus. Identities are left out, because a recording may hold only part of them.
    pub(crate) fn digest(&self) -> u64 {
        let hashes = self.prompts.hashes.iter().chain(&self.menus.hashes);
        hashes.fold(0, |digest, hash| digest ^ hash)
    }
}
