//! Infers whatever a character file leaves out from the names of its model's nodes and animations, and from
//! its skeleton.

use super::format::{ByBone, CharacterFile, GaitEntry, StanceEntry};
use super::humanoid::Humanoid;
use super::skeleton::Skeleton;
use super::{BodySizes, rounded};
use crate::LoadError;

/// A clip whose name has one of these words is not a movement state, whatever else the name says.
const ACTIONS: &[&str] = &[
    "attack", "block", "death", "die", "dodge", "end", "enter", "exit", "hit", "land", "lie", "reload",
    "roll", "shoot", "sit", "start", "stop", "swim", "to", "turn",
];
/// A mesh whose name has one of these words is a prop.
const PROPS: &[&str] =
    &["axe", "bow", "cape", "cloak", "gun", "knife", "pistol", "rifle", "shield", "sword", "weapon"];
/// An unskinned mesh is also a prop if the name of one of its ancestors has one of these words.
const PROP_PARENTS: &[&str] = &["hand", "handslot", "prop", "weapon", "wrist"];
/// The beginnings of words that put a bone on the left, and their counterparts on the right.
const SIDES: [(&str, &str); 3] = [("left", "right"), ("l", "r"), ("左", "右")];
/// The number of words in one name that are tried as its side.
const MAX_SIDE_WORDS: usize = 4;

/// The words of a name, in lower case: `CrouchWalk_Left2` has `crouch`, `walk` and `left`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Words(Vec<String>);

