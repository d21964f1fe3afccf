//! Reads a match's content by the layout in `docs/protocol.md`, as a client in another language would.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use tickshot::glam::{Mat3, Vec3};
use tickshot::rules::{Defuse, Rulebook};
use tickshot::{
    Ability, AbilityButton, AbilityCondition, AbilityDirection, Armour, BlockOverride, Character,
    ClipAdjustment, Drag, MaterialId, Rig, Shape,
};

use crate::harness::MatchSetup;

struct Reader<'a> {
    /// The tokens that follow each name in the documented grammar.
    layout: BTreeMap<&'a str, Vec<&'a str>>,
    used: BTreeSet<&'a str>,
    bytes: &'a [u8],
}

impl<'a> Reader<'a> {
    fn new(page: &'a str, bytes: &'a [u8]) -> Self {
        let text = page.split("```").find_map(|block| block.strip_prefix("text\nContent")).unwrap();
        let mut layout = BTreeMap::<_, Vec<_>>::new();
        let mut name = "Content";
        for line in text.lines() {
            let (head, words) = line.split_once('=').unwrap_or(("", line));
            name = head.split_whitespace().next().unwrap_or(name);
            layout.entry(name).or_default().extend(words.split_whitespace());
        }
        Self { layout, used: BTreeSet::new(), bytes }
    }

    fn take(&mut self, count: usize) -> &'a [u8] {
        self.bytes.split_off(..count).unwrap()
    }

    fn varint(&mut self) -> usize {
        let low = usize::from(self.take(1)[0]);
        if low < 0x80 { low } else { low & 0x7F | self.varint() << 7 }
    }

    fn read(&mut self, kind: &'a str) -> Value {
        if let Some(inner) = kind.strip_suffix('?') {
            return if self.take(1) == [1] { self.read(inner) } else { Value::Null };
        }
        if let Some(inner) = kind.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let fixed = inner.rsplit_once(';').and_then(|(item, count)| Some((item, count.parse().ok()?)));
            let (item, count) = fixed.unwrap_or_else(|| (inner, self.varint()));
            return (0..count).map(|_| self.read(item)).collect();
        }
        match kind {
            "u8" => self.take(1)[0].into(),
            "bool" => (self.take(1) == [1]).into(),
            "i8" => (self.take(1)[0] as i8).into(),
            "u16" | "u32" => self.varint().into(),
            "i16" => {
                let zigzag = self.varint() as i64;
                ((zigzag >> 1) ^ -(zigzag & 1)).into()
            }
            "f32" => f32::from_le_bytes(self.take(4).try_into().unwrap()).into(),
            "string" => {
                let len = self.varint();
                str::from_utf8(self.take(len)).unwrap().into()
            }
            _ => self.read_named(kind),
        }
    }

    fn read_named(&mut self, kind: &'a str) -> Value {
        let words = self.layout[kind].clone();
        let words = if words.contains(&"|") { &words[2 * self.varint()..][..1] } else { &words };
        self.used.extend(words);
        match words {
            [plain] if !plain.contains(':') => json!(plain),
            _ => {
                let fields = words.iter().map(|word| word.split_once(':').unwrap());
                fields.map(|(name, kind)| (name, self.read(kind))).collect()
            }
        }
    }
}

#[test]
fn the_documented_layout_reads_every_field_and_variant_of_the_content() {
    let mut content = MatchSetup::solo().content;
    content.surface_overrides = vec![BlockOverride::COLLISION_ONLY];
    content.ammo[0].drag = Drag::Table(vec![[0.5, 0.2], [2.0, 0.3]]);
    let mut leap = Ability::dash(AbilityButton::Game(5));
    leap.when = AbilityCondition::Ground;
    leap.direction = AbilityDirection::Aim;
    content.movement.abilities = vec![Ability::dash(AbilityButton::Game(0)), Ability::double_jump(), leap];
    let [first, second, third, ..] = &mut content.rig.limbs[..] else { panic!("too few limbs") };
    first.armour = Some(Armour::new(MaterialId(3), 0.01));
    first.solid = Shape::Box { center: Vec3::X, axes: Mat3::from_rotation_y(0.3), half_m: Vec3::ONE };
    second.solid = Shape::Sphere { center: Vec3::Y, radius_m: 0.2 };
    third.solid = Shape::Capsule { a: Vec3::X, b: Vec3::Z, radius_m: 0.1 };

    content.other_characters.push(Character::new("twin".into(), content.movement.clone(), Rig::mannequin()));
    content.rig.skeleton.bones[0].fixed_parent = Some(content.rig.skeleton.bones[1].rest);
    content.rig.skeleton.clips[0].animation = Some(70_000);
    content.rig.skeleton.clips[1].adjustment = ClipAdjustment::Crouched;
    content.rig.skeleton.clips[2].adjustment = ClipAdjustment::LaidDown;
    let content = Rulebook::new(Defuse::new(Default::default())).add_names_to(&content);

    let bytes = postcard::to_stdvec(&content).unwrap();
    let mut reader = Reader::new(include_str!("../../../docs/protocol.md"), &bytes);
    assert!(reader.read("Content") == serde_json::to_value(&content).unwrap(), "a name or a type differs");
    assert_eq!(reader.bytes.len(), 0);
    let unread = reader.layout.values().flatten().find(|&&word| word != "|" && !reader.used.contains(word));
    assert_eq!(unread, None);
}
