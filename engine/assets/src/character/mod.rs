//! Loads character files. A character file holds movement settings, and either a skeleton with hitboxes and
//! poses or the name of a skinned glTF model.
//!
//! Loading has two steps. The first fills in whatever the file leaves out, from the built-in human or from
//! the model's names and mesh. The second bakes the completed file into a [`Rig`]. The completed file can be
//! printed, and loading that text gives the same rig.

mod animation;
mod bake;
mod choose;
mod clips;
mod crouch;
mod engine_skeleton;
mod facing;
mod fit;
mod format;
mod hitboxes;
mod humanoid;
mod infer;
mod model;
mod movement;
mod outline;
mod preview;
mod silhouette;
mod skeleton;
mod skin;
mod states;
mod surface;
mod symmetry;
#[cfg(test)]
mod tests;

pub use preview::{MeshTriangle, PreviewState};

use std::path::{Path, PathBuf};

use tickshot_sim::invalid::Invalid;
use tickshot_sim::material::MaterialId;
use tickshot_sim::movement::Movement;
use tickshot_sim::rig::Rig;

use self::bake::RigSource;
use self::format::{CharacterFile, HitboxEntry, ModelEntry};
use self::humanoid::Humanoid;
use self::model::Model;
use self::skeleton::{Skeleton, SkeletonPose};
use super::{Document, LoadError, names};

/// The character file of the built-in human.
const HUMAN: &str = include_str!("../../human.toml");
/// The name of that file in error messages.
const HUMAN_FILE: &str = "built-in human.toml";

/// The maximum length of a chain of character files linked by `base`.
const MAX_BASES: usize = 16;

/// Looks up an armour material by name. The error suggests what to write instead.
type MaterialLookup<'a> = &'a dyn Fn(&str) -> Result<MaterialId, String>;

/// A loaded character.
#[derive(Debug)]
pub struct Character {
    /// The skeleton, hitboxes and baked clips.
    pub rig: Rig,
    /// The movement settings, which include the character's sizes and speeds.
    pub movement: Movement,
    /// The character file with every inferred value filled in.
    complete: CharacterFile,
    model: Option<Model>,
    rig_source: RigSource,
}

