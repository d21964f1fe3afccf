//! Converts the `extras` of a glTF node into custom properties.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};
use tickshot_sim::map::Property;

/// The maximum number of properties of one marker.
pub(super) const MAX_PROPERTIES: usize = 64;
/// The maximum size of one property with its name. A number, a boolean or a list counts as 8 bytes.
pub(super) const MAX_PROPERTY_BYTES: usize = 1_024;

pub(super) fn is_oversized(key: &str, value: &Property) -> bool {
    fn size(value: &Property) -> usize {
        match value {
            Property::Text(text) => text.len().max(1),
            Property::List(items) => 8 + items.iter().map(size).sum::<usize>(),
            _ => 8,
        }
    }
    key.len() + size(value) > MAX_PROPERTY_BYTES
}

/// Adds each value of `object` to `properties`, with `prefix` before its name. The values of a nested object get
/// names such as `door.speed`. Returns whether any was left out for its size.
pub(super) fn add_json(
    prefix: &str,
    object: &Map<String, Value>,
    properties: &mut BTreeMap<String, Property>,
) -> bool {
    /// A long prefix would be copied into the name of every value below it.
    const MAX_PREFIX_BYTES: usize = 128;
    let mut has_oversized = false;
    for (key, value) in object {
        let key = format!("{prefix}{key}");
        if let Value::Object(nested) = value {
            has_oversized |= key.len() > MAX_PREFIX_BYTES || add_json(&format!("{key}."), nested, properties);
        } else if let Ok(property) = Property::deserialize(value) {
            if is_oversized(&key, &property) {
                has_oversized = true;
            } else {
                properties.insert(key, property);
            }
        }
    }
    has_oversized
}
