//! Encodes and decodes the weapon state of the client's own player. It changes only at a spawn, when the rules change
//! it, and after every 64 actions, so it usually costs one bit.

use tickshot_net::bits::{BitReader, BitWriter};
use tickshot_sim::content::Content;
use tickshot_sim::weapon::{WeaponState, WeaponSync};

/// The maximum size of the encoded state.
pub(super) const MAX_BYTES: usize = 3 + 9 * WeaponState::FIELDS;

pub(super) fn write(out: &mut BitWriter<'_>, sync: &WeaponSync, base: &WeaponSync) {
    out.bool(sync != base);
    if sync == base {
        return;
    }
    out.bits(sync.actions_run.into(), 16);
    for (field, base_field) in sync.state.to_fields().into_iter().zip(base.state.to_fields()) {
        out.bool(field != base_field);
        if field != base_field {
            let delta = field.wrapping_sub(base_field);
            let high = (delta.wrapping_sub((delta as i32).into()) >> 32) as i32;
            out.bits(delta as u32, 32);
            out.bool(high != 0);
            if high != 0 {
                out.bits(high as u32, 32);
            }
        }
    }
}

/// Fails the reader if the state is not valid for `content`.
pub(super) fn read(reader: &mut BitReader<'_>, base: &WeaponSync, content: &Content) -> WeaponSync {
    if !reader.bool() {
        return *base;
    }
    let actions_run = reader.bits(16) as u16;
    let read_field = |base: i64| {
        if !reader.bool() {
            return base;
        }
        let low = i64::from(reader.bits(32) as i32);
        let high = if reader.bool() { i64::from(reader.bits(32)) } else { 0 };
        base.wrapping_add(low).wrapping_add(high << 32)
    };
    let state = WeaponState::from_fields(base.state.to_fields().map(read_field));
    if !state.is_valid(content) {
        reader.fail();
        return *base;
    }
    WeaponSync { state, actions_run }
}
