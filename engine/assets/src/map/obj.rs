//! Reads a Wavefront OBJ file as a map, including the variations that common exporters write.
//!
//! The text is read in three passes. The first checks the limits, and the second reads the vertices. The third
//! reads the faces, which may refer to a vertex that comes later in the file.

use std::borrow::Cow;
use std::path::Path;

use glam::Vec3;
use tickshot_sim::map::{Bounds, MAX_TRIANGLES, Surface, Triangle};

use super::polygon::{self, MAX_CORNERS};
use super::scene::{DEFAULT_SURFACE, Part, Scene, is_spawn_name};
use crate::LoadError;
use crate::gltf::is_missing;

/// The maximum size of an OBJ file. The whole text is in memory while the other limits are checked.
pub(super) const MAX_FILE_BYTES: u64 = 192 << 20;
const MAX_LINES: usize = 1 << 24;
const MAX_STATEMENT_BYTES: usize = 1 << 20;
const MAX_VERTICES: usize = 3 * MAX_TRIANGLES;
/// The maximum number of material libraries whose existence is checked, since each check accesses the disk.
const MAX_LIBRARIES_CHECKED: usize = 64;

/// Statements that affect only appearance or free-form geometry. The `surf` statement gives the warning for the
/// latter.
const IGNORED: [&str; 26] = [
    "vt",
    "vn",
    "vp",
    "vc",
    "s",
    "mg",
    "lod",
    "bevel",
    "c_interp",
    "d_interp",
    "usemap",
    "maplib",
    "shadow_obj",
    "trace_obj",
    "cstype",
    "deg",
    "bmat",
    "step",
    "curv",
    "curv2",
    "parm",
    "trim",
    "hole",
    "scrv",
    "sp",
    "end",
];

/// Adds the objects in `text`, which is the content of `file`, to `scene`. Material libraries are looked for only
/// if the file `is_on_disk`.
pub(super) fn read(file: &Path, is_on_disk: bool, text: &str, scene: &mut Scene) -> Result<(), LoadError> {
    let mut counting_scene = scene.clone();
    let mut counter = ObjReader::new(file, &mut counting_scene, &[]);
    for_each_statement(file, text, |line, keyword, rest| counter.count(line, keyword, rest))?;
    // The file may be a link to an unrelated file, whose contents an error must not quote. The caller refuses an
    // empty scene.
    if counter.vertices_seen == 0 && counter.scene.triangles == 0 {
        return Ok(());
    }
    let mut vertices = Vec::with_capacity(counter.vertices_seen);
    for_each_statement(file, text, |_, keyword, rest| {
        if keyword == "v" {
            vertices.push(scene.to_world(vertex(rest)?.as_dvec3()));
        }
        Ok(())
    })?;
    let mut reader = ObjReader::new(file, scene, &vertices);
    for_each_statement(file, text, |line, keyword, rest| match keyword {
        "mtllib" if !is_on_disk => Ok(()),
        _ => reader.statement(line, keyword, rest),
    })
}

/// Visits each statement as its line number, its keyword in lower case, and the rest of it.
fn for_each_statement(
    file: &Path,
    text: &str,
    mut visit: impl FnMut(usize, &str, &str) -> Result<(), String>,
) -> Result<(), LoadError> {
    let mut lines = text.split_terminator('\n').map(str::trim).zip(1..);
    while let Some((first, line)) = lines.next() {
        if line > MAX_LINES {
            return Err(LoadError::new(file, format_args!("is over the limit of {MAX_LINES} lines")));
        }
        // A comment is never continued on the next line, because many end in a Windows path.
        if first.is_empty() || first.starts_with('#') {
            continue;
        }
        let mut statement = Cow::Borrowed(first);
        while is_continued(&statement) && statement.len() <= MAX_STATEMENT_BYTES {
            let joined = statement.to_mut();
            joined.pop();
            let next = lines.next().map_or("", |(next, _)| next);
            joined.push(' ');
            joined.extend(next.chars().take(MAX_STATEMENT_BYTES));
        }
        if statement.len() > MAX_STATEMENT_BYTES {
            let cause = format!("a statement is over the limit of {MAX_STATEMENT_BYTES} bytes");
            return Err(LoadError::at_line(file, line, cause));
        }
        let (keyword, rest) = statement.split_once(char::is_whitespace).unwrap_or((&statement, ""));
        let mut keyword = Cow::Borrowed(keyword);
        if keyword.bytes().any(|letter| letter.is_ascii_uppercase()) {
            keyword.to_mut().make_ascii_lowercase();
        }
        visit(line, &keyword, rest.trim()).map_err(|cause| LoadError::at_line(file, line, cause))?;
    }
    Ok(())
}

