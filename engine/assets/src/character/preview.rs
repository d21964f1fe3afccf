//! Lists a character's movement states and poses its mesh in them, so that `tickshot rig` can compare the
//! hitboxes with what players see.

use std::f32::consts::FRAC_PI_3;

use glam::{Vec2, Vec3};
use tickshot_sim::pose::Figure;
use tickshot_sim::rig::StanceClips;

use super::Character;
use super::hitboxes::limb_of;
use super::states::STANCE_NAMES;

/// One movement state, sampled at a few phases of its clip.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PreviewState {
    /// A description, such as `crouched` or `standing, forward at 4 m/s`.
    pub name: String,
    /// The pose parameters at each sampled phase. The player faces -Z.
    pub figures: Vec<Figure>,
    /// The index of the rig's clip for this state.
    clip: u8,
}

/// One triangle of a model's visible surface.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MeshTriangle {
    /// The corner positions, relative to the feet.
    pub corners: [Vec3; 3],
    /// The index of the hitbox that should cover this triangle.
    pub limb: usize,
}

impl Character {
    /// Returns every movement state that has a clip of its own.
    ///
    /// For a character with no model, the list also covers aiming, leaning and changing stance. A model's list
    /// does not, because the game applies those to the mesh and no clip shows them.
    pub fn preview_states(&self) -> Vec<PreviewState> {
        let mut previews: Vec<PreviewState> = Vec::new();
        for (index, (stance, stance_name)) in self.rig.stances.iter().zip(STANCE_NAMES).enumerate() {
            let mut idle = Figure::default();
            idle.stance = index as f32;

            for (name, clip, figure) in movement_states(stance, stance_name, idle) {
                if previews.iter().all(|earlier| earlier.clip != clip) {
                    let phases = self.rig_source.state_clips[usize::from(clip)].preview_phases();
                    let at_phase = |phase: f64| modified(figure, |figure| figure.stride = phase as f32);
                    let figures = phases.into_iter().map(at_phase).collect();
                    previews.push(PreviewState { name, figures, clip });
                }
            }
            if self.model.is_none() {
                let variants = [
                    ("aiming up", modified(idle, |figure| figure.pitch_rad = FRAC_PI_3)),
                    ("aiming down", modified(idle, |figure| figure.pitch_rad = -FRAC_PI_3)),
                    ("leaning right", modified(idle, |figure| figure.lean = 1.0)),
                    ("half-way down", modified(idle, |figure| figure.stance += 0.5)),
                ];
                for (variant, figure) in variants {
                    // A prone player can neither lean nor go lower.
                    if figure.stance + figure.lean <= 2.0 {
                        let name = format!("{stance_name}, {variant}");
                        previews.push(PreviewState { name, figures: vec![figure], clip: stance.idle });
                    }
                }
            }
        }
        previews
    }

    /// Returns the model's mesh posed for one of the figures of `state`. It is empty if there is no model.
    ///
    /// The mesh is posed with the model's own animation and full skeleton, not with the rig. Any accuracy that
    /// baking loses therefore appears as a mismatch with the hitboxes.
    pub fn posed_mesh(&self, state: &PreviewState, figure: &Figure) -> Vec<MeshTriangle> {
        let rig_source = &self.rig_source;
        let (Some(model), Some(clip)) = (&self.model, rig_source.state_clips.get(usize::from(state.clip)))
        else {
            return Vec::new();
        };
        let skeleton = &rig_source.skeleton;
        let vertices = model.skin.posed(&clip.sample(skeleton, &rig_source.humanoid, figure.stride.into()));
        let nearest = |bone: usize| {
            let distance =
                |limb: &usize| skeleton.rest[rig_source.limb_bones[*limb]].distance(skeleton.rest[bone]);
            (0..rig_source.limb_bones.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
        };
        let limb = |bone| limb_of(skeleton, &rig_source.limb_bones, bone).unwrap_or_else(|| nearest(bone));
        let limbs: Vec<_> = (0..skeleton.len()).map(limb).collect();
        let triangle = |&corners: &[u32; 3]| MeshTriangle {
            corners: corners.map(|corner| vertices[corner as usize].as_vec3()),
            limb: limbs[model.skin.heaviest_bone(corners, [1.0; 3])],
        };
        model.skin.triangles.iter().map(triangle).collect()
    }

    /// Returns whether the character comes from a model, and so has a mesh.
    pub fn has_mesh(&self) -> bool {
        self.model.is_some()
    }

    /// Returns the index of the hitbox that should contain the eye: the one named `head`, or else the
    /// highest.
    pub fn head_limb(&self) -> usize {
        self.rig_source.humanoid.head_limb
    }
}

/// Returns the name, clip and pose parameters of each movement state in one stance.
fn movement_states(stance: &StanceClips, stance_name: &str, idle: Figure) -> Vec<(String, u8, Figure)> {
    const DIRECTIONS: [(&str, Vec2); 4] =
        [("forward", Vec2::NEG_Y), ("back", Vec2::Y), ("left", Vec2::NEG_X), ("right", Vec2::X)];
    let mut states = vec![
        (stance_name.to_owned(), stance.idle, idle),
        (format!("{stance_name}, airborne"), stance.airborne, modified(idle, |figure| figure.airborne = 1.0)),
    ];
    for gait in &stance.gaits {
        for ((direction_name, direction), clip) in DIRECTIONS.into_iter().zip(gait.clips) {
            let figure = modified(idle, |figure| figure.velocity_mps = direction * gait.speed_mps);
            states.push((format!("{stance_name}, {direction_name} at {} m/s", gait.speed_mps), clip, figure));
        }
    }
    states
}

fn modified(mut figure: Figure, change: impl FnOnce(&mut Figure)) -> Figure {
    change(&mut figure);
    figure
}
