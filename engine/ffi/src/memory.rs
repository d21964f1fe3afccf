//! All reads and writes of the caller's memory.
//!
//! The unsafe functions here rely on the crate's safety contract. They do not assume that a pointer is
//! aligned or non-null, and they never access more than the caller declared.

#![deny(unsafe_op_in_unsafe_fn)]

use std::ffi::{CStr, c_char};
use std::ptr;

use crate::call::{CallError, TICKSHOT_ERROR_BUFFER, TICKSHOT_ERROR_NULL, TICKSHOT_ERROR_SIZE};

/// A struct that may gain fields at its end in a later release. For a caller built with an older header, the
/// new fields are read as zero and are not written. The struct has no trailing padding, so that any new field
/// changes its size.
///
/// # Safety
///
/// The type must be `repr(C)`, must start with `size: u32`, and must be valid for any bit pattern.
pub(crate) unsafe trait Extensible: Copy {
    /// The struct's size in the release that introduced it.
    const FIRST_SIZE: usize;

    fn zeroed() -> Self {
        // SAFETY: any bit pattern is a valid value.
        unsafe { std::mem::zeroed() }
    }
}

/// Implements [`Extensible`] for each struct, given its first released size in bytes.
macro_rules! extensible {
    ($($name:ty = $first_size:literal),+) => {$(
        // SAFETY: the interface's structs hold only numbers and pointers. The offset of `size` is checked
        // below.
        unsafe impl $crate::memory::Extensible for $name {
            const FIRST_SIZE: usize = $first_size;
        }
        const _: () = assert!(std::mem::offset_of!($name, size) == 0 && size_of::<$name>() >= $first_size);
    )+};
}
pub(crate) use extensible;

pub(crate) fn check_not_null<T>(name: &str, pointer: *const T) -> Result<(), CallError> {
    if pointer.is_null() {
        Err(CallError::new(TICKSHOT_ERROR_NULL, format_args!("`{name}` is null")))
    } else {
        Ok(())
    }
}

/// Reads and validates the `size` field of the caller's struct.
unsafe fn declared_size<T: Extensible>(name: &str, pointer: *const T) -> Result<usize, CallError> {
    check_not_null(name, pointer)?;
    // SAFETY: a struct starts with its size.
    let size = unsafe { pointer.cast::<u32>().read_unaligned() } as usize;
    if (T::FIRST_SIZE..=size_of::<T>()).contains(&size) && size.is_multiple_of(align_of::<T>()) {
        return Ok(size);
    }
    let cause = format!("`{name}.size` is {size}, and this library's struct has {} bytes", size_of::<T>());
    Err(CallError::new(TICKSHOT_ERROR_SIZE, cause))
}

/// Reads an array of `count` structs. The first element's `size` is the stride.
pub(crate) unsafe fn read_array<T: Extensible>(
    name: &str,
    first: *const T,
    count: u32,
) -> Result<impl Iterator<Item = T> + use<T>, CallError> {
    // SAFETY: the array has a first element.
    let size = if count == 0 { 0 } else { unsafe { declared_size(name, first) }? };
    Ok((0..count as usize).map(move |index| {
        let mut item = T::zeroed();
        // SAFETY: the array has `count` times `size` bytes, and `item` has at least `size`.
        unsafe { ptr::copy(first.cast::<u8>().add(index * size), (&raw mut item).cast(), size) };
        item
    }))
}

pub(crate) unsafe fn read<T: Extensible>(name: &str, pointer: *const T) -> Result<T, CallError> {
    // SAFETY: a single struct is an array of one element.
    Ok(unsafe { read_array(name, pointer, 1) }?.next().unwrap_or_else(T::zeroed))
}

/// Borrows an array of `count` numbers, vectors or pointers.
pub(crate) unsafe fn slice<'a, T>(name: &str, first: *const T, count: usize) -> Result<&'a [T], CallError> {
    if count == 0 {
        return Ok(&[]);
    }
    check_not_null(name, first)?;
    if !first.is_aligned() {
        return Err(CallError::invalid(name, "is not aligned"));
    }
    // SAFETY: the pointer is valid for `count` elements throughout the call.
    Ok(unsafe { std::slice::from_raw_parts(first, count) })
}

pub(crate) unsafe fn text<'a>(name: &str, text: *const c_char) -> Result<&'a str, CallError> {
    check_not_null(name, text)?;
    // SAFETY: the string is null-terminated.
    unsafe { CStr::from_ptr(text) }.to_str().map_err(|_| CallError::invalid(name, "is not UTF-8"))
}

/// Like [`text`], for a string that may be null.
pub(crate) unsafe fn optional_text<'a>(
    name: &str,
    pointer: *const c_char,
) -> Result<Option<&'a str>, CallError> {
    if pointer.is_null() {
        return Ok(None);
    }
    // SAFETY: the string is null-terminated.
    unsafe { text(name, pointer) }.map(Some)
}

/// Checks an output pointer, and returns a function that writes a number or a handle to it. This lets a call
/// fail before it has any side effect.
pub(crate) unsafe fn out_value<T>(name: &str, pointer: *mut T) -> Result<impl Fn(T) + use<T>, CallError> {
    check_not_null(name, pointer)?;
    // SAFETY: the pointer is valid for one `T`.
    Ok(move |value| unsafe { pointer.write_unaligned(value) })
}

