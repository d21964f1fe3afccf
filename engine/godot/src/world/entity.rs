//! The node that stands for one entity.

use godot::classes::base_material_3d::{CullMode, Transparency};
use godot::classes::{MeshInstance3D, StandardMaterial3D};
use godot::prelude::*;
use tickshot::{Entity, EntityShape, PlayerId};

use crate::convert::{self, NONE, vector};
use crate::values::Solid;

const SMOKE_OPACITY: f32 = 0.95;

/// Something that the rules have put in the world, such as a grenade, a dropped gun or the bomb.
///
/// Use it as the root of a scene in [member TickshotWorld.entity_scenes]. The world places it at the entity's centre,
/// and sets its properties before it enters the tree. It is hidden while its carrier is seen in first person.
#[derive(GodotClass)]
#[class(init, base = Node3D)]
pub struct TickshotEntity {
    /// The entity's id.
    #[var(no_set)]
    #[init(val = NONE)]
    entity_id: i64,
    /// What it is. The rules define the meaning.
    #[var(no_set)]
    kind: i64,
    /// The colour that the rules gave it.
    #[var(no_set)]
    color: Color,
    /// The size of its shape along its own axes. It is zero for a point.
    #[var(no_set)]
    size_m: Vector3,
    /// Numbers whose meaning the rules define.
    #[var(no_set)]
    fields: PackedInt32Array,
    /// Its remaining health, or 0 if nothing destroys it.
    #[var(no_set)]
    health: i64,
    /// The player who carries it, or -1.
    #[var(no_set)]
    #[init(val = NONE)]
    carrier: i64,
    /// Whether it blocks sight.
    #[var(no_set)]
    is_smoke: bool,

    last_read: Option<Entity>,
    /// The mesh that shows its shape, if it has no scene.
    placeholder: Option<Gd<MeshInstance3D>>,
    is_first_person: bool,
    base: Base<Node3D>,
}

#[godot_api]
impl TickshotEntity {
    /// Emitted when any of its properties has changed. Moving does not count.
    #[signal]
    pub fn changed();
}

impl TickshotEntity {
    pub(super) fn create(entity: &Entity, scene: Option<Gd<PackedScene>>) -> Gd<Self> {
        let mut node = scene.as_ref().map_or_else(Self::new_alloc, super::instantiate);
        node.set_name(&format!("Entity{}", entity.id.0));
        if scene.is_none() {
            let placeholder = MeshInstance3D::new_alloc();
            node.add_child(&placeholder);
            node.bind_mut().placeholder = Some(placeholder);
        }
        node.bind_mut().read(entity);
        node
    }

    /// Takes this frame's state. Returns whether anything but the transform has changed.
    pub(super) fn read(&mut self, entity: &Entity) -> bool {
        let before = self.last_read.replace(*entity);
        if before
            .is_none_or(|before| (before.position, before.rotation) != (entity.position, entity.rotation))
        {
            let basis = convert::basis(entity.rotation.matrix());
            self.base_mut().set_transform(Transform3D::new(basis, vector(entity.position)));
        }
        let appearance = |entity: &Entity| (entity.shape, entity.color, entity.blocks_sight);
        let state = |entity: &Entity| (entity.kind, entity.fields, entity.health, entity.carrier);
        let looks_the_same = before.is_some_and(|before| appearance(&before) == appearance(entity));
        if looks_the_same && before.is_some_and(|before| state(&before) == state(entity)) {
            return false;
        }
        let [red, green, blue] = entity.color;
        let solid = solid(entity.shape);
        self.entity_id = entity.id.0.into();
        self.kind = entity.kind.into();
        self.color = Color::from_rgba8(red, green, blue, u8::MAX);
        self.size_m = solid.map_or(Vector3::ZERO, Solid::size_m);
        self.fields = entity.fields.into();
        self.health = entity.health.into();
        self.carrier = convert::player_number(entity.carrier);
        self.is_smoke = entity.blocks_sight;
        if !looks_the_same {
            self.shape_placeholder(solid);
        }
        true
    }

    fn shape_placeholder(&self, solid: Option<Solid>) {
        let Some(mut placeholder) = super::unless_freed(self.placeholder.as_ref()) else { return };
        let mut material = StandardMaterial3D::new_gd();
        material.set_albedo(self.color);
        if self.is_smoke {
            material.set_albedo(Color { a: SMOKE_OPACITY, ..self.color });
            material.set_transparency(Transparency::ALPHA);
            material.set_cull_mode(CullMode::DISABLED);
        }
        placeholder.set("mesh", &solid.map(Solid::mesh).to_variant());
        placeholder.set_material_override(&material);
    }

    pub(super) fn set_first_person(&mut self, player: Option<PlayerId>) {
        let is_first_person = player.is_some() && convert::player_number(player) == self.carrier;
        if is_first_person != self.is_first_person {
            self.is_first_person = is_first_person;
            self.base_mut().set_visible(!is_first_person);
        }
    }
}

fn solid(shape: EntityShape) -> Option<Solid> {
    match shape {
        EntityShape::Sphere { radius_m } => Some(Solid::Sphere { radius_m }),
        EntityShape::Capsule { radius_m, half_length_m } => {
            Some(Solid::Capsule { radius_m, height_m: 2.0 * (half_length_m + radius_m) })
        }
        EntityShape::Box { half_m } => Some(Solid::Box { size_m: vector(half_m * 2.0) }),
        _ => None,
    }
}
