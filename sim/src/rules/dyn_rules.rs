//! Type erasure for [`Rules`], so that the world and the server need not be generic over a game's rules.

use std::any::Any;
use std::fmt;

use super::{
    Audience, Bounce, Chat, Deathmatch, Entity, EntityWound, Game, KillcamOffer, Life, MAX_ENTITIES, Rules,
    Strike, Winner, Wound,
};
use crate::content::{Content, EntityKindName};
use crate::input::PlayerId;
use crate::invalid::Invalid;
use crate::map::Map;
use crate::map::MoverId;

/// A boxed [`Rules`] value of any type, together with its state.
pub struct Rulebook(pub(crate) Box<dyn DynRules>);

impl Rulebook {
    /// Boxes `rules`. Every match that is given the result starts from its own copy.
    pub fn new(rules: impl Rules) -> Self {
        Self(Box::new(rules))
    }

    /// The rules' [`Rules::NAME`].
    pub fn name(&self) -> &'static str {
        self.0.name()
    }

    /// Returns `content` with the rules' [`Rules::TEAM_NAMES`] and [`Rules::ENTITY_KINDS`], as clients are sent it.
    #[doc(hidden)]
    pub fn add_names_to(&self, content: &Content) -> Content {
        let mut named = content.clone();
        named.team_names = self.0.team_names().iter().map(|&name| name.into()).collect();
        named.entity_kinds = self
            .0
            .entity_kinds()
            .iter()
            .map(|&(kind, name)| EntityKindName { kind, name: name.into() })
            .collect();
        named
    }

    /// The rules' [`Rules::ENDS_MATCH`].
    pub fn ends_match(&self) -> bool {
        self.0.ends_match()
    }

    /// The rules' [`Rules::MAX_ENTITIES`], or [`MAX_ENTITIES`] if that is less.
    pub fn max_entities(&self) -> usize {
        self.0.max_entities().min(MAX_ENTITIES)
    }

    /// Calls [`Rules::check_map`].
    pub fn check_map(&self, map: &Map) -> Result<(), String> {
        self.0.check_map(map)
    }

    /// Calls [`Rules::killcam_s`].
    pub fn killcam_s(&self, offer: &KillcamOffer<'_>) -> f32 {
        self.0.killcam_s(offer)
    }

    /// The rules, if they are of type `R`.
    pub fn get<R: Rules>(&self) -> Option<&R> {
        (&*self.0 as &dyn Any).downcast_ref()
    }

    /// Replaces the state with one that rules of the same type have serialized.
    pub(crate) fn load(&mut self, bytes: &[u8]) -> Result<(), Invalid> {
        let name = self.name();
        self.0
            .load(bytes)
            .map_err(|error| Invalid::new("rules", format!("are not a state of {name:?}: {error}")))
    }

    /// Checks that the rules' state can be serialized and then deserialized, which recordings require. A
    /// server makes this check when it starts.
    pub fn validate(&self) -> Result<(), Invalid> {
        Invalid::check("MAX_ENTITIES", self.0.max_entities(), 0..=MAX_ENTITIES)
            .map_err(|error| error.within("rules"))?;
        self.0.clone_box().load(&self.to_bytes()).map_err(|_| {
            let cause = "cannot be stored and read back: use none of serde's `flatten`, `untagged`, `tag` or \
                         `skip_serializing_if` in their state";
            Invalid::new("rules", format!("named {:?} {cause}", self.name()))
        })
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.0.save(&mut |part| bytes.extend_from_slice(part));
        bytes
    }
}

impl Default for Rulebook {
    fn default() -> Self {
        Self::new(Deathmatch::default())
    }
}

impl Clone for Rulebook {
    fn clone(&self) -> Self {
        Self(self.0.clone_box())
    }

    /// Reuses the allocation if both rules have the same type.
    fn clone_from(&mut self, source: &Self) {
        if !self.0.copy_from(&*source.0) {
            *self = source.clone();
        }
    }
}

impl PartialEq for Rulebook {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name() && self.to_bytes() == other.to_bytes()
    }
}

impl fmt::Debug for Rulebook {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Rulebook").field(&self.name()).finish()
    }
}