/// Like [`out_value`] for a struct, of which only the caller's `size` bytes are written.
pub(crate) unsafe fn out_struct<T: Extensible>(
    name: &str,
    pointer: *mut T,
) -> Result<impl Fn(T) + use<T>, CallError> {
    // SAFETY: the pointer is valid for one struct.
    let size = unsafe { declared_size(name, pointer) }?;
    // SAFETY: the caller's struct has `size` bytes.
    Ok(move |value| unsafe { write(value, pointer.cast(), size) })
}

/// Writes the first `size` bytes of `value`. `size` must not exceed the size of `T` or the space at `to`.
unsafe fn write<T: Extensible>(value: T, to: *mut u8, size: usize) {
    // SAFETY: both have `size` bytes, which is at least that of the first field.
    unsafe {
        ptr::copy((&raw const value).cast(), to, size);
        to.cast::<u32>().write_unaligned(size as u32);
    }
}

/// Writes as many of `items` as fit, and sets `count` to their total number. The first element's `size` is
/// the stride.
pub(crate) unsafe fn write_array<T: Extensible>(
    name: &str,
    items: impl IntoIterator<Item = T>,
    first: *mut T,
    capacity: u32,
    count: *mut u32,
) -> Result<(), CallError> {
    // SAFETY: `count` is valid for one integer.
    let set_count = unsafe { out_value("count", count) }?;
    // SAFETY: an array with any capacity has a first element.
    let size = if capacity == 0 { 0 } else { unsafe { declared_size(name, first) }? };
    let mut total = 0;
    for item in items {
        if total < capacity {
            // SAFETY: the array has `capacity` times `size` bytes.
            unsafe { write(item, first.cast::<u8>().add(total as usize * size), size) };
        }
        total += 1;
    }
    set_count(total);
    check_capacity(name, total as usize, capacity)
}

/// Writes as much of `value` as fits, followed by a null terminator. Sets `length` to the full length without
/// the terminator.
pub(crate) unsafe fn write_text(
    value: &str,
    text: *mut c_char,
    capacity: u32,
    length: *mut u32,
) -> Result<(), CallError> {
    // SAFETY: `length` is valid for one integer.
    let set_length = unsafe { out_value("length", length) }?;
    if capacity > 0 {
        check_not_null("text", text)?;
        let part = truncate(value, capacity as usize - 1);
        // SAFETY: the buffer has `capacity` bytes, which is more than `part` has.
        unsafe {
            ptr::copy(part.as_ptr(), text.cast(), part.len());
            text.add(part.len()).write(0);
        }
    }
    set_length(value.len() as u32);
    check_capacity("text", value.len() + 1, capacity)
}

pub(crate) fn check_capacity(name: &str, needed: usize, capacity: u32) -> Result<(), CallError> {
    if needed > capacity as usize {
        let cause = format!("`{name}` has room for {capacity}, and needs it for {needed}");
        return Err(CallError::new(TICKSHOT_ERROR_BUFFER, cause));
    }
    Ok(())
}

/// Returns as much of `text` as fits in a struct's character array, followed by a null terminator.
pub(crate) fn text_field<const N: usize>(text: &str) -> [c_char; N] {
    let part = truncate(text, N - 1).as_bytes();
    std::array::from_fn(|index| part.get(index).map_or(0, |&byte| byte as c_char))
}

/// Returns the longest prefix of `text` that has at most `max_bytes` bytes and ends at a character boundary.
fn truncate(text: &str, max_bytes: usize) -> &str {
    let end = (0..=max_bytes.min(text.len())).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A struct as a later release would have it.
    #[repr(C)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Extended {
        size: u32,
        old: u32,
        new: u32,
    }
    extensible!(Extended = 8);

    #[test]
    fn an_older_callers_array_is_read_and_written_at_its_own_size() {
        let mut caller_array = [8_u32, 1, 0, 2, 77];
        let mut count = 0;
        // SAFETY: there are two structs of eight bytes.
        let read: Vec<Extended> =
            unsafe { read_array("items", caller_array.as_ptr().cast(), 2) }.unwrap().collect();
        assert_eq!(read.iter().map(|item| (item.old, item.new)).collect::<Vec<_>>(), [(1, 0), (2, 0)]);

        let items = [5, 6, 7].map(|old| Extended { size: 0, old, new: 9 });
        // SAFETY: there is room for two structs of eight bytes.
        let result =
            unsafe { write_array("items", items, caller_array.as_mut_ptr().cast(), 2, &raw mut count) };
        assert_eq!(
            (result.unwrap_err().code, count, caller_array),
            (TICKSHOT_ERROR_BUFFER, 3, [8, 5, 8, 6, 77])
        );
    }

    #[test]
    fn text_is_truncated_at_a_character_boundary() {
        assert_eq!(text_field::<4>("aéé").map(|byte| byte.to_ne_bytes()[0]), [b'a', 0xC3, 0xA9, 0]);
        assert_eq!(text_field::<3>("aéé").map(|byte| byte.to_ne_bytes()[0]), [b'a', 0, 0]);
    }
}