/// Whether `statement` ends in a backslash that joins the next line to it.
///
/// In Shift JIS, GBK and Big5 the second byte of a character may be that of a backslash. The first byte was then
/// either escaped as `%XX` or decoded as part of some other character.
fn is_continued(statement: &str) -> bool {
    let Some(before) = statement.strip_suffix('\\') else { return false };
    let follows_escape = matches!(before.as_bytes(), [.., b'%', _, _]);
    let follows_other_character = before.ends_with(|last: char| !last.is_ascii() && !last.is_whitespace());
    !follows_escape && !follows_other_character
}

/// Splits a statement of numbers into words, stopping at a comment.
fn words(rest: &str) -> impl Iterator<Item = &str> {
    rest.split_whitespace().take_while(|word| !word.starts_with('#'))
}

/// Parses a vertex's position, and ignores any weight or colour that follows it.
fn vertex(rest: &str) -> Result<Vec3, String> {
    let mut words = words(rest);
    let mut coordinate = || {
        let word = words.next().ok_or("a vertex needs three numbers; is the file cut short?")?;
        match word.parse::<f32>() {
            Ok(number) if number.is_finite() => Ok(number),
            _ if word.contains(',') => Err(format!(
                "{word:.40?} has a comma; numbers need a decimal point and spaces between them, so export \
                 again with an English number format"
            )),
            _ => Err(format!("{word:.40?} is not a finite number")),
        }
    };
    Ok(Vec3::new(coordinate()?, coordinate()?, coordinate()?))
}

/// The parser's state after the statements that it has read so far.
struct ObjReader<'a> {
    file: &'a Path,
    scene: &'a mut Scene,
    vertices: &'a [Vec3],
    /// Negative indices count back from here.
    vertices_seen: usize,
    object: Part,
    group: Part,
    material: String,
    /// The current material's surface. It is added on first use, so that a material with no faces is not listed.
    surface: Option<Surface>,
    corners: Vec<Vec3>,
    libraries: usize,
    unknown_seen: bool,
}

impl<'a> ObjReader<'a> {
    fn new(file: &'a Path, scene: &'a mut Scene, vertices: &'a [Vec3]) -> Self {
        Self {
            file,
            scene,
            vertices,
            vertices_seen: 0,
            object: Part::Fixed,
            group: Part::Fixed,
            material: DEFAULT_SURFACE.to_owned(),
            surface: None,
            corners: Vec::new(),
            libraries: 0,
            unknown_seen: false,
        }
    }

    /// Checks a statement against the limits, without parsing any number.
    fn count(&mut self, line: usize, keyword: &str, rest: &str) -> Result<(), String> {
        match keyword {
            "v" if self.vertices_seen == MAX_VERTICES => {
                return Err(format!("takes the map past its limit of {MAX_VERTICES} vertices"));
            }
            "v" => self.vertices_seen += 1,
            "f" | "fo" => {
                let corners = words(rest).count();
                if corners > MAX_CORNERS {
                    return Err(format!(
                        "a face is over the limit of {MAX_CORNERS} corners; export triangles"
                    ));
                }
                self.surface()?;
                self.scene.count_triangles(corners.saturating_sub(2))?;
            }
            "o" | "g" | "usemtl" => self.statement(line, keyword, rest)?,
            _ => {}
        }
        Ok(())
    }

    fn surface(&mut self) -> Result<Surface, String> {
        match self.surface {
            Some(known) => Ok(known),
            None => Ok(*self.surface.insert(self.scene.surface(&self.material)?)),
        }
    }

