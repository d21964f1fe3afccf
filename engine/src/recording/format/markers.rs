//! Encodes and decodes the map's markers. Every value is stored exactly, because rules may read any of them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tickshot_sim::map::{MAX_TRIANGLES, Marker, MarkerKind, Mesh, Property, Surface, Triangle, Volume};

use super::rows::{Row, fields, join, kind};
use super::{FormatError, codec};

const MAX_MARKERS: usize = 65_536;
/// The maximum size of the names and properties of all markers together, as JSON.
const MAX_MARKER_TEXT_BYTES: usize = 32 << 20;

/// A marker's name and properties.
type Description = (String, BTreeMap<String, StoredProperty>);

/// A property as JSON. A number is stored as its bit pattern, since JSON has no infinity.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredProperty {
    Bool(bool),
    Bits(u64),
    Text(String),
    List(Vec<StoredProperty>),
}

impl StoredProperty {
    fn new(property: &Property) -> Self {
        match property {
            Property::Bool(value) => Self::Bool(*value),
            Property::Number(value) => Self::Bits(value.to_bits()),
            Property::Text(text) => Self::Text(text.clone()),
            other => Self::List(other.as_list().unwrap_or_default().iter().map(Self::new).collect()),
        }
    }

    fn into_property(self) -> Property {
        match self {
            Self::Bool(value) => Property::Bool(value),
            Self::Bits(bits) => Property::Number(f64::from_bits(bits)),
            Self::Text(text) => Property::Text(text),
            Self::List(items) => Property::List(items.into_iter().map(Self::into_property).collect()),
        }
    }
}

/// Passes the kind and the fields of each of a marker's rows to `put`.
pub(super) fn encode_marker(marker: &Marker, mut put: impl FnMut(u8, &[i64])) {
    let rest = [
        marker.yaw_rad.to_bits().into(),
        codec::encode_option(marker.team),
        codec::encode_variant(MarkerKind::ALL, Some(marker.kind)),
    ];
    put(kind::MARKER, &join::<6>(&[&codec::encode_vec3(marker.position), &rest]));
    let properties = marker.properties.iter().map(|(key, value)| (key.clone(), StoredProperty::new(value)));
    let description: Description = (marker.name.clone(), properties.collect());
    let json = serde_json::to_vec(&description).expect("a map with string keys is valid JSON");
    for part in json.chunks(64) {
        put(kind::MARKER_TEXT, &codec::encode_bytes(part));
    }
    for corners in marker.volume.iter().flat_map(Volume::triangles) {
        put(kind::MARKER_TRIANGLE, corners.map(codec::encode_vec3).as_flattened());
    }
}

/// Collects the rows of markers, which may span chunks.
#[derive(Default)]
pub(super) struct MarkerDecoder {
    /// Each marker so far, with its JSON and the triangles of its volume.
    parts: Vec<(Marker, Vec<u8>, Mesh)>,
    text_bytes: usize,
    triangles: usize,
}

impl MarkerDecoder {
    /// Adds a row of one of the three kinds that describe markers.
    pub fn add_row(&mut self, row_kind: u8, row: &Row) -> Result<(), FormatError> {
        if row_kind == kind::MARKER {
            return self.start_marker(row);
        }
        let (_, json, mesh) = self.parts.last_mut().ok_or("a part of a marker comes before any marker")?;
        if row_kind == kind::MARKER_TEXT {
            let part = codec::decode_bytes(fields(row, 0));
            self.text_bytes += part.len();
            json.extend(part);
        } else {
            let corners = [0, 3, 6].map(|first| codec::decode_vec3(fields(row, first)));
            self.triangles += 1;
            mesh.triangles.push(Triangle { corners, surface: Surface(0) });
        }
        if self.text_bytes > MAX_MARKER_TEXT_BYTES || self.triangles > MAX_TRIANGLES {
            return Err("its markers are too large");
        }
        Ok(())
    }

    fn start_marker(&mut self, row: &Row) -> Result<(), FormatError> {
        if self.parts.len() == MAX_MARKERS {
            return Err("it has over 65,536 markers");
        }
        let marker_kind = codec::decode_variant(MarkerKind::ALL, row[5]).ok().flatten();
        let marker_kind = marker_kind.ok_or("a marker is of no known kind")?;
        let mut marker = Marker::new("", marker_kind, codec::decode_vec3(fields(row, 0)));
        marker.yaw_rad = codec::decode_float(row[3]);
        marker.team = codec::decode_option(row[4]).map(|team| team as u8);
        self.parts.push((marker, Vec::new(), Mesh::default()));
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<Marker>, FormatError> {
        let mut markers = Vec::with_capacity(self.parts.len());
        for (mut marker, json, mesh) in self.parts {
            let (name, properties): Description =
                serde_json::from_slice(&json).map_err(|_| "a marker's name or properties are invalid")?;
            marker.name = name;
            marker.properties =
                properties.into_iter().map(|(key, value)| (key, value.into_property())).collect();
            if !mesh.triangles.is_empty() {
                marker.volume = Some(Volume::from_mesh(&mesh).map_err(|_| "a marker's volume is invalid")?);
            }
            markers.push(marker);
        }
        Ok(markers)
    }
}
