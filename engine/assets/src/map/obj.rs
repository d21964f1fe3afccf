//! Reads a Wavefront OBJ file as a map, including the variations that common exporters write.
//!
//! The text is read in three passes. The first checks the limits, and the second reads the vertices. The third
//! reads the faces, which may refer to a vertex that comes later in the file.

use std::borrow::Cow;
use std::path::Path;

use glam::Vec3;
use tickshot_sim::map::{Bounds, MAX_TRIANGLES, Surface, Triangle};

use super::mtl;
use super::polygon::{self, MAX_CORNERS};
use super::scene::{DEFAULT_SURFACE, Node, Part, Scene};
use crate::file::decode_model;
use crate::gltf::{find_referenced, is_missing};
use crate::{LoadError, read_bytes};

/// The maximum size of an OBJ file. The whole text is in memory while the other limits are checked.
pub(super) const MAX_FILE_BYTES: u64 = 192 << 20;
const MAX_LINES: usize = 1 << 24;
const MAX_STATEMENT_BYTES: usize = 1 << 20;
const MAX_VERTICES: usize = 3 * MAX_TRIANGLES;
/// The maximum number of `o` and `g` statements.
const MAX_OBJECTS: usize = 1_000_000;
/// The maximum number of material libraries that are looked for, since each search accesses the disk.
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
    objects_seen: usize,
    /// The nodes of the current object and group. A group's is added on first use, because exporters write many
    /// groups that hold nothing.
    object: Option<usize>,
    group: Option<usize>,
    group_name: Option<String>,
    /// The value of `vertices_seen` when the current group began.
    group_start: usize,
    material: String,
    /// The current material's surface. It is added on first use, so that a material with no faces is not listed.
    surface: Option<Surface>,
    corners: Vec<Vec3>,
    libraries: usize,
    library_bytes_left: u64,
    unknown_seen: bool,
}

impl<'a> ObjReader<'a> {
    fn new(file: &'a Path, scene: &'a mut Scene, vertices: &'a [Vec3]) -> Self {
        Self {
            file,
            scene,
            vertices,
            vertices_seen: 0,
            objects_seen: 0,
            object: None,
            group: None,
            group_name: None,
            group_start: 0,
            material: DEFAULT_SURFACE.to_owned(),
            surface: None,
            corners: Vec::new(),
            libraries: 0,
            library_bytes_left: mtl::MAX_LIBRARY_BYTES,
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
            "o" | "g" if self.objects_seen == MAX_OBJECTS => {
                return Err(format!("takes the map past its limit of {MAX_OBJECTS} objects and groups"));
            }
            "o" | "g" => self.objects_seen += 1,
            "usemtl" => self.statement(line, keyword, rest)?,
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
                // A vertex belongs only to the current object. Exporters write an object's vertices after its name,
                // but a group's vertices before its name.
                if let Some(object) = self.object {
                    self.add_point(object, self.vertices[self.vertices_seen]);
                }
                self.vertices_seen += 1;
            }
            "f" | "fo" => self.face(rest)?,
            "p" | "l" => {
                let node = self.node();
                for word in words(rest) {
                    if let Ok(point) = self.corner(word) {
                        self.add_point(node, point);
                    }
                }
            }
            "o" => {
                let mut node = Node::new(rest, None);
                node.mover = self.scene.declared_mover(rest);
                self.object = Some(self.scene.add_node(node));
                self.group = None;
                self.group_name = None;
            }
            // Some exporters repeat the name of a group for each of its materials.
            "g" if self.group_name.as_deref() == Some(rest) && self.group_start == self.vertices_seen => {}
            "g" => {
                self.group = None;
                self.group_name = Some(rest.to_owned());
                self.group_start = self.vertices_seen;
            }
            "usemtl" => {
                // Blender writes these two for a face with no material.
                let unnamed = matches!(rest, "" | "(null)" | "None");
                self.material.replace_range(.., if unnamed { DEFAULT_SURFACE } else { rest });
                self.surface = None;
            }
            "mtllib" => self.read_libraries(rest),
            "surf" => self.scene.warnings.add("free-form surfaces are left out; convert them to polygons"),
            _ if IGNORED.contains(&keyword) => {}
            _ => self.unknown(line, keyword)?,
        }
        Ok(())
    }

    /// Returns the node that a face or a point belongs to here.
    fn node(&mut self) -> usize {
        if let Some(known) = self.group.or(self.object.filter(|_| self.group_name.is_none())) {
            return known;
        }
        let names = self.group_name.as_deref().unwrap_or_default();
        let mut node = Node::new(names, self.object);
        // By the standard `g` lists several names, but tools also write one name with spaces in it.
        let mut spellings = [names].into_iter().chain(names.split_whitespace());
        node.mover = spellings.find_map(|name| self.scene.declared_mover(name));
        *self.group.insert(self.scene.add_node(node))
    }

    fn add_point(&mut self, node: usize, point: Vec3) {
        let points = &mut self.scene.nodes[node].points;
        *points = points.union(Bounds::of([point]));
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
        let part = Part::Node(self.node());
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

    /// Reads which materials are transparent. `names` is one file with spaces in its name, or several files.
    fn read_libraries(&mut self, names: &str) {
        if self.libraries >= MAX_LIBRARIES_CHECKED {
            return;
        }
        let is_one_file = !is_missing(self.file, names.trim_matches('"'));
        let files = if is_one_file { vec![names] } else { names.split_whitespace().collect() };
        for name in files.into_iter().take(MAX_LIBRARIES_CHECKED - self.libraries) {
            self.libraries += 1;
            let name = name.trim_matches('"');
            if let Err(cause) = self.read_library(name) {
                let name = if is_missing(self.file, name) { names } else { name };
                self.scene
                    .warnings
                    .add(format_args!("{name:.200?} {cause}, so its materials count as opaque"));
            }
        }
    }

    fn read_library(&mut self, name: &str) -> Result<(), String> {
        let path = match find_referenced(self.file, name) {
            Ok(path) => path,
            Err(_) if is_missing(self.file, name) => return Err("is missing".into()),
            Err(_) => return Err("is outside the map's folder".into()),
        };
        let bytes = read_bytes(&path, self.library_bytes_left).map_err(|error| error.cause)?;
        self.library_bytes_left -= bytes.len() as u64;
        let text = decode_model(&path, bytes).map_err(|error| error.cause)?;
        self.scene.transparent_in_library.extend(mtl::transparent_materials(&text));
        Ok(())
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