    fn statement(&mut self, line: usize, keyword: &str, rest: &str) -> Result<(), String> {
        match keyword {
            "v" => {
                // A vertex extends only the current object's marker. Exporters write an object's vertices after its
                // name, but a group's vertices before its name.
                self.extend_marker(self.object, self.vertices[self.vertices_seen]);
                self.vertices_seen += 1;
            }
            "f" | "fo" => self.face(rest)?,
            "p" | "l" if matches!(self.part(), Part::Marker(_)) => {
                for word in words(rest) {
                    self.extend_marker(self.part(), self.corner(word)?);
                }
            }
            "p" | "l" => {}
            "o" => {
                self.object = self.part_named(rest)?;
                self.group = Part::Fixed;
            }
            "g" if self.object == Part::Fixed => self.group = self.group_named(rest)?,
            "g" => {}
            "usemtl" => {
                // Blender writes these two for a face with no material.
                let unnamed = matches!(rest, "" | "(null)" | "None");
                self.material.replace_range(.., if unnamed { DEFAULT_SURFACE } else { rest });
                self.surface = None;
            }
            "mtllib" => self.check_library(rest),
            "surf" => self.scene.warnings.add("free-form surfaces are left out; convert them to polygons"),
            _ if IGNORED.contains(&keyword) => {}
            _ => self.unknown(line, keyword)?,
        }
        Ok(())
    }

    fn part(&self) -> Part {
        if self.object == Part::Fixed { self.group } else { self.object }
    }

    fn part_named(&mut self, name: &str) -> Result<Part, String> {
        match self.scene.declared_mover(name) {
            Some(mover) => Ok(mover),
            None if is_spawn_name(name) => self.scene.add_marker(name, Bounds::EMPTY, 0.0),
            None => Ok(Part::Fixed),
        }
    }

    /// By the standard `g` lists several names, but tools also write one name with spaces in it.
    fn group_named(&mut self, names: &str) -> Result<Part, String> {
        for name in [names].into_iter().chain(names.split_whitespace()) {
            match self.part_named(name)? {
                Part::Fixed => {}
                part => return Ok(part),
            }
        }
        Ok(Part::Fixed)
    }

    fn extend_marker(&mut self, part: Part, point: Vec3) {
        if let Part::Marker(index) = part {
            let points = &mut self.scene.markers[index].points;
            *points = points.union(Bounds::of([point]));
        }
    }

    fn face(&mut self, rest: &str) -> Result<(), String> {
        self.corners.clear();
        for word in words(rest) {
            self.corners.push(self.corner(word)?);
        }
        if self.corners.len() < 3 {
            return Err("a face needs three corners; is the file cut short?".into());
        }
        let surface = self.surface()?;
        let part = self.part();
        polygon::triangulate(&self.corners, |corners| {
            self.scene.add_triangle(part, Triangle { corners, surface })
        })
    }

    /// Returns the position of a corner that is written as `v`, `v/vt`, `v//vn` or `v/vt/vn`.
    fn corner(&self, word: &str) -> Result<Vec3, String> {
        let digits = &word[..word.bytes().position(|byte| byte == b'/').unwrap_or(word.len())];
        let number: isize = digits.parse().map_err(|_| format!("{word:.40?} is not a vertex number"))?;
        let index = match number {
            0 => return Err("refers to vertex 0, but OBJ counts from 1".into()),
            1.. => Some(number as usize - 1),
            _ => self.vertices_seen.checked_add_signed(number),
        };
        index.and_then(|index| self.vertices.get(index).copied()).ok_or_else(|| match number {
            1.. => format!("refers to vertex {number}, but the file has only {}", self.vertices.len()),
            _ => format!("refers to vertex {number}, but only {} come before it", self.vertices_seen),
        })
    }

    /// Warns if a material library is missing. It is never read, because only the names of materials are needed.
    fn check_library(&mut self, names: &str) {
        self.libraries += 1;
        let exists = |name: &str| !is_missing(self.file, name.trim_matches('"'));
        if self.libraries <= MAX_LIBRARIES_CHECKED && !exists(names) && !names.split_whitespace().all(exists)
        {
            self.scene
                .warnings
                .add(format_args!("{names:.200?} is missing; only materials' names are needed"));
        }
    }

    /// Warns of the first unknown statement, since exporters add their own. A keyword that is not a word is an
    /// error, because the line may be a corrupted face.
    fn unknown(&mut self, line: usize, keyword: &str) -> Result<(), String> {
        if !keyword.bytes().all(|letter| letter.is_ascii_alphabetic() || letter == b'_') {
            return Err(format!("{keyword:.40?} is not an OBJ statement"));
        }
        if !self.unknown_seen {
            self.unknown_seen = true;
            self.scene
                .warnings
                .add(format_args!("unknown statements are skipped, from {keyword:.40?} on line {line}"));
        }
        Ok(())
    }
}