/// An error in a key of the character file, or in the model that the file names.
#[derive(Debug, thiserror::Error)]
enum BuildError {
    #[error(transparent)]
    Key(#[from] Invalid),
    #[error(transparent)]
    Model(#[from] LoadError),
}

/// The movement settings that the rig must agree with. Arrays are in the order standing, crouched, prone.
struct BodySizes {
    height_m: f64,
    lean_m: f32,
    eyes_m: [f64; 3],
    speeds_mps: [f64; 3],
}

impl Character {
    /// Returns the built-in human.
    pub fn human() -> Self {
        let built = Self::build(human_file(), Movement::default(), Path::new(""), &|_| Err(String::new()));
        built.expect("the built-in character is valid")
    }

    /// Loads a character file. `materials` are the names that armour may use, in the order of their ids.
    pub fn load(document: &Document, materials: &[impl AsRef<str>]) -> Result<Self, LoadError> {
        Self::from_document(document, &|name| {
            let id = names::position(name, materials).and_then(|index| u8::try_from(index).ok());
            id.map(MaterialId).ok_or_else(|| names::suggestion(name, materials))
        })
    }

    /// Loads a character for inspection outside a match. Armour may name any material.
    ///
    /// If the name of `file` ends in `.toml`, it is read as a character file. Otherwise it is read as a
    /// skinned glTF model, and everything that a character file would say is inferred.
    pub fn inspect(file: &Path) -> Result<Self, LoadError> {
        let any_material = |_: &str| Ok(MaterialId::default());
        if is_toml(file) {
            return Self::from_document(&read_with_bases(file, MAX_BASES, &mut 0)?, &any_material);
        }
        let model = ModelEntry { file: file.to_string_lossy().into(), ..ModelEntry::default() };
        let bare = CharacterFile { model: Some(model), ..CharacterFile::default() };
        Self::build(bare, Movement::default(), file, &any_material).map_err(|error| match error {
            BuildError::Key(invalid) => {
                LoadError::new(file, format_args!("needs a character file: {invalid}"))
            }
            BuildError::Model(error) => error,
        })
    }

    /// Returns a character file that includes every inferred value and loads as the same character.
    pub fn to_toml(&self) -> String {
        toml::to_string(&self.complete).expect("a character file holds only what TOML can")
    }

    fn from_document(document: &Document, material: MaterialLookup) -> Result<Self, LoadError> {
        let file: CharacterFile = document.deserialize()?;
        let model_file = file.model.as_ref().map(|model| document.resolve(&model.file)).unwrap_or_default();
        let movement = document.get("movement").map(movement::read).transpose()?.unwrap_or_default();
        Self::build(file, movement, &model_file, material).map_err(|error| match error {
            BuildError::Key(invalid) => document.locate(&invalid),
            BuildError::Model(error) => error,
        })
    }

    /// Completes `file` and bakes it.
    fn build(
        mut file: CharacterFile,
        movement: Movement,
        model_file: &Path,
        material: MaterialLookup,
    ) -> Result<Self, BuildError> {
        let sizes = BodySizes::of(&movement);
        let depends_on_facing = file.depends_on_facing();
        let (model, skeleton) = match &mut file.model {
            Some(_) if !file.bones.is_empty() => {
                return Err(Invalid::new("bones", "and `model` both give the skeleton; keep one").into());
            }
            Some(entry) => {
                let (model, skeleton) = Model::read(model_file, entry, sizes.height_m, depends_on_facing)?;
                complete_from_model(&mut file, &model, &skeleton, &sizes)?;
                (Some(model), skeleton)
            }
            None => {
                let base = if file.bones.is_empty() { human_file() } else { CharacterFile::default() };
                file = complete_from(base, file)?;
                (None, Skeleton::from_entries(&file.bones)?)
            }
        };
        let (rig, rig_source) = bake::bake(&file, skeleton, model.as_ref(), &sizes, material)?;
        Ok(Self { rig, movement, complete: file, model, rig_source })
    }
}

impl BodySizes {
    fn of(movement: &Movement) -> Self {
        let stances = [movement.standing, movement.crouched, movement.prone];
        Self {
            height_m: movement.standing.height_m.into(),
            lean_m: movement.lean_m,
            eyes_m: stances.map(|stance| stance.eye_m.into()),
            speeds_mps: stances.map(|stance| stance.speed_mps.into()),
        }
    }
}

/// Reads `file` and merges it over the character that its `base` names. The base is another file in the same
/// folder, or the built-in human. `values` counts the TOML values read so far, for the limit on their number.
fn read_with_bases(file: &Path, bases_left: usize, values: &mut usize) -> Result<Document, LoadError> {
    let mut document = super::mods::folder::read(file, values)?;
    let Some(base) = document.take("base") else { return Ok(document) };
    let name: String = base.deserialize()?;
    let (files, known) = sibling_characters(file);
    let is_human = names::fold(&name) == super::mods::HUMAN;
    let base_file = match names::find(&name, &known).map(|index| &files[index]) {
        Ok(path) if !is_human || path.file_name() != file.file_name() => path,
        Err(cause) if !is_human => return Err(base.key_error(cause)),
        _ => return Ok(document),
    };
    let bases_left = bases_left.checked_sub(1).ok_or_else(|| base.key_error("leads in a circle"))?;
    let mut merged = read_with_bases(base_file, bases_left, values)?;
    merged.merge_layer(document);
    Ok(merged)
}

/// Returns the TOML files in the same folder as `file`, and the character name of each.
fn sibling_characters(file: &Path) -> (Vec<PathBuf>, Vec<String>) {
    let entries = file.with_file_name(".").read_dir().into_iter().flatten().flatten();
    let mut files: Vec<_> =
        entries.map(|entry| file.with_file_name(entry.file_name())).filter(|path| is_toml(path)).collect();
    files.sort();
    let known =
        files.iter().map(|path| path.file_stem().unwrap_or_default().to_string_lossy().into()).collect();
    (files, known)
}

fn is_toml(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

fn human_file() -> CharacterFile {
    let document = Document::parse(Path::new(HUMAN_FILE), HUMAN);
    document.and_then(|document| document.deserialize()).expect("the built-in character is valid")
}

/// Fills in whatever `file` leaves out from `base`.
fn complete_from(base: CharacterFile, file: CharacterFile) -> Result<CharacterFile, Invalid> {
    Ok(CharacterFile {
        bones: if file.bones.is_empty() { base.bones } else { file.bones },
        aim: file.aim.or(base.aim),
        lean_deg: file.lean_deg.or(base.lean_deg),
        standing: file.standing.or(base.standing),
        crouched: file.crouched.or(base.crouched),
        prone: file.prone.or(base.prone),
        hitboxes: hitboxes::merge(base.hitboxes, &file.hitboxes)?,
        poses: base.poses.into_iter().chain(file.poses).collect(),
        clips: base.clips.into_iter().chain(file.clips).collect(),
        ..file
    })
}

/// Infers the hitboxes, stances, aim and lean that `file` leaves out from its model.
fn complete_from_model(
    file: &mut CharacterFile,
    model: &Model,
    skeleton: &Skeleton,
    sizes: &BodySizes,
) -> Result<(), BuildError> {
    // The completed file lists the chosen hitboxes, so loading it must not choose them again.
    let choose = file.model.as_mut().and_then(|entry| entry.choose_hitboxes.replace(false)).unwrap_or(true);
    let mut chosen =
        if choose { choose::hitboxes(&model.surface, skeleton, &file.hitboxes) } else { Vec::new() };
    // An entry with the name of a chosen hitbox modifies it. An entry with a new name on the same bone
    // replaces it.
    let same = |a: &str, b: &str| names::fold(a) == names::fold(b);
    chosen.retain(|own| {
        let on_its_bone = |entry: &HitboxEntry| entry.bone.iter().zip(&own.bone).any(|(a, b)| same(a, b));
        file.hitboxes.iter().any(|entry| same(&entry.name, &own.name))
            || !file.hitboxes.iter().any(on_its_bone)
    });
    file.hitboxes = hitboxes::merge(chosen, &file.hitboxes)?;
    let bones = hitboxes::bones_of(&file.hitboxes, skeleton)?;
    let is_short_loop = || Ok(clips::is_short_loop(&model.animation(0)?, skeleton, &bones, sizes.height_m));
    infer::stances(file, &model.animation_names, sizes, is_short_loop)?;
    model.reset_animation_limit();
    let poses = typical_poses(file, model, skeleton)?;
    model.reset_animation_limit();
    fit::fit(&mut file.hitboxes, &model.surface, skeleton, &poses)?;
    if !file.hitboxes.is_empty() {
        let humanoid = Humanoid::new(skeleton, &file.hitboxes, &bones, None);
        infer::aim_and_lean(file, skeleton, &humanoid);
    }
    Ok(())
}

/// Returns the poses that hitboxes are fitted in, which are one from the standing idle clip and one from the first
/// gait. A hand that is flat in the rest pose may be a fist in both.
fn typical_poses(
    file: &CharacterFile,
    model: &Model,
    skeleton: &Skeleton,
) -> Result<Vec<SkeletonPose>, LoadError> {
    let standing = file.standing.clone().unwrap_or_default();
    let pose =
        |name: Option<&String>| match name.and_then(|name| names::position(name, &model.animation_names)) {
            Some(index) => Ok(model.animation(index)?.sample(0.25)),
            None => Ok(skeleton.at_rest()),
        };
    let gait = standing.gaits.first().map(|gait| pose(Some(&gait.forward)));
    [pose(standing.idle.as_ref())].into_iter().chain(gait).collect()
}

/// Returns the index of `name` in `known`. The error refers to `key`, and calls the missing item a `kind`.
fn find(key: &str, kind: &str, name: &str, known: &[impl AsRef<str>]) -> Result<usize, Invalid> {
    names::position(name, known).ok_or_else(|| {
        let cause = format!(
            "names \"{}\", which is no {kind}; {}",
            names::printable(name),
            names::suggestion(name, known)
        );
        Invalid::new(key, cause)
    })
}

/// Rounds to three decimal places, so that the value prints well. Adding zero turns -0.0 into 0.0.
fn rounded(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0 + 0.0
}
