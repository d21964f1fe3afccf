//! The names of a recording's players, limbs, materials, weapons, movers and entities, made safe to display.

use tickshot::recording::{Crossing, Header, Met};
use tickshot::rules::defuse::kind;
use tickshot::rules::{Defuse, Rules};
use tickshot_sim::character::CharacterId;
use tickshot_sim::entity::EntityState;
use tickshot_sim::map::{Mover, Operator};
use tickshot_sim::match_assets::MatchAssets;

use crate::text::printable;

/// The names of the entities of the built-in defuse mode. A recording does not name the kinds of a game's own rules.
const DEFUSE_KINDS: &[(u16, &str)] = &[
    (kind::BOMB, "bomb"),
    (kind::WEAPON, "dropped weapon"),
    (kind::FRAG_GRENADE, "frag grenade"),
    (kind::SMOKE_GRENADE, "smoke grenade"),
    (kind::BLAST, "blast"),
];

/// Records who occupied each player slot, and when.
#[derive(Default)]
pub struct Roster {
    /// Each person's player id and name.
    people: Vec<(u8, String)>,
    /// For each player id, the ticks at which its occupant changed, each with an index into `people`.
    occupants: Vec<Vec<(i64, usize)>>,
}

impl Roster {
    /// Records that `name` occupies slot `player` from `tick` on. Calls for one slot must be in tick order.
    pub fn add_join(&mut self, tick: i64, player: u8, name: &str) {
        self.occupants.resize(self.occupants.len().max(usize::from(player) + 1), Vec::new());
        let occupants = &mut self.occupants[usize::from(player)];
        let name = if name.is_empty() { format!("player {player}") } else { printable(name) };
        if occupants.last().is_none_or(|&(_, last)| self.people[last].1 != name) {
            occupants.push((tick, self.people.len()));
            self.people.push((player, name));
        }
    }

    /// Returns one more than the highest player id.
    pub fn slot_count(&self) -> usize {
        self.occupants.len()
    }
}

/// The names in one recording.
pub struct Names {
    /// The players' names, sorted and unique. Players who share a name are distinguished by their player ids.
    pub people: Vec<String>,
    occupants: Vec<Vec<(i64, usize)>>,
    /// The distinct names of all characters' limbs.
    pub limbs: Vec<String>,
    /// For each character, the limbs' names, indexed as in the recording's hits.
    recorded_limbs: Vec<Vec<String>>,
    /// For each character, the hitboxes' names, indexed as in poses. They equal `recorded_limbs`, unless the built-in
    /// character is substituted.
    shapes: Vec<Vec<String>>,
    pub materials: Vec<String>,
    pub weapons: Vec<String>,
    pub movers: Vec<String>,
    entity_kinds: &'static [(u16, &'static str)],
}

impl Names {
    pub fn new(Roster { people, mut occupants }: Roster, header: &Header, assets: &MatchAssets) -> Self {
        let mut distinct: Vec<_> = people.iter().map(|(player, name)| (name, *player)).collect();
        distinct.sort_unstable();
        distinct.dedup();
        for (_, person) in occupants.iter_mut().flatten() {
            let (player, name) = &people[*person];
            *person = distinct.partition_point(|other| *other < (name, *player));
        }
        let labels = distinct.chunk_by(|a, b| a.0 == b.0).flat_map(|namesakes| {
            let is_unique = namesakes.len() == 1;
            namesakes.iter().map(
                move |&(name, player)| if is_unique { name.clone() } else { format!("{name} ({player})") },
            )
        });
        let display_name = |name: &str| printable(name).replace('_', " ");
        let display_names = |names: &[String]| names.iter().map(|name| display_name(name)).collect();
        let recorded_limbs: Vec<Vec<String>> = [&header.limbs]
            .into_iter()
            .chain(&header.other_limbs)
            .map(|limbs| display_names(limbs))
            .collect();
        let mut limbs = Vec::new();
        for limb in recorded_limbs.iter().flatten() {
            if limbs.len() < u32::BITS as usize && !limbs.contains(limb) {
                limbs.push(limb.clone());
            }
        }
        let content = &assets.content;
        let shapes_of = |id| content.rig_of(id).limbs.iter().map(|limb| display_name(&limb.name)).collect();
        let mover_name = |(index, mover): (usize, &Mover)| match mover.operator {
            _ if !mover.name.is_empty() => printable(&mover.name),
            Operator::UseKey => format!("door {index}"),
            _ => format!("mover {index}"),
        };
        let is_defuse = !header.own_rules && header.rules == Defuse::NAME;
        Self {
            people: labels.collect(),
            occupants,
            limbs,
            recorded_limbs,
            shapes: content.character_ids().map(shapes_of).collect(),
            materials: display_names(&header.materials),
            weapons: display_names(&header.weapons),
            movers: assets.map.movers.iter().enumerate().map(mover_name).collect(),
            entity_kinds: if is_defuse { DEFUSE_KINDS } else { &[] },
        }
    }

    /// Returns the index in [`Self::people`] of whoever occupied `player` at `tick`, or else of its first occupant.
    pub fn person(&self, player: u8, tick: i64) -> Option<usize> {
        let occupants = self.occupants.get(usize::from(player))?;
        let index = occupants.partition_point(|&(since, _)| since <= tick).saturating_sub(1);
        Some(occupants.get(index)?.1)
    }

    /// The name of a limb in one of the recording's hits.
    pub fn limb(&self, character: CharacterId, limb: u8) -> &str {
        name_at(self.recorded_limbs.get(usize::from(character.0)).unwrap_or(&self.recorded_limbs[0]), limb)
    }

    /// The names of the hitboxes in a pose of `character`.
    pub fn shapes(&self, character: CharacterId) -> &[String] {
        self.shapes.get(usize::from(character.0)).unwrap_or(&self.shapes[0])
    }

    pub fn name(&self, player: u8, tick: i64) -> &str {
        self.person(player, tick).map_or("someone", |person| &self.people[person])
    }

    pub fn entity(&self, entity: &EntityState) -> String {
        match self.entity_kinds.iter().find(|(kind, _)| *kind == entity.kind) {
            Some(&(_, name)) => name.into(),
            None if entity.blocks_sight => "smoke".into(),
            None => format!("entity {} (kind {})", entity.id.0, entity.kind),
        }
    }

    /// Names what a bullet met at `crossing`.
    pub fn of_crossing(&self, crossing: &Crossing) -> String {
        match crossing.met {
            Met::Body { victim, limb, character, .. } => {
                format!("{}: {}", self.name(victim.0, crossing.tick), self.limb(character, limb))
            }
            Met::Entity { entity, .. } => format!("entity {}", entity.0),
            Met::Map { mover: Some(mover), .. } => name_at(&self.movers, mover.0).into(),
            _ => "the map".into(),
        }
    }
}

/// Returns entry `index` of `names`, or a placeholder if there is none.
pub fn name_at(names: &[String], index: u8) -> &str {
    names.get(usize::from(index)).map_or("unknown", String::as_str)
}

/// Returns a mask with the bit at the index of `name` in `names`, or 0 if it is not there.
pub fn bit_of(names: &[String], name: &str) -> u32 {
    names.iter().take(32).position(|other| other == name).map_or(0, |index| 1 << index)
}