/// The dyn-compatible form of [`Rules`], which is implemented for every type that implements that trait.
pub(crate) trait DynRules: Any + Send + Sync {
    fn name(&self) -> &'static str;
    fn team_names(&self) -> &'static [&'static str];
    fn entity_kinds(&self) -> &'static [(u16, &'static str)];
    fn ends_match(&self) -> bool;
    fn max_entities(&self) -> usize;
    fn check_map(&self, map: &Map) -> Result<(), String>;
    fn killcam_s(&self, offer: &KillcamOffer<'_>) -> f32;
    fn clone_box(&self) -> Box<dyn DynRules>;
    /// Copies `source` and returns true, unless it is of another type.
    fn copy_from(&mut self, source: &dyn Any) -> bool;
    /// Serializes the state, and passes the bytes to `write` in pieces.
    fn save(&self, write: &mut dyn FnMut(&[u8]));
    fn load(&mut self, bytes: &[u8]) -> postcard::Result<()>;

    fn round_started(&mut self, game: &mut Game<'_>);
    fn joined(&mut self, game: &mut Game<'_>, player: PlayerId);
    fn left(&mut self, game: &mut Game<'_>, player: PlayerId);
    fn went_away(&mut self, game: &mut Game<'_>, player: PlayerId);
    fn came_back(&mut self, game: &mut Game<'_>, player: PlayerId);
    fn spawn(&mut self, game: &mut Game<'_>, player: PlayerId) -> Option<Life>;
    fn damage(&mut self, game: &mut Game<'_>, wound: &Wound) -> Option<f32>;
    fn died(&mut self, game: &mut Game<'_>, victim: PlayerId, killer: Option<PlayerId>);
    fn struck(&mut self, game: &mut Game<'_>, strike: &Strike);
    fn part_broken(&mut self, game: &mut Game<'_>, part: MoverId, shooter: Option<PlayerId>);
    fn asked_to_drop(&mut self, game: &mut Game<'_>, player: PlayerId, slot: u8);
    fn entity_bounced(&mut self, game: &mut Game<'_>, bounce: &Bounce);
    fn entity_damage(&mut self, game: &mut Game<'_>, wound: &EntityWound) -> Option<f32>;
    fn entity_destroyed(&mut self, game: &mut Game<'_>, entity: &Entity, attacker: Option<PlayerId>);
    fn heard(&mut self, game: &mut Game<'_>, player: PlayerId, note: &[u8]);
    fn chose(&mut self, game: &mut Game<'_>, player: PlayerId, menu: u16, item: usize);
    fn chat(&mut self, game: &mut Game<'_>, chat: &Chat<'_>) -> Audience;
    fn tick(&mut self, game: &mut Game<'_>);
    fn time_up(&mut self, game: &mut Game<'_>) -> Winner;
}

/// Implements each listed method by calling the [`Rules`] method of the same name.
macro_rules! forward {
    ($(fn $hook:ident($($argument:ident: $kind:ty),*) $(-> $result:ty)?;)*) => {$(
        fn $hook(&mut self, game: &mut Game<'_>, $($argument: $kind),*) $(-> $result)? {
            Rules::$hook(self, game, $($argument),*)
        }
    )*};
}

impl<R: Rules> DynRules for R {
    fn name(&self) -> &'static str {
        R::NAME
    }

    fn team_names(&self) -> &'static [&'static str] {
        R::TEAM_NAMES
    }

    fn entity_kinds(&self) -> &'static [(u16, &'static str)] {
        R::ENTITY_KINDS
    }

    fn ends_match(&self) -> bool {
        R::ENDS_MATCH
    }

    fn max_entities(&self) -> usize {
        R::MAX_ENTITIES
    }

    fn check_map(&self, map: &Map) -> Result<(), String> {
        Rules::check_map(self, map)
    }

    fn killcam_s(&self, offer: &KillcamOffer<'_>) -> f32 {
        Rules::killcam_s(self, offer)
    }

    fn clone_box(&self) -> Box<dyn DynRules> {
        Box::new(self.clone())
    }

    fn copy_from(&mut self, source: &dyn Any) -> bool {
        let Some(source) = source.downcast_ref() else { return false };
        self.clone_from(source);
        true
    }

    fn save(&self, write: &mut dyn FnMut(&[u8])) {
        // A serialization failure is the same on every run, so the partial output still serves for hashing.
        let _ = postcard::serialize_with_flavor(self, CallbackWriter(write));
    }

    fn load(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        *self = postcard::from_bytes(bytes)?;
        Ok(())
    }

    forward! {
        fn round_started();
        fn joined(player: PlayerId);
        fn left(player: PlayerId);
        fn went_away(player: PlayerId);
        fn came_back(player: PlayerId);
        fn spawn(player: PlayerId) -> Option<Life>;
        fn damage(wound: &Wound) -> Option<f32>;
        fn died(victim: PlayerId, killer: Option<PlayerId>);
        fn struck(strike: &Strike);
        fn part_broken(part: MoverId, shooter: Option<PlayerId>);
        fn asked_to_drop(player: PlayerId, slot: u8);
        fn entity_bounced(bounce: &Bounce);
        fn entity_damage(wound: &EntityWound) -> Option<f32>;
        fn entity_destroyed(entity: &Entity, attacker: Option<PlayerId>);
        fn heard(player: PlayerId, note: &[u8]);
        fn chose(player: PlayerId, menu: u16, item: usize);
        fn chat(chat: &Chat<'_>) -> Audience;
        fn tick();
        fn time_up() -> Winner;
    }
}

/// A postcard output that passes the bytes to a callback.
struct CallbackWriter<'a>(&'a mut dyn FnMut(&[u8]));

impl postcard::ser_flavors::Flavor for CallbackWriter<'_> {
    type Output = ();

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.try_extend(&[byte])
    }

    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        (self.0)(bytes);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}