impl Words {
    pub fn of(name: &str) -> Self {
        let mut spaced = String::new();
        let mut after_lower = false;
        for letter in name.chars() {
            if after_lower && letter.is_uppercase() {
                spaced.push(' ');
            }
            after_lower = letter.is_lowercase();
            spaced.push(if letter.is_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
        }
        Self(spaced.split_whitespace().map(String::from).collect())
    }

    /// Returns each name that the opposite bone would have, if this is the name of a bone on the left. Most of them
    /// belong to no bone: `LeftLeg` gives `right leg`, but also `left reg`.
    pub fn on_right_side(&self) -> Vec<Self> {
        let swap = |(index, word): (usize, &String)| {
            let swapped = SIDES
                .iter()
                .find_map(|(left, right)| Some(format!("{right}{}", word.strip_prefix(left)?)))?;
            let mut words = self.clone();
            words.0[index] = swapped;
            Some(words)
        };
        self.0.iter().enumerate().filter_map(swap).take(MAX_SIDE_WORDS).collect()
    }

    fn has(&self, words: &[&str]) -> bool {
        self.0.iter().any(|own| words.contains(&own.as_str()))
    }

    fn has_ending(&self, endings: &[&str]) -> bool {
        self.0.iter().any(|own| endings.iter().any(|ending| own.ends_with(ending)))
    }

    fn has_stem(&self, stems: &[&str]) -> bool {
        self.0.iter().any(|own| stems.iter().any(|stem| own.starts_with(stem)))
    }
}

/// Returns whether the mesh on `bone` is a prop and not part of the body. A helmet counts as part of the
/// body.
pub(super) fn is_prop(skeleton: &Skeleton, bone: usize, skinned: bool) -> bool {
    let named = |bone: usize, words| Words::of(&skeleton.names[bone]).has(words);
    named(bone, PROPS)
        || !skinned && skeleton.ancestors(bone).skip(1).any(|ancestor| named(ancestor, PROP_PARENTS))
}

pub(super) fn is_head(name: &str) -> bool {
    Words::of(name).has(&["head"])
}

pub(super) fn is_hand_or_foot(name: &str) -> bool {
    Words::of(name).has_ending(&["hand", "wrist", "foot", "ankle"])
}

pub(super) fn is_foot_or_toe(name: &str) -> bool {
    Words::of(name).has_ending(&["foot", "ankle", "ball", "toe", "toes"])
}

/// Returns the default damage multiplier for a hitbox called `name`.
pub(super) fn damage_scale(name: &str) -> f64 {
    let words = Words::of(name);
    let limb = ["arm", "hand", "wrist", "leg", "thigh", "shin", "calf", "ankle", "foot", "toe", "toes"];
    if words.has(&["head"]) {
        4.0
    } else if words.has(&["neck"]) {
        2.0
    } else if words.has_ending(&limb) {
        0.6
    } else {
        1.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum MovementState {
    Idle,
    Airborne,
    /// `pace` indexes walk, run and sprint. `direction` indexes forward, back, left and right.
    Moving {
        pace: usize,
        direction: usize,
    },
}

/// Returns the stance index and the movement state that a clip's name describes.
fn classify(name: &str) -> Option<(usize, MovementState)> {
    let words = Words::of(name);
    let first_of = |lists: &[&[&str]]| lists.iter().position(|stems| words.has_stem(stems));
    let stance = first_of(&[&["crouch", "sneak", "duck"], &["prone", "crawl"]]).map_or(0, |index| index + 1);
    let direction = first_of(&[&["back", "bwd"], &["left"], &["right"]]).map(|index| index + 1);
    let pace = first_of(&[&["walk", "sneak", "crawl"], &["run", "jog"], &["sprint"]]);
    if words.has(ACTIONS) {
        return None;
    }
    let has_direction = direction.is_some() || words.has(&["forward", "fwd"]);
    let state = if words.has_stem(&["jump", "fall", "air"]) {
        MovementState::Airborne
    } else if words.has_stem(&["idle"]) {
        MovementState::Idle
    } else if pace.is_some() || words.has_stem(&["straf"]) || (stance > 0 && has_direction) {
        MovementState::Moving { pace: pace.unwrap_or(0), direction: direction.unwrap_or(0) }
    } else if stance > 0 || words.has_stem(&["stand"]) {
        MovementState::Idle
    } else {
        return None;
    };
    Some((stance, state))
}

/// Fills in each stance that `file` leaves out and that the model has clips for. `is_short_loop` is asked about the
/// model's only clip, if the name of that clip says nothing.
pub(super) fn stances(
    file: &mut CharacterFile,
    clips: &[String],
    sizes: &BodySizes,
    is_short_loop: impl FnOnce() -> Result<bool, LoadError>,
) -> Result<(), LoadError> {
    let mut classes: Vec<_> = clips.iter().map(|name| classify(name)).collect();
    // Such a clip is taken to be a forward walk, unless it is something like a dance or a fall.
    if let [only @ None] = &mut classes[..]
        && file.standing.is_none()
        && is_short_loop()?
    {
        *only = Some((0, MovementState::Moving { pace: 0, direction: 0 }));
    }
    for (stance, entry) in [&mut file.standing, &mut file.crouched, &mut file.prone].into_iter().enumerate() {
        // The shortest name is taken to be the basic variant, so `Idle` is preferred to `Unarmed_Idle`.
        let clip = |state| {
            let fitting = clips.iter().zip(&classes).filter(|(_, class)| **class == Some((stance, state)));
            fitting.map(|(name, _)| name).min_by_key(|name| name.len()).cloned()
        };
        let gait = |pace: usize| {
            let moving = |direction| clip(MovementState::Moving { pace, direction });
            let walk_factor = if stance == 0 { 0.4 } else { 0.9 };
            let speed_mps = rounded(sizes.speeds_mps[stance] * [walk_factor, 1.0, 1.4][pace]);
            Some(GaitEntry {
                speed_mps,
                forward: moving(0)?,
                back: moving(1),
                left: moving(2),
                right: moving(3),
            })
        };
        let inferred = StanceEntry {
            halfway: None,
            idle: clip(MovementState::Idle),
            airborne: clip(MovementState::Airborne),
            gaits: (0..3).filter_map(gait).collect(),
        };
        if stance == 0 || inferred.idle.is_some() || !inferred.gaits.is_empty() {
            entry.get_or_insert(inferred);
        }
    }
    Ok(())
}

/// Fills in `[aim]` and `[lean_deg]` if `file` leaves them out. Both use the head and the lowest bone of the
/// spine.
pub(super) fn aim_and_lean(file: &mut CharacterFile, skeleton: &Skeleton, humanoid: &Humanoid) {
    let above_legs: Vec<_> = humanoid.legs.iter().flat_map(|leg| skeleton.ancestors(leg.hip)).collect();
    let spine = skeleton.ancestors(humanoid.head_bone).skip(1).take_while(|bone| !above_legs.contains(bone));
    let spine = if above_legs.is_empty() { None } else { spine.last() };
    let table = |on_spine: f64, on_head: f64| {
        let mut table = ByBone::new();
        if let Some(spine) = spine {
            table.insert(skeleton.names[spine].clone(), on_spine);
            table.insert(skeleton.names[humanoid.head_bone].clone(), on_head);
        }
        table
    };
    file.aim.get_or_insert_with(|| table(0.1, 0.3));
    file.lean_deg.get_or_insert_with(|| table(20.0, -8.0));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clip_names_are_read_in_the_usual_spellings() {
        let moving = |stance, pace, direction| Some((stance, MovementState::Moving { pace, direction }));
        assert_eq!(classify("Armature|CrouchWalkLeft"), moving(1, 0, 2));
        assert_eq!(classify("MM_Jog_Bwd"), moving(0, 1, 1));
        assert_eq!(classify("Crouch_Fwd_Loop"), moving(1, 0, 0));
        assert_eq!(classify("Jump_Idle"), Some((0, MovementState::Airborne)));
        assert_eq!(classify("prone"), Some((2, MovementState::Idle)));
        assert_eq!(["Chair", "Sit_Floor_Idle", "Jump_Land", "StandToCrouch"].map(classify), [None; 4]);
    }
}
